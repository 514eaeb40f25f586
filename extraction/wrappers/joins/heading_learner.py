"""The learner for lists under headings: BFOIL for the rows, and one rule for each heading.

Jensen and Cohen specify by hand which values a group of records shares. Here that is inferred from the examples.
"""

from collections.abc import Sequence

from msgspec.structs import asdict, replace

from ....config.errors import UsageError
from ...page.elements import find_common_ancestor, get_ancestor_chain
from ...page.parser import Element
from ...page.tokens import get_char_range
from ..dom import bfoil
from ..dom.clauses import Clause, FactCache, PositiveExample, RecordNode, clause_lgg
from ..dom.delimiters import Cut, ValuePart, get_tag_tokens
from ..dom.predicates import Literal
from ..dom.rules import WHOLE_NODE, DomRule
from ..dom.tdom import Region, get_marked_content
from ..dom.value_search import ValueFinder
from ..example import Example, Task, remove_slots
from .heading_slots import LabelledHeading, find_heading_slots, iter_labelled_headings
from .program import Heading, HeadingProgram

PROGRAM = HeadingProgram

_DISCRIMINATING_PREDICATES = frozenset({"position", "attribute", "holds", "left_brother", "right_brother", "within"})
_SPAN_ATTRIBUTES = frozenset({"colspan", "rowspan"})
_MAX_ANCESTOR_LEVELS = 3


def learn(task: Task) -> HeadingProgram:
    if not (heading_slots := find_heading_slots(task)):
        raise UsageError("no slot lies in a heading above its rows; label two rows under the same heading")
    return learn_with_headings(task, heading_slots)


def learn_with_headings(task: Task, heading_slots: Sequence[str]) -> HeadingProgram:
    """Learn a program whose `heading_slots`, outermost first, come from headings."""
    row_examples = tuple(_remove_heading_slots(example, heading_slots) for example in task.examples)
    row_types = remove_slots(dict(task.types), heading_slots)
    row_program = bfoil.learn(Task(row_examples, types=row_types, selectors=task.selectors))
    pages = [(ValueFinder(example.page), example) for example in task.examples]
    non_row_slots = {*heading_slots, *task.selectors}
    labels_by_slot = {
        slot: [label for page in pages for label in iter_labelled_headings(*page, slot, non_row_slots)]
        for slot in heading_slots
    }
    headings = tuple(_learn_heading(slot, labels) for slot, labels in labels_by_slot.items())
    if row_program.scope and any(_is_section_id(row_program.scope, labels[0]) for labels in labels_by_slot.values()):
        row_program = replace(row_program, scope=None)
    return HeadingProgram(**asdict(row_program), headings=headings)


def _remove_heading_slots(example: Example, heading_slots: Sequence[str]) -> Example:
    records = [remove_slots(row, heading_slots) for row in example.records]
    rejected = [remove_slots(row, heading_slots) for row in example.rejected]
    return Example(example.page, records, example.complete, rejected=rejected)


def _get_section(label: LabelledHeading) -> Element:
    return find_common_ancestor([label.heading.element, label.row.element])


def _is_section_id(scope: str, label: LabelledHeading) -> bool:
    """Whether `scope` is an id within the section of `label`, and so would exclude the other sections."""
    ancestors = get_ancestor_chain(label.row.element)
    return any(f"#{element.get('id')}" == scope for element in ancestors[: ancestors.index(_get_section(label)) + 1])


def _learn_heading(slot: str, labels: Sequence[LabelledHeading]) -> Heading:
    facts = FactCache()
    last_labels = list({label.heading: label for label in labels}.values())  # each heading with its last row
    section_level = max(get_ancestor_chain(label.heading.element).index(_get_section(label)) for label in labels)
    descriptions = [facts.describe_node(_get_heading_node(label), within_record=False) for label in last_labels]
    common_literals = [
        literal
        for literal in sorted(descriptions[0], key=descriptions[0].__getitem__)
        if all(literal in description for description in descriptions)
    ]
    tag_literal = Literal("tag", str(last_labels[0].heading.element.tag))
    max_level = min(section_level, _MAX_ANCESTOR_LEVELS)
    literals = dict.fromkeys([tag_literal, *common_literals])
    body = [literal for literal in literals if _is_naming_literal(literal, max_level)]
    if any(label.heading.element.tag != tag_literal.value for label in last_labels):
        body.remove(tag_literal)
    rule = DomRule(tuple(body), cut=_learn_cut(last_labels, facts))
    for literal in common_literals:
        if literal.predicate not in _DISCRIMINATING_PREDICATES:
            continue
        if not (false_positives := _find_false_positives(rule, last_labels)):
            break
        if not all(facts.is_satisfied(literal, node) for node in false_positives):
            rule = replace(rule, body=(*rule.body, literal))
    return Heading(slot, rule, section_level)


def _get_heading_node(label: LabelledHeading) -> RecordNode:
    return RecordNode(label.heading.element, Region((label.finder.page.root,)))


def _is_naming_literal(literal: Literal, section_level: int) -> bool:
    """Accept tags up to the section, and classes below it: the section's own class may differ between sections."""
    if literal.predicate == "tag":
        return literal.level <= section_level
    if literal.predicate == "attribute":
        return literal.value in _SPAN_ATTRIBUTES
    if literal.predicate == "class":
        return literal.level < max(section_level, 1) and not any(map(str.isdigit, literal.value))
    return False


def _find_false_positives(rule: DomRule, last_labels: Sequence[LabelledHeading]) -> list[RecordNode]:
    """Return the matches of `rule` between a heading and the end of its last labelled row."""
    false_positives = []
    for label in last_labels:
        region, extents = _get_heading_node(label).region, label.finder.extents
        for node in rule.find_nodes(region):
            is_between = node in extents and label.heading.end <= extents[node][0] < label.row.end
            if is_between and rule.extract_spans(node, region):
                false_positives.append(RecordNode(node, region))
    return false_positives


def _learn_cut(labels: Sequence[LabelledHeading], facts: FactCache) -> Cut:
    """Learn the delimiters of the value within its heading, as in "Koblenz (3 shops)"."""
    first, *others = map(_create_positive, labels)
    clause = Clause.from_example(first, {})
    for other in others:
        clause = clause_lgg(clause, other, facts) or clause
    return next(iter(clause.cuts), WHOLE_NODE)


def _create_positive(label: LabelledHeading) -> PositiveExample:
    span = label.finder.get_span(label.heading)
    content = get_marked_content(span.element)
    part = ValuePart(content, *get_char_range(content, span.start, span.end), get_tag_tokens(span.element))
    return PositiveExample(_get_heading_node(label), part=part, value=span.text)
