"""Which days a query means, and which events and departures lie in them."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mia.agents.protocol import Query
from mia.agents.query.resolver import resolve_query
from mia.agents.query.schedules import select_events, select_next_departures
from mia.config.errors import UsageError
from mia.config.settings import load_settings
from mia.extraction.events.periods import parse_period, split_period
from mia.extraction.records import Place, Record
from mia.store.hits import Hit

WEDNESDAY = datetime(2027, 6, 2, 12)
KOBLENZ = Place(lat=50.36, lon=7.59, country="DE")


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("today", "06-02 12", "06-03 00"),
        ("heute Abend", "06-02 17", "06-03 00"),
        ("this weekend", "06-05 00", "06-07 00"),
        ("am Wochenende", "06-05 00", "06-07 00"),
        ("next weekend", "06-12 00", "06-14 00"),
        ("on Monday", "06-07 00", "06-08 00"),
        ("next Wednesday", "06-09 00", "06-10 00"),
        ("this week", "06-02 12", "06-07 00"),
        ("next month", "07-01 00", "08-01 00"),
        ("on 5th june", "06-05 00", "06-06 00"),
        ("am 5.6.", "06-05 00", "06-06 00"),
        ("6/25/2027", "06-25 00", "06-26 00"),
        ("2027-05-01..2027-05-03", "05-01 00", "05-04 00"),
    ],
)
def test_parse_period(phrase, start, end):
    assert split_period(f"jazz {phrase} near me") == ("jazz near me", phrase)
    period = parse_period(phrase, WEDNESDAY)
    assert (f"{period.start:%m-%d %H}", f"{period.end:%m-%d %H}") == (start, end)


@given(st.text("0123456789./- jun", max_size=14) | st.sampled_from(["3/4/2027", "31.2.", "9999-12-31"]))
def test_any_text_is_parsed_or_refused(text):
    try:
        period = parse_period(text, WEDNESDAY)
    except UsageError:
        return
    assert period.end is None or (period.start < period.end and text != "3/4/2027")


@pytest.mark.parametrize(
    ("text", "kind", "topic", "when"),
    [
        ("Events near me this weekend", "event", "events", "this weekend"),
        ("what's on tonight", "event", "events", "tonight"),
        ("jazz tomorrow", "event", "jazz", "tomorrow"),
        ("jazz events Saturday", "event", "jazz", "Saturday"),
        ("nächste Abfahrten", "timetable", "departures", None),
        ("departures from Mill Lane", "timetable", "Mill Lane", None),
        ("Sunday roast", "place", "Sunday roast", None),
        ("concert hall", "place", "concert hall", None),
        ("pharmacy today", "place", "pharmacy", "today"),
    ],
)
def test_query_text_implies_kind_and_period(text, kind, topic, when):
    resolved = resolve_query(Query(text, lat=50.36, lon=7.59), load_settings())
    assert (resolved.query.kind, resolved.topic.name, resolved.query.when) == (kind, topic, when)


def get_time_labels(select_results, phrase, now, *slots):
    hits = [Hit(str(n), Record(KOBLENZ, "any", each), 1.0, 0.0, ()) for n, each in enumerate(slots)]
    return [
        each.when
        for each in select_results(hits, parse_period(phrase, now), now.replace(tzinfo=ZoneInfo("Europe/Berlin")))
    ]


def test_events_overlap_period_in_venue_time_zone():
    starts = ["2027-06-04T23:00", "2027-06-04T22:30+00:00", "2027-06-06", "2027-06-07T00:00", None]
    events = [*({"start": start} for start in starts), {"start": "2027-05-30", "end": "2027-06-05"}]
    assert get_time_labels(select_events, "weekend", WEDNESDAY, *events) == [
        "Sun 30 May – Sat 5 Jun",
        "Sat 5 Jun, 00:30",
        "Sun 6 Jun",
    ]


def test_event_without_start_is_labelled_with_end():
    assert get_time_labels(select_events, "weekend", WEDNESDAY, {"end": "2027-06-04"}, {"end": "2027-06-05"}) == [
        "until Sat 5 Jun"
    ]


def test_query_without_period_returns_events_that_have_not_ended():
    events = [{"start": start} for start in (None, "2027-06-02T09:00", "2027-06-02T11:00", "2028-01-01")]
    assert get_time_labels(select_events, None, WEDNESDAY, *events) == [
        "Wed 2 Jun, 11:00",
        "Sat 1 Jan 2028",
        "date unclear",
    ]


@pytest.mark.parametrize(
    ("now", "label"),
    [
        ("2027-06-02T06:10", "next 06:10, 23:40, Thu 00:10 a"),
        ("2027-06-05T00:05", "next 00:10 a, 09:00, Sun 09:00"),
        ("2027-06-06T10:00", "next Mon 06:10, 23:40, Tue 00:10 a"),
        ("2027-05-06T05:00", "next 09:00, Fri 06:10, 23:40 (public holiday, times may differ)"),
    ],
)
def test_next_departures(now, label):
    line = {"stop": "Markt", "line": "5", "direction": "Hafen"}
    services = [
        line | {"days": "Mo-Fr", "times": ["06:10", "23:40", "00:10 a"]},
        line | {"days": "Sa,Su", "times": ["09:00"]},
    ]
    arrivals = services[0] | {"stop": "Hafen"}
    assert get_time_labels(select_next_departures, None, datetime.fromisoformat(now), *services, arrivals) == [label]
