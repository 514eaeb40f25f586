"""Finds the venue of events whose site gives its address only on another page, such as the contact page."""

from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import suppress

from msgspec.structs import replace

from ...config.errors import MiaError
from ...extraction.events.default_venue import assign_venue, find_default_venue
from ...extraction.page import get_site_host
from ...extraction.records import Place
from ...extraction.results import ExtractionResult
from ...search.finds import Document
from ..jobs import PageResult
from ..workers.page_pipeline import PagePipeline

_MAX_PAGES_PER_SITE = 6  # the crawl fetches contact and imprint pages early
_MAX_BUFFERED_BYTES = 16 * 1024 * 1024


class SiteVenueResolver:
    def __init__(self) -> None:
        self._deferred_pages: dict[str, list[PageResult]] = defaultdict(list)
        self._address_candidates: dict[str, list[Document]] = defaultdict(list)
        self._buffered_bytes = 0

    def defer_page(self, document: Document, page: PageResult) -> bool:
        """Keep `page` and return True if none of its events has a position.

        A `document` without events is buffered, since it may contain the site's address.
        """
        host = get_site_host(document.url)
        if host is None:
            return False
        if not page.result.records:
            self._buffer_document(host, document)
            return False
        if any(record.place.lat is not None for record in page.result.records):
            return False
        self._deferred_pages[host].append(page)
        return True

    async def resolve_deferred_pages(self, place_pipeline: PagePipeline) -> AsyncIterator[PageResult]:
        """Yield each deferred page, with a venue for its events if its site has exactly one address."""
        for host, pages in self._deferred_pages.items():
            venue = find_default_venue(await _extract_places(self._address_candidates[host], place_pipeline))
            for page in pages:
                yield replace(page, result=assign_venue_to_result(page.result, venue)) if venue else page

    def _buffer_document(self, host: str, document: Document) -> None:
        candidates = self._address_candidates[host]
        if len(candidates) < _MAX_PAGES_PER_SITE and self._buffered_bytes < _MAX_BUFFERED_BYTES:
            candidates.append(document)
            self._buffered_bytes += len(document.body)


def assign_venue_to_result(result: ExtractionResult, venue: Place) -> ExtractionResult:
    return replace(result, records=tuple(assign_venue(record, venue) for record in result.records))


async def _extract_places(documents: list[Document], pipeline: PagePipeline) -> list[Place]:
    places: list[Place] = []
    for document in documents:
        with suppress(MiaError):  # the events then have no position, and the answer counts them
            extracted = await pipeline.process_page(document)
            places.extend(record.place for record in extracted.result.records)
    return places
