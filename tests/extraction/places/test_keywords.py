"""Keyword categories across languages and scripts."""

import pytest

from mia.extraction.places.keywords import classify_text, classify_whole_text, split_at_keywords


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("Adresimiz", "address_label"),
        ("Наш адрес", "address_label"),
        ("Falkenapotheke", "establishment"),
        ("さぎのもり歯科", "establishment"),
        ("백로치과", "establishment"),
        ("株式会社さぎ", "legal_form"),
        ("Faks", "fax"),
    ],
)
def test_a_keyword_is_found_in_any_language(text, category):
    assert category in classify_text(text)


@pytest.mark.parametrize("text", ["as", "ans", "str"])
def test_a_homograph_is_no_legal_form(text):
    assert "legal_form" not in classify_text(text)


def test_only_a_whole_entry_matches_the_whole_text():
    assert "navigation" in classify_whole_text("Contact Us")
    assert not classify_whole_text("Contact Lens Studio")


def test_text_without_spaces_is_split_at_keywords():
    assert split_at_keywords("株式会社山田") == ("株式会社", "山田")
