"""A subscription: one query whose results are updated as the store, the search and the user's position change."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import suppress

from msgspec.structs import replace

from ...extraction.kinds.registry import KindSpec
from ...knowledge.geo import Point
from ..jobs import SearchReport
from ..protocol import Progress, Result, Update
from . import notices
from .interpretation import build_interpretation
from .resolver import ResolvedQuery
from .results import QueryResults
from .search_registry import SearchRegistry, SharedSearch

_MIN_UPDATE_INTERVAL_SECONDS = 0.15
_REFRESH_INTERVAL_SECONDS = 60  # labels such as "open until" expire without any change


class Subscription:
    def __init__(
        self,
        resolved: ResolvedQuery,
        search_registry: SearchRegistry,
        load_results: Callable[[ResolvedQuery], Awaitable[QueryResults]],
    ) -> None:
        self._resolved = resolved
        self._search_registry = search_registry
        self._load_results = load_results
        self._search: SharedSearch | None = None
        self._results = QueryResults((), False)
        self._is_stale = True
        self._changed_event = asyncio.Event()
        self._urgent_event = asyncio.Event()
        self.change_query(resolved)

    def change_query(self, resolved: ResolvedQuery) -> None:
        """Reload the results immediately. Start a search only if the current one does not cover `resolved`."""
        previous_search = self._search
        if not resolved.query.search:
            self._search = None
        elif previous_search is None or not self._search_registry.covers_query(previous_search, resolved):
            self._search = self._search_registry.add_listener(resolved, self._on_progress)
        if previous_search and previous_search is not self._search:
            self._search_registry.remove_listener(previous_search, self._on_progress)
        self._resolved = resolved
        self._is_stale = True
        self._changed_event.set()
        self._urgent_event.set()

    def on_store_change(self, points: Iterable[Point], urls: set[str]) -> None:
        """Invalidate the results if the pages at `urls`, with records at `points`, may have changed them."""
        if self._is_stale:
            return
        area = self._resolved.area
        is_in_area = any(area.centre.point.distance_km(point) <= area.radius_km for point in points)
        if is_in_area or any(source.url in urls for result in self._results.results for source in result.sources):
            self._is_stale = True
            self._changed_event.set()

    async def iter_snapshots(self) -> AsyncGenerator[Update]:
        """Yield the complete results immediately, and again whenever they may have changed."""
        while True:
            self._changed_event.clear()
            self._urgent_event.clear()
            yield await self._build_snapshot()
            await _wait_for_event(self._urgent_event, _MIN_UPDATE_INTERVAL_SECONDS)
            if not await _wait_for_event(self._changed_event, _REFRESH_INTERVAL_SECONDS):
                self._is_stale = True

    def close(self) -> None:
        if self._search:
            self._search_registry.remove_listener(self._search, self._on_progress)

    def _on_progress(self) -> None:
        self._changed_event.set()
        if self._search and self._search.has_ended:
            self._is_stale = True  # another process may have saved the pages that this search found unchanged
            self._urgent_event.set()

    async def _build_snapshot(self) -> Update:
        resolved = self._resolved
        report = self._search.report if self._search else SearchReport()
        is_done = self._search is None or self._search.has_ended
        if self._is_stale:
            self._is_stale = False
            self._results = await self._load_results(resolved)
        results = self._results
        lines = [*notices.describe_location(resolved), *notices.describe_period(resolved, results), *results.notices]
        lines.extend(notices.describe_ineffective_settings(resolved))
        if is_done:
            has_results = bool(results.results or results.notices or resolved.query.offset)
            lines.extend(notices.describe_missing_results(resolved, report, has_results))
        return Update(
            area=resolved.area,
            hits=results.results,
            kind=resolved.query.kind,
            more=results.has_more,
            progress=_relabel_progress(report.progress, resolved.kind),
            notices=tuple(lines),
            failures=report.failures,
            credits=tuple(report.credits or notices.get_credits(results.results)),
            link=results.link,
            done=is_done,
            interpretation=build_interpretation(resolved),
        )


def _relabel_progress(progress: Progress, kind: KindSpec) -> Progress:
    labels = {"no address": f"no {kind.content_noun}"}
    return replace(progress, skipped={labels.get(reason, reason): count for reason, count in progress.skipped.items()})


def compute_update(previous: Update | None, current: Update) -> Update:
    """Return the update that turns the snapshot `previous` into the snapshot `current`."""
    previous_hits: dict[str, Result] = {hit.id: hit for hit in previous.hits} if previous else {}
    current_ids = {hit.id for hit in current.hits}
    changed_hits = tuple(hit for hit in current.hits if previous_hits.get(hit.id) != hit)
    removed_ids = tuple(hit_id for hit_id in previous_hits if hit_id not in current_ids)
    return replace(current, hits=changed_hits, removed=removed_ids)


def apply_update(previous: Update | None, update: Update) -> Update:
    """Return the snapshot after `update`. The inverse of `compute_update`."""
    hits = {hit.id: hit for hit in previous.hits} if previous else {}
    hits.update({hit.id: hit for hit in update.hits})
    for hit_id in update.removed:
        hits.pop(hit_id, None)
    return replace(update, hits=tuple(sorted(hits.values(), key=lambda hit: hit.rank)), removed=())


async def _wait_for_event(event: asyncio.Event, timeout_seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout_seconds):
            await event.wait()
    return event.is_set()
