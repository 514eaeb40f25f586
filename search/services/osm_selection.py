"""Selects the OpenStreetMap objects that answer a query. Overpass and the regions share it, so they agree."""

from collections.abc import Iterable
from itertools import islice

import msgspec

from ...config import limits
from ...knowledge.geo import Area
from ...knowledge.topics import Topic
from .osm import OsmElement


class OsmSelection(msgspec.Struct, frozen=True):
    elements: list[OsmElement]
    """The result of `select_nearest_matches`."""
    fetched_at: float | None
    """The Unix time of the data. None is now."""
    complete_radius_km: float
    """Within this distance the source has considered every object of the topic."""
    boundary: str | None = None
    """What kept the source from searching the whole area. It completes "OpenStreetMap beyond …"."""


def select_nearest_matches(elements: Iterable[OsmElement], topic: Topic, area: Area) -> list[OsmElement]:
    """Return the nearest `MAX_OSM_PLACES + 1` matches in `area`, so that the caller can detect truncation."""
    distances = ((area.centre.point.distance_km(point), element) for element in elements if (point := element.point))
    in_area = sorted((pair for pair in distances if pair[0] <= area.radius_km), key=lambda pair: pair[0])
    matches = (element for _, element in in_area if topic.matches_osm_tags(element.tags) and not element.is_closed)
    return list(islice(matches, limits.MAX_OSM_PLACES + 1))
