"""Events: what the dates that knowledge/rules/event finds mean, and what schema.org says."""
