"""Aligning labelled values with tokens. Of several occurrences, the one with the most typical context is chosen."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, combinations
from math import log2, sqrt
from typing import NamedTuple

from ...records import Row
from ..example import get_slot_values
from .document import ATTRIBUTE_PREFIX, TokenizedDocument, encode_value, is_layout_token
from .features import get_literal_feature, get_shape_feature
from .index import TokenSpan

_MAX_ANCHORS = 12
_MAX_OCCURRENCES_PER_SIDE = 6
_MAX_VOTING_OCCURRENCES = 50


class Fragment(NamedTuple):
    """A value of `slot`: the tokens from `start` to `end`, exclusive."""

    start: int
    end: int
    slot: str
    confidence: float = 1.0

    @property
    def span(self) -> TokenSpan:
        return self.start, self.end

    @property
    def length(self) -> int:
        return self.end - self.start

    @property
    def positions(self) -> range:
        return range(self.start, self.end)


FragmentRecord = list[Fragment]
"""The fragments of one record, in document order."""


def merge_fragments(records: Iterable[FragmentRecord]) -> list[Fragment]:
    """Return the distinct fragments of `records` in document order."""
    return sorted({fragment for record in records for fragment in record})


class SpanFinder:
    """Finds the token spans of values in one document, ignoring whitespace and markup."""

    def __init__(self, document: TokenizedDocument) -> None:
        self.document = document
        self._positions = [position for position, token in enumerate(document.tokens) if not is_layout_token(token)]
        text_tokens = [document.tokens[position] for position in self._positions]
        self._compact_text = "".join(text_tokens)
        self._offsets = list(accumulate(map(len, text_tokens), initial=0))
        self._spans_by_value: dict[str, list[TokenSpan]] = defaultdict(list)
        for position, token in enumerate(document.tokens):
            if token.startswith(ATTRIBUTE_PREFIX):
                key = encode_value(document.get_value(position, position + 1))
                self._spans_by_value[key].append((position, position + 1))
        self.partial_token_values: set[str] = set()
        """The values that occur only inside tokens. Their spans are widened to whole tokens."""

    def find_spans(self, value: str) -> list[TokenSpan]:
        key = encode_value(value)
        if key not in self._spans_by_value:
            matches = list(self._iter_matches(key))
            exact_spans = [span for span, is_exact in matches if is_exact]
            if matches and not exact_spans:
                self.partial_token_values.add(value)
            self._spans_by_value[key] = exact_spans or [span for span, _ in matches]
        return self._spans_by_value[key]

    def _iter_matches(self, key: str) -> Iterator[tuple[TokenSpan, bool]]:
        """Yield the span of each occurrence of `key`, and whether it starts and ends at token boundaries."""
        offset = -1
        while (offset := self._compact_text.find(key, offset + 1)) >= 0:
            start, end = bisect_left(self._offsets, offset + 1) - 1, bisect_left(self._offsets, offset + len(key))
            is_exact = self._offsets[start] == offset and self._offsets[end] == offset + len(key)
            yield (self._positions[start], self._positions[end - 1] + 1), is_exact


class RecordAligner:
    """Each of a value's n occurrences gives 1/n vote to its context. Pairs of values vote for a slot order."""

    def __init__(self, pages: Iterable[tuple[SpanFinder, Sequence[Row]]]) -> None:
        self._context_votes: dict[tuple[str, ...], float] = defaultdict(float)
        self._order_votes = Counter[tuple[str, str]]()
        self._value_counts = Counter[str]()
        for finder, rows in pages:
            for row in rows:
                self._add_votes(finder, get_slot_values(row))

    def _add_votes(self, finder: SpanFinder, slot_values: list[tuple[str, str]]) -> None:
        for slot, value in slot_values:
            self._value_counts[slot] += 1
            spans = finder.find_spans(value)
            for span in spans[:_MAX_VOTING_OCCURRENCES]:
                for key in _iter_context_keys(finder.document, slot, *span):
                    self._context_votes[key] += 1 / len(spans)
        for (slot, value), (other_slot, other_value) in combinations(dict(slot_values).items(), 2):
            spans, other_spans = finder.find_spans(value), finder.find_spans(other_value)
            if len(spans) == len(other_spans) == 1:
                self._order_votes[(slot, other_slot) if spans < other_spans else (other_slot, slot)] += 10
            else:
                self._order_votes[slot, other_slot] += 1

    def _score_context(self, finder: SpanFinder, fragment: Fragment) -> float:
        keys = _iter_context_keys(finder.document, fragment.slot, fragment.start, fragment.end)
        return sum(sqrt(self._context_votes.get(key, 0) / self._value_counts[fragment.slot]) for key in keys)

    def align_single_record(self, finder: SpanFinder, row: Row) -> FragmentRecord:
        """Align a document's only record. Long values come first, so that `4` is not aligned inside `4:00`."""
        used_positions: set[int] = set()

        def rank_candidate(candidate: Fragment) -> tuple[bool, float]:
            return used_positions.isdisjoint(candidate.positions), self._score_context(finder, candidate)

        fragments = set()
        for slot, value in sorted(get_slot_values(row), key=lambda pair: -len(pair[1])):
            best = max((Fragment(*span, slot) for span in finder.find_spans(value)), key=rank_candidate)
            used_positions.update(best.positions)
            fragments.add(best)
        return sorted(fragments)

    def align_records(self, finder: SpanFinder, rows: Sequence[Row]) -> list[FragmentRecord]:
        """Align each row around an occurrence of its rarest value, preferably the next after the previous record."""
        used_positions: set[int] = set()
        records: list[FragmentRecord] = []
        for row in rows:
            slot_values = sorted(
                get_slot_values(row), key=lambda pair: (len(finder.find_spans(pair[1])), -len(pair[1]))
            )
            anchor_slot, anchor_value = slot_values.pop(_select_anchor_index(finder, slot_values, used_positions))
            spans = finder.find_spans(anchor_value)
            first_index = bisect_left(spans, (records[-1][0].start if records else 0, 0))
            candidates = []
            for rank in range(min(len(spans), _MAX_ANCHORS)):
                anchor = Fragment(*spans[(first_index + rank) % len(spans)], anchor_slot)
                score, record = self._align_around_anchor(finder, anchor, slot_values, used_positions)
                candidates.append((score - 0.3 * rank, record))
            _, record = max(candidates, key=lambda candidate: candidate[0])
            used_positions.update(position for fragment in record for position in fragment.positions)
            records.append(sorted(set(record)))
        return records

    def _align_around_anchor(
        self, finder: SpanFinder, anchor: Fragment, slot_values: list[tuple[str, str]], used_positions: set[int]
    ) -> tuple[float, FragmentRecord]:
        record = [anchor]

        def score_candidate(candidate: Fragment) -> float:
            first, second = sorted((candidate, anchor))
            is_reversed = self._order_votes[first.slot, second.slot] < self._order_votes[second.slot, first.slot]
            distance = min(abs(candidate.start - fragment.start) for fragment in record)
            has_overlap = any(candidate.start < other.end and other.start < candidate.end for other in record)
            penalty = 2 * is_reversed + 3 * (candidate.start in used_positions) + 8 * has_overlap + log2(1 + distance)
            return self._score_context(finder, candidate) - penalty

        total_score = self._score_context(finder, anchor) - 8 * (anchor.start in used_positions)
        for slot, value in slot_values:
            spans = finder.find_spans(value)
            center = bisect_left(spans, anchor.span)
            nearest_spans = spans[max(center - _MAX_OCCURRENCES_PER_SIDE, 0) : center + _MAX_OCCURRENCES_PER_SIDE]
            best = max((Fragment(*span, slot) for span in nearest_spans), key=score_candidate)
            total_score += score_candidate(best)
            record.append(best)
        return total_score, record


def _select_anchor_index(finder: SpanFinder, slot_values: Sequence[tuple[str, str]], used_positions: set[int]) -> int:
    """Return the index of the first value that has an unused occurrence, or 0."""
    for value_index, (_, value) in enumerate(slot_values):
        if any(start not in used_positions for start, _ in finder.find_spans(value)):
            return value_index
    return 0


def _iter_context_keys(document: TokenizedDocument, slot: str, start: int, end: int) -> Iterator[tuple[str, ...]]:
    before, after = document.tokens[max(start - 2, 0) : start], document.tokens[end : end + 2]
    yield slot, "before", *map(get_literal_feature, before[-1:])
    yield slot, "after", *map(get_literal_feature, after[:1])
    yield slot, "two before", *map(get_literal_feature, before)
    yield slot, "two after", *map(get_literal_feature, after)
    yield slot, "between", *map(get_shape_feature, before[-1:] + after[:1])
