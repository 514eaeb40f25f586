"""Finds the streets of a region that a printed street line may refer to."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ..dedup.abbreviations import load_abbreviations
from ..dedup.streets import MAX_STREET_LENGTH, Similarity, Street, compare_street_names, parse_street
from .region import Region
from .schema import CellBox

_MIN_TRUNCATED_WORD_LENGTH = 6
_NAME_AND_NUMBER = re.compile(r"\D{3,}\d++(?:\s?[-–/]\s?\d+)?(?: ?[^\W\d_](?![^\W\d_]))?")
_UNIT = re.compile(r"\s(?:#|(?:suite|ste|apt|unit|floor|fl|room|rm)\b\.?\s*#?\w*\d).*", re.IGNORECASE)


@lru_cache(maxsize=16_384)  # the addresses of one town are compared with the same names
def parse_street_name(name: str) -> Street:
    """Parse a `name` without a house number, so that the digits of "Route 66" remain part of it."""
    return parse_street(f"1, {name}")._replace(numbers=())


def iter_street_readings(line: str) -> Iterator[Street]:
    """Yield `line` as a whole, then without what may surround the address: a building's name, a staircase or a unit."""
    line = line[:MAX_STREET_LENGTH]
    texts = [line]
    for part in line.split(","):
        texts += [part, _UNIT.sub("", part)]
        if match := _NAME_AND_NUMBER.match(part):  # "Kaivokatu 12 B 5"
            texts.append(match[0])
    has_number = any(map(str.isdigit, line))
    for street in dict.fromkeys(map(parse_street, filter(str.strip, texts))):
        if street.words and bool(street.numbers) == has_number:
            yield street
    if has_number:
        yield parse_street_name(line)


def find_street_candidates(region: Region, street: Street, box: CellBox) -> list[set[str]]:
    """Return the names in `box` that match `street`, in groups of decreasing confidence."""
    groups: list[set[str]] = [set(), set(), set()]
    for spelling, name in region.select_street_names(_select_stems(street), box):
        rank = _rank_name(street, parse_street_name(spelling))
        if rank is not None:
            groups[rank].add(name)
    return groups


def _select_stems(street: Street) -> tuple[str, ...]:
    """Omit the stem that starts with a generic word, if there is another: "rue de" starts thousands of names."""
    if street.words[0] not in load_abbreviations().generic_words:
        return street.stems
    joined_words = "".join(street.words)
    return tuple(stem for stem in street.stems if not joined_words.startswith(stem)) or street.stems


def _rank_name(printed: Street, indexed: Street) -> int | None:
    """Return 0 for the same name, 1 for an abbreviation, 2 for an incomplete name, and None for another street."""
    if "".join(printed.words) == "".join(indexed.words):
        return 0
    similarity = compare_street_names(printed, indexed)
    if similarity == Similarity.EQUAL:
        return 1
    if not printed.numbers:
        return None  # "Paris" is not "Rue de Paris"
    if similarity == Similarity.PARTIAL:
        # "Ebertring" may be "Friedrich-Ebert-Ring", but "Alte Hauptstraße" is not "Hauptstraße".
        extra_words = set(printed.words) - set(indexed.words) - set(printed.abbreviations)
        return 2 if extra_words <= load_abbreviations().generic_words else None
    last_word = printed.words[-1]
    is_truncated = (
        len(last_word) >= _MIN_TRUNCATED_WORD_LENGTH
        and printed.words[:-1] == indexed.words[:-1]
        and indexed.words[-1].startswith(last_word)
    )
    return 1 if is_truncated else None  # an abbreviation without its full stop
