"""The TDOM (Thomas 2003, sections 2-3): a view of lxml's tree in which only the nodes that a rule cuts are tokenised.

A node's *marked content* is its text with each child's tags as two private-use characters, one for the tag and one for
its classes. Offsets are *compact*: they count the characters that are neither whitespace nor such marks.
"""

import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

import msgspec

from ...page.elements import BLOCK_TAGS, NON_TEXT_TAGS
from ...page.parser import Element
from ...page.tokens import INLINE_MARK

RECORD_TEXT = "#record"
"""In place of an attribute name: the text of a record that has no element of its own."""


class Span(msgspec.Struct, frozen=True, gc=False):
    """The location of a value, in compact offsets from the start of `element` or of its `attribute`.

    In a record that consists of sibling elements, a span may extend past the end of `element`.
    """

    element: Element
    start: int
    end: int
    text: str
    attribute: str | None = None


class Region(msgspec.Struct, eq=False):
    """The smallest common span of a record: an element, a run of siblings, or a piece of one element's content."""

    elements: tuple[Element, ...]
    piece: str | None = None
    offset: int = 0
    """The compact offset of `piece` in its element."""
    spans: dict[str, list[Span]] = {}
    """The slots that have been filled so far."""

    def iter_nodes(self, tag: str | None) -> Iterator[Element]:
        """Iterate over the elements with `tag`, or over all if it is None."""
        if self.piece is not None:  # the children of its element also belong to other records
            return iter(self.elements if tag is None else ())
        if len(self.elements) == 1:
            return self.elements[0].iter(tag or "*")
        return chain.from_iterable(element.iter(tag or "*") for element in self.elements)

    def get_content(self, node: Element, source: str | None) -> str:
        """Return the marked content of `node`, its attribute `source`, or for `RECORD_TEXT` the whole record."""
        if source is None:
            return get_marked_content(node)
        if source != RECORD_TEXT:
            return node.get(source, "")
        if node is not self.elements[0]:
            return ""
        return _join_with_marks(self.elements) if self.piece is None else self.piece


def get_marked_content(element: Element) -> str:
    if element.tag in NON_TEXT_TAGS:
        return ""
    text = element.text or ""
    return text + _join_with_marks(element) if len(element) else text


def get_text(element: Element) -> str:
    """Return `clean_text(get_marked_content(element))`, but faster."""
    return " ".join(_flatten_text(element, "").split())


def encode_tag(tag: str, closing: bool = False) -> str:
    return chr((0xF8000 if closing else 0xF0001) + zlib.crc32(tag.encode()) % 0x7FF0)


def encode_classes(classes: str) -> str:
    return chr(0x100000 + zlib.crc32(" ".join(classes.split()).encode()) % 0xFFF0)


def _join_with_marks(elements: Iterable[Element]) -> str:
    parts: list[str] = []
    for element in elements:
        opening, closing = _get_tag_marks(str(element.tag), element.get("class"))
        parts += (opening, _flatten_text(element, INLINE_MARK), closing, element.tail or "")
    return "".join(parts)


def _flatten_text(element: Element, inline_separator: str) -> str:
    """Return the text of `element` with a space for each block tag, and `inline_separator` for each other tag."""
    if element.tag in NON_TEXT_TAGS:
        return ""
    text = element.text or ""
    if len(element):
        for child in element:
            separator = " " if child.tag in BLOCK_TAGS else inline_separator
            text += f"{separator}{_flatten_text(child, inline_separator)}{separator}{child.tail or ''}"
    return text


@lru_cache(maxsize=4096)
def _get_tag_marks(tag: str, classes: str | None) -> tuple[str, str]:
    """Return the opening and the closing mark of an element."""
    space, class_mark = " " if tag in BLOCK_TAGS else "", encode_classes(classes or "")
    closing = "" if tag == "br" else encode_tag(tag, closing=True) + class_mark + space
    return space + encode_tag(tag) + class_mark, closing
