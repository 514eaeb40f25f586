"""A table is written, worked on as in a spreadsheet, and refreshed."""

import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from mia.agents.jobs import Collected
from mia.config.errors import UsageError
from mia.extraction.records import Place
from mia.frontends.collect.columns import get_builtin_column, get_table_columns
from mia.frontends.collect.merge import merge_rows
from mia.frontends.collect.previous_table import PreviousTable, read_previous_table
from mia.frontends.collect.report import SiteResult, build_report_row, remove_duplicate_places
from mia.frontends.collect.site_list import ListedSite
from mia.frontends.collect.table import convert_cell_types
from mia.frontends.io.formats import encode_file
from mia.frontends.io.writers import Sheet
from mia.knowledge.geo import Point
from tests.search.extracts import Extract

SITE = ListedSite("www.baker.example", "baker.example", 2, {"Client": "007"})
SHOP = Place(
    name="Bäckerei Süd",
    street="Lindenstraße 4",
    postcode="01067",
    city="Dresden",
    country="DE",
    phone="0351 490001",
    phone_e164="+49351490001",
    lat=51.06,
    lon=13.721,
    precision="postcode",
    role="location",
    confidence=0.9,
    url="https://baker.example/shops",
)
OTHER = replace(SHOP, street="Erlenweg 9", phone="0351 490002", phone_e164="+49351490002")


def build_rows(*places, previous=None, outcome="complete", site=SITE):
    result = SiteResult(site, Collected(1, outcome, places=places), "2026-03-04")
    return [cells for cells, _ in merge_rows([result], previous or PreviousTable())]


def encode_rows(rows, format):
    added = dict.fromkeys(name for row in rows for name in row if not get_builtin_column(name) and name != "Client")
    columns = get_table_columns(["Client"], list(added), with_status=True)
    return encode_file(format, Sheet("places", columns, [convert_cell_types(row, columns) for row in rows]))


@pytest.fixture(scope="module")
def round_trip(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tables")

    def round_trip(rows, format="csv", **edits):
        """The table read back, with these cells of its first row replaced."""
        path = directory / f"last.{format}"
        path.write_bytes(encode_rows([rows[0] | edits, *rows[1:]], format))
        return read_previous_table(path)

    return round_trip


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl", "geojson"])
@given(name=st.text("=+-@'\"\t\n;, 01.eäß\x00\u2028", max_size=6))
def test_an_untouched_table_is_unchanged(round_trip, format, name):
    place = replace(SHOP, name=name)
    first = build_rows(place)
    previous = round_trip(first, format)
    assert not previous.rows[0].corrected_columns
    assert build_rows(place, previous=previous) == [first[0] | {"status": "unchanged", "changes": ""}]


@pytest.mark.parametrize(
    "reformatted",
    [
        {"postcode": "1067", "phone_e164": "49351490001", "Client": "7"},
        {"lat": "51,06", "lon": "13721", "confidence": "0,90"},
        {"date": "04.03.2026"},
        {"date": "3/4/26"},
        {"date": "46085"},
    ],
)
@pytest.mark.parametrize(("outcome", "places"), [("complete", [SHOP]), ("failed", [])])
def test_reformatted_values_are_restored(round_trip, reformatted, outcome, places):
    [first] = build_rows(SHOP)
    [row] = build_rows(*places, previous=round_trip([first], **reformatted), outcome=outcome)
    assert {name: row[name] for name in reformatted} == {name: first[name] for name in reformatted}
    assert row["status"] == ("unchanged" if places else "unchecked")


def test_accounting_format_of_negative_number_is_restored(round_trip):
    rows = build_rows(replace(SHOP, lat=-33.45, lon=-70.66))
    [row] = round_trip(rows, lat="(33.45)", lon="70,66-").rows
    assert (row.cells["lat"], row.cells["lon"], row.corrected_columns) == ("-33.45", "-70.66", frozenset())


def test_total_row_is_not_a_place(round_trip):
    rows = [*build_rows(SHOP), {"id": "Total", "lat": "51.06"}, {"name": "Total", "street": "Am Tor 2"}]
    assert [row.cells["street"] for row in round_trip(rows).rows] == [SHOP.street, "Am Tor 2"]


@pytest.mark.parametrize("text", ["4,93515E+10", "#ERROR!", "#NAME?", "#WERT!", "Err:509"])
def test_rounded_number_or_error_code_is_no_correction(round_trip, text):
    [row] = build_rows(SHOP, previous=round_trip(build_rows(SHOP), phone_e164=text))
    assert (row["phone_e164"], row["status"]) == (SHOP.phone_e164, "unchanged")


def test_corrections_survive_repeated_refreshes(round_trip):
    edits = {"street": "Lindenstraße 40", "name": "", "email": "a@baker.example", "Note": "Call", "Client": "8"}
    rows = build_rows(SHOP, previous=round_trip(build_rows(SHOP), **edits))
    for outcome, places in [("blocked", []), ("complete", [SHOP]), ("complete", [SHOP])]:
        rows = build_rows(*places, previous=round_trip(rows), outcome=outcome)
        assert [{name: row[name] for name in edits} for row in rows] == [edits]
    assert rows[0]["status"] == "unchanged"


def test_site_change_to_corrected_cell_is_reported_once(round_trip):
    [row] = build_rows(SHOP, previous=round_trip(build_rows(SHOP), phone="0351 777777"))
    assert row["phone_e164"] == "+49351777777"
    moved = replace(SHOP, phone="0351 490009", phone_e164="+49351490009")
    [row] = build_rows(moved, previous=round_trip([row]))
    assert (row["phone"], row["phone_e164"]) == ("0351 777777", "+49351777777")
    assert row["changes"] == "phone: kept yours, the site now has 0351 490009"
    assert build_rows(moved, previous=round_trip([row]))[0]["status"] == "unchanged"


def test_a_corrected_town_moves_the_position(round_trip):
    [row] = build_rows(SHOP, previous=round_trip(build_rows(SHOP), postcode="56068", city="Koblenz"))
    assert round(float(row["lon"])) == 8
    assert build_rows(SHOP, previous=round_trip([row])) == [row]


def test_address_variant_keeps_its_id(round_trip):
    first = build_rows(SHOP)
    assert build_rows(replace(SHOP, street="Lindenstr. 4", name="Other"))[0]["id"] == first[0]["id"]
    [row] = build_rows(replace(SHOP, unit="Haus 2"), previous=round_trip(first))
    assert (row["id"], row["status"], row["changes"]) == (first[0]["id"], "changed", "unit: was empty")


@pytest.mark.parametrize("outcome", ["cut short", "blocked", "needs scripts", "no address", "failed"])
def test_only_a_complete_site_loses_places(round_trip, outcome):
    assert [row["status"] for row in build_rows(previous=round_trip(build_rows(SHOP)), outcome=outcome)] == [
        "unchecked"
    ]


def test_gone_place_stays_gone_until_it_reappears(round_trip):
    rows = build_rows(SHOP, previous=round_trip(build_rows(SHOP, OTHER)))
    assert [row["status"] for row in build_rows(previous=round_trip(rows), outcome="failed")] == ["unchecked", "gone"]
    assert [row["status"] for row in build_rows(SHOP, OTHER, previous=round_trip(rows))] == ["added", "unchanged"]


def test_loss_of_most_places_is_unchecked(round_trip):
    many = [replace(SHOP, street=f"Erlenweg {number}") for number in range(1, 20)]
    assert {row["status"] for row in build_rows(SHOP, previous=round_trip(build_rows(SHOP, *many)))[1:]} == {
        "unchecked"
    }


def test_user_rows_and_rows_of_unlisted_sites_are_retained(round_trip):
    [first] = build_rows(SHOP)
    [foreign] = build_rows(OTHER, site=ListedSite("other.example", "other.example", 3, {"Client": ""}))
    typed, copied = {"site": "baker.example", "street": "Am Markt 1"}, first | {"street": "Am Tor 2"}
    rows = build_rows(SHOP, previous=round_trip([copied, first, typed, foreign]))
    assert [(row["street"], row["status"]) for row in rows] == [
        (SHOP.street, "unchanged"),
        *((street, "unchecked") for street in ("Am Tor 2", "Am Markt 1", OTHER.street)),
    ]
    assert rows[0]["id"] == first["id"] and len({row["id"] for row in rows}) == 4


def test_an_old_domain_does_not_repeat_the_places_of_the_new_one():
    collected = Collected(1, "complete", places=(SHOP, OTHER), home="https://www.baker.example/")
    results = [
        SiteResult(site, collected, "2026-03-04") for site in (SITE, ListedSite("old.example", "old.example", 3, {}))
    ]
    new, old = map(build_report_row, remove_duplicate_places(results))
    assert (new["places"], new["detail"], old["places"]) == (2, "", 0)
    assert old["detail"].startswith("shares places with www.baker.example") and "redirects" in old["detail"]


def test_table_without_checksums_is_rejected(tmp_path):
    (tmp_path / "last.csv").write_text("id,site,name\np1,baker.example,Shop\n")
    with pytest.raises(UsageError, match="mia_stamp"):
        read_previous_table(tmp_path / "last.csv")


def test_each_format_keeps_text_as_text():
    rows = build_rows(replace(SHOP, name='=HYPERLINK("x")'))
    [line] = csv.DictReader(io.StringIO(encode_rows(rows, "csv").decode("utf-8-sig")))
    assert (line["name"], line["postcode"], line["lat"]) == ('\'=HYPERLINK("x")', "01067", "51.06")
    cells = {
        cell.value: cell.data_type for cell in openpyxl.load_workbook(io.BytesIO(encode_rows(rows, "xlsx"))).active[2]
    }
    assert (cells['=HYPERLINK("x")'], cells["01067"], cells[51.06]) == ("s", "s", "n")
    [feature] = json.loads(encode_rows(rows, "geojson"))["features"]
    assert (feature["geometry"]["coordinates"], feature["properties"]["postcode"]) == ([13.721, 51.06], "01067")


def test_second_shop_at_an_address_does_not_take_the_id_of_the_first(round_trip):
    [first] = build_rows(SHOP)
    new_shop = replace(OTHER, name="Aal", street=SHOP.street)
    added, unchanged = build_rows(new_shop, SHOP, previous=round_trip([first]))
    assert (unchanged["id"], unchanged["status"], added["status"]) == (first["id"], "unchanged", "added")
    assert added["id"] != first["id"]
    rows = build_rows(new_shop, previous=round_trip([added, unchanged]))
    assert [(row["id"], row["status"]) for row in rows] == [(added["id"], "unchanged"), (first["id"], "gone")]


def test_corrected_street_gets_house_position_from_region(round_trip, tmp_path):
    extract = Extract()
    extract.add_house(Point(51.0555, 13.7333), "Ahornweg", "2", "01067", "Dresden")
    extract.import_region(tmp_path)
    [row] = build_rows(SHOP, previous=round_trip(build_rows(SHOP), street="Ahornweg 2"))
    assert (row["lat"], row["lon"], row["precision"]) == ("51.0555", "13.7333", "house")
