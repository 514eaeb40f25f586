"""Scores links by their position on the page, regardless of their text.

The weights are the rounded log-odds that a link leads to an about or contact page, from a logistic regression on the
`dev` half of the corpus (benchmarks/crawl_order.py).
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from ...extraction.page.parser import Element

_FOOTER_WEIGHT = 0.7
_MENU_WEIGHT = 0.3
_SUBMENU_WEIGHT = -0.9
_SUBMENU_PARENT_WEIGHT = 1.0
_FIRST_ITEM_WEIGHT = 1.0
_LAST_ITEM_WEIGHT = 0.5
_LONG_LIST_WEIGHT = -0.7
_REPEATED_URL_WEIGHT = 0.6
_PAGE_EDGE_WEIGHT = 0.6

_LONG_LIST_LENGTH = 12
_PAGE_EDGE_LINK_COUNT = 8
_MAX_ANCESTOR_COUNT = 30
_MENU_NAME = re.compile("nav|menu|header")


class _PageSection(NamedTuple):
    in_footer: bool = False
    in_menu: bool = False
    list_depth: int = 0


def compute_position_scores(links: Sequence[tuple[Element, str]]) -> list[float]:
    """`links` has the element and URL of each link of one page, in document order."""
    url_counts = Counter(url for _, url in links)
    section_cache: dict[Element, _PageSection] = {}
    item_index_cache: dict[Element, dict[Element, int]] = {}
    return [
        _score_section(_get_section(element, section_cache))
        + _score_list_position(element, item_index_cache)
        + _REPEATED_URL_WEIGHT * (url_counts[url] > 1)
        + _PAGE_EDGE_WEIGHT * (min(index, len(links) - 1 - index) < _PAGE_EDGE_LINK_COUNT)
        for index, (element, url) in enumerate(links)
    ]


def _score_section(section: _PageSection) -> float:
    in_submenu = section.list_depth > 1
    return _FOOTER_WEIGHT * section.in_footer + _MENU_WEIGHT * section.in_menu + _SUBMENU_WEIGHT * in_submenu


def _get_section(link: Element, section_cache: dict[Element, _PageSection]) -> _PageSection:
    section = _PageSection()
    uncached_ancestors = []
    for ancestor in islice(link.iterancestors(), _MAX_ANCESTOR_COUNT):
        if ancestor.tag == "body" or ancestor in section_cache:
            section = section_cache.get(ancestor, section)
            break
        uncached_ancestors.append(ancestor)
    for ancestor in reversed(uncached_ancestors):
        names = f"{ancestor.tag!s} {ancestor.get('id', '')} {ancestor.get('class', '')}".lower()
        section = section_cache[ancestor] = _PageSection(
            in_footer=section.in_footer or "foot" in names,
            in_menu=section.in_menu or _MENU_NAME.search(names) is not None,
            list_depth=section.list_depth + (ancestor.tag in ("ul", "ol")),
        )
    return section


def _score_list_position(link: Element, item_index_cache: dict[Element, dict[Element, int]]) -> float:
    """Score the index of `link` among the items of its list or navigation bar."""
    item = next((ancestor for ancestor in islice(link.iterancestors(), 3) if ancestor.tag == "li"), link)
    if (parent := item.getparent()) is None:
        return 0.0
    if parent not in item_index_cache:
        items = (child for child in parent if child.tag in ("li", "a"))
        item_index_cache[parent] = {child: index for index, child in enumerate(items)}
    index = item_index_cache[parent].get(item, 0)
    item_count = len(item_index_cache[parent])
    is_first = item_count > 2 and index < 2
    is_last = item_count - index <= 2
    has_submenu = item is not link and any(
        sibling.tag in ("ul", "div") and len(sibling) for sibling in islice(link.itersiblings(), 3)
    )
    return (
        _FIRST_ITEM_WEIGHT * is_first
        + _LAST_ITEM_WEIGHT * is_last
        + _LONG_LIST_WEIGHT * (item_count > _LONG_LIST_LENGTH)
        + _SUBMENU_PARENT_WEIGHT * has_submenu
    )
