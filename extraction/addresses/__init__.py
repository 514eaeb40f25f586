"""Postal addresses in text: what the patterns match, judged by what is known of towns and countries."""
