import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mia.extraction.page import Page
from mia.extraction.page.text import Span

LAYOUTS = {
    "list": ("<ul>", "<li><b>{0}</b><br>{1}<br>{2}</li>", "</ul>"),
    "table": ("<table><tr><th>Name<th>Street<th>Phone", "<tr><td>{0}<td>{1}<td>{2}", "</table>"),
    "cards": ("<main>", "<div class=card><h3>{0}</h3><div><p>{1}</p><p>{2}</p></div></div>", "</main>"),
    "siblings": ("<main><h2>Shops</h2>", "<h3>{0}</h3><p>{1}</p><p>{2}</p>", "</main>"),
    "plain paragraphs": ("<main>", "<p>{0}</p><p>{1}</p><p>{2}</p>", "</main>"),
    "definition list": ("<dl>", "<dt>{0}</dt><dd>{1}<br>{2}</dd>", "</dl>"),
    "line breaks": ("<p>", "<b>{0}</b><br>{1}<br>{2}<br><br>", "</p>"),
    "plain line breaks": ("<p>", "{0}<br>{1}<br>{2}<br><br>", "</p>"),
}


def make_rows(row_count):
    return [(f"Shop {chr(65 + index)}", f"{index + 1} Elm Street", f"555-01{index:02}") for index in range(row_count)]


def render_page(layout, rows):
    opening, row_template, closing = LAYOUTS[layout]
    body = "".join(row_template.format(*row) for row in rows)
    return Page(f"<nav><a>Home</a></nav>{opening}{body}{closing}<footer>Imprint</footer>")


def find_street_regions(page):
    return page.regions.find_regions([Span(*match.span()) for match in re.finditer(r"\d+ Elm Street", page.text)])


def get_texts(page, spans):
    return tuple(span and page.text[span.start : span.end] for span in spans)


@pytest.mark.parametrize("layout", LAYOUTS)
@given(row_count=st.integers(2, 12))
def test_each_record_has_its_own_fields_in_aligned_columns(layout, row_count):
    rows = make_rows(row_count)
    page = render_page(layout, rows)
    (region,) = find_street_regions(page)
    assert [get_texts(page, fields) for fields in region.fields] == rows
    assert [get_texts(page, column.cells) for column in region.columns] == list(zip(*rows, strict=True))


@pytest.mark.parametrize("layout", ["list", "table", "cards"])
def test_a_record_without_an_anchor_is_still_a_record(layout):
    rows = make_rows(5)
    rows[2] = ("Shop C", "Market Hall", "555-0102")
    page = render_page(layout, rows)
    (region,) = find_street_regions(page)
    assert [get_texts(page, fields) for fields in region.fields] == rows


def test_a_missing_field_leaves_a_gap_and_columns_have_headers():
    rows = make_rows(3)
    rows[1] = ("", "2 Elm Street", "555-0101")
    page = render_page("table", rows)
    (region,) = find_street_regions(page)
    assert [column.header for column in region.columns] == ["Name", "Street", "Phone"]
    assert get_texts(page, region.columns[0].cells) == ("Shop A", None, "Shop C")


def test_records_in_several_sections_have_their_headings():
    card = "<div class=card><h4>{0}</h4><p>{1}</p></div>".format
    rows = make_rows(4)
    page = Page(
        f"<h1>Shops</h1><section><h2>Ohio</h2><h3>Akron</h3>{card(*rows[0])}{card(*rows[1])}</section>"
        f"<section><h2>Utah</h2>{card(*rows[2])}{card(*rows[3])}</section>"
    )
    (region,) = find_street_regions(page)
    headings = [get_texts(page, region.get_headings(record_index)) for record_index in range(4)]
    assert headings == [("Akron", "Ohio", "Shops")] * 2 + [("Utah", "Shops")] * 2


def test_divisions_include_runs_of_siblings():
    rows = make_rows(3)
    page = render_page("siblings", rows)
    regions = map(page.regions.build_region, page.regions.iter_divisions())
    assert rows in [[get_texts(page, fields) for fields in region.fields] for region in regions]
