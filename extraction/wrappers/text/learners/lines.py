"""Learning line patterns for logs, reports and form letters, from as few as one example.

Many patterns are consistent with so few examples. The learner starts from the most conventional one, specialises it
until it fits the examples, and generalises it to unlabelled lines of the document that differ in only one part.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from ..alignment import Fragment, FragmentRecord
from ..document import TAG_PREFIX, is_layout_token
from ..index import TokenIndex
from ..program import FragmentProgram, build_checked_program
from ..training_set import InexpressibleError, TrainingSet
from .line_patterns import (
    MULTILINE_WILDCARD,
    NON_SPACE,
    WILDCARD,
    LineFinder,
    LineMatch,
    LinePart,
    LinePattern,
    ValueRange,
    is_word,
    iter_generalisations,
    list_infix_candidates,
    list_prefix_candidates,
    list_suffix_candidates,
    list_value_candidates,
    to_terms,
)

Parts = tuple[LinePart, ...]
"""Gaps at the even indices, and values at the odd indices."""

MAX_LINE_TYPES = 60
_MAX_GENERALISATIONS = 6  # of one pattern
_MAX_ERROR_RATE = 0.05
_MAX_CONTEXT_CHARACTERS = 400


class _LabelledLine(NamedTuple):
    """The values that one pattern must match, and the gaps before, between and after them."""

    document_index: int
    match: LineMatch
    values: list[str]
    gaps: list[str]


def _to_value_range(index: TokenIndex, fragment: Fragment) -> ValueRange:
    return *index.get_character_range(fragment.span), fragment.slot


def _find_list_separators(training_set: TrainingSet) -> dict[str, str]:
    """Return the separator of each list slot whose items are always separated by the same text token."""
    gaps_by_slot: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for record in training_set.records:
        for left, right in pairwise(record):
            if left.slot == right.slot:
                gaps_by_slot[left.slot].add(tuple(training_set.index.tokens[left.end : right.start]))
    return {
        slot: gap[0]
        for slot, (gap, *other_gaps) in gaps_by_slot.items()
        if not other_gaps and len(gap) == 1 and not is_layout_token(gap[0])
    }


def _iter_labelled_lines(
    training_set: TrainingSet, separators: Mapping[str, str], join_values: bool
) -> Iterator[_LabelledLine]:
    """Without `join_values`, each value is a separate line. A list with a separator counts as one value."""
    index = training_set.index
    for document_index, records in enumerate(training_set.records_by_document):
        text = index.documents[document_index].text
        record_indices = {
            fragment: record_index
            for record_index, record in enumerate(records)
            for fragment in _merge_list_items(record, separators)
        }
        fragments = sorted(record_indices)
        ranges = [_to_value_range(index, fragment) for fragment in fragments]
        offsets = [0, *(offset for start, end, _ in ranges for offset in (start, end)), len(text)]
        gaps = [text[start:end] for start, end in zip(offsets[::2], offsets[1::2], strict=True)]
        first = 0
        for stop in range(1, len(fragments) + 1):
            is_same_record = (
                stop < len(fragments) and record_indices[fragments[stop - 1]] == record_indices[fragments[stop]]
            )
            if join_values and is_same_record and _is_joining_gap(gaps[stop]):
                continue
            match = ranges[first:stop]
            line_gaps = [
                gaps[first][-_MAX_CONTEXT_CHARACTERS:],
                *gaps[first + 1 : stop],
                gaps[stop][:_MAX_CONTEXT_CHARACTERS],
            ]
            yield _LabelledLine(document_index, match, [text[start:end] for start, end, _ in match], line_gaps)
            first = stop


def _merge_list_items(record: FragmentRecord, separators: Mapping[str, str]) -> FragmentRecord:
    merged: FragmentRecord = []
    for fragment in record:
        if merged and fragment.slot in separators and merged[-1].slot == fragment.slot:
            merged[-1] = merged[-1]._replace(end=fragment.end)
        else:
            merged.append(fragment)
    return merged


def _is_joining_gap(gap: str) -> bool:
    """A gap inside a line joins two values. So does a bare line break, since the second value has no other context."""
    return gap.strip(" \t") == "\n" or ("\n" not in gap and TAG_PREFIX not in gap)


class _PatternFitter:
    """Fits one pattern to `lines`, which have the same slots. Matches inside `earlier_lines` are ignored."""

    def __init__(
        self, training_set: TrainingSet, lines: Sequence[_LabelledLine], earlier_lines: Sequence[_LabelledLine]
    ) -> None:
        index = training_set.index
        self._documents, self._texts, self._lines = index.documents, training_set.partly_labelled_texts, lines
        self._expected = {(line.document_index, value) for line in lines for value in line.match}
        self._ignored_offsets = {
            (line.document_index, offset)
            for line in earlier_lines
            for offset in range(line.match[0][0], line.match[-1][1])
        }
        self._neutral = {
            (index.get_document_index(fragment.start), _to_value_range(index, fragment))
            for fragment in training_set.neutral_fragments
        }
        self._get_values = cache(self._extract_values)

    def count_errors(self, parts: Parts) -> int:
        """A false negative counts twice."""
        return self._count_false_positives(parts) + 2 * len(self._expected - self._get_values(parts))

    def _count_false_positives(self, parts: Parts) -> int:
        return len(self._get_values(parts) - self._expected - self._neutral)

    def _extract_values(self, parts: Parts) -> set[tuple[int, ValueRange]]:
        pattern = LinePattern(parts)
        return {
            (document_index, value)
            for document_index, document in enumerate(self._documents)
            for match in pattern.iter_matches(document.text)
            if not any((document_index, start) in self._ignored_offsets for start, _, _ in match)
            for value in match
        }

    def _iter_part_candidates(self) -> Iterator[list[LinePart]]:
        """Yield the candidates for each part of the pattern, in order."""
        gap_columns = list(zip(*(line.gaps for line in self._lines), strict=True))
        yield list(map(LinePart, list_prefix_candidates(list(map(to_terms, gap_columns[0])))))
        slots = [slot for _, _, slot in self._lines[0].match]
        for column, slot in enumerate(slots):
            following_texts = gap_columns[column + 1]
            candidates = list_value_candidates([line.values[column] for line in self._lines], following_texts)
            yield [LinePart(terms, slot) for terms in candidates]
            list_gap_candidates = list_infix_candidates if column + 1 < len(slots) else list_suffix_candidates
            yield list(map(LinePart, list_gap_candidates(list(map(to_terms, following_texts)), candidates[0])))

    def fit_parts(self) -> Parts:
        """Minimise the errors by hill climbing, one part at a time."""
        candidate_lists = list(self._iter_part_candidates())
        parts = tuple(candidates[0] for candidates in candidate_lists)
        while self.count_errors(parts):
            variants = (
                _replace_part(parts, part_index, candidate)
                for part_index, candidates in enumerate(candidate_lists)
                for candidate in candidates
            )
            best = min(variants, key=self.count_errors)
            if self.count_errors(best) >= self.count_errors(parts):
                break
            parts = best
        return parts

    def generalise_parts(self, parts: Parts) -> Parts:
        """Generalise gaps to match unlabelled lines. A single value is identified only by its gaps, which stay."""
        if not self._texts or _count_values(parts) < 2:
            return parts
        for _ in range(_MAX_GENERALISATIONS):
            for variant in self._rank_generalisations(parts):
                if self.count_errors(variant) <= self.count_errors(parts) and self._is_safe(variant, parts):
                    parts = variant
                    break
            else:
                break
        return parts

    def _rank_generalisations(self, parts: Parts) -> list[Parts]:
        """Return the variants with one generalised gap that keep all matches, by the number of lines that they add."""
        matches = self._match_unlabelled(parts)
        full_patterns = [other for other in (parts, *self.iter_fallbacks(parts)) if len(other) == len(parts)]
        matched_lines = {match[0] for other in full_patterns for match in self._match_unlabelled(other)}
        variants = dict.fromkeys(
            _replace_part(parts, gap_index, LinePart(terms))
            for gap_index in range(0, len(parts), 2)
            for terms in iter_generalisations(parts[gap_index].terms)
            if gap_index or terms[:1] != (WILDCARD,)
        )
        gains = {}
        for variant in variants:
            variant_matches = self._match_unlabelled(variant)
            if variant_matches > matches and (gain := sum(match[0] not in matched_lines for match in variant_matches)):
                gains[variant] = gain
        return sorted(gains, key=gains.__getitem__, reverse=True)

    def iter_fallbacks(self, parts: Parts) -> Iterator[Parts]:
        """Yield patterns in which one typed value has another prefix, has another type, or is missing."""
        typed_indices = [
            part_index
            for part_index, part in enumerate(parts)
            if part.slot and part.terms not in ((WILDCARD,), (MULTILINE_WILDCARD,))
        ]
        for iter_variants in (_iter_prefix_variants, _iter_type_variants, _iter_omission_variants):
            for part_index in typed_indices:
                for variant in iter_variants(parts, part_index):
                    if self._is_safe(variant, parts):
                        yield variant
                        break

    def _is_safe(self, variant: Parts, parts: Parts) -> bool:
        """Return whether `variant` adds no false positive, and no line that the user reviewed and did not label."""
        if self._count_false_positives(variant) > self._count_false_positives(parts):
            return False
        return self._count_reviewed_matches(variant) <= self._count_reviewed_matches(parts)

    def _count_reviewed_matches(self, parts: Parts) -> int:
        pattern = LinePattern(parts)
        return sum(1 for text in self._texts for _ in pattern.iter_matches(text.reviewed))

    def _match_unlabelled(self, parts: Parts) -> set[tuple[object, ...]]:
        """Return a tuple for each match in the unlabelled texts: a key of its first line, and then its values."""
        pattern = LinePattern(parts)
        return {
            ((text_index, text.unlabelled.rfind("\n", 0, match[0][0])), *match)
            for text_index, text in enumerate(self._texts)
            for match in pattern.iter_matches(text.unlabelled)
        }


def _count_values(parts: Parts) -> int:
    return len(parts) // 2


def _replace_part(parts: Parts, part_index: int, part: LinePart) -> Parts:
    return *parts[:part_index], part, *parts[part_index + 1 :]


def _iter_prefix_variants(parts: Parts, part_index: int) -> Iterator[Parts]:
    """Drop the punctuation between a wildcard and a value with a distinctive shape, such as a phone number."""
    before = parts[part_index - 1].terms
    if len(parts[part_index].terms) > 1 and WILDCARD in before[:-1]:
        wildcard_end = before.index(WILDCARD) + 1
        if not any(map(is_word, before[wildcard_end:])):
            yield _replace_part(parts, part_index - 1, LinePart(before[:wildcard_end]))


def _iter_type_variants(parts: Parts, part_index: int) -> Iterator[Parts]:
    """Allow any text if a label or two other values identify the line, and an empty value between two separators."""
    before, (terms, slot), after = parts[part_index - 1].terms, parts[part_index], parts[part_index + 1].terms
    if _count_values(parts) >= 3 or any(is_word(term) for part in parts for term in part.terms):
        for term in (WILDCARD, NON_SPACE):
            if (term,) != terms:
                yield _replace_part(parts, part_index, LinePart((term,), slot))
    if before[-1:] == after[:1] and before[-1:] in ((";",), (",",), ("|",)):
        yield _replace_part(parts, part_index, LinePart((), slot))


def _iter_omission_variants(parts: Parts, part_index: int) -> Iterator[Parts]:
    """In a line of at least four values, omit one with its symbol and its unit, but with no other word."""
    before, after = parts[part_index - 1].terms, parts[part_index + 1].terms
    if (
        _count_values(parts) < 4
        or part_index == 1
        or any(map(is_word, before if WILDCARD in after else before + after))
    ):
        return
    prefix = before[: before.index(WILDCARD)] if WILDCARD in before else ()
    suffix = after[after.index(WILDCARD) + 1 :] if WILDCARD in after else after[-1:]
    if prefix[-1:] == suffix[:1] == (" ",):
        suffix = suffix[1:]
    yield *parts[: part_index - 1], LinePart((*prefix, WILDCARD, *suffix)), *parts[part_index + 2 :]


def _fit_finder(training_set: TrainingSet, join_values: bool) -> tuple[LineFinder, int]:
    """Return a finder with the patterns of the most slots first, and its error count on `training_set`."""
    lines_by_slots: dict[tuple[str, ...], list[_LabelledLine]] = defaultdict(list)
    separators = _find_list_separators(training_set)
    for line in _iter_labelled_lines(training_set, separators, join_values):
        lines_by_slots[tuple(slot for _, _, slot in line.match)].append(line)
    if len(lines_by_slots) > MAX_LINE_TYPES:
        raise InexpressibleError("lines", f"the lines have more than {MAX_LINE_TYPES} combinations of slots")
    if any(len(set(slots)) < len(slots) for slots in lines_by_slots):
        raise InexpressibleError("lines", "the items of a list slot have no common separator")
    error_count, patterns, fallbacks, earlier_lines = 0, [], list[LinePattern](), list[_LabelledLine]()
    for slots in sorted(lines_by_slots, key=len, reverse=True):
        fitter = _PatternFitter(training_set, lines_by_slots[slots], earlier_lines)
        parts = fitter.generalise_parts(fitter.fit_parts())
        error_count += fitter.count_errors(parts)
        earlier_lines += lines_by_slots[slots]
        patterns.append(LinePattern(parts))
        fallbacks += map(LinePattern, fitter.iter_fallbacks(parts))
    return LineFinder(tuple(patterns), tuple(fallbacks), separators), error_count


PROGRAM = FragmentProgram[LineFinder]


def fit(training_set: TrainingSet) -> FragmentProgram[LineFinder]:
    """For single-record documents, first try one pattern for each value, because the text between values varies."""
    for join_values in (True,) if training_set.is_multi_record else (False, True):
        finder, error_count = _fit_finder(training_set, join_values)
        if error_count <= _MAX_ERROR_RATE * sum(map(len, training_set.records)):
            return build_checked_program("lines", training_set, [finder])
    raise InexpressibleError("lines", "the text around the values differs too much between records")
