"""The text that a reader sees: one line for each block, white space collapsed, no empty lines.

Style sheets set adjacent inline elements apart where the markup has no white space, as in
`<span>Utrecht</span><a>Route</a>`. A separator is inserted where the characters on both sides show a word boundary.
"""

import re
from typing import NamedTuple

from lxml import etree

from .elements import BLOCK_TAGS, NON_RENDERED_TAGS
from .parser import Element


class Span(NamedTuple):
    """Offsets in `Page.text`."""

    start: int
    end: int


_BLOCK, _OPEN, _CLOSE = "\u2028\ufdd0\ufdd1"  # a line separator and two noncharacters
_ZERO_WIDTH = "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_INLINE_TAGS = ("a", "b", "em", "font", "i", "img", "label", "small", "span", "strong", "time")
_MIN_FIELD_LENGTH = 4  # shorter text is part of a field, such as "7" and "pm"
_CONTEXT_LENGTH = 48

_OMITTED_CHARACTER = re.compile(f"[{_ZERO_WIDTH}{_OPEN}{_CLOSE}]")
_INLINE_BOUNDARY = re.compile(rf"[{_OPEN}{_CLOSE}](?<=[\w.:)!€].)[{_OPEN}{_CLOSE}]*+(?=[^\W_]|[$€£]|[+(]\d)")
_FIELD_DELIMITER = re.compile(f"[{_BLOCK}{_OPEN}{_CLOSE}]")
_EMAIL_OR_URL = re.compile(r"[\w.+-]+@|www\.|https?:")

_TO_MARKED_TEXT = etree.XSLT(
    etree.XML(
        f"""<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
        <output method="text" encoding="utf-8"/>
        <template match="{"|".join(sorted(NON_RENDERED_TAGS - {"svg"}))}"/>
        <template match="svg"><text>{_CLOSE}{_OPEN}</text></template>
        <template match="{"|".join(sorted(BLOCK_TAGS - {"pre"}))}">
          <text>{_BLOCK}</text><apply-templates/><text>{_BLOCK}</text>
        </template>
        <template match="pre">
          <variable name="lines"><text>{_BLOCK}</text><apply-templates/><text>{_BLOCK}</text></variable>
          <value-of select="translate($lines, '&#10;', '{_BLOCK}')"/>
        </template>
        <template match="{"|".join(_INLINE_TAGS)}">
          <text>{_OPEN}</text><apply-templates/><text>{_CLOSE}</text>
        </template>
        </stylesheet>"""
    )
)


def get_visible_text(element: Element) -> str:
    """The text of `element`, which differs from its text nodes only in white space and zero-width characters."""
    marked_text = str(_TO_MARKED_TEXT(element))
    for character in _ZERO_WIDTH:
        marked_text = marked_text.replace(character, "")
    marked_text = _INLINE_BOUNDARY.sub(_choose_separator, marked_text).replace(_OPEN, "").replace(_CLOSE, "")
    lines = filter(None, map(str.strip, marked_text.split(_BLOCK)))
    return "\n".join([line if "  " not in line and line.isprintable() else " ".join(line.split()) for line in lines])


def get_visible_length(node_text: str) -> int:
    """The number of characters that one text node contributes to `get_visible_text`."""
    if not node_text.isascii():
        node_text = _OMITTED_CHARACTER.sub("", node_text)
    return len(" ".join(node_text.split()))


def _choose_separator(boundary: re.Match[str]) -> str:
    """A line break between two fields, a space between two words, and nothing inside a word."""
    start, end = boundary.span()
    left = _FIELD_DELIMITER.split(boundary.string[max(0, start - _CONTEXT_LENGTH) : start])[-1].lstrip()
    right = _FIELD_DELIMITER.split(boundary.string[end : end + _CONTEXT_LENGTH], maxsplit=1)[0]
    is_between_elements = _CLOSE + _OPEN in boundary[0]
    if not _is_word_boundary(left, right, is_between_elements):
        return ""
    if is_between_elements and min(len(left), len(right)) >= _MIN_FIELD_LENGTH:
        return _BLOCK
    return " "


def _is_word_boundary(left: str, right: str, is_between_elements: bool) -> bool:
    last, first = left[-1], right[0]
    if last.isalpha() and not left[-2:-1].isalnum():  # a drop cap, or text with an element for each letter
        return False
    if first.isupper():
        return is_between_elements or not last.isupper()
    if first.islower():
        starts_word = last.isdigit() and len(right) >= _MIN_FIELD_LENGTH
        return is_between_elements and (starts_word or _EMAIL_OR_URL.match(right) is not None)
    if first.isalpha():  # a script without letter case
        return is_between_elements
    if last in ".:":
        return not left[-2:-1].isdigit()  # "19." and "99" are one number
    return is_between_elements or not last.isdigit()
