"""Whole records from small pages."""

import pytest

import mia
from mia.extraction.engine import read_page
from mia.extraction.page import Page

ADDRESS = "Lindenstraße 5<br>56068 Koblenz"
ARTICLE = "<p>" + "Some words about nothing much, to give the page a body. " * 60 + "</p>"


def build_page(body, title="", head=""):
    return f"<html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def extract_single_place(html, url=None):
    (place,) = mia.extract(html, url)
    return place


def extract_contexts(html):
    return {record.place.name: record.context for record in read_page(Page(html)).records}


def test_a_contact_page_gives_every_field():
    html = build_page(
        f"""<h1>Kontakt</h1><p>Falken-Apotheke<br>{ADDRESS}</p>
        <p>Fax: 0261 987611<br>Telefon: 0261 987610<br>post[at]falken-apotheke[dot]example</p>
        <p>Öffnungszeiten: Mo-Fr 8:00-18:00 Uhr</p>
        <a href="https://www.openstreetmap.org/?mlat=50.35694&amp;mlon=7.58899">Karte</a>""",
        "Kontakt | Falken-Apotheke",
    )
    place = extract_single_place(html, "https://falken-apotheke.example/kontakt")
    assert place == mia.Place(
        name="Falken-Apotheke",
        street="Lindenstraße 5",
        postcode="56068",
        city="Koblenz",
        country="DE",
        phone="0261 987610",
        phone_e164="+49261987610",
        email="post@falken-apotheke.example",
        website="https://falken-apotheke.example/",
        opening_hours="Mo-Fr 08:00-18:00",
        opening_hours_text="Mo-Fr 8:00-18:00 Uhr",
        lat=50.35694,
        lon=7.58899,
        precision="house",
        role="location",
        confidence=place.confidence,
        method="pattern",
        url="https://falken-apotheke.example/kontakt",
    )
    assert place.confidence > 0.9


@pytest.mark.parametrize(
    ("before", "name"),
    [
        ("Heron Tools, Inc.<br>", "Heron Tools, Inc."),
        ("Heron Tools LLC<br>Mailing address:<br>", "Heron Tools LLC"),
        ("© 2024 Heron Tools LLC | ", "Heron Tools LLC"),
        ("Where: Juniper Community Center, ", "Juniper Community Center"),
        ("The board meets on Monday at the Juniper Public Library, located at ", "Juniper Public Library"),
        ("Juniper Works – Chicago, IL<br>", "Juniper Works"),
        ("Add to Calendar<br>", None),
        ("Finance Committee Meeting<br>May 24, 2024<br>", None),
        ("Get directions<br>Chicago<br>", None),
        ("Juniper Works – Chicago<br>", "Juniper Works – Chicago"),
        ("3rd Floor The Juniper Club<br>", "The Juniper Club"),
        ("Juniper County Library Board Room<br>", "Juniper County Library"),
        ("Large Conference Room<br>", None),
        ("Land Use Committee<br>", None),
        ("Plan your trip<br>", None),
        ("Registered Charity No. 313766. Registered office: ", None),
        ("A legally separate and independent institution of the Heron Society<br>", None),
        ("Mail: MS-150 LIB ", None),
        ("Provider: Google Inc., ", "Google Inc."),
    ],
)
def test_the_name_beside_the_address(before, name):
    assert (
        extract_single_place(build_page(f"{ARTICLE}<p>{before}120 Maple Street, Chicago, IL 60614</p>{ARTICLE}")).name
        == name
    )


@pytest.mark.parametrize(
    ("title", "head", "notice"),
    [
        ("Ten tips for spring | Heron Cycles", "", ""),
        ("Ten tips for spring", '<meta property="og:site_name" content="Heron Cycles">', ""),
        ("Heron Cycles fixes and sells bikes in the old town", "", "<p>© 2024 Astra Theme</p>"),
        ("Ten tips for spring", "", "<p>Copyright © 2019-2024 Heron Cycles. All rights reserved.</p>"),
    ],
)
def test_a_footer_address_takes_the_sites_name(title, head, notice):
    html = build_page(f"{ARTICLE}<footer><a href='/p'>Privacy Policy</a><p>{ADDRESS}</p>{notice}</footer>", title, head)
    assert extract_single_place(html, "https://www.heroncycles.example/blog/tips").name == "Heron Cycles"


def test_an_address_in_an_article_takes_neither_the_sites_name_nor_its_phone():
    news = "<p>The fire broke out at Lindenstraße 5, 56068 Koblenz.</p>"
    body = f"<a href='tel:+49261987610'>Call</a>{ARTICLE}{news}{ARTICLE}"
    place = extract_single_place(
        build_page(body, head='<meta property="og:site_name" content="Heron Post">'), "https://heronpost.example/"
    )
    assert (place.name, place.phone, place.website) == (None, None, None)


def test_offices_under_the_names_of_towns_are_the_sites():
    offices = (
        "<h3>Chicago</h3><p>120 Maple Street, Chicago, IL 60614</p><h3>Texas</h3><p>9 Cedar Road, Austin, TX 78701</p>"
    )
    places = mia.extract(build_page(offices, "Contact | Heron Cycles"), "https://heroncycles.example/contact")
    assert [place.name for place in places] == ["Heron Cycles", "Heron Cycles – Texas"]


def test_one_place_printed_twice_is_returned_once():
    footer = "<p>120 North Maple Street, Chicago, IL 60614<br>312-555-0100</p>"
    body = f"<p>Heron Tools LLC<br>120 N. Maple St., Chicago</p>{ARTICLE}{footer}"
    place = extract_single_place(build_page(body))
    assert (place.name, place.postcode, place.phone) == ("Heron Tools LLC", "60614", "312-555-0100")


@pytest.mark.parametrize("other", ["122 N Maple St", "120 S Maple St", "120 N Mapleton Heights St"])
def test_similar_addresses_stay_apart(other):
    assert len(mia.extract(f"<p>120 N Maple St, Chicago, IL 60614</p><p>{other}, Chicago, IL 60614</p>")) == 2


def test_tenants_of_one_building_stay_apart():
    rows = [("Praxis Falke", "0261 987610"), ("Praxis Lerche", "0261 987620"), ("Praxis Fink", "0261 987630")]
    html = "".join(f"<div><h3>{name}</h3><p>{ADDRESS}</p><p>{phone}</p></div>" for name, phone in rows)
    assert [(place.name, place.phone) for place in mia.extract(html)] == rows


def test_a_tenant_is_found_however_often_its_building_is_printed():
    rows = [
        (f"{name} Dental", f"312-555-01{n:02}") for n, name in enumerate(["Elm", "Pine", "Oak", "Ash", "Fir", "Yew"])
    ]
    html = "".join(f"<li><h3>{name}</h3><p>9 Cedar Road, Chicago, IL 60614</p><p>{phone}</p>" for name, phone in rows)
    assert [(place.name, place.phone) for place in mia.extract(f"<ul>{html}</ul>")] == rows


def test_a_hall_under_each_of_many_meetings_is_one_place():
    row = "<li><h3>Meeting {}</h3><p>Juniper Town Hall<br>9 Cedar Road, Chicago, IL 60614</p>"
    assert extract_single_place(f"<ul>{''.join(map(row.format, range(200)))}</ul>").name == "Juniper Town Hall"


def test_a_building_under_contact_us_is_the_sites():
    body = f"{ARTICLE}<h4>Contact Us</h4><p>Gordon Hall, Suite 13<br>9 Cedar Road<br>Chicago, IL 60614</p>"
    assert (
        extract_single_place(build_page(body, "Spring | Heron College"), "https://heron.example/").name
        == "Heron College"
    )


def test_a_district_among_towns_is_a_branch():
    rows = [("Evanston", "Evanston"), ("DTC", "Chicago"), ("Skokie", "Skokie")]
    html = "".join(f"<div><p>{a}</p><p>{n} Cedar Road, {b}, IL 60614</p></div>" for n, (a, b) in enumerate(rows, 7))
    places = mia.extract(build_page(ARTICLE + html, "Spring | Heron Cycles"), "https://heroncycles.example/")
    assert [place.name for place in places] == ["Heron Cycles", "Heron Cycles – DTC", "Heron Cycles"]


def test_a_branchs_own_page_takes_the_sites_name():
    body = f"<h1>Koblenz</h1><address>{ADDRESS}</address>{ARTICLE}<p>Thank you for choosing Kessel & Fink.</p>"
    assert (
        extract_single_place(build_page(f"<p>{'Menu ' * 100}</p>{body}", "Koblenz | Kessel & Fink")).name
        == "Kessel & Fink"
    )


def test_a_tables_head_tells_the_column_of_names():
    rows = [("Walgren", "Pharmacies"), ("Joe's", "Bicycle Repair Shop"), ("Smile Please", "Dentists")]
    html = "".join(f"<tr><td>{a}<td>{b}<td>{len(a)} Cedar Road, Chicago, IL 60614" for a, b in rows)
    places = mia.extract(f"<table><tr><th>Business<th>Category<th>Address{html}</table>")
    assert [place.name for place in places] == [name for name, _ in rows]


def test_a_neighbour_is_not_described_by_the_sites_name():
    body = f"<h1>Apotheke am Deich</h1><p>{ADDRESS}</p><p>Nebenan: Bäckerei Korn, Lindenstraße 7, 56068 Koblenz</p>"
    found = extract_contexts(build_page(body, "Apotheke am Deich"))
    assert ["Apotheke" in found[name] for name in ("Apotheke am Deich", "Bäckerei Korn")] == [True, False]


def test_branches_are_described_by_the_site():
    rows = [("Altstadt", 5), ("Lützel", 7), ("Karthause", 9)]
    html = "".join(f"<div><h3>{name}</h3><p>Birkenweg {n}<br>56068 Koblenz</p></div>" for name, n in rows)
    found = extract_contexts(build_page(f"<h1>Unsere Standorte</h1>{html}", "Standorte - Reiher Apotheken"))
    assert "Apotheken" in found["Reiher Apotheken – Lützel"]


def test_a_po_box_under_a_street_address_is_no_second_place():
    place = extract_single_place(
        "<p>120 Maple Street, Chicago, IL 60614<br>Mail: PO Box 12, Chicago, IL 60690<br>Phone 312-555-0100"
    )
    assert (place.street, place.phone) == ("120 Maple Street", "312-555-0100")


LEGAL_NOTICE = build_page(
    f"""<h1>Impressum</h1><p>Falken Optik GmbH<br>{ADDRESS}<br>Tel. 0261 987610</p>
    <p>Sitz der Gesellschaft: Birkenweg 2, 53111 Bonn</p>
    <h2>Aufsichtsbehörde</h2><p>Landesamt für Sehhilfen<br>Erlenallee 9<br>55116 Mainz<br>Tel. 06131 98760</p>
    <h2>Hosting</h2><p>Wolkenwerk AG<br>Haselweg 1<br>10115 Berlin</p>""",
    "Impressum | Falken Optik",
    '<meta name="description" content="Brillen und Kontaktlinsen">',
)


def test_roles_on_a_legal_notice():
    assert [(place.city, place.role) for place in mia.extract(LEGAL_NOTICE, "https://falken-optik.example/")] == [
        ("Koblenz", "location"),
        ("Bonn", "registered_office"),
        ("Mainz", "third_party"),
        ("Berlin", "third_party"),
    ]


def test_a_third_party_is_not_described_by_the_site():
    found = extract_contexts(LEGAL_NOTICE)
    assert "Brillen" in found["Falken Optik GmbH"]
    assert "Brillen" not in found["Wolkenwerk AG"]


def test_a_credit_in_the_footer_leaves_the_sites_address_its_own():
    html = build_page(
        f"{ARTICLE}<p>Web design by Wolkenwerk</p><p>{ADDRESS}</p><p>© 2024 Falken Optik</p>", "Falken Optik"
    )
    place = extract_single_place(html, "https://falken-optik.example/")
    assert (place.name, place.role) == ("Falken Optik", "location")


def build_directory_page(title, row):
    sections = {"Bakeries": ["Heron", "Maple"], "Florists": ["Aspen", "Laurel"]}
    body = "".join(
        f"<h2>{trade}</h2>" + "".join(row.format(name=name, number=len(name) + ord(name[0])) for name in names)
        for trade, names in sections.items()
    )
    return build_page(f"<h1>{title}</h1>{body}", title)


@pytest.mark.parametrize(
    "row",
    [
        "<div><h3>{name} Corner</h3><p>{number} Church Road, Chicago, IL 60614</p><p>about-{name}</p></div>",
        "<h3>{name} Corner</h3><p>{number} Church Road, Chicago, IL 60614</p><p>about-{name}</p>",
    ],
)
def test_a_row_is_described_by_itself_and_its_heading(row):
    found = extract_contexts(build_directory_page("Bakeries, florists and pharmacies", row))
    assert found["Maple Corner"] == "Bakeries Maple Corner about-Maple"
    assert found["Aspen Corner"] == "Florists Aspen Corner about-Aspen"


def test_the_title_of_a_list_of_one_trade_describes_its_rows():
    rows = "".join(
        f"<li><b>{name} Corner</b><br>{len(name)} Cedar Road, Chicago, IL 60614" for name in ("Elm", "Pine", "Aspen")
    )
    assert "Pharmacies" in extract_contexts(build_page(f"<h1>Pharmacies in Chicago</h1><ul>{rows}</ul>"))["Pine Corner"]


def test_each_row_keeps_its_own_links_and_hours():
    rows = [
        f"""<li><h3>{name} Books</h3><p>{n} Cedar Road, Chicago, IL 60614</p><p>Open Mon-Fri {n}am-5pm</p>
        <a href="tel:+1312555010{n}">Call</a> <a href="mailto:hi@{name}.example">Write</a>
        <a href="https://facebook.com/{name}">Like</a> <a href="https://{name}.example/">Website</a>
        <a href="https://maps.example/maps?q=41.90{n}1,-87.6501">Map</a></li>"""
        for n, name in enumerate(["Elm", "Pine", "Aspen"], 7)
    ]
    place = mia.extract(f"<ul>{''.join(rows)}</ul>")[1]
    assert (place.phone_e164, place.email, place.website) == (
        "+13125550108",
        "hi@Pine.example",
        "https://Pine.example/",
    )
    assert (place.lat, place.lon, place.opening_hours) == (41.9081, -87.6501, "Mo-Fr 08:00-17:00")


@pytest.mark.parametrize(
    ("markup", "position"),
    [
        ('<a href="https://maps.example/@50.1111,7.1111,17z/data=!3d50.3569!4d7.5889">m</a>', (50.3569, 7.5889)),
        ('<iframe src="https://maps.example/embed?pb=!1d2545.1!2d7.5889!3d50.3569"></iframe>', (50.3569, 7.5889)),
        ('<div data-lat="50.3569" data-lng="7.5889"></div>', (50.3569, 7.5889)),
        ('<meta name="geo.position" content="50.3569;7.5889">', (50.3569, 7.5889)),
        ('<meta name="geo.position" content="50.3;7.5">', (None, None)),
        ('<a href="https://maps.example/maps/@50.3569,7.5889,9z">the region</a>', (None, None)),
        ('<a href="geo:50.3569,7.5889">shop</a><a href="geo:50.7374,7.0982">fair</a>', (None, None)),
    ],
)  # fmt: skip
def test_coordinates_only_where_the_page_gives_the_house(markup, position):
    place = extract_single_place(
        build_page(f"<p>Falken Optik<br>{ADDRESS}</p>{markup}", "Falken Optik"), "https://falken-optik.example/"
    )
    assert (place.lat, place.lon) == position


def test_structured_data_and_text_add_to_each_other():
    data = """<script type="application/ld+json">[
        {"@type": "Optician", "name": "Falken Optik", "geo": {"latitude": 50.3569, "longitude": 7.5889},
         "address": {"streetAddress": "Lindenstr. 5", "postalCode": "56068", "addressLocality": "Koblenz"}},
        {"@type": "Optician", "name": "Falken Optik Bonn", "telephone": "0228 987610", "address":
         {"streetAddress": "Birkenweg 2", "postalCode": "53111", "addressLocality": "Bonn", "addressCountry": "DE"}}
    ]</script>"""
    both, declared = mia.extract(build_page(f"<p>{ADDRESS}<br>Tel. 0261 987610</p>", head=data))
    assert (both.name, both.street, both.phone, both.lat) == ("Falken Optik", "Lindenstraße 5", "0261 987610", 50.3569)
    assert (declared.phone_e164, declared.method, declared.role) == ("+49228987610", "structured", "location")
    assert both.confidence > declared.confidence


def test_a_room_in_structured_data_is_no_name():
    data = """<script type="application/ld+json">{"@type": "Place", "name": "Large Conference Room",
        "address": {"streetAddress": "9 Cedar Road", "postalCode": "60614", "addressLocality": "Chicago"}}</script>"""
    assert extract_single_place(build_page("", head=data)).name is None


def test_a_venue_does_not_take_the_organisers_phone():
    venue = "<p>Juniper Public Library<br>9 Cedar Road<br>Chicago, IL 60614</p>"
    place = extract_single_place(
        build_page(f"{venue}<p>For more details please call our clerk at 312-555-0100.</p>", "Events | Heron Club")
    )
    assert (place.name, place.phone) == ("Juniper Public Library", None)


def test_a_mediator_does_not_take_the_sites_name():
    sentence = "<p>Heron Cycles accepte le service de médiation des ventes (60 rue des Lilas, 75008 Paris).</p>"
    place = extract_single_place(build_page(sentence, "Vélos | Heron Cycles"), "https://heroncycles.example/")
    assert (place.name, place.role) == (None, "third_party")


def test_a_name_may_end_in_the_house_number():
    assert (
        extract_single_place(build_page("<address>Studio 5<br>Lindenstraße 5<br>56068 Koblenz</address>")).name
        == "Studio 5"
    )


def test_the_branch_that_the_heading_names_is_described_by_the_site():
    office = "<p>Kettle Coffee Inc., 120 Maple Street, Chicago, IL 60614</p>"
    body = f"<h1>Back Bay</h1><address>9 Cedar Road<br>Boston, MA 02116</address>{office}"
    assert "Coffee" in extract_contexts(build_page(body, "Back Bay | Kettle Coffee"))["Kettle Coffee – Back Bay"]


def test_a_fuller_address_is_more_certain():
    vague = extract_single_place("<p>We used to meet over at 12 Cedar Road in Chicago.</p>")
    assert (
        vague.confidence < extract_single_place("<p>12 Cedar Road<br>Chicago, IL 60614<br>312-555-0100</p>").confidence
    )


@pytest.mark.parametrize(
    "block",
    [
        "<p><b>{}</b><br>120 Maple Street<br>Chicago, IL 60614</p>",
        "<address>{}<br>Lindenweg 4<br>56068 Koblenz</address>",
        "<div>{}</div><div>120 Maple Street</div><div>Chicago, IL 60614</div>",
        "<h2><a href=/>{}</a></h2><p>120 Maple Street, Chicago, IL 60614</p>",
    ],
)
def test_the_first_line_of_an_address_block_is_its_name_unless_it_is_a_caption(block):
    names = ["Golden Dragon", "Bloom", "Zum Hirschen", "Joe's Pizza", "ACME"]
    captions = ["Visit Us", "Main Entrance", "Stay Connected", "Hier finden Sie uns"]
    assert [mia.extract(block.format(line))[0].name for line in names + captions] == names + [None] * len(captions)


@pytest.mark.parametrize("field", ["<tr><th>{}</th><td>{}</td></tr>", "<tr><td>{}: {}</td></tr>"])
def test_a_name_with_a_label_of_its_own(field):
    fields = field.format("Name", "Golden Dragon") + field.format("Address", "120 Maple Street, Chicago, IL 60614")
    assert extract_single_place(f"<table>{fields}</table>").name == "Golden Dragon"
