"""The searches that the user agent has requested. Queries for the same topic and area share one."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from uuid import uuid4

from msgspec.structs import replace

from ...config import limits
from ...config.errors import BusyError, MiaError
from ..jobs import Search, SearchReport
from .resolver import ResolvedQuery

_RESULT_TTL_SECONDS = 10  # an ended search is reused this long, such as for the next page of results or a download


@dataclass(eq=False)
class SharedSearch:
    request: Search
    report: SearchReport = field(default_factory=SearchReport)
    has_ended: bool = False
    listeners: set[Callable[[], None]] = field(default_factory=set)

    def publish_report(self, report: SearchReport) -> None:
        self.report = report
        for listener in self.listeners:
            listener()


class SearchRegistry:
    def __init__(self, run_search: Callable[[Search], Awaitable[SearchReport]], move_km: float) -> None:
        self._run_search = run_search
        self._move_km = move_km
        self._searches: dict[str, SharedSearch] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def covers_query(self, search: SharedSearch, resolved: ResolvedQuery) -> bool:
        """Whether `search` has the same topic and kind, at least the radius, and a centre within `move_km`.

        A query with `refresh` is covered only by a refreshing search that is still running.
        """
        request = search.request
        if resolved.query.refresh and (search.has_ended or not request.refresh):
            return False
        return (
            (request.topic, request.kind) == (resolved.topic, resolved.query.kind)
            and request.area.radius_km >= resolved.area.radius_km
            and request.area.centre.point.distance_km(resolved.area.centre.point) < self._move_km
        )

    def add_listener(self, resolved: ResolvedQuery, listener: Callable[[], None]) -> SharedSearch:
        """Add `listener` to a search that covers `resolved`, starting one if there is none."""
        search = self._find_search(resolved) or self._start_search(resolved)
        search.listeners.add(listener)
        return search

    def remove_listener(self, search: SharedSearch, listener: Callable[[], None]) -> None:
        """Removing the last listener cancels `search`."""
        search.listeners.discard(listener)
        if not search.listeners and (task := self._tasks.pop(search.request.id, None)):
            task.cancel()
            self._evict_search(search.request.id)

    def report_progress(self, search_id: str, report: SearchReport) -> None:
        if search_id in self._tasks and search_id in self._searches:
            self._searches[search_id].publish_report(report)

    def evict_ended_searches(self) -> None:
        self._searches = {search_id: search for search_id, search in self._searches.items() if not search.has_ended}

    def _find_search(self, resolved: ResolvedQuery) -> SharedSearch | None:
        for search in reversed(self._searches.values()):
            if self.covers_query(search, resolved):
                return search
        return None

    def _start_search(self, resolved: ResolvedQuery) -> SharedSearch:
        if len(self._tasks) >= limits.MAX_PENDING_SEARCHES:
            raise BusyError(f"{limits.MAX_PENDING_SEARCHES} searches are pending; try again shortly")
        query = resolved.query
        hit_count = query.offset + query.limit
        search = SharedSearch(Search(uuid4().hex, resolved.topic, resolved.area, query.kind, query.refresh, hit_count))
        self._searches[search.request.id] = search
        self._tasks[search.request.id] = asyncio.create_task(self._run_to_completion(search))
        return search

    async def _run_to_completion(self, search: SharedSearch) -> None:
        try:
            report = await self._run_search(search.request)
        except MiaError as error:
            report = replace(search.report, failures=(*search.report.failures, f"the search was cut short: {error}"))
        del self._tasks[search.request.id]
        search.has_ended = True
        ttl_seconds = 0 if report.failures else _RESULT_TTL_SECONDS
        asyncio.get_running_loop().call_later(ttl_seconds, self._evict_search, search.request.id)
        search.publish_report(report)

    def _evict_search(self, search_id: str) -> None:
        self._searches.pop(search_id, None)
