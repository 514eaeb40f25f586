"""The public messages between the user agent and front-ends or external agents. On the wire they are JSON."""

import msgspec

from ..extraction.kinds.registry import get_kind
from ..extraction.records import Row
from ..extraction.results import ExtractionResult
from ..knowledge.geo import Area
from ..search.page_scan import PageScan
from ..store.hits import Hit


class Body(msgspec.Struct, frozen=True, tag_field="type", tag=str.lower):
    """The body of a message. Its `type` is the lower-case class name, unless `tag` is given."""


class Query(Body, frozen=True):
    """The position is `near`, as a user types it, or `lat` and `lon`. A location in `topic` replaces it."""

    topic: str
    near: str | None = None
    lat: float | None = None
    lon: float | None = None
    radius_km: float | None = None
    kind: str = "place"
    """`topic` may imply another: "events this weekend", "next departures"."""
    open_now: bool = False
    """Exclude places that are known to be closed. Those with unknown hours are included."""
    search: bool = True
    """If false, only the store is queried."""
    offset: int = 0
    limit: int = 200
    """The maximum number of hits, starting at `offset`."""
    when: str | None = None
    """For events and departures: "today", "this weekend", "2027-06-05". It may also be part of `topic`."""
    refresh: bool = False
    """Start a new search that asks every source again, whatever is cached."""


class Progress(msgspec.Struct, frozen=True):
    """Counts of pages. A skipped page may never have been fetched, as when robots.txt forbids it."""

    fetched: int = 0
    extracted: int = 0
    skipped: dict[str, int] = {}
    """By reason."""


class Opening(msgspec.Struct, frozen=True):
    open: bool | None
    """None if the hours could not be parsed."""
    label: str
    """For display: "open until 18:00", "opens Mon 08:00", or the hours as on the page."""


class Result(Hit, frozen=True):
    """A hit with its time-dependent fields."""

    opening: Opening | None = None
    """None if no hours are known."""
    when: str | None = None
    """For display: an event's day and time, or a stop's next departures."""
    order: tuple[float, ...] = ()
    """Sort keys that precede the distance, such as an event's start as a Unix timestamp."""

    @property
    def rank(self) -> tuple[float, ...]:
        return *self.order, self.distance_km

    def to_row(self) -> Row:
        opening = self.opening
        row = super().to_row() | {"open_now": opening and opening.open, "opening": opening and opening.label}
        if self.field_sources:  # last, so that the other columns keep their positions
            row["field_sources"] = self.field_sources
        return {"when": self.when} | row if get_kind(self.record.kind).has_slots else row


class Interpretation(msgspec.Struct, frozen=True):
    """How the text of a query was understood. `Update.area` has its location and radius."""

    topic: str | None
    """None for free text."""
    attributes: tuple[str, ...]
    words: str | None
    """A brand, a name or other free text that each hit contains."""
    open_now: bool
    when: str | None
    summary: str
    """For display: "restaurant, vegan, open now, within 5 km of Koblenz, Rheinland-Pfalz, DE"."""


class Update(Body, frozen=True):
    """The difference from the previous results. The first update contains the stored results."""

    area: Area
    hits: tuple[Result, ...] = ()
    """New or changed, in the order of their `rank`."""
    kind: str = "place"
    """The kind of the hits, which the query's topic may have implied."""
    removed: tuple[str, ...] = ()
    more: bool = False
    """There are hits beyond the query's `limit`."""
    progress: Progress = Progress()
    notices: tuple[str, ...] = ()
    """All notices so far, such as which of several towns was chosen or why nothing was found."""
    failures: tuple[str, ...] = ()
    """All errors so far, one line each, such as a source that is down or a page that failed."""
    credits: tuple[str, ...] = ()
    """The attributions to show with the hits, and the notice for demo data."""
    link: str | None = None
    """The topic's fallback link for when nothing is open, such as the night pharmacy service."""
    done: bool = False
    """The search of this area has ended. A subscription sends more updates when it is changed."""
    interpretation: Interpretation | None = None


class Extract(Body, frozen=True):
    """Extract the records of a page. Without `html` it is fetched from `url`, under the crawler's rules."""

    url: str | None = None
    html: str | None = None
    kind: str = "place"


class Extracted(Body, frozen=True, omit_defaults=True):
    result: ExtractionResult = msgspec.field(name="reading")
    scan: PageScan | None = None
    """Only in a worker's reply to a job with `scan_options`."""


class Pair(Body, frozen=True):
    """An external agent's first message on the embedded server."""

    token: str


class Done(Body, frozen=True):
    """The body of `cancel`, and of an `inform` that has no result."""


class Problem(Body, frozen=True):
    """The body of `refuse`, `failure` and `not-understood`."""

    message: str
    busy: bool = False
    """The same message may succeed later."""


class AgentStatus(msgspec.Struct, frozen=True):
    jid: str
    role: str
    alive: bool
    jobs: int
    """The number of active requests."""
    done: int


class SourceStatus(msgspec.Struct, frozen=True):
    name: str
    problem: str | None = None
    """The error of its last search."""


class WrapperStatus(msgspec.Struct, frozen=True):
    host: str
    template: str
    origin: str
    version: int
    """Counts from 1; earlier versions are kept."""
    pages: int
    ok: bool
    reasons: tuple[str, ...] = ()


class Status(Body, frozen=True):
    agents: tuple[AgentStatus, ...]
    sources: tuple[SourceStatus, ...]
    wrappers: tuple[WrapperStatus, ...]
    records: int
    demo: bool
