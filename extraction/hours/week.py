"""A week of opening hours, and how OpenStreetMap writes it."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Final, Literal, NamedTuple

from ...knowledge.calendar_names import WEEKDAY_CODES
from .intervals import DAY_END, Interval, format_osm_interval

WHOLE_DAY: Interval = (0, DAY_END)

BY_APPOINTMENT: Final = 'off "by appointment"'
"""Closed to a visitor who has no appointment."""

Hours = tuple[Interval, ...] | Literal["off", 'off "by appointment"']


class HoursRule(NamedTuple):
    days: frozenset[str]
    hours: Hours


def expand_day_range(first: str, last: str) -> list[str]:
    """Empty if either is a holiday."""
    if "PH" in (first, last):
        return []
    start = WEEKDAY_CODES.index(first)
    return [WEEKDAY_CODES[(start + step) % 7] for step in range((WEEKDAY_CODES.index(last) - start) % 7 + 1)]


def to_osm(rules: Sequence[HoursRule]) -> str | None:
    """None where the rules contradict each other, or give no time at all."""
    week = _build_week(rules)
    if not week or all(isinstance(hours, str) for hours in week.values()):
        return None
    days_with: dict[Hours, list[str]] = {}
    for day in (*WEEKDAY_CODES, "PH"):
        if day in week:
            days_with.setdefault(week[day], []).append(day)
    if list(days_with) == [(WHOLE_DAY,)] and week.keys() >= set(WEEKDAY_CODES):
        return "24/7"
    if not any(map(_passes_midnight, days_with)):
        return "; ".join(_format_osm_rule(days, hours) for hours, days in days_with.items())
    # After a semicolon a rule would wipe out the small hours of the night before; after a comma it adds to them.
    holidays = [_format_osm_rule(["PH"], week["PH"])] if "PH" in week else []
    plain = {hours: [day for day in days if day != "PH"] for hours, days in days_with.items()}
    closed_first = sorted(filter(plain.__getitem__, plain), key=lambda hours: not isinstance(hours, str))
    return "; ".join([", ".join(_format_osm_rule(plain[hours], hours) for hours in closed_first), *holidays])


def _passes_midnight(hours: Hours) -> bool:
    return not isinstance(hours, str) and (hours[-1][1] or 0) > DAY_END


def _build_week(rules: Iterable[HoursRule]) -> dict[str, Hours] | None:
    """A later rule adds to a day's hours where they do not overlap, and else may be an exception to a wider rule."""
    week: dict[str, HoursRule] = {}
    for rule in rules:
        for day in rule.days:
            earlier = week.get(day, rule)
            if both := _merge_disjoint_hours(earlier.hours, rule.hours):
                week[day] = HoursRule(earlier.days, both)
            elif earlier.hours == rule.hours or _is_exception(rule, earlier):
                week[day] = rule
            elif not (earlier.hours == "off" and len(rule.days) >= len(WEEKDAY_CODES)):  # "closed Monday, daily 9-17"
                return None
    return {day: rule.hours for day, rule in week.items()}


def _is_exception(rule: HoursRule, earlier: HoursRule) -> bool:
    """A list of closed days may also name days that `earlier` does not."""
    return rule.days - {"PH"} < earlier.days or (rule.hours == "off" and not earlier.days <= rule.days)


def _merge_disjoint_hours(first: Hours, second: Hours) -> Hours | None:
    if isinstance(first, str) or isinstance(second, str):
        return None
    return sort_disjoint_intervals(first + second)


def sort_disjoint_intervals(intervals: Iterable[Interval]) -> tuple[Interval, ...] | None:
    """None if any overlap."""
    ordered = tuple(sorted(intervals, key=lambda times: times[0]))
    apart = all(end is not None and end <= ordered[i + 1][0] for i, (_, end) in enumerate(ordered[:-1]))
    return ordered if apart else None


def _format_osm_days(days: list[str]) -> str:
    runs = [list(run) for present, run in groupby(WEEKDAY_CODES, days.__contains__) if present]
    parts = [f"{run[0]}-{run[-1]}" if len(run) > 2 else ",".join(run) for run in runs]
    return ",".join(parts + ["PH"] * ("PH" in days))


def _format_osm_rule(days: list[str], hours: Hours) -> str:
    return f"{_format_osm_days(days)} {hours if isinstance(hours, str) else ','.join(map(format_osm_interval, hours))}"
