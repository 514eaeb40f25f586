"""Finds the containers of aligned records: one element, a run of siblings, or a piece of one element's content.

The first element of a container is its *head*.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile
from statistics import mode

from ....config.errors import UsageError
from ...page.elements import find_common_ancestor, get_ancestor_chain, get_classes, get_tag_path
from ...page.parser import Element
from ...page.siblings import count_similar_siblings, get_row_signature
from ...page.tokens import get_char_range
from .delimiters import find_separators, get_tag_tokens
from .placing import RecordAlignment
from .rules import ContainerSpec
from .tdom import get_marked_content
from .value_search import ValueFinder

type Containers = tuple[ContainerSpec, list[Element]]
"""The kind of container, and the head of each record."""

_ROW_TAGS = frozenset({"li", "tr", "article", "address", "option"})
_MAX_RUN_LENGTH = 200


def find_containers(finder: ValueFinder, alignments: Sequence[RecordAlignment], complete: bool) -> Containers:
    """Find the containers of `alignments`. If not `complete`, the page has further records."""
    record_counts = Counter(
        element for alignment in alignments for element in get_ancestor_chain(alignment.anchor.element)
    )

    def get_exclusive_ancestors(element: Element) -> list[Element]:
        return list(takewhile(lambda ancestor: record_counts[ancestor] == 1, get_ancestor_chain(element)))

    if len(alignments) == 1 and not complete and (containers := _find_repeated_run(finder, alignments[0])):
        return containers
    chains = [get_exclusive_ancestors(alignment.element) for alignment in alignments]
    min_margin = 1 if len(alignments) > 2 else 0
    if 2 * sum(map(bool, chains)) <= len(alignments) + min_margin:
        return _find_flat_containers(finder, alignments, record_counts)
    signatures = {get_row_signature(element) for chain in chains for element in chain}
    for index, alignment in enumerate(alignments):
        if not chains[index]:  # it lacks an end tag and contains the next records, or it shares a value with them
            chain = get_exclusive_ancestors(alignment.anchor.element)
            is_known_row = get_row_signature(alignment.element) in signatures
            chains[index] = chain if chain and not is_known_row else [alignment.element]
    if not complete:
        chains = [
            _truncate_at_row(chain, alignment, is_only_example=len(alignments) == 1)
            for chain, alignment in zip(chains, alignments, strict=True)
        ]
    return ContainerSpec(), _select_heads(chains)


def _select_heads(chains: list[list[Element]]) -> list[Element]:
    """From each ancestor chain, select the highest element whose path or class occurs in the most chains."""
    keys = {
        element: [get_tag_path(element), *(f"{element.tag!s}.{name}" for name in get_classes(element))]
        for chain in chains
        for element in chain
    }
    votes = Counter(key for chain in chains for key in {key for element in chain for key in keys[element]})

    def compute_support(element: Element) -> float:
        path, *class_keys = keys[element]
        return max([votes[path] * (0.9 if class_keys else 1), *(votes[key] for key in class_keys)])

    return [max(reversed(chain), key=compute_support) for chain in chains]


def _truncate_at_row(chain: list[Element], alignment: RecordAlignment, is_only_example: bool) -> list[Element]:
    """Return `chain` up to the first element that repeats. A higher one would contain unlabelled records."""
    counts = {element: count_similar_siblings(element, _get_values_within(element, alignment)) for element in chain}
    rows = [element for element in chain if counts[element]]
    if len({(occurrence.element, occurrence.start) for _, occurrence in alignment.occurrences}) == 1:
        # The similar siblings of a single value may be other fields, so the most repeated element is the row
        max_count = max(counts.values())
        most_repeated = [element for element in chain if counts[element] == max_count and element.tag != "td"]
        tagged_rows = [element for element in chain if element.tag in _ROW_TAGS]
        if is_only_example:
            rows = [row for row in rows if row in most_repeated or row in tagged_rows]
        else:
            preferred = [element for element in most_repeated if element in tagged_rows] or most_repeated
            rows = [row for row in rows if row in preferred]
    if rows:
        return chain[: chain.index(rows[0]) + 1]
    return chain[:1] if is_only_example else chain


def _get_values_within(container: Element, alignment: RecordAlignment) -> list[Element]:
    return [element for element in alignment.elements if container in get_ancestor_chain(element)]


def _get_child_containing(parent: Element, element: Element) -> Element | None:
    return next((node for node in get_ancestor_chain(element) if node.getparent() is parent), None)


def _get_following_run(finder: ValueFinder, head: Element, end: int) -> list[Element]:
    """Return the following siblings of `head` that start before the text offset `end`."""
    return list(takewhile(lambda sibling: finder.extents[sibling][0] < end, head.itersiblings()))


def _find_repeated_run(finder: ValueFinder, alignment: RecordAlignment) -> Containers | None:
    """Find the container of a single example that is a repeating run of siblings, such as `dt` and `dd`."""
    parent = alignment.element
    head, *others = (
        _get_child_containing(parent, occurrence.element) for _, occurrence in alignment.occurrences_in_order
    )
    if head is None or head.tag in ("td", "th") or all(other is head for other in others):
        return None
    run = list(map(get_row_signature, [head, *_get_following_run(finder, head, alignment.end)]))
    signatures = list(map(get_row_signature, parent))
    repeat_count = sum(signatures[index : index + len(run)] == run for index in range(len(signatures)))
    if repeat_count < 2 or len(set(run)) < 2 or count_similar_siblings(parent, alignment.elements) >= repeat_count:
        return None
    return ContainerSpec(max_siblings=len(run) + 1), [head]


def _find_flat_containers(
    finder: ValueFinder, alignments: Sequence[RecordAlignment], record_counts: Counter[Element]
) -> Containers:
    """Find the containers of records that have no element of their own and share their parent."""
    first_slot = mode(alignment.occurrences_in_order[0][0] for alignment in alignments)
    parents, heads = [], []
    for alignment in alignments:
        ancestors = get_ancestor_chain(alignment.element)
        parent = next((ancestor for ancestor in ancestors if record_counts[ancestor] > 1), ancestors[-1])
        first_values = (occurrence for slot, occurrence in alignment.occurrences if slot == first_slot)
        first_value = next(first_values, alignment.occurrences_in_order[0][1])
        parents.append(parent)
        if (head := _get_child_containing(parent, first_value.element)) is not None:
            heads.append(head)
    if len(set(heads)) < len(alignments):
        return _find_record_separator(finder, alignments, parents), parents
    sibling_count = max(
        len(_get_following_run(finder, head, alignment.end)) for head, alignment in zip(heads, alignments, strict=True)
    )
    return ContainerSpec(max_siblings=min(sibling_count + 2, _MAX_RUN_LENGTH)), heads


def _find_record_separator(
    finder: ValueFinder, alignments: Sequence[RecordAlignment], parents: list[Element]
) -> ContainerSpec:
    """Find the tokens that separate the records in the content of their most common parent."""
    common_parent = mode(parents)
    content, base = get_marked_content(common_parent), finder.extents[common_parent][0]
    extents = sorted(
        (alignment.start - base, alignment.end - base)
        for alignment, parent in zip(alignments, parents, strict=True)
        if parent is common_parent
    )
    parts = [get_char_range(content, start, end) for start, end in extents[:20] if start < end]
    is_disjoint = len(parts) > 1 and all(left[1] <= right[0] for left, right in pairwise(parts))
    if is_disjoint and (separators := find_separators(content, parts, get_tag_tokens(common_parent))):
        return ContainerSpec(separator=separators[0])
    tag = str(find_common_ancestor(parents).tag)
    raise UsageError(f"the example records overlap or nothing separates them within <{tag}>; is a record given twice?")
