"""Store lists in scripts that are not plain objects."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from mia.extraction.page import Page
from mia.extraction.structured.places import has_structured_places, structured_places

NUXT_SCRIPT = '<script id="__NUXT_DATA__" type="application/json">{}</script>'


def test_visitor_address_in_nuxt_table_is_ignored():
    table = [{"customer": 1, "store": 4}, {"address": 2, "name": 3}, "9 Elm St, Akron, OH 44308", "Buyer"]
    table += [{"address": 5, "name": 6}, "12 Oak St, Akron, OH 44308", "Oak Tools"]
    page = Page(NUXT_SCRIPT.format(json.dumps(table, separators=(",", ":"))))
    assert has_structured_places(page)
    assert [record.place.name for record in structured_places(page)] == ["Oak Tools"]


def test_nuxt_table_with_repeated_references_does_not_expand_exponentially():
    table = [{"address": 1}, *([number + 1] * 9 for number in range(1, 80)), [0]]
    assert structured_places(Page(NUXT_SCRIPT.format(json.dumps(table, separators=(",", ":"))))) == []


def test_array_rows_in_scripts_require_coordinates():
    row = '<script>var rows = [["Oak Tools", "12 Oak St, Akron, OH 44308"{}]];</script>'
    assert structured_places(Page(row.format(""))) == []
    page_with_coordinates = Page(row.format(", 41.0812, -81.5191"))
    assert has_structured_places(page_with_coordinates)
    assert [(record.place.lat, record.place.lon) for record in structured_places(page_with_coordinates)] == [
        (41.0812, -81.5191)
    ]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*'[]{}(),:"\\a1', '"address":', '"ab"', "1.2345", "[["]), max_size=25).map("".join))
def test_malformed_script_gives_no_places(text):
    for html in (
        NUXT_SCRIPT.format(text),
        f'<script>window.__NUXT__=(function(a){{x={{address:"x"}};{text}</script>',
        text,
    ):
        assert structured_places(Page(html)) == []
