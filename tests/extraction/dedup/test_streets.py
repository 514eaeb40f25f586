import pytest

from mia.extraction.dedup.streets import Similarity, compare_streets, parse_street

EQUAL_STREETS = [
    ("12 First Street", "12 1st St"),
    ("12 Elm Trail", "12 Elm Trl"),
    ("12 Park Avenue", "12 PARK AVE."),
    ("12 East 5th Street", "12 E 5th St"),
    ("12 Oak Street Northwest", "12 Oak St. N.W."),
    ("12 North West Road", "12 Northwest Rd"),
    ("999 A Street NW", "999 A St. NW"),
    ("12 Saint John's Road", "12 St Johns Rd"),
    ("12B Main Street", "12 B Main St"),
    ("Hauptstraße 5", "Haupt-Str.5"),
    ("Mühlenweg 5a", "Muehlen Weg Nr. 5 A"),
    ("Friedrich-Ebert-Ring 3", "Fr.-Ebert-Ring 3"),
    ("Bürgermeister-Smidt-Straße 3", "Bgm.-Smidt-Str. 3"),
    ("Friedrichstraße 3", "Friedr.str. 3"),
    ("Rizzastraße 44-46", "Rizzastr. 44 – 46"),
    ("Rizzastraße 44-46", "Rizzastr. 44/46"),
    ("Kerklaan 7", "Kerkln 7"),
    ("3 bis boulevard Voltaire", "Bd Voltaire 3bis"),
    ("Piazza Verdi, 8", "P.zza Verdi 8"),
    ("Calle Mayor n.º 2", "C/ Mayor 2"),
]
PARTIAL_STREETS = [
    ("Rizzastraße 44", "Rizzastraße 44-46"),
    ("Rizzastraße 46", "Rizzastraße 44-48"),
    ("Straße des 17. Juni 135", "Straße des 17. Juni 135-137"),
    ("120 Maple St", "120 N Maple St"),
    ("120 Maple St", "120 Maple Street, Suite 4"),
    ("Via Garibaldi 4", "Via Giuseppe Garibaldi 4"),
]
VARIANT_STREETS = [
    ("Uferstraße 17", "Uferstraße 17a"),
    ("Ringstraße 14", "Ringstraße 14/2/6"),
    ("Rizzastraße 44-46", "Rizzastraße 44-48"),
]
DIFFERENT_STREETS = [
    ("Uferstraße 17a", "Uferstraße 17b"),
    ("Uferstraße 17", "Uferstraße 170"),
    ("Uferstraße 17", "Uferstraße"),
    ("Rizzastraße 45", "Rizzastraße 44-46"),
    ("Kirchplatz 1", "Kirchstraße 1"),
    ("12 Oak Street", "12 Oakland Street"),
    ("12 Park Road", "12 Parker Road"),
    ("12 Elm Street", "12 Elm Avenue"),
    ("12 N Elm St", "12 NW Elm St"),
    ("12 N Elm St", "12 S Elm St"),
    ("12 First Street", "12 21st Street"),
    ("12 Avenue A", "12 Avenue B"),
    ("12 County Road 4", "12 County Road 40"),
    ("104-250 Queens Blvd", "104-252 Queens Blvd"),
    ("2/15 Smith St", "3/15 Smith St"),
    ("12 Main St, Suite 4", "12 Main St, Suite 5"),
]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        *((*pair, Similarity.EQUAL) for pair in EQUAL_STREETS),
        *((*pair, Similarity.PARTIAL) for pair in PARTIAL_STREETS),
        *((*pair, Similarity.VARIANT) for pair in VARIANT_STREETS),
        *((*pair, Similarity.DIFFERENT) for pair in DIFFERENT_STREETS),
    ],
)
def test_compare_streets(first, second, expected):
    assert compare_streets(parse_street(first), parse_street(second)) is expected
    assert compare_streets(parse_street(second), parse_street(first)) is expected


def test_po_boxes_are_compared_by_number():
    assert parse_street(None, "Postfach 10 20 30") == parse_street(None, "PO Box 102030")
    assert parse_street("P.O. Box 27") == parse_street(None, "PO Box 27")
    assert not compare_streets(parse_street(None, "PO Box 1"), parse_street(None, "PO Box 2"))


@pytest.mark.parametrize("street", ["9" * 10_000, "Weg 1-99999999999", "1-" * 5000, "-", "Weg ٣"])
def test_unusual_numbers_give_a_bounded_result(street):
    assert len(parse_street(street).numbers) <= 1
