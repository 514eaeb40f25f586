"""Clients of online services: OpenStreetMap, search engines and geocoders."""
