"""The input of a learner, and the interface of its output."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, Protocol

from ...config.errors import UsageError
from ..page import Page, PageSource
from ..page.parser import Element
from ..records import Row


class LocatedValue(str):
    """An example value, and the element of the example's page that contains it, such as a node that was clicked.

    A blank one states that the record has no value, which a plain blank in a partial example does not.
    """

    element: Element | None

    def __new__(cls, text: str, element: Element | None = None) -> LocatedValue:
        value = super().__new__(cls, text)
        value.element = element
        return value


@dataclass(frozen=True, init=False)
class Example:
    """A page and its records, with the values as the page displays them.

    `complete=False` means that the page has further records. `rejected` lists rows of the page that are not records.
    """

    page: Page
    records: tuple[Row, ...]
    complete: bool
    rejected: tuple[Row, ...]

    def __init__(
        self,
        page: PageSource,
        records: Iterable[Mapping[str, Any]],
        complete: bool = True,
        url: str | None = None,
        *,
        rejected: Iterable[Mapping[str, Any]] = (),
    ) -> None:
        object.__setattr__(self, "page", Page.from_source(page, url))
        object.__setattr__(self, "records", _convert_records(records))
        object.__setattr__(self, "complete", complete)
        object.__setattr__(self, "rejected", _convert_records(rejected))


def get_values(filler: str | Sequence[str] | None) -> list[str]:
    """Return the non-blank values of a slot's `filler` in one record, which is None, a string or a list."""
    values = [filler] if isinstance(filler, str) else filler or ()
    return [value for value in values if value.strip()]


def get_slot_values(row: Row) -> list[tuple[str, str]]:
    """Return a (slot, value) pair for each non-blank value of `row`."""
    return [(slot, value) for slot, filler in row.items() for value in get_values(filler)]


def has_values(row: Row) -> bool:
    return any(map(get_values, row.values()))


def remove_slots(row: Row, slots: Collection[str]) -> Row:
    return {slot: filler for slot, filler in row.items() if slot not in slots}


def _convert_records(records: Iterable[Mapping[str, Any]]) -> tuple[Row, ...]:
    """Convert the values of `records` to strings, and drop empty records."""
    if isinstance(records, Mapping | str | bytes) or not isinstance(records, Iterable):
        raise UsageError(f'records must be a list of dicts, such as [{{"title": "…"}}], not {type(records).__name__}')
    return tuple(filter(has_values, map(_convert_record, records)))


def _convert_record(record: Mapping[str, Any]) -> Row:
    if not isinstance(record, Mapping):
        raise UsageError(f'a record is a dict such as {{"title": "…"}}, not {type(record).__name__}')
    row: Row = {}
    for slot, filler in record.items():
        if not isinstance(slot, str) or not slot.strip():
            raise UsageError(f"a slot name must be a non-empty string, not {slot!r}")
        if isinstance(filler, list | tuple):
            row[slot] = [_convert_value(slot, value) for value in filler]
        else:
            row[slot] = _convert_value(slot, filler)
    return row


def _convert_value(slot: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal | None):
        raise UsageError(f"slot {slot!r}: give the value as the page shows it, not as {type(value).__name__}")
    if isinstance(value, LocatedValue):
        return value
    is_missing = value is None or value != value  # data frames store an empty cell as NaN
    return "" if is_missing else str(value)


@dataclass(frozen=True)
class Task:
    """The examples and options of one learning run."""

    examples: tuple[Example, ...]
    plain_text: bool = False
    """The pages are text documents: `page.html` is used without parsing."""
    types: Mapping[str, str] = field(default_factory=dict)
    """Slot -> "number", "money" or "date"."""
    selectors: Mapping[str, str] = field(default_factory=dict)
    """Slot -> the CSS or XPath selector that it is pinned to."""

    def __post_init__(self) -> None:
        if not all(isinstance(example, Example) for example in self.examples):
            raise UsageError("learn takes a list of Example(page, records)")
        if not any(example.records for example in self.examples):
            raise UsageError("there is nothing to learn from: give at least one example with a record")
        if unknown_slots := self.types.keys() - self.slots.keys():
            raise UsageError(f"a type is given for {min(unknown_slots)!r}, but the slots are {', '.join(self.slots)}")

    @cached_property
    def slots(self) -> dict[str, bool]:
        """Slot name -> whether the slot holds a list, in the user's order."""
        slots: dict[str, bool] = {}
        for example in self.examples:
            for record in example.records:
                for slot, filler in record.items():
                    slots[slot] = slots.get(slot, False) or isinstance(filler, list)
        return slots | {slot: False for slot in self.selectors if slot not in slots}

    def get_values(self, slot: str) -> list[str]:
        """Return the values of `slot` in all examples."""
        return [value for example in self.examples for row in example.records for value in get_values(row.get(slot))]


class Program(Protocol):
    """The output of a learner. It is a msgspec Struct, so that a wrapper file can store it."""

    def extract_rows(self, page: Page) -> list[Row]:
        """Return the records of `page` in document order. A slot with no value is omitted."""

    def format_rules(self) -> str:
        """Return the program in human-readable form."""
