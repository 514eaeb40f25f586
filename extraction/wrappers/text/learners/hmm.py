"""Hidden Markov models with a learned topology (Freitag and McCallum 2000; Kushmerick and Thomas 2003, 2.4).

A slot's model leaves its single background state through a string of prefix states, one of several strings of target
states, and a string of suffix states. The Viterbi path therefore stays in the background except where such a detour
is more likely, and each detour is scored by that likelihood ratio. The topology grows by hill climbing on the F1 of
held-out examples.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from math import exp, log
from typing import Annotated

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ..alignment import Fragment
from ..document import is_value_token
from ..features import get_literal_feature, get_shape_feature, get_token_class
from ..index import TokenIndex
from ..program import FragmentProgram, build_checked_program, find_best_threshold
from ..training_set import TrainingSet

MAX_GROWTH_STEPS = 10
_SHRINKAGE_LEVELS: tuple[Callable[[str], str], ...] = (get_shape_feature, get_token_class, get_literal_feature)
_MIN_THRESHOLD = -3.0
_CONFIDENCE_SCALE = 20  # divides a log ratio before the logistic function
_LOOP_STATE = "target loop"

StateCount = Annotated[int, msgspec.Meta(ge=0, le=MAX_GROWTH_STEPS + 1)]
LogRatios = NDArray[np.float64]
Emissions = Mapping[str, tuple[str, ...]]
"""The tokens that each state emitted in training."""


class Topology(msgspec.Struct, frozen=True):
    prefix: StateCount = 1
    suffix: StateCount = 1
    strings: StateCount = 0
    """Each value length up to this number has its own string of target states."""
    head: StateCount = 0
    tail: StateCount = 0
    """The string for longer values has `head` states before and `tail` states after its looping state."""

    def get_state_path(self, length: int) -> list[tuple[int, str]]:
        """Return `(offset from the value's start, state name)` for a value of `length` tokens and its context."""
        prefix = [(-distance, f"prefix {distance}") for distance in range(self.prefix, 0, -1)]
        target = [(offset, self._get_target_state(offset, length)) for offset in range(length)]
        suffix = [(length + distance - 1, f"suffix {distance}") for distance in range(1, self.suffix + 1)]
        return prefix + target + suffix

    def _get_target_state(self, offset: int, length: int) -> str:
        if length <= self.strings:
            return f"target {offset + 1} of {length}"
        if offset < self.head:
            return f"target head {offset + 1}"
        return f"target tail {length - offset}" if length - offset <= self.tail else _LOOP_STATE

    def iter_extensions(self) -> Iterator[Topology]:
        """Lengthen the prefix, the suffix or the looping string, or add strings of target states."""
        for field in ("prefix", "suffix", "head", "tail"):
            yield replace(self, **{field: getattr(self, field) + 1})
        yield replace(self, strings=min(max(self.strings + 1, 3), MAX_GROWTH_STEPS))


class EmissionModel(msgspec.Struct, frozen=True):
    """log P(token | state) / P(token | background), with back-off from the literal to the class and the shape."""

    by_shape: dict[str, float] = msgspec.field(name="shapes")
    by_class: dict[str, float] = msgspec.field(name="kinds")
    by_literal: dict[str, float] = msgspec.field(name="words")
    default: float = msgspec.field(name="otherwise")

    def get_log_ratio(self, token: str) -> float:
        if (log_ratio := self.by_literal.get(get_literal_feature(token))) is not None:
            return log_ratio
        return self.by_class.get(get_token_class(token), self.by_shape.get(get_shape_feature(token), self.default))


_UNTRAINED_STATE = EmissionModel({}, {}, {}, -1.0)


class _TokenArray:
    """The tokens of an index as vocabulary IDs."""

    def __init__(self, index: TokenIndex) -> None:
        ids = {token: token_id for token_id, token in enumerate(dict.fromkeys(["", *index.tokens]))}
        self._vocabulary, self.size = list(ids), len(index.tokens)
        self._token_ids = np.array([ids[token] for token in index.tokens])
        self.value_mask = self.map_tokens(is_value_token) > 0

    def map_tokens(self, function: Callable[[str], float]) -> LogRatios:
        """Return the result of `function` at each position. It is called once for each distinct token."""
        return np.array(list(map(function, self._vocabulary)), dtype=np.float64).take(self._token_ids)


class HmmFinder(msgspec.Struct, frozen=True, tag="hmm"):
    slot: str
    topology: Topology
    states: dict[str, EmissionModel]
    entry_log_probability: float = msgspec.field(name="entry")
    """Of the transition out of the background state."""
    length_probabilities: tuple[Annotated[float, msgspec.Meta(gt=0)], ...] = msgspec.field(name="lengths")
    """These represent the transitions among the target states."""
    threshold: float = 0.0

    def find_fragments(self, index: TokenIndex) -> Iterator[Fragment]:
        tokens = _TokenArray(index)

        @cache
        def get_log_ratios(state: str) -> LogRatios:
            return tokens.map_tokens(self.states.get(state, _UNTRAINED_STATE).get_log_ratio)

        return self.decode_fragments(tokens, get_log_ratios)

    def decode_fragments(self, tokens: _TokenArray, get_log_ratios: Callable[[str], LogRatios]) -> Iterator[Fragment]:
        padding = MAX_GROWTH_STEPS + 1
        get_padded_ratios = cache(lambda state: np.pad(get_log_ratios(state), padding))
        loop_sums = np.cumsum(np.r_[0, get_log_ratios(_LOOP_STATE)])
        for length, probability in enumerate(self.length_probabilities[: tokens.size - 1], 1):
            start_count, path = tokens.size - length, self.topology.get_state_path(length)
            scores = np.full(start_count, self.entry_log_probability + log(probability))
            if loop_offsets := [offset for offset, state in path if state == _LOOP_STATE]:
                scores += loop_sums[loop_offsets[-1] + 1 :][:start_count] - loop_sums[loop_offsets[0] :][:start_count]
            for offset, state in path:
                if state != _LOOP_STATE:
                    scores += get_padded_ratios(state)[padding + offset :][:start_count]
            is_valid = tokens.value_mask[:start_count] & tokens.value_mask[length - 1 :][:start_count]
            for start in np.flatnonzero((scores > self.threshold) & is_valid).tolist():
                yield Fragment(start, start + length, self.slot, _to_confidence(scores[start]))

    def format_lines(self) -> Iterator[str]:
        yield f"{self.slot}: hidden Markov model with a background state and these, by what they favour"
        for name, state in self.states.items():
            log_ratios = state.by_literal | state.by_class
            yield f"  {name}: {' '.join(sorted(log_ratios, key=log_ratios.__getitem__, reverse=True)[:6])}"


def _to_confidence(log_ratio: float) -> float:
    return 1 / (1 + exp(-max(log_ratio, -100) / _CONFIDENCE_SCALE))


def _estimate_emissions(
    emitted: Sequence[str], background_counts: Sequence[Counter[str]], token_count: int
) -> EmissionModel:
    """Shrink each literal's estimate towards its class, and that towards its shape, with Witten-Bell weights."""
    tables: list[dict[str, float]] = []
    ratios, default_ratio = dict.fromkeys(emitted, 1.0), 1.0
    for get_key, background in zip(_SHRINKAGE_LEVELS, background_counts, strict=True):
        novelty_factor, discount = (8, 0.5) if get_key is get_literal_feature else (1, 0)
        counts = Counter(map(get_key, emitted))
        weight = len(emitted) / (len(emitted) + novelty_factor * len(counts))
        for token in ratios:
            key = get_key(token)
            observed_ratio = (counts[key] - discount) / len(emitted) * token_count / (background[key] + 1)
            ratios[token] = weight * observed_ratio + (1 - weight) * ratios[token]
        default_ratio *= 1 - weight
        tables = [{key: ratio * (1 - weight) for key, ratio in table.items()} for table in tables]
        tables.append({get_key(token): ratio for token, ratio in ratios.items()})
    by_shape, by_class, by_literal = ({key: round(log(ratio), 2) for key, ratio in table.items()} for table in tables)
    return EmissionModel(by_shape, by_class, by_literal, round(log(default_ratio), 2))


class _TopologySearch:
    def __init__(self, training_set: TrainingSet) -> None:
        self._training_set, self._tokens = training_set, _TokenArray(training_set.index)
        background_counts = [Counter(map(get_key, training_set.index.tokens)) for get_key in _SHRINKAGE_LEVELS]
        self._estimate_state = cache(lambda emitted: _estimate_emissions(emitted, background_counts, self._tokens.size))
        self._compute_log_ratios = cache(
            lambda emitted: self._tokens.map_tokens(self._estimate_state(emitted).get_log_ratio)
        )

    def fit_slot(self, slot: str) -> HmmFinder:
        validate_topology, best = cache(partial(self._validate_topology, slot)), Topology()
        for _ in range(MAX_GROWTH_STEPS):
            extension = max(best.iter_extensions(), key=lambda topology: validate_topology(topology)[0])
            if validate_topology(extension)[0] <= validate_topology(best)[0]:
                break
            best = extension
        _, threshold = validate_topology(best)
        self._compute_log_ratios.cache_clear()
        finder, _ = self._fit_parameters(slot, best, self._training_set.get_positives(slot))
        return replace(finder, threshold=threshold)

    def _fit_parameters(self, slot: str, topology: Topology, values: Sequence[Fragment]) -> tuple[HmmFinder, Emissions]:
        """The labelled `values` determine the state path, so the parameters are estimated by counting."""
        tokens, tokens_by_state = self._training_set.index.tokens, defaultdict[str, list[str]](list)
        for value in values:
            for offset, state in topology.get_state_path(value.length):
                if 0 <= (position := value.start + offset) < len(tokens):
                    tokens_by_state[state].append(tokens[position])
        emissions = {state: tuple(emitted) for state, emitted in sorted(tokens_by_state.items())}
        finder = HmmFinder(
            slot,
            topology,
            states={state: self._estimate_state(emitted) for state, emitted in emissions.items()},
            entry_log_probability=round(log(len(values) / len(tokens)), 2),
            length_probabilities=self._training_set.estimate_length_probabilities(slot),
            threshold=_MIN_THRESHOLD,
        )
        return finder, emissions

    def _get_log_ratios(self, emissions: Emissions, state: str) -> LogRatios:
        if state in emissions:
            return self._compute_log_ratios(emissions[state])
        return self._tokens.map_tokens(_UNTRAINED_STATE.get_log_ratio)

    def _validate_topology(self, slot: str, topology: Topology) -> tuple[float, float]:
        """Return the F1 of two-fold cross-validation on the halves of the text, and the threshold that gives it."""
        values = self._training_set.get_positives(slot)
        first_half, second_half = values[: len(values) // 2], values[len(values) // 2 :]
        middle = second_half[0].start
        fragments: list[Fragment] = []
        for training_values, tests_first_half in ((first_half or values, False), (second_half, True)):
            finder, emissions = self._fit_parameters(slot, topology, training_values)
            decoded = finder.decode_fragments(self._tokens, partial(self._get_log_ratios, emissions))
            fragments += (fragment for fragment in decoded if (fragment.start < middle) == tests_first_half)
        f1, confidence = find_best_threshold(fragments, self._training_set.get_non_negatives(slot))
        if not confidence:
            return f1, 0.0
        return f1, round(_CONFIDENCE_SCALE * log(confidence / (1 - confidence)) - 2, 2)


PROGRAM = FragmentProgram[HmmFinder]


def fit_finders(training_set: TrainingSet, slots: Sequence[str]) -> Iterator[HmmFinder]:
    return map(_TopologySearch(training_set).fit_slot, slots)


def fit(training_set: TrainingSet) -> FragmentProgram[HmmFinder]:
    return build_checked_program("hmm", training_set, fit_finders(training_set, training_set.labelled_slots))
