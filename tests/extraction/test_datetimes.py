from datetime import date, datetime, time

import pytest

import mia
from mia.extraction.datetimes import expand_year, parse_iso_datetime, parse_month_name, to_24_hour
from mia.extraction.hours.finder import find_hours
from mia.knowledge.calendar_names import WEEKDAY_CODES, iter_calendar_names
from mia.knowledge.resources import load_lexicon

RULE_LANGUAGES = ["en", "de", "fr", "nl"]


def test_to_24_hour_inverts_12_hour_format():
    for hour in range(24):
        assert to_24_hour(int(f"{time(hour):%I}"), "am" if hour < 12 else "P.M.") == hour


@pytest.mark.parametrize("meridiem", [None, "", "am", "pm"])
def test_hour_above_12_ignores_meridiem(meridiem):
    assert to_24_hour(17, meridiem) == 17


def test_expand_year_agrees_with_strptime():
    for year in range(100):
        assert expand_year(year) == datetime.strptime(f"{year:02}", "%y").year
    assert expand_year(1905) == 1905


@pytest.mark.parametrize(
    ("word", "expected"), [("March", 3), ("mrz", 3), ("sept", 9), ("diciembre", 12), ("jui", None), ("de", None)]
)
def test_parse_month_name_requires_unique_prefix(word, expected):
    assert parse_month_name(word) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [("2027-06-05", date(2027, 6, 5)), ("2027-06-05T19:00", datetime(2027, 6, 5, 19))]
    + [(value, None) for value in ("2027-02-30", "0001-01-01", "soon", None, 5)],
)
def test_parse_iso_datetime(value, expected):
    assert parse_iso_datetime(value) == expected


def test_calendar_arrays_have_one_item_per_month_or_weekday():
    for forms in load_lexicon("calendar").values():
        for form, items in forms.items():
            assert len(items) == (12 if form.startswith("month") else 7), form


@pytest.mark.parametrize("language", RULE_LANGUAGES)
def test_events_and_slot_types_parse_every_month_name(language):
    for index, name in iter_calendar_names(["months", "month_abbreviations"], [language]):
        [event] = mia.extract(f"<h1>Concert</h1><p>15 {name} 2099, 19:00</p>", kind="event")
        assert event["start"] == f"2099-{index + 1:02}-15T19:00"
        assert parse_month_name(name) == index + 1


@pytest.mark.parametrize("language", RULE_LANGUAGES)
def test_hours_and_timetables_parse_every_weekday_name(language):
    for index, name in iter_calendar_names(["weekdays", "weekday_plurals"], [language]):
        [span] = find_hours(f"Opening hours: {name} 09:00-17:00")
        assert span.value == f"{WEEKDAY_CODES[index]} 09:00-17:00"
        page = f"<h2>Bus route 5, {name}</h2><p>Mill Lane: 06:10 06:40 07:10</p>"
        assert [row["days"] for row in mia.extract(page, kind="timetable")] == [WEEKDAY_CODES[index]]
