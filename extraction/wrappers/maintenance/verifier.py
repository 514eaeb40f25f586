"""Wrapper verification (Kushmerick 1999): comparing a wrapper's output on a page with its profile.

Content changes too, so atypical values alone make a slot only suspect. A suspect slot fails if the page has other
candidates with a clearly higher score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from ....config.errors import MiaError
from ...diagnostics import diagnose_empty_page
from ...page import Page
from ...page.parser import Element
from ...page.siblings import SiblingRun
from ...page.tokens import strip_whitespace
from ...records import Row
from ..example import Program, get_slot_values
from ..slot_types import SlotType
from .candidate_scorer import CandidateScorer, create_scorers
from .candidates import ValueCandidate
from .column_scorer import ColumnScorer
from .coverage import find_doubtful_rows, find_missed_rows, has_no_results_message
from .discovery import TableFinder
from .page_areas import are_peripheral
from .profile import Profile
from .wrapper_output import (
    WrapperOutput,
    collect_slot_values,
    count_filled_rows,
    get_row_key,
    quote_truncated,
    sample_evenly,
)

_SAMPLED_VALUE_COUNT, _SWAP_TEST_VALUE_COUNT = 8, 4  # of each slot
_SAMPLED_ROW_COUNT = 6
_MAX_COMPARED_COLUMNS = 6
_MAX_ROW_TEXT_LENGTH = 200
_MAX_MISSED_ROW_RATE = 0.05  # up to which a single missed row is reported without failing the check
_FULL_FILL_RATE = 0.9
_MIN_SWAP_GAIN = 0.25
_TYPICAL_SIMILARITY, _SUSPECT_SIMILARITY, _ANOMALOUS_SIMILARITY = 0.85, 0.62, 0.42
"""Thresholds on the format similarity of a slot's values."""
_MIN_SCORE_MARGIN = 0.6
"""By which other candidates must exceed the extracted ones for a slot to fail."""
_MIN_PRESENCE_SCORE = 2.4
"""From this score on, an unextracted candidate counts as a value that is present on the page."""
PERIPHERAL_ROWS_REASON = "its rows are all in a side list, such as an <aside>, and used to be in the main content"
_UNAVAILABLE_REASONS = {
    "bot wall": "the page is a bot wall",
    "needs scripts": "the page needs scripts to show its content",
}


@dataclass(frozen=True)
class Verdict:
    """The result of `Wrapper.check`."""

    reasons: tuple[str, ...] = ()
    """One sentence for each error. An error in one slot names the slot."""
    rows: list[Row] = field(default_factory=list, repr=False)
    """The result of `Wrapper.extract`. It is reliable only if `ok` is true."""
    fill: Mapping[str, float] = field(default_factory=dict)
    """For each slot, the fraction of `rows` in which it has a value."""
    left_out: tuple[str, ...] = ()
    """The truncated text of each row that resembles a record and was not extracted."""
    spoiled: tuple[str, ...] = ()
    """The slots that `reasons` name."""

    @property
    def ok(self) -> bool:
        return not self.reasons

    def __bool__(self) -> bool:
        return self.ok


class RepairError(MiaError):
    """The wrapper's records cannot be identified on the pages reliably enough to learn new rules."""


class Verifier:
    def __init__(self, program: Program, profile: Profile, types: Mapping[str, SlotType]) -> None:
        self.program, self.profile, self.types = program, profile, types
        self.slots = create_scorers(profile)

    def check_page(self, page: Page) -> Verdict:
        return self.check_output(self.run_program(page))

    def run_program(self, page: Page) -> WrapperOutput:
        return WrapperOutput(self.program, page, self.profile.plain_text)

    def check_output(self, output: WrapperOutput) -> Verdict:
        rows, check = output.rows, _OutputCheck(self, output)
        if not rows:
            reason = check.find_empty_output_error()
            return Verdict((reason,)) if reason else Verdict()
        fill_rates = {name: count_filled_rows(rows, name) / len(rows) for name in self.profile.slots}
        errors = {
            slot.name: error for slot in self.slots if (error := check.find_slot_error(slot, fill_rates[slot.name]))
        }
        reasons = [f"slot {name!r}: {error}" for name, error in errors.items()]
        missed_rows = check.find_missed_rows()
        missed_texts = _get_row_texts(output, missed_rows)
        if len(missed_texts) > min(1, _MAX_MISSED_ROW_RATE * (len(rows) + 1)):
            reasons.append(_describe_missed_rows(len(rows), missed_texts))
        if self.profile.is_list and self.slots:
            doubtful_rows = find_doubtful_rows(output, self.slots, self.profile.excluded_row_keys, missed_rows)
            missed_texts += _get_row_texts(output, doubtful_rows)
            if self.profile.is_peripheral is False and are_peripheral(output.heads):
                reasons.append(PERIPHERAL_ROWS_REASON)
        if reasons and (unavailable_reason := get_unavailable_reason(output.page)):
            reasons = [unavailable_reason]
        return Verdict(tuple(reasons), rows, fill_rates, missed_texts, tuple(errors))


def _get_row_texts(output: WrapperOutput, rows: Sequence[Element]) -> tuple[str, ...]:
    return tuple(output.finder.get_text(row)[:_MAX_ROW_TEXT_LENGTH] for row in rows)


def _describe_missed_rows(row_count: int, missed_texts: Sequence[str]) -> str:
    missed = f"{len(missed_texts)} more look like records" if len(missed_texts) > 1 else "1 more looks like a record"
    return f"rows are left out: it read {row_count}, and {missed}, such as {quote_truncated(missed_texts[0])}"


def get_unavailable_reason(page: Page) -> str | None:
    """Return a reason if `page` is a bot challenge or requires JavaScript."""
    return _UNAVAILABLE_REASONS.get(diagnose_empty_page(page))


class _OutputCheck:
    """The tests on one page. The search for better candidates is slow, and runs only for a suspect slot."""

    def __init__(self, verifier: Verifier, output: WrapperOutput) -> None:
        self._profile, self._slots, self._types = verifier.profile, verifier.slots, verifier.types
        self._output, self._scorer = output, ColumnScorer(output.finder, is_strict=True)
        self._values = {
            slot.name: sample_evenly(output.get_values(slot.name), _SAMPLED_VALUE_COUNT) for slot in self._slots
        }

    def find_empty_output_error(self) -> str | None:
        page = self._output.page
        if unavailable_reason := get_unavailable_reason(page):
            return unavailable_reason
        if not has_no_results_message(page, self._profile):
            return "it found no records, and the page does not say that there are none"
        if self._discover_regions():
            return "it found no records, though the page has rows that look like them"
        return None

    def _discover_regions(self) -> list[SiblingRun]:
        table = TableFinder(self._profile, self._slots, self._scorer).find_table()
        return table.filled_regions if table and table.is_plausible(self._slots, _MIN_PRESENCE_SCORE) else []

    def find_missed_rows(self) -> list[Element]:
        """Search the peers of the extracted rows, and the whole page if there are unusually few rows."""
        output, profile = self._output, self._profile
        if not profile.is_list or not self._slots:
            return []
        rows = find_missed_rows(output, self._slots, profile.excluded_row_keys)
        if not rows and len(output.rows) <= min(2, profile.row_count / profile.page_count / 2):
            rows = [
                region[0]
                for region in self._discover_regions()
                if output.row_counts.keys().isdisjoint(region)
                and get_row_key(region[0]) not in profile.excluded_row_keys
            ]
        return rows

    def find_slot_error(self, slot: CandidateScorer, fill_rate: float) -> str | None:
        if error := self._find_fill_error(slot, fill_rate):
            return error
        values = self._values[slot.name]
        if values and (error := self._find_value_error(slot, values)):
            return f"it reads {quote_truncated(values[0])}, {error}"
        return None

    def _find_fill_error(self, slot: CandidateScorer, fill_rate: float) -> str | None:
        row_count, was_always_filled = len(self._output.rows), slot.fill_rate >= _FULL_FILL_RATE
        has_vanished = not fill_rate and (slot.is_required or row_count * slot.fill_rate >= 2)
        has_dropped = was_always_filled and fill_rate < _FULL_FILL_RATE * slot.fill_rate
        if not (has_vanished or has_dropped):
            return None
        empty_count = round(row_count * (1 - fill_rate))
        message = f"it is empty in {empty_count} of {row_count} rows" if row_count > 1 else "it is empty"
        if not slot.is_shared and (missed_value := self._find_missed_value(slot)):
            return f"{message}, though the page shows {quote_truncated(missed_value)}"
        has_enough_rows = min(row_count, 5) * min(self._profile.row_count, 10) >= 9
        if was_always_filled and fill_rate <= 0.1 and has_enough_rows:
            return f"{message}, and used to be filled in {slot.fill_rate:.0%}"
        empty_slot_count = sum(not self._values[other.name] for other in self._slots if other.is_required)
        return message if not fill_rate and 2 * empty_slot_count >= len(self._slots) else None

    def _find_missed_value(self, slot: CandidateScorer) -> str | None:
        """Return a candidate that scores about as high as the slot's values, in a row where the slot is empty."""
        min_score = max(_MIN_PRESENCE_SCORE, 0.65 * slot.typical_score, self._score_extracted(slot) - _MIN_SCORE_MARGIN)
        empty_rows = [(row, region) for row, region in self._rows_with_regions if not row.get(slot.name)]
        for row, region in sample_evenly(empty_rows, _SAMPLED_ROW_COUNT):
            other_values = [strip_whitespace(value) for _, value in get_slot_values(row)]
            for entry in self._scorer.rank_candidates(slot, region):
                if entry.score < min_score:
                    break
                text = strip_whitespace(entry.candidate.text)
                if not any(text in value or (value in text and len(value) > 3) for value in other_values):
                    return entry.candidate.text
        return None

    def _find_value_error(self, slot: CandidateScorer, values: list[str]) -> str | None:
        """Return a clause that describes what is wrong with `values`."""
        slot_type = self._types.get(slot.name)
        has_enough_values = len(values) > 2 or slot.filled_count > 2
        if slot_type and has_enough_values and all(slot_type.parse_value(value) is None for value in values):
            return f"which is no {slot_type.kind}"
        similarities = list(map(slot.statistics.compute_format_similarity, values))
        similarity = fmean(similarities)
        if similarity < _TYPICAL_SIMILARITY and (other := self._find_swapped_slot(slot)):
            return f"which looks like {other.name!r}"
        is_constant = len(values) > 3 and len(set(values)) == 1 and slot.distinct_ratio > 0.7 and len(slot.values) > 3
        is_suspect = not slot.is_shared and (is_constant or self._is_suspect(slot, similarity))
        if is_suspect and (better_value := self._find_better_value(slot)):
            return f"where {quote_truncated(better_value)} fits better"
        min_similarity = _ANOMALOUS_SIMILARITY if min(len(values), len(slot.values)) > 2 else _ANOMALOUS_SIMILARITY / 2
        is_anomalous = similarity < min_similarity and max(similarities) < _SUSPECT_SIMILARITY
        if is_anomalous or (is_constant and similarity < _SUSPECT_SIMILARITY):
            return f"unlike earlier values such as {quote_truncated(slot.values[0])}"
        return None

    def _is_suspect(self, slot: CandidateScorer, similarity: float) -> bool:
        """Any values are suspect under another label. Atypical ones are less suspect in the known text context."""
        if not slot.label_features and similarity >= _SUSPECT_SIMILARITY:
            return False
        feature_sets = list(map(self._scorer.get_features, self._output.sample_candidates(slot.name, 2)))
        if slot.label_features and all(map(slot.label_features.isdisjoint, feature_sets)):
            return True
        has_known_context = any(slot.score_text_context(features) > 0.6 for features in feature_sets)
        return similarity < _SUSPECT_SIMILARITY - 0.1 * has_known_context

    def _find_swapped_slot(self, slot: CandidateScorer) -> CandidateScorer | None:
        min_gain = _MIN_SWAP_GAIN if len(self._output.rows) > 2 else 1.5 * _MIN_SWAP_GAIN
        for other in self._slots:
            if other is slot or not self._values[other.name]:
                continue
            gain = self._compute_swap_gain(slot, other)
            if 3 * gain > min_gain:
                other_gain = self._compute_swap_gain(other, slot)
                if min((gain + other_gain) / 2, 3 * other_gain) > min_gain and not slot.has_same_domain(other):
                    return other
        return None

    def _compute_swap_gain(self, slot: CandidateScorer, other: CandidateScorer) -> float:
        """Return how much higher `slot` scores the extracted values of `other` than its own."""
        other_scores = list(map(slot.score_value, self._values[other.name][:_SWAP_TEST_VALUE_COUNT]))
        own_scores = list(map(slot.score_value, self._values[slot.name][:_SWAP_TEST_VALUE_COUNT]))
        return fmean(other_scores) - fmean(own_scores)

    def _find_better_value(self, slot: CandidateScorer) -> str | None:
        """Return a value of another column that scores clearly higher than the extracted values."""
        sample = sample_evenly(self._rows_with_regions, _SAMPLED_ROW_COUNT)
        if not sample:
            return None
        min_score = self._score_extracted(slot) + _MIN_SCORE_MARGIN
        extracted_values = collect_slot_values((row for row, _ in sample), slot.name)
        for column in self._scorer.rank_columns(slot, [region for _, region in sample])[:_MAX_COMPARED_COLUMNS]:
            candidates = [cell[0].candidate for cell in column.cells.values()]
            texts = list(map(self._scorer.get_value, candidates))
            is_other_column = 2 * sum(any(value in text for value in extracted_values) for text in texts) < len(texts)
            if is_other_column and 2 * len(texts) > len(sample) and self._score_as_new(slot, candidates) >= min_score:
                return texts[0]
        return None

    def _score_extracted(self, slot: CandidateScorer) -> float:
        return self._score_as_new(slot, self._output.sample_candidates(slot.name, _SAMPLED_ROW_COUNT))

    def _score_as_new(self, slot: CandidateScorer, candidates: Sequence[ValueCandidate]) -> float:
        """Return the mean score of `candidates` without the bonus for known content, which may occur anywhere."""
        scorer = self._scorer
        scores = [
            scorer.score_candidate(slot, candidate) - slot.score_known_content(scorer.get_value(candidate))
            for candidate in candidates
        ]
        return fmean(scores) if scores else 0

    @cached_property
    def _rows_with_regions(self) -> list[tuple[Row, SiblingRun]]:
        output = self._output
        if not self._profile.is_list:
            return [(output.rows[0], (output.page.root,))]
        return [(output.rows[row_index], region) for row_index, region in output.regions.items()]
