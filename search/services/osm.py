"""Converts OpenStreetMap elements to records."""

from typing import Literal

import msgspec

from ...extraction.addresses.finder import get_country_code
from ...extraction.places.phones import to_e164
from ...extraction.records import Place, Record
from ...extraction.structured.address import join_street_and_number
from ...knowledge.geo import Area, Point
from ...knowledge.osm_tags import CLOSED_KEY_PREFIXES, POI_KEYS, describe_osm_tags
from ..urls import parse_user_url

CREDIT = "© OpenStreetMap contributors (ODbL)"

_CLOSED_VALUES = frozenset({"vacant", "disused", "abandoned", "closed", "no"})


class OsmElement(msgspec.Struct, frozen=True):
    type: str
    id: int
    lat: float | None = None
    lon: float | None = None
    center: Point | None = None
    tags: dict[str, str] = {}

    @property
    def point(self) -> Point | None:
        return self.center if self.lat is None or self.lon is None else Point(self.lat, self.lon)

    @property
    def is_closed(self) -> bool:
        """Whether the place has closed for good. `shop=bakery` with `disused:amenity=pharmacy` is an open bakery."""
        if "yes" in (self.tags.get("disused"), self.tags.get("abandoned")):
            return True
        values = {self.tags[key] for key in POI_KEYS & self.tags.keys()}
        if values:
            return values <= _CLOSED_VALUES
        return any(key.startswith(CLOSED_KEY_PREFIXES) and key.partition(":")[2] in POI_KEYS for key in self.tags)

    def get_tag(self, *keys: str) -> str | None:
        """Return the first non-empty value of `keys`."""
        for key in keys:
            if value := self.tags.get(key, "").strip():
                return value
        return None

    def get_contact(self, key: Literal["phone", "mobile", "email", "website"]) -> str | None:
        """Return the first of the semicolon-separated values of `key` or `contact:<key>`."""
        return (self.get_tag(key, f"contact:{key}") or "").partition(";")[0].strip() or None


def convert_osm_element(element: OsmElement, area: Area) -> Record:
    """Fill only the fields that `element` has tags for. `area` gives the default phone and street format."""
    country, point = get_country_code(element.get_tag("addr:country") or ""), element.point
    format_country = country or area.centre.country
    phone, website = element.get_contact("phone") or element.get_contact("mobile"), element.get_contact("website")
    street = element.get_tag("addr:street", "addr:place")
    place = Place(
        name=element.get_tag("name", "brand", "operator"),
        street=join_street_and_number(street, element.get_tag("addr:housenumber"), format_country),
        unit=element.get_tag("addr:unit"),
        postcode=element.get_tag("addr:postcode"),
        city=element.get_tag("addr:city"),
        region=element.get_tag("addr:state", "addr:province"),
        country=country,
        phone=phone,
        phone_e164=phone and to_e164(phone, format_country),
        email=element.get_contact("email"),
        website=website and parse_user_url(website),
        opening_hours=element.get_tag("opening_hours"),
        lat=point.lat if point else None,
        lon=point.lon if point else None,
        precision="house",
        role="location",
        method="osm",
        url=f"https://www.openstreetmap.org/{element.type}/{element.id}",
    )
    return Record(place, context=describe_osm_tags(element.tags))
