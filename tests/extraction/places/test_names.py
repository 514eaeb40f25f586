"""The names of places and of sites."""

from pathlib import Path
from random import Random

import pytest

import mia
from mia.extraction.page import Page
from mia.extraction.places.names.shapes import is_name, strip_punctuation
from mia.extraction.places.site_profile import SiteProfile

_, *CASES = Path(__file__).with_name("names.txt").read_text(encoding="utf-8").split("\n=== ")


@pytest.fixture(autouse=True)
def home():
    """All cases share one data directory, so the knowledge base is opened once."""


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.partition("\n")[0])
def test_each_place_has_the_expected_name(case):
    page, *rows = case.rstrip("\n").split("\n> ")
    url, _, html = page.partition("\n")
    assert [place.name for place in mia.extract(html, url)] == [row.partition(" | ")[0] or None for row in rows]


@pytest.mark.parametrize(
    ("html", "expected_name"),
    [
        ("<title>Kontakt · Gasthaus Reiher</title>", "Gasthaus Reiher"),
        ("<title>Czapla Stomatologia – Twój uśmiech to nasza pasja</title>", "Czapla Stomatologia"),
        ("<title>İletişim | Balıkçıl Eczanesi</title>", "Balıkçıl Eczanesi"),
        ("<title>アクセス｜さぎのもり歯科クリニック</title>", "さぎのもり歯科クリニック"),
        ("<title>Контакты — Автосервис Цапля</title>", "Автосервис Цапля"),
        ("<title>Contact</title><p>© 2020–2026 Heron Cycles. All rights reserved.</p>", "Heron Cycles"),
        ("<title>Contact</title><p>Heron Cycles © 2026</p>", "Heron Cycles"),
        ("<title>Home</title><a class='navbar-brand' href='/'>Heron Cycles</a><p>Heron Cycles</p>", "Heron Cycles"),
        ("<title>Contact</title><p>Heron Cycles is open.</p><p>info@heroncycles.example</p>", "Heron Cycles"),
        ("<title>Contact us</title><p>Write to heron@gmail.com</p>", None),
    ],
)
def test_site_name(html, expected_name):
    assert SiteProfile(Page(html)).name == expected_name


@pytest.mark.parametrize("date", ["on 03/02/2027", "am 3.2.2027", "2027-03-02"])
def test_a_date_is_not_part_of_a_name(date):
    names = ["Kestrel Pharmacy", "Teal Academy", "Osprey Grocery"]
    rows = [
        f"<div><h2>{name} {date}</h2><p>{len(name)}{index} Elm Road, Akron, OH 44308</p></div>"
        for index, name in enumerate(names)
    ]
    assert [place.name for place in mia.extract("".join(rows))] == names


@pytest.mark.parametrize("template", ["Wren Drug #{}", "Wren Drug Store #1{}", "Wren Drug #10{}"])
def test_store_numbers_are_kept(template):
    names = [template.format(number) for number in (214, 377, 402)]
    rows = [f"<li>{name}<br>{index + 10} Cedar Blvd., Fullerton, CA 92832</li>" for index, name in enumerate(names)]
    assert [place.name for place in mia.extract(f"<ul>{''.join(rows)}</ul>")] == names


@pytest.mark.parametrize("label", ["Address", "Öffnungszeiten", "Адрес", "住所", "주소", "Địa chỉ", "Get directions"])
def test_a_field_label_is_no_name(label):
    assert not is_name(label)


@pytest.mark.parametrize(
    "name", ["株式会社さぎ", "ООО Цапля", "Wren Drug #21456", "1147 - Malecón", "Contact Lens Studio"]
)
def test_a_name_may_contain_keywords_and_store_numbers(name):
    assert is_name(name)


def test_arbitrary_text_gives_a_substring_or_no_name():
    random = Random(0)
    pieces = ["Heron", "GmbH", "©", " | ", ", ", "(", ")", ".", " ", "2026", "歯科", "「", "\u0301", "_", "#", "’", "–"]
    for _ in range(150):
        text = "".join(random.choices(pieces, k=random.randint(1, 6)))
        assert strip_punctuation(text) in text
        html = f"<title>{text}</title><h1>{text}</h1><p>{text}<br>120 Maple Street, Chicago, IL 60614</p><p>{text}"
        for place in mia.extract(html):
            assert place.name is None or all(word in text for word in place.name.replace(" – ", " ").split())
