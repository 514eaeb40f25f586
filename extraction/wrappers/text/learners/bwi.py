"""Boosted wrapper induction (Freitag and Kushmerick 2000; Kushmerick and Thomas 2003, 2.3).

AdaBoost combines many boundary detectors of high precision and low recall. A fragment from i to j scores
F(i) A(j) H(j - i): the votes of the fore detectors, the votes of the aft detectors, and the probability of its length.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import exp, log, sqrt

import msgspec

from ..alignment import Fragment
from ..boundaries import BoundaryConcept, BoundaryDetector, detect_boundaries
from ..index import TokenIndex, iter_bits, to_bitset
from ..patterns import Context
from ..program import FragmentProgram, build_checked_program, find_best_threshold
from ..training_set import TrainingSet

MAX_ROUNDS = 120
_SMOOTHING = 0.05
_NEGATIVE_WEIGHT = 0.2  # a false boundary is an error only if it pairs with a boundary of the other side
_THRESHOLD_FACTOR = 0.25  # unseen documents match fewer detectors than the training set


class BwiFinder(msgspec.Struct, frozen=True, tag="bwi"):
    slot: str
    fore: tuple[BoundaryDetector, ...]
    aft: tuple[BoundaryDetector, ...]
    length_probabilities: tuple[float, ...] = msgspec.field(name="lengths")
    threshold: float = 0.0

    def find_fragments(self, index: TokenIndex) -> Iterator[Fragment]:
        aft_scores = {end: sum(votes) for end, votes in detect_boundaries(index, self.aft).items()}
        for start, votes in detect_boundaries(index, self.fore).items():
            for end, probability in enumerate(self.length_probabilities, start + 1):
                if end in aft_scores and (score := sum(votes) * aft_scores[end] * probability) > self.threshold:
                    yield Fragment(start, end, self.slot, score / (1 + score))

    def format_lines(self) -> Iterator[str]:
        yield f"{self.slot}: boosted detectors; fore × aft × the length's share must pass {self.threshold:g}"
        yield from (f"  fore {detector}" for detector in self.fore)
        yield from (f"  aft  {detector}" for detector in self.aft)


def _boost_detectors(concept: BoundaryConcept, min_support: int) -> tuple[BoundaryDetector, ...]:
    """Run AdaBoost with abstaining hypotheses. Each round adds hypotheses from the unused seed of highest weight."""
    positive_weights = [1.0] * len(concept.positives)
    negative_weights = defaultdict[int, float](lambda: _NEGATIVE_WEIGHT)
    coverage: dict[Context, tuple[list[int], list[int]]] = {}
    votes, unused_seeds = defaultdict[Context, float](float), set(range(len(positive_weights)))
    for _ in range(min(MAX_ROUNDS, 3 * len(positive_weights))):
        if unused_seeds:
            seed = max(sorted(unused_seeds), key=positive_weights.__getitem__)
            unused_seeds.remove(seed)
            targets = to_bitset(
                example for example, weight in enumerate(positive_weights) if 2 * weight >= positive_weights[seed]
            )
            for hypothesis in concept.generalise_seed(seed, targets, min_support)[:5]:
                if hypothesis.error_count * _NEGATIVE_WEIGHT < hypothesis.positives.bit_count():
                    covered = list(iter_bits(hypothesis.positives)), list(iter_bits(hypothesis.negatives))
                    coverage[hypothesis.to_detector().context] = covered
        weighted = [
            (sum(map(positive_weights.__getitem__, positives)), sum(map(negative_weights.__getitem__, negatives)), key)
            for key, (positives, negatives) in coverage.items()
        ]
        positive_sum, negative_sum, context = max(
            weighted, key=lambda entry: sqrt(entry[0]) - sqrt(entry[1]), default=(0, 0, ())
        )
        if positive_sum > negative_sum + _SMOOTHING:
            confidence = log((positive_sum + _SMOOTHING) / (negative_sum + _SMOOTHING)) / 2
            votes[context] += confidence
            positives, negatives = coverage[context]
            for example in positives:
                positive_weights[example] *= exp(-confidence)
            for boundary in negatives:
                negative_weights[boundary] *= exp(confidence)
    return tuple(BoundaryDetector(context, round(vote, 3)) for context, vote in votes.items())


def _get_min_confidence(detectors: Sequence[BoundaryDetector]) -> float:
    return min((detector.confidence for detector in detectors), default=0)


PROGRAM = FragmentProgram[BwiFinder]


def fit_finders(training_set: TrainingSet, slots: Sequence[str]) -> Iterator[BwiFinder]:
    for slot in slots:
        min_support = training_set.get_min_support(slot)
        fore = _boost_detectors(BoundaryConcept.from_slot(training_set, slot, is_start=True), min_support)
        aft = _boost_detectors(BoundaryConcept.from_slot(training_set, slot, is_start=False), min_support)
        finder = BwiFinder(slot, fore, aft, training_set.estimate_length_probabilities(slot))
        fragments = finder.find_fragments(training_set.index)
        _, confidence = find_best_threshold(fragments, training_set.get_non_negatives(slot))
        min_score = min(finder.length_probabilities) * _get_min_confidence(fore) * _get_min_confidence(aft)
        threshold = min(_THRESHOLD_FACTOR * confidence / (1 - confidence), min_score * 50)
        yield msgspec.structs.replace(finder, threshold=round(threshold, 4))


def fit(training_set: TrainingSet) -> FragmentProgram[BwiFinder]:
    return build_checked_program("bwi", training_set, fit_finders(training_set, training_set.labelled_slots))
