"""Which of the words that a pattern took for a town are the town."""

import re
from typing import NamedTuple

from ...knowledge.towns import find_countries_with_town
from ..patterns.match import PatternMatch, Span

_WORD_BREAK = re.compile(r"[ /-]")
_SPACE = re.compile(" ")
_DISTRICT = re.compile(r" \d+W?$")
_LINE_END = re.compile(r"\.?(?:\n|\Z|,| ?[|•·(])")
_FOLLOWING_CAPITALISED_WORD = re.compile(r" [A-Z][A-Za-z]{2}")
_PRECEDING_CAPITALISED_WORD = re.compile(r"\b[A-Z][A-Za-z]+\.? \Z")


class TownSpan(NamedTuple):
    start: int
    end: int
    countries: tuple[str, ...] = ()
    """Where a town of this name is known."""


def match_town_forward(text: str, span: Span) -> TownSpan:
    """Read forwards, a name may run into the next words: "Varel Besuchen Sie uns". It is cut to the known town."""
    start, end = span
    for cut in (end, *reversed([found.start() for found in _WORD_BREAK.finditer(text, start, end)])):
        if countries := find_countries_with_town(text[start:cut]):
            district = cut < end and (text[cut] != " " or is_at_line_end(text, end)) and text.count(" ", cut, end) < 4
            return TownSpan(start, end if district else cut, countries)
    return TownSpan(start, end)


def match_town_backward(text: str, span: Span) -> TownSpan:
    """Read backwards, a name may take in a building's: "Civic Center Annex Creve Coeur"."""
    town = find_town_suffix(text, span)
    return town if text.count(" ", span[0], town.start) > 1 else town._replace(start=span[0])


def find_town_suffix(text: str, span: Span) -> TownSpan:
    """The longest end of the name that is a known town, or else the whole name."""
    start, end = span
    for cut in (start, *(space.end() for space in _SPACE.finditer(text, start, end))):
        if countries := find_countries_with_town(_DISTRICT.sub("", text[cut:end])):
            return TownSpan(cut, end, countries)
    return TownSpan(start, end)


def find_town(match: PatternMatch) -> TownSpan | None:
    if "city" not in match.spans:
        return None
    span = match.spans["city"][0]
    backwards = any(span[0] < match.spans[slot][0][0] for slot in ("street", "postcode") if slot in match.spans)
    return (match_town_backward if backwards else match_town_forward)(match.text, span)


def follows_capitalised_word(text: str, start: int) -> bool:
    """Whether a name follows a capitalised word with only a space between, as in a headline."""
    return bool(_PRECEDING_CAPITALISED_WORD.search(text, max(start - 40, 0), start))


def precedes_capitalised_word(text: str, end: int) -> bool:
    """Whether a name is only the start of a longer one."""
    return bool(_FOLLOWING_CAPITALISED_WORD.match(text, end))


def is_at_line_end(text: str, end: int) -> bool:
    return bool(_LINE_END.match(text, end))
