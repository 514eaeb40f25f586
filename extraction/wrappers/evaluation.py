"""Compares extracted records with labelled ones: precision, recall, F1 and a list of the differences.

The comparison ignores whitespace, the order of records and the order of a list's values.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..page import Page
from ..records import Row
from .example import Example, Program
from .slot_types import SlotType

type SlotValue = tuple[str, str]
"""A slot and one of its values, without whitespace."""
type RecordPair = tuple[Row | None, Row | None]
"""A labelled record and the extracted record that corresponds to it."""

_MAX_CANDIDATES = 50  # a value that more records share does not identify a record


class TypedExtractor(Protocol):
    """The part of `Wrapper` that `evaluate` uses."""

    @property
    def slots(self) -> Iterable[str]: ...

    @property
    def types(self) -> Mapping[str, SlotType]: ...

    def extract(self, page: Page) -> list[Row]: ...


@dataclass(frozen=True)
class Score:
    correct: int = 0
    found: int = 0
    expected: int = 0

    def __add__(self, other: Score) -> Score:
        return Score(self.correct + other.correct, self.found + other.found, self.expected + other.expected)

    @property
    def precision(self) -> float:
        return self.correct / self.found if self.found else float(not self.expected)

    @property
    def recall(self) -> float:
        return self.correct / self.expected if self.expected else 1.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.found + self.expected) if self.found + self.expected else 1.0


@dataclass(frozen=True)
class Disagreement:
    example: int
    """The index of the example."""
    slot: str | None
    """None if a whole record is missing or has no label."""
    expected: Any
    found: Any


@dataclass(frozen=True)
class Evaluation:
    records: Score
    """A record is correct if all its slots are."""
    slots: Mapping[str, Score]
    disagreements: tuple[Disagreement, ...]
    unlabelled: int
    """The number of further records that were extracted from examples with `complete=False`."""


def evaluate(wrapper: TypedExtractor, examples: Iterable[Example]) -> Evaluation:
    """Score `wrapper` on `examples`. Further records on a page with `complete=False` are counted, but not scored."""
    return _evaluate_extraction(wrapper.extract, wrapper.slots, wrapper.types, examples)


def evaluate_program(program: Program, slots: Iterable[str], examples: Iterable[Example]) -> Evaluation:
    """Score `program`, whose values are all strings, in the same way as `evaluate`."""
    return _evaluate_extraction(program.extract_rows, slots, {}, examples)


def _evaluate_extraction(
    extract_rows: Callable[[Page], list[Row]],
    slots: Iterable[str],
    types: Mapping[str, SlotType],
    examples: Iterable[Example],
) -> Evaluation:
    record_score = Score()
    slot_scores = defaultdict(Score, dict.fromkeys(slots, Score()))
    disagreements: list[Disagreement] = []
    unlabelled_count = 0
    for example_index, example in enumerate(examples):
        rows = extract_rows(example.page)
        pairs = _pair_records(_convert_labels(example, types, rows), rows)
        scored_pairs = pairs if example.complete else _select_labelled_values(pairs)
        unlabelled_count += len(pairs) - len(scored_pairs)
        for label, row in scored_pairs:
            differences = list(_iter_disagreements(example_index, label, row))
            record_score += Score(not differences, row is not None, label is not None)
            disagreements += differences
        for slot, score in _compute_slot_scores(scored_pairs).items():
            slot_scores[slot] += score
    return Evaluation(record_score, dict(slot_scores), tuple(disagreements), unlabelled_count)


def _select_labelled_values(pairs: Sequence[RecordPair]) -> list[RecordPair]:
    """A partial example states nothing about its other records, nor about a slot that a record leaves blank."""
    return [
        (label, row and {slot: filler for slot, filler in row.items() if _normalize_values(label.get(slot))})
        for label, row in pairs
        if label is not None
    ]


def _convert_labels(example: Example, types: Mapping[str, SlotType], rows: Sequence[Row]) -> list[Row]:
    """Convert the labels of `example` to the form of the extracted `rows`: absolute links and typed values."""
    extracted = {slot_value for row in rows for slot_value in _get_slot_values(row)}

    def convert_value(slot: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [convert_value(slot, item) for item in value]
        if not isinstance(value, str) or extracted.issuperset(_get_slot_values({slot: value})):
            return value
        if slot in types:
            parsed = types[slot].parse_value(value)
            return value if parsed is None else parsed
        url = example.page.resolve_url(value)
        return url if (slot, url) in extracted else value

    return [{slot: convert_value(slot, value) for slot, value in label.items()} for label in example.records]


def _normalize_values(filler: Any) -> list[str]:
    values = filler if isinstance(filler, list | tuple) else [filler]
    return sorted(filter(None, (_normalize_value(value) for value in values if value is not None)))


def _normalize_value(value: Any) -> str:
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return "".join(unicodedata.normalize("NFC", text).split())


def _get_slot_values(row: Row) -> tuple[SlotValue, ...]:
    return tuple(sorted((slot, value) for slot, filler in row.items() for value in _normalize_values(filler)))


def _pair_records(labels: Sequence[Row], rows: Sequence[Row]) -> list[RecordPair]:
    """Pair equal records first, then each other label with the unpaired row that shares the most values with it."""
    labels = list(filter(_get_slot_values, labels))
    unpaired = dict(enumerate(filter(_get_slot_values, rows)))
    indexes_by_content: dict[tuple[SlotValue, ...], list[int]] = defaultdict(list)
    for index in reversed(unpaired):
        indexes_by_content[_get_slot_values(unpaired[index])].append(index)
    equal_rows = []
    for label in labels:
        indexes = indexes_by_content[_get_slot_values(label)]
        equal_rows.append(unpaired.pop(indexes.pop()) if indexes else None)
    indexes_by_value: dict[SlotValue, list[int]] = defaultdict(list)
    for index, row in unpaired.items():
        for slot_value in _get_slot_values(row):
            indexes_by_value[slot_value].append(index)
    pairs: list[RecordPair] = [
        (label, equal_row or _pop_nearest_record(label, indexes_by_value, unpaired))
        for label, equal_row in zip(labels, equal_rows, strict=True)
    ]
    return pairs + [(None, row) for row in unpaired.values()]


def _pop_nearest_record(
    label: Row, indexes_by_value: Mapping[SlotValue, list[int]], unpaired: dict[int, Row]
) -> Row | None:
    """Remove and return the row of `unpaired` that shares the most values with `label`. Earlier slots break ties."""
    votes = Counter[int]()
    for slot, filler in label.items():
        for value in _normalize_values(filler):
            if len(indexes := indexes_by_value[slot, value]) <= _MAX_CANDIDATES:
                votes.update(index for index in indexes if index in unpaired)
    return unpaired.pop(votes.most_common(1)[0][0]) if votes else None


def _iter_disagreements(example_index: int, label: Row | None, row: Row | None) -> Iterator[Disagreement]:
    if label is None or row is None:
        yield Disagreement(example_index, None, label, row)
        return
    for slot in label | row:
        if _normalize_values(label.get(slot)) != _normalize_values(row.get(slot)):
            yield Disagreement(example_index, slot, label.get(slot), row.get(slot))


def _compute_slot_scores(pairs: Sequence[RecordPair]) -> dict[str, Score]:
    """Score each slot. A value is correct only in the row that is paired with its label."""
    scores: dict[str, Score] = defaultdict(Score)
    for label, row in pairs:
        label, row = label or {}, row or {}
        for slot in label | row:
            expected, found = Counter(_normalize_values(label.get(slot))), Counter(_normalize_values(row.get(slot)))
            scores[slot] += Score((expected & found).total(), found.total(), expected.total())
    return scores
