"""A theatre's programme seldom says where the theatre is. Where the site's owner is known, its events are there."""

from collections.abc import Iterable

from msgspec.structs import replace

from ...knowledge.compiler.cache import get_knowledge_base
from ...knowledge.normalize import make_match_key
from ..records import LOCATION_FIELDS, Place, Record
from .venues import TOWN_ASSUMED_NOTE

_OWNER_TOWN_NOTE = "the town is that of the site's owner"


def find_default_venue(places: Iterable[Place]) -> Place | None:
    """The one venue among a site's own places. A club's address is only its office, and gives the town."""
    own = [place for place in places if place.role != "third_party" and place.lat is not None]
    if len({place.city for place in own}) != 1:
        return None
    venues = [
        place for place in own if get_knowledge_base("event").get_token_class("venue_head").search(place.name or "")
    ]
    if venues and len({place.postcode for place in own}) == len({place.name for place in venues}) == 1:
        return venues[0]
    return Place(city=own[0].city, country=own[0].country, lat=own[0].lat, lon=own[0].lon, precision="town")


def assign_venue(record: Record, host: Place) -> Record:
    """An event without an address, at the host if it names no other venue, and else in the host's town."""
    place, venue, notes = record.place, record.slots["venue"], (record.slots["note"] or "").split("; ")
    is_elsewhere = place.city and venue and TOWN_ASSUMED_NOTE not in notes and not _is_part_of_venue(venue, host)
    is_online = venue and get_knowledge_base("event").get_token_class("no_address").search(venue)
    if place.street or place.precision == "house" or is_elsewhere or is_online:
        return record
    if host.precision != "town" and (not venue or _is_part_of_venue(venue, host)):
        where = {field: getattr(host, field) or getattr(place, field) for field in LOCATION_FIELDS}
        named = venue if venue and _contains_venue_name(venue, host) else ", ".join(filter(None, (host.name, venue)))
        slots = {"venue": named or None, "note": _join_notes(note for note in notes if note != TOWN_ASSUMED_NOTE)}
    elif place.lat is None:
        where = {"city": host.city, "country": host.country, "lat": host.lat, "lon": host.lon, "precision": "town"}
        slots = {"note": _join_notes([*notes, _OWNER_TOWN_NOTE])}
    else:
        return record
    return replace(record, place=replace(place, **where), slots=record.slots | slots)


def _is_part_of_venue(venue: str, host: Place) -> bool:
    return _contains_venue_name(venue, host) or bool(
        get_knowledge_base("event").get_token_class("room").fullmatch(venue)
    )


def _contains_venue_name(venue: str, host: Place) -> bool:
    return bool(host.name) and make_match_key(host.name or "") in make_match_key(venue)


def _join_notes(notes: Iterable[str]) -> str | None:
    return "; ".join(filter(None, notes)) or None
