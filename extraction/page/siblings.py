"""Structural similarity of elements, from which records are recognised."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from itertools import islice, takewhile

from .elements import get_ancestor_chain, get_classes, get_primary_class
from .parser import Element

type SiblingRun = tuple[Element, ...]
"""The element of one record, or its consecutive siblings."""

type RelativePath = tuple[tuple[str, frozenset[str]], ...]
"""The tag and classes of each element on the way down from a container to a descendant."""

_MAX_RUN_LENGTH = 40
_MAX_COMPARED_SIBLINGS = 60  # in each direction
_MAX_CLASS_KEYS = 4


def get_row_signature(element: Element) -> tuple[str, ...]:
    """What distinguishes the first row of a record from its other rows."""
    cells = [*element.iterchildren("td", "th"), *element.iterfind("td[1]/*[1]")]
    return str(element.tag), *get_classes(element)[:1], *(str(cell.tag) for cell in cells)


def get_similarity_keys(element: Element) -> Iterable[Hashable]:
    """Elements with the same tag are similar in one respect for each key that they share. All share the first."""
    first_child_key = (str(element[0].tag), get_primary_class(element[0])) if len(element) else None
    return dict.fromkeys(["", *get_classes(element)[:_MAX_CLASS_KEYS], first_child_key])


def group_similar_elements(root: Element, has_text: Callable[[Element], object]) -> list[tuple[Element, ...]]:
    """Each distinct set of two or more elements with text that share a tag, a similarity key and a scope.

    A scope is a parent, a path of tags from `root`, or a path of tags and primary classes.
    """
    groups: dict[Hashable, list[Element]] = defaultdict(list)
    path_ids: dict[Hashable, int] = {}

    def add_children(parent: Element, tag_path_id: int, class_path_id: int) -> None:
        for child in filter(has_text, parent):
            tag, keys = str(child.tag), get_similarity_keys(child)
            for scope in (parent, tag_path_id, class_path_id):
                for key in keys:
                    groups[scope, tag, key].append(child)
            child_paths = (tag_path_id, tag), (class_path_id, tag, get_primary_class(child))
            add_children(child, *(path_ids.setdefault(path, len(path_ids)) for path in child_paths))

    add_children(root, -1, -2)
    return list(dict.fromkeys(tuple(group) for group in groups.values() if len(group) > 1))


def extend_to_runs(heads: Sequence[Element]) -> list[SiblingRun]:
    """Each of `heads` with its following siblings, up to the next head."""
    head_set = set(heads)
    return [
        (head, *takewhile(lambda sibling: sibling not in head_set, islice(head.itersiblings(), _MAX_RUN_LENGTH)))
        for head in heads
    ]


def find_peer_elements(rows: Iterable[Element]) -> list[Element]:
    """The children of the parents of `rows`, and of those parents' siblings with the same tag and primary class."""
    parents = dict.fromkeys(parent for row in rows if (parent := row.getparent()) is not None)
    parent_keys = {(parent.tag, get_primary_class(parent)) for parent in parents}
    grandparents = dict.fromkeys(grandparent for parent in parents if (grandparent := parent.getparent()) is not None)
    for grandparent in grandparents:
        for sibling in grandparent:
            if (sibling.tag, get_primary_class(sibling)) in parent_keys:
                parents[sibling] = None
    return [child for parent in parents for child in parent]


def get_relative_path(container: Element, descendant: Element) -> RelativePath:
    chain = takewhile(lambda element: element is not container, get_ancestor_chain(descendant))
    return tuple((str(element.tag), frozenset(get_classes(element))) for element in chain)[::-1]


def has_relative_path(container: Element, path: RelativePath) -> bool:
    """Whether `path` leads to a descendant of `container`, with at least one of its classes at each step."""
    if not path:
        return True
    return any(_matches_step(child, *path[0]) and has_relative_path(child, path[1:]) for child in container)


def count_similar_siblings(element: Element, descendants: Collection[Element]) -> int:
    """How many siblings have two thirds of the paths from `element` to `descendants`, which may include itself."""
    paths = {get_relative_path(element, descendant) for descendant in descendants}
    tag = str(element.tag)
    siblings = [
        *islice(element.itersiblings(tag), _MAX_COMPARED_SIBLINGS),
        *islice(element.itersiblings(tag, preceding=True), _MAX_COMPARED_SIBLINGS),
    ]
    if not any(paths):
        classes = frozenset(get_classes(element))
        return sum(_matches_step(each, tag, classes) and bool(len(each)) == bool(len(element)) for each in siblings)
    return sum(3 * sum(has_relative_path(each, path) for path in paths) >= 2 * len(paths) for each in siblings)


def _matches_step(element: Element, tag: str, classes: frozenset[str]) -> bool:
    return element.tag == tag and (not classes or not classes.isdisjoint(get_classes(element)))
