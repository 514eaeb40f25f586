"""Which sources are failing. A source fails until it answers again; a reply from a cache does not count."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cachetools import LRUCache

from ...search.finds import CrawlItem, Document, ServiceRecords, SourceDown

_MAX_ERROR_COUNT = 100

type _Key = tuple[str, str]
"""The name of a source, and the URL of one of its sites or "" for the source itself."""


@dataclass
class SourceOutcomes:
    """What one search, started at the Unix time `started_at`, has learned about its sources."""

    started_at: float
    errors: dict[_Key, str] = field(default_factory=dict)
    _fresh_pages: set[_Key] = field(default_factory=set)
    _is_reply_fresh: dict[str, bool] = field(default_factory=dict)

    def add_item(self, item: CrawlItem) -> None:
        match item:
            case SourceDown():
                self.errors[item.source, item.url] = item.message
            case ServiceRecords():
                self._is_reply_fresh[item.source] = self._is_fresh(item)
            case Document() if self._is_fresh(item):
                self._fresh_pages.update([(item.source, item.seed_url), (item.source, "")])

    def add_service_errors(self, messages_by_source: Mapping[str, str]) -> None:
        self.errors.update({(source, ""): message for source, message in messages_by_source.items()})

    def has_recovered(self, key: _Key) -> bool:
        """The pages of the sites that a service's cached reply lists say nothing about the service."""
        source, url = key
        if not url and source in self._is_reply_fresh:
            return self._is_reply_fresh[source]
        return key in self._fresh_pages

    def _is_fresh(self, item: Document | ServiceRecords) -> bool:
        return item.fetched_at is None or item.fetched_at >= self.started_at


class SourceHealth:
    def __init__(self) -> None:
        self._errors: LRUCache[_Key, str] = LRUCache(_MAX_ERROR_COUNT)

    def record_search(self, outcomes: SourceOutcomes) -> None:
        for key in list(filter(outcomes.has_recovered, self._errors)):
            del self._errors[key]
        self._errors.update(outcomes.errors)

    def get_problem(self, source: str) -> str | None:
        """Return the errors of `source` and its sites, or None if it has none."""
        return "; ".join(sorted(self._errors[key] for key in list(self._errors) if key[0] == source)) or None
