"""Compiles logic rules and word lists into the patterns of a record kind."""
