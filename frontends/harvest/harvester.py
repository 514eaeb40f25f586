"""Follows a list through its pages, and joins each row with its detail pages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...config.errors import MiaError
from ...extraction.diagnostics import diagnose_empty_page
from ...extraction.page import Page
from ...extraction.records import Row
from ...extraction.results import CONTENT_UNAVAILABLE_REASONS
from ...extraction.wrappers.dom.program import DomMatch, DomProgram
from ...extraction.wrappers.example import get_values
from ...extraction.wrappers.joins.detail_join import DetailJoin, find_row_link, make_unique_name
from ...extraction.wrappers.wrapper import Wrapper
from ...search.finds import Skipped
from ...search.http.errors import describe_error
from ...search.links.extractor import forbids_following
from ...search.traps import mask_digits
from ...search.urls import canonicalize_url
from ..batch.tasks import apply_wrapper
from ..io.page_loader import LoadedPage
from .next_page import PageLink, find_next_pages, select_urls

MAX_NEXT_LINKS_TRIED = 4


@dataclass(frozen=True)
class HarvestPlan:
    wrapper: Wrapper
    joins: Sequence[DetailJoin]
    next_selector: str | None
    """Selects the link to the next page. None: detect it."""
    max_pages: int
    check: bool

    @property
    def columns(self) -> list[str]:
        """The last column holds the URL of the list page."""
        slots = [*self.wrapper.slots, *(name for join in self.joins for name in join.columns.values())]
        return [*slots, make_unique_name("page", slots, "_")]


class _PageResult(NamedTuple):
    page: Page | None
    rows: list[Row]
    failure: str | None = None


class _ListPage(NamedTuple):
    page: Page
    rows: list[Row]
    number: int | None


class Harvester:
    """One sequential harvest. `fetch_urls` yields the pages in order; `report_problem` receives one-line messages."""

    def __init__(
        self,
        plan: HarvestPlan,
        fetch_urls: Callable[[Sequence[str]], Iterable[LoadedPage]],
        report_problem: Callable[[str], None],
    ) -> None:
        self._plan, self._fetch_urls, self._report_problem = plan, fetch_urls, report_problem
        self._visited_urls: set[str] = set()
        self._row_list_hashes: set[int] = set()
        self._detail_records: dict[tuple[int, str], list[Row]] = {}
        """Keyed by join index and URL."""
        self.list_page_count = self.detail_page_count = self.failure_count = 0

    def iter_rows(self, start_url: str) -> Iterator[Row]:
        program, page_column = self._plan.wrapper.program, self._plan.columns[-1]
        candidates = [PageLink(start_url, None)]
        while list_page := self._fetch_next_list_page(candidates):
            page = list_page.page
            self.list_page_count += 1
            matches = program.matches(page) if isinstance(program, DomProgram) else []
            for row in self._join_details(page, list_page.rows, matches):
                yield row | {page_column: page.url}
            links = self._find_next_links(page, list_page.number, matches)
            candidates = [link for link in links if link.url not in self._visited_urls]
            if candidates and self.list_page_count == self._plan.max_pages:
                self._report_problem(f"stopped by --max-pages; the list goes on at {candidates[0].url}")
                return

    def _fetch_next_list_page(self, candidates: Sequence[PageLink]) -> _ListPage | None:
        """Return the first candidate whose rows no earlier page had. If there is none, report the first failure."""
        failures: dict[str, _PageResult] = {}
        for url, number in candidates[:MAX_NEXT_LINKS_TRIED]:
            [document] = self._fetch_urls([url])
            result = self._extract_rows(self._plan.wrapper, document)
            self._visited_urls.update([url, document.url])
            if result.failure or not (result.rows or self.list_page_count):
                failures[url] = result
            rows_hash = hash(repr(result.rows))
            if result.page and result.rows and rows_hash not in self._row_list_hashes:
                self._row_list_hashes.add(rows_hash)
                for failed_url, failed in failures.items():  # an unrelated "next", as in a slide show, is no failure
                    if failed.page is None or mask_digits(failed_url) == mask_digits(url):
                        self._report_failure(failed_url, failed.failure)
                return _ListPage(result.page, [] if result.failure else result.rows, number)
        if failures:
            first_url = next(iter(failures))
            self._report_failure(first_url, failures[first_url].failure)
        return None

    def _report_failure(self, url: str | None, reason: str | None) -> None:
        self.failure_count += 1
        self._report_problem(f"{url}: {reason or 'no match for the wrapper'}")

    def _extract_rows(self, wrapper: Wrapper, document: LoadedPage) -> _PageResult:
        if isinstance(document, Skipped):
            return _PageResult(None, [], describe_error(document.reason))
        try:
            page = document.to_page()
            rows, failure, warning = apply_wrapper(wrapper, page, self._plan.check)
        except MiaError as error:
            return _PageResult(None, [], str(error))
        if warning:
            self._report_problem(f"{document.url}: {warning}")
        if not rows and (reason := diagnose_empty_page(page)) in CONTENT_UNAVAILABLE_REASONS:
            return _PageResult(page, [], describe_error(reason) if reason == "bot wall" else "it needs scripts")
        return _PageResult(page, rows, failure)

    def _find_next_links(self, page: Page, number: int | None, matches: Sequence[DomMatch]) -> list[PageLink]:
        if self._plan.next_selector:
            links = [PageLink(url, None) for url in select_urls(page, self._plan.next_selector)]
            if not links and self.list_page_count == 1:
                self._report_problem(f"--next finds no link on {page.url}")
            return links
        if forbids_following(page):
            self._report_problem(
                f"{page.url} asks robots not to follow its links; further pages are read only with --next"
            )
            return []
        return find_next_pages(page, number, _get_row_urls(page, matches))

    def _join_details(self, page: Page, rows: list[Row], matches: Sequence[DomMatch]) -> list[Row]:
        has_row_links = bool(matches and self._plan.joins)
        linked_rows = [
            (row, find_row_link(matches[index], page) if has_row_links else None) for index, row in enumerate(rows)
        ]
        for join_index, join in enumerate(self._plan.joins):
            url_lists = [_resolve_urls(row.get(join.link) if join.link else link, page) for row, link in linked_rows]
            if linked_rows and not any(url_lists):
                location = f" in {join.link}" if join.link else ""
                self._report_failure(page.url, f"no row has a link{location} to follow")
            self._fetch_details(join_index, [url for urls in url_lists for url in urls])
            joined_rows = []
            for (row, link), urls in zip(linked_rows, url_lists, strict=True):
                details = [record for url in urls for record in self._detail_records[join_index, url]]
                joined_rows += [(joined_row, link) for joined_row in join.join_rows(row, details)]
            linked_rows = joined_rows
        return [row for row, _ in linked_rows]

    def _fetch_details(self, join_index: int, urls: Sequence[str]) -> None:
        new_urls = [url for url in dict.fromkeys(urls) if (join_index, url) not in self._detail_records]
        for url, document in zip(new_urls, self._fetch_urls(new_urls), strict=True):
            result = self._extract_rows(self._plan.joins[join_index].wrapper, document)
            self._detail_records[join_index, url] = [] if result.failure else result.rows
            if result.failure:
                self._report_failure(url, result.failure)
            else:
                self.detail_page_count += 1


def _get_row_urls(page: Page, matches: Sequence[DomMatch]) -> set[str]:
    """Return the URLs of the links inside the rows. A single match may include the pager, so it gives none."""
    if len(matches) < 2:
        return set()
    anchors = (anchor for match in matches for container in match.containers[:1] for anchor in container.iter("a"))
    return {url for anchor in anchors if (url := canonicalize_url(page.resolve_url(anchor.get("href", ""))))}


def _resolve_urls(slot_value: object, page: Page) -> list[str]:
    """Return the URLs in `slot_value`. Plain text, such as a title, is not taken for a relative URL."""
    values = get_values(slot_value) if isinstance(slot_value, str | list) else []
    urls = (page.resolve_url(value) for value in map(str, values) if value.startswith(("http", "/", "?", ".")))
    return list(filter(None, map(canonicalize_url, urls)))
