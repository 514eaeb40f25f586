"""Legends, validity periods, and the layouts in which stops stand outside a row header."""

from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mia.extraction.engine import read_page
from mia.extraction.page import Page
from mia.extraction.timetables.departures import list_next_departures
from mia.extraction.timetables.service_days import expand_days, format_days
from mia.knowledge.calendar_names import WEEKDAY_CODES

TABLE = "<table><tr><th>Marlow<th>Elm Park<tr><td>7:05*<td>7:20<tr><td>9:05<td>9:20</table>"


def extract_slots(html):
    return [record.slots for record in read_page(Page(f"<h1>Bus timetable</h1>{html}"), kind="timetable").records]


def list_departures(slots, start):
    return [f"{moment:%a %H:%M}" for moment, _ in list_next_departures(slots, start, lambda day: False)]


def test_legend_restricts_only_the_marked_trip():
    _, slots = extract_slots(f"<h2>Weekends</h2>{TABLE}<p>* Saturdays only</p>")
    assert (slots["days"], slots["footnotes"]) == ("Sa,Su", ["* Saturdays only"])
    assert list_departures(slots, datetime(2031, 3, 10)) == ["Sat 07:20", "Sat 09:20", "Sun 09:20"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Valid from 1 May to 27 October 2031", ("2031-05-01", "2031-10-27")),
        ("Gültig vom 14.12.2030 bis 12.06.2031", ("2030-12-14", "2031-06-12")),
        ("Effective June 5, 2031", ("2031-06-05", None)),
        ("Valid 1 November - 31 March", ("--11-01", "--03-31")),
        ("Valid 03/04/2031 - 05/06/2031", (None, None)),
        ("Roadworks 1 May - 3 May 2031", (None, None)),
    ],
)
def test_validity_period_is_parsed(text, expected):
    slots, _ = extract_slots(f"<p>{text}</p>{TABLE}")
    assert (slots["valid_from"], slots["valid_until"]) == expected


@pytest.mark.parametrize(
    ("period", "expected"),
    [
        (("2031-03-01", "2031-03-11"), ["Mon 09:00", "Tue 09:00"]),
        (("2031-03-17", None), ["Mon 09:00"]),
        (("--11-01", "--03-10"), ["Mon 09:00"]),
        (("--05-01", "--10-27"), []),
    ],
)
def test_no_departure_is_offered_outside_the_period(period, expected):
    slots = {"times": ["09:00"], "valid_from": period[0], "valid_until": period[1]}
    assert list_departures(slots, datetime(2031, 3, 10)) == expected


def test_excepted_days_are_subtracted():
    assert extract_slots(f"<h2>Daily except Sundays</h2>{TABLE}")[0]["days"] == "Mo-Sa"


@given(st.sets(st.sampled_from([*WEEKDAY_CODES, "PH"])))
def test_formatted_days_expand_to_the_same_codes(codes):
    assert expand_days(format_days(codes)) == codes


@pytest.mark.parametrize(
    "html",
    [
        "<table><tr><td>Markt<td>08 53<tr><td>Kirche<td>09 02<tr><td>Hafen<td>13 15</table>",
        "<table><tr><td>Markt<td>ab 8.53<tr><td>Kirche<td>ab 9.02<tr><td>Hafen<td>an 13.15</table>",
        "<table><tr><th>Stop<th>Arr.<th>Dep.<th>km<tr><td>Markt<td><td>8:53<td>0.00"
        "<tr><td>Kirche<td>9:00<td>9:02<td>2.50<tr><td>Hafen<td>13:15<td><td>9.10</table>",
        "<p>Markt (8:53) → Kirche (9:02) → Hafen (13:15)</p>",
        "<ul><li>8.53am Markt<li>9.02am Kirche<li>1.15pm Hafen</ul>",
        "<div><div><b>8:53</b><i>Markt</i></div><div><b>9:02</b><i>Kirche</i></div><div><b>13:15</b><i>Hafen</i></div></div>",
    ],
)
def test_single_trip_is_a_timetable(html):
    expected = [("Markt", ["08:53"]), ("Kirche", ["09:02"]), ("Hafen", ["13:15"])]
    assert [(slots["stop"], slots["times"]) for slots in extract_slots(html)] == expected


def build_table(*rows):
    return "<table>" + "".join("<tr><td>" + row.replace("|", "<td>") for row in rows) + "</table>"


@pytest.mark.parametrize(
    "html",
    [
        build_table("Leave Markt|Leave Hafen", "Morning", "7:00|8:00", "Afternoon", "4:00|5:00"),
        build_table("Route|Times", "Markt to Hafen|7 am and 4 pm", "Hafen to Markt|8 am, 5 pm"),
        build_table(
            "Time|Route",
            "7:00 - 7:45|Markt → Hafen",
            "8:00|Hafen → Markt",
            "16:00|Markt → Hafen",
            "17:00|Hafen → Markt",
        ),
        "<p>Departure from Markt: 0700, 1600<p>Departure from Hafen: 0800, 1700",
        "<h3>From Markt</h3><ul><li>7:00 am<li>4:00 pm</ul><h3>From Hafen</h3><ul><li>8:00 am<li>5:00 pm</ul>",
    ],
)
def test_both_directions_are_parsed(html):
    assert [(slots["stop"], slots["direction"], slots["times"]) for slots in extract_slots(html)] == [
        ("Markt", "Hafen", ["07:00", "16:00"]),
        ("Hafen", "Markt", ["08:00", "17:00"]),
    ]


def test_round_trip_is_split_where_it_turns():
    html = build_table(
        "Vessel|Markt dep|Hafen arr|Hafen dep|Markt arr", "Heron|0730|0820|0845|0935", "Tern|1000|1050|1105|1155"
    )
    assert [(slots["stop"], slots["direction"], slots["times"][0]) for slots in extract_slots(html)] == [
        ("Markt", "Hafen", "07:30"),
        ("Hafen", "Hafen", "08:20"),
        ("Hafen", "Markt", "08:45"),
        ("Markt", "Markt", "09:35"),
    ]


def test_note_in_a_cell_restricts_its_departure():
    [slots] = extract_slots("<h2>Weekends</h2>" + build_table("Markt|7:00 Saturdays only|8:00|9:00"))
    assert [each for each in list_departures(slots, datetime(2031, 3, 10)) if "07:" in each] == ["Sat 07:00"]
