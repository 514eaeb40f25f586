"""Locates an event, a stop or a user-defined record by the addresses and towns on its page."""

import re
from bisect import bisect_left
from functools import cached_property
from operator import attrgetter

from msgspec.structs import replace

from ...knowledge.normalize import make_match_key
from ...knowledge.towns import find_countries_with_town
from ..addresses.country import collect_country_signals, rank_page_countries
from ..addresses.finder import Address
from ..page import Page
from ..page.parser import Element
from ..page.text import Span
from ..places.coordinates import find_map_position
from ..places.extractor import PlaceExtractor
from ..places.links import LinkTargets
from ..places.site_profile import SiteProfile
from ..records import LOCATION_FIELDS, Method, Place

_IN_TOWN = re.compile(r"\b(?:in|für|à) ((?:[A-ZÀ-Þ][\w.-]+ ?){1,3})")
_NAME_SEPARATOR = re.compile(r"[,()/|]| [-–] ")
_REGION_SUFFIX = re.compile(r", ([A-Z]{2})$")


class LocationResolver:
    def __init__(self, page: Page) -> None:
        self._page = page

    @cached_property
    def _place_extractor(self) -> PlaceExtractor:
        return PlaceExtractor(self._page, contexts=False)

    @cached_property
    def site(self) -> SiteProfile:
        return SiteProfile(self._page)

    @property
    def addresses(self) -> list[Address]:
        return self._place_extractor.addresses

    @cached_property
    def places(self) -> list[Place]:
        """The page's places, without third parties."""
        records = self._place_extractor.build_records()
        return [record.place for record in records if record.place.role != "third_party"]

    @cached_property
    def countries(self) -> list[str]:
        """Country codes, most probable first: from the addresses, then from the host, phone numbers and language."""
        address_countries = [address.country for address in self.addresses if address.country]
        return [
            *address_countries,
            *map(str.upper, rank_page_countries(self._page.get_derived(collect_country_signals))),
        ]

    def get_addresses_in(self, span: Span) -> list[Address]:
        start_index, end_index = (bisect_left(self.addresses, offset, key=attrgetter("start")) for offset in span)
        return self.addresses[start_index:end_index]

    def find_place_in(self, span: Span) -> Place | None:
        """Return the first address that starts in `span`."""
        addresses = self.get_addresses_in(span)
        return self.add_known_position(_select_location_fields(addresses[0])) if addresses else None

    def add_known_position(self, address: Place) -> Place:
        """Return the page's place with the street and city of `address`, which may have a position, or `address`."""
        return self._places_by_street.get((address.street, address.city), address)

    def find_place_by_name(self, name: str) -> Place | None:
        """Return the location of the page's place that is called `name` or a part of `name`."""
        for part in (name, *_NAME_SEPARATOR.split(name)):
            if place := self._places_by_name.get(make_match_key(part)):
                return place
        return None

    def find_town_in(self, *names: str | None) -> Place | None:
        """Return the town in the first of `names` that has one as a delimited part: "Stadthalle, Trier"."""
        for name in filter(None, names):
            region = _REGION_SUFFIX.search(name)
            for part in map(str.strip, reversed(_NAME_SEPARATOR.split(name[: region.start()] if region else name))):
                if town := self._resolve_town(part.lstrip("0123456789 ")):
                    return _apply_region_code(town, region[1]) if region else town
        return None

    @cached_property
    def page_town(self) -> Place | None:
        """The town of all the page's addresses, or else the town after "in" in its heading or title."""
        places = [place for place in self.places if place.city]
        if len({place.city for place in places}) == 1:
            return Place(city=places[0].city, region=places[0].region, country=places[0].country)
        for match in _IN_TOWN.finditer(f"{self.site.heading}, {self.site.title}"):
            words = match[1].split()
            for word_count in range(len(words), 0, -1):
                if town := self._resolve_town(" ".join(words[:word_count])):
                    return town
        return None

    def add_map_position(self, place: Place | None, element: Element) -> Place | None:
        """Return `place` with the coordinates of a map link in `element`, if there is one."""
        point = find_map_position(LinkTargets(self._page, element))
        return replace(place or Place(), lat=point.lat, lon=point.lon, precision="house") if point else place

    def add_provenance(self, place: Place | None, method: Method) -> Place:
        return replace(place or Place(), method=method, url=self._page.url)

    def _resolve_town(self, name: str) -> Place | None:
        """Return the town `name` if it exists in one of the page's countries, or if the page has none."""
        town_countries = {code.upper() for code in find_countries_with_town(name)} if name[:1].isupper() else set()
        if not town_countries:
            return None
        for country in self.countries:
            if country in town_countries:
                return Place(city=name, country=country)
        return None if self.countries else Place(city=name)

    @cached_property
    def _places_by_street(self) -> dict[tuple[str | None, str | None], Place]:
        return {(place.street, place.city): _select_location_fields(place) for place in self.places if place.street}

    @cached_property
    def _places_by_name(self) -> dict[str, Place]:
        return {make_match_key(place.name): _select_location_fields(place) for place in self.places if place.name}


def _apply_region_code(town: Place, code: str) -> Place:
    """Two letters after a town are its state, or else its country: "Dover, DE", "Trier, DE", "Leeds, UK"."""
    countries, country = find_countries_with_town(town.city or ""), "GB" if code == "UK" else code
    is_country = country.lower() in countries and (country == "GB" or "us" not in countries)
    return replace(town, country=country) if is_country else replace(town, region=code, country=None)


def _select_location_fields(source: Place | Address) -> Place:
    return Place(**{field: value for field in LOCATION_FIELDS if (value := getattr(source, field, None)) is not None})
