"""A query with the default sources: OpenStreetMap's places, and their websites."""

from datetime import date, timedelta

import pytest

from mia.agents.protocol import Query
from mia.agents.query.resolver import resolve_query
from mia.config.settings import load_settings
from mia.frontends.startup import run_agents
from mia.search.http import ssrf_guard
from tests.agents.harness import KOBLENZ, build_settings, build_shop_page
from tests.search.servers import ServerFactory, make_overpass_routes, make_page

EVENT_DATE = date.today() + timedelta(days=9)


@pytest.fixture
async def ask_with_osm(home, monkeypatch):
    """`await ask_with_osm(topic, routes, tags…)`: each set of tags is a place whose website has these routes."""
    monkeypatch.setattr(ssrf_guard, "is_public_ip", lambda address: address == "127.0.0.1")

    async def run_query(topic, routes, *places):
        async with ServerFactory() as serve:
            site = await serve(routes)
            nodes = [
                {"type": "node", "id": n, "lat": 50.361 + n / 200, "lon": 7.59, "tags": tags | {"website": site.url}}
                for n, tags in enumerate(places)
            ]
            services = {"overpass": f"{(await serve(make_overpass_routes(nodes))).url}/api/interpreter"}
            async with run_agents(load_settings(home=home, services=services, search={"host_delay_s": 0})) as client:
                return await client.ask(Query(topic, **KOBLENZ))

    return run_query


async def test_events_get_position_of_site_owner(ask_with_osm):
    events = {"Woyzeck": "Großer Saal", "Lesung": "", "Gastspiel": "Ort: Alte Werft", "Vortrag": "Ort: Online"}
    rows = (
        f"<li><h3>{title}</h3><p>{EVENT_DATE:%d.%m.%Y}, 19 Uhr</p><p>{where}</p>" for title, where in events.items()
    )
    routes = {
        "/": make_page(Spielplan="/plan"),
        "/plan": f"<meta charset=utf-8><h1>Spielplan</h1><ul>{''.join(rows)}</ul>",
    }
    update = await ask_with_osm("events", routes, {"amenity": "theatre", "name": "Kammerspiele"})
    assert {
        hit.record.slots["title"]: (hit.record.slots["venue"], hit.record.place.precision) for hit in update.hits
    } == {
        "Woyzeck": ("Kammerspiele, Großer Saal", "house"),
        "Lesung": ("Kammerspiele", "house"),
        "Gastspiel": ("Alte Werft", "town"),
    }
    assert "OpenStreetMap" in update.credits[0]


async def test_one_closed_place_among_unknown_hours_gives_no_notice(ask_with_osm):
    places = [{"amenity": "pharmacy", "name": f"{bird}-Apotheke"} for bird in ("Reiher", "Kranich", "Storch")]
    update = await ask_with_osm("pharmacy", {"/": make_page()}, places[0] | {"opening_hours": "off"}, *places[1:])
    assert [hit.opening and hit.opening.open for hit in update.hits] == [False, None, None]
    assert (update.notices, update.link) == ((), None)


async def test_misspelt_topic_gets_suggestion(ask_with_osm):
    assert "Did you mean “pharmacy”?" in (await ask_with_osm("pharmcy", {})).notices


@pytest.mark.parametrize(
    ("query_text", "topic", "town"),
    [
        ("Apotheken in koblenz", "pharmacy", "Koblenz"),
        ("pharmacy near Trier", "pharmacy", "Trier"),
        ("events in Trier this weekend", "events", "Trier"),
        ("pharmacy near me", "pharmacy", "Koblenz"),
        ("Made in Chelsea", "Made in Chelsea", "Koblenz"),
    ],
)
def test_town_is_split_from_topic(home, query_text, topic, town):
    resolved = resolve_query(Query(query_text, near="Koblenz"), load_settings(home=home))
    assert (resolved.topic.name, resolved.area.centre.town) == (topic, town)


async def test_events_get_address_of_contact_page(home):
    events = "".join(f"<li><h3>{title}</h3><p>{EVENT_DATE:%d.%m.%Y}, 19 Uhr</p>" for title in ("Woyzeck", "Faust"))
    routes = {"/": make_page(Spielplan="/plan", Kontakt="/kontakt"), "/plan": f"<h1>Spielplan</h1><ul>{events}</ul>"}
    async with ServerFactory() as serve:
        site = await serve(routes | {"/kontakt": build_shop_page("Theater am Werftweg", "Werftweg 3")})
        async with run_agents(build_settings(home, site.url), lasting=False) as client:
            updates = [await client.ask(Query("events", **KOBLENZ)) for _ in range(2)]
    for update in updates:
        assert ([hit.record.place.street for hit in update.hits], update.notices) == (["Werftweg 3"] * 2, ())


async def test_disused_place_is_omitted(ask_with_osm):
    places = [{"amenity": "pharmacy", "name": f"{bird}-Apotheke"} for bird in ("Reiher", "Kranich")]
    update = await ask_with_osm("pharmacy", {"/": make_page()}, places[0] | {"disused": "yes"}, places[1])
    assert [hit.record.place.name for hit in update.hits] == ["Kranich-Apotheke"]


async def test_place_is_omitted_if_its_site_says_that_it_has_closed(ask_with_osm):
    notice = "<html lang=de><title>Reiher-Apotheke</title><p>Wir haben unsere Apotheke dauerhaft geschlossen."
    update = await ask_with_osm("pharmacy", {"/": notice}, {"amenity": "pharmacy", "name": "Reiher-Apotheke"})
    assert not update.hits
