"""The page, the site, the store and `mia collect` agree on whether two records are one place."""

import json
from html import escape

import pytest
from msgspec.structs import replace

import mia
from mia.agents.crawl.place_index import SitePlaceIndex
from mia.extraction.records import Place, Record
from mia.extraction.results import ExtractionResult
from mia.frontends.collect.checksums import RowChecksum
from mia.frontends.collect.columns import PLACE_COLUMNS
from mia.frontends.collect.pairing import pair_rows
from mia.frontends.collect.previous_table import PreviousRow
from mia.frontends.collect.rows import CurrentRow
from mia.store import PageSnapshot, Store

AMERICAN = Place(name="Heron Cycles", city="Chicago", region="IL", postcode="60614", phone="312-555-0100")
GERMAN = Place(name="Kranich-Apotheke", city="Koblenz", postcode="56068", phone="0261 987610")
UNRELATED = [
    replace(AMERICAN, name="Juniper Dental", street="9 Cedar Road", phone="312-555-0170"),
    replace(AMERICAN, name="Falcon Bakery", street="77 Quarry Lane", phone="312-555-0180"),
]
OTHER_BUSINESS = {"name": "Café Wolke", "phone": "0261 987620"}
CASES = [
    (AMERICAN, "12 First Street", "12 1st St", {}, 1),
    (AMERICAN, "12 Elm Trail", "12 Elm Trl", {}, 1),
    (AMERICAN, "12 North Park Avenue", "12 N. Park Ave.", {}, 1),
    (GERMAN, "Mühlenstraße 5", "Muehlenstr. 5", {}, 1),
    (GERMAN, "Friedrich-Ebert-Ring 3", "Fr.-Ebert-Ring 3", {}, 1),
    (GERMAN, "Rizzastraße 44", "Rizzastraße 44-46", {}, 1),
    (GERMAN, "Uferstraße 17", "Uferstraße 17a", {}, 1),
    (GERMAN, "Uferstraße 17", "Uferstraße 17", {"phone": "0261 987620"}, 1),
    (GERMAN, "Uferstraße 17", "Uferstraße 17", OTHER_BUSINESS, 2),
    (GERMAN, "Uferstraße 17", "Uferstraße 17a", OTHER_BUSINESS, 2),
    (GERMAN, "Uferstraße 17a", "Uferstraße 17b", {}, 2),
    (GERMAN, "Uferstraße 17", "Uferstraße 19", {}, 2),
    (GERMAN, "Uferstraße 17", "Uferstraße 17", {"postcode": "53111", "city": "Bonn"}, 2),
    (AMERICAN, "12 Oak Street", "12 Oakland Street", {}, 2),
    (AMERICAN, "12 N Elm St", "12 S Elm St", {}, 2),
]


def render_list_item(place):
    locality = f"{place.city}, {place.region} {place.postcode}" if place.region else f"{place.postcode} {place.city}"
    return f"<li><h3>{escape(place.name)}</h3><p>{place.street}<br>{locality}</p><p>Tel. {place.phone}</p></li>"


def render_json_ld(place):
    address = {"streetAddress": place.street, "postalCode": place.postcode, "addressLocality": place.city}
    item = {"@type": "Store", "name": place.name, "telephone": place.phone, "address": address}
    return f'<script type="application/ld+json">{json.dumps(item)}</script>'


def count_in_page_text(places, _):
    return len(mia.extract(f"<ul>{''.join(map(render_list_item, [*places, *UNRELATED]))}</ul>")) - len(UNRELATED)


def count_in_structured_data(places, _):
    return len(mia.extract("".join(map(render_json_ld, places))))


def count_on_site(places, _):
    index = SitePlaceIndex()
    for place in places:
        index.add_page("", ExtractionResult((Record(place),)), False)
    return len(index.get_places())


def count_in_store(places, directory):
    with Store(directory / "store.sqlite") as store:
        for index, place in enumerate(places):
            store.save_pages([PageSnapshot(f"https://site{index}.example/", "web", [Record(place)])], index)
        return store.count_records()


def count_in_collect_table(places, _):
    """The rows have different ids and unrelated checksums, so only the matcher can pair them."""
    previous, current = ({column: getattr(place, column) or "" for column in PLACE_COLUMNS} for place in places)
    previous_row = PreviousRow(previous | {"id": "p1"}, RowChecksum.from_cells({"id": "p1"}), frozenset(), line=2)
    return 2 - len(pair_rows([CurrentRow("p2", current)], [previous_row]))


@pytest.mark.parametrize(
    "count_places",
    [count_in_page_text, count_in_structured_data, count_on_site, count_in_store, count_in_collect_table],
)
@pytest.mark.parametrize(("place", "first_street", "second_street", "second_fields", "expected_count"), CASES)
@pytest.mark.parametrize("order", [1, -1])
def test_levels_agree(count_places, place, first_street, second_street, second_fields, expected_count, order, tmp_path):
    places = [replace(place, street=first_street), replace(place, street=second_street, **second_fields)]
    assert count_places(places[::order], tmp_path) == expected_count
