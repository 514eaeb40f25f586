"""Offline geocoding of town names and postcodes, and reverse geocoding."""

from .geocoder import find_town_countries, geocode_address, is_town
from .query_parser import resolve_location
from .reverse_geocoder import find_time_zone, reverse_geocode

__all__ = ["find_time_zone", "find_town_countries", "geocode_address", "is_town", "resolve_location", "reverse_geocode"]
