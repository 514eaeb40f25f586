"""Reads the events of one page: the rules find dates, titles and venues, and this gives them their meaning."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import compress

import regex

from ...knowledge.compiler.patterns import KnowledgeBase
from ..kinds.entries import Entry, segment_entries
from ..kinds.extractor import RecordMatch, RuleExtractor
from ..kinds.slot_finder import SlotRequest
from ..meta.record_lists import RecordList
from ..page import Page
from ..page.outline import TITLE_RANK, get_rank
from ..page.text import Span
from ..records import Place, Record, Row
from .date_parser import TimeRange, parse_time_match
from .dates import DateResolver, ResolvedDate
from .deduplication import deduplicate_events
from .feeds import extract_feed_events, is_calendar_feed
from .models import Event, compute_start_and_end
from .structured import MAX_CONTEXT_CHARACTERS, extract_structured_events
from .times import PrintedTime, TimeRole
from .titles import TitleResolver
from .transforms import build_event_transforms
from .validator import EventCandidate, EventValidator
from .venues import VenueResolver


@dataclass(frozen=True, kw_only=True)
class _EventMatch(RecordMatch):
    around: Entry
    resolved_date: ResolvedDate
    times: TimeRange | None
    list_start: Entry


class EventExtractor(RuleExtractor):
    def __init__(self, page: Page, knowledge: KnowledgeBase, today: date | None = None) -> None:
        super().__init__(page, knowledge, build_event_transforms(knowledge))
        self._today = today or date.today()
        self._is_feed = is_calendar_feed(page)
        matches = {} if self._is_feed else self.find_pattern_matches()
        self._dates = DateResolver(self.outline, knowledge, matches, self.locations)
        self._context = self._dates.context
        self._venues = VenueResolver(self.outline, knowledge, self._context, self.locations)
        self._titles = TitleResolver(self.outline, knowledge, self.locations.site)

    def is_plausible_row(self, row: Row) -> bool:
        """A row whose date the rules cannot read is no event."""
        return False

    def has_unmatched_rows(self, record_list: RecordList) -> bool:
        return False

    def _iter_record_matches(self) -> Iterator[RecordMatch]:
        if self._is_feed:
            return
        known_dates = [event.day for event in self._structured_events if event.day]
        dates = {dated.span: dated for dated in self._dates.resolve_dates(self._today, known_dates)}
        matches = self._build_matches(segment_entries(sorted(dates), self.outline), dates)
        matches = [match for match in matches if "title" in match.values or not match.resolved_date.is_day_number]
        candidates = [
            EventCandidate(match.around, match.resolved_date, match.times, "venue" in match.values, match.list_start)
            for match in matches
        ]
        validator = EventValidator(self.outline, self.knowledge, self._context, self.locations.site, self._today)
        events = list(compress(matches, validator.validate_candidates(candidates)))
        for match in sorted([*events, *self._find_weekly_events(matches)], key=lambda each: each.span):
            for showing in (
                self._split_programme(match) or self._split_day_section(match) or self._expand_showings(match)
            ):
                yield showing
                for day in match.resolved_date.further_days:
                    yield replace(showing, resolved_date=replace(match.resolved_date, first=day), entry=None)

    def _find_weekly_events(self, dated_matches: list[_EventMatch]) -> list[_EventMatch]:
        """A recurrence needs a time and a title. Beside dated events it needs a list, or it is a side note."""
        dates = {
            weekly.span: weekly
            for weekly in self._dates.resolve_weekly_dates(self._today)
            if not any(match.around.start <= weekly.span.start < match.around.end for match in dated_matches)
        }
        matches = self._build_matches(segment_entries(sorted(dates), self.outline), dates)
        list_paths = {match.around.path for match in dated_matches}
        index = self.outline.index
        return [
            replace(match, entry=None)
            for match in matches
            if match.times and "title" in match.values
            if not list_paths or match.around.path or index.get_path(index.get_block_at(match.span.start)) in list_paths
        ]

    def _pair_with_list_start(self, entries: Mapping[Span, Entry]) -> Iterator[tuple[Entry, Entry]]:
        """Each entry in page order, with the first of its list that stands under the same heading."""
        before: Entry | None = None
        first: Entry | None = None
        for _, entry in sorted(entries.items()):
            goes_on = (
                before
                and entry.path
                and before.path == entry.path
                and not self.outline.find_headings(before.end, entry.start)
                and not self.knowledge.get_token_class("event_sign").search(self.page.text, before.end, entry.start)
            )
            before, first = entry, first if first and goes_on else entry
            yield entry, first

    def _build_matches(self, entries: Mapping[Span, Entry], dates: Mapping[Span, ResolvedDate]) -> list[_EventMatch]:
        pairs = list(self._pair_with_list_start(entries))
        requests = [
            SlotRequest(entry, ["start"], self._find_excluded_spans(entry, dates[entry.anchor])) for entry, _ in pairs
        ]
        matches = []
        for (entry, list_start), values in zip(pairs, self.find_nearby_values(requests), strict=True):
            dated = dates[entry.anchor]
            times = self._select_times(entry, dated)
            values = {"start": dated.start_text} | values
            matches.append(
                _EventMatch(
                    dated.span, values, entry, around=entry, resolved_date=dated, times=times, list_start=list_start
                )
            )
        return matches

    def _select_times(self, entry: Entry, dated: ResolvedDate) -> TimeRange | None:
        """The time beside the date, unless another one is labelled as the start."""
        if dated.times and (dated.times.end or dated.last):
            return dated.times
        best = next(iter(self._context.find_start_times(entry)), None)
        if best and (best.role == TimeRole.START or not dated.times):
            return self._parse_times(best.match)
        return dated.times

    def _find_excluded_spans(self, entry: Entry, dated: ResolvedDate) -> list[Span]:
        """What is neither title nor venue."""
        extent = Span(entry.start, entry.end)
        addresses = (Span(address.start, address.end) for address in self.locations.get_addresses_in(extent))
        return [*dated.repeats, *self._context.find_excluded_spans(extent), *addresses]

    def _parse_times(self, hit: regex.Match[str] | None) -> TimeRange | None:
        return parse_time_match(hit, self.knowledge) if hit else None

    def _split_programme(self, day: _EventMatch) -> list[_EventMatch]:
        """Several times under one date, in one column and each on a line of its own, are as many events."""
        if day.resolved_date.times or not day.entry or day.around.other_anchors:
            return []
        index = self.outline.index
        columns: dict[object, dict[Span, PrintedTime]] = defaultdict(dict)
        for time in self._context.find_start_times(day.around):
            if time.span.start > day.span.end:
                columns[index.get_path(index.get_block_at(time.span.start)), time.role][time.span] = time
        times = max(columns.values(), key=len, default={})
        if not len(set(map(self.outline.get_line, times))) == len(times) > 1:
            return []
        entries = segment_entries(sorted(times), self.outline, Span(day.span.end, day.around.end))
        requests = [
            SlotRequest(entry, ["start"], self._find_excluded_spans(entry, day.resolved_date))
            for entry in entries.values()
        ]
        showings = []
        for (span, entry), nearby_values in zip(entries.items(), self.find_nearby_values(requests), strict=True):
            values = (
                ({} if "title" in nearby_values else day.values)
                | nearby_values
                | {"start": self.outline.get_text(span)}
            )
            showings.append(
                replace(
                    day, span=span, values=values, entry=None, around=entry, times=self._parse_times(times[span].match)
                )
            )
        titles = {showing.values.get("title") for showing in showings}
        is_running_order = day.around.path and "title" in day.values and day.values["title"] not in titles
        return [] if is_running_order else sorted(showings, key=lambda showing: showing.span)

    def _split_day_section(self, day: _EventMatch) -> list[_EventMatch]:
        """A date that is a heading has an event for each of the alike subheadings below it."""
        index = self.outline.index
        date_rank = get_rank(index.get_block_at(day.span.start))
        headings = self.outline.find_headings(day.span.end, day.around.end) if date_rank and day.around.path else []
        headings = [each for each in headings if each.rank < TITLE_RANK]
        ranks = {each.rank for each in headings if self.outline.get_text(each) == day.values.get("title")}
        spans = sorted(
            {Span(each.start, each.end) for each in headings if each.rank in ranks and each.rank > (date_rank or 0)}
        )
        if len(spans) < 2:
            return []
        entries = segment_entries(spans, self.outline, Span(day.span.end, day.around.end)).values()
        requests = [
            SlotRequest(entry, ["start", "title"], self._find_excluded_spans(entry, day.resolved_date))
            for entry in entries
        ]
        return [
            replace(
                day,
                span=entry.anchor,
                values=values | {"start": day.values["start"], "title": self.outline.get_text(entry.anchor)},
                entry=None,
                around=entry,
                times=self._select_times(entry, day.resolved_date),
            )
            for entry, values in zip(entries, self.find_nearby_values(requests), strict=True)
        ]

    def _expand_showings(self, find: _EventMatch) -> Iterator[_EventMatch]:
        """The find, and one for each later time that is listed right after its own."""
        yield find
        times, end, further = find.resolved_date.times, find.span.end, self.knowledge.get_token_class("further_time")
        while times and (hit := further.match(self.page.text, end)):
            later, end = self._parse_times(hit), hit.end()
            if later is None or later.start <= times.start:
                return
            yield replace(find, times=(times := later), entry=None)

    def build_records(self) -> list[Record]:
        finds = sorted(self.record_matches, key=lambda find: self.outline.is_in_sentence(find.span))
        printed = [(self._build_event(find), self._is_vague(find)) for find in finds if isinstance(find, _EventMatch)]
        structured = [(event, False) for event in self._structured_events]
        return [event.to_record() for event in deduplicate_events([*structured, *printed])]

    @cached_property
    def _structured_events(self) -> list[Event]:
        if self._is_feed:
            return list(extract_feed_events(self.page, self.locations, self._today))
        return list(extract_structured_events(self.page, self.locations, self._parse_free_text_date))

    def _is_vague(self, find: _EventMatch) -> bool:
        """A page on one event often gives its time twice, under different headings."""
        stands_alone = not find.around.path and find.times is not None
        return (
            stands_alone
            or "title" not in find.values
            or (not find.around.path and self.outline.is_in_sentence(find.span))
        )

    def _build_event(self, find: _EventMatch) -> Event:
        dated, text = find.resolved_date, self.page.text[find.around.start : find.around.end]
        usual = None if dated.last or find.times else self._parse_times(self._context.find_default_time(find.span))
        start, end = (
            compute_start_and_end(dated.first, dated.last, find.times or usual) if dated.first else (None, None)
        )
        only_end = end is None and not find.times and start and self._context.is_last_day(find.span)
        start, end = (None, dated.first) if only_end else (start, end)
        section = self._titles.get_section_title(find.list_start)
        title = self._titles.clean_title(find.values.get("title"), find.around) or section
        venue, place, doubt = self._venues.resolve_venue(
            find.around, find.values.get("venue"), title, self._has_named_venues
        )
        if self._is_tour and (town := self._get_title_town(find)):
            title, place, doubt = section, place if place and place.street else town, None
        note = "; ".join(filter(None, (dated.note, "the page gives only its end" if only_end else None, doubt))) or None
        cancelled = self._context.is_cancelled(find.around)
        modifiers = (hit["modifier"] for hit in self.knowledge.get_token_class("compound").finditer(title or ""))
        words = [*modifiers, (find.around.path and section) or "", text]
        context = " ".join(" ".join(words).split())[:MAX_CONTEXT_CHARACTERS]
        return Event(
            title, start, end, venue, self.locations.add_provenance(place, find.method), cancelled, note, context
        )

    @cached_property
    def _is_tour(self) -> bool:
        """Whether towns stand where titles would."""
        return len(self.record_matches) > 1 and all(map(self._get_title_town, self.record_matches))

    def _get_title_town(self, find: RecordMatch) -> Place | None:
        title = str(find.values.get("title", ""))
        town = self.locations.find_town_in(title)
        return town if town and title.partition(",")[0] == town.city else None

    @cached_property
    def _has_named_venues(self) -> bool:
        return any("venue" in find.values for find in self.record_matches)

    def _parse_free_text_date(self, text: str) -> date | None:
        found = self.knowledge.get_token_class("date_and_time").search(text)
        day = self._dates.parser.parse_date(found) if found else None
        with suppress(ValueError):
            if found and day and day.year and not day.separator:
                return compute_start_and_end(
                    date(day.year, day.month, day.day), None, parse_time_match(found, self.knowledge)
                )[0]
        return None
