"""Record regions: repeated structures of a page, with their fields aligned into columns and the headings above them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from .elements import get_primary_class
from .outline import Emphasis, Outline
from .parser import Element
from .siblings import SiblingRun
from .tables import find_column_label, find_table_cell
from .text import Span
from .text_index import TextIndex


class RegionRecord(NamedTuple):
    span: Span
    elements: SiblingRun
    """Its element or run of siblings. Empty where only line breaks separate the records."""
    is_delimited: bool = True
    """False where neither markup nor a regular number of lines shows where it starts, so that `span` is an estimate."""


class Column(NamedTuple):
    """The fields that have the same markup and position in their records."""

    cells: list[Span | None]
    """One for each record; None where the record lacks the field."""
    header: str
    """The label above the column in a table or grid, or an empty string."""


class RecordRegion:
    """`records` are in document order and do not overlap. Fields and columns are computed on first use."""

    def __init__(self, records: Sequence[RegionRecord], outline: Outline) -> None:
        self.records = records
        self._outline, self._index = outline, outline.index

    @cached_property
    def fields(self) -> list[list[Span]]:
        """For each record, its lines."""
        return [list(iter_lines(self._index.text, record.span)) for record in self.records]

    @cached_property
    def columns(self) -> list[Column]:
        """In the order of their first field."""
        cells_by_key: dict[Hashable, list[Span | None]] = {}
        for record_index, fields in enumerate(self.fields):
            occurrence_counts: Counter[Hashable] = Counter()
            for field in fields:
                markup_key = get_markup_key(self._index, field)
                key = markup_key, occurrence_counts[markup_key]
                occurrence_counts[markup_key] += 1
                if key not in cells_by_key:
                    cells_by_key[key] = [None] * len(self.records)
                cells_by_key[key][record_index] = field
        return [Column(cells, self._get_header(cells)) for cells in cells_by_key.values()]

    def find_record_index(self, offset: int) -> int | None:
        """The index in `records` of the record that contains `offset`."""
        record_index = bisect_right(self._starts, offset) - 1
        return record_index if record_index >= 0 and offset < self.records[record_index].span.end else None

    def get_headings(self, record_index: int) -> list[Emphasis]:
        """The section headings above the record, innermost first. Headings inside other records are left out."""
        headings = self._outline.find_section_headings(self.records[record_index].span.start)
        return [heading for heading in headings if self.find_record_index(heading.start) is None]

    @cached_property
    def _starts(self) -> list[int]:
        return [record.span.start for record in self.records]

    def _get_header(self, cells: Sequence[Span | None]) -> str:
        last_cell = next(filter(None, reversed(cells)))
        header = find_column_label(self._index.get_element_at(last_cell.start))
        span = None if header is None else self._index.get_span(header)
        if span is None or self.find_record_index(span.start) is not None:
            return ""
        return self._index.text[span.start : span.end]


def iter_lines(text: str, span: Span) -> Iterator[Span]:
    """The lines of `text` within `span`, cut to it."""
    start = span.start
    for line in text[span.start : span.end].split("\n"):
        if line:
            yield Span(start, start + len(line))
        start += len(line) + 1


def get_markup_key(index: TextIndex, field: Span) -> Hashable:
    """What the corresponding fields of two records share: the tag path, the class and the position in a table row."""
    element = index.get_element_at(field.start)
    return index.get_path(element), get_primary_class(element).rstrip("0123456789"), _get_cell_index(element)


def _get_cell_index(element: Element) -> int | None:
    cell = find_table_cell(element)
    row = None if cell is None else cell.getparent()
    return None if cell is None or row is None else row.index(cell)
