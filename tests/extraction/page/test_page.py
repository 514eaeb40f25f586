import lxml.html
import parsel
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mia.config.errors import PageError
from mia.extraction.page import Page, get_site_host


def test_text_has_a_line_for_each_block():
    page = Page("<title>t</title><div>One <b>bold</b>\n word<br>two</div><script>x</script><p>three")
    assert page.text == "One bold word\ntwo\nthree"


def test_preformatted_lines_stay_lines():
    assert Page("<p>a<pre>one  <b>line</b>\ntwo</pre>b").text == "a\none line\ntwo\nb"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<span>3511 AB Utrecht</span><a>Route</a>", "3511 AB Utrecht\nRoute"),
        ("<b>Morada</b>Rua Nova", "Morada Rua Nova"),
        ("<span>12</span><span>Main St</span>", "12 Main St"),
        ("Tel.<a>0221 4710101</a>", "Tel. 0221 4710101"),
        ("<b>Mail</b><a>info@example.org</a>", "Mail\ninfo@example.org"),
        ("<span>Улица</span><span>Москва</span>", "Улица\nМосква"),
        ("<span>住所</span><span>東京都港区</span>", "住所 東京都港区"),
        ("<span>W</span><span>ORD</span> <b>D</b>rop cap", "WORD Drop cap"),
        ("19.<span>99</span> 9:<b>30</b> 1<sup>st</sup> Den<b>tal</b>", "19.99 9:30 1st Dental"),
        ("sof&shy;t\u200b end", "soft end"),
    ],
)
def test_inline_elements_are_separated_as_a_reader_sees_them(html, expected):
    assert Page(html).text == expected


def test_bytes_are_decoded_as_declared():
    assert Page('<meta charset="latin-1"><p>Straße'.encode("latin-1")).text == "Straße"
    assert Page("<p>Straße".encode("latin-1"), content_type="text/html; charset=iso-8859-1").text == "Straße"


def test_text_after_the_closing_tag_is_kept():
    assert Page("<html><body><p>in</p></body></html><p>after</p>").text == "in\nafter"


def test_thousands_of_unclosed_tags_lose_no_text():
    page = Page("".join(f"<div><b a:b='1' {{x}}=2>row {n}</b><o:p>\x0b</o:p>" for n in range(3000)) + "<p>end")
    assert page.text.split("\n")[-1] == "end"
    assert [b.text for b in page.root.iter("b")] == [f"row {n}" for n in range(3000)]


def test_a_huge_script_does_not_hide_what_follows():
    assert Page("<script>" + "x" * 11_000_000 + "</script><p>after").text == "after"


def test_limits_are_named():
    with pytest.raises(PageError, match="deeper than the limit of 20,000"):
        Page("<div>" * 100_000).root  # noqa: B018
    with pytest.raises(PageError, match="limit of 32 MB"):
        Page(b" " * 33 * 1024 * 1024)


@pytest.mark.parametrize("make", [lxml.html.fromstring, lambda html: parsel.Selector(text=html)])
def test_a_tree_is_a_page(make):
    assert Page.from_source(make("<div><p>a</p><p>ä</p></div>")).text == "a\nä"


def test_links_follow_the_base_element():
    assert Page('<base href="/shop/"><p>x', "https://example.org/a/b").resolve_url("c") == "https://example.org/shop/c"


def test_sites():
    assert [get_site_host(url) for url in ("https://WWW.Example.org/a", "http://127.0.0.1:81/", "file:///a", None)] == [
        "example.org",
        "127.0.0.1:81",
        None,
        None,
    ]


@given(st.binary() | st.text())
def test_anything_parses(source):
    assert Page(source).root.tag == "html"


def test_what_follows_the_title_is_shown_where_the_body_tag_is_left_out():
    assert Page("<title>Shop</title><header>Call us</header><main>Open</main><p>Daily").text == "Call us\nOpen\nDaily"


def test_words_are_found_in_the_source_whatever_its_encoding():
    page = Page('<meta charset="latin-1"><p>Straße, straße</p>'.encode("latin-1"))
    assert [page.utf8[at - 1 : at] for at in page.find_offsets("traße")] == [b"S", b"s"]
    assert page.contains("Straße")
    assert not page.contains("Weg")
    assert not Page(b"").contains("Weg")
