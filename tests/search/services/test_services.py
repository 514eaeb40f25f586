import asyncio
import logging
import re
from itertools import pairwise

import msgspec
import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from mia.config.errors import UsageError
from mia.extraction.records import Place
from mia.knowledge.geo import Point
from mia.knowledge.topics import Topic
from mia.search import searcher as searcher_module
from mia.search.finds import Document, ServiceRecords, Skipped, SourceDown
from mia.search.services.geocoders import PUBLIC_NOMINATIM_HOST, Nominatim
from mia.search.services.overpass import Overpass, compute_bounding_box
from tests.search.search_helpers import QUERY_POINT, filter_by_type, get_topic, make_area, run_search, wait_until
from tests.search.servers import (
    make_node,
    make_overpass_routes,
    make_page,
    make_searxng_routes,
    make_status_route,
    never_respond,
)


def make_json_route(value):
    return lambda _: web.json_response(value)


async def test_osm_records_are_credited_and_sorted_by_distance(start_overpass):
    tags = {"addr__street": "Lindenweg", "addr__housenumber": "4", "addr__postcode": "56068", "addr__city": "Koblenz"}
    tags |= {"contact__phone": "0261 5550100;0261 5550101"}
    way = {"type": "way", "id": 3, "center": {"lat": 50.37, "lon": 7.594}, "tags": {"amenity": "pharmacy"}}
    _, searcher = await start_overpass(make_overpass_routes([way, make_node(1, **tags), make_node(2, km_north=6)]))
    [result] = await run_search(searcher)
    near, far = result.records
    assert "OpenStreetMap contributors" in result.credit
    assert near.context == "amenity=pharmacy Apotheke 1"
    assert near.place == Place(
        name="Apotheke 1",
        street="Lindenweg 4",
        postcode="56068",
        city="Koblenz",
        phone="0261 5550100",
        phone_e164="+492615550100",
        lat=50.357,
        lon=7.594,
        precision="house",
        role="location",
        method="osm",
        url="https://www.openstreetmap.org/node/1",
    )
    assert (far.place.lat, far.place.url) == (50.37, "https://www.openstreetmap.org/way/3")


async def test_nearest_websites_are_crawled_first(start_overpass, serve, public_loopback):
    sites = [
        await serve({"/": make_page(index, Kontakt="/k", Angebote="/a"), "/k": make_page(f"Address {index}")})
        for index in range(3)
    ]
    _, searcher = await start_overpass(
        make_overpass_routes([make_node(index, 3 - index, website=site.url) for index, site in enumerate(sites)]),
        fetches=2,
    )
    items = await run_search(searcher)
    assert isinstance(items[0], ServiceRecords)
    assert [site.paths for site in sites] == [[], ["/"], ["/"]]
    _, searcher = await start_overpass(make_overpass_routes([make_node(0, website=sites[0].url)]))
    assert {item.source for item in await run_search(searcher)} == {"OpenStreetMap"}
    assert sites[0].paths == ["/", "/k", "/sitemap.xml"]


async def test_website_tag_with_private_host_is_blocked(start_overpass, serve):
    private_site = await serve({"*": "Internal"})
    _, searcher = await start_overpass(make_overpass_routes([make_node(1, website=private_site.url)]))
    assert (await run_search(searcher))[1:] == [Skipped(f"{private_site.url}/", "private address")]
    assert not private_site.requests


async def test_user_coordinates_are_not_sent_stored_or_logged(start_overpass, serve, start_searcher, home, caplog):
    caplog.set_level(logging.DEBUG)
    engine = await serve(make_searxng_routes([]))
    server, searcher = await start_overpass(make_overpass_routes([make_node(1)]), searxng=engine.url)
    await run_search(searcher)
    await run_search(searcher, where=make_area(Point(50.3999, 7.5501), radius_km=4.2))
    await run_search(await start_searcher(overpass=str(server.requests[0].url.with_query(None))))
    assert len(server.requests) == 1
    sent = "".join(f"{request.query}{request.headers}" for request in server.requests + engine.requests)
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file()).decode("latin-1")
    assert not re.search(r"50\.356|7\.5943", sent + stored + caplog.text)


@given(st.floats(-90, 90), st.floats(-180, 180), st.floats(-0.5, 0.5), st.floats(-3, 3))
def test_bounding_box_contains_all_points_within_radius(lat, lon, lat_offset, lon_offset):
    other = Point(max(-90, min(90, lat + lat_offset)), (lon + lon_offset + 180) % 360 - 180)
    south, west, north, east = compute_bounding_box(Point(lat, lon), 50, 0.5)
    is_inside = south <= other.lat <= north and (
        west <= other.lon <= east if west < east else not east < other.lon < west
    )
    assert is_inside or Point(lat, lon).distance_km(other) > 50


async def test_overpass_requests_are_serialized(start_overpass):
    server, searcher = await start_overpass(make_overpass_routes([]))
    server.latency = 0.02
    await asyncio.gather(*(run_search(searcher, where=make_area(Point(40 + index % 3, 7))) for index in range(6)))
    assert (len(server.requests), server.max_concurrent_requests) == (3, 1)


async def test_restarted_query_joins_in_flight_request(start_overpass):
    release = asyncio.Event()

    async def respond_when_released(_):
        await release.wait()
        return web.json_response({"elements": [make_node(1)]})

    server, searcher = await start_overpass({"*": respond_when_released})
    cancelled_search = asyncio.create_task(run_search(searcher))
    await wait_until(lambda: server.requests)
    cancelled_search.cancel()
    await asyncio.wait([cancelled_search])
    release.set()
    assert filter_by_type(
        ServiceRecords, await run_search(searcher, where=make_area(Point(QUERY_POINT.lat + 0.003, QUERY_POINT.lon)))
    )
    assert len(server.requests) == 1


async def test_free_text_is_escaped_and_streets_are_excluded(start_overpass):
    street = make_node(2) | {"tags": {"highway": "residential", "name": "Zither Road"}}
    server, searcher = await start_overpass(make_overpass_routes([make_node(1, name="Zither"), street]))
    await run_search(searcher, 'zither"](0,0,1,1);out;')
    [result] = await run_search(searcher, "zither")
    assert [record.place.name for record in result.records] == ["Zither"]
    assert '["name"~"zither.0.0.1.1.out",i]' in server.requests[0].query["data"]


async def test_radius_above_overpass_maximum_is_reported(start_overpass):
    _, searcher = await start_overpass(make_overpass_routes([]))
    [skipped] = filter_by_type(Skipped, await run_search(searcher, where=make_area(radius_km=200)))
    assert skipped.reason == "OpenStreetMap beyond 50 km"


@pytest.mark.parametrize(
    ("route", "expected_text"),
    [
        (make_status_route(504), "too busy"),
        (make_status_route(406), "HTTP 406"),
        (make_json_route({"elements": [make_node(1)], "remark": "runtime error: Query timed out"}), "aborted"),
        ("<html>A login page</html>", "check its URL"),
    ],
)
async def test_overpass_failure_is_reported_and_not_cached(start_overpass, route, expected_text):
    server, searcher = await start_overpass({"*": route})
    [failure] = await run_search(searcher)
    assert failure.source == "OpenStreetMap" and expected_text in failure.message
    server.routes = make_overpass_routes([make_node(1)])
    assert filter_by_type(ServiceRecords, await run_search(searcher))


async def test_backoff_after_429_persists_across_runs(start_overpass, start_searcher):
    server, searcher = await start_overpass({"*": make_status_route(429)})
    assert "429" in (await run_search(searcher))[0].message
    assert "pause" in (await run_search(await start_searcher(overpass=f"{server.url}/api/interpreter")))[0].message
    assert len(server.requests) == 1


async def test_unresponsive_engine_times_out_with_the_query(serve, start_searcher):
    searcher = await start_searcher(searxng=(await serve({"*": never_respond})).url, seconds=0.05)
    assert "did not answer" in (await run_search(searcher))[0].message


async def test_each_unreachable_service_is_reported(start_searcher, closed_port):
    items = await run_search(await start_searcher(overpass="https://overpass.invalid/api", searxng=closed_port))
    assert sorted(item.source for item in items) == ["OpenStreetMap", "SearXNG"]
    assert all("network connection" in item.message for item in items)


async def test_searxng_is_paginated_while_overpass_fails(start_overpass, serve, public_loopback):
    site = await serve({"*": lambda request: make_page(request.path)})
    engine = await serve(make_searxng_routes([f"{site.url}/a", "magnet:?x"], [f"{site.url}/a"]))
    _, searcher = await start_overpass({"*": make_status_route(504)}, searxng=engine.url)
    items = await run_search(searcher)
    assert [(item.url, item.source) for item in filter_by_type(Document, items)] == [(f"{site.url}/a", "SearXNG")]
    assert len(filter_by_type(SourceDown, items)) == 1
    assert [(request.query["q"].lower(), request.query["pageno"]) for request in engine.requests] == [
        ("apotheke koblenz", index) for index in "12"
    ]


async def test_searxng_operators_are_removed_from_query(serve, start_searcher):
    engine = await serve(make_searxng_routes([]))
    await run_search(await start_searcher(searxng=f"{engine.url}/search"), "!!g :fr <3 zither")
    assert engine.requests[0].query["q"] == "g fr 3 zither Koblenz"


@pytest.mark.parametrize(
    ("route", "expected_text"),
    [
        (make_status_route(403), "search.formats"),
        (make_json_route({"results": [], "unresponsive_engines": [["a", "timeout"]]}), "engines"),
    ],
)
async def test_searxng_errors_have_hints(serve, start_searcher, route, expected_text):
    [failure] = await run_search(await start_searcher(searxng=(await serve({"*": route})).url))
    assert expected_text in failure.message


@pytest.fixture
def start_brave(serve, start_searcher, monkeypatch):
    async def start(route):
        server = await serve({"*": route})
        monkeypatch.setattr(searcher_module, "BRAVE_URL", f"{server.url}/res/v1/web/search")
        return server, await start_searcher(brave_key="the-key")

    return start


async def test_brave_key_is_sent_only_to_brave_and_results_are_not_stored(start_brave, serve, public_loopback, home):
    site = await serve({"/": "Found"})
    server, searcher = await start_brave(
        make_json_route({"web": {"results": [{"url": site.url, "title": "A snippet"}]}})
    )
    for _ in range(2):
        assert [(item.url, item.source) for item in await run_search(searcher)] == [(f"{site.url}/", "Brave")]
    assert [request.headers["X-Subscription-Token"] for request in server.requests] == ["the-key"]
    assert not any("X-Subscription-Token" in request.headers for request in site.requests)
    assert not any(b"A snippet" in path.read_bytes() for path in home.glob("pages.*"))


@pytest.mark.parametrize(
    ("country", "expected_language"), [("DE", "de"), ("BR", "pt-br"), ("FI", "fi"), ("AM", "en"), (None, "en")]
)
async def test_brave_gets_language_of_country(start_brave, country, expected_language):
    server, searcher = await start_brave(make_json_route({}))
    await run_search(searcher, where=make_area(country=country))
    assert server.requests[0].query["search_lang"] == expected_language


async def test_all_words_of_user_topic_are_sent(start_overpass, serve):
    engine = await serve(make_searxng_routes([]))
    server, searcher = await start_overpass(make_overpass_routes([]), searxng=engine.url)
    topic = Topic("zither", {"en": ("zither maker",), "de": ("Zitherbau",)})
    assert [item async for item in searcher.search(topic, make_area())]
    assert engine.requests[0].query["q"] == "Zitherbau OR zither maker Koblenz"
    assert '["name"~"zither.maker|Zitherbau",i]' in server.requests[0].query["data"]


async def test_brave_handles_empty_results_and_exhausted_quota(start_brave):
    assert await run_search((await start_brave(make_json_route({"type": "search"})))[1]) == []
    server, searcher = await start_brave(
        make_status_route(429, x_ratelimit_remaining="1, 0", x_ratelimit_reset="1, 86400")
    )
    assert ["limit" in (await run_search(searcher))[0].message for _ in range(2)] == [True, False]
    assert len(server.requests) == 1


async def test_entry_sites_are_selected_by_region(serve, start_searcher, public_loopback):
    site = await serve({"*": lambda request: make_page(request.path_qs)})
    paths = {"*": "/all?near={town}", "DE": "/de", "US": "/us", "Bad Muenstereifel": "/town", "Bonn": "/bonn"}
    sites = {region: (site.url + path,) for region, path in paths.items()}
    items = (await start_searcher()).search(
        msgspec.structs.replace(get_topic(), sites=sites), make_area(town="Bad Münstereifel")
    )
    urls = {item.url.removeprefix(site.url) async for item in items}
    assert urls == {"/all?near=Bad%20M%C3%BCnstereifel", "/de", "/town"}


async def test_explicit_sources_disable_services(serve, start_searcher, tmp_path):
    service = await serve({})
    (tmp_path / "empty").mkdir()
    searcher = await start_searcher(
        str(tmp_path / "empty"), overpass=service.url, searxng=service.url, photon=service.url
    )
    [failure] = await run_search(searcher)
    assert "no saved pages" in failure.message
    assert (searcher.get_source_names(), searcher.has_geocoder, service.requests) == (
        [(tmp_path / "empty").as_uri()],
        False,
        [],
    )


async def test_search_without_sources_is_reported(start_searcher):
    [failure] = await run_search(await start_searcher(), "zither")
    assert "nowhere to search" in failure.message


async def test_invalid_service_url_raises_usage_error(start_searcher):
    with pytest.raises(UsageError, match="SearXNG"):
        await start_searcher(searxng="ftp://search.test")


PLACE = Place(name="Lindenapotheke", street="Lindenweg 4", postcode="56068", city="Koblenz", country="DE")
POSTCODE_LEVEL_PLACE = msgspec.structs.replace(PLACE, lat=50.35, lon=7.6, precision="postcode")
HOUSE_LEVEL_PLACE = msgspec.structs.replace(PLACE, lat=50.36, lon=7.59, precision="house")


def make_nominatim_routes(number="4", postcode="56068", lat=50.36, rank=30):
    address = {"house_number": number, "postcode": postcode}
    return {"/search": make_json_route([{"lat": str(lat), "lon": "7.59", "place_rank": rank, "address": address}])}


def make_photon_routes(number="4", postcode="56068", lat=50.36, rank=30):
    properties = {"postcode": postcode} | ({"housenumber": number} if rank == 30 else {})
    feature = {"geometry": {"type": "Point", "coordinates": [7.59, lat]}, "properties": properties}
    return {"/structured": make_json_route({"type": "FeatureCollection", "features": [feature]})}


@pytest.mark.parametrize(
    ("service", "make_routes"), [("nominatim", make_nominatim_routes), ("photon", make_photon_routes)]
)
@pytest.mark.parametrize(
    "mismatch", [{}, {"number": "14"}, {"postcode": "56070"}, {"lat": 47.6}, {"rank": 26}], ids=str
)
async def test_position_is_refined_only_by_matching_house(serve, start_searcher, service, make_routes, mismatch):
    server = await serve(make_routes(**mismatch))
    searcher = await start_searcher(**{service: server.url})
    assert searcher.has_geocoder
    assert (
        await searcher.refine_position(POSTCODE_LEVEL_PLACE)
        == await searcher.refine_position(POSTCODE_LEVEL_PLACE)
        == (POSTCODE_LEVEL_PLACE if mismatch else HOUSE_LEVEL_PLACE)
    )
    assert len(server.requests) == 1


async def test_nominatim_gets_structured_queries_at_one_per_second(serve, start_searcher):
    server = await serve(make_nominatim_routes())
    searcher = await start_searcher(nominatim=server.url)
    places = [
        POSTCODE_LEVEL_PLACE,
        HOUSE_LEVEL_PLACE,
        Place(city="Koblenz"),
        Place(street="12 N. 5th St", postcode="60601"),
    ]
    await asyncio.gather(*map(searcher.refine_position, places))
    assert [request.query["street"] for request in server.requests] == ["4 Lindenweg", "12 N. 5th St"]
    assert all(request.query["format"] == "jsonv2" and "q" not in request.query for request in server.requests)
    assert all(later - earlier >= 1 for earlier, later in pairwise(server.times))


async def test_failing_geocoder_is_reported_and_backed_off_and_next_is_used(serve, start_searcher):
    failing = await serve({"*": make_status_route(500)})
    searcher = await start_searcher(photon=failing.url, nominatim=(await serve(make_nominatim_routes())).url)
    assert [await searcher.refine_position(POSTCODE_LEVEL_PLACE) for _ in range(3)] == [HOUSE_LEVEL_PLACE] * 3
    assert searcher.geocoder_errors == {"Photon": "Photon gave no positions: it answers with HTTP 500"}
    assert len(failing.requests) == 1


def test_public_nominatim_is_throttled_after_burst():
    public, self_hosted = (Nominatim(url, None) for url in (PUBLIC_NOMINATIM_HOST, "localhost:8080"))
    delays = [(public.get_delay_seconds(), self_hosted.get_delay_seconds()) for _ in range(100)]
    assert (delays[0], delays[-1]) == ((1, 1), (15, 1))


async def test_place_is_unchanged_without_geocoder(start_searcher):
    assert await (await start_searcher()).refine_position(POSTCODE_LEVEL_PLACE) is POSTCODE_LEVEL_PLACE


async def test_expired_service_response_is_revalidated(start_overpass, monkeypatch):
    def respond(request):
        if request.headers.get("If-None-Match") == '"v1"':
            return web.Response(status=304)
        return web.json_response({"elements": [make_node(1)]}, headers={"ETag": '"v1"'})

    server, start_searcher = await start_overpass({"*": respond})
    [first] = await run_search(start_searcher)
    monkeypatch.setattr(Overpass, "cache_ttl_seconds", 1e-9)
    assert await run_search(start_searcher) == [first]
    assert len(first.records) == 1
    assert [request.headers.get("If-None-Match") for request in server.requests] == [None, '"v1"']
