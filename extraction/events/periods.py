"""The days that a query asks about: "this weekend", "morgen", "on 5 June"."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache

from ...config.errors import UsageError
from ...knowledge.calendar_names import WEEKDAY_CODES, iter_calendar_names
from ...knowledge.compiler.cache import get_knowledge_base
from ...knowledge.resources import load_lexicon
from .date_parser import DateParser

_EVENING = time(17)
_DAY, _WEEK = timedelta(days=1), timedelta(days=7)
_QUERY_LANGUAGES = ("en", "de")
_PREPOSITION = r"(?:(?:on|this|next|from|am|vom|diese[nms]|nächste[nms]) )"
_MONTH_PREFIXES = sorted({name[:3].lower() for _, name in iter_calendar_names(["months"], _QUERY_LANGUAGES)})
_MONTH = rf"(?:{'|'.join(_MONTH_PREFIXES)})[a-z]{{0,6}}\.?"
_DATE = (
    rf"(?:\d{{4}}-\d\d-\d\d|\d\d?[./]\d\d?[./](?:\d{{4}})?"
    rf"|(?:\d\d?(?:\.|st|nd|rd|th)? {_MONTH}|{_MONTH} \d\d?(?:st|nd|rd|th)?)(?:,? \d{{4}})?)"
)
_RANGE_SEPARATOR = r" ?(?:\.\.| to | bis |–) ?"


@dataclass(frozen=True)
class Period:
    """In local time. Either end may be open."""

    start: datetime | None = None
    end: datetime | None = None


def split_period(text: str) -> tuple[str, str | None]:
    """The text without the words that say when, and those words."""
    found = _compile_period_pattern().search(text)
    return (" ".join(f"{text[: found.start()]} {text[found.end() :]}".split()), found[0]) if found else (text, None)


def may_be_part_of_name(phrase: str) -> bool:
    """A weekday or a date with nothing before it may be part of a name: "Sunday roast"."""
    return _load_period_names().get(phrase.lower(), WEEKDAY_CODES[0]) in WEEKDAY_CODES and not re.match(
        _PREPOSITION, phrase, re.IGNORECASE
    )


def parse_period(phrase: str | None, now: datetime) -> Period:
    """Without a phrase, all that is to come. A period that has begun starts now, unless it was given by dates."""
    if not phrase:
        return Period(now)
    typed = " ".join(phrase.lower().replace("_", " ").split())
    bare = re.sub(f"^{_PREPOSITION}", "", typed)
    name = _load_period_names().get(typed) or _load_period_names().get(bare)
    if name == "any time":
        return Period()
    if name is None:
        days = [_parse_query_date(part, now.date(), phrase) for part in re.split(_RANGE_SEPARATOR, bare, maxsplit=1)]
        return Period(datetime.combine(min(days), time()), datetime.combine(max(days) + _DAY, time()))
    first, days_long = _get_named_range(name, now.date())
    first += _WEEK * (first == now.date() and name in WEEKDAY_CODES and typed.startswith(("next", "nächste")))
    start = datetime.combine(first, _EVENING if name == "tonight" else time())
    return Period(max(start, now), datetime.combine(first + days_long * _DAY, time()))


def _get_named_range(name: str, today: date) -> tuple[date, int]:
    """The first day, and the number of days."""
    monday, first = today - today.weekday() * _DAY, today.replace(day=1)
    second = (first + 32 * _DAY).replace(day=1)
    third = (second + 32 * _DAY).replace(day=1)
    if name in WEEKDAY_CODES:
        return today + (WEEKDAY_CODES.index(name) - today.weekday()) % 7 * _DAY, 1
    return {
        "today": (today, 1),
        "tonight": (today, 1),
        "tomorrow": (today + _DAY, 1),
        "this weekend": (monday + 5 * _DAY, 2),
        "next weekend": (monday + 12 * _DAY, 2),
        "this week": (monday, 7),
        "next week": (monday + _WEEK, 7),
        "this month": (first, (second - first).days),
        "next month": (second, (third - second).days),
    }[name]


def _parse_query_date(text: str, today: date, phrase: str) -> date:
    """Without a year, the next such day."""
    rules = get_knowledge_base("event")
    found = rules.get_token_class("date").fullmatch(text.title())
    day = DateParser(rules).parse_date(found) if found else None
    if day is None:
        raise UsageError(f"cannot tell when {phrase!r} is; say today, this weekend, Friday or 2027-06-05, for example")
    if day.is_ambiguous and day.separator != ".":
        raise UsageError(f"{text} may have the day or the month first; write it as 2027-06-05 or 5 June")
    month, number = (day.day, day.month) if day.month > 12 else (day.month, day.day)
    try:
        return date(day.year or today.year + ((month, number) < (today.month, today.day)), month, number)
    except ValueError as error:
        raise UsageError(f"there is no day {text}") from error


@cache
def _load_period_names() -> dict[str, str]:
    """From each phrase to the period that it names."""
    periods = load_lexicon("periods")
    weekdays = {name: WEEKDAY_CODES[index] for index, name in iter_calendar_names(["weekdays"], _QUERY_LANGUAGES)}
    return {phrase: name for name, phrases in periods.items() for phrase in (name, *phrases)} | weekdays


@cache
def _compile_period_pattern() -> re.Pattern[str]:
    names = "|".join(map(re.escape, sorted(_load_period_names(), key=len, reverse=True)))
    lead = rf"(?:(?<!hat['’]s )(?<!hats ){_PREPOSITION})?"  # "what's on" keeps its last word
    return re.compile(rf"(?<![\w'’-]){lead}(?:{names}|{_DATE}(?:{_RANGE_SEPARATOR}{_DATE})?)(?![\w'’-])", re.IGNORECASE)
