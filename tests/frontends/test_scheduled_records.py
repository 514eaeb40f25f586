"""Opening hours, events and departures in each front-end, through the real agents."""

import asyncio
import json
from datetime import datetime, timedelta
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import pytest
import pytest_asyncio
from aiohttp.test_utils import TestClient, TestServer
from playwright.sync_api import expect, sync_playwright

from mia.agents.protocol import Query
from mia.config.errors import UsageError
from mia.frontends.cli.answer import print_answer
from mia.frontends.startup import run_agents
from mia.frontends.web.app import create_app
from tests.agents.harness import KOBLENZ, build_settings, build_shop_page, connect_xmpp_client

pytestmark = pytest.mark.asyncio(loop_scope="module")

NOW = datetime.now(ZoneInfo("Europe/Berlin"))
SUNDAY = NOW.date() + timedelta(days=13 - NOW.weekday())
"""Of next weekend, so that no test depends on the hour at which it runs."""
HALL = "Alte Gießerei, Werftweg 3, 56068 Koblenz"
EVENTS = [("Orgelkonzert", SUNDAY), ("Flohmarkt", SUNDAY - timedelta(1)), ("Lesung", SUNDAY + timedelta(2))]
EVENTS += [("Vergangenes Fest", SUNDAY - timedelta(30))]
ASK = {"q": "events near me next weekend", **KOBLENZ}


def build_hours_page(name, street, value):
    address = {"streetAddress": street, "postalCode": "56068", "addressLocality": "Koblenz", "addressCountry": "DE"}
    item = {"@type": "Store", "name": name, "address": address, "openingHours": value}
    return f"<script type=application/ld+json>{json.dumps(item)}</script>"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def mia(tmp_path_factory):
    pages = tmp_path_factory.mktemp("pages")
    rows = "".join(f"<li><h3>{title}</h3><p>{day:%d.%m.%Y}, 19 Uhr</p><p>{HALL}</p>" for title, day in EVENTS)
    stops = "<tr><td>Markt<td>6:10<td>12:10<td>18:10<tr><td>Hafen<td>6:25<td>12:25<td>18:25"
    later = "Mo Tu We Th Fr Sa Su".split()[(NOW.weekday() + 3) % 7]  # noqa: SIM905
    texts = {
        "events": f"<h1>Veranstaltungen</h1><ul>{rows}</ul>",
        "bus": f"<h1>Fahrplan der Linie 5 in Koblenz</h1><table>{stops}</table>",
        "closed": build_hours_page("Reiher-Apotheke", "Uferweg 2", f"{later} 08:00-18:00"),
        "open": build_hours_page("Bäckerei Kruste", "Uferweg 4", "Mo-Su,PH 00:00-24:00"),
        "unknown": build_shop_page("Bäckerei Krume", "Uferweg 6"),
    }
    for name, html in texts.items():
        (pages / f"{name}.html").write_text(f"<meta charset=utf-8>{html}", encoding="utf-8")
    async with run_agents(build_settings(tmp_path_factory.mktemp("home"), pages)) as client:
        yield client


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def http(mia):
    async with TestClient(TestServer(create_app(mia, None))) as client:
        yield client


async def fetch_text(http, path, **parameters):
    return await (await http.get(path, params=parameters)).text()


async def test_the_api_gives_the_events_of_the_days_soonest_first(http):
    answer = json.loads(await fetch_text(http, "/api/places", **ASK))
    assert (answer["kind"], [event["title"] for event in answer["places"]]) == ("event", ["Flohmarkt", "Orgelkonzert"])
    assert answer["places"][1]["when"].startswith(f"Sun {SUNDAY.day} ")
    by_parameters = await fetch_text(
        http, "/api/places", q="anything", kind="event", when=str(SUNDAY), format="ical", **KOBLENZ
    )
    assert by_parameters.count("BEGIN:VEVENT") == 1 and "SUMMARY:Orgelkonzert\r\n" in by_parameters


@pytest.mark.parametrize(
    ("topic", "titles"),
    [
        ("events", ["Flohmarkt", "Orgelkonzert", "Lesung"]),
        ("Konzerte", ["Orgelkonzert"]),
        ("Orgel events", ["Orgelkonzert"]),
        ("Veranstaltungen jederzeit", ["Vergangenes Fest", "Flohmarkt", "Orgelkonzert", "Lesung"]),
    ],
)
async def test_topics_of_events(mia, topic, titles):
    assert [hit.record.slots["title"] for hit in (await mia.ask(Query(topic, **KOBLENZ))).hits] == titles


async def test_days_without_an_event_name_the_next(mia):
    answer = await mia.ask(Query("events today", **KOBLENZ))
    assert not answer.hits and "Next: Flohmarkt, Sat" in answer.notices[-1]


@pytest.mark.parametrize(
    "invalid_options", [{"kind": "recipe"}, {"kind": "job.lp"}, {"kind": "address"}, {"when": "soon"}]
)
async def test_an_unknown_kind_or_day_is_refused(mia, invalid_options):
    with pytest.raises(UsageError, match=next(iter(invalid_options.values()))):
        await mia.ask(Query("anything", **KOBLENZ, **invalid_options))


@pytest.mark.parametrize("path", ["/lite", "/wml"])
async def test_feature_phones(http, path):
    events = await fetch_text(http, path, **ASK)
    assert events.index("Flohmarkt") < events.index("Orgelkonzert") and ", 19:00" in events and "Lesung" not in events
    assert "format=ical" in events and (path == "/lite" or ElementTree.fromstring(events).tag == "wml")
    assert "Line 5 to Hafen" in await fetch_text(http, path, q="next departures", **KOBLENZ)
    closed = await fetch_text(http, path, q="pharmacy", open_now="true", **KOBLENZ)
    assert "Next: Reiher-Apotheke opens" in closed and "aponet.de" in closed and "Uferweg" not in closed
    bakeries = await fetch_text(http, path, q="bakery", open_now="true", **KOBLENZ)
    assert "open 24 hours" in bakeries and "Krume" in bakeries


async def test_terminal_shows_departures_and_notices(mia, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "160")
    print_answer(await mia.ask(Query("departures tomorrow", **KOBLENZ)), "table")
    assert "06:10, 12:10, 18:10" in capsys.readouterr().out
    print_answer(await mia.ask(Query("pharmacy open now", **KOBLENZ)), "table")
    printed, messages = capsys.readouterr()
    assert not printed and "Next: Reiher-Apotheke opens" in messages and "aponet.de" in messages


async def test_chat(mia):
    async with connect_xmpp_client(mia.network, "visitor") as guest:
        await guest.send_chat(f"pair {mia.network.pairing_token}")
        assert "\n2. Orgelkonzert · Sun " in await guest.send_chat("events near 56068 Koblenz next weekend")
        assert (await guest.send_chat("ical")).count("BEGIN:VEVENT") == 2
        assert "1. Line 5 to Hafen · next " in await guest.send_chat("next departures")
        closed = await guest.send_chat("pharmacy open now")
        assert "Next: Reiher-Apotheke opens" in closed and "aponet.de" in closed


async def test_browser_shows_events_and_notices(http, chromium):
    await asyncio.to_thread(check_in_browser, http, chromium)


def check_in_browser(http, chromium):
    with sync_playwright() as playwright:
        arguments = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        page = playwright.chromium.launch(executable_path=chromium, args=arguments).new_page()
        page.goto(str(http.make_url("/").with_query(ASK)))
        expect(page.locator(".card h3")).to_have_text(["Flohmarkt", "Orgelkonzert"], timeout=60_000)
        with page.expect_download() as download:
            page.get_by_role("button", name="Calendar", exact=True).click()
        assert download.value.suggested_filename == "events.ics"
        page.goto(str(http.make_url("/").with_query(q="pharmacy", open_now="true", **KOBLENZ)))
        expect(page.locator("#notes")).to_contain_text("Next: Reiher-Apotheke opens", timeout=60_000)
        expect(page.locator("#notes a")).to_have_text("www.aponet.de")
