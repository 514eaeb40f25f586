import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mia.extraction.page import Page
from mia.search.frontier import FrontierEntry
from mia.search.links.extractor import Link, extract_links
from mia.search.links.sitemaps import extract_sitemap_links
from mia.search.policies import MIN_PROMISING_RANK, SEED_RANK, AddressesFirst
from mia.search.traps import TrapDetector
from mia.search.urls import canonicalize_url, get_host, get_origin

BASE_URL = "https://example.org/shop/list?page=1"


@pytest.mark.parametrize(
    ("link", "url"),
    [
        ("HTTP://Example.ORG:80", "http://example.org/"),
        ("../a/./b#top", "https://example.org/a/b"),
        ("?page=2&utm_source=x", "https://example.org/shop/list?page=2"),
        ("/a;jsessionid=1F?sid=7", "https://example.org/a?sid=7"),
        ("//müller.example/über uns", "https://xn--mller-kva.example/%C3%BCber%20uns"),
        ("http://[::1]:8080", "http://[::1]:8080/"),
        ("https://user:secret@example.org/", None),
        ("http://example.org:99999/", None),
        ("http://[broken/", None),
        ("javascript:go()", None),
    ],
)
def test_canonicalize_url(link, url):
    assert canonicalize_url(link, BASE_URL) == url


@given(st.lists(st.sampled_from(["http://", "//", "a.org", *"/.:?#&%@[]\\ \nü1", "%2F", "..", "\udc80"])).map("".join))
def test_canonicalize_url_is_idempotent(link):
    if url := canonicalize_url(link, BASE_URL):
        assert canonicalize_url(url) == url
        assert url.isascii() and get_origin(url)[0] and get_host(url)


@given(st.lists(st.sampled_from(["/", "//", "a", "B", ".", "..", "~", "-", "http://a.org"]), max_size=8).map("".join))
def test_fast_path_equals_full_parse(link):
    assert canonicalize_url(link, BASE_URL) == canonicalize_url(f"{link}#", BASE_URL)


def test_links_are_extracted_from_all_element_types():
    html = """<head><base href="/de/"><link rel="next" href="two"><link rel="stylesheet" href="s">
    <meta http-equiv="Refresh" content="0; URL='start'"></head><iframe src="map"></iframe>
    <a href="k"><img alt="Kontakt"></a><a href="x"><b>Our</b>stores</a><a href="n">Nächste Seite »</a>
    <a href="mailto:a@example.org">Mail</a><a href="a.PDF?v=1">Menu</a><a>None</a>"""
    links = [
        (link.url.removeprefix("https://example.org/de/"), link.text, link.kind)
        for link in extract_links(Page(html, BASE_URL))
    ]
    assert links == [
        ("two", "", "next"),
        ("start", "", "frame"),
        ("map", "", "frame"),
        ("k", "Kontakt", "link"),
        ("x", "Our stores", "link"),
        ("n", "Nächste Seite »", "next"),
    ]


@pytest.mark.parametrize(("content", "links"), [("NOINDEX, NOFOLLOW", 0), ("none", 0), ("max-image-preview:none", 1)])
def test_nofollow_directive_gives_no_links(content, links):
    assert (
        len(list(extract_links(Page(f'<meta name="robots" content="{content}"><a href="/a">A</a>', BASE_URL)))) == links
    )


@pytest.mark.parametrize(
    "body",
    [
        b"<urlset><url><loc>\n https://example.org/a?x=1&amp;region=2 </loc><image:loc>https://example.org/i</image:loc>",
        b"<sm:urlset><sm:url><sm:loc><![CDATA[https://example.org/a?x=1&region=2]]></sm:loc></sm:url></sm:urlset>",
        b"\xef\xbb\xbfhttps://example.org/a?x=1&region=2\r\n\r\nhttps://example.org/menu.pdf\r\n",
        gzip.compress(b"https://example.org/a?x=1&region=2", mtime=0),
    ],
)
def test_sitemap_formats(body):
    assert list(extract_sitemap_links(body, BASE_URL)) == [Link("https://example.org/a?x=1&region=2", kind="listed")]


def rank_link(text, path="/x"):
    return AddressesFirst().rank(Link(f"https://example.org{path}", text), FrontierEntry(Link(BASE_URL), SEED_RANK))


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("So finden Sie uns", "/x"),
        ("ÜBER UNS", "/x"),
        ("", "/ueber-uns/"),
        ("Mehr", "/?page=contact"),
        ("Où nous trouver", "/x"),
    ],
)
def test_keyword_links_are_promising(text, path):
    assert rank_link(text, path) >= MIN_PROMISING_RANK > rank_link("Summer recipes")


def test_keyword_in_long_headline_is_not_promising():
    assert rank_link("Why we lost contact with our oldest supplier last year", "/blog/1") < MIN_PROMISING_RANK


def test_action_links_are_skipped_but_similar_place_names_are_not():
    assert [rank_link("Log out"), rank_link("Go", "/cart/"), rank_link("Buy", "/?add-to-cart=1")] == [None] * 3
    assert rank_link("Print Shop", "/feed-store") is not None


@pytest.mark.parametrize("url", ["/store/{}", "/?id={}", "/us/new-york/new-york/{}", "/stores/2010/{}-main-st"])
def test_large_site_is_not_a_trap(url):
    traps = TrapDetector()
    assert not any(traps.is_trap("https://example.org" + url.format(number)) for number in range(100, 2100))
