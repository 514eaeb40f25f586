"""Classifies the unlabelled rows of a partial example by the values that the learned slots extract from them."""

from collections import Counter

from ...page.elements import get_ancestor_chain, get_classes, get_tag_path
from ...page.parser import Element
from .program import DomProgram
from .tdom import Span
from .training_set import MAX_SAMPLED_RECORDS, TrainingPage

_MAX_COMPARED_HEADS = 20


def classify_similar_rows(page: TrainingPage, program: DomProgram) -> tuple[list[Element], list[Element]]:
    """Return the heads of the probable records and of the possible records. All other rows are negative examples."""
    if not page.similar_rows:
        return [], []
    labelled_spans = [record.region.spans for record in page.sampled]
    labelled_shapes = set().union(*map(_get_slot_shapes, labelled_spans))
    min_slot_count = min(map(len, labelled_spans))
    all_heads = page.similar_rows + page.heads
    parents = {head.getparent() for head in page.heads}
    common_classes = set.intersection(*(set(get_classes(head)) for head in page.heads))
    class_counts = Counter(name for head in all_heads for name in common_classes.intersection(get_classes(head)))
    frequent_classes = {name for name, count in class_counts.items() if 2 * count > max(class_counts.values())}
    paths = set(map(get_tag_path, page.heads))
    contexts = [_get_ancestor_classes(head) for head in page.heads[:_MAX_COMPARED_HEADS]]
    list_start = min(page.finder.extents[head][0] for head in page.heads)
    probable: dict[Element, None] = {}
    possible = []
    for region in program.container_spec.iter_regions(all_heads):
        head, spans = region.elements[0], program.fill_slots(region)
        if not spans:
            continue
        similar_count = len(_get_slot_shapes(spans) & labelled_shapes)
        is_mostly_similar = 2 * similar_count > min_slot_count
        has_class = not common_classes.isdisjoint(get_classes(head))
        if has_class and head not in page.heads and spans in labelled_spans:
            continue  # a labelled record again, in an outer or inner element
        if has_class and not frequent_classes.issubset(get_classes(head)) and not is_mostly_similar:
            continue  # it shares only utility classes, like an advertisement in a grid
        is_before_list = page.finder.extents.get(head, (0, 0))[0] < list_start
        if is_before_list and not has_class and similar_count < len(spans) and head.getprevious() is None:
            continue  # a header row
        is_adjacent = head.getparent() in parents or (has_class and (head.getparent() in probable or head in parents))
        is_at_path = get_tag_path(head) in paths
        if (is_adjacent and (has_class or not common_classes or is_mostly_similar)) or (
            is_at_path and _get_ancestor_classes(head) in contexts
        ):
            probable[head] = None
        elif (has_class and 2 * similar_count >= min_slot_count) or (
            is_at_path and similar_count >= min_slot_count > 1
        ):
            possible.append(head)
    if len(probable) < len(page.heads) + 3:  # the examples are not in the list, so the possible rows form it
        return [*probable, *possible], []
    return list(probable), [head for head in possible if get_tag_path(head) in paths]


def sample_rows(rows: list[Element]) -> list[Element]:
    """Return evenly spaced `rows`, the last row, and one row for each parent and class attribute."""
    rows_by_class = {(row.getparent(), row.get("class")): row for row in rows}
    step = len(rows) // MAX_SAMPLED_RECORDS + 1
    return [*rows[::step], *rows[-1:], *list(rows_by_class.values())[:MAX_SAMPLED_RECORDS]]


def _get_slot_shapes(spans_by_slot: dict[str, list[Span]]) -> set[tuple[str, bool]]:
    """Return each filled slot, and whether its first value contains a digit."""
    return {(slot, any(map(str.isdigit, spans[0].text))) for slot, spans in spans_by_slot.items()}


def _get_ancestor_classes(element: Element) -> list[list[str]]:
    return [get_classes(ancestor)[:1] for ancestor in get_ancestor_chain(element)]
