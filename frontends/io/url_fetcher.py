"""A blocking interface to one `Searcher`, for commands that have no event loop."""

import asyncio
import math
import sys
from collections.abc import Generator, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from ...config.settings import load_settings
from ...search.crawl import Budget
from ...search.finds import CrawlItem, Document, Skipped
from ...search.policies import BreadthFirst
from ...search.searcher import Searcher
from ...search.sites import Seed
from ...search.urls import get_origin


class UrlFetcher:
    """All calls share one event loop, and so the rate limits, robots.txt rules and connections."""

    def __init__(self, config: Path | None) -> None:
        searcher = Searcher(load_settings(config))
        self._runner = asyncio.Runner()
        self._stack = AsyncExitStack()
        self._searcher = self._runner.run(self._stack.enter_async_context(searcher))

    def fetch_urls(self, urls: Sequence[str], start_url: str | None) -> list[Document | Skipped]:
        async def fetch_all() -> list[Document | Skipped]:
            return await asyncio.gather(*(self._searcher.fetch(url, named=is_user_origin(url)) for url in urls))

        def is_user_origin(url: str) -> bool:
            return start_url is None or get_origin(url) == get_origin(start_url)

        return self._runner.run(fetch_all())

    def crawl_site(self, start_url: str) -> Generator[Document | Skipped]:
        """Yield the site's pages for as long as the caller reads them. Only a failure of `start_url` is yielded."""
        crawl = self._searcher.crawl(Budget(sys.maxsize, math.inf))
        items = crawl.run([Seed(start_url, start_url, BreadthFirst(), named=True)])

        async def get_next_item() -> CrawlItem | None:
            return await anext(items, None)

        try:
            while item := self._runner.run(get_next_item()):
                if isinstance(item, Document) or (isinstance(item, Skipped) and item.url == start_url):
                    yield item
        finally:
            self._runner.run(items.aclose())

    def close(self) -> None:
        with self._runner:
            self._runner.run(self._stack.aclose())
