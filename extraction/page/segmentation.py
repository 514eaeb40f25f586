"""The part of the page that belongs to each match on it, so that no record takes a value from its neighbour."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import mode

from .parser import Element
from .regions import RecordRegion
from .text import Span
from .text_index import TextIndex


@dataclass(slots=True)
class Segment:
    """The text around a match. Outside a record region, the segments of neighbouring matches may overlap."""

    start: int
    end: int
    previous_end: int
    """The end of the previous match."""
    list_path: str | None = None
    """The path that the match shares with those of the other records in its region."""
    row_count: int = 1
    """The number of matches in its region."""
    element: Element | None = None
    """The element that is the whole record, where there is one."""


def segment_matches(spans: Sequence[Span], index: TextIndex, regions: Sequence[RecordRegion]) -> list[Segment]:
    """A segment for each of `spans`, which are in document order. It is the match's record in `regions`, if any."""
    limits = [Span(0, 0), *spans, Span(len(index.text), len(index.text))]
    segments = [
        Segment(min(before.end, span.start), max(after.start, span.end), before.end)
        for before, span, after in zip(limits, spans, limits[2:], strict=False)
    ]
    for region in regions:
        _apply_region(region, spans, segments, index)
    for previous, segment in pairwise(segments):
        if previous.element is not None and not segment.list_path:
            segment.start = max(segment.start, previous.end)
        elif segment.element is not None and not previous.list_path:
            previous.end = min(previous.end, segment.start)
    return segments


def _apply_region(region: RecordRegion, spans: Sequence[Span], segments: Sequence[Segment], index: TextIndex) -> None:
    members = [
        (span, segment, region.records[record_index])
        for span, segment in zip(spans, segments, strict=True)
        if not segment.list_path and (record_index := region.find_record_index(span.start)) is not None
    ]
    paths = [index.get_path(index.get_block_at(span.start)) for span, _, _ in members]
    list_path = mode(paths) if paths else None
    is_long = len(members) > 2
    is_contiguous = all(right.span.start - left.span.end <= 1 for (*_, left), (*_, right) in pairwise(members))
    has_leads = any(record.span.start < span.start for span, _, record in members)
    has_trails = any(record.span.end > span.end for span, _, record in members)
    for span, segment, record in members:
        segment.list_path, segment.row_count = list_path, len(members)
        is_element = len(record.elements) == 1 and index.get_span(record.elements[0]) == record.span
        if not record.is_delimited or not (is_long or (is_element and is_contiguous)):
            continue
        # What precedes or follows a list of bare matches may well belong to its first or last one.
        if is_long or has_leads or segment is not members[0][1]:
            segment.start = max(segment.start, record.span.start)
        if has_trails or (is_long and has_leads) or segment is not members[-1][1]:
            segment.end = max(span.end, min(segment.end, record.span.end))
        if is_element and segment.end == record.span.end and (is_long or has_leads):
            segment.element = record.elements[0]
