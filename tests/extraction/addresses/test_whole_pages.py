"""Invented pages, each with the records that it must give. With `approximate`, names and streets may be longer."""

import json
from pathlib import Path

import pytest
from msgspec.structs import asdict
from score import nearly, same_phone

import mia
from mia.extraction.addresses.finder import parse_address

PAGES = Path(__file__).with_name("pages")


@pytest.fixture(autouse=True)
def home():
    """All cases share one data directory, so the knowledge base is opened once."""


def is_same_value(field, actual, expected, approximate):
    if actual and field == "phone":
        return same_phone(actual, expected)
    if actual and approximate and field in ("name", "street"):
        return expected in actual or nearly(actual, expected, 0.5 if field == "name" else 0.4)
    return actual == expected


@pytest.mark.parametrize("name", sorted(path.stem for path in PAGES.glob("*.json")))
def test_page_gives_expected_records(name):
    case = json.loads((PAGES / f"{name}.json").read_bytes())
    places = [asdict(place) for place in mia.extract((PAGES / f"{name}.html").read_bytes())]
    assert len(places) == len(case["expected"])
    for expected in case["expected"]:
        matches = [
            place
            for place in places
            if all(
                is_same_value(field, place[field], value, case.get("approximate")) for field, value in expected.items()
            )
        ]
        assert matches, (expected, places)
        places.remove(matches[0])


@pytest.mark.parametrize(
    ("printed", "street", "postcode", "city", "country"),
    [
        ("Kelokatu 9 C 2, 01450 Vantaa", "Kelokatu 9", "01450", "Vantaa", "FI"),
        ("6720 Szeged, Hárs utca 14.", "Hárs utca 14", "6720", "Szeged", "HU"),
        ("Str. Teilor nr. 7, Brașov", "Str. Teilor nr. 7", None, "Brașov", "RO"),
        ("м. Львів, вул. Липова, 11", "вул. Липова, 11", None, "Львів", "UA"),
        ("Λεωφ. Πλατάνων 36, 26221 Πάτρα", "Λεωφ. Πλατάνων 36", "26221", "Πάτρα", "GR"),
        ("Jl. Melati Raya No. 9, Kec. Coblong, Bandung 40132", "Jl. Melati Raya No. 9", "40132", "Bandung", "ID"),
        ("Số 18 đường Hoa Lan, Quận 3, Hồ Chí Minh", "Số 18 đường Hoa Lan", None, "Hồ Chí Minh", "VN"),
        ("부산광역시 해운대구 솔밭로 57, 3층", "솔밭로 57", None, "부산광역시", "KR"),
        ("台中市西區柳川路105號", "柳川路105號", None, "台中市", "TW"),
        (
            "Rua dos Ipês, 210, Sala 1001 - Centro, Curitiba - PR, 80010-000",
            "Rua dos Ipês, 210",
            "80010-000",
            "Curitiba",
            "BR",
        ),
    ],
)
def test_address_of_a_country_without_patterns(printed, street, postcode, city, country):
    (place,) = mia.extract(f"<h1>Kestrel</h1><address>{printed}</address>")
    assert place.street.startswith(street)
    assert (place.postcode, place.city, place.country) == (postcode, city, country)
    assert parse_address(printed, weak=True).city == city


def test_country_hint_settles_an_ambiguous_town():
    page = "<address>Calle Olmo 12, Valencia</address>"
    assert [mia.extract(page, country=hint)[0].country for hint in ("ES", "Venezuela")] == ["ES", "VE"]
    with pytest.raises(mia.MiaError, match="country: 'Atlantis'"):
        mia.extract(page, country="Atlantis")


def test_unknown_town_lowers_the_confidence():
    known, unknown = (
        mia.extract(f"<address>12 Alder Street, {town}</address>")[0] for town in ("Duluth, MN 55802", "Qarvith")
    )
    assert known.confidence > 0.9 > unknown.confidence


@pytest.mark.parametrize(
    ("html", "street", "postcode", "phone"),
    [
        ("Rua dos Ipês, 120<br>CEP: 96.810-052<br>Santa Cruz do Sul - RS", "Rua dos Ipês, 120", "96.810-052", None),
        ("Tel 01632 960458 Mill Road, Pontypridd CF37 1AB", "Mill Road", "CF37 1AB", "01632 960458"),
    ],
)
def test_a_number_is_part_of_either_the_address_or_the_phone(html, street, postcode, phone):
    (place,) = mia.extract(f"<p>{html}</p>")
    assert (place.street, place.postcode, place.phone) == (street, postcode, phone)


@pytest.mark.parametrize("line", ["Mon-Fri 9am-6pm", "Since 1987", "Book 2 days ahead"])
def test_a_line_with_a_number_after_two_addresses_is_no_street(line):
    addresses = "<p>214 Alder Street, Duluth, MN 55802</p><p>90 Larch Avenue, Hibbing, MN 55746</p>"
    places = mia.extract(f"<h1>Plover Hardware</h1>{addresses}<h3>Duluth</h3><p>{line}</p>")
    assert [place.street for place in places] == ["214 Alder Street", "90 Larch Avenue"]


@pytest.mark.parametrize(
    "html",
    [
        "<p>R. dos Ipês, 130 — Centro<br>(47) 99555-0134</p>",
        "<p>Av. Los Cedros 204 (frente al parque).<br>Lun - Sáb: 3:30 pm - 8:30 pm<br>Teléfono: 926 555 014</p>",
    ],
)
def test_a_central_district_or_a_weekday_is_no_town(html):
    assert [place.city for place in mia.extract(f"<h1>Kestrel</h1><address>{html}</address>")] == [None]
