import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from msgspec.structs import replace

from mia.config import limits
from mia.config.errors import MiaError
from mia.extraction.records import Place, Record
from mia.extraction.results import SiteVerdict, SiteWrapper
from mia.knowledge.geo import Area, Location, Point
from mia.knowledge.topics import Topic
from mia.store import PageSnapshot, Store
from mia.store.wrappers import MAX_LEARNED_PER_HOST
from tests.stored_formats.fixtures import copy_fixture

ANYTHING, PHARMACY = Topic("anything"), Topic("pharmacy", {"de": ("Apotheke",)}, ("amenity=pharmacy",))
AREA = Area(Location(Point(50.36, 7.59), "house", "here"), 5)
DEFAULT_FIELDS = {"name": "Kranich-Apotheke", "street": "Uferstraße 5", "postcode": "56068", "lat": 50.35, "lon": 7.59}
OSM_FIELDS = {"street": None, "postcode": None, "lat": 50.355, "precision": "house", "method": "osm"}


def build_record(context="", **fields):
    return Record(Place(**(DEFAULT_FIELDS | {"precision": "postcode"} | fields)), context=context)


def build_page(name, *records, source="web"):
    return PageSnapshot(f"https://{name}.example.org/", source, records)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store.sqlite") as store:
        yield store


@pytest.mark.parametrize(
    ("first", "second", "expected_count"),
    [
        ({}, {"name": "Kranich Apotheke e.K.", "street": "Uferstr. 5"}, 1),
        ({}, {"name": None}, 1),
        ({}, OSM_FIELDS, 1),
        ({"phone": "0221 4710100"}, OSM_FIELDS | {"name": "Kranich", "phone": "+49 221 4710100"}, 1),
        ({"street": "12 North Elm Street"}, {"street": "12 N. Elm St"}, 1),
        ({}, {"name": "Café Wolke"}, 2),
        ({}, {"name": "K&K GmbH"}, 2),
        ({"website": "https://a.example/"}, {"name": "Bistro Kranich-Apotheke", "website": "https://b.example/"}, 2),
        ({"phone": "4710100"}, {"name": "Café Wolke", "street": "Uferstraße 5-7", "phone": "4710100"}, 2),
        ({}, {"street": "Uferstraße 5a"}, 2),
        ({}, {"postcode": "10115", "lat": 52.5}, 2),
        ({"phone": "0221 4710100"}, OSM_FIELDS | {"phone": "0221 4710200"}, 2),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_records_from_two_pages_merge_only_if_they_match(store, first, second, expected_count, order):
    for snapshot in [build_page("a", build_record(**first)), build_page("b", build_record(**second))][::order]:
        store.save_pages([snapshot], 1)
    assert store.count_records() == expected_count


def test_record_keeps_id_and_expires_with_last_observation(store):
    assert store.save_pages([build_page("a", build_record(phone="0221 4710100"))], 1)
    assert not store.save_pages([build_page("a", build_record(phone="0221 4710100"))], 2)
    [first] = store.find_nearby(AREA, PHARMACY)
    store.save_pages([build_page("b", build_record(**OSM_FIELDS), source="osm")], 3)
    [merged] = store.find_nearby(AREA, PHARMACY, sources=["osm"])
    assert (merged.id, merged.record.place.lat, merged.record.place.phone) == (first.id, 50.355, "0221 4710100")
    assert [observation.seen for observation in merged.sources] == [3, 2]
    store.save_pages([build_page("b", source="osm")], 4)
    assert store.find_nearby(AREA, PHARMACY, sources=["osm"]) == []
    assert store.find_nearby(AREA, PHARMACY) == [first]
    store.save_pages([build_page("a")], 5)
    assert (store.count_records(), store.find_nearby(AREA, ANYTHING)) == (0, [])


def test_newest_confirmed_observation_of_equal_trust_wins(store):
    def get_phone():
        return store.find_nearby(AREA, PHARMACY)[0].record.place.phone

    first_page = build_page("a", build_record(phone="4710100", confidence=0.9))
    store.save_pages([first_page], 1)
    store.save_pages([build_page("b", build_record(phone="4710200", confidence=0.8))], 2)
    store.save_pages([first_page, build_page("c", build_record(phone="4710300", role="registered_office"))], 3)
    assert get_phone() == "4710200"
    store.record_failures(["https://b.example.org/"], "place", 4)
    assert get_phone() == "4710100"
    store.save_pages([build_page("b", build_record(phone="4710200", confidence=0.8))], 5)
    assert get_phone() == "4710200"


def test_older_snapshot_adds_only_its_source(store):
    store.save_pages([build_page("a", build_record(phone="4710200"))], 5)
    store.save_pages([replace(build_page("a", build_record(phone="4710100"), source="other"), fetched_at=2)], 6)
    [hit] = store.find_nearby(AREA, PHARMACY, sources=["other"])
    assert (hit.record.place.phone, hit.sources[0].seen) == ("4710200", 5)


@pytest.mark.parametrize(
    ("failure_days", "expected_count"), [((1, 89), 1), ((1, 90), 0), ((100,), 1), ((100, 107), 0), ((365,), 0)]
)
def test_unconfirmed_page_expires_after_grace_period(store, failure_days, expected_count):
    store.save_pages([build_page("a", build_record())], 0)
    for day in failure_days:
        store.record_failures(["https://a.example.org/"], "place", day * 24 * 3600)
    assert store.count_records() == expected_count


def test_page_remains_until_its_last_route_is_removed(store):
    store.save_pages([build_page("a", build_record(), source=source) for source in ("first", "second")], 1)
    store.remove_routes([route for route, _ in store.list_routes("first")])
    assert (store.count_records(), store.find_nearby(AREA, ANYTHING, sources=["first"])) == (1, [])
    store.remove_routes([route for route, _ in store.list_routes("second")])
    assert store.count_records() == 0


def test_pages_of_version_1_are_revalidated_and_expire(tmp_path):
    area, now = Area(AREA.centre, 20), time.time() + limits.MAX_UNCONFIRMED_SECONDS
    with Store(copy_fixture("store.sqlite", tmp_path)) as store:
        hits = store.find_nearby(area, ANYTHING)
        pages = store.find_source_pages(area, ANYTHING, "place", (), len(hits), now)
        assert {page.url for page in pages} == {source.url for hit in hits for source in hit.sources}
        assert {page.source for page in pages if page.map_record} == {"OpenStreetMap"}
        store.record_failures([page.url for page in pages], "place", now)
        assert store.find_nearby(area, ANYTHING) == []


def test_record_without_street_is_not_merged_with_ambiguous_branches(store):
    store.save_pages(
        [
            build_page("osm", build_record(**OSM_FIELDS)),
            build_page("chain", build_record(), build_record(street="Hangweg 2")),
        ],
        1,
    )
    assert store.count_records() == 3


def test_topic_is_matched_per_record(store):
    agency = build_record("Apotheke Impressum", name="Pixelfloß", role="third_party")
    store.save_pages(
        [
            build_page(
                "a",
                build_record(),
                agency,
                build_record("Bäckerei", name="Kruste"),
                build_record(name="Apotheke X", lat=None),
            )
        ],
        1,
    )
    assert [hit.record.place.name for hit in store.find_nearby(AREA, PHARMACY)] == ["Kranich-Apotheke"]
    assert (len(store.find_nearby(AREA, ANYTHING)), len(list(store.iter_records("web")))) == (3, 4)


def test_events_merge_when_title_and_start_agree(store):
    for name, start in zip("abc", ["2030-05-01T20:00", "2030-05-01 20:00:00", "2030-05-02T20:00"], strict=True):
        event = Record(build_record().place, "event", {"title": "Jazz", "start": start})
        store.save_pages([PageSnapshot(f"https://{name}.example.org/", "web", [event], "event")], 1)
    assert (len(store.find_nearby(AREA, ANYTHING, "event")), store.find_nearby(AREA, ANYTHING)) == (2, [])


def test_places_are_not_saved_for_snapshot_of_other_kind(store):
    assert not store.save_pages(
        [PageSnapshot("https://map.example.org/1", "osm", [build_record(**OSM_FIELDS)], "event")], 1
    )
    assert store.count_records() == 0


@pytest.mark.parametrize("centre", [Point(50, 7), Point(0, 179.99), Point(89.5, 0)])
def test_order_equals_brute_force_distance_order(store, centre):
    uniform = random.Random(1).uniform
    points = [
        Point(centre.lat + uniform(-0.5, 0.5), (centre.lon + uniform(179.5, 180.5)) % 360 - 180) for _ in range(200)
    ]
    records = [build_record(street=f"Weg {n}", lat=p.lat, lon=p.lon, precision="house") for n, p in enumerate(points)]
    store.save_pages([build_page("a", *records)], 1)
    area = Area(Location(centre, "house", ""), 40)
    expected = sorted((p for p in points if centre.distance_km(p) <= 40), key=centre.distance_km)
    for topic in (ANYTHING, PHARMACY):
        hits = store.find_nearby(area, topic, limit=30) + store.find_nearby(area, topic, offset=30)
        assert [Point(hit.record.place.lat, hit.record.place.lon) for hit in hits] == expected


def test_concurrent_writers_create_one_store(tmp_path):
    def save_page(number):
        with Store(tmp_path / "store.sqlite") as store:
            store.save_pages([build_page(f"p{number}", build_record())], 1)
            return len(store.find_nearby(AREA, ANYTHING)[0].sources), store.count_records()

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(save_page, range(8))) == (8, 1)


def test_corrupt_and_newer_files_are_rejected(tmp_path):
    path = tmp_path / "store.sqlite"
    Store(path).close()
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(MiaError, match="newer"):
        Store(path)
    path.write_text("no database" * 100)
    with pytest.raises(MiaError, match="damaged"):
        Store(path)


def test_wrappers_have_versions_status_and_host_limit(store):
    wrappers, host = store.wrappers, "example.org"
    assert [wrappers.add_wrapper(SiteWrapper(host, "*", source, "user")) for source in "aab"] == [1, 1, 2]
    wrappers.record_verdicts(host, [SiteVerdict("*", False, ("no rows",))])
    assert [(status.version, status.pages, status.ok, status.reasons) for status in wrappers.list_statuses()] == [
        (2, 1, False, ("no rows",))
    ]
    for number in range(MAX_LEARNED_PER_HOST + 3):
        wrappers.add_wrapper(SiteWrapper(host, str(number), "x"))
    assert [wrapper.source for wrapper in wrappers.get_versions(host, "*")] == ["b", "a"]
    assert len(wrappers.get_host_wrappers(host)) == wrappers.remove_wrappers(host) == MAX_LEARNED_PER_HOST + 1


def test_snapshot_of_other_kind_keeps_places(store):
    store.save_pages([build_page("a", build_record())], 1)
    store.save_pages([PageSnapshot("https://a.example.org/", "web", [], kind="event")], 2)
    assert len(store.find_nearby(AREA, ANYTHING)) == 1


def test_map_entry_merges_with_own_site_and_not_with_third_party(store):
    site = "https://a.example.org/"
    store.save_pages([build_page("osm", build_record(**OSM_FIELDS, website=site))], 1)
    agency = build_record(name="Pixelwerk", street="Werftweg 1", role="third_party")
    store.save_pages([PageSnapshot(f"{site}imprint", "web", [agency])], 2)
    store.save_pages(
        [build_page("a", build_record(name=None, website=site), build_record(name="Korn", street="Uferstraße 7"))], 2
    )
    assert [hit.record.place.street for hit in store.find_nearby(AREA, PHARMACY)] == ["Uferstraße 5"]


def test_branch_pairs_with_map_entry_at_same_street(store):
    map_fields = OSM_FIELDS | {"website": "https://a.example.org/"}
    store.save_pages(
        [
            build_page(
                "osm",
                build_record(**map_fields | {"street": "Uferstraße 5"}),
                build_record(**map_fields | {"lat": 50.37}),
            )
        ],
        1,
    )
    store.save_pages([build_page("a", build_record(name="Kranich", phone="0221 4710100"))], 2)
    assert {(hit.record.place.street, hit.record.place.phone) for hit in store.find_nearby(AREA, ANYTHING)} == {
        ("Uferstraße 5", "0221 4710100"),
        (None, None),
    }


@pytest.mark.parametrize("name", ["Pixelwerk – Webdesign für Apotheken", "Apotheken-Marketing Nord"])
def test_supplier_does_not_match_topic_of_its_customers(store, name):
    store.save_pages([build_page("a", build_record(name=name))], 1)
    assert store.find_nearby(AREA, PHARMACY) == []


def test_map_name_and_valid_hours_take_priority(store):
    store.save_pages(
        [build_page("osm", build_record(**OSM_FIELDS, phone="4710100", opening_hours="Mo-Fr 09:00-18:00"))], 1
    )
    store.save_pages(
        [
            build_page(
                "a", build_record(name="Inhaberin", phone="4710100", opening_hours="Sommer 9-18", method="wrapper")
            )
        ],
        2,
    )
    [hit] = store.find_nearby(AREA, ANYTHING)
    assert (hit.record.place.name, hit.record.place.opening_hours) == ("Kranich-Apotheke", "Mo-Fr 09:00-18:00")


def test_map_entry_merges_with_imprint_that_has_owner_name_and_other_phone(store):
    map_entry = build_record(method="osm", phone="0221 4710100", website="https://a.example.org/")
    store.save_pages([build_page("osm", map_entry)], 1)
    store.save_pages([build_page("a", build_record(name="Inhaberin", phone="0221 4710200"))], 2)
    [hit] = store.find_nearby(AREA, ANYTHING)
    assert (hit.record.place.name, len(hit.sources)) == ("Kranich-Apotheke", 2)


def test_unnamed_record_is_not_assigned_to_one_of_two_tenants(store):
    store.save_pages([build_page("a", build_record(), build_record(name="Kruste"), build_record(name=None))], 1)
    assert store.count_records() == 3


@pytest.mark.parametrize(
    "downgrade_script",
    ["DELETE FROM metadata", "UPDATE metadata SET value = 'other'"],
    ids=["after migration", "other abbreviations"],
)
def test_outdated_blocking_index_is_rebuilt(tmp_path, downgrade_script):
    path = tmp_path / "store.sqlite"
    with Store(path) as store:
        store.save_pages([build_page("a", build_record(street="12 Elm Trail"))], 1)
        [original] = store.find_nearby(AREA, PHARMACY)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"UPDATE handles SET handle = handle + 1; {downgrade_script}")
    with Store(path) as store:
        assert store.find_nearby(AREA, PHARMACY) == [original]
        store.save_pages([build_page("b", build_record(street="12 Elm Trl"))], 2)
        assert [hit.id for hit in store.find_nearby(AREA, PHARMACY)] == [original.id]
        store.save_pages([build_page("a"), build_page("b")], 3)
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("SELECT count(*) FROM handles").fetchone() == (0,)


def test_migrated_schema_equals_new_schema(tmp_path):
    schemas = []
    for path in (copy_fixture("store.sqlite", tmp_path), tmp_path / "new.sqlite"):
        Store(path).close()
        with closing(sqlite3.connect(path)) as connection:
            query = "SELECT item.name, info.* FROM sqlite_schema AS item LEFT JOIN pragma_table_info(item.name) AS info"
            schemas.append((set(connection.execute(query)), connection.execute("PRAGMA user_version").fetchone()))
    assert schemas[0] == schemas[1]
