"""Loads the results of a query from the store. These functions run on the store's thread."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from msgspec.structs import astuple

from ...config import limits
from ...extraction.events.periods import Period, parse_period
from ...extraction.events.time_zones import get_time_zone
from ...extraction.hours.osm_syntax import PERMANENT_CLOSURE_RULE, split_closures
from ...extraction.hours.status import opening_status
from ...knowledge.normalize import make_match_key
from ...store.hits import Hit
from ...store.store import Store
from ..protocol import Opening, Result
from .resolver import ResolvedQuery
from .schedules import format_period, select_events, select_next_departures

_PAGE_SIZE_GROWTH = 4


@dataclass(frozen=True)
class QueryResults:
    results: tuple[Result, ...]
    has_more: bool
    notices: tuple[str, ...] = ()
    """Why no record is current or open, although the store has some."""
    link: str | None = None
    period_label: str | None = None
    """The dates to which `Query.when` was resolved."""


def get_query_results(store: Store, resolved: ResolvedQuery, sources: tuple[str, ...], now: datetime) -> QueryResults:
    if resolved.kind.schedule:
        return _get_timed_results(store, resolved, sources, now)
    return _get_nearest_results(store, resolved, sources, now)


def _get_timed_results(store: Store, resolved: ResolvedQuery, sources: tuple[str, ...], now: datetime) -> QueryResults:
    query = resolved.query
    centre = resolved.area.centre.point
    local_now = now.astimezone(get_time_zone(centre.lat, centre.lon)).replace(tzinfo=None)
    period = parse_period(query.when, local_now)
    hits = store.find_nearby(resolved.area, resolved.topic, query.kind, sources, limit=limits.MAX_QUERY_HITS)
    select_results = select_events if resolved.kind.is_dated else select_next_departures
    results = select_results(hits, period, now)
    notices: tuple[str, ...] = ()
    if hits and not results:
        notices = (_describe_no_events(hits, period, now) if resolved.kind.is_dated else "No departure is known then.",)
    end = query.offset + query.limit
    period_label = format_period(period, local_now.date())
    return QueryResults(tuple(results[query.offset : end]), len(results) > end, notices, period_label=period_label)


def _describe_no_events(hits: list[Hit], period: Period, now: datetime) -> str:
    hint = "Add “any time” to see those that are over."
    if not period.end:
        return f"No event is known to come. {hint}"
    if later_events := select_events(hits, Period(period.end), now):
        next_event = later_events[0]
        return f"No event is known then. Next: {next_event.record.slots.get('title') or 'one'}, {next_event.when}."
    return f"No event is known then or later. {hint}"


def _get_nearest_results(
    store: Store, resolved: ResolvedQuery, sources: tuple[str, ...], now: datetime
) -> QueryResults:
    query = resolved.query
    closed: list[Result] = []
    if query.open_now:  # the store cannot filter by opening hours, so the offset is applied here
        all_results = _iter_results(store, resolved, sources, now, offset=0)
        results: Iterator[Result] = islice(_filter_closed(all_results, closed), query.offset, None)
    else:
        results = _iter_results(store, resolved, sources, now, query.offset)
    shown = tuple(islice(results, query.limit))
    has_more = next(results, None) is not None
    closed.extend(filter(_is_closed, shown))
    unknown_count = sum(result.opening is None or result.opening.open is None for result in shown)
    is_mostly_closed = bool(closed) and (query.open_now or len(closed) > unknown_count)
    if not is_mostly_closed or any(result.opening and result.opening.open for result in shown):
        return QueryResults(shown, has_more)
    notice = _describe_next_opening(closed, now)
    if unknown_count:
        notice += f" Hours are unknown for {unknown_count:,} of those shown."
    return QueryResults(shown, has_more, (notice,), _get_topic_link(resolved))


def _iter_results(
    store: Store, resolved: ResolvedQuery, sources: tuple[str, ...], now: datetime, offset: int
) -> Iterator[Result]:
    """Yield the results from `offset`, nearest first, reading the store in pages of growing size.

    A place from another source is omitted if its own site says that it has closed permanently.
    """
    page_size = resolved.query.limit + 1
    while True:
        hits = store.find_nearby(resolved.area, resolved.topic, resolved.query.kind, sources, offset, page_size)
        for hit in hits:
            if PERMANENT_CLOSURE_RULE not in split_closures(hit.record.place.opening_hours)[1]:
                yield _build_result(hit, now)
        if len(hits) < page_size:
            return
        offset += page_size
        page_size *= _PAGE_SIZE_GROWTH


def _build_result(hit: Hit, now: datetime) -> Result:
    if not (hit.record.place.opening_hours or hit.record.place.opening_hours_text):
        return Result(*astuple(hit))
    status = opening_status(hit.record.place, now)
    return Result(*astuple(hit), opening=Opening(status.open, status.label))  # type: ignore[misc]


def _is_closed(result: Result) -> bool:
    return result.opening is not None and result.opening.open is False


def _filter_closed(results: Iterator[Result], closed: list[Result]) -> Iterator[Result]:
    """Yield the results that are not closed, and append the others to `closed`."""
    for result in results:
        if _is_closed(result):
            closed.append(result)
        else:
            yield result


def _describe_next_opening(closed: list[Result], now: datetime) -> str:
    openings = []
    for result in closed:
        place = result.record.place
        status = opening_status(place, now)
        if status.opens:
            openings.append((status.opens, status.label, place.name or place.street))
    if not openings:
        return "Nothing is known to be open now."
    _, label, name = min(openings, key=lambda opening: opening[0])
    return f"Nothing is known to be open now. Next: {name or 'the nearest'} {label}."


def _get_topic_link(resolved: ResolvedQuery) -> str | None:
    """Return the topic's link for the most specific region that has one."""
    centre = resolved.area.centre
    links = {make_match_key(region): url for region, url in resolved.topic.link.items() if region != "*"}
    for region in (centre.town, centre.country):
        if region and make_match_key(region) in links:
            return links[make_match_key(region)]
    return resolved.topic.link.get("*")
