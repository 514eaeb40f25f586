"""What the text around a date says: its time, its venue, and whether it is cancelled."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

import regex

from ...knowledge.compiler.patterns import KnowledgeBase
from ..kinds.entries import Entry
from ..kinds.outline import KindOutline, is_sentence
from ..page.elements import HEADING_TAGS, get_ancestor_chain, is_hidden, is_struck_out
from ..page.parser import Element
from ..page.text import Span
from .times import PrintedTime, TimeFinder, TimeRole

_MAX_KEYWORD_DISTANCE = 40
_MAX_TIME_DISTANCE = 300
_SHORT_TEXT_LENGTH = 150
_POST_CLASS = re.compile(
    r"(?i)comment|byline|\b(?:published|posted|updated|modified)\b|(?:post|entry|news|article)[-_]*(?:meta|date)"
)
_MAX_RECORD_DEPTH = 4
_MAX_CONTROL_DEPTH = 6
_MAX_CONTROL_TEXT_LENGTH = 600
_CONTROL_CLASS = re.compile(r"(?i)(?:^|[\s_-])(?:filters?|date-?picker|dropdown|addtocalendar)(?:\s|$)")
_SENTENCE_END = re.compile(r"(?<![A-Z])(?<!\b\d)(?<!\b\d\d)(?<![ap]\.m)(?<![A-Z][a-z])[.!?] (?=[A-Z])|\n")
_RANGE_OF_DAYS = re.compile(r"^\W*(?:to|through|thru|bis|-|–)\W*$")


class DateContext:
    def __init__(self, outline: KindOutline, knowledge: KnowledgeBase, dates: Iterable[Span]) -> None:
        self._outline, self._text, self._class = outline, outline.text, knowledge.get_token_class
        self._time_finder = TimeFinder(outline, knowledge)
        self._cancellations: dict[Span, list[Span]] = {}
        spans = list(dates)
        self._hidden_dates = {span for span in spans if self._is_in_hidden_widget(span)}
        self._has_visible_dates = len(self._hidden_dates) < len(spans)
        self.other_dates = set(filter(self._is_other_date, spans))
        """The days on which something was posted or is due, the old dates of moved events, and choices in a form."""
        self._other_ends = {span.end for span in self.other_dates}
        self._sorted_other_dates = sorted(self.other_dates)

    def _is_other_date(self, span: Span) -> bool:
        if (span in self._hidden_dates and self._has_visible_dates) or self._has_cue("other_date_before", span):
            return True
        chain = get_ancestor_chain(self._outline.index.get_element_at(span.start))
        if any(map(is_struck_out, chain[:3])) and self._is_replaced(span):
            return True
        if any(map(self._is_form_control, chain[:_MAX_CONTROL_DEPTH])):
            return True
        names = " ".join(element.get("class", "") for element in chain[:3] if self._is_short(element))
        is_post = _POST_CLASS.search(names) and "event" not in names.lower()
        return bool(is_post or self._class("other_date").search(self._outline.get_column_label(span.start)))

    def _has_cue(self, class_name: str, span: Span) -> bool:
        start = max(0, span.start - _MAX_KEYWORD_DISTANCE)
        return self._class(class_name).search(self._text, start, span.start) is not None

    def _is_replaced(self, span: Span) -> bool:
        """Whether a struck-out date is an old one. If a word beside it says so, its event is cancelled instead."""
        line = self._outline.get_line(span)
        is_cancelled = self._class("cancelled").search(self._text, *line)
        return not is_cancelled or self._class("date").search(self._text, span.end, line.end) is not None

    def is_new_date(self, span: Span) -> bool:
        """As in "Rescheduled to 24 March"."""
        return self._has_cue("new_date_before", span)

    def _is_form_control(self, element: Element) -> bool:
        if element.tag in ("option", "select"):
            return True
        if element.tag != "form" and not _CONTROL_CLASS.search(element.get("class", "")):
            return False
        span = self._outline.index.get_span(element)
        is_short = span is not None and span.end - span.start <= _MAX_CONTROL_TEXT_LENGTH
        return is_short and next(element.iter(*HEADING_TAGS), None) is None

    def _is_in_hidden_widget(self, span: Span) -> bool:
        """A hidden element with headings or much text is a tab or a dialog, which a click reveals."""
        owner = self._outline.index.get_element_at(span.start)
        hidden = next(filter(is_hidden, (owner, *islice(owner.iterancestors(), _MAX_CONTROL_DEPTH))), None)
        if hidden is None or hidden.tag in ("li", "tr", "article") or not self._is_short(hidden):
            return False
        return next(hidden.iter(*HEADING_TAGS), None) is None and "sr-only" not in hidden.get("class", "")

    def _is_short(self, element: Element) -> bool:
        span = self._outline.index.get_span(element)
        return span is not None and span.end - span.start <= _SHORT_TEXT_LENGTH

    def _find_cancellations(self, extent: Span) -> list[Span]:
        if extent not in self._cancellations:
            self._cancellations[extent] = [
                Span(*hit.span()) for hit in self._class("cancelled").finditer(self._text, *extent)
            ]
        return self._cancellations[extent]

    def find_excluded_spans(self, extent: Span) -> list[Span]:
        """Its times, words for "cancelled", and dates that are no event's."""
        low, high = (bisect_left(self._sorted_other_dates, (offset,)) for offset in extent)
        times = (time.span for time in self._time_finder.find_times(extent))
        return [*times, *self._find_cancellations(extent), *self._sorted_other_dates[low:high]]

    def is_in_end_column(self, span: Span) -> bool:
        """Whether it stands in a table's column of ends."""
        return bool(self._class("end_label").fullmatch(self._outline.get_column_label(span.start)))

    def is_last_day(self, span: Span) -> bool:
        """As in "Until 28 February"."""
        return self._has_cue("until_before", span)

    def is_cancelled(self, entry: Entry) -> bool:
        """A sentence such as "may be cancelled if it rains" does not count, nor does "postponed" with a new date."""
        end = entry.end if entry.path else min(entry.end, entry.anchor.end + _SHORT_TEXT_LENGTH)
        words = [word for word in self._find_cancellations(entry.span) if word.end <= end and entry.owns(word)]
        if not any(not self._outline.is_in_sentence(word) and not self._is_condition(word) for word in words):
            return False
        follows_old_date = any(0 < entry.anchor.start - end < _MAX_KEYWORD_DISTANCE for end in self._other_ends)
        return not (self.is_new_date(entry.anchor) or follows_old_date)

    def _is_condition(self, word: Span) -> bool:
        return bool(self._class("condition").search(self._text, *self._outline.get_line(word)))

    def get_sentence_span(self, span: Span) -> Span:
        line = self._outline.get_line(span)
        start = max(
            (end.end() for end in _SENTENCE_END.finditer(self._text, line.start, span.start)), default=line.start
        )
        end = _SENTENCE_END.search(self._text, span.end - 1, line.end)
        return Span(start, end.start() if end else line.end)

    def find_start_times(self, entry: Entry) -> list[PrintedTime]:
        """Those that may be the start, best first: labelled so, in the date's own sentence, after it, before it."""
        sentence = self.get_sentence_span(entry.anchor)

        def is_in_own_sentence(time: PrintedTime) -> bool:
            return sentence.start <= time.span.start < sentence.end

        def rank_time(time: PrintedTime) -> tuple[bool, ...]:
            is_labelled = time.role == TimeRole.START and not self._outline.is_in_sentence(time.span)
            is_attached = time.span.end == entry.anchor.end and time.match["until"] is not None
            return not is_attached, not is_labelled, not is_in_own_sentence(time), time.span.start < entry.anchor.start

        times = self._iter_times(sentence if self._outline.is_in_sentence(entry.anchor) else entry.span)
        near = [
            time
            for time in times
            if entry.owns(time.span) and (is_in_own_sentence(time) or self._is_start_time(time, entry))
        ]
        return sorted(near, key=rank_time) if len(near) > 1 else near

    def _iter_times(self, span: Span) -> Iterator[PrintedTime]:
        for time in self._time_finder.find_times(span):
            if time.role != TimeRole.OTHER and time.span.end not in self._other_ends:
                yield time

    def _is_start_time(self, time: PrintedTime, entry: Entry) -> bool:
        """On a short line near the date, or as the start. After a range of weekdays it is an opening time."""
        before = self._text[max(entry.start, time.span.start - _MAX_KEYWORD_DISTANCE) : time.span.start]
        days = list(self._class("weekday").finditer(before))
        if len(days) > 1 and _RANGE_OF_DAYS.match(before[days[-2].end() : days[-1].start()]):
            return False
        near = entry.path or abs(time.span.start - entry.anchor.start) <= _MAX_TIME_DISTANCE
        is_plain = near and not self._outline.is_in_sentence(time.span)
        return bool(is_plain or self._class("start_word").search(before))

    def find_default_time(self, find: Span) -> regex.Match[str] | None:
        """From the column's header, or from a sentence on all events: "Meetings are held at 7 pm"."""
        if hit := self._class("time").search(self._outline.get_column_label(find.start)):
            return hit
        rule = self._find_nearest_statement(self._time_statements, find)
        return next(self._iter_times(rule)).match if rule else None

    def find_default_venue_span(self, find: Span) -> Span | None:
        """The sentence that names the venue of all events."""
        return self._find_nearest_statement(self._venue_statements, find)

    def _find_nearest_statement(self, rules: list[Span], find: Span) -> Span | None:
        """The last before the date or, if the page has just one, that."""
        at = bisect_left(rules, find)
        return rules[at - 1] if at else rules[0] if len(rules) == 1 else None

    @cached_property
    def _general_statements(self) -> list[Span]:
        words = (Span(*word.span()) for word in self._class("standing_word").finditer(self._text))
        sentences = sorted(set(map(self.get_sentence_span, words)))
        return [span for span in sentences if not self._class("date").search(self._text, *self._get_scope(span))]

    def _get_scope(self, sentence: Span) -> Span:
        """The list item or row of `sentence`: a statement in one event's record says nothing about the others."""
        index = self._outline.index
        chain = get_ancestor_chain(index.get_element_at(sentence.start))
        record = next((each for each in chain[:_MAX_RECORD_DEPTH] if each.tag in ("li", "tr")), None)
        span = None if record is None else index.get_span(record)
        return span if span and span.end - span.start <= _MAX_CONTROL_TEXT_LENGTH else sentence

    @cached_property
    def _time_statements(self) -> list[Span]:
        return [rule for rule in self._general_statements if any(self._iter_times(rule))]

    @cached_property
    def _venue_statements(self) -> list[Span]:
        sentences = (rule for rule in self._general_statements if is_sentence(self._outline.get_text(rule)))
        return [rule for rule in sentences if self._class("named_venue").search(self._text, *rule)]
