"""Date and time conversions shared by events, timetables, opening hours and typed wrapper slots."""

from datetime import date, datetime
from functools import lru_cache

from ..knowledge.calendar_names import MONTH_FORMS, iter_calendar_names

_TWO_DIGIT_YEAR_PIVOT = 69  # as in POSIX strptime
_MIN_MONTH_PREFIX_LENGTH = 3
_VALID_YEARS = range(1900, 3000)


def to_24_hour(hour: int, meridiem: str | None) -> int:
    """Convert `hour` by `meridiem`, any spelling of "am" or "pm". An hour above 12 is already on the 24-hour clock."""
    if not meridiem or hour > 12:
        return hour
    return hour % 12 + (12 if meridiem[0] in "pP" else 0)


def expand_year(year: int) -> int:
    """Map a two-digit `year` to 1969..2068. Return any other unchanged."""
    if year > 99:
        return year
    return year + (1900 if year >= _TWO_DIGIT_YEAR_PIVOT else 2000)


@lru_cache(maxsize=1024)
def parse_month_name(word: str) -> int | None:
    """Return the month, 1 to 12, whose name starts with `word` in any language. None if none does, or several do."""
    if len(word) < _MIN_MONTH_PREFIX_LENGTH:
        return None
    prefix = word.lower()
    months = {index + 1 for index, name in iter_calendar_names(MONTH_FORMS) if name.lower().startswith(prefix)}
    return months.pop() if len(months) == 1 else None


def parse_iso_datetime(value: object) -> date | None:
    """Return the date or datetime in an event's `start` or `end` slot, or None if `value` is not one."""
    if not isinstance(value, str):
        return None
    try:
        parsed = datetime.fromisoformat(value) if "T" in value else date.fromisoformat(value)
    except ValueError:
        return None
    return parsed if parsed.year in _VALID_YEARS else None
