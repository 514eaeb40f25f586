"""Aligns labelled records with their page. Of several occurrences of a value, the one nearest its record is chosen."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import shorten

from ....config.errors import UsageError
from ...page import Page, PageSource
from ...page.elements import find_common_ancestor, get_ancestor_chain, get_tag_path
from ...page.parser import Element
from ...records import Row
from ..date_spellings import is_date_or_time
from ..example import get_slot_values
from .tdom import Span
from .value_search import Occurrence, ValueFinder

type SlotPath = tuple[str, tuple[str, ...]]
"""A slot and the tag path of its value."""

MAX_ALIGNMENTS = 40
"""The candidate alignments that are compared for one record."""
_MAX_ALIGNMENTS_IN_LONG_LIST = 4
_SEARCH_RADIUS = 2_000  # the characters on each side of a value that are searched first for the rest of its record
_LONG_LIST_LENGTH = 200  # in a longer list, each record is searched near the previous one first


@dataclass(frozen=True)
class RecordAlignment:
    """One occurrence for each value of a record."""

    record: Row
    anchor: Occurrence
    """An occurrence of the least ambiguous value."""
    occurrences: Sequence[tuple[str, Occurrence]]
    """(slot, occurrence) pairs in the order of the record."""

    @property
    def occurrences_in_order(self) -> list[tuple[str, Occurrence]]:
        """`occurrences` in document order."""
        return sorted(self.occurrences, key=lambda pair: pair[1].start)

    @property
    def elements(self) -> list[Element]:
        return [occurrence.element for _, occurrence in self.occurrences]

    @cached_property
    def element(self) -> Element:
        """The lowest common ancestor of the values."""
        return find_common_ancestor(self.elements)

    @property
    def start(self) -> int:
        return min(occurrence.start for _, occurrence in self.occurrences)

    @property
    def end(self) -> int:
        return max(occurrence.end for _, occurrence in self.occurrences)

    @cached_property
    def paths(self) -> set[SlotPath]:
        return {(slot, get_tag_path(occurrence.element)) for slot, occurrence in self.occurrences}

    def compute_spread(self, finder: ValueFinder) -> float:
        """Return the log size of `element` plus half the log distance between the first and the last value."""
        start, end = finder.extents[self.element]
        return ((end - start) // 100).bit_length() + ((self.end - self.start) // 100).bit_length() / 2


def locate(page: PageSource, records: Sequence[Row], url: str | None = None) -> list[dict[str, list[Span]]]:
    """Return the spans of the values of each of `records`, by slot. Raise UsageError if a value is not on `page`."""
    finder = ValueFinder(Page.from_source(page, url))
    results = []
    for alignment in align_records(finder, records):
        spans: dict[str, list[Span]] = {}
        for slot, occurrence in alignment.occurrences:
            spans.setdefault(slot, []).append(finder.get_span(occurrence))
        results.append(spans)
    return results


def align_records(finder: ValueFinder, records: Sequence[Row]) -> list[RecordAlignment]:
    """Return for each record the alignment that is compact, unused, and has the same tag paths as the others."""
    candidate_lists: list[list[RecordAlignment]] = []
    for record in records:
        previous_start = candidate_lists[-1][0].anchor.start if candidate_lists else 0
        candidate_lists.append(_find_alignments(finder, record, previous_start, len(records) > _LONG_LIST_LENGTH))
    votes = Counter(
        path for candidates in candidate_lists for path in set().union(*(candidate.paths for candidate in candidates))
    )
    used: set[Occurrence] = set()
    alignments = {}
    # The least ambiguous records are aligned first
    for index, candidates in sorted(enumerate(candidate_lists), key=lambda item: _count_alternatives(finder, item[1])):
        best = candidates[0]
        if len(candidates) > 1:
            best = max(candidates, key=lambda candidate: _rank_alignment(finder, candidate, votes, used))
        if not used.isdisjoint(occurrence for _, occurrence in best.occurrences):
            best = _realign_to_unused(finder, best, used)
        used.update(occurrence for _, occurrence in best.occurrences)
        alignments[index] = best
    return [alignments[index] for index in range(len(records))]


def _count_alternatives(finder: ValueFinder, candidates: list[RecordAlignment]) -> int:
    """Count the further `candidates` that are about as compact as the first."""
    return sum(other.compute_spread(finder) <= candidates[0].compute_spread(finder) + 1 for other in candidates[1:])


def _rank_alignment(
    finder: ValueFinder, alignment: RecordAlignment, votes: Mapping[SlotPath, int], used: set[Occurrence]
) -> tuple[float, ...]:
    occurrences = [occurrence for _, occurrence in alignment.occurrences]
    agreement = sum(votes[path] for path in alignment.paths) / len(alignment.paths)
    fit = sum(occurrence.fit for occurrence in occurrences)
    reused_count = len(occurrences) - len(set(occurrences) - used)
    score = agreement * (1 + fit) * 0.8 ** (alignment.compute_spread(finder) + 2 * reused_count)
    return alignment.anchor not in used, score, len(get_ancestor_chain(alignment.element))


def _realign_to_unused(finder: ValueFinder, alignment: RecordAlignment, used: set[Occurrence]) -> RecordAlignment:
    """Align the same record again, and prefer occurrences that are not in `used`."""
    anchor = alignment.anchor
    if anchor in used and not anchor.attribute:
        following = finder.find_in_text(finder.compact_text[anchor.start : anchor.end], anchor.end)
        anchor = next((other for other in following if other not in used and other.fit >= anchor.fit), anchor)
    return _align_around(finder, alignment.record, anchor, used)


def _find_alignments(
    finder: ValueFinder, record: Row, previous_start: int, is_long_list: bool
) -> list[RecordAlignment]:
    """Return one alignment around each occurrence of the least ambiguous value, most compact first."""
    longest_values = sorted(get_slot_values(record), key=lambda pair: -len(pair[1]))[:3]
    center = previous_start if is_long_list else None
    anchors = min(
        (_find_occurrences(finder, slot, value, center) for slot, value in longest_values),
        key=lambda occurrences: (not occurrences[0].fit, len(occurrences)),
    )
    anchors.sort(key=lambda anchor: (-anchor.fit, anchor.start <= previous_start))
    max_count = _MAX_ALIGNMENTS_IN_LONG_LIST if is_long_list else MAX_ALIGNMENTS
    alignments = (_align_around(finder, record, anchor, set()) for anchor in anchors[:max_count])
    return sorted(alignments, key=lambda alignment: alignment.compute_spread(finder))


def _find_occurrences(finder: ValueFinder, slot: str, value: str, center: int | None) -> list[Occurrence]:
    """Search for `value` in growing windows around the offset `center`, then everywhere. Raise UsageError if absent."""
    radius = _SEARCH_RADIUS
    while center is not None and radius < len(finder.compact_text):
        occurrences = finder.find_in_text(value, center - radius, center + radius)
        if occurrences and occurrences[0].fit:
            return occurrences
        if occurrences := finder.find_in_attributes(value, center - radius, center + radius):
            return occurrences
        radius *= 8
    if occurrences := finder.find_value(value):
        return occurrences
    nearest = finder.find_nearest_text(value)
    hint = f"the nearest text is {shorten(nearest, 120)!r}" if nearest else "it has no text, so it may need scripts"
    if nearest and is_date_or_time(value):
        hint += ". A spreadsheet may have reformatted it as a date or time; format the column as text and type it again"
    raise UsageError(
        f"slot {slot!r}: {shorten(value, 120) or value[:120]!r} is not on {finder.page.url or 'the page'}; {hint}"
    )


def _align_around(finder: ValueFinder, record: Row, anchor: Occurrence, used: set[Occurrence]) -> RecordAlignment:
    """Choose for each value of `record` the occurrence nearest to `anchor`: by tree distance, then by text distance."""
    levels = {element: level for level, element in enumerate(get_ancestor_chain(anchor.element))}
    occurrences: list[tuple[str, Occurrence]] = []

    def compute_distance(candidate: Occurrence) -> tuple[int, ...]:
        level = next(levels[element] for element in get_ancestor_chain(candidate.element) if element in levels)
        overlaps = any(candidate.start < other.end and other.start < candidate.end for _, other in occurrences)
        gap = max(candidate.start - anchor.end, anchor.start - candidate.end, 0)
        return candidate in used, level, overlaps, -candidate.fit, gap

    for slot, value in get_slot_values(record):
        candidates = _find_near_anchor(finder, slot, value, anchor)
        occurrences.append((slot, min(candidates, key=compute_distance) if len(candidates) > 1 else candidates[0]))
    return RecordAlignment(record, anchor, occurrences)


def _find_near_anchor(finder: ValueFinder, slot: str, value: str, anchor: Occurrence) -> list[Occurrence]:
    """Return the occurrences of `value` in the lowest ancestor of `anchor` that contains any."""
    for element in get_ancestor_chain(anchor.element):
        start, end = finder.extents[element]
        if end - start > 2 * _SEARCH_RADIUS:
            break
        if (occurrences := finder.find_in_text(value, start, end)) and occurrences[0].fit:
            return occurrences
    return _find_occurrences(finder, slot, value, anchor.start)
