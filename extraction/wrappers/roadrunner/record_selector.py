"""Selects the template node whose instances are the records, and the most informative of their fields."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Literal

from ....config.errors import UsageError
from ...page import Page
from ...page.elements import get_tag_path
from ...page.tokens import strip_whitespace
from .fields import TemplateField, find_fields, find_heading_fields
from .items import compute_similarity
from .template import Instance, TemplateNode, generalise_node, infer_template

RecordMode = Literal["auto", "list", "page"]

_MAX_COUNTED_CHARACTERS = 120  # of one value
_MAX_VALUES_PER_RECORD = 15  # of one field, on average
_MAX_LABEL_LENGTH = 20
_BOILERPLATE_TAGS = frozenset({"footer", "header", "aside"})


def select_record_node(pages: Sequence[Page], mode: RecordMode) -> TemplateNode:
    """Return the main list of `pages`, or the root if each page is one record."""
    main_list = None if mode == "page" else _find_main_list(infer_template(pages))
    if mode == "list" or len(pages) < 2:
        if main_list is None:
            raise UsageError("no list was found; for pages with one record each, give two or more that differ")
        return main_list
    root = infer_template(pages, anchored=True)
    return main_list if main_list and _is_list_page(main_list, root) else root


def select_fields(record: TemplateNode, pages: Sequence[Page], max_count: int) -> list[TemplateField]:
    """Return the `max_count` fields of `record` with the highest scores, in document order."""
    titles = [strip_whitespace(page.root.findtext("head/title") or "") for page in pages]
    candidates = list(filter(_is_slot_candidate, (*find_heading_fields(record), *find_fields(record))))
    best_fields = set(sorted(candidates, key=lambda field: _score_field(field, titles), reverse=True)[:max_count])
    fields = [field for field in candidates if field in best_fields]
    if record.repeated:
        return fields
    relative_positions = {}
    for page in pages:
        elements = list(page.root.iter())
        relative_positions.update({element: index / len(elements) for index, element in enumerate(elements)})
    return sorted(fields, key=lambda field: relative_positions[field.elements[0]])


def _find_main_list(root: TemplateNode) -> TemplateNode | None:
    """Return the iterator with the highest score, merged with similar nodes that the alignment kept separate."""
    scores = {node: score for node in root.iter_subtree() if node.repeated and (score := _score_list(node))}
    best_nodes = sorted(scores, key=scores.__getitem__, reverse=True)[:3]
    return max((_merge_similar_nodes(node, root) for node in best_nodes), key=_score_list, default=None)


def _merge_similar_nodes(node: TemplateNode, root: TemplateNode) -> TemplateNode:
    if not (instances := list(_iter_unaligned_instances(node, root))):
        return node
    return generalise_node(TemplateNode(node.instances + instances, repeated=True, parent=node.parent))


def _iter_unaligned_instances(node: TemplateNode, root: TemplateNode) -> Iterator[Instance]:
    """Yield instances that are similar to `node`: in a list on a page that lacks it, or with its classes and path."""
    page_indexes, subtree = node.page_indexes, set(node.iter_subtree())
    elements = (instance.square[0].element for instance in node.instances)
    paths = {get_tag_path(element) for element in elements if element is not None}
    for other in root.iter_subtree():
        element = other.item.element
        if other in subtree or element is None or compute_similarity(other.item, node.item) < 0.7:
            continue
        if node.item.classes and other.item.classes == node.item.classes and get_tag_path(element) in paths:
            yield from other.instances
        elif other.repeated:
            yield from (instance for instance in other.instances if instance.page_index not in page_indexes)


def _score_list(node: TemplateNode) -> float:
    """Score an iterator by its page-specific text, its number of fields and its length. A menu scores low."""
    text_fields = [field for field in find_fields(node) if not field.depth and not field.attribute]
    frequent_field_count = sum(field.fill_rate >= 0.5 and field.variability > 0 for field in text_fields)
    mean_length = len(node.instances) / len(node.page_indexes)
    score: float = _count_novel_characters(text_fields) * min(frequent_field_count, 4) ** 0.7 * min(mean_length - 1, 4)
    if (
        frequent_field_count == 1
        and fmean(len(value) for field in text_fields for value in field.all_values) < _MAX_LABEL_LENGTH
    ):
        score *= 0.3  # the options of a filter, or a tag cloud
    element = node.item.element
    if element is not None and any(ancestor.tag in _BOILERPLATE_TAGS for ancestor in element.iterancestors()):
        return score * 0.2
    return score


def _count_novel_characters(fields: Iterable[TemplateField]) -> float:
    """Sum the lengths of the distinct values of each field. A value that several pages share counts far less."""
    total = 0.0
    for field in fields:
        occurrences = {(record.page_index, value) for record, values in field.values.items() for value in values}
        page_counts = Counter(value for _, value in occurrences)
        total += sum(min(len(value), _MAX_COUNTED_CHARACTERS) / count**3 for value, count in page_counts.items())
    return total


def _is_list_page(main_list: TemplateNode, root: TemplateNode) -> bool:
    """Whether `main_list` is the pages' main content. A detail page has lists too, but also many fields of its own."""
    page_fields = [field for field in find_fields(root) if not field.attribute]
    list_fields = [field for field in find_fields(main_list) if not field.attribute]
    list_values = {value for field in list_fields for value in field.all_values}
    detail_field_count = sum(
        not field.depth
        and field.fill_rate > 0.7
        and field.variability > 0.3
        and list_values.isdisjoint(field.all_values)
        for field in page_fields
    )
    if len(main_list.instances) < 5 * len(root.instances) and detail_field_count >= 5:
        return False
    text_share = _count_novel_characters(list_fields) / (1 + _count_novel_characters(page_fields))
    page_share = len(main_list.page_indexes) / len(root.instances)
    return text_share * page_share > min(0.3 + 0.02 * detail_field_count, 0.6)


def _is_slot_candidate(field: TemplateField) -> bool:
    if field.mean_value_count > _MAX_VALUES_PER_RECORD:
        return False
    if field.record.repeated:
        return field.fill_rate >= 0.1
    is_single_image = field.attribute == "src" and not field.is_list
    if field.attribute and not field.label and not is_single_image:
        return False  # most links of a whole page are menus or sharing buttons
    return field.fill_rate > 0.5 and field.variability > 0.1


def _score_field(field: TemplateField, titles: Sequence[str]) -> float:
    """Score `field` by how likely a user is to need it. `titles` has the compact title of each page."""
    tags, nearest_elements = {str(element.tag) for element in field.elements}, field.elements[:2]
    markup_score = 1.5 if field.label else 0.0
    if "h1" in tags:
        markup_score += 2
    elif not field.depth:
        markup_score += 2 * fmean(
            len(values[0]) > 5 and strip_whitespace(values[0]) in titles[record.page_index]
            for record, values in field.values.items()
        )
    if any(element.get("itemprop") or element.get("id") for element in nearest_elements):
        markup_score += 0.5
    if any(element.get("class") for element in nearest_elements):
        markup_score += 0.3
    if field.attribute:
        markup_score -= 0.3 if field.record.repeated else 1.5
    if tags & _BOILERPLATE_TAGS:
        markup_score -= 1.0
    value_score = 2 * field.fill_rate + min(field.variability, 0.5)
    return value_score + markup_score - 0.4 * field.depth - 0.1 * min(field.mean_value_count, 10)
