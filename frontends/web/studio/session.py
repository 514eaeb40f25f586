"""Learn a wrapper from the user's labels, and preview its output on each open page."""

from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from typing import Annotated

import msgspec

from ....config import limits
from ....config.errors import UsageError
from ....extraction.page import Page
from ....extraction.page.parser import Element
from ....extraction.records import Row
from ....extraction.wrappers.cotesting import suggest
from ....extraction.wrappers.dom.program import DomMatch, DomProgram
from ....extraction.wrappers.dom.tdom import Span
from ....extraction.wrappers.example import Example, LocatedValue, get_values
from ....extraction.wrappers.learn import learn
from ....extraction.wrappers.row_suggestion import RowSuggestion, suggest_row
from ....extraction.wrappers.wrapper import Wrapper
from .sanitizer import index_elements

MAX_PREVIEW_ROWS = 1_000

Records = Annotated[list[dict[str, str | list[str]]], msgspec.Meta(max_length=MAX_PREVIEW_ROWS)]
NodeIndexes = list[dict[str, list[int | None]]]
"""For each record and slot, the index of the clicked element of each value. None for a typed value."""


class PageLabels(msgspec.Struct, frozen=True):
    """The labels of one open page. A page without labels is only previewed."""

    key: str
    records: Records = []
    """An empty string states that the record has no value."""
    rejected: Records = []
    nodes: NodeIndexes = []


class LabelSession(msgspec.Struct, frozen=True):
    pages: Annotated[list[PageLabels], msgspec.Meta(max_length=limits.MAX_STUDIO_PAGES)]
    single: bool = False
    """Each page is one record."""


class ValueLocation(msgspec.Struct, frozen=True):
    """The index of a value's element, and its offsets in non-whitespace characters from the element's start."""

    slot: str
    node: int
    start: int
    end: int | None
    """None for an attribute value, for which the whole element is highlighted."""


class PreviewRow(msgspec.Struct, frozen=True):
    values: Row
    locations: Sequence[ValueLocation] = ()


class PagePreview(msgspec.Struct, frozen=True):
    count: int
    rows: Sequence[PreviewRow]
    fill: Mapping[str, float]
    left_out: Sequence[str]
    """Rows that resemble records but are not extracted."""
    errors: Sequence[str]
    """Why the wrapper fails its check on this page."""


class PageSuggestion(msgspec.Struct, frozen=True):
    """The most informative page to label next."""

    key: str
    reasons: Sequence[str]


class DoubtfulRow(msgspec.Struct, frozen=True):
    """The extracted row that is most worth an example."""

    key: str
    index: int
    reason: str


class LearnResponse(msgspec.Struct, frozen=True):
    wrapper: str
    """The content of the wrapper file."""
    program: str
    found: Mapping[str, PagePreview]
    """By page key."""
    suggestion: PageSuggestion | None
    doubtful_row: DoubtfulRow | None


def learn_from_session(session: LabelSession, pages: Mapping[str, Page]) -> LearnResponse:
    examples = {
        labels.key: Example(
            pages[labels.key], _locate_records(labels, pages[labels.key]), session.single, rejected=labels.rejected
        )
        for labels in session.pages
        if labels.records or labels.rejected
    }
    wrapper = learn(examples.values())
    previews = {key: _build_preview(wrapper, page) for key, page in pages.items()}
    unlabelled_pages = {key: page for key, page in pages.items() if key not in examples}
    suggestion = _suggest_page(wrapper, list(examples.values()), unlabelled_pages)
    doubtful_row = _to_doubtful_row(suggest_row(wrapper, list(examples.values())), list(examples))
    return LearnResponse(wrapper.to_json(), wrapper.show(), previews, suggestion, doubtful_row)


def _locate_records(labels: PageLabels, page: Page) -> list[Row]:
    """Return `labels.records` with each clicked value tied to its element."""
    elements = list(index_elements(page))

    def locate_value(value: str, index: int | None) -> str:
        if index is not None and not 0 <= index < len(elements):
            raise UsageError(f"the page has no element {index}")
        return value if index is None else LocatedValue(value, elements[index])

    records = []
    for record, nodes in zip(labels.records, chain(labels.nodes, repeat({})), strict=False):
        row: Row = {}
        for slot, filler in record.items():
            values = list(map(locate_value, get_values(filler), chain(nodes.get(slot, ()), repeat(None)), strict=False))
            row[slot] = values if isinstance(filler, list) else next(iter(values), LocatedValue(""))
        records.append(row)
    return records


def _to_doubtful_row(suggestion: RowSuggestion | None, keys: Sequence[str]) -> DoubtfulRow | None:
    """A left-out row has a note of its own."""
    if suggestion is None or suggestion.row is None or suggestion.row >= MAX_PREVIEW_ROWS:
        return None
    return DoubtfulRow(keys[suggestion.example], suggestion.row, suggestion.reason)


def _suggest_page(
    wrapper: Wrapper, examples: Sequence[Example], unlabelled_pages: Mapping[str, Page]
) -> PageSuggestion | None:
    suggestions = suggest(wrapper, examples, unlabelled_pages.values()) if unlabelled_pages else []
    if not suggestions or not suggestions[0].contention:
        return None
    return PageSuggestion(list(unlabelled_pages)[suggestions[0].index], suggestions[0].reasons)


def _build_preview(wrapper: Wrapper, page: Page) -> PagePreview:
    """Check `wrapper` on `page`. Only a DOM program provides the locations of values."""
    verdict = wrapper.check(page)
    if isinstance(wrapper.program, DomProgram):
        element_indexes = index_elements(page)
        rows = [
            _build_preview_row(match, element_indexes) for match in wrapper.program.matches(page)[:MAX_PREVIEW_ROWS]
        ]
    else:
        rows = list(map(PreviewRow, verdict.rows[:MAX_PREVIEW_ROWS]))
    return PagePreview(len(verdict.rows), rows, verdict.fill, verdict.left_out, verdict.reasons)


def _build_preview_row(match: DomMatch, element_indexes: Mapping[Element, int]) -> PreviewRow:
    return PreviewRow(
        match.row, [_locate_value(slot, span, element_indexes) for slot, spans in match.spans.items() for span in spans]
    )


def _locate_value(slot: str, span: Span, element_indexes: Mapping[Element, int]) -> ValueLocation:
    return ValueLocation(slot, element_indexes[span.element], span.start, None if span.attribute else span.end)
