"""Resolves the location text of a query to a house or street of a region, or else with the gazetteer."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...config import limits
from ...knowledge.gazetteer import resolve_location, reverse_geocode
from ...knowledge.gazetteer.coordinates import parse_point
from ...knowledge.gazetteer.query_parser import POSTCODE_PATTERN, find_locations
from ...knowledge.geo import Location
from ...knowledge.normalize import make_match_key
from ..structured.address import join_street_and_number
from .catalog import load_regions
from .house_geocoder import StreetMatch, geocode_street_line
from .locality import Locality
from .region import Region

_MAX_STREET_WORDS = 8


def resolve_typed_location(text: str) -> Location:
    """Resolve `text` as `resolve_location` does, but to the house or street if a region has it."""
    regions, _ = load_regions()
    words = " ".join(text.split())
    if not regions or len(text) > limits.MAX_QUERY_CHARACTERS or not make_match_key(text) or parse_point(words):
        return resolve_location(text)
    if not find_locations(words):
        return _find_address(words, regions) or _geocode_line(words, Locality(), regions) or resolve_location(text)
    may_have_street = "," in text or any(map(str.isdigit, text))
    return (_find_address(words, regions) if may_have_street else None) or resolve_location(text)


def _find_address(text: str, regions: Sequence[Region]) -> Location | None:
    """Return the first reading of `text` that gives a house, or else the first that gives a street."""
    street_location = None
    for line, locality_text in _iter_splits(text):
        for locality in _iter_localities(locality_text):
            location = _geocode_line(line, locality, regions)
            if location and location.precision == "house":
                return location
            street_location = street_location or location
    return street_location


def _iter_splits(text: str) -> Iterator[tuple[str, str]]:
    """Yield each way to split `text` into a street line and a locality, in either order."""
    parts, separator = (text.split(","), ",") if "," in text else (text.split(), " ")
    for index in reversed(range(1, min(len(parts), _MAX_STREET_WORDS + 1))):
        head, tail = separator.join(parts[:index]).strip(), separator.join(parts[index:]).strip()
        yield head, tail
        if separator == ",":
            yield tail, head


def _iter_localities(text: str) -> Iterator[Locality]:
    """Yield a locality for each town that `text` may refer to, or one that only a region's own tags can confirm."""
    postcodes = POSTCODE_PATTERN.findall(text)
    postcode = postcodes[-1] if postcodes else ""
    city = re.sub(r"^\W+|\s*,.*", "", text.replace(postcode, "")).strip()
    if any(map(str.isdigit, city)) or not (postcode or city):
        return
    locations = find_locations(text)
    if not locations:
        yield Locality(postcode, city)
    for location in locations:
        yield Locality(postcode, location.town or city, location)


def _geocode_line(line: str, locality: Locality, regions: Sequence[Region]) -> Location | None:
    match = geocode_street_line(line, locality, regions)
    return _build_location(match, locality) if match else None


def _build_location(match: StreetMatch, locality: Locality) -> Location:
    town = locality.location or reverse_geocode(match.point)
    street_line = join_street_and_number(match.street, match.number, town.country)
    label = f"{street_line}, {town.label.removeprefix('near ')}"
    return replace(town, point=match.point, precision=match.precision, label=label)
