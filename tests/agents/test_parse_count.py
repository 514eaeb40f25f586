"""Each page is sent to a worker process, decoded and parsed once, and never in the main process."""

import time
from datetime import date, timedelta

import pytest
import pytest_asyncio

from mia.agents.jobs import Collect
from mia.agents.protocol import Query
from mia.agents.xmpp import codec
from mia.frontends.startup import run_agents
from tests.agents.harness import KOBLENZ, build_settings, build_shop_page, disable_search_caches, serve_site
from tests.agents.page_counters import PageCounters

pytestmark = pytest.mark.asyncio(loop_scope="module")

MARKER = "<!-- counted -->"
EVENT_DATE = date.today() + timedelta(days=9)
BRANCH_LIST = "".join(
    f"<li><b>{name}-Apotheke</b><p>{name}weg 2, 56070 Koblenz" for name in ("Linden", "Eichen", "Birken", "Ulmen")
)
EVENT_LIST = "".join(
    f"<li><h3>{title}</h3><p>{EVENT_DATE:%d.%m.%Y}, 19 Uhr</p><p>Werftweg 3, 56068 Koblenz</p>"
    for title in ("Woyzeck", "Faust")
)
PAGES = {
    "/": '<p>Willkommen <a href="/kontakt">Kontakt</a> <a href="/filialen">Filialen</a> <a href="/plan">Spielplan</a>',
    "/kontakt": build_shop_page("Adler-Apotheke", "Gartenstraße 1"),
    "/filialen": f"<h1>Filialen</h1><ul>{BRANCH_LIST}</ul><script>track()</script>",
    "/plan": f"<h1>Spielplan</h1><ul>{EVENT_LIST}</ul>",
}
ONCE_PER_PAGE = dict.fromkeys(("worker transfer", "worker decode", "worker parse"), len(PAGES))


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def client(tmp_path_factory):
    pages = {path: MARKER + html for path, html in PAGES.items()}
    async with serve_site(pages) as url, run_agents(build_settings(tmp_path_factory.mktemp("home"), url)) as client:
        yield client


@pytest.fixture
def counters(tmp_path):
    counters = PageCounters(tmp_path / "events.log", MARKER)
    with counters.instrument_all_processes():
        yield counters


@pytest.mark.parametrize("topic", ["pharmacy", "events"])
async def test_query_parses_each_page_once(client, counters, monkeypatch, topic):
    disable_search_caches(monkeypatch, client.network)
    update = await client.ask(Query(topic, **KOBLENZ))
    assert update.hits and update.progress.fetched == len(PAGES)
    assert counters.pop_counts() == ONCE_PER_PAGE


async def test_recently_saved_pages_are_scanned_but_not_extracted(client, counters):
    first = await client.ask(Query("anything", radius_km=5, **KOBLENZ))
    counters.pop_counts()
    extracted_page_count = sum(wrapper.pages for wrapper in (await client.get_status()).wrappers)
    second = await client.ask(Query("anything", radius_km=6, **KOBLENZ))
    assert second.progress == first.progress
    assert counters.pop_counts() == ONCE_PER_PAGE
    assert sum(wrapper.pages for wrapper in (await client.get_status()).wrappers) == extracted_page_count > 0


async def test_collect_parses_each_page_once(client, counters):
    collected = await client.collect_site(Collect(client.settings.search.sources, time.time(), 100))
    assert (collected.outcome, collected.pages) == ("complete", len(PAGES))
    assert counters.pop_counts() == ONCE_PER_PAGE


async def test_local_messages_are_not_encoded(client, monkeypatch):
    disable_search_caches(monkeypatch, client.network)
    encoded_bodies = []
    monkeypatch.setattr(codec, "encode_body", encoded_bodies.append)
    assert (await client.ask(Query("pharmacy", **KOBLENZ))).hits
    assert not encoded_bodies
