"""Sends many sites to the agents concurrently, and journals their results."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING

from ...agents.jobs import Collect, Collected
from ...config.errors import MiaError
from ...config.settings import Settings
from ...search.http.single_flight import cancel_tasks
from ..startup import run_agents
from .journal import Journal, JournalEntry
from .previous_table import PreviousTable
from .report import SiteResult
from .site_list import ListedSite

if TYPE_CHECKING:
    from ...agents.client import Client

_SITES_PER_CONNECTION = 4  # a site spends most of its time waiting for its rate limit
_FINAL_OUTCOMES = ("complete", "no address", "blocked")
"""A resumed run retries the other outcomes, which a network failure may have caused."""


class SiteCollector:
    """`report_progress` receives the counts of finished sites, pages and places."""

    def __init__(
        self,
        journal: Journal,
        previous_table: PreviousTable,
        max_pages: int,
        report_progress: Callable[[int, int, int], None],
    ) -> None:
        self._journal, self._max_pages, self._report_progress = journal, max_pages, report_progress
        self._known_urls: defaultdict[str, set[str]] = defaultdict(set)
        for row in previous_table.rows:
            self._known_urls[row.site_key].add(row.cells.get("source", ""))
        self._results: dict[int, SiteResult] = {}
        self._page_count = self._place_count = 0

    async def collect_all(self, sites: Sequence[ListedSite], settings: Settings) -> list[SiteResult]:
        for index, site in enumerate(sites):
            if not site.key:
                reason = "it is not a web address" if site.raw_url else "its row has no web address"
                self._add_result(index, SiteResult(site, Collected(0, "failed", reason), date.today().isoformat()))
            elif entry := self._journal.entries.get(site.key):
                self._page_count += entry.collected.pages
                self._add_result(index, SiteResult(site, entry.collected, entry.date))
        if pending := [(index, site) for index, site in enumerate(sites) if index not in self._results]:
            async with run_agents(settings, lasting=False) as client:
                await self._run_workers(iter(pending), client, _SITES_PER_CONNECTION * settings.search.connections)
        return [self._results[index] for index in range(len(sites))]

    async def _run_workers(self, pending: Iterator[tuple[int, ListedSite]], client: Client, concurrency: int) -> None:
        async def consume_sites() -> None:
            for index, site in pending:
                self._add_result(index, await self._collect_site(site, client))

        workers = {asyncio.create_task(consume_sites()) for _ in range(concurrency)}
        try:
            await asyncio.gather(*workers)
        finally:
            await cancel_tasks(workers)

    async def _collect_site(self, site: ListedSite, client: Client) -> SiteResult:
        site_page_count = 0

        def update_page_count(page_count: int) -> None:
            nonlocal site_page_count
            self._page_count += page_count - site_page_count
            site_page_count = page_count
            self._report_progress(len(self._results), self._page_count, self._place_count)

        known_urls = tuple(self._known_urls[site.key])
        job = Collect(site.urls, self._journal.start_time, self._max_pages, site.path_prefix, known_urls)
        try:
            collected = await client.collect_site(job, update_page_count)
        except MiaError as error:
            collected = Collected(site_page_count, "failed", str(error))
        today = date.today().isoformat()
        update_page_count(collected.pages)
        if collected.outcome in _FINAL_OUTCOMES:
            self._journal.add_entry(JournalEntry(site.key, today, collected))
        return SiteResult(site, collected, today)

    def _add_result(self, index: int, result: SiteResult) -> None:
        self._results[index] = result
        self._place_count += len(result.collected.places)
        self._report_progress(len(self._results), self._page_count, self._place_count)
