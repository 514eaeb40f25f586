"""House-level geocoding. A geocoder receives the public address of a place, never any data about a user."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

import msgspec

from ...extraction.records import Place
from ...knowledge.geo import Point
from ...knowledge.normalize import make_match_key
from .base import DAY_SECONDS, Service

MAX_CORRECTION_KM = 30.0
MAX_NOMINATIM_BURST = 40
_MAX_STREET_CHARACTERS = 200

PUBLIC_NOMINATIM_HOST = "nominatim.openstreetmap.org"

_MIN_HOUSE_RANK = 28  # Nominatim's place_rank: streets are 26 and 27
_NUMBER = r"\d+ ?[a-z]?(?: ?[-–/] ?\d+[a-z]?)?"
_NUMBER_AND_STREET = re.compile(rf"(?P<number>{_NUMBER})[ ,]+(?P<street>.*\D.*)", re.IGNORECASE)
_STREET_AND_NUMBER = re.compile(rf"(?P<street>.*?\D)[ ,]*(?P<number>{_NUMBER})", re.IGNORECASE)


class GeocodedHouse(msgspec.Struct, frozen=True):
    point: Point
    number: str | None
    postcode: str | None
    city: str | None = None


class Geocoder(Service[list[GeocodedHouse]]):
    cache_ttl_seconds = 90 * DAY_SECONDS
    failure_backoff_seconds = 60.0  # otherwise every place of a search would wait for the same timeout

    @abstractmethod
    async def find_houses(self, place: Place, street: str, number: str) -> list[GeocodedHouse]:
        """Return the candidates for `street` and house `number` in the town of `place`, best first."""

    async def geocode_place(self, place: Place) -> Point | None:
        """Return the point of the first candidate that matches `place`. Both services also return fuzzy matches."""
        street_line = (place.street or "").strip()[:_MAX_STREET_CHARACTERS]
        match = _NUMBER_AND_STREET.fullmatch(street_line) or _STREET_AND_NUMBER.fullmatch(street_line)
        if not match or not (place.postcode or place.city):
            return None
        for house in await self.find_houses(place, match["street"].strip(" ,"), match["number"]):
            if _matches_place(house, place, match["number"]):
                return house.point
        return None


class _NominatimAddress(msgspec.Struct):
    house_number: str | None = None
    postcode: str | None = None


class _NominatimResult(msgspec.Struct):
    lat: float
    lon: float
    place_rank: int = 0
    address: _NominatimAddress = msgspec.field(default_factory=_NominatimAddress)


class Nominatim(Geocoder):
    """The public server's usage policy is at https://operations.osmfoundation.org/policies/nominatim/."""

    name = "Nominatim"
    status_hints: ClassVar[Mapping[int, str]] = dict.fromkeys(
        (403, 429), "see its usage policy, and set search.contact"
    )
    _request_count = 0

    async def find_houses(self, place: Place, street: str, number: str) -> list[GeocodedHouse]:
        address = _drop_empty_values(
            street=f"{number} {street}",
            postalcode=place.postcode,
            city=place.city,
            countrycodes=place.country and place.country.lower(),
        )
        return await self.send_query({**address, "format": "jsonv2", "addressdetails": 1, "limit": 3}, "search")

    def parse_body(self, body: bytes) -> list[GeocodedHouse]:
        results = msgspec.json.decode(body, type=list[_NominatimResult], strict=False)  # coordinates are strings
        return [
            GeocodedHouse(Point(result.lat, result.lon), result.address.house_number, result.address.postcode)
            for result in results
            if result.place_rank >= _MIN_HOUSE_RANK
        ]

    def get_delay_seconds(self) -> float:
        """The public server allows one request per second, and four per minute for long-running clients."""
        self._request_count += 1
        is_throttled = self.endpoint.host == PUBLIC_NOMINATIM_HOST and self._request_count >= MAX_NOMINATIM_BURST
        return 15.0 if is_throttled else 1.0


class _PhotonProperties(msgspec.Struct):
    housenumber: str | None = None
    postcode: str | None = None
    city: str | None = None


class _PhotonGeometry(msgspec.Struct):
    coordinates: tuple[float, float]


class _PhotonFeature(msgspec.Struct):
    geometry: _PhotonGeometry
    properties: _PhotonProperties


class _PhotonResponse(msgspec.Struct):
    features: list[_PhotonFeature]


class Photon(Geocoder):
    name = "Photon"

    async def find_houses(self, place: Place, street: str, number: str) -> list[GeocodedHouse]:
        address = _drop_empty_values(
            street=street, housenumber=number, postcode=place.postcode, city=place.city, countrycode=place.country
        )
        return await self.send_query({**address, "limit": 3}, "structured")

    def parse_body(self, body: bytes) -> list[GeocodedHouse]:
        houses = []
        for feature in msgspec.json.decode(body, type=_PhotonResponse).features:
            (lon, lat), address = feature.geometry.coordinates, feature.properties
            if address.housenumber:
                houses.append(GeocodedHouse(Point(lat, lon), address.housenumber, address.postcode, address.city))
        return houses


def _drop_empty_values(**values: str | None) -> dict[str, str]:
    return {name: value for name, value in values.items() if value}


def _matches_place(house: GeocodedHouse, place: Place, number: str) -> bool:
    if house.number and re.findall(r"\d+", number)[0] not in re.findall(r"\d+", house.number):
        return False
    if house.postcode and place.postcode and not _is_same_postcode(house.postcode, place.postcode):
        return False
    if place.lat is not None and place.lon is not None:
        return house.point.distance_km(Point(place.lat, place.lon)) <= MAX_CORRECTION_KM
    if house.postcode and place.postcode:
        return True
    return not house.city or make_match_key(house.city) == make_match_key(place.city or "")


def _is_same_postcode(first: str, second: str) -> bool:
    """60601 also equals 60601-1234 and D-60601."""
    first, second = (re.sub(r"\W", "", postcode).upper() for postcode in (first, second))
    return first in second or second in first
