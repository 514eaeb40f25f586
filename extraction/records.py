"""What extraction returns."""

from typing import Any, Literal

import msgspec

from ..knowledge.geo import Precision
from .hours.osm_syntax import is_valid_hours, repair_hours, unquote_comment

Role = Literal["location", "registered_office", "third_party"]
Method = Literal["wrapper", "structured", "pattern", "learned", "osm"]
Row = dict[str, Any]

LOCATION_FIELDS = ("street", "unit", "postcode", "city", "region", "country", "lat", "lon", "precision")
"""The fields of a place that say where a record of another kind is."""


class Place(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, repr_omit_defaults=True):
    """A field is None where it is unknown. `street` and `phone` are as printed; `country` is an ISO 3166 code."""

    name: str | None = None
    street: str | None = None
    unit: str | None = None
    po_box: str | None = None
    postcode: str | None = None
    city: str | None = None
    region: str | None = None
    country: str | None = None
    phone: str | None = None
    phone_e164: str | None = None
    email: str | None = None
    website: str | None = None
    opening_hours: str | None = None
    """Valid OpenStreetMap syntax. Any other value that is passed is repaired or moved to `opening_hours_text`."""
    opening_hours_text: str | None = None
    """The hours as printed, whether or not they were parsed."""
    lat: float | None = None
    lon: float | None = None
    precision: Precision | None = None
    role: Role | None = None
    confidence: float | None = None
    method: Method | None = None
    url: str | None = None

    def __post_init__(self) -> None:
        """Also runs on decoding, which upgrades the records that 0.1.0 stored."""
        value = self.opening_hours
        if value is None or is_valid_hours(value):
            return
        msgspec.structs.force_setattr(self, "opening_hours", repair_hours(value))
        if self.opening_hours is None and self.opening_hours_text is None:
            msgspec.structs.force_setattr(self, "opening_hours_text", unquote_comment(value) or None)


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """A record of any kind, as messages and the store carry it."""

    place: Place
    """Where it is and which page it came from. For the kind `place`, the whole record."""
    kind: str = "place"
    slots: Row = {}
    """What another kind adds: an event's title and start, a timetable's departures."""
    context: str = ""
    """The words that say what it is, by which topics are matched: its own row in a list, its site's title."""

    def to_row(self) -> Row:
        """One flat object, as users get it. A slot hides the place's field of the same name."""
        return self.slots | msgspec.structs.asdict(self.place) | self.slots
