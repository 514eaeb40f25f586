import doctest
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mia
from mia.config.errors import UsageError
from mia.extraction.engine import read_page
from mia.extraction.page import Page

PIECES = [
    *("<ul>", "<li>", "</li>", "<p>", "</p>", "<br>", "<h3>", "</h3>", "<b>", "</b>", "<tr>", "<td>", "<title>"),
    *("Lindenstraße 5, 56068 Koblenz", "Birkenweg 2<br>53111 Bonn", "120 Maple Street, Chicago, IL 60614", "Am Markt"),
    *("Tel. 0261 987610", "Falken GmbH", "a@b.example", "<a href='tel:'>", "<table>"),
    *("© ", " | ", ", ", " ", "(", "&", "²", "\u200b"),
]  # fmt: skip


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_any_markup_gives_places_that_stand_on_the_page(html):
    page = Page(html, "https://guide.example/")
    printed = " ".join(page.text.split())
    for record in read_page(page).records:
        assert all(value in printed for value in (record.place.street, record.place.phone) if value)
        assert 0 < record.place.confidence < 1


def test_an_empty_result_says_why():
    assert read_page(Page("<p>Nothing to see here.</p>")).why_empty == "no address"
    assert read_page(Page("<p>Lindenstraße 5, 56068 Koblenz</p>")).why_empty is None


def test_an_unknown_kind_is_named():
    with pytest.raises(UsageError, match="no kind of record 'recipe'"):
        read_page(Page("<p>"), kind="recipe")


def test_bytes_and_text_give_the_same_places():
    html = "<meta charset=latin-1><p>Falken GmbH<br>Lindenstraße 5<br>56068 Koblenz</p>"
    assert mia.extract(html.encode("latin-1")) == mia.extract(html) != []


def test_the_corpus_stays_above_the_pinned_floors(score):
    figures = score("places")
    assert figures["f1"] >= 0.97
    assert figures["name_right"] >= 0.88
    assert figures["phone_right"] >= 0.96
    assert figures["false_pages"] <= 0.01
    assert figures["failed_pages"] == 0


@pytest.mark.parametrize(("task", "min_record_f1"), [("businesses", 0.88), ("directories", 0.8)])
def test_the_open_web_stays_above_the_pinned_floors(score_open_web, task, min_record_f1):
    figures = score_open_web(task)
    assert figures["record_f1"] >= min_record_f1
    assert figures["confident_precision"] >= 0.92


def test_the_examples_in_the_docs():
    page = Path(__file__).parents[2] / "docs" / "places.md"
    results = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert results.attempted > 0
    assert results.failed == 0
