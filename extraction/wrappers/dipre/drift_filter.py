"""The filter against semantic drift: one wrong record can give a wrong pattern, and that many wrong records."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from ...records import Row
from ..maintenance.wrapper_output import collect_slot_values
from .occurrences import RecordKey, make_record_key, make_value_key

MIN_SUPPORT = 2
"""The number of known records that a pattern needs, as in Brin's paper."""
MIN_AGREEMENT = 0.8
MIN_CONFIDENCE = 0.5

_DIGIT_RATIO_TOLERANCE = 0.35
_MAX_LENGTH_FACTOR = 4


@dataclass(frozen=True)
class ValueProfile:
    """The digit ratio and the length of each value of one slot. Two or three seeds support no finer model."""

    digit_ratios: tuple[float, ...]
    lengths: tuple[int, ...]

    @classmethod
    def from_values(cls, values: Sequence[str]) -> ValueProfile:
        texts = [make_value_key(value) or value for value in values]
        return cls(tuple(sum(map(str.isdigit, text)) / len(text) for text in texts), tuple(map(len, texts)))

    def accepts_values(self, values: Sequence[str]) -> bool:
        """Whether at least a third of `values` are within the tolerances of this profile."""
        other = ValueProfile.from_values(values)
        return 3 * sum(map(self._is_in_range, other.digit_ratios, other.lengths, strict=True)) >= len(values)

    def _is_in_range(self, digit_ratio: float, length: int) -> bool:
        min_ratio, max_ratio = min(self.digit_ratios), max(self.digit_ratios)
        return (
            min(self.lengths) / _MAX_LENGTH_FACTOR <= length <= max(self.lengths) * _MAX_LENGTH_FACTOR
            and min_ratio - _DIGIT_RATIO_TOLERANCE <= digit_ratio <= max_ratio + _DIGIT_RATIO_TOLERANCE
        )


@dataclass(frozen=True)
class KnownRecord:
    row: Row
    confidence: float = 1.0
    round: int = 0
    """The round in which it was found; 0 for a seed."""
    page: int | None = None
    """The index of the page on which it was found."""


class RecordSet:
    """The records known so far. The value profiles come from the seeds alone, so they cannot drift."""

    def __init__(self, seeds: Sequence[Row]) -> None:
        self.records: dict[RecordKey, KnownRecord] = {}
        self._value_keys_by_slot: dict[str, set[str]] = defaultdict(set)
        self._profiles = {slot: ValueProfile.from_values(collect_slot_values(seeds, slot)) for slot in seeds[0]}
        for row in seeds:
            self.add_record(KnownRecord(row))

    def add_record(self, record: KnownRecord) -> bool:
        """Add `record` unless an equal one is known, and return whether it was added."""
        if self.records.setdefault(make_record_key(record.row), record) is not record:
            return False
        for slot, filler in record.row.items():
            self._value_keys_by_slot[slot].add(make_value_key(filler))
        return True

    def select_key_slot(self, rows: Sequence[Row]) -> str:
        """Return the slot that best identifies a row of `rows`, as a title does and an author does not."""

        def rank_slot(slot: str) -> tuple[float, float]:
            keys = [make_value_key(row[slot]) for row in rows]
            return round(len(set(keys)) / len(keys), 1), sum(map(len, keys))

        return max(self._profiles, key=rank_slot)

    def find_conflicts(self, rows: Sequence[Row], key_slot: str) -> list[Row]:
        """Return the rows that have a known value in `key_slot`, but other values in the remaining slots.

        If `rows` also contains the known record, such a row is a homonym and not a conflict.
        """
        confirmed = {make_value_key(row[key_slot]) for row in rows if make_record_key(row) in self.records}
        known = self._value_keys_by_slot[key_slot]
        return [row for row in rows if (key := make_value_key(row[key_slot])) in known and key not in confirmed]

    def compute_agreement(self, rows: Sequence[Row], key_slot: str) -> float:
        """Return the share of known records among the rows that have a known value in `key_slot`."""
        confirmed_count = len(self._find_confirmed(rows))
        conflict_count = len(self.find_conflicts(rows, key_slot))
        return confirmed_count / (confirmed_count + conflict_count) if conflict_count else 1.0

    def compute_confidence(self, rows: Sequence[Row], key_slot: str) -> float:
        """Return the confidence of the pattern that extracted `rows`.

        It grows with the number of confirmed records and stays below their mean confidence, so it decays over rounds.
        """
        confidences = [record.confidence for record in self._find_confirmed(rows)]
        if len(confidences) < MIN_SUPPORT:
            return 0.0
        return self.compute_agreement(rows, key_slot) * (1 - 0.4 ** len(confidences)) * fmean(confidences)

    def find_dissimilar_slot(self, rows: Sequence[Row]) -> str | None:
        """Return the first slot whose values in `rows` do not fit the profile of the seeds."""
        for slot, profile in self._profiles.items():
            if not profile.accepts_values(collect_slot_values(rows, slot)):
                return slot
        return None

    def _find_confirmed(self, rows: Sequence[Row]) -> list[KnownRecord]:
        return [self.records[key] for key in set(map(make_record_key, rows)) & self.records.keys()]
