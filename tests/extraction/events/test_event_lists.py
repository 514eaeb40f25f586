"""Lists of events: the title column, implied dates, time labels, moved events and feeds."""

from datetime import date

import pytest

import mia
from mia.config.errors import PageError
from mia.extraction.events.extractor import EventExtractor
from mia.extraction.page import Page
from mia.frontends.io.ical import format_vevent
from mia.knowledge.compiler.cache import get_knowledge_base

TODAY = date(2031, 3, 10)  # a Monday
TITLES = ("Print Fair", "Kite Day", "Late Film")


def extract_slots(html, *slots):
    records = EventExtractor(Page(html), get_knowledge_base("event"), TODAY).build_records()
    return [tuple(record.to_row()[slot] for slot in slots or ("title", "start")) for record in records]


def build_list(card):
    return "<h1>Events 2031</h1>" + "".join(
        f"<div>{card.format(day=day, title=title)}</div>" for day, title in enumerate(TITLES, 5)
    )


@pytest.mark.parametrize(
    "card",
    [
        "<h3>Concert</h3><p>{day} June</p><p>{title}</p>",
        "<p>{day} June</p><span class=badge>Only {day} seats</span> <span class=title>{title}</span>",
        "<p>{day} June</p><p>{title}</p><a href=/{day}>Reserve your seat</a>",
        "<p>{day} June</p><a class=artist>{title} <span class=support>+ Support: Band {day}</span></a>",
        "<h4 class=category>Series {day}</h4><h4>{title}</h4><p>{day} June</p>",
        "<p>{day} June</p><h3>{title}</h3><ul><li>Booking opens: 1 May 2031</ul>",
    ],
)
def test_title_is_the_varying_prominent_column(card):
    assert extract_slots(build_list(card)) == [(title, f"2031-06-0{day}") for day, title in enumerate(TITLES, 5)]


def test_adjacent_dates_in_a_card_share_its_title():
    card = "<div><h3>{}</h3><div>{}</div><p>Corn Hall</p></div>"
    cards = [("Print Fair", "<p>5 June, 7pm<p>6 June, 3pm"), ("Kite Day", "<p>8 June"), ("Late Film", "<p>9 June, 8pm")]
    assert extract_slots("<h1>Events 2031</h1>" + "".join(card.format(*each) for each in cards)) == [
        ("Print Fair", "2031-06-05T19:00"),
        ("Print Fair", "2031-06-06T15:00"),
        ("Kite Day", "2031-06-08"),
        ("Late Film", "2031-06-09T20:00"),
    ]


@pytest.mark.parametrize(
    ("language", "text", "starts"),
    [
        ("it", "giovedì 5 giugno 2031, ore 20.30", ["2031-06-05T20:30"]),
        ("pt", "5 de jun. de 2031 às 20h30", ["2031-06-05T20:30"]),
        ("pl", "5 listopada 2031, 19:00", ["2031-11-05T19:00"]),
        ("hr", "5. listopada 2031, 19:00", ["2031-10-05T19:00"]),
        ("ru", "5 июня 2031, 19:00", ["2031-06-05T19:00"]),
        ("hu", "2031. június 5. 19:00", ["2031-06-05T19:00"]),
        ("ja", "2031年6月5日 19:00", ["2031-06-05T19:00"]),
        ("en", "5 out of 10, 19:00", []),
        ("en", "June 5, 12 & 19, 2031", ["2031-06-05", "2031-06-12", "2031-06-19"]),
        ("en", "5 and 7 June 2031, 8pm", ["2031-06-05T20:00", "2031-06-07T20:00"]),
        ("en", "5 June 2031<br>Doors 7pm / Show 8pm", ["2031-06-05T20:00"]),
        ("en", "5 June 2031, 7pm doors, 8pm show", ["2031-06-05T20:00"]),
        ("de", "5.6.2031, 20:00 Einlass 19:00", ["2031-06-05T20:00"]),
        ("de", "5.6.2031<br>Einlass: 19 Uhr", ["2031-06-05"]),
        ("en", "5 June 2031, postponed to 9 July 2031, 8pm", ["2031-07-09T20:00"]),
        ("en", "9 July 2031, 8pm (rescheduled from 5 June 2031)", ["2031-07-09T20:00"]),
        ("en", "5 June 2031, 7pm ET", ["2031-06-05T19:00-04:00"]),
        ("en", "5 June 2031, 19:00 (UTC+5:30)", ["2031-06-05T19:00+05:30"]),
    ],
)
def test_date_text_gives_expected_starts(language, text, starts):
    html = f"<html lang={language}><h1>Events</h1><ul><li><h3>Print Fair</h3><p>{text}</p></ul>"
    assert sorted(extract_slots(html, "title", "start", "cancelled")) == [
        ("Print Fair", start, False) for start in starts
    ]


def test_printed_time_zone_is_kept_in_icalendar():
    [(start,)] = extract_slots("<h1>Webinar</h1><p>5 June 2031, 7pm PDT</p>", "start")
    assert "DTSTART:20310606T020000Z" in format_vevent({"start": start, "lat": "52.5", "lon": "13.4"})


def test_month_grid_gives_only_days_with_a_title():
    titles = {1: "Print Fair", 12: "Kite Day", 33: "Late Film"}
    cells = [
        f"<td><div>{day}</div><a>{titles.get(index, '')}</a>" for index, day in enumerate([29, 30, *range(1, 32), 1, 2])
    ]
    rows = "".join(f"<tr>{''.join(cells[index : index + 7])}" for index in range(0, 35, 7))
    assert extract_slots(f"<h1>Events</h1><h2>May 2031</h2><table>{rows}</table>") == [
        ("Print Fair", "2031-04-30"),
        ("Kite Day", "2031-05-11"),
        ("Late Film", "2031-06-01"),
    ]


def test_filter_and_booking_form_are_not_events():
    controls = (
        "<ul class=filter><li>1 June 2031<li>1 July 2031</ul><form><label>Arrival 2 June 2031, 3pm</label></form>"
    )
    assert extract_slots(controls + build_list("<p>{day} June</p><h3>{title}</h3>"), "title") == [
        (title,) for title in TITLES
    ]


def test_weekly_event_is_listed_for_four_weeks():
    html = """<h1>What's on</h1><ul><li><h3>Pub Quiz</h3><p>Every Tuesday, 7 pm
    <li><h3>Shop</h3><p>Open every Friday, 9am</ul>"""
    assert extract_slots(html) == [("Pub Quiz", f"2031-{day}T19:00") for day in ("03-11", "03-18", "03-25", "04-01")]


def build_feed(*events):
    components = "".join(f"BEGIN:VEVENT\nUID:{index}\n{event}\nEND:VEVENT\n" for index, event in enumerate(events))
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{components}END:VCALENDAR\n".replace("\n", "\r\n")


def test_feed_gives_events_and_recurrences():
    feed = build_feed(
        "SUMMARY:Print <Fair>\nDTSTART;VALUE=DATE:20310605\nDTEND;VALUE=DATE:20310607\n"
        "LOCATION:Hof\\, Werftweg 3\\, 53111 Bonn",
        "SUMMARY:Choir\nDTSTART;TZID=Europe/Berlin:20310318T190000\nRRULE:FREQ=WEEKLY;COUNT=3\n"
        "EXDATE;TZID=Europe/Berlin:20310325T190000",
        "SUMMARY:No start",
    )
    assert extract_slots(feed, "title", "start", "end", "city") == [
        ("Print <Fair>", "2031-06-05", "2031-06-06", "Bonn"),
        ("Choir", "2031-03-18T19:00+01:00", None, None),
        ("Choir", "2031-04-01T19:00+02:00", None, None),
    ]


@pytest.mark.parametrize(
    ("feed", "message"),
    [
        (build_feed("DTSTART:20310318T190000\nRRULE:FREQ=SECONDLY"), "more often than daily"),
        (build_feed("DTSTART:20310318T190000\nRRULE:FREQ=DAILY;BYMINUTE=1,2,3"), "more often than daily"),
        ("BEGIN:VCALENDAR\r\nnot a property\r\n", "not valid iCalendar"),
    ],
)
def test_unsupported_feed_is_rejected(feed, message):
    with pytest.raises(PageError, match=message):
        mia.extract(feed, kind="event")


def test_date_heading_has_an_event_for_each_subheading():
    html = """<h1>Calendar 2031</h1><h2>June 6</h2><div><h3>Kite Day</h3></div><div><h3>Print Fair</h3><p>7pm</div>
    <h2>June 7</h2><div><h3>Late Film</h3></div><h2>June 8</h2><div><h3>Choir</h3></div>"""
    assert extract_slots(html) == [
        ("Kite Day", "2031-06-06"),
        ("Print Fair", "2031-06-06T19:00"),
        ("Late Film", "2031-06-07"),
        ("Choir", "2031-06-08"),
    ]


@pytest.mark.parametrize(
    "card",
    [
        "<p>6/1{day}<h2>{title}</h2><p>7:30p",
        "<p>1{day}<p>06<p>2031<h2>{title}</h2><p>19.30",
        "<p>1{day}.06<h2>{title}</h2>19h30",
    ],
)
def test_numeric_date_fields_are_parsed(card):
    assert extract_slots(build_list(card)) == [(title, f"2031-06-1{day}T19:30") for day, title in enumerate(TITLES, 5)]
