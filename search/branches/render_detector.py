"""Selects the pages of a site to render, from the results of a crawl without a browser."""

from ...extraction.results import ExtractionResult
from ..page_scan import PageScan
from .link_classifier import LinkCandidate, LinkCategory
from .policy import AllBranches, PageGain


class RenderDetector:
    def __init__(self, policy: AllBranches) -> None:
        self._policy = policy
        self._javascript_only_pages: dict[str, LinkCandidate] = {}
        self._empty_container_pages: dict[str, LinkCandidate] = {}
        self._empty_list_urls: list[str] = []
        self._partial_list_urls: list[str] = []
        self._has_json_places = False

    def record_page(
        self, url: str, candidate: LinkCandidate, scan: PageScan, result: ExtractionResult, gain: PageGain
    ) -> None:
        """Call it for each page of the crawl without a browser."""
        if scan.json_pagination is not None and gain.new_place_count:
            self._has_json_places = True
        features = scan.script_features
        is_classified = candidate.category is not LinkCategory.UNCLASSIFIED
        has_empty_element = features.has_empty_container or (features.has_empty_map and candidate.has_list_keywords)
        if is_classified and features.requires_javascript and not result.records:
            self._javascript_only_pages[url] = candidate
        elif gain.new_place_count > 1:
            if is_classified and features.has_more_button:
                self._partial_list_urls.append(url)
        elif features.has_empty_list and not self._policy.has_branch_list:
            self._empty_list_urls.append(url)
        elif is_classified and has_empty_element and self._lacks_places(candidate):
            self._empty_container_pages[url] = candidate

    def get_candidate_urls(self) -> list[str]:
        """Return the pages whose scripts may load places that the crawl did not find otherwise."""
        if self._has_json_places:
            return []
        urls = [
            url
            for url, candidate in self._javascript_only_pages.items()
            if not candidate.has_new_records or self._lacks_places(candidate)
        ]
        if not self._policy.has_branch_list:
            urls.extend(self._empty_list_urls)
        urls.extend(url for url, candidate in self._empty_container_pages.items() if self._lacks_places(candidate))
        return urls + self._partial_list_urls

    def should_render(self, url: str, candidate: LinkCandidate, scan: PageScan) -> bool:
        """For a page outside `get_candidate_urls`: whether it gave no records and appears to need its scripts."""
        if self._policy.has_new_records(url):
            return False
        features = scan.script_features
        return features.requires_javascript or (candidate.is_branch_page and features.has_empty_container)

    def _lacks_places(self, candidate: LinkCandidate) -> bool:
        expects_list = candidate.has_list_keywords or (candidate.is_branch_page and not candidate.has_new_records)
        return not self._policy.has_branch_list if expects_list else not self._policy.place_count
