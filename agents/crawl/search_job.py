"""One search: sends the crawled pages to the workers and their results to the user agent, and counts the outcomes."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable, MutableMapping, Sequence
from contextlib import aclosing, suppress

from msgspec.structs import replace

from ...config.errors import MiaError, PageError, UsageError
from ...config.settings import SearchSettings
from ...extraction.kinds.registry import get_kind
from ...extraction.results import CONTENT_UNAVAILABLE_REASONS, ExtractionResult
from ...search.finds import Document, ServiceRecords, Skipped, SourceDown
from ...search.page_scan import PageScan, ScanOptions
from ...search.searcher import Searcher
from ...store.hits import SourcePage
from ..jobs import PageResult, SavePages, Search, SearchReport
from ..protocol import Progress
from ..workers.dispatcher import NoWorkerError
from ..workers.page_pipeline import PagePipeline
from .crawl_log import CrawlLog
from .event_venues import SiteVenueResolver, assign_venue_to_result
from .position_refinement import get_refinement_distance_km
from .result_batcher import ResultBatcher
from .revalidation import Revalidator
from .source_health import SourceOutcomes

_EXTRACTED = "extracted"
_MAX_LISTED_FAILURES = 20


class SearchJob:
    def __init__(
        self,
        request: Search,
        pipeline: PagePipeline,
        recent_results: MutableMapping[Hashable, ExtractionResult],
        send_pages: Callable[[SavePages], Awaitable[object]],
    ) -> None:
        """`recent_results` is by cache key. A page in it is saved again, which confirms it, but not extracted again."""
        self.started_at = time.time()
        self._request = request
        self._pipeline = pipeline
        self._recent_results = recent_results
        self._cache_keys: dict[str, Hashable] = {}
        self._log = CrawlLog()
        self._revalidated_urls: set[str] = set()
        self._send_pages = send_pages
        self._batcher = ResultBatcher(self.save_pages)
        self._venue_resolver = SiteVenueResolver()
        self._needs_venues = get_kind(request.kind).has_venue
        self._crawled_pages: set[tuple[str, str]] = set()
        """The source and URL of each page that was processed for the crawl and that the crawl has not yet yielded."""
        self._fetched_count = 0
        self._unlocated_count = 0
        self._outcome_counts: Counter[str] = Counter()
        self._page_errors: list[str] = []
        self._credits: set[str] = set()
        self.source_outcomes = SourceOutcomes(self.started_at)
        self.imprecise_pages: list[PageResult] = []
        """The pages with a record in the area that has no house-level position."""

    async def run_search(self, searcher: Searcher, max_concurrent_pages: int) -> None:
        """`max_concurrent_pages` applies to saved pages. The crawl limits its own, to one for each active site."""
        semaphore = asyncio.Semaphore(max_concurrent_pages)
        items = searcher.search(self._request.topic, self._request.area, self._scan_crawled_page, self._request.refresh)
        async with self._batcher.run_sender(), aclosing(items), asyncio.TaskGroup() as task_group:
            async for item in items:
                self.source_outcomes.add_item(item)
                if not isinstance(item, Document):
                    await self._handle_item(item)
                elif (item.source, item.url) in self._crawled_pages:
                    self._crawled_pages.remove((item.source, item.url))
                else:
                    await semaphore.acquire()
                    task = task_group.create_task(self._process_page(item))
                    task.add_done_callback(lambda _: semaphore.release())

    async def revalidate_pages(self, pages: Sequence[SourcePage], searcher: Searcher, settings: SearchSettings) -> None:
        """Confirm, update or remove the stored `pages`. Call it after `run_search`."""
        revalidator = Revalidator(self._request, searcher, self._log, self._process_stored_page)
        self._batcher = ResultBatcher(self.save_pages)
        async with self._batcher.run_sender():
            result = await revalidator.revalidate_pages(pages, settings)
        if result.removed_pages or result.failed_urls or result.unlisted_pages:
            request = self._build_save_request(tuple(result.removed_pages))
            failed_urls = tuple(sorted(result.failed_urls))
            await self._send_pages(
                replace(request, failed_urls=failed_urls, unlisted_pages=tuple(result.unlisted_pages))
            )

    async def save_deferred_events(self, place_pipeline: PagePipeline) -> None:
        """Save the events that need their site's address. Call it after the crawl has reached the contact pages."""
        async for page in self._venue_resolver.resolve_deferred_pages(place_pipeline):
            if page.url in self._revalidated_urls and all(record.place.lat is None for record in page.result.records):
                continue  # the crawl did not reach the page with the venue, which the stored events have
            self._track_positions(page)
            await self.save_pages((page,))

    async def save_pages(self, pages: tuple[PageResult, ...]) -> None:
        await self._send_pages(self._build_save_request(pages))

    async def save_refined_page(self, page: PageResult) -> None:
        """Save `page`, and cache its positions so that the next search does not undo them."""
        if page.url in self._cache_keys and not self._needs_venues:
            self._recent_results[self._cache_keys[page.url]] = page.result
        await self.save_pages((page,))

    def build_report(self) -> SearchReport:
        skip_counts = {reason: count for reason, count in self._outcome_counts.items() if reason != _EXTRACTED}
        failures = [*self.source_outcomes.errors.values(), *self._page_errors[:_MAX_LISTED_FAILURES]]
        if unlisted_count := len(self._page_errors[_MAX_LISTED_FAILURES:]):
            failures.append(f"{unlisted_count:,} more pages could not be read")
        progress = Progress(self._fetched_count, self._outcome_counts[_EXTRACTED], skip_counts)
        return SearchReport(progress, tuple(failures), tuple(sorted(self._credits)), self._unlocated_count)

    def _build_save_request(self, pages: tuple[PageResult, ...]) -> SavePages:
        return SavePages(self._request.id, self._request.kind, pages, self.build_report(), self.started_at)

    async def _handle_item(self, item: ServiceRecords | Skipped | SourceDown) -> None:
        match item:
            case ServiceRecords():
                self._credits.add(item.credit)
                self._log.add_service_reply(item)
                for record in item.records:
                    url, result = record.place.url or item.source, ExtractionResult((record,))
                    await self._batcher.add_page(PageResult(url, item.source, result, item.fetched_at))
            case SourceDown():
                await self._batcher.add_page(None)
            case Skipped():
                self._outcome_counts[item.reason] += 1
                self._log.add_skipped(item)
                await self._batcher.add_page(PageResult(item.url, "", ExtractionResult()) if item.gone else None)

    async def _scan_crawled_page(self, document: Document, scan_options: ScanOptions) -> PageScan:
        """The crawl's scanner. The worker task that scans `document` also extracts its records."""
        scan = await self._process_page(document, scan_options)
        assert scan is not None
        self._crawled_pages.add((document.source, document.url))
        return scan

    async def _process_stored_page(self, document: Document) -> None:
        self._revalidated_urls.add(document.url)
        try:
            await self._process_page(document, ScanOptions())
        except PageError as error:
            self._log.add_document(document, str(error))

    async def _process_page(self, document: Document, scan_options: ScanOptions | None = None) -> PageScan | None:
        """Extract `document` unless it was extracted recently. Return its scan if `scan_options` is given."""
        cache_key = self._cache_keys[document.url] = await self._pipeline.compute_cache_key(document)
        result = None if self._request.refresh else self._recent_results.get(cache_key)
        if result is not None:
            scan = await self._scan_if_requested(document, scan_options)
        else:
            try:
                extracted = await self._pipeline.process_page(document, scan_options)
            except NoWorkerError:
                raise
            except MiaError as error:
                return await self._handle_page_error(document, scan_options, error)
            result, scan = extracted.result, extracted.scan
            with suppress(ValueError):  # it has more records than the cache can hold
                self._recent_results[cache_key] = replace(result, learned=(), verdicts=())
        await self._queue_result(document, result, has_links=scan is None or bool(scan.links))
        return scan

    async def _scan_if_requested(self, document: Document, scan_options: ScanOptions | None) -> PageScan | None:
        return None if scan_options is None else await self._pipeline.scan_page(document, scan_options)

    async def _handle_page_error(
        self, document: Document, scan_options: ScanOptions | None, error: MiaError
    ) -> PageScan | None:
        # Scan before counting: the crawl itself reports a page that raises PageError here.
        scan = await self._scan_if_requested(document, scan_options)
        outcome = "unreadable" if isinstance(error, UsageError) else "lost"
        self._page_errors.append(f"{document.url}: {error}")
        self._log.add_document(document, outcome)
        self._count_page(outcome)
        await self._batcher.add_page(None)
        return scan

    def _count_page(self, outcome: str) -> None:
        self._fetched_count += 1
        self._outcome_counts[outcome] += 1

    async def _queue_result(self, document: Document, result: ExtractionResult, has_links: bool) -> None:
        failure_reason = _get_failure_reason(result)
        self._count_page(_EXTRACTED if result.records else failure_reason or "no address")
        self._log.add_document(document, failure_reason, is_dead_end=not (result.records or has_links))
        # Saving an empty page whose content is unknown would remove its stored records.
        is_unknown = failure_reason is not None and not result.records
        await self._batcher.add_page(None if is_unknown else self._prepare_page(document, result))

    def _prepare_page(self, document: Document, result: ExtractionResult) -> PageResult | None:
        """Return the page to save now, if any."""
        page = PageResult(document.url, document.source, result, document.fetched_at, document.seed_url)
        if self._needs_venues:
            if document.owner:
                page = replace(page, result=assign_venue_to_result(result, document.owner))
            elif self._venue_resolver.defer_page(document, page):
                return None
        self._track_positions(page)
        return page

    def _track_positions(self, page: PageResult) -> None:
        """Count the matching records that have no position, and keep `page` if a geocoder could refine one."""
        records = page.result.records
        topic = self._request.topic
        for record in records:
            if record.place.lat is None and (
                topic.matches_all_records or topic.matches(f"{record.place.name or ''} {record.context}")
            ):
                self._unlocated_count += 1
        if any(get_refinement_distance_km(record.place, self._request.area) is not None for record in records):
            self.imprecise_pages.append(page)


def _get_failure_reason(result: ExtractionResult) -> str | None:
    """Return why `result` may not reflect the real page, or None if it does."""
    if not result.records and result.why_empty in CONTENT_UNAVAILABLE_REASONS:
        return result.why_empty
    return "error page" if result.details.is_error_page else None
