"""Timetables in their usual forms."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mia

BY_STOP = [
    ["Stop", "", "", ""],
    ["Market Square", "06:10", "06:40", "07:10"],
    ["Mill Lane", "06:14", "–", "07:14"],
    ["Harbour", "06:25", "06:55", "07:25"],
]


def build_table(rows, caption=""):
    cells = "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows)
    return f"<table><caption>{caption}</caption>{cells}</table>"


def extract_summaries(html):
    rows = mia.extract(html, kind="timetable")
    return [(row["stop"], row["line"], row["direction"], row["days"], " ".join(row["times"])) for row in rows]


@pytest.mark.parametrize(
    "rows", [BY_STOP, list(zip(*BY_STOP, strict=True)), BY_STOP[1:]], ids=["rows", "columns", "bare"]
)
def test_transposed_table_gives_same_records(rows):
    assert extract_summaries(build_table(rows, "Route 5 to Harbour, Monday to Friday")) == [
        ("Market Square", "5", "Harbour", "Mo-Fr", "06:10 06:40 07:10"),
        ("Mill Lane", "5", "Harbour", "Mo-Fr", "06:14 07:14"),
        ("Harbour", "5", "Harbour", "Mo-Fr", "06:25 06:55 07:25"),
    ]


def test_each_table_has_its_own_direction_and_days():
    there, back = (
        [["Markt", "6.10", "7.10"], ["Hafen", "6.25", "7.25"]],
        [["Hafen", "8.00", "9.00"], ["Markt", "8.15", "9.15"]],
    )
    html = f"<h1>Fahrplan Linie 12A</h1><h2>Montag – Freitag</h2>{build_table(there)}{build_table(back)}"
    html += f"<h2>Sonn- und Feiertage</h2>{build_table(back)}"
    assert [row[:4] for row in extract_summaries(html)[::2]] == [
        ("Markt", "12A", "Hafen", "Mo-Fr"),
        ("Hafen", "12A", "Markt", "Mo-Fr"),
        ("Hafen", "12A", "Markt", "Su,PH"),
    ]


def test_columns_set_line_and_days_and_departures_override_arrivals():
    html = """<h1>Fahrplan</h1><table><tr><th colspan=2><th colspan=2>Mo-Fr<th>Samstag
    <tr><th colspan=2>Linie<th>3<th>4<th>3
    <tr><td>Trier Hbf<td>ab<td>6:00<td>6:30<td>8:00
    <tr><td rowspan=2>Weiher<td>an<td>6:10<td>6:40<td>8:10<tr><td>ab<td>6:12<td>6:42<td>8:12
    <tr><td>Schule<td>an<td>6:20<td>6:50<td>8:20</table>"""
    assert [row for row in extract_summaries(html) if row[0] == "Weiher"] == [
        ("Weiher", "3", "Schule", "Mo-Fr", "06:12"),
        ("Weiher", "4", "Schule", "Mo-Fr", "06:42"),
        ("Weiher", "3", "Schule", "Sa", "08:12"),
    ]
    assert mia.extract(html, kind="timetable")[0]["city"] == "Trier"


def test_hour_rows_are_parsed():
    rows = [["Std.", "Montag-Freitag", "Samstag"], ["22", "05 35", "20"], ["23", "05 35a", ""], ["0", "15", "20"]]
    assert extract_summaries(f"<h1>Haltestelle Am Weiher</h1><p>Linie 7 Richtung Nordpark</p>{build_table(rows)}") == [
        ("Am Weiher", "7", "Nordpark", "Mo-Fr", "22:05 22:35 23:05 23:35 a 00:15"),
        ("Am Weiher", "7", "Nordpark", "Sa", "22:20 00:20"),
    ]


def test_departure_board_is_parsed():
    rows = [
        ["Time", "Line", "Destination"],
        ["9:05", "X2", "Airport"],
        ["9:10", "14", "Zoo"],
        ["9:35", "X2", "Airport"],
    ]
    assert extract_summaries(f"<h1>Departures from Elm Street</h1>{build_table(rows)}") == [
        ("Elm Street", "X2", "Airport", None, "09:05 09:35"),
        ("Elm Street", "14", "Zoo", None, "09:10"),
    ]


def test_line_rows_are_parsed():
    rows = [["Line 5 to Zoo", "7:10", "7:40"], ["Line 8 to Airport", "7:05", "7:35"]]
    assert extract_summaries(f"<h1>Stop: Elm Street</h1>{build_table(rows)}") == [
        ("Elm Street", "5", "Zoo", None, "07:10 07:40"),
        ("Elm Street", "8", "Airport", None, "07:05 07:35"),
    ]


def test_departure_and_arrival_headers_are_parsed():
    rows = [["Departs Campus", "Arrives Depot"], ["8:00am", "8:20am"], ["9:00am", "9:20am"]]
    assert [row[:3] for row in extract_summaries(build_table(rows, "Shuttle"))] == [
        ("Campus", None, "Depot"),
        ("Depot", None, "Depot"),
    ]


def test_header_row_changes_service_days():
    rows = [["Service No.", "X5", "X5"], ["Mill Lane", "0600", "0700"], ["Harbour", "0635", "0735"], ["Saturdays"]]
    html = build_table([*rows, ["Mill Lane", "0800", "1000"]], "Mondays to Fridays except public holidays")
    assert extract_summaries(html)[::2] == [
        ("Mill Lane", "X5", "Harbour", "Mo-Fr", "06:00 07:00"),
        ("Mill Lane", "X5", None, "Sa", "08:00 10:00"),
    ]


def test_service_day_columns_are_parsed():
    rows = [["Weekdays", "Saturday"], ["7:00 am", "9:00 am"], ["12:30 pm", "4:15 PM"]]
    assert extract_summaries(f"<h1>Ferry timetable</h1><h2>From Gull Pier to Long Rock</h2>{build_table(rows)}") == [
        ("Gull Pier", None, "Long Rock", "Mo-Fr", "07:00 12:30"),
        ("Gull Pier", None, "Long Rock", "Sa", "09:00 16:15"),
    ]


@pytest.mark.parametrize(
    ("cells", "times"),
    [
        (["11:35", "12:35", "1:05", "2:05"], "11:35 12:35 13:05 14:05"),
        (["0610", "0640", "1355"], "06:10 06:40 13:55"),
        (["11:30p", "12:05a", "12:35a"], "23:30 00:05 00:35"),
        (["23:35", "00:05", "01:05"], "23:35 00:05 01:05"),
        (["6:00", "then every 20 minutes until", "7:00"], "06:00 06:20 06:40 07:00"),
        (["6:00, 6:30", "7:00*"], "06:00 06:30 07:00 *"),
    ],
)
def test_time_formats_are_normalized(cells, times):
    assert extract_summaries(build_table([["Mill Lane", *cells]], "Bus 9"))[0][-1] == times


@pytest.mark.parametrize("markup", ["<pre>{}\n{}</pre>", "<ul><li>{}<li>{}</ul>"])
def test_text_lines_are_parsed(markup):
    lines = markup.format("Market Square:  06:10  06:40", "Pier 2   06:25  06:55")
    assert extract_summaries(f"<h2>Bus 5, Saturdays</h2>{lines}") == [
        ("Market Square", "5", "Pier 2", "Sa", "06:10 06:40"),
        ("Pier 2", "5", "Pier 2", "Sa", "06:25 06:55"),
    ]


@pytest.mark.parametrize(
    "html",
    [
        "<h1>Bus depot</h1><h2>Opening hours</h2>"
        + build_table([["Monday", "9:00", "17:00"], ["Tuesday", "9:00", "17:00"]]),
        "<h1>Cinema</h1>" + build_table([["Night Train Home", "18:00", "20:30"], ["Salt", "17:00", "21:00"]]),
        "<h1>Bus fares</h1>" + build_table([["Single", "2.50", "1.20"], ["Return", "4.50", "2.20"]]),
        "<h1>Bus passengers</h1>" + build_table([["Year", "2019", "2020", "2021"], ["Riders", "1250", "1107", "1410"]]),
    ],
    ids=["opening hours", "films", "fares", "figures"],
)
def test_unrelated_tables_are_rejected(html):
    assert extract_summaries(html) == []


CELLS = [
    "",
    "Markt",
    "ab",
    "an",
    "6:10",
    "23:59",
    "05 35",
    "7",
    "Mo-Fr",
    "Linie",
    "Time",
    "alle 1 Min",
    "<td colspan=3>",
]


@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=6), max_size=6))
def test_random_tables_give_valid_times(rows):
    for row in mia.extract(build_table(rows, "Fahrplan Linie 1"), kind="timetable"):
        assert row["times"] and all(time[:5] <= "23:59" for time in row["times"])


def test_stop_named_station_and_shuttle_directions_are_parsed():
    def routes(rows):
        found = mia.extract(f"<h1>Fahrplan</h1><table>{rows}</table>", kind="timetable")
        return [(row["stop"], row["direction"]) for row in found]

    assert routes("<tr><td>Kirche<td>6:15<td>7:15<tr><td>Bahnhof<td>6:30<td>7:30")[0] == ("Kirche", "Bahnhof")
    assert routes("<tr><td>ab Au<td>6:15<td>7:15<tr><td>ab Bach<td>6:30<td>7:30") == [("Au", "Bach"), ("Bach", "Au")]
