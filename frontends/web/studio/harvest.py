"""Runs a wrapper over a list's next pages, and streams the rows as server-sent events."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence

import msgspec

from ....agents.client import Client
from ....config import limits
from ....config.errors import MiaError
from ....extraction.records import Row
from ....extraction.wrappers.wrapper import Wrapper
from ....search.finds import Skipped
from ...harvest.harvester import Harvester, HarvestPlan
from ...io.page_loader import LoadedPage


class HarvestEvent(msgspec.Struct, frozen=True):
    page_count: int
    row: Row | None
    """None in the last event."""
    problems: Sequence[str]
    """The messages since the previous event."""


async def iter_harvest_events(client: Client, wrapper: Wrapper, url: str) -> AsyncIterator[HarvestEvent]:
    """A page is fetched only when the consumer asks for its first row, so a closed stream ends the harvest."""
    loop, problems = asyncio.get_running_loop(), list[str]()

    def fetch_urls(urls: Sequence[str]) -> Iterator[LoadedPage]:
        for page_url in urls:
            try:
                yield asyncio.run_coroutine_threadsafe(client.fetch_page(page_url), loop).result()
            except MiaError as error:
                yield Skipped(page_url, str(error))

    max_pages = limits.MAX_STUDIO_HARVEST_PAGES
    harvester = Harvester(HarvestPlan(wrapper, (), None, max_pages + 1, check=True), fetch_urls, problems.append)
    rows = harvester.iter_rows(url)
    while row := await asyncio.to_thread(next, rows, None):
        if harvester.list_page_count > max_pages:
            problems.append(f"stopped at the limit of {max_pages} pages; “mia harvest” reads longer lists")
            break
        yield HarvestEvent(harvester.list_page_count, row, problems.copy())
        problems.clear()
    yield HarvestEvent(min(harvester.list_page_count, max_pages), None, problems)
