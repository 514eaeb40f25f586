"""The parts of a page that hold no values: side lists such as "also bought", and struck-out or hidden text."""

import re
from collections.abc import Iterable
from copy import deepcopy

from ...page import Page
from ...page.elements import BLOCK_TAGS, is_hidden, is_struck_out
from ...page.parser import Element
from ..dom.visibility import SkippedStyles, is_decoration

_PERIPHERAL_TAGS = frozenset({"aside", "footer", "nav"})
_PERIPHERAL_NAME = re.compile(
    r"(?i)complementary|also[-_]?(?:bought|viewed|like)|(?:cross|up)[-_]?sell|recently[-_]?viewed"
    r"|(?<![a-z])(?:related|recommendations|carousel|swiper)(?![a-z])"
)


def is_peripheral(row: Element) -> bool:
    """Whether `row` is in a side list. An element around the page's `main` or `h1` is not one, whatever its name."""
    for ancestor in row.iterancestors():
        names = f"{ancestor.get('class')} {ancestor.get('id')} {ancestor.get('role')}"
        if ancestor.tag in _PERIPHERAL_TAGS or _PERIPHERAL_NAME.search(names):
            return next(ancestor.iter("main", "h1", "body"), None) is None
    return False


def are_peripheral(rows: Iterable[Element]) -> bool:
    """Whether there are `rows`, and all are in side lists."""
    row_by_parent = {row.getparent(): row for row in rows}
    return bool(row_by_parent) and all(map(is_peripheral, row_by_parent.values()))


def remove_styled_text(page: Page, styles: SkippedStyles) -> Page:
    """Return `page` with no text in the elements that have one of `styles`. A hidden block may be a tab, and stays."""

    def has_style(element: Element) -> bool:
        if "struck-out" in styles and is_struck_out(element) and not is_decoration(element):
            return True
        return "hidden" in styles and element.tag not in BLOCK_TAGS and not len(element) and is_hidden(element)

    indexes = {index for index, element in enumerate(page.root.iter()) if has_style(element)}
    if not indexes:
        return page
    root = deepcopy(page.root)
    for element in [element for index, element in enumerate(root.iter()) if index in indexes]:
        element.text = None
        for descendant in element.iterdescendants():
            descendant.text = descendant.tail = None
    return page.with_tree(root)
