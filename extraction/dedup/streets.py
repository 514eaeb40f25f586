"""Parsing and comparison of street lines."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ...knowledge.normalize import collapse_umlauts, fold_text, split_match_words
from .abbreviations import load_abbreviations

MAX_STREET_LENGTH = 200
MAX_RANGE_WIDTH = 20
"""The largest difference between the ends of a house-number range. "104-250" is one compound number."""

_STEM_LENGTH = 4
_ORDINAL_ENDING = "(?:st|nd|rd|th|er|eme)"
_ORDINAL = re.compile(rf"(\d+){_ORDINAL_ENDING}")
_LETTER = r"(?:bis|ter|[a-z])\b"
_HOUSE_NUMBER = re.compile(
    rf"""(?<!\d)(?P<first>\d++)(?!{_ORDINAL_ENDING}\b|\.\ [a-z]{{3}}.*\d)  # not "5th Avenue" or "des 17. Juni 135"
    (?P<letter>
        [-/]?{_LETTER} | \ {_LETTER}(?!\.?\ ?\w) | \ (?:bis|ter|[a-d])(?=\ \w+\.?\ \w)  # not "12 N Main St"
    )?
    (?P<rest>(?:\ ?[-\u2010-\u2015/+&]\ ?\d++[a-z]?\b)*)""",
    re.VERBOSE,
)
_DOTTED_WORD = re.compile(r"(?<!\w)(\w+)\.")
_VOWEL = re.compile("[aeiouy]")
_NON_LETTERS = re.compile("[^a-z]+")
_DIGITS = re.compile(r"\d+")


class Similarity(IntEnum):
    """How closely two street lines agree."""

    DIFFERENT = 0
    VARIANT = 1
    """The house numbers differ only in an addition, as 17 and 17a do. They may be neighbours."""
    PARTIAL = 2
    """One is part of the other: 44 and 44-46, or "Maple St" and "N Maple St"."""
    EQUAL = 3


class Street(NamedTuple):
    """A street line or PO box, without its spelling."""

    words: tuple[str, ...] = ()
    """In canonical form, without the house number."""
    numbers: tuple[int, ...] = ()
    """The house number, or each number of a range."""
    addition: str = ""
    """What follows the house number: "a" for 17a, "2/6" for 14/2/6."""
    stems: tuple[str, ...] = ()
    """Prefixes of the distinctive words. Streets whose names agree share at least one."""
    abbreviations: tuple[str, ...] = ()
    """The `words` that are written as abbreviations."""


@lru_cache(maxsize=2048)
def parse_street(street: str | None, po_box: str | None = None) -> Street:
    """Parse `street`, or `po_box` where there is no street. All fields are empty if there is neither."""
    text = collapse_umlauts(fold_text(" ".join((street or po_box or "")[:MAX_STREET_LENGTH].split())))
    if not street or _NON_LETTERS.sub("", text) in load_abbreviations().po_box_labels:
        digits = "".join(_DIGITS.findall(text))
        return Street(("box",), (int(digits),), stems=("box",)) if digits else Street()
    numbers: tuple[int, ...] = ()
    addition = ""
    if match := _HOUSE_NUMBER.search(text):
        numbers, addition = _parse_house_number(match)
        text = f"{text[: match.start()]} {text[match.end() :]}"
    words = tuple(_iter_canonical_words(text))
    dotted_words = _DOTTED_WORD.findall(text) if "." in text else ()
    abbreviations = tuple(word for word in words if word in dotted_words or len(word) == 1 or not _VOWEL.search(word))
    return Street(words, numbers, addition, _compute_stems(words), abbreviations)


def compare_streets(first: Street, second: Street) -> Similarity:
    """Compare the names and the house numbers. The result is symmetric."""
    number_similarity = compare_house_numbers(first, second)
    if not number_similarity:
        return Similarity.DIFFERENT
    return min(number_similarity, compare_street_names(first, second))


def compare_street_names(first: Street, second: Street) -> Similarity:
    """Compare two streets without their house numbers."""
    if set(first.stems).isdisjoint(second.stems):
        return Similarity.DIFFERENT
    if "".join(first.words) == "".join(second.words):
        return Similarity.EQUAL
    if len(first.words) > len(second.words):
        first, second = second, first
    if not _is_word_subsequence(first, second):
        return Similarity.DIFFERENT
    return Similarity.EQUAL if len(first.words) == len(second.words) else Similarity.PARTIAL


def _parse_house_number(match: re.Match[str]) -> tuple[tuple[int, ...], str]:
    """Return the numbers and the addition for a match of `_HOUSE_NUMBER`."""
    first = int(match["first"])
    following = [int(digits) for digits in _DIGITS.findall(match["rest"])]
    if not following or not all(first < number <= first + MAX_RANGE_WIDTH for number in following):
        return (first,), "/".join(split_match_words(f"{match['letter'] or ''} {match['rest']}"))
    if len(following) > 1 or any(separator in match["rest"] for separator in "/+&"):
        return (first, *following), ""
    is_one_side = (following[0] - first) % 2 == 0  # 44-48 does not include 45, which is across the street
    return tuple(range(first, following[0] + 1, 2 if is_one_side else 1)), ""


def _iter_canonical_words(text: str) -> Iterator[str]:
    tables = load_abbreviations()
    words: list[str] = []
    for word in split_match_words(text):
        if words and len(words[-1]) == 1 and words[-1] + word in tables.canonical_forms:  # "N.W.", "p.zza"
            words[-1] += word
        elif word not in tables.canonical_forms and (compound := tables.compound_pattern.fullmatch(word)):
            words.extend(compound.groups())
        else:
            words.append(word)
    for word in words:
        if ordinal := _ORDINAL.fullmatch(word):
            yield ordinal[1]
        elif canonical_form := tables.canonical_forms.get(word, word):
            yield canonical_form


def _compute_stems(words: tuple[str, ...]) -> tuple[str, ...]:
    """The prefix of the joined words covers spellings that differ in spacing, and names without a distinctive word."""
    generic_words = load_abbreviations().generic_words
    stems = {word[:_STEM_LENGTH] for word in words if word not in generic_words and (len(word) > 2 or word.isdigit())}
    stems.add("".join(words)[:_STEM_LENGTH])
    return tuple(sorted(stems))


def compare_house_numbers(first: Street, second: Street) -> Similarity:
    """Compare two streets without their names."""
    if first.numbers == second.numbers:
        if first.addition == second.addition:
            return Similarity.EQUAL
        return Similarity.DIFFERENT if first.addition and second.addition else Similarity.VARIANT
    if len(first.numbers) > len(second.numbers):
        first, second = second, first
    if len(first.numbers) == 1 and first.numbers[0] in second.numbers:
        return Similarity.VARIANT if first.addition else Similarity.PARTIAL
    return Similarity.VARIANT if first.numbers[:1] == second.numbers[:1] else Similarity.DIFFERENT


def _is_word_subsequence(shorter: Street, longer: Street) -> bool:
    """Whether each word of `shorter` occurs in `longer`, in order. Either may be abbreviated."""
    remaining_words = iter(longer.words)
    for word in shorter.words:
        for other in remaining_words:
            if word == other or _is_abbreviation(word, other, shorter) or _is_abbreviation(other, word, longer):
                break
        else:
            return False
    return True


def _is_abbreviation(word: str, full_word: str, street: Street) -> bool:
    """Whether `word` of `street` abbreviates `full_word`. Two generic words, such as "n" and "nw", are distinct."""
    if word not in street.abbreviations or word[0] != full_word[0] or not word.isalpha():
        return False
    if {word, full_word} <= load_abbreviations().generic_words:
        return False
    remaining_letters = iter(full_word)
    return all(letter in remaining_letters for letter in word)
