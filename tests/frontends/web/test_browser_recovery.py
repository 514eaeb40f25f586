"""The search page while the network, the position, the time or the URL changes."""

import re
from contextlib import asynccontextmanager
from urllib.parse import parse_qsl, urlsplit

import pytest
from aiohttp.test_utils import TestServer
from msgspec.structs import replace
from playwright.async_api import expect

from mia.agents.protocol import Opening
from mia.extraction.records import Record
from mia.frontends.web.app import create_app
from tests.frontends.web.fixture_site import NAMES, NORTH, SOUTH
from tests.frontends.web.scripted_client import ScriptedClient, make_result
from tests.frontends.web.test_browser import set_position

pytestmark = pytest.mark.asyncio(loop_scope="session")


@asynccontextmanager
async def serve_client(client, token=None):
    async with TestServer(create_app(client, token)) as server:
        yield str(server.make_url("/"))


def make_event(index, title):
    result = make_result(index)
    slots = {"title": title, "start": f"2031-06-0{index + 1}T19:00"}
    return replace(result, record=Record(result.record.place, kind="event", slots=slots), when="Sun 1 Jun, 19:00")


async def test_follow_me_catches_up_after_a_move_while_offline(page):
    await page.clock.install()
    await set_position(page, NORTH)
    await page.goto("/?q=pharmacy&radius_km=0.5&follow=true")
    await expect(page.locator(".card h3")).to_have_text(NAMES[:2])
    await page.context.set_offline(True)
    await set_position(page, SOUTH)
    await expect(page.locator("#progress")).to_contain_text("Trying again")
    await page.context.set_offline(False)
    await page.clock.fast_forward(3000)
    await expect(page.locator(".card h3")).to_have_text(NAMES[:-3:-1])
    await expect(page.get_by_role("alert")).to_be_hidden()


async def test_refused_position_keeps_town_and_results(page):
    await page.context.grant_permissions([])
    await page.goto("/?q=pharmacy&near=Koblenz&radius_km=5")
    await expect(page.locator(".card")).to_have_count(len(NAMES))
    await page.get_by_label("Follow me").click()
    await expect(page.get_by_role("alert")).to_contain_text("may not use your location")
    await expect(page.get_by_label("Follow me")).not_to_be_checked()
    await expect(page.locator("[name=near]")).to_have_value("Koblenz")
    await expect(page.locator(".card")).to_have_count(len(NAMES))
    assert page.url.endswith("/?q=pharmacy&near=Koblenz&radius_km=5")


async def test_shared_link_searches_the_senders_area(page):
    await set_position(page, (NORTH[0] + 0.0012, NORTH[1]))
    await page.goto("/?q=pharmacy&here=true&radius_km=2")
    await page.get_by_role("button", name="Share").click()
    link = await page.locator("#share-link").input_value()
    assert dict(parse_qsl(urlsplit(link).query)) == {"q": "pharmacy", "near": "50.37,7.59", "radius_km": "2"}
    await set_position(page, SOUTH)
    await page.goto(link)
    await expect(page.locator(".card h3").first).to_have_text(NAMES[0])


async def test_new_question_drops_the_links_kind_and_needs_no_position(page):
    await page.context.grant_permissions([])
    await page.goto("/?q=jazz&near=Koblenz&kind=event")
    await expect(page.locator("#understood")).to_contain_text("events, matching “jazz”")
    await page.locator("[name=near]").clear()
    await page.get_by_label("What are you looking for?").fill("where is a pharmacy in Koblenz?")
    await page.keyboard.press("Enter")
    await expect(page.locator(".card")).to_have_count(len(NAMES))
    await expect(page.locator("#understood")).to_contain_text("Understood: pharmacy, within 5 km of Koblenz")


async def test_open_page_advances_and_refresh_bypasses_caches_once(page):
    first_state = replace(make_result(), when="10:05, 10:35", opening=Opening(True, "open until 10:10"))
    client = ScriptedClient([first_state], failures=("OpenStreetMap was not searched",))
    async with serve_client(client) as url:
        await page.clock.install()
        await page.goto(f"{url}?q=departures&near=Koblenz")
        await page.get_by_role("button", name="Refresh").click()
        await expect(page.get_by_role("button", name="Refresh")).to_be_enabled()
        await expect(page.locator(".card")).to_contain_text("10:05")
        next_state = replace(first_state, when="10:35, 11:05", opening=Opening(False, "opens 15:00"))
        client.answer = replace(client.answer, hits=(next_state,), failures=())
        await page.clock.fast_forward(31_000)
        await expect(page.locator(".card")).to_contain_text(re.compile("10:35, 11:05.*opens 15:00"))
        await expect(page.locator("#notes")).to_contain_text("OpenStreetMap was not searched")
    assert [(query.search, query.refresh) for query in client.queries] == [(True, False), (True, True), (False, False)]


async def test_card_downloads_one_event(page):
    client = ScriptedClient([make_event(0, "Organ recital"), make_event(1, "Print fair")], kind="event")
    async with serve_client(client) as url:
        await page.goto(f"{url}?q=events&near=Koblenz")
        async with page.expect_download() as download:
            await page.locator(".card", has_text="Print fair").get_by_role("button", name="Add to calendar").click()
        calendar = (await (await download.value).path()).read_text()
    assert re.findall("(?m)^SUMMARY:(.*)$", calendar) == ["Print fair"]


async def test_sign_in_keeps_the_query_and_reports_a_wrong_token(page):
    async with serve_client(ScriptedClient([make_result()]), "right-token") as url:
        await page.goto(f"{url}?q=caf%C3%A9+%22%3C&near=Koblenz")
        await expect(page.get_by_role("alert")).to_contain_text("A token is needed")
        await page.get_by_label("Token").fill("wrong-token")
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("alert")).to_contain_text("That token is wrong")
        await page.get_by_label("Token").fill("right-token")
        await page.keyboard.press("Enter")
        await expect(page.locator(".card")).to_have_count(1)
        await expect(page.get_by_label("What are you looking for?")).to_have_value('café "<')


async def test_double_text_size_fits_a_phone(page):
    await page.set_viewport_size({"width": 360, "height": 740})
    session = await page.context.new_cdp_session(page)
    await session.send("Page.setFontSizes", {"fontSizes": {"standard": 32}})
    pages = {"/": "#welcome", "/?q=pharmacy&near=Koblenz": "#downloads", "/topics": "#topics b", "/status": "table"}
    for path, selector in (pages | {"/lite?q=pharmacy&near=Koblenz": "li"}).items():
        await page.goto(path)
        await expect(page.locator(selector).first).to_be_visible()
        sizes = await page.evaluate(
            "[getComputedStyle(document.documentElement).fontSize, document.documentElement.scrollWidth]"
        )
        assert (path, sizes) == (path, ["32px", 360])
