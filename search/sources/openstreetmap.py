"""OpenStreetMap as a source: a region's index if one contains the position, and otherwise Overpass."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from ...config import limits
from ...extraction.kinds.registry import get_kind
from ...extraction.map_index.catalog import load_regions
from ...extraction.map_index.region import Region, RegionError
from ...extraction.records import Place, Record
from ...knowledge.geo import Area
from ...knowledge.topics import Topic
from ..crawl import SourceStream
from ..finds import CrawlItem, ServiceRecords, Skipped, SourceDown
from ..policies import MIN_PROMISING_RANK, create_policy
from ..regions.place_search import is_topic_indexed, search_regions
from ..services.base import ServiceError
from ..services.osm import CREDIT, convert_osm_element
from ..services.osm_selection import OsmSelection
from ..services.overpass import Overpass
from ..sites import Seed

MAX_WEBSITE_FETCHES = 4

_MAP_URL = "https://www.openstreetmap.org/"
_REGION_HINT = "`mia region add FILE|URL` makes a local index that needs no server"


class OpenStreetMapSource:
    name = Overpass.name

    def __init__(self, overpass: Overpass | None) -> None:
        self._overpass = overpass

    @property
    def is_enabled(self) -> bool:
        return self._overpass is not None or any(load_regions())

    async def stream_items(self, topic: Topic, area: Area, refresh: bool = False) -> SourceStream:
        """Yield the places in `area`, then seeds for their websites. `refresh` bypasses cached Overpass responses."""
        regions, region_errors = await asyncio.to_thread(load_regions)
        failures = list(map(str, region_errors))
        selection = None
        if is_topic_indexed(topic) or not self._overpass:
            selection = await asyncio.to_thread(_search_containing_regions, regions, topic, area, failures)
        if selection is None and self._overpass:
            selection = await self._search_overpass(self._overpass, topic, area, refresh, failures)
        elif selection is None and not failures:
            failures.append(f"{self.name} was not searched: no region has this position, and services.overpass is off")
        if selection is None:
            selection = await asyncio.to_thread(_search_overlapping_regions, regions, topic, area)
        if failures:
            yield SourceDown(self.name, "; ".join(failures))
        if selection:
            for item in await asyncio.to_thread(list, self._iter_items(selection, topic, area)):
                yield item

    async def _search_overpass(
        self, overpass: Overpass, topic: Topic, area: Area, refresh: bool, failures: list[str]
    ) -> OsmSelection | None:
        """If Overpass fails, add the reason to `failures`, and return its expired response if there is one."""
        try:
            return await overpass.select_elements(topic, area, refresh)
        except ServiceError as error:
            selection = await overpass.select_cached_elements(topic, area)
            if selection and selection.fetched_at:
                date = datetime.fromtimestamp(selection.fetched_at, UTC).date()
                failures.append(f"{self.name} places are old, from {date}: {error}; {_REGION_HINT}")
            else:
                failures.append(f"{self.name} was not searched: {error}; {_REGION_HINT}")
            return selection

    def _iter_items(self, selection: OsmSelection, topic: Topic, area: Area) -> Iterator[CrawlItem | Seed]:
        elements, boundary = selection.elements[: limits.MAX_OSM_PLACES], selection.boundary
        complete_km = min(selection.complete_radius_km, area.radius_km)
        if len(selection.elements) > len(elements) and (first_omitted := selection.elements[-1].point):
            boundary = f"the nearest {limits.MAX_OSM_PLACES:,}"
            complete_km = min(complete_km, area.centre.point.distance_km(first_omitted) - 0.001)
        records = tuple(convert_osm_element(element, area) for element in elements)
        if get_kind(topic.kind).is_in_openstreetmap:
            complete_area = Area(area.centre, complete_km) if complete_km > 0 else None
            yield ServiceRecords(self.name, records, CREDIT, selection.fetched_at, complete_area)
        else:  # the records serve only as the owners of the crawled sites
            yield ServiceRecords(self.name, (), CREDIT, selection.fetched_at)
        if boundary:
            yield Skipped(_MAP_URL, f"{self.name} beyond {boundary}")
        policy = create_policy(topic, area, MIN_PROMISING_RANK)
        for website, places in _group_by_website(records, topic).items():
            yield Seed(website, self.name, policy, MAX_WEBSITE_FETCHES, owner=places[0] if len(places) == 1 else None)


def _search_containing_regions(
    regions: Sequence[Region], topic: Topic, area: Area, failures: list[str]
) -> OsmSelection | None:
    """Return None unless a region contains the centre of `area`. A damaged region is added to `failures`."""
    try:
        if any(region.contains_point(area.centre.point) for region in regions):
            return search_regions(regions, topic, area)
    except RegionError as error:
        failures.append(str(error))
    return None


def _search_overlapping_regions(regions: Sequence[Region], topic: Topic, area: Area) -> OsmSelection | None:
    """The last resort, for a position near a region. Return None if no region has a match."""
    try:
        selection = search_regions(regions, topic, area)
    except RegionError:
        return None
    return selection if selection.elements else None


def _group_by_website(records: Iterable[Record], topic: Topic) -> dict[str, list[Place]]:
    """Records that match `topic` come first: for "jazz concerts", venues that mention jazz precede the others."""
    places_by_website: dict[str, list[Place]] = {}
    for record in sorted(records, key=lambda record: not topic.matches(record.context)):
        if record.place.website:
            places_by_website.setdefault(record.place.website, []).append(record.place)
    return places_by_website
