"""The classifier's features: counts of address patterns around the numbers in a page's text.

No feature is specific to a country, so a model trained on one country's pages generalises to the others.
"""

import re
from collections import Counter
from collections.abc import Iterator

from ..page import Page
from .address_patterns import (
    NUMBER,
    POSTCODE,
    TOWN_AFTER,
    NamePosition,
    find_name_position,
    find_street_end,
    get_preceding_words,
    is_po_box,
    is_postcode_compatible,
    is_year_of_date,
)

FEATURE_NAMES = (
    "street_and_postcode",
    "street_and_town",
    "street",
    "name_and_postcode",
    "postcode",
    "long_postcode",
    "po_box",
)
DECISIVE_FEATURES = ("street_and_postcode", "street_and_town", "name_and_postcode")
"""A page with any of these is classified as positive, regardless of the model's weights."""

_MAX_FEATURE_COUNT = 3
_MAX_STREET_DISTANCE, _MAX_NAME_DISTANCE = 90, 50  # in characters, from a house number to its postcode


def extract_features(page: Page) -> list[float]:
    """Return the square root of the capped count of each of `FEATURE_NAMES` in `page.text`."""
    counts: Counter[str] = Counter()
    for name in _iter_feature_hits(page.text):
        counts[name] += 1
        if counts["street_and_postcode"] >= _MAX_FEATURE_COUNT:  # the rest of the text cannot change the label
            break
    return [min(counts[name], _MAX_FEATURE_COUNT) ** 0.5 for name in FEATURE_NAMES]


def _iter_feature_hits(text: str) -> Iterator[str]:
    street_offset = name_offset = -_MAX_STREET_DISTANCE
    name_position: NamePosition | None = None
    for number in NUMBER.finditer(text):
        start, end = number.span()
        preceding_words = get_preceding_words(text, start)
        if is_year_of_date(number[0], preceding_words):
            continue
        if postcode := POSTCODE.match(text, start):
            yield from _iter_postcode_hits(postcode, street_offset, name_offset, name_position)
        if street_end := find_street_end(text, preceding_words, start, end):
            street_offset = end
            yield "street"
            if TOWN_AFTER.match(text, street_end):
                yield "street_and_town"
        elif is_po_box(preceding_words):
            street_offset = end
            yield "po_box"
        elif position := find_name_position(text, preceding_words, start, end):
            name_offset, name_position = end, position


def _iter_postcode_hits(
    postcode: re.Match[str], street_offset: int, name_offset: int, name_position: NamePosition | None
) -> Iterator[str]:
    """The offsets are those of the latest house numbers next to a street and next to a name."""
    if postcode.lastgroup:
        yield postcode.lastgroup
    if postcode.start() - street_offset < _MAX_STREET_DISTANCE:
        yield "street_and_postcode"
    if postcode.start() - name_offset < _MAX_NAME_DISTANCE and is_postcode_compatible(postcode, name_position):
        yield "name_and_postcode"
