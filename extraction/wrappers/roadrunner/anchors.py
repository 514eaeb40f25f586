"""Anchors: elements that occur once on each page, identified by an id, a class or a label. They match at any depth.

Level-by-level matching loses the subtree below a mismatch, and pages that are one record each have many mismatches.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from ...page.elements import get_classes
from ...page.parser import Element
from ..dom.tdom import get_text
from .items import IGNORED_TAGS, MAX_LABEL_LENGTH, ContentItem, create_item, get_label

_MIN_PAGE_SHARE = 0.6  # of all pages
_MIN_UNIQUE_SHARE = 0.8  # of the pages on which the key occurs
_LABEL_TAGS = ("th", "td", "b", "strong", "label", "h4", "h5")


def find_anchors(roots: Sequence[Element]) -> list[list[tuple[int, ContentItem]]]:
    """Return the (page index, item) pairs of each anchor. No element belongs to two anchors."""
    elements_by_key: dict[Hashable, dict[int, list[Element]]] = defaultdict(lambda: defaultdict(list))
    for page_index, root in enumerate(roots):
        for element in _iter_content_elements(root):
            for key in _iter_anchor_keys(element):
                elements_by_key[key][page_index].append(element)
    used: set[Element] = set()
    anchors = []
    for key, elements_by_page in sorted(elements_by_key.items(), key=lambda item: -len(item[1])):
        unique_elements = {
            page_index: elements[0]
            for page_index, elements in elements_by_page.items()
            if len(elements) == 1 and elements[0] not in used
        }
        if len(unique_elements) >= max(2, _MIN_PAGE_SHARE * len(roots), _MIN_UNIQUE_SHARE * len(elements_by_page)):
            used.update(unique_elements.values())
            anchors.append([(index, _create_anchor_item(element, key)) for index, element in unique_elements.items()])
    return anchors


def _iter_content_elements(root: Element) -> Iterator[Element]:
    """Yield the descendants of `root` in document order, without the subtrees of `IGNORED_TAGS`."""
    stack = list(root)[::-1]
    while stack:
        if (element := stack.pop()).tag not in IGNORED_TAGS:
            yield element
            stack += reversed(element)


def _iter_anchor_keys(element: Element) -> Iterator[Hashable]:
    previous = element.getprevious()
    if previous is not None and not (previous.tail or "").strip() and _is_label(previous):
        yield "section", get_text(previous), str(element.tag)
    if 0 < len(element) < 20 and not (element.text or "").strip() and _is_label(element[0]):
        yield "label", get_text(element[0]), str(element.tag)
    for attribute in ("id", "itemprop"):
        if value := element.get(attribute):
            yield attribute, value, str(element.tag)
    if get_classes(element) or element.tag == "h1":
        yield "class", *get_classes(element), str(element.tag)


def _is_label(element: Element) -> bool:
    if len(element) > 2 or not 1 < len(text := get_text(element)) <= MAX_LABEL_LENGTH:
        return False
    is_leading_label_tag = element.getprevious() is None and element.tag in _LABEL_TAGS and text[0].isalpha()
    return is_leading_label_tag or element.tag == "dt" or get_label(text) == text


def _create_anchor_item(element: Element, key: Hashable) -> ContentItem:
    item = create_item(element)
    match key:
        case ("section", str(text), _):
            item.section = text
        case ("label", str(text), _):
            item.label = text
    return item
