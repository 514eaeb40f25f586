"""The crawl of one site, without the agents."""

import random
import time

import chains
import pytest
from aiohttp import web
from chains import make_slug, render_link

from mia.agents.crawl.collect_job import CollectJob
from mia.agents.crawl.place_index import SitePlaceIndex
from mia.agents.jobs import Collect, ExtractPage, PagePayload
from mia.agents.workers import tasks
from mia.config.settings import load_settings
from mia.extraction.records import Place, Record
from mia.extraction.results import ExtractionResult
from mia.search.http import renderer
from mia.search.searcher import Searcher
from tests.search.servers import ServerFactory


class InProcessPipeline:
    async def process_page(self, document, scan_options, classify):
        return tasks.run_extraction_task(ExtractPage(PagePayload(document), (), "place", classify, scan_options))


async def collect_site(build_site, home, max_pages=5000):
    async def send_pages(request):
        pass

    async with ServerFactory() as serve, Searcher(load_settings(home=home, search={"host_delay_s": 0})) as searcher:
        server = await serve({})
        chain = chains.Chain(random.Random(1), 12, server.url, "Filialen")
        build_site(chain)
        server.routes = chain.routes
        job = Collect((f"{server.url}/",), time.time(), max_pages)
        return await CollectJob(job, searcher, InProcessPipeline(), send_pages, lambda _: None).collect_places()


def add_offset_api(chain):
    def serve_page(request):
        start = int(request.query["offset"])
        return web.json_response({"items": [one.data for one in chain.branches[start : start + 5]]})

    chain.add_page(chain.path, chain.title, '<div data-src="/api/stores?offset=0&limit=5"></div>')
    chain.routes["/api/stores"] = serve_page


def add_region_form(chain):
    options = "".join(f'<option value="{make_slug(region)}">{region}' for region, _ in chain.group_by("region"))
    chain.add_page(chain.path, chain.title, f'<form action="/find"><select name="state">{options}</select></form>')
    for region, part in chain.group_by("region"):
        chain.add_page(f"/find?state={make_slug(region)}", region, chain.render_list(part))


def add_endless_pagination(chain):
    for number in range(100):
        part = chain.branches[6 * number : 6 * number + 6]
        next_link = render_link(f"{chain.path}?page={number + 1}", "Next")
        path = f"{chain.path}?page={number}" if number else chain.path
        chain.add_page(path, chain.title, chain.render_list(part) + next_link)


@pytest.mark.parametrize("build_site", [add_offset_api, add_region_form, add_endless_pagination])
async def test_list_is_crawled_to_its_end_only(build_site, home):
    collected = await collect_site(build_site, home)
    assert (collected.outcome, len(collected.places)) == ("complete", 12)
    assert collected.pages < 30


@pytest.mark.parametrize(
    ("body", "expected_detail"),
    [
        ('<form method="post"><input name="zip"></form>', "fill in a form"),
        ("<p>Back soon.</p>", "no branch could be read"),
        (render_link("https://elsewhere.invalid/", "Store finder"), "on another site"),
    ],
)
async def test_site_with_unread_list_is_cut_short(body, expected_detail, home):
    collected = await collect_site(lambda chain: chain.add_page(chain.path, chain.title, body), home)
    assert collected.outcome == "cut short" and expected_detail in collected.detail


async def test_dead_main_menu_link_makes_site_cut_short(home):
    def add_dead_link(chain):
        chain.menu[0] = "/around-the-corner", "Around the corner"
        chain.add_page("/", chain.brand, "<p>Welcome</p>")
        for path, text in chain.menu[1:]:
            chain.add_page(path, text, chain.render_list(chain.branches[:1]))

    collected = await collect_site(add_dead_link, home)
    assert collected.outcome == "cut short" and "around-the-corner" in collected.detail


async def test_page_limit_makes_site_cut_short(home):
    collected = await collect_site(chains.add_hierarchy, home, max_pages=5)
    assert collected.outcome == "cut short" and "--pages" in collected.detail


async def test_missing_browser_is_reported_for_scripted_site(home, monkeypatch):
    monkeypatch.setattr(renderer, "find_spec", lambda _: None)
    collected = await collect_site(chains.add_scripted_list, home)
    assert collected.outcome == "needs scripts" and "[browser]" in collected.detail


async def test_only_place_gets_phone_of_contact_page(home):
    def add_pages(chain):
        chain.routes.clear()
        chain.routes["/"] = "<h1>Oak Books</h1><p>12 Main Street, Boston, MA 02108</p><a href=/contact>Contact</a>"
        chain.routes["/contact"] = "<h1>Contact</h1><p>Phone: (617) 555-0142"

    [place] = (await collect_site(add_pages, home)).places
    assert (place.street, place.phone_e164) == ("12 Main Street", "+16175550142")


def test_places_are_merged_by_street_and_unit():
    def record(name, street="12 Main Street", unit=None, role="location"):
        return Record(Place(name=name, street=street, unit=unit, postcode="02108", city="Boston", role=role))

    places = SitePlaceIndex()
    imprint = (record("Oak Inc.", "12 Main St."), record("Pixelworks", "3 Mill Road", role="third_party"))
    branches = (record("Oak Boston", unit="Suite 1"), record("Oak Kids", unit="Suite 2"))
    places.add_page("https://oak.example/imprint", ExtractionResult(imprint), False)
    places.add_page("https://oak.example/stores", ExtractionResult(branches), True)
    assert [(place.name, place.unit) for place in places.get_places()] == [
        ("Oak Boston", "Suite 1"),
        ("Oak Kids", "Suite 2"),
    ]
