"""Names the one unlabelled row of a partial example whose label would remove the most doubt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..page.siblings import SiblingRun
from ..page.tokens import strip_whitespace
from ..records import Row
from .example import Example, get_slot_values, get_values
from .maintenance.candidate_scorer import CandidateScorer, create_scorers
from .maintenance.column_scorer import ColumnScorer
from .maintenance.coverage import find_doubtful_rows, find_missed_rows
from .maintenance.value_statistics import ValueStatistics
from .maintenance.wrapper_output import WrapperOutput, collect_slot_values, quote_truncated, sample_evenly
from .wrapper import Wrapper

_MAX_EXAMINED_ROWS = 60
_MIN_FORMAT_SIMILARITY = 0.4  # of a value to the examples of its slot
_MIN_MISSED_SCORE_RATIO = 0.7  # of an unextracted text's score to that of a typical value
_MAX_TEXT_LENGTH = 200


class RowSuggestion(NamedTuple):
    example: int
    """The index of the example whose page has the row."""
    row: int | None
    """The index among the extracted rows, or None for a row that was left out."""
    text: str
    reason: str


class _Doubt(NamedTuple):
    key: tuple[str, str]
    """Rows with the same key are probably corrected by one label."""
    suggestion: RowSuggestion


def suggest_row(wrapper: Wrapper, examples: Sequence[Example]) -> RowSuggestion | None:
    """Return the row whose doubts the most other rows share, or None if no unlabelled row is in doubt."""
    slots = create_scorers(wrapper.profile)
    labels = [record for example in examples for record in example.records]
    doubts = [
        doubt
        for index, example in enumerate(examples)
        if slots and not example.complete
        for doubt in _iter_doubts(wrapper, slots, labels, index, example)
    ]
    key_counts, scores = Counter(doubt.key for doubt in doubts), Counter[str]()
    for doubt in doubts:
        scores[doubt.suggestion.text] += key_counts[doubt.key]
    return max((doubt.suggestion for doubt in doubts), key=lambda suggestion: scores[suggestion.text], default=None)


def describe_suggestion(suggestion: RowSuggestion) -> str:
    return f"The row most worth labelling is {quote_truncated(suggestion.text)}: {suggestion.reason}."


def _iter_doubts(
    wrapper: Wrapper, slots: Sequence[CandidateScorer], labels: Sequence[Row], example_index: int, example: Example
) -> Iterator[_Doubt]:
    output = WrapperOutput(wrapper.program, example.page, wrapper.profile.plain_text)

    def create_suggestion(row_index: int | None, region: SiblingRun, reason: str) -> RowSuggestion:
        text = " ".join(map(output.finder.get_text, region))[:_MAX_TEXT_LENGTH]
        return RowSuggestion(example_index, row_index, text, reason)

    excluded_row_keys = wrapper.profile.excluded_row_keys if example.rejected else ()
    missed_rows = find_missed_rows(output, slots, excluded_row_keys)
    for element in missed_rows + find_doubtful_rows(output, slots, excluded_row_keys, missed_rows):
        yield _Doubt(("", "left out"), create_suggestion(None, (element,), "it looks like a record and was left out"))
    scorer = ColumnScorer(output.finder, is_strict=True)
    statistics = {slot.name: ValueStatistics(collect_slot_values(labels, slot.name)) for slot in slots}
    label_values = [set(_get_compact_values(label)) for label in example.records]
    for row_index, region in sample_evenly(list(output.regions.items()), _MAX_EXAMINED_ROWS):
        row = output.rows[row_index]
        if any(values.issubset(_get_compact_values(row)) for values in label_values):
            continue
        for slot in slots:
            values = get_values(row.get(slot.name))
            if not values and (text := _find_missed_value(slot, row, region, scorer)):
                reason = f"{slot.name!r} is empty, though the row shows {quote_truncated(text)}"
                yield _Doubt((slot.name, "empty"), create_suggestion(row_index, region, reason))
            elif values and _is_atypical(values[0], statistics[slot.name]):
                reason = f"{slot.name!r} reads {quote_truncated(values[0])}, which is unlike the examples"
                yield _Doubt((slot.name, "atypical"), create_suggestion(row_index, region, reason))


def _is_atypical(value: str, statistics: ValueStatistics) -> bool:
    return bool(statistics.distinct_values) and statistics.compute_format_similarity(value) < _MIN_FORMAT_SIMILARITY


def _get_compact_values(row: Row) -> list[str]:
    return [strip_whitespace(value) for _, value in get_slot_values(row)]


def _find_missed_value(slot: CandidateScorer, row: Row, region: SiblingRun, scorer: ColumnScorer) -> str | None:
    """Return a text of `region` that scores like a value of `slot` and belongs to no other slot."""
    other_values = _get_compact_values(row)
    for entry in scorer.rank_candidates(slot, region):
        if entry.score < _MIN_MISSED_SCORE_RATIO * slot.typical_score:
            break
        text = strip_whitespace(entry.candidate.text)
        if not any(text in value or value in text for value in other_values):
            return entry.candidate.text
    return None
