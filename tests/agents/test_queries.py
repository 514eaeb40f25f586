"""End-to-end queries through the four agents, in one process."""

import asyncio
import gzip

import pytest
import pytest_asyncio
from aiohttp import web

from mia.agents.protocol import Extract, Query
from mia.agents.query.subscription import apply_update
from mia.config import limits
from mia.config.errors import BusyError, MiaError, UsageError
from mia.frontends.startup import run_agents
from tests.agents.harness import (
    KOBLENZ,
    TRIER,
    build_settings,
    build_shop_page,
    disable_search_caches,
    get_streets,
    read_until_done,
    serve_site,
    wait_until,
)

pytestmark = pytest.mark.asyncio(loop_scope="module")

LINKS = "".join(f'<a href="/{name}">Kontakt {name}</a>' for name in ("adler", "mosel", "brot", "wall", "secret", "old"))
PAGES = {
    "/robots.txt": "User-agent: *\nDisallow: /secret",
    "/": f"<title>Start</title><p>Willkommen. {LINKS}",
    "/adler": build_shop_page("Adler-Apotheke", "Gartenstraße 1", more="<p>Öffnungszeiten: Mo-So 00:00-24:00 Uhr"),
    "/mosel": build_shop_page("Mosel-Apotheke", "Uferstraße 2", "54290 Trier").replace("0261", "0651"),
    "/brot": build_shop_page("Bäckerei Korn", "Mühlenweg 3").replace("5550123", "5550999"),
    "/wall": "<title>Just a moment...</title><p>Enable JavaScript and cookies to continue",
}
BOT_WALL_PAGE = PAGES["/wall"]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def system(tmp_path_factory):
    pages = dict(PAGES)
    async with serve_site(pages) as url, run_agents(build_settings(tmp_path_factory.mktemp("home"), url)) as client:
        yield client, pages, url


@pytest.fixture
def client(system, monkeypatch):
    """Disable the search caches, and restore the site's pages after the test."""
    disable_search_caches(monkeypatch, system[0].network)
    yield system[0]
    system[1].update(PAGES)


async def test_query_returns_matching_places_and_counts_pages(client, system):
    snapshot = await client.ask(Query("pharmacies", "Koblenz"))
    (place,) = (hit.record.place for hit in snapshot.hits)
    assert (place.name, place.street, place.phone) == ("Adler-Apotheke", "Gartenstraße 1", "0261 5550123")
    assert place.url == f"{system[2]}adler"
    assert (snapshot.progress.fetched, snapshot.progress.extracted) == (5, 3)
    assert snapshot.progress.skipped == {"no address": 1, "bot wall": 1, "robots.txt": 1, "HTTP 404": 1}
    assert snapshot.hits[0].opening.open
    assert snapshot.notices[0].startswith("Took Koblenz") and "CH" in snapshot.notices[0]
    assert not snapshot.failures


async def test_results_are_sorted_by_distance_and_paginated(client):
    all_results = await client.ask(Query("anything", radius_km=200, **TRIER))
    assert all_results.hits[0].record.place.city == "Trier" and len(all_results.hits) == 3
    page = await client.ask(Query("anything", radius_km=200, search=False, offset=1, limit=1, **TRIER))
    assert [hit.id for hit in page.hits] == [all_results.hits[1].id] and page.more


async def test_empty_result_has_explanation(client):
    snapshot = await client.ask(Query("dentist", **KOBLENZ))
    assert not snapshot.hits
    assert "Nothing found for “dentist” within 5 km" in snapshot.notices[0]
    assert "1 behind a bot wall" in snapshot.notices[0]


@pytest.mark.parametrize(
    ("query", "expected_message"),
    [
        (Query("pharmacy", "Xqzzyville"), "Xqzzyville"),
        (Query("pharmacy"), "say where"),
        (Query(" ", "Koblenz"), "what to look for"),
        (Query("pharmacy", lat=91, lon=0), "between -90 and 90"),
        (Query("pharmacy", "Koblenz", radius_km=0), "radius"),
        (Query("x" * 201, "Koblenz"), "200 characters"),
    ],
)
async def test_invalid_query_is_refused(client, query, expected_message):
    with pytest.raises(UsageError, match=expected_message):
        await client.ask(query)


async def test_subscription_changes_do_not_affect_other_subscriptions(client):
    async with (
        client.subscribe(Query("pharmacy", **KOBLENZ)) as moving_stream,
        client.subscribe(Query("bakery", **KOBLENZ)) as other_stream,
    ):
        snapshot = None
        for update in await read_until_done(moving_stream):
            snapshot = apply_update(snapshot, update)
        assert get_streets(snapshot) == ["Gartenstraße 1"]
        await moving_stream.change_query(Query("pharmacy", **TRIER))
        first = await anext(moving_stream)
        assert (get_streets(first), first.removed, first.done) == (["Uferstraße 2"], (snapshot.hits[0].id,), False)
        assert {hit.id for update in await read_until_done(moving_stream) for hit in update.hits} <= {first.hits[0].id}
        assert {hit.record.place.name for u in await read_until_done(other_stream) for hit in u.hits} == {
            "Bäckerei Korn"
        }

        await moving_stream.change_query(Query("pharmacy", lat=TRIER["lat"] + 0.001, lon=TRIER["lon"]))
        assert (await anext(moving_stream)).done  # 110 m: ranked again, not searched again
        await moving_stream.change_query(Query("pharmacy", "Xqzzyville"))
        with pytest.raises(UsageError):
            await anext(moving_stream)
        await moving_stream.change_query(Query("bakery", **KOBLENZ))
        assert get_streets(await anext(moving_stream)) == ["Mühlenweg 3"]


async def test_closing_subscription_cancels_search(client, system):
    events = []

    async def never_respond():
        events.append("asked")
        await asyncio.Event().wait()

    system[1]["/adler"] = never_respond
    search_agent = client.network.local_agents["search@localhost"]
    async with client.subscribe(Query("pharmacy", **KOBLENZ)):
        await wait_until(lambda: events)
        assert search_agent.build_heartbeat().active_count == 1
    await wait_until(lambda: search_agent.build_heartbeat().active_count == 0, 10)


@pytest.mark.parametrize(
    ("page", "is_retained"), [(500, True), (BOT_WALL_PAGE, True), (410, False), ("<p>Wir sind umgezogen.", False)]
)
async def test_place_expires_only_if_page_is_gone_or_lacks_it(client, system, page, is_retained):
    assert (await client.ask(Query("bakery", **KOBLENZ))).hits
    system[1]["/brot"] = page
    assert bool((await client.ask(Query("bakery", **KOBLENZ))).hits) == is_retained


async def test_user_position_is_not_written_to_disk_or_traces(client):
    await client.ask(Query("pharmacy", lat=50.351234, lon=7.591234))
    for file in filter(lambda path: path.is_file(), client.settings.data_directory.rglob("*")):
        assert b"50.351234" not in file.read_bytes()
    assert not any(agent.traces.all() for agent in client.network.local_agents.values())


async def test_full_disk_is_reported_and_next_query_succeeds(client, system):
    writer = client.network.local_agents["user@localhost"]._writer
    system[1]["/brot"] = "".join(build_shop_page(f"Bäckerei {n}", f"Mühlenweg {n}") for n in range(1, 200))

    def set_max_page_count(store, page_count):
        store._database._connection.execute(f"PRAGMA max_page_count = {page_count}")

    await writer.run(set_max_page_count, 1)
    snapshot = await client.ask(Query("bakery", **KOBLENZ))
    await writer.run(set_max_page_count, 10**9)
    assert "cut short" in snapshot.failures[0] and "full" in snapshot.failures[0]
    assert len((await client.ask(Query("bakery", **KOBLENZ))).hits) == 199


def make_streaming_handler(chunk, chunk_count, delay_seconds=0.0, **headers):
    async def chunks():
        for _ in range(chunk_count):
            yield chunk
            await asyncio.sleep(delay_seconds)

    async def respond():
        return web.Response(body=chunks(), content_type="text/html", headers=headers)

    return respond


BAD_PAGES = {
    "nested": ("too deeply nested", build_shop_page("Bäckerei Korn", "Mühlenweg 3", more="<div>" * 100_000)),
    "200 MB": ("too large", make_streaming_handler(b" " * limits.MB, 200)),
    "bomb": (
        "too large",
        make_streaming_handler(gzip.compress(bytes(10 * limits.MB)), 100, **{"Content-Encoding": "gzip"}),
    ),
    "slow response": ("timed out", make_streaming_handler(b"x", 100_000, delay_seconds=0.05)),
}


@pytest.mark.parametrize("case_name", BAD_PAGES)
async def test_bad_page_is_counted_and_other_pages_are_extracted(client, system, monkeypatch, case_name):
    monkeypatch.setattr(limits, "RESPONSE_TIMEOUT_SECONDS", 3)
    reason, system[1]["/brot"] = BAD_PAGES[case_name]
    snapshot = await client.ask(Query("pharmacy", **KOBLENZ))
    assert get_streets(snapshot) == ["Gartenstraße 1"]
    assert snapshot.progress.skipped[reason] == 1


async def test_query_beyond_open_query_limit_is_refused(client, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OPEN_QUERIES", 1)
    query = Query("pharmacy", search=False, **KOBLENZ)
    async with client.subscribe(query) as stream:
        await anext(stream)
        with pytest.raises(BusyError):
            await client.ask(query)
    await wait_until(lambda: not client.network.local_agents["user@localhost"].count_requests_from(client.bare_jid))
    assert (await client.ask(query)).done


async def test_single_page_is_extracted_or_fetched(client, system):
    result = await client.extract_records(Extract(html=build_shop_page("Eck-Apotheke", "Ringstraße 9")))
    assert [(r.place.street, r.place.precision) for r in result.records] == [("Ringstraße 9", "postcode")]
    assert b"Adler" in (await client.fetch_page(f"{system[2]}adler")).body
    with pytest.raises(MiaError, match=r"robots\.txt"):
        await client.fetch_page(f"{system[2]}secret")


async def test_status_lists_four_agents(client, system):
    status = await client.get_status()
    assert sorted(agent.role for agent in status.agents if agent.alive) == [
        "classifier",
        "extraction",
        "search",
        "user",
    ]
    assert [source.name for source in status.sources] == [system[2]]


async def test_combined_task_is_counted_for_both_worker_agents(client):
    workers = [client.network.local_agents[f"{role}@localhost"] for role in ("classifier", "extraction")]
    expected_counts = [worker.completed_count + 1 for worker in workers]
    result = await client.extract_records(Extract(html="<p>Willkommen"))
    assert result.why_empty == "no address"
    assert [worker.completed_count for worker in workers] == expected_counts
