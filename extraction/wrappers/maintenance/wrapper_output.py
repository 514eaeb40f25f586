"""The rows that a program extracts from a page, and the positions of their values."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, takewhile

from ...page import Page
from ...page.elements import find_common_ancestor, get_ancestor_chain, get_classes, get_primary_class
from ...page.parser import Element
from ...page.siblings import SiblingRun, extend_to_runs, find_peer_elements
from ...page.tokens import strip_whitespace
from ...records import Row
from ..dom.placing import align_records
from ..dom.predicates import get_ancestor
from ..dom.program import DomMatch, DomProgram
from ..dom.rules import ContainerSpec
from ..dom.tdom import Region, Span
from ..dom.value_search import ValueFinder
from ..example import Program, get_values
from .candidates import CandidateFinder, ValueCandidate, get_structured_page

_MAX_LOOKBEHIND_CHARACTERS = 2000  # before the previous value, where the search for the next starts
_MAX_QUOTED_CHARACTERS = 60
_MAX_SIMILAR_ROWS = 200
_FREQUENT_TAGS = ("div", "span", "a", "td", "li")

SpansBySlot = dict[str, list[Span]]


class WrapperOutput:
    """A DOM program reports its spans. The values of any other program are searched on the page."""

    def __init__(self, program: Program, page: Page, plain_text: bool) -> None:
        self.page = get_structured_page(page, program, plain_text)
        self.finder, self._program = CandidateFinder(self.page), program
        self._matches: list[DomMatch] = []
        if isinstance(program, DomProgram):
            self._matches = matches = program.matches(page)
            self.rows, self.spans = [match.row for match in matches], [match.spans for match in matches]
        else:
            self.rows = program.extract_rows(page)

    @cached_property
    def spans(self) -> list[SpansBySlot]:
        """One entry for each of `rows`."""
        return list(_locate_rows(ValueFinder(self.page), self.rows))

    @cached_property
    def row_counts(self) -> Counter[Element]:
        """For each element, the number of rows that have a value in it."""
        counts = Counter[Element]()
        parents: dict[Element, Element | None] = {}  # keeps lxml's proxy objects alive, which are slow to create
        for row_spans in self.spans:
            elements: set[Element] = set()
            for span in chain.from_iterable(row_spans.values()):
                element: Element | None = span.element
                while element is not None and element not in elements:
                    elements.add(element)
                    if element not in parents:
                        parents[element] = element.getparent()
                    element = parents[element]
            counts.update(elements)
        return counts

    @cached_property
    def regions(self) -> dict[int, SiblingRun]:
        """By row index: the row's container, with its following siblings if rows extend into those."""
        containers = {
            row_index: container
            for row_index, row_spans in enumerate(self.spans)
            if (container := self._find_container(row_spans)) is not None
        }
        extends_to_siblings = any(
            len(row_spans) > 1 and self.row_counts[_find_enclosing_element(row_spans)] > 1
            for row_spans in self.spans[:3]
        )
        if extends_to_siblings:
            return dict(zip(containers, extend_to_runs(list(containers.values())), strict=True))
        return {row_index: (container,) for row_index, container in containers.items()}

    def _find_container(self, row_spans: SpansBySlot) -> Element | None:
        """Return the largest element with only this row. For a single row, the smallest with a similar sibling."""
        if not row_spans:
            return None
        if len(self.spans) == 1:
            return next(
                filter(_has_sibling_with_same_tag, get_ancestor_chain(_find_enclosing_element(row_spans))), None
            )
        for spans in row_spans.values():
            ancestors = chain([spans[0].element], spans[0].element.iterancestors())
            if exclusive := list(takewhile(lambda element: self.row_counts[element] == 1, ancestors)):
                return exclusive[-1]
        return None

    @cached_property
    def unextracted_peers(self) -> list[Element]:
        """The elements with text that are peers of the rows' containers and belong to no row."""
        continuations = {element for region in self.regions.values() for element in region[1:]}
        return [
            peer
            for peer in find_peer_elements(region[0] for region in self.regions.values())
            if peer not in self.row_counts and peer not in continuations and self.finder.get_text(peer)
        ]

    @property
    def heads(self) -> list[Element]:
        """The first element of each row that has one."""
        return [region[0] for region in self.regions.values()]

    def find_similar_rows(self) -> dict[Element, Row]:
        """Return the unextracted elements anywhere on the page in which the rules find most slots, with the values."""
        program = self._program
        if not isinstance(program, DomProgram) or not program.records or program.container_spec != ContainerSpec():
            return {}
        if program.by_column or not self._matches:
            return {}
        match = self._matches[len(self._matches) // 2]
        heads = {other.containers[0] for other in self._matches}
        elements = dict.fromkeys(chain(self.unextracted_peers, self._iter_rows_with_same_markup(match)))
        rows: dict[Element, Row] = {}
        for element in islice(elements, _MAX_SIMILAR_ROWS):
            if element not in self.row_counts and heads.isdisjoint(get_ancestor_chain(element)):
                spans = program.fill_slots(Region((element,)))
                if len(spans) >= max(len(match.spans) / 2, 2):
                    rows[element] = {slot: slot_spans[0].text for slot, slot_spans in spans.items()}
                    heads.add(element)
        return rows

    def _iter_rows_with_same_markup(self, match: DomMatch) -> Iterator[Element]:
        """Search for the rarest markup among the values of `match`, which is cheaper than testing each element."""
        head = match.containers[0]
        anchors = [spans[0].element for spans in match.spans.values() if head in spans[0].element.iterancestors()]
        if not anchors:
            return
        anchor = min(anchors, key=lambda element: (not element.get("class"), element.tag in _FREQUENT_TAGS))
        depth, class_attribute = get_ancestor_chain(anchor).index(head), anchor.get("class")
        for node in self.page.root.iter(str(anchor.tag)):
            if node in self.row_counts or node.get(b"class") != class_attribute:
                continue
            row = get_ancestor(node, depth)
            if row is not None and (class_attribute or (row.tag == head.tag and len(row) == len(head))):
                yield row

    def get_values(self, slot: str) -> list[str]:
        return collect_slot_values(self.rows, slot)

    def sample_candidates(self, slot: str, max_count: int) -> list[ValueCandidate]:
        """Return the candidates of up to `max_count` evenly spaced values of `slot`."""
        spans = sample_evenly([span for row_spans in self.spans for span in row_spans.get(slot, ())], max_count)
        return list(filter(None, map(self.find_candidate, spans)))

    def find_candidate(self, span: Span) -> ValueCandidate | None:
        if span.attribute:
            return ValueCandidate.from_attribute(span.element, span.attribute)
        return self.finder.find_candidate(span.text, span.element)


def get_row_key(container: Element) -> str:
    """Return the tags and classes of `container` and its first two children. Wrapper files store this string."""
    elements = (container, *islice(container, 2))
    return " ".join(f"{element.tag!s}.{'.'.join(get_classes(element)[:3])}" for element in elements)


def get_qualified_row_key(container: Element) -> str:
    """Return `get_row_key` with the nearest ancestors, which distinguish two lists of one markup. It is also stored."""
    ancestors = (f"{element.tag!s}.{get_primary_class(element)}" for element in islice(container.iterancestors(), 3))
    return " < ".join([get_row_key(container), *ancestors])


def collect_slot_values(rows: Iterable[Row], slot: str) -> list[str]:
    return [value for row in rows for value in get_values(row.get(slot))]


def count_filled_rows(rows: Iterable[Row], slot: str) -> int:
    return sum(bool(get_values(row.get(slot))) for row in rows)


def sample_evenly[T](items: Sequence[T], max_count: int) -> list[T]:
    """Return up to `max_count` evenly spaced `items`, in order."""
    if len(items) <= max_count:
        return list(items)
    return [items[index * len(items) // max_count] for index in range(max_count)]


def quote_truncated(text: str) -> str:
    return repr(text if len(text) <= _MAX_QUOTED_CHARACTERS else f"{text[: _MAX_QUOTED_CHARACTERS - 1].rstrip()}…")


def _find_enclosing_element(row_spans: SpansBySlot) -> Element:
    return find_common_ancestor(spans[0].element for spans in row_spans.values())


def _has_sibling_with_same_tag(element: Element) -> bool:
    siblings = (element.getprevious(), element.getnext())
    return any(sibling is not None and sibling.tag == element.tag for sibling in siblings)


def _locate_rows(value_finder: ValueFinder, rows: Sequence[Row]) -> Iterator[SpansBySlot]:
    """Yield the spans of each of `rows`. A value that is not on the page, such as a part of a script, has no span."""
    offset = 0

    def is_on_page(value: str) -> bool:
        nonlocal offset
        start = value_finder.compact_text.find(strip_whitespace(value), max(offset - _MAX_LOOKBEHIND_CHARACTERS, 0))
        if start < 0:
            return bool(value_finder.find_value(value))
        offset = min(start, offset + _MAX_LOOKBEHIND_CHARACTERS)
        return True

    visible_rows = [{slot: list(filter(is_on_page, get_values(row[slot]))) for slot in row} for row in rows]
    alignments = iter(align_records(value_finder, [row for row in visible_rows if any(row.values())]))
    for row in visible_rows:
        row_spans: SpansBySlot = {}
        if any(row.values()):
            for slot, occurrence in next(alignments).occurrences:
                row_spans.setdefault(slot, []).append(value_finder.get_span(occurrence))
        yield row_spans
