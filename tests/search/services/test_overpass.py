"""Overpass under load: retries, error pages, expired responses, and the limit on results."""

import asyncio
from itertools import pairwise

import pytest
from aiohttp import web

from mia.config import limits
from mia.knowledge.topics import Topic
from mia.search.finds import Document, ServiceRecords, Skipped, SourceDown
from mia.search.http.rate_limiter import HostLimiter
from mia.search.services.overpass import Overpass
from tests.search.search_helpers import filter_by_type, get_topic, make_area, run_search
from tests.search.servers import make_node, make_overpass_routes, make_status_route, never_respond


def make_error_page(origin):
    error = f"runtime error: open64: 0 Success /osm3s_osm_base Dispatcher_Client::request_read_and_idx::{origin}"
    return f'<?xml version="1.0"?>\n<html><body><p><strong style="color:#FF0000">Error</strong>: {error} </p>'


def fail_then_succeed(*routes):
    remaining_routes = iter(routes)
    return {
        "*": lambda request: next(remaining_routes, lambda _: web.json_response({"elements": [make_node(1)]}))(request)
    }


async def test_busy_server_is_retried(start_overpass):
    routes = fail_then_succeed(make_status_route(502), lambda _: make_error_page("timeout."), make_status_route(503))
    server, searcher = await start_overpass(routes)
    [result] = await run_search(searcher)
    assert (len(result.records), len(server.requests)) == (1, 4)


async def test_retry_delay_doubles_and_honours_retry_after(serve, start_searcher, monkeypatch):
    delays = []
    monkeypatch.setattr(HostLimiter, "extend_backoff", lambda _, seconds: delays.append(seconds))
    server = await serve(fail_then_succeed(*[make_status_route(504)] * 4, make_status_route(503, retry_after=17)))
    searcher = await start_searcher(overpass=f"{server.url}/api")
    [failure] = await run_search(searcher)
    assert "too busy" in failure.message and "`mia region add" in failure.message
    assert filter_by_type(ServiceRecords, await run_search(searcher))
    assert [seconds for seconds in delays if seconds > 1] == [5, 10, 20, 17]


@pytest.mark.parametrize(
    "route", [make_status_route(429), make_status_route(503, retry_after=600), make_error_page("rate_limited.")]
)
async def test_requested_pause_is_not_retried(start_overpass, route):
    server, searcher = await start_overpass({"*": route})
    await run_search(searcher)
    [failure] = await run_search(searcher)
    assert "pause" in failure.message and len(server.requests) == 1


@pytest.mark.parametrize(
    ("origin", "expected_text"),
    [("duplicate_query", "still running the same query"), ("other", "reports: runtime error")],
)
async def test_error_page_with_status_200_is_reported_and_not_cached(start_overpass, origin, expected_text):
    _, searcher = await start_overpass(fail_then_succeed(lambda _: make_error_page(origin)))
    [failure] = await run_search(searcher)
    assert expected_text in failure.message
    assert filter_by_type(ServiceRecords, await run_search(searcher))


async def test_expired_response_is_served_as_old(start_overpass, monkeypatch):
    server, searcher = await start_overpass(make_overpass_routes([make_node(1)]))
    [fresh] = await run_search(searcher)
    monkeypatch.setattr(Overpass, "cache_ttl_seconds", 1e-9)
    server.routes = {"*": make_status_route(502)}
    failure, old = await run_search(searcher)
    assert isinstance(failure, SourceDown) and "places are old, from 20" in failure.message
    assert (old.records, old.complete_area, old.fetched_at is None) == (fresh.records, None, False)


async def test_refresh_bypasses_fresh_response(start_overpass):
    server, searcher = await start_overpass(make_overpass_routes([make_node(1)]))
    await run_search(searcher)
    server.routes = make_overpass_routes([])
    [cached] = await run_search(searcher)
    [refreshed] = [item async for item in searcher.search(get_topic(), make_area(), refresh=True)]
    assert (len(cached.records), refreshed.records, refreshed.complete_area) == (1, (), make_area())


async def test_slow_response_does_not_spend_crawl_budget(start_overpass, serve, public_loopback):
    site = await serve({"/": "Home"})

    async def respond_slowly(_):
        await asyncio.sleep(1.1)
        return web.json_response({"elements": [make_node(1, website=site.url)]})

    _, searcher = await start_overpass({"*": respond_slowly}, seconds=1)
    assert [item.url for item in filter_by_type(Document, await run_search(searcher))] == [f"{site.url}/"]


async def test_unresponsive_server_times_out(start_overpass, monkeypatch):
    monkeypatch.setattr(limits, "OVERPASS_TIMEOUT_SECONDS", 0.05)
    _, searcher = await start_overpass({"*": never_respond})
    assert "did not answer" in (await run_search(searcher))[0].message


async def test_limit_applies_after_narrowing(start_overpass, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OSM_PLACES", 3)
    cuisines = ["pizza"] * 8 + ["thai"]
    nodes = [make_node(km, km, amenity="restaurant", cuisine=cuisine) for km, cuisine in enumerate(cuisines, 1)]
    _, searcher = await start_overpass(make_overpass_routes(nodes))
    [thai] = await run_search(searcher, "thai restaurant", make_area(radius_km=10))
    assert ([record.place.name for record in thai.records], thai.complete_area.radius_km) == (["Apotheke 9"], 10)
    result, skipped = await run_search(searcher, "restaurant", make_area(radius_km=10))
    assert all(first.place.lat < second.place.lat for first, second in pairwise(result.records))
    assert (len(result.records), round(result.complete_area.radius_km)) == (3, 4)
    assert isinstance(skipped, Skipped) and skipped.reason == "OpenStreetMap beyond the nearest 3"


async def test_conjunction_is_sent_and_exclusion_is_applied_locally(start_overpass):
    nodes = [
        make_node(1, amenity="parking", fee="no"),
        make_node(2, amenity="parking", fee="no", parking="underground"),
    ]
    server, searcher = await start_overpass(make_overpass_routes(nodes))
    topic = Topic("free parking", osm=("amenity=parking + fee=no|donation + parking!=underground",))
    [result] = [item async for item in searcher.search(topic, make_area())]
    assert [record.place.name for record in result.records] == ["Apotheke 1"]
    assert 'nwr["amenity"="parking"]["fee"~"(^|;) *(no|donation) *(;|$)"](' in server.requests[0].query["data"]
