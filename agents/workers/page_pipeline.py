"""Sends pages to the classifier and extraction agents."""

import asyncio
from collections.abc import Hashable

from ...config.errors import MiaError, PageError, UsageError
from ...extraction.kinds.registry import get_kind
from ...extraction.page import get_site_host
from ...extraction.results import ExtractionResult, SiteWrapper
from ...search.finds import Document
from ...search.page_scan import PageScan, ScanOptions
from ..base import MiaAgent
from ..jobs import Classified, Classify, ExtractPage, GetWrappers, PagePayload, Scanned, ScanPage, Wrappers
from ..protocol import Extracted
from .dispatcher import Dispatcher, NoWorkerError


class PagePipeline:
    """Processes the pages of one search. A wrapper learned on a page is sent with the later jobs for its site."""

    def __init__(self, agent: MiaAgent, classifiers: Dispatcher, extractors: Dispatcher, kind: str) -> None:
        self._agent = agent
        self._classifiers = classifiers
        self._extractors = extractors
        self._kind = kind
        self._wrappers_by_host: dict[str, dict[str, SiteWrapper]] = {}
        self._wrapper_lock = asyncio.Lock()

    async def process_page(
        self, document: Document, scan_options: ScanOptions | None = None, *, classify: bool = True
    ) -> Extracted:
        """Return the records of `document` and, with `scan_options`, its scan from the same parse.

        `classify=False` skips the classifier, for a page that is expected to contain records.
        """
        wrappers = await self._get_site_wrappers(document.url)
        payload = PagePayload(document)
        classify = classify and not wrappers and get_kind(self._kind).uses_classifier
        if classify and not self._workers_share_pool:
            classified = await self._classifiers.run_job(Classify(payload, scan_options), Classified)
            if classified.empty_reason:
                result = ExtractionResult(why_empty=classified.empty_reason, details=classified.details)
                return Extracted(result, classified.scan)
            classify = False
        job = ExtractPage(payload, tuple(wrappers.values()), self._kind, classify, scan_options)
        extracted = await self._extractors.run_job(job, Extracted)
        for wrapper in extracted.result.learned:
            wrappers[wrapper.template] = wrapper
        return extracted

    async def scan_page(self, document: Document, scan_options: ScanOptions) -> PageScan:
        """Scan a page whose extraction failed or is not needed. Raise PageError if it cannot be parsed.

        A page that crashes its workers gives an empty scan.
        """
        try:
            return (await self._extractors.run_job(ScanPage(PagePayload(document), scan_options), Scanned)).scan
        except UsageError as error:
            raise PageError(str(error)) from error
        except NoWorkerError:
            raise
        except MiaError:
            return PageScan()

    async def compute_cache_key(self, document: Document) -> Hashable:
        """Return a key that is equal for two documents only if their extraction results are equal."""
        wrappers = await self._get_site_wrappers(document.url)
        user_wrappers = tuple(wrapper.source for wrapper in wrappers.values() if wrapper.origin == "user")
        return document.url, self._kind, document.digest, hash(user_wrappers)

    @property
    def _workers_share_pool(self) -> bool:
        """Whether one task can classify and extract, so that the page is sent to a worker process once."""
        return self._classifiers.has_only_local_workers and self._extractors.has_only_local_workers

    async def _get_site_wrappers(self, url: str) -> dict[str, SiteWrapper]:
        """Return the wrappers for the host of `url`, by template."""
        host = get_site_host(url)
        if host is None:
            return {}
        async with self._wrapper_lock:
            if host not in self._wrappers_by_host:
                user_jid = self._agent.network.get_jid("user")
                reply = await self._agent.request(user_jid, GetWrappers(host, self._kind), Wrappers)
                self._wrappers_by_host[host] = {wrapper.template: wrapper for wrapper in reply.wrappers}
        return self._wrappers_by_host[host]
