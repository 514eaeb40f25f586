"""Classifies a link for `AllBranches`, by its keywords and by the page that contains it."""

import re
from dataclasses import dataclass, field
from enum import Enum
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from ...knowledge.towns import find_countries_with_town
from ..links.extractor import Link, LinkKind
from ..links.keywords import (
    find_best_group,
    has_keyword,
    has_only_keywords,
    is_action_link,
    normalize_link_text,
    score_keywords,
)
from ..traps import mask_digits

MAX_EMPTY_DEPTH = 5

_STRONG_KEYWORD_SCORE = 80.0  # all of the link's words are keywords
_MEDIUM_KEYWORD_SCORE = 60.0
_WEAK_KEYWORD_SCORE = 45.0
_NEXT_PAGE_ADJUSTMENT = -40.0  # a list's entries are fetched before its next page
_UNCLASSIFIED_HINT_BONUS = 30.0
_DESCENDANT_TOWN_BONUS = 5.0
_SITEMAP_ENTRY_PENALTY = 5.0
_MIN_PROMINENT_SCORE = 1.0
_EXCLUDED_GROUPS = ("elsewhere", "others")
_LIST_DETERMINER = re.compile(r"(our|all|find|alle|nos|toutes) ")


class LinkCategory(Enum):
    """The value is the base rank."""

    ADDRESS = 300.0
    """A contact, imprint or about page."""
    BRANCHES = 200.0
    """Its text or path has a branch keyword, or it continues a list."""
    BRANCH_DESCENDANT = 180.0
    """It is on a branch page, and may lead to a region, a town or a branch."""
    SITEMAP = 150.0
    UNCLASSIFIED = 0.0


class UrlGroup(NamedTuple):
    """Links that are expected to lead to pages of one type, so that a sample predicts the rest."""

    category: LinkCategory
    is_next: bool = False
    empty_depth: int = 0
    path_prefix: str = ""
    """The first path segment; empty for a top-level page."""
    segment_count: int = 0
    parameters: tuple[str, ...] = ()

    @property
    def as_unclassified(self) -> UrlGroup:
        """The group of unclassified links with the same URL structure."""
        return self._replace(category=LinkCategory.UNCLASSIFIED, is_next=False, empty_depth=0)


@dataclass(eq=False)
class LinkCandidate:
    """A classified link and, once it is fetched, its result."""

    category: LinkCategory
    rank: float
    url_group: UrlGroup
    parent: LinkCandidate | None = field(default=None, repr=False)
    is_list: bool = False
    """It has a strong branch keyword, or continues the list of branches."""
    has_list_keywords: bool = False
    """Its words are unambiguous: the site has several branches and lists them there."""
    kind: LinkKind = "link"
    is_prominent: bool = False
    """Its position on the seed page is that of a main section."""
    new_place_count: int = 0
    has_new_records: bool = False
    """Its page, or one reached through it, had new records."""

    @property
    def continues_list(self) -> bool:
        """Whether it is the next page of a list that gave places."""
        return self.kind == "next" and self.parent is not None and self.parent.new_place_count > 1

    @property
    def is_branch_page(self) -> bool:
        if self.category in (LinkCategory.BRANCHES, LinkCategory.BRANCH_DESCENDANT):
            return True
        return self.new_place_count > 1 and self.parent is not None

    @property
    def empty_depth(self) -> int:
        """The number of consecutive BRANCH_DESCENDANT pages without a new place that end with this one."""
        if self.new_place_count or self.category is not LinkCategory.BRANCH_DESCENDANT or self.parent is None:
            return 0
        return 1 + self.parent.empty_depth


class _LinkWords(NamedTuple):
    """The normalised text of a link, and its URL's subdomain, path segments and query parameters."""

    text: str
    segments: tuple[str, ...]

    @classmethod
    def from_link(cls, link: Link) -> _LinkWords:
        host, *url_parts = re.split(r"[/?&]", link.url)[2:]
        subdomain = host.partition(".")[0] if host.count(".") > 1 else ""
        segments = (normalize_link_text(unquote(re.sub(r"\.\w{3,4}$", "", part))) for part in (subdomain, *url_parts))
        return cls(normalize_link_text(link.text), tuple(filter(None, segments)))

    @property
    def labels(self) -> tuple[str, ...]:
        """The text and the last segment."""
        return self.text, *self.segments[-1:]

    @property
    def best_group(self) -> tuple[str, float]:
        """The keyword group with the highest score among `labels`, and that score."""
        return max(map(find_best_group, self.labels), key=lambda group_and_score: group_and_score[1])

    @property
    def is_under_branch_path(self) -> bool:
        return any(
            group == "branches" and score >= _MEDIUM_KEYWORD_SCORE
            for group, score in map(find_best_group, self.segments)
        )


def classify_link(link: Link, parent: LinkCandidate, has_town_links: bool) -> LinkCandidate | None:
    """Return None for a link to skip. `has_town_links`: several links on its page are town names."""
    words = _LinkWords.from_link(link)
    category = _get_category(link, words, parent, has_town_links)
    if link.kind != "data" and (is_action_link(words.text, link.url) or _is_excluded(link, words, category)):
        return None
    group, score = words.best_group
    has_list_keywords = link.kind == "link" and any(has_only_keywords("own_branches", label) for label in words.labels)
    has_strong_keyword = group == "branches" and score >= _STRONG_KEYWORD_SCORE
    return LinkCandidate(
        category,
        rank=category.value + _compute_rank_adjustment(link, words, category),
        url_group=_get_url_group(link, category, parent),
        parent=parent,
        is_list=category is LinkCategory.BRANCHES and (has_list_keywords or has_strong_keyword or link.kind == "next"),
        has_list_keywords=has_list_keywords,
        kind=link.kind,
        is_prominent=link.position_score > _MIN_PROMINENT_SCORE,
    )


def is_town_name(text: str) -> bool:
    """True for "Koblenz" and "Koblenz (3)". False for a keyword such as "Contact", even if a town has that name."""
    words = normalize_link_text(text)
    if len(words) <= 3 or score_keywords(words):
        return False
    return bool(find_countries_with_town(re.sub(r"[\d()]", "", text)))


def _get_category(link: Link, words: _LinkWords, parent: LinkCandidate, has_town_links: bool) -> LinkCategory:
    if link.kind == "sitemap":
        lists_branches = has_keyword("branches", " ".join(words.segments[-1:]))
        return LinkCategory.BRANCHES if lists_branches else LinkCategory.SITEMAP
    group, score = words.best_group
    continues_list = link.kind == "next" and (parent.is_branch_page or parent.new_place_count > 1)
    has_branch_keyword = group == "branches" and score >= _WEAK_KEYWORD_SCORE
    if link.kind == "data" or continues_list or has_branch_keyword or words.is_under_branch_path:
        return LinkCategory.BRANCHES
    if score >= _MEDIUM_KEYWORD_SCORE or (link.kind == "frame" and parent.category is not LinkCategory.UNCLASSIFIED):
        return LinkCategory.ADDRESS
    is_below_branch_page = parent.is_branch_page and parent.empty_depth < MAX_EMPTY_DEPTH
    if is_below_branch_page or (has_town_links and is_town_name(link.text)):
        return LinkCategory.BRANCH_DESCENDANT
    return LinkCategory.UNCLASSIFIED


def _is_excluded(link: Link, words: _LinkWords, category: LinkCategory) -> bool:
    """Exclude news, jobs and partners, which have third parties' addresses, but not a branch in Newport News."""
    if link.kind == "next" and category is LinkCategory.BRANCHES:
        return False
    if any(has_only_keywords(group, part) for group in _EXCLUDED_GROUPS for part in (words.text, *words.segments)):
        return score_keywords(words.text) < _STRONG_KEYWORD_SCORE or has_keyword("others", words.text)
    if category is LinkCategory.ADDRESS or words.is_under_branch_path:
        return False
    if category is LinkCategory.BRANCH_DESCENDANT:
        return has_keyword("others", words.text) and len(words.text.split()) < 4
    parts = (words.text, *(words.segments[:-1] or words.segments))
    return any(has_keyword(group, part) and not _contains_town(part) for group in _EXCLUDED_GROUPS for part in parts)


def _contains_town(words: str) -> bool:
    return any(is_town_name(" ".join(pair)) for pair in pairwise(words.split()))


def _compute_rank_adjustment(link: Link, words: _LinkWords, category: LinkCategory) -> float:
    if link.kind == "next" and category is LinkCategory.BRANCHES:
        return _NEXT_PAGE_ADJUSTMENT
    _, score = words.best_group
    is_town = any(map(is_town_name, (link.text, *words.segments[-1:])))
    if category is not LinkCategory.UNCLASSIFIED:
        is_town_page = is_town and category is LinkCategory.BRANCH_DESCENDANT
        return score / 100 + (_DESCENDANT_TOWN_BONUS if is_town_page else 0)
    adjustment = score / 2
    if is_town:
        adjustment += _UNCLASSIFIED_HINT_BONUS
    if _LIST_DETERMINER.match(words.text):
        adjustment += _UNCLASSIFIED_HINT_BONUS
    if link.kind == "listed":
        adjustment -= _SITEMAP_ENTRY_PENALTY
    return adjustment


def _get_url_group(link: Link, category: LinkCategory, parent: LinkCandidate) -> UrlGroup:
    path, _, query = link.url.partition("?")
    segments = mask_digits(path).rstrip("/").split("/")[3:]
    return UrlGroup(
        category,
        is_next=link.kind == "next" and category is LinkCategory.BRANCHES,
        empty_depth=parent.empty_depth if category is LinkCategory.BRANCH_DESCENDANT else 0,
        path_prefix=segments[0] if len(segments) > 1 else "",
        segment_count=len(segments),
        parameters=tuple(pair.partition("=")[0] for pair in query.split("&")),
    )
