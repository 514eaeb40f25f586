"""Headings and emphasised text."""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple

from .parser import Element
from .text import Span
from .text_index import TextIndex

TITLE_RANK, BOLD_RANK, LINK_RANK = 7, 8, 9
"""The ranks after those of `h1` to `h6`. A title is an element whose class says so."""

_TAG_RANKS = {f"h{level}": level for level in range(1, 7)} | {
    "caption": 4,
    "summary": TITLE_RANK,
    "dt": BOLD_RANK,
    "b": BOLD_RANK,
    "strong": BOLD_RANK,
    "a": LINK_RANK,
}
_TITLE_CLASS = re.compile(r"(?i)(?<!sub)(?<!sub.)(?:title|titel|headline|heading)(?![a-z])|(?:^|[\s_-])name(?:\s|$)")
_MAX_LINE_DISTANCE = 600
_MAX_EMPHASIS_LENGTH = 200
_get_start = attrgetter("start")


class Emphasis(NamedTuple):
    """Text that stands out, at offsets in `Page.text`. A lower `rank` is more prominent."""

    start: int
    end: int
    rank: int


class Outline:
    """Use `Page.outline`, or pass `is_heading_text` to drop headings by their wording."""

    def __init__(self, index: TextIndex, is_heading_text: Callable[[str], bool] = bool) -> None:
        self.index, self.text = index, index.text
        self._is_heading_text = is_heading_text

    def get_line(self, span: Span | Emphasis) -> Span:
        """The lines that `span` touches, up to `_MAX_LINE_DISTANCE` characters from it."""
        min_start = max(0, span.start - _MAX_LINE_DISTANCE)
        max_end = min(len(self.text), span.end + _MAX_LINE_DISTANCE)
        end = self.text.find("\n", span.end, max_end)
        return Span(max(min_start, self.text.rfind("\n", min_start, span.start) + 1), max_end if end < 0 else end)

    def find_emphases(self, start: int, end: int) -> list[Emphasis]:
        """The headings, bold text and links that start between the offsets."""
        return _slice_by_start(self._emphases, start, end)

    def find_headings(self, start: int, end: int) -> list[Emphasis]:
        """The headings that start between the offsets. Bold text is a heading where it is a whole line."""
        return _slice_by_start(self._headings, start, end)

    def find_preceding_headings(self, offset: int, max_count: int = 8) -> list[Emphasis]:
        """The headings that start before `offset`, nearest first."""
        end_index = bisect_left(self._headings, offset, key=_get_start)
        return self._headings[max(0, end_index - max_count) : end_index][::-1]

    def find_section_headings(self, offset: int) -> list[Emphasis]:
        """The nearest heading before `offset`, then the headings of the sections around it, innermost first."""
        heading_index = bisect_left(self._headings, offset, key=_get_start) - 1
        headings = []
        while heading_index >= 0:
            headings.append(self._headings[heading_index])
            heading_index = self._parent_indices[heading_index]
        return headings

    @cached_property
    def _parent_indices(self) -> list[int]:
        """For each heading, the index of the last earlier one with a lower rank, or -1."""
        parent_indices: list[int] = []
        for heading_index, heading in enumerate(self._headings):
            parent_index = heading_index - 1
            while parent_index >= 0 and self._headings[parent_index].rank >= heading.rank:
                parent_index = parent_indices[parent_index]
            parent_indices.append(parent_index)
        return parent_indices

    @cached_property
    def _emphases(self) -> list[Emphasis]:
        emphases = []
        for element, (first_node, end_node) in self.index.node_ranges.items():
            if first_node < end_node and (rank := get_rank(element)):
                span = self.index.get_span(element)
                if span and span.end - span.start <= _MAX_EMPHASIS_LENGTH:
                    emphases.append(Emphasis(*span, rank))
        return sorted(emphases)

    @cached_property
    def _headings(self) -> list[Emphasis]:
        return [
            emphasis
            for emphasis in self._emphases
            if (emphasis.rank <= TITLE_RANK or (emphasis.rank == BOLD_RANK and self.get_line(emphasis) == emphasis[:2]))
            and self._is_heading_text(self.text[emphasis.start : emphasis.end])
        ]


def get_rank(element: Element) -> int | None:
    """The rank of the element's own emphasis, or None if it has none."""
    rank = _TAG_RANKS.get(str(element.tag))
    class_attribute = element.get("class")
    if class_attribute and (rank or LINK_RANK) > TITLE_RANK and _is_title_class(class_attribute):
        return TITLE_RANK
    return rank


@lru_cache(maxsize=4096)
def _is_title_class(class_attribute: str) -> bool:
    return _TITLE_CLASS.search(class_attribute) is not None


def _slice_by_start(emphases: list[Emphasis], start: int, end: int) -> list[Emphasis]:
    return emphases[bisect_left(emphases, start, key=_get_start) : bisect_left(emphases, end, key=_get_start)]
