"""The stored form of a record: the merge of its observations."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ..extraction.dedup.merge import Priority, merge_records, rank_role
from ..extraction.kinds.registry import get_kind
from ..extraction.page import get_site_host
from ..extraction.records import Place, Record
from ..knowledge.text_terms import TextTerms

CONTACT_FIELDS = ("phone", "email", "website", "opening_hours", "opening_hours_text")
LOCATION_TRUST = 200
REGISTERED_OFFICE_TRUST = 100
OSM_TRUST = 20
"""`compute_trust` is the sum of a term for the role, a term for the method, and the confidence."""

_METHOD_TRUST = {"wrapper": 30, "structured": 30, "osm": OSM_TRUST}
_SUPPLIER = "marketing|software|consulting|webdesign|web design|werbung|werbeagentur|edv|association|verband"
_SERVED_TRADE = re.compile(
    rf"\b\w+[ -](?=(?:{_SUPPLIER})\b)|\b(?P<supplier>{_SUPPLIER}|board) (?:für|for|of) \w+",
    re.IGNORECASE,
)
"""Matches a trade that the place supplies or regulates: "Pharmacy Marketing", "Software für Apotheken"."""


class StoredRecord(msgspec.Struct, frozen=True, array_like=True):
    record: Record
    descriptions: tuple[TextTerms, ...]
    """One for each distinct description among the observations. The record matches a topic if any of them does."""
    sources: tuple[str, ...]
    field_sources: dict[str, str] = {}
    """See `Hit.field_sources`."""


class StoredObservation(NamedTuple):
    record: Record
    since: float = 0.0
    """When its page was first found to state these values."""
    is_unconfirmed: bool = False
    """The last revalidation of its page failed."""
    is_joined: bool = False


def compute_trust(place: Place) -> float:
    """Return the priority of an observation: by role, then by extraction method, then by confidence."""
    confidence = place.confidence if place.confidence is not None and 0 <= place.confidence <= 1 else 0.5
    return _compute_trust_class(place) + confidence


def _compute_trust_class(place: Place) -> int:
    return REGISTERED_OFFICE_TRUST * rank_role(place) + _METHOD_TRUST.get(place.method or "", 10)


def build_stored_record(observations: Sequence[StoredObservation], sources: Iterable[str]) -> StoredRecord:
    """Among observations with the same role and method, a confirmed one has priority, and then the newest."""
    stated = [observation.record for observation in observations if not observation.is_joined]
    terms = tuple(map(TextTerms.from_text, dict.fromkeys(map(_build_description, stated))))
    if len(observations) == 1:
        return StoredRecord(stated[0], terms, tuple(sorted(sources)))
    ranked = sorted(observations, key=_rank_observation, reverse=True)
    records = [_strip_confidence(item.record) if item.is_joined else item.record for item in ranked]
    record = _merge_ranked(records)
    return StoredRecord(record, terms, tuple(sorted(sources)), _find_field_sources(record.place, records))


def merge_observations(records: Sequence[Record]) -> Record:
    """Merge the observations of one page by trust."""
    return _merge_ranked(sorted(records, key=lambda record: compute_trust(record.place), reverse=True))


def _rank_observation(observation: StoredObservation) -> tuple[float, ...]:
    place = observation.record.place
    is_confirmed = not observation.is_unconfirmed
    return not observation.is_joined, _compute_trust_class(place), is_confirmed, observation.since, compute_trust(place)


def _strip_confidence(record: Record) -> Record:
    return replace(record, place=replace(record.place, confidence=None))


def _merge_ranked(records: Sequence[Record]) -> Record:
    """OpenStreetMap supplies the position and the name, as an imprint names the owner.

    For contact details, the site that OpenStreetMap links to has priority over it.
    """
    own_hosts = {get_site_host(record.place.website) for record in records if _is_from_openstreetmap(record.place)}
    own_hosts.discard(None)

    def rank_contacts(place: Place) -> tuple[int, bool]:
        return rank_role(place), bool(own_hosts) and get_site_host(place.url) in own_hosts

    field_priorities: dict[str, Priority] = dict.fromkeys(("phone", "email", "opening_hours"), rank_contacts)
    field_priorities["name"] = lambda place: (_is_from_openstreetmap(place), compute_trust(place))
    field_priorities["lat"] = _is_from_openstreetmap
    return merge_records(records, field_priorities=field_priorities)


def _find_field_sources(merged: Place, records: Sequence[Record]) -> dict[str, str]:
    """Merged opening hours may equal no observation's, as they include the closures of all."""
    field_sources = {}
    for field in ("name", "street", *CONTACT_FIELDS):
        if value := getattr(merged, field):
            stated = [(getattr(record.place, field), record.place.url) for record in records]
            urls = [url for other, url in stated if other == value]
            urls = urls or [url for other, url in stated if other and value.startswith(other)]
            if urls and urls[0] and merged.url not in urls:
                field_sources[field] = urls[0]
    return field_sources


def _is_from_openstreetmap(place: Place) -> bool:
    return place.method == "osm"


def _build_description(record: Record) -> str:
    """Return the text that topics are matched against.

    It omits the address, so that "Church Street" does not match churches, and the context of a third party.
    """
    place, kind = record.place, get_kind(record.kind)
    context = "" if place.role == "third_party" else record.context
    if place.street:
        context = context.replace(place.street, " ")
    if place.city and not kind.is_named_after_town:
        context = context.replace(place.city, " ")
    text = "\n".join(filter(None, (place.name, str(record.slots.get("title") or ""), context)))
    return text if kind.has_slots else _SERVED_TRADE.sub(r"\g<supplier>", text)
