"""Features of the markup around a caption candidate."""

import re

from ...page import Page
from ...page.elements import BLOCK_TAGS, HEADING_TAGS
from ...page.outline import BOLD_RANK, LINK_RANK, TITLE_RANK, get_rank
from ...page.parser import Element
from ...page.text import Span
from ...page.text_index import TextIndex
from ..mention import Mention
from .model import select_features

_NAME_CLASS = re.compile(r"(?i)name|\b(?:org|fn)\b|company")
_EMPHASIS_BY_RANK = {TITLE_RANK: "title class", BOLD_RANK: "bold", LINK_RANK: "link"}
_LINE_PREFIX_LENGTH = 10


def extract_indexed_features(span: Span, mention: Mention, layout: TextIndex) -> list[str]:
    element, block = layout.get_element_at(span.start), layout.get_block_at(span.start)
    shares_block = block is layout.get_block_at(mention.address.start)
    conditions = {
        "fills element": layout.get_span(element) == span,
        "shares block": shares_block,
        "starts address block": shares_block and (layout.get_span(block) or span).start == span.start,
    }
    return [*get_emphases(element), *select_features(conditions)]


def extract_unindexed_features(span: Span, mention: Mention, page: Page) -> list[str]:
    """An approximation of `extract_indexed_features` by text, which saves indexing a page that has no list."""
    caption, features = page.text[span.start : span.end], []
    if (element := page.get_derived(_index_emphasised_elements).get(caption)) is not None:
        features += [*get_emphases(element), "fills element"]
    next_line_start = page.text.find("\n", span.end, mention.address.start) + 1
    next_line = page.text[next_line_start : next_line_start + _LINE_PREFIX_LENGTH].partition("\n")[0]
    if not next_line_start or next_line in page.get_derived(_find_prefixes_after_breaks):
        features.append("shares block")
    return features


def get_emphases(element: Element) -> set[str]:
    """The types of emphasis of `element` and of its ancestors up to the enclosing block."""
    emphases = set()
    ancestor: Element | None = element
    while ancestor is not None:
        if rank := get_rank(ancestor):
            emphases.add(_EMPHASIS_BY_RANK.get(rank, "heading"))
        if ancestor.tag == "th" or _NAME_CLASS.search(f"{ancestor.get('class')} {ancestor.get('itemprop')}"):
            emphases.add("title class")
        ancestor = None if ancestor.tag in BLOCK_TAGS else ancestor.getparent()
    return emphases


def _index_emphasised_elements(page: Page) -> dict[str, Element]:
    """The headings and bold elements by their text."""
    elements = page.root.iter(*HEADING_TAGS, "b", "strong", "dt")
    return {
        (element.text or (element[0].text if len(element) else None) or "").strip(): element for element in elements
    }


def _find_prefixes_after_breaks(page: Page) -> set[str]:
    """The first characters of each line that follows a `br`."""
    return {element.tail.strip()[:_LINE_PREFIX_LENGTH] for element in page.root.iter("br") if element.tail}
