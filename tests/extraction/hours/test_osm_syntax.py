import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from opening_hours import validate

from mia.extraction.dedup.merge import merge_records
from mia.extraction.records import Place, Record
from mia.knowledge.geo import Area, Location, Point
from mia.search.services.osm import OsmElement, convert_osm_element

WEEKDAYS = "Mo-Fr 09:00-18:00"
CLOSURE = '2027 Jan 04-2027 Jan 15 off "Betriebsferien"'


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (f"{WEEKDAYS};", WEEKDAYS),
        ("Mo - Fr 09:00 – 18:00", WEEKDAYS),
        ("Mo-Fr: 09.00-18.00", WEEKDAYS),
        (f"{WEEKDAYS};; Sa off", f"{WEEKDAYS}; Sa off"),
        (f"{WEEKDAYS} Sa 09:00-12:00", f"{WEEKDAYS}; Sa 09:00-12:00"),
    ],
)
def test_common_mapping_errors_are_repaired(value, expected):
    assert Place(opening_hours=value) == Place(opening_hours=expected)
    assert Place(opening_hours=value).opening_hours == expected


@pytest.mark.parametrize(("stored", "text"), [("Summer 9-5", "Summer 9-5"), ('"10:00-18:00"', "10:00-18:00")])
def test_stored_unparsed_hours_move_to_text(stored, text):
    place = msgspec.msgpack.decode(msgspec.msgpack.encode({"opening_hours": stored}), type=Place)
    assert (place.opening_hours, place.opening_hours_text) == (None, text)


@given(st.lists(st.sampled_from(["Mo", "-", "Fr", " ", "09:00", ";", '"', "off", "é", "24/7", "+"])).map("".join))
def test_opening_hours_is_valid_or_none(value):
    hours = Place(opening_hours=value).opening_hours
    assert hours is None or validate(hours)


def test_merge_prefers_parsed_hours_and_keeps_all_closures():
    places = [
        Place(opening_hours=f"unknown; {CLOSURE}", opening_hours_text="Sommer 9-18"),
        Place(opening_hours=WEEKDAYS),
        Place(opening_hours=WEEKDAYS, opening_hours_text="Mo-Fr 9-18 Uhr"),
    ]
    place = merge_records([Record(place) for place in places]).place
    assert (place.opening_hours, place.opening_hours_text) == (f"{WEEKDAYS}; {CLOSURE}", "Mo-Fr 9-18 Uhr")


@pytest.mark.parametrize(
    ("tags", "is_closed"),
    [
        ({"disused:amenity": "pharmacy"}, True),
        ({"was:shop": "bakery"}, True),
        ({"amenity": "pharmacy", "disused": "yes"}, True),
        ({"shop": "vacant"}, True),
        ({"amenity": "pharmacy", "disused:phone": "123"}, False),
        ({"shop": "bakery", "disused:amenity": "pharmacy"}, False),
    ],
)
def test_lifecycle_tags_mark_osm_element_as_closed(tags, is_closed):
    assert OsmElement("node", 1, tags=tags).is_closed is is_closed


def test_former_use_of_osm_element_is_not_its_topic():
    element = OsmElement("node", 1, tags={"shop": "bakery", "disused:amenity": "pharmacy"})
    assert convert_osm_element(element, Area(Location(Point(50, 7), "town", "Koblenz"), 1)).context == "shop=bakery"
