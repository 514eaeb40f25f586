import io
import re

import pytest
from aiohttp.test_utils import make_mocked_request
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree, html
from msgspec.structs import replace

from mia.extraction.kinds.registry import PLACE
from mia.frontends.web import lite
from mia.frontends.web.lite import render_wml_deck
from mia.frontends.web.view_models import build_card, sanitize_web_url
from tests.frontends.web.fixture_site import NAMES, NEVER_OPEN, NORTH, SPECIAL_CHARACTERS_NAME
from tests.frontends.web.scripted_client import ScriptedClient, make_result

QUERY_PARAMS = {"q": "pharmacy", "near": f"{NORTH[0]},{NORTH[1]}"}

# The part of WML 1.1's grammar that our decks may use.
WML = etree.DTD(
    io.StringIO("""
    <!ELEMENT wml (card+)>
    <!ELEMENT card (p*)> <!ATTLIST card title CDATA #IMPLIED>
    <!ELEMENT p (#PCDATA|a|anchor|b|br|input|select|small)*>
    <!ELEMENT b (#PCDATA)> <!ELEMENT small (#PCDATA)> <!ELEMENT br EMPTY> <!ELEMENT prev EMPTY>
    <!ELEMENT a (#PCDATA)> <!ATTLIST a href CDATA #REQUIRED>
    <!ELEMENT anchor (#PCDATA|go|prev)*>
    <!ELEMENT go (postfield*)> <!ATTLIST go href CDATA #REQUIRED accept-charset CDATA #IMPLIED>
    <!ELEMENT postfield EMPTY> <!ATTLIST postfield name CDATA #REQUIRED value CDATA #REQUIRED>
    <!ELEMENT input EMPTY> <!ATTLIST input name NMTOKEN #REQUIRED title CDATA #IMPLIED maxlength NMTOKEN #IMPLIED>
    <!ELEMENT select (option+)> <!ATTLIST select name NMTOKEN #IMPLIED value CDATA #IMPLIED>
    <!ELEMENT option (#PCDATA)> <!ATTLIST option value CDATA #IMPLIED>
    """)
)


def parse_valid_deck(body):
    assert body.startswith(b'<?xml version="1.0" encoding="UTF-8"?>')
    assert len(body) < 1400
    root = etree.fromstring(body)
    assert root.getroottree().docinfo.public_id == "-//WAPFORUM//DTD WML 1.1//EN"
    WML.assertValid(root)
    return root


def test_wml_paginates_all_places_with_dial_links(mia):
    reply, titles, dials = mia.get("/wml", **QUERY_PARAMS), [], []
    assert reply.headers["Content-Type"].startswith("text/vnd.wap.wml")
    while reply:
        root = parse_valid_deck(reply.body)
        titles += root.xpath("//b/text()")
        dials += root.xpath("//a[starts-with(@href, 'wtai:')]/@href")
        reply = next((mia.get(link) for link in root.xpath("//a[. = 'More']/@href")), None)
    assert titles == [f"{number}. {name.replace('$', '$$')}" for number, name in enumerate(NAMES, 1)]
    assert (len(dials), dials[0]) == (len(NAMES), "wtai://wp/mc;+49261555010")


def test_wml_form_submits_valid_parameters(mia):
    form = parse_valid_deck(mia.get("/wml").body)
    inputs = {"q": "pharmacy", "near": QUERY_PARAMS["near"], "km": "25", "open": "true"}
    assert set(form.xpath("//input/@name | //select/@name")) == inputs.keys()
    sent = {field.get("name"): inputs[field.get("value").strip("$()")] for field in form.iter("postfield")}
    answer = parse_valid_deck(mia.get(form.find(".//go").get("href"), **sent).body)
    assert answer.xpath("//b")
    assert NEVER_OPEN not in answer.xpath("string()")


def test_errors_use_the_device_markup(mia):
    response = mia.get("/wml", q="cafe", near="Qqzz$xx")
    assert response.status == 400
    assert "Qqzz$$xx" in parse_valid_deck(response.body).xpath("string()")
    page = html.fromstring(mia.get("/lite", q="cafe", near="<i>Qqzzxx").body)
    assert "<i>Qqzzxx" in page.xpath("string(//p[@role='alert'])")
    assert page.forms[0].fields["q"] == "cafe"
    assert b"Type a town or postcode" in mia.get("/wml", q="cafe", near=" ").body


def test_lite_is_small_script_free_and_paginated(mia):
    first = mia.get("/lite", **QUERY_PARAMS).body
    pages = [html.fromstring(first)]
    pages.append(html.fromstring(mia.get(pages[0].xpath("//a[@rel='next']/@href")[0]).body))
    assert len(first) < 10_000
    assert not pages[0].xpath("//script | //img | //link[@rel='stylesheet']")
    assert [name for page in pages for name in page.xpath("//li/b/text()")] == NAMES
    assert pages[0].xpath("//li/a/@href")[0] == "tel:+49261555010"
    assert SPECIAL_CHARACTERS_NAME in pages[0].text_content()


@pytest.mark.parametrize(
    ("accept", "expected_fragment"),
    [
        ("text/html,application/xhtml+xml,*/*;q=0.8", b'id="map"'),
        ("*/*", b'id="map"'),
        ("text/vnd.wap.wml;q=0, text/html", b'id="map"'),
        ("text/vnd.wap.wml, image/vnd.wap.wbmp, */*", b"<wml>"),
        ("text/html;q=0.5, Text/VND.WAP.WML", b"<wml>"),
        ("application/vnd.wap.xhtml+xml, text/vnd.wap.wml", b'<input type="submit"'),
    ],
)
def test_root_negotiates_markup_by_accept_header(mia, accept, expected_fragment):
    reply = mia.get("/", headers={"Accept": accept})
    assert expected_fragment in reply.body
    assert reply.headers["Vary"] == "Accept"


@pytest.mark.parametrize(("path", "size"), [("/lite", 10_000), ("/wml", 1_400)])
async def test_long_texts_are_truncated_and_credits_retained(start_app, path, size):
    long = dict.fromkeys(("name", "street", "opening_hours", "phone"), "薬&$" * 400)
    hits = [make_result(number, url="https://example.org/" + "x" * 5000, **long) for number in range(12)]
    client = ScriptedClient(hits, notices=("n" * 900,) * 9, credits=("© OpenStreetMap contributors",))
    response = await (await start_app(client)).get(path, params=QUERY_PARAMS)
    assert (response.status, len(await response.read()) < size) == (200, True)
    assert "© OpenStreetMap contributors" in await response.text()


async def test_lite_escapes_markup(start_app):
    markup = '"><img src=x>'
    client = ScriptedClient(
        [make_result(name=markup, street=markup, phone=markup, opening_hours=markup)], notices=(markup,)
    )
    page = html.fromstring(
        await (await (await start_app(client)).get("/lite", params={"q": markup, "near": markup})).read()
    )
    assert not page.xpath("//img")
    assert page.xpath("//li/b/text()") == [markup] == [page.forms[0].fields["near"]]


async def test_slow_search_returns_partial_results_and_continues(start_app, monkeypatch):
    monkeypatch.setattr(lite, "SEARCH_TIMEOUT_SECONDS", 0.01)
    client = ScriptedClient([make_result()])
    client.search_ended.clear()
    http = await start_app(client)
    partial_page = html.fromstring(await (await http.get("/lite", params=QUERY_PARAMS)).read())
    reload_url = partial_page.xpath("//a[. = 'Look again']/@href")[0]
    assert partial_page.xpath("//li/b/text()") == ["Place 0"]
    assert "Still searching" in await (await http.get(reload_url)).text()
    assert client.search_count == 1
    monkeypatch.undo()
    client.search_ended.set()
    assert "Still searching" not in await (await http.get(reload_url)).text()


async def get_links_and_text(http, url):
    root = html.fromstring(await (await http.get(url)).read(), parser=html.HTMLParser(encoding="utf-8"))
    return {link.text.removesuffix(" places"): link.get("href") for link in root.iter("a")}, root.text_content()


@pytest.mark.parametrize("path", ["/lite", "/wml"])
async def test_more_lists_each_place_once_while_nearer_ones_arrive(start_app, monkeypatch, path):
    monkeypatch.setattr(lite, "SEARCH_TIMEOUT_SECONDS", 0.01)
    all_hits = tuple(map(make_result, range(48)))
    client = ScriptedClient(all_hits[30:])
    client.search_ended.clear()
    http = await start_app(client)
    url, listed_numbers = f"{path}?q=pharmacy&near=Koblenz", []
    while url:
        links, text = await get_links_and_text(http, url)
        assert "Still searching" in text
        listed_numbers += map(int, re.findall(r"Place (\d+)", text))
        client.answer = replace(client.answer, hits=all_hits[-len(client.answer.hits) - 12 :])
        url = links.get("More")
    assert (sorted(listed_numbers), client.search_count) == (list(range(48)), 1)


async def test_look_again_returns_the_final_answer_of_a_search_that_has_failed_in_part(start_app, monkeypatch):
    monkeypatch.setattr(lite, "SEARCH_TIMEOUT_SECONDS", 0.01)
    client = ScriptedClient([make_result()], failures=("https://slow.example/ was not searched: it timed out",))
    client.search_ended.clear()
    http = await start_app(client)
    reload_url = (await get_links_and_text(http, "/lite?q=pharmacy&near=Koblenz"))[0]["Look again"]
    client.search_ended.set()
    for _ in range(3):
        links, text = await get_links_and_text(http, reload_url)
        assert ("Still searching" in text, "slow.example" in text, client.search_count) == (False, True, 1)
    assert "refresh=true" in links["Refresh from the sources"]
    await http.get(links["Refresh from the sources"])
    assert client.search_count == 2


async def test_every_deck_names_the_failed_source(start_app):
    hits = [make_result(index, name="Apotheke " * 30) for index in range(5)]
    client = ScriptedClient(hits, notices=("A notice. " * 20,) * 4, failures=("OpenStreetMap was not searched: busy",))
    http = await start_app(client)
    url = "/wml?q=pharmacy&near=Koblenz"
    while url:
        deck = parse_valid_deck(await (await http.get(url)).read())
        assert "OpenStreetMap was not searched" in deck.xpath("string()")
        url = "".join(deck.xpath("//a[. = 'More']/@href"))


async def test_wml_sign_in_keeps_the_query(start_app):
    http = await start_app(ScriptedClient(), "a-token")
    deck = parse_valid_deck(await (await http.get("/wml?q=$5+shop&near=Koblenz&token=wrong")).read())
    assert deck.find(".//go").get("href") == "/wml?q=%245+shop&near=Koblenz"
    assert "That token is wrong" in deck.xpath("string()")


@pytest.mark.parametrize("path", ["/lite", "/wml"])
def test_question_needs_no_town_field_and_its_interpretation_is_shown(mia, path):
    text = mia.get(path, q="open pharmacy Koblenz", near="").body.decode()
    assert "pharmacy, open now, within 5 km of koblenz" in text.lower()


@given(st.text(st.sampled_from("$<>&\"'()a\x00\x0b\uffff薬"), min_size=1))
def test_wml_escapes_any_name(name):
    values = {
        "answer": ScriptedClient().answer,
        "params": {"q": name[:9]},
        "offset": 0,
        "search_id": "x",
        "more": True,
        "topic_link": None,
        "kind": PLACE,
    }
    body = render_wml_deck(
        make_mocked_request("GET", "/wml"),
        "results.wml",
        cards=[build_card(make_result(name=name))],
        field_bytes=90,
        **values,
    ).body
    assert len(parse_valid_deck(body).find(".//b")) == 0
    assert b"$" not in body.replace(b"$$", b"")


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "data:text/html,x", "file:///page.html", "//example.org", "http://"]
)
def test_only_web_links_are_rendered(url):
    card = build_card(make_result(website=url, url=url))
    assert (card.website, card.source_url, card.source) == (None, None, "a saved page")


@given(st.text())
def test_sanitized_url_needs_no_escaping(tail):
    assert re.fullmatch(r"""https://example\.org/[^\s"<>$]*""", sanitize_web_url(f"https://example.org/{tail}"))


def test_card_omits_approximate_coordinates_and_ambiguous_dial_numbers():
    assert build_card(make_result()).route.endswith("?to=50.3%2C7.5")
    assert build_card(make_result(precision="postcode")).route.endswith("?to=Weg+1%2C+Koblenz")
    assert build_card(make_result(precision="town", street=None)).route is None
    assert [build_card(make_result(phone=phone)).dial for phone in ("+49 (0)261 / 55-50", "555 01 or 555 02")] == [
        "+492615550",
        None,
    ]
