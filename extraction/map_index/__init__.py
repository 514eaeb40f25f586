"""Regions: local indexes of OpenStreetMap extracts, and offline geocoding of street addresses in them."""
