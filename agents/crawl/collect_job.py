"""One site for `mia collect`: crawls it for all of its places and classifies how complete they are."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import Self

from msgspec.structs import replace

from ...config import limits
from ...config.errors import MiaError
from ...extraction.kinds.registry import PLACE
from ...extraction.results import CONTENT_UNAVAILABLE_REASONS, ExtractionResult
from ...search.branches.link_classifier import LinkCandidate, LinkCategory
from ...search.branches.policy import AllBranches, PageGain
from ...search.branches.render_detector import RenderDetector
from ...search.crawl import Budget
from ...search.finds import Document, Skipped
from ...search.http.fetcher import FetchOptions
from ...search.http.renderer import RenderError
from ...search.links.extractor import Link
from ...search.page_scan import PageScan, ScanOptions
from ...search.searcher import Searcher
from ...search.sites import CrawlOutcome, Seed
from ...search.urls import get_origin
from ..jobs import Collect, Collected, PageResult, SavePages, SearchReport
from ..workers.dispatcher import NoWorkerError
from ..workers.page_pipeline import PagePipeline
from .place_index import SitePlaceIndex
from .result_batcher import ResultBatcher
from .site_outcome import CoverageGaps, classify_site_outcome

_MIN_BATCH_SIZE = 32
_PROGRESS_INTERVAL_SECONDS = 2.0
_UNREACHABLE_REASONS = ("host not found", "unreachable", "bad certificate")


class CollectJob:
    """`report_progress` is called with the number of pages processed so far."""

    def __init__(
        self,
        request: Collect,
        searcher: Searcher,
        pipeline: PagePipeline,
        send_pages: Callable[[SavePages], Awaitable[object]],
        report_progress: Callable[[int], None],
    ) -> None:
        self.request = request
        self.searcher = searcher
        self.pipeline = pipeline
        self.batcher = ResultBatcher(
            lambda pages: send_pages(SavePages("", PLACE.name, pages, SearchReport())), _MIN_BATCH_SIZE
        )
        self._report_progress = report_progress
        self._last_report_time = time.monotonic()
        self._processed_pages: dict[tuple[str, bytes, ScanOptions], tuple[ExtractionResult, PageScan]] = {}
        self._interned_links: dict[Link, Link] = {}

    async def collect_places(self) -> Collected:
        """Crawl the site. If some pages need JavaScript, crawl it again from the cache and render those."""
        async with self.batcher.run_sender():
            attempt = await self._crawl_first_reachable_url()
            if attempt.render_detector.get_candidate_urls():
                attempt = await _CrawlAttempt(self, attempt.url, attempt.render_detector).run_crawl()
        places = await asyncio.to_thread(attempt.place_index.get_places)
        outcome, detail = classify_site_outcome(attempt.outcome, attempt.get_gaps(), len(places))
        return Collected(attempt.outcome.page_count, outcome, detail, tuple(places), attempt.home_url)

    async def process_page(
        self, document: Document, candidate: LinkCandidate, scan_options: ScanOptions
    ) -> tuple[ExtractionResult, PageScan]:
        """Return the records and the scan of `document`. Both are cached, so a second crawl does not parse it."""
        key = (document.url, document.digest, scan_options)
        if key not in self._processed_pages:
            classify = candidate.category is LinkCategory.UNCLASSIFIED
            extracted = await self.pipeline.process_page(document, scan_options, classify=classify)
            assert extracted.scan is not None
            self._processed_pages[key] = replace(extracted.result, learned=()), self._intern_links(extracted.scan)
            if extracted.result.why_empty not in CONTENT_UNAVAILABLE_REASONS:
                await self.batcher.add_page(PageResult(document.url, document.source, extracted.result))
        if time.monotonic() - self._last_report_time > _PROGRESS_INTERVAL_SECONDS:
            self._last_report_time = time.monotonic()
            self._report_progress(len(self._processed_pages))
        return self._processed_pages[key]

    async def _crawl_first_reachable_url(self) -> _CrawlAttempt:
        attempts = []
        for url in self.request.urls:
            attempt = await _CrawlAttempt(self, url).run_crawl()
            if attempt.outcome.page_count or attempt.outcome.reason not in _UNREACHABLE_REASONS:
                return attempt
            attempts.append(attempt)
        return max(attempts, key=lambda attempt: _UNREACHABLE_REASONS.index(attempt.outcome.reason or ""))

    def _intern_links(self, scan: PageScan) -> PageScan:
        """Share equal links between the cached scans, since the pages of a site repeat its menus."""
        return replace(scan, links=tuple(self._interned_links.setdefault(link, link) for link in scan.links))


class _CrawlAttempt:
    """One crawl of the site. It renders the pages that `previous_detector`, from an earlier attempt, selects."""

    outcome: CrawlOutcome

    def __init__(self, job: CollectJob, url: str, previous_detector: RenderDetector | None = None) -> None:
        self._job = job
        self._previous_detector = previous_detector
        self._policy = AllBranches(self, job.request.path_prefix, frozenset(job.request.known_urls))
        self._missed_pages: list[Skipped] = []
        self._unrendered_pages: dict[str, str] = {}
        self.url = url
        self.render_detector = RenderDetector(self._policy)
        self.place_index = SitePlaceIndex()
        self.home_url = ""

    async def run_crawl(self) -> Self:
        request = self._job.request
        crawl = self._job.searcher.crawl(Budget(request.max_pages, limits.COLLECT_SITE_TIMEOUT_SECONDS), request.since)
        seed = Seed(self.url, request.urls[0], self._policy, named=True)
        async with aclosing(crawl.run([seed])) as items:
            async for item in items:
                if isinstance(item, Skipped):
                    await self._handle_skipped(item)
        self.outcome = crawl.outcomes[seed]
        return self

    def get_gaps(self) -> CoverageGaps:
        return CoverageGaps(self._missed_pages, self._unrendered_pages, self._policy.explain_missing_list())

    async def render_document(
        self, document: Document, candidate: LinkCandidate, scan_options: ScanOptions
    ) -> Document:
        if not await self._should_render(document, candidate, scan_options):
            return document
        options = FetchOptions(frozenset([get_origin(self.url)]), since=self._job.request.since)
        try:
            rendered = await self._job.searcher.renderer.render_document(document, options)
        except RenderError as error:
            self._unrendered_pages[document.url] = str(error)
            return document
        if rendered.missing_data_reason:
            self._unrendered_pages[document.url] = f"they did not get {rendered.missing_data_reason}"
        return rendered.document

    async def process_page(
        self, document: Document, candidate: LinkCandidate, scan_options: ScanOptions
    ) -> tuple[PageGain, PageScan]:
        self.home_url = self.home_url or document.url
        try:
            result, scan = await self._job.process_page(document, candidate, scan_options)
        except NoWorkerError:
            raise
        except MiaError as error:
            await self._handle_skipped(Skipped(document.url, str(error)))
            return PageGain(0), await self._job.pipeline.scan_page(document, scan_options)
        gain = self.place_index.add_page(document.url, result, candidate.is_branch_page)
        is_error_page = result.details.is_error_page and result.why_empty != "needs scripts"
        if result.why_empty == "bot wall":
            await self._handle_skipped(Skipped(document.url, "bot wall"))
        elif is_error_page and document.url in (self.home_url, *self._job.request.known_urls):
            if not result.records or document.url != self.home_url:
                await self._handle_skipped(Skipped(document.url, "error page"))
        elif self._previous_detector is None:
            self.render_detector.record_page(document.url, candidate, scan, result, gain)
        return gain, scan

    async def _should_render(self, document: Document, candidate: LinkCandidate, scan_options: ScanOptions) -> bool:
        detector = self._previous_detector
        if detector is None:
            return False
        if document.url in detector.get_candidate_urls():
            return True
        try:
            _, scan = await self._job.process_page(document, candidate, scan_options)
        except NoWorkerError:
            raise
        except MiaError:  # `process_page` reports it
            return False
        return detector.should_render(document.url, candidate, scan)

    async def _handle_skipped(self, skipped: Skipped) -> None:
        if skipped.gone:
            await self._job.batcher.add_page(PageResult(skipped.url, "", ExtractionResult()))
        if self._policy.may_hide_places(skipped):
            self._missed_pages.append(skipped)
