"""Validates, repairs and combines values in OpenStreetMap's `opening_hours` syntax."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import lru_cache

MAX_OSM_HOURS_CHARACTERS = 2000
UNKNOWN_HOURS = "unknown"
"""The regular hours of a place of which only closures are known."""
PERMANENT_CLOSURE_RULE = 'off "permanently closed"'

_SAMPLE_MONDAY = datetime(2026, 6, 8, 6)
_DAYTIME = timedelta(hours=18)
_DATE = r"(?:\d{4} )?[A-Z][a-z]{2} \d\d"
_CLOSURE_RULE = re.compile(rf'; ((?:{_DATE}(?:-{_DATE}|\+)? )?off "[^"]+")(?=;|$)')
_COMMENT_ONLY = re.compile(r'"[^"]*"')
_REPAIRS = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^[\s;,]+|[\s;,]+$", ""),
        (r";[\s;]*;", ";"),
        (r"\s*[-‐–—]\s*", "-"),
        (r"(?<=\d)\.(?=[0-5]\d\b)", ":"),
        (r"(?<=[A-Z][A-Za-z]):\s*(?=\d|off|closed)", " "),
        (r"(\d\d:\d\d|off|closed)\s+(?=(?:Mo|Tu|We|Th|Fr|Sa|Su|PH)\b)", r"\1; "),
    )
)


@lru_cache(maxsize=4096)
def is_valid_hours(value: str) -> bool:
    """A value that is only a quoted comment is valid syntax, but contains no hours."""
    from opening_hours import validate  # loads time zone and holiday data, which wrappers never need

    return len(value) <= MAX_OSM_HOURS_CHARACTERS and not _COMMENT_ONLY.fullmatch(value) and validate(value)


@lru_cache(maxsize=1024)
def count_open_days(value: str | None) -> int:
    """Return on how many days of a week the regular hours in `value`, which is valid, are open."""
    from opening_hours import OpeningHours, State

    hours = OpeningHours(split_closures(value)[0] or "off")
    days = (_SAMPLE_MONDAY + timedelta(days=offset) for offset in range(7))
    return sum(any(state == State.OPEN for _, _, state, _ in hours.intervals(day, day + _DAYTIME)) for day in days)


def repair_hours(value: str) -> str | None:
    """Return `value` as valid syntax, or None. Repairs common mapping errors, such as a trailing semicolon."""
    if len(value) > MAX_OSM_HOURS_CHARACTERS:
        return None
    for pattern, replacement in _REPAIRS:
        if is_valid_hours(value):
            return value
        value = pattern.sub(replacement, value)
    return value if is_valid_hours(value) else None


def unquote_comment(value: str) -> str:
    return value[1:-1] if _COMMENT_ONLY.fullmatch(value) else value


def split_closures(value: str | None) -> tuple[str | None, list[str]]:
    """Return the regular hours in `value`, None if unknown, and its closure rules: `2027 Jan 04 off "stocktaking"`."""
    regular_hours = _CLOSURE_RULE.sub("", value or UNKNOWN_HOURS)
    return None if regular_hours == UNKNOWN_HOURS else regular_hours, _CLOSURE_RULE.findall(value or "")


def add_closures(value: str | None, closure_rules: Iterable[str]) -> str | None:
    """Append each of `closure_rules` that `value` lacks. A later rule overrides the earlier ones on its dates."""
    regular_hours, existing_rules = split_closures(value)
    rules = dict.fromkeys([*existing_rules, *closure_rules])
    return "; ".join([regular_hours or UNKNOWN_HOURS, *rules]) if rules else value


def merge_hours(sources: Sequence[tuple[str | None, str | None]]) -> tuple[str | None, str | None]:
    """Merge pairs of `opening_hours` and `opening_hours_text`, given in order of priority.

    The first pair with regular hours wins, or else the first with a text. The closures of all pairs are kept.
    """
    parts = [(*split_closures(value), text) for value, text in sources]
    regular_hours, _, text = max(parts, key=lambda part: (part[0] is not None, part[0] is None and part[2] is not None))
    if text is None:
        text = next((other_text for hours, _, other_text in parts if hours == regular_hours and other_text), None)
    return add_closures(regular_hours, (rule for _, rules, _ in parts for rule in rules)), text
