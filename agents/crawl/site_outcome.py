"""Classifies how completely a site was crawled, for the report of `mia collect`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...search.finds import Skipped
from ...search.http.errors import describe_error, is_blocked
from ...search.sites import CrawlOutcome
from ..jobs import SiteOutcome

_STOP_REASON_DETAILS = {
    "budget spent": "it has more pages than --pages allows",
    "site limit": "it has more links, or deeper ones, than the crawler follows",
    "out of time": "it took longer than the limit for one site",
}


class CoverageGaps(NamedTuple):
    """The reasons why places may be missing."""

    missed_pages: Sequence[Skipped]
    unrendered_pages: Mapping[str, str]
    """The error message for each URL whose scripts could not be run."""
    missing_list_reason: str | None


def classify_site_outcome(crawl: CrawlOutcome, gaps: CoverageGaps, place_count: int) -> tuple[SiteOutcome, str]:
    """Return the outcome and its explanation. "complete" requires no gaps, since it lets missing places expire."""
    reason = crawl.reason or ""
    if not crawl.page_count:
        detail = _STOP_REASON_DETAILS.get(reason) or describe_error(reason)
        return "blocked" if crawl.status == "blocked" else "failed", detail
    if reason in _STOP_REASON_DETAILS:
        return "cut short", _STOP_REASON_DETAILS[reason]
    if gaps.missed_pages:
        return _classify_missed_pages(gaps.missed_pages, place_count)
    if crawl.has_pending_links:
        return _classify_missed_pages([Skipped("further pages", reason)], place_count)
    if gaps.unrendered_pages:
        url, message = next(iter(gaps.unrendered_pages.items()))
        return "needs scripts", f"{url} is filled by scripts; {message}"
    if gaps.missing_list_reason:
        return "cut short", gaps.missing_list_reason
    if not place_count:
        return "no address", "none of its pages gives a street address of its own"
    return "complete", ""


def _classify_missed_pages(missed_pages: Sequence[Skipped], place_count: int) -> tuple[SiteOutcome, str]:
    first_page = missed_pages[0]
    detail = f"{first_page.url}: {describe_error(first_page.reason)}"
    if len(missed_pages) > 1:
        detail += f" (and {len(missed_pages) - 1:,} more not read)"
    if place_count:
        return "cut short", detail
    return "blocked" if is_blocked(first_page.reason) else "failed", detail
