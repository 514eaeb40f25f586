"""Features of the text and markup around a value candidate. They are `type=value` strings, stored in wrapper files."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, takewhile

from ...page.elements import BLOCK_TAGS, HEADING_TAGS, get_classes, is_struck_out
from ...page.parser import Element
from ...page.tables import get_column_header
from .candidates import CandidateFinder, ValueCandidate
from .value_statistics import get_value_shape

TEXT_FEATURE_WEIGHTS = {"label": 3.0, "before": 2.0, "after": 1.5, "word": 0.6, "near": 0.6, "left": 0.6, "right": 0.6}
MARKUP_FEATURE_WEIGHTS = {
    "tag": 1.0,
    "in": 0.5,
    "class": 1.0,
    "name": 0.4,
    "has": 0.4,
    "link": 1.0,
    "form": 1.0,
    "beside": 0.4,
}
STRUCK_OUT_FEATURE = "style=struck-out"
FEATURE_PENALTIES = {"holds=block": 0.3, "holds=button": 1.2, "area=aside": 0.5, STRUCK_OUT_FEATURE: 1.5}
"""For a candidate that extends over other fields, is in a side bar or is struck out, unless the known values were."""

_MAX_ADJACENT_TEXTS = 4  # on each side
_MAX_INSPECTED_CHILDREN = 4
_MAX_ANCESTORS = 3
_MAX_LABEL_LENGTH = 40
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_IDENTIFIER_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]{2,}")
_NAMING_ATTRIBUTES = frozenset({"class", "id", "itemprop", "name", "data-label", "data-testid"})
_URL_PATH_PREFIX = re.compile(r"(?:(?:https?:)?//[^/]*)?(\w+:|/?[^\W\d]*)")


def compute_context_features(candidate: ValueCandidate, finder: CandidateFinder) -> frozenset[str]:
    return frozenset((*_iter_text_features(candidate, finder), *_iter_markup_features(candidate, finder)))


def get_name_features(text: str) -> list[str]:
    """`productPrice`, `product-price` and `Product price:` have the same features."""
    return [f"name={word.lower()}" for word in _IDENTIFIER_WORD.findall(text[:200])]


@lru_cache(maxsize=4096)
def _to_feature_value(text: str) -> str:
    """Convert to lower case, replace each number by `0`, and remove a trailing colon."""
    return _NUMBER.sub("0", text.lower()).rstrip(" :") or ":"


def _iter_text_features(candidate: ValueCandidate, finder: CandidateFinder) -> Iterator[str]:
    before = candidate.get_adjacent_texts(_MAX_ADJACENT_TEXTS, backward=True)
    after = candidate.get_adjacent_texts(_MAX_ADJACENT_TEXTS, backward=False)
    if label := _find_label(candidate, before, finder):
        yield f"label={label}"
        yield from get_name_features(label)
    if before:
        left_text = _to_feature_value(before[0][-_MAX_LABEL_LENGTH:])
        yield f"before={left_text}"
        yield f"left={get_value_shape(before[0])[-4:]}"
        yield f"word={left_text.split()[-1]} _"
        yield f"word={_to_feature_value(before[0][:_MAX_LABEL_LENGTH]).split()[0]} … _"
    if after:
        right_text = _to_feature_value(after[0][:_MAX_LABEL_LENGTH])
        yield f"after={right_text}"
        yield f"right={get_value_shape(after[0])[:4]}"
        yield f"word=_ {right_text.split()[0]}"
    yield from (f"near={_to_feature_value(text[:_MAX_LABEL_LENGTH])} _" for text in before)
    yield from (f"near=_ {_to_feature_value(text[:_MAX_LABEL_LENGTH])}" for text in after)


def _find_label(candidate: ValueCandidate, preceding_texts: list[str], finder: CandidateFinder) -> str:
    """Return the preceding text if a colon follows it, and otherwise the column header, row header or `dt`."""
    label = preceding_texts[0] if preceding_texts else ""
    if label == ":":
        label = " ".join(reversed(preceding_texts[:2]))
    if not label.endswith(":") and not candidate.text.startswith(":"):
        label = _find_header_text(candidate.element, finder)
    return _to_feature_value(label) if len(label) <= _MAX_LABEL_LENGTH and any(map(str.isalpha, label)) else ""


def _get_nearest_ancestors(element: Element) -> tuple[Element, ...]:
    return element, *islice(element.iterancestors(), _MAX_ANCESTORS)


def _find_header_text(element: Element, finder: CandidateFinder) -> str:
    cell = next((node for node in _get_nearest_ancestors(element) if node.tag in ("td", "dd")), None)
    if cell is None:
        return ""
    header = get_column_header(cell) if cell.tag == "td" else None
    if header is not None and _is_in_header_row(header) and (text := finder.get_text(header)):
        return text
    previous = cell.getprevious()
    return finder.get_text(previous) if previous is not None and previous.tag in ("th", "dt") else ""


def _is_in_header_row(cell: Element) -> bool:
    row = cell.getparent()
    return row is not None and (row[-1].tag == "th" or next(row.iterancestors("thead"), None) is not None)


def _iter_overrun_features(candidate: ValueCandidate, finder: CandidateFinder) -> Iterator[str]:
    children = iter(candidate.element) if candidate.left_child is None else candidate.left_child.itersiblings()
    for child in islice(takewhile(lambda child: child is not candidate.right_child, children), _MAX_INSPECTED_CHILDREN):
        text = finder.get_text(child) if child.tag in BLOCK_TAGS else ""
        if text and text != candidate.text and text in candidate.text:
            yield "holds=button" if child.tag == "button" else "holds=block"


def _iter_area_features(element: Element) -> Iterator[str]:
    if any(map(is_struck_out, _get_nearest_ancestors(element))):
        yield STRUCK_OUT_FEATURE
    if next(element.iterancestors("aside"), None) is not None:
        yield "area=aside"


def _get_form(candidate: ValueCandidate) -> str:
    if candidate.attribute:
        return f"@{candidate.attribute}"
    if candidate.is_substring:
        return "cut"
    return "whole" if candidate.is_whole_element else "run"


def _iter_markup_features(candidate: ValueCandidate, finder: CandidateFinder) -> Iterator[str]:
    element = candidate.element
    yield f"tag={element.tag!s}"
    yield f"form={_get_form(candidate)}"
    yield from (f"class={name}" for name in get_classes(element)[:3])
    for level, node in enumerate(_get_nearest_ancestors(element)):
        yield f"in={node.tag!s}"
        if node.tag in HEADING_TAGS:
            yield "form=heading"
        if node.tag == "a" and (path_prefix := _URL_PATH_PREFIX.match(node.get("href", ""))):
            yield "form=link"
            yield f"link={path_prefix[1]}"
        for name, value in node.items():
            if name in _NAMING_ATTRIBUTES:
                yield from get_name_features(value)[:6]
            elif level < _MAX_ANCESTORS:
                yield f"has={name}"
                yield f"has={name} {_to_feature_value(value[:_MAX_LABEL_LENGTH])}"
    yield from _iter_area_features(element)
    if len(element) and not candidate.attribute:
        yield from _iter_overrun_features(candidate, finder)
    yield f"beside={'block' if element.tag in BLOCK_TAGS else 'inline'}"
    first_child = next(iter(element), None)
    for side, child in (("left", candidate.left_child), ("right", candidate.right_child), ("inner", first_child)):
        yield f"beside={side} {'' if child is None else str(child.tag)}"
