"""Crawl policies: which links a crawl follows, and in which order."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from math import log2
from urllib.parse import unquote

from msgspec.structs import replace

from ..extraction.kinds.registry import get_kind
from ..knowledge.geo import Area
from ..knowledge.topics import Topic, matches_link_text
from .finds import Document
from .frontier import FrontierEntry
from .links.extractor import Link
from .links.keywords import (
    find_best_keyword,
    get_group_rank,
    has_keyword,
    is_action_link,
    normalize_link_text,
    score_keywords,
)
from .page_scan import PageScan, PageScanner, ScanOptions

SEED_RANK = 80.0
"""The rank of a site's first page. A contact page ranks higher, so that started sites finish before others start."""
MIN_PROMISING_RANK = 30.0
"""Links of at least this rank have some evidence of leading to an address."""

_FRAME_RANK = 75.0
_NEXT_PAGE_RANK = 55.0
_PAGE_NUMBER_RANK = 40.0  # a bare number may also be a comment count
_SITEMAP_RANK = 34.0
_INFORMATIVE_SITEMAP_RANK = 75.0  # robots.txt lists it, and the site's URLs contain words
_DEFAULT_RANK = 10.0
_TOWN_BONUS = 60.0
_TOPIC_BONUS = 15.0
_RECORD_TOPIC_BONUS = 110.0
_PARENT_RANK_WEIGHT = 0.2
_POSITION_WEIGHT = 5.0
_PATH_DEPTH_WEIGHT = -3.0
_DIGIT_WEIGHT = -3.0
_SHARED_KEYWORD_PENALTY = 2.0
_MAX_SHARED_KEYWORD_COUNT = 8
_RANK_PER_LEVEL = 1000.0  # larger than any penalty of the frontier, which therefore orders only within a level
_ADDRESS = re.compile(r"\d.*, ?([A-Z]{2} \d{5}\b|\d{5} [A-ZÄÖÜ])")
_TOWN_NAME_SUFFIX = re.compile(r" (am|an der|im|in|ob der|bei|upon) .*| city$")  # links say "Frankfurt"


class Policy(ABC):
    """A subclass implements `rank`. `select_links` and `rank` run in a thread, and must not wait for the event loop."""

    allows_prefetch = False
    """URLs may be chosen before the current page is scanned, and without `should_fetch` and `render_document`."""

    async def render_document(self, document: Document, entry: FrontierEntry) -> Document:
        """Return the document to process in place of the fetched one, such as after running its scripts."""
        return document

    async def scan_document(self, document: Document, entry: FrontierEntry, scanner: PageScanner) -> PageScan:
        """Called once for each new page, before its links are ranked."""
        return await scanner(document, ScanOptions())

    def select_links(
        self, document: Document, scan: PageScan, entry: FrontierEntry, is_new_url: Callable[[str], bool]
    ) -> Iterable[Link]:
        """Return the links to rank. The crawl ignores those for which `is_new_url` is false."""
        return scan.links

    @abstractmethod
    def rank(self, link: Link, parent: FrontierEntry) -> float | None:
        """Return the priority of `link`, highest first, or None to skip it. `parent` is the page that contains it."""

    def should_fetch(self, entry: FrontierEntry) -> bool:
        """Called when `entry` is next, so that pages processed since it was ranked can rule it out."""
        return True


class BreadthFirst(Policy):
    """Follows pagination first, then the other links by depth. Ignores sitemaps."""

    def rank(self, link: Link, parent: FrontierEntry) -> float | None:
        if link.kind == "sitemap":
            return None
        return 0.0 if link.kind == "next" else -_RANK_PER_LEVEL * (parent.depth + 1)


class AddressesFirst(Policy):
    """Prefers contact, branch and imprint pages, pagination, sitemaps, and links that name the user's town."""

    allows_prefetch = True
    topic_bonus = _TOPIC_BONUS

    def __init__(
        self, town: str | None = None, is_on_topic: Callable[[str], bool] | None = None, min_rank: float | None = None
    ) -> None:
        """Links that rank below `min_rank` are not followed."""
        self._town = f" {_TOWN_NAME_SUFFIX.sub('', normalize_link_text(town))} " if town else None
        self._is_on_topic = is_on_topic
        self._min_rank = min_rank

    async def scan_document(self, document: Document, entry: FrontierEntry, scanner: PageScanner) -> PageScan:
        return await scanner(document, ScanOptions(score_positions=entry.depth == 0))

    def select_links(
        self, document: Document, scan: PageScan, entry: FrontierEntry, is_new_url: Callable[[str], bool]
    ) -> Iterable[Link]:
        """Penalise a keyword that many links of the page share. A repeated link counts with its best position."""
        new_urls = set(filter(is_new_url, {link.url for link in scan.links}))
        links = [link for link in scan.links if link.url in new_urls]
        text_by_url = {link.url: link.text for link in links}
        keyword_by_url = {url: find_best_keyword(normalize_link_text(text)) for url, text in text_by_url.items()}
        keyword_counts = Counter(filter(None, keyword_by_url.values()))
        if entry.depth == 0:
            links.sort(key=lambda link: -link.position_score)
        for link in links:
            shared_count = min(keyword_counts[keyword_by_url[link.url]], _MAX_SHARED_KEYWORD_COUNT)
            if shared_count > 1:
                yield replace(link, position_score=link.position_score - _SHARED_KEYWORD_PENALTY * log2(shared_count))
            else:
                yield link

    def rank(self, link: Link, parent: FrontierEntry) -> float | None:
        text = normalize_link_text(link.text)
        path = normalize_link_text(unquote(link.url.split("/", 3)[3]))
        if is_action_link(text, link.url):
            return None
        rank = self._compute_base_rank(link, parent, text, path) + _score_off_topic_words(text, path) - parent.depth
        if self._town and (self._town in f" {text} " or self._town in f" {path} "):
            rank += _TOWN_BONUS
        if self._is_on_topic and self._is_on_topic(link.text or path):
            rank += self.topic_bonus
        return None if self._min_rank is not None and rank < self._min_rank else rank

    def _compute_base_rank(self, link: Link, parent: FrontierEntry, text: str, path: str) -> float:
        if link.kind == "frame":
            return _FRAME_RANK
        if link.kind == "next":
            max_rank = _PAGE_NUMBER_RANK if link.text[-1:].isdigit() else _NEXT_PAGE_RANK
            return max(_DEFAULT_RANK, min(max_rank, parent.rank))
        last_segment = path
        if link.url.count("/") > 3:
            last_segment = normalize_link_text(unquote(link.url.rstrip("/").rpartition("/")[2]))
        keyword_score = max(score_keywords(text), 0.9 * score_keywords(last_segment), _score_path_prefix(link.url))
        if link.kind == "sitemap":
            return max(_INFORMATIVE_SITEMAP_RANK if link.position_score else _SITEMAP_RANK, keyword_score)
        if _ADDRESS.search(link.text):
            return get_group_rank("contact")
        rank = max(keyword_score, _DEFAULT_RANK - text.count(" "))
        rank += _POSITION_WEIGHT * link.position_score + _score_url_structure(link.url)
        if parent.depth > 0 and parent.link.kind != "sitemap":
            rank += _PARENT_RANK_WEIGHT * min(max(parent.rank, 0), 100)
        return rank


class RecordsFirst(AddressesFirst):
    """For kinds other than places: links that match the topic rank above contact pages."""

    topic_bonus = _RECORD_TOPIC_BONUS


class EventsFirst(RecordsFirst):
    """Also follows the links to iCalendar feeds."""

    async def scan_document(self, document: Document, entry: FrontierEntry, scanner: PageScanner) -> PageScan:
        return await scanner(document, ScanOptions(score_positions=entry.depth == 0, find_feeds=True))

    def rank(self, link: Link, parent: FrontierEntry) -> float | None:
        return self.topic_bonus if link.kind == "feed" else super().rank(link, parent)


def create_policy(topic: Topic, area: Area, min_rank: float | None = None) -> Policy:
    if get_kind(topic.kind).is_dated:
        return EventsFirst(area.centre.town, partial(matches_link_text, topic), min_rank)
    if get_kind(topic.kind).has_slots:
        return RecordsFirst(area.centre.town, partial(matches_link_text, topic), min_rank)
    return AddressesFirst(area.centre.town, topic.matches, min_rank)


def _score_path_prefix(url: str) -> float:
    """Count only strong keywords: any page under /stores/ may be a branch, but few under /about/ have an address."""
    scores = (score_keywords(normalize_link_text(unquote(segment))) for segment in url.split("/")[3:-1])
    best_score = max(scores, default=0.0)
    return best_score / 2 if best_score > SEED_RANK else 0.0


def _score_url_structure(url: str) -> float:
    """Penalise deep and numbered paths, which are rarely pages about the site itself."""
    *parent_segments, last_segment = url.rstrip("/").split("/")[3:] or [""]
    has_digit = any(map(str.isdigit, last_segment))
    return _PATH_DEPTH_WEIGHT * min(len(parent_segments), 2) + _DIGIT_WEIGHT * has_digit


def _score_off_topic_words(text: str, path: str) -> float:
    return get_group_rank("elsewhere") * (has_keyword("elsewhere", text) + has_keyword("elsewhere", path))
