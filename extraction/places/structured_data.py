"""Combines the places in a page's structured data with those in its text."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ...knowledge.normalize import make_match_key
from ...knowledge.position_check import contradicts_address
from ...knowledge.towns import find_towns
from ..dedup.clustering import cluster_by_address
from ..dedup.keys import MatchKey, get_point, make_record_key
from ..dedup.matcher import MatchLevel, match_records
from ..dedup.merge import Priority, merge_records
from ..dedup.streets import compare_street_names
from ..hours.osm_syntax import count_open_days
from ..records import Place, Record
from .keywords import classify_text
from .names.shapes import is_name, is_room_or_event_name
from .phones import parse_phone, to_e164

_STRUCTURED_CONFIDENCE = 0.9
_CONFIRMED_CONFIDENCE = 0.99  # the text and the structured data agree
_MAX_COMPARED_TENANTS = 200
_MAX_COMPARED_PAIRS = 10_000
_PAGE_TITLE = re.compile(r"\s[|•·–—-]\s|^[\w-]+\.[a-z]{2,4}$|[:!?,]")
_DIGIT = re.compile(r"\d")


def _is_structured(place: Place) -> bool:
    return place.method == "structured"


_FIELD_PRIORITIES: dict[str, Priority] = dict.fromkeys(
    ("email", "website", "opening_hours", "lat", "method"), _is_structured
)
"""The fields in which structured data is more reliable than the text, unless a wrapper extracted that."""


def _rank_single_place_hours(place: Place) -> tuple[int, bool]:
    """Sites forget to update their markup, so printed hours win, unless they are a summary of fewer days."""
    return count_open_days(place.opening_hours), not _is_structured(place)


def add_structured_records(text_records: Sequence[Record], structured_records: Sequence[Record]) -> list[Record]:
    """Merge each structured record into the text record of the same place, and append those that have none."""
    if not structured_records:
        return list(text_records)
    structured_records = list(map(_complete_record, structured_records))
    merger = _RecordMerger(text_records, structured_records)
    clusters = cluster_by_address([*text_records, *structured_records], make_record_key)
    records = [record for cluster in clusters for record in merger.merge_address_cluster(cluster)]
    return merger.merge_address_variants(records)


def _complete_record(record: Record) -> Record:
    place = record.place
    phone = parse_phone(place.phone, place.country) if place.phone else None
    place = replace(
        place,
        name=None if place.name and is_room_or_event_name(place.name) else place.name,
        phone=phone.printed if phone else None,
        phone_e164=phone.e164 if phone else None,
        role=place.role or "location",
        confidence=_STRUCTURED_CONFIDENCE,
    )
    return replace(record, place=place)


class _RecordMerger:
    """Merges records of the two sources. A value that a source gives to several places is generic."""

    def __init__(self, text_records: Sequence[Record], structured_records: Sequence[Record]) -> None:
        self._text_records, self._structured_records = text_records, structured_records
        self._text_phone_counts = Counter(record.place.phone for record in text_records)
        self._structured_phone_counts = Counter(record.place.phone for record in structured_records)
        self._structured_name_counts = Counter(record.place.name for record in structured_records)

    def merge_address_cluster(self, cluster: list[Record]) -> list[Record]:
        """Structured records that match a text record best go first, so that no other takes their partner."""
        if len(cluster) == 1:
            return cluster
        tenants = [record for record in cluster if not _is_structured(record.place)]
        structured_records = [record for record in cluster if _is_structured(record.place)]
        if len(structured_records) > 1:
            structured_records.sort(key=lambda record: _find_best_tenant(record, tenants)[0], reverse=True)
        for record in structured_records:
            level, index = _find_best_tenant(record, tenants)
            if level is MatchLevel.DIFFERENT:
                tenants.append(record)
            else:
                tenants[index] = self._merge_pair(tenants[index], record)
        return tenants

    def merge_address_variants(self, records: list[Record]) -> list[Record]:
        """Merge the remaining pairs whose addresses differ in language, district or completeness, if unambiguous."""
        structured_ids, text_ids = set(map(id, self._structured_records)), set(map(id, self._text_records))
        structured_indices = [index for index, record in enumerate(records) if id(record) in structured_ids]
        text_indices = [index for index, record in enumerate(records) if id(record) in text_ids]
        if not 0 < len(structured_indices) * len(text_indices) <= _MAX_COMPARED_PAIRS:
            return records
        keys = {index: make_record_key(records[index]) for index in (*structured_indices, *text_indices)}
        is_only_pair = len(self._text_records) == len(self._structured_records) == 1
        pairs = [
            (text_index, structured_index)
            for structured_index in structured_indices
            for text_index in text_indices
            if _is_address_variant(keys[text_index], keys[structured_index], is_only_pair)
            or _is_street_fragment(records[text_index].place, records[structured_index].place)
        ]
        pair_counts = Counter(index for pair in pairs for index in pair)
        merged = dict(enumerate(records))
        for text_index, structured_index in pairs:
            if pair_counts[text_index] == pair_counts[structured_index] == 1:
                merged[text_index] = self._merge_pair(records[text_index], merged.pop(structured_index))
        return list(merged.values())

    def _merge_pair(self, tenant: Record, structured_record: Record) -> Record:
        is_inferred = tenant.place.method not in ("wrapper", "structured")
        field_priorities = None if tenant.place.method == "wrapper" else _FIELD_PRIORITIES
        if is_inferred and len(self._text_records) == 1:
            field_priorities = _FIELD_PRIORITIES | {"opening_hours": _rank_single_place_hours}
        record = merge_records([tenant, structured_record], field_priorities=field_priorities)
        place = record.place
        if is_inferred:
            place = replace(place, **self._select_structured_values(tenant.place, structured_record.place))
        if not _is_structured(tenant.place):
            place = replace(place, confidence=_CONFIRMED_CONFIDENCE)
        if place.phone:  # the country may come from the other record
            place = replace(place, phone_e164=to_e164(place.phone, place.country) or place.phone_e164)
        point = get_point(place)
        if is_inferred and point and contradicts_address(point, place.city, place.country):
            place = replace(place, lat=tenant.place.lat, lon=tenant.place.lon, precision=tenant.place.precision)
        return replace(record, place=place)

    def _select_structured_values(self, printed: Place, structured: Place) -> dict[str, Any]:
        """Return the name, phone and address parts in which `structured` is better than `printed`."""
        values: dict[str, Any] = {}
        if self._has_better_name(printed, structured):
            values["name"] = structured.name
        is_own_phone = structured.phone and self._structured_phone_counts[structured.phone] == 1
        if is_own_phone and self._text_phone_counts[printed.phone] > 1 and len(self._structured_records) > 1:
            values |= {"phone": structured.phone, "phone_e164": structured.phone_e164}
        lacks_number = _DIGIT.search(structured.street or "") and not _DIGIT.search(printed.street or "")
        if lacks_number or _is_street_fragment(printed, structured):
            values["street"] = structured.street
        may_be_district = printed.city and not printed.postcode and not find_towns(printed.city)
        if may_be_district and find_towns(structured.city or ""):
            values["city"] = structured.city
        return values

    def _has_better_name(self, printed: Place, structured: Place) -> bool:
        """A printed name is kept if it has a legal form, or if one of the names includes the other."""
        name = structured.name
        if not name or self._structured_name_counts[name] > 1 or _PAGE_TITLE.search(name) or not is_name(name):
            return False
        if "legal_form" in classify_text(printed.name or ""):
            return False
        printed_key, structured_key = make_match_key(printed.name), make_match_key(name)
        is_list = len(self._text_records) > len(self._structured_records) == 1  # the data may name the publisher
        return structured_key not in printed_key and printed_key not in structured_key and not is_list


def _find_best_tenant(record: Record, tenants: Sequence[Record]) -> tuple[MatchLevel, int]:
    """Return the level and the index of the best match for `record`.

    The name and the phone of a text record are inferred. Until structured data confirms it, it therefore matches any
    record at its address.
    """
    key = make_record_key(record)
    best_level, best_index = MatchLevel.DIFFERENT, 0
    for index, tenant in enumerate(tenants[:_MAX_COMPARED_TENANTS]):
        level = match_records(key, make_record_key(tenant))
        if not _is_structured(tenant.place):
            level = max(level, MatchLevel.POSSIBLE)
        if level > best_level:
            best_level, best_index = level, index
    return best_level, best_index


def _is_street_fragment(printed: Place, structured: Place) -> bool:
    """Return whether both have one phone, and the printed street is the stated one without its first number."""
    if not printed.phone_e164 or printed.phone_e164 != structured.phone_e164 or not printed.street:
        return False
    head, fragment, _ = (structured.street or "").partition(f" {printed.street}")
    return (
        bool(fragment)
        and _DIGIT.search(head) is not None
        and _DIGIT.search(printed.street) is not None
        and not printed.street[0].isdigit()
    )


def _is_address_variant(printed: MatchKey, structured: MatchKey, is_only_pair: bool) -> bool:
    """Return whether two records of one page are the same place, although their addresses do not match."""
    has_same_number = printed.street.numbers[:1] == structured.street.numbers[:1]
    if printed.has_address and structured.has_address and not has_same_number:
        return False
    has_same_postcode = bool(printed.postcode) and printed.postcode == structured.postcode
    has_same_city = bool(printed.city) and printed.city == structured.city
    has_same_phone = bool(printed.phone) and printed.phone == structured.phone
    has_same_name = bool(printed.name) and printed.name == structured.name
    if compare_street_names(printed.street, structured.street):
        has_other_postcode = bool(printed.postcode and structured.postcode) and not has_same_postcode
        has_other_city = bool(printed.city and structured.city) and not has_same_city
        return not (has_other_postcode and has_other_city) and (is_only_pair or has_same_phone or not has_other_city)
    is_same_business = has_same_phone or (has_same_name and (is_only_pair or not structured.street.words))
    if not structured.street.words:
        return is_same_business and (has_same_postcode or has_same_city or not structured.city)
    if has_same_number and printed.has_address:  # the street in another language or script
        is_same_locality = has_same_postcode or has_same_city or (is_only_pair and has_same_phone)
        return is_same_locality and (is_same_business or (is_only_pair and has_same_postcode))
    return is_only_pair and has_same_phone and has_same_postcode
