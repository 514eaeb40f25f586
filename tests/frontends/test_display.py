import pytest

from mia.extraction.records import Place
from mia.frontends.display import format_address, format_age, format_kilometres


def test_postcode_position_depends_on_country():
    assert (
        format_address(Place(street="Weg 1", postcode="56068", city="Koblenz", country="DE")) == "Weg 1, 56068 Koblenz"
    )
    place = Place(street="1 Elm St", unit="Suite 2", postcode="60601", city="Chicago", region="IL", country="US")
    assert format_address(place) == "1 Elm St, Suite 2, Chicago, IL 60601"


@pytest.mark.parametrize(
    ("km", "precision", "text"),
    [(0.35, "house", "350 m"), (2.44, "house", "2.4 km"), (0.2, "postcode", "about 1 km"), (1, "town", "in town")],
)
def test_a_distance_is_no_more_exact_than_its_position(km, precision, text):
    assert format_kilometres(km, precision) == text


def test_age_is_formatted_in_largest_unit():
    assert [format_age(s) for s in (5, 61, 7300, 90_000)] == ["just now", "1 minute ago", "2 hours ago", "1 day ago"]
