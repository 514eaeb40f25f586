"""Results that depend on the time: the events in a period, and the next departures."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import NamedTuple
from zoneinfo import ZoneInfo

from msgspec.structs import astuple, replace

from ...extraction.datetimes import parse_iso_datetime
from ...extraction.events.periods import Period
from ...extraction.events.time_zones import get_time_zone
from ...extraction.hours.status import is_holiday
from ...extraction.timetables.departures import list_next_departures
from ...store.hits import Hit
from ..protocol import Result

_DEFAULT_EVENT_DURATION = timedelta(hours=2)
_MAX_DEPARTURES_SHOWN = 3
_UNDATED_SORT_KEY = float(2**40)
_DAY = timedelta(days=1)


class _Departure(NamedTuple):
    local_time: datetime
    footnote: str
    hit: Hit


def select_events(hits: Iterable[Hit], period: Period, now: datetime) -> list[Result]:
    """Return the events in `period`, earliest first. Undated ones are last, and omitted if `period` has an end."""
    results = (_build_event_result(hit, period, now) for hit in hits)
    return sorted(filter(None, results), key=lambda result: result.rank)


def _build_event_result(hit: Hit, period: Period, now: datetime) -> Result | None:
    zone = _get_time_zone(hit)
    today = now.astimezone(zone).date()
    start = _to_local_time(parse_iso_datetime(hit.record.slots.get("start")), zone)
    end = _to_local_time(parse_iso_datetime(hit.record.slots.get("end")), zone)
    if start:
        if not _overlaps_period(start, end, period):
            return None
        timestamp = _to_datetime(start).replace(tzinfo=zone).timestamp()
        return _build_result(hit, format_event_time(start, end, today), timestamp)
    if end:
        if not _overlaps_period(date.min, end, period):
            return None
        return _build_result(hit, f"until {_format_datetime(end, today)}", 0.0)
    return None if period.end else _build_result(hit, "date unclear", _UNDATED_SORT_KEY)


def _overlaps_period(start: date, end: date | None, period: Period) -> bool:
    if period.end is not None and _to_datetime(start) >= period.end:
        return False
    if period.start is None:
        return True
    last = end or start
    if not isinstance(last, datetime):
        return _to_datetime(last) + _DAY > period.start
    if end:
        return last > period.start
    if period.start.time() == time():  # a late show on Friday is not an event on Saturday
        return last + timedelta(minutes=1) > period.start
    return last + _DEFAULT_EVENT_DURATION > period.start


def format_event_time(start: date, end: date | None, today: date) -> str:
    """Return a label such as "Sat 5 Jun, 19:00–21:00" or "Fri 4 Jun – Sun 6 Jun"."""
    if isinstance(start, datetime) and isinstance(end, datetime) and end - start < _DAY:
        return f"{_format_datetime(start, today)}–{end:%H:%M}"
    return " – ".join(_format_datetime(value, today) for value in (start, end) if value)


def format_period(period: Period, today: date) -> str | None:
    if period.start is None or period.end is None:
        return None
    first_day = period.start.date()
    last_day = (period.end - _DAY).date()
    return format_event_time(first_day, last_day if last_day > first_day else None, today)


def _format_datetime(value: date, today: date) -> str:
    label = f"{value:%a} {value.day} {value:%b}"
    if value.year != today.year:
        label += f" {value.year}"
    if isinstance(value, datetime):
        label += f", {value:%H:%M}"
    return label


def select_next_departures(hits: Iterable[Hit], period: Period, now: datetime) -> list[Result]:
    """Return one result for each stop, line and direction, sorted by distance and then by departure time."""
    hits_by_service: dict[tuple[object, ...], list[Hit]] = defaultdict(list)
    for hit in hits:
        hits_by_service[hit.record.place.city, *map(hit.record.slots.get, ("stop", "line", "direction"))].append(hit)
    results = (_build_service_result(service_hits, period, now) for service_hits in hits_by_service.values())
    return sorted(filter(None, results), key=lambda result: result.rank)


def _build_service_result(hits: list[Hit], period: Period, now: datetime) -> Result | None:
    """`hits` are the records of one service for different days of the week."""
    record = hits[0].record
    if record.slots.get("stop") and record.slots.get("stop") == record.slots.get("direction"):
        return None  # the times at the terminus are arrivals
    local_now = now.astimezone(_get_time_zone(hits[0])).replace(tzinfo=None)
    departures = _find_departures(hits, period.start if period.start and period.end else local_now, period.end)
    if not departures:
        return None
    first = departures[0]
    label = f"next {_format_departures(departures, local_now.date())}"
    if is_holiday(record.place, first.local_time.date()):
        label += " (public holiday, times may differ)"
    result = _build_result(first.hit, label, first.hit.distance_km, (first.local_time - datetime.min).total_seconds())
    return replace(result, id=hits[0].id)


def _find_departures(hits: list[Hit], start: datetime, end: datetime | None) -> list[_Departure]:
    """Return the first departures from `start` and before `end`, with distinct times."""
    is_local_holiday = partial(is_holiday, hits[0].record.place)
    departures = {}
    for hit in hits:
        upcoming = list_next_departures(hit.record.slots, start, is_local_holiday)
        for local_time, footnote in upcoming[:_MAX_DEPARTURES_SHOWN]:
            if end is None or local_time < end:
                departures[local_time] = _Departure(local_time, footnote, hit)
    return [departures[local_time] for local_time in sorted(departures)[:_MAX_DEPARTURES_SHOWN]]


def _format_departures(departures: list[_Departure], today: date) -> str:
    """The weekday is shown wherever the date changes."""
    labels = []
    previous_date = today
    for local_time, footnote, _ in departures:
        label = f"{local_time:%H:%M}" if local_time.date() == previous_date else f"{local_time:%a %H:%M}"
        labels.append(f"{label} {footnote}" if footnote else label)
        previous_date = local_time.date()
    return ", ".join(labels)


def _build_result(hit: Hit, when: str, *order: float) -> Result:
    return Result(*astuple(hit), when=when, order=order)  # type: ignore[misc]


def _get_time_zone(hit: Hit) -> ZoneInfo:
    return get_time_zone(hit.record.place.lat or 0.0, hit.record.place.lon or 0.0)


def _to_local_time(value: date | None, zone: ZoneInfo) -> date | None:
    return value.astimezone(zone).replace(tzinfo=None) if isinstance(value, datetime) and value.tzinfo else value


def _to_datetime(value: date) -> datetime:
    return value if isinstance(value, datetime) else datetime.combine(value, time())
