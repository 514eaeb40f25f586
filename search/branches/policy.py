"""The policy that follows all of a site's branch, contact and imprint pages, and samples the other pages.

The records of each page steer the crawl, as the classifier does in Chakrabarti, van den Berg and Dom (1999).
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple, Protocol

from ..finds import Document, Skipped
from ..frontier import FrontierEntry
from ..http.errors import is_transient_error
from ..links.extractor import Link
from ..links.keywords import has_only_keywords, normalize_link_text
from ..page_scan import PageScan, PageScanner, ScanOptions
from ..policies import SEED_RANK, Policy
from ..urls import get_host, is_on_hosts
from .data_links import JsonPagination, infer_next_page_link
from .link_classifier import LinkCandidate, LinkCategory, UrlGroup, classify_link, is_town_name

# The number of consecutive pages without new records after which a URL group is abandoned.
_MAX_CONSECUTIVE_EMPTY_PAGES = {
    LinkCategory.ADDRESS: 12,
    LinkCategory.BRANCHES: 60,
    LinkCategory.BRANCH_DESCENDANT: 20,
    LinkCategory.SITEMAP: 50,
    LinkCategory.UNCLASSIFIED: 4,
}
_MAX_EMPTY_PAGES_AFTER_RECORDS = 60
_MAX_EMPTY_TOP_LEVEL_PAGES = 15  # for unclassified top-level links, after one of them gave records
_MAX_EMPTY_NEXT_PAGES = 12

# The number of unclassified links that are sampled, by what the site has given so far.
_MAX_SAMPLES_WITHOUT_PLACES = 30
_MAX_SAMPLES_WITHOUT_LIST = 15
_MAX_SAMPLES_WITH_LIST = 5

_MIN_TOWN_LINK_COUNT = 3
_DEPTH_BONUS = 8.0  # depth first from a region to a branch, so that its URL group is evaluated early
_MAX_BONUS_DEPTH = 8


class PageGain(NamedTuple):
    """What a page added to the site's places."""

    new_place_count: int
    has_new_details: bool = False
    """It is the first detail page of a place known from a list, or the first list with a known place."""


class PageProcessor(Protocol):
    async def render_document(
        self, document: Document, candidate: LinkCandidate, scan_options: ScanOptions
    ) -> Document:
        """Return `document`, rendered if it needs its scripts."""

    async def process_page(
        self, document: Document, candidate: LinkCandidate, scan_options: ScanOptions
    ) -> tuple[PageGain, PageScan]:
        """Extract the places of `document` and scan it. Raise PageError if it cannot be parsed."""


class AllBranches(Policy):
    """Holds the state of one crawl of one site."""

    def __init__(self, processor: PageProcessor, path_prefix: str = "", known_urls: Collection[str] = ()) -> None:
        """Only URLs under `path_prefix` are followed. Links to `known_urls`, which had places before, always are."""
        self._processor = processor
        self._path_prefix = path_prefix.partition("://")[2]
        self._known_urls = known_urls
        self._seed_candidate = LinkCandidate(LinkCategory.ADDRESS, SEED_RANK, UrlGroup(LinkCategory.ADDRESS))
        self._candidates: dict[str, LinkCandidate] = {}
        self._consecutive_empty_counts = Counter[UrlGroup]()
        self._productive_groups: set[UrlGroup] = set()
        self._has_town_links = False
        """Of the page whose links are being ranked."""
        self._external_list_url: str | None = None
        self._list_has_form: dict[str, bool] = {}
        """For each page that is linked as the list of branches, whether it has a location field."""
        self._unclassified_fetch_count = 0
        self._unclassified_place_count = 0
        self._branch_place_count = 0
        self.place_count = 0

    @property
    def has_branch_list(self) -> bool:
        """Whether branch pages have given more than one place."""
        return self._branch_place_count > 1

    def has_new_records(self, url: str) -> bool:
        """Whether the page at `url`, or one reached through it, had new records."""
        return url in self._candidates and self._candidates[url].has_new_records

    def may_hide_places(self, skipped: Skipped) -> bool:
        """Whether `skipped` may have had places. A dead link had none, unless it led to the list."""
        candidate = self._get_candidate(skipped.url)
        if skipped.reason == "duplicate":
            return False
        if candidate.kind == "data" and candidate.parent:  # the URL is only a guess
            may_be_list = candidate.parent.is_list and not self.has_branch_list and not skipped.gone
            return may_be_list or (candidate.parent.is_branch_page and is_transient_error(skipped.reason))
        if candidate.is_prominent and skipped.reason.startswith("HTTP") and not self._has_branches:
            return True  # it may be the list, whatever its text
        if skipped.gone or skipped.reason in ("not a page", "other site"):
            return candidate.continues_list or (
                candidate.is_list and candidate.kind != "next" and not self._has_branches
            )
        return (
            skipped.url in self._known_urls
            or candidate.category is not LinkCategory.UNCLASSIFIED
            or candidate.url_group in self._productive_groups
        )

    def explain_missing_list(self) -> str | None:
        """Return a clause for the user if the site links to a list of branches and none was extracted."""
        if self._has_branches:
            return None
        for url, has_form in self._list_has_form.items():
            if has_form:
                return f"{url} shows its branches only to those who fill in a form"
        if self._external_list_url:
            return f"its list of branches is on another site; add {self._external_list_url} to your sites"
        if self._list_has_form and self.place_count == 1 and not self._branch_place_count:
            return f"no branch could be read on {next(iter(self._list_has_form))}"
        return None

    async def render_document(self, document: Document, entry: FrontierEntry) -> Document:
        candidate = self._get_candidate(entry.link.url)
        return await self._processor.render_document(document, candidate, self._get_scan_options(entry))

    async def scan_document(self, document: Document, entry: FrontierEntry, scanner: PageScanner) -> PageScan:
        """The processor replaces `scanner`, since the policy also needs the page's places."""
        candidate = self._candidates[document.url] = self._get_candidate(entry.link.url)
        gain, scan = await self._processor.process_page(document, candidate, self._get_scan_options(entry))
        is_unclassified = candidate.category is LinkCategory.UNCLASSIFIED
        candidate.new_place_count = gain.new_place_count
        self.place_count += gain.new_place_count
        if candidate.is_branch_page:
            self._branch_place_count += gain.new_place_count
        elif is_unclassified:
            self._unclassified_place_count += gain.new_place_count
        if gain.new_place_count or (gain.has_new_details and not is_unclassified):
            self._mark_productive(candidate)
        return scan

    def select_links(
        self, document: Document, scan: PageScan, entry: FrontierEntry, is_new_url: Callable[[str], bool]
    ) -> Iterable[Link]:
        candidate = self._candidates[document.url]
        if scan.json_pagination is not None:
            return _select_json_links(document.url, scan.links, scan.json_pagination, candidate)
        if scan.forbids_following:
            return ()
        self._has_town_links = sum(map(is_town_name, {link.text for link in scan.links})) >= _MIN_TOWN_LINK_COUNT
        self._external_list_url = self._external_list_url or _find_external_list(scan.links, document.url)
        if candidate.has_list_keywords:
            self._list_has_form[document.url] = scan.has_location_field
        has_unfilled_list = scan.script_features.has_empty_list and not self.has_branch_list
        if candidate.is_list or len(scan.links) < 2 or has_unfilled_list:
            return scan.links + scan.all_data_links
        return scan.links + scan.branch_data_links

    def rank(self, link: Link, parent: FrontierEntry) -> float | None:
        if link.kind != "sitemap" and not self._is_under_prefix(link.url):
            return None
        candidate = classify_link(link, self._get_candidate(parent.link.url), self._has_town_links)
        if candidate is None:
            return None
        previous = self._candidates.get(link.url)
        if previous is None or candidate.rank > previous.rank:
            self._candidates[link.url] = candidate
        if candidate.category in (LinkCategory.BRANCHES, LinkCategory.BRANCH_DESCENDANT):
            return candidate.rank + _DEPTH_BONUS * min(parent.depth, _MAX_BONUS_DEPTH)
        if parent.depth > 0 and link.url.startswith(parent.link.url.rstrip("/") + "/"):
            return candidate.rank + _DEPTH_BONUS
        return candidate.rank

    def should_fetch(self, entry: FrontierEntry) -> bool:
        """A page counts as empty until it gives records, so dead links and duplicates count toward the limits."""
        candidate = self._get_candidate(entry.link.url)
        if entry.link.url not in self._known_urls and not self._is_within_empty_limit(candidate):
            return False
        self._consecutive_empty_counts[candidate.url_group] += 1
        if candidate.category is LinkCategory.UNCLASSIFIED and candidate.url_group not in self._productive_groups:
            self._unclassified_fetch_count += 1
        return True

    @property
    def _has_branches(self) -> bool:
        return self._branch_place_count + self._unclassified_place_count > 1

    def _get_candidate(self, url: str) -> LinkCandidate:
        return self._candidates.get(url, self._seed_candidate)

    def _get_scan_options(self, entry: FrontierEntry) -> ScanOptions:
        is_list = self._get_candidate(entry.link.url).is_list
        return ScanOptions(score_positions=entry.depth == 0, find_branches=True, submit_forms=is_list)

    def _is_within_empty_limit(self, candidate: LinkCandidate) -> bool:
        group = candidate.url_group
        empty_count = self._consecutive_empty_counts[group]
        is_unclassified = candidate.category is LinkCategory.UNCLASSIFIED
        if group.is_next:
            return empty_count < _MAX_EMPTY_NEXT_PAGES
        if group in self._productive_groups and candidate.category is not LinkCategory.ADDRESS:
            if is_unclassified and not group.path_prefix:
                return empty_count < _MAX_EMPTY_TOP_LEVEL_PAGES
            return empty_count < _MAX_EMPTY_PAGES_AFTER_RECORDS
        is_within_limit = empty_count < _MAX_CONSECUTIVE_EMPTY_PAGES[candidate.category]
        if not is_unclassified:
            return is_within_limit
        return (is_within_limit or not group.path_prefix) and self._unclassified_fetch_count < self._get_max_samples()

    def _get_max_samples(self) -> int:
        if self.has_branch_list:
            return _MAX_SAMPLES_WITH_LIST
        return _MAX_SAMPLES_WITHOUT_LIST if self.place_count else _MAX_SAMPLES_WITHOUT_PLACES

    def _mark_productive(self, candidate: LinkCandidate | None) -> None:
        """Mark `candidate` and its ancestors, and reset the empty counts of their URL groups."""
        while candidate is not None:
            group = candidate.url_group
            candidate.has_new_records = True
            self._consecutive_empty_counts[group] = 0
            self._productive_groups.add(group)
            if candidate.is_branch_page and (group.path_prefix or candidate.category is LinkCategory.BRANCH_DESCENDANT):
                self._productive_groups.add(group.as_unclassified)
            candidate = candidate.parent

    def _is_under_prefix(self, url: str) -> bool:
        host_and_path = url.partition("://")[2].partition("?")[0].removeprefix("www.")
        return f"{host_and_path}/".startswith(self._path_prefix)


def _select_json_links(
    url: str, links: Sequence[Link], pagination: JsonPagination, candidate: LinkCandidate
) -> Sequence[Link]:
    """Follow a JSON response only if it had new records. Infer its next page if it links to none."""
    if not candidate.has_new_records:
        return ()
    if any(link.kind == "next" for link in links):
        return links
    next_link = infer_next_page_link(url, pagination, candidate.new_place_count)
    return [*links, next_link] if next_link else links


def _find_external_list(links: Iterable[Link], page_url: str) -> str | None:
    """Return the first link to another site whose text names the list of branches."""
    hosts = frozenset([get_host(page_url)])
    for link in links:
        has_list_keywords = link.text and has_only_keywords("own_branches", normalize_link_text(link.text))
        if has_list_keywords and "maps" not in link.url and not is_on_hosts(link.url, hosts):
            return link.url
    return None
