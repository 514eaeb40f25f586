"""Rapier (Califf 1998; Kushmerick and Thomas 2003, 3.2.4): bottom-up for the filler, top-down for its context.

A pair of rules is generalised by the lgg of their fillers. The result is then specialised outwards by the lggs of
their pre-filler and post-filler patterns. Word classes replace part-of-speech tags.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import product
from math import log2
from random import Random
from typing import NamedTuple

import msgspec

from ..alignment import Fragment
from ..boundaries import estimate_precision, run_sequential_covering
from ..features import ANY, get_features, get_literal_feature, get_shape_feature, is_literal_feature
from ..index import SpanSet, TokenIndex, count_common_spans, count_spans, filter_spans, list_spans
from ..patterns import PatternElement, TokenPattern
from ..program import FragmentProgram, build_checked_program
from ..training_set import TrainingSet, to_span_set

_PAIR_COUNT = 4
_BEAM_WIDTH = 3
_MAX_CONTEXT_TOKENS = 4
_MAX_DISJUNCTS = 6
_MIN_PRECISION = 0.8


class RapierRule(msgspec.Struct, frozen=True):
    pre: TokenPattern
    filler: TokenPattern
    post: TokenPattern
    confidence: float = 0.0

    def __str__(self) -> str:
        pre, filler, post = (" ".join(map(str, pattern)) for pattern in (self.pre, self.filler, self.post))
        return f"{self.confidence:.2f}  " + f"{pre} [{filler}] {post}".strip()


class RapierFinder(msgspec.Struct, frozen=True, tag="rapier"):
    slot: str
    rules: tuple[RapierRule, ...]

    def find_fragments(self, index: TokenIndex) -> Iterator[Fragment]:
        for rule in self.rules:
            starts, ends = index.find_match_ends(rule.pre), index.find_match_starts(rule.post)
            for span in list_spans(filter_spans(index.match_pattern(rule.filler), starts, ends)):
                yield Fragment(*span, self.slot, rule.confidence)

    def format_lines(self) -> Iterator[str]:
        yield f"{self.slot}: pre-filler [filler] post-filler"
        yield from (f"  {rule}" for rule in self.rules)


def _compute_lggs(tokens: Sequence[str], min_count: int = 1, max_count: int = 1) -> list[PatternElement]:
    """Return elements that match all `tokens`: their most specific common feature, and disjunctions.

    Numbers are never enumerated in a disjunction, because unseen values have other numbers.
    """
    common = [feature for feature in get_features(tokens[0]) if all(feature in get_features(token) for token in tokens)]
    lggs = [PatternElement(tuple(common[:1]) if common[:1] != [ANY] else (), (), min_count, max_count)]
    if common and not is_literal_feature(common[0]):
        has_numbers = any(map(str.isdigit, tokens))
        for get_feature in (get_shape_feature,) if has_numbers else (get_shape_feature, get_literal_feature):
            disjuncts = tuple(sorted(set(map(get_feature, tokens))))
            if 1 < len(disjuncts) <= _MAX_DISJUNCTS:
                lggs.append(PatternElement((), disjuncts, min_count, max_count))
    return lggs


def _compute_filler_lggs(fillers: Sequence[Sequence[str]], max_length: int) -> list[TokenPattern]:
    """Generalise `fillers` as one list, item by item if their lengths are equal, and as first item, list, last item."""
    shortest, longest = min(map(len, fillers)), max(map(len, fillers))
    max_count = min(max_length, longest + 2)
    all_tokens = [token for filler in fillers for token in filler]
    patterns: list[TokenPattern] = [(element,) for element in _compute_lggs(all_tokens, 1, max_count)]
    if shortest == longest:
        patterns += _combine_lggs([_compute_lggs(column) for column in zip(*fillers, strict=True)])
    if shortest > 1:
        parts = [_compute_lggs([filler[0] for filler in fillers])]
        if inner_tokens := [token for filler in fillers for token in filler[1:-1]]:
            parts.append(_compute_lggs(inner_tokens, 0, max_count - 2))
        parts.append(_compute_lggs([filler[-1] for filler in fillers]))
        patterns += _combine_lggs(parts)
    return list(dict.fromkeys(patterns))


def _combine_lggs(parts: Sequence[list[PatternElement]]) -> list[TokenPattern]:
    """Return the pattern of each part's first lgg, and that of each part's second lgg where it has one."""
    return [tuple(lggs[min(choice, len(lggs) - 1)] for lggs in parts) for choice in range(2)]


class _RuleCandidate(NamedTuple):
    loss: float
    rule: RapierRule
    spans: SpanSet


class _RuleCompressor:
    """Replaces the most specific rules, one for each example, by generalisations that cover several examples."""

    def __init__(self, training_set: TrainingSet, slot: str) -> None:
        self._index, self._values = training_set.index, training_set.get_positives(slot)
        self._max_length, self._min_support = training_set.get_max_length(slot), training_set.get_min_support(slot)
        self._positives = to_span_set(self._values)
        self._non_negatives = to_span_set(training_set.get_non_negatives(slot))
        self._random = Random(0)
        self._find_match_ends = lru_cache(2048)(self._index.find_match_ends)
        self._find_match_starts = lru_cache(2048)(self._index.find_match_starts)

    def learn_rules(self) -> tuple[RapierRule, ...]:
        return tuple(run_sequential_covering(len(self._values), self._learn_one_rule))

    def _learn_one_rule(self, seed: int, _uncovered: int) -> Iterator[tuple[RapierRule, int]]:
        """Generalise `seed` with a few other examples, and then extend the best result by examples that it misses."""
        seed_value = self._values[seed]
        others = [value for example, value in enumerate(self._values) if example != seed]
        get_similarity = partial(self._compute_similarity, seed_value)
        partners = sorted(others, key=get_similarity, reverse=True)[: _PAIR_COUNT - 1]
        partners += self._random.sample(others, min(1, len(others)))
        pairs = [[seed_value, partner] for partner in partners or [seed_value]]
        best, parents = min(((self._generalise_values(pair), pair) for pair in pairs), key=lambda entry: entry[0].loss)
        for _ in range(_PAIR_COUNT):
            missed = [value for value in others if not _contains_value(best.spans, value) and value not in parents]
            if not missed:
                break
            parents = [*parents, max(missed, key=get_similarity)]
            generalisation = self._generalise_values(parents)
            if generalisation.loss >= best.loss:
                break
            best = generalisation
        correct_count, error_count = self._count_matches(best.spans)
        if correct_count >= max(self._min_support, _MIN_PRECISION * (correct_count + error_count)):
            confidence = round(estimate_precision(correct_count, error_count), 3)
            covered = sum(_contains_value(best.spans, value) << example for example, value in enumerate(self._values))
            yield msgspec.structs.replace(best.rule, confidence=confidence), covered

    def _compute_similarity(self, value: Fragment, other: Fragment) -> int:
        """Count the equal tokens and shapes around the starts and ends of two values."""
        tokens = self._index.tokens
        pairs = [(tokens[value.start + offset], tokens[other.start + offset]) for offset in (-2, -1, 0)]
        pairs += [(tokens[value.end + offset], tokens[other.end + offset]) for offset in (-1, 0)]
        return sum((left == right) + (get_shape_feature(left) == get_shape_feature(right)) for left, right in pairs)

    def _generalise_values(self, parents: Sequence[Fragment]) -> _RuleCandidate:
        index = self._index
        fillers = _compute_filler_lggs([index.tokens[value.start : value.end] for value in parents], self._max_length)
        beam = _prune_beam(
            [self._score_rule(RapierRule((), filler, ()), index.match_pattern(filler)) for filler in fillers]
        )
        for distance, is_pre in product(range(1, _MAX_CONTEXT_TOKENS + 1), (True, False)):
            best = beam[0]
            if distance > 1 and (best.rule.pre or best.rule.post) and not self._count_matches(best.spans)[1]:
                break
            positions = [value.start - distance if is_pre else value.end + distance - 1 for value in parents]
            tokens = [index.tokens[position] if 0 <= position < len(index.tokens) else "" for position in positions]
            elements = [lgg for lgg in _compute_lggs(tokens) if lgg != PatternElement()] if all(tokens) else []
            specialised = [
                self._specialise_rule(candidate, element, distance, is_pre)
                for candidate in beam
                for element in elements
            ]
            beam = _prune_beam(beam + specialised)
        return beam[0]

    def _specialise_rule(
        self, candidate: _RuleCandidate, element: PatternElement, distance: int, is_pre: bool
    ) -> _RuleCandidate:
        """Add `element` at `distance` tokens before the filler (`is_pre`) or after it, padded with wildcards."""
        pre, post = candidate.rule.pre, candidate.rule.post
        starts = ends = self._index.all_positions
        if is_pre:
            pre = (element, *[PatternElement()] * (distance - 1 - len(pre)), *pre)
            starts = self._find_match_ends(pre)
        else:
            post = (*post, *[PatternElement()] * (distance - 1 - len(post)), element)
            ends = self._find_match_starts(post)
        return self._score_rule(
            RapierRule(pre, candidate.rule.filler, post), filter_spans(candidate.spans, starts, ends)
        )

    def _count_matches(self, spans: SpanSet) -> tuple[int, int]:
        """Return the numbers of positives and of negatives in `spans`."""
        error_count = count_spans(spans) - count_common_spans(spans, self._non_negatives)
        return count_common_spans(spans, self._positives), error_count

    def _score_rule(self, rule: RapierRule, spans: SpanSet) -> _RuleCandidate:
        """The loss is Califf's rule value: -log2((p + 1) / (p + n + 2)) + size / p."""
        correct_count, error_count = self._count_matches(spans)
        literal_count = sum(any(map(is_literal_feature, element.all_of)) for element in rule.filler)
        size = sum(1 + len(element.one_of) for element in (*rule.pre, *rule.filler, *rule.post)) / 100
        size += literal_count / 100 - 0.015 * bool(rule.pre)
        loss = -log2((correct_count + 1) / (correct_count + error_count + 2)) + size / max(correct_count, 1)
        return _RuleCandidate(loss, rule, spans)


def _contains_value(spans: SpanSet, value: Fragment) -> bool:
    return bool(spans.get(value.length, 0) >> value.start & 1)


def _prune_beam(candidates: Sequence[_RuleCandidate]) -> list[_RuleCandidate]:
    """Keep the best candidates, and the best for each filler, whose loss is meaningful only with both contexts."""
    ranked = sorted(candidates, key=lambda candidate: candidate.loss)
    best_by_filler = {candidate.rule.filler: candidate for candidate in reversed(ranked)}
    return [
        candidate
        for rank, candidate in enumerate(ranked)
        if rank < _BEAM_WIDTH or best_by_filler[candidate.rule.filler] is candidate
    ]


PROGRAM = FragmentProgram[RapierFinder]


def fit_finders(training_set: TrainingSet, slots: Sequence[str]) -> Iterator[RapierFinder]:
    for slot in slots:
        yield RapierFinder(slot, _RuleCompressor(training_set, slot).learn_rules())


def fit(training_set: TrainingSet) -> FragmentProgram[RapierFinder]:
    return build_checked_program("rapier", training_set, fit_finders(training_set, training_set.labelled_slots))
