"""The map between a page's elements and its text, from one walk of the tree that costs about one parse.

There are two offset systems. Visible offsets index `Page.text`. Compact offsets index `compact_text`, which has no
white space and includes the head; wrappers use them, because example values match ignoring white space.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from .elements import BLOCK_TAGS, NON_TEXT_TAGS, get_ancestor_chain, is_hidden, is_struck_out
from .parser import Element
from .tables import find_column_label
from .text import Span, get_visible_length, get_visible_text
from .tokens import strip_whitespace


class _TextNodes(NamedTuple):
    texts: list[str]
    owners: list[Element]
    ranges: dict[Element, tuple[int, int]]


class TextIndex:
    """Use `Page.text_index`. `text` alone does not need the walk."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self._paths: dict[Element, str] = {}

    @cached_property
    def _nodes(self) -> _TextNodes:
        nodes = _TextNodes([], [], {})
        _add_nodes(self.root, *nodes)
        return nodes

    @cached_property
    def node_texts(self) -> list[str]:
        """The text nodes that are not blank, in document order."""
        return self._nodes.texts

    @cached_property
    def node_owners(self) -> list[Element]:
        """For each text node, the element that directly contains it."""
        return self._nodes.owners

    @cached_property
    def node_ranges(self) -> dict[Element, tuple[int, int]]:
        """For each element outside scripts and the like, the slice of `node_texts` that it contains."""
        return self._nodes.ranges

    def has_text(self, element: Element) -> bool:
        first_node, end_node = self.node_ranges.get(element, (0, 0))
        return first_node < end_node

    def get_path(self, element: Element) -> str:
        """The tags from the root down to `element`, as an XPath."""
        if element not in self._paths:
            parent = element.getparent()
            parent_path = "" if parent is None else self.get_path(parent)
            self._paths[element] = f"{parent_path}/{element.tag!s}"
        return self._paths[element]

    # Compact offsets

    @cached_property
    def _compact_parts(self) -> list[str]:
        return list(map(strip_whitespace, self.node_texts))

    @cached_property
    def compact_text(self) -> str:
        return "".join(self._compact_parts)

    @cached_property
    def compact_starts(self) -> list[int]:
        """The compact offset of each text node, followed by the length of `compact_text`."""
        return list(accumulate(map(len, self._compact_parts), initial=0))

    @cached_property
    def compact_ranges(self) -> dict[Element, tuple[int, int]]:
        """For each element of `node_ranges`, the slice of `compact_text` that it contains."""
        starts = self.compact_starts
        return {element: (starts[first], starts[end]) for element, (first, end) in self.node_ranges.items()}

    # Visible offsets

    @cached_property
    def text(self) -> str:
        return get_visible_text(self.root)

    @cached_property
    def _node_bounds(self) -> tuple[list[int], list[int]]:
        """The start and end of each text node. `text` has at most one separator between two nodes."""
        lengths = list(map(get_visible_length, self.node_texts))
        for head in self.root.iter("head"):
            first_node, end_node = self.node_ranges.get(head, (0, 0))
            lengths[first_node:end_node] = [0] * (end_node - first_node)
        text, starts, ends, offset = self.text, [], [], 0
        for length in lengths:
            if length and text[offset : offset + 1].isspace():
                offset += 1
            starts.append(offset)
            offset += length
            ends.append(offset)
        return starts, ends

    def get_element_at(self, offset: int) -> Element:
        """The element that directly contains the character at `offset`."""
        return self.node_owners[max(0, bisect_right(self._node_bounds[0], offset) - 1)]

    def get_block_at(self, offset: int) -> Element:
        """The innermost block element that contains the character at `offset`."""
        element = self.get_element_at(offset)
        while element.tag not in BLOCK_TAGS and (parent := element.getparent()) is not None:
            element = parent
        return element

    def get_span(self, element: Element) -> Span | None:
        """None for an element without visible text."""
        first_node, end_node = self.node_ranges.get(element, (0, 0))
        if first_node == end_node:
            return None
        starts, ends = self._node_bounds
        start, end = starts[first_node], ends[end_node - 1]
        if start == end:
            return None
        return Span(start + self.text[start].isspace(), end)  # an empty first node lies before the separator

    def get_offset(self, element: Element) -> int:
        """The end of the text before `element`, which need not have text itself, as an image or a frame."""
        first_node, _ = self.node_ranges.get(element, (0, 0))
        return self._node_bounds[1][first_node - 1] if first_node else 0

    def get_text(self, element: Element) -> str:
        span = self.get_span(element)
        return self.text[span.start : span.end] if span else ""

    def iter_nodes(self, start: int, end: int) -> Iterator[tuple[Span, Element]]:
        """The span and owner of each visible text node that overlaps the offsets from `start` to `end`."""
        starts, ends = self._node_bounds
        for node in range(bisect_right(ends, start), bisect_left(starts, end)):
            if starts[node] < ends[node]:
                yield Span(starts[node], ends[node]), self.node_owners[node]

    def find_runs_with_same_path(self, offset: int, start: int, end: int) -> Iterator[Span]:
        """The text nodes that start between `start` and `end` and have the same path as the node at `offset`."""
        path = self.get_path(self.get_element_at(offset))
        for span, owner in self.iter_nodes(start, end):
            if span.start >= start and self.get_path(owner) == path:
                yield span

    def get_column_header(self, offset: int) -> Span | None:
        """The label of the table column that contains `offset`."""
        header = find_column_label(self.get_element_at(offset))
        return None if header is None else self.get_span(header)

    def is_hidden(self, offset: int) -> bool:
        """Whether the markup hides the character at `offset`. `text` includes it, since a tab may reveal it."""
        return any(map(is_hidden, get_ancestor_chain(self.get_element_at(offset))))

    def is_struck_out(self, offset: int) -> bool:
        return any(map(is_struck_out, get_ancestor_chain(self.get_element_at(offset))))


def _add_nodes(
    element: Element, texts: list[str], owners: list[Element], ranges: dict[Element, tuple[int, int]]
) -> None:
    """The parser keeps trees shallow enough for recursion."""
    first_node = len(texts)
    if element.tag not in NON_TEXT_TAGS:
        if (text := element.text) and not text.isspace():
            texts.append(text)
            owners.append(element)
        for child in element:
            _add_nodes(child, texts, owners, ranges)
            if (text := child.tail) and not text.isspace():
                texts.append(text)
                owners.append(element)
    ranges[element] = first_node, len(texts)
