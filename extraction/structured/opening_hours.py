"""Converts schema.org's `openingHours` and `openingHoursSpecification` to OpenStreetMap syntax."""

import re
from contextlib import suppress
from datetime import date, timedelta

from ..hours.closure_dates import format_selector_date
from ..hours.finder import normalize_hours
from ..hours.osm_syntax import add_closures, is_valid_hours
from .items import SchemaItem, get_local_name

_TIME_WITH_SECONDS = re.compile(r"(\d\d?:\d\d):\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d(?![:\d]))?")
_SPECIFICATION_PROPERTIES = ("openingHoursSpecification", "openingHours", "hoursAvailable")
_DEFAULT_REASON = "temporarily closed"
_ALL_DAYS = "Mo-Su"
_CLOSED = "closed"
_MAX_REASON_LENGTH = 60
_MAX_DATED_RULES = 20
_IMPLIED_VALIDITY = timedelta(days=365)
"""Replaces a missing `validFrom`."""

type _Period = tuple[date | None, date | None]


def extract_opening_hours(item: SchemaItem) -> str | None:
    """Return the regular hours of `item`, followed by a rule for each specification with a period of validity."""
    specifications = item.get_items(*_SPECIFICATION_PROPERTIES)
    regular = [entry for entry in specifications if not any(_get_period(entry))]
    special = [*specifications, *item.get_items("specialOpeningHoursSpecification")]
    dated = [entry for entry in special if any(_get_period(entry))][:_MAX_DATED_RULES]
    lines = list(filter(None, map(_format_specification, regular))) or item.get_texts("openingHours")
    if not lines:  # some sites give their regular hours a period
        current = [entry for entry in dated if _format_times(entry) != _CLOSED and _includes_today(_get_period(entry))]
        lines = list(filter(None, map(_format_specification, current)))
        dated = [entry for entry in dated if entry not in current]
    value = normalize_hours(_TIME_WITH_SECONDS.sub(r"\1", "\n".join(dict.fromkeys(lines))), clock_24=True)
    if value and not is_valid_hours(value):
        return value
    closures = [entry for entry in dated if _is_closure(entry)]
    if value:
        value = "; ".join([value, *(rule for entry in dated if entry not in closures for rule in _format_rules(entry))])
    return add_closures(value, map(_format_closure, closures))


def _get_period(specification: SchemaItem) -> _Period:
    return _parse_date(specification.get_text("validFrom")), _parse_date(specification.get_text("validThrough"))


def _parse_date(text: str | None) -> date | None:
    with suppress(ValueError):
        parsed = date.fromisoformat((text or "")[:10])
        return parsed if parsed.year > 1970 else None
    return None


def _includes_today(period: _Period) -> bool:
    return (period[0] or date.min) <= date.today() <= (period[1] or date.max)


def _format_period(period: _Period) -> str:
    start, end = period
    if end is None:
        return f"{format_selector_date(start or date.min)}+"
    start = min(start or end - _IMPLIED_VALIDITY, end)
    return "-".join(map(format_selector_date, dict.fromkeys((start, end))))


def _is_closure(specification: SchemaItem) -> bool:
    """Whether it closes the place on all days of its period."""
    start, end = _get_period(specification)
    day_count = len(_list_days(specification))
    period_length = (end - start).days + 1 if start and end else 7
    return _format_times(specification) == _CLOSED and (day_count == 0 or day_count >= min(period_length, 7))


def _format_closure(specification: SchemaItem) -> str:
    reason = " ".join(re.sub('[";]', "", specification.get_text("name", "description") or "").split())
    return f'{_format_period(_get_period(specification))} off "{reason[:_MAX_REASON_LENGTH] or _DEFAULT_REASON}"'


def _format_rules(specification: SchemaItem) -> list[str]:
    """Return the rule for special hours within a period, or none if they cannot be parsed or have no end."""
    days, times = ", ".join(_list_days(specification)) or _ALL_DAYS, _format_times(specification)
    is_closed = times == _CLOSED
    value = normalize_hours(f"{days} {'12:00-13:00' if is_closed else times}", clock_24=True) or ""
    selector, _, hours = value.replace("24/7", f"{_ALL_DAYS} 00:00-24:00").partition(" ")
    rule = f"{_format_period(_get_period(specification))} {selector} {'off' if is_closed else hours}"
    return [rule] if hours and _get_period(specification)[1] and is_valid_hours(rule) else []


def _format_specification(specification: SchemaItem) -> str | None:
    """Return one line of hours, or None if `specification` has no days."""
    days = _list_days(specification)
    return f"{', '.join(days)} {_format_times(specification)}" if days else None


def _list_days(specification: SchemaItem) -> list[str]:
    references = [day.get_text("@id") or "" for day in specification.get_items("dayOfWeek")]
    return list(filter(None, map(get_local_name, specification.get_texts("dayOfWeek") + references)))


def _format_times(specification: SchemaItem) -> str:
    """In schema.org, `opens` and `closes` that are both 00:00 or missing mean closed."""
    opens, closes = (
        _TIME_WITH_SECONDS.sub(r"\1", specification.get_text(name) or "00:00") for name in ("opens", "closes")
    )
    return _CLOSED if opens == closes == "00:00" or opens.lower() == _CLOSED else f"{opens}-{closes}"
