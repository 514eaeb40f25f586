"""Decides which of the streets of one name lies in the town of an address."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from ...knowledge.gazetteer.entries import Town, make_postcode_key
from ...knowledge.gazetteer.geocoder import find_towns_by_qualified_name
from ...knowledge.gazetteer.reverse_geocoder import find_town_at
from ...knowledge.geo import Location, Point
from ...knowledge.normalize import make_match_key
from .region import Region, Segment
from .schema import WORLD, CellBox

_SEARCH_RADIUS_KM = 30.0
_POSTCODE_RADIUS_KM = 5.0
_TOWN_MARGIN_KM = 3.0
_SAME_STREET_KM = 1.5
"""Segments of one name and town that are this close belong to one street."""


class _Evidence(IntEnum):
    """What shows that a segment is in the locality."""

    NONE = 0
    POSITION = 1
    CITY = 2
    POSTCODE = 3


@dataclass(frozen=True)
class Locality:
    """The part of an address after the street. If all fields are empty, every street of a region is in it."""

    postcode: str = ""
    city: str = ""
    location: Location | None = None
    """The gazetteer's position for `postcode` and `city`."""
    country: str | None = None

    def find_search_box(self, region: Region) -> CellBox | None:
        """Return the part of `region` to search, or None if the locality is unknown there."""
        if self.location:
            return CellBox.around_point(self.location.point, _SEARCH_RADIUS_KM)
        if self._is_empty:
            return WORLD
        if self._postcode_key:
            return region.find_locality_box(self._postcode_key)
        # The gazetteer gave no position, so a city that it knows has namesakes or contradicts the other fields.
        return None if self._towns else region.find_locality_box(make_match_key(self.city))

    def select_segments(self, segments: Sequence[Segment]) -> list[Segment]:
        """Return the `segments` with the best evidence, and their neighbours that have any."""
        if self._is_empty:
            return list(segments)
        rated = [(evidence, segment) for segment in segments if (evidence := self._rate_segment(segment))]
        best_evidence = max((evidence for evidence, _ in rated), default=_Evidence.NONE)
        best_points = [segment.point for evidence, segment in rated if evidence == best_evidence]
        return [
            segment
            for evidence, segment in rated
            if evidence == best_evidence or min(map(segment.point.distance_km, best_points)) <= _SAME_STREET_KM
        ]

    def _rate_segment(self, segment: Segment) -> _Evidence:
        postcode_key = make_postcode_key(segment.postcode)
        is_same_city = make_match_key(segment.city) in self._city_keys
        if not self.location:
            return self._rate_by_tags(segment, postcode_key == self._postcode_key, is_same_city)
        if postcode_key and postcode_key == self._postcode_key:
            return _Evidence.POSTCODE
        is_near_postcode = self.location.precision == "postcode" and (
            segment.point.distance_km(self.location.point) <= _POSTCODE_RADIUS_KM
        )
        has_other_postcode = bool(postcode_key and self._postcode_key)
        if has_other_postcode and self.location.precision == "postcode" and not is_near_postcode:
            return _Evidence.NONE
        if is_same_city:
            return _Evidence.CITY
        if segment.city:  # a district's name, or a neighbouring town's
            is_inside = not has_other_postcode and self._is_in_town_centre(segment.point)
        else:
            is_inside = self._is_in_town(segment.point) or (is_near_postcode and not self._town and not postcode_key)
        return _Evidence.POSITION if is_inside else _Evidence.NONE

    def _rate_by_tags(self, segment: Segment, is_same_postcode: bool, is_same_city: bool) -> _Evidence:
        """A postcode alone does not identify a country, so the city or the country must agree too."""
        if self.country and (town := find_town_at(segment.point)) and town.country != self.country and not is_same_city:
            return _Evidence.NONE
        if not self._postcode_key:
            return _Evidence.CITY if is_same_city else _Evidence.NONE
        is_city_plausible = is_same_city or not self._towns or self._is_near_any_town(segment.point)
        return _Evidence.POSTCODE if is_same_postcode and is_city_plausible else _Evidence.NONE

    def _is_near_any_town(self, point: Point) -> bool:
        return any(point.distance_km(town.point) <= _SEARCH_RADIUS_KM for town in self._towns)

    def _is_in_town_centre(self, point: Point) -> bool:
        return self._town is not None and point.distance_km(self._town.point) <= self._town.radius_km

    def _is_in_town(self, point: Point) -> bool:
        if self._town is None or point.distance_km(self._town.point) > 2 * self._town.radius_km + _TOWN_MARGIN_KM:
            return False
        nearest_town = find_town_at(point)
        return self._is_in_town_centre(point) or (nearest_town is not None and nearest_town.name == self._town.name)

    @property
    def _is_empty(self) -> bool:
        return not (self.postcode or self.city or self.location)

    @cached_property
    def _postcode_key(self) -> str:
        return make_postcode_key(self.postcode)

    @cached_property
    def _city_keys(self) -> set[str]:
        return {make_match_key(self.city), make_match_key(self.location.town if self.location else None)} - {""}

    @cached_property
    def _towns(self) -> list[Town]:
        return find_towns_by_qualified_name(self.city) if self.city else []

    @cached_property
    def _town(self) -> Town | None:
        """The town called `city` at `location`."""
        if self.location is None:
            return None
        point = self.location.point
        return next((town for town in self._towns if town.point.distance_km(point) <= _SEARCH_RADIUS_KM), None)
