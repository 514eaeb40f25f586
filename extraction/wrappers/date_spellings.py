"""Finds a page's spelling of a date or time that a spreadsheet has reformatted, as `3 April` to `2027-04-03`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..datetimes import expand_year, parse_month_name, to_24_hour

_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?", r"(?P<month>[^\W\d]{3,})"
_DATE_PATTERNS = (
    re.compile(r"(?<![\d./-])(?P<year>\d{4})[./-](?P<month>\d\d?)[./-](?P<day>\d\d?)(?!\d)"),
    re.compile(r"(?<![\d./-])(?P<day>\d\d?)[./-] ?(?P<month>\d\d?)[./-] ?(?P<year>\d{4}|\d\d)(?!\d)"),
    re.compile(r"(?<![\d./-])(?P<month>\d\d?)[/-](?P<day>\d\d?)[/-](?P<year>\d{4}|\d\d)(?!\d)"),
    re.compile(rf"\b{_DAY}[ -]?(?:of |de )?{_MONTH}(?:\.?,?[ -](?:de )?(?P<year>\d{{4}}|(?<=-)\d\d)(?!\d))?"),
    re.compile(rf"\b{_MONTH}\.? (?P<day>\d\d?)(?:st|nd|rd|th)?(?!\d)(?:,? (?P<year>\d{{4}}))?"),
)
_TIME = re.compile(
    r"(?i)(?<![\d:])(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::\d\d)?|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<meridiem>[ap](?:\.m\.|m\b)))?"
)
_FOLLOWING_TIME = re.compile(rf"(?:,? (?:at |um |- )?|T){_TIME.pattern.removeprefix('(?i)')}", re.IGNORECASE)


class _Reading(NamedTuple):
    """One interpretation of `text`. The parts that it lacks are None."""

    text: str
    year: int | None
    month_and_day: tuple[int, int] | None
    time: tuple[int, int] | None

    def has_same_value(self, other: _Reading) -> bool:
        """A spreadsheet adds the current year to a date without one, and may hide the year."""
        has_same_year = self.year == other.year or None in (self.year, other.year)
        return has_same_year and (self.month_and_day, self.time) == (other.month_and_day, other.time)


class DateSpellings:
    """The dates and times in `text`."""

    def __init__(self, text: str) -> None:
        self._readings = list(_iter_readings(text))

    def find_spellings(self, value: str) -> list[str]:
        """Return the distinct texts that mean the same as `value`. There are several if `value` is ambiguous."""
        readings = _read_whole_value(value)
        matches = (other for other in self._readings if any(map(other.has_same_value, readings)))
        return list(dict.fromkeys(match.text for match in matches))


def is_date_or_time(value: str) -> bool:
    return bool(_read_whole_value(value))


def _read_whole_value(value: str) -> list[_Reading]:
    text = re.sub(r"(?<=\d)[ T]0?0:00(?::00)?$", "", value.strip())
    return [reading for reading in _iter_readings(text) if reading.text == text]


def _iter_readings(text: str) -> Iterator[_Reading]:
    for pattern in _DATE_PATTERNS:
        for match in pattern.finditer(text):
            month = int(match["month"]) if match["month"].isdecimal() else parse_month_name(match["month"])
            if month and month <= 12 and 1 <= int(match["day"]) <= 31:
                year = expand_year(int(match["year"])) if match["year"] else None
                reading = _Reading(match[0], year, (month, int(match["day"])), None)
                yield reading
                if time_match := _FOLLOWING_TIME.match(text, match.end()):
                    yield reading._replace(text=match[0] + time_match[0], time=_get_time(time_match))
    for match in _TIME.finditer(text):
        yield _Reading(match[0], None, None, _get_time(match))


def _get_time(match: re.Match[str]) -> tuple[int, int]:
    return to_24_hour(int(match["hour"]), match["meridiem"]), int(match["minute"] or 0)
