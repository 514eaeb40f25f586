"""Clause descriptions of examples (Thomas 2003, section 4.2) and their least general generalisation (section 5)."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ....config.errors import UsageError
from ...page.elements import get_ancestor_chain
from ...page.parser import Element
from ...page.tokens import mask_numbers
from .delimiters import (
    Cut,
    Edge,
    TokenPattern,
    ValuePart,
    compile_tokens,
    compute_cut_cost,
    compute_edge_cost,
    find_left_edges,
    find_right_edges,
)
from .predicates import CONTENT_PREDICATES, LABEL_PREDICATES, PREDICATES, Literal, get_ancestor, get_literal_values
from .tdom import Region
from .visibility import SkippedStyles

DATA_LITERAL_PENALTY = 10.0
"""Added to the cost of a literal that probably quotes data instead of the template."""
LEVEL_COST = 0.7
"""Added to the cost of a literal for each ancestor level."""

_COINCIDENCE_PENALTY = 8.0  # for a quoted text; divided by the number of records that share it
_LABEL_TAGS = frozenset({"dt", "th", "label", "b", "strong", "h2", "h3", "h4", "h5", "h6"})
_LINE_END = Edge(("<br>",), optional=True)
_MAX_EDGES = 8  # on each side of a value


class RecordNode(NamedTuple):
    """An element and the region of the record that contains it."""

    element: Element
    region: Region


class FactCache:
    """Evaluates predicates on nodes, and caches the facts."""

    def __init__(self) -> None:
        self._cache: dict[tuple[str, Element, Region | None], tuple[str, ...]] = {}

    def get_facts(self, predicate: str, element: Element, region: Region) -> tuple[str, ...]:
        """Return the values for which `predicate` holds of `element`."""
        key = predicate, element, region if predicate in ("position", "member", "depth", "relation") else None
        if (facts := self._cache.get(key)) is None:
            facts = self._cache[key] = tuple(dict.fromkeys(PREDICATES[predicate].get_facts(element, region)))
        return facts

    def invalidate_predicate(self, predicate: str) -> None:
        self._cache = {key: facts for key, facts in self._cache.items() if key[0] != predicate}

    def is_satisfied(self, literal: Literal, node: RecordNode) -> bool:
        subject = get_ancestor(node.element, literal.level, node.region.elements) if literal.level else node.element
        facts = () if subject is None else self.get_facts(literal.predicate, subject, node.region)
        if literal.predicate == "member":
            return get_literal_values(literal).isdisjoint(facts) == literal.negated
        return (literal.value in facts) != literal.negated

    def filter_nodes(self, literals: Iterable[Literal], nodes: Sequence[RecordNode]) -> Sequence[RecordNode]:
        """Return the `nodes` that satisfy all `literals`."""
        for literal in sorted(literals, key=Literal.get_evaluation_order):
            if not (nodes := [node for node in nodes if self.is_satisfied(literal, node)]):
                break
        return nodes

    def describe_node(self, node: RecordNode, within_record: bool) -> dict[Literal, float]:
        """Return the body of CD(e) with each literal's cost. `within_record` omits ancestors above the record."""
        ancestors = get_ancestor_chain(node.element)
        if not within_record:
            return self._describe_ancestors(ancestors, node.region)
        depth = next(level for level, element in enumerate(ancestors) if element in node.region.elements)
        # The facts of a record's only container are the same for all its slots
        described_count = depth if len(node.region.elements) == 1 else depth + 1
        body = self._describe_ancestors(ancestors[:described_count], node.region)
        if depth < len(ancestors) - 1:
            for name in self.get_facts("within", ancestors[max(described_count - 1, 0)], node.region):
                body.pop(Literal("within", name), None)
        depth_literal = Literal("depth", str(depth))
        return body | {Literal("tag", str(node.element.tag)): 0.0, depth_literal: PREDICATES["depth"].cost}

    def _describe_ancestors(self, ancestors: Sequence[Element], region: Region) -> dict[Literal, float]:
        body = {}
        for name, predicate in PREDICATES.items():
            for level, element in enumerate(ancestors[: predicate.level_count]):
                for rank, value in enumerate(self.get_facts(name, element, region)):
                    literal = Literal(name, value, level)
                    body[literal] = _compute_literal_cost(literal, element, rank) + LEVEL_COST * level
        return body


def _compute_literal_cost(literal: Literal, element: Element, rank: int) -> float:
    """Return the cost of `literal`, which is the `rank`th fact of its predicate about `element`."""
    predicate, value = literal.predicate, literal.value
    cost = PREDICATES[predicate].cost + (0.1 if predicate == "within" else 0.001) * rank
    if predicate in LABEL_PREDICATES or predicate in CONTENT_PREDICATES:
        return _adjust_text_cost(literal, cost)
    if predicate == "id":
        is_generated = len(re.findall("N(?![a-z]{2})", value)) > 2  # "N" is a masked number
        return cost + 6 if is_generated else cost
    if predicate == "position":
        return cost - 3.5 if element.tag in ("td", "th") else cost
    if predicate == "attribute":
        if "=" in value:
            cost += 1.5
        return cost + DATA_LITERAL_PENALTY if value.startswith(("href=", "src=", "title=", "alt=")) else cost
    if predicate in ("class", "within", "holds", "left_brother", "right_brother") and any(map(str.isdigit, value[2:])):
        return cost + 3
    if predicate in ("holds", "left_brother") and "." in value:
        return cost - 1.1
    return cost


def _adjust_text_cost(literal: Literal, cost: float) -> float:
    """Lower the `cost` of a nearby label with a colon, and raise that of a text with numbers or without letters."""
    if literal.value.endswith(":"):
        max_level = 0 if literal.predicate == "heading" else 1
        return cost - 2.9 if literal.predicate != "successor" and literal.level <= max_level else cost
    if literal.predicate in LABEL_PREDICATES and re.search(r"\bN\b", literal.value):
        cost += 1.6
    return cost if any(map(str.isalpha, literal.value.replace("N", ""))) else cost + 2


@dataclass(frozen=True, eq=False)
class PositiveExample:
    """An example of a slot or of a record."""

    node: RecordNode
    source: str | None = None
    """As in `DomRule.source`."""
    part: ValuePart | None = None
    """None if the value is the whole node."""
    separator: TokenPattern = ()
    value: str = ""
    skips: SkippedStyles = ()
    """As in `DomRule.skips`. `part` lacks that text."""

    @property
    def record_key(self) -> object:
        """Identifies its record. Examples from different records are independent evidence."""
        return self.node.region if self.part or self.source else self.node


@dataclass(frozen=True)
class Clause:
    """What `examples` have in common: literals with their costs, and the edges that delimit their values."""

    examples: tuple[PositiveExample, ...]
    body: Mapping[Literal, float]
    left_edges: frozenset[Edge | None]
    right_edges: frozenset[Edge | None]
    separator: TokenPattern

    @classmethod
    def from_example(cls, example: PositiveExample, body: Mapping[Literal, float]) -> Clause:
        part = example.part
        left_edges, right_edges = (find_left_edges(part), find_right_edges(part)) if part else ({None}, {None})
        if not left_edges or not right_edges:
            raise UsageError(f"no delimiter separates {example.value!r} from the surrounding text; give a longer value")
        return cls((example,), body, frozenset(left_edges), frozenset(right_edges), example.separator)

    @property
    def source(self) -> str | None:
        return self.examples[0].source

    @property
    def skips(self) -> SkippedStyles:
        return self.examples[0].skips

    @cached_property
    def cuts(self) -> list[Cut]:
        """The best cuts that fit all examples, cheapest first."""
        is_whole_node = None in self.left_edges and None in self.right_edges
        left_edges = _select_edges(self.left_edges, is_left=True, is_whole_node=is_whole_node)
        right_edges = _select_edges(self.right_edges, is_left=False, is_whole_node=is_whole_node)
        if right_edges == [None] and not self.separator and all(map(_is_single_line_value, self.examples)):
            right_edges = [_LINE_END]
        cuts = (Cut(left, right, self.separator) for left in left_edges for right in right_edges)
        return sorted(cuts, key=compute_cut_cost)

    @cached_property
    def costs(self) -> dict[Literal, float]:
        """The body, cheapest first. A quoted text is penalised unless independent examples share it."""
        values_by_record: dict[object, set[str]] = {}
        for example in self.examples:
            values_by_record.setdefault(example.record_key, set()).add(example.value)
        value_sets = list(values_by_record.values())
        record_count = len(value_sets)
        has_varied_values = any(map(value_sets[0].isdisjoint, value_sets))
        masked_values = {mask_numbers(example.value) for example in self.examples}

        def compute_penalty(literal: Literal) -> float:
            if literal.predicate in LABEL_PREDICATES:
                if literal.value in masked_values:
                    return DATA_LITERAL_PENALTY
                if not _is_label(literal, self.examples[0]):
                    return _COINCIDENCE_PENALTY / record_count if record_count > 1 else DATA_LITERAL_PENALTY
            if literal.predicate in CONTENT_PREDICATES:
                return _COINCIDENCE_PENALTY / record_count / 2 if has_varied_values else DATA_LITERAL_PENALTY
            return 0

        costs = {literal: cost + compute_penalty(literal) for literal, cost in self.body.items()}
        return dict(sorted(costs.items(), key=lambda item: (item[1], item[0])))


def _is_label(literal: Literal, example: PositiveExample) -> bool:
    """Whether a trailing colon or the markup identifies the text of `literal` as a label."""
    subject = get_ancestor(example.node.element, literal.level, example.node.region.elements)
    if literal.value.endswith(":") or subject is None:
        return True
    label = subject[0] if literal.predicate == "opens_with" and len(subject) else subject.getprevious()
    if label is None or literal.predicate not in ("predecessor", "heading", "opens_with"):
        return False
    is_first_of_two_cells = label.getprevious() is None and subject.getnext() is None and subject.tag == "td"
    return is_first_of_two_cells or label.tag in _LABEL_TAGS or "label" in label.get("class", "")


def _select_edges(edges: frozenset[Edge | None], is_left: bool, is_whole_node: bool) -> list[Edge | None]:
    """Return the cheapest of `edges`. None, the node's boundary, wins unless all examples have a classed `span` there.

    Such a `span` becomes an optional edge. If it is empty in the examples, the edge excludes its text on other pages.
    If it starts or ends a partial value, the edge still applies where the node has further content.
    """
    if None not in edges:
        return sorted(edges, key=lambda edge: (compute_edge_cost(edge, is_left), edge))[:_MAX_EDGES]
    prefixes: tuple[str, ...] = ("<span.", "</span.")
    if is_whole_node:
        prefixes = ("</span.",) if is_left else ("<span.",)
    span_edges = (
        Edge(edge.tokens, optional=True)
        for edge in edges
        if edge and edge == Edge(edge.tokens[:1]) and edge.tokens[0].startswith(prefixes)
    )
    return [min(span_edges, default=None)]


def _is_single_line_value(example: PositiveExample) -> bool:
    """Whether the value ends its line, and is a number or follows a labelled line. A further line is another field."""
    if (part := example.part) is None or not part.ends_at(_LINE_END):
        return False
    if len(example.value) <= 24 and 2 * sum(map(str.isdigit, example.value)) >= len(example.value):
        return True
    prefix = part.text[: part.start]
    return ":" in prefix and compile_tokens(_LINE_END.tokens).search(prefix) is not None


def clause_lgg(clause: Clause, example: PositiveExample, facts: FactCache, consistent: bool = True) -> Clause | None:
    """Return the lgg of `clause` and the description of `example`, or None if no delimiters fit both.

    Literals are ground, so the lgg of two is the literal itself or is dropped. New delimiters from `example` are
    checked against all earlier examples if `consistent` (function 5.4), else only against the first.
    """
    if example.source != clause.source or len({clause.separator, example.separator} - {()}) > 1:
        return None
    earlier_parts = [earlier.part for earlier in clause.examples[: None if consistent else 1]]
    left_edges = _intersect_edges(clause.left_edges, example.part, earlier_parts, find_left_edges, ValuePart.starts_at)
    right_edges = _intersect_edges(clause.right_edges, example.part, earlier_parts, find_right_edges, ValuePart.ends_at)
    if not left_edges or not right_edges:
        return None
    body = {literal: cost for literal, cost in clause.body.items() if facts.is_satisfied(literal, example.node)}
    if len(body) < len(clause.body):
        body |= _compute_semantic_lgg(clause.body.keys() - body.keys(), example.node, facts)
    return replace(
        clause,
        examples=(*clause.examples, example),
        body=body,
        left_edges=left_edges,
        right_edges=right_edges,
        separator=clause.separator or example.separator,
    )


def _intersect_edges(
    edges: frozenset[Edge | None],
    part: ValuePart | None,
    earlier_parts: list[ValuePart | None],
    find_edges: Callable[[ValuePart], set[Edge | None]],
    is_delimited_by: Callable[[ValuePart, Edge | None], bool],
) -> frozenset[Edge | None]:
    """Return the `edges` that delimit `part`. If none or the node's boundary is lost, add new edges of `part`."""
    if part is None:
        return edges
    retained = frozenset(edge for edge in edges if is_delimited_by(part, edge))
    if None in retained or (retained and None not in edges):
        return retained
    return retained | {
        edge
        for edge in find_edges(part)
        if all(earlier and is_delimited_by(earlier, edge) for earlier in earlier_parts)
    }


def _compute_semantic_lgg(dropped: Iterable[Literal], node: RecordNode, facts: FactCache) -> dict[Literal, float]:
    """Generalise a `dropped` position and that of `node` to the range between them (section 5.1)."""
    for literal in dropped:
        is_position = literal.predicate in ("position", "member") and not literal.level
        if is_position and (node_positions := facts.get_facts("position", node.element, node.region)):
            positions = [*map(int, literal.value.split("..")), int(node_positions[0])]
            return {Literal("member", f"{min(positions)}..{max(positions)}"): PREDICATES["member"].cost}
    return {}
