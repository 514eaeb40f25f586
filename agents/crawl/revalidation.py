"""Checks the stored pages of a search's hits that its crawl did not reach."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from ...config import limits
from ...config.settings import SearchSettings
from ...extraction.dedup.keys import get_point
from ...extraction.page import get_site_host
from ...extraction.records import Record
from ...extraction.results import ExtractionResult
from ...search.finds import Document, Skipped
from ...search.http.fetcher import FetchOptions
from ...search.searcher import Searcher
from ...search.sources.base import EntrySiteSource
from ...search.sources.source_urls import get_source_path
from ...search.urls import canonicalize_url, get_host, get_origin
from ...store.hits import SourcePage
from ..jobs import PageResult, Search
from .crawl_log import CrawlLog


@dataclass
class RevalidationResult:
    removed_pages: list[PageResult] = field(default_factory=list)
    """An empty result for each page that no longer exists."""
    unlisted_pages: list[SourcePage] = field(default_factory=list)
    failed_urls: set[str] = field(default_factory=set)


class Revalidator:
    """Runs once. `process_document` extracts and saves a page, and adds it to `log`."""

    def __init__(
        self,
        request: Search,
        searcher: Searcher,
        log: CrawlLog,
        process_document: Callable[[Document], Awaitable[object]],
    ) -> None:
        self._request = request
        self._searcher = searcher
        self._log = log
        self._process_document = process_document
        self._result = RevalidationResult()

    async def revalidate_pages(self, pages: Sequence[SourcePage], settings: SearchSettings) -> RevalidationResult:
        """Pages beyond the limits on fetches and time are left for the next search, so pass the oldest first."""
        web_pages: dict[str, SourcePage] = {}
        for page in pages:
            if page.url in self._log.settled_urls:
                continue
            if page.url in self._log.failure_reasons:
                self._result.failed_urls.add(page.url)
            elif page.map_record:
                self._check_map_entry(page.url, page.map_record)
            elif get_source_path(page.source):
                self._check_saved_page(page)
            elif canonicalize_url(page.url) == page.url and len(web_pages) < settings.fetches:
                web_pages.setdefault(page.url, page)
        with suppress(TimeoutError):
            async with asyncio.timeout(min(settings.seconds, limits.REVALIDATION_TIMEOUT_SECONDS)):
                await self._fetch_pages(web_pages.values(), asyncio.Semaphore(settings.connections))
        return self._result

    def _check_map_entry(self, url: str, record: Record) -> None:
        """An entry is gone if a complete reply lacks it, although it has the topic's tags and lies in its area."""
        point = get_point(record.place)
        for reply in self._log.service_replies:
            area = reply.complete_area
            is_covered = point and area and area.centre.point.distance_km(point) <= area.radius_km
            if is_covered and self._request.topic.matches_osm_tags(_get_osm_tags(record)):
                self._result.removed_pages.append(PageResult(url, "", ExtractionResult(), reply.fetched_at))
                return
        self._result.failed_urls.add(url)

    def _check_saved_page(self, page: SourcePage) -> None:
        """A directory or archive is read whole, so a page that it did not yield is gone, unless reading failed."""
        path = get_source_path(page.source)
        if path is None or page.source not in self._searcher.get_source_names():
            return
        is_in_archive = not page.url.startswith("file:")
        is_unreadable = any(
            page.url.startswith(f"{url}/") or (is_in_archive and url.startswith(page.source))
            for url in self._log.failure_reasons
        )
        if is_unreadable or not path.exists():
            self._result.failed_urls.add(page.url)
        else:
            self._result.unlisted_pages.append(page)

    async def _fetch_pages(self, pages: Iterable[SourcePage], semaphore: asyncio.Semaphore) -> None:
        async def fetch_host_pages(host_pages: list[SourcePage]) -> None:
            async with semaphore:
                for page in host_pages:
                    self._result.failed_urls.add(page.url)  # it stays there if the fetch times out
                    if not self._log.is_host_down(page.url) and await self._fetch_page(page):
                        self._result.failed_urls.discard(page.url)

        pages_by_host = defaultdict(list)
        for page in pages:
            pages_by_host[get_host(page.url)].append(page)
        async with asyncio.TaskGroup() as task_group:
            for host_pages in pages_by_host.values():
                task_group.create_task(fetch_host_pages(host_pages))

    async def _fetch_page(self, page: SourcePage) -> bool:
        """Return whether the state of `page` is now known."""
        if page.url in self._log.settled_urls:  # an earlier page redirected to it
            return True
        response = await self._searcher.fetcher.fetch(page.url, self._build_fetch_options(page))
        if isinstance(response, Skipped):
            self._log.add_skipped(response)
            is_removed = response.gone
        else:
            if not self._log.has_processed(response):
                owner = self._log.owners_by_host.get(get_site_host(response.url))
                await self._process_document(replace(response, source=page.source, seed_url=page.seed_url, owner=owner))
            if page.url in self._log.settled_urls:
                return True
            # It redirects to another page, or is a copy of one.
            is_removed = self._log.is_real_page(response)
        if is_removed:
            self._result.removed_pages.append(PageResult(page.url, "", ExtractionResult()))
        return is_removed

    def _build_fetch_options(self, page: SourcePage) -> FetchOptions:
        """As in the crawl that found `page`, only the origin of a site that the user named may be private."""
        named_url = canonicalize_url(page.seed_url if page.source == EntrySiteSource.name else page.source)
        private_origins = frozenset([get_origin(named_url)] if named_url else [])
        options = FetchOptions(private_origins, revalidate=self._request.refresh)
        return options.restrict_to_hosts(map(get_host, filter(None, (page.url, page.seed_url))))


def _get_osm_tags(record: Record) -> dict[str, str]:
    """Return the tags that the context of a map entry lists, with its name and website."""
    tags = dict(word.split("=", 1) for word in record.context.split() if "=" in word)
    named_tags = {"name": record.place.name, "website": record.place.website}
    return tags | {key: value for key, value in named_tags.items() if value}
