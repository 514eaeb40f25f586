"""Finds the places of a topic in the regions."""

from collections.abc import Iterator, Sequence
from math import cos, degrees, radians, sin

import msgspec

from ...config import limits
from ...extraction.map_index.region import Region, SubstringFilter
from ...extraction.map_index.schema import CellBox
from ...knowledge.geo import EARTH_RADIUS_KM, Area, Point
from ...knowledge.osm_tags import POI_KEYS, POI_VALUES, Selector
from ...knowledge.text_terms import Phrase
from ...knowledge.topics import Topic
from ...knowledge.topics.topic import PLACE_KIND
from ..services.osm import OsmElement
from ..services.osm_selection import OsmSelection, select_nearest_matches

_INITIAL_RADIUS_KM = 1.0
_RADIUS_GROWTH_FACTOR = 3
_MAX_FILTER_COUNT = 200  # SQLite limits the depth of an expression
_RING_COUNT = 8
_BEARING_STEP_DEGREES = 20
_BOUNDARY_ERROR_KM = 2.5  # `Region.contains_point` accepts the cells next to the data
_TAGS_DECODER = msgspec.json.Decoder(dict[str, str])


def is_topic_indexed(topic: Topic) -> bool:
    """Return False for a user's topic that selects objects which an import does not keep, such as `barrier=gate`."""
    return topic.is_shipped or all(map(_selects_points_of_interest, topic.osm_selectors))


def _selects_points_of_interest(selector: Selector) -> bool:
    return any(
        key in POI_KEYS or (values and POI_VALUES.get(key, frozenset()).issuperset(values))
        for key, values, is_negated in selector
        if not is_negated
    )


def search_regions(regions: Sequence[Region], topic: Topic, area: Area) -> OsmSelection:
    """Search circles of growing radius until one has enough matches. Of overlapping `regions`, the first counts."""
    filters = _build_filters(topic)
    used_regions = {region for region in regions if region.contains_point(area.centre.point)}
    for radius_km in _iter_radii(area.radius_km):
        box, elements = CellBox.around_point(area.centre.point, radius_km), {}
        for region in reversed(regions):
            for row in region.iter_places(box, filters):
                tags = _TAGS_DECODER.decode(row.tags_json)
                elements[row.type, row.id] = OsmElement(row.type, row.id, row.lat, row.lon, tags=tags)
                used_regions.add(region)
        matches = select_nearest_matches(elements.values(), topic, Area(area.centre, radius_km))
        if len(matches) > limits.MAX_OSM_PLACES:
            break
    timestamp = min((region.info.data_timestamp for region in used_regions), default=None)
    covered_km = _measure_covered_radius(regions, area)
    complete_km = max(0.0, covered_km - _BOUNDARY_ERROR_KM) if is_topic_indexed(topic) else 0.0
    boundary = f"the region {', '.join(sorted(region.name for region in used_regions))}"
    return OsmSelection(matches, timestamp, complete_km, boundary if covered_km < area.radius_km else None)


def _iter_radii(max_radius_km: float) -> Iterator[float]:
    radius_km = _INITIAL_RADIUS_KM
    while radius_km * 2 < max_radius_km:
        yield radius_km
        radius_km *= _RADIUS_GROWTH_FACTOR
    yield max_radius_km


def _measure_covered_radius(regions: Sequence[Region], area: Area) -> float:
    """Return the radius of the largest sampled circle around the centre of `area` that lies within `regions`."""
    step_km = area.radius_km / _RING_COUNT
    radii = [0.0, *(step_km * index for index in range(1, _RING_COUNT)), area.radius_km]
    covered_km = 0.0
    for radius_km in (*radii, area.radius_km + _BOUNDARY_ERROR_KM):
        points = (
            _move_point(area.centre.point, bearing, radius_km) for bearing in range(0, 360, _BEARING_STEP_DEGREES)
        )
        if not all(any(region.contains_point(point) for region in regions) for point in points):
            break
        covered_km = radius_km
    return covered_km


def _move_point(point: Point, bearing_degrees: float, distance_km: float) -> Point:
    angle = degrees(distance_km / EARTH_RADIUS_KM)
    lon_offset = angle * sin(radians(bearing_degrees)) / max(cos(radians(point.lat)), 1e-9)
    return Point(point.lat + angle * cos(radians(bearing_degrees)), (point.lon + lon_offset + 180) % 360 - 180)


def _build_filters(topic: Topic) -> list[SubstringFilter]:
    """Return alternatives, of which every object that `topic` matches passes one."""
    free_texts = [part for part in (topic, *topic.filters) if part.is_free_text]
    is_text_matched = topic.kind == PLACE_KIND or not topic.osm
    words = tuple(word for part in free_texts if is_text_matched for word in _list_word_prefixes(*part.phrases))
    if topic.osm_selectors:
        filters = [
            SubstringFilter((f'"{first.key}":', value), words)
            for first, *_ in topic.osm_selectors
            for value in first.values or ("",)
        ]
    elif topic.is_anything:
        filters = [SubstringFilter(('"name":',))]
    elif topic.is_free_text:
        filters = [SubstringFilter((), words)]
    else:
        filters = [SubstringFilter((), (*_list_word_prefixes(phrase), *words)) for phrase in topic.phrases]
    return filters if 0 < len(filters) <= _MAX_FILTER_COUNT else [SubstringFilter()]


def _list_word_prefixes(*phrases: Phrase) -> list[str]:
    return [stem.removesuffix("i") for phrase in phrases for stem in phrase.stems]  # the stem of "bakery" is "bakeri"
