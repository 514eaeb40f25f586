"""A store connection with a dedicated thread, so that SQLite never blocks the event loop."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Concatenate

from ...store.store import Store


class StoreThread:
    def __init__(self, executor: ThreadPoolExecutor, store: Store) -> None:
        self._executor = executor
        self._store = store

    async def run[**P, T](self, function: Callable[Concatenate[Store, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.wrap_future(self._executor.submit(function, self._store, *args, **kwargs))


@asynccontextmanager
async def open_store_thread(path: Path) -> AsyncIterator[StoreThread]:
    with ThreadPoolExecutor(1, "store") as executor:
        stack = ExitStack()
        try:
            store = await asyncio.wrap_future(executor.submit(lambda: stack.enter_context(Store(path))))
            yield StoreThread(executor, store)
        finally:
            executor.submit(stack.close)
