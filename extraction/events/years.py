"""The year of a date that is printed without one, from the rest of its page."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from ...knowledge.compiler.patterns import KnowledgeBase
from ..kinds.outline import KindOutline
from ..page.text import Span
from ..places.site_profile import SiteProfile
from .date_parser import PartialDate

_YEAR = re.compile(r"(?<![\d./-])(20\d\d)(?:\s?[/–-]\s?(?:20)?(\d\d))?(?!\d|[./-]\d)")
_COPYRIGHT = re.compile(r"(?i)(?:©|\(c\)|copyright)\W{0,3}(?:\d{4}\W{1,3})?(20\d\d)")
_PUBLICATION_META_NAMES = ("article:modified_time", "article:published_time", "og:updated_time", "date", "dc.date")
_MAX_HEADING_LENGTH = 60
_SEASON_START_MONTH = 8  # "2026/27" runs from August to July
_MAX_MONTH_STEP = 4
_MAX_MONTHS_PAST = 2  # a page lists what is to come, and little of what has been


@dataclass
class _YearSequence:
    """Dates that follow one sign of a year. They may pass New Year, forwards or backwards."""

    year: int
    first: int | None = None
    last: int | None = None
    season: bool = False

    def infer_year(self, month: int) -> int:
        if self.season:
            return self.year + (month < _SEASON_START_MONTH)
        if self.first is None or self.last is None:
            return self.year
        forwards = self.last - month >= 6 and month < self.first
        return self.year + forwards - (month - self.last >= 9 and self.last < self.first)

    def advance_to(self, day: date) -> _YearSequence:
        same_year = day.year == self.year and self.first
        return self if self.season else _YearSequence(day.year, self.first if same_year else day.month, day.month)


class YearResolver:
    """To be asked in page order."""

    def __init__(
        self,
        outline: KindOutline,
        site: SiteProfile,
        knowledge: KnowledgeBase,
        dated: Mapping[Span, PartialDate],
        today: date,
        known_dates: Sequence[date],
    ) -> None:
        """`dated` has the page's dates that print a year, whether they are events' or not."""
        self._outline, self._site, self._knowledge, self._dates_with_year, self._today = (
            outline,
            site,
            knowledge,
            dated,
            today,
        )
        self._known_years = {(known.month, known.day): known.year for known in known_dates}
        self._sequence: _YearSequence | None = None
        self._passed_heading_count = 0
        self._follows_implicit_year = False

    def resolve_year(
        self, day: PartialDate, offset: int, last: PartialDate | None, *, is_out_of_order: bool
    ) -> tuple[date | None, str | None]:
        """The date, or None where there is no such day; and a note where the page gives no year for it.

        `last` is the end of its range. A date that `is_out_of_order` says nothing about the years of later ones.
        """
        if last and not day.year and last.month < day.month and not self._sequence and not self._year_headings:
            end, note = self.resolve_year(last, offset, None, is_out_of_order=False)
            return next(self._iter_valid_dates(day, [end.year - 1] if end else [], strict=False), None), note
        if (
            day.year is None
            and (passed := bisect_right(self._year_headings, offset, key=lambda sign: sign[0]))
            > self._passed_heading_count
        ):
            self._sequence, self._passed_heading_count = self._year_headings[passed - 1][1], passed
        years = [day.year] if day.year else list(self._iter_candidate_years(day))
        found = next(self._iter_valid_dates(day, years, strict=not day.year), None)
        if found or day.year:
            if found and not is_out_of_order and not self._interrupts_sequence(day, found):
                self._sequence = (self._sequence or _YearSequence(found.year)).advance_to(found)
            self._follows_implicit_year = not day.year
            return found, None
        coming = _infer_upcoming_year(day.month, self._today.year, self._today.month)
        found = next(
            self._iter_valid_dates(day, [coming, coming - 1, coming + 1, *range(coming - 2, coming - 12, -1)], True),
            None,
        )
        return found, f"the page gives no year; {found.year} is assumed" if found else None

    def _interrupts_sequence(self, day: PartialDate, found: date) -> bool:
        """Among dates without a year, one that prints a year far from theirs is an exception."""
        if not (day.year and self._follows_implicit_year and self._sequence and self._sequence.last):
            return False
        return not 0 <= 12 * (found.year - self._sequence.year) + found.month - self._sequence.last <= _MAX_MONTH_STEP

    def _iter_valid_dates(self, day: PartialDate, years: list[int], strict: bool) -> Iterator[date]:
        for year in years:
            try:
                found = date(year, day.month, day.day)
            except ValueError:
                continue
            if not strict or day.weekday in (None, found.weekday()):
                yield found

    def _iter_candidate_years(self, day: PartialDate) -> Iterator[int]:
        """The likeliest first. A printed weekday may show that it is the year after or before."""
        if known_year := self._known_years.get((day.month, day.day)):
            yield known_year
        years = [self._sequence.infer_year(day.month)] if self._sequence else []
        years += [
            year if month is None else _infer_upcoming_year(day.month, year, month) for year, month in self._page_years
        ]
        yield from years
        yield from (year + step for year in years[:1] for step in (1, -1))

    @cached_property
    def _year_headings(self) -> list[tuple[int, _YearSequence]]:
        """Short lines that give a year: "2027", "June 2027", "Concerts 2026/27". A row of years is a menu."""
        signs, outline, before, spans = [], self._outline, None, sorted(self._dates_with_year)
        for found in _YEAR.finditer(outline.text):
            at = bisect_right(spans, found.start(), key=lambda span: span.end)
            line, year = outline.get_line(Span(*found.span())), int(found[1])
            text = outline.text[found.start() if outline.text[line.end - 1] == ":" else line.start : line.end]
            in_menu = before is not None and found.start() - before.end() == 1 and abs(int(before[1]) - year) == 1
            in_date, before = at < len(spans) and spans[at].start <= found.start(), found
            if not in_menu and (text == found[0] or (not in_date and self._is_about_dates(text))):
                signs.append((found.start(), _YearSequence(year, season=found[2] == f"{(year + 1) % 100:02}")))
        return signs

    def _is_about_dates(self, line: str) -> bool:
        is_plain = not self._outline.is_informative(line) or self._knowledge.get_token_class("event_sign").search(line)
        return bool(is_plain) and len(line) <= _MAX_HEADING_LENGTH and not _COPYRIGHT.search(line)

    @cached_property
    def _page_years(self) -> list[tuple[int, int | None]]:
        """Years, some with the month from which the page looks ahead: by its title, its age, its latest date, its ©."""
        site = self._site
        stamps = (re.match(r"(20\d\d)-(\d\d)", site.meta.get(name, "")) for name in _PUBLICATION_META_NAMES)
        latest = max(
            ((day.year or 0, day.month) for day in self._dates_with_year.values() if day.month <= 12), default=None
        )
        rights = max(map(int, _COPYRIGHT.findall(self._outline.text)), default=None)
        return [
            *((int(found[1]), None) for found in _YEAR.finditer(f"{site.heading} {site.title}")),
            *((int(stamp[1]), int(stamp[2])) for stamp in stamps if stamp),
            *([latest] if latest and latest[0] >= (rights or 2000) - 1 else []),
            *([(rights, self._today.month if rights == self._today.year else None)] if rights else []),
        ]


def _infer_upcoming_year(month: int, year: int, now: int) -> int:
    return year + (month < now - _MAX_MONTHS_PAST) - (month - 12 >= now - _MAX_MONTHS_PAST)
