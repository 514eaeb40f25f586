import random

import pytest

from mia.config import limits
from mia.extraction.map_index.catalog import load_regions
from mia.knowledge.geo import Point
from mia.knowledge.osm_tags import TYPE_KEYS, is_point_of_interest
from mia.knowledge.topics import Topic, load_topics
from mia.search.finds import Document, ServiceRecords, Skipped, SourceDown
from mia.search.regions.place_search import search_regions
from mia.search.services.osm import OsmElement
from mia.search.services.osm_selection import select_nearest_matches
from tests.search.extracts import KOBLENZ, Extract, move_point
from tests.search.search_helpers import filter_by_type, get_topic, make_area, run_search
from tests.search.servers import make_node, make_overpass_routes, make_status_route


def make_town(half_width_km=3):
    """A house in every cell of a square around `KOBLENZ`."""
    extract, offsets = Extract(), range(-half_width_km * 1000, half_width_km * 1000 + 1, 600)
    for north_m in offsets:
        for east_m in offsets:
            extract.add_house(move_point(KOBLENZ, north_m, east_m), "Lindenweg", "1")
    return extract


def get_names(items):
    return [record.place.name for item in filter_by_type(ServiceRecords, items) for record in item.records]


async def test_region_answers_without_overpass_and_sites_are_crawled(start_overpass, serve, public_loopback, tmp_path):
    site, extract = await serve({"/": "Home"}), make_town(6)
    server, searcher = await start_overpass(make_overpass_routes([make_node(1)]))
    extract.add_building(move_point(KOBLENZ, 900), amenity="pharmacy", name="Far", website=site.url)
    extract.add_node(KOBLENZ, amenity="pharmacy", name="Near")
    extract.add_node(KOBLENZ, amenity="pharmacy", name="Closed", disused="yes")
    extract.import_region(tmp_path)
    result, document = items = await run_search(searcher, where=make_area(radius_km=2))
    assert get_names(items) == ["Near", "Far"] and not server.requests
    assert (result.complete_area.radius_km, result.fetched_at) == (2, 1772323200)
    assert isinstance(document, Document) and document.owner.name == "Far"


async def test_radius_beyond_region_is_reported(start_searcher, tmp_path):
    make_town().import_region(tmp_path)
    result, skipped = await run_search(await start_searcher(), where=make_area(radius_km=20))
    assert result.complete_area is None
    assert isinstance(skipped, Skipped) and skipped.reason == "OpenStreetMap beyond the region test"


async def test_position_outside_region_uses_overpass_then_region(start_overpass, start_searcher, tmp_path):
    extract = make_town()
    extract.add_node(KOBLENZ, amenity="pharmacy", name="Local")
    extract.import_region(tmp_path)
    area = make_area(move_point(KOBLENZ, 6000), radius_km=10)
    assert get_names(await run_search((await start_overpass(make_overpass_routes([make_node(1)])))[1], where=area)) == [
        "Apotheke 1"
    ]
    for searcher in ((await start_overpass({"*": make_status_route(502)}))[1], await start_searcher()):
        items = await run_search(searcher, where=area)
        assert isinstance(items[0], SourceDown) and get_names(items) == ["Local"]


async def test_user_topic_for_unindexed_objects_uses_overpass(start_overpass, tmp_path):
    make_town().import_region(tmp_path)
    _, searcher = await start_overpass(make_overpass_routes([make_node(1, barrier="gate")]))
    items = [item async for item in searcher.search(Topic("gate", osm=("barrier=gate",)), make_area())]
    assert get_names(items) == ["Apotheke 1"]


async def test_damaged_region_is_reported_and_overpass_answers(start_overpass, home):
    (home / "regions").mkdir(parents=True)
    (home / "regions/test.sqlite").write_text("damaged")
    items = await run_search((await start_overpass(make_overpass_routes([make_node(1)])))[1])
    assert "the region test cannot be read" in items[0].message and get_names(items) == ["Apotheke 1"]


def test_gap_surrounded_by_data_is_inside(tmp_path):
    extract = Extract()
    for north_m, east_m in ((-3000, -3000), (-3000, 3000), (3000, -3000), (3000, 3000)):
        extract.add_house(move_point(KOBLENZ, north_m, east_m), "Seeweg", "1")
    extract.import_region(tmp_path)
    [region], _ = load_regions()
    assert region.contains_point(KOBLENZ) and not region.contains_point(move_point(KOBLENZ, 6000))


def test_newer_of_overlapping_regions_counts(tmp_path):
    for name, year in (("old", 2020), ("new", 2026)):
        extract = Extract()
        extract.add_node(KOBLENZ, amenity="pharmacy", name=name)
        extract.import_region(tmp_path, name, f"{year}-01-01T00:00:00Z")
    [element] = search_regions(load_regions()[0], get_topic(), make_area()).elements
    assert element.tags["name"] == "new"


def test_search_crosses_date_line(tmp_path):
    extract = Extract()
    for lon in (179.999, -179.999):
        extract.add_node(Point(-16.8, lon), amenity="pharmacy")
    extract.import_region(tmp_path)
    for lon in (179.995, -179.995):
        assert len(search_regions(load_regions()[0], get_topic(), make_area(Point(-16.8, lon))).elements) == 2


@pytest.mark.parametrize("max_places", [5, 1000])
def test_index_equals_exhaustive_search(tmp_path, monkeypatch, max_places):
    monkeypatch.setattr(limits, "MAX_OSM_PLACES", max_places)
    generator, extract, elements = random.Random(1), Extract(), []
    types = [{"amenity": value} for value in ("restaurant", "bank", "pharmacy", "cafe;restaurant", "toilets")]
    types += [{"railway": "station"}, {"amenity": "place_of_worship", "religion": "muslim"}, {"shop": "music"}]
    names = [{"name": name} for name in ("Sparkasse Koblenz", "Müller's Zithern", "Thai Orchid", "Lily Zither")]
    attributes = [{"cuisine": "thai;asian"}, {"diet:vegan": "yes"}, {"access": "private"}, {"brand": "Sparkasse"}, {}]
    for _ in range(400):
        point = move_point(KOBLENZ, generator.uniform(-6000, 6000), generator.uniform(-6000, 6000))
        tags = generator.choice(types) | generator.choice([*names, {}]) | generator.choice(attributes)
        elements.append(OsmElement("node", int(extract.add_node(point, **tags)[1:]), point.lat, point.lon, tags=tags))
    extract.import_region(tmp_path)
    texts = "restaurant,thai restaurant,vegan,Sparkasse,mosque,Bahnhof,Toilette,anything,muellers,lily"
    for topic in (*map(get_topic, texts.split(",")), Topic("zither", {"en": ("zither",), "de": ("Orchid",)})):
        expected = select_nearest_matches(elements, topic, make_area())
        assert expected and search_regions(load_regions()[0], topic, make_area()).elements == expected, topic.name


def test_import_keeps_objects_of_every_shipped_topic(home):
    selectors = [selector for topic in load_topics(home) for selector in topic.osm_selectors]
    assert len(selectors) > 200
    for selector in selectors:
        first, *rest = (condition for condition in selector if not condition.is_negated)
        other_tags = {condition.key: (*condition.values, "yes")[0] for condition in rest}
        if first.key in TYPE_KEYS:  # otherwise it is an attribute of a place, such as `cuisine`
            assert all(is_point_of_interest({first.key: value, **other_tags}) for value in first.values or ["yes"]), (
                first
            )
