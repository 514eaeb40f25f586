"""The DIPRE loop: known records give occurrences, occurrences give patterns, and patterns give new records."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ....config.errors import UsageError
from ...page import Page, PageSource
from ...records import Row
from ..example import Example, get_values
from .drift_filter import MIN_AGREEMENT, MIN_CONFIDENCE, MIN_SUPPORT, KnownRecord, RecordSet
from .occurrences import PageIndex, RecordKey, RecordOccurrence, make_record_key
from .patterns import ExtractionPattern, learn_pattern

DEFAULT_MAX_ROUNDS = 5
_MAX_RECORDS_PER_PAGE = 12  # searched for in each round after the first


@dataclass(frozen=True)
class Round:
    records: tuple[KnownRecord, ...]
    """The records that are new in this round."""
    occurrence_count: int
    pattern_count: int
    rejections: tuple[tuple[int, str], ...]
    """(page index, reason) for each page on which the drift filter rejected some or all rows."""
    missing_seeds: tuple[Row, ...]
    """In the first round, the seeds that occur on no page."""


def expand(
    seeds: Iterable[Mapping[str, Any]], pages: Iterable[PageSource], rounds: int = DEFAULT_MAX_ROUNDS
) -> Iterator[Round]:
    """Find records like `seeds` in `pages`. Stop after `rounds` rounds, or after a round with no new record."""
    rows = validate_seeds(seeds)
    return Expansion(rows, PageIndex(list(map(Page.from_source, pages)))).iter_rounds(rounds)


def validate_seeds(records: Iterable[Mapping[str, Any]]) -> Sequence[Row]:
    """Return `records` as rows. Raise UsageError if one lacks a slot, or if fewer than `MIN_SUPPORT` differ."""
    seeds = Example("", records).records
    slots = dict.fromkeys(slot for row in seeds for slot in row)
    for number, row in enumerate(seeds, 1):
        if missing_slots := [slot for slot in slots if not get_values(row.get(slot))]:
            raise UsageError(f"known record {number} has no {missing_slots[0]!r}; each needs all its values")
    if len(set(map(make_record_key, seeds))) < MIN_SUPPORT:
        raise UsageError(f"give at least {MIN_SUPPORT} different known records: one alone may occur by chance")
    return seeds


class Expansion:
    """The state of one run."""

    def __init__(self, seeds: Sequence[Row], index: PageIndex) -> None:
        self._index = index
        self._known = RecordSet(seeds)
        self._occurrences_by_context: dict[Hashable, list[RecordOccurrence]] = defaultdict(list)
        self._extracted: set[tuple[int, RecordKey]] = set()
        self._rejections: dict[int, str] = {}

    def iter_rounds(self, max_rounds: int = DEFAULT_MAX_ROUNDS) -> Iterator[Round]:
        new_records = list(self._known.records.values())
        for round_number in range(1, max_rounds + 1):
            result = self._run_round(new_records, round_number)
            yield result
            if not (new_records := list(result.records)):
                return

    def _run_round(self, records: Sequence[KnownRecord], round_number: int) -> Round:
        self._rejections = {}
        occurrences = list(self._find_occurrences(records, round_number))
        for occurrence in occurrences:
            self._occurrences_by_context[occurrence.context].append(occurrence)
        new_records: list[KnownRecord] = []
        pattern_count = 0
        for context in dict.fromkeys(occurrence.context for occurrence in occurrences):
            if extracted := self._extract_new_records(self._occurrences_by_context[context], round_number):
                new_records += extracted
                pattern_count += 1
        missing_seeds: tuple[Row, ...] = ()
        if round_number == 1:
            found_keys = {make_record_key(occurrence.row) for occurrence in occurrences}
            missing_seeds = tuple(seed.row for seed in records if make_record_key(seed.row) not in found_keys)
        rejections = tuple(self._rejections.items())
        return Round(tuple(new_records), len(occurrences), pattern_count, rejections, missing_seeds)

    def _find_occurrences(self, records: Sequence[KnownRecord], round_number: int) -> Iterator[RecordOccurrence]:
        """Search for `records`, except on the pages from which a pattern has already extracted them."""
        rows_by_page = defaultdict(list)
        for record in records:
            key = make_record_key(record.row)
            for page_index in self._index.find_pages(record.row):
                if (page_index, key) not in self._extracted:
                    rows_by_page[page_index].append(record.row)
        max_row_count = None if round_number == 1 else _MAX_RECORDS_PER_PAGE
        for page_index, rows in sorted(rows_by_page.items()):
            yield from self._index.find_occurrences(rows[:max_row_count], page_index)

    def _extract_new_records(self, occurrences: Sequence[RecordOccurrence], round_number: int) -> list[KnownRecord]:
        """Learn a pattern from `occurrences`, which share a context, and apply it to all pages."""
        keys = {(occurrence.page_index, make_record_key(occurrence.row)) for occurrence in occurrences}
        if len({record_key for _, record_key in keys}) < MIN_SUPPORT or keys <= self._extracted:
            return []
        source_page_index = occurrences[0].page_index
        try:
            pattern = learn_pattern(occurrences, self._index)
        except UsageError:
            self._rejections[source_page_index] = "the known records stand there in no regular pattern"
            return []
        return self._accept_rows(self._apply_pattern(pattern), source_page_index, round_number)

    def _apply_pattern(self, pattern: ExtractionPattern) -> dict[int, list[Row]]:
        rows_by_page = {}
        for page_index, page in enumerate(self._index.pages):
            if pattern.applies_to(page, self._index.signatures[page_index]) and (rows := pattern.extract_rows(page)):
                rows_by_page[page_index] = rows
        return rows_by_page

    def _accept_rows(
        self, rows_by_page: Mapping[int, list[Row]], source_page_index: int, round_number: int
    ) -> list[KnownRecord]:
        """Add the rows that pass the drift filter to the known records, and return those that are new."""
        if not rows_by_page:
            return []
        key_slot = self._known.select_key_slot([row for rows in rows_by_page.values() for row in rows])
        accepted = {}
        for page_index, rows in rows_by_page.items():
            if reason := self._get_rejection_reason(rows, key_slot):
                self._rejections[page_index] = reason
            else:
                accepted[page_index] = rows
        confidence = self._known.compute_confidence([row for rows in accepted.values() for row in rows], key_slot)
        if confidence < MIN_CONFIDENCE:
            self._rejections.setdefault(source_page_index, "too few sure records speak for its pattern")
            return []
        records = []
        for page_index, rows in accepted.items():
            self._extracted.update((page_index, make_record_key(row)) for row in rows)
            if conflicts := self._known.find_conflicts(rows, key_slot):
                self._rejections[page_index] = f"a known {key_slot} has other values in {len(conflicts)} of its rows"
            records += [
                KnownRecord(row, round(confidence, 2), round_number, page_index) for row in rows if row not in conflicts
            ]
        return list(filter(self._known.add_record, records))

    def _get_rejection_reason(self, rows: Sequence[Row], key_slot: str) -> str | None:
        """Return why all `rows` of one page are rejected. One conflict alone may be a typo or a homonym."""
        conflict_count = len(self._known.find_conflicts(rows, key_slot))
        if conflict_count > 1 and self._known.compute_agreement(rows, key_slot) < MIN_AGREEMENT:
            return "its rows contradict known records"
        if slot := self._known.find_dissimilar_slot(rows):
            return f"its values for {slot} do not look like the known ones"
        return None
