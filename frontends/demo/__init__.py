"""Fictional websites on loopback, for trying MIA without a network."""
