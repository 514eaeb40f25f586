from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from mia.extraction.addresses.finder import find_addresses, get_country_code, parse_address
from mia.extraction.addresses.models import CountryHints
from mia.extraction.addresses.validator import AddressValidator
from mia.extraction.page import Page
from mia.extraction.patterns.matcher import get_matcher
from mia.knowledge.compiler.cache import get_knowledge_base


@pytest.fixture(autouse=True)
def home():
    """All tests share one data folder, so the knowledge base is opened once."""


def extract_address_parts(html, url=None):
    return [(a.street, a.postcode, a.city) for a in find_addresses(Page(html, url))]


@pytest.mark.parametrize(
    "text",
    [
        "Posted on March 5, 2019 Berlin news",
        "Order 12345 Shipped to you",
        "Section 5, 2020 Annual Report",
        "Page 3 of 12345 Results",
        "Top 10 Best Places, New York Times",
        "Chapter 7, 1984 London",
        "Price: $1,299 Main Street Bikes, Denver",
        "Tel. 030 12345 Berlin Mitte",
        "Amtsgericht Köln HRB 12345 Köln",
        "Halle 5, 10000 Besucher",
        "Im Jahr 2019 kamen 12000 Gäste",
        "2 Guys Walk Into A Bar, Chicago",
        "10 Wall Street Journal, New York",
        "via Twitter 5 London",
        "Catering 24, Hamburg",
        "Copyright 2019 Central Park, New York",
        "Round 2, 2022 Melbourne, Australia",
        "18 August 2025<br>Rum and its history",
        "2011 Nissan Versa<br>Seattle, WA<br>2009 Ford Focus",
        "Arno R. Miller 6 March 2006",
        "2001 PARK AVENUE CITY COUNCIL HEARING",
        "12 High Street<br>Read More",
        "Springfield, IL 62701",
    ],
)
def test_what_only_looks_like_an_address(text):
    assert extract_address_parts(f"<p>{text}") == []


def test_every_occurrence_is_found_in_order_with_its_offsets():
    page = Page("<p>At Via Roma 1, 00184 Roma or 12 Main St, Akron, OH 44308.<p>Via Roma 1, 00184 Roma")
    assert [page.text[a.start : a.end] for a in find_addresses(page)] == [
        "Via Roma 1, 00184 Roma",
        "12 Main St, Akron, OH 44308",
        "Via Roma 1, 00184 Roma",
    ]


def test_two_streets_share_one_town():
    assert extract_address_parts("<p>Marktplatz 2 und Löhrstraße 5, 56068 Koblenz") == [
        ("Marktplatz 2", "56068", "Koblenz"),
        ("Löhrstraße 5", "56068", "Koblenz"),
    ]
    assert extract_address_parts("<p>72 Oak St., Suite 3 &amp; 77 Elm St., Milwaukee, WI") == [
        ("72 Oak St.", None, "Milwaukee"),
        ("77 Elm St.", None, "Milwaukee"),
    ]
    assert extract_address_parts("<p>Marktplatz 2 und Umgebung") == []


def test_rows_with_the_town_first_are_not_paired_across_lines():
    assert extract_address_parts("<p>1010 Wien, Stubenring 1<br>8010 Graz, Herrengasse 2") == [
        ("Stubenring 1", "1010", "Wien"),
        ("Herrengasse 2", "8010", "Graz"),
    ]


def test_a_phone_column_does_not_part_street_and_town():
    table = "<table><tr><td>Zuidweg 38<td>Fax 0111 - 40 11 60<tr><td>4301 LB Zierikzee<td>"
    assert extract_address_parts(table) == [("Zuidweg 38", "4301 LB", "Zierikzee")]


def test_touching_spans_and_unseen_characters_hide_nothing():
    page = Page("<p><span>Shop</span><span>Löhr&shy;straße 5</span><span>56068</span><span>Koblenz</span><p>End")
    [address] = find_addresses(page)
    assert (address.street, address.postcode, address.city) == ("Löhrstraße 5", "56068", "Koblenz")
    assert page.text[address.start : address.end] == "Löhrstraße 5\n56068\nKoblenz"


@pytest.mark.parametrize(
    ("html", "url", "country"),
    [
        ("<p>{}", None, None),
        ("<p>{}", "https://example.at/", "AT"),
        ("<p>{}<p>+41 44 123 45 67", None, "CH"),
        ('<html lang="de-CH"><p>{}', "https://example.org/", "CH"),
        ("<p>{}, Österreich", "https://example.ch/", "AT"),
        ("<p>{}", "https://example.fr/", None),
    ],
)
def test_the_country_of_an_unknown_village_is_never_guessed(html, url, country):
    [address] = find_addresses(Page(html.format("Dorfstrasse 3, 4999 Kleinwinzig"), url))
    assert address.country == country


def test_a_plain_street_in_a_village_needs_its_layout_and_the_pages_country():
    html = "<p>Im Hause<br>Eckleinjarten 6<br>27999 Kleinwinzig<p>Ende"
    assert extract_address_parts(html, "https://example.de/") == [("Eckleinjarten 6", "27999", "Kleinwinzig")]
    assert extract_address_parts(html, "https://example.org/") == []


def test_only_full_addresses_are_sure():
    texts = ["Löhrstraße 5, 56068 Koblenz", "Löhrstraße 5, Koblenz", "Postfach 12, 56068 Koblenz"]
    assert [parse_address(text).sure for text in texts] == [True, False, False]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hauptstr 5 56068 koblenz", ("hauptstr 5", "56068", "koblenz")),
        ("Altstadt, 56068 Kleinwinzig", ("Altstadt", "56068", "Kleinwinzig")),
        ("Griswold, Detroit, MI 48226", ("Griswold", "48226", "Detroit")),
        ("Broadway,\n  New York, NY", ("Broadway", None, "New York")),
    ],
)
def test_generalised_patterns_accept_more(text, expected):
    address = parse_address(text, weak=True)
    assert (address.street, address.postcode, address.city) == expected
    assert parse_address(text) is None


@pytest.mark.parametrize("text", ["", "Add to cart", "Price 5, 1200 Items", "Smith, John", "Apotheke, 0261 123456"])
def test_generalised_patterns_do_not_accept_everything(text):
    assert parse_address(text, weak=True) is None


def test_the_callers_country_settles_a_tie():
    assert parse_address("Dorfstrasse 3, 4999 Kleinwinzig", country="CH").country == "CH"


def test_country_codes():
    names = ["Deutschland", "USA", "de", " united  kingdom ", "UK", "Japan", "Atlantis", ""]
    assert list(map(get_country_code, names)) == ["DE", "US", "DE", "GB", "GB", "JP", None, None]


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "piece",
    ["1 ", "Aa ", "1 Aa St ", "rue de la ", "Suite 1, ", "Aa, ", "12345 Aa\n", "1-", "A.", "Am Weg 1 ", "2º B, "],
)
def test_repetitive_text_is_read_to_its_end(piece):
    run = piece * 200
    page = Page(f"<pre>{run} 56068 {run} IL 62701 {run} SW1A 1AA {run}</pre><p>Tel.<p>Löhrstraße 5, 56068 Koblenz")
    assert find_addresses(page)[-1].street == "Löhrstraße 5"


WORDS = ["12", "5a", "Main", "St.", "Akron", "OH", "44308", "Hauptstraße", "Koblenz", "rue", "und", "in", "Tel.", "USA"]
SEPARATORS = [" ", ", ", "<br>", " (", ") ", "</span><span>", "&shy;", " - "]


@given(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(SEPARATORS)), min_size=20, max_size=80))
def test_addresses_lie_in_the_text_and_never_overlap(pieces):
    page = Page("<span>" + "".join(word + joint for word, joint in pieces))
    offsets = [offset for address in find_addresses(page) for offset in (address.start, address.end)]
    assert [0, *offsets, len(page.text)] == sorted([0, *offsets, len(page.text)])
    parse_address(page.text[:80], weak=True)


def test_a_stall_number_is_no_postcode_of_a_namesake_abroad():
    assert parse_address("Adlercenter, Stand 1200\nKoblenz", "de", weak=True) is None
    assert parse_address("Adlercenter Stand 1200\nKoblenz", "de", weak=True).street == "Adlercenter Stand 1200"
    assert parse_address("Adlercenter, 5322 Koblenz", weak=True).country == "CH"


@given(
    st.lists(
        st.sampled_from(["12 Oak Street", "112 Oak Street", "Suite 5", "Chicago, IL 60614", "USA", "Board meeting"]),
        max_size=30,
    ),
    st.sampled_from(["\n", ", "]),
)
def test_recognising_reprints_changes_nothing(parts, separator):
    knowledge, text = get_knowledge_base(), "\nAgenda\n".join([separator.join(parts)] * 3)
    find = partial(get_matcher(knowledge).find_records, text, AddressValidator(knowledge, CountryHints()))
    assert find(lambda address, span: replace(address, start=span[0], end=span[1])) == find()


@pytest.mark.parametrize(
    ("text", "street"),
    [
        ("Ecke Eschenhof / Lindentor\nKoblenz", "Ecke Eschenhof / Lindentor"),
        ("Ecke Eschenhof / Koblenz", "Ecke Eschenhof"),
    ],
)
def test_a_slash_joins_the_streets_of_a_corner(text, street):
    address = parse_address(text, "de", weak=True)
    assert (address.street, address.city) == (street, "Koblenz")
