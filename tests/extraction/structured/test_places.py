import json
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mia.extraction.page import Page
from mia.extraction.records import Place
from mia.extraction.structured.address import extract_address
from mia.extraction.structured.places import has_structured_places, structured_places
from mia.extraction.structured.syntaxes import schema_items

URL = "https://example.org/contact"
ADDRESS = {"@type": "PostalAddress", "streetAddress": "Lindenweg 4", "postalCode": 56068, "addressLocality": "Koblenz"}
SHOP = {"@type": "Pharmacy", "name": "Linden-Apotheke", "address": ADDRESS, "telephone": "0261 55501"}
STORE = {
    "storeName": "Linden-Apotheke",
    "street": "Lindenweg 4",
    "zip": "56068",
    "city": "Koblenz",
    "tel": "0261 55501",
}
EXPECTED = ("Linden-Apotheke", "Lindenweg 4", "56068", "Koblenz", "0261 55501")


def make_json_ld_script(data):
    return f'<script type="application/ld+json">{data if isinstance(data, str) else json.dumps(data)}</script>'


def extract_places(html):
    return [record.place for record in structured_places(Page(html, URL))]


def extract_summaries(html):
    return [(place.name, place.street, place.postcode, place.city, place.phone) for place in extract_places(html)]


MICRODATA = """<div itemscope itemtype="https://schema.org/Pharmacy" itemref="phone">
<div itemprop="review" itemscope><b itemprop="name">Very kind</b></div>
<a itemprop="name" href="/">Linden-Apotheke</a>
<p itemprop="address" itemscope itemtype="https://schema.org/PostalAddress"><span itemprop="streetAddress">Lindenweg
4</span><meta itemprop="postalCode" content="56068"><span itemprop="addressLocality">Koblenz</span>, DE</p></div>
<p id="phone"><a itemprop="telephone" href="tel:+4926155501">0261 55501</a></p>"""
RDFA = """<div vocab="https://schema.org/" typeof="Pharmacy"><h1 property="schema:name">Linden-Apotheke</h1>
<p property="address" typeof="PostalAddress"><i property="streetAddress">Lindenweg 4</i>
<i property="postalCode">56068</i> <i property="addressLocality">Koblenz</i></p>
<i property="telephone">0261 55501</i></div>"""
HCARD = """<div class="vcard"><b class="fn org">Linden-Apotheke</b><p class="adr">
<i class="street-address">Lindenweg 4</i>
<i class="postal-code">56068</i> <i class="locality">Koblenz</i></p><p class="tel">Fax 0261 55502</p>
<p class="tel"><i class="type">Work</i> <i class="value">0261 55501</i></p></div>"""
H_CARD = """<div class="h-card"><b class="p-name">Linden-Apotheke</b><i class="p-street-address">Lindenweg 4</i>
<i class="p-postal-code">56068</i> <i class="p-locality">Koblenz</i> <i class="p-tel">0261 55501</i></div>"""
GRAPH = {"@graph": [SHOP | {"address": {"@id": "#a"}, "@id": "#s"}, ADDRESS | {"@id": "#a", "about": {"@id": "#s"}}]}
NESTED = {"title": {"rendered": "Linden-Apotheke"}, "contact": {"phone": "0261 55501"}}

PAGES_BY_SYNTAX = {
    "json-ld": make_json_ld_script(SHOP),
    "graph with a cycle": make_json_ld_script(GRAPH),
    "inside another item": make_json_ld_script({"@type": "Event", "name": "Open day", "location": [SHOP]}),
    "one line": make_json_ld_script(SHOP | {"address": "Lindenweg 4, 56068 Koblenz"}),
    "whole address as street": make_json_ld_script(
        SHOP | {"address": ADDRESS | {"streetAddress": "Lindenweg 4, 56068 Koblenz"}}
    ),
    "postcode in the town": make_json_ld_script(
        SHOP | {"address": {"streetAddress": "Lindenweg 4", "locality": "D-56068 Koblenz"}}
    ),
    "address in the name": make_json_ld_script(SHOP | {"name": "Linden-Apotheke, Lindenweg 4, Koblenz"}),
    "labelled phone": make_json_ld_script(SHOP | {"telephone": "Tel.: 0261 55501 (office)"}),
    "control characters": make_json_ld_script(SHOP | {"name": "Linden-Apotheke\x00\ud83d"}),
    "stray comma": make_json_ld_script(json.dumps(SHOP)[:-1] + ",};"),
    "comments": make_json_ld_script("//<![CDATA[\n{/* by a plugin */\n" + json.dumps(SHOP)[1:] + "\n//]]>"),
    "raw line break": make_json_ld_script(json.dumps(SHOP).replace("Lindenweg 4", "Lindenweg 4\n")),
    "two values": make_json_ld_script('{"@type": "WebSite"}\n' + json.dumps(SHOP)),
    "escaped": make_json_ld_script(escape(json.dumps(SHOP))),
    "entities": make_json_ld_script(SHOP | {"name": "<b>Linden&#45;Apotheke</b>"}),
    "after a broken block": make_json_ld_script('{"a": [') + make_json_ld_script(SHOP),
    "microdata": MICRODATA,
    "rdfa": RDFA,
    "hcard": HCARD,
    "h-card": H_CARD,
    "all at once": make_json_ld_script(SHOP)
    + make_json_ld_script(ADDRESS)
    + MICRODATA
    + HCARD
    + f"<script>s = {json.dumps(STORE)}</script>",
    "script": f"<script>if (a) {{ var stores = {json.dumps([STORE])}; }}</script>",
    "javascript": "<script>add({name: 'Linden-Apotheke', address: 'Lindenweg 4, 56068 Koblenz', phone: '0261 55501',"
    " icon: icons.red})</script>",
    "in a string": f"<script>push({json.dumps(json.dumps({'stores': [STORE]}))})</script>",
    "attribute": f'<div data-stores="{escape(json.dumps([STORE]))}"></div>',
    "served": json.dumps({"results": [STORE]}),
    "served json-ld": json.dumps({"@context": "https://schema.org"} | GRAPH),
    "groups": json.dumps([NESTED | {"address": {"line1": "Lindenweg 4", "plz": "56068", "ort": "Koblenz"}}]),
    "list under a group's key": json.dumps({"name": "Our shops", "location": [STORE]}),
    "any key with address": json.dumps(
        [NESTED | {"addressView": {"street": "Lindenweg 4", "zip": 56068, "ort": "Koblenz"}}]
    ),
    "number apart": json.dumps([STORE | {"street": "Lindenweg", "house_number": 4}]),
}


@pytest.mark.parametrize("syntax", PAGES_BY_SYNTAX)
def test_all_syntaxes_give_the_same_place(syntax):
    assert extract_summaries(PAGES_BY_SYNTAX[syntax]) == [EXPECTED]
    assert has_structured_places(Page(PAGES_BY_SYNTAX[syntax]))


def test_all_fields_are_extracted():
    address = {"streetAddress": "12 Oak Street, Suite 4", "addressLocality": "Duluth", "addressRegion": "MN"}
    shop = {
        "@type": ["LocalBusiness", "HardwareStore"],
        "name": "Oak Tools",
        "description": "Keys cut.",
        "url": "/duluth",
        "address": address | {"postalCode": "55802", "addressCountry": {"@type": "Country", "name": "United States"}},
        "geo": {"latitude": "46,78", "longitude": -92.1},
        "contactPoint": {"telephone": "(218) 555-0100", "email": "mailto:shop@example.org"},
        "openingHoursSpecification": [
            {"dayOfWeek": ["https://schema.org/Monday", "Tuesday"], "opens": "08:00:00", "closes": "17:30:00"},
            {"dayOfWeek": {"@id": "http://schema.org/Sunday"}, "opens": "00:00", "closes": "00:00"},
            {"dayOfWeek": "Monday", "opens": "09:00", "closes": "10:00", "validFrom": "2026-12-24"},
        ],
    }
    [record] = structured_places(Page(make_json_ld_script(shop), URL))
    assert record.context == "Hardware Store Keys cut."
    assert record.place == Place(
        name="Oak Tools",
        street="12 Oak Street",
        unit="Suite 4",
        postcode="55802",
        city="Duluth",
        region="MN",
        country="US",
        phone="(218) 555-0100",
        email="shop@example.org",
        website="https://example.org/duluth",
        opening_hours="Mo,Tu 08:00-17:30; Su off",
        lat=46.78,
        lon=-92.1,
        precision="house",
        method="structured",
        url=URL,
    )


@pytest.mark.parametrize(
    ("hours_text", "expected"),
    [
        (["Mo-Fr 09:00-18:00", "Sa 10:00-12:00"], "Mo-Fr 09:00-18:00; Sa 10:00-12:00"),
        ("Monday,Tuesday 09:00-17:00", "Mo,Tu 09:00-17:00"),
        ("Mo-Su 00:00-23:59", "24/7"),
        ("Mo-Fr 08:00-12:00; Dec 24 off", "Mo-Fr 08:00-12:00; Dec 24 off"),
        ("Summer only, 9 to 5", None),
        (["", ""], None),
    ],
)
def test_opening_hours_text_is_normalized(hours_text, expected):
    assert extract_places(make_json_ld_script(SHOP | {"openingHours": hours_text}))[0].opening_hours == expected


def test_geojson_coordinates_are_longitude_first():
    hours = {"hours": {"monday": "9:00-17:00", "tuesday": {"open": "10:00", "close": "18:00"}}}
    point = {"type": "Point", "coordinates": [7.59, 50.36]}
    features = [{"geometry": point, "properties": properties} for properties in (STORE | hours, {"name": "A hill"})]
    [place] = extract_places(json.dumps({"type": "FeatureCollection", "features": features}))
    assert (place.name, place.lat, place.lon) == ("Linden-Apotheke", 50.36, 7.59)
    assert place.opening_hours == "Mo 09:00-17:00; Tu 10:00-18:00"


@pytest.mark.parametrize("geo", [(0, 0), (91.5, 7.5), ("nan", "inf"), ("", ""), (50, 7)])
def test_default_or_invalid_coordinates_are_ignored(geo):
    [place] = extract_places(make_json_ld_script(SHOP | {"geo": {"latitude": geo[0], "longitude": geo[1]}}))
    assert (place.lat, place.lon, place.precision) == (None, None, None)


@pytest.mark.parametrize(
    "html",
    [
        make_json_ld_script(SHOP | {"address": dict.fromkeys(ADDRESS, "")}),
        make_json_ld_script(SHOP | {"address": ADDRESS | {"streetAddress": "{{ shop.street }}"}}),
        make_json_ld_script(SHOP | {"address": ADDRESS | {"addressLocality": "Musterstadt"}}),
        make_json_ld_script(SHOP | {"address": {"addressLocality": "Koblenz", "addressCountry": "DE"}}),
        '<script>labels = {"name": "Name", "address": "Address", "zip": "Zip code", "city": "City"}</script>',
        '<script>labels = {"street": "Please enter a street", "zip": "Enter a zip", "city": "Enter a city"}</script>',
        "<script>check({street: {required: true, min: 2}, zip: {min: 5}, city: {min: 2}})</script>",
        '<script>node = {"address": "192.0.2.1", "city": "Koblenz"}; geocode({address: query})</script>',
        '<script>from = {"address": "shop@example.org", "name": "Shop", "city": "Koblenz"}</script>',
        f'<script>state = {{"billingAddress": {json.dumps(STORE)}}}</script>',
        f'<script>state = {{"customer": {{"addresses": [{json.dumps(STORE)}]}}}}</script>',
        f"<pre>{escape(json.dumps(SHOP))}</pre><!-- {make_json_ld_script(SHOP)} -->",
    ],
)
def test_templates_labels_and_visitor_addresses_are_ignored(html):
    assert extract_places(html) == []


def test_event_title_is_not_used_as_place_name():
    event = {"title": "Open day", "start": "2026-05-01", "address": "Lindenweg 4, 56068 Koblenz"}
    for html in (
        make_json_ld_script({"@type": "MusicEvent", "name": "Open day", "location": ADDRESS}),
        json.dumps([event]),
    ):
        assert extract_summaries(html) == [(None, "Lindenweg 4", "56068", "Koblenz", None)]


def test_branches_with_equal_id_and_tenants_of_one_building_are_not_merged():
    other = SHOP | {"address": ADDRESS | {"streetAddress": "Am Plan 1"}}
    shops = [shop | {"@id": "#shop"} for shop in (SHOP, other, SHOP | {"name": "Praxis am Park"})]
    assert len(extract_places(make_json_ld_script(shops))) == 3


def test_legal_address_has_role_registered_office():
    places = extract_places(make_json_ld_script(SHOP | {"legalAddress": ADDRESS | {"streetAddress": "Am Plan 1"}}))
    assert [(place.street, place.role) for place in places] == [
        ("Lindenweg 4", None),
        ("Am Plan 1", "registered_office"),
    ]


def test_large_store_list_preserves_order():
    stores = [STORE | {"street": f"Lindenweg {number}"} for number in range(1, 1001)]
    places = extract_places(f"<script>state = {json.dumps({'locations': stores})}</script>")
    assert [place.street for place in places] == [store["street"] for store in stores]


def test_page_without_markers_is_not_parsed():
    page = Page('<p>Your e-mail address: <input name="address"></p>' + make_json_ld_script({"@type": "Article"}))
    assert not has_structured_places(page)
    assert structured_places(page) == []
    assert "root" not in vars(page)


def test_schema_items_returns_items_of_all_types():
    event, venue, _ = schema_items(
        Page(make_json_ld_script({"@type": "schema:Event", "startDate": "2026-05-01", "location": SHOP}))
    )
    assert (event.types, event.get_text("startDate"), event.get_items("location")) == (["Event"], "2026-05-01", [venue])


@pytest.mark.parametrize("prefix", ['{"address":', "[", '{"address":{'])
def test_deeply_nested_json_is_ignored(prefix):
    nested_json = prefix * 5000 + '"x"' + "}" * 5000
    assert extract_summaries(
        make_json_ld_script(nested_json) + f"<script>{nested_json}</script>" + make_json_ld_script(SHOP)
    ) == [EXPECTED]


KEYS = [*SHOP, *ADDRESS, *STORE, "@id", "@value", "geo", "type", "coordinates", "url", "openingHours", "start", "lat"]
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=5) | st.sampled_from(["Lindenweg 4", "Point", "#a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=6),
)


@given(st.dictionaries(st.sampled_from(KEYS), JSON, max_size=4), st.integers(0, 400))
def test_arbitrary_or_truncated_json_gives_only_locatable_places(changes, prefix_length):
    for text in (json.dumps(SHOP | changes), json.dumps(STORE | changes), json.dumps(SHOP | changes)[:prefix_length]):
        for html in (text, make_json_ld_script(text), f"<script>{text}</script>"):
            assert all(place.city or place.postcode or place.lat is not None for place in extract_places(html))


def test_spellings_of_one_street_are_merged():
    address = {"addressLocality": "Duluth", "addressRegion": "MN", "postalCode": "55802"}
    shops = [
        {"name": "Oak Tools", "address": address | {"streetAddress": "12 First Street"}},
        {"name": "Oak Tools", "address": address | {"streetAddress": "12 1st St"}, "telephone": "(218) 555-0100"},
    ]
    assert extract_summaries(make_json_ld_script(shops)) == [
        ("Oak Tools", "12 First Street", "55802", "Duluth", "(218) 555-0100")
    ]


@pytest.mark.parametrize(
    "description",
    ['Voted "best shop" in town', '"Best", said "all"', 'Pipes of 1/2" and 3/4"', r"Anna\'s, in C:\shop", 'a "b": c'],
)
def test_json_ld_with_unescaped_text_is_repaired(description):
    for data in ({"description": "TEXT"} | SHOP, SHOP | {"description": "TEXT"}):
        source = json.dumps(data, indent=1).replace("TEXT", description)
        [record] = structured_places(Page(make_json_ld_script(source), URL))
        assert record.place.street == "Lindenweg 4"
        assert record.context == "Pharmacy " + description.replace("\\'", "'")


def test_json_ld_with_a_missing_comma_is_repaired():
    assert extract_summaries(make_json_ld_script(json.dumps(SHOP).replace('Apotheke",', 'Apotheke"'))) == [EXPECTED]


@pytest.mark.parametrize(
    "phones",
    [
        ["0261 55501", "0261 55502"],
        ["Fax: 0261 55502", "0261 55501"],
        [{"id": 1234567, "type": "Fax", "number": "0261 55502"}, {"id": 1234568, "number": "0261 55501"}],
        {"fax": "0261 55502", "main": "0261 55501"},
    ],
)
def test_first_voice_number_of_a_phone_list_is_extracted(phones):
    store = {key: value for key, value in STORE.items() if key != "tel"} | {"phones": phones}
    assert extract_summaries(f"<script>stores = {json.dumps([store])}</script>") == [EXPECTED]


def extract_address_parts(street, locality=None, region=None, postcode=None, country=None):
    keys = ("streetAddress", "addressLocality", "addressRegion", "postalCode", "addressCountry")
    address = dict(zip(keys, (street, locality, region, postcode, country), strict=True))
    place = extract_address(schema_items(Page(make_json_ld_script(address)))[0])
    return place.street, place.city


@pytest.mark.parametrize(
    "street",
    ["2210 4TH AVE", "100 Old Hickory", "12 West Lake Forest", "4500 Highway 30 East", "77 Avenue of the Stars"],
)
@pytest.mark.parametrize("locality", [None, "Kearney"])
def test_plain_street_is_not_split(street, locality):
    assert extract_address_parts(street, locality, "NE", "68847", "US") == (street, locality)


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (("12 Oak Street, Duluth, MN 55802",), ("12 Oak Street", "Duluth")),
        (("12 Oak Street Duluth MN 55802",), ("12 Oak Street", "Duluth")),
        (("Oak Mall, 12 Oak Street", "Duluth", "MN", "55802"), ("12 Oak Street", "Duluth")),
        (("Lindenweg 4, Koblenz, Deutschland", "Koblenz", None, "56068"), ("Lindenweg 4", "Koblenz")),
        (("Unit 3, Riverside Business Park", "Leeds", None, "LS1 4AB"), ("Unit 3, Riverside Business Park", "Leeds")),
        (("Av. Paulista, 1000 - Bela Vista", "São Paulo", "SP", None, "BR"), ("Av. Paulista, 1000", "São Paulo")),
        (("123 Nguyễn Huệ, Phường Bến Nghé", "Hồ Chí Minh", None, None, "VN"), ("123 Nguyễn Huệ", "Hồ Chí Minh")),
        (("г. Москва, ул. Ленина, д. 5",), ("ул. Ленина, д. 5", "Москва")),
        (("東京都渋谷区神南1-2-3 さくらビル2F",), ("神南1-2-3", "渋谷区")),
        (("Calle 85 # 12-34", "Bogotá", None, None, "CO"), ("Calle 85 # 12-34", "Bogotá")),
        (("12 Oak Street", "Albany, New York", None, None, "US"), ("12 Oak Street", "Albany")),
        (("12 Oak Street", "Unlistedville, New York", None, None, "US"), ("12 Oak Street", "Unlistedville")),
        (("Rua Augusta, 12", "Consolação, São Paulo", "SP", None, "BR"), ("Rua Augusta, 12", "São Paulo")),
        (("Rua Augusta, 12", "Campinas, São Paulo", None, None, "BR"), ("Rua Augusta, 12", "Campinas")),
        (("Lindenweg 4", "Südviertel", "Koblenz", None, "DE"), ("Lindenweg 4", "Koblenz")),
        (("Lindenweg 4", "Unlistedhausen", "Hessen", None, "DE"), ("Lindenweg 4", "Unlistedhausen")),
    ],
)
def test_street_and_town_are_separated_from_other_parts(parts, expected):
    assert extract_address_parts(*parts) == expected


def test_whole_address_that_cannot_be_split_is_not_a_street():
    line = "behind the old mill, second gate on the left, ask for the caretaker"
    assert extract_address_parts(line)[0] is None


def test_position_decides_the_country_of_a_town_with_namesakes():
    address = {"streetAddress": "12 Oak Street", "addressLocality": "London"}
    shop = SHOP | {"address": address, "geo": {"latitude": 42.9849, "longitude": -81.2453}}
    [place] = extract_places(make_json_ld_script(shop))
    assert (place.country, place.lat) == ("CA", 42.9849)
