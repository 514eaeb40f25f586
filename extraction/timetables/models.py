"""The values that the timetable parsers exchange."""

from collections.abc import Sequence
from typing import NamedTuple

from ..page.parser import Element

DAY_MINUTES = 24 * 60


class TimetableCell(NamedTuple):
    text: str = ""
    element: Element | None = None


type CellRows = Sequence[Sequence[TimetableCell]]


class Departure(NamedTuple):
    minute: int
    """Of the day. From 24:00 on, of the next."""
    footnote: str = ""
    is_unambiguous: bool = False
    """Whether "am", "pm" or a leading zero fixes its half of the day."""

    def __str__(self) -> str:
        return f"{self.minute // 60 % 24:02}:{self.minute % 60:02} {self.footnote}".strip()


class Validity(NamedTuple):
    """The first and last day, as `YYYY-MM-DD`, or as `--MM-DD` if no year is printed."""

    valid_from: str | None
    valid_until: str | None


class TransitService(NamedTuple):
    """What departures have in common. What the table does not say comes from the lines above it."""

    stop: str | None = None
    line: str | None = None
    direction: str | None = None
    days: str | None = None
    validity: Validity | None = None

    def fill_from(self, defaults: TransitService) -> TransitService:
        return TransitService(
            self.stop or defaults.stop,
            self.line or defaults.line,
            self.direction or defaults.direction,
            self.days or defaults.days,
            self.validity or defaults.validity,
        )


class StopTime(NamedTuple):
    service: TransitService
    departure: Departure
    terminus: str | None = None
    stop_cell: Element | None = None
    trip_footnotes: frozenset[str] = frozenset()
    """The marks on the trip's header or on its first time."""
