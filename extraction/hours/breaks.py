"""Subtracts lunch breaks and closed afternoons from the hours that they interrupt."""

from collections.abc import Sequence
from typing import NamedTuple

from .intervals import HOUR, NOON, Interval
from .week import HoursRule

_LATEST_MORNING_END = 14 * HOUR
_MIN_AFTERNOON_MINUTES = 2 * HOUR  # a day that ends sooner after the break may well have none


class Break(NamedTuple):
    start: int
    end: int
    days: frozenset[str] | None
    """None where it names none."""


def apply_break(rules: Sequence[HoursRule], pause: Break, may_be_several: bool) -> list[HoursRule] | None:
    """None where it fits none of the rules, or where it is unclear which of them it is meant for."""
    hit = [rule for rule in rules if _get_enclosing_intervals(rule, pause)]
    ends = [end or 0 for rule in hit for _, end in _get_enclosing_intervals(rule, pause)]
    is_unclear = len(hit) > 1 and (not may_be_several or min(ends) - pause.end < _MIN_AFTERNOON_MINUTES)
    if not hit or (is_unclear and pause.days is None):
        return None
    return [part for rule in rules for part in (_split_rule(rule, pause) if rule in hit else [rule]) if part.days]


def remove_afternoons(rules: Sequence[HoursRule], days: set[str]) -> list[HoursRule] | None:
    """Return `rules` without the afternoon intervals of `days`. None if an interval lasts from morning to afternoon."""
    result = []
    for rule in rules:
        if isinstance(rule.hours, str) or rule.days.isdisjoint(days):
            result.append(rule)
            continue
        mornings = tuple(times for times in rule.hours if times[0] < NOON)
        if any(end is None or end > _LATEST_MORNING_END for _, end in mornings):
            return None
        result.append(HoursRule(rule.days - days, rule.hours))
        result += [HoursRule(rule.days & days, mornings)] if mornings else []
    return result


def _get_enclosing_intervals(rule: HoursRule, pause: Break) -> list[Interval]:
    if isinstance(rule.hours, str) or rule.days.isdisjoint(pause.days or rule.days):
        return []
    return [(start, end) for start, end in rule.hours if end and start < pause.start and pause.end < end]


def _split_rule(rule: HoursRule, pause: Break) -> list[HoursRule]:
    ((start, end),) = _get_enclosing_intervals(rule, pause)
    others = [times for times in rule.hours if not isinstance(times, str) and times != (start, end)]
    hours = sorted([*others, (start, pause.start), (pause.end, end)], key=lambda times: times[0])
    days = rule.days & (pause.days or rule.days)
    return [HoursRule(days, tuple(hours)), HoursRule(rule.days - days, rule.hours)]
