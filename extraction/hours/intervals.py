"""Printed times, and the minutes of the day that a pair of them means."""

import re
from typing import NamedTuple

from ..datetimes import to_24_hour

HOUR, NOON, DAY_END = 60, 12 * 60, 24 * 60
_LATEST_NIGHT_END = 7 * HOUR

Interval = tuple[int, int | None]
"""Minutes from midnight. An end past `DAY_END` lies in the next day; None is an open end."""


class TimeOfDay(NamedTuple):
    minutes: int
    is_unambiguous: bool
    """False for an English "5:30", which may be in the morning or the afternoon."""
    has_time_marker: bool
    """Whether more than a bare number says that this is a time."""
    has_meridiem: bool = False

    @classmethod
    def from_named_time(cls, time: str) -> TimeOfDay:
        return cls(int(time[:2]) * HOUR + int(time[3:]), is_unambiguous=True, has_time_marker=True, has_meridiem=True)

    @classmethod
    def from_match(cls, piece: re.Match[str], twelve_hour: bool) -> TimeOfDay | None:
        hour, minute = int(piece["hour"]), piece["minute"] or piece["spaced_minute"] or piece["unit_minute"]
        minute = "30" if piece["half_hour"] else minute
        half = (piece["half"] or piece["letter"] or "").lower()
        hour = to_24_hour(hour, half)
        minutes = hour * HOUR + int(minute or 0)
        known = bool(half) or not twelve_hour or hour > 12 or piece["hour"].startswith("0")
        marked = bool(half or minute or piece["unit"]) and not piece[0].isdigit()
        return cls(minutes, known, marked, bool(half)) if minutes <= DAY_END else None


def resolve_interval(opens: TimeOfDay, closes: TimeOfDay, not_before: int, clock_24: bool) -> Interval | None:
    """None where the times can be read in two ways, or in none. `not_before` is the end of the day's last interval."""
    if clock_24 and not (opens.has_meridiem or closes.has_meridiem):
        start, end = opens.minutes, closes.minutes
    elif halves := _infer_meridiems(opens, closes, not_before):
        start, end = halves
    else:
        return None
    end = DAY_END if end in (0, DAY_END - 1) else end
    start %= DAY_END
    if end > start:
        return start, end
    # "8:30-5:30" with no sign of the 24-hour clock is more likely a day than 21 hours.
    is_night = end <= _LATEST_NIGHT_END and (closes.has_meridiem or end + DAY_END - start < 20 * HOUR)
    return (start, end + DAY_END) if is_night else None


def _infer_meridiems(opens: TimeOfDay, closes: TimeOfDay, not_before: int) -> tuple[int, int] | None:
    if closes.has_meridiem and not opens.has_meridiem and HOUR <= opens.minutes < 6 * HOUR:  # "05:00 - 10:00 pm"
        opens = opens._replace(is_unambiguous=False)
    if opens.is_unambiguous:
        return opens.minutes, closes.minutes if closes.is_unambiguous else _find_next_occurrence(
            opens.minutes, closes.minutes
        )
    if closes.is_unambiguous:
        if closes.has_meridiem and closes.minutes < _LATEST_NIGHT_END:  # "9-12am", "10-2am"
            return None
        late = opens.minutes % NOON + NOON
        short = closes.minutes - late <= 2 * HOUR and 7 * HOUR <= opens.minutes < NOON  # "9-10pm"
        if late < closes.minutes and short:
            return None
        return late if late < closes.minutes else opens.minutes % NOON, closes.minutes
    if not_before:
        start = _find_next_occurrence(not_before - 1, opens.minutes)
        return start, _find_next_occurrence(start, closes.minutes)
    end = _find_next_occurrence(opens.minutes, closes.minutes)
    return (opens.minutes, end) if opens.minutes >= (6 if end >= NOON else 7.5) * HOUR else None


def _find_next_occurrence(start: int, minutes: int) -> int:
    """The first time after `start` at which a 12-hour clock shows `minutes`."""
    later = start + ((minutes - start) % NOON or NOON)
    return later if later <= DAY_END else later - DAY_END


def format_osm_interval(times: Interval) -> str:
    start, end = times
    return f"{_format_osm_time(start)}+" if end is None else f"{_format_osm_time(start)}-{_format_osm_time(end)}"


def _format_osm_time(minutes: int) -> str:
    return "{:02}:{:02}".format(*divmod(minutes - DAY_END if minutes > DAY_END else minutes, HOUR))
