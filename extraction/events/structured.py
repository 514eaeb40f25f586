"""The events that a page describes with schema.org."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta, timezone

from ..datetimes import to_24_hour
from ..kinds.location_resolver import LocationResolver
from ..page import Page
from ..records import Place
from ..structured.address import clean_value, extract_address
from ..structured.items import SchemaItem
from ..structured.syntaxes import schema_items
from .models import Event

MAX_CONTEXT_CHARACTERS = 400

_EVENT_TYPE = re.compile(r"(?<!Publication)(?<!Delivery)Event$|^(?:Festival|Hackathon|CourseInstance|EventSeries)$")
_ISO_DATETIME = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?)(?:[T ]+(\d\d?):(\d\d)(?::\d\d(?:\.\d+)?)? ?(?P<half>[aApP][mM])?"
    r" ?(?P<zone>Z|(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?)?"
)
_WORD = re.compile(r"[A-Z][a-z]+")


def extract_structured_events(
    page: Page, resolver: LocationResolver, in_words: Callable[[str], date | None]
) -> Iterator[Event]:
    """`in_words` reads the dates that sites give in place of ISO 8601."""
    for item in schema_items(page) if page.contains("tartDate") or page.contains("tartdate") else ():
        texts = (item.get_text(name) or "" for name in ("startDate", "endDate"))
        start, end = (_parse_schema_datetime(text) or in_words(text) for text in texts)
        if start and any(map(_EVENT_TYPE.search, item.types)):
            venue, place = _extract_location(item, resolver)
            words = [*_WORD.findall(" ".join(item.types)), *item.get_texts("keywords", "description")]
            yield Event(
                title=clean_value(item.get_text("name", "headline", "summary")),
                start=start,
                end=end if end and end.isoformat()[:16] > start.isoformat()[:16] else None,
                venue=venue,
                place=resolver.add_provenance(place, "structured"),
                cancelled=(item.get_text("eventStatus") or "").endswith(("Cancelled", "Postponed")),
                context=" ".join(" ".join([venue or "", *words]).split())[:MAX_CONTEXT_CHARACTERS],
            )


def _parse_schema_datetime(text: str) -> date | None:
    """Sites leave out leading zeros, and some add "pm"."""
    if not (found := _ISO_DATETIME.match(text)):
        return None
    try:
        day = date(*map(int, found.groups()[:3]))
        if found[4] is None:
            return day
        hour = to_24_hour(int(found[4]), found["half"])
        return datetime(day.year, day.month, day.day, hour, int(found[5]), tzinfo=_parse_utc_offset(found))
    except ValueError:
        return None


def _parse_utc_offset(found: re.Match[str]) -> timezone | None:
    if not found["sign"]:
        return UTC if found["zone"] else None
    offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
    return timezone(offset if found["sign"] == "+" else -offset)


def _extract_location(item: SchemaItem, resolver: LocationResolver) -> tuple[str | None, Place | None]:
    locations = sorted(item.get_items("location"), key=lambda location: "VirtualLocation" in location.types)
    if locations and "VirtualLocation" in locations[0].types:
        return "Online", None
    name = clean_value(item.get_text("location"))
    address = next(
        filter(None, map(_extract_address, locations or [SchemaItem(properties={"address": [name or ""]})])), None
    )
    if address and (address.postcode or address.city):
        return name, resolver.add_known_position(address)
    return name, (resolver.find_place_by_name(name) or resolver.find_town_in(name)) if name else None


def _extract_address(location: SchemaItem) -> Place | None:
    address = next(iter(location.get_values("address")), location)
    if isinstance(address, str):
        return extract_address(location, address)
    return extract_address(address, None if address is location else address.get_text("name"))
