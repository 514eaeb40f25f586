"""Converts the examples to regions of their pages, and finds the unlabelled rows that resemble them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mode

from ....config.errors import UsageError
from ...page.elements import get_ancestor_chain, get_classes, get_tag_path
from ...page.parser import Element
from ...page.siblings import get_row_signature
from ...page.tables import find_table_cell, transpose_tables
from ...page.tokens import strip_whitespace
from ...records import Row
from ..example import Example, Task, has_values, remove_slots
from .containers import find_containers
from .placing import RecordAlignment, align_records
from .rules import ContainerSpec
from .tdom import Region
from .value_search import ValueFinder

MAX_SAMPLED_RECORDS = 120
"""The records of one page that slots are learned from, besides those with unusual markup."""
MAX_UNLABELLED = 40


@dataclass(frozen=True, eq=False)
class LabelledRecord:
    """An example record and its container."""

    row: Row
    region: Region
    finder: ValueFinder
    complete: bool

    @property
    def extent(self) -> tuple[int, int]:
        """The offsets of the region in `finder.compact_text`."""
        first, last = self.region.elements[0], self.region.elements[-1]
        start, end = self.finder.extents[first][0] + self.region.offset, self.finder.extents[last][1]
        if self.region.piece is not None:
            return start, start + len(strip_whitespace(self.region.piece))
        if last is not first:
            end += len(strip_whitespace(last.tail or ""))
        return start, end


@dataclass(frozen=True)
class TrainingPage:
    """One example page."""

    example: Example
    finder: ValueFinder
    heads: list[Element]
    """The first element of each labelled record."""
    sampled: list[LabelledRecord]
    similar_rows: list[Element]
    """Unlabelled elements with the path or the class of `heads`."""
    unlabelled: list[Region]
    """A sample of the regions that are not in `sampled`; empty if the example is complete."""
    rejected: list[Element]


class RecordsInColumnsError(UsageError):
    """The records are the columns of a table."""


def transpose_task(task: Task) -> Task:
    """Return `task` on copies of its pages whose tables are transposed."""
    examples = []
    for example in task.examples:
        root, _ = transpose_tables(example.page.root)
        examples.append(Example(root, example.records, example.complete, example.page.url, rejected=example.rejected))
    return replace(task, examples=tuple(examples))


def build_training_pages(task: Task) -> tuple[ContainerSpec | None, list[TrainingPage]]:
    """Return the kind of container, or None if each page is one record, and a `TrainingPage` for each example."""
    pages = []
    for example in task.examples:
        finder = ValueFinder(example.page)
        pages.append((example, finder, _align_unpinned(finder, example.records, task)))
    if all(example.complete and len(example.records) <= 1 and not example.rejected for example in task.examples):
        return None, [_build_single_record_page(example, finder) for example, finder, _ in pages]
    if not any(alignments for _, _, alignments in pages):
        raise UsageError("every slot is pinned to a selector; one must have values that show where the records are")
    if any(_are_in_columns(alignments, example.complete) for example, _, alignments in pages):
        raise RecordsInColumnsError("the example records overlap: some are rows of a table, and some are columns")
    containers = [
        find_containers(finder, alignments, example.complete and len(alignments) > 1)
        if alignments
        else (ContainerSpec(), [])
        for example, finder, alignments in pages
    ]
    spec, _ = max(containers, key=lambda pair: (len(pair[1]), pair[0].max_siblings))
    list_paths = {get_tag_path(head) for _, heads in containers if len(heads) > 1 for head in heads}
    training_pages = []
    for (example, finder, alignments), (_, heads) in zip(pages, containers, strict=True):
        if len(heads) == 1 and not spec.separator:  # pages with several records determine the container better
            ancestors = get_ancestor_chain(alignments[0].anchor.element)
            heads = [next((ancestor for ancestor in ancestors if get_tag_path(ancestor) in list_paths), heads[0])]
        rejected = _find_rejected_rows(_align_unpinned(finder, example.rejected, task), heads)
        training_pages.append(_build_list_page(example, finder, alignments, heads, spec, rejected))
    return spec, training_pages


def _align_unpinned(finder: ValueFinder, records: Sequence[Row], task: Task) -> list[RecordAlignment]:
    """Align `records` without the slots that are pinned to a selector."""
    rows = (remove_slots(record, task.selectors) for record in records)
    return align_records(finder, list(filter(has_values, rows)))


def _are_in_columns(alignments: Sequence[RecordAlignment], complete: bool) -> bool:
    """Whether each record spans several rows of a table, and each is in a column of its own."""
    if not alignments or any(alignment.element.tag not in ("table", "tbody") for alignment in alignments):
        return False
    if len(alignments) > 1:
        last_start = max(alignment.start for alignment in alignments)
        columns = {_get_column(alignment.anchor.element) for alignment in alignments}
        return len(columns) == len(alignments) and all(last_start < alignment.end for alignment in alignments)
    columns = set(map(_get_column, alignments[0].elements))
    return not complete and len(columns) == 1 and all(cell_count > 2 for cell_count, _ in columns)


def _get_column(element: Element) -> tuple[int, int]:
    """Return the number of cells in the table row of `element`, and the index of its cell."""
    cell = find_table_cell(element)
    row = None if cell is None else cell.getparent()
    return (0, 0) if cell is None or row is None else (len(row), row.index(cell))


def _find_rejected_rows(alignments: Sequence[RecordAlignment], heads: list[Element]) -> list[Element]:
    tags = {head.tag for head in heads}
    return [
        ancestor
        for alignment in alignments
        for ancestor in get_ancestor_chain(alignment.occurrences_in_order[0][1].element)
        if ancestor.tag in tags and ancestor not in heads
    ]


def _build_single_record_page(example: Example, finder: ValueFinder) -> TrainingPage:
    root = example.page.root
    record = LabelledRecord(next(iter(example.records), {}), Region((root,)), finder, complete=True)
    return TrainingPage(example, finder, [root], [record], similar_rows=[], unlabelled=[], rejected=[])


def _build_list_page(
    example: Example,
    finder: ValueFinder,
    alignments: list[RecordAlignment],
    heads: list[Element],
    spec: ContainerSpec,
    rejected: list[Element],
) -> TrainingPage:
    similar_rows = [] if example.complete else _exclude_rejected(_find_similar_rows(heads, spec), rejected, heads)
    regions = list(spec.iter_regions(list(dict.fromkeys(heads + similar_rows))))
    regions_by_head = {region.elements[0]: region for region in regions}
    sampled = []
    for index in _sample_records(alignments, heads):
        alignment, head = alignments[index], heads[index]
        region = _find_piece(finder, regions, alignment, head) if spec.separator else regions_by_head[head]
        sampled.append(LabelledRecord(alignment.record, region, finder, example.complete))
    sampled_regions = {record.region for record in sampled}
    unlabelled = [] if example.complete else [region for region in regions if region not in sampled_regions]
    step = len(unlabelled) // MAX_UNLABELLED + 1
    return TrainingPage(example, finder, heads, sampled, similar_rows, unlabelled[::step], rejected)


def _find_piece(finder: ValueFinder, regions: list[Region], alignment: RecordAlignment, head: Element) -> Region:
    """Return the piece of the content of `head` in which `alignment` starts."""
    offset = alignment.start - finder.extents[head][0]
    return [region for region in regions if region.elements[0] is head and region.offset <= offset][-1]


def _sample_records(alignments: list[RecordAlignment], heads: list[Element]) -> list[int]:
    """Return evenly spaced indexes of `alignments`, and those of the first two records with each markup variant."""
    step = len(alignments) // MAX_SAMPLED_RECORDS + 1
    variant_counts = Counter[object]()
    indexes: list[int] = []
    for index, (alignment, head) in enumerate(zip(alignments, heads, strict=True)):
        value_markup = (
            (slot, occurrence.element.tag, occurrence.fit, *get_classes(occurrence.element)[:1])
            for slot, occurrence in alignment.occurrences
        )
        variant = head.tag, *value_markup
        variant_counts[variant] += 1
        if index % step == 0 or (variant_counts[variant] <= 2 and len(indexes) < 3 * MAX_SAMPLED_RECORDS):
            indexes.append(index)
    return indexes


def _find_similar_rows(heads: list[Element], spec: ContainerSpec) -> list[Element]:
    """Return the other elements that are at the anti-unified path of `heads`, or have a class that all of them have."""
    if not heads:
        return []
    paths, head_set = set(map(get_tag_path, heads)), set(heads)
    common_classes = set.intersection(*(set(get_classes(head)) for head in heads))
    candidates = [
        element
        for element in get_ancestor_chain(heads[0])[-1].iter(*{str(head.tag) for head in heads})
        if element not in head_set and (not common_classes.isdisjoint(get_classes(element)) or _is_at(element, paths))
    ]
    if spec.max_siblings:
        common_signature = mode(map(get_row_signature, heads))
        return [element for element in candidates if get_row_signature(element) == common_signature]
    ancestors = {ancestor for head in heads for ancestor in get_ancestor_chain(head)}
    rows = head_set | {element for element in candidates if element not in ancestors and _is_at(element, paths)}
    signatures = set(map(get_row_signature, heads))

    def is_row(element: Element) -> bool:
        if common_classes and get_row_signature(element) in signatures:
            return True  # even if nested: a row without an end tag contains the following rows
        return element not in ancestors and rows.isdisjoint(element.iterancestors())

    return list(filter(is_row, candidates))


def _exclude_rejected(rows: list[Element], rejected: list[Element], heads: list[Element]) -> list[Element]:
    """Remove the `rejected` rows, and a minority of `rows` with the classes that distinguish one from `heads`."""

    def get_subtree_classes(element: Element) -> set[str]:
        return {name for node in element.iter() for name in get_classes(node)}

    excluded = set(rejected)
    for rejected_row in rejected:
        if distinctive_classes := get_subtree_classes(rejected_row).difference(*map(get_subtree_classes, heads)):
            matching_rows = [row for row in rows if distinctive_classes <= get_subtree_classes(row)]
            if len(matching_rows) <= 0.4 * (len(rows) + len(heads)):
                excluded.update(matching_rows)
    return [row for row in rows if row not in excluded]


def _is_at(element: Element, paths: set[tuple[str, ...]]) -> bool:
    """Whether the tag path of `element` is in `paths`. The parent's tag is tested first because that is faster."""
    parent = element.getparent()
    return parent is not None and any(path[1:2] == (parent.tag,) for path in paths) and get_tag_path(element) in paths
