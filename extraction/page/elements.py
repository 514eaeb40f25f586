"""Properties of elements and of their position in the tree."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from .parser import Element

NON_RENDERED_TAGS = frozenset({"head", "script", "style", "noscript", "template", "svg", "iframe", "textarea"})
NON_TEXT_TAGS = NON_RENDERED_TAGS - {"head"}
"""Their content is never a value. The head is not among them, because a page's title may fill a slot."""
HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCK_TAGS = frozenset(
    """address article aside blockquote body br button caption center dd details dialog div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol option p pre section select summary
    table tbody td tfoot th thead tr ul""".split()  # noqa: SIM905
)

_STRUCK_OUT_TAGS = frozenset({"del", "s", "strike"})
_STRUCK_OUT_STYLE = re.compile(r"(?i)line-through|(?:^|\s)(?:strike(?:through)?|struck)(?:\s|$)")
_HIDDEN_STYLE = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")
_HIDDEN_CLASSES = frozenset({"hidden", "d-none", "sr-only", "visually-hidden", "screen-reader-text"})
_RESPONSIVE_DISPLAY_CLASS = re.compile(r"(?::|\bd-\w\w-)(?:block|flex|grid|inline|table)")


def get_classes(element: Element) -> list[str]:
    return element.get("class", "").split()


def get_primary_class(element: Element) -> str:
    """The first class, which tends to state what an element is. Later classes tend to state how it differs."""
    return next(iter(get_classes(element)), "")


def get_ancestor_chain(element: Element) -> list[Element]:
    """`element` and its ancestors, from the element up to the root."""
    return [element, *element.iterancestors()]


def get_tag_path(element: Element) -> tuple[str, ...]:
    """The tags of `get_ancestor_chain(element)`."""
    return tuple(str(node.tag) for node in get_ancestor_chain(element))


def find_common_ancestor(elements: Iterable[Element]) -> Element:
    """The lowest element that is or contains each of `elements`."""
    first, *others = elements
    chain = get_ancestor_chain(first)
    levels = {element: level for level, element in enumerate(chain)}
    common_level = 0
    for other in others:
        level = next(levels[node] for node in get_ancestor_chain(other) if node in levels)
        common_level = max(common_level, level)
    return chain[common_level]


def compute_document_order(root: Element) -> dict[Element, int]:
    return {element: index for index, element in enumerate(root.iter())}


def iter_adjacent_texts(element: Element, *, backward: bool, include_self: bool = False) -> Iterator[str]:
    """The non-blank text nodes before `element` (`backward`) or after it, nearest first.

    For a caller that needs only a few, this costs less than the walk of the whole tree that `TextIndex` makes.
    """
    texts = _iter_outward_texts(element, backward, include_self)
    return (text for text in texts if text and not text.isspace())


def _iter_outward_texts(element: Element, backward: bool, include_self: bool) -> Iterator[str | None]:
    if include_self:
        yield from _iter_inner_texts(element, backward)
    while (parent := element.getparent()) is not None:
        if not backward:
            yield element.tail
        yield from _iter_sibling_texts(element.itersiblings(preceding=backward), backward)
        if backward:
            yield parent.text
        element = parent


def _iter_sibling_texts(siblings: Iterable[Element], backward: bool) -> Iterator[str | None]:
    for sibling in siblings:
        if backward:
            yield sibling.tail
        yield from _iter_inner_texts(sibling, backward)
        if not backward:
            yield sibling.tail


def _iter_inner_texts(element: Element, backward: bool) -> Iterator[str | None]:
    if element.tag in NON_TEXT_TAGS:
        return
    if not backward:
        yield element.text
    if len(element):
        yield from _iter_sibling_texts(reversed(element) if backward else element, backward)
    if backward:
        yield element.text


def is_hidden(element: Element) -> bool:
    """Whether the element's own attributes hide it at every screen width. Style sheets are not evaluated."""
    if element.get("hidden") is not None:
        return True
    return _has_hidden_style(element.get("style", "")) or _has_hidden_class(element.get("class", ""))


def is_struck_out(element: Element) -> bool:
    """Whether the element's own tag, style or class draws a line through its text."""
    if element.tag in _STRUCK_OUT_TAGS:
        return True
    return _has_struck_out_style(element.get("style", "")) or _has_struck_out_style(element.get("class", ""))


def is_hidden_or_struck_out(element: Element) -> bool:
    """`is_hidden(element) or is_struck_out(element)`, but faster. A bytes key saves lxml an encoding."""
    if element.tag in _STRUCK_OUT_TAGS or element.get(b"hidden") is not None:
        return True
    return _hides_or_strikes_out(element.get(b"style", ""), element.get(b"class", ""))


@lru_cache(maxsize=4096)
def _hides_or_strikes_out(style: str, class_attribute: str) -> bool:
    has_line = _has_struck_out_style(style) or _has_struck_out_style(class_attribute)
    return has_line or _has_hidden_style(style) or _has_hidden_class(class_attribute)


@lru_cache(maxsize=4096)
def _has_hidden_style(style: str) -> bool:
    return _HIDDEN_STYLE.search(style) is not None


@lru_cache(maxsize=4096)
def _has_hidden_class(class_attribute: str) -> bool:
    if _HIDDEN_CLASSES.isdisjoint(class_attribute.split()):
        return False
    return not _RESPONSIVE_DISPLAY_CLASS.search(class_attribute)


@lru_cache(maxsize=4096)
def _has_struck_out_style(attribute: str) -> bool:
    return _STRUCK_OUT_STYLE.search(attribute) is not None
