"""The input and output of extraction from one page. Workers keep no state, so both are sent in messages."""

import zlib
from typing import Literal

import msgspec

from .records import Place, Record

EmptyReason = Literal["no address", "unparsed list", "bot wall", "needs scripts"]
CONTENT_UNAVAILABLE_REASONS = ("bot wall", "needs scripts")
"""The reasons which mean that the page itself was not seen."""
SITE_WIDE_PATTERN = "*"
"""The URL pattern of a user's wrapper that is for all of a host's pages."""
ADDRESS_SLOTS = ("address", "street", "po_box")
"""A user's wrapper yields places only if it has one of these slots."""


class SiteWrapper(msgspec.Struct, frozen=True):
    """A wrapper as the store keeps it for a site. Host, template and kind identify it."""

    host: str
    template: str
    """For a learned wrapper, the fingerprint of the markup that it reads; for a user's, its URL pattern."""
    source: str
    """The wrapper's JSON, as in a wrapper file."""
    origin: Literal["user", "learned"] = "learned"
    kind: str = "place"
    follows: int | None = None
    """The checksum of the version from which it was repaired or updated. It replaces no other."""

    @property
    def checksum(self) -> int:
        return zlib.crc32(self.source.encode())


def to_place_slot(name: str) -> str:
    """Return the place field that a user's slot `name` stands for: `Opening hours` is `opening_hours`."""
    return "_".join(name.lower().split())


class SiteVerdict(msgspec.Struct, frozen=True):
    """How one of the site's wrappers did on the page."""

    template: str
    ok: bool
    reasons: tuple[str, ...] = ()
    maybe_elsewhere: bool = False
    """It is for the whole site and found nothing, so its records may just lie on other pages."""
    repaired: bool = False
    """It failed, and the result contains its next version."""


class PageDetails(msgspec.Struct, frozen=True, omit_defaults=True):
    """What relates a page to the other pages of its site, and to its own earlier versions."""

    contacts: Place | None = None
    """The phone, e-mail address and opening hours that belong to no record of the page.
    Its `confidence` ranks the page among those of its site."""
    is_site_page: bool = False
    """The page is about its whole site, as a front, contact or opening hours page is."""
    row_links: dict[str, str] = {}
    """The URL of each list row's own page, by `format_row_key`."""
    is_error_page: bool = False
    """The page stands in for the real one, so a record that it lacks has not been removed."""


def format_row_key(place: Place) -> str:
    return f"{place.name}|{place.street}|{place.postcode or place.city}"


class ExtractionResult(msgspec.Struct, frozen=True):
    records: tuple[Record, ...] = ()
    learned: tuple[SiteWrapper, ...] = ()
    """New, repaired or updated wrappers, to be stored for the site."""
    verdicts: tuple[SiteVerdict, ...] = ()
    why_empty: EmptyReason | None = None
    details: PageDetails = PageDetails()
    """Set only by the agents' workers, for a page with a host."""
