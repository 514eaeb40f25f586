"""Formats a wrapper's evaluation as rows and as messages."""

from collections.abc import Iterator
from typing import Any

from ...extraction.records import Row
from ...extraction.wrappers.evaluation import Disagreement, Evaluation
from ..display import format_count
from ..io.cells import format_cell, truncate_text
from ..io.labels import Labels

WHOLE_RECORDS = "(whole records)"
DISAGREEMENT_COLUMNS = ("page", "slot", "expected", "found")

_MAX_DISAGREEMENT_LINES = 5
_MAX_QUOTE_LENGTH = 70


def build_score_rows(result: Evaluation) -> list[Row]:
    return [
        {"slot": slot, "precision": round(score.precision, 3), "recall": round(score.recall, 3)}
        | {"f1": round(score.f1, 3), "right": score.correct, "found": score.found, "expected": score.expected}
        for slot, score in (*result.slots.items(), (WHOLE_RECORDS, result.records))
    ]


def build_disagreement_rows(result: Evaluation, labels: Labels) -> Iterator[Row]:
    for item in result.disagreements:
        values = labels.pages[item.example].page, item.slot or WHOLE_RECORDS, item.expected, item.found
        yield dict(zip(DISAGREEMENT_COLUMNS, values, strict=True))


def describe_disagreements(result: Evaluation, labels: Labels) -> Iterator[str]:
    for item in result.disagreements[:_MAX_DISAGREEMENT_LINES]:
        yield f"{labels.pages[item.example].page}: {_describe_disagreement(item)}"
    if (remaining_count := len(result.disagreements) - _MAX_DISAGREEMENT_LINES) > 0:
        yield f"… and {remaining_count:,} more; `mia evaluate --disagreements` lists them all."


def describe_training_score(result: Evaluation, labels: Labels) -> Iterator[str]:
    """Describe the score of a new wrapper on the pages that it was learned from."""
    records = result.records
    unlabelled_note = f", and finds {result.unlabelled:,} more" if result.unlabelled else ""
    expected_count = format_count(records.expected, "record")
    yield f"On these pages it gets {records.correct:,} of {expected_count} right{unlabelled_note}."
    yield from describe_disagreements(result, labels)


def _describe_disagreement(item: Disagreement) -> str:
    if item.slot is not None:
        return f"{item.slot}: expected {quote_value(item.expected)}, found {quote_value(item.found)}"
    return (
        f"missed {quote_value(item.expected)}" if item.found is None else f"has no label for {quote_value(item.found)}"
    )


def quote_value(value: Any) -> str:
    text = format_cell(list(value.values()) if isinstance(value, dict) else value)
    return f'"{truncate_text(text, _MAX_QUOTE_LENGTH)}"' if text else "nothing"
