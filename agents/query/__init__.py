"""The logic of the user agent: query resolution, results, subscriptions and store access."""
