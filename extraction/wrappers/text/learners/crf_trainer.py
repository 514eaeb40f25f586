"""Fitting the CRF's weights with L-BFGS and hard negative mining."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse
from threadpoolctl import threadpool_limits

from ..document import is_layout_token
from ..index import TokenSpan
from ..training_set import TrainingSet
from .crf_features import END_OFFSETS, LINE_FEATURE_PREFIX, ROLES, START_OFFSETS, CrfFeatures, Scores

SparseMatrix = Any

_ITERATIONS_PER_ROUND = (12, 20, 30, 50)  # hard negatives are added between the rounds
_L2_PENALTY = 1.0
_MIN_WEIGHT = 0.004
_MAX_NEGATIVES_PER_ROUND = 3_000


class CrfTrainer:
    def __init__(self, training_set: TrainingSet, features: CrfFeatures) -> None:
        self._training_set, self._features = training_set, features
        ones = np.ones(len(features.feature_ids), np.float32)
        self._feature_matrix = sparse.csr_matrix((ones, features.feature_ids, features.offsets))
        is_line_feature = np.array([name.startswith(LINE_FEATURE_PREFIX) for name in features.names])
        self._token_matrix = self._feature_matrix @ sparse.diags(1.0 * ~is_line_feature)
        self._line_matrix = self._feature_matrix @ sparse.diags(1.0 * is_line_feature)
        self._fragment_feature_ids: dict[str, int] = defaultdict(lambda: len(self._fragment_feature_ids))

    def fit_weights(self, slot: str) -> tuple[dict[str, dict[str, float]], dict[str, float]]:
        """Return the token weights of `slot` by role, and its fragment weights."""
        positives = [value.span for value in self._training_set.get_positives(slot)]
        non_negatives = {value.span for value in self._training_set.get_non_negatives(slot)}
        max_length, names = self._training_set.get_max_length(slot), self._features.names
        token_weight_count = len(ROLES) * len(names)
        weights, negatives = np.zeros(token_weight_count), dict.fromkeys(self._sample_negatives(positives, max_length))
        for round_index, iteration_count in enumerate(_ITERATIONS_PER_ROUND):
            if round_index:
                role_scores = self._feature_matrix @ weights[:token_weight_count].reshape(len(ROLES), -1).T
                bias = weights[token_weight_count + self._fragment_feature_ids["bias"]]
                negatives.update(self._features.find_top_spans(role_scores, max_length, _MAX_NEGATIVES_PER_ROUND, bias))
            spans = [*positives, *(span for span in negatives if span not in non_negatives)]
            design, groups = self._build_design_matrix(spans), _assign_groups(spans, len(positives))
            weights = _minimize_loss(design, groups, len(positives), weights, iteration_count)
        role_weights = weights[:token_weight_count].reshape(len(ROLES), -1)
        token_weights = {role: _to_sparse_dict(names, row) for role, row in zip(ROLES, role_weights, strict=True)}
        return token_weights, _to_sparse_dict(list(self._fragment_feature_ids), weights[token_weight_count:])

    def _sample_negatives(self, positives: Sequence[TokenSpan], max_length: int) -> list[TokenSpan]:
        """Return the spans that differ from `positives` by one token, and a seeded sample of all spans."""
        tokens, random = self._training_set.index.tokens, Random(0)
        spans = [
            (start + start_shift, end + end_shift)
            for start, end in positives
            for start_shift, end_shift in ((-1, 0), (1, 0), (0, -1), (0, 1))
        ]
        for start in random.choices(range(len(tokens)), k=min(_MAX_NEGATIVES_PER_ROUND, 4 * len(tokens))):
            spans.append((start, start + random.randint(1, random.randint(1, max_length))))
        return [
            (start, end)
            for start, end in spans
            if 0 < start < end < len(tokens) and not is_layout_token(tokens[start]) and all(tokens[start:end])
        ]

    def _build_design_matrix(self, spans: Sequence[TokenSpan]) -> SparseMatrix:
        """Return a matrix with a row for each of `spans` and a column for each weight."""
        starts, ends = np.array(spans).T
        token_count = self._feature_matrix.shape[0]
        blocks = [self._token_matrix[np.clip(starts + offset, 0, token_count - 1)] for offset in START_OFFSETS.values()]
        blocks += [self._token_matrix[np.clip(ends + offset, 0, token_count - 1)] for offset in END_OFFSETS.values()]
        blocks.append(_build_indicator_matrix([range(*span) for span in spans], token_count) @ self._token_matrix)
        blocks.append(self._line_matrix[starts])
        ids = self._fragment_feature_ids
        fragment_rows = [[ids[name] for name in self._features.get_fragment_features(*span)] for span in spans]
        blocks.append(_build_indicator_matrix(fragment_rows, len(ids)))
        return sparse.hstack(blocks, format="csr")


def _build_indicator_matrix(rows: Sequence[Sequence[int]], column_count: int) -> SparseMatrix:
    columns = [column for row in rows for column in row]
    row_offsets = np.cumsum([0, *map(len, rows)])
    return sparse.csr_matrix((np.ones(len(columns)), columns, row_offsets), (len(rows), column_count))


def _assign_groups(spans: Sequence[TokenSpan], positive_count: int) -> NDArray[np.int64]:
    """Return each span's softmax group. A negative joins the first positive that it overlaps, or has its own group."""
    group_by_position = {
        position: group for group, span in enumerate(spans[:positive_count]) for position in range(*span)
    }
    groups = list(range(len(spans)))
    for span_index in range(positive_count, len(spans)):
        for position in range(*spans[span_index]):
            if position in group_by_position:
                groups[span_index] = group_by_position[position]
                break
    return np.array(groups)


def _minimize_loss(
    design: SparseMatrix, groups: NDArray[np.int64], positive_count: int, initial_weights: Scores, iteration_count: int
) -> Scores:
    """Minimise the sum over `groups` of log(1 + Σ exp(score)), minus the positives' scores, plus an L2 penalty."""
    weights = np.pad(initial_weights, (0, design.shape[1] - len(initial_weights)))
    counts = design.getnnz(axis=0)
    active = np.flatnonzero((counts >= 8) | ((design[:positive_count].getnnz(axis=0) > 0) & (counts >= 2)))
    design = design[:, active]
    scale = 1 / np.sqrt(_L2_PENALTY + 0.01 * np.asarray(design.power(2).sum(axis=0)).ravel())

    def compute_loss_and_gradient(scaled_weights: Scores) -> tuple[float, Scores]:
        active_weights = scaled_weights * scale
        scores = design @ active_weights
        group_maxima = np.zeros(len(scores))
        np.maximum.at(group_maxima, groups, scores)
        odds = np.exp(scores - group_maxima[groups])
        partitions = np.exp(-group_maxima) + np.bincount(groups, odds, len(scores))
        residuals = odds / partitions[groups]
        residuals[:positive_count] -= 1
        penalty = _L2_PENALTY * (active_weights**2).sum() / 2
        loss = (group_maxima + np.log(partitions)).sum() - scores[:positive_count].sum() + penalty
        return loss, (residuals @ design + _L2_PENALTY * active_weights) * scale

    options = {"maxiter": iteration_count, "maxcor": 5}
    with threadpool_limits(1):
        result = optimize.minimize(
            compute_loss_and_gradient, weights[active] / scale, jac=True, method="L-BFGS-B", options=options
        )
    weights[:] = 0
    weights[active] = result.x * scale
    return weights


def _to_sparse_dict(names: Sequence[str], weights: Scores) -> dict[str, float]:
    columns = np.flatnonzero(abs(weights) > _MIN_WEIGHT).tolist()
    return {names[column]: round(float(weights[column]), 3) for column in columns}
