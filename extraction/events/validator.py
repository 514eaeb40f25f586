"""Whether a date is an event's. Most dates on the web say when something was posted."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, time
from functools import cache, cached_property
from itertools import pairwise
from urllib.parse import urlsplit

from ...knowledge.compiler.patterns import KnowledgeBase
from ..kinds.entries import Entry
from ..kinds.outline import KindOutline, is_sentence
from ..page.outline import LINK_RANK
from ..page.text import Span
from ..places.site_profile import SiteProfile
from .context import DateContext
from .date_parser import TimeRange
from .dates import ResolvedDate
from .titles import strip_site_name

_CONTEXT_DISTANCE = 200
_LINES_ABOVE = 3
_MIN_MENU_LINK_RATIO = 0.7
_MIN_POST_RATIO = 0.3
_PUBLISHED = re.compile(
    r"(?:ublished(?:_time)?|odified(?:_time)?|pubdate)\W{1,6}(?:[a-z]{1,8}\W{1,3})?(\d{4}-\d\d-\d\d)"
)
_MAX_DATELINE_EXTRA_LENGTH = 12  # characters beside the date and its time
_EVENT_CLASS = re.compile(r"(?i)(?<![a-z])(?:event|termin|veranstaltung|concert|konzert|gig)s?(?![a-z])")
_EVENING_HOUR = 17
_MIN_SCHEDULE_DAYS = 3
_MIN_ASCENDING_RATIO = 0.75
_MAX_SCHEDULE_DAYS = 800  # an ascending list over a longer period is a chronicle


@dataclass(frozen=True)
class EventCandidate:
    entry: Entry
    resolved_date: ResolvedDate
    times: TimeRange | None
    has_venue: bool
    list_start: Entry
    """The first entry under the same heading."""

    @property
    def is_timestamp(self) -> bool:
        """Nothing is planned for 14:37, but club nights start at 23:59."""
        return (
            self.times is not None
            and self.times.end is None
            and self.times.start.minute % 5 != 0
            and self.times.start != time(23, 59)
        )


class EventValidator:
    def __init__(
        self, outline: KindOutline, knowledge: KnowledgeBase, context: DateContext, site: SiteProfile, today: date
    ) -> None:
        self._outline, self._text, self._context, self._site = outline, outline.text, context, site
        self._event_keyword, self._class = knowledge.get_token_class("event_sign"), knowledge.get_token_class
        self._today, self._search_event_keyword = today, cache(self._event_keyword.search)
        self._preceding_lines: dict[Span, list[str]] = {}

    def validate_candidates(self, candidates: Sequence[EventCandidate]) -> list[bool]:
        """The entries of a list stand or fall together: as a schedule, or where many look like posts."""
        lists: dict[str | None, list[EventCandidate]] = defaultdict(list)
        for candidate in candidates:
            lists[candidate.entry.path].append(candidate)
        verdicts = {path: self._classify_list(members) for path, members in lists.items() if path}
        return [
            self._is_announcement(each) if (verdict := verdicts.get(each.entry.path or "")) is None else verdict
            for each in candidates
        ]

    def _classify_list(self, members: Sequence[EventCandidate]) -> bool | None:
        """True for a schedule, False for a list of posts, and None if each entry must be judged alone."""
        is_news = any(
            map(self._class("news_word").fullmatch, [*self._get_preceding_lines(members[0].entry), *self._titles])
        )
        if not is_news and (_is_schedule(members) or _has_event_markup(members)):
            return True
        return False if sum(map(self._is_post, members)) >= _MIN_POST_RATIO * len(members) else None

    def _is_post(self, candidate: EventCandidate) -> bool:
        day = candidate.resolved_date.first
        if day and day > self._today and not candidate.resolved_date.note:  # nothing is published tomorrow
            return False
        if self._is_dateline(candidate):
            return True
        is_planned = candidate.times and (candidate.times.end or candidate.has_venue)
        if not is_planned and not candidate.entry.path and str(day) in self._publication_dates:
            return True
        if is_planned or self._has_event_keyword([*self._get_preceding_lines(candidate.list_start), *self._titles]):
            return candidate.is_timestamp and not self._event_keyword.search(self._get_nearby_text(candidate.entry))
        return candidate.is_timestamp or bool(self._class("post_sign").search(self._get_nearby_text(candidate.entry)))

    def _is_dateline(self, candidate: EventCandidate) -> bool:
        """A past date alone on its line, between a headline and its article, with no sign of anything to attend."""
        entry, dated, times, outline = candidate.entry, candidate.resolved_date, candidate.times, self._outline
        line = outline.get_line(entry.anchor)
        if dated.last or (times and (times.end or not dated.times)) or (candidate.has_venue and entry.path):
            return False
        if (line.end - line.start) - (entry.anchor.end - entry.anchor.start) > _MAX_DATELINE_EXTRA_LENGTH:
            return False
        if times and dated.first == self._today and times.start.hour >= _EVENING_HOUR:
            return False
        below = self._text[line.end : min(entry.end, line.end + 2 * _CONTEXT_DISTANCE)].split("\n")[:_LINES_ABOVE]
        if not any(map(is_sentence, below)) or self._class("attending").search(self._text, entry.start, entry.end):
            return False
        if entry.path:
            return not self._has_event_keyword([*self._get_preceding_lines(candidate.list_start), *self._titles])
        is_headline = entry.heading is not None and outline.get_text(entry.heading) == self._site.heading
        return is_headline and not (times and self._has_event_keyword(self._titles))

    def _is_announcement(self, candidate: EventCandidate) -> bool:
        entry, times = candidate.entry, candidate.times
        if self._outline.is_in_sentence(entry.anchor):
            sentence = self._outline.get_text(self._context.get_sentence_span(entry.anchor))
            is_announced = self._class("announcing").search(sentence) or (
                times and self._event_keyword.search(sentence)
            )
            return bool(is_announced) and not candidate.is_timestamp
        if not entry.path and self._is_post(candidate):
            return False
        lead, header = (
            self._get_preceding_lines(candidate.list_start),
            self._outline.get_column_label(entry.anchor.start),
        )
        if self._has_event_keyword([*lead, header]):
            return True
        named = self._has_event_keyword([self._get_nearby_text(entry)])
        if any(map(self._class("news_word").fullmatch, [*lead, *self._titles])):
            return named and times is not None
        if times or candidate.has_venue:
            return bool(times) or named or self._has_event_keyword(self._titles)
        return named or (entry.path is not None and self._has_event_keyword(self._titles))

    def _has_event_keyword(self, lines: Sequence[str]) -> bool:
        return any(map(self._search_event_keyword, lines))

    def _get_nearby_text(self, entry: Entry) -> str:
        return self._text[
            max(entry.start, entry.anchor.start - _CONTEXT_DISTANCE) : min(
                entry.end, entry.anchor.end + _CONTEXT_DISTANCE
            )
        ]

    def _get_preceding_lines(self, entry: Entry) -> list[str]:
        """The heading that it falls under, and the lines right above it that are no menu's."""
        if entry.anchor not in self._preceding_lines:
            outline, end = self._outline, entry.start
            lines = [
                outline.get_text(mark)
                for mark in outline.find_preceding_headings(end, max_count=1)
                if end - mark.end <= 3 * _CONTEXT_DISTANCE
            ]
            for _ in range(_LINES_ABOVE):
                line = outline.get_line(Span(max(end - 1, 0), max(end - 1, 0)))
                lines += [outline.get_text(line)] if end and not self._is_menu(line) else []
                end = line.start
            self._preceding_lines[entry.anchor] = lines
        return self._preceding_lines[entry.anchor]

    def _is_menu(self, line: Span) -> bool:
        marks = self._outline.find_emphases(*line)
        linked = sum(mark.end - mark.start for mark in marks if mark.rank == LINK_RANK)
        return (
            all(mark.rank == LINK_RANK for mark in marks)
            and linked >= _MIN_MENU_LINK_RATIO * (line.end - line.start) > 0
        )

    @cached_property
    def _titles(self) -> list[str]:
        """The page's heading, its title and the words of its path."""
        path = urlsplit(self._outline.page.url or "").path if self._outline.page.host else ""
        return [self._site.heading, strip_site_name(self._site.title), *re.findall(r"[a-z]+", path)[:20]]

    @cached_property
    def _publication_dates(self) -> set[str]:
        return set(_PUBLISHED.findall(self._outline.page.html))


def _has_event_markup(members: Sequence[EventCandidate]) -> bool:
    """Whether the site's own class names call the records events."""
    if any(member.is_timestamp for member in members):
        return False
    return all(_EVENT_CLASS.search(member.entry.element.get("class", "")) for member in members)


def _is_schedule(members: Sequence[EventCandidate]) -> bool:
    """Posts are listed newest first. A schedule ascends."""
    days = [member.resolved_date.first for member in members if member.resolved_date.first]
    if len(set(days)) < _MIN_SCHEDULE_DAYS or sum(each.is_timestamp for each in members) >= _MIN_POST_RATIO * len(
        members
    ):
        return False
    steps = [later > earlier for earlier, later in pairwise(days) if later != earlier]
    return sum(steps) >= _MIN_ASCENDING_RATIO * len(steps) and (max(days) - min(days)).days <= _MAX_SCHEDULE_DAYS
