import pytest
from hypothesis import given
from hypothesis import strategies as st

import mia
from mia.extraction.addresses.columns import transpose_address_grids
from mia.extraction.addresses.finder import find_addresses
from mia.extraction.page import Page


@pytest.fixture(autouse=True)
def home():
    """All tests share one data folder, so the knowledge base is opened once."""


def build_table(*rows):
    cells = ("".join(f"<td>{cell}</td>" for cell in row.split("|")) for row in rows)
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"


@pytest.mark.parametrize(
    "rows",
    [
        ["Löhrstraße 5|Poststraße 12", "56068 Koblenz|53111 Bonn"],
        ["Löhrstraße 5|Poststraße 12", "Koblenz|Bonn"],
        ["Unsere Filialen", "Löhrstraße 5||Poststraße 12", "56068 Koblenz||53111 Bonn"],
        ["Straße:|Löhrstraße 5|Poststraße 12", "Ort:|56068 Koblenz|53111 Bonn"],
        ["<b>Nord</b><br>Löhrstraße 5|<b>Süd</b><br>Poststraße 12", "56068 Koblenz|53111 Bonn"],
    ],
)
def test_each_street_keeps_the_town_below_it(rows):
    places = mia.extract(build_table(*rows))
    assert [(place.street, place.city) for place in places] == [("Löhrstraße 5", "Koblenz"), ("Poststraße 12", "Bonn")]


def test_names_and_phones_stay_in_their_columns():
    html = build_table(
        "Oak Tools Inc.|Elm Books LLC|Ash Cycles Inc.",
        "12 Oak Street|400 Elm Avenue|7 Ash Road",
        "Chicago, IL 60614|Evanston, IL 60201|Skokie, IL 60076",
        "(312) 555-0101|(847) 555-0102|(847) 555-0103",
    )
    assert [(place.name, place.street, place.postcode, place.phone) for place in mia.extract(html)] == [
        ("Oak Tools Inc.", "12 Oak Street", "60614", "(312) 555-0101"),
        ("Elm Books LLC", "400 Elm Avenue", "60201", "(847) 555-0102"),
        ("Ash Cycles Inc.", "7 Ash Road", "60076", "(847) 555-0103"),
    ]


@pytest.mark.parametrize(
    "rows",
    [
        ["Straße:|Löhrstraße 5", "Ort:|56068 Koblenz"],
        ["Linden-Apotheke|Löhrstraße 5", "56068 Koblenz|0261 12345"],
        ["Löhrstraße 5|56068 Koblenz", "Poststraße 12|53111 Bonn"],
        ["56068 Koblenz|Löhrstraße 5", "53111 Bonn|Poststraße 12", "50667 Köln|Domstraße 3"],
    ],
)
def test_other_tables_are_read_by_rows(rows):
    page = Page(build_table(*rows))
    addresses = find_addresses(page)
    assert addresses
    assert transpose_address_grids(page, addresses) is None


@given(st.lists(st.sampled_from(["Löhrstraße 5|Poststraße 12", "56068 Koblenz|53111 Bonn", "Filialen", "a|b|c"])))
def test_a_table_is_turned_once_and_loses_no_text(rows):
    page = Page(build_table(*rows))
    if turned := transpose_address_grids(page, find_addresses(page)):
        assert sorted(turned.text.splitlines()) == sorted(page.text.splitlines())
        assert transpose_address_grids(turned, find_addresses(turned)) is None


def test_a_grid_of_divs_is_read_by_column():
    rows = [("120 Maple Street", "48 Oak Avenue"), ("Chicago, IL 60614", "Denver, CO 80202")]
    html = "".join(f"<div><div>{left}</div><div>{right}</div></div>" for left, right in rows)
    places = mia.extract(html)
    assert [(place.street, place.city) for place in places] == [
        ("120 Maple Street", "Chicago"),
        ("48 Oak Avenue", "Denver"),
    ]
