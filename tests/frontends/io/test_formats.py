import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mia.config.errors import UsageError
from mia.extraction.records import Place, Record
from mia.frontends.io.formats import STREAMED_FORMATS, render_rows

BAKERY = Record(
    Place(
        name="Crust, Crumb; Co",
        street="12 Elm St",
        city="Springfield",
        region="IL",
        postcode="62701",
        phone="(217) 555-0142",
        phone_e164="+12175550142",
        website="https://example.org/a b",
        lat=39.8,
        lon=-89.65,
    )
).to_row()


def render_text(rows, format, columns=None):
    return "".join(render_rows(rows, format, columns))


def round_trip_csv(rows, columns=None):
    return list(csv.DictReader(io.StringIO(render_text(rows, "csv", columns), newline="")))


@pytest.mark.parametrize("format", STREAMED_FORMATS)
def test_rows_are_written_before_the_next_is_taken(format):
    def rows():
        yield BAKERY | {"start": "2027-06-05"}
        raise AssertionError("read ahead")

    pieces = render_rows(rows(), format)
    assert "Elm St" in next(pieces) + next(pieces)


@pytest.mark.parametrize("value", ["=1+1", "+SUM(A1)", "-2+3", "@A1", "\t=1", " =1", "+1+cmd|' /C x'!A0", "＝1"])
def test_a_formula_stays_text(value):
    assert round_trip_csv([{value: value}]) == [{f"'{value}": f"'{value}"}]


@pytest.mark.parametrize("value", ["+49 261 12345-0", "+12175550142", "+1 (217) 555-0142", -89.65, "-12,50", -1e-07])
def test_phones_and_negative_numbers_stay_usable(value):
    assert round_trip_csv([{"value": value}]) == [{"value": str(value)}]


def test_csv_keeps_slots_that_the_first_row_lacks():
    rows = [{"title": "Tides"}, {"title": "Dunes", "authors": ["Reed", "Moss"]}]
    expected = [{"title": "Tides", "authors": ""}, {"title": "Dunes", "authors": "Reed | Moss"}]
    assert round_trip_csv(rows) == round_trip_csv(iter(rows), ["title", "authors"]) == expected
    with pytest.raises(ValueError, match="authors"):
        round_trip_csv(iter(rows))


def test_no_rows_are_still_a_valid_file():
    assert json.loads(render_text([], "geojson")) == {"type": "FeatureCollection", "features": []}
    assert render_text([], "csv", ["a", "b"]) == "a,b\r\n"
    assert render_text([], "csv") == render_text([], "jsonl") == render_text([], "vcard") == ""


def test_geojson_has_the_longitude_first_and_keeps_rows_without_a_position():
    with_position, without_position = json.loads(render_text([BAKERY, {"lat": "north"}], "geojson"))["features"]
    assert with_position["geometry"] == {"type": "Point", "coordinates": [-89.65, 39.8]}
    assert with_position["properties"] == BAKERY
    assert without_position["geometry"] is None


def test_vcard():
    assert render_text([BAKERY], "vcard").split("\r\n") == [
        "BEGIN:VCARD",
        "VERSION:3.0",
        r"FN:Crust\, Crumb\; Co",
        "N:;;;;",
        r"ORG:Crust\, Crumb\; Co",
        "ADR;TYPE=WORK:;;12 Elm St;Springfield;IL;62701;",
        "TEL;TYPE=WORK,VOICE:+12175550142",
        "GEO:39.8;-89.65",
        "URL:https://example.org/a%20b",
        "END:VCARD",
        "",
    ]


def test_vcard_has_web_links_only_and_notes_other_slots():
    card = render_text([{"title": "Tides", "price": 12.5, "website": "javascript:alert(1)"}], "vcard")
    assert "FN:Tides" in card
    assert "price: 12.5" in card
    assert "javascript" not in card


@given(st.text(max_size=200))
def test_text_cannot_inject_fields(text):
    row = {"name": text + "\r\nEND:VCARD\x1b[2J\x9b\u2028", "website": "https://example.org/\n" + text}
    row |= {"title": text + "\nEND:VEVENT", "start": "2027-06-05", "url": row["website"]}
    assert render_text([row], "ical").replace("\r\n ", "").splitlines().count("END:VEVENT") == 1
    [line] = render_text([row], "jsonl").splitlines()
    assert json.loads(line) == row
    assert len(round_trip_csv([row])) == 1
    card = render_text([row], "vcard")
    assert card.replace("\r\n ", "").splitlines().count("END:VCARD") == 1
    assert max(len(line.encode()) for line in card.split("\r\n")) <= 75
    assert not any({"\x1b", "\x9b"} & set(render_text([row], format)) for format in STREAMED_FORMATS)


@pytest.mark.parametrize(
    ("event", "lines"),
    [
        ({"start": "2027-06-05", "end": "2027-06-06"}, ["DTSTART;VALUE=DATE:20270605", "DTEND;VALUE=DATE:20270607"]),
        ({"start": "2027-06-05T19:00"}, ["DTSTART:20270605T190000"]),
        ({"start": "2027-06-05T19:00", "lat": 39.8, "lon": -89.65}, ["DTSTART:20270606T000000Z"]),
        (
            {"start": "2027-06-05T19:00+02:00", "end": "2027-06-06"},
            ["DTSTART:20270605T170000Z", "DTEND:20270606T220000Z"],
        ),
        ({"start": None, "end": "2027-06-06"}, ["DTSTART;VALUE=DATE:20270606", "DTEND;VALUE=DATE:20270607"]),
        ({"start": None}, []),
    ],
)
def test_a_calendar_has_days_or_times_in_utc_where_the_zone_is_known(event, lines):
    assert [
        line for line in render_text([event], "ical").split("\r\n") if line.startswith(("DTSTART", "DTEND"))
    ] == lines


def test_a_calendar_is_refused_for_places():
    with pytest.raises(UsageError, match="holds events"):
        render_text([BAKERY], "ical")


def test_only_csv_file_starts_with_byte_order_mark():
    assert "".join(render_rows([BAKERY], "csv", as_file=True)) == "\ufeff" + render_text([BAKERY], "csv")


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(UsageError, match="jsonl, csv"):
        render_text([], "xml")
