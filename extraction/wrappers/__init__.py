"""Wrappers: programs that extract the records of one template, learned from examples."""
