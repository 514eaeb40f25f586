"""The result for each site, and its row in the report."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import msgspec

from ...agents.jobs import Collected
from ...extraction.dedup.clustering import cluster_records
from ...extraction.dedup.keys import make_place_key
from ...extraction.records import Row
from ...search.urls import get_host, is_on_hosts
from .site_list import ListedSite

_REPORT_COLUMNS = ("outcome", "places", "pages", "detail", "line")


@dataclass(frozen=True)
class SiteResult:
    site: ListedSite
    collected: Collected
    date: str
    """The day on which it was read, in ISO 8601."""

    @property
    def is_complete(self) -> bool:
        """Only then may a place that was not found be called gone."""
        return self.collected.outcome == "complete"


def remove_duplicate_places(results: Sequence[SiteResult]) -> list[SiteResult]:
    """Two entries may redirect to one host. A shared place goes to one with a path prefix, or else the first."""
    indexes_by_host: defaultdict[str, list[int]] = defaultdict(list)
    for index, result in enumerate(results):
        if result.collected.places:
            indexes_by_host[get_host(result.collected.home)].append(index)
    deduplicated = list(results)
    for indexes in indexes_by_host.values():
        indexes.sort(key=lambda index: not results[index].site.path_prefix)
        for position, index in enumerate(indexes):
            if position and not results[index].site.path_prefix:
                deduplicated[index] = _remove_shared_places(
                    results[index], [deduplicated[other] for other in indexes[:position]]
                )
    return deduplicated


def _remove_shared_places(result: SiteResult, others: Sequence[SiteResult]) -> SiteResult:
    """Remove from `result` the places that one of `others` also has."""
    entries = [(place, owner.site) for owner in (*others, result) for place in owner.collected.places]
    places, sharing_urls = [], dict[str, None]()
    for cluster in cluster_records(entries, lambda entry: make_place_key(entry[0])):
        first_site, last_site = cluster[0][1], cluster[-1][1]
        if first_site is result.site:
            places += [place for place, _ in cluster]
        elif last_site is result.site:
            sharing_urls[first_site.raw_url] = None
    if not sharing_urls:
        return result
    note = f"shares places with {', '.join(sharing_urls)}, listed there"
    detail = "; ".join(filter(None, (result.collected.detail, note)))
    return replace(result, collected=msgspec.structs.replace(result.collected, places=tuple(places), detail=detail))


def get_report_columns(extra_columns: Iterable[str]) -> list[str]:
    return ["site", *map(_rename_extra_column, extra_columns), *_REPORT_COLUMNS]


def is_report_text(text: str) -> bool:
    """Whether `text`, the start of a file, has all the headings of a report."""
    return set(_REPORT_COLUMNS) <= set(re.findall(r"\w+", text))


def build_report_row(result: SiteResult) -> Row:
    site, collected = result.site, result.collected
    values = collected.outcome, len(collected.places), collected.pages, _format_detail(result), site.line
    extra_cells = {_rename_extra_column(name): value for name, value in site.extra_cells.items()}
    return {"site": site.raw_url} | extra_cells | dict(zip(_REPORT_COLUMNS, values, strict=True))


def _format_detail(result: SiteResult) -> str:
    """Mention a redirect to another host: a domain that was sold leads to another firm's places."""
    home, host = result.collected.home, result.site.key.partition("/")[0]
    redirect_note = f"it redirects to {home}" if home and not is_on_hosts(home, frozenset([host])) else ""
    return "; ".join(filter(None, (result.collected.detail, redirect_note)))


def _rename_extra_column(name: str) -> str:
    return f"{name} (input)" if name.casefold() in _REPORT_COLUMNS else name
