"""Whether a place is open, in its own time zone. The `opening_hours` library evaluates OpenStreetMap's syntax."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from opening_hours import OpeningHours, ParserError, State, UnknownCountryError  # type: ignore[attr-defined]

from ..events.time_zones import get_time_zone
from ..records import Place
from .osm_syntax import split_closures

_HORIZON = timedelta(days=370)
_WEEK = timedelta(days=6)
_WEEKDAY_LABELS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_SOLAR_EVENT = re.compile("dawn|sunrise|sunset|dusk")
_OPEN_END = re.compile(r":\d\d\+")
_UTC = ZoneInfo("UTC")
_HOLIDAY_LABEL = "public holiday, hours may differ"
# The specification makes a rule "unknown" if it has a comment and no state. The library takes it as open.
_STATE_AND_COMMENT = re.compile(r'\b(?P<state>open|closed|off|unknown)\s*"[^"]*"|"[^"]*"(?P<prefix>\s*:)?')


@dataclass(frozen=True)
class OpeningStatus:
    open: bool | None
    """None where it is unknown."""
    label: str
    """For people: "open until 18:00", "opens Mon 08:00". Hours that are not understood as printed; empty for none."""
    until: datetime | None = None
    opens: datetime | None = None
    reason: str | None = None
    """Why it is closed, in the words of its page: "Betriebsferien"."""
    closed_until: date | None = None
    """The last day to which `reason` applies, if that is known."""


def opening_status(place: Place, now: datetime) -> OpeningStatus:
    """`now` without a time zone is this machine's local time. A place with no position has no known time zone."""
    printed = place.opening_hours or ""
    regular_hours, closure_rules = split_closures(printed)
    unknown = OpeningStatus(None, regular_hours or place.opening_hours_text or "")
    if not printed:
        return unknown
    if place.lat is None or place.lon is None:
        return _find_closure_status(closure_rules, now) or unknown
    zone = get_time_zone(place.lat, place.lon)
    hours, holidays = (_get_local_hours(text, zone, place.country, (place.lat, place.lon)) for text in (printed, "PH"))
    if hours is None:
        return unknown
    local = now.astimezone(zone).replace(second=0, microsecond=0)
    status = _compute_status(hours, local, open_end=bool(_OPEN_END.search(printed))) or unknown
    return status if "PH" in printed or holidays is None else _apply_holidays(status, holidays, local)


def _find_closure_status(closure_rules: list[str], now: datetime) -> OpeningStatus | None:
    """A closure lasts whole days, so the date of `now` decides even without the place's time zone."""
    hours = _parse_osm_hours("; ".join(["unknown", *closure_rules]), _UTC, None, None) if closure_rules else None
    return hours and _compute_status(hours, datetime.combine(now.date(), time(12), _UTC), open_end=False)


def is_holiday(place: Place, day: date) -> bool:
    """Whether it is a national holiday where the place is."""
    if place.lat is None or place.lon is None:
        return False
    zone = get_time_zone(place.lat, place.lon)
    holidays = _get_local_hours("PH", zone, place.country, (place.lat, place.lon))
    return holidays is not None and holidays.is_open(datetime.combine(day, time(12), zone))


def _get_local_hours(text: str, zone: ZoneInfo, country: str | None, point: tuple[float, float]) -> OpeningHours | None:
    """The position only tells the country and the sun's times, so most places can share their parsed hours."""
    try:
        return _parse_osm_hours(text, zone, country, point if not country or _SOLAR_EVENT.search(text) else None)
    except UnknownCountryError:
        return _parse_osm_hours(text, zone, None, point)


@lru_cache(maxsize=1024)
def _parse_osm_hours(
    text: str, zone: ZoneInfo, country: str | None, point: tuple[float, float] | None
) -> OpeningHours | None:
    explicit = _STATE_AND_COMMENT.sub(lambda rule: rule[0] if rule.lastgroup else f" unknown {rule[0]}", text).strip()
    try:
        return OpeningHours(explicit, zone, country, point, auto_timezone=False)
    except ParserError:
        return None


@lru_cache(maxsize=1024)
def _compute_status(hours: OpeningHours, now: datetime, open_end: bool) -> OpeningStatus | None:
    """None if the hours themselves say that it is unknown."""
    state, comment = hours.state(now)
    if state == State.UNKNOWN:
        return None
    is_open = state == State.OPEN
    periods = hours.intervals(now, now + _HORIZON)
    change = next((start for start, _, later, _ in periods if (later == State.OPEN) != is_open), None)
    if not is_open:
        status = OpeningStatus(False, f"opens {_format_change_time(change, now)}" if change else "closed", opens=change)
        return _add_reason(status, comment, hours, now) if comment else status
    if change is None:
        return OpeningStatus(True, "open 24 hours")
    if open_end and (change.hour, change.minute) == (0, 0):  # where the library ends "17:00+"
        return OpeningStatus(True, "open")
    soon = change - now < timedelta(hours=24)
    return OpeningStatus(
        True, f"open until {f'{change:%H:%M}' if soon else _format_change_time(change, now)}", until=change
    )


def _add_reason(status: OpeningStatus, reason: str, hours: OpeningHours, now: datetime) -> OpeningStatus:
    """Put `reason`, the comment of the rule that closes the place, and its last day into the label."""
    end = next((start for start, _, _, comment in hours.intervals(now, now + _HORIZON) if comment != reason), None)
    last_day = end and (end - timedelta(minutes=1)).date()
    period = "" if last_day is None else " today" if last_day == now.date() else f" until {last_day}"
    label = f"closed{period} ({reason})" if period or "closed" not in reason.lower() else reason
    return replace(
        status, label=f"{label}, {status.label}" if status.opens else label, reason=reason, closed_until=last_day
    )


@lru_cache(maxsize=1024)
def _apply_holidays(status: OpeningStatus, holidays: OpeningHours, now: datetime) -> OpeningStatus:
    """Hours that say nothing of holidays are no promise on one, unless the place never closes."""
    if status.open and status.label != "open 24 hours" and holidays.is_open(now):
        return OpeningStatus(None, _HOLIDAY_LABEL)
    if status.opens and holidays.is_open(status.opens):
        return replace(status, label=f"{status.label} ({_HOLIDAY_LABEL})")
    return status


def _format_change_time(then: datetime, now: datetime) -> str:
    if then.date() == now.date():
        return f"{then:%H:%M}"
    return (
        f"{_WEEKDAY_LABELS[then.weekday()]} {then:%H:%M}"
        if then.date() - now.date() <= _WEEK
        else f"{then:%Y-%m-%d %H:%M}"
    )
