"""The events of an iCalendar feed (RFC 5545), with recurrences expanded."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from html import escape
from itertools import islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...config import limits
from ...config.errors import PageError
from ..kinds.location_resolver import LocationResolver
from ..page import Page
from ..page.text import Span
from ..records import Place
from .models import Event
from .structured import MAX_CONTEXT_CHARACTERS

if TYPE_CHECKING:
    import icalendar

_SIGNATURE = re.compile(r"\ufeff?\s*BEGIN:VCALENDAR", re.IGNORECASE)
_SUB_DAILY_RULE = re.compile(r"(?i)FREQ=(?:SECOND|MINUTE|HOUR)LY|BY(?:SECOND|MINUTE)=\d+,")


def is_calendar_feed(page: Page) -> bool:
    return _SIGNATURE.match(page.html) is not None


def extract_feed_events(page: Page, resolver: LocationResolver, today: date) -> Iterator[Event]:
    """Yield each single event, and the recurrences within `limits.RECURRENCE_HORIZON_DAYS` from `today`."""
    import icalendar  # slow to import, and only feeds need it
    import recurring_ical_events

    if _SUB_DAILY_RULE.search(page.html):
        raise PageError("the calendar has an event that recurs more often than daily, which is not supported")
    try:
        calendars = icalendar.Calendar.from_ical(page.html.lstrip("\ufeff").encode(), multiple=True)
        components = [component for calendar in calendars for component in calendar.events]
        recurring_uids = {str(each.get("UID")) for each in components if "RRULE" in each or "RDATE" in each}
        recurring = icalendar.Calendar()
        recurring.subcomponents += [each for each in components if str(each.get("UID")) in recurring_uids]
        horizon = today + timedelta(days=limits.RECURRENCE_HORIZON_DAYS)
        occurrences = recurring_ical_events.of(recurring, skip_bad_series=True).between(today, horizon)
    except ValueError as error:
        raise PageError(f"the calendar is not valid iCalendar: {error}") from error
    singles = [each for each in components if str(each.get("UID")) not in recurring_uids]
    places: dict[str, Place | None] = {}
    for component in islice([*singles, *occurrences], limits.MAX_FEED_EVENTS):
        location = " ".join(str(component.get("LOCATION", "")).split())
        if location not in places:
            places[location] = _locate(location)
        if event := _build_event(component, location, resolver.add_provenance(places[location], "structured")):
            yield event


def _build_event(component: icalendar.Event, location: str, place: Place) -> Event | None:
    """None for a component without a valid start."""
    try:
        start, end = component.start, component.end
    except ValueError:
        return None
    if not isinstance(end, datetime):
        end -= timedelta(days=1)  # DTEND is exclusive
    if (position := component.get("GEO")) is not None and hasattr(position, "latitude"):
        place = replace(place, lat=position.latitude, lon=position.longitude, precision="house")
    title = " ".join(str(component.get("SUMMARY", "")).split())
    return Event(
        title=title or None,
        start=start,
        end=end if _to_naive(end) > _to_naive(start) else None,
        venue=location.partition(",")[0] or None,
        place=place,
        cancelled=str(component.get("STATUS", "")).upper() == "CANCELLED",
        context=" ".join(f"{title} {location} {component.get('DESCRIPTION', '')}".split())[:MAX_CONTEXT_CHARACTERS],
    )


def _to_naive(value: date) -> datetime:
    return value.replace(tzinfo=None) if isinstance(value, datetime) else datetime.combine(value, time())


def _locate(location: str) -> Place | None:
    if not location:
        return None
    resolver = LocationResolver(Page(escape(location)))
    return resolver.find_place_in(Span(0, len(location))) or resolver.find_town_in(location)
