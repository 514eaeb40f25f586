"""Finds the title column of a list: the one that varies and is prominent, and is no button, badge or description."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from ..page.elements import BLOCK_TAGS, HEADING_TAGS, is_hidden
from ..page.parser import Element
from ..page.regions import get_markup_key
from ..page.text import Span
from ..page.text_index import TextIndex
from .outline import KindOutline, is_sentence

_TAG_WEIGHTS = {"h1": 3.2, "h2": 3.2, "h3": 3.0, "h4": 2.8, "h5": 2.5, "h6": 2.0, "summary": 2.0, "dt": 1.6}
_TAG_WEIGHTS |= {"b": 1.6, "strong": 1.6, "th": 1.0, "a": 0.8}
_TITLE_CLASS_WEIGHT = 2.6
_SECONDARY_WEIGHT = -2.5
_MIN_PROMINENT_WEIGHT = 2.0
_DISTINCT_WEIGHT = 3.5
_FULL_DISTINCT_RATIO = 0.65  # titles recur, as in a series or a run of performances
_COVERAGE_WEIGHT = 2.5
_POSITION_WEIGHT = -0.35
_MAX_PENALISED_POSITION = 6
_SENTENCE_WEIGHT = -2.5
_LABELLED_WEIGHT = -2.0
_DATE_LINE_WEIGHT = -0.5
_MAX_STYLE_DEPTH = 4
_MAX_NAMED_TEXT_LENGTH = 160  # a class says what a field is only if its element has at most this much text
_MIN_CONSTANT_ROWS = 3

_CLASS_WORD = re.compile(r"[A-Z]?[a-z]+")
_TITLE_WORD = re.compile(r"(?<!sub)(?<!unter)(?:titl?el?|titre|titolo|titulo|headline|heading|name)$|^(?:artist|act)$")
_SECONDARY_WORD = re.compile(
    r"sub(?:title|line|head\w*)?|untertitel|support|genres?|cat|categor\w+|kategorie|tags?|badges?|label|type|status"
    r"|location|venue|ort|place|room|city|price|preis|btn|button|cta|more|desc|description|excerpt|promoter|presenter"
    r"|organi[sz]er|kicker|eyebrow|prefix|note|meta|speaker|author|floor|weekday|month"
)
_ADDRESS_CLASS = re.compile(r"(?i)\b(?:addr|adresse|street)")
_LABELLED_VALUE = re.compile(r"(?:[^\W\d]+ ?){1,2}: \S")
_CONTINUES_PHRASE = re.compile(r"(?:\b[a-zà-ÿ]+|[&,'’]) ?\Z")
_FIELD_TAGS = frozenset({"a", "b", "strong", "small"})


class TitleCandidate(NamedTuple):
    span: Span
    is_prominent: bool


class _Style(NamedTuple):
    weight: float
    is_prominent: bool


class TitleRow(NamedTuple):
    anchor: Span
    fields: Sequence[Span]
    """The informative fields of the record, in document order."""


def rank_title_candidates(rows: Sequence[TitleRow], outline: KindOutline) -> list[list[TitleCandidate]]:
    """For each of `rows`, its fields from the most to the least probable title.

    Fields with the same markup form a column. A field's score is that of its column, computed from all the cells,
    so that every record of a list takes its title from the same column.
    """
    columns: dict[Hashable, list[tuple[int, Span, float]]] = defaultdict(list)
    styles: dict[Hashable, _Style] = {}
    for row_index, row in enumerate(rows):
        occurrence_counts: Counter[Hashable] = Counter()
        for position, field in enumerate(row.fields):
            if _ADDRESS_CLASS.search(outline.index.get_element_at(field.start).get("class", "")):
                continue
            markup_key = get_markup_key(outline.index, field)
            key = markup_key, occurrence_counts[markup_key]
            occurrence_counts[markup_key] += 1
            if key not in styles:
                styles[key] = _compute_style(field, outline.index)
            columns[key].append((row_index, field, _score_cell(field, position, row.anchor, outline)))
    scored: list[list[tuple[float, TitleCandidate]]] = [[] for _ in rows]
    for column_key, cells in columns.items():
        style = styles[column_key]
        distinct_count = len({outline.get_text(field) for _, field, _ in cells})
        column_score = (
            style.weight
            + _COVERAGE_WEIGHT * len(cells) / len(rows)
            + _DISTINCT_WEIGHT * min(1.0, distinct_count / len(cells) / _FULL_DISTINCT_RATIO) ** 0.5
            + _SECONDARY_WEIGHT * (distinct_count == 1 and len(cells) >= _MIN_CONSTANT_ROWS)
            + 0.7 * fmean(score for *_, score in cells)
        )
        for row_index, field, cell_score in cells:
            scored[row_index].append((-column_score - 0.3 * cell_score, TitleCandidate(field, style.is_prominent)))
    return [[candidate for _, candidate in sorted(candidates)] for candidates in scored]


def iter_fields(span: Span, index: TextIndex) -> Iterator[Span]:
    """Yield the lines of `span`, split further where an inline element is styled as a field of its own."""
    text = index.text
    start = end = span.start
    current: Element | None = None
    for node, owner in index.iter_nodes(*span):
        element = _find_field_element(owner)
        if current is None or text[end] == "\n":
            is_boundary = True
        elif element is current:
            is_boundary = False
        else:
            is_nested = current in islice(element.iterancestors(), _MAX_STYLE_DEPTH)
            is_boundary = not (is_nested and _continues_field(element, current, text[start:end]))
        if is_boundary:
            if end > start:
                yield Span(start, end)
            start, current = max(node.start, span.start), element
        end = min(node.end, span.end)
    if end > start:
        yield Span(start, end)


def _find_field_element(owner: Element) -> Element:
    while not (owner.tag in BLOCK_TAGS or owner.tag in _FIELD_TAGS or owner.get("class")):
        if (parent := owner.getparent()) is None:
            break
        owner = parent
    return owner


def _continues_field(element: Element, container: Element, preceding_text: str) -> bool:
    """Whether `element` only marks up some words of a phrase, as in `An evening with <a>…</a>`."""
    if container.tag in HEADING_TAGS and element.tag != "small" and not element.get("class"):
        return True
    return _CONTINUES_PHRASE.search(preceding_text[-20:]) is not None


def _compute_style(field: Span, index: TextIndex) -> _Style:
    """The innermost class that says what the field is decides. Tags around it add their prominence."""
    owner = index.get_element_at(field.start)
    tag_weights, class_weight, is_invisible = [0.0], 0.0, False
    for element in (owner, *islice(owner.iterancestors(), _MAX_STYLE_DEPTH - 1)):
        span = index.get_span(element) or field
        if element is not owner and span.end - span.start > _MAX_NAMED_TEXT_LENGTH and element.tag not in HEADING_TAGS:
            break
        tag_weights.append(_TAG_WEIGHTS.get(str(element.tag), 0.0))
        is_invisible = is_invisible or is_hidden(element)
        if not class_weight and (element is owner or "\n" not in index.text[span.start : span.end]):
            class_weight = _get_class_weight(f"{element.get('class', '')} {element.get('itemprop', '')}")
    *_, second, first = sorted([*tag_weights, max(class_weight, 0.0)])
    weight = first + 0.3 * second + min(class_weight, 0.0) + _SECONDARY_WEIGHT * is_invisible
    return _Style(weight, weight >= _MIN_PROMINENT_WEIGHT)


@lru_cache(maxsize=4096)
def _get_class_weight(class_attribute: str) -> float:
    words = [word.lower() for word in _CLASS_WORD.findall(class_attribute)]
    if any(map(_SECONDARY_WORD.fullmatch, words)):
        last_words = (_CLASS_WORD.findall(name)[-2:] for name in class_attribute.split())
        if any(_SECONDARY_WORD.fullmatch(word.lower()) for pair in last_words for word in pair):
            return _SECONDARY_WEIGHT
    return _TITLE_CLASS_WEIGHT if any(map(_TITLE_WORD.search, words)) else 0.0


def _score_cell(field: Span, position: int, anchor: Span, outline: KindOutline) -> float:
    text = outline.get_text(field)
    is_labelled = _LABELLED_VALUE.match(text) or ":" in outline.text[max(0, field.start - 2) : field.start]
    is_on_anchor_line = "\n" not in outline.text[min(field.end, anchor.end) : max(field.start, anchor.start)]
    return (
        _POSITION_WEIGHT * min(position, _MAX_PENALISED_POSITION)
        + _SENTENCE_WEIGHT * is_sentence(text)
        + _LABELLED_WEIGHT * bool(is_labelled and not is_on_anchor_line)
        + _DATE_LINE_WEIGHT * is_on_anchor_line
    )
