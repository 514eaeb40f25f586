"""The extractor for every kind that rules define: a pattern matches a record, and its entry supplies other slots."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ...knowledge.compiler.patterns import KnowledgeBase
from ..meta.base import Supervision, WrapperClass
from ..meta.record_lists import MIN_LIST_ROWS, RecordList
from ..page import Page
from ..page.text import Span
from ..page.tokens import strip_whitespace
from ..page.transforms import Transform, apply_transforms
from ..patterns.match import PatternMatch
from ..patterns.matcher import get_matcher, select_longest_match
from ..records import Method, Record, Row
from ..wrappers.example import get_values
from .entries import Entry, segment_entries
from .inline_fields import SEPARATE_INLINE_FIELDS
from .location_resolver import LocationResolver
from .outline import KindOutline
from .slot_finder import SlotFinder, SlotRequest

_META_EXAMPLE_COUNT = 4
_MAX_ROW_DISTANCE = 5000  # characters between two values of one wrapper row
_MAX_VALUE_LENGTH = 300
_MIN_AGREEMENT_RATIO = 0.3
_QUANTIFIED_SLOT = re.compile(r"\b(?:repeat|fewest)\((\w+),")


@dataclass(frozen=True)
class RecordMatch:
    span: Span
    values: Row
    """The page's text for each slot."""
    entry: Entry | None = None
    """None for a row that only a wrapper extracted."""
    method: Method = "pattern"


class _AlignedRow(NamedTuple):
    row: Row
    span: Span
    match_index: int | None
    """The index in `record_matches` of the match that overlaps `span`."""


class RuleExtractor:
    """Implements `Extractor`. A kind that interprets its values overrides `_iter_record_matches` or `build_records`."""

    def __init__(self, page: Page, knowledge: KnowledgeBase, transforms: Sequence[Transform] = ()) -> None:
        self.page = apply_transforms(page, [*transforms, SEPARATE_INLINE_FIELDS])
        self.knowledge, self.kind = knowledge, knowledge.kind
        stop_words = knowledge.get_token_class("no_heading") if "no_heading" in knowledge.classes else None
        self.outline = KindOutline(self.page, stop_words)
        self.locations = LocationResolver(self.page)
        self.slot_finder = SlotFinder(knowledge, self.outline)

    @cached_property
    def record_matches(self) -> list[RecordMatch]:
        """The matches that have all required slots, in document order."""
        return [match for match in self._iter_record_matches() if self._has_required_slots(match.values)]

    def find_pattern_matches(self) -> dict[Span, PatternMatch]:
        matches = get_matcher(self.knowledge).find_records(self.page.text, select_longest_match)
        return {Span(match.start, match.end): match for match in matches if match.end > match.start}

    def _iter_record_matches(self) -> Iterator[RecordMatch]:
        matches = self.find_pattern_matches()
        entries = segment_entries(list(matches), self.outline)
        values_by_span = {
            span: {slot: self._get_slot_value(match, slot) for slot in self.knowledge.slots if match.get_value(slot)}
            for span, match in matches.items()
        }
        requests = [SlotRequest(entry, values_by_span[span]) for span, entry in entries.items()]
        nearby_values = dict(zip(entries, self.find_nearby_values(requests), strict=True))
        for span, values in values_by_span.items():
            if span in entries:
                yield RecordMatch(span, values | nearby_values[span], entries[span])
            elif len(values) > 1:
                yield RecordMatch(span, values)

    def find_nearby_values(self, requests: Sequence[SlotRequest]) -> list[Row]:
        """For each request, the text of the slots that `label` and `nearby` rules find in its entry."""
        return [
            {slot: self.outline.get_text(span) for slot, span in spans.items()}
            for spans in self.slot_finder.find_missing_slots(requests)
        ]

    def _get_slot_value(self, match: PatternMatch, slot: str) -> str | list[str]:
        values = match.get_values(slot)
        return values if slot in self._repeated_slots else values[0]

    @cached_property
    def _repeated_slots(self) -> set[str]:
        return {slot for pattern in self.knowledge.patterns for slot in _QUANTIFIED_SLOT.findall(pattern.order)}

    def _has_required_slots(self, values: Row) -> bool:
        return all(map(values.get, self.knowledge.tables.get("required", ())))

    def find_record_lists(self) -> list[RecordList]:
        """Matches with a single slot are left out, because a wrapper learned from them would add nothing."""
        spans_by_path: dict[str, list[Span]] = defaultdict(list)
        for match in self.record_matches:
            if match.entry and match.entry.path and len(match.values) > 1:
                spans_by_path[match.entry.path].append(match.span)
        return [
            RecordList(path, tuple(spans), self.page.text_index)
            for path, spans in spans_by_path.items()
            if len(spans) >= MIN_LIST_ROWS
        ]

    def derive_meta_examples(
        self, record_list: RecordList, wrapper_class: WrapperClass, whole: bool = True
    ) -> list[Row]:
        """Sample evenly from the rows whose set of slots accounts for the most values in `record_list`."""
        rows = [match.values for match in self.record_matches if match.entry and match.entry.path == record_list.path]
        slot_set_counts = Counter(map(frozenset, rows))
        best_slots = max(slot_set_counts, key=lambda slots: slot_set_counts[slots] * len(slots))
        typical_rows = [row for row in rows if row.keys() == best_slots]
        step = max(1, len(typical_rows) // _META_EXAMPLE_COUNT)
        return typical_rows[::step][:_META_EXAMPLE_COUNT]

    def filter_valid_rows(self, rows: Sequence[Row], supervision: Supervision) -> list[Row]:
        """Keep the rows that agree with a pattern match. If enough do, weak supervision keeps plausible rows too."""
        agreements = [
            (row, match_index is not None and _rows_agree(row, self.record_matches[match_index].values))
            for row, _, match_index in self._align_rows(rows)
        ]
        agreement_count = sum(agrees for _, agrees in agreements)
        is_trusted = supervision == "weak" and agreement_count >= max(1, _MIN_AGREEMENT_RATIO * len(rows))
        return [row for row, agrees in agreements if agrees or (is_trusted and self.is_plausible_row(row))]

    def is_plausible_row(self, row: Row) -> bool:
        """The generalised pattern: short text in at least two slots, among them the required ones."""
        slot_values = [get_values(row.get(slot)) for slot in self.knowledge.slots]
        is_short = all(len(value) <= _MAX_VALUE_LENGTH for values in slot_values for value in values)
        return is_short and sum(map(bool, slot_values)) > 1 and self._has_required_slots(row)

    def has_unmatched_rows(self, record_list: RecordList) -> bool:
        """Whether a sibling with the tag of a row of `record_list` contains no match."""
        entries = (match.entry for match in self.record_matches)
        row_elements = {entry.element for entry in entries if entry and entry.path == record_list.path}
        for parent, tag in {(element.getparent(), str(element.tag)) for element in row_elements}:
            if parent is not None and not row_elements.issuperset(parent.iterchildren(tag)):
                return True
        return False

    def add_rows(self, rows: Sequence[Row], method: Method, by_user: bool = False) -> None:
        """Merge wrapper rows into `record_matches`. A pattern's values take precedence unless `by_user`."""
        matches = list(self.record_matches)
        for row, span, match_index in self._align_rows(rows):
            values = {slot: row[slot] for slot in self.knowledge.slots if row.get(slot)}
            if match_index is None:
                matches.append(RecordMatch(span, values, method=method))
                continue
            match = matches[match_index]
            matches[match_index] = replace(
                match,
                values=match.values | values if by_user else values | match.values,
                method=method if method == "wrapper" else match.method,
            )
        self.record_matches = sorted(matches, key=lambda match: match.span)

    def _align_rows(self, rows: Sequence[Row]) -> Iterator[_AlignedRow]:
        """Locate `rows` in the page's text, in order. A row that does not occur there is dropped."""
        text = self.page.text.replace("\n", " ")
        match_ends = [match.span.end for match in self.record_matches]
        offset = 0
        for row in rows:
            values = [" ".join(value.split()) for slot_value in row.values() for value in get_values(slot_value)]
            if span := _find_row_span(values, text, offset):
                offset = span.end
                match_index = bisect_right(match_ends, span.start)
                overlaps = match_index < len(match_ends) and self.record_matches[match_index].span.start < span.end
                yield _AlignedRow(row, span, match_index if overlaps else None)

    def build_records(self) -> list[Record]:
        """Matches with equal values give one record."""
        slots = self.knowledge.slots
        distinct_matches = {repr(list(map(match.values.get, slots))): match for match in self.record_matches}
        return list(map(self._build_record, distinct_matches.values()))

    def _build_record(self, match: RecordMatch) -> Record:
        slots = {slot: _collapse_whitespace(match.values.get(slot)) for slot in self.knowledge.slots}
        place = self.locations.find_place_in(Span(match.entry.start, match.entry.end) if match.entry else match.span)
        if place is None:
            town_slots = (slot for slot in slots if "town" in self.slot_finder.strategies[slot])
            place = self.locations.find_town_in(*(town for slot in town_slots for town in get_values(slots[slot])))
        context = " ".join(value for slot_value in slots.values() for value in get_values(slot_value))
        return Record(self.locations.add_provenance(place, match.method), self.kind, slots, context)


def _find_row_span(values: list[str], text: str, min_offset: int) -> Span | None:
    """Search for the longest of `values`, which is the least ambiguous, and extend to the others near it."""
    longest_value = max(values, key=len, default="")
    offset = text.find(longest_value, min_offset) if longest_value else -1
    if offset < 0:
        return None
    start, end = offset, offset + len(longest_value)
    for value in values:
        value_start = text.rfind(value, max(min_offset, offset - _MAX_ROW_DISTANCE), end)
        if value_start < 0:
            value_start = text.find(value, offset, offset + _MAX_ROW_DISTANCE)
        if value_start >= 0:
            start, end = min(start, value_start), max(end, value_start + len(value))
    return Span(start, end)


def _rows_agree(first: Row, second: Row) -> bool:
    """Whether the rows share a slot, and in each shared slot one value contains the other, ignoring white space."""
    shared_slots = first.keys() & second.keys()
    for slot in shared_slots:
        first_text, second_text = (strip_whitespace("".join(get_values(row[slot]))) for row in (first, second))
        if first_text not in second_text and second_text not in first_text:
            return False
    return bool(shared_slots)


def _collapse_whitespace(value: str | list[str] | None) -> str | list[str] | None:
    if isinstance(value, list):
        return [" ".join(text.split()) for text in value]
    return value and " ".join(value.split())
