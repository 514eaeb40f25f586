"""Reads the unlabelled pages of `mia learn`, `mia suggest` and `mia expand` into memory."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from ...config.errors import MiaError
from ...extraction.page import Page, get_site_host
from ...search.finds import Skipped
from ...search.http.errors import describe_error
from ...search.sources.source_urls import canonicalize_source
from .console import print_message, track_progress
from .page_loader import LoadedPage, PageLoader, create_no_page_error, format_page_name, to_wrapper_page


class NamedPage(NamedTuple):
    name: str
    """The path or URL, as the user would type it."""
    page: Page


def read_pages(loader: PageLoader, names: Sequence[str], max_pages: int) -> list[NamedPage]:
    """Read files, directories, WARC files and URLs. Failures, and pages beyond `max_pages`, are reported."""
    return _collect_pages(loader.load_inputs(names), max_pages, names)


def read_site(loader: PageLoader, source: str, max_pages: int) -> list[NamedPage]:
    """Like `read_pages`, but if `source` is a URL, its site is crawled."""
    start_url = canonicalize_source(source)
    if not get_site_host(start_url):
        return read_pages(loader, [source], max_pages)
    with closing(loader.crawl_site(start_url)) as documents:
        return _collect_pages(documents, max_pages, [source])


def _collect_pages(documents: Iterable[LoadedPage], max_pages: int, names: Sequence[str]) -> list[NamedPage]:
    pages = []
    for document in islice(track_progress(documents, "Pages"), max_pages + 1):
        name = format_page_name(document.url)
        try:
            if isinstance(document, Skipped):
                raise MiaError(describe_error(document.reason))
            pages.append(NamedPage(name, to_wrapper_page(document)))
        except MiaError as error:
            print_message(f"mia: {name}: left out: {error}")
    if not pages:
        raise create_no_page_error(names)
    if len(pages) > max_pages:
        print_message(f"mia: only the first {max_pages:,} pages are read")
    return pages[:max_pages]
