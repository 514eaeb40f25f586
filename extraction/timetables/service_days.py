"""The days on which a service runs: its weekdays and its validity period."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date

import regex

from ...knowledge.calendar_names import WEEKDAY_CODES
from ...knowledge.compiler.cache import get_knowledge_base
from ...knowledge.compiler.patterns import KnowledgeBase
from ..events.date_parser import DateParser, PartialDate
from .models import Validity

HOLIDAY_CODE = "PH"

_MIN_RANGE_DAYS = 3
_LEAP_YEAR = 2000


def expand_days(days: str) -> set[str]:
    """Return the codes in OpenStreetMap's `days`: "Fr-Su,PH" gives Fr, Sa, Su and PH."""
    codes = set()
    for part in days.split(","):
        ends = [WEEKDAY_CODES.index(code) for code in part.split("-") if code in WEEKDAY_CODES]
        if ends:
            codes |= {WEEKDAY_CODES[(ends[0] + step) % 7] for step in range((ends[-1] - ends[0]) % 7 + 1)}
        if HOLIDAY_CODE in part:
            codes.add(HOLIDAY_CODE)
    return codes


def format_days(codes: set[str]) -> str:
    """The inverse of `expand_days`."""
    runs: list[list[str]] = [[]]
    for code in WEEKDAY_CODES:
        if code in codes:
            runs[-1].append(code)
        else:
            runs.append([])
    parts = [f"{run[0]}-{run[-1]}" if len(run) >= _MIN_RANGE_DAYS else ",".join(run) for run in runs if run]
    return ",".join([*parts, *codes & {HOLIDAY_CODE}])


class ServiceDayParser:
    def __init__(self, knowledge: KnowledgeBase) -> None:
        self._knowledge, self._class = knowledge, knowledge.get_token_class

    def parse_days(self, text: str) -> str | None:
        """In OpenStreetMap's syntax: "Mo-Fr", "Su,PH". The weekdays after "except" are subtracted."""
        exception = self._class("except").search(text)
        end = exception.start() if exception else len(text)
        included, excluded = self._find_codes(text, 0, end), self._find_codes(text, end, len(text)) - {HOLIDAY_CODE}
        if excluded and not included:
            included = set(WEEKDAY_CODES)
        return format_days(included - excluded) or None

    def _find_codes(self, text: str, start: int, end: int) -> set[str]:
        ranges = (match.group("first", "last") for match in self._class("days").finditer(text, start, end))
        names = ("-".join(self._knowledge.get_word_value("day", day) or "" for day in days if day) for days in ranges)
        return expand_days(",".join(names))

    def parse_validity(self, text: str) -> Validity | None:
        """Parse a range of dates, or one date after "valid from" or "until". An excepted period is ignored."""
        if not self._class("date_hint").search(text):
            return None
        exception = self._class("except").search(text)
        dates = list(_iter_dates(text[: exception.start()] if exception else text))
        if len(dates) > 1 and self._class("date_range").fullmatch(text, dates[0][0].end(), dates[1][0].start()):
            return _build_validity(dates[0][1], dates[1][1])
        for match, day in dates[:1]:
            if day.last_day:
                return _build_validity(day, PartialDate(day.month, day.last_day, day.year))
            if day.year and self._class("valid_until").search(text, 0, match.start()):
                return _build_validity(None, day)
            if day.year and self._class("valid_from").search(text, 0, match.start()):
                return _build_validity(day, None)
        return None


def _iter_dates(text: str) -> Iterator[tuple[regex.Match[str], PartialDate]]:
    knowledge = get_knowledge_base("event")
    parser = DateParser(knowledge)
    for match in knowledge.get_token_class("date").finditer(text):
        if day := parser.parse_date(match):
            yield match, day


def _build_validity(first: PartialDate | None, last: PartialDate | None) -> Validity | None:
    """None if the order of day and month is undecidable, or a date does not exist."""
    days = [day for day in (first, last) if day]
    is_month_first = any(day.month > 12 for day in days)
    is_day_first = any(day.separator == "." or (day.separator and day.day > 12) for day in days)
    if not (is_month_first or is_day_first) and any(day.is_ambiguous for day in days):
        return None
    if is_month_first:
        first, last = (day and PartialDate(day.day, day.month, day.year) for day in (first, last))
    first_year, last_year = (day.year if day else None for day in (first, last))
    if first and last:
        wraps = (first.month, first.day) > (last.month, last.day)
        first_year, last_year = (
            first_year or (last_year and last_year - wraps),
            last_year or (first_year and first_year + wraps),
        )
    with suppress(ValueError):
        return Validity(_format_date(first, first_year), _format_date(last, last_year))
    return None


def _format_date(day: PartialDate | None, year: int | None) -> str | None:
    if day is None:
        return None
    text = date(year or _LEAP_YEAR, day.month, day.day).isoformat()
    return text if year else f"-{text[4:]}"
