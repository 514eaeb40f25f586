import json
from datetime import UTC, date, datetime

import pytest
from msgspec.structs import replace

import mia
from mia.extraction.hours.status import opening_status

US_ADDRESS = "214 Alder Street, Duluth, MN 55802"
OLD_ADDRESS = "90 Larch Avenue, Hibbing, MN 55746"
WEEKDAYS = "Mo-Fr 09:00-18:00"


def extract_english(body):
    return mia.extract(f"<html lang=en><title>Contact | Plover Hardware</title><h1>Plover Hardware</h1>{body}")


def extract_german(body):
    head = "<html lang=de><title>Igel-Apotheke</title><h1>Igel-Apotheke</h1>"
    return mia.extract(f"{head}<p>Löhrstraße 8<br>56068 Koblenz<br>Telefon: 0261 471007</p>{body}")


def format_stores(hilltop_heading="Hilltop", hilltop_note="", footer=""):
    return f"""<html lang=en><title>Our stores | Plover Hardware</title><h1>Our stores</h1>
        <div><h3>Canal Side</h3><p>{US_ADDRESS}</p></div>
        <div><h3>{hilltop_heading}</h3>{hilltop_note}<p>{OLD_ADDRESS}</p></div>
        <div><h3>Riverside</h3><p>7 Sumac Road, Cloquet, MN 55720</p></div>{footer}"""


def get_status(place, day):
    return opening_status(replace(place, lat=50.36, lon=7.59), datetime.fromisoformat(f"{day}T11:00Z"))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "<h2>Öffnungszeiten</h2><p>Mo-Fr 8-12 Uhr<br>Do zusätzlich 14-18 Uhr",
            "Mo-We,Fr 08:00-12:00; Th 08:00-12:00,14:00-18:00",
        ),
        ("<p>Öffnungszeiten: Mo-Fr 8-18 Uhr (13-15 Uhr geschlossen)", "Mo-Fr 08:00-13:00,15:00-18:00"),
        ("<h2>Öffnungszeiten</h2><p>Freitag und Samstag 20 Uhr - open end", "Fr,Sa 20:00+"),
        ("<h2>Öffnungszeiten</h2><p>Mo-Fr 9<sup>00</sup>-18<sup>30</sup> Uhr", "Mo-Fr 09:00-18:30"),
        ("<h2>Orari</h2><p>Lun-Ven 9:00-19:00<br>Sab 9:00-13:00", "Mo-Fr 09:00-19:00; Sa 09:00-13:00"),
        (
            "<p>Öffnungszeiten: Montag bis Freitag 9–18 Uhr<h2>Termine</h2><li><b>Filmabend</b> 04.03.2027, 19:30 Uhr",
            WEEKDAYS,
        ),
        (
            "<h2>Opening hours</h2><table><tr><th>Day<th>Morning<th>Afternoon<tr><td>Monday<td>closed<td>14:00-18:00"
            "<tr><td>Tuesday<td>9:00-12:00<td>14:00-18:00<tr><td>Wednesday<td>9:00-12:00<td>closed</table>",
            "Mo 14:00-18:00; Tu 09:00-12:00,14:00-18:00; We 09:00-12:00",
        ),
        ("<p>Telefonische Erreichbarkeit: Mo-Fr 8-19 Uhr<p>Öffnungszeiten: Mo-Fr 9-18 Uhr", WEEKDAYS),
        ("<h3>Warme Küche</h3><p>Mo-Sa 11-14 Uhr<h3>Öffnungszeiten</h3><p>Mo-Fr 9-18 Uhr", WEEKDAYS),
        ("<p>Öffnungszeiten: Mo-Fr 9-18 Uhr<p>Notdienst: Sa-So 9-12 Uhr", WEEKDAYS),
        ("<p>Öffnungszeiten: <del>Mo-Sa 8-20 Uhr</del> Mo-Fr 9-18 Uhr", WEEKDAYS),
        ("<p>Öffnungszeiten: Mo-Fr <del>8-20</del> 9-18 Uhr", WEEKDAYS),
        (
            "<p>Öffnungszeiten: Mo-Fr 9-18 Uhr<hr>Besuch uns<p>Mo-Fr 9-18 Uhr, Sa 9-12 Uhr",
            f"{WEEKDAYS}; Sa 09:00-12:00",
        ),
        ("<p>Telefonzeiten: Mo-Fr 8-18 Uhr", None),
        ("<p>Phone hours: Mon-Fri 8am-6pm", None),
        ("<p>We answer e-mail Mon-Fri 8am-6pm", None),
        ("<h3>Booking office hours</h3><p>Mon-Fri 8am-6pm", None),
    ],
)
def test_place_gets_its_own_hours(body, expected):
    [place] = extract_german(body)
    assert place.opening_hours == expected


def test_printed_hours_are_kept_whether_parsed_or_not():
    [parsed] = extract_german("<p>Öffnungszeiten: Mo-Fr 9-18 Uhr")
    [unparsed] = extract_german("<p>Öffnungszeiten:<br>April - Oktober: täglich 9-18 Uhr")
    assert (parsed.opening_hours, parsed.opening_hours_text) == (WEEKDAYS, "Mo-Fr 9-18 Uhr")
    assert (unparsed.opening_hours, unparsed.opening_hours_text) == (None, "April - Oktober: täglich 9-18 Uhr")
    assert get_status(unparsed, "2027-01-07").label == unparsed.opening_hours_text


def test_branches_share_hours_only_if_none_has_its_own():
    footer = "<footer><h4>Opening hours</h4><p>Mon-Fri 9am-6pm</footer>"
    shared = mia.extract(format_stores(footer=footer))
    own = mia.extract(format_stores(hilltop_note="<p>Mon-Fri 9am-6pm</p>"))
    assert [place.opening_hours for place in shared] == [WEEKDAYS] * 3
    assert [place.opening_hours for place in own] == [None, WEEKDAYS, None]


@pytest.mark.parametrize(
    ("heading", "note"),
    [
        ("Hilltop", "<p>This store has closed permanently.</p>"),
        ("Hilltop", "<p>Our Hilltop store is permanently closed. Please visit Riverside.</p>"),
        ("Hilltop (permanently closed)", ""),
        ("Hilltop", "<span>PERMANENTLY CLOSED</span>"),
        ("Hilltop", "<p>Closed for good since March 3, 2020</p>"),
    ],
)
def test_permanently_closed_branch_is_omitted(heading, note):
    assert [place.city for place in mia.extract(format_stores(heading, note))] == ["Duluth", "Cloquet"]


@pytest.mark.parametrize(
    "note",
    [
        "<p>Closed</p>",
        "<p>No longer open on Sundays.</p>",
        "<p>This store replaces our Lakeview store, which has closed permanently.</p>",
        "<p>The parking garage is permanently closed.</p>",
        "<p>This store is not permanently closed.</p>",
        "<p hidden>Permanently closed</p>",
        "<p>Formerly Tern Tools</p>",
    ],
)
def test_other_notes_do_not_remove_a_branch(note):
    assert len(mia.extract(format_stores(hilltop_note=note))) == 3


def test_places_below_a_closed_heading_are_omitted():
    section = "<h2>Permanently closed</h2><div><h3>Docks</h3><p>5 Pier Road, Proctor, MN 55810</p></div>"
    assert [place.city for place in mia.extract(format_stores(footer=section))] == ["Duluth", "Hibbing", "Cloquet"]


@pytest.mark.parametrize(
    "body",
    [
        f"<p>We have moved! We are no longer at {OLD_ADDRESS}. Our new address is {US_ADDRESS}.",
        f"<p>We have moved from {OLD_ADDRESS} to {US_ADDRESS}.",
        f"<p>{US_ADDRESS} (formerly {OLD_ADDRESS})",
        f"<p>{US_ADDRESS}<p>{OLD_ADDRESS} (old address)",
        f"<h3>Previous address</h3><p>{OLD_ADDRESS}<h3>Address</h3><p>{US_ADDRESS}",
        f"<p><del>{OLD_ADDRESS}</del><p>{US_ADDRESS}",
        f'<p style="text-decoration: line-through">{OLD_ADDRESS}<p>{US_ADDRESS}',
        f"<p>Our Hilltop branch has closed permanently.<p>{US_ADDRESS}",
        f"<p>Our store at {OLD_ADDRESS} has closed permanently.<p>{US_ADDRESS}",
        f"<p>{US_ADDRESS}<p>The shop at {OLD_ADDRESS} has closed.",
        f"<p>The old store has closed for good. Visit us at {US_ADDRESS}.",
    ],
)
def test_only_the_current_address_remains(body):
    assert [place.street for place in extract_english(body)] == ["214 Alder Street"]


def test_permanent_closure_also_removes_outdated_structured_data():
    address = {"streetAddress": "214 Alder Street", "addressLocality": "Duluth", "postalCode": "55802"}
    shop = {"@type": "Store", "name": "Plover Hardware", "address": address}
    script = f'<script type="application/ld+json">{json.dumps(shop)}</script>'
    notice = "<p>After 30 years, we have closed permanently.</p>"
    assert len(extract_english(script)) == 1
    assert extract_english(script + notice) == extract_english(f"{script}{notice}<p>{US_ADDRESS}") == []
    assert extract_german("<p>Wir haben unsere Apotheke zum 31.12.2020 dauerhaft geschlossen.") == []


@pytest.mark.parametrize(
    ("notice", "rule"),
    [
        ("Betriebsferien vom 04.01.2027 bis 15.01.2027", '2027 Jan 04-2027 Jan 15 off "Betriebsferien"'),
        ("<h3>Betriebsferien</h3>vom 4. bis 15. Januar 2027", '2027 Jan 04-2027 Jan 15 off "Betriebsferien"'),
        ("Betriebsurlaub: 23.12. – 6.1.", 'Dec 23-Jan 06 off "Betriebsurlaub"'),
        ("Die Apotheke bleibt vom 23.12. bis 6.1.27 wegen Umbau geschlossen.", '2026 Dec 23-2027 Jan 06 off "Umbau"'),
        ("Wir machen Urlaub von Montag, 4. Januar bis Freitag, 15. Januar.", 'Jan 04-Jan 15 off "Urlaub"'),
        ("Am 7.1.2027 wegen Inventur geschlossen", '2027 Jan 07 off "Inventur"'),
        ("Am 24. und 31.12. geschlossen", 'Dec 24 off "geschlossen"; Dec 31 off "geschlossen"'),
        ("Wegen Renovierung vorübergehend geschlossen", 'off "Renovierung"'),
        ("We are closed for renovation until March 15, 2027.", '2026 Mar 15-2027 Mar 15 off "renovation"'),
        ("We are closed from 4 January, reopening on 16 January.", 'Jan 04-Jan 15 off "closed"'),
        ("We are closed for the holidays from Dec 24 to Jan 2.", 'Dec 24-Jan 02 off "holidays"'),
        ("Wir sind vom 4.-15. Januar im Urlaub. Ab 18. Januar sind wir wieder da.", 'Jan 04-Jan 15 off "Urlaub"'),
        ("Betriebsferien vom 4.1. bis einschließlich 15.1.2027", '2027 Jan 04-2027 Jan 15 off "Betriebsferien"'),
        ("This shop is temporarily closed due to water damage.", 'off "water damage"'),
        ("Closed for vacation Jan 4-15, 2027", '2027 Jan 04-2027 Jan 15 off "vacation"'),
    ],
)
def test_temporary_closure_becomes_a_rule(notice, rule):
    [place] = extract_german(f"<p>Öffnungszeiten: Mo-Fr 9-18 Uhr</p><div>{notice}</div>")
    assert place.opening_hours == f"{WEEKDAYS}; {rule}"


@pytest.mark.parametrize(
    "notice",
    [
        "Die Anmeldung ist seit 4.1.2027 geschlossen.",
        "Die Küche ist vom 4.1. bis 15.1. geschlossen.",
        "Bis 1. April haben wir montags und dienstags geschlossen.",
        "Am 24.12. ab 13 Uhr geschlossen",
        "Betriebsferien vom 30.02. bis 31.02.",
        "<del>Betriebsferien vom 4.1. bis 15.1.</del>",
        "Reiseapotheke für Ihren Urlaub: 20 % Rabatt auf viele Produkte vom 4.1. bis 15.1.",
    ],
)
def test_other_notices_leave_the_hours_unchanged(notice):
    [place] = extract_german(f"<p>Öffnungszeiten: Mo-Fr 9-18 Uhr</p><div>{notice}</div>")
    assert place.opening_hours == WEEKDAYS


def test_place_remains_until_an_announced_permanent_closure():
    year = date.today().year + 1
    [place] = extract_german(f"<p>Öffnungszeiten: Mo-Fr 9-18 Uhr<p>Wir sind ab 1.3.{year} dauerhaft geschlossen.")
    assert get_status(place, f"{year}-03-09").label == "permanently closed"
    assert get_status(place, f"{year}-02-20").reason is None


def test_status_gives_reason_and_dates_of_a_closure():
    [place] = extract_german("<p>Öffnungszeiten: Mo-Fr 9-18 Uhr<p>Betriebsferien vom 4.1.2027 bis 15.1.2027")
    status = get_status(place, "2027-01-07")
    assert (status.open, status.reason, status.closed_until) == (False, "Betriebsferien", date(2027, 1, 15))
    assert status.label == "closed until 2027-01-15 (Betriebsferien), opens 2027-01-18 09:00"
    assert get_status(place, "2027-01-18").label == "open until 18:00"


def test_closure_is_known_without_hours_or_position():
    [place] = extract_german("<p>Betriebsferien vom 4.1.2027 bis 15.1.2027")
    during, after = (opening_status(place, datetime(2027, 1, day, tzinfo=UTC)) for day in (7, 18))
    assert (during.open, during.label) == (False, "closed until 2027-01-15 (Betriebsferien)")
    assert (after.open, after.label) == (None, "")


def test_temporary_closure_of_a_branch_applies_to_it_alone():
    places = mia.extract(format_stores(hilltop_note="<p>Temporarily closed</p>"))
    assert [get_status(place, "2027-01-07").label for place in places] == ["", "Temporarily closed", ""]


def test_schema_org_periods_override_regular_hours():
    shop = {
        "@type": "Store",
        "name": "Plover Hardware",
        "address": {"streetAddress": "214 Alder Street", "addressLocality": "Duluth", "postalCode": "55802"},
        "openingHoursSpecification": [
            {"dayOfWeek": ["Monday", "Tuesday"], "opens": "09:00", "closes": "18:00"},
            {"opens": "00:00", "closes": "00:00", "validFrom": "2027-01-04", "validThrough": "2027-01-15"},
        ],
        "specialOpeningHoursSpecification": [
            {"opens": "10:00", "closes": "14:00", "validFrom": "2027-02-01", "validThrough": "2027-02-01"}
        ],
    }
    [place] = mia.extract(f'<script type="application/ld+json">{json.dumps(shop)}</script>')
    assert get_status(place, "2027-01-12").label.startswith("closed until 2027-01-15 (temporarily closed), opens Mon")
    assert [get_status(place, day).label for day in ("2027-02-01", "2027-02-02")] == [
        "open until 14:00",
        "open until 18:00",
    ]


def test_heading_assigns_hours_to_the_place_that_it_names():
    addresses = f"<p>{US_ADDRESS}</p><p>{OLD_ADDRESS}</p>"
    hours = "<h3>Duluth hours</h3><p>Mon-Fri 9am-6pm</p><h3>Hibbing hours</h3><p>Mon-Fri 9am-1pm</p>"
    assert [place.opening_hours for place in extract_english(addresses + hours)] == [WEEKDAYS, "Mo-Fr 09:00-13:00"]


@pytest.mark.parametrize(("markup", "expected"), [("Mo-Fr 08:00-17:00", WEEKDAYS), ("Mo-Sa 09:00-18:00",) * 2])
def test_printed_hours_override_markup_unless_they_have_fewer_days(markup, expected):
    address = {"streetAddress": "214 Alder Street", "addressLocality": "Duluth", "postalCode": "55802"}
    shop = {"@type": "Store", "name": "Plover Hardware", "address": address, "openingHours": markup}
    script = f'<script type="application/ld+json">{json.dumps(shop)}</script>'
    [place] = extract_english(f"{script}<p>{US_ADDRESS}<p>Hours: Mon-Fri 9am-6pm")
    assert place.opening_hours == expected


def test_hours_section_after_all_addresses_applies_to_each():
    places = extract_english(f"<p>{US_ADDRESS}</p><p>{OLD_ADDRESS}</p><h3>Hours</h3><p>Mon-Fri 9am-6pm</p>")
    assert [place.opening_hours for place in places] == [WEEKDAYS, WEEKDAYS]


def test_only_place_ignores_hours_under_the_name_of_another():
    hours = "<h3>Hibbing hours</h3><p>Mon-Fri 9am-1pm</p><h3>Duluth hours</h3><p>Mon-Fri 9am-6pm</p>"
    assert [place.opening_hours for place in extract_english(f"<p>{US_ADDRESS}</p>{hours}")] == [WEEKDAYS]


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("Open 7 days a week including weekends 9am-5pm", "Mo-Su 09:00-17:00"),
        ("Open daily, weekends and holidays 9am-5pm", "Mo-Su 09:00-17:00"),
        ("11:00 – 12:30<p>14:30 – 18:30<p>Open 7 days a week, weekends and holidays", "Mo-Su 11:00-12:30,14:30-18:30"),
        ("Daily 9am-5pm, weekends 10am-2pm", "Mo-Fr 09:00-17:00; Sa,Su 10:00-14:00"),
        ("Daily except weekends 9am-5pm", "Mo-Fr 09:00-17:00"),
    ],
)
def test_weekends_after_daily_do_not_replace_it(printed, expected):
    [place] = extract_english(f"<p>{US_ADDRESS}</p><h3>Opening hours</h3><p>{printed}</p>")
    assert place.opening_hours == expected
