"""Queries with `--source`: what a second search shows after a site or a directory has changed."""

import time
from datetime import date, timedelta
from types import SimpleNamespace

import pytest
import pytest_asyncio
from aiohttp import web

from mia.agents.protocol import Query
from mia.agents.query import search_registry
from mia.config import limits
from mia.frontends.startup import run_agents
from tests.agents.harness import KOBLENZ, build_settings, build_shop_page, get_streets, serve_site

pytestmark = pytest.mark.asyncio(loop_scope="module")

TRIER_PAGE = build_shop_page("Porta-Apotheke", "Simeonweg 1", "54290 Trier")
HOURS_TABLE = "<table><tr><td>Montag - Freitag<td>8:00 - 18:00 Uhr<tr><td>Samstag<td>9:00 - 13:00 Uhr</table>"
HOURS = "Mo-Fr 08:00-18:00; Sa 09:00-13:00"
BRANCHES = {"linde": "Lindenweg 1", "eiche": "Eichenweg 2", "birke": "Birkenweg 3"}


def build_menu(*paths):
    return "<html lang=de><h1>Willkommen</h1>" + " ".join(f'<a href="/{path}">{path.title()}</a>' for path in paths)


def build_contact_page(phone):
    return build_shop_page("Adler-Apotheke", "Gartenstraße 1").replace("5550123", phone)


def build_chain(*names):
    pages = {f"/{name}": build_shop_page(f"{name.title()}-Apotheke", BRANCHES[name]) for name in names}
    return pages | {"/": build_menu(*names)}


def respond(status=200, text="", **headers):
    async def create_response():
        named_headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return web.Response(status=status, text=text, content_type="text/html", headers=named_headers)

    return create_response


def redirect_to(location, status=301):
    return respond(status, location=location, cache_control="no-store")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def running_agents(tmp_path_factory):
    pages, directory = {"/": build_menu()}, tmp_path_factory.mktemp("saved")
    (directory / "trier.html").write_text(TRIER_PAGE)
    async with (
        serve_site(pages) as url,
        run_agents(build_settings(tmp_path_factory.mktemp("home"), url, directory)) as client,
    ):
        yield SimpleNamespace(client=client, pages=pages, url=url, directory=directory)


@pytest_asyncio.fixture(loop_scope="module")
async def site(running_agents, monkeypatch):
    """`await site.search(pages)` replaces the site's pages and searches. Each test starts without hits."""
    monkeypatch.setattr(search_registry, "_RESULT_TTL_SECONDS", 0)

    async def search(pages=None, **options):
        if pages is not None:
            running_agents.pages.clear()
            running_agents.pages.update(pages)
        return await running_agents.client.ask(Query("anything", **KOBLENZ, **options))

    assert not (await search({"/": build_menu()}, refresh=True)).hits
    return SimpleNamespace(**vars(running_agents), search=search)


@pytest.mark.parametrize(
    "response",
    [404, 410, redirect_to("/"), redirect_to("/linde", 302), redirect_to("http://localhost:1/"), build_menu("linde")],
    ids=["404", "410", "to list", "to other branch", "to other site", "copy of front page"],
)
async def test_unlinked_and_deleted_branch_is_removed(site, response):
    assert get_streets(await site.search(build_chain("linde", "eiche"))) == ["Eichenweg 2", "Lindenweg 1"]
    assert get_streets(await site.search(build_chain("linde") | {"/eiche": response})) == ["Lindenweg 1"]


async def test_redirect_to_page_that_differs_with_each_request_removes_branch(site):
    async def serve_front_page():
        return f"{build_menu('linde')}<!-- {time.time_ns()} -->"

    await site.search(build_chain("eiche"))
    assert not (await site.search({"/": serve_front_page, "/eiche": redirect_to("/")})).hits


async def test_unlinked_events_keep_venue_of_unlinked_contact_page(site):
    day = date.today() + timedelta(days=9)
    events = "".join(f"<li><h3>{title}</h3><p>{day:%d.%m.%Y}, 19 Uhr</p>" for title in ("Woyzeck", "Faust"))
    pages = {
        "/plan": f"<h1>Spielplan</h1><ul>{events}</ul>",
        "/kontakt": build_shop_page("Theater Adler", "Gartenstraße 1"),
    }
    for menu in (build_menu("plan", "kontakt"), build_menu()):
        assert get_streets(await site.search(pages | {"/": menu}, kind="event")) == ["Gartenstraße 1"] * 2


async def test_unlinked_branch_is_confirmed_and_updated(site):
    await site.search(build_chain("eiche"))
    start_time = time.time()
    [hit] = (await site.search({"/": build_menu(), "/eiche": build_shop_page("Eiche-Apotheke", "Neuweg 9")})).hits
    assert (hit.record.place.street, hit.sources[0].seen >= start_time) == ("Neuweg 9", True)


async def test_restored_branch_returns(site):
    await site.search(build_chain("eiche"))
    assert not (await site.search(build_chain())).hits
    assert get_streets(await site.search(build_chain("eiche"))) == ["Eichenweg 2"]


async def test_branch_of_deleted_file_is_removed(site):
    path = site.directory / "eiche.html"
    path.write_text(build_shop_page("Eiche-Apotheke", "Eichenweg 2"))
    assert get_streets(await site.search()) == ["Eichenweg 2"]
    path.write_bytes(b"\x1f\x8b damaged")
    assert get_streets(await site.search()) == ["Eichenweg 2"]
    path.unlink()
    assert not (await site.search()).hits


@pytest.mark.parametrize("linked_path", ["kontakt", "contact"])
async def test_renamed_page_gives_new_phone(site, linked_path):
    [before] = (await site.search({"/": build_menu("kontakt"), "/kontakt": build_contact_page("5550111")})).hits
    pages = {"/kontakt": redirect_to("/contact"), "/contact": build_contact_page("5550222")}
    [after] = (await site.search(pages | {"/": build_menu(linked_path)})).hits
    assert (after.id, after.record.place.phone) == (before.id, "0261 5550222")
    assert [source.url for source in after.sources] == [f"{site.url}contact"]


async def test_phone_that_changes_back_is_shown(site):
    for phone in ("5550111", "5550222", "5550111"):
        [hit] = (await site.search({"/": respond(text=build_contact_page(phone), cache_control="no-cache")})).hits
        assert hit.record.place.phone == f"0261 {phone}"


@pytest.mark.parametrize("changed_path", ["/kontakt", "/anfahrt"])
async def test_newest_of_two_pages_wins(site, changed_path):
    pages = {path: build_contact_page("5550111") + path for path in ("/kontakt", "/anfahrt")}
    pages["/"] = build_menu("kontakt", "anfahrt")
    await site.search(pages)
    [hit] = (await site.search(pages | {changed_path: build_contact_page("5550222")})).hits
    assert hit.record.place.phone == "0261 5550222"


@pytest.mark.parametrize("is_linked", [True, False])
@pytest.mark.parametrize(
    "response",
    [
        500,
        403,
        "",
        "<h1>Error establishing a database connection</h1>",
        "<title>Seite nicht gefunden – Adler</title><footer>Adler GmbH, Werftweg 9, 54290 Trier</footer>",
        redirect_to("/notice", 302),
    ],
    ids=["500", "403", "blank", "error page", "error page with footer", "to notice"],
)
async def test_failure_keeps_record_and_its_age(site, response, is_linked):
    [before] = (await site.search(build_chain("eiche"))).hits
    pages = {"/": build_menu("eiche") if is_linked else build_menu(), "/notice": "<p>Palaamme pian."}
    assert (await site.search(pages | {"/eiche": response})).hits == (before,)


async def test_unconfirmed_record_expires(site, monkeypatch):
    await site.search(build_chain("eiche"))
    monkeypatch.setattr(limits, "EXPIRY_SECONDS", 0)
    assert get_streets(await site.search({"/": build_menu(), "/eiche": 503})) == ["Eichenweg 2"]
    monkeypatch.setattr(limits, "EXPIRY_GRACE_SECONDS", 0)
    assert not (await site.search()).hits


async def test_cached_page_keeps_its_age_until_refresh(site):
    def build_pages(phone):
        contact_page = respond(text=build_contact_page(phone), cache_control="max-age=3600")
        return {"/": build_menu("cached"), "/cached": contact_page}

    await site.search(build_pages("5550111"), refresh=True)
    change_time = time.time()
    [cached] = (await site.search(build_pages("5550222"))).hits
    assert (cached.record.place.phone, cached.sources[0].seen < change_time) == ("0261 5550111", True)
    [refreshed] = (await site.search(refresh=True)).hits
    assert (refreshed.record.place.phone, refreshed.sources[0].seen > change_time) == ("0261 5550222", True)


ONE_LOCATION_SITE = {
    "/": build_menu("anfahrt", "oeffnungszeiten", "kontakt", "blog/sommerfest"),
    "/anfahrt": "<html lang=de><h1>Anfahrt</h1><address>Adler-Apotheke<br>Gartenstraße 1<br>56068 Koblenz</address>",
    "/oeffnungszeiten": f"<html lang=de><h1>Öffnungszeiten</h1>{HOURS_TABLE}",
    "/kontakt": "<h1>Kontakt</h1><p>Telefon: 0261 5550111<p>Fax: 0261 5550112<p>info@adler.example",
    "/blog/sommerfest": "<h1>Sommerfest</h1><p>Karten unter Tel. 0261 5550999",
}


async def test_pages_of_one_location_are_joined(site):
    [hit] = (await site.search(ONE_LOCATION_SITE)).hits
    place = hit.record.place
    assert (place.opening_hours, place.phone_e164, place.email) == (HOURS, "+492615550111", "info@adler.example")
    assert place.url == hit.sources[0].url == f"{site.url}anfahrt"
    assert hit.to_row().popitem() == ("field_sources", hit.field_sources)
    assert [hit.field_sources[field].removeprefix(site.url) for field in ("opening_hours", "phone", "email")] == [
        "oeffnungszeiten",
        "kontakt",
        "kontakt",
    ]
    [hit] = (await site.search(ONE_LOCATION_SITE | {"/kontakt": 404})).hits
    assert (hit.record.place.opening_hours, hit.record.place.phone) == (HOURS, None)
    assert not (await site.search(ONE_LOCATION_SITE | {"/anfahrt": 404})).hits


async def test_second_location_undoes_join(site):
    await site.search(ONE_LOCATION_SITE)
    update = await site.search(
        ONE_LOCATION_SITE | {"/blog/sommerfest": build_shop_page("Falken-Apotheke", "Hangweg 2")}
    )
    assert [hit.record.place.opening_hours for hit in update.hits] == [None, None]


async def test_list_rows_are_joined_with_their_branch_pages(site):
    rows = (
        f'<li><h3>Filiale {name.title()}</h3><p>{street}, 56068 Koblenz</p><a href="/filialen/{name}">Mehr</a>'
        for name, street in BRANCHES.items()
    )
    pages = {
        "/": f"<html lang=de><h1>Filialen</h1><ul>{''.join(rows)}</ul>",
        "/filialen/linde": f"<html lang=de><h1>Linde</h1><p>Tel. 0261 5550111<h2>Öffnungszeiten</h2>{HOURS_TABLE}",
        "/filialen/eiche": build_shop_page("Bäckerei Korn", "Eichenweg 2"),
    }
    hits = {hit.record.place.street: hit for hit in (await site.search(pages)).hits}
    assert get_streets(await site.search()) == sorted(BRANCHES.values())
    assert {street: (hit.record.place.phone, hit.record.place.opening_hours) for street, hit in hits.items()} == {
        "Lindenweg 1": ("0261 5550111", HOURS),
        "Eichenweg 2": ("0261 5550123", None),
        "Birkenweg 3": (None, None),
    }
    assert hits["Lindenweg 1"].field_sources["phone"] == f"{site.url}filialen/linde"
