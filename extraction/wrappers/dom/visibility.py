"""Removes hidden and struck-out text from the content that a rule cuts, and maps offsets back to the page."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal

from ...page.elements import BLOCK_TAGS, NON_TEXT_TAGS, is_hidden, is_hidden_or_struck_out, is_struck_out
from ...page.parser import Element
from ...page.tokens import get_char_range, strip_whitespace
from .tdom import RECORD_TEXT, Region, get_text

type SkippedStyles = tuple[Literal["hidden", "struck-out"], ...]
"""The styles whose text a rule omits. Wrapper files store these names."""
type SkippedRanges = Sequence[tuple[int, int]]
"""Disjoint ranges of compact offsets, in ascending order."""

ALL_STYLES: SkippedStyles = ("hidden", "struck-out")
_MAX_ANCESTOR_LEVEL = 3


def _get_style_test(styles: SkippedStyles) -> Callable[[Element], bool]:
    if len(styles) > 1:
        return is_hidden_or_struck_out
    return is_hidden if styles == ("hidden",) else is_struck_out


def is_decoration(element: Element) -> bool:
    """Whether `element` is an `s` around a symbol, such as the `#` of a hashtag. Style sheets remove its line."""
    return element.tag == "s" and not any(map(str.isalnum, get_text(element)))


def is_skipped(node: Element, containers: Sequence[Element], styles: SkippedStyles) -> bool:
    """Whether `node` or a near ancestor has one of `styles`.

    A record in `containers` may be hidden as a whole, and so may a block with several children, such as a tab.
    """
    has_style = _get_style_test(styles)
    for _ in range(_MAX_ANCESTOR_LEVEL + 1):
        if node in containers:
            break
        if has_style(node):
            return True
        if (parent := node.getparent()) is None or (len(parent) > 1 and parent.tag in BLOCK_TAGS):
            break
        node = parent
    return False


def find_skipped_ranges(node: Element, region: Region, source: str | None, styles: SkippedStyles) -> SkippedRanges:
    """Return the ranges of `region.get_content(node, source)` that lie in descendants with one of `styles`."""
    if source is None:
        return list(_iter_content_ranges(node, 0, styles)) if _has_styled_descendant(node, styles) else ()
    if source != RECORD_TEXT:
        return ()
    if region.piece is None:
        return list(_iter_sibling_ranges(region.elements, 0, styles, is_record=True))
    start, length = region.offset, len(strip_whitespace(region.piece))
    shifted = ((first - start, last - start) for first, last in find_container_ranges(node, styles))
    return [(first, last) for first, last in shifted if first >= 0 and last <= length]


@lru_cache(maxsize=2)
def find_container_ranges(container: Element, styles: SkippedStyles) -> SkippedRanges:
    """Return the ranges with one of `styles` in all of `container`. Cached, because each of its records needs them."""
    return list(_iter_content_ranges(container, 0, styles))


def _has_styled_descendant(element: Element, styles: SkippedStyles) -> bool:
    return any(map(_get_style_test(styles), element.iterdescendants()))


def _iter_content_ranges(element: Element, offset: int, styles: SkippedStyles) -> Iterator[tuple[int, int]]:
    if element.tag not in NON_TEXT_TAGS:
        yield from _iter_sibling_ranges(element, offset + len(strip_whitespace(element.text or "")), styles)


def _iter_sibling_ranges(
    siblings: Iterable[Element], offset: int, styles: SkippedStyles, is_record: bool = False
) -> Iterator[tuple[int, int]]:
    for element in siblings:
        length = len(strip_whitespace(get_text(element)))
        if length and not is_record and _get_style_test(styles)(element) and not is_decoration(element):
            yield offset, offset + length
        elif length and _has_styled_descendant(element, styles):
            yield from _iter_content_ranges(element, offset, styles)
        offset += length + len(strip_whitespace(element.tail or ""))


def get_filtered_content(
    node: Element, region: Region, source: str | None, styles: SkippedStyles
) -> tuple[str, SkippedRanges]:
    """Return `region.get_content(node, source)` without the text with one of `styles`, and the ranges of that text."""
    ranges = find_skipped_ranges(node, region, source, styles) if styles else ()
    return remove_ranges(region.get_content(node, source), ranges), ranges


def remove_ranges(content: str, ranges: SkippedRanges) -> str:
    """Return the marked `content` without the text in `ranges`. The marks around that text remain."""
    parts, previous_end = [], 0
    for start, end in ranges:
        first_index, end_index = get_char_range(content, start - previous_end, end - previous_end)
        parts.append(content[:first_index])
        content, previous_end = content[end_index:], end
    return "".join(parts) + content


def to_filtered_offset(offset: int, ranges: SkippedRanges) -> int:
    """Map a compact `offset` in the content to the result of `remove_ranges`."""
    return offset - sum(min(end, offset) - start for start, end in ranges if start < offset)


def to_page_offsets(start: int, end: int, ranges: SkippedRanges) -> tuple[int, int]:
    """Map the compact offsets of a value in the result of `remove_ranges` back to the content."""
    for range_start, range_end in ranges:
        if range_start <= start:
            start += range_end - range_start
        if range_start < end:
            end += range_end - range_start
    return start, end
