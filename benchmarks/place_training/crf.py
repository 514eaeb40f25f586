"""Fits the address tagger: a linear-chain CRF, by AdaGrad on the marginal likelihood of partly labelled sequences.

scikit-learn has no sequence model. A sequence gives the allowed states of each token, and the likelihood sums over
all paths through them (Tsuboi et al. 2008), so corpus labels that name only some fields can be used.
"""

from collections import defaultdict
from functools import cache
from itertools import batched, chain
from random import Random
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mia.extraction.addresses.features import expand_group
from mia.extraction.addresses.tagger import FIELDS, FORBIDDEN, STATE_COUNT, WEIGHT_SCALE

from .address_examples import OUTSIDE

_BATCH_SIZE = 48
_EPOCH_COUNT = 5
_SNAPSHOT_INTERVAL = 100  # batches; the result is the mean of the later snapshots
_LEARNING_RATE = 0.15
_DROPOUT = 0.15  # of feature groups, so that no single kind of evidence is relied on
_WEIGHT_DECAY = 0.02
_MIN_FEATURE_COUNT = 6
_MIN_WORD_SOURCES = 6
_MIN_STORED_WEIGHT = 4
_ALLOWED_TRANSITIONS = np.array(
    [
        [state % 2 or not state or previous in (state - 1, state) for state in range(STATE_COUNT)]
        for previous in range(STATE_COUNT)
    ]
)


class TrainingSequence(NamedTuple):
    group_ids: np.ndarray
    """A row for each token."""
    allowed_states: np.ndarray
    weight: float


class FeatureIndex:
    """Numbers the feature groups. A word is a feature only if several sites or generated texts have it."""

    def __init__(self):
        self._group_ids = defaultdict(lambda: len(self._group_ids))
        self._word_sources = defaultdict(set)

    def encode_sequence(self, tokens, token_groups, labels, source, weight=1.0):
        for word in tokens.words:
            if len(sources := self._word_sources[word.key]) < _MIN_WORD_SOURCES:
                sources.add(source)
        ids = np.array([list(map(self._group_ids.__getitem__, groups)) for groups in token_groups], np.int32)
        return TrainingSequence(ids, _get_allowed_states(tokens, labels), weight)

    def build_group_matrix(self, sequences):
        """The feature names, and a matrix with a row for each group and a column for each feature."""
        feature_ids = defaultdict(lambda: len(feature_ids))
        rows = [[feature_ids[name] for name in expand_group(group)] for group in self._group_ids]
        columns = list(chain.from_iterable(rows))
        matrix = sparse.csr_matrix((np.ones(len(columns), np.float32), columns, np.cumsum([0, *map(len, rows)])))
        group_counts = np.bincount(np.concatenate([each.group_ids.ravel() for each in sequences]), minlength=len(rows))
        is_frequent = matrix.T @ group_counts >= _MIN_FEATURE_COUNT
        names = [name for name, index in feature_ids.items() if is_frequent[index] and not self._is_rare_word(name)]
        return names, matrix[:, [feature_ids[name] for name in names]]

    def _is_rare_word(self, name):
        return name.startswith("word=") and len(self._word_sources[name[5:]]) < _MIN_WORD_SOURCES


def _get_allowed_states(tokens, labels):
    allowed = np.zeros((len(tokens.starts), STATE_COUNT), bool)
    allowed[:, 0] = True
    for label in labels:
        first, end = (
            np.searchsorted(tokens.ends, label.span.start, "right"),
            np.searchsorted(tokens.starts, label.span.end),
        )
        if first < end:
            allowed[first:end] = _get_state_mask(label.fields, begins=not label.is_exact, continues=True)
            allowed[first] = _get_state_mask(label.fields, begins=True, continues=not label.is_exact)
    return allowed


@cache
def _get_state_mask(fields, begins, continues):
    return np.array(
        [OUTSIDE in fields, *(field in fields and flag for field in FIELDS for flag in (begins, continues))]
    )


def fit_tagger(sequences, names, group_matrix):
    """The `weights` of a `Tagger`."""
    random, generator = Random(0), np.random.default_rng(0)
    weights, transitions = np.zeros((len(names), STATE_COUNT), np.float32), np.zeros((STATE_COUNT, STATE_COUNT))
    squares, transition_squares = np.full_like(weights, 1.0), np.full_like(transitions, 1.0)
    batches = list(
        batched(
            sorted(random.sample(sequences, len(sequences)), key=lambda each: len(each.group_ids)),
            _BATCH_SIZE,
            strict=False,
        )
    )
    snapshots = []
    for epoch in range(_EPOCH_COUNT):
        random.shuffle(batches)
        for batch_index, batch in enumerate(batches):
            if 2 * epoch >= _EPOCH_COUNT - 1 and batch_index % _SNAPSHOT_INTERVAL == 0:
                snapshots.append((weights.copy(), transitions.copy()))
            group_ids = np.concatenate([each.group_ids for each in batch])
            kept = (generator.random(group_ids.shape, np.float32) > _DROPOUT) / np.float32(1 - _DROPOUT)
            offsets = np.arange(0, group_ids.size + 1, group_ids.shape[1])
            design = sparse.csr_matrix(
                (kept.ravel(), group_ids.ravel(), offsets), (len(group_ids), group_matrix.shape[0])
            )
            design = design @ group_matrix
            active, columns = np.unique(design.indices, return_inverse=True)
            design = sparse.csr_matrix((design.data, columns, design.indptr), (len(group_ids), len(active)))
            residuals, transition_gradient = _compute_gradient(batch, design @ weights[active], transitions)
            gradient = design.T @ residuals + _WEIGHT_DECAY * weights[active]
            squares[active] += gradient**2
            weights[active] -= _LEARNING_RATE * gradient / np.sqrt(squares[active])
            transition_squares += transition_gradient**2
            transitions -= 3 * _LEARNING_RATE * transition_gradient / np.sqrt(transition_squares)
    return _format_weights(names, *(np.mean(values, axis=0) for values in zip(*snapshots, strict=True)))


def _compute_gradient(batch, scores, transitions):
    """The expected counts under the model, minus those under the model restricted to the allowed states."""
    lengths = np.array([len(each.group_ids) for each in batch])
    is_token = np.arange(lengths.max() + 1) < lengths[:, None]
    potentials, allowed = np.zeros((2, *is_token.shape, STATE_COUNT))
    potentials[..., 0] = allowed[..., 0] = 1  # padding is outside
    potentials[is_token] = np.exp(scores - scores.max(axis=1, keepdims=True)) + 1e-30
    allowed[is_token] = np.concatenate([each.allowed_states for each in batch]) + 1e-12
    sequence_weights = np.array([each.weight for each in batch])
    signed_weights = np.concatenate([sequence_weights, -sequence_weights])
    marginals, transition_counts = _run_forward_backward(
        np.concatenate([potentials, potentials * allowed]), np.exp(transitions) * _ALLOWED_TRANSITIONS, signed_weights
    )
    return (marginals[: len(batch)] + marginals[len(batch) :])[is_token].astype(np.float32), transition_counts


def _run_forward_backward(potentials, transitions, sequence_weights):
    """The weighted state marginals, and the weighted sum of the expected transition counts."""
    sequence_count, length, _ = potentials.shape
    forward, scales = np.zeros((sequence_count, length + 1, STATE_COUNT)), np.zeros((sequence_count, length, 1))
    forward[:, 0, 0] = 1
    for step in range(length):
        values = forward[:, step] @ transitions * potentials[:, step]
        scales[:, step] = values.sum(axis=1, keepdims=True)
        forward[:, step + 1] = values / scales[:, step]
    backward, messages = np.ones_like(potentials) * sequence_weights[:, None, None], np.zeros_like(potentials)
    for step in reversed(range(length)):
        messages[:, step] = potentials[:, step] * backward[:, step] / scales[:, step]
        if step:
            backward[:, step - 1] = messages[:, step] @ transitions.T
    counts = forward[:, :-1].reshape(-1, STATE_COUNT).T @ messages.reshape(-1, STATE_COUNT) * transitions
    return forward[:, 1:] * backward, counts


def _format_weights(names, weights, transitions):
    rows = np.rint((weights - np.median(weights, axis=1, keepdims=True)) * WEIGHT_SCALE).astype(int)
    stored = {name: row for name, row in zip(names, rows, strict=True) if abs(row).max() >= _MIN_STORED_WEIGHT}
    for state, row in enumerate(np.where(_ALLOWED_TRANSITIONS, np.rint(transitions * WEIGHT_SCALE), FORBIDDEN)):
        stored[f"from={state}"] = row.astype(int)
    return {name: " ".join(map(str, stored[name])) for name in sorted(stored)}
