"""The gazetteer's row types."""

import re
from enum import IntEnum
from math import sqrt
from typing import NamedTuple

from ..geo import Location, Point
from .regions import get_region_label


class TownNameType(IntEnum):
    """The values of the column `names.naming`."""

    PRIMARY = 0
    SHORT = 1
    """Without its qualifier: "Frankfurt" for "Frankfurt (Oder)"."""
    ALTERNATE = 2
    """A foreign-language or historical name."""


class Town(NamedTuple):
    name: str
    country: str
    region: str
    lat: float
    lon: float
    population: int = 0
    time_zone: str = ""
    name_type: int = TownNameType.PRIMARY
    """The type of the name that matched the query."""

    @property
    def point(self) -> Point:
        return Point(self.lat, self.lon)

    @property
    def radius_km(self) -> float:
        """The radius estimated from `population`, at a density of 5,000 per square kilometre."""
        return 0.008 * sqrt(self.population)

    @property
    def weight(self) -> float:
        """The unnormalised prior probability that the query refers to this town."""
        return (self.population + 1) * (0.1 if self.name_type == TownNameType.ALTERNATE else 1)

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.name, get_region_label(self.country, self.region), self.country)))

    def to_location(self) -> Location:
        return Location(self.point, "town", self.label, self.name, self.country)


class Postcode(NamedTuple):
    """`region` and `town` are empty if the data source lacks them."""

    code: str
    country: str
    region: str
    town: str
    lat: float
    lon: float

    @property
    def point(self) -> Point:
        return Point(self.lat, self.lon)


def make_postcode_key(code: str) -> str:
    """Return `code` in upper case without separators, a country prefix or a ZIP+4 extension."""
    base_code = re.sub(r"^(?:D|DE|A|AT|CH|F)[- ](?=\d{4})|(?<=^\d{5})[- ]?\d{4}$", "", code.strip().upper())
    return re.sub(r"[\W_]", "", base_code)
