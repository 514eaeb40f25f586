"""The messages between MIA's own agents. They are accepted only from a trusted sender.

Tags and keys are a wire format: where a class or field has another name, `tag` or `name` gives the one on the wire.
"""

from typing import Literal

import msgspec
from msgspec import field

from ..extraction.records import Place
from ..extraction.results import EmptyReason, ExtractionResult, PageDetails, SiteWrapper
from ..knowledge.geo import Area
from ..knowledge.topics import Topic
from ..search.finds import Document
from ..search.page_scan import PageScan, ScanOptions
from ..store.hits import SourcePage
from .protocol import Body, Progress, SourceStatus

SiteOutcome = Literal["complete", "cut short", "blocked", "needs scripts", "no address", "failed"]


class Heartbeat(Body, frozen=True):
    role: str
    session_id: str = field(name="line")
    """Changes with each login of the sender. Messages sent in an earlier session may be lost."""
    capacity: int = 0
    """The maximum number of concurrent jobs."""
    active_count: int = field(default=0, name="jobs")
    completed_count: int = field(default=0, name="done")
    sources: tuple[SourceStatus, ...] = ()


class PagePayload(Body, frozen=True, tag="packed"):
    """A document in a message. The codec compresses its body for XMPP."""

    document: Document


# To the classifier and extraction agents. With `scan_options`, the worker also scans the page for the crawl.


class Classify(Body, frozen=True, omit_defaults=True):
    page: PagePayload
    scan_options: ScanOptions | None = None


class Classified(Body, frozen=True, omit_defaults=True):
    empty_reason: EmptyReason | None = field(name="why_dropped")
    """None if the page is worth extracting."""
    scan: PageScan | None = None
    """Only for a rejected page, as is `details`."""
    details: PageDetails = PageDetails()


class ExtractPage(Body, frozen=True, omit_defaults=True, tag="read"):
    page: PagePayload
    wrappers: tuple[SiteWrapper, ...]
    kind: str
    classify: bool = False
    """Run the classifier in the same task, and extract only if it accepts the page."""
    scan_options: ScanOptions | None = None


class ScanPage(Body, frozen=True):
    page: PagePayload
    scan_options: ScanOptions


class Scanned(Body, frozen=True):
    scan: PageScan


# To the search agent


class Search(Body, frozen=True):
    id: str
    topic: Topic
    area: Area
    kind: str
    refresh: bool = False
    """Use no cached response without asking its server."""
    hit_count: int = 0
    """How many of the nearest hits the first query shows."""


class SearchReport(Body, frozen=True, tag="report"):
    """The cumulative progress of a search."""

    progress: Progress = Progress()
    failures: tuple[str, ...] = ()
    credits: tuple[str, ...] = ()
    unlocated_count: int = field(default=0, name="unlocated")
    """The number of records that match the topic and have no position."""


class Fetch(Body, frozen=True):
    url: str
    allow_private_host: bool = field(name="named")
    """True only if a user of this machine typed `url`."""


class Collect(Body, frozen=True):
    """Collect all places of a site that the user named."""

    urls: tuple[str, ...]
    """Alternative start URLs. The first reachable one is used."""
    since: float
    """Pages cached after this timestamp are not fetched again."""
    max_pages: int = field(name="pages")
    path_prefix: str = field(default="", name="folder")
    """For a site that shares its host with others, the URL prefix of its pages."""
    known_urls: tuple[str, ...] = field(default=(), name="known")
    """The pages that had places in an earlier run."""


class Collected(Body, frozen=True):
    """The reply to `Collect`. Before it, `agree` messages report `pages`."""

    pages: int
    """The number of pages processed."""
    outcome: SiteOutcome = "cut short"
    detail: str = ""
    places: tuple[Place, ...] = ()
    home: str = ""
    """The URL of the first page, after redirects."""


# To the user agent


class PageResult(msgspec.Struct, frozen=True):
    url: str
    source: str
    result: ExtractionResult = field(name="reading")
    fetched_at: float | None = None
    """When its server last sent or confirmed the page. The default is the start of the search."""
    seed_url: str = ""


class SavePages(Body, frozen=True, tag="found"):
    """The reply is sent once the pages are saved, which applies backpressure to the search."""

    search_id: str = field(name="search")
    kind: str
    pages: tuple[PageResult, ...]
    report: SearchReport
    started_at: float | None = None
    """The start of the search. The default is the time of the save."""
    failed_urls: tuple[str, ...] = ()
    """The stored pages that the search could not confirm."""
    unlisted_pages: tuple[SourcePage, ...] = ()
    """The stored pages that their source no longer contains."""


class GetSourcePages(Body, frozen=True):
    """Request the pages of the search's stored hits that were last confirmed before `started_at`."""

    search: Search
    started_at: float


class SourcePages(Body, frozen=True):
    pages: tuple[SourcePage, ...]


class GetWrappers(Body, frozen=True):
    host: str
    kind: str


class Wrappers(Body, frozen=True):
    """The reply to `GetWrappers`, or a request to save these wrappers."""

    wrappers: tuple[SiteWrapper, ...]


class GetStatus(Body, frozen=True):
    pass


class EditTopics(Body, frozen=True):
    """Save or remove a topic, if given. The reply lists all topics."""

    save: Topic | None = None
    remove: str | None = None


class Topics(Body, frozen=True):
    topics: tuple[Topic, ...]
