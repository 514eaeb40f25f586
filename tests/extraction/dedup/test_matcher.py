import pytest

from mia.extraction.dedup.keys import make_place_key, make_record_key
from mia.extraction.dedup.matcher import MatchLevel, match_records
from mia.extraction.dedup.merge import merge_records
from mia.extraction.dedup.stable_ids import format_address_id
from mia.extraction.records import Place, Record

DIFFERENT, POSSIBLE, LIKELY, CERTAIN = MatchLevel
PHONE, OTHER_PHONE = "0261 987610", "0261 987620"
SITE = "https://kranich.example/"
DEFAULTS = {"name": "Kranich-Apotheke", "street": "Uferstraße 17", "postcode": "56068", "city": "Koblenz"}
MAP_ENTRY = {"method": "osm", "website": SITE, "phone": PHONE}
OWN_PAGE = {"url": f"{SITE}impressum"}


def build_place(**fields):
    return Place(**(DEFAULTS | fields))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({}, {"name": "Kranich Apotheke Koblenz e.K."}, CERTAIN),
        ({}, {"name": None}, LIKELY),
        # Two businesses at one address
        ({}, {"name": "Café Wolke"}, POSSIBLE),
        ({"phone": PHONE}, {"name": "Café Wolke", "phone": PHONE}, LIKELY),
        ({"phone": PHONE}, {"name": "Café Wolke", "phone": OTHER_PHONE}, DIFFERENT),
        ({"phone": PHONE}, {"name": "Wolke GmbH", "phone": OTHER_PHONE, "role": "registered_office"}, POSSIBLE),
        ({"unit": "Suite 1"}, {"unit": "Suite 2"}, DIFFERENT),
        ({"unit": "Suite 200"}, {"unit": "2nd Floor, Ste. 200"}, CERTAIN),
        (OWN_PAGE | {"unit": "2nd Floor"}, MAP_ENTRY | {"unit": "200"}, LIKELY),
        # A map entry and the site that it links to
        (MAP_ENTRY, OWN_PAGE | {"street": "Uferstraße 17-19", "phone": PHONE}, CERTAIN),
        (MAP_ENTRY, OWN_PAGE | {"street": "Uferstraße 17a"}, LIKELY),
        (MAP_ENTRY, OWN_PAGE | {"street": "Uferstraße 17a", "name": "Café Wolke"}, DIFFERENT),
        (MAP_ENTRY, OWN_PAGE | {"name": "Inhaberin", "phone": OTHER_PHONE}, LIKELY),
        (MAP_ENTRY, OWN_PAGE | {"name": "Pixelwerk", "phone": OTHER_PHONE, "role": "third_party"}, DIFFERENT),
        (MAP_ENTRY, OWN_PAGE | {"name": "Wolke", "phone": OTHER_PHONE, "website": "https://wolke.example"}, DIFFERENT),
        (MAP_ENTRY, OWN_PAGE | {"street": "Uferstraße 19", "phone": PHONE}, DIFFERENT),
        # Localities
        ({}, {"postcode": "D-56068", "city": "Coblenz"}, CERTAIN),
        ({"postcode": "60614-1234"}, {"postcode": "60614-5678"}, CERTAIN),
        ({}, {"postcode": None, "city": "Koblenz am Rhein"}, CERTAIN),
        ({}, {"postcode": None, "city": "Bonn"}, DIFFERENT),
        ({}, {"postcode": "56170"}, DIFFERENT),
        ({"city": None}, {"postcode": None}, POSSIBLE),
        ({"country": "DE"}, {"postcode": None, "city": None, "country": "CH"}, DIFFERENT),
        # Without a house number
        ({}, {"street": None}, LIKELY),
        ({}, {"street": "Uferstraße"}, LIKELY),
        ({"street": "Marktplatz"}, {"street": "Uferstraße"}, DIFFERENT),
        ({"lat": 50.35, "lon": 7.59}, {"street": None, "lat": 50.3501, "lon": 7.59}, CERTAIN),
        ({"lat": 50.35, "lon": 7.59}, {"street": None, "lat": 50.36, "lon": 7.59}, DIFFERENT),
    ],
)
def test_match_places(first, second, expected):
    assert match_records(make_place_key(build_place(**first)), make_place_key(build_place(**second))) is expected


@pytest.mark.parametrize(
    ("slots", "fields", "expected"),
    [
        ({"title": "JAZZ im Hof!", "start": "2030-05-01 20:00:00"}, {}, CERTAIN),
        ({"title": "Jazz"}, {}, POSSIBLE),
        ({"start": "2030-05-01"}, {}, POSSIBLE),
        ({"start": "2030-05-01T21:00"}, {}, DIFFERENT),
        ({"title": "Lesung"}, {}, DIFFERENT),
        ({}, {"postcode": "53111", "city": "Bonn"}, DIFFERENT),
    ],
)
def test_match_events(slots, fields, expected):
    event = Record(build_place(), "event", {"title": "Jazz im Hof", "start": "2030-05-01T20:00"})
    other = Record(build_place(**fields), "event", event.slots | slots)
    assert match_records(make_record_key(event), make_record_key(other)) is expected


def test_merge_keeps_linked_fields_together():
    preferred = Place(name="Kranich", phone=PHONE, lat=50.3, lon=7.5, precision="town")
    other = Place(name="Wolke", phone=OTHER_PHONE, phone_e164="+49261987620", lat=50.35, lon=7.59, city="Koblenz")
    merged = merge_records([Record(preferred, context="a"), Record(other, context="b")])
    assert merged == Record(Place(name="Kranich", phone=PHONE, lat=50.35, lon=7.59, city="Koblenz"), context="a\nb")


def test_field_priority_overrides_record_priority():
    records = [
        Record(Place(name="Map", city="Coblenz", method="osm", confidence=0.1)),
        Record(Place(name="Site", city="Koblenz", confidence=0.9)),
    ]
    merged = merge_records(records, lambda place: place.confidence, {"name": lambda place: place.method == "osm"})
    assert (merged.place.name, merged.place.city) == ("Map", "Koblenz")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"street": "Mühlstr. 5 a", "postcode": "56068", "unit": "Haus B, 2. OG"}, ("muhlst 5a", "56068", "b2")),
        ({"street": "12 North First Avenue", "postcode": "60614-1234"}, ("nstavenu 12-1", "60614", "")),
        ({"street": "12 Elm Trail", "city": "Köln"}, ("elmtrail 12", "koln", "")),
        ({"street": "Marktplatz", "city": "Bonn"}, ("marktplatz", "bonn", "")),
        ({"po_box": "Postfach 10 20", "postcode": "D-56068"}, ("box1020", "d5606", "")),
    ],
)
def test_address_ids_are_those_of_earlier_releases(fields, expected):
    assert format_address_id(Place(**fields)) == expected
