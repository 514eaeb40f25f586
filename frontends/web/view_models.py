"""The display text and links of a result, shared by the browser app, `/lite` and `/wml`."""

import re
import time
from urllib.parse import quote, urlencode

import msgspec

from ...agents.protocol import Result
from ...extraction.page import get_site_host
from ...extraction.records import Place
from ..display import format_address, format_age, format_direction, format_distance
from ..record_summary import summarize_record

_FIELD_LABELS = {"phone": "Phone", "opening_hours": "Hours", "opening_hours_text": "Hours"}


class FieldSource(msgspec.Struct, frozen=True):
    """The page of a field that is shown on a card, if it is not the card's `source`."""

    label: str
    host: str
    url: str


class Card(msgspec.Struct, frozen=True):
    """All fields are plain text. URLs are http or https; `dial` contains only digits and a plus sign."""

    id: str
    title: str
    when: str | None
    """An event's day and time, or the next departures."""
    lines: tuple[str, ...]
    """The address, followed by the lines specific to the record's kind."""
    distance: str
    direction: str | None
    hours: str | None
    open: bool | None
    phone: str | None
    dial: str | None
    route: str | None
    website: str | None
    source: str
    source_url: str | None
    age: str | None
    field_sources: tuple[FieldSource, ...]
    rank: tuple[float, ...]
    """The sort key."""


def build_card(hit: Result) -> Card:
    place, (title, lines) = hit.record.place, summarize_record(hit.record)
    source = hit.sources[0].url if hit.sources else place.url
    return Card(
        id=hit.id,
        title=title,
        when=hit.when,
        lines=tuple(lines),
        distance=format_distance(hit),
        direction=format_direction(hit) or None,
        hours=hit.opening.label if hit.opening else place.opening_hours or place.opening_hours_text,
        open=hit.opening.open if hit.opening else None,
        phone=place.phone or place.phone_e164,
        dial=_get_dial_number(place),
        route=_build_route_url(place, format_address(place)),
        website=sanitize_web_url(place.website),
        source=get_site_host(source) or "a saved page",
        source_url=sanitize_web_url(source),
        age=format_age(max(0, time.time() - hit.sources[0].seen)) if hit.sources else None,
        field_sources=_list_field_sources(hit, source),
        rank=hit.rank,
    )


def _list_field_sources(hit: Result, card_source: str | None) -> tuple[FieldSource, ...]:
    sources = {
        label: FieldSource(label, get_site_host(url) or "", url)
        for field, label in _FIELD_LABELS.items()
        if hit.field_sources.get(field) != card_source and (url := sanitize_web_url(hit.field_sources.get(field)))
    }
    return tuple(sources.values())


def sanitize_web_url(url: str | None) -> str | None:
    """Return `url` percent-encoded if it is an http or https URL, and otherwise None."""
    if url and re.match("https?://", url, re.IGNORECASE) and get_site_host(url):
        return quote(url, safe="%/:?#[]@!&'()*+,;=")
    return None


def _get_dial_number(place: Place) -> str | None:
    """Return the E.164 number, or the printed phone's digits if it is exactly one number."""
    printed_phone = (place.phone or "").replace("(0)", "").strip()
    if place.phone_e164:
        return place.phone_e164
    if re.fullmatch(r"\+?[0-9 ()./-]{5,24}", printed_phone):
        return re.sub(r"[^+\d]", "", printed_phone)
    return None


def _build_route_url(place: Place, address: str) -> str | None:
    """Link to directions, without a start. The destination is the exact position, or else the address."""
    destination = f"{place.lat},{place.lon}" if place.precision == "house" else place.street and address
    return f"https://www.openstreetmap.org/directions?{urlencode({'to': destination})}" if destination else None
