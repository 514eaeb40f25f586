"""Finding a wrapper's records on a page by its profile, without its program (Lerman and Minton 2000)."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice
from math import log
from statistics import fmean, median

from ...page.elements import compute_document_order, get_primary_class
from ...page.siblings import SiblingRun
from ...page.tokens import strip_whitespace
from ...records import Row
from ..example import get_values
from .candidate_scorer import CandidateScorer
from .column_scorer import CandidateColumn, ColumnScorer, ScoredCandidate
from .page_areas import is_peripheral
from .profile import Profile
from .wrapper_output import sample_evenly

_SAMPLED_REGION_COUNT = 6
_MAX_SAMPLED_DIVISIONS, _MAX_FITTED_DIVISIONS = 12, 4
_MAX_SAMPLE_SCORE_GAP = 0.5  # to the best division, beyond which a division is not fitted in full
_SCORE_TOLERANCE = 0.05
_MAX_COLUMNS_PER_SLOT = 6
_BEAM_WIDTH = 12
_MIN_TABLE_SCORE = 1.5
_MIN_COLUMN_SCORE = 1.7
"""A column with a lower mean score is no better than chance."""
_BASELINE_SCORE = 1.3
"""The score that some column has for any slot. It is subtracted, so that a slot takes no column from a better one."""
_ORDER_BONUS = 0.25
"""For a column in the profile's order relative to all others. It breaks ties between similar columns."""


@dataclass(frozen=True)
class DiscoveredTable:
    """Record regions, and a column for each slot that was found."""

    regions: Sequence[SiblingRun]
    columns: tuple[CandidateColumn, ...]
    score: float

    @cached_property
    def records(self) -> list[dict[str, list[ScoredCandidate]]]:
        """The cells by slot of each region that has a value of an unshared slot."""
        unshared_columns = [column for column in self.columns if not column.slot.is_shared]
        return [
            {column.slot.name: column.cells[region_index] for column in self.columns if region_index in column.cells}
            for region_index in sorted({region_index for column in unshared_columns for region_index in column.cells})
        ]

    @property
    def filled_regions(self) -> list[SiblingRun]:
        """The regions that have a value in most columns."""
        counts = Counter(region_index for column in self.columns for region_index in column.cells)
        return [region for index, region in enumerate(self.regions) if 2 * counts[index] > len(self.columns)]

    def is_plausible(self, slots: Sequence[CandidateScorer], min_score: float = _MIN_TABLE_SCORE) -> bool:
        """Return whether the mean score, weighted by fill rate, reaches `min_score`. A missing slot scores 0."""
        weighted_sum = sum(column.slot.fill_rate * column.mean_score for column in self.columns)
        return weighted_sum >= min_score * sum(slot.fill_rate for slot in slots)


class TableFinder:
    """Ranks the page's divisions into record regions in three stages: estimated, fitted on a sample, fitted in full."""

    def __init__(self, profile: Profile, slots: Sequence[CandidateScorer], scorer: ColumnScorer) -> None:
        self._profile, self._scorer = profile, scorer
        self._slots = [slot for slot in slots if not slot.is_shared]
        self._shared_slots = [slot for slot in slots if slot.is_shared]
        self._total_fill_rate = sum(slot.fill_rate for slot in self._slots)

    def find_table(self) -> DiscoveredTable | None:
        """Return the most probable records of the page."""
        if not self._slots:
            return None
        table = self._find_list_table() if self._profile.is_list else self._fit_columns([(self._scorer.page.root,)])
        if table is None or not table.filled_regions:
            return None
        heading_columns = (_find_heading_column(slot, table.regions, self._scorer) for slot in self._shared_slots)
        return replace(table, columns=(*table.columns, *filter(None, heading_columns)))

    def _find_list_table(self) -> DiscoveredTable | None:
        """A side list is a candidate only if the rows were in one, or if that is unknown and there is no other list."""
        divisions = list(filter(self._has_plausible_length, self._list_divisions()))
        if self._profile.is_peripheral:
            return self._find_best_table(divisions)
        main_divisions = [main_regions for regions in divisions if len(main_regions := _get_main_regions(regions)) > 1]
        table = self._find_best_table(main_divisions)
        if self._profile.is_peripheral is None and not (table and table.is_plausible(self._slots)):
            return self._find_best_table(divisions)
        return table

    def _find_best_table(self, divisions: Iterable[list[SiblingRun]]) -> DiscoveredTable | None:
        tables_by_score: dict[float, DiscoveredTable] = {}
        for regions in self._select_divisions(divisions):
            table = self._fit_columns(regions)
            tables_by_score.setdefault(self._score_table(table, len(regions)), table)
        if not tables_by_score:
            return None
        best_score = max(tables_by_score)
        best_regions = set(tables_by_score[best_score].filled_regions)
        supersets = [  # with about the same score and further rows, such as a featured one
            table
            for score, table in reversed(tables_by_score.items())
            if score > best_score - _SCORE_TOLERANCE and best_regions < set(table.filled_regions)
        ]
        return max(supersets, key=lambda table: len(table.filled_regions), default=tables_by_score[best_score])

    def _select_divisions(self, divisions: Iterable[list[SiblingRun]]) -> Iterable[list[SiblingRun]]:
        """Return the divisions that score best on a sample. Of those with equal score and size, return the first."""
        divisions = sorted(divisions, key=self._estimate_division_score, reverse=True)
        scored_divisions = []
        for regions in divisions[:_MAX_SAMPLED_DIVISIONS]:
            table = self._fit_columns(sample_evenly(regions, _SAMPLED_REGION_COUNT))
            scored_divisions.append((self._score_table(table, len(regions)), regions))
        scored_divisions.sort(key=lambda pair: -pair[0])
        selected: dict[tuple[float, int], list[SiblingRun]] = {}
        for score, regions in scored_divisions[:_MAX_FITTED_DIVISIONS]:
            if score > scored_divisions[0][0] - _MAX_SAMPLE_SCORE_GAP:
                selected.setdefault((round(score, 3), len(regions)), regions)
        return selected.values()

    def _list_divisions(self) -> Iterable[list[SiblingRun]]:
        """Of nested divisions with the same text lengths, return only the outermost."""
        divisions: dict[tuple[int, ...], list[SiblingRun]] = {}
        for regions in self._scorer.page.regions.iter_divisions():
            divisions.setdefault(tuple(map(self._get_text_length, regions)), regions)
        return divisions.values()

    def _get_text_length(self, region: SiblingRun) -> int:
        return sum(len(self._scorer.finder.get_text(element)) + len((element.tail or "").strip()) for element in region)

    @cached_property
    def _expected_text_length(self) -> float:
        text_slots = (slot for slot in self._slots if not slot.attribute)
        return 1 + sum(slot.fill_rate * slot.values_per_row * fmean(map(len, slot.values)) for slot in text_slots)

    def _has_plausible_length(self, regions: Sequence[SiblingRun]) -> bool:
        expected = self._expected_text_length
        return 0.15 * expected <= median(map(self._get_text_length, regions)) <= 30 * expected + 3000

    def _estimate_division_score(self, regions: Sequence[SiblingRun]) -> float:
        """A long region contains a plausible value by chance, so a deviation from the expected length is penalised."""
        sample = sample_evenly(regions, _SAMPLED_REGION_COUNT // 2)
        score_sum = sum(
            slot.fill_rate * self._scorer.estimate_region_score(slot, region)
            for slot in self._slots
            for region in sample
        )
        length_error = abs(log(median(map(self._get_text_length, regions)) / self._expected_text_length))
        return (
            score_sum / len(sample) / self._total_fill_rate + self._score_row_count(len(regions)) - 0.15 * length_error
        )

    def _score_table(self, table: DiscoveredTable, region_count: int) -> float:
        """`table` may be fitted on a sample of a division with `region_count` regions."""
        row_count = max(region_count * len(table.records) / len(table.regions), 1)
        return table.score / self._total_fill_rate + self._score_row_count(row_count)

    def _score_row_count(self, count: float) -> float:
        """The score grows with `count`, and falls beyond four times the profile's rows per page."""
        expected = max(self._profile.row_count / max(self._profile.page_count, 1), 10)
        return 0.3 * log(min(count, 1.5 * expected)) + 0.05 * log(count) - 0.2 * max(0, log(count / expected / 4))

    def _fit_columns(self, regions: Sequence[SiblingRun]) -> DiscoveredTable:
        """Assign non-overlapping columns to the slots by beam search."""
        beam: list[tuple[float, tuple[CandidateColumn, ...]]] = [(0.0, ())]
        for slot in self._slots:
            columns = _take_distinct_columns(filter(_is_plausible_column, self._scorer.rank_columns(slot, regions)))
            extensions = []
            for score, assigned in beam:
                for column in columns:
                    if not any(self._have_conflict(column, other) for other in assigned):
                        gain = (
                            column.score - _BASELINE_SCORE + _ORDER_BONUS * _compute_order_agreement(column, assigned)
                        )
                        extensions.append((score + slot.fill_rate * gain, (*assigned, column)))
            beam = sorted(extensions + beam, key=lambda pair: -pair[0])[:_BEAM_WIDTH]
        score, assigned = beam[0]
        return DiscoveredTable(regions, assigned, score)

    @cached_property
    def _nested_slot_pairs(self) -> set[frozenset[str]]:
        pairs = combinations(self._profile.slots, 2)
        return {frozenset(pair) for pair in pairs if _are_nested_slots(self._profile.samples, *pair)}

    def _have_conflict(self, column: CandidateColumn, other: CandidateColumn) -> bool:
        """Return whether the columns overlap or are equal in more than a third of their first common regions."""
        if frozenset((column.slot.name, other.slot.name)) in self._nested_slot_pairs:
            return False
        common_indices = [index for index in column.cells if index in other.cells][:_SAMPLED_REGION_COUNT]
        pairs = [(column.cells[index][0].candidate, other.cells[index][0].candidate) for index in common_indices]
        conflict_count = sum(
            left.overlaps(right) or (left.text == right.text and len(left.text) > 3) for left, right in pairs
        )
        return 3 * conflict_count > len(pairs)


def _get_main_regions(regions: Sequence[SiblingRun]) -> list[SiblingRun]:
    head_by_parent = {region[0].getparent(): region[0] for region in regions}
    main_parents = {parent for parent, head in head_by_parent.items() if not is_peripheral(head)}
    return [region for region in regions if region[0].getparent() in main_parents]


def _is_plausible_column(column: CandidateColumn) -> bool:
    is_sparse = column.slot.fill_rate >= 0.9 and 3 * len(column.cells) < column.region_count
    return column.mean_score >= _MIN_COLUMN_SCORE + 1.5 * is_sparse and not column.is_boilerplate


def _take_distinct_columns(columns: Iterable[CandidateColumn]) -> list[CandidateColumn]:
    distinct: dict[Hashable, CandidateColumn] = {}
    for column in columns:
        distinct.setdefault(tuple(cell[0].candidate for cell in column.cells.values()), column)
        if len(distinct) == _MAX_COLUMNS_PER_SLOT:
            break
    return list(distinct.values())


def _compute_order_agreement(column: CandidateColumn, earlier_columns: Sequence[CandidateColumn]) -> float:
    """Return how often `column` follows `earlier_columns` in its first three regions, from 0 to 1."""
    is_in_order = [
        other.cells[region_index][0].position <= cell[0].position
        for other in earlier_columns
        for region_index, cell in islice(column.cells.items(), 3)
        if region_index in other.cells
    ]
    return fmean(is_in_order) if is_in_order else 1.0


def _are_nested_slots(rows: Sequence[Row], slot: str, other_slot: str) -> bool:
    """Return whether, in most `rows`, one slot's value equals the other's or is a substring of over 3 characters."""
    pairs = [
        sorted((strip_whitespace(value), strip_whitespace(other_value)), key=len)
        for row in rows
        for value in get_values(row.get(slot))[:1]
        for other_value in get_values(row.get(other_slot))[:1]
    ]
    nested_count = sum(shorter == longer or (len(shorter) > 3 and shorter in longer) for shorter, longer in pairs)
    return 2 * nested_count > len(pairs)


def _find_heading_column(
    slot: CandidateScorer, regions: Sequence[SiblingRun], scorer: ColumnScorer
) -> CandidateColumn | None:
    """Find the best group of similar candidates outside `regions`. Each region takes the last one before it."""
    root = scorer.page.root
    order = compute_document_order(root)
    excluded = {descendant for region in regions for element in region for descendant in element.iter()}
    excluded.update(ancestor for region in regions for ancestor in region[0].iterancestors())
    groups: dict[Hashable, list[ScoredCandidate]] = defaultdict(list)
    for split_key, entry in scorer.iter_scored_candidates(slot, (root,)):
        element = entry.candidate.element
        if element not in excluded:
            groups[split_key, str(element.tag), get_primary_class(element), entry.candidate.is_whole_element].append(
                entry
            )
    columns = []
    for headings in groups.values():
        headings.sort(key=lambda entry: order[entry.candidate.element])
        positions = [order[entry.candidate.element] for entry in headings]
        preceding_counts = [bisect_left(positions, order[region[0]]) for region in regions]
        used_heading_count = len(set(preceding_counts) - {0})
        if 2 * used_heading_count > len(headings):
            cells = {index: [headings[count - 1]] for index, count in enumerate(preceding_counts) if count}
            columns.append(CandidateColumn(slot, cells, len(regions)))
    return max(columns, key=lambda column: column.score, default=None)
