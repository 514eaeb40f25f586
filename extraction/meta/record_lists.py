"""A list on a page, and the template by which the site's other pages are known to hold the same one."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from statistics import mode

from ..page import Page
from ..page.elements import get_ancestor_chain, get_classes
from ..page.parser import Element
from ..page.segmentation import Segment
from ..page.text import Span
from ..page.text_index import TextIndex

MIN_LIST_ROWS = 3

_STEPS_WITH_CLASSES = 3
_MAX_MATCH_LENGTH = 200  # characters
_LINE = re.compile(r"(?m)^.{3,120}$")


@dataclass(frozen=True)
class RecordList:
    path: str
    spans: tuple[Span, ...]
    """The pattern matches in it."""
    text_index: TextIndex

    @cached_property
    def template(self) -> str:
        """A CSS path to the matches, with the classes that the innermost steps share: `html>body>ul.shops>li>p`."""
        chains = map(get_ancestor_chain, self._cells)
        steps = []
        for depth, elements in enumerate(zip(*chains, strict=True)):
            shared = set.intersection(*map(_get_stable_classes, elements)) if depth < _STEPS_WITH_CLASSES else set()
            steps.append(".".join([str(elements[0].tag), *sorted(shared)[:1]]))
        return ">".join(reversed(steps))

    def matches_template(self, template: str) -> bool:
        """Whether a template, perhaps made from another page, leads to most of the matches."""
        root = next(iter(self._cells)).getroottree().getroot()
        return 2 * len(self._cells.intersection(select_template_elements(template, root))) > len(self._cells)

    def iter_unmatched_texts(self, page: Page, matched_spans: Sequence[Span]) -> Iterator[str]:
        """The text at the matches' template that `matched_spans` miss, in as many lines as a match usually has."""
        line_count = mode(page.text.count("\n", *span) for span in self.spans) + 1
        columns = set(map(_get_column_index, self._cells))
        candidates = (
            element
            for element in select_template_elements(self.template, page.root)
            if _get_column_index(element) in columns
        )
        cells = filter(None, map(self.text_index.get_span, candidates))
        for cell in cells:
            for line in _LINE.finditer(page.text, *cell):
                lines = "\n".join(page.text[line.start() : line.start() + _MAX_MATCH_LENGTH].split("\n")[:line_count])
                match_index = bisect_right(matched_spans, line.start(), key=attrgetter("end"))
                if match_index == len(matched_spans) or matched_spans[match_index].start >= line.start() + len(lines):
                    yield lines

    @cached_property
    def _cells(self) -> set[Element]:
        return {self.text_index.get_block_at(span.start) for span in self.spans}


def group_record_lists(spans: Sequence[Span], segments: Sequence[Segment], text_index: TextIndex) -> list[RecordList]:
    by_path: dict[str, list[Span]] = defaultdict(list)
    for span, segment in zip(spans, segments, strict=True):
        if segment.list_path == text_index.get_path(text_index.get_block_at(span.start)):
            by_path[segment.list_path].append(span)
    return [
        RecordList(path, tuple(matched_spans), text_index)
        for path, matched_spans in by_path.items()
        if len(matched_spans) >= MIN_LIST_ROWS
    ]


def select_template_elements(template: str, root: Element) -> list[Element]:
    _, *steps = (step.partition(".") for step in template.split(">"))
    elements = [root]
    for tag, _, name in steps:
        elements = [
            child
            for parent in elements
            for child in parent
            if child.tag == tag and (not name or name in _get_stable_classes(child))
        ]
    return elements


def _get_column_index(element: Element) -> int:
    return sum(1 for _ in element.itersiblings(preceding=True)) if element.tag == "td" else 0


def _get_stable_classes(element: Element) -> set[str]:
    """Classes with a digit tend to number a row or a page."""
    return {name for name in get_classes(element) if name.replace("-", "").replace("_", "").isalpha()}
