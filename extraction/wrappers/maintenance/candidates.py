"""Value candidates: the parts of a page that may be the value of a slot."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, combinations, islice, pairwise

import msgspec

from ...page import Page
from ...page.elements import BLOCK_TAGS, iter_adjacent_texts
from ...page.parser import Element
from ...page.tokens import clean_text, get_char_range, strip_whitespace
from ..dom.program import DomProgram
from ..dom.tdom import get_text
from ..example import Program
from ..text.document import is_plain_text

_MAX_TRIMMED_CHILDREN = 3  # in front of a value, such as a bullet and a number
_MAX_RUN_LENGTH = 6  # children in a line of mixed content whose runs are candidates
_MIN_ITEM_COVERAGE = 0.7  # of a candidate's text by the list items into which it is split
_MAX_ITEM_MARKER_LENGTH = 8

_PARAGRAPH_BREAK = re.compile(r"\n(?:[^\w\n]*\n)+")
_FIELD_SEPARATOR = re.compile(r"(\t| {2,}|[|;])")
_LINE_LABEL = re.compile(r"\s*([^\W\d][\w .-]{0,24})(?::| =)")


class ValueCandidate(msgspec.Struct, frozen=True, gc=False):
    """The text of `element` between two of its children, a substring of that text, or an attribute value."""

    text: str
    element: Element
    left_child: Element | None = None
    """None at the start of `element`."""
    right_child: Element | None = None
    """None at the end of `element`."""
    prefix: str = ""
    """For a substring, the text that was cut off before it."""
    suffix: str = ""
    attribute: str | None = None

    @classmethod
    def from_attribute(cls, element: Element, name: str) -> ValueCandidate:
        return cls(clean_text(element.get(name, "")), element, attribute=name)

    @property
    def is_substring(self) -> bool:
        return bool(self.prefix or self.suffix)

    @property
    def is_whole_element(self) -> bool:
        return self.left_child is None and self.right_child is None and not (self.prefix or self.suffix)

    def get_substring(self, start: int, end: int) -> ValueCandidate:
        prefix, suffix = f"{self.prefix} {self.text[:start]}".strip(), f"{self.text[end:]} {self.suffix}".strip()
        return msgspec.structs.replace(self, text=self.text[start:end].strip(), prefix=prefix, suffix=suffix)

    def get_adjacent_texts(self, max_count: int, *, backward: bool) -> list[str]:
        """Return up to `max_count` texts before the candidate (`backward`) or after it, nearest first."""
        affix, child = (self.prefix, self.left_child) if backward else (self.suffix, self.right_child)
        if child is None:
            node_texts = iter_adjacent_texts(self.element, backward=backward)
        else:
            node_texts = iter_adjacent_texts(child, backward=backward, include_self=True)
        texts = chain([affix], node_texts) if affix else node_texts
        return [" ".join(text.split()) for text in islice(texts, max_count)]

    def overlaps(self, other: ValueCandidate) -> bool:
        is_partial = self.is_substring or self.attribute or other.is_substring or other.attribute
        if self.element is other.element and not is_partial:
            (start, end), (other_start, other_end) = self._get_child_range(), other._get_child_range()
            return max(start, other_start) < min(end, other_end)
        shorter, longer = sorted((self, other), key=lambda candidate: len(candidate.text))
        if shorter.attribute != longer.attribute or shorter.text not in longer.text:
            return False
        source_text = shorter._get_source_text()
        if shorter.is_substring and source_text == longer._get_source_text():  # "2" is not inside a later "2185"
            offset = len(strip_whitespace(shorter.prefix)) - len(strip_whitespace(longer.prefix))
            return 0 <= offset < len(strip_whitespace(longer.text))
        if shorter.element is longer.element:
            return shorter.text != longer.text or shorter == longer
        if longer.element in shorter.element.iterancestors():
            return True
        return strip_whitespace(longer.text) in source_text and shorter.element in longer.element.iterancestors()

    def _get_source_text(self) -> str:
        """Return the text from which the candidate was cut, without whitespace."""
        return strip_whitespace(self.prefix + self.text + self.suffix)

    def _get_child_range(self) -> tuple[int, int]:
        """Return the indices of `left_child` and `right_child`."""
        start = -1 if self.left_child is None else self.element.index(self.left_child)
        return start, len(self.element) if self.right_child is None else self.element.index(self.right_child)


class CandidateFinder:
    """Enumerates the candidates of `page`, and caches them and the text of each element."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.get_text = cache(get_text)
        self._candidates_by_element: dict[Element, list[ValueCandidate]] = {}

    def iter_subtree_candidates(self, element: Element) -> Iterator[ValueCandidate]:
        """Yield the candidates of `element` and its descendants in document order."""
        if not self.get_text(element):
            return
        by_left_child: dict[Element | None, list[ValueCandidate]] = defaultdict(list)
        for candidate in self._get_direct_candidates(element):
            by_left_child[candidate.left_child].append(candidate)
        yield from by_left_child.get(None, ())
        for child in element:
            yield from self.iter_subtree_candidates(child)
            yield from by_left_child.get(child, ())

    def _get_direct_candidates(self, element: Element) -> list[ValueCandidate]:
        if element not in self._candidates_by_element:
            candidates = self._iter_direct_candidates(element) if self.get_text(element) else ()
            self._candidates_by_element[element] = list(candidates)
        return self._candidates_by_element[element]

    def _iter_direct_candidates(self, element: Element) -> Iterator[ValueCandidate]:
        """Yield a candidate for each range of children, except duplicates of a child's text or of an earlier range."""
        children = list(element)
        boundaries: list[Element | None] = [None, *children, None]
        seen_texts = {"", *map(self.get_text, children)}
        for start, end in self._list_child_ranges(children):
            text = self._get_range_text(element, children, start, end)
            is_text_node = end == start + 1
            if text not in seen_texts or (text and is_text_node and text != self.get_text(element)):
                seen_texts.add(text)
                yield ValueCandidate(text, element, boundaries[start], boundaries[end])

    def _list_child_ranges(self, children: Sequence[Element]) -> Iterable[tuple[int, int]]:
        """Return the whole element, its lines, itself without outer children, its text nodes, and runs in its lines.

        A range is a pair of exclusive boundaries: 0 is the start tag, n the nth child, and the last the end tag.
        """
        last = len(children) + 1
        breaks = [0, *(boundary for boundary, child in enumerate(children, 1) if child.tag in BLOCK_TAGS), last]
        ranges = [(0, last), *pairwise(breaks)]
        if nonempty := [boundary for boundary, child in enumerate(children, 1) if self.get_text(child)]:
            for start in nonempty[:_MAX_TRIMMED_CHILDREN]:
                if start == nonempty[0] or _has_tail_text(children[start - 1 : start - 1 + _MAX_RUN_LENGTH]):
                    ranges.append((start, last))
            ranges.append((0, nonempty[-1]))
        ranges += pairwise(range(last + 1))
        for start, end in pairwise(breaks):
            if end - start <= _MAX_RUN_LENGTH and _has_tail_text(children[max(start - 1, 0) : end - 1]):
                ranges += combinations(range(start, end + 1), 2)
        return dict.fromkeys(ranges)

    def _get_range_text(self, element: Element, children: Sequence[Element], start: int, end: int) -> str:
        if (start, end) == (0, len(children) + 1):
            return self.get_text(element)
        parts = [(children[start - 1].tail if start else element.text) or ""]
        for child in children[start : end - 1]:
            parts += (f" {self.get_text(child)} ", child.tail or "")
        return " ".join("".join(parts).split())

    def split_list_items(self, candidate: ValueCandidate) -> list[ValueCandidate]:
        """Return the `li` or `p` elements that make up `candidate`, without numbers and bullets, or `[candidate]`."""
        if candidate.attribute is not None:
            return [candidate]
        min_length = _MIN_ITEM_COVERAGE * len(candidate.text)
        for element in candidate.element.iter():
            if len(self.get_text(element)) < min_length:
                continue
            for tag in ("li", "p"):
                items = [
                    item
                    for item in element.iterchildren(tag)
                    if (text := self.get_text(item)) and text in candidate.text
                ]
                if len(items) > 1 and sum(len(self.get_text(item)) for item in items) >= min_length:
                    return list(map(self._strip_item_marker, items))
        return [candidate]

    def _strip_item_marker(self, element: Element) -> ValueCandidate:
        text = self.get_text(element)
        min_length = max(len(text) - _MAX_ITEM_MARKER_LENGTH, len(text) / 2)
        for child in element:
            if len(self.get_text(child)) >= min_length:
                return self._strip_item_marker(child)
        return ValueCandidate(text, element)

    def find_candidate(self, value: str, element: Element) -> ValueCandidate | None:
        """Return the innermost candidate for `value`, which was extracted from `element`. None if `value` is blank."""
        compact_value = strip_whitespace(value)
        if not compact_value:
            return None
        for child in element:
            if strip_whitespace(self.get_text(child)) == compact_value:
                return self.find_candidate(value, child)
        candidates = [each for each in self._get_direct_candidates(element) if len(each.text) >= len(compact_value)]
        for candidate in sorted(candidates, key=lambda candidate: (value not in candidate.text, len(candidate.text))):
            compact_text = strip_whitespace(candidate.text)
            if compact_text == compact_value:
                return candidate
            if (start := compact_text.find(compact_value)) >= 0:
                return candidate.get_substring(*get_char_range(candidate.text, start, start + len(compact_value)))
        return ValueCandidate(value, element)


def _has_tail_text(children: Iterable[Element]) -> bool:
    return any(child.tail and not child.tail.isspace() for child in children)


def get_structured_page(page: Page, program: Program, plain_text: bool) -> Page:
    """Return the page on which candidates are searched.

    If a text program reads plain or mostly preformatted text, that text is converted to HTML: a `div` for each
    paragraph, a `p` for each line and a `span` for each field. Any other page is returned unchanged.
    """
    if isinstance(program, DomProgram):
        return page
    if plain_text or is_plain_text(page):
        return _convert_text(page.html)
    preformatted = "\n\n".join("".join(map(str, block.itertext())) for block in page.root.iter("pre"))
    return _convert_text(preformatted) if 2 * len(preformatted) > len(page.text) else page


def _convert_text(text: str) -> Page:
    paragraphs = ("".join(map(_convert_line, paragraph.splitlines())) for paragraph in _PARAGRAPH_BREAK.split(text))
    return Page("".join(f"<div>{paragraph}</div>" for paragraph in paragraphs))


def _convert_line(line: str) -> str:
    """The line's label becomes its class, because lines with the same label contain the same field."""
    label = _LINE_LABEL.match(line)
    class_name = "-".join(label[1].split()) if label else ""
    pieces = list(map(html.escape, _FIELD_SEPARATOR.split(line.strip())))
    pieces[::2] = [f"<span>{field}</span>" for field in pieces[::2]]
    return f'<p class="{class_name}">{"".join(pieces)}</p>'
