"""WHISK (Soderland 1999; Kushmerick and Thomas 2003, 2.3): rules like regular expressions, grown from a seed.

In `* (<Digit>) 'br' * '$' (<Number>)`, a `*` skips to the first match of the next terms, and parentheses capture. In
multi-record documents one rule fills all slots of a record. In free text each slot has its own rules.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ..alignment import Fragment, FragmentRecord
from ..boundaries import run_sequential_covering
from ..features import ANY, get_shape_feature
from ..index import SpanSet, TokenIndex, TokenSpan, count_common_spans, count_spans, list_spans
from ..patterns import Context, TokenCount, compute_condition_cost, format_sides, format_terms
from ..program import FragmentProgram, build_checked_program
from ..record_builder import RecordBuilder, fit_record_builder
from ..training_set import TrainingSet, to_span_set

MAX_TERMS = 6
"""The number of terms that are added to one slot's base rule."""
_WINDOW_SIZE = 3
_MAX_LAPLACIAN = 0.35


class Capture(msgspec.Struct, frozen=True):
    """One pair of parentheses and the terms around it."""

    slot: str
    start: Context
    end: Context
    min_length: TokenCount = msgspec.field(name="least")
    max_length: TokenCount = msgspec.field(name="most")
    max_skip: int = msgspec.field(default=0, name="skip")
    """The maximum number of tokens that the preceding `*` skips."""

    def match_spans(self, index: TokenIndex) -> SpanSet:
        """Return the shortest matching span from each matching start."""
        pending, ends, spans = index.match_context(self.start), index.match_context(self.end), {}
        for length in range(1, self.max_length + 1):
            pending &= index.match_feature(ANY) >> length - 1
            if not pending:
                break
            if length >= self.min_length and (starts := pending & ends >> length):
                spans[length] = starts
                pending ^= starts
        return spans

    def __str__(self) -> str:
        (before, first), (last, after) = format_sides(self.start), format_sides(self.end)
        if self.min_length == self.max_length:
            end_conditions = ((offset + self.max_length, feature) for offset, feature in self.end)
            inside = format_terms((*self.start, *end_conditions), range(self.max_length))
        else:
            inside = f"{first} * {last}"
        return " ".join(f"* {before} ({inside.strip()}) {after}".split())


class WhiskRule(msgspec.Struct, frozen=True):
    captures: tuple[Capture, ...] = msgspec.field(name="extractions")
    confidence: float


def _iter_rule_matches(
    index: TokenIndex, capture_spans: Sequence[tuple[Capture, list[TokenSpan]]], separator: Context
) -> Iterator[FragmentRecord]:
    """Apply a rule repeatedly, each time from the end of its previous match. No skip crosses `separator`."""
    if not capture_spans:
        return
    (first_capture, first_spans), *other_capture_spans = capture_spans
    position = 0
    for first_span in first_spans:
        if first_span[0] < position:
            continue
        record = [Fragment(*first_span, first_capture.slot)]
        for capture, spans in other_capture_spans:
            previous_end = record[-1].end
            limit = previous_end + capture.max_skip
            if separator:
                limit = index.find_next_match(separator, previous_end, limit) or limit
            span_index = bisect_left(spans, (previous_end, 0))
            if span_index == len(spans) or spans[span_index][0] > limit:
                break
            record.append(Fragment(*spans[span_index], capture.slot))
        else:
            position = record[-1].end
            yield record


class WhiskFinder(msgspec.Struct, frozen=True, tag="whisk"):
    rules: tuple[WhiskRule, ...]
    separator: Context = ()

    def find_fragments(self, index: TokenIndex) -> Iterator[Fragment]:
        for rule in self.rules:
            capture_spans = [(capture, list_spans(capture.match_spans(index))) for capture in rule.captures]
            for record in _iter_rule_matches(index, capture_spans, self.separator):
                yield from (fragment._replace(confidence=rule.confidence) for fragment in record)

    def format_lines(self) -> Iterator[str]:
        for rule in self.rules:
            slots = ", ".join(capture.slot for capture in rule.captures)
            yield f"{rule.confidence:.2f}  {' '.join(map(str, rule.captures))}  -> {slots}"


class _RuleScore(NamedTuple):
    """A lower score is better."""

    laplacian: float
    cost: float
    correct_count: int
    error_count: int


class _RuleGrower:
    """Grows rules for `tuples`, which are whole records or single values of one slot."""

    def __init__(self, training_set: TrainingSet, tuples: Sequence[FragmentRecord], separator: Context) -> None:
        self._training_set, self._index = training_set, training_set.index
        self._tuples, self._separator = tuples, separator
        non_negatives = {slot: training_set.get_non_negatives(slot) for slot in training_set.labelled_slots}
        self._non_negative_spans = {slot: to_span_set(fragments) for slot, fragments in non_negatives.items()}
        self._non_negatives = {fragment for fragments in non_negatives.values() for fragment in fragments}
        self._max_lengths = {slot: training_set.get_max_length(slot) for slot in training_set.labelled_slots}
        self._max_skip = 5 + 2 * max(fragments[-1].start - fragments[0].end for fragments in tuples)
        self._list_capture_spans = cache(lambda capture: list_spans(capture.match_spans(self._index)))

    def learn_rules(self) -> tuple[WhiskRule, ...]:
        return tuple(run_sequential_covering(len(self._tuples), self._grow_rule))

    def _grow_rule(self, seed: int, _uncovered: int) -> Iterator[tuple[WhiskRule, int]]:
        captures: list[Capture] = []
        for value in self._tuples[seed]:
            score_capture = cache(partial(self._score_rule, *captures))
            extended = (self._extend_capture(base, value, score_capture) for base in self._iter_base_captures(value))
            captures.append(min(extended, key=score_capture))
        captures = self._prune_terms(captures)
        score = self._score_rule(*captures)
        is_accurate = score.laplacian <= _MAX_LAPLACIAN or not score.error_count
        if is_accurate and score.correct_count >= self._training_set.get_min_support(captures[0].slot):
            matches = set(map(tuple, self._iter_matches(captures)))
            covered = sum((tuple(fragments) in matches) << example for example, fragments in enumerate(self._tuples))
            yield WhiskRule(tuple(captures), round(1 - score.laplacian, 3)), covered

    def _iter_matches(self, captures: Sequence[Capture]) -> Iterator[FragmentRecord]:
        capture_spans = [(capture, self._list_capture_spans(capture)) for capture in captures]
        return _iter_rule_matches(self._index, capture_spans, self._separator)

    def _iter_base_captures(self, value: Fragment) -> Iterator[Capture]:
        """Base 1 has the terms inside `value`. Base 2 has the term before it, and the term after it or its last."""
        if value.length <= 8:
            shapes = map(get_shape_feature, self._index.tokens[value.start : value.end])
            inside = tuple(enumerate("<Number>" if shape.startswith("<Digits") else shape for shape in shapes))
            yield Capture(value.slot, inside, (), value.length, value.length, self._max_skip)
        start = ((-1, self._index.get_testable_features(value.start - 1)[0]),)
        for offset in (0, -1):
            end = ((offset, self._index.get_testable_features(value.end + offset)[0]),)
            yield Capture(value.slot, start, end, 1, self._max_lengths[value.slot], self._max_skip)

    def _extend_capture(
        self, capture: Capture, value: Fragment, score_capture: Callable[[Capture], _RuleScore]
    ) -> Capture:
        """Repeatedly add the term of the seed `value` that lowers the Laplacian most."""
        for _ in range(MAX_TERMS):
            if not score_capture(capture).error_count:
                break
            best = min(self._iter_extensions(capture, value), key=score_capture)
            if score_capture(best) >= score_capture(capture):
                break
            capture = best
        return capture

    def _iter_extensions(self, capture: Capture, value: Fragment) -> Iterator[Capture]:
        has_fixed_length = capture.min_length == capture.max_length
        for offset in range(-_WINDOW_SIZE, capture.max_length if has_fixed_length else 1):
            for feature in self._get_term_features(value.start + offset):
                yield replace(capture, start=tuple(sorted({*capture.start, (offset, feature)})))
        for offset in range(0 if has_fixed_length else -1, _WINDOW_SIZE - 1):
            for feature in self._get_term_features(value.end + offset):
                yield replace(capture, end=tuple(sorted({*capture.end, (offset, feature)})))

    def _get_term_features(self, position: int) -> tuple[str, ...]:
        """Return the three most specific features of a token, without `ANY`."""
        return self._index.get_testable_features(position)[:-1][:3]

    def _prune_terms(self, captures: list[Capture]) -> list[Capture]:
        """Remove the terms that later captures have made redundant."""
        for capture_index in range(len(captures) - 1):
            for removed in captures[capture_index].start[:-1]:
                pruned = list(captures)
                start = tuple(condition for condition in captures[capture_index].start if condition != removed)
                pruned[capture_index] = replace(captures[capture_index], start=start)
                if self._score_rule(*pruned).laplacian < self._score_rule(*captures).laplacian:
                    captures = pruned
        return captures

    def _score_rule(self, *captures: Capture) -> _RuleScore:
        """Laplacian = (e + 1) / (n + 1), for n extractions with e errors. The cost is that of the last capture."""
        last = captures[-1]
        if len(captures) > 1:
            records = list(self._iter_matches(captures))
            match_count, correct_count = len(records), sum(map(self._non_negatives.issuperset, records))
        else:
            spans = last.match_spans(self._index)
            match_count = count_spans(spans)
            correct_count = count_common_spans(spans, self._non_negative_spans[last.slot])
        cost = sum(compute_condition_cost(condition, is_start=True) for condition in last.start)
        cost += sum(compute_condition_cost(condition, is_start=False) for condition in last.end)
        error_count = match_count - correct_count
        return _RuleScore((error_count + 1) / (match_count + 1), cost, correct_count, error_count)


PROGRAM = FragmentProgram[WhiskFinder]


def fit_finders(training_set: TrainingSet, slots: Sequence[str]) -> Iterator[WhiskFinder]:
    for slot in slots:
        tuples = [[value] for value in training_set.get_positives(slot)]
        yield WhiskFinder(_RuleGrower(training_set, tuples, separator=()).learn_rules())


def fit(training_set: TrainingSet) -> FragmentProgram[WhiskFinder]:
    builder = fit_record_builder(training_set)
    if not _has_flat_records(training_set, builder):
        return build_checked_program("whisk", training_set, fit_finders(training_set, training_set.labelled_slots))
    grower = _RuleGrower(training_set, sorted(training_set.records, key=len, reverse=True), builder.separator)
    return build_checked_program("whisk", training_set, [WhiskFinder(grower.learn_rules(), builder.separator)])


def _has_flat_records(training_set: TrainingSet, builder: RecordBuilder) -> bool:
    """Return whether multi-slot rules apply: several records, without shared, overlapping or list slots."""
    has_list_slots = any(training_set.slots.values())
    return training_set.is_multi_record and not (builder.shared_slots or builder.allow_overlap or has_list_slots)
