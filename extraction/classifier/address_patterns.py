"""Address patterns around one number. Their word lists are in knowledge/lexicon/address_signs.toml."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal

from ...knowledge.calendar_names import MONTH_FORMS, iter_calendar_names
from ...knowledge.resources import load_lexicon

type NamePosition = Literal["before", "after"]

_MAX_TRAILING_NUMBER_DIGITS = 3  # of a house number after its street

_CAPITAL = "[A-ZÀ-ÖØ-ÞŁŚŻŹĆ]"
_TOWN = rf"(?:{_CAPITAL}(?:[a-zß-ž'.]|[A-Z]{{3}}|[A-Z] [A-Z]| {_CAPITAL})|'s)"

NUMBER = re.compile(r"[0-9](?<![0-9$£€#%:+©].)(?<![0-9][.,/-].)(?<!© .)[0-9]{0,5}+(?![0-9%]|[.:][0-9]|,[0-9]{2,3}\b)")
"""Excludes prices, times, decimals, the later parts of dates and phone numbers, and copyright years."""
POSTCODE = re.compile(
    rf"""(?P<long_postcode>
        (?<=\b[A-Z])\d[A-Z][ -]?\d[A-Z]\d\b                                           # K1A 0B1
        |(?:(?<=\s[A-Z])|(?<=\s[A-Z]{{2}}))\d[\dA-Z]?\ \d[ABD-HJLNP-UW-Z]{{2}}\b      # SW1A 1AA
        |(?<=\b[A-Z])\d[\dW]\ [AC-Y][\dAC-Y]{{3}}\b                                   # D02 X285
        |(?:(?<=\b[A-Z]{{2}}\s)|(?<=\b[A-Z]{{2}}[,.]\s))\d{{5}}\b                     # IL 60601
        |(?<=\s)\d{{5}}-\d{{4}}\b(?!-)                                                # 60601-1234
        |(?<![\w-])(?!19|20[0-3])\d{{4}}\ ?[A-Z]{{2}},?\s{_TOWN}                      # 1012 AB, unless it is a year
        |(?<![\w-])(?:\d\d-\d{{3}}|\d{{4}}-\d{{3}})\s{_TOWN}                          # 00-950, 1100-148
    )|(?:(?<![\w/-])|(?<=\b[A-Z]-)|(?<=\b[A-Z]{{2}}-))(?:
        (?P<postcode>\d{{5}}\ {_TOWN})                                                # 56068 Koblenz
        |(?:\d{{5}}[\s,–-]++|(?!19|20[0-3])\d{{4}}\ |\d{{3}}\ \d\d\ ){_TOWN}          # 8001 Zürich
    )|(?<=[a-zA-Z.,]\s)\d{{5}}\b                                                      # Illinois 60601
    |(?:(?<=\b[A-Z]{{2}}\s)|(?<=\b[A-Z]{{3}}\s))\d{{4}}(?![^\n,]|(?<=\s19..)|(?<=\s20[12].))  # NSW 2000
    |(?<=\d[,\n])\d{{4}}\ {_TOWN}|(?<=\d,\s)\d{{4}}\ {_TOWN}                         # 50, 2000 Antwerpen
    |(?<![\w-])\d{{4}}\ ?[A-Z]{{2}},?\s{_TOWN}                                        # 2011 CH Haarlem
    |(?<=[A-Z])\d[\dA-Z]?\d[A-Z]{{2}}(?![^\n,])                                       # SW1A1AA
    """,
    re.VERBOSE,
)
"""The alternatives outside a named group are too common to count without a preceding street."""
TOWN_AFTER = re.compile(rf"\.?(?:\s?[,\n|·•–—(-][\s,]*+|\s(?:in|à|te|en|a|em|w)\s)(?:\d{{4,5}}\s)?{_CAPITAL}")

_WORDS_AFTER = re.compile(r"(?:[a-zA-Z]?|[-/–]\d{1,5}\w?|\ ?bis),?\s((?:[^\s,|]++ ?){1,6})")
_NAME_AFTER = re.compile(rf"[a-zA-Z]?,? {_CAPITAL}[^\W\d_]")
_FOUR_DIGITS_AND_TOWN = re.compile(rf"\d{{4}} {_TOWN}")
_YEAR = re.compile(r"(?:19|20)\d\d")
_NUMBER_SUFFIX = re.compile(r"(?: ?[a-zA-Z]\b(?! )|[-/–]\d{1,4}\w?)?")
_NUMBER_ABBREVIATIONS = frozenset({"nº", "n.º", "n°", "n.", "nr", "nr.", "no."})
_COMPASS_DIRECTIONS = frozenset({"n", "s", "e", "w", "nw", "ne", "sw", "se", "north", "south", "east", "west"})


@dataclass(frozen=True)
class _AddressWords:
    after_number: frozenset[str]
    before_number: frozenset[str]
    openers: frozenset[str]
    po_box: frozenset[str]
    months: frozenset[str]
    endings: tuple[str, ...]


def get_preceding_words(text: str, start: int) -> list[str]:
    """Return up to six words before `start` on its line, or on the previous line if `start` begins a line."""
    words = text[max(0, start - 45) : start].rstrip(" ,\n").rpartition("\n")[2].split()[-6:]
    return words[:-1] if words and words[-1].lower() in _NUMBER_ABBREVIATIONS else words


def is_year_of_date(number: str, preceding_words: list[str]) -> bool:
    """Return whether `number` completes a date such as "May 7, 2019", which resembles a house number and postcode."""
    if not _YEAR.fullmatch(number) or len(preceding_words) < 2:
        return False
    month, day = preceding_words[-2:]
    return day.isdigit() and _is_month(month)


def _is_month(word: str) -> bool:
    return word.lower().rstrip(".") in _load_address_words().months


def find_street_end(text: str, preceding_words: list[str], start: int, end: int) -> int | None:
    """Return the end offset of the street if `text[start:end]` is a house number, and otherwise None."""
    if text[start - 1 : start].isupper():
        return None
    if (following := _WORDS_AFTER.match(text, end)) and (length := _measure_street_name(following[1])):
        return following.start(1) + length
    if preceding_words and end - start <= _MAX_TRAILING_NUMBER_DIGITS and _ends_with_street_name(preceding_words):
        suffix = _NUMBER_SUFFIX.match(text, end)
        return suffix.end() if suffix else end
    return None


def find_name_position(text: str, preceding_words: list[str], start: int, end: int) -> NamePosition | None:
    """Return on which side of `text[start:end]` a capitalised word is, which may be a street without a type word."""
    if preceding_words and preceding_words[-1].istitle() and end - start <= _MAX_TRAILING_NUMBER_DIGITS:
        return None if _is_month(preceding_words[-1]) else "before"
    return "after" if _NAME_AFTER.match(text, end) else None


def is_postcode_compatible(postcode: re.Match[str], name_position: NamePosition | None) -> bool:
    """Where four digits precede the town, the house number follows the name: "962 Topics 6769 Posts" is no address."""
    return name_position == "before" or not _FOUR_DIGITS_AND_TOWN.fullmatch(postcode[0])


def is_po_box(preceding_words: list[str]) -> bool:
    if not preceding_words:
        return False
    return preceding_words[-1].lower().rstrip(":").replace(".", "") in _load_address_words().po_box


def _measure_street_name(text: str) -> int:
    """Return the length of the street name at the start of `text`, or 0: "High Street", "N. Lincoln", "rue Haute"."""
    street_types, words = _load_address_words().after_number, text.lower().replace(".", "").split(" ")
    has_capital = not text.islower()
    if words[0] in street_types or (words[0] in _COMPASS_DIRECTIONS and text.partition(" ")[2][1:2].islower()):
        is_street = has_capital and (len(text.split()) > 1 or words[0] == "broadway")
        return len(text.rstrip()) if is_street else 0
    if street_types.isdisjoint(words):
        return 0
    word_count = max(index for index, word in enumerate(words) if word in street_types) + 1
    if word_count < len(words) and words[word_count] in _COMPASS_DIRECTIONS:
        word_count += 1
    name_words = text.split(" ")[:word_count]
    is_prose = any(word.isalpha() and word.islower() and len(word) > 3 for word in name_words[:-1])
    is_street = (has_capital and not is_prose) or (word_count == 2 and len(name_words[1]) > 5)
    return len(" ".join(name_words)) if is_street else 0


def _ends_with_street_name(words: list[str]) -> bool:
    """Return whether `words` end with a name such as "Hauptstraße", "Via Roma" or "Am Stadtpark"."""
    lexicon, last_word = _load_address_words(), words[-1]
    if last_word.lower().rstrip(".,").endswith(lexicon.endings):
        return not last_word.islower() or (len(last_word) > 8 and not last_word.endswith("ing"))
    if last_word.islower() and not last_word.endswith(","):
        return False
    has_street_type = not lexicon.before_number.isdisjoint(word.lower().rstrip(".") for word in words[:-1])
    return has_street_type or not lexicon.openers.isdisjoint(words[-4:-1])


@cache
def _load_address_words() -> _AddressWords:
    word_lists = {name: text.split() for name, text in load_lexicon("address_signs").items()}
    endings = tuple(word_lists.pop("endings"))
    word_lists["months"] = [name.lower() for _, name in iter_calendar_names(MONTH_FORMS, ["en"])]
    return _AddressWords(endings=endings, **{name: frozenset(words) for name, words in word_lists.items()})
