"""The results of a store query."""

import msgspec

from ..extraction.records import Record, Row


class Observation(msgspec.Struct, frozen=True):
    url: str
    seen: float
    """When the page's server last confirmed the record, in seconds since the epoch."""
    source: str = ""
    """The source that last led to the page."""


class Hit(msgspec.Struct, frozen=True):
    id: str
    """Stable for as long as the record is stored."""
    record: Record
    distance_km: float
    bearing: float
    sources: tuple[Observation, ...]
    """The latest first. Pages that only add contact details follow those that state the record itself."""
    field_sources: dict[str, str] = {}
    """The source URL of each contact field that does not come from `record.place.url`."""

    def to_row(self) -> Row:
        """Return the flat output row."""
        return self.record.to_row() | {"distance_km": self.distance_km, "id": self.id}


class SourcePage(msgspec.Struct, frozen=True):
    """A stored page that states a record, and one source that has led to it."""

    url: str
    source: str
    seed_url: str
    """The start URL of the crawl that found the page. Empty if there was none, or it is unknown."""
    map_record: Record | None = None
    """Set if `url` is an OpenStreetMap entry, which only a reply of its service can confirm."""
