"""A search of `/lite` or `/wml`, which outlives its request so that later pages and reloads continue it."""

import asyncio
import secrets

from cachetools import TTLCache
from msgspec.structs import replace

from ...agents.client import Client
from ...agents.protocol import Query, Result, Update
from ...config import limits

_SEARCH_TTL_SECONDS = 30 * 60
_ID_BYTES = 6


class LiteSearch:
    """Remembers the order in which it has listed hits, since the ranking changes while the search runs."""

    def __init__(self, client: Client, query: Query) -> None:
        self.id = secrets.token_urlsafe(_ID_BYTES)
        self.stored_query = _build_stored_query(query)
        self.task = asyncio.create_task(client.ask(replace(query, offset=0, limit=1)))
        self._client = client
        self._listed_ids: list[str] = []

    async def load_page(self, offset: int, limit: int) -> Update:
        """Return the best `limit` stored hits that are not among the first `offset` listed ones."""
        final_answer = self.task.result() if self.task.done() else None
        hit_count = min(offset + limit, limits.MAX_QUERY_HITS)
        stored = await self._client.ask(replace(self.stored_query, limit=hit_count))
        earlier_ids = dict.fromkeys([*self._listed_ids, *(hit.id for hit in stored.hits)])
        self._listed_ids = list(earlier_ids)[: max(offset, len(self._listed_ids))]
        excluded_ids = set(self._listed_ids[:offset])
        hits = tuple(hit for hit in stored.hits if hit.id not in excluded_ids)
        page = replace(stored, hits=hits[:limit], more=stored.more or len(hits) > limit)
        if final_answer is None:
            return replace(page, done=False, notices=stored.notices if stored.hits else ())
        credits = tuple(dict.fromkeys((*final_answer.credits, *stored.credits)))
        notices = stored.notices if stored.hits else final_answer.notices
        return replace(page, notices=notices, failures=final_answer.failures, credits=credits)

    def record_page(self, offset: int, hits: tuple[Result, ...]) -> None:
        self._listed_ids[offset:] = [hit.id for hit in hits]


class LiteSearches:
    def __init__(self) -> None:
        self._searches: TTLCache[str, LiteSearch] = TTLCache(limits.MAX_OPEN_QUERIES, _SEARCH_TTL_SECONDS)
        self._tasks: set[asyncio.Task[Update]] = set()

    def get_or_start(self, client: Client, query: Query, search_id: str | None) -> LiteSearch:
        """Return the search `search_id`, or a new one if it has expired or belongs to another query."""
        search = self._searches.get(search_id or "")
        if search is None or search.stored_query != _build_stored_query(query):
            search = LiteSearch(client, query)
            self._tasks.add(search.task)
            search.task.add_done_callback(self._remove_task)
        self._searches[search.id] = search
        return search

    def cancel_all(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _remove_task(self, task: asyncio.Task[Update]) -> None:
        """Retrieve the exception, since no request may follow to read it."""
        self._tasks.remove(task)
        if not task.cancelled():
            task.exception()


def _build_stored_query(query: Query) -> Query:
    return replace(query, search=False, refresh=False, offset=0)
