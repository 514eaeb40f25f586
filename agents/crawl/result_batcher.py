"""Sends page results to the user agent in batches."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from ..jobs import PageResult

_MAX_BATCH_SIZE = 64
_MAX_QUEUED_BATCHES = 4


class ResultBatcher:
    """Saves one batch at a time. The queue is bounded, so a slow store applies backpressure to the crawl."""

    def __init__(
        self, save_pages: Callable[[tuple[PageResult, ...]], Awaitable[object]], min_batch_size: int = 1
    ) -> None:
        self._save_pages = save_pages
        self._min_batch_size = min_batch_size
        self._queue = asyncio.Queue[PageResult | None](_MAX_QUEUED_BATCHES * _MAX_BATCH_SIZE)

    @asynccontextmanager
    async def run_sender(self) -> AsyncIterator[None]:
        """Save batches during the block, and the remaining pages at its end. A failed save cancels the block.

        Of several concurrent errors, the first is raised.
        """
        try:
            async with asyncio.TaskGroup() as task_group:
                task_group.create_task(self._send_batches())
                yield
                self._queue.shutdown()
        except ExceptionGroup as group:
            raise _get_first_error(group) from None

    async def add_page(self, page: PageResult | None) -> None:
        """Queue `page`. None causes a call of `save_pages` without a new page, which reports progress."""
        await self._queue.put(page)

    async def _send_batches(self) -> None:
        while batch := await self._take_batch():
            await self._save_pages(tuple(filter(None, batch)))

    async def _take_batch(self) -> list[PageResult | None]:
        """Wait for `min_batch_size` entries or the shutdown of the queue, then take what else is queued."""
        batch: list[PageResult | None] = []
        with suppress(asyncio.QueueShutDown):
            while len(batch) < self._min_batch_size or (len(batch) < _MAX_BATCH_SIZE and not self._queue.empty()):
                batch.append(await self._queue.get())
        return batch


def _get_first_error(error: BaseException) -> BaseException:
    return _get_first_error(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
