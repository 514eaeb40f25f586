"""The next departures of a timetable's record."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, time, timedelta

from ...knowledge.calendar_names import WEEKDAY_CODES
from ..records import Row
from .service_days import HOLIDAY_CODE, expand_days

_NIGHT_END_MINUTE = 5 * 60  # an earlier time after a later one belongs to the next day


def list_next_departures(slots: Row, start: datetime, is_holiday: Callable[[date], bool]) -> list[tuple[datetime, str]]:
    """Those within a week of a local time, in order, each with its footnote.

    A public holiday has the service for holidays or Sundays. A timetable that names no days runs on all.
    """
    times = list(_iter_day_offsets(slots.get("times") or ()))
    restrictions = slots.get("restrictions") or {}
    departures = []
    for day in (start.date() + timedelta(days=ahead) for ahead in range(-1, 8)):
        codes = {HOLIDAY_CODE, "Su"} if is_holiday(day) else {WEEKDAY_CODES[day.weekday()]}
        if _runs_on(slots, day, codes):
            excluded_marks = {
                mark for mark, restriction in restrictions.items() if not _runs_on(restriction, day, codes)
            }
            midnight = datetime.combine(day, time())
            departures += [
                (midnight + offset, marks)
                for offset, marks in times
                if not any(f" {mark} " in f" {marks} " for mark in excluded_marks)
            ]
    return sorted(departure for departure in departures if departure[0] >= start.replace(second=0, microsecond=0))


def _runs_on(service: Row, day: date, day_codes: set[str]) -> bool:
    """`service` may have `days`, `valid_from` and `valid_until`."""
    if service.get("days") and day_codes.isdisjoint(expand_days(service["days"])):
        return False
    first, last = service.get("valid_from") or "", service.get("valid_until") or "9999"
    if not first.startswith("--"):
        return first <= day.isoformat() <= last
    month_day = f"--{day:%m-%d}"
    return first <= month_day <= last if first <= last else not last < month_day < first


def _iter_day_offsets(times: Sequence[str]) -> Iterator[tuple[timedelta, str]]:
    latest = 0
    for text in times:
        minute = 60 * int(text[:2]) + int(text[3:5])
        yield timedelta(days=minute < _NIGHT_END_MINUTE and latest - minute > 12 * 60, minutes=minute), text[6:]
        latest = max(latest, minute)
