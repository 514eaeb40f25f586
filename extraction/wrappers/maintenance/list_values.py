"""Completes the values of a list slot in one record, of which the column search may have found only one."""

import re
from collections.abc import Collection, Sequence

from ...page.elements import get_primary_class
from ...page.parser import Element
from .candidate_scorer import CandidateScorer
from .candidates import CandidateFinder, ValueCandidate

_ITEM_SEPARATOR = re.compile(r"\s*[,;]\s+|\s+[|/·•]\s+")
_LABEL = re.compile(r"^[^\W\d][\w ]{0,24}:\s*")
_MAX_SPLIT_VALUE_LENGTH = 40  # longer known values are sentences, in which a comma separates nothing


def complete_list(
    candidates: Sequence[ValueCandidate], slot: CandidateScorer, other_values: Collection[str], finder: CandidateFinder
) -> list[str]:
    """Return all items of the list that contains `candidates`. `other_values` belong to the record's other slots."""
    first = candidates[0]
    if len(candidates) == 1 and len(items := finder.split_list_items(first)) > 1:
        return [item.text for item in items]
    texts = [candidate.text for candidate in candidates]
    if any(candidate.element is not first.element for candidate in candidates):
        return texts
    items_of_text = _split_text(first, slot) if len(candidates) == 1 or first.is_substring else []
    siblings = _get_sibling_texts(first, finder) if len(candidates) == 1 and not slot.is_multi_valued else []
    for values in (items_of_text, siblings):
        has_other_value = any(other in value for value in values for other in other_values if len(other) > 3)
        if len(values) > 1 and not has_other_value and slot.accepts_values(values):
            return values
    return texts


def _split_text(candidate: ValueCandidate, slot: CandidateScorer) -> list[str]:
    if any(len(value) > _MAX_SPLIT_VALUE_LENGTH or _ITEM_SEPARATOR.search(value) for value in slot.values):
        return []
    text = _LABEL.sub("", f"{candidate.prefix} {candidate.text} {candidate.suffix}".strip())
    return [item for item in _ITEM_SEPARATOR.split(text) if item]


def _get_sibling_texts(candidate: ValueCandidate, finder: CandidateFinder) -> list[str]:
    """Return the texts of the elements with the markup of `candidate`, if their parent has no other children."""
    element = candidate.element
    while (parent := element.getparent()) is not None and finder.get_text(element) == candidate.text:
        children = [child for child in parent if finder.get_text(child)]
        similar = [child for child in children if _get_markup(child) == _get_markup(element)]
        is_list = len(similar) == len(children) or get_primary_class(element) or element.tag == "a"
        if len(similar) > 1 and is_list and element.tag not in ("td", "th", "tr"):
            return list(map(finder.get_text, similar))
        element = parent
    return []


def _get_markup(element: Element) -> tuple[object, ...]:
    return element.tag, element.get("class"), *(child.tag for child in element)
