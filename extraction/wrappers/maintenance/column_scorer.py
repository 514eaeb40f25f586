"""Grouping candidates into columns by their position in each record region, and scoring the columns for a slot."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from math import log
from statistics import fmean
from typing import NamedTuple

from ...page.elements import get_primary_class
from ...page.parser import Element
from ...page.siblings import SiblingRun
from ..dom.value_search import LINK_ATTRIBUTES
from .candidate_scorer import CandidateScorer
from .candidates import CandidateFinder, ValueCandidate
from .context_features import compute_context_features

_MIN_VALUE_SCORE, _MIN_STRICT_VALUE_SCORE = 0.5, 1.1
_MIN_SUBSTRING_SCORE = 1.0
_TRUSTED_VALUE_BONUS = 0.8
_MIN_LIST_ITEM_RATIO = 0.72
"""A candidate improves a list of values if it has this fraction of the best candidates' mean score."""
_MAX_COUNTED_SIBLINGS = 30

type _PathStep = tuple[str, str, int, int]
"""An element's tag, its primary class, and the numbers of similar siblings before and after it."""


class ScoredCandidate(NamedTuple):
    candidate: ValueCandidate
    score: float
    position: int
    """Its index among the candidates of its region."""


@dataclass(frozen=True)
class CandidateColumn:
    slot: CandidateScorer
    cells: dict[int, list[ScoredCandidate]]
    """By region index. A cell has several candidates only in a multi-valued slot."""
    region_count: int

    @cached_property
    def entries(self) -> list[ScoredCandidate]:
        return [entry for cell in self.cells.values() for entry in cell]

    @cached_property
    def mean_score(self) -> float:
        return fmean(entry.score for entry in self.entries)

    @property
    def is_boilerplate(self) -> bool:
        """Whether all records have the same unknown text, although the slot's known values vary."""
        first, *others = (entry.candidate.text for entry in self.entries)
        known_values = self.slot.statistics.distinct_values
        return len(others) > 2 and set(others) == {first} and len(known_values) > 3 and first not in known_values

    @cached_property
    def score(self) -> float:
        """`mean_score`, with penalties for deviations from the slot's fill rate and ratio of distinct values."""
        slot, values = self.slot, [entry.candidate.text for entry in self.entries]
        fill_rate = len(self.cells) / self.region_count
        fill_error = max(0.0, slot.fill_rate - fill_rate) / slot.fill_rate + 0.15 * max(0.0, fill_rate - slot.fill_rate)
        ratio_error = 0.0
        if min(len(values), len(slot.values)) > 2:
            ratio_error = abs(len(set(values)) / len(values) - slot.distinct_ratio)
        return self.mean_score * (1 - 0.6 * fill_error) - 0.8 * ratio_error * ratio_error + 0.1 * fill_rate


class ColumnScorer:
    """Scores the candidates and columns of one page.

    `trusted_values` has, by slot, the values that the old rules extract without error. With `is_strict`, which a check
    uses for speed, only likely candidates are scored.
    """

    def __init__(
        self,
        finder: CandidateFinder,
        trusted_values: Mapping[str, Collection[str]] | None = None,
        *,
        is_strict: bool = False,
    ) -> None:
        self.page, self.finder = finder.page, finder
        self._trusted_values, self._is_strict = trusted_values or {}, is_strict
        self._features: dict[ValueCandidate, frozenset[str]] = {}
        self._variants: dict[tuple[str, ValueCandidate], list[tuple[Hashable, ValueCandidate, float]]] = {}
        self._text_candidates: dict[SiblingRun, list[ValueCandidate]] = {}
        self._steps: dict[Element, _PathStep] = {}
        self._paths: dict[tuple[Element, Element], tuple[_PathStep, ...]] = {}

    def get_value(self, candidate: ValueCandidate) -> str:
        return self.page.resolve_url(candidate.text) if candidate.attribute in LINK_ATTRIBUTES else candidate.text

    def get_features(self, candidate: ValueCandidate) -> frozenset[str]:
        if candidate not in self._features:
            self._features[candidate] = compute_context_features(candidate, self.finder)
        return self._features[candidate]

    def score_candidate(self, slot: CandidateScorer, candidate: ValueCandidate) -> float:
        return slot.score_value(self.get_value(candidate)) + slot.score_context(self.get_features(candidate))

    def estimate_region_score(self, slot: CandidateScorer, region: SiblingRun) -> float:
        """Return the best value score in `region`, without the cost of computing context features."""
        if slot.attribute:
            candidates = _iter_attribute_candidates(slot.attribute, region)
            return max((slot.score_value(self.get_value(candidate)) for candidate in candidates), default=0)
        return max(
            (slot.score_best_substring(candidate.text) for candidate in self._get_text_candidates(region)), default=0
        )

    def rank_candidates(self, slot: CandidateScorer, region: SiblingRun) -> list[ScoredCandidate]:
        return sorted((entry for _, entry in self.iter_scored_candidates(slot, region)), key=lambda entry: -entry.score)

    def iter_scored_candidates(
        self, slot: CandidateScorer, region: SiblingRun
    ) -> Iterator[tuple[Hashable, ScoredCandidate]]:
        """Yield each plausible candidate with the key None, and each plausible substring with its split key."""
        candidates = (
            _iter_attribute_candidates(slot.attribute, region) if slot.attribute else self._get_text_candidates(region)
        )
        for position, candidate in enumerate(candidates):
            cache_key = slot.name, candidate
            if cache_key not in self._variants:
                self._variants[cache_key] = list(self._score_variants(slot, candidate))
            for split_key, variant, score in self._variants[cache_key]:
                yield split_key, ScoredCandidate(variant, score, position)

    def _score_variants(
        self, slot: CandidateScorer, candidate: ValueCandidate
    ) -> Iterator[tuple[Hashable, ValueCandidate, float]]:
        min_score = _MIN_STRICT_VALUE_SCORE if self._is_strict else _MIN_VALUE_SCORE
        value = self.get_value(candidate)
        value_score = 0 if self._is_strict and len(value) not in slot.length_range else self._score_value(slot, value)
        if value_score >= min_score:
            yield None, candidate, value_score + slot.score_context(self.get_features(candidate))
        is_large_container = len(candidate.text) >= 100 and candidate.is_whole_element and len(candidate.element)
        if is_large_container or candidate.attribute or (self._is_strict and not slot.substring_rate):
            return
        min_score = max(min_score, _MIN_SUBSTRING_SCORE, value_score - 0.4)
        for split_key, substring in slot.iter_substrings(candidate):
            substring_score = self._score_value(slot, substring.text) - slot.substring_penalty
            if substring_score >= min_score:
                yield split_key, substring, substring_score + slot.score_context(self.get_features(substring))

    def _score_value(self, slot: CandidateScorer, value: str) -> float:
        return slot.score_value(value) + _TRUSTED_VALUE_BONUS * (value in self._trusted_values.get(slot.name, ()))

    def _get_text_candidates(self, region: SiblingRun) -> list[ValueCandidate]:
        if region not in self._text_candidates:
            candidates = self._text_candidates[region] = []
            for element in region:
                candidates += self.finder.iter_subtree_candidates(element)
                if (tail := " ".join((element.tail or "").split())) and (parent := element.getparent()) is not None:
                    candidates.append(ValueCandidate(tail, parent, element, element.getnext()))
        return self._text_candidates[region]

    def rank_columns(self, slot: CandidateScorer, regions: Sequence[SiblingRun]) -> list[CandidateColumn]:
        """Return the columns of `regions` for `slot`, best first. For a multi-valued slot, return only the best."""
        if slot.is_multi_valued:
            return _select_list_column(self._build_columns(slot, regions))
        if len(regions) == 1:
            columns = [
                CandidateColumn(slot, {0: [entry]}, 1) for _, entry in self.iter_scored_candidates(slot, regions[0])
            ]
        else:
            columns = self._build_columns(slot, regions)
        return sorted(columns, key=lambda column: -column.score)

    def _build_columns(self, slot: CandidateScorer, regions: Sequence[SiblingRun]) -> list[CandidateColumn]:
        """In a single-valued slot, a region's first candidate with a key is used, or a better one that overlaps it."""
        cells_by_key: dict[Hashable, dict[int, list[ScoredCandidate]]] = defaultdict(dict)
        for region_index, region in enumerate(regions):
            for split_key, entry in self.iter_scored_candidates(slot, region):
                for key in self._list_column_keys(slot, entry.candidate, split_key, region):
                    cell = cells_by_key[key].setdefault(region_index, [])
                    if cell and _are_alternatives(entry.candidate, cell[-1].candidate):
                        if entry.score > cell[-1].score:
                            cell[-1] = entry
                    elif not cell or slot.is_multi_valued:
                        cell.append(entry)
        return [CandidateColumn(slot, cells, len(regions)) for cells in cells_by_key.values()]

    def _list_column_keys(
        self, slot: CandidateScorer, candidate: ValueCandidate, split_key: Hashable, region: SiblingRun
    ) -> list[Hashable]:
        """Candidates with a common key form a column. An adjacent word is a key of substrings with any `split_key`."""
        if slot.is_multi_valued:
            list_keys: list[Hashable] = [(split_key, key) for key in self._iter_list_keys(candidate, region)]
            is_item = split_key is None or isinstance(split_key, int)  # a whole text, or a part between separators
            if is_item and not len(candidate.element):
                list_keys.append(("items", tuple(step[:2] for step in self._get_path(candidate.element, region))))
            return list_keys
        keys: list[Hashable] = [(split_key, key) for key in self._iter_position_keys(candidate, region)]
        if split_key is not None:
            keys += sorted(filter(_is_adjacent_word_feature, self.get_features(candidate)))
        return keys

    def _iter_position_keys(self, candidate: ValueCandidate, region: SiblingRun) -> Iterator[Hashable]:
        path, range_key = self._get_path(candidate.element, region), self._get_range_key(candidate, region)
        yield "index", range_key, tuple((tag, name, before) for tag, name, before, _ in path)
        yield "reverse index", range_key, tuple((tag, name, after) for tag, name, _, after in path)
        yield "classes", range_key, tuple((tag, name) for tag, name, _, _ in path[:2])
        yield "tags", range_key, tuple((tag, before) for tag, _, before, _ in path)
        if not candidate.is_whole_element:
            yield (
                "first word",
                candidate.text.partition(" ")[0],
                candidate.right_child is None,
                path[0][:2] if path else (),
            )
        for feature in self.get_features(candidate):
            if feature.startswith(("before=", "after=")):
                yield feature, candidate.is_whole_element, str(candidate.element.tag)

    def _iter_list_keys(self, candidate: ValueCandidate, region: SiblingRun) -> Iterator[Hashable]:
        """The values of a list have the same element, the same path, or the same tags below one ancestor."""
        element, is_whole = candidate.element, candidate.is_whole_element
        range_key = "whole" if is_whole else (candidate.left_child is None, candidate.right_child is None)
        yield element, is_whole, "lines" if not is_whole and _is_line(candidate) else range_key
        while True:
            path = self._get_path(element, region)
            yield "classes", range_key, tuple((tag, name) for tag, name, _, _ in path)
            for level in range(1, min(len(path), 5) + 1):
                yield "ancestor", range_key, tuple(tag for tag, _, _, _ in path[:level]), path[level:]
            parent = element.getparent()
            if parent is None or not is_whole or element in region or self.finder.get_text(parent) != candidate.text:
                return
            element = parent

    def _get_range_key(self, candidate: ValueCandidate, region: SiblingRun) -> Hashable:
        if candidate.left_child in region:
            return "tail", region.index(candidate.left_child)
        children = (candidate.left_child, candidate.right_child)
        return candidate.attribute, *(None if child is None else self._get_step(child)[:3] for child in children)

    def _get_path(self, element: Element, region: SiblingRun) -> tuple[_PathStep, ...]:
        """Return the steps from `element` up to `region`."""
        has_siblings = len(region) > 1
        if element in region:
            return ((str(element.tag), get_primary_class(element), region.index(element), 0),) if has_siblings else ()
        parent = element.getparent()
        if parent is None or element is region[0].getparent():
            return ()
        if has_siblings:
            return self._get_step(element), *self._get_path(parent, region)
        if (element, region[0]) not in self._paths:
            self._paths[element, region[0]] = self._get_step(element), *self._get_path(parent, region)
        return self._paths[element, region[0]]

    def _get_step(self, element: Element) -> _PathStep:
        if element not in self._steps:
            tag, name = str(element.tag), get_primary_class(element)
            before_count = _count_with_class(element.itersiblings(tag, preceding=True), name)
            self._steps[element] = tag, name, before_count, _count_with_class(element.itersiblings(tag), name)
        return self._steps[element]


def _count_with_class(siblings: Iterator[Element], primary_class: str) -> int:
    return sum(get_primary_class(sibling) == primary_class for sibling in islice(siblings, _MAX_COUNTED_SIBLINGS))


def _iter_attribute_candidates(attribute: str, region: SiblingRun) -> Iterator[ValueCandidate]:
    """All link attributes are interchangeable."""
    names = LINK_ATTRIBUTES if attribute in LINK_ATTRIBUTES else {attribute}
    for root in region:
        for element in root.iter():
            for name, value in element.items():
                if name in names and value.strip():
                    yield ValueCandidate.from_attribute(element, name)


def _is_adjacent_word_feature(feature: str) -> bool:
    return feature.startswith("word=") and "…" not in feature


def _are_alternatives(candidate: ValueCandidate, other: ValueCandidate) -> bool:
    return candidate.element is other.element and candidate.text != other.text and candidate.overlaps(other)


def _is_line(candidate: ValueCandidate) -> bool:
    return all(child is None or child.tag == "br" for child in (candidate.left_child, candidate.right_child))


def _select_list_column(columns: list[CandidateColumn]) -> list[CandidateColumn]:
    """Values above a threshold add to a column's gain and others subtract, which penalises subsets and supersets."""
    if not columns:
        return []
    slot, region_count = columns[0].slot, columns[0].region_count
    scores = sorted((entry.score for entry in {entry for column in columns for entry in column.entries}), reverse=True)
    threshold = _MIN_LIST_ITEM_RATIO * fmean(scores[: max(1, round(slot.values_per_row * region_count / 2))])
    mean_length = fmean(map(len, slot.values))

    def compute_gain(column: CandidateColumn) -> float:
        scores_by_text = {entry.candidate.text: entry.score for entry in column.entries}
        gain = sum(
            (score - threshold) * min(len(text) / mean_length, 3) ** 0.5 for text, score in scores_by_text.items()
        )
        duplicate_count = len(column.entries) - len(scores_by_text)
        return gain - 0.02 * duplicate_count - 0.2 * abs(log(len(column.entries) / region_count / slot.values_per_row))

    return [max(columns, key=compute_gain)]
