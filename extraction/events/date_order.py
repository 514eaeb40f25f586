"""Whether 03/04 is in March or in April. It is decided by evidence, or not at all."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from ..kinds.location_resolver import LocationResolver
from ..page import Page
from .date_parser import PartialDate

_MONTH_FIRST_COUNTRIES = frozenset({"US", "PH"})
_MIXED_ORDER_COUNTRIES = frozenset({"CA"})
_MAX_TYPO_RATIO = 0.05  # so few dates in the other order are typing errors
_US_HOSTS = (".gov", ".edu", ".us", ".mil")


class DateOrderResolver:
    def __init__(self, days: Sequence[PartialDate], page: Page, locations: LocationResolver) -> None:
        self._page, self._locations = page, locations
        spelt = {(day.month, day.day) for day in days if not day.separator}
        votes: dict[str | None, Counter[bool]] = defaultdict(Counter)
        for day in days:
            if (day_first := _infer_day_first(day, spelt)) is not None:
                votes[day.separator][day_first] += 1
        self._orders_by_separator = {
            mark: {order for order, count in counts.items() if count > _MAX_TYPO_RATIO * counts.total()}
            for mark, counts in votes.items()
        }

    def resolve_order(self, day: PartialDate) -> tuple[PartialDate | None, str | None]:
        """The day, or None where nothing decides; and a note for the user unless the page itself decides."""
        if not day.is_ambiguous:
            return _apply_order(day, day.month <= 12), None
        on_the_page = self._orders_by_separator.get(day.separator) or set().union(*self._orders_by_separator.values())
        if (day_first := _infer_day_first(day, set())) is not None or len(on_the_page) == 1:
            return _apply_order(day, min(on_the_page) if day_first is None else day_first), None
        figures, country = f"{day.day}{day.separator}{day.month}", None if on_the_page else self._get_country()
        if day.separator == "." and not on_the_page and country not in _MONTH_FIRST_COUNTRIES:
            return _apply_order(day, True), None
        if country is None or country in _MIXED_ORDER_COUNTRIES:
            return None, f"the page does not show whether {figures} has the day or the month first"
        day_first = country not in _MONTH_FIRST_COUNTRIES
        return _apply_order(
            day, day_first
        ), f"{figures} read with the {'day' if day_first else 'month'} first, as in {country}"

    def _get_country(self) -> str | None:
        by_host = "US" if (self._page.host or "").endswith(_US_HOSTS) else None
        return next(iter(self._locations.countries), by_host)


def _infer_day_first(day: PartialDate, spelt: set[tuple[int, int]]) -> bool | None:
    """Whether the day comes first, by a figure above 12, by the weekday, or by the same date in words."""
    if not day.is_ambiguous:
        return day.month <= 12 if day.separator and day.day != day.month else None
    for fits in (_matches_weekday, lambda each: (each.month, each.day) in spelt):
        as_is, swapped = fits(day), fits(_apply_order(day, False))
        if as_is != swapped:
            return bool(as_is)
    return None


def _matches_weekday(day: PartialDate) -> bool:
    with suppress(ValueError):
        return day.year is not None and date(day.year, day.month, day.day).weekday() == day.weekday
    return False


def _apply_order(day: PartialDate, day_first: bool) -> PartialDate:
    return replace(day, separator=None) if day_first else replace(day, separator=None, month=day.day, day=day.month)
