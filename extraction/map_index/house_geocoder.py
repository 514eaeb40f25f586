"""Geocodes a street line to a house, or else to its street. An ambiguous line gives no position."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Literal, NamedTuple

from ...knowledge.geo import Point
from ..dedup.streets import Similarity, Street, compare_house_numbers, parse_street
from .locality import Locality
from .region import Region, RegionError, Segment
from .street_names import find_street_candidates, iter_street_readings, parse_street_name

MAX_STREET_ERROR_KM = 1.5
"""A position of the precision "street" is within this distance of the house."""

_ABBREVIATION_RANK = 1
_SAME_BUILDING_KM = 0.05
_SAME_SITE_KM = 0.3  # a hospital or a shopping centre has one number
_MAX_NEIGHBOUR_NUMBER_DIFFERENCE = 10
_MAX_COMPARED_POINTS = 60
_FURTHER_NUMBER = re.compile(r"\s*\d+ ?[A-Za-z]?\s*")


class StreetMatch(NamedTuple):
    point: Point
    precision: Literal["house", "street"]
    street: str
    """As the region spells it."""
    number: str
    """Empty unless `precision` is "house"."""


class _House(NamedTuple):
    point: Point
    street: str
    number: str


def geocode_street_line(line: str, locality: Locality, regions: Sequence[Region]) -> StreetMatch | None:
    """Return the position of `line`, such as "Hauptstr. 5a", in `locality`. A damaged region is skipped."""
    street_match = None
    for street in iter_street_readings(line):
        houses = _find_street_houses(street, locality, regions)
        if street.numbers and (house := _select_house(street, houses)):
            return StreetMatch(house.point, "house", house.street, house.number)
        if street_match is None and (house := _select_neighbour(street, houses)):
            street_match = StreetMatch(house.point, "street", house.street, "")
    return street_match


def _find_street_houses(street: Street, locality: Locality, regions: Sequence[Region]) -> list[_House]:
    """Return the houses of the best-matching name that exists in `locality`."""
    segments_by_rank: list[list[Segment]] = [[], [], []]
    for region in regions:
        with suppress(RegionError):  # queries report it as a failed source
            if box := locality.find_search_box(region):
                for segments, names in zip(segments_by_rank, find_street_candidates(region, street, box), strict=True):
                    segments += region.select_segments(names, box)
    for rank, segments in enumerate(segments_by_rank):
        if local_segments := locality.select_segments(segments):
            houses = list(_iter_houses(local_segments))
            if rank == _ABBREVIATION_RANK and _count_names(houses) > 1:  # "Kaivok." is Kaivokatu or Kaivokuja
                houses = [house for house in houses if street.numbers and _compare_number(street, house)]
            return houses if rank == 0 or _count_names(houses) == 1 else []
    return []


def _count_names(houses: Sequence[_House]) -> int:
    return len({"".join(parse_street_name(name).words) for name in {house.street for house in houses}})


def _compare_number(street: Street, house: _House) -> Similarity:
    return compare_house_numbers(street, _parse_house_number(house.number))


def _iter_houses(segments: Sequence[Segment]) -> Iterator[_House]:
    for segment in segments:
        for tag_value, lat, lon in segment.houses:
            for number in _split_house_numbers(tag_value):
                yield _House(Point(lat, lon), segment.street, number)


@lru_cache(maxsize=8192)
def _split_house_numbers(tag_value: str) -> tuple[str, ...]:
    """Split "12;14" and "12, 14", and drop the remark in "12, 2nd floor"."""
    first, *rest = re.split("[;,]", tag_value)
    return tuple(number.strip() for number in (first, *filter(_FURTHER_NUMBER.fullmatch, rest)))


@lru_cache(maxsize=8192)
def _parse_house_number(number: str) -> Street:
    return parse_street(f"Street {number}")


def _select_house(street: Street, houses: Sequence[_House]) -> _House | None:
    """Prefer the same number to a range that contains it, and that to a number with or without a letter."""
    similarities = [_compare_number(street, house) for house in houses]
    best = max(similarities, default=Similarity.DIFFERENT)
    if not best:
        return None
    matches = [house for house, similarity in zip(houses, similarities, strict=True) if similarity == best]
    central = _select_central_house(matches)
    max_distance_km = _SAME_BUILDING_KM if best == Similarity.VARIANT else _SAME_SITE_KM
    outlier_count = sum(house.point.distance_km(central.point) > max_distance_km for house in matches)
    return central if outlier_count * 4 < len(matches) else None  # a few objects may have a mistaken address


def _select_neighbour(street: Street, houses: Sequence[_House]) -> _House | None:
    """Return the house with the closest number, preferably on the same side, or else the middle of a short street."""
    neighbours = []
    for house in houses:
        if street.numbers and (numbers := _parse_house_number(house.number).numbers):
            difference = abs(numbers[0] - street.numbers[0])
            if difference <= _MAX_NEIGHBOUR_NUMBER_DIFFERENCE:
                neighbours.append(((difference % 2, difference), house))
    if not houses:
        return None
    selected = min(neighbours, key=lambda pair: pair[0])[1] if neighbours else _select_central_house(houses)
    candidates = [house for _, house in neighbours] or houses
    is_precise = all(house.point.distance_km(selected.point) <= MAX_STREET_ERROR_KM for house in candidates)
    return selected if is_precise else None


def _select_central_house(houses: Sequence[_House]) -> _House:
    """Return the medoid. The shops in one building share its address, but not a position."""
    sample = houses[:: len(houses) // _MAX_COMPARED_POINTS + 1]
    return min(sample, key=lambda house: sum(house.point.distance_km(other.point) for other in sample))
