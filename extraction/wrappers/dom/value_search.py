"""Finds a labelled value on a page: its minimal example spans (Thomas 2003, section 3)."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from itertools import accumulate, batched, chain, islice
from typing import NamedTuple
from unicodedata import normalize

from ...page import Page
from ...page.parser import Element
from ...page.tokens import TOKEN, clean_text, get_char_range, strip_whitespace
from ..example import LocatedValue
from .tdom import Span, get_marked_content
from .visibility import ALL_STYLES, find_container_ranges, to_filtered_offset, to_page_offsets

LINK_ATTRIBUTES = frozenset({"href", "src", "action", "poster", "data-src", "data-href", "data-url", "data-original"})
MAX_OCCURRENCES = 200

_ZERO_WIDTH_CHARACTERS = "[\u00ad\u200b-\u200f\u2060\ufeff]*"
_HOMOGLYPH_CLASSES = {character: f"[{group}]" for group in ("'‘’`´", '"“”„«»', "-‐‑–—−") for character in group}
_CENTS_SEPARATOR = re.compile(r"(?<=\d)[.,](?=\d\d(?!\d))")
_PLAIN_NUMBER = re.compile(r"(?P<integer>\d+)(?:\.(?P<fraction>\d*?)0*)?")


class BoundaryFit(IntEnum):
    """How well the ends of an occurrence coincide with the page's boundaries. Only the worst fit is falsy."""

    INSIDE_WORD = 0
    TOKENS = 1
    NODES = 2


class Occurrence(NamedTuple):
    """`start` and `end` are compact offsets in the page. For an attribute they are those of its element."""

    start: int
    end: int
    element: Element
    fit: BoundaryFit
    attribute: str | None = None


class ValueFinder:
    """Searches the compact text and the attributes of `page`. All `start` and `end` parameters are compact offsets."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._index = page.text_index
        self.compact_text = self._index.compact_text
        self.extents = self._index.compact_ranges
        self._token_boundaries: dict[int, set[int]] = {}

    def find_value(self, value: str, start: int = 0, end: int | None = None) -> list[Occurrence]:
        """Return the first of: whole tokens in the text, attributes, variants, parts of words, and interrupted text."""
        occurrences = self.find_in_text(value, start, end)
        if occurrences and occurrences[0].fit:
            return occurrences
        return (
            self.find_in_attributes(value, start, end)
            or self.find_variants(value, start, end)
            or occurrences
            or self._find_interrupted(value, *self._get_search_range(value, start, end))
        )

    def _find_interrupted(self, value: str, start: int, end: int) -> list[Occurrence]:
        """Return the occurrences that have hidden or struck-out text between their characters."""
        ranges = find_container_ranges(self.page.root, ALL_STYLES)
        regex = re.compile(re.escape(strip_whitespace(value)))
        matches = regex.finditer(
            self._filtered_text, to_filtered_offset(start, ranges), to_filtered_offset(end, ranges)
        )
        return [
            self._create_occurrence(*to_page_offsets(*match.span(), ranges))
            for match in islice(matches, MAX_OCCURRENCES)
        ]

    @cached_property
    def _filtered_text(self) -> str:
        bounds = [0, *chain.from_iterable(find_container_ranges(self.page.root, ALL_STYLES)), len(self.compact_text)]
        return "".join(self.compact_text[start:end] for start, end in batched(bounds, 2, strict=True))

    def find_in_text(self, value: str, start: int = 0, end: int | None = None) -> list[Occurrence]:
        """Return the exact occurrences in document order. Parts of words are returned only if there is no other."""
        matches = self._iter_exact_matches(strip_whitespace(value), *self._get_search_range(value, start, end))
        occurrences = list(islice(matches, 10 * MAX_OCCURRENCES))
        return ([occurrence for occurrence in occurrences if occurrence.fit] or occurrences)[:MAX_OCCURRENCES]

    def find_variants(self, value: str, start: int = 0, end: int | None = None) -> list[Occurrence]:
        """Return the occurrences that differ in case, quotes, Unicode normal form, number format or cents markup."""
        regex = _compile_variants(strip_whitespace(value))
        matches = regex.finditer(self.compact_text, *self._get_search_range(value, start, end))
        occurrences = (self._create_occurrence(*match.span()) for match in islice(matches, MAX_OCCURRENCES))
        return [occurrence for occurrence in occurrences if occurrence.fit]

    def find_in_attributes(self, value: str, start: int = 0, end: int | None = None) -> list[Occurrence]:
        occurrences = self._attribute_index.get(strip_whitespace(value), [])
        start, end = self._get_search_range(value, start, end)
        first_index = bisect_left(occurrences, start, key=lambda occurrence: occurrence.start)
        following = occurrences[first_index : first_index + MAX_OCCURRENCES]
        return [occurrence for occurrence in following if occurrence.end <= end]

    def _get_search_range(self, value: str, start: int, end: int | None) -> tuple[int, int]:
        """Limit `start` and `end` to the text, or to the element of a `LocatedValue`."""
        min_start, max_end = 0, len(self.compact_text)
        if isinstance(value, LocatedValue) and value.element in self.extents:
            min_start, max_end = self.extents[value.element]
        return max(start, min_start), max_end if end is None else max(min(end, max_end), 0)

    def find_nearest_text(self, value: str) -> str | None:
        """Return the line or text node of the page with the smallest edit distance to `value`."""
        from rapidfuzz import fuzz, process, utils  # keeps rapidfuzz out of `import mia`

        texts = {*self.page.text.splitlines(), *map(clean_text, self._index.node_texts)}
        best = process.extractOne(value, sorted(texts), scorer=fuzz.ratio, processor=utils.default_process)
        return best[0] if best else None

    def get_span(self, occurrence: Occurrence) -> Span:
        element = occurrence.element
        if occurrence.attribute:
            text = clean_text(element.get(occurrence.attribute, ""))
            return Span(element, 0, len(strip_whitespace(text)), text, occurrence.attribute)
        base, content = self.extents[element][0], get_marked_content(element)
        start, end = occurrence.start - base, occurrence.end - base
        return Span(element, start, end, clean_text(content[slice(*get_char_range(content, start, end))]))

    @cached_property
    def _attribute_index(self) -> dict[str, list[Occurrence]]:
        """Compact attribute value -> its occurrences. A link is also indexed by its absolute URL."""
        index = defaultdict(list)
        for element in filter(self.extents.__contains__, self.page.root.iter()):
            for name, value in element.items():
                for key in {value, self.page.resolve_url(value)} if name in LINK_ATTRIBUTES else (value,):
                    index[strip_whitespace(key)].append(
                        Occurrence(*self.extents[element], element, BoundaryFit.NODES, name)
                    )
        return index

    def _iter_exact_matches(self, compact_value: str, start: int, end: int | None) -> Iterator[Occurrence]:
        while (start := self.compact_text.find(compact_value, start, end)) >= 0:
            yield self._create_occurrence(start, start + len(compact_value))
            start += 1

    def _create_occurrence(self, start: int, end: int) -> Occurrence:
        node_starts = self._index.compact_starts
        first_node, last_node = bisect_right(node_starts, start) - 1, bisect_left(node_starts, end) - 1
        if start == node_starts[first_node] and end == node_starts[last_node + 1]:
            fit = BoundaryFit.NODES
        elif self._is_token_boundary(first_node, start) and self._is_token_boundary(last_node, end):
            fit = BoundaryFit.TOKENS
        else:
            fit = BoundaryFit.INSIDE_WORD
        element = self._index.node_owners[first_node]
        while self.extents[element][1] < end and (parent := element.getparent()) is not None:
            element = parent
        return Occurrence(start, end, element, fit)

    def _is_token_boundary(self, node_index: int, offset: int) -> bool:
        if node_index not in self._token_boundaries:
            token_lengths = map(len, TOKEN.findall(self._index.node_texts[node_index]))
            node_start = self._index.compact_starts[node_index]
            self._token_boundaries[node_index] = set(accumulate(token_lengths, initial=node_start))
        return offset in self._token_boundaries[node_index]


def _compile_variants(value: str) -> re.Pattern[str]:
    """Return a regular expression for the ways in which a page may display the compact `value`."""
    if number := _PLAIN_NUMBER.fullmatch(value):  # as a program prints it
        fraction_regex = f"[.,]?{number['fraction']}0*" if number["fraction"] else "(?:[.,]0+)?"
        return re.compile("[.,'’]?".join(number["integer"]) + fraction_regex)
    parts = _CENTS_SEPARATOR.split(normalize("NFC", value))
    return re.compile("[.,]?".join(_ZERO_WIDTH_CHARACTERS.join(map(_character_to_regex, part)) for part in parts), re.I)


def _character_to_regex(character: str) -> str:
    if character in _HOMOGLYPH_CLASSES:
        return _HOMOGLYPH_CLASSES[character]
    decomposed = normalize("NFD", character)
    return re.escape(character) if decomposed == character else f"(?:{character}|{re.escape(decomposed)})"
