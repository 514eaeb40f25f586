"""Formats addresses, distances, ages and counts for all front-ends."""

from typing import TYPE_CHECKING

from ..extraction.records import Place
from ..knowledge.geo import Precision

if TYPE_CHECKING:
    from ..store.hits import Hit

UNNAMED = "Unnamed place"

_POSTCODE_LAST_COUNTRIES = frozenset({"US", "CA", "GB", "IE", "AU", "NZ"})
_COMPASS_POINTS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
_NO_DIRECTION_WITHIN_KM = {"house": 0.01, "street": 0.3, "postcode": 1.0, "town": 3.0}
_AGE_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def format_address(place: Place) -> str:
    """Return the address on one line, with the postcode in the position that `place.country` uses."""
    if place.country in _POSTCODE_LAST_COUNTRIES:
        town = [place.city, " ".join(filter(None, (place.region, place.postcode)))]
    else:
        town = [" ".join(filter(None, (place.postcode, place.city)))]
    return ", ".join(filter(None, (place.street, place.unit, place.po_box, *town)))


def format_distance(hit: Hit) -> str:
    return format_kilometres(hit.distance_km, hit.record.place.precision)


def format_kilometres(km: float, precision: Precision | None) -> str:
    """Round `km` to match `precision`: "350 m", "2.4 km", "about 3 km", "in town"."""
    if precision == "house":
        return f"{km * 1000:.0f} m" if km < 1 else f"{km:.1f} km"
    if precision == "street" and km < 0.95:
        return f"about {max(1, round(km * 10)) * 100} m"
    if precision == "town" and km < _NO_DIRECTION_WITHIN_KM["town"]:
        return "in town"
    return f"about {max(1, round(km))} km"


def format_direction(hit: Hit) -> str:
    """Return the compass point, or "" if the distance is within the error of the position."""
    if hit.distance_km < _NO_DIRECTION_WITHIN_KM[hit.record.place.precision or "town"]:
        return ""
    return _COMPASS_POINTS[round(hit.bearing / 45) % 8]


def format_age(seconds: float) -> str:
    for unit, unit_seconds in _AGE_UNITS:
        if seconds >= unit_seconds:
            return f"{format_count(int(seconds // unit_seconds), unit)} ago"
    return "just now"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
