"""The dates on a page that may be events', each once, with their years and with day and month in order."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from ...knowledge.compiler.patterns import KnowledgeBase
from ..kinds.location_resolver import LocationResolver
from ..kinds.outline import KindOutline
from ..page.text import Span
from ..patterns.match import PatternMatch
from .context import DateContext
from .date_order import DateOrderResolver
from .date_parser import DateParser, PartialDate, TimeRange, parse_time_match
from .implied_dates import find_days_under_headings, list_weekly_dates
from .years import YearResolver

_MAX_DUPLICATE_DISTANCE = 400  # characters
_MAX_DAY_LIST_LENGTH = 60
_MIN_BARE_DATES = 3
_BARE_DATE = re.compile(r"\d\d?[./]\d\d?")
_ENDS_AS_DAY_LIST = re.compile(r"\d\D{1,8}\Z")
_WEEKLY_HINT = re.compile(
    r"(?im)\b(?:every|each|jeden|immer|tous les|chaque|elke|iedere|todos los|cada|ogni) |^\w+(?:days|tags|wochs)\b"
)


@dataclass(frozen=True)
class ResolvedDate:
    span: Span
    start_text: str
    """The start."""
    first: date | None
    last: date | None
    times: TimeRange | None
    note: str | None
    repeats: tuple[Span, ...]
    """Where its entry prints it again."""
    further_days: tuple[date, ...] = ()
    """The other days of "12 and 14 August", or of a weekly event."""
    is_day_number: bool = False
    """Its month comes from a heading."""


@dataclass(frozen=True)
class _DateMention:
    span: Span
    text: str
    first: PartialDate
    last: PartialDate | None
    times: TimeRange | None
    repeats: tuple[Span, ...] = ()
    further_days: tuple[int, ...] = ()
    is_day_number: bool = False

    def extend_to(self, end: _DateMention) -> _DateMention:
        times = self.times and replace(self.times, end=end.times.start if end.times else self.times.end)
        return replace(self, span=Span(self.span.start, end.span.end), last=end.first, times=times)


class DateResolver:
    def __init__(
        self,
        outline: KindOutline,
        knowledge: KnowledgeBase,
        matches: Mapping[Span, PatternMatch],
        locations: LocationResolver,
    ) -> None:
        self._outline, self._knowledge, self._locations = outline, knowledge, locations
        self.parser = DateParser(knowledge, outline.page.root.get("lang", "").partition("-")[0].lower() or None)
        mentions = list(filter(None, map(self._parse_mention, matches.values())))
        mentions = _drop_stray_fractions(mentions)
        mentions += [
            _DateMention(span, outline.get_text(span), day, None, None, is_day_number=True)
            for span, day in find_days_under_headings(outline, knowledge, self.parser, [each.span for each in mentions])
        ]
        self._mentions = sorted(mentions, key=lambda mention: mention.span)
        self.context = DateContext(outline, knowledge, (mention.span for mention in self._mentions))
        self._column_sizes = Counter(self._get_column_key(mention.span) for mention in mentions)

    def resolve_dates(self, today: date, known_dates: Sequence[date]) -> Iterator[ResolvedDate]:
        """`known_dates` come from the page's structured data, and supply years."""
        days = [day for each in self._mentions for day in (each.first, each.last) if day]
        order = DateOrderResolver(days, self._outline.page, self._locations)
        dated = {
            each.span: order.resolve_order(each.first)[0] or each.first for each in self._mentions if each.first.year
        }
        years = YearResolver(self._outline, self._locations.site, self._knowledge, dated, today, known_dates)
        mentions = [each for each in self._mentions if each.span not in self.context.other_dates]
        for each in self._deduplicate_mentions(mentions):
            first, note = order.resolve_order(each.first)
            if first is None:
                yield ResolvedDate(each.span, each.text, None, None, each.times, f"{each.text}: {note}", each.repeats)
                continue
            last = order.resolve_order(each.last)[0] if each.last else None
            if last and last.year and not first.year:
                first = replace(first, year=last.year - (first.month > last.month))
            is_moved = bool(first.year) and self.context.is_new_date(each.span)
            start, assumed = years.resolve_year(first, each.span.start, last, is_out_of_order=is_moved)
            if start:
                further_days = (start + timedelta(days=day - start.day) for day in each.further_days)
                yield ResolvedDate(
                    each.span,
                    each.text,
                    start,
                    _compute_end_date(start, first, last),
                    each.times,
                    "; ".join(filter(None, (note, assumed))) or None,
                    each.repeats,
                    further_days=tuple(day for day in further_days if day.month == start.month),
                    is_day_number=each.is_day_number,
                )

    def resolve_weekly_dates(self, today: date) -> Iterator[ResolvedDate]:
        """Yield each "every Tuesday" whose line has no date, with its next occurrences."""
        text = self._outline.text
        for hint in _WEEKLY_HINT.finditer(text):
            match = self._knowledge.get_token_class("weekly").match(text, hint.start())
            weekday = self.parser.parse_weekday(match) if match else None
            if match is None or weekday is None:
                continue
            line = self._outline.get_line(Span(*match.span()))
            if not self._knowledge.get_token_class("not_weekly").search(text, *line):
                first, *further_days = list_weekly_dates(weekday, today)
                span, note = Span(*match.span()), f"repeats weekly: {match[0]}"
                yield ResolvedDate(span, match[0], first, None, None, note, (), tuple(further_days))

    def _parse_mention(self, match: PatternMatch) -> _DateMention | None:
        start, end = (
            self._parse_endpoint(Span(*match.spans[slot][0])) if slot in match.spans else None
            for slot in ("start", "end")
        )
        return start and (start.extend_to(end) if end else self._add_listed_days(start))

    def _parse_endpoint(self, span: Span) -> _DateMention | None:
        found = self._knowledge.get_token_class("date_and_time").match(self._outline.text, span.start)
        day = self.parser.parse_date(found) if found else None
        if not found or not day or min(day.day, day.month) > 12:
            return None
        return _DateMention(span, found[0], day, None, parse_time_match(found, self._knowledge))

    def _add_listed_days(self, mention: _DateMention) -> _DateMention:
        """Extend `mention` by the days that share its month: "12. und 14. August", "June 5 & 12"."""
        text, (start, end), day = self._outline.text, mention.span, mention.first
        window = max(0, start - _MAX_DAY_LIST_LENGTH), start
        if _ENDS_AS_DAY_LIST.search(text, *window):
            match = self._knowledge.get_token_class("earlier_days").search(text, *window)
            days = list(map(int, match.captures("day"))) if match else []
            is_after_month = match and self._knowledge.get_token_class("month").search(
                text, max(0, match.start() - 12), match.start()
            )
            if match and not is_after_month and days == sorted(days) and days[-1] < day.day:
                return replace(mention, span=Span(match.start(), end), further_days=tuple(days))
        if not (day.year or mention.times) and (
            match := self._knowledge.get_token_class("later_days").match(text, end)
        ):
            days = list(map(int, match.captures("day")))
            if days == sorted(days) and days[0] > day.day and not mention.text[-1].isalpha():
                first = replace(day, year=int(match["year"]) if match["year"] else None)
                return replace(mention, span=Span(start, match.end()), first=first, further_days=tuple(days))
        return mention

    def _get_column_key(self, span: Span) -> tuple[str, str]:
        block = self._outline.index.get_block_at(span.start)
        return self._outline.index.get_path(block), block.get("class", "")

    def _deduplicate_mentions(self, printed: list[_DateMention]) -> list[_DateMention]:
        """A card may show its date on a calendar leaf and again in words; a table may give the end a column."""
        kept: list[_DateMention] = []
        for each in printed:
            if (
                kept
                and self.context.is_in_end_column(each.span)
                and each.span.start - kept[-1].span.end < _MAX_DUPLICATE_DISTANCE
            ):
                kept[-1] = replace(kept[-1].extend_to(each), span=kept[-1].span, repeats=(each.span,))
            elif kept and self._is_duplicate(each, kept[-1]):
                kept[-1] = self._merge_mentions(kept[-1], each)
            elif kept and self._replaces(each, kept[-1]):
                kept[-1] = replace(each, times=each.times or kept[-1].times, repeats=(kept[-1].span,))
            else:
                kept.append(each)
        return kept

    def _replaces(self, later: _DateMention, earlier: _DateMention) -> bool:
        """Whether `later` is the new date of a moved event, and `earlier` the old one in the same record."""
        between = self._outline.text[earlier.span.end : later.span.start]
        if len(between) > _MAX_DUPLICATE_DISTANCE or not self.context.is_new_date(later.span):
            return False
        if self._get_column_key(later.span) == self._get_column_key(earlier.span):
            return "\n" not in between or not self._outline.is_informative(between)
        return (
            self._column_sizes[self._get_column_key(later.span)]
            <= self._column_sizes[self._get_column_key(earlier.span)]
        )

    def _is_duplicate(self, later: _DateMention, earlier: _DateMention) -> bool:
        spans = (earlier.span, *earlier.repeats)
        if later.span.start - max(spans).end > _MAX_DUPLICATE_DISTANCE or not later.first.is_compatible_with(
            earlier.first
        ):
            return False
        if "\n" not in self._outline.text[max(spans).end : later.span.start]:
            return True
        places = [self._get_column_key(span) for span in (later.span, *spans)]
        same_time = not (later.times and earlier.times) or later.times.start == earlier.times.start
        is_next_line = later.span.start == max(spans).end + 1
        is_reformatted = is_next_line and bool(later.first.separator) != bool(earlier.first.separator)
        return same_time and (is_reformatted or places[0] not in places[1:])

    def _merge_mentions(self, earlier: _DateMention, later: _DateMention) -> _DateMention:
        """It stands outside a sentence, in the column that most records have, and takes the fuller of each part."""
        main, other = sorted(
            (earlier, later),
            key=lambda each: (
                self._outline.is_in_sentence(each.span),
                -self._column_sizes[self._get_column_key(each.span)],
            ),
        )
        first = max(earlier.first, later.first, key=lambda day: (not day.is_ambiguous, bool(day.year)))
        first = replace(first, year=earlier.first.year or later.first.year)
        repeats = (*earlier.repeats, other.span)
        return replace(
            main, first=first, last=earlier.last or later.last, times=earlier.times or later.times, repeats=repeats
        )


def _drop_stray_fractions(mentions: list[_DateMention]) -> list[_DateMention]:
    """A bare "6/13" is a date only among several. "1/5", "2/5", "3/5" number the slides of a carousel."""
    bare_texts = list(dict.fromkeys(each.text for each in mentions if _BARE_DATE.fullmatch(each.text)))
    is_counter = all(text.startswith(f"{number}/") for number, text in enumerate(bare_texts[:_MIN_BARE_DATES], 1))
    if len(bare_texts) >= _MIN_BARE_DATES and not is_counter:
        return mentions
    return [each for each in mentions if each.text not in bare_texts]


def _compute_end_date(start: date, first: PartialDate, last: PartialDate | None) -> date | None:
    if last is None:
        end = start + timedelta(days=(first.last_day or first.day) - first.day)
        return end if end > start and end.month == start.month else None
    try:
        return date(last.year or start.year + (last.month < start.month), last.month, last.day)
    except ValueError:
        return None
