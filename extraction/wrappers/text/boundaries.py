"""Rule induction: sequential covering, and a beam search for the contexts in which a value starts or ends."""

from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import log2
from typing import NamedTuple

import msgspec

from .features import ANY
from .index import TokenIndex, iter_bits, to_bitset
from .patterns import Condition, Context, compute_condition_cost, format_context
from .training_set import TrainingSet

MAX_SEEDS = 300
"""The number of examples of one concept from which rules are grown."""

_START_WINDOW, _END_WINDOW = range(-4, 4), range(-6, 3)
_BEAM_WIDTH = 3
_MAX_CONDITIONS = 5
_MIN_GAIN_RATIO = 0.15  # of a refinement's upper bound to the lowest gain in the beam


def run_sequential_covering[Rule](
    example_count: int, learn_one_rule: Callable[[int, int], Iterable[tuple[Rule, int]]], max_seeds: int = MAX_SEEDS
) -> list[Rule]:
    """Learn rules until all examples are covered or were seeds (Kushmerick and Thomas 2003, figure 6).

    `learn_one_rule(seed, uncovered)` takes an example index and a bitset of example indices. It yields the rules that
    it accepts, each with the bitset of the examples that it covers.
    """
    rules: list[Rule] = []
    uncovered = untried = (1 << example_count) - 1
    for _ in range(max_seeds):
        untried &= uncovered
        if not untried:
            break
        seed = (untried & -untried).bit_length() - 1
        untried ^= 1 << seed
        for rule, covered in learn_one_rule(seed, uncovered):
            rules.append(rule)
            uncovered &= ~covered
    return list(dict.fromkeys(rules))


def compute_information(positive_count: float, negative_count: float) -> float:
    """I(S) = -log2(P / (P + N)), section 3.1.4."""
    return -log2(positive_count / (positive_count + negative_count))


def estimate_precision(positive_count: float, negative_count: float) -> float:
    """Return a rule's precision, smoothed by one additional negative."""
    return positive_count / (positive_count + negative_count + 1)


class BoundaryDetector(msgspec.Struct, frozen=True, array_like=True):
    context: Context
    confidence: float

    def __str__(self) -> str:
        return f"{self.confidence:5.2f}  {format_context(self.context)}"


def detect_boundaries(index: TokenIndex, detectors: Iterable[BoundaryDetector]) -> dict[int, list[float]]:
    """Map each boundary to the confidences of the detectors that match it."""
    confidences = defaultdict(list)
    for detector in detectors:
        for boundary in iter_bits(index.match_context(detector.context)):
            confidences[boundary].append(detector.confidence)
    return confidences


class ContextHypothesis(NamedTuple):
    context: Context
    cost: float
    positives: int
    """A bitset of indices into `BoundaryConcept.positives`."""
    negatives: int
    """A bitset of boundaries."""
    error_count: int

    def to_detector(self) -> BoundaryDetector:
        precision = estimate_precision(self.positives.bit_count(), self.error_count)
        return BoundaryDetector(tuple(sorted(self.context)), round(precision, 3))

    def has_same_coverage(self, other: ContextHypothesis) -> bool:
        return self.positives == other.positives and self.negatives == other.negatives


class BoundaryConcept:
    """Positive and negative examples of a value's start boundary (`is_start`) or end boundary."""

    def __init__(self, index: TokenIndex, positives: Sequence[int], negatives: int, is_start: bool) -> None:
        self.index, self.positives, self.is_start = index, positives, is_start
        self.negatives = negatives & ~to_bitset(positives)
        self._positives_by_condition: dict[Condition, int] = defaultdict(int)
        for example_index, boundary in enumerate(positives):
            for condition in self._list_conditions(boundary):
                self._positives_by_condition[condition] |= 1 << example_index

    @classmethod
    def from_slot(
        cls, training_set: TrainingSet, slot: str, is_start: bool, candidates: int | None = None
    ) -> BoundaryConcept:
        """Use the starts or ends of the values of `slot`. The bitset `candidates` restricts the boundaries."""
        if candidates is None:
            candidates = training_set.index.all_positions
        boundaries = (value.start if is_start else value.end for value in training_set.get_positives(slot))
        positives = [boundary for boundary in boundaries if candidates >> boundary & 1]
        excluded = to_bitset(value.start if is_start else value.end for value in training_set.get_non_negatives(slot))
        return cls(training_set.index, positives, candidates & ~excluded, is_start)

    def _list_conditions(self, boundary: int) -> list[Condition]:
        return [
            (offset, feature)
            for offset in (_START_WINDOW if self.is_start else _END_WINDOW)
            for feature in self.index.get_testable_features(boundary + offset)
            if feature != ANY
        ]

    def learn_detectors(self, min_support: int, min_precision: float, max_per_seed: int = 1) -> list[BoundaryDetector]:
        def learn_one_rule(seed: int, uncovered: int) -> Iterator[tuple[BoundaryDetector, int]]:
            for hypothesis in self.generalise_seed(seed, uncovered, min_support)[:max_per_seed]:
                positive_count = hypothesis.positives.bit_count()
                if positive_count >= min_precision * (positive_count + hypothesis.error_count):
                    yield hypothesis.to_detector(), hypothesis.positives

        return run_sequential_covering(len(self.positives), learn_one_rule)

    def generalise_seed(self, seed: int, targets: int, min_support: int) -> list[ContextHypothesis]:
        """Return contexts of positive `seed`, ranked by precision, coverage of the bitset `targets`, and cost."""
        all_positives = (1 << len(self.positives)) - 1
        beam = [ContextHypothesis((), 0, all_positives, self.negatives, self.negatives.bit_count())]
        conditions = [
            (compute_condition_cost(condition, self.is_start), condition)
            for condition in self._list_conditions(self.positives[seed])
        ]
        prior = compute_information(len(self.positives), beam[0].error_count)
        by_score: list[tuple[float, ContextHypothesis]] = []  # both lists hold negated keys, so the best is first
        for depth in range(1, _MAX_CONDITIONS + 1):
            by_gain: list[tuple[float, ContextHypothesis]] = []
            for parent, cost, condition, positives in self._list_refinements(beam, conditions, targets, min_support):
                if by_score and _score_coverage(positives, targets, 0, cost) <= -by_score[0][0]:
                    continue
                target_count = (positives & targets).bit_count()
                if (
                    len(by_gain) >= _BEAM_WIDTH
                    and target_count * prior < -_MIN_GAIN_RATIO * by_gain[_BEAM_WIDTH - 1][0]
                ):
                    break
                negatives = parent.negatives & self.index.match_condition(condition)
                error_count = negatives.bit_count()
                if error_count == parent.error_count and parent.context:
                    continue
                child = ContextHypothesis((*parent.context, condition), cost, positives, negatives, error_count)
                insort(by_score, (-_score_coverage(positives, targets, error_count, cost), child))
                if error_count and not any(child.has_same_coverage(other) for _, other in by_gain[:_BEAM_WIDTH]):
                    gain = target_count * (prior - compute_information(positives.bit_count(), error_count))
                    insort(by_gain, (0.001 * cost - gain, child))
            refinable_best = [best for _, best in by_score[:1] if best.error_count and len(best.context) == depth]
            beam = list(dict.fromkeys([*(hypothesis for _, hypothesis in by_gain[:_BEAM_WIDTH]), *refinable_best]))
        return [hypothesis for _, hypothesis in by_score[:10]]

    def _list_refinements(
        self, beam: list[ContextHypothesis], conditions: list[tuple[float, Condition]], targets: int, min_support: int
    ) -> list[tuple[ContextHypothesis, float, Condition, int]]:
        """Return `(parent, cost, condition, positives)` for each refinement, those that cover most `targets` first."""
        refinements = [
            (parent, parent.cost + cost, condition, positives)
            for parent in beam
            for cost, condition in conditions
            if (positives := parent.positives & self._positives_by_condition[condition]).bit_count() >= min_support
            and condition not in parent.context
        ]
        return sorted(refinements, key=lambda refinement: (-(refinement[3] & targets).bit_count(), refinement[1]))


def _score_coverage(positives: int, targets: int, error_count: int, cost: float) -> float:
    target_count = (positives & targets).bit_count()
    weighted_count = target_count + 0.2 * (positives.bit_count() - target_count)
    return estimate_precision(weighted_count, error_count) - 0.001 * cost
