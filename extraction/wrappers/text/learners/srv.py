"""SRV (Freitag 1998; Kushmerick and Thomas 2003, 3.1.4 and 3.2.2): top-down FOIL over all fragments."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import prod
from typing import Annotated, Literal, NamedTuple

import msgspec

from ..alignment import Fragment
from ..boundaries import compute_information, estimate_precision, run_sequential_covering
from ..features import ANY
from ..index import SpanSet, TokenIndex, count_spans, filter_spans, list_spans
from ..patterns import PatternElement, TokenCount, compute_condition_cost
from ..program import FragmentProgram, build_checked_program
from ..training_set import TrainingSet, to_span_set

MAX_LITERALS = 8
_PATH_OFFSETS = {"first": range(-3, 2), "last": range(-2, 3)}
_MIN_PRECISION = 0.6


class BodyLiteral(NamedTuple):
    """`first` and `last` test the token at offset `argument` from the fragment's start or end boundary."""

    predicate: Literal["first", "last", "some", "every", "no", "shorter", "longer"]
    argument: Annotated[int, msgspec.Meta(ge=-50, le=5_000)]
    feature: str

    def select_spans(self, index: TokenIndex, spans: SpanSet) -> SpanSet:
        """Return those of `spans` that satisfy the literal."""
        match self.predicate:
            case "shorter":
                return {length: starts for length, starts in spans.items() if length < self.argument}
            case "longer":
                return {length: starts for length, starts in spans.items() if length > self.argument}
            case "first":
                return filter_spans(spans, index.match_condition((self.argument, self.feature)), index.all_positions)
            case "last":
                return filter_spans(spans, index.all_positions, index.match_condition((self.argument, self.feature)))
            case _:
                return self._select_quantified(index, spans)

    def _select_quantified(self, index: TokenIndex, spans: SpanSet) -> SpanSet:
        """`some` requires a token with the feature, `no` forbids one, and `every` forbids a token without it."""
        witnesses = index.match_feature(self.feature)
        if self.predicate == "every":
            witnesses ^= index.all_positions
        selected, has_witness = {}, 0
        for length in range(1, max(spans, default=0) + 1):
            has_witness |= witnesses >> length - 1
            if length in spans and (
                starts := spans[length] & (has_witness if self.predicate == "some" else ~has_witness)
            ):
                selected[length] = starts
        return selected

    @property
    def cost(self) -> float:
        if self.predicate in _PATH_OFFSETS:
            return compute_condition_cost((self.argument, self.feature), is_start=self.predicate == "first")
        return 3.0

    def __str__(self) -> str:
        if self.predicate in _PATH_OFFSETS:
            step_count = self.argument + 1 if self.predicate == "last" else self.argument
            path = " ".join(["next" if step_count > 0 else "previous"] * abs(step_count))
            return f"token({self.predicate}, [{path}], {self.feature})"
        return f"{self.predicate}({self.feature or self.argument})"


class SrvClause(msgspec.Struct, frozen=True):
    body: tuple[BodyLiteral, ...]
    confidence: float


class SrvFinder(msgspec.Struct, frozen=True, tag="srv"):
    slot: str
    max_length: TokenCount = msgspec.field(name="longest")
    clauses: tuple[SrvClause, ...]

    def find_fragments(self, index: TokenIndex) -> Iterator[Fragment]:
        error_probabilities, all_spans = defaultdict(list), _enumerate_spans(index, self.max_length)
        for clause in self.clauses:
            spans = all_spans
            for literal in clause.body:
                spans = literal.select_spans(index, spans)
            for span in list_spans(spans):
                error_probabilities[span].append(1 - clause.confidence)
        for span, probabilities in error_probabilities.items():
            yield Fragment(*span, self.slot, 1 - prod(probabilities))

    def format_lines(self) -> Iterator[str]:
        for clause in self.clauses:
            yield f"{self.slot} :- {', '.join(map(str, clause.body))}.  % {clause.confidence:.2f}"


def _enumerate_spans(index: TokenIndex, max_length: int) -> SpanSet:
    """Return the closed world: all spans of up to `max_length` tokens that start and end with text or an attribute."""
    value_tokens = index.match_feature("<Text>") | index.match_feature("<Attribute>")
    return filter_spans(index.match_pattern((PatternElement(max_count=max_length),)), value_tokens, value_tokens << 1)


def _iter_true_literals(
    index: TokenIndex, value: Fragment, max_length: int, negatable_features: set[str]
) -> Iterator[BodyLiteral]:
    for offset in _PATH_OFFSETS["first"]:
        yield from (BodyLiteral("first", offset, name) for name in index.get_testable_features(value.start + offset))
    for offset in _PATH_OFFSETS["last"]:
        yield from (BodyLiteral("last", offset, name) for name in index.get_testable_features(value.end + offset))
    feature_sets = [set(index.get_testable_features(position)) for position in value.positions]
    yield from (BodyLiteral("some", 0, name) for name in set.union(*feature_sets))
    yield from (BodyLiteral("every", 0, name) for name in set.intersection(*feature_sets))
    yield from (BodyLiteral("no", 0, name) for name in negatable_features.difference(*feature_sets))
    for bound in (*range(1, min(max_length, 12)), *range(12, max_length, 10)):
        if bound != value.length:
            yield BodyLiteral("shorter" if value.length < bound else "longer", bound, "")


class _FoilLearner:
    def __init__(self, training_set: TrainingSet, slot: str) -> None:
        self._index, self._min_support = training_set.index, training_set.get_min_support(slot)
        self._values = training_set.get_positives(slot)
        non_negatives, max_length = to_span_set(training_set.get_non_negatives(slot)), training_set.get_max_length(slot)
        self._negatives = {
            length: starts & ~non_negatives.get(length, 0)
            for length, starts in _enumerate_spans(self._index, max_length).items()
        }
        negatable_features = {"<Break>", "<Sign>", "<Lower>", "<Number>", *self._iter_delimiter_features()}
        self._positives_by_literal: dict[BodyLiteral, int] = defaultdict(int)
        for example, value in enumerate(self._values):
            for literal in _iter_true_literals(self._index, value, max_length, negatable_features):
                self._positives_by_literal[literal] |= 1 << example

    def _iter_delimiter_features(self) -> Iterator[str]:
        for value in self._values:
            for position in (value.start - 1, value.end):
                yield from (name for name in self._index.get_testable_features(position)[:1] if not name[1].isalnum())

    def learn_clauses(self) -> tuple[SrvClause, ...]:
        return tuple(run_sequential_covering(len(self._values), self._learn_one_rule))

    def _learn_one_rule(self, seed: int, uncovered: int) -> Iterator[tuple[SrvClause, int]]:
        """Figure 7: while negatives are covered, add the literal of `seed` with the highest gain."""
        literals = sorted(
            literal
            for literal, positives in self._positives_by_literal.items()
            if positives >> seed & 1 and literal.feature != ANY
        )
        body: list[BodyLiteral] = []
        positives, negatives = (1 << len(self._values)) - 1, self._negatives
        best, covered = SrvClause((), 0), 0
        while len(body) < MAX_LITERALS and (literal := self._select_literal(literals, positives, uncovered, negatives)):
            body.append(literal)
            positives &= self._positives_by_literal[literal]
            negatives = literal.select_spans(self._index, negatives)
            confidence = round(estimate_precision(positives.bit_count(), count_spans(negatives)), 3)
            if confidence > best.confidence:
                best, covered = SrvClause(tuple(body), confidence), positives
        if best.confidence >= min(_MIN_PRECISION, estimate_precision(self._min_support, 0)):
            yield best, covered

    def _select_literal(
        self, literals: Sequence[BodyLiteral], positives: int, uncovered: int, negatives: SpanSet
    ) -> BodyLiteral | None:
        """GAIN(A) = P(S_A) (I(S) - I(S_A)). The upper bound P(S_A) I(S) prunes most literals before counting."""
        prior = compute_information(positives.bit_count(), count_spans(negatives))
        best, best_gain = None, 0.0
        coverage = {literal: positives & self._positives_by_literal[literal] for literal in literals}
        ranked = sorted(
            (-(covered & uncovered).bit_count(), literal.cost, literal) for literal, covered in coverage.items()
        )
        for negated_count, cost, literal in ranked:
            weight = -negated_count / (1 + 0.01 * cost)
            if weight * prior > best_gain and (support := coverage[literal].bit_count()) >= self._min_support:
                posterior = compute_information(support, count_spans(literal.select_spans(self._index, negatives)))
                if (gain := weight * (prior - posterior)) > best_gain:
                    best, best_gain = literal, gain
        return best


PROGRAM = FragmentProgram[SrvFinder]


def fit_finders(training_set: TrainingSet, slots: Sequence[str]) -> Iterator[SrvFinder]:
    for slot in slots:
        yield SrvFinder(slot, training_set.get_max_length(slot), _FoilLearner(training_set, slot).learn_clauses())


def fit(training_set: TrainingSet) -> FragmentProgram[SrvFinder]:
    return build_checked_program("srv", training_set, fit_finders(training_set, training_set.labelled_slots))
