"""Everything that crawl policies need from a page's markup, as plain data.

The agents compute a scan in the worker process that extracts the page's records, so the crawler never parses HTML.
"""

from collections.abc import Awaitable, Callable

import msgspec

from ..extraction.page import Page
from .branches.data_links import (
    JsonPagination,
    extract_json_links,
    extract_option_links,
    extract_script_links,
    read_json_pagination,
)
from .branches.script_features import ScriptFeatures, extract_script_features, has_location_field
from .finds import Document
from .links.extractor import Link, extract_feed_links, extract_links, forbids_following


class ScanOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    score_positions: bool = False
    """Compute `Link.position_score`."""
    find_branches: bool = False
    """Also scan JSON, scripts and drop-down lists, and compute the features that `AllBranches` needs."""
    submit_forms: bool = False
    """With `find_branches`, add a link for each region that a GET form offers."""
    find_feeds: bool = False
    """Also list the links to iCalendar feeds."""


class PageScan(msgspec.Struct, frozen=True, omit_defaults=True):
    """The fields after `links` are set only with `ScanOptions.find_branches`."""

    links: tuple[Link, ...] = ()
    forbids_following: bool = False
    json_pagination: JsonPagination | None = None
    """None unless the page is JSON."""
    branch_data_links: tuple[Link, ...] = ()
    """The JSON URLs in scripts and attributes that have a branch keyword."""
    all_data_links: tuple[Link, ...] = ()
    """Those, and any other JSON URL that may be a list."""
    has_location_field: bool = False
    script_features: ScriptFeatures = ScriptFeatures()


type PageScanner = Callable[[Document, ScanOptions], Awaitable[PageScan]]
"""Runs `scan_page` outside the event loop. Raises PageError if the document cannot be parsed."""


def scan_page(page: Page, options: ScanOptions) -> PageScan:
    if not options.find_branches:
        feed_links = extract_feed_links(page) if options.find_feeds else ()
        return PageScan((*feed_links, *extract_links(page, options.score_positions)))
    if page.is_json:
        return PageScan(tuple(extract_json_links(page)), json_pagination=read_json_pagination(page))
    script_features = extract_script_features(page)
    if forbids_following(page):
        return PageScan(forbids_following=True, script_features=script_features)
    branch_data_links, all_data_links = extract_script_links(page)
    return PageScan(
        links=(*extract_links(page, options.score_positions), *extract_option_links(page, options.submit_forms)),
        branch_data_links=branch_data_links,
        all_data_links=all_data_links,
        has_location_field=has_location_field(page),
        script_features=script_features,
    )
