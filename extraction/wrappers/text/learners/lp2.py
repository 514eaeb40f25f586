"""Pinocchio, or (LP)² (Ciravegna 2000; Kushmerick and Thomas 2003, 3.2.4).

Opening and closing tags are learned separately. Tagging rules insert them. Contextual rules, which have a lower
precision, only complete unpaired tags. Correction rules shift misplaced tags.
"""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from ..alignment import Fragment
from ..boundaries import BoundaryConcept, BoundaryDetector, detect_boundaries
from ..index import TokenIndex, to_bitset
from ..program import FragmentProgram, build_checked_program
from ..training_set import TrainingSet

Tags = dict[int, float]
"""The confidence of each boundary that has a tag."""

_MAX_RULES_PER_SEED = 3
_MIN_PRECISION, _MIN_CONTEXTUAL_PRECISION = 0.85, 0.5
_MIN_CORRECTION_SUPPORT = 2
_SHIFTS = (-3, -2, -1, 1, 2, 3)


class TagRules(msgspec.Struct, frozen=True, omit_defaults=True):
    """The rules for an opening or a closing tag."""

    tagging: tuple[BoundaryDetector, ...]
    contextual: tuple[BoundaryDetector, ...] = ()
    corrections: tuple[tuple[int, BoundaryDetector], ...] = ()

    def apply_corrections(self, index: TokenIndex, tags: Tags) -> Tags:
        shifts = {boundary: shift for shift, rule in self.corrections for boundary in detect_boundaries(index, [rule])}
        return {
            shifted: confidence
            for boundary, confidence in tags.items()
            if (shifted := boundary + shifts.get(boundary, 0)) >= 0
        }

    def format_lines(self, tag_name: str) -> Iterator[str]:
        yield from (f"  {tag_name} tagging    {rule}" for rule in self.tagging)
        yield from (f"  {tag_name} contextual {rule}" for rule in self.contextual)
        yield from (f"  {tag_name} shift {shift:+}   {rule}" for shift, rule in self.corrections)


class Lp2Finder(msgspec.Struct, frozen=True, tag="lp2"):
    slot: str
    opening: TagRules
    closing: TagRules
    length_probabilities: tuple[float, ...] = msgspec.field(name="lengths")

    def insert_tags(self, index: TokenIndex) -> tuple[Tags, Tags]:
        """Return the opening and closing tags before correction."""
        starts, ends = _apply_rules(index, self.opening.tagging), _apply_rules(index, self.closing.tagging)
        added_starts = self._complete_pairs(ends, starts, _apply_rules(index, self.opening.contextual), direction=-1)
        added_ends = self._complete_pairs(starts, ends, _apply_rules(index, self.closing.contextual), direction=1)
        return added_starts | starts, added_ends | ends

    def _complete_pairs(self, tags: Tags, opposite_tags: Tags, candidates: Tags, direction: int) -> Tags:
        """Select the best of `candidates` for each of `tags` that has none of `opposite_tags` in range."""
        selected = {}
        for tag in tags:
            probabilities = {
                tag + direction * length: probability for length, probability in enumerate(self.length_probabilities, 1)
            }
            if not opposite_tags.keys().isdisjoint(probabilities):
                continue
            if in_range := [boundary for boundary in probabilities if boundary in candidates]:
                best = max(in_range, key=lambda boundary: candidates[boundary] * probabilities[boundary] ** 0.2)
                selected[best] = candidates[best] * _MIN_PRECISION
        return selected

    def find_fragments(self, index: TokenIndex) -> Iterator[Fragment]:
        starts, ends = self.insert_tags(index)
        ends = self.closing.apply_corrections(index, ends)
        for start, confidence in self.opening.apply_corrections(index, starts).items():
            for end, probability in enumerate(self.length_probabilities, start + 1):
                if end in ends:
                    yield Fragment(start, end, self.slot, confidence * ends[end] * probability**0.1)
                    if ends[end] > _MIN_PRECISION:
                        break

    def format_lines(self) -> Iterator[str]:
        yield f"{self.slot}: rules that insert its tags"
        yield from self.opening.format_lines("open ")
        yield from self.closing.format_lines("close")


def _apply_rules(index: TokenIndex, rules: Iterable[BoundaryDetector]) -> Tags:
    return {boundary: max(confidences) for boundary, confidences in detect_boundaries(index, rules).items()}


def _learn_tag_rules(training_set: TrainingSet, slot: str, is_start: bool) -> TagRules:
    """Learn tagging rules on all boundaries, and contextual rules on those in range of an opposite tag."""
    min_support, max_length = training_set.get_min_support(slot), training_set.get_max_length(slot)
    in_range: list[int] = []
    for value in training_set.get_positives(slot):
        if is_start:
            in_range += range(max(value.end - max_length, 0), value.end)
        else:
            in_range += range(value.start + 1, value.start + max_length + 1)
    tagging_concept = BoundaryConcept.from_slot(training_set, slot, is_start)
    contextual_concept = BoundaryConcept.from_slot(training_set, slot, is_start, to_bitset(in_range))
    return TagRules(
        tuple(tagging_concept.learn_detectors(min_support, _MIN_PRECISION, _MAX_RULES_PER_SEED)),
        tuple(contextual_concept.learn_detectors(min_support, _MIN_CONTEXTUAL_PRECISION)),
    )


def _add_corrections(training_set: TrainingSet, slot: str, rules: TagRules, tags: Tags, is_start: bool) -> TagRules:
    """Learn correction rules, with the misplaced `tags` as positives and the other `tags` as negatives."""
    expected = {value.start if is_start else value.end for value in training_set.get_non_negatives(slot)}
    corrections = []
    for shift in _SHIFTS:
        if misplaced := sorted(tag for tag in tags if tag not in expected and tag + shift in expected):
            concept = BoundaryConcept(training_set.index, misplaced, to_bitset(tags), is_start)
            corrections += [(shift, rule) for rule in concept.learn_detectors(_MIN_CORRECTION_SUPPORT, _MIN_PRECISION)]
    return replace(rules, corrections=tuple(corrections))


PROGRAM = FragmentProgram[Lp2Finder]


def fit_finders(training_set: TrainingSet, slots: Sequence[str]) -> Iterator[Lp2Finder]:
    for slot in slots:
        finder = Lp2Finder(
            slot,
            _learn_tag_rules(training_set, slot, is_start=True),
            _learn_tag_rules(training_set, slot, is_start=False),
            training_set.estimate_length_probabilities(slot),
        )
        starts, ends = finder.insert_tags(training_set.index)
        yield replace(
            finder,
            opening=_add_corrections(training_set, slot, finder.opening, starts, is_start=True),
            closing=_add_corrections(training_set, slot, finder.closing, ends, is_start=False),
        )


def fit(training_set: TrainingSet) -> FragmentProgram[Lp2Finder]:
    return build_checked_program("lp2", training_set, fit_finders(training_set, training_set.labelled_slots))
