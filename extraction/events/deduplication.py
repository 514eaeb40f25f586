"""Deduplication of the events of one page."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta

import msgspec

from ..dedup.keys import MatchKey, make_place_key, make_subject
from ..dedup.matcher import match_addresses, match_records
from ..dedup.merge import merge_records
from ..records import Place, Record
from .models import Event

_MAX_DAY_CANDIDATES = 50
_MAX_UTC_OFFSET = timedelta(hours=14)


def deduplicate_events(events: Iterable[tuple[Event, bool]]) -> list[Event]:
    """Merge the duplicates among pairs of an event and its `is_vague` flag, which are ordered most reliable first.

    A vague event, such as one in a sentence, matches any other at its time, whatever its title and location.
    """
    distinct_events: list[Event] = []
    keys: list[MatchKey] = []
    indexes_by_day: defaultdict[object, list[int]] = defaultdict(list)
    for event, is_vague in events:
        key = _make_event_key(replace(event, title=None, place=Place()) if is_vague else event)
        for index in indexes_by_day[_get_day_key(event)][-_MAX_DAY_CANDIDATES:]:
            candidate, candidate_key = distinct_events[index], keys[index]
            if _is_utc_equivalent(candidate, event):  # the local time is preferred: many sites mislabel theirs as UTC
                candidate = replace(candidate, start=event.start, end=event.end)
                candidate_key = _make_event_key(candidate)
            if match_records(candidate_key, key):
                distinct_events[index] = _merge_events(candidate, event)
                keys[index] = _make_event_key(distinct_events[index])
                break
        else:
            for day_key in _compute_day_keys(event):
                indexes_by_day[day_key].append(len(distinct_events))
            distinct_events.append(event)
            keys.append(_make_event_key(event))
    return distinct_events


def _make_event_key(event: Event) -> MatchKey:
    return make_place_key(event.place, make_subject("event", event.title, event.start))


def _get_day_key(event: Event) -> object:
    return event.day or (event.note, event.end)


def _compute_day_keys(event: Event) -> set[object]:
    """A start in UTC may fall on the previous or the next day in local time."""
    if isinstance(event.start, datetime) and event.start.utcoffset() == timedelta():
        return {(event.start + sign * _MAX_UTC_OFFSET).date() for sign in (-1, 0, 1)}
    return {_get_day_key(event)}


def _is_utc_equivalent(utc_event: Event, local_event: Event) -> bool:
    """Whether `utc_event` starts at a UTC time that equals the naive start of `local_event` in some time zone."""
    utc_start, local_start = utc_event.start, local_event.start
    if not (isinstance(utc_start, datetime) and isinstance(local_start, datetime)):
        return False
    if utc_start.utcoffset() != timedelta() or local_start.tzinfo:
        return False
    offset = utc_start.replace(tzinfo=None) - local_start
    return abs(offset) <= _MAX_UTC_OFFSET and not offset % timedelta(minutes=30)


def _merge_events(preferred: Event, other: Event) -> Event:
    timed_event = other if other.start_time and not preferred.start_time else preferred
    return replace(
        preferred,
        title=preferred.title or other.title,
        start=timed_event.start,
        end=timed_event.end or preferred.end or other.end,
        venue=preferred.venue or other.venue,
        place=msgspec.structs.replace(_merge_locations(preferred.place, other.place), method=preferred.place.method),
        cancelled=preferred.cancelled or other.cancelled,
        context=preferred.context or other.context,
    )


def _merge_locations(preferred: Place, other: Place) -> Place:
    """Return the more complete location. The other fills its gaps only if both are one address."""
    if match_addresses(make_place_key(preferred), make_place_key(other)):
        return merge_records([Record(preferred), Record(other)], _rank_completeness).place
    return max(preferred, other, key=_rank_completeness)


def _rank_completeness(place: Place) -> tuple[bool, bool]:
    return bool(place.street), bool(place.city)
