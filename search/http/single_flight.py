"""Request coalescing: concurrent callers with the same key share one task."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cachetools import TTLCache

MAX_CACHED_RESULTS = 1024


@dataclass
class _SharedTask[T]:
    task: asyncio.Task[T]
    waiter_count: int = 0


class SingleFlight[T]:
    """A task without waiters is cancelled after `linger_seconds`. A successful result is cached for `ttl_seconds`."""

    def __init__(self, *, linger_seconds: float = 0.0, ttl_seconds: float = 0.0) -> None:
        self._linger_seconds = linger_seconds
        self._tasks_by_key: dict[Hashable, _SharedTask[T]] = {}
        self._unfinished_tasks: set[asyncio.Task[T]] = set()
        self._results: TTLCache[Hashable, T] = TTLCache(MAX_CACHED_RESULTS, ttl_seconds)

    async def get_result(self, key: Hashable, compute: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Return the result for `key`. `compute` is called only if it is neither cached nor in flight."""
        with suppress(KeyError):
            return self._results[key]
        shared = self._tasks_by_key.get(key) or self._start_task(key, compute())
        shared.waiter_count += 1
        try:
            return await asyncio.shield(shared.task)
        finally:
            shared.waiter_count -= 1
            if not shared.task.done():
                asyncio.get_running_loop().call_later(self._linger_seconds, self._cancel_if_unused, key, shared)

    async def aclose(self) -> None:
        await cancel_tasks(self._unfinished_tasks)

    def _start_task(self, key: Hashable, coroutine: Coroutine[Any, Any, T]) -> _SharedTask[T]:
        shared = self._tasks_by_key[key] = _SharedTask(asyncio.create_task(coroutine))
        self._unfinished_tasks.add(shared.task)
        shared.task.add_done_callback(lambda _: self._finish_task(key, shared))
        return shared

    def _cancel_if_unused(self, key: Hashable, shared: _SharedTask[T]) -> None:
        if not shared.waiter_count and self._tasks_by_key.get(key) is shared:
            del self._tasks_by_key[key]
            shared.task.cancel()

    def _finish_task(self, key: Hashable, shared: _SharedTask[T]) -> None:
        self._unfinished_tasks.discard(shared.task)
        if self._tasks_by_key.get(key) is shared:
            del self._tasks_by_key[key]
        if not shared.task.cancelled() and shared.task.exception() is None and self._results.ttl:
            self._results[key] = shared.task.result()


async def cancel_tasks[T](tasks: set[asyncio.Task[T]]) -> None:
    """Cancel `tasks` and wait until they have finished."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
