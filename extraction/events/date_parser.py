"""The numbers in a printed date or time."""

import re
from dataclasses import dataclass
from datetime import time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import regex

from ...knowledge.calendar_names import NameForm, find_cldr_index
from ...knowledge.compiler.patterns import KnowledgeBase
from ..datetimes import expand_year, to_24_hour

_TIME_OF_DAY = re.compile(r"(\d+)(?:(?:[:.hu]| h )(\d\d))?")
_UTC_OFFSET = re.compile(r"([+−-])([01]?\d):?(\d\d)?$")


@dataclass(frozen=True)
class PartialDate:
    month: int
    day: int
    year: int | None = None
    weekday: int | None = None
    last_day: int | None = None
    """Of a range within one month: "3-5 June"."""
    separator: str | None = None
    """What stands between two figures of which either may be the day. They are then kept as if the day came first."""

    @property
    def is_ambiguous(self) -> bool:
        return self.separator is not None and self.day != self.month and max(self.day, self.month) <= 12

    def is_compatible_with(self, other: PartialDate) -> bool:
        same_year = self.year == other.year or None in (self.year, other.year)
        swapped = bool(self.separator) != bool(other.separator) and (self.day, self.month) == (other.month, other.day)
        return same_year and (swapped or (self.day, self.month) == (other.day, other.month))


@dataclass(frozen=True)
class TimeRange:
    start: time
    end: time | None = None
    zone: tzinfo | None = None


class DateParser:
    """`language` is the page's. It decides between months with one name: "listopad" is October or November."""

    def __init__(self, knowledge: KnowledgeBase, language: str | None = None) -> None:
        self._knowledge, self._language = knowledge, language

    def parse_date(self, match: regex.Match[str]) -> PartialDate | None:
        """From a match of a class that holds `date`. None if its month is just a word in the page's language."""
        weekday = self.parse_weekday(match)
        month = self._parse_month(match["month"] or match["second"], bool(match["year"]) or weekday is not None)
        if month is None:
            return None
        return PartialDate(
            month=month,
            day=int(match["day"] or match["first"]),
            year=expand_year(int(match["year"])) if match["year"] else None,
            weekday=weekday,
            last_day=int(match["last_day"]) if match["last_day"] else None,
            separator=match["mark"],
        )

    def parse_month_heading(self, match: regex.Match[str]) -> PartialDate | None:
        """The first day of the month in a match of `month_heading`."""
        month = self._parse_month(match["month"], bool(match["year"]))
        return PartialDate(month, 1, int(match["year"]) if match["year"] else None) if month else None

    def parse_weekday(self, match: regex.Match[str]) -> int | None:
        """None if `match` has no weekday, or an abbreviation that languages use for different days."""
        for word in match.captures("weekday")[:1]:
            index = self._find_in_page_language(word, "weekdays", "weekday_abbreviations", "weekday_short_forms")
            if index is not None:
                return index
            value = self._knowledge.get_word_value("weekday", word)
            value = value or self._knowledge.get_word_value("weekday_plural", word)
            return int(value) if value else find_cldr_index(word, "weekdays")
        return None

    def _parse_month(self, word: str, has_context: bool) -> int | None:
        """With `has_context`, a year or weekday shows that an abbreviation in any language is a month."""
        if word.isdecimal():
            return int(word)
        index = self._find_in_page_language(word, "months", "month_abbreviations")
        if index is None and (value := self._knowledge.get_word_value("month", word)):
            return int(value)
        if index is None:
            index = find_cldr_index(word, "months")
        if index is None and has_context:
            index = find_cldr_index(word, "month_abbreviations")
        return None if index is None else index + 1

    def _find_in_page_language(self, word: str, *forms: NameForm) -> int | None:
        indices = (find_cldr_index(word, form, self._language) for form in forms if self._language)
        return next((index for index in indices if index is not None), None)


def parse_time_match(found: regex.Match[str], knowledge: KnowledgeBase) -> TimeRange | None:
    """From a match of a class that holds `time`. In "7-9 pm" the start shares the end's half of the day."""
    if not found["from"]:
        return None
    zone = _parse_zone(found["zone"], knowledge) if found["zone"] else None
    if not found["until"]:
        return TimeRange(_parse_time(found["from"], knowledge), zone=zone)
    start, end = _parse_time(found["from"], knowledge), _parse_time(found["until"], knowledge)
    shares = _find_meridiem(found["until"], knowledge) == "pm" and not _find_meridiem(found["from"], knowledge)
    later = start.replace(hour=to_24_hour(start.hour, "pm"))
    return TimeRange(later if shares and later <= end else start, end, zone)


def _parse_zone(text: str, knowledge: KnowledgeBase) -> tzinfo:
    if offset := _UTC_OFFSET.search(text):
        delta = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(delta if offset[1] == "+" else -delta)
    return ZoneInfo(knowledge.get_word_value("zone", text) or "UTC")


def _parse_time(text: str, knowledge: KnowledgeBase) -> time:
    clock, half = _TIME_OF_DAY.match(text), _find_meridiem(text, knowledge)
    hour, minute = (int(clock[1]), int(clock[2] or 0)) if clock else (12, 0)
    return time(to_24_hour(hour, half) % 24, minute)


def _find_meridiem(text: str, knowledge: KnowledgeBase) -> str | None:
    word = knowledge.get_token_class("half").search(text)
    return knowledge.get_word_value("half", word[0]) if word else None
