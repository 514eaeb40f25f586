"""Geographic points, locations and search areas."""

from math import asin, atan2, cos, degrees, radians, sin, sqrt
from typing import Literal

import msgspec

EARTH_RADIUS_KM = 6371.0088

Precision = Literal["house", "street", "postcode", "town"]


class Point(msgspec.Struct, frozen=True):
    lat: float
    lon: float

    def distance_km(self, other: Point) -> float:
        """Return the great-circle distance to `other`, by the haversine formula."""
        delta_lat, delta_lon = radians(other.lat - self.lat), radians(other.lon - self.lon)
        haversine = sin(delta_lat / 2) ** 2 + cos(radians(self.lat)) * cos(radians(other.lat)) * sin(delta_lon / 2) ** 2
        return 2 * EARTH_RADIUS_KM * asin(min(1.0, sqrt(haversine)))

    def compute_bearing(self, other: Point) -> float:
        """Return the initial bearing to `other`, in degrees clockwise from north."""
        lat, other_lat, delta_lon = radians(self.lat), radians(other.lat), radians(other.lon - self.lon)
        northward = cos(lat) * sin(other_lat) - sin(lat) * cos(other_lat) * cos(delta_lon)
        return degrees(atan2(sin(delta_lon) * cos(other_lat), northward)) % 360


class Location(msgspec.Struct, frozen=True):
    """A labelled point: the result of geocoding or reverse geocoding."""

    point: Point
    precision: Precision
    label: str
    """The display name: "Koblenz, Rheinland-Pfalz, DE"."""
    town: str | None = None
    country: str | None = None
    others: tuple[str, ...] = ()
    """The labels of the other matches of an ambiguous query. Each label resolves to its own location."""


class Area(msgspec.Struct, frozen=True):
    """The search area of a query."""

    centre: Location
    radius_km: float
