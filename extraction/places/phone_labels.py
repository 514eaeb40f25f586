"""Classifies a number by the words, symbols and markup around it."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Literal

from ...knowledge.normalize import split_lexicon_words
from ..page.parser import Element
from ..page.text_index import TextIndex
from .keywords import classify_text, classify_words

type Label = Literal["fax", "register", "sideline", "phone"]

MAX_LABEL_LENGTH = 32

_LABELS: tuple[Label, ...] = ("fax", "register", "sideline", "phone")  # by precedence
_CONJUNCTION = re.compile(r"[/&+・\\]| (?:e|y|i|u\.|et|en|and|und|or|oder|ou|og|och|ve|и) |[^\W\d]{3}\.?-[^\W\d]{3}")
_TRAILING_LABEL = re.compile(
    r""" \ ?[(\[（](?P<bracketed>[^\d\n()\[\]]{1,20})[)\]）]
    | (?:\ ?[-–,])?\ ?(?P<bare>[^\W\d]+)\.?(?=\ ?[|•·,;]|\n|$)""",
    re.VERBOSE,
)
_FAX_SYMBOL = re.compile("[📠🖷🖨℻]")
_PHONE_SYMBOL = re.compile("[☎☏✆📞📱📲🕿🕽℡]")
_MARKUP_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_MARKUP_ATTRIBUTES = ("class", "itemprop", "alt", "title", "aria-label", "data-label", "data-icon", "name")
_MARKUP_LABELS: dict[str, Label] = {
    **dict.fromkeys(("fax", "telefax", "printer"), "fax"),
    **dict.fromkeys(("phone", "telephone", "tel", "telefon", "smartphone", "call", "callto", "earphone"), "phone"),
    "whatsapp": "sideline",
}
_MAX_ANCESTORS = 3
_MAX_ICON_ELEMENTS = 6


@lru_cache(maxsize=1024)
def classify_leading_label(text: str) -> Label | None:
    """Classify the number that follows `text`, by the nearest keyword. A single letter counts only as the last word."""
    line = text.rstrip("\n :").rpartition("\n")[2]
    words = split_lexicon_words(line)[-4:]
    if _CONJUNCTION.search(line[-14:]):
        cues = classify_words(words[-3:])
        if "phone" in cues and cues & {"fax", "sideline"}:  # "Tel./Fax"
            return "phone"
    if text.endswith("\n") and len(words) > 3:
        return None
    long_words = tuple(word for word in words if len(word) > 1)
    initials = words[-2:] if len("".join(words[-2:])) == 2 else ()
    for nearest_words in dict.fromkeys((initials, words[-1:], *(long_words[-count:] for count in (2, 3, 4)))):
        if label := _select_label(classify_words(nearest_words)):
            return label
    if _FAX_SYMBOL.search(line[-4:]):
        return "fax"
    return "phone" if _PHONE_SYMBOL.search(line[-4:]) else None


def find_trailing_label(text: str, offset: int, leading_text: str) -> tuple[Label, int] | None:
    """Return the label in "555 0100 (fax)" and its end. `offset` is the end of the number, `leading_text` precedes it.

    A word that has the format of the leading label belongs to the next number, as in "(Tel) 555 0100 (Fax) 555 0199".
    """
    match = _TRAILING_LABEL.match(text, offset, offset + MAX_LABEL_LENGTH)
    if match is None or leading_text.rstrip(" ").endswith((")", "]", "）") if match["bracketed"] else ":"):
        return None
    label = _classify_phrase(match["bracketed"] or match["bare"])
    return None if label in (None, "register") else (label, match.end())


def follows_sideline_heading(text: str, offset: int) -> bool:
    """Return whether the line above the one at `offset` is a short heading such as "Out of hours"."""
    lines = text[max(0, offset - 3 * MAX_LABEL_LENGTH) : offset].split("\n")
    heading = lines[-2] if len(lines) > 2 else ""
    if len(heading) >= MAX_LABEL_LENGTH or any(map(str.isdigit, heading)):
        return False
    return "sideline" in classify_text(heading)


def follows_register_name(text: str, start: int, end: int) -> bool:
    """Search the line before `end` for a name that is longer than a label: "Registro delle Imprese di Milano n."."""
    line = text[max(start - MAX_LABEL_LENGTH, end - 3 * MAX_LABEL_LENGTH, 0) : end].rpartition("\n")[2]
    return "register" in classify_text(line)


def classify_column_header(index: TextIndex, offset: int) -> Label | None:
    """Classify the number at `offset` by the header of its table column."""
    header = index.get_column_header(offset)
    if header is None or header.end - header.start > MAX_LABEL_LENGTH:
        return None
    return _classify_phrase(index.text[header.start : header.end])


def classify_markup(index: TextIndex, offset: int) -> Label | None:
    """Classify the number at `offset` by the icon before it, or by the attributes of the elements that hold only it."""
    labels = {_classify_element(element) for element in _iter_labelling_elements(index, offset)}
    return _select_label(labels)


def _classify_phrase(phrase: str) -> Label | None:
    cues = classify_text(phrase)
    return "phone" if "phone" in cues and _CONJUNCTION.search(phrase) else _select_label(cues)


def _select_label(cues: Iterable[str | None]) -> Label | None:
    return next((label for label in _LABELS if label in cues), None)


def _iter_labelling_elements(index: TextIndex, offset: int) -> Iterator[Element]:
    """Yield the empty elements directly before the text node at `offset`, and the ancestors of only that node."""
    owner = index.get_element_at(offset)
    span = index.get_span(owner)
    if span is None:
        return
    if span.start < offset - 2 or len(owner):  # the number may be the tail of a child
        for child in owner:
            if not index.has_text(child) and 0 <= offset - index.get_offset(child) <= 2:
                yield from islice(child.iter(), _MAX_ICON_ELEMENTS)
    if span.start < offset - 2:
        return
    node_range = index.node_ranges[owner]
    for element in islice((owner, *owner.iterancestors()), _MAX_ANCESTORS):
        if index.node_ranges[element] != node_range:
            return
        if node_range[1] - node_range[0] == 1:
            yield element
        previous = element.getprevious()
        if previous is not None and not index.has_text(previous) and not (previous.tail or "").strip():
            yield from islice(previous.iter(), _MAX_ICON_ELEMENTS)


def _classify_element(element: Element) -> Label | None:
    values = [value for name, value in element.items() if name in _MARKUP_ATTRIBUTES]
    reference = element.get("href") or element.get("xlink:href") or element.get("src") or ""
    values.append(reference.partition(":")[0] if element.tag == "a" else reference.rpartition("/")[2][:60])
    return _classify_attributes(" ".join(values))


@lru_cache(maxsize=1024)
def _classify_attributes(values: str) -> Label | None:
    words = _MARKUP_WORD.findall(values.replace("fa-print", "fax"))
    labels = {_MARKUP_LABELS.get(word.lower()) for word in words}
    return "phone" if "phone" in labels else _select_label(labels)  # class="phone-fax" may hold either
