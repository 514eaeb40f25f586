"""Whole pages as sites in 15 countries write them: imprints, footers, branch lists, directories and store data."""

from pathlib import Path

import pytest

import mia

_, *CASES = Path(__file__).with_name("pages.txt").read_text(encoding="utf-8").split("\n=== ")


@pytest.fixture(autouse=True)
def home():
    """All cases share one data folder, so the knowledge base is opened once."""


def summarize_place(place):
    address = (place.street or place.po_box, place.postcode, place.city, place.country)
    values = (place.name, *address, place.phone, place.lat, place.role != "location" and place.role)
    return " | ".join(str(value or "") for value in values).rstrip(" |")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.partition("\n")[0])
def test_a_page_gives_its_places(case):
    page, *expected = case.rstrip("\n").split("\n> ")
    url, _, html = page.partition("\n")
    assert [summarize_place(place) for place in mia.extract(html, url)] == expected


def test_a_templates_sample_address_has_a_low_confidence():
    (place,) = mia.extract("<p>123 Main Street, Anytown, CA 12345</p>")
    assert place.confidence < 0.5
