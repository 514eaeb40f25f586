import pytest

from mia.knowledge.normalize import (
    fold_text,
    make_match_key,
    split_lexicon_words,
    split_match_words,
    split_words,
    strip_accents,
)


@pytest.mark.parametrize(
    "spellings",
    [
        ["Köln", "Koeln", "KOLN", "Ko\u0308ln", "Kö\u00adln"],
        ["Großstraße", "GROSSSTRASSE", "Gross-Strasse"],
        ["Müller's Café", "Mueller’s cafe", "MULLERS  CAFE"],
        ["Łódź", "Lodz"],
        ["", None, " – "],
    ],
)
def test_spellings_share_a_match_key(spellings):
    assert len(set(map(make_match_key, spellings))) == 1


def test_different_words_have_different_match_keys():
    assert len(set(map(make_match_key, ["Köln", "Kiel", "काम", "कम", "東京", "京都"]))) == 6


@pytest.mark.parametrize(
    ("normalize", "expected"),
    [
        (strip_accents, "l'hotel koln_2"),
        (fold_text, "lhotel koeln_2"),
        (split_words, ["lhotel", "koeln", "2"]),
        (split_match_words, ("lhotel", "koln", "2")),
        (make_match_key, "lhotelkoln2"),
        (split_lexicon_words, ("l", "hotel", "koln", "2")),
    ],
)
def test_outputs_are_stable(normalize, expected):
    assert normalize("L'Hôtel Köln_2") == expected


@pytest.mark.parametrize("split", [split_words, split_match_words, split_lexicon_words])
def test_ascii_fast_path_agrees_with_unicode_path(split):
    text = "x".join(map(chr, range(128)))
    assert list(split(f"{text} é")) == [*split(text), "e"]
