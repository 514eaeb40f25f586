"""The search agent: crawls, dispatches the pages to the workers, and sends their results to the user agent."""

import asyncio
from collections.abc import Hashable
from contextlib import suppress

from cachetools import TTLCache
from msgspec.structs import replace

from ..config import limits
from ..config.errors import MiaError, UsageError
from ..config.settings import Settings
from ..extraction.kinds.registry import PLACE
from ..extraction.results import ExtractionResult, PageDetails
from ..search.finds import Document
from ..search.searcher import Searcher
from .base import MiaAgent
from .crawl.collect_job import CollectJob
from .crawl.position_refinement import refine_positions
from .crawl.search_job import SearchJob
from .crawl.source_health import SourceHealth
from .jobs import (
    Collect,
    Collected,
    Fetch,
    GetSourcePages,
    Heartbeat,
    PagePayload,
    SavePages,
    Search,
    SearchReport,
    SourcePages,
)
from .protocol import Body, Done, Extract, Extracted, SourceStatus
from .workers.dispatcher import Dispatcher
from .workers.page_pipeline import PagePipeline
from .xmpp.codec import Envelope
from .xmpp.network import Network

_MIN_CONCURRENT_PAGES = 16
_MAX_RECENT_ITEMS = 50_000  # pages and their records
_RECENT_PAGE_TTL_SECONDS = 600


class SearchAgent(MiaAgent):
    role = "search"

    def __init__(self, network: Network, settings: Settings, searcher: Searcher) -> None:
        super().__init__(network)
        self._settings = settings
        self._searcher = searcher
        self._classifiers = Dispatcher(self, "classifier")
        self._extractors = Dispatcher(self, "extraction")
        self._search_semaphore = asyncio.Semaphore(limits.MAX_CONCURRENT_SEARCHES)
        self._source_health = SourceHealth()
        self.recent_results: TTLCache[Hashable, ExtractionResult] = TTLCache(
            _MAX_RECENT_ITEMS, _RECENT_PAGE_TTL_SECONDS, getsizeof=lambda result: 1 + len(result.records)
        )
        """The results of recently extracted pages. The searches of a moving user find the same pages again."""

    def build_heartbeat(self) -> Heartbeat:
        sources = tuple(
            SourceStatus(name, self._source_health.get_problem(name) or self._searcher.geocoder_errors.get(name))
            for name in self._searcher.get_source_names()
        )
        return replace(super().build_heartbeat(), sources=sources)

    async def handle_request(self, envelope: Envelope) -> Body:
        match envelope.body:
            case Search() as request:
                async with self._search_semaphore:
                    return await self._run_search(request)
            case Collect() as request:
                return await self._run_collect(request, envelope)
            case Fetch() as request:
                return PagePayload(await self._fetch_page(request.url, request.allow_private_host))
            case Extract() as request:
                return await self._extract_records(request)
        return await super().handle_request(envelope)

    async def _run_search(self, request: Search) -> SearchReport:
        job = SearchJob(request, self._create_pipeline(request.kind), self.recent_results, self._save_pages)
        worker_capacity = self._classifiers.capacity + self._extractors.capacity
        await job.run_search(self._searcher, max(_MIN_CONCURRENT_PAGES, worker_capacity))
        stored = await self.request(self.network.get_jid("user"), GetSourcePages(request, job.started_at), SourcePages)
        await job.revalidate_pages(stored.pages, self._searcher, self._settings.search)
        await job.save_deferred_events(self._create_pipeline(PLACE.name))
        self._source_health.record_search(job.source_outcomes)
        if self._searcher.has_geocoder and job.imprecise_pages:
            refined_pages = refine_positions(job.imprecise_pages, request.area, self._searcher.refine_position)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._settings.search.seconds):
                    async for page in refined_pages:
                        await job.save_refined_page(page)
            job.source_outcomes.add_service_errors(self._searcher.geocoder_errors)
        return job.build_report()

    async def _run_collect(self, request: Collect, envelope: Envelope) -> Collected:
        def report_progress(page_count: int) -> None:
            self.send(envelope.sender, "agree", Collected(page_count), envelope.thread)

        job = CollectJob(request, self._searcher, self._create_pipeline(PLACE.name), self._save_pages, report_progress)
        return await job.collect_places()

    async def _save_pages(self, request: SavePages) -> None:
        await self.request(self.network.get_jid("user"), request, Done)

    async def _fetch_page(self, url: str, allow_private_host: bool) -> Document:
        response = await self._searcher.fetch(url, named=allow_private_host)
        if not isinstance(response, Document):
            raise MiaError(f"{url} was not fetched: {response.reason}")
        return response

    async def _extract_records(self, request: Extract) -> Extracted:
        if request.html is not None:
            document = Document(request.url or "", request.html.encode(), "text/html; charset=utf-8")
        elif request.url:
            document = await self._fetch_page(request.url, allow_private_host=False)
        else:
            raise UsageError("give the page's html, its url, or both")
        extracted = await self._create_pipeline(request.kind).process_page(document)
        return Extracted(replace(extracted.result, learned=(), details=PageDetails()))

    def _create_pipeline(self, kind: str) -> PagePipeline:
        return PagePipeline(self, self._classifiers, self._extractors, kind)
