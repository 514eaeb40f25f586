"""Imports OpenStreetMap extracts as regions."""
