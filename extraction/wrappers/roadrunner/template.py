"""The template of a set of pages, as a union-free regular expression over their trees.

RoadRunner matches one page after another against a wrapper and generalises it at each mismatch: a string mismatch
gives a field, and a tag mismatch an iterator or an optional. Here all pages are matched at once, level by level.
"""

from collections import Counter
from collections.abc import Container, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from math import sqrt

from ...page import Page
from ...page.parser import Element
from .anchors import find_anchors
from .items import ContentItem, compute_similarity, create_item, split_into_items
from .iterators import ItemCluster, Square, cluster_items, is_iterator, iter_squares, mark_labels

MAX_ALIGNED = 150
"""The children of one element that are aligned by position, besides iterators and labelled items."""


@dataclass(frozen=True, eq=False)
class Instance:
    """One occurrence of a template node on a page."""

    square: Square
    parent: Instance | None
    page_index: int


@dataclass(eq=False)
class TemplateNode:
    """A node is an optional if some instances of its parent lack it, and an iterator if it is `repeated`."""

    instances: list[Instance] = field(default_factory=list)
    repeated: bool = False
    children: list[TemplateNode] = field(default_factory=list)
    parent: TemplateNode | None = None

    @property
    def item(self) -> ContentItem:
        """The first item of the first instance."""
        return self.instances[0].square[0]

    @property
    def page_indexes(self) -> set[int]:
        return {instance.page_index for instance in self.instances}

    def iter_subtree(self) -> Iterator[TemplateNode]:
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += reversed(node.children)


def infer_template(pages: Sequence[Page], anchored: bool = False) -> TemplateNode:
    """Return the root of the template. If `anchored`, each anchor is a child of it, which suits detail pages."""
    root = TemplateNode([Instance((create_item(page.root),), None, index) for index, page in enumerate(pages)])
    anchors = find_anchors([page.root for page in pages]) if anchored else []
    anchor_nodes = [
        TemplateNode([Instance((item,), root.instances[page_index], page_index) for page_index, item in anchor])
        for anchor in anchors
    ]
    anchor_elements = {item.element for anchor in anchors for _, item in anchor}
    for node in (root, *anchor_nodes):
        generalise_node(node, anchor_elements)
    root.children += anchor_nodes
    return root


def generalise_node(root: TemplateNode, excluded: Container[Element | None] = ()) -> TemplateNode:
    """Build the subtree of `root` from its instances, without the `excluded` elements, and return `root`."""
    stack = [root]
    while stack:
        node = stack.pop()
        children = _align_children(node)
        for child in children:
            child.parent = node
            child.instances = [
                instance
                for instance in child.instances
                if len(instance.square) > 1 or instance.square[0].element not in excluded
            ]
        node.children = [child for child in children if child.instances]
        stack += node.children
    return root


def _align_children(node: TemplateNode) -> list[TemplateNode]:
    """Return the nodes for the content of the instances of `node`."""
    squares = [instance.square for instance in node.instances]
    is_run = any(len(square) > 1 for square in squares)
    if is_run:
        sequences = [[ContentItem(item.text, item.element) for item in square] for square in squares]
    else:
        sequences = split_into_items([item.element for (item,) in squares if item.element is not None])
    if not any(sequences):
        return []
    mark_labels(sequences)
    clusters = cluster_items(sequences)
    iterators = set(filter(is_iterator, set(clusters.values())))
    if is_run:
        iterators -= {clusters[sequence[0]] for sequence in sequences}
    aligner = _SequenceAligner(clusters, iterators)
    for instance, sequence in zip(node.instances, sequences, strict=False):
        aligner.add_sequence(instance, list(iter_squares(sequence, clusters, iterators)))
    return aligner.nodes


@dataclass
class _SequenceAligner:
    """Merges one sequence at a time into `nodes`. Iterators and labelled items match by key, all others by position."""

    clusters: dict[ContentItem, ItemCluster]
    iterators: set[ItemCluster]
    nodes: list[TemplateNode] = field(default_factory=list)
    nodes_by_key: dict[Hashable, TemplateNode] = field(default_factory=dict)
    positional_nodes: set[TemplateNode] = field(default_factory=set)

    def add_sequence(self, parent: Instance, squares: Sequence[Square]) -> None:
        keyed_squares = list(zip(squares, self._iter_keys(squares), strict=True))
        positional_items = [square[0] for square, key in keyed_squares if key is None]
        positional_nodes = [node for node in self.nodes if node in self.positional_nodes]
        node_by_item = align_items(positional_items[:MAX_ALIGNED], positional_nodes[: 2 * MAX_ALIGNED])
        previous = None
        for square, key in keyed_squares:
            if key is None and square[0] not in node_by_item:  # past `MAX_ALIGNED`
                continue
            node = node_by_item[square[0]] if key is None else self.nodes_by_key.get(key)
            if node is None:
                node = self._insert_node(key, previous)
            node.instances.append(Instance(square, parent, parent.page_index))
            previous = node

    def _iter_keys(self, squares: Sequence[Square]) -> Iterator[Hashable]:
        """Yield for each square its iterator, or its label with an occurrence count, or None."""
        label_counts = Counter[Hashable]()
        for item, *_ in squares:
            label_key = item.tag, item.label, item.section
            label_counts[label_key] += 1
            if self.clusters[item] in self.iterators:
                yield self.clusters[item]
            elif item.label or item.section:
                yield label_key, label_counts[label_key]
            else:
                yield None

    def _insert_node(self, key: Hashable, previous: TemplateNode | None) -> TemplateNode:
        node = TemplateNode(repeated=isinstance(key, ItemCluster))
        self.nodes.insert(self.nodes.index(previous) + 1 if previous else 0, node)
        if key is None:
            self.positional_nodes.add(node)
        else:
            self.nodes_by_key[key] = node
        return node


def align_items(items: Sequence[ContentItem], nodes: Sequence[TemplateNode]) -> dict[ContentItem, TemplateNode | None]:
    """Return the alignment with the highest total score (Needleman and Wunsch). An unaligned item maps to None."""
    totals = [[0.0] * (len(nodes) + 1) for _ in range(len(items) + 1)]
    for row in reversed(range(len(items))):
        for column in reversed(range(len(nodes))):
            diagonal = totals[row + 1][column + 1] + _score_pair(items[row], nodes[column])
            totals[row][column] = max(totals[row + 1][column], totals[row][column + 1], diagonal)
    node_by_item: dict[ContentItem, TemplateNode | None] = dict.fromkeys(items)
    row = column = 0
    while row < len(items) and column < len(nodes):
        score = _score_pair(items[row], nodes[column])
        if score and totals[row][column] == totals[row + 1][column + 1] + score:
            node_by_item[items[row]] = nodes[column]
            row, column = row + 1, column + 1
        elif totals[row][column] == totals[row + 1][column]:
            row += 1
        else:
            column += 1
    return node_by_item


def _score_pair(item: ContentItem, node: TemplateNode) -> float:
    """Score similarity, equal first texts and equal ids. Long texts weigh more, so that the main contents align."""
    if item.tag != node.item.tag:
        return 0
    similarity = max(compute_similarity(item, other) for other in (node.item, node.instances[-1].square[0]))
    has_same_id = bool(item.id) and item.id == node.item.id
    if not similarity and item.tag != "body" and not has_same_id:
        return 0
    bonus = 0.3 if item.texts[:1] == node.item.texts[:1] else 0.0
    if has_same_id:
        bonus += 0.5
    size_factor = 1 + sqrt(min(len(item.text), len(node.item.text))) / 10
    return (0.3 + similarity + bonus) * size_factor + 0.01 * min(len(node.instances), 10)
