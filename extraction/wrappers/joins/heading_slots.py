"""Finds the slots whose example values are in a heading that several rows share, and locates those headings."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from ...page.elements import find_common_ancestor, get_ancestor_chain, get_classes
from ...page.parser import Element
from ...records import Row
from ..dom.placing import RecordAlignment, align_records
from ..dom.value_search import BoundaryFit, Occurrence, ValueFinder
from ..example import Example, Task, get_values, has_values, remove_slots

MAX_RECORDS_COMPARED = 6
TITLE_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "caption", "th", "dt", "summary", "legend"})


class LabelledHeading(NamedTuple):
    """A labelled value in a heading, and a row below it."""

    finder: ValueFinder
    heading: Occurrence
    row: RecordAlignment


def find_heading_slots(task: Task) -> list[str]:
    """Return the slots that are in headings, outermost first. Only the first example that is a list is examined."""
    example = next(filter(_is_list_example, task.examples), None)
    if example is None or task.plain_text or len(task.slots) - len(task.selectors) < 2:
        return []
    slots = [slot for slot, is_list in task.slots.items() if not is_list and slot not in task.selectors]
    finder = ValueFinder(example.page)
    records = [remove_slots(record, task.selectors) for record in example.records]
    alignments = [align_records(finder, [record])[0] for record in filter(has_values, records[:MAX_RECORDS_COMPARED])]
    slots_before_rows = [_find_slots_before_row(finder, alignment) for alignment in alignments]
    heading_slots = set.intersection(set(slots), *slots_before_rows) if slots_before_rows else set()
    heading_slots |= {slot for slot in slots if _is_shared_value(finder, records, slot)}
    if not heading_slots:
        return []
    return _add_outer_slots(finder, max(records, key=len), heading_slots, slots)


def iter_labelled_headings(
    finder: ValueFinder, example: Example, slot: str, non_row_slots: set[str]
) -> Iterator[LabelledHeading]:
    """Yield the heading with the value of `slot` for each record of `example`."""
    records = [record for record in example.records if has_values(remove_slots(record, non_row_slots))]
    rows = align_records(finder, [remove_slots(record, non_row_slots) for record in records])
    for record, row in zip(records, rows, strict=True):
        if get_values(record.get(slot)) and (heading := _find_heading(finder, record[slot], row)):
            yield LabelledHeading(finder, heading, row)


def _is_list_example(example: Example) -> bool:
    return len(example.records) > 1 or (bool(example.records) and not example.complete)


def _find_slots_before_row(finder: ValueFinder, alignment: RecordAlignment) -> set[str]:
    """Return the slots that precede a row element which contains all other slots and has a similar sibling."""
    values = alignment.occurrences_in_order
    for split in range(1, len(values) - 1):
        preceding = [occurrence for _, occurrence in values[:split]]
        row_elements = [occurrence.element for _, occurrence in values[split:]]
        row = find_common_ancestor(row_elements)
        if (
            all(occurrence.end <= finder.extents[row][0] and not occurrence.attribute for occurrence in preceding)
            and len(set(row_elements)) > 1
            and _is_in_title(preceding[-1])
            and any(map(_has_similar_sibling, _get_row_with_sole_parents(row)))
        ):
            return {slot for slot, _ in values[:split]} - {slot for slot, _ in values[split:]}
    return set()


def _is_in_title(occurrence: Occurrence) -> bool:
    elements = get_ancestor_chain(occurrence.element)[:3]
    return any(element.tag in TITLE_TAGS or element.get("colspan") for element in elements)


def _get_row_with_sole_parents(row: Element) -> list[Element]:
    """Return `row` and its ancestors that have no other child."""
    parent = row.getparent()
    return [row, *_get_row_with_sole_parents(parent)] if parent is not None and len(parent) == 1 else [row]


def _has_similar_sibling(row: Element) -> bool:
    def get_child_styles(element: Element) -> list[tuple[object, list[str]]]:
        return [(child.tag, get_classes(child)[:1]) for child in islice(element, 3)]

    return row.tag != "td" and any(
        sibling is not None
        and sibling.tag == row.tag
        and get_child_styles(sibling) == get_child_styles(row)
        and not _have_different_labels(row, sibling)
        for sibling in (row.getprevious(), row.getnext())
    )


def _have_different_labels(*rows: Element) -> bool:
    """Whether `rows` begin with different labels, in which case they are the fields of one record."""
    first_texts = {str(next(row.itertext(), "")).strip() for row in rows}
    return sum(text.endswith(":") for text in first_texts) > 1


def _is_shared_value(finder: ValueFinder, records: list[Row], slot: str) -> bool:
    """Whether two consecutive records have a value of `slot` that occurs before the first and not in the second."""
    pair = next((pair for pair in pairwise(records) if _have_same_value(*pair, slot)), None)
    if pair is None:
        return False
    value = pair[0][slot]
    equal_slots = {name for name in pair[0] if pair[0][name] == pair[1].get(name)}
    remainders = [remove_slots(record, equal_slots) for record in pair]
    if not all(map(has_values, remainders)):
        return False
    first, second = sorted(align_records(finder, remainders), key=lambda alignment: alignment.start)
    parent = find_common_ancestor([first.element, second.element])
    second_row = next((node for node in get_ancestor_chain(second.element) if node.getparent() is parent), None)
    if second_row is None:
        return False
    repetitions = finder.find_value(value, first.end, max(finder.extents[second_row][1], second.end))
    if any(_is_separate_value(occurrence, second) for occurrence in repetitions):
        return False
    return any(occurrence.fit for occurrence in finder.find_in_text(value, 0, first.start))


def _have_same_value(first: Row, second: Row, slot: str) -> bool:
    return bool(get_values(first.get(slot))) and first[slot] == second.get(slot) and first != second


def _is_separate_value(occurrence: Occurrence, row: RecordAlignment) -> bool:
    """Whether `occurrence` is not part of another value of `row`, as "Koblenz" is of "Koblenz Pharmacy"."""
    return bool(occurrence.attribute) or not any(
        other.start <= occurrence.start and occurrence.end <= other.end and other != occurrence
        for _, other in row.occurrences
    )


def _add_outer_slots(finder: ValueFinder, record: Row, heading_slots: set[str], slots: list[str]) -> list[str]:
    """Return `heading_slots` and those of `slots` that precede them in `record`, outermost first."""
    remainder = remove_slots(record, heading_slots)
    if not has_values(remainder):
        return []
    row = align_records(finder, [remainder])[0]
    starts = {}
    for slot in heading_slots:
        if get_values(record.get(slot)) and (heading := _find_heading(finder, record[slot], row)):
            starts[slot] = heading.start
    innermost_start = max(starts.values(), default=0)
    for slot, occurrence in row.occurrences:
        if slot in slots and occurrence.end <= innermost_start:
            starts[slot] = occurrence.start
    return sorted(starts, key=starts.__getitem__) if len(starts) < len(record) else []


def _find_heading(finder: ValueFinder, value: str, row: RecordAlignment) -> Occurrence | None:
    """Return an occurrence of `value` before `row`: preferably in a title, then a whole node, then the nearest."""
    occurrences = finder.find_in_text(value, 0, row.start) or finder.find_variants(value, 0, row.start)
    row_ancestors = get_ancestor_chain(row.element)

    def rank_occurrence(occurrence: Occurrence) -> tuple[bool, int, bool, int]:
        is_in_title = _is_in_title(occurrence)
        level = row_ancestors.index(find_common_ancestor([occurrence.element, row.element])) if is_in_title else 0
        return is_in_title, -level, occurrence.fit is BoundaryFit.NODES, occurrence.start

    return max(occurrences, key=rank_occurrence, default=None)
