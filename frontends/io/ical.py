"""Writes a row as an iCalendar event (RFC 5545)."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from hashlib import blake2b

from icalendar import Event

from ...extraction.datetimes import parse_iso_datetime
from ...extraction.events.time_zones import get_time_zone
from ...extraction.page import get_site_host
from ...extraction.records import Place
from ..display import format_address
from .cells import encode_uri

CALENDAR_HEADER = "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//MIA//Events//EN\r\n"
CALENDAR_FOOTER = "END:VCALENDAR\r\n"

_ADDRESS_FIELDS = ("street", "unit", "postcode", "city", "region", "country")
_UID_FIELDS = ("title", "start", "venue", "city")


def format_vevent(cells: Mapping[str, str]) -> str:
    """`cells` are non-empty. A row with only an `end` is put on that day, and a row without a date gives ""."""
    start = parse_iso_datetime(cells.get("start") or cells.get("end"))
    if start is None:
        return ""
    digest = blake2b("\0".join(cells.get(key, "") for key in _UID_FIELDS).encode(), digest_size=12).hexdigest()
    event = Event()
    event.add("UID", f"{digest}@mia")
    event.add("DTSTAMP", datetime.now(UTC))
    _add_period(event, start, cells)
    _add_details(event, cells)
    content: bytes = event.to_ical(sorted=False)
    return content.decode()


def _add_period(event: Event, start: date, cells: Mapping[str, str]) -> None:
    zone = get_time_zone(float(cells["lat"]), float(cells["lon"])) if "lat" in cells and "lon" in cells else None
    event.add("DTSTART", _convert_to_utc(start, zone))
    if end := parse_iso_datetime(cells.get("end")):
        event.add("DTEND", _convert_to_utc(_compute_exclusive_end(start, end), zone))


def _compute_exclusive_end(start: date, end: date) -> date:
    """DTEND has the type of DTSTART, and is not part of the event."""
    next_day = date(end.year, end.month, end.day) + timedelta(days=1)
    if not isinstance(start, datetime):
        return next_day
    end_time = end if isinstance(end, datetime) else datetime.combine(next_day, time())
    return end_time if start.tzinfo and end_time.tzinfo else end_time.replace(tzinfo=start.tzinfo)


def _convert_to_utc(value: date, default_zone: tzinfo | None) -> date:
    """A date is unchanged. So is a time without a known zone, which iCalendar calls a floating time."""
    if isinstance(value, datetime) and (zone := value.tzinfo or default_zone):
        return value.replace(tzinfo=zone).astimezone(UTC)
    return value


def _add_details(event: Event, cells: Mapping[str, str]) -> None:
    address = format_address(Place(**{field: cells.get(field) for field in _ADDRESS_FIELDS}))  # type: ignore[arg-type]
    location = ", ".join(filter(None, (cells.get("venue"), address)))
    for name, text in (("SUMMARY", cells.get("title")), ("LOCATION", location), ("DESCRIPTION", cells.get("note"))):
        if text:
            event.add(name, "\n".join(text.splitlines()))  # icalendar does not escape U+2028
    if cells.get("precision") == "house":
        event.add("GEO", (float(cells["lat"]), float(cells["lon"])))
    if get_site_host(cells.get("url")):
        event.add("URL", encode_uri(cells["url"]))
    if cells.get("cancelled") == "True":
        event.add("STATUS", "CANCELLED")
