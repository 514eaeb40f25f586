"""Which of the times in a record is the start. Doors, box office hours and ends are not."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import regex

from ...knowledge.compiler.patterns import KnowledgeBase
from ..kinds.outline import KindOutline
from ..page.text import Span

_MAX_LABEL_DISTANCE = 40
_DOORS_CLASS = re.compile(r"(?i)doors?(?![a-z])|einlass")
_TIME_HINT = re.compile(r"(?<![\d:])\d\d?(?:[:.]\d\d| ?(?:[hHuU]|[aApP]\.?[mM]|o'c))|\b(?i:noon|midday|midi)\b")
_MAX_TIME_PREFIX_LENGTH = 12  # the start of a range, as in "10 bis 12 Uhr"
_MAX_TIME_SUFFIX_LENGTH = 40


class TimeRole(IntEnum):
    START = 0
    UNLABELLED = 1
    OTHER = 2


class PrintedTime(NamedTuple):
    span: Span
    match: regex.Match[str]
    role: TimeRole


class TimeFinder:
    def __init__(self, outline: KindOutline, knowledge: KnowledgeBase) -> None:
        self._outline, self._text, self._class = outline, outline.text, knowledge.get_token_class
        self._cache: dict[Span, list[PrintedTime]] = {}

    def find_times(self, span: Span) -> list[PrintedTime]:
        """The times in `span` with their roles, in document order."""
        if span not in self._cache:
            self._cache[span] = list(self._iter_labelled_times(span))
        return self._cache[span]

    def _iter_matches(self, span: Span) -> Iterator[regex.Match[str]]:
        """The `time` class is slow to search for, so it is only tried near `_TIME_HINT`."""
        offset = span.start
        while hint := _TIME_HINT.search(self._text, offset, span.end):
            start = max(offset, hint.start() - _MAX_TIME_PREFIX_LENGTH)
            match = self._class("time").search(self._text, start, min(span.end, hint.end() + _MAX_TIME_SUFFIX_LENGTH))
            if match and match.start() < hint.end():
                yield match
                offset = match.end()
            else:
                offset = hint.end()

    def _iter_labelled_times(self, span: Span) -> Iterator[PrintedTime]:
        """A label between two times belongs to the second, unless the last time of the run has one after it too."""
        matches = list(self._iter_matches(span))
        labels_follow = False
        next_start = span.end
        times = []
        for match in reversed(matches):
            after = self._class("time_label_after").match(self._text, match.end(), next_start)
            labels_follow = bool(after) and (labels_follow or not self._has_label_before(next_start, match.end(), span))
            label = after if labels_follow else self._search_label_before(match.start(), span.start)
            times.append(PrintedTime(Span(*match.span()), match, self._get_role(label, match.start())))
            next_start = match.start()
        return reversed(times)

    def _has_label_before(self, offset: int, min_offset: int, span: Span) -> bool:
        return offset < span.end and self._search_label_before(offset, min_offset) is not None

    def _search_label_before(self, offset: int, min_offset: int) -> regex.Match[str] | None:
        start = max(min_offset, offset - _MAX_LABEL_DISTANCE)
        return self._class("time_label_before").search(self._text, start, offset)

    def _get_role(self, label: regex.Match[str] | None, offset: int) -> TimeRole:
        if label:
            return TimeRole.START if label["start_label"] else TimeRole.OTHER
        index = self._outline.index
        is_doors = _DOORS_CLASS.search(index.get_element_at(offset).get("class", ""))
        return TimeRole.OTHER if is_doors else TimeRole.UNLABELLED
