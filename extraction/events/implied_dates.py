"""Dates that are not printed in full: a day number under a month heading, and "every Tuesday, 7 pm"."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import groupby
from typing import NamedTuple

import regex

from ...knowledge.compiler.patterns import KnowledgeBase
from ..kinds.outline import KindOutline
from ..page.text import Span
from .date_parser import DateParser, PartialDate

RECURRENCE_WEEKS = 4
"""A weekly event is listed for this many weeks from today."""

_DAY_LINE_HINT = re.compile(r"(?m)^(?:[^\W\d]{2,12}[., ]{1,3})?\d\d?(?:\.|st|nd|rd|th)?(?![\d:.,])(?: |$)")
_MONTH_LINE_HINT = re.compile(r"(?m)^[^\W\d]{3,12}\.?(?:,? 20\d\d)?:?$")
_MIN_BARE_DAYS = 2
_FIRST_TRAILING_DAY = 20  # a month grid begins with the last days of the previous month
_WEEK_DAYS = 7


class _DayNumber(NamedTuple):
    span: Span
    day: int
    weekday: int | None
    heading_index: int


def find_days_under_headings(
    outline: KindOutline, knowledge: KnowledgeBase, parser: DateParser, full_dates: Sequence[Span]
) -> Iterator[tuple[Span, PartialDate]]:
    """Yield each day number outside `full_dates`, which are in document order, with the month of the heading above."""
    text = outline.text
    headings = [
        (match.end(), month)
        for hint in _MONTH_LINE_HINT.finditer(text)
        if (match := knowledge.get_token_class("month_heading").match(text, hint.start()))
        and not _overlaps(Span(*match.span()), full_dates)
        and (month := parser.parse_month_heading(match))
    ]
    if not headings:
        return
    days: list[_DayNumber] = []
    for hint in _DAY_LINE_HINT.finditer(text, headings[0][0]):
        match = _match_day(text, hint.start(), knowledge.get_token_class("day_field"), days[-1].span.end if days else 0)
        if match and not _overlaps(span := Span(*match.span()), full_dates):
            heading_index = bisect_right(headings, span.start, key=lambda heading: heading[0]) - 1
            days.append(_DayNumber(span, int(match["day"]), parser.parse_weekday(match), heading_index))
    paths = {day: outline.index.get_path(outline.index.get_block_at(day.span.start)) for day in days}
    weekday_count = sum(day.weekday is not None for day in days)
    if weekday_count >= _MIN_BARE_DAYS:
        days = [day for day in days if day.weekday is not None]
    for path, count in Counter(paths[day] for day in days).most_common(1):
        column = [day for day in days if paths[day] == path] if weekday_count or count >= _MIN_BARE_DAYS else []
        for heading_index, group in groupby(column, key=lambda day: day.heading_index):
            yield from _assign_months(list(group), headings[heading_index][1])


def _match_day(text: str, offset: int, day_field: regex.Pattern[str], min_offset: int) -> regex.Match[str] | None:
    """The weekday may be on the line before."""
    previous_line = text.rfind("\n", 0, max(offset - 1, 0)) + 1
    for start in (previous_line, offset):
        if start >= min_offset and (match := day_field.match(text, start)) and match.start("day") >= offset:
            return match
    return None


def _assign_months(days: list[_DayNumber], month: PartialDate) -> Iterator[tuple[Span, PartialDate]]:
    """Day numbers ascend. In a month grid they wrap around into the adjacent months."""
    descents = [index for index in range(1, len(days)) if days[index].day < days[index - 1].day]
    is_grid = len(days) > 4 * _WEEK_DAYS and len(descents) <= 2
    if descents and not is_grid and any(day.weekday is None for day in days):
        return
    shift = -1 if is_grid and days[0].day >= _FIRST_TRAILING_DAY else 0
    for index, day in enumerate(days):
        shift += is_grid and index in descents
        year_shift, month_index = divmod(month.month - 1 + shift, 12)
        year = month.year and month.year + year_shift
        yield day.span, replace(month, month=month_index + 1, year=year, day=day.day, weekday=day.weekday)


def _overlaps(span: Span, others: Sequence[Span]) -> bool:
    index = bisect_right(others, span.start, key=lambda other: other.end)
    return index < len(others) and others[index].start < span.end


def list_weekly_dates(weekday: int, today: date) -> list[date]:
    first = today + timedelta(days=(weekday - today.weekday()) % _WEEK_DAYS)
    return [first + timedelta(weeks=week) for week in range(RECURRENCE_WEEKS)]
