"""Loads the pages that the user names: files, directories, WARC files, URLs and standard input."""

import os
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import batched, groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec

from ...config import limits
from ...config.errors import UsageError
from ...extraction.page import Page, get_site_host
from ...search.finds import Document, Skipped
from ...search.sources.local_files import read_local_documents
from ...search.sources.source_urls import canonicalize_source, get_source_path

if TYPE_CHECKING:
    from .url_fetcher import UrlFetcher

STANDARD_INPUT = "-"
TEXT_SUFFIXES = (".txt", ".text", ".eml", ".log")

_FETCH_BATCH_SIZE = 16

type LoadedPage = Document | Skipped
type InputEntry = LoadedPage | str
"""A local page, or a URL that has not been fetched."""


class PageLoader:
    """A context manager; use one for the whole command. The HTTP client is started by the first URL."""

    def __init__(self, config: Path | None = None) -> None:
        self._config = config

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        if "_fetcher" in vars(self):
            self._fetcher.close()

    def load_inputs(self, names: Sequence[str]) -> Iterator[LoadedPage]:
        return (page for _, page in self.load_entries(list_inputs(names)))

    def load_entries(self, entries: Iterable[InputEntry]) -> Iterator[tuple[InputEntry, LoadedPage]]:
        """Yield each entry with its page, in order. Consecutive URLs are fetched concurrently."""
        for is_url, group in groupby(entries, lambda entry: isinstance(entry, str)):
            if is_url:
                urls = list(map(str, group))
                yield from zip(urls, self.fetch_urls(urls), strict=True)
            else:
                yield from ((entry, entry) for entry in group if not isinstance(entry, str))

    def fetch_urls(self, urls: Iterable[str], start_url: str | None = None) -> Iterator[LoadedPage]:
        """Pass `start_url` if `urls` are links from that site: only its origin may then be a private address."""
        for batch in batched(urls, _FETCH_BATCH_SIZE, strict=False):
            yield from self._fetcher.fetch_urls(batch, start_url)

    def crawl_site(self, start_url: str) -> Generator[LoadedPage]:
        """Yield the site's pages breadth first, with the next pages of a list first. Close it to stop the crawl."""
        return self._fetcher.crawl_site(start_url)

    @cached_property
    def _fetcher(self) -> UrlFetcher:
        from .url_fetcher import UrlFetcher  # keeps aiohttp out of runs on local files

        return UrlFetcher(self._config)


def list_inputs(
    names: Sequence[str], page_url: str | None = None, output_path: Path | None = None
) -> Iterator[InputEntry]:
    """Validate `names` at once, and read them lazily.

    `page_url` replaces the URL of a single local page. `output_path` is skipped if it is in an input directory.
    """
    sources = dict.fromkeys(name if name == STANDARD_INPUT else canonicalize_source(name) for name in names)
    output_url = output_path.resolve().as_uri() if output_path else None
    all_entries = (entry for source in sources for entry in _read_source(source))
    entries = (entry for entry in all_entries if isinstance(entry, str) or entry.url != output_url)
    return iter([_assign_page_url(entries, page_url)]) if page_url else entries


def expand_text_directories(names: Sequence[str]) -> list[str]:
    """Replace each directory in `names` with its text files, which `list_inputs` would skip."""
    expanded_names = []
    for name in names:
        paths = Path(name).rglob("*") if os.path.isdir(name) else ()  # noqa: PTH112 - Path's raises for a long URL
        text_files = sorted(str(path) for path in paths if path.suffix.lower() in TEXT_SUFFIXES)
        expanded_names.extend(text_files or [name])
    return expanded_names


def to_wrapper_page(document: Document) -> Page:
    """A local file gets no URL, so that its relative links do not resolve to other local files."""
    return Page(document.body, document.url if get_site_host(document.url) else None, document.content_type)


def format_page_name(url: str) -> str:
    """Return `url` as the user would type it; a local page gives its path."""
    path = get_source_path(url)
    if path is None:
        return url or "standard input"
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def create_no_page_error(names: Sequence[str]) -> UsageError:
    return UsageError(f"there is no page in {', '.join(names)}")


def _read_source(source: str) -> Iterator[InputEntry]:
    if source == STANDARD_INPUT:
        yield Document("", sys.stdin.buffer.read(limits.MAX_PAGE_BYTES + 1))
    elif path := get_source_path(source):
        yield from read_local_documents(path)
    else:
        yield source


def _assign_page_url(entries: Iterator[InputEntry], page_url: str) -> LoadedPage:
    if not get_site_host(page_url):
        raise UsageError(f"--url takes a URL that starts with http:// or https://, not {page_url}")
    match list(islice(entries, 2)):
        case [Document() as document]:
            return msgspec.structs.replace(document, url=page_url)
        case [Skipped() as skipped]:
            return skipped
    raise UsageError("--url sets the URL of one saved page; give exactly one file, or -")
