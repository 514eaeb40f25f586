"""The browser app in Chromium."""

import json
import re

import pytest
from playwright.async_api import expect

from tests.frontends.web.fixture_site import ALWAYS_OPEN, NAMES, NEVER_OPEN, NORTH, SOUTH, SPECIAL_CHARACTERS_NAME

pytestmark = pytest.mark.asyncio(loop_scope="session")

NORTH_QUERY_URL = f"/?q=pharmacy&lat={NORTH[0]}&lon={NORTH[1]}"


async def set_position(page, point):
    await page.context.grant_permissions(["geolocation"])
    await page.context.set_geolocation({"latitude": point[0], "longitude": point[1]})


async def test_keyboard_search_updates_list_map_and_url(page, mia, site):
    await page.goto("/")
    await expect(page.locator("#topic-names option[value=pharmacy]")).to_have_count(1)
    await page.get_by_label("What are you looking for?").fill("pharmacy")
    await page.keyboard.press("Tab")
    await page.keyboard.type("Koblenz\n")
    await expect(page.get_by_role("status")).to_have_text(f"{len(NAMES)} places within 5 km")
    await expect(page.locator(".pin")).to_have_count(len(NAMES))
    assert page.url.endswith("/?q=pharmacy&near=Koblenz&radius_km=5")
    await expect(page.locator(".leaflet-tile-loaded").first).to_be_visible()
    assert {referer for path, referer in site[1] if path.startswith("/tiles/")} == {f"{mia.url}/"}
    await page.get_by_label("Open now").check()
    await expect(page.locator(".card")).to_have_count(len(NAMES) - 1)
    await page.go_back()
    await expect(page.locator(".card", has_text=NEVER_OPEN)).to_contain_text("opens")
    await page.locator("#notes").get_by_role("link", name=re.compile("Koblenz.*CH")).click()
    await expect(page.locator("#understood")).to_contain_text(re.compile("pharmacy, .* of Koblenz.*CH"))


async def test_cards_and_pins_highlight_each_other(page, site):
    await page.goto(NORTH_QUERY_URL)
    await expect(page.locator(".card h3")).to_have_text(NAMES)
    card = page.locator(".card", has_text=ALWAYS_OPEN)
    await expect(card).to_contain_text(re.compile(r"2[56]\d mS.*Birkenweg 2, 56068 Koblenz.*open", re.I))
    links = await card.locator("a").evaluate_all("links => links.map(link => link.href)")
    assert links == ["tel:+49261555011", "https://www.openstreetmap.org/directions?to=50.36769%2C7.59", f"{site[0]}/"]
    await card.hover()
    await expect(page.locator(".pin.highlighted")).to_have_text("2")
    await page.locator(".pin").filter(has_text="14").click()
    await expect(page.locator(".card.highlighted h3")).to_have_text(NAMES[13])
    await expect(page.locator(".card.highlighted")).to_be_in_viewport()
    async with page.expect_download() as download:
        await page.get_by_role("button", name="GeoJSON").click()
    features = json.loads((await (await download.value).path()).read_text())["features"]
    assert (len(features), features[0]["properties"]["name"]) == (len(NAMES), SPECIAL_CHARACTERS_NAME)


async def test_markup_in_name_is_escaped(page):
    markup = "<img src=x onerror=ran()>"

    async def inject_markup(route):
        response = await route.fetch()
        await route.fulfill(response=response, body=(await response.text()).replace("$5", markup))

    await page.route("**/api/events?*", inject_markup)
    await page.goto(NORTH_QUERY_URL)
    await expect(page.locator(".card h3").first).to_contain_text(markup)
    await expect(page.locator(".pin[title*=onerror]")).to_have_count(1)
    await expect(page.locator("main img[src=x]")).to_have_count(0)


async def test_follow_me_updates_results_on_phone(page):
    await page.set_viewport_size({"width": 360, "height": 740})
    await set_position(page, NORTH)
    await page.goto("/?radius_km=0.5")
    await page.get_by_label("What are you looking for?").fill("pharmacy")
    await page.get_by_label("Follow me").check()
    await expect(page.locator(".card h3")).to_have_text(NAMES[:2])
    await set_position(page, SOUTH)
    await expect(page.locator(".card h3")).to_have_text(NAMES[:-3:-1])
    await expect(page.locator(".pin")).to_have_count(2)
    await expect(page.locator(".ring.outer")).to_have_count(1)
    assert page.url.endswith("/?q=pharmacy&here=true&radius_km=0.5&follow=true")
    assert await page.evaluate("document.documentElement.scrollWidth") == 360


async def test_follow_me_reconnects_after_lost_connection(page):
    await set_position(page, NORTH)
    await page.route("**/api/events?*", lambda route: route.abort(), times=1)
    await page.goto("/?q=pharmacy&radius_km=0.5&follow=true")
    await expect(page.locator("#progress")).to_contain_text("Trying again")
    await set_position(page, SOUTH)
    await expect(page.locator(".card h3")).to_have_text(NAMES[:-3:-1])


async def test_errors_are_displayed(page):
    await page.goto("/?q=pharmacy&near=Qqzzxxyy")
    await expect(page.get_by_role("alert")).to_contain_text("Qqzzxxyy")
    await page.context.grant_permissions([])
    await page.get_by_label("Use my location").click()
    await expect(page.get_by_role("alert")).to_contain_text("type a place")
    await page.keyboard.type("Hamburg\n")
    await expect(page.locator("#headline")).to_have_text("Nothing found within 5 km")
    await expect(page.locator("#notes .note").first).to_be_visible()


async def test_add_and_remove_topic(page, mia):
    await page.goto("/topics")
    await page.get_by_role("button", name="New topic").click()
    await page.get_by_label("Name").fill("trees")
    await page.locator("[name=words]").fill("de: Birken, Ulmen\nelm")
    await page.get_by_label("When nothing is open").fill("de: not a link")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("alert")).to_contain_text("not an http or https URL")
    await page.get_by_label("When nothing is open").fill("de: https://example.org/a\nhttps://example.org/b")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("status")).to_have_text("Saved “trees”.")
    saved = next(topic for topic in mia.get("/api/topics").json["topics"] if topic["name"] == "trees")
    assert saved["words"] == {"de": ["Birken", "Ulmen"], "en": ["elm"]}
    assert saved["link"] == {"DE": "https://example.org/a", "*": "https://example.org/b"}
    page.on("dialog", lambda dialog: dialog.accept())
    await page.get_by_label("Edit trees").click()
    await page.get_by_role("button", name="Remove or reset").click()
    await expect(page.get_by_role("status")).to_have_text("Removed “trees”.")


@pytest.mark.parametrize(("name", "message"), [("Café", "collides with the topic 'cafe'"), ("Anything", "exists")])
async def test_a_new_topic_never_replaces_a_shipped_one(page, mia, name, message):
    expected = mia.get("/api/topics").json
    await page.goto("/topics")
    await page.get_by_role("button", name="New topic").click()
    await page.get_by_label("Name").fill(name)
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("alert")).to_contain_text(message)
    assert mia.get("/api/topics").json == expected


async def test_a_stale_tab_overwrites_no_topic(page, mia):
    await page.goto("/topics")
    await page.get_by_role("button", name="New topic").click()
    await expect(page.get_by_label("Edit cafe")).to_be_attached()
    mia.send("POST", "/api/topics", {"name": "shrubs"})
    await page.get_by_label("Name").fill("shrubs")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("alert")).to_contain_text("already exists")
    await page.get_by_role("button", name="Cancel").click()

    await page.get_by_label("Edit shrubs").click()
    newer = {"name": "shrubs", "words": {"en": ["box, common"]}}
    mia.send("POST", "/api/topics", newer)
    await page.get_by_label("But not").fill("box common rot")
    page.on("dialog", lambda dialog: dialog.accept())
    for button in ("Save", "Remove or reset", "Save"):
        await page.get_by_role("button", name=button).click()
        await expect(page.get_by_role("alert")).to_contain_text("was changed after you loaded it")
    await expect(page.get_by_label("But not")).to_have_value("box common rot")
    assert newer in mia.get("/api/topics").json["topics"]

    await page.get_by_role("button", name="Cancel").click()
    await page.get_by_label("Edit shrubs").click()
    await page.get_by_label("But not").fill("box common rot")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("status")).to_have_text("Saved “shrubs”.")
    assert newer | {"unless": ["box common rot"]} in mia.get("/api/topics").json["topics"]


async def test_status_page_refreshes(page, site):
    await page.goto("/status")
    await expect(page.get_by_role("region", name="Agents").get_by_text("alive")).to_have_count(4)
    await expect(page.get_by_role("region", name="Sources")).to_contain_text(site[0])
    await page.locator(".figures").evaluate("figures => figures.replaceChildren()")
    await expect(page.locator(".figures")).to_contain_text("4 of 4")
