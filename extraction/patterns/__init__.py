"""Matching the patterns of any kind of record in text."""
