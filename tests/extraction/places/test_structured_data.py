"""A structured record and the printed record of the same place become one record."""

import json

import pytest

import mia
from mia.extraction.places.structured_data import add_structured_records
from mia.extraction.records import Place, Record

ADDRESS = {
    "streetAddress": "214 Alder Street",
    "addressLocality": "Duluth",
    "addressRegion": "MN",
    "postalCode": "55802",
    "addressCountry": "US",
}
SHOP = {"@type": "HardwareStore", "name": "Plover Hardware", "address": ADDRESS, "telephone": "218-555-0111"}
PRINTED = "<title>Contact</title><p><b>Plover Hardware</b><br>214 Alder Street<br>Duluth, MN 55802<br>(218) 555-0111"
GEO = {"latitude": 46.7812, "longitude": -92.1013}


@pytest.fixture(autouse=True)
def home():
    """All cases share one data directory, so the knowledge base is opened once."""


def extract_places(data, html=PRINTED):
    return mia.extract(f'{html}<script type="application/ld+json">{json.dumps(data)}</script>')


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"name": "Home | Tools, Paint and Keys in Duluth"},
        {"name": "plover.com"},
        {"name": None, "telephone": None},
        {"telephone": "+1-123-456-7890"},
        {"address": ADDRESS | {"streetAddress": "214 Alder St."}},
        {"address": ADDRESS | {"streetAddress": "Alder Street"}},
        {"address": ADDRESS | {"streetAddress": "214 Rue des Aulnes"}},
        {"address": ADDRESS | {"streetAddress": None}},
        {"address": ADDRESS | {"postalCode": "55811"}},
        {"address": ADDRESS | {"postalCode": None, "addressLocality": "Harborside"}},
    ],
)
def test_variants_of_the_printed_place_are_merged(changes):
    [place] = extract_places(SHOP | {"geo": GEO} | changes)
    assert (place.name, place.street, place.postcode, place.city, place.phone, place.lat) == (
        "Plover Hardware",
        "214 Alder Street",
        "55802",
        "Duluth",
        "(218) 555-0111",
        46.7812,
    )


@pytest.mark.parametrize(
    "changes",
    [
        {"streetAddress": "90 Larch Avenue"},
        {"streetAddress": "900 Alder Street"},
        {"addressLocality": "Hibbing", "postalCode": "55746"},
    ],
)
def test_another_branch_with_the_same_name_and_phone_is_not_merged(changes):
    assert len(extract_places(SHOP | {"address": ADDRESS | changes})) == 2


def test_printed_fragment_of_the_stated_street_is_merged():
    common = {"city": "Bekasi", "country": "ID", "phone": "+62 812 3456 7890", "phone_e164": "+6281234567890"}
    printed = Record(Place(street="No. 36", method="pattern", **common))
    structured = Record(Place(street="Ruko Melati Blok 7 No. 36", method="structured", **common))
    assert [record.place.street for record in add_structured_records([printed], [structured])] == [
        structured.place.street
    ]


def test_stated_name_replaces_an_unrelated_caption():
    [place] = extract_places(SHOP, PRINTED.replace("Plover Hardware", "Canal Side Mall"))
    assert place.name == "Plover Hardware"


def test_stated_numbers_of_branches_replace_a_printed_hotline():
    numbers = {"214 Alder Street": "218-555-0111", "90 Larch Avenue": "218-555-0121"}
    shops = [SHOP | {"address": ADDRESS | {"streetAddress": key}, "telephone": numbers[key]} for key in numbers]
    html = "".join(f"<p>{street}<br>Duluth, MN 55802<br>1-800-555-0100</p>" for street in numbers)
    assert {place.street: place.phone for place in extract_places(shops, html)} == numbers


@pytest.mark.parametrize(
    ("map_link", "expected"), [("", None), ("<a href='https://maps.google.com/?q=46.7812,-92.1013'>Map</a>", 46.7812)]
)
def test_position_that_contradicts_the_address_is_dropped(map_link, expected):
    [place] = extract_places(SHOP | {"geo": GEO | {"longitude": 46.7812}}, PRINTED + map_link)
    assert place.lat == expected


def test_ordinal_spellings_of_one_street_are_one_place():
    html = "<p>Heron Cycles<br>12 First Street<br>Chicago, IL 60614</p><footer>12 1st St, Chicago, IL 60614</footer>"
    assert [place.postcode for place in mia.extract(html)] == ["60614"]
