"""Detects crawler traps: recursive paths, calendars, and combinations of filter parameters."""

import re
from collections import Counter, defaultdict

from ..config import limits

_DIGITS = re.compile(r"\d+")
_DATE = re.compile(
    r"(?<!\d)(19|20|21)\d\d[-/](0?[1-9]|1[0-2])(?![\da-z])|[?&][^=&]*(month|monat|year|jahr|date|datum|week)(%5d)?="
    r"|(calendar|kalender)\b.*\d",
    re.IGNORECASE,
)


def mask_digits(url: str) -> str:
    """Replace each number in `url` with 0, so that URLs that differ only in numbers are equal."""
    return _DIGITS.sub("0", url)


class TrapDetector:
    """Stateful: call `is_trap` once for each new URL of one site."""

    def __init__(self) -> None:
        self._date_url_counts = Counter[str]()
        self._parameter_sets: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)

    def is_trap(self, url: str) -> bool:
        path, _, query = url.partition("?")
        return (
            _is_recursive_path(path)
            or self._is_calendar(url)
            or (bool(query) and self._exceeds_parameter_limits(path, query))
        )

    def _is_calendar(self, url: str) -> bool:
        if not _DATE.search(url, url.index("/", len("https://"))):
            return False
        self._date_url_counts[mask_digits(url)] += 1
        return self._date_url_counts[mask_digits(url)] > limits.MAX_CALENDAR_PAGES

    def _exceeds_parameter_limits(self, path: str, query: str) -> bool:
        names = tuple(pair.partition("=")[0] for pair in query.split("&") if "=" in pair)
        parameter_sets = self._parameter_sets[path]
        if len(names) <= limits.MAX_URL_PARAMETERS and len(parameter_sets) < limits.MAX_PARAMETER_SETS:
            parameter_sets.add(names)
        return names not in parameter_sets


def _is_recursive_path(path: str) -> bool:
    segments = path.rstrip("/").split("/")[3:]
    if len(segments) <= limits.MAX_SEGMENT_REPEATS:
        return False
    if len(segments) > limits.MAX_PATH_SEGMENTS:
        return True
    words = [segment for segment in segments if not segment.isdigit()]
    return any(words.count(word) > limits.MAX_SEGMENT_REPEATS for word in words)
