"""A linear-chain conditional random field (Lafferty, McCallum and Pereira 2001) that labels the parts of addresses.

A token is outside any address, or begins or continues a field. The weights of one feature for all states are packed
into one integer, 16 bits for each, so that one addition sums them all.
"""

import struct
from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import add
from typing import NamedTuple

from .features import FeatureGroup, expand_group

FIELDS = ("street", "unit", "po_box", "district", "postcode", "city", "region", "country")
STATE_COUNT = 1 + 2 * len(FIELDS)
"""State 0 is outside; `2 * i + 1` begins `FIELDS[i]`, and `2 * i + 2` continues it."""
WEIGHT_SCALE = 16
"""A stored weight is the rounded product of a weight and this."""
FORBIDDEN = -30_000

_BEAM_WIDTH = 7 * WEIGHT_SCALE
_LANE_BITS = 16
_LANE_OFFSET = sum(1 << (_LANE_BITS * (state + 1) - 1) for state in range(STATE_COUNT))
_unpack_lanes = struct.Struct(f"<{STATE_COUNT}H").unpack


class TaggedField(NamedTuple):
    name: str
    first_token: int
    end_token: int
    score: float
    """The log-odds of its tokens' states against the outside state, with the transitions into them."""


class Tagger:
    """`weights` maps a feature, or `from=STATE` for the transitions, to its weight for each state, as text."""

    def __init__(self, weights: Mapping[str, str]) -> None:
        self._weights = weights
        self._transitions = [self._parse_weights(f"from={state}") for state in range(STATE_COUNT)]
        self._get_feature_weights = lru_cache(maxsize=100_000)(self._pack_feature_weights)
        self._get_group_weights = lru_cache(maxsize=200_000)(self._sum_group_weights)

    def tag_fields(self, token_groups: Sequence[Sequence[FeatureGroup]]) -> list[TaggedField]:
        """The fields of the most probable state sequence, by the Viterbi algorithm with a beam."""
        get_weights, transitions = self._get_group_weights, self._transitions
        emissions = [
            _unpack_lanes(sum(map(get_weights, groups), _LANE_OFFSET).to_bytes(2 * STATE_COUNT, "little"))
            for groups in token_groups
        ]
        beams = [[(0, 0)]]
        for emission in emissions:
            rows = [[score + weight for weight in transitions[state]] for score, state in beams[-1]]
            scores = list(map(add, map(max, *rows, strict=True) if len(rows) > 1 else rows[0], emission, strict=True))
            min_score = max(scores) - _BEAM_WIDTH
            beams.append([(score, state) for state, score in enumerate(scores) if score >= min_score])
        states = [0]
        for beam in reversed(beams):
            states.append(max([(score + transitions[state][states[-1]], state) for score, state in beam])[1])
        return self._collect_fields(states[-2:0:-1], emissions)

    def _collect_fields(self, states: Sequence[int], emissions: Sequence[Sequence[int]]) -> list[TaggedField]:
        fields: list[TaggedField] = []
        previous_state, outside_weight = 0, self._transitions[0][0]
        for index, state in enumerate(states):
            if state:
                gain = emissions[index][state] - emissions[index][0] + self._transitions[previous_state][state]
                score = (gain - outside_weight) / WEIGHT_SCALE
                if state % 2:
                    fields.append(TaggedField(FIELDS[state // 2], index, index + 1, score))
                else:
                    fields[-1] = fields[-1]._replace(end_token=index + 1, score=fields[-1].score + score)
            previous_state = state
        return fields

    def _parse_weights(self, feature: str) -> list[int]:
        return list(map(int, self._weights.get(feature, "").split()))

    def _pack_feature_weights(self, feature: str) -> int:
        return sum(weight << (_LANE_BITS * state) for state, weight in enumerate(self._parse_weights(feature)))

    def _sum_group_weights(self, group: FeatureGroup) -> int:
        return sum(map(self._get_feature_weights, expand_group(group)))
