"""Merging of several records of one entity."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..hours.osm_syntax import merge_hours
from ..records import Place, Record, Row
from .keys import get_point

type Priority = Callable[[Place], Any]
"""A sort key. The place with the greatest value is preferred."""

_HOURS_FIELDS = ("opening_hours", "opening_hours_text")
_LINKED_FIELDS = {"opening_hours": _HOURS_FIELDS, "phone": ("phone", "phone_e164"), "lat": ("lat", "lon", "precision")}
_FIELD_GROUPS = {
    field: _LINKED_FIELDS.get(field, (field,))
    for field in Place.__struct_fields__
    if field not in ("phone_e164", "lon", "precision", "opening_hours_text", "role")
}
"""The fields of a group come from one record. Each group is named after its first field."""
_PRECISION_RANKS = {"town": 0, "postcode": 1, "street": 2, "house": 3}
_ROLE_RANKS = {"third_party": 0, "registered_office": 1, "location": 2}


def merge_records(
    records: Sequence[Record],
    priority: Priority | None = None,
    field_priorities: Mapping[str, Priority] | None = None,
) -> Record:
    """Merge `records`, which must not be empty, into one.

    Each field and slot comes from the record with the highest `priority` that has it; ties keep the input order.
    `field_priorities` overrides that order for single fields, where "phone" includes `phone_e164` and "lat" the whole
    position. The most precise position always wins. The role is that of the first record, and contexts are joined.
    """
    if len(records) == 1:
        return records[0]
    if priority is not None:
        records = sorted(records, key=lambda record: priority(record.place), reverse=True)
    place = _merge_places([record.place for record in records], field_priorities or {})
    context = "\n".join(dict.fromkeys(record.context for record in records if record.context))
    return Record(place, records[0].kind, _merge_slots(records), context)


def rank_role(place: Place) -> int:
    """A priority: a place that is described as a location outranks a registered office, and that a third party."""
    return _ROLE_RANKS[place.role or "location"]


def _merge_places(places: Sequence[Place], field_priorities: Mapping[str, Priority]) -> Place:
    values: dict[str, Any] = {"role": places[0].role}
    for group_name, fields in _FIELD_GROUPS.items():
        sources = [place for place in places if any(getattr(place, field) is not None for field in fields)]
        if group_name in field_priorities:
            sources.sort(key=field_priorities[group_name], reverse=True)
        if group_name == "lat":
            sources.sort(key=_rank_position, reverse=True)
        if group_name == "opening_hours" and len(sources) > 1:
            hours = merge_hours([(place.opening_hours, place.opening_hours_text) for place in sources])
            values |= zip(fields, hours, strict=True)
        elif sources:
            values |= {field: getattr(sources[0], field) for field in fields}
    return Place(**values)


def _rank_position(place: Place) -> int:
    return _PRECISION_RANKS[place.precision or "house"] if get_point(place) else -1


def _merge_slots(records: Sequence[Record]) -> Row:
    slots: Row = {}
    for record in records:
        for name, value in record.slots.items():
            if slots.get(name) is None:
                slots[name] = value
    return slots
