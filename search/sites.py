"""The crawl of one site: its seed, frontier and outcome."""

import asyncio
import math
import re
from collections import Counter, deque
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from ..config import limits
from ..config.errors import PageError
from ..extraction.page import is_pdf
from ..extraction.records import Place
from .finds import Document, Skipped
from .frontier import Frontier, FrontierEntry
from .http.cookies import SiteCookies
from .http.errors import FetchError, is_blocked, is_transient_error
from .http.fetcher import PAGE_REQUEST, Fetcher, FetchOptions
from .links.extractor import Link
from .links.sitemaps import SITEMAP_REQUEST, extract_sitemap_links
from .page_scan import PageScan, PageScanner, ScanOptions, scan_page
from .policies import SEED_RANK, Policy
from .urls import canonicalize_url, get_host, get_origin, get_root_url, is_on_hosts

MAX_ROBOTS_SITEMAPS = 20
MAX_PREFETCHES = 4
MIN_PAGES_BEFORE_PREFETCH = 8
"""The links of a site's first pages change the ranking most, so the next URL is chosen only once they are known."""

# More threads would compete for the GIL, and delay the first page until many are ranked.
_RANKING_EXECUTOR = ThreadPoolExecutor(1, "ranking")
_MAX_PREFETCH_RANK_GAP = 10.0
_UNREADABLE_PDF = "scanned, encrypted or oversized PDF"
_FRONT_PAGE = re.compile(r"/(?:[a-z]{2}/?)?(?:(?:index|home|start|startseite)(?:\.\w+|/)?)?")

CrawlStatus = Literal["exhausted", "cut short", "blocked", "failed"]


class Seed(msgspec.Struct, frozen=True):
    """A site to crawl."""

    url: str
    """Canonical. The crawl stays on its host, the host it redirects to, and their subdomains."""
    source: str
    policy: Policy
    max_fetches: int | None = None
    """This site's share of `Budget.fetches`."""
    named: bool = False
    """The user gave `url`, so its host and port may be private."""
    essential: bool = False
    """The site is itself a source: if it gives no page, the crawl yields a SourceDown."""
    owner: Place | None = None
    """The place whose website this is. It is copied to the documents."""


class CrawlOutcome(msgspec.Struct, frozen=True):
    status: CrawlStatus
    """exhausted: every link that the policy selected was fetched, with no transient error.
    cut short: it gave pages, and may have more. blocked: it refused the crawler. failed: it gave no page."""
    reason: str | None
    """Why it is not exhausted: a `Skipped.reason`, "budget spent", "out of time" or "site limit"."""
    page_count: int
    skip_counts: dict[str, int]
    has_pending_links: bool = False


@dataclass
class CrawlContext:
    """What the sites of one crawl share."""

    fetcher: Fetcher
    scanner: PageScanner
    since: float | None
    revalidate: bool = False
    deadline: float = math.inf
    """The event loop time at which fetches time out."""
    has_spare_capacity: Callable[[int], bool] = lambda _: False
    """Whether that many prefetches of one site would neither delay another site nor exceed the budget."""
    prefetch_tasks: set[asyncio.Task[Any]] = field(default_factory=set)

    def spawn_prefetch[T](self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """A task that failed is kept until the crawl ends, since its site may be aborted without awaiting it."""

        def discard_if_successful(task: asyncio.Task[T]) -> None:
            if task.cancelled() or task.exception() is None:
                self.prefetch_tasks.discard(task)

        task = asyncio.create_task(coroutine)
        task.add_done_callback(discard_if_successful)
        self.prefetch_tasks.add(task)
        return task


async def scan_in_thread(document: Document, options: ScanOptions) -> PageScan:
    """The scanner of a crawl that has no worker processes."""
    return await _run_in_ranking_thread(lambda: scan_page(document.to_page(), options))


class SiteCrawl:
    """Fetches one URL at a time. A page's links are ranked before the next URL is chosen, unless that is prefetched."""

    def __init__(self, seed: Seed, visited: set[str | bytes], context: CrawlContext) -> None:
        """`visited` contains URLs and `Document.digest` values. The sites of one source share it."""
        self.seed = seed
        self._visited = visited
        self._context = context
        private_origins = frozenset([get_origin(seed.url)] if seed.named else [])
        self._fetch_options = FetchOptions(
            private_origins, since=context.since, revalidate=context.revalidate, cookies=SiteCookies()
        )
        self._hosts = frozenset([get_host(seed.url)])
        self._frontier = Frontier()
        self._frontier.add_entry(FrontierEntry(Link(seed.url), SEED_RANK))
        self._ranked_link_hashes: set[int] = set()
        self._skip_counts = Counter[str]()
        self._page_count = 0
        self._consecutive_failure_count = 0
        self._abort_reason: str | None = None
        self._transient_error: str | None = None
        self._prefetches = deque[tuple[FrontierEntry, asyncio.Task[Document | Skipped]]]()
        self._scan_tasks: dict[bytes, asyncio.Task[PageScan]] = {}
        """The scans of prefetched pages, by digest."""
        self.fetch_count = 0
        self.next_entry: FrontierEntry | None = self._frontier.peek_best()
        """None once the crawl of the site has ended."""

    def abort(self, reason: str) -> None:
        self._abort_reason = reason
        self.next_entry = None

    def get_outcome(self) -> CrawlOutcome:
        reason = self._abort_reason or self._transient_error
        if not reason and self._frontier.has_overflowed:
            reason = "site limit"
        skip_counts = dict(self._skip_counts)
        if self._page_count or (not reason and set(skip_counts) <= {"duplicate"}):
            status: CrawlStatus = "cut short" if reason else "exhausted"
            return CrawlOutcome(status, reason, self._page_count, skip_counts, self._abort_reason is not None)
        reason = next(iter(skip_counts), reason)
        return CrawlOutcome("blocked" if is_blocked(reason or "") else "failed", reason, 0, skip_counts)

    async def crawl_entry(self, entry: FrontierEntry) -> Document | Skipped | None:
        """Fetch `entry` and rank its links. Return None for a sitemap. Raise TimeoutError at the deadline."""
        is_seed = entry.link.url == self.seed.url
        self._frontier.mark_visited(entry.link.url)
        item = await self._fetch_entry(entry, is_seed)
        if is_seed:
            await self._add_sitemaps(entry, item)
        if isinstance(item, Skipped):
            self._skip_counts[item.reason] += 1
        self._select_next_entry()
        return item

    async def _fetch_entry(self, entry: FrontierEntry, is_seed: bool) -> Document | Skipped | None:
        url = entry.link.url
        is_sitemap = entry.link.kind == "sitemap"
        prefetch_task = self._prefetches.popleft()[1] if self._prefetches else None
        if url in self._visited:
            return None
        self._visited.add(url)
        response = await (prefetch_task or self._send_request(entry, is_seed))
        self._count_fetch(response)
        if isinstance(response, Skipped):
            return None if is_sitemap and not is_transient_error(response.reason) else response
        if is_seed:
            self._hosts |= {get_host(response.url)}
        if is_sitemap:
            links = extract_sitemap_links(response.body, response.url)
            await _run_in_ranking_thread(lambda: self._enqueue_links(links, entry))
            return None
        return await self._process_document(response, entry)

    async def _send_request(self, entry: FrontierEntry, is_seed: bool = False) -> Document | Skipped:
        options = self._fetch_options if is_seed else self._fetch_options.restrict_to_hosts(self._hosts)
        request_options = SITEMAP_REQUEST if entry.link.kind == "sitemap" else PAGE_REQUEST
        async with asyncio.timeout_at(self._context.deadline):
            return await self._context.fetcher.fetch(entry.link.url, options, request_options)

    def _start_prefetches(self, current: FrontierEntry) -> None:
        """Start on the next pages while a worker processes `current`. They are then crawled next, in this order.

        Only pages of about the same rank qualify, so that the links of `current` do not wait behind worse ones.
        """
        policy, max_fetches = self.seed.policy, self.seed.max_fetches or math.inf
        if not policy.allows_prefetch or self._page_count < MIN_PAGES_BEFORE_PREFETCH or current.link.kind == "next":
            return
        while self._frontier and len(self._prefetches) < min(MAX_PREFETCHES, max_fetches - self.fetch_count):
            entry = self._frontier.peek_best()
            is_peer = entry.link.kind != "sitemap" and entry.rank >= current.rank - _MAX_PREFETCH_RANK_GAP
            if not (is_peer and self._context.has_spare_capacity(len(self._prefetches) + 1)):
                return
            self._frontier.mark_visited(entry.link.url)
            self._prefetches.append((entry, self._context.spawn_prefetch(self._prefetch_page(entry))))

    async def _prefetch_page(self, entry: FrontierEntry) -> Document | Skipped:
        """Fetch `entry` and start its scan, unless it may be a duplicate."""
        response = await self._send_request(entry)
        if isinstance(response, Document) and response.url == entry.link.url:
            digest = response.digest
            if digest not in self._visited and digest not in self._scan_tasks:
                scan = self.seed.policy.scan_document(self._add_origin(response), entry, self._context.scanner)
                self._scan_tasks[digest] = self._context.spawn_prefetch(scan)
        return response

    def _add_origin(self, document: Document) -> Document:
        return replace(document, source=self.seed.source, owner=self._get_owner(document), seed_url=self.seed.url)

    def _count_fetch(self, response: Document | Skipped) -> None:
        reason = response.reason if isinstance(response, Skipped) else ""
        if reason != "robots.txt":
            self.fetch_count += 1
        if is_transient_error(reason):
            self._consecutive_failure_count += 1
            self._transient_error = reason
        else:
            self._consecutive_failure_count = 0

    async def _process_document(self, document: Document, entry: FrontierEntry) -> Document | Skipped:
        policy = self.seed.policy
        self._frontier.mark_visited(document.url)
        if document.url != entry.link.url and document.url in self._visited:
            return Skipped(entry.link.url, "duplicate")
        document = await policy.render_document(self._add_origin(document), entry)
        if document.digest in self._visited:
            return Skipped(entry.link.url, "duplicate")
        self._visited.update((document.digest, document.url))
        self._start_prefetches(entry)
        scan_task = self._scan_tasks.pop(document.digest, None)
        try:
            scan = await (scan_task or policy.scan_document(document, entry, self._context.scanner))
        except PageError:
            return Skipped(document.url, _UNREADABLE_PDF if is_pdf(document.body) else "too deeply nested")
        await _run_in_ranking_thread(
            lambda: self._enqueue_links(policy.select_links(document, scan, entry, self._is_new_url), entry)
        )
        self._page_count += 1
        return document

    def _get_owner(self, document: Document) -> Place | None:
        """A seed below the front page, such as a library on its town's site, owns only the pages under its path."""
        seed_path = urlsplit(self.seed.url).path
        is_owned = _FRONT_PAGE.fullmatch(seed_path) or urlsplit(document.url).path.startswith(seed_path)
        return self.seed.owner if is_owned else None

    async def _add_sitemaps(self, entry: FrontierEntry, seed_item: Document | Skipped | None) -> None:
        """Enqueue the sitemaps in robots.txt, or else /sitemap.xml, even if robots.txt disallows the seed URL."""
        if seed_item is None or (isinstance(seed_item, Skipped) and seed_item.reason != "robots.txt"):
            return
        with suppress(FetchError, TimeoutError):  # the site's next fetch reports it
            async with asyncio.timeout_at(self._context.deadline):
                robots = await self._context.fetcher.get_robots_rules(seed_item.url, self._fetch_options)
            locations = robots.sitemaps[:MAX_ROBOTS_SITEMAPS] or ["/sitemap.xml"]
            is_informative = bool(robots.sitemaps) and not self._frontier.has_opaque_urls()
            urls = (canonicalize_url(location, get_root_url(seed_item.url)) for location in locations)
            links = (Link(url, kind="sitemap", position_score=float(is_informative)) for url in urls if url)
            self._enqueue_links(links, entry)

    def _enqueue_links(self, links: Iterable[Link], parent: FrontierEntry) -> None:
        """A repeated link, as in a menu, is ranked only on the first page that has it."""
        for link in links:
            link_hash = hash((link.url, link.text, link.kind))
            if link_hash in self._ranked_link_hashes or not self._is_new_url(link.url):
                continue
            rank = self.seed.policy.rank(link, parent)
            if rank is not None:
                self._ranked_link_hashes.add(link_hash)
                depth = parent.depth if link.kind in ("next", "listed") else parent.depth + 1
                self._frontier.add_entry(FrontierEntry(link, rank, max(1, depth)))

    def _is_new_url(self, url: str) -> bool:
        return url not in self._visited and is_on_hosts(url, self._hosts)

    def _select_next_entry(self) -> None:
        while self._frontier and not self.seed.policy.should_fetch(best := self._frontier.peek_best()):
            self._frontier.discard_url(best.link.url)
        if not (self._frontier or self._prefetches):
            self.next_entry = None
        elif self._consecutive_failure_count >= self._get_failure_limit():
            self.abort(self._transient_error or "")
        elif self.seed.max_fetches is not None and self.fetch_count >= self.seed.max_fetches:
            self.abort("site limit")
        else:
            self.next_entry = self._prefetches[0][0] if self._prefetches else self._frontier.peek_best()

    def _get_failure_limit(self) -> int:
        return 1 if self._transient_error == "rate limited" else limits.MAX_CONSECUTIVE_FAILURES


async def _run_in_ranking_thread[T](function: Callable[[], T]) -> T:
    return await asyncio.wrap_future(_RANKING_EXECUTOR.submit(function))
