"""Converts the dates in a closure notice to date selectors in OpenStreetMap's syntax."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import lru_cache

from ..datetimes import expand_year
from .lexicon import get_phrases, iter_month_names, split_lexicon_text

MONTH_CODES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

_LEAP_YEAR = 2000
_IMPLIED_DURATION = timedelta(days=90)
"""OpenStreetMap's syntax needs a start, which "closed until 15 March" lacks. With a year, it is a year earlier."""
_MAX_CONNECTOR_LENGTH = 32
_DASH = re.compile("[-‐‑–—~〜～]")
_NUMERIC_DATE = re.compile(r"\d(?:\. ?(?:0?[1-9]|1[0-2])(?!\d)|/\d|[月월]|\d{3}-\d)")
_ORDINAL = r"(?:\.|st|nd|rd|th|er|°|º)?"
_YEAR = r"(?:,?\ (?:de\ )?(?P<{}>20\d\d)\b)?"


@dataclass(frozen=True)
class _PrintedDate:
    start: int
    end: int
    day: int
    month: int | None
    year: int | None

    def shift(self, offset: timedelta) -> _PrintedDate:
        shifted = date(self.year or _LEAP_YEAR, self.month or 1, self.day) + offset
        return replace(self, day=shifted.day, month=shifted.month, year=self.year and shifted.year)

    def __str__(self) -> str:
        return f"{self.year or ''} {MONTH_CODES[(self.month or 1) - 1]} {self.day:02}".lstrip()


def parse_closure_dates(sentence: str, languages: tuple[str, ...], is_month_first: bool) -> list[str]:
    """Return a selector for each date or period in `sentence`, which is in lower case: `2027 Jan 04-2027 Jan 15`.

    `is_month_first` decides the order of "1/4". A date that does not exist gives an empty list.
    """
    if not _NUMERIC_DATE.search(sentence) and _get_month_words(languages).isdisjoint(split_lexicon_text(sentence)):
        return []
    dates = list(_iter_dates(sentence, languages, is_month_first))
    try:
        return list(_iter_selectors(sentence, _fill_months(dates), languages))
    except ValueError:
        return []


def format_selector_date(day: date) -> str:
    return str(_PrintedDate(0, 0, day.day, day.month, day.year))


def parse_selector_date(selector: str) -> date:
    """The inverse of `format_selector_date`."""
    year, month, day = selector.split()
    return date(int(year), MONTH_CODES.index(month) + 1, int(day))


def _iter_dates(sentence: str, languages: tuple[str, ...], is_month_first: bool) -> Iterator[_PrintedDate]:
    pattern, months = _compile_date_pattern(languages)
    for match in pattern.finditer(sentence):
        parts = {name.partition("_")[0]: value for name, value in match.groupdict().items() if value}
        day, month = int(parts["day"]), months.get(parts.get("name", "")) or int(parts.get("month", 0)) or None
        if match["separator"] == "/" and month and (month > 12 or (is_month_first and day <= 12)):
            day, month = month, day
        yield _PrintedDate(*match.span(), day, month, expand_year(int(parts["year"])) if "year" in parts else None)


def _fill_months(dates: list[_PrintedDate]) -> list[_PrintedDate]:
    """A bare day takes the month of a date beside it ("4.-15. Januar", "Jan 4-15"). Other numbers are dropped."""
    filled = []
    for index, own in enumerate(dates):
        following = [other for other in dates[index + 1 : index + 2] if other.start - own.end <= 12]
        preceding = [other for other in dates[max(0, index - 1) : index] if own.start - other.end <= 9]
        source = next((other for other in (own, *following, *preceding) if other.month), None)
        if source:
            filled.append(replace(own, month=source.month, year=own.year or source.year))
    return filled


def _iter_selectors(sentence: str, dates: list[_PrintedDate], languages: tuple[str, ...]) -> Iterator[str]:
    to_words, from_words = (_get_words(languages, "words", kind) for kind in ("to", "from"))
    reopens = not _get_words(languages, "closures", "reopen").isdisjoint(split_lexicon_text(sentence))
    index = 0
    while index < len(dates):
        first, last = dates[index], dates[min(index + 1, len(dates) - 1)]
        connector = sentence[first.end : last.start]
        lead = split_lexicon_text(sentence[dates[index - 1].end if index else 0 : first.start])[-3:]
        is_range = _DASH.search(connector) or not to_words.isdisjoint(split_lexicon_text(connector))
        index += 1
        if is_range and len(connector) <= _MAX_CONNECTOR_LENGTH:
            yield _format_range(first, last)
            index += 1
        elif not to_words.isdisjoint(lead[-2:]):
            yield _format_end(first)
        elif reopens and first is not last:
            yield _format_range(first, last.shift(timedelta(days=-1)))
        elif reopens:
            yield _format_end(first.shift(timedelta(days=-1)))
        elif from_words.isdisjoint(lead[-2:]):
            yield str(first.shift(timedelta()))
        elif first.year:
            yield f"{first.shift(timedelta())}+"
        if reopens:  # any further date is the day of reopening
            return


def _format_end(last: _PrintedDate) -> str:
    return _format_range(last.shift(timedelta(days=-365) if last.year else -_IMPLIED_DURATION), last)


def _format_range(first: _PrintedDate, last: _PrintedDate) -> str:
    """Raises ValueError if a date does not exist or the range is reversed."""
    passes_new_year = (first.month, first.day) > (last.month, last.day)
    if last.year and not first.year:
        first = replace(first, year=last.year - passes_new_year)
    elif first.year and not last.year:
        last = replace(last, year=first.year + passes_new_year)
    if first.year and last.year and first.year + passes_new_year > last.year:
        raise ValueError(f"the closure ends on {last}, before its start on {first}")
    return f"{first.shift(timedelta())}-{last.shift(timedelta())}"


@lru_cache(maxsize=256)
def _get_words(languages: tuple[str, ...], section: str, kind: str) -> frozenset[str]:
    """The longest word of each phrase."""
    phrases = (split_lexicon_text(phrase) for language in languages for phrase in get_phrases(language, section, kind))
    return frozenset(max(words, key=len) for words in phrases if words)


@lru_cache(maxsize=256)
def _get_month_words(languages: tuple[str, ...]) -> frozenset[str]:
    return frozenset(
        split_lexicon_text(" ".join(name for language in languages for _, name in iter_month_names(language)))
    )


@lru_cache(maxsize=64)
def _compile_date_pattern(languages: tuple[str, ...]) -> tuple[re.Pattern[str], dict[str, int]]:
    """A group's name up to the underscore is the part that it holds."""
    months = {name: index + 1 for language in reversed(languages) for index, name in iter_month_names(language)}
    names = "|".join(map(re.escape, sorted(months, key=len, reverse=True)))
    pattern = rf"""(?<![\d:])(?:
        (?:(?P<year_cjk>20\d\d)[年년]\ ?)?(?P<month_cjk>\d\d?)[月월]\ ?(?P<day_cjk>\d\d?)[日일]
        |(?P<year_iso>20\d\d)[-./](?P<month_iso>\d\d?)[-./](?P<day_iso>\d\d?)
        |(?P<day_numeric>\d\d?)(?P<separator>[./])(?:(?<=\.)\ (?=\d\d?\.))?(?P<month_numeric>\d\d?)
            (?:(?P=separator)(?:\ (?=20\d\d))?(?P<year_numeric>20\d\d|\d\d(?![.:]\d))|\.)?
        |(?P<day_first>\d\d?){_ORDINAL}\ ?(?:de\ |of\ )?(?P<name_last>{names})\b\.?{_YEAR.format("year_last")}
        |\b(?P<name_first>{names})\.?\ (?P<day_last>\d\d?)(?!\d){_ORDINAL}{_YEAR.format("year_first")}
        |(?P<day_alone>\d\d?)(?![\d:]){_ORDINAL}{_YEAR.format("year_alone")}
    )(?![\d:]\d)"""
    return re.compile(pattern, re.VERBOSE), months
