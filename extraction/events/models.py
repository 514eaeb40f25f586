"""An event, and its slots as users get them."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from ..records import Place, Record
from .date_parser import TimeRange

SLOTS = ("title", "start", "end", "venue", "cancelled", "note")


@dataclass(frozen=True)
class Event:
    title: str | None
    start: date | None
    """With a time where one is known. None where the page gives only the end, or leaves the day open."""
    end: date | None
    venue: str | None
    place: Place
    cancelled: bool = False
    note: str | None = None
    """What was assumed, or could not be decided."""
    context: str = ""

    @property
    def day(self) -> date | None:
        return self.start.date() if isinstance(self.start, datetime) else self.start

    @property
    def start_time(self) -> tuple[int, int] | None:
        return (self.start.hour, self.start.minute) if isinstance(self.start, datetime) else None

    def to_record(self) -> Record:
        slots = {slot: getattr(self, slot) for slot in SLOTS} | {
            "start": _format_iso(self.start),
            "end": _format_iso(self.end),
        }
        return Record(self.place, "event", slots, self.context)


def compute_start_and_end(first: date, last: date | None, times: TimeRange | None) -> tuple[date, date | None]:
    """Start and end. An end before the start on one day lies after midnight."""
    if times is None:
        return first, last if last and last > first else None
    start = datetime.combine(first, times.start, times.zone)
    if times.end is None or (times.end == times.start and last in (None, first)):
        return start, last if last and last > first else None
    end = datetime.combine(max(last or first, first), times.end, times.zone)
    return start, end if end > start else end + timedelta(days=1)


def _format_iso(moment: date | None) -> str | None:
    return moment.isoformat()[:16] + moment.isoformat()[19:] if moment else None  # without seconds
