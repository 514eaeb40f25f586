"""The entry point of this package: searches, crawls, single fetches and geocoding."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, aclosing
from typing import Self

import msgspec
from aiohttp.abc import AbstractResolver

from ..config.errors import UsageError
from ..config.settings import Settings
from ..extraction.records import Place
from ..knowledge.geo import Area
from ..knowledge.topics import Topic
from .crawl import Budget, Crawl, SourceStream
from .finds import CrawlItem, Document, Skipped, SourceDown
from .http.cache import ResponseCache
from .http.client import HttpClient
from .http.errors import describe_error
from .http.fetcher import Fetcher, FetchOptions
from .http.renderer import Renderer
from .page_scan import PageScanner
from .services.base import ServiceError
from .services.engines import BRAVE_URL, Brave, Searxng
from .services.geocoders import Geocoder, Nominatim, Photon
from .services.overpass import Overpass
from .sites import Seed, scan_in_thread
from .sources.base import EntrySiteSource, Source, create_source, iter_entry_sites
from .sources.openstreetmap import OpenStreetMapSource
from .sources.source_urls import canonicalize_source
from .urls import get_origin, parse_user_url

_SITES_PER_CONNECTION = 4  # a site spends most of its time in the rate limiter


class Searcher:
    """An async context manager. All its calls share the rate limits, the cache and in-flight requests."""

    def __init__(self, settings: Settings, resolver: AbstractResolver | None = None) -> None:
        self._settings = settings
        self._resolver = resolver
        self._sources = [
            create_source(name) for name in dict.fromkeys(map(canonicalize_source, settings.search.sources))
        ]
        self._geocoders: list[Geocoder] = []
        self._cache = ResponseCache(settings.data_directory / "pages.sqlite")
        self._stack = AsyncExitStack()
        self.geocoder_errors: dict[str, str] = {}
        """The error message of each geocoder whose last request failed."""

    async def __aenter__(self) -> Self:
        self._client = HttpClient(self._settings.search, self._resolver)
        self.fetcher = Fetcher(self._client, self._cache, self._settings.search.host_delay_s)
        self.renderer = Renderer(self.fetcher)
        for component in (self._cache, self._client, self.fetcher, self.renderer):
            self._stack.push_async_callback(component.aclose)
        try:
            if not self._settings.search.sources:
                self._connect_services()
        except UsageError:
            await self._stack.aclose()
            raise
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._stack.aclose()

    def get_source_names(self) -> list[str]:
        return [source.name for source in self._get_enabled_sources()]

    def search(
        self, topic: Topic, area: Area, scanner: PageScanner = scan_in_thread, refresh: bool = False
    ) -> AsyncGenerator[CrawlItem]:
        """Yield the items of all sources within one query's budget. Close the generator to stop early.

        With `refresh`, cached pages and Overpass responses are revalidated.
        """
        streams = [self._stream_source(source, topic, area, refresh) for source in self._get_enabled_sources()]
        return self.crawl(scanner=scanner, revalidate=refresh).run(streams=streams)

    def crawl(
        self,
        budget: Budget | None = None,
        since: float | None = None,
        scanner: PageScanner = scan_in_thread,
        revalidate: bool = False,
    ) -> Crawl:
        """Create a crawl for the caller's own seeds. Pages cached after the timestamp `since` are not fetched again.

        `scanner` finds the links of each page. The default parses the page in a thread of this process.
        """
        search = self._settings.search
        max_concurrency = _SITES_PER_CONNECTION * search.connections
        return Crawl(
            self.fetcher, scanner, budget or Budget(search.fetches, search.seconds), max_concurrency, since, revalidate
        )

    async def fetch(self, url: str, named: bool = False) -> Document | Skipped:
        """Fetch one page under the crawler's rules. `named`: the user gave `url`, so its host may be private."""
        canonical_url = parse_user_url(url)
        if canonical_url is None:
            return Skipped(url, "not a web address")
        response = await self.fetcher.fetch(
            canonical_url, FetchOptions(frozenset([get_origin(canonical_url)] if named else []))
        )
        return msgspec.structs.replace(response, source=canonical_url) if isinstance(response, Document) else response

    @property
    def has_geocoder(self) -> bool:
        return bool(self._geocoders)

    async def refine_position(self, place: Place) -> Place:
        """Return `place` with its house-level position, or unchanged. An uncached lookup takes a second or more."""
        if place.precision == "house":
            return place
        for geocoder in self._geocoders:
            try:
                point = await geocoder.geocode_place(place)
            except ServiceError as error:
                self.geocoder_errors[geocoder.name] = f"{geocoder.name} gave no positions: {error}"
                continue
            self.geocoder_errors.pop(geocoder.name, None)
            if point:
                return msgspec.structs.replace(place, lat=point.lat, lon=point.lon, precision="house")
        return place

    def _get_enabled_sources(self) -> list[Source]:
        """A region may be added or removed while the process runs."""
        return [source for source in self._sources if not isinstance(source, OpenStreetMapSource) or source.is_enabled]

    def _connect_services(self) -> None:
        services = self._settings.services
        brave_headers = {"X-Subscription-Token": "".join(services.brave_key.split())}
        self._sources += [
            EntrySiteSource(),
            OpenStreetMapSource(next(iter(self._create_service(Overpass, services.overpass)), None)),
            *self._create_service(Searxng, services.searxng),
            *self._create_service(Brave, services.brave_key and BRAVE_URL, brave_headers),
        ]
        self._geocoders += [
            *self._create_service(Photon, services.photon),
            *self._create_service(Nominatim, services.nominatim),
        ]

    def _create_service[AnyService: (Overpass, Searxng, Brave, Nominatim, Photon)](
        self, service_class: type[AnyService], url: str, headers: dict[str, str] | None = None
    ) -> list[AnyService]:
        """Return the service in a list, which is empty if `url` is."""
        if not url:
            return []
        service = service_class(url, self.fetcher, headers=headers)
        self._stack.push_async_callback(service.aclose)
        return [service]

    async def _stream_source(self, source: Source, topic: Topic, area: Area, refresh: bool) -> SourceStream:
        """Yield the items of `source`, and its failure as a SourceDown. An engine times out at `search.seconds`."""
        if self.get_source_names() == [EntrySiteSource.name] and not any(iter_entry_sites(topic, area)):
            yield SourceDown(
                source.name, f"nowhere to search: {topic.name} has no entry sites here, and no service is on"
            )
        timeout_seconds = self._settings.search.seconds if isinstance(source, Searxng | Brave) else None
        if isinstance(source, OpenStreetMapSource):
            stream = source.stream_items(topic, area, refresh)
        else:
            stream = source.stream_items(topic, area)
        try:
            async with aclosing(stream):
                while item := await _get_next_item(stream, timeout_seconds):
                    yield item
        except ServiceError as error:
            yield SourceDown(source.name, f"{source.name} was not searched: {error}")
        except TimeoutError:
            yield SourceDown(source.name, f"{source.name} was not searched: {describe_error('timed out')}")


async def _get_next_item(stream: SourceStream, timeout_seconds: float | None) -> CrawlItem | Seed | None:
    async with asyncio.timeout(timeout_seconds):
        return await anext(stream, None)
