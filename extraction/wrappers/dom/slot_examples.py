"""The positive examples of one slot. If a value occurs several times in its record, the other records decide."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...page.elements import get_ancestor_chain, get_classes
from ...page.parser import Element
from ...page.tokens import clean_text, get_char_range, strip_whitespace
from ..example import get_values
from .clauses import FactCache, PositiveExample, RecordNode
from .delimiters import Cut, ValuePart, find_separators, get_tag_tokens
from .tdom import RECORD_TEXT
from .training_set import LabelledRecord
from .value_search import BoundaryFit, Occurrence
from .visibility import (
    ALL_STYLES,
    SkippedStyles,
    find_skipped_ranges,
    get_filtered_content,
    is_skipped,
    to_filtered_offset,
)

MAX_ASSIGNMENTS = 4
_MAX_OCCURRENCES = 30  # of one value in its record
_MAX_ANCESTOR_LENGTH = 3_000  # of an ancestor from which a value is cut
_EMPHASIS_TAGS = frozenset({"b", "strong", "em", "i", "ins", "mark", "u", "font"})
_FIT_WEIGHTS = {BoundaryFit.NODES: 0.8, BoundaryFit.TOKENS: 0.45, BoundaryFit.INSIDE_WORD: 0.1}
_FEATURE_WEIGHTS = (1, 0.5, 0.2, 0.3)  # for the result of `SlotCandidate.extract_features`
_TITLE_MARKUP = re.compile(r"<h[1-6] |(?<!sub)(?<!sub-)title|heading")
_DIGIT_GROUP_BOUNDARY = re.compile(r"\d[.,]\d")


@dataclass(frozen=True, eq=False)
class SlotCandidate:
    """An occurrence of a labelled value, and an element from which a rule could cut it."""

    record: LabelledRecord
    value: str
    occurrence: Occurrence
    element: Element
    source: str | None
    weight: float

    @cached_property
    def markup_key(self) -> Hashable:
        return self.source, *((str(node.tag), *get_classes(node)[:1]) for node in self._ancestors[:2])

    @cached_property
    def _ancestors(self) -> list[Element]:
        """`element` and its ancestors below the record's container."""
        ancestors = get_ancestor_chain(self.element)
        depth = next(level for level, node in enumerate(ancestors) if node in self.record.region.elements)
        return ancestors[:depth]

    @property
    def _main_heading(self) -> Element | None:
        return next((node for node in self._ancestors[:3] if node.tag == "h1"), None)

    @property
    def is_in_main_heading(self) -> bool:
        return self._main_heading is not None

    @property
    def is_title(self) -> bool:
        """Whether it starts the main heading, and punctuation separates any rest, as in `Low Tide [Hardcover]`."""
        if (heading := self._main_heading) is None:
            return False
        start, end = self.record.finder.extents[heading]
        rest = self.record.finder.compact_text[self.occurrence.end : end]
        return start == self.occurrence.start and not rest[:1].isalnum()

    @property
    def compact_text(self) -> str:
        """The value as the page has it, without whitespace."""
        if self.occurrence.attribute:
            return strip_whitespace(self.value)
        return self.record.finder.compact_text[self.occurrence.start : self.occurrence.end]

    @property
    def offsets(self) -> tuple[int, int]:
        """The start and end of the value in the content that `source` selects, without whitespace."""
        base, _ = self.record.extent if self.source == RECORD_TEXT else self.record.finder.extents[self.element]
        return self.occurrence.start - base, self.occurrence.end - base

    def shows_style(self, styles: SkippedStyles) -> bool:
        """Whether a rule that skips `styles` would lose a part of the value."""
        if self.occurrence.attribute:
            return is_skipped(self.element, self.record.region.elements, styles)
        start, end = self.offsets
        ranges = find_skipped_ranges(self.element, self.record.region, self.source, styles)
        filtered_length = to_filtered_offset(end, ranges) - to_filtered_offset(start, ranges)
        is_shortened = filtered_length < min(end - start, len(strip_whitespace(self.value)))
        return is_shortened or is_skipped(self.element, self.record.region.elements, styles)

    def extract_features(self, facts: FactCache) -> list[Hashable]:
        """Return what it may share with the same slot in other records: markup, tag path, positions and label."""
        region = self.record.region
        return [
            self.markup_key,
            ("tags", self.source, tuple(node.tag for node in self._ancestors)),
            (
                "positions",
                self.markup_key,
                *(facts.get_facts("position", node, region) for node in self._ancestors[:3]),
            ),
            ("label", self.markup_key, facts.get_facts("predecessor", self.element, region)),
        ]


def rank_assignments(
    slot: str, records: Sequence[LabelledRecord], facts: FactCache, used: set[Occurrence]
) -> list[list[SlotCandidate]]:
    """Return alternative assignments of one candidate to each value of `slot`, most likely first."""
    candidate_lists = _find_candidates(slot, records, used)
    if not candidate_lists:
        return []
    scores = _score_candidates(candidate_lists, facts)
    ranked_lists = [sorted(candidates, key=scores.__getitem__, reverse=True) for candidates in candidate_lists]
    first_value_candidates = ranked_lists[0]
    max_score = scores[first_value_candidates[0]]
    key_by_occurrence: dict[Occurrence, Hashable] = {}
    for candidate in first_value_candidates:
        if scores[candidate] >= (0.1 if candidate.is_in_main_heading else 0.6) * max_score:
            key_by_occurrence.setdefault(candidate.occurrence, candidate.markup_key)
    competing_keys = set(key_by_occurrence.values())
    ranked_keys = dict.fromkeys(candidate.markup_key for candidate in first_value_candidates)
    alternative_keys = [key for key in ranked_keys if key in competing_keys][1:MAX_ASSIGNMENTS]
    return [_assign_candidates(ranked_lists, markup_key) for markup_key in (None, *alternative_keys)]


def _find_candidates(slot: str, records: Sequence[LabelledRecord], used: set[Occurrence]) -> list[list[SlotCandidate]]:
    """Return the candidates of each value of `slot` that has any."""
    values = [
        (record, value, record.finder.find_value(value, *record.extent))
        for record in records
        for value in get_values(record.row.get(slot))
    ]
    has_attributes = any(occurrence.attribute for _, _, occurrences in values for occurrence in occurrences)
    candidate_lists = []
    for record, value, occurrences in values:
        if has_attributes:
            occurrences = list(dict.fromkeys([*occurrences, *record.finder.find_in_attributes(value, *record.extent)]))
        occurrences.sort(key=lambda occurrence: (-occurrence.fit, occurrence.start, occurrence.attribute or ""))
        candidates = [
            candidate
            for occurrence in occurrences[:_MAX_OCCURRENCES]
            for candidate in _iter_candidates(record, value, occurrence, used)
        ]
        if candidates:
            candidate_lists.append(candidates)
    return candidate_lists


def _iter_candidates(
    record: LabelledRecord, value: str, occurrence: Occurrence, used: set[Occurrence]
) -> Iterator[SlotCandidate]:
    region, ancestors = record.region, get_ancestor_chain(occurrence.element)
    depth = next((level for level, node in enumerate(ancestors) if node in region.elements), None)
    factor = 0.9 if occurrence in used else 1.0
    if any(node.tag == "head" for node in ancestors[-2:]):
        factor *= 0.85
    if _splits_number(occurrence, record):
        factor *= 0.5
    if is_skipped(occurrence.element, region.elements, ALL_STYLES):
        factor *= 0.8
    if depth is None or region.piece is not None:
        if not occurrence.attribute:
            weight = _FIT_WEIGHTS[occurrence.fit] * factor
            yield SlotCandidate(record, value, occurrence, region.elements[0], RECORD_TEXT, weight)
        return
    if occurrence.attribute:
        yield SlotCandidate(record, value, occurrence, occurrence.element, occurrence.attribute, 0.9 * factor)
        return
    larger_element_count = 0
    for level, element in enumerate(ancestors[: depth + 1]):
        start, end = record.finder.extents[element]
        if (start, end) == (occurrence.start, occurrence.end):
            weight = _compute_element_weight(element) - 0.001 * level
        else:
            larger_element_count += 1
            weight = _FIT_WEIGHTS[occurrence.fit] * (0.5 if level else 1)
        if larger_element_count > 2 or (level and end - start > _MAX_ANCESTOR_LENGTH):
            return
        yield SlotCandidate(record, value, occurrence, element, None, weight * factor)


def _splits_number(occurrence: Occurrence, record: LabelledRecord) -> bool:
    """Whether `occurrence` starts or ends within a number, like `1` in `1,250`."""
    if occurrence.fit is BoundaryFit.NODES:
        return False
    element_start, element_end = record.finder.extents[occurrence.element]
    text = record.finder.compact_text
    around_start = text[max(occurrence.start - 2, element_start) : occurrence.start + 1]
    around_end = text[occurrence.end - 1 : min(occurrence.end + 2, element_end)]
    return any(map(_DIGIT_GROUP_BOUNDARY.fullmatch, (around_start, around_end)))


def _compute_element_weight(element: Element) -> float:
    """Rank nested elements with the same text. A named one is more likely to hold just the value in other records."""
    weight = 1.0
    if element.tag == "h1":
        weight += 0.03
    if _is_title_link(element):  # in other records, the title may also contain a badge
        weight += 0.02
    if element.get("class") or element.get("itemprop") or element.get("id"):
        weight += 0.01
    if element.tag in _EMPHASIS_TAGS:
        weight -= 0.02
    return weight


def _is_title_link(element: Element) -> bool:
    parent = element.getparent()
    if element.tag != "a" or parent is None:
        return False
    return _TITLE_MARKUP.search(f"<{parent.tag!s} {parent.get('class')}") is not None


def widen_links(assignment: Sequence[SlotCandidate], only_titles: bool) -> list[SlotCandidate]:
    """If all values are links that fill their parents, return the parents, since other records may have no link."""
    parents = []
    for candidate in assignment:
        link, occurrence = candidate.element, candidate.occurrence
        parent = link.getparent()
        is_link = _is_title_link(link) if only_titles else link.tag == "a"
        if candidate.source or parent is None or not is_link or link in candidate.record.region.elements:
            return []
        if candidate.record.finder.extents[parent] != (occurrence.start, occurrence.end):
            return []
        parents.append(replace(candidate, element=parent))
    return parents


def _score_candidates(candidate_lists: list[list[SlotCandidate]], facts: FactCache) -> dict[SlotCandidate, float]:
    """Score each candidate by its own weight and by the number of records that have a candidate with its features."""
    features_by_candidate = {
        candidate: candidate.extract_features(facts) for candidates in candidate_lists for candidate in candidates
    }
    votes = defaultdict[Hashable, dict[LabelledRecord, float]](dict)
    values_by_parent = defaultdict[Element | None, set[str]](set)
    for candidate, features in features_by_candidate.items():
        for feature in features:
            votes[feature][candidate.record] = max(votes[feature].get(candidate.record, 0), candidate.weight)
        if candidate.occurrence.fit is BoundaryFit.NODES:
            values_by_parent[candidate.element.getparent()].add(candidate.value)
    totals = {feature: sum(weights.values()) for feature, weights in votes.items()}
    scores = {}
    for candidate, features in features_by_candidate.items():
        sibling_factor = 1.15 if len(values_by_parent[candidate.element.getparent()]) > 1 else 1  # items of a list
        support = sum(weight * totals[feature] for weight, feature in zip(_FEATURE_WEIGHTS, features, strict=True))
        scores[candidate] = candidate.weight * sibling_factor * support
    return scores


def _assign_candidates(ranked_lists: list[list[SlotCandidate]], markup_key: Hashable) -> list[SlotCandidate]:
    """Take the best candidate of each list, and prefer unused occurrences, then those with `markup_key`."""
    used: set[Occurrence] = set()
    assignment = []
    for candidates in ranked_lists:
        best = min(candidates, key=lambda candidate: (candidate.occurrence in used, candidate.markup_key != markup_key))
        used.add(best.occurrence)
        assignment.append(best)
    return assignment


def create_positives(assignment: Sequence[SlotCandidate]) -> list[PositiveExample]:
    """Return an example for each value, or one for all separated values of a node. Frequent markup comes first."""
    candidates_by_node = defaultdict(list)
    for candidate in assignment:
        candidates_by_node[RecordNode(candidate.element, candidate.record.region), candidate.source].append(candidate)
    markup_counts = Counter(candidate.markup_key for candidate in assignment)
    groups = sorted(candidates_by_node.items(), key=lambda item: -markup_counts[item[1][0].markup_key])
    skips = _select_skipped_styles(assignment)
    return [
        example
        for (node, source), candidates in groups
        for example in _create_node_positives(node, source, candidates, skips)
    ]


def _select_skipped_styles(assignment: Sequence[SlotCandidate]) -> SkippedStyles:
    """Return the styles that no example value has. Markup around an attribute does not change its value."""
    if all(candidate.occurrence.attribute for candidate in assignment):
        return ()
    styled = [candidate for candidate in assignment if candidate.shows_style(ALL_STYLES)]
    return tuple(style for style in ALL_STYLES if not any(candidate.shows_style((style,)) for candidate in styled))


def _create_node_positives(
    node: RecordNode, source: str | None, candidates: list[SlotCandidate], skips: SkippedStyles
) -> list[PositiveExample]:
    first_value = candidates[0].value
    if candidates[0].occurrence.attribute:
        return [PositiveExample(node, source, value=first_value)]
    content, skipped = get_filtered_content(*node, source, skips)
    tag_tokens = get_tag_tokens([*node.region.elements, *node.element] if source else node.element)
    parts = sorted(
        get_char_range(content, *(to_filtered_offset(offset, skipped) for offset in candidate.offsets))
        for candidate in candidates
    )
    if len(parts) > 1:
        list_part = ValuePart(content, parts[0][0], parts[-1][1], tag_tokens)
        list_content = content[list_part.start : list_part.end]
        expected = [strip_whitespace(content[start:end]) for start, end in parts]
        for separator in find_separators(content, parts, tag_tokens):
            pieces = (list_content[start:end] for start, end in Cut(separator=separator).find_parts(list_content))
            if list(filter(None, map(strip_whitespace, pieces))) == expected:
                return [PositiveExample(node, source, list_part, separator, first_value, skips)]
    return [
        PositiveExample(
            node, source, ValuePart(content, start, end, tag_tokens), (), clean_text(content[start:end]), skips
        )
        for start, end in parts
    ]
