"""What `/status` reports about failing sources and dead agents."""

from aiohttp import web

from mia.agents.crawl.source_health import SourceHealth, SourceOutcomes
from mia.agents.jobs import Heartbeat
from mia.agents.protocol import Query
from mia.agents.xmpp.peers import PeerRegistry
from mia.config.settings import load_settings
from mia.frontends.startup import run_agents
from mia.search.finds import Document, ServiceRecords, SourceDown
from mia.search.services.overpass import Overpass
from tests.agents.harness import KOBLENZ, disable_search_caches, serve_site

STARTED_AT = 1000.0


def record_search(health, *items):
    outcomes = SourceOutcomes(STARTED_AT)
    for item in items:
        outcomes.add_item(item)
    health.record_search(outcomes)


async def test_cached_reply_does_not_clear_an_overpass_failure(home, monkeypatch):
    async def send_no_elements():
        return web.json_response({"elements": []})

    monkeypatch.setattr(Overpass, "get_delay_seconds", lambda _: 0)
    pages, is_failing = {}, []
    steps = [("pharmacy", send_no_elements), ("bakery", 503), ("pharmacy", 503), ("bakery", send_no_elements)]
    async with serve_site(pages) as url, run_agents(load_settings(home=home, services={"overpass": url})) as client:
        disable_search_caches(monkeypatch, client.network)
        search_agent = client.network.local_agents[client.network.get_jid("search")]
        for topic, reply in steps:
            pages["/"] = reply
            await client.ask(Query(topic, **KOBLENZ))
            is_failing.append(any(source.problem for source in search_agent.build_heartbeat().sources))
    assert is_failing == [False, True, True, False]


def test_service_fails_until_it_sends_a_reply():
    health = SourceHealth()
    linked_page = Document("https://shop.example/", b"", source="OpenStreetMap")
    record_search(health, SourceDown("OpenStreetMap", "HTTP 503"))
    record_search(health, ServiceRecords("OpenStreetMap", (), "", fetched_at=STARTED_AT - 60), linked_page)
    assert health.get_problem("OpenStreetMap") == "HTTP 503"
    record_search(health, ServiceRecords("OpenStreetMap", (), ""))
    assert health.get_problem("OpenStreetMap") is None


def test_each_entry_site_fails_and_recovers_separately():
    health = SourceHealth()
    first, second = "https://a.example/", "https://b.example/"
    record_search(health, *(SourceDown("entry sites", f"{url} is down", url) for url in (first, second)))
    assert health.get_problem("entry sites") == f"{first} is down; {second} is down"
    record_search(health, Document(f"{first}contact", b"", source="entry sites", seed_url=first))
    assert health.get_problem("entry sites") == f"{second} is down"


def test_dead_agent_is_listed_until_it_is_replaced():
    peers = PeerRegistry()
    peers.record_heartbeat("extraction@localhost", Heartbeat("extraction", "session"))
    peers.record_heartbeat("client@localhost", Heartbeat("client", "session"))
    for _ in range(3600):
        peers.advance_clock()
    assert [(jid, peers.get_live_heartbeat(jid)) for jid, _ in peers] == [("extraction@localhost", None)]
    peers.record_heartbeat("extraction2@localhost", Heartbeat("extraction", "session"))
    peers.advance_clock()
    assert [jid for jid, _ in peers] == ["extraction2@localhost"]
