import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mia.config.errors import UsageError
from mia.extraction.geocoding import geocode_records
from mia.extraction.map_index.typed_address import resolve_typed_location
from mia.extraction.records import Place, Record
from mia.knowledge.gazetteer import resolve_location
from mia.knowledge.geo import Point
from tests.search.extracts import KOBLENZ, Extract, move_point

HOUSES = {
    "main 5": (KOBLENZ, "Hauptstraße", "5", "56068", "Koblenz"),
    "main 5a": (move_point(KOBLENZ, 0, 100), "Hauptstraße", "5a", "56068", "Koblenz"),
    "main 12": (move_point(KOBLENZ, 0, 200), "Hauptstraße", "12;14", "56068", "Koblenz"),
    "main 20": (move_point(KOBLENZ, 0, 300), "Hauptstraße", "20-24", "", ""),
    "district main 5": (move_point(KOBLENZ, -4000), "Hauptstraße", "5", "56075", "Koblenz"),
    "district main 77": (move_point(KOBLENZ, -4100), "Hauptstraße", "77", "56075", "Koblenz"),
    "other town": (Point(50.4, 7.617), "Hauptstraße", "90", "56179", "Vallendar"),
    "other town untagged": (Point(50.4286, 7.4614), "Kirchgasse", "2", "", ""),
    "ebert": (move_point(KOBLENZ, 300), "Friedrich-Ebert-Ring", "8, 2nd floor", "", ""),
    "june": (move_point(KOBLENZ, 500), "Straße des 17. Juni", "135", "", "Koblenz"),
    "hamlet": (Point(50.2, 7.3), "Dorfweg", "3", "", "Kleinlindenhöfchen"),
    "north maple": (Point(39.81, -89.65), "North Maple Street", "120", "62701", "Springfield"),
    "south maple": (Point(39.79, -89.65), "South Maple Street", "120", "62701", "Springfield"),
    "route": (Point(39.8, -89.66), "Route 66", "400", "", ""),
    "fabian": (Point(60.167, 24.949), "Fabianinkatu", "12", "00130", "Helsinki"),
    "kaivo": (Point(60.17, 24.94), "Kaivokatu", "8", "", "Helsinki"),
    "kaivo lane": (Point(60.175, 24.94), "Kaivokuja", "1", "", "Helsinki"),
}
ASSOCIATED_HOUSE = Point(48.8566, 2.3522)


@pytest.fixture(scope="module")
def region_home(tmp_path_factory):
    extract = Extract()
    for house in HOUSES.values():
        extract.add_house(*house)
    street_points = [Point(60.166, 24.949), Point(60.168, 24.949)]
    extract.add_way(street_points, highway="residential", name="Fabianinkatu", name__sv="Fabiansgatan")
    house = extract.add_building(ASSOCIATED_HOUSE, addr__housenumber="7 bis")
    extract.add_relation([f"{house}@house"], type="associatedStreet", name="Rue de la Paix")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MIA_HOME", str(directory := tmp_path_factory.mktemp("regions")))
        extract.import_region(directory)
    return directory


@pytest.fixture(autouse=True)
def _use_region(home, region_home, monkeypatch):
    monkeypatch.setenv("MIA_HOME", str(region_home))


def geocode_fields(street, postcode, city, **fields):
    [record] = geocode_records([Record(Place(street=street, postcode=postcode, city=city, **fields))])
    return record.place.lat and Point(record.place.lat, record.place.lon), record.place.precision


@pytest.mark.parametrize(
    ("street", "postcode", "city", "expected_house"),
    [
        ("Hauptstr. 5", "56068", "Koblenz", "main 5"),
        ("HAUPT STRASSE 5 A", "D-56068", "KOBLENZ", "main 5a"),
        ("Forum, Hauptstraße 14, 2. OG", "56068", "Koblenz-Altstadt", "main 12"),
        ("Hauptstraße 22", "56068", "Koblenz", "main 20"),
        ("Hauptstraße 5", "56075", "Koblenz", "district main 5"),
        ("Hauptstraße 77", None, "Koblenz", "district main 77"),
        ("Kirchgasse 2", None, "Neuwied", "other town untagged"),
        ("Fr.-Ebert-Ring 8", "56068", "Koblenz", "ebert"),
        ("Ebertring 8", "56068", "Koblenz", "ebert"),
        ("Str. des 17. Juni 135", "56068", "Koblenz", "june"),
        ("Dorfweg 3", None, "Kleinlindenhöfchen", "hamlet"),
        ("120 N. Maple St Suite 4", "62701-1234", "Springfield", "north maple"),
        ("400 Rte 66", "62701", "Springfield", "route"),
        ("Fabianink. 12 B 5", "FI-00130", "Helsinki", "fabian"),
        ("Fabiansgatan 12", "00130", "Helsingfors", "fabian"),
        ("Kaivok 8", None, "Helsinki", "kaivo"),
    ],
)
def test_printed_address_gets_its_house(street, postcode, city, expected_house):
    assert geocode_fields(street, postcode, city) == (HOUSES[expected_house][0], "house")


@pytest.mark.parametrize(
    ("street", "postcode", "city"),
    [
        ("Hauptstraße 5", None, "Koblenz"),  # in two districts
        ("Hauptstraße 77", "56068", "Koblenz"),  # only in the other district
        ("Hauptstraße 90", "56068", "Koblenz"),  # only in the next town
        ("Hauptstraße 53", "56068", "Koblenz"),  # not number 5
        ("Hauptstraße 2", "56068", "Koblenz"),
        ("Alte Hauptstraße 5", "56068", "Koblenz"),
        ("Kirchgasse 2", "56068", "Koblenz"),
        ("Hauptstraße 5", "54290", "Trier"),
        ("Hauptstraße 5", None, None),
        ("120 Maple St", "62701", "Springfield"),
        ("120 N Maple St", None, "Springfield"),  # the state is unknown
        ("Fabianinkatu 12", "00130", "Roma"),
    ],
)
def test_absent_or_ambiguous_address_gets_no_house(street, postcode, city):
    assert geocode_fields(street, postcode, city)[1] != "house"


def test_absent_number_gets_neighbour_on_same_side():
    assert geocode_fields("Hauptstraße 16", "56068", "Koblenz") == (HOUSES["main 12"][0], "street")


def test_house_gets_street_from_relation():
    point, precision = geocode_fields("7 bis, rue de la Paix", "75002", "Paris", country="FR")
    assert precision == "house" and point.distance_km(ASSOCIATED_HOUSE) < 0.001


def test_position_from_page_is_kept():
    assert geocode_fields("Hauptstr. 5", "56068", "Koblenz", lat=1.0, lon=2.0) == (Point(1, 2), None)


@pytest.mark.parametrize(
    ("text", "expected_house"),
    [
        ("Fabianinkatu 12, Helsinki", "fabian"),
        ("fabianinkatu 12 00130 helsinki", "fabian"),
        ("Helsinki, Fabianinkatu 12", "fabian"),
        ("Fabianinkatu 12, 00130", "fabian"),
        ("Fabianinkatu 12", "fabian"),
        ("Hauptstr. 5, 56075 Koblenz, Germany", "district main 5"),
        ("120 N Maple St, Springfield, IL 62701", "north maple"),
        ("120 S Maple St, Springfield", "south maple"),
        ("Dorfweg 3, Kleinlindenhöfchen", "hamlet"),
    ],
)
def test_typed_address_gets_its_house(text, expected_house):
    location = resolve_typed_location(text)
    assert (location.point, location.precision) == (HOUSES[expected_house][0], "house")


def test_typed_street_has_label_town_and_country():
    location = resolve_typed_location("Fabiansgatan, Helsinki")
    assert (location.precision, location.town, location.country) == ("street", "Helsinki", "FI")
    label = resolve_typed_location("fabianink. 12, helsinki").label
    assert label.startswith("Fabianinkatu 12, Helsinki") and resolve_typed_location(label).label == label


@pytest.mark.parametrize("text", ["Koblenz", "56068 Koblenz", "Springfield, IL", "50.3,7.5", "Nowhere Rd 1, Helsinki"])
def test_other_locations_resolve_as_without_region(text):
    assert resolve_typed_location(text) == resolve_location(text)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["Hauptstraße", "5", "a", ",", " ", "Koblenz", "56068", "-", "#", "ß", "Nr.", "\0"])))
def test_any_text_resolves_or_raises_usage_error(words):
    try:
        location = resolve_typed_location(" ".join(words))
    except UsageError as error:
        assert str(error)
    else:
        assert location.label
