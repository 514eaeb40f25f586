"""A concurrent best-first crawl of many sites within one budget."""

import asyncio
import heapq
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable, Iterator
from contextlib import AsyncExitStack, aclosing
from functools import partial
from itertools import count
from typing import Any

import msgspec

from .finds import CrawlItem, Skipped, SourceDown
from .frontier import FrontierEntry
from .http.errors import describe_error
from .http.fetcher import Fetcher
from .http.single_flight import cancel_tasks
from .page_scan import PageScanner
from .sites import CrawlContext, CrawlOutcome, Seed, SiteCrawl

# A low concurrency at the start keeps the first result from waiting behind the pages of all other sites.
_INITIAL_CONCURRENCY = 8
_RAMP_UP_DELAY_SECONDS = 0.35

SourceStream = AsyncGenerator[CrawlItem | Seed]
"""What a source yields: items, which are passed on outside the budget, and seeds to crawl."""

type _Task = asyncio.Task[list[CrawlItem]]


class Budget(msgspec.Struct, frozen=True):
    fetches: int
    """Pages and sitemaps, including cached ones, so that a repeated crawl ends where the first one did."""
    seconds: float
    """This long after the first seed, nothing more is fetched. Pages that are already fetched are still processed."""


class Crawl:
    """Runs once. It is ahead of its consumer by at most one page for each of `max_concurrency` sites."""

    def __init__(
        self,
        fetcher: Fetcher,
        scanner: PageScanner,
        budget: Budget,
        max_concurrency: int,
        since: float | None = None,
        revalidate: bool = False,
    ) -> None:
        self._context = CrawlContext(fetcher, scanner, since, revalidate, has_spare_capacity=self._has_spare_capacity)
        self._budget = budget
        self._max_concurrency = max_concurrency
        self._concurrency = min(max_concurrency, _INITIAL_CONCURRENCY)
        self._fetch_count = 0
        self._visited_by_source: defaultdict[str, set[str | bytes]] = defaultdict(set)
        self._ready_heap: list[tuple[float, int, FrontierEntry, SiteCrawl]] = []
        self._sequence_numbers = count()
        self._in_flight_count = 0
        self._tasks: set[_Task] = set()
        self._completions = asyncio.Queue[Callable[[], Iterable[CrawlItem]]]()
        self._has_ended = False
        self.outcomes: dict[Seed, CrawlOutcome] = {}
        """A site's outcome is added once its last item has been consumed."""

    @property
    def exhausted(self) -> bool:
        """Whether the run has ended and every site was crawled completely."""
        return self._has_ended and all(outcome.status == "exhausted" for outcome in self.outcomes.values())

    async def run(self, seeds: Iterable[Seed] = (), streams: Iterable[SourceStream] = ()) -> AsyncGenerator[CrawlItem]:
        """Crawl `seeds` and the seeds from `streams`, which must be finite. At equal rank the earlier seed is first."""
        loop = asyncio.get_running_loop()
        async with AsyncExitStack() as stack:
            stack.callback(loop.call_later(_RAMP_UP_DELAY_SECONDS, self._raise_concurrency).cancel)
            for seed in seeds:
                self._add_seed(seed)
            for stream in streams:
                self._consume_source(await stack.enter_async_context(aclosing(stream)))
            stack.push_async_callback(cancel_tasks, self._context.prefetch_tasks)
            stack.push_async_callback(cancel_tasks, self._tasks)
            self._start_fetches()
            while self._tasks:
                handle_completion = await self._completions.get()
                for item in handle_completion():
                    yield item
                self._start_fetches()
        for _, _, entry, site in sorted(self._ready_heap):
            for item in self._abort_site(entry, site):
                yield item
        self._has_ended = True

    def _spawn_task(
        self, coroutine: Coroutine[Any, Any, list[CrawlItem]], on_done: Callable[[_Task], Iterable[CrawlItem]]
    ) -> None:
        """`on_done` runs only when the consumer asks for the next item, which applies backpressure."""

        def handle_completion() -> Iterable[CrawlItem]:
            self._tasks.remove(task)
            return on_done(task)

        task = asyncio.create_task(coroutine)
        task.add_done_callback(lambda _: self._completions.put_nowait(handle_completion))
        self._tasks.add(task)

    def _wake_consumer(self) -> None:
        """Make `run` start further fetches."""
        self._completions.put_nowait(lambda: ())

    def _consume_source(self, stream: SourceStream) -> None:
        async def read_next_item() -> list[CrawlItem]:
            async for item in stream:
                if not isinstance(item, Seed):
                    return [item]
                self._add_seed(item)
                self._wake_consumer()
            return []

        def forward_item(task: _Task) -> list[CrawlItem]:
            if task.result():
                self._consume_source(stream)
            return task.result()

        self._spawn_task(read_next_item(), forward_item)

    def _add_seed(self, seed: Seed) -> None:
        time_limit = asyncio.get_running_loop().time() + self._budget.seconds
        self._context.deadline = min(self._context.deadline, time_limit)
        self._enqueue_site(SiteCrawl(seed, self._visited_by_source[seed.source], self._context))

    def _enqueue_site(self, site: SiteCrawl) -> None:
        if entry := site.next_entry:
            heapq.heappush(self._ready_heap, (-entry.rank, next(self._sequence_numbers), entry, site))

    def _start_fetches(self) -> None:
        if asyncio.get_running_loop().time() >= self._context.deadline:
            return
        max_in_flight = min(self._concurrency, self._budget.fetches - self._fetch_count)
        while self._ready_heap and self._in_flight_count < max_in_flight:
            _, _, entry, site = heapq.heappop(self._ready_heap)
            self._in_flight_count += 1
            self._spawn_task(self._crawl_entry(entry, site), partial(self._handle_fetch_result, entry, site))

    def _has_spare_capacity(self, prefetch_count: int) -> bool:
        """The budget must allow each site in flight that many more fetches."""
        reserved_count = (1 + prefetch_count) * self._in_flight_count
        return not self._ready_heap and self._fetch_count + reserved_count <= self._budget.fetches

    def _raise_concurrency(self) -> None:
        self._concurrency = self._max_concurrency
        self._wake_consumer()

    async def _crawl_entry(self, entry: FrontierEntry, site: SiteCrawl) -> list[CrawlItem]:
        previous_fetch_count = site.fetch_count
        item = await site.crawl_entry(entry)
        self._fetch_count += site.fetch_count - previous_fetch_count
        return [item] if item else []

    def _handle_fetch_result(self, entry: FrontierEntry, site: SiteCrawl, task: _Task) -> Iterator[CrawlItem]:
        self._in_flight_count -= 1
        if task.cancelled() or isinstance(task.exception(), TimeoutError):
            yield from self._abort_site(entry, site)
            return
        self._enqueue_site(site)
        yield from task.result()
        if site.next_entry is None:
            yield from self._finish_site(site)

    def _abort_site(self, entry: FrontierEntry, site: SiteCrawl) -> Iterator[CrawlItem]:
        reason = "budget spent" if self._fetch_count >= self._budget.fetches else "out of time"
        site.abort(reason)
        yield Skipped(entry.link.url, reason)
        yield from self._finish_site(site)

    def _finish_site(self, site: SiteCrawl) -> Iterator[CrawlItem]:
        seed = site.seed
        outcome = self.outcomes[seed] = site.get_outcome()
        if seed.essential and outcome.status in ("blocked", "failed"):
            message = f"{seed.url} was not searched: {describe_error(outcome.reason or '')}"
            yield SourceDown(seed.source, message, seed.url)
