"""The items that a search yields."""

import hashlib
import re
from functools import cached_property

import msgspec

from ..extraction.page import Page
from ..extraction.records import Place, Record
from ..knowledge.geo import Area

PAGE_TYPES = re.compile(r"\s*($|text/(html|plain|calendar)|application/(xhtml|pdf|(\w+\+)?json))", re.IGNORECASE)
"""The Content-Type values that are accepted as a document, including the empty one."""


class Document(msgspec.Struct, frozen=True, dict=True):
    """A fetched or saved page. A saved file's `url` is its `file:` URL; a WARC entry's is the one it records."""

    url: str
    body: bytes
    content_type: str | None = None
    source: str = ""
    """The source that led to it: a canonical entry of `search.sources`, or a service's name."""
    owner: Place | None = None
    """The place whose website this is, according to `source`."""
    fetched_at: float | None = None
    """Only for a cached page: the Unix time at which the server last sent or revalidated it."""
    seed_url: str = ""
    """The start URL of the crawl that found it."""

    @cached_property
    def digest(self) -> bytes:
        """The hash of `body`, for duplicate detection and cache keys."""
        return hashlib.sha1(self.body, usedforsecurity=False).digest()

    def to_page(self) -> Page:
        return Page(self.body, self.url, self.content_type)


class ServiceRecords(msgspec.Struct, frozen=True):
    """Records that a service returns directly. Each `place.url` is the record's entry at the service."""

    source: str
    records: tuple[Record, ...]
    credit: str
    """The attribution to show with the records."""
    fetched_at: float | None = None
    """The Unix time of the data, if it comes from the cache or from a region's extract."""
    complete_area: Area | None = None
    """The area in which `records` include every object that matches the topic, as of `fetched_at`."""


class Skipped(msgspec.Struct, frozen=True):
    """A page that was not processed."""

    url: str
    reason: str
    """A fixed label by which skipped pages are counted: "robots.txt", "too large", "HTTP 404"."""
    gone: bool = False
    """The server says that the page no longer exists. No other failure expires its places."""


class SourceDown(msgspec.Struct, frozen=True):
    """A whole source failed or refused the request."""

    source: str
    message: str
    """One line for the user."""
    url: str = ""
    """The site that failed, if the source may have several."""


CrawlItem = Document | ServiceRecords | Skipped | SourceDown
