"""Reduces a clause to a rule: its tag, one naming literal, and the cheapest literals that exclude false positives.

The unlabelled records of a partial example decide between equally good literals and cuts. The paper has none.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from ...page.tokens import clean_text, get_token_type, mask_numbers, strip_whitespace
from .clauses import DATA_LITERAL_PENALTY, LEVEL_COST, Clause, FactCache, PositiveExample, RecordNode
from .delimiters import Cut, compute_cut_cost
from .predicates import CONTENT_PREDICATES, LABEL_PREDICATES, Literal, get_ancestor
from .rules import DomRule
from .tdom import RECORD_TEXT, Region, get_text
from .visibility import get_filtered_content

type LiteralCosts = dict[Literal, float]

RULE_COST = 3.0
"""The cost of a rule, besides that of its literals."""
_NAMING_PREDICATES = ("role", "class", "id", "column", "within")
_MAX_NAMING_COST = 3.3  # a literal up to this cost names the node or an ancestor
_MAX_STRUCTURAL_COST = 7.2  # a literal up to this cost may be added on the evidence of unlabelled records
_NEGATION_COST = 4.1
_UNNAMED_COST = 4.0
_MAX_LITERALS = 12  # a rule that needs more only enumerates its exceptions
_SAMPLE_SIZE = 24
_SHAPE_BONUS = 4.0  # for a cut whose values in all unlabelled records have the shape of the examples
_DELIMITER = re.compile(r"[,|:;](?!\d)")


@dataclass(frozen=True)
class LearningProblem:
    """One predicate to learn: a slot, or the record."""

    positives: Sequence[PositiveExample]
    get_candidates: Callable[[str | None], Sequence[RecordNode]]
    """Tag -> the nodes that a rule could match in the labelled regions."""
    is_wrong: Callable[[RecordNode, DomRule], bool]
    """Whether matching the node changes a labelled record."""
    is_doubtful: Callable[[RecordNode, DomRule], bool]
    """Whether the node is not an example, although matching it changes no labelled record."""
    max_doubtful_cost: float
    """The highest cost of a literal that only excludes doubtful nodes."""
    get_unlabelled: Callable[[str | None], Sequence[RecordNode]]
    """Tag -> the nodes in unlabelled records."""
    within_record: bool
    facts: FactCache
    threshold: float
    """The false positives that a rule may have, as a share of `positives`."""
    rejected: frozenset[RecordNode] = frozenset()
    """The nodes that no rule may match, whatever the `threshold`."""
    is_list: bool = False

    @property
    def max_false_positives(self) -> int:
        return int(self.threshold * len(self.positives))

    def describe_example(self, example: PositiveExample) -> Clause:
        if example.source == RECORD_TEXT:
            return Clause.from_example(example, {})
        body = self.facts.describe_node(example.node, self.within_record)
        if self.is_list and example.node.element.tag != "td":  # the text before one item does not precede the next
            for literal in body:
                if literal.predicate == "predecessor" and not literal.level:
                    body[literal] += 1.2
        body[Literal("tag", str(example.node.element.tag))] = 0.0
        return Clause.from_example(example, body)


class ReducedRule(NamedTuple):
    rule: DomRule
    cost: float
    """The cost of its literals and delimiters."""
    false_positives: Sequence[RecordNode]


class NodeClassifier:
    """Classifies nodes of unlabelled records as similar to a slot's `examples`, or to other nodes of their records."""

    def __init__(self, examples: Sequence[RecordNode], negatives: Sequence[RecordNode], facts: FactCache) -> None:
        self._facts = facts
        self._example_digit_flags = set(map(_has_digits, examples))
        self._negative_styles = set(map(self._get_style, negatives)) - set(map(self._get_style, examples))
        self._negative_texts = {get_text(node.element) for node in negatives if not self._has_similar_text(node)}

    def is_negative(self, node: RecordNode) -> bool:
        return self._get_style(node) in self._negative_styles or get_text(node.element) in self._negative_texts

    def partition_matches(self, matches: Sequence[RecordNode]) -> tuple[list[RecordNode], list[RecordNode]]:
        """Return the probable value of each record among `matches`, and the matches that would be extracted instead."""
        matches_by_region = defaultdict[Region, list[RecordNode]](list)
        for node in matches:
            matches_by_region[node.region].append(node)
        values, false_positives = list[RecordNode](), list[RecordNode]()
        for nodes in matches_by_region.values():
            if candidates := [node for node in nodes if not self.is_negative(node)]:
                value = next(filter(self._has_similar_text, candidates), candidates[0])
                values.append(value)
                false_positives += nodes[: nodes.index(value)]
            else:
                false_positives += nodes
        return values, false_positives

    def _get_style(self, node: RecordNode) -> tuple[str | None, frozenset[str]]:
        """Return the class attribute of `node`, and the classes of its descendants, such as an icon's."""
        return node.element.get("class"), frozenset(_get_descendant_classes(node, self._facts))

    def _has_similar_text(self, node: RecordNode) -> bool:
        return _has_digits(node) in self._example_digit_flags


def reduce_clause(clause: Clause, problem: LearningProblem) -> ReducedRule:
    """Return the shortest rule that `clause` implies, and apply it to the example pages as in function 5.2."""
    facts, tag = problem.facts, _get_tag(clause.body)
    classifier = _create_classifier(clause, problem)
    costs = _penalise_other_labels(_penalise_unsupported(clause, problem, classifier), clause.cuts[0])
    naming = _select_naming_literal(costs, problem, tag)
    body = [Literal("tag", tag), *naming] if tag else naming
    cut_rule = DomRule((), clause.source, clause.cuts[0], skips=clause.skips)
    matches = facts.filter_nodes(body, problem.get_candidates(tag))
    wrong = [node for node in matches if problem.is_wrong(node, cut_rule)]
    required, false_positives = _select_literals(costs, wrong, clause, problem, problem.max_false_positives)
    doubtful = [node for node in facts.filter_nodes(required, matches) if problem.is_doubtful(node, cut_rule)]
    cheap_costs = {literal: cost for literal, cost in costs.items() if cost <= problem.max_doubtful_cost}
    optional, _ = _select_literals(cheap_costs, doubtful, None, problem, 0)
    body = [*body, *required, *optional]
    if classifier:
        body += _exclude_probable_false_positives(body, clause, problem, classifier)
    cut = clause.cuts[0]
    if len(clause.cuts) > 1:
        cut = _select_cut(clause, facts.filter_nodes(body, problem.get_unlabelled(tag))[:_SAMPLE_SIZE])
    naming_cost = min([*(costs[literal] for literal in naming), *required.values(), *optional.values(), _UNNAMED_COST])
    cost = naming_cost + sum(required.values())
    if naming_cost in required.values():  # counted twice
        cost -= naming_cost
    cost += compute_cut_cost(cut)
    if not tag:
        cost += _UNNAMED_COST if naming else 5 * _UNNAMED_COST
    return ReducedRule(DomRule(tuple(body), clause.source, cut, skips=clause.skips), cost, false_positives)


def _get_tag(body: Iterable[Literal]) -> str | None:
    return next((literal.value for literal in body if literal.predicate == "tag" and not literal.level), None)


def _has_digits(node: RecordNode) -> bool:
    return any(map(str.isdigit, get_text(node.element)))


def _get_descendant_classes(node: RecordNode, facts: FactCache) -> list[str]:
    """Return the `holds` facts of `node` that have the form `tag.class`."""
    return [selector for selector in facts.get_facts("holds", *node) if "." in selector]


def _sort_by_cost(costs: LiteralCosts) -> LiteralCosts:
    return dict(sorted(costs.items(), key=lambda item: item[1]))


def _create_classifier(clause: Clause, problem: LearningProblem) -> NodeClassifier | None:
    """Return a classifier if the slot is a single value in the text and there are unlabelled records."""
    tag = _get_tag(clause.body)
    if problem.is_list or clause.source or not problem.get_unlabelled(tag):
        return None
    examples = [example.node for example in problem.positives]
    example_set, regions = set(examples), {node.region for node in examples}
    negatives = [node for node in problem.get_candidates(tag) if node.region in regions and node not in example_set]
    return NodeClassifier(examples, negatives, problem.facts)


def _exclude_probable_false_positives(
    body: list[Literal], clause: Clause, problem: LearningProblem, classifier: NodeClassifier
) -> list[Literal]:
    """Return at most one literal that all probable values satisfy, and none of the probable false positives."""
    facts, cut_rule = problem.facts, DomRule((), clause.source, clause.cuts[0], skips=clause.skips)
    nodes = facts.filter_nodes(body, problem.get_unlabelled(_get_tag(body)))
    values, false_positives = classifier.partition_matches([node for node in nodes if cut_rule.extract_spans(*node)])
    if not false_positives:
        return []
    for literal, cost in clause.costs.items():
        if cost > _MAX_STRUCTURAL_COST or literal.predicate in CONTENT_PREDICATES:
            continue
        if any(facts.is_satisfied(literal, node) for node in false_positives):
            continue
        if all(facts.is_satisfied(literal, node) for node in values):
            return [literal]
    return []


def _penalise_unsupported(clause: Clause, problem: LearningProblem, classifier: NodeClassifier | None) -> LiteralCosts:
    """Raise the cost of each literal by the share of unlabelled records whose corresponding node fails it."""
    facts, tag = problem.facts, _get_tag(clause.body)
    structure = [literal for literal in clause.body if literal.predicate in ("tag", "depth")]
    nodes = facts.filter_nodes(structure, problem.get_unlabelled(tag))
    nodes = [
        node
        for node in facts.filter_nodes(_select_naming_literal(clause.costs, problem, tag), nodes)
        if all(spans[0].element is not node.element for spans in node.region.spans.values())
        and not (classifier and classifier.is_negative(node))
    ]
    if (record_count := len({node.region for node in nodes})) < 3:
        return clause.costs
    costs = {}
    for literal, cost in clause.costs.items():
        if cost > _MAX_NAMING_COST:
            support = len({node.region for node in nodes if facts.is_satisfied(literal, node)}) / record_count
            cost += DATA_LITERAL_PENALTY * (1 - support) / 2
        costs[literal] = cost
    return _sort_by_cost(costs)


def _penalise_other_labels(costs: LiteralCosts, cut: Cut) -> LiteralCosts:
    """Raise the cost of labels other than the one at which `cut` starts: they belong to other values of the node."""
    value_label = mask_numbers("".join(cut.left.tokens)) if cut.left and cut.left.tokens[-1] == ":" else None

    def is_other_label(literal: Literal) -> bool:
        if value_label is None:
            return literal.predicate == "label"
        return literal.predicate in LABEL_PREDICATES and not strip_whitespace(literal.value).endswith(value_label)

    return _sort_by_cost({literal: cost + 5 if is_other_label(literal) else cost for literal, cost in costs.items()})


def _select_naming_literal(costs: LiteralCosts, problem: LearningProblem, tag: str | None) -> list[Literal]:
    """Return at most one literal that names the node. It is kept even if no false positive requires it."""
    max_cost = _MAX_NAMING_COST if problem.within_record else _MAX_NAMING_COST + 3
    literals = [
        literal
        for literal, cost in costs.items()
        if cost <= max_cost and (literal.predicate in _NAMING_PREDICATES or literal.value.endswith(":"))
    ]
    cheapest = [literal for literal in literals if costs[literal] <= costs[literals[0]] + 0.5]
    if len(cheapest) > 1 and (unlabelled := problem.get_unlabelled(tag)):

        def count_unique_matches(literal: Literal) -> int:
            match_counts = Counter(node.region for node in problem.facts.filter_nodes([literal], unlabelled))
            return list(match_counts.values()).count(1)

        return [max(cheapest, key=count_unique_matches)]
    return literals[:1]


def _select_literals(
    costs: LiteralCosts,
    negatives: Sequence[RecordNode],
    clause: Clause | None,
    problem: LearningProblem,
    max_false_positives: int,
) -> tuple[LiteralCosts, Sequence[RecordNode]]:
    """Greedily select irredundant literals that exclude `negatives`. Return them, and the nodes that remain.

    If `clause` is given, negated literals that its examples satisfy are candidates too.
    """
    facts, selected, remaining = problem.facts, dict[Literal, float](), negatives
    while remaining and len(selected) < _MAX_LITERALS:
        candidates = costs | _find_negated_literals(clause, remaining, facts) if clause else costs
        is_tolerable = len(remaining) <= max_false_positives and problem.rejected.isdisjoint(remaining)
        literal = _select_best_literal(candidates, remaining, facts, _NEGATION_COST if is_tolerable else inf)
        if literal is None:
            break
        selected[literal] = candidates[literal]
        remaining = facts.filter_nodes([literal], remaining)
    for literal in list(selected)[:-1]:
        if len(facts.filter_nodes(selected.keys() - {literal}, negatives)) == len(remaining):
            del selected[literal]
    return selected, remaining


def _find_negated_literals(clause: Clause, negatives: Sequence[RecordNode], facts: FactCache) -> LiteralCosts:
    """Return negated literals for the classes of `negatives`, or of their descendants, that no example has."""

    def get_ancestor_facts(predicate: str, node: RecordNode, level: int) -> tuple[str, ...]:
        subject = get_ancestor(node.element, level, node.region.elements)
        return () if subject is None else facts.get_facts(predicate, subject, node.region)

    costs = {}
    for node in negatives[:20]:
        for level in range(3):
            for name in get_ancestor_facts("class", node, level):
                digit_cost = 3 if any(map(str.isdigit, name)) else 0
                costs[Literal("class", name, level, negated=True)] = _NEGATION_COST + LEVEL_COST * level + digit_cost
    for node in negatives[:5]:
        for selector in _get_descendant_classes(node, facts):
            costs[Literal("holds", selector, negated=True)] = _NEGATION_COST + 1.5
    example_facts = {
        (predicate, value, level)
        for predicate, level in {(literal.predicate, literal.level) for literal in costs}
        for example in clause.examples
        for value in get_ancestor_facts(predicate, example.node, level)
    }
    return {
        literal: cost
        for literal, cost in costs.items()
        if (literal.predicate, literal.value, literal.level) not in example_facts
    }


def _select_best_literal(
    costs: LiteralCosts, negatives: Sequence[RecordNode], facts: FactCache, max_cost: float
) -> Literal | None:
    """Return the literal whose cost, plus a penalty for the `negatives` that it leaves, is lowest and in `max_cost`."""
    node_sets = [negatives]
    if len(negatives) >= _SAMPLE_SIZE:  # a sample usually suffices
        node_sets.insert(0, negatives[:: len(negatives) // _SAMPLE_SIZE + 1])
    best_literal, best_cost = None, max_cost + 0.001
    for nodes in node_sets:
        for literal, cost in _sort_by_cost(costs).items():
            if cost >= best_cost:
                break
            remaining_count = sum(facts.is_satisfied(literal, node) for node in nodes)
            if remaining_count:
                cost += 2 + 3 * remaining_count / len(nodes)
            if remaining_count < len(nodes) and cost < best_cost:
                best_literal, best_cost = literal, cost
        if best_literal is not None:
            break
    return best_literal


def _get_value_shape(value: str) -> tuple[str, str, bool]:
    """Return the types of the first and the last token of `value`, and whether it contains a digit."""
    return get_token_type(value[0]), get_token_type(value[-1]), any(map(str.isdigit, value))


def _select_cut(clause: Clause, unlabelled: Sequence[RecordNode]) -> Cut:
    """Return the cut of `clause` whose values in the `unlabelled` nodes are most similar to the examples."""
    if not unlabelled:
        return clause.cuts[0]
    shapes = {_get_value_shape(example.value) for example in clause.examples}
    characters = {character for example in clause.examples for character in example.value}
    contents = [get_filtered_content(*node, clause.source, clause.skips)[0] for node in unlabelled]

    def is_similar(value: str) -> bool:
        return bool(value) and _get_value_shape(value) in shapes and characters.issuperset(_DELIMITER.findall(value))

    best_cut, best_cost = clause.cuts[0], inf
    for cut in clause.cuts:
        if compute_cut_cost(cut) - _SHAPE_BONUS >= best_cost:
            break
        values = (clean_text(content[start:end]) for content in contents for start, end in cut.find_parts(content)[:1])
        cost = compute_cut_cost(cut) - _SHAPE_BONUS * sum(map(is_similar, values)) / len(unlabelled)
        if cost < best_cost:
            best_cut, best_cost = cut, cost
    return best_cut
