"""Queries with the default sources: OpenStreetMap's entries, their websites, and entry sites over several searches."""

import time
from itertools import count
from types import SimpleNamespace

import pytest
import pytest_asyncio
from aiohttp import web

from mia.agents.protocol import Query
from mia.agents.query import search_registry
from mia.config.settings import load_settings
from mia.frontends.startup import run_agents
from mia.knowledge.topics import Topic, save_topic
from mia.search.http import ssrf_guard
from mia.search.services.overpass import Overpass
from tests.agents.harness import KOBLENZ, build_shop_page, get_streets, serve_site
from tests.agents.test_revalidation import HOURS, HOURS_TABLE, build_menu
from tests.search.servers import ServerFactory

pytestmark = pytest.mark.asyncio(loop_scope="module")

_node_ids = count(1)


def build_node(name, address="", lat=50.358, **tags):
    street, _, number = address.rpartition(" ")
    address_tags = {"addr:street": street, "addr:housenumber": number, "addr:postcode": "56068"} if address else {}
    tags = {"amenity": "pharmacy", "name": name} | address_tags | tags
    return {"type": "node", "id": next(_node_ids), "lat": lat, "lon": 7.59, "tags": tags}


def get_names(update):
    return sorted(hit.record.place.name for hit in update.hits)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def running_agents(tmp_path_factory):
    reply, home = {}, tmp_path_factory.mktemp("home")
    async with ServerFactory() as serve:
        overpass = await serve({"/api/interpreter": lambda _: web.json_response(reply)})
        services = {"overpass": f"{overpass.url}/api/interpreter"}
        async with run_agents(load_settings(home=home, services=services, search={"host_delay_s": 0})) as client:
            yield SimpleNamespace(client=client, reply=reply)


@pytest_asyncio.fixture(loop_scope="module")
async def search(running_agents, monkeypatch):
    """`await search(nodes…)` makes them the reply of Overpass and searches. The pages of a test are gone after it."""
    monkeypatch.setattr(search_registry, "_RESULT_TTL_SECONDS", 0)
    monkeypatch.setattr(ssrf_guard, "is_public_ip", lambda address: address == "127.0.0.1")
    monkeypatch.setattr(Overpass, "get_delay_seconds", lambda _: 0)

    async def run_query(*nodes, topic="pharmacy", remark=None, refresh=True, **options):
        running_agents.reply.update(elements=nodes, remark=remark)
        return await running_agents.client.ask(Query(topic, **KOBLENZ, refresh=refresh, **options))

    return run_query


@pytest_asyncio.fixture(loop_scope="module")
async def site(search):
    pages = {}
    async with serve_site(pages) as url:
        yield SimpleNamespace(url=url, pages=pages)
        pages.clear()
        assert not (await search()).hits


async def test_entry_that_complete_reply_lacks_is_removed(search):
    nodes = build_node("Adler-Apotheke"), build_node("Falken-Apotheke", lat=50.36)
    assert len((await search(*nodes)).hits) == 2
    assert get_names(await search(nodes[0])) == ["Adler-Apotheke"]
    assert not (await search()).hits


async def test_entry_outside_of_reply_is_kept(search):
    await search(build_node("Fern-Apotheke", lat=50.39))
    await search(radius_km=1)
    await search(topic="bakery")
    assert get_names(await search(search=False)) == ["Fern-Apotheke"]
    assert not (await search()).hits


async def test_cached_reply_keeps_its_age(search):
    await search(build_node("Adler-Apotheke"))
    cache_time = time.time()
    [hit] = (await search(refresh=False)).hits
    assert hit.sources[0].seen < cache_time
    assert not (await search()).hits


async def test_places_of_replaced_entry_site_are_removed(search, site, running_agents):
    site.pages["/alt/"] = build_shop_page("Käserei Alt", "Lindenweg 1")
    site.pages["/neu/"] = build_shop_page("Käserei Neu", "Eichenweg 2")
    for path, street in (("alt/", "Lindenweg 1"), ("neu/", "Eichenweg 2"), ("alt/?ort={town}", "Lindenweg 1")):
        topic = Topic("dairy test", {"de": ("Käserei",)}, sites={"*": (site.url + path,)})
        save_topic(running_agents.client.settings.data_directory, topic)
        assert get_streets(await search(topic=topic.name, refresh=False)) == [street]


@pytest.mark.parametrize(
    ("map_address", "site_name", "site_address", "map_phone"),
    [
        ("Rizzastraße 44", "Adler-Apotheke", "Rizzastraße 44-46", "0261 5550123"),
        ("Rizzastraße 17", "Adler-Apotheke", "Rizzastraße 17a", ""),
        ("Friedrich-Ebert-Ring 8", "Adler-Apotheke", "Fr.-Ebert-Ring 8", ""),
        ("Rizzastraße 5", "Kranich Arzneimittel OHG", "Rizzastraße 5", "0261 5550999"),
    ],
)
async def test_entry_and_its_website_give_one_hit(search, site, map_address, site_name, site_address, map_phone):
    site.pages["/"] = build_shop_page(site_name, site_address)
    [hit] = (await search(build_node("Adler-Apotheke", map_address, phone=map_phone, website=site.url))).hits
    assert (hit.record.place.name, hit.record.place.phone, len(hit.sources)) == ("Adler-Apotheke", "0261 5550123", 2)


async def test_two_businesses_at_one_address_stay_two(search, site):
    site.pages["/"] = build_shop_page("Adler-Apotheke", "Rizzastraße 5")
    nodes = [build_node("Adler-Apotheke", "Rizzastraße 5", website=site.url), build_node("Vital", "Rizzastraße 5")]
    assert {hit.record.place.name: hit.record.place.phone for hit in (await search(*nodes)).hits} == {
        "Adler-Apotheke": "0261 5550123",
        "Vital": None,
    }


@pytest.mark.parametrize(("tags", "is_joined"), [({}, True), ({"brand": "Adler"}, False)], ids=["own site", "chain"])
async def test_entry_gets_hours_and_phone_of_its_website(search, site, tags, is_joined):
    site.pages["/"] = build_menu("oeffnungszeiten", "kontakt")
    site.pages["/oeffnungszeiten"] = f"<html lang=de><h1>Öffnungszeiten</h1>{HOURS_TABLE}"
    site.pages["/kontakt"] = "<html lang=de><h1>Kontakt</h1><p>Telefon: 0261 5550111"
    node = build_node("Adler-Apotheke", "Rizzastraße 5", website=site.url, opening_hours="Mo 09:00-10:00", **tags)
    [hit] = (await search(node)).hits
    expected = (HOURS, "+492615550111", f"{site.url}kontakt") if is_joined else ("Mo 09:00-10:00", None, None)
    assert (hit.record.place.opening_hours, hit.record.place.phone_e164, hit.field_sources.get("phone")) == expected
    assert "openstreetmap.org" in hit.record.place.url
    assert not (await search()).hits


async def test_aborted_reply_removes_nothing(search):
    [before] = (await search(build_node("Adler-Apotheke"))).hits
    failure_time = time.time()
    [after] = (await search(remark="runtime error: Query timed out")).hits
    assert (after.record, after.sources[0].seen < failure_time) == (before.record, True)
    assert not (await search()).hits
