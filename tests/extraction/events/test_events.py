"""Events on pages of many makes."""

import cProfile
import doctest
import json
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mia
from benchmarks.events import score_events
from mia.extraction.addresses.finder import find_addresses
from mia.extraction.engine import read_page
from mia.extraction.events.extractor import EventExtractor
from mia.extraction.page import Page
from mia.extraction.page.parser import parse_html
from mia.knowledge.compiler.cache import get_knowledge_base

TODAY = date(2031, 3, 10)


def extract_events(html, url=None):
    return [
        record.to_row()
        for record in EventExtractor(Page(html, url), get_knowledge_base("event"), TODAY).build_records()
    ]


def extract_slots(html, *slots):
    return [
        tuple(event[slot] for slot in slots or ("title", "start", "end", "venue")) for event in extract_events(html)
    ]


PAGES = {
    "cards": (
        """<h1>What's on</h1><div class=grid>
        <div class=card><span>Music</span><h3><a href=/1>Harbour Lights Quartet</a></h3><p>Sat 5 June 2027, 7.30pm</p>
          <p>Corn Hall</p><p>The quartet returns, as it promised on 3 May 2025, with a programme of new works.</p>
          <a>Book tickets</a></div>
        <div class=card><span>Talks</span><h3><a href=/2>Moths after Dark</a></h3><p>Tue 8 June 2027</p>
          <p>Doors 6pm, starts 7pm</p><p class=event-venue>The Old Pumphouse</p><a>Book tickets</a></div></div>""",
        [
            ("Harbour Lights Quartet", "2027-06-05T19:30", None, "Corn Hall"),
            ("Moths after Dark", "2027-06-08T19:00", None, "The Old Pumphouse"),
        ],
    ),
    "headings and paragraphs": (
        """<h1>Veranstaltungen</h1><h2>Herbst</h2>
        <h3>Orgelnacht</h3><p>Samstag, 2. Oktober 2027, 20 bis 22 Uhr</p><p>Ort: Alte Kirche</p>
        <h3>Lesung für Kinder</h3><p>So., 10.10.2027 | 15.30 Uhr | Stadtbücherei</p><p>Eintritt frei</p>
        <h3>Kürbismarkt</h3><p>22.–24. Oktober 2027 auf dem Marktplatz</p>""",
        [
            ("Orgelnacht", "2027-10-02T20:00", "2027-10-02T22:00", "Alte Kirche"),
            ("Lesung für Kinder", "2027-10-10T15:30", None, "Stadtbücherei"),
            ("Kürbismarkt", "2027-10-22", "2027-10-24", "Marktplatz"),
        ],
    ),
    "table": (
        """<h2>Termine 2027</h2><table><tr><th>Datum<th>Uhrzeit<th>Veranstaltung<th>Ort
        <tr><td>14.03.<td>19:00<td>Jahreshauptversammlung<td>Zum Ochsen
        <tr><td>01.05.<td><td>Maiwanderung<td>Vereinsheim</table>""",
        [
            ("Jahreshauptversammlung", "2027-03-14T19:00", None, "Zum Ochsen"),
            ("Maiwanderung", "2027-05-01", None, "Vereinsheim"),
        ],
    ),
    "table without a header": (
        """<h2>Fixtures</h2><table><tr><td>Quiz night<td>2027-02-11<td>8 pm<td>Village Hall
        <tr><td>Seed swap<td>2027-02-20<td>10am - 1pm<td>Mill Garden</table>""",
        [
            ("Quiz night", "2027-02-11T20:00", None, "Village Hall"),
            ("Seed swap", "2027-02-20T10:00", "2027-02-20T13:00", "Mill Garden"),
        ],
    ),
    "columns of starts and ends": (
        """<h2>Exhibitions</h2><table><tr><th>Title<th>Start<th>End<th>Deadline
        <tr><td>Paper Boats<td>3 May 2027<td>9 May 2027<td>1 April 2027
        <tr><td>Salt<td>12 May 2027<td>2 June 2027<td>4 April 2027</table>""",
        [("Paper Boats", "2027-05-03", "2027-05-09", None), ("Salt", "2027-05-12", "2027-06-02", None)],
    ),
    "lines across New Year": (
        """<h2>Events, December 2026</h2><ul><li>Dec 12 – Carol singing at St. Anne Church, 6-8pm
        <li>Dec 31, 9pm–1am: New Year's Dance<li>Jan 9 – Winter walk</ul>""",
        [
            ("Carol singing", "2026-12-12T18:00", "2026-12-12T20:00", "St. Anne Church"),
            ("New Year's Dance", "2026-12-31T21:00", "2027-01-01T01:00", None),
            ("Winter walk", "2027-01-09", None, None),
        ],
    ),
    "calendar leaves": (
        """<h1>Programme 2027</h1>
        <article><div><div>14</div><div>Apr</div></div><h2>Open stage</h2><p>April 14, 2027 @ 8:00 pm</p></article>
        <article><div><div>14</div><div>Apr</div></div><h2>Late film</h2><p>April 14, 2027 @ 10:30 pm</p></article>
        <article><div><div>2</div><div>May</div></div><h2>Print fair</h2><p>11 am to 4 pm</p></article>""",
        [
            ("Open stage", "2027-04-14T20:00", None, None),
            ("Late film", "2027-04-14T22:30", None, None),
            ("Print fair", "2027-05-02T11:00", "2027-05-02T16:00", None),
        ],
    ),
    "days with several times": (
        """<h1>Spielplan</h1><h2>Freitag, 4. Juni 2027</h2><ul><li>18:00 Der Fuchsbau<li>20:30 Nachtzug</ul>
        <h2>Samstag, 5. Juni 2027</h2><ul><li>15:00 Pünktchen</ul>""",
        [
            ("Der Fuchsbau", "2027-06-04T18:00", None, None),
            ("Nachtzug", "2027-06-04T20:30", None, None),
            ("Pünktchen", "2027-06-05T15:00", None, None),
        ],
    ),
    "one event with labels": (
        """<title>Repair Café | Millbrook</title><header><h1>Millbrook</h1></header><main><h2>Repair Café</h2>
        <p>Posted on 2 January 2027</p><h4>When</h4><dl><dt>Start<dd>Sunday, March 7, 2027 10:00 AM
        <dt>End<dd>Sunday, March 7, 2027 2:00 PM<dt>Where<dd>Scout Hut</dl>
        <p>Register by March 1, 2027.</p></main><footer>Office: Mon-Fri 9am-5pm</footer>""",
        [("Repair Café", "2027-03-07T10:00", "2027-03-07T14:00", "Scout Hut")],
    ),
    "prose": (
        """<h1>Sommerfest der Feuerwehr</h1><p>Unser Fest findet in diesem Jahr am Samstag, den 17. Juli 2027 ab 14 Uhr
        im Gerätehaus statt, und wir freuen uns auf euch.</p><p>Stand: 02.05.2027</p>""",
        [("Sommerfest der Feuerwehr", "2027-07-17T14:00", None, "Gerätehaus")],
    ),
    "line breaks": (
        """<h2>Upcoming events</h2><p><b>Book club</b><br>Monday 1st February 2027 at 7pm<br>Reading Room<br><br>
        <b>Chess evening</b><br>Thursday 4th February 2027 at 6.30pm<br>Garden Room</p>""",
        [
            ("Book club", "2027-02-01T19:00", None, "Reading Room"),
            ("Chess evening", "2027-02-04T18:30", None, "Garden Room"),
        ],
    ),
    "a time for all": (
        """<h1>Parish Council</h1><p>All meetings are held at 7:15 p.m. in the Memorial Hall and are open to the public.
        <h2>2027 meetings</h2><ul><li>January 12 – Agenda | Minutes<li>March 9 – Agenda</ul>""",
        [
            ("Parish Council", "2027-01-12T19:15", None, "Memorial Hall"),
            ("Parish Council", "2027-03-09T19:15", None, "Memorial Hall"),
        ],
    ),
    "definition list": (
        """<h1>Konzerte Saison 2026/27</h1><dl><dt>Fr 20. November, 19:30 Uhr<dd>Winterreise
        <dt>Sa 27. Februar, 20 Uhr<dd>Tango für vier</dl>""",
        [("Winterreise", "2026-11-20T19:30", None, None), ("Tango für vier", "2027-02-27T20:00", None, None)],
    ),
    "French and Dutch": (
        """<div><h3>Fête des lanternes</h3><p>samedi 1er mai 2027 à 20h30</p><p>Lieu : Place du Puits</p></div>
        <div><h3>Boekenmarkt</h3><p>zondag 9 mei 2027 van 10.00 tot 16.00 uur</p><p>Locatie: De Werf</p></div>""",
        [
            ("Fête des lanternes", "2027-05-01T20:30", None, "Place du Puits"),
            ("Boekenmarkt", "2027-05-09T10:00", "2027-05-09T16:00", "De Werf"),
        ],
    ),
    "a range over two months": (
        "<h1>River Festival</h1><p>30 December – 2 January 2028</p>",
        [("River Festival", "2027-12-30", "2028-01-02", None)],
    ),
    "spans that touch": (
        """<h1>Events 2027</h1><a><span class=d>07</span><span class=m>Oct</span><strong class=t>Open hearing</strong>\
<span class=h>7:00-8:30 PM</span><span class=location>Location: Upper Floor</span></a>""",
        [("Open hearing", "2027-10-07T19:00", "2027-10-07T20:30", "Upper Floor")],
    ),
    "time elements and ends alone": (
        """<h1>Events</h1><ul><li><time datetime=2027-01-20T18:00>Next Wednesday</time><h3>Open studio</h3>
        <li><time datetime=2027-02-03>03/02/27</time> 7pm<h3>Life drawing</h3>
        <li>Until 28 February<h3>Winter light</h3></ul>""",
        [
            ("Open studio", "2027-01-20T18:00", None, None),
            ("Life drawing", "2027-02-03T19:00", None, None),
            ("Winter light", None, "2027-02-28", None),
        ],
    ),
    "years as lines between dates": (
        "<h1>Board meetings</h1><p>2026<br>November 12<br>December 9<br>2027<br>January 13",
        [("Board meetings", start, None, None) for start in ("2026-11-12", "2026-12-09", "2027-01-13")],
    ),
    "news": (
        """<h1>News</h1><article><h2>New roof</h2><p>3 March 2027</p></article>
        <article><h2>We have moved</h2><p>1 February 2027, 10:15</p></article>""",
        [],
    ),
    "a forum": (
        """<h1>Which glue?</h1><div><b>oak</b><p>May 4, 2027 at 2:37 pm<p>Any will do.</div>
        <div><b>elm</b><p>May 4, 2027 at 3:00 pm<p>Not outdoors.</div>""",
        [],
    ),
    "an article": (
        """<meta property=article:published_time content=2027-05-04T10:00><nav><a>Events</a></nav>
        <h1>Festival draws a crowd</h1><p>4 May 2027, 10:00</p>""",
        [],
    ),
    "no events": (
        """<h1>About us</h1><p>The firm was started on 4 May 1998 by two sisters who liked to mend old clocks.</p>
        <p>Version 2.10.14</p><p>Tel. 01.02.03.04.05</p><p>Open Mon-Fri 9:00-17:00</p><p>Last updated 5 June 2027</p>
        <div class=comment-meta>June 5, 2027 at 3:14 pm</div>""",
        [],
    ),
}


@pytest.mark.parametrize("name", PAGES)
def test_page_gives_expected_events(name):
    html, expected = PAGES[name]
    assert extract_slots(html) == expected


def build_list_page(*dates, more=""):
    rows = "".join(f"<li>{each} Concert {'ABC'[number]}" for number, each in enumerate(dates))
    return f"<h2>Events</h2><ul>{rows}</ul>{more}"


@pytest.mark.parametrize(
    ("html", "start", "note"),
    [
        (build_list_page("03/04/2027", "25/04/2027"), "2027-04-03", None),
        (build_list_page("03/04/2027", "04/25/2027"), "2027-03-04", None),
        (build_list_page("Sat 03/04/2027"), "2027-04-03", None),
        (build_list_page("Thu 03/04/2027"), "2027-03-04", None),
        (build_list_page("03.04.2027"), "2027-04-03", None),
        (build_list_page("3.4.2027", "4.16.2027"), "2027-03-04", None),
        (
            build_list_page("03/04/2027", more="<p>12 Elm Street, Springfield, IL 62701"),
            "2027-03-04",
            "month first, as in US",
        ),
        ("<html lang=en-GB>" + build_list_page("03/04/2027"), "2027-04-03", "day first, as in GB"),
        ("<html lang=en-US>" + build_list_page("03/04/2027"), None, "03/04/2027: the page does not show whether"),
        (build_list_page("03/04/2027", "25/04/2027", "04/26/2027"), None, "does not show"),
    ],
)
def test_ambiguous_date_order_needs_evidence_or_note(html, start, note):
    first = extract_events(html)[0]
    assert first["start"] == start
    assert note in first["note"] if note else first["note"] is None


@pytest.mark.parametrize(
    ("html", "start", "is_assumed"),
    [
        ("<title>Season 2029</title>" + build_list_page("5 June"), "2029-06-05", False),
        (build_list_page("5 June", more="<footer>© 2019-2026 Millbrook"), "2026-06-05", False),
        (build_list_page("Sat 5 June", more="<footer>© 2026 Millbrook"), "2027-06-05", False),
        (build_list_page("9 January", more="<p>Updated 12 December 2026"), "2027-01-09", False),
        (build_list_page("5 June"), "2031-06-05", True),
        (build_list_page("Wed 5 June"), "2030-06-05", True),
    ],
)
def test_missing_year_is_inferred_from_page(html, start, is_assumed):
    [event] = extract_events(html)
    assert (event["start"], "assumed" in (event["note"] or "")) == (start, is_assumed)


def test_invalid_date_is_rejected():
    assert extract_slots(build_list_page("31 April 2027", "29 February 2027", "29 February 2028"), "start") == [
        ("2028-02-29",)
    ]


def test_cancelled_events_are_marked():
    html = """<h2>Events</h2><ul><li>5 June 2027 Picnic (cancelled)
    <li>6 June 2027 Hike<br>Cancelled if it rains</ul>"""
    assert extract_slots(html, "title", "cancelled") == [("Picnic", True), ("Hike", False)]


def test_location_falls_back_from_entry_to_venue_to_page():
    html = """<h1>Termine</h1><ul>
    <li><b>Flohmarkt</b><br>5. Juni 2027<br>Alte Gießerei, Werftweg 3, 53111 Bonn
    <li><b>Lesung</b><br>6. Juni 2027<br>Ort: Alte Gießerei
    <li><b>Chor</b><br>7. Juni 2027<br>Ort: Stadthalle Trier
    <li><b>Vortrag</b><br>8. Juni 2027<br>Ort: online</ul>"""
    at_home = ("Alte Gießerei", "Werftweg 3", "Bonn")
    expected = [at_home, at_home, ("Stadthalle Trier", None, "Trier"), ("online", None, None)]
    assert extract_slots(html, "venue", "street", "city") == expected
    own = build_list_page("5 June 2027", more="<footer>Lantern Theatre, 12 Elm Street, Springfield, IL 62701</footer>")
    assert extract_slots(own, "street") == [("12 Elm Street",)]


def test_structured_and_text_events_are_merged():
    address = {
        "@type": "PostalAddress",
        "streetAddress": "Werftweg 3",
        "postalCode": "53111",
        "addressLocality": "Bonn",
    }
    event = {
        "@context": "https://schema.org", "@type": "MusicEvent", "name": "Nachtmusik",
        "startDate": "2027-6-5T20:00+2:00", "endDate": "2027-06-05T22:00:00+02:00",
        "eventStatus": "https://schema.org/EventCancelled",
        "location": {"@type": "Place", "name": "Gießerei", "address": address,
                     "geo": {"latitude": 50.74, "longitude": 7.1}},
    }  # fmt: skip
    html = f"<script type=application/ld+json>{json.dumps(event)}</script><h1>Nachtmusik</h1><p>5. Juni 2027, 20 Uhr"
    assert extract_slots(html, "start", "end", "venue", "street", "lat", "cancelled", "method") == [
        ("2027-06-05T20:00+02:00", "2027-06-05T22:00+02:00", "Gießerei", "Werftweg 3", 50.74, True, "structured")
    ]


def test_text_time_overrides_structured_utc_time():
    event = {"@context": "https://schema.org", "@type": "Event", "name": "Star party", "startDate": "2027-06-06T02:00Z"}
    html = f"<script type=application/ld+json>{json.dumps(event)}</script><h1>Star party</h1><p>June 5, 2027, 9 pm"
    assert extract_slots(html, "start") == [("2027-06-05T21:00",)]


def test_microdata_free_text_date_is_parsed():
    html = """<div itemscope itemtype=https://schema.org/Event><b itemprop=name>Kite day</b>
    <meta itemprop=startDate content="June 5, 2027 2pm"><i itemprop=location>North Field</i></div>"""
    assert extract_slots(html) == [("Kite day", "2027-06-05T14:00", None, "North Field")]


def test_wrapper_learned_from_list_extracts_next_page():
    def page(month, *titles):
        rows = (f"<li><h3>{title}</h3><p>{day} {month} 2027</p><i>Corn Hall</i>" for day, title in enumerate(titles, 3))
        return Page(f"<h1>Events</h1><ul class=events>{''.join(rows)}</ul>", f"https://town.example/{month}")

    learned = read_page(page("May", "Quiz night", "Open stage", "Seed swap", "Late film"), kind="event").learned
    assert [wrapper.kind for wrapper in learned] == ["event"]
    later = read_page(page("June", "Print fair", "Book club", "Kite day"), learned, "event")
    assert [(record.slots["title"], record.place.method) for record in later.records] == [
        (title, "wrapper") for title in ("Print fair", "Book club", "Kite day")
    ]


MARKUP_FRAGMENTS = [
    *("<ul>", "<li>", "<p>", "<br>", "<h3>", "</h3>", "<b>", "<table>", "<tr>", "<td>", "<th>", "</table>", "<div>"),
    *("5 June", "31.02.2027", "03/04/27", "Sat ", "2027", " – ", "7-9pm", "24:00", "Concert", "Ort: "),
    *("End", "12", " ", "Werftweg 3, 53111 Bonn", "Events", "0000", "(", "| ", "Dec 31"),
]  # fmt: skip


@given(st.lists(st.sampled_from(MARKUP_FRAGMENTS), max_size=50).map("".join))
def test_events_from_random_markup_end_after_start(html):
    for event in mia.extract(html, kind="event"):
        assert event["start"] or event["note"]
        assert not event["end"] or event["end"] > (event["start"] or "")


def test_corpus_scores_meet_minimums(corpus):
    figures, _ = score_events(corpus / "events", verbose=False)
    assert figures["found"] >= 0.85
    assert figures["exact"] >= 0.7


@pytest.mark.parametrize("page", ["events.md"])
def test_the_examples_in_the_docs(page):
    result = doctest.testfile(str(Path(__file__).parents[3] / "docs" / page), module_relative=False, encoding="utf-8")
    assert result.attempted and not result.failed


PROSE = "<p>We are pleased to tell all of our members that the work on the roof is now done at last.</p>"
MENU = "<nav><a href=/>Home</a> <a href=/e>Events</a> <a href=/n>News</a></nav>"


@pytest.mark.parametrize(
    "html",
    [
        f"<h1>Our summer concert was a hit</h1><span>July 14, 2030</span>{PROSE}",
        f"<h1>Mayor opens bridge</h1><p>Jane Roe, Staff Writer</p><p>March 10, 2031 10:30 AM</p>{PROSE}",
        MENU + "".join(f"<div><p>{n} May 2030 at 9:00 am</p><h2>Workshop notes {n}</h2>{PROSE}</div>" for n in (3, 9)),
    ],
)
def test_publication_date_is_rejected(html):
    assert extract_slots(html) == []


def test_future_date_is_not_publication_date():
    assert extract_slots(f"<h1>Woyzeck</h1><p>11 March 2031, 8pm</p>{PROSE}", "start") == [("2031-03-11T20:00",)]
    assert len(extract_slots("<h1>Termine 2031</h1><p>16.11. Empfang, 18 Uhr<br>23.11. Fasching, 14:11 Uhr</p>")) == 2


def test_uninformative_text_is_not_title():
    rows = "<li>3 May 2031, 10am EST<li>4 June 2031, 10am (tentative)<li>Posted 1 May 2030 | 5 July 2031, 10am"
    assert (
        extract_slots(f"<title>Harbour Board Meetings</title><ul>{rows}</ul>", "title")
        == [("Harbour Board Meetings",)] * 3
    )


def test_time_column_and_rowspan_dates_are_parsed():
    html = """<h1>Termine 2031</h1><table><tr><th>Datum<th>Zeit<th>Was<th>Preis
        <tr><td rowspan=2>6.4.<td>9.30<td>Matinee<td>12.50<tr><td>18.00<td>Orgelvesper<td>8.00
        <tr><td>9.4.<td>15.00<td>Seniorenkreis<td>2.00</table>"""
    assert extract_slots(html, "title", "start") == [
        ("Matinee", "2031-04-06T09:30"),
        ("Orgelvesper", "2031-04-06T18:00"),
        ("Seniorenkreis", "2031-04-09T15:00"),
    ]


def test_each_start_time_gives_one_event():
    html = "<h1>Kino 2031</h1><h2>Der lange Weg</h2><p>7.4. 17:30, 20:15</p><h2>Nachtzug</h2><p>9.4. 22:00</p>"
    assert sorted(extract_slots(html, "start", "title")) == [
        ("2031-04-07T17:30", "Der lange Weg"),
        ("2031-04-07T20:15", "Der lange Weg"),
        ("2031-04-09T22:00", "Nachtzug"),
    ]


def test_tour_events_are_located_in_listed_towns():
    html = "<h1>Heron Trio tour dates</h1><ul><li>12 May 2031<br>Leeds, UK<li>14 May 2031<br>Glasgow</ul>"
    assert extract_slots(html, "title", "city") == [
        ("Heron Trio tour dates", "Leeds"),
        ("Heron Trio tour dates", "Glasgow"),
    ]
    assert extract_slots(html, "country")[0] == ("GB",)


def test_venue_noun_is_not_resolved_as_town():
    assert extract_slots("<h1>Konzert</h1><p>12. Mai 2031, 19 Uhr</p><p>Ort: Kapelle</p>", "venue", "city") == [
        ("Kapelle", None)
    ]


def test_date_repeated_in_another_format_gives_one_event():
    card = "<li><div><p>{0} June</p></div><div><p>{0}.06.2031, 20:00</p></div><h4>{1}</h4></li>"
    html = f"<h1>Events</h1><ul>{card.format(14, 'Print Fair')}{card.format(21, 'Kite Day')}</ul>"
    assert extract_slots(html, "title", "start") == [
        ("Print Fair", "2031-06-14T20:00"),
        ("Kite Day", "2031-06-21T20:00"),
    ]


def test_styled_inline_siblings_are_separate_fields():
    row = "<li><p>{} June 2031, 20:00</p><p><span class=note>Moved indoors!</span> <a class=act>{}</a></p></li>"
    html = f"<h1>Events</h1><ul>{row.format(14, 'Print Fair')}{row.format(21, 'Kite Day')}</ul>"
    assert extract_slots(html, "title") == [("Print Fair",), ("Kite Day",)]


def test_page_is_parsed_once_and_searched_for_addresses_once():
    """The page triggers every transform, and needs its addresses, places and countries."""
    page = Page(
        """<h1>Events</h1><p><span class=a>Summer</span> <span class=b>Programme</span></p><table>
        <tr><th>Date<th>Time<th>Event
        <tr><td rowspan=2><time datetime=2031-06-14>Next Saturday</time><td>9.30<td>Print Fair
        <tr><td>14.00<td>Kite Day</table><footer>Corn Hall, 12 Mill Lane, Leeds LS1 4AB</footer>"""
    )
    profile = cProfile.Profile()
    records = profile.runcall(read_page, page, kind="event").records

    call_counts = {entry.code: entry.callcount for entry in profile.getstats()}
    assert [(record.slots["start"], record.place.city) for record in records] == [
        ("2031-06-14T09:30", "Leeds"),
        ("2031-06-14T14:00", "Leeds"),
    ]
    assert (call_counts[parse_html.__code__], call_counts[find_addresses.__code__]) == (1, 1)
    assert "Next Saturday" in page.text
