"""A semi-Markov conditional random field: a log-linear score for each fragment, normalised over overlapping fragments.

It is trained by pseudo-likelihood on the labelled values and on hard negatives.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import exp, prod

import msgspec
import numpy as np
from numpy.typing import NDArray

from ..alignment import Fragment
from ..index import TokenIndex, TokenSpan
from ..patterns import TokenCount
from ..program import FragmentProgram, build_checked_program
from ..record_builder import get_fragment_key, remove_overlaps
from ..training_set import TrainingSet
from .crf_features import ROLES, CrfFeatures, WordVocabulary

_DISPLAYED_WEIGHT_COUNT = 12
_CANDIDATES_PER_TOKEN = 0.25
_ACCEPTANCE_PROBABILITY, _MIN_PROBABILITY = 0.3, 0.01


class SlotWeights(msgspec.Struct, frozen=True, dict=True):
    slot: str
    max_length: TokenCount = msgspec.field(name="longest")
    token_weights: dict[str, dict[str, float]] = msgspec.field(name="tokens")
    """By a token's role relative to the fragment, and then by the token's feature."""
    fragment_weights: dict[str, float] = msgspec.field(name="whole")
    absence_rate: float = msgspec.field(name="absent")
    """The fraction of records without the slot. A record's best fragment is accepted above this probability."""

    @cached_property
    def _weight_matrix(self) -> tuple[dict[str, int], NDArray[np.float64]]:
        """The row of each feature, and a matrix with a column for each role. Row 0 is for unknown features."""
        features = dict.fromkeys(feature for weights in self.token_weights.values() for feature in weights)
        rows = {feature: row for row, feature in enumerate(features, 1)}
        matrix = np.zeros((len(rows) + 1, len(ROLES)))
        for column, role in enumerate(ROLES):
            for feature, weight in self.token_weights.get(role, {}).items():
                matrix[rows[feature], column] = weight
        return rows, matrix

    def predict_fragments(self, features: CrfFeatures) -> list[Fragment]:
        """Return the candidate fragments, each with its probability as confidence."""
        rows, matrix = self._weight_matrix
        role_scores = features.compute_token_scores(matrix[[rows.get(name, 0) for name in features.names]])
        max_count = 20 + int(_CANDIDATES_PER_TOKEN * len(features.index.tokens))
        bias = self.fragment_weights.get("bias", 0)
        odds = {}
        for span, token_score in features.find_top_spans(role_scores, self.max_length, max_count, bias):
            fragment_features = features.get_fragment_features(*span)
            score = token_score + sum(self.fragment_weights.get(name, 0) for name in fragment_features)
            if score > -7:
                odds[span] = exp(min(score, 50))
        spans_by_position: dict[int, list[TokenSpan]] = defaultdict(list)
        for span in odds:
            for position in range(*span):
                spans_by_position[position].append(span)
        fragments = []
        for span in odds:
            overlapping = sorted({other for position in range(*span) for other in spans_by_position[position]})
            fragments.append(Fragment(*span, self.slot, odds[span] / (1 + sum(map(odds.__getitem__, overlapping)))))
        return fragments

    def format_lines(self) -> Iterator[str]:
        named_weights = [
            (weight, f"{role}: {name}")
            for role, weights in self.token_weights.items()
            for name, weight in weights.items()
        ]
        named_weights += ((weight, name) for name, weight in self.fragment_weights.items())
        yield f"{self.slot}: conditional random field; the strongest of {len(named_weights):,} weights"
        for weight, name in sorted(named_weights, reverse=True)[:_DISPLAYED_WEIGHT_COUNT]:
            yield f"  {weight:+5.2f}  {name}"


class CrfFinder(msgspec.Struct, frozen=True, tag="crf"):
    vocabulary: WordVocabulary
    slot_weights: tuple[SlotWeights, ...] = msgspec.field(name="fields")
    is_single_record: bool = msgspec.field(name="pooled")
    """A document is one record, so the probabilities of equal fragments are pooled."""

    def find_fragments(self, index: TokenIndex) -> Iterator[Fragment]:
        features = CrfFeatures(index, self.vocabulary)
        for weights in self.slot_weights:
            predicted = weights.predict_fragments(features)
            fragments = [fragment for fragment in predicted if fragment.confidence > _MIN_PROBABILITY]
            fragments = remove_overlaps(_pool_probabilities(index, fragments) if self.is_single_record else fragments)
            ascending = sorted(fragments, key=lambda fragment: fragment.confidence)
            best_by_document = {index.get_document_index(fragment.start): fragment for fragment in ascending}
            threshold = weights.absence_rate if self.is_single_record else _ACCEPTANCE_PROBABILITY
            accepted = {fragment for fragment in best_by_document.values() if fragment.confidence > threshold}
            for fragment in fragments:
                if fragment.confidence > _ACCEPTANCE_PROBABILITY or fragment in accepted:
                    yield fragment

    def format_lines(self) -> Iterator[str]:
        for weights in self.slot_weights:
            yield from weights.format_lines()


def _pool_probabilities(index: TokenIndex, fragments: Sequence[Fragment]) -> Iterator[Fragment]:
    """Give the most probable of a document's equal fragments the probability that any of them is a value."""
    groups = defaultdict(list)
    for fragment in fragments:
        groups[index.get_document_index(fragment.start), get_fragment_key(index, fragment)].append(fragment)
    for group in groups.values():
        best, *others = sorted(group, key=lambda fragment: -fragment.confidence)
        yield best._replace(confidence=1 - prod(1 - fragment.confidence for fragment in group))
        yield from others


def _estimate_absence_rate(training_set: TrainingSet, slot: str) -> float:
    record_count = max(len(training_set.records_by_document), len(training_set.records))
    return round(1 - training_set.count_records_with_slot(slot) / (record_count + 0.1), 3)


PROGRAM = FragmentProgram[CrfFinder]


def fit_finders(training_set: TrainingSet, slots: Sequence[str]) -> list[CrfFinder]:
    from .crf_trainer import CrfTrainer  # imports SciPy, which extraction does not need

    vocabulary = WordVocabulary.from_index(training_set.index)
    trainer = CrfTrainer(training_set, CrfFeatures(training_set.index, vocabulary))
    slot_weights = tuple(
        SlotWeights(
            slot,
            training_set.get_max_length(slot),
            *trainer.fit_weights(slot),
            _estimate_absence_rate(training_set, slot),
        )
        for slot in slots
    )
    return [CrfFinder(vocabulary, slot_weights, is_single_record=not training_set.is_multi_record)]


def fit(training_set: TrainingSet) -> FragmentProgram[CrfFinder]:
    return build_checked_program("crf", training_set, fit_finders(training_set, training_set.labelled_slots))
