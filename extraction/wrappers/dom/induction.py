"""The steps that T-Wrappers and BFOIL share: first the slots within the records, then the record predicate."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache

from msgspec.structs import replace

from ....config.errors import UsageError
from ...page.elements import get_classes, get_primary_class, get_tag_path
from ...page.parser import Element
from ...page.tables import get_cells
from ...page.tokens import strip_whitespace
from ..example import LocatedValue, Task, get_slot_values, get_values
from .clauses import Clause, FactCache, PositiveExample, RecordNode
from .predicates import LABEL_PREDICATES, OPTIONAL_PLURAL, Literal
from .program import DomProgram, find_rows_sharing_value
from .reduction import RULE_COST, LearningProblem, reduce_clause
from .rules import PATH_PATTERN, ContainerSpec, DomRule, DomSlot
from .similar_rows import classify_similar_rows, sample_rows
from .slot_examples import SlotCandidate, create_positives, rank_assignments, widen_links
from .spanned_rows import get_grid_cells
from .tdom import Region
from .training_set import LabelledRecord, RecordsInColumnsError, TrainingPage, build_training_pages, transpose_task
from .value_search import Occurrence

type Generaliser = Callable[[LearningProblem], list[Clause]]

# The highest cost of a literal that only excludes doubtful nodes
_MAX_COST_IN_PAGE = 4.0  # names and labels
_MAX_COST_IN_LIST = 6.1  # also positions
_MAX_COST_OF_RECORD = 2.0
_MAX_PATHS = 4


class _MatchClass(Enum):
    """What a rule's match on a labelled record means."""

    CORRECT = auto()
    DOUBTFUL = auto()
    """The node is not an example, but matching it does not change the labelled record."""
    WRONG = auto()


def induce_program(task: Task, generalise: Generaliser, threshold: float = 0.0) -> DomProgram:
    """Learn a program for `task`. `generalise` computes the clauses of one predicate."""
    if task.plain_text:
        raise UsageError("t-wrapper and bfoil read HTML; for plain text choose another learner")
    try:
        return _induce_by_row(task, generalise, threshold)
    except RecordsInColumnsError:
        return replace(_induce_by_row(transpose_task(task), generalise, threshold), by_column=True)


def _induce_by_row(task: Task, generalise: Generaliser, threshold: float) -> DomProgram:
    container_spec, pages = build_training_pages(task)
    inducer = _ProgramInducer(
        generalise,
        threshold,
        pages,
        records=[record for page in pages for record in page.sampled],
        unlabelled=[region for page in pages for region in page.unlabelled],
        is_page_record=container_spec is None,
    )
    program = DomProgram(tuple(inducer.learn_slot(name, is_list, task) for name, is_list in task.slots.items()))
    if container_spec is None:
        return program
    program = replace(program, container_spec=container_spec)
    if container_spec == ContainerSpec() and not task.selectors:
        program = _add_column_count(program, inducer.records)
    return inducer.add_record_rules(program)


def _add_column_count(program: DomProgram, records: Sequence[LabelledRecord]) -> DomProgram:
    """Expand spanning cells if the examples are table rows, some have no spans, and none is read differently."""
    rows = [record.region.elements[0] for record in records]
    if any(row.tag != "tr" for row in rows):
        return program
    column_count = max((len(cells) for row in rows if (cells := get_cells(row)) == get_grid_cells(row)), default=0)
    expanding = replace(program, column_count=column_count)
    for record in records:
        if len(record.region.elements[0]) < column_count:
            spans = expanding.fill_slots(Region(record.region.elements))
            is_changed = any(spans.get(slot) != old_spans for slot, old_spans in record.region.spans.items())
            if is_changed or (record.complete and not spans.keys() <= record.row.keys()):
                return program
    return expanding


@dataclass(frozen=True)
class _ProgramInducer:
    generalise: Generaliser
    threshold: float
    pages: list[TrainingPage]
    records: list[LabelledRecord]
    unlabelled: list[Region]
    is_page_record: bool
    """Each page is one record."""
    facts: FactCache = field(default_factory=FactCache)
    used_occurrences: set[Occurrence] = field(default_factory=set)
    """The occurrences that earlier slots use."""

    def learn_slot(self, name: str, is_list: bool, task: Task) -> DomSlot:
        """Learn the rules of slot `name`, and fill it in all regions so that later slots can refer to it."""
        decimal_separator = "." if task.types.get(name) == "money" else ""
        if name in task.selectors:
            return DomSlot(name, is_list=is_list, selector=task.selectors[name], decimal_separator=decimal_separator)
        labels = [get_values(record.row.get(name)) for record in self.records]
        assignments = rank_assignments(name, self.records, self.facts, self.used_occurrences)
        if not assignments:
            if any(labels):
                raise UsageError(f"slot {name!r}: its values lie outside their records; pin it to a selector")
            return DomSlot(name, is_list=is_list)
        rules, assignment = self._learn_slot_rules(name, is_list, assignments)
        self.used_occurrences.update(candidate.occurrence for candidate in assignment)
        slot = DomSlot(name, rules, is_list, decimal_separator=decimal_separator or _find_typed_separator(assignment))
        if is_list and not any(map(_has_duplicates, labels)):
            extracted = ([span.text for span in slot.extract_spans(record.region)] for record in self.records)
            has_overlapping_rules = self.is_page_record and len(rules) > 1
            slot = replace(slot, distinct=has_overlapping_rules or any(map(_has_duplicates, extracted)))
        regions = [*(record.region for record in self.records), *self.unlabelled]
        for region in regions:
            if spans := slot.extract_spans(region):
                region.spans[name] = spans
        self.facts.invalidate_predicate("relation")
        return replace(slot, spans_rows=all(labels) and any(_has_rowspan(region, name) for region in regions))

    def add_record_rules(self, program: DomProgram) -> DomProgram:
        """Add the rules that find containers. In a partial example, probable records count as positive examples."""
        program = replace(program, min_filled_slots=self._compute_min_filled_slots(program.container_spec))
        pages_by_region = {Region((page.example.page.root,)): page for page in self.pages}
        examples: list[RecordNode] = []
        allowed_heads: set[Element] = set()
        rejected: set[RecordNode] = set()
        for region, page in pages_by_region.items():
            probable, possible = classify_similar_rows(page, program)
            heads = [record.region.elements[0] for record in page.sampled] + sample_rows(probable)
            examples += (RecordNode(head, region) for head in dict.fromkeys(heads))
            allowed_heads.update(page.heads, probable, possible)
            rejected.update(RecordNode(head, region) for head in _get_forbidden_heads(page))

        @cache
        def is_wrong(node: RecordNode, _: DomRule) -> bool:
            if node.element in allowed_heads:
                return False
            spec = program.container_spec
            return bool(spec.max_siblings) or any(map(program.fill_slots, spec.iter_regions([node.element])))

        path_counts = Counter(get_tag_path(node.element) for node in examples)
        examples.sort(key=lambda node: -path_counts[get_tag_path(node.element)])
        problem = LearningProblem(
            [PositiveExample(node, value=str(index)) for index, node in enumerate(examples)],
            _create_node_getter(list(pages_by_region)),
            is_wrong,
            is_doubtful=lambda node, _: node.element not in allowed_heads,
            max_doubtful_cost=_MAX_COST_OF_RECORD,
            get_unlabelled=_create_node_getter([]),
            within_record=False,
            facts=self.facts,
            threshold=self.threshold,
            rejected=frozenset(rejected),
        )
        rules, _ = self._learn_rules(problem)
        return replace(program, records=rules, scope=self._find_scope(examples))

    def _learn_rules(self, problem: LearningProblem) -> tuple[tuple[DomRule, ...], float]:
        """Return the rules for `problem`, most general first, and their total cost."""
        clauses = sorted(self.generalise(problem), key=lambda clause: -len(clause.examples))
        reductions = [reduce_clause(clause, problem) for clause in clauses]
        cost = sum(reduced.cost + RULE_COST + 2 * len(reduced.false_positives) for reduced in reductions)
        rules = [reduced.rule for reduced in reductions]
        if self.is_page_record:
            rules = [replace(rule, paths=_get_paths(clause)) for rule, clause in zip(rules, clauses, strict=True)]
        return tuple(dict.fromkeys(rules)), cost

    def _learn_slot_rules(
        self, name: str, is_list: bool, assignments: list[list[SlotCandidate]]
    ) -> tuple[tuple[DomRule, ...], list[SlotCandidate]]:
        """Return the cheapest rules for any of `assignments`, followed by fallback rules, and that assignment."""
        results = []
        for rank, assignment in enumerate(assignments):
            rules, cost = self._learn_rules(self._create_slot_problem(name, is_list, assignment))
            results.append((cost + self._compute_assignment_cost(rank, assignment), rules, assignment))
        _, rules, assignment = min(results, key=lambda result: result[0])
        rules = self._generalise_labels(rules)
        if not is_list:
            if parents := widen_links(assignment, only_titles=not self.is_page_record):
                rules += self._learn_rules(self._create_slot_problem(name, is_list, parents))[0]
            rules += _generalise_tag(rules, self.unlabelled)
        return rules, assignment

    def _generalise_labels(self, rules: tuple[DomRule, ...]) -> tuple[DomRule, ...]:
        """Let `Director:` match `Directors:` and the reverse, unless that matches further nodes in the examples."""
        generalised = []
        for rule in rules:
            general_rule = replace(rule, body=tuple(map(_make_plural_optional, rule.body)))
            is_equivalent = general_rule == rule or all(
                list(general_rule.find_nodes(record.region)) == list(rule.find_nodes(record.region))
                for record in self.records
            )
            generalised.append(general_rule if is_equivalent else rule)
        return tuple(generalised)

    def _compute_assignment_cost(self, rank: int, assignment: list[SlotCandidate]) -> float:
        """Penalise a lower `rank`. On a page that is one record, prefer its main heading to a teaser."""
        cost = 1.5 + 0.1 * rank if rank else 0.0
        if self.is_page_record and all(candidate.is_title for candidate in assignment):
            return cost - 7
        if self.is_page_record and all(candidate.is_in_main_heading for candidate in assignment):
            return cost - 2.5
        return cost

    def _create_slot_problem(self, name: str, is_list: bool, assignment: list[SlotCandidate]) -> LearningProblem:
        records_by_region = {record.region: record for record in self.records}
        candidates_by_region: dict[Region, list[SlotCandidate]] = {}
        for candidate in assignment:
            candidates_by_region.setdefault(candidate.record.region, []).append(candidate)
        keeps_duplicates = is_list and any(_has_duplicates(get_values(record.row.get(name))) for record in self.records)

        markup_keys = {_get_markup(candidate.element) for candidate in assignment}

        @cache
        def classify_match(node: RecordNode, rule: DomRule) -> _MatchClass:
            record, candidates = records_by_region[node.region], candidates_by_region.get(node.region, [])
            node_candidates = [candidate for candidate in candidates if candidate.element is node.element]
            if node.element not in record.finder.extents:
                return _MatchClass.CORRECT
            if node_candidates and node_candidates[0].occurrence.attribute:
                return _MatchClass.CORRECT
            extracted = {strip_whitespace(span.text) for span in rule.extract_spans(*node)}
            if extracted <= {
                text for each in node_candidates for text in (each.compact_text, strip_whitespace(each.value))
            }:
                return _MatchClass.CORRECT
            if extracted <= {candidate.compact_text for candidate in candidates}:  # the same value in another node
                is_located = isinstance(candidates[0].value, LocatedValue)
                if keeps_duplicates or (is_located and _precedes(node.element, candidates[0].element, record)):
                    return _MatchClass.WRONG
                fills_other_slot = any(spans[0].element is node.element for spans in node.region.spans.values())
                return _MatchClass.DOUBTFUL if is_list or fills_other_slot else _MatchClass.CORRECT
            if not candidates:
                return _classify_blank(record, name, _get_markup(node.element) in markup_keys, extracted)
            changes_record = is_list or _is_not_after(node.element, candidates[0].element, record)
            return _MatchClass.WRONG if changes_record else _MatchClass.DOUBTFUL

        return LearningProblem(
            create_positives(assignment),
            _create_node_getter(list(records_by_region)),
            is_wrong=lambda node, rule: classify_match(node, rule) is _MatchClass.WRONG,
            is_doubtful=lambda node, rule: classify_match(node, rule) is _MatchClass.DOUBTFUL,
            max_doubtful_cost=_MAX_COST_IN_PAGE if self.is_page_record else _MAX_COST_IN_LIST,
            get_unlabelled=_create_node_getter(self.unlabelled),
            within_record=True,
            is_list=is_list,
            facts=self.facts,
            threshold=self.threshold,
        )

    def _compute_min_filled_slots(self, container_spec: ContainerSpec) -> int:
        """Require two filled slots if no class distinguishes records from other rows, such as those of a footer."""
        regions = [record.region for record in self.records]
        min_count = max(min(len(region.spans) for region in regions), 1)
        if container_spec.separator:
            return min_count // 2 + 1
        return 1 if all(get_classes(region.elements[0]) for region in regions) else min(min_count, 2)

    def _find_scope(self, examples: Sequence[RecordNode]) -> str | None:
        """Return the innermost `.class` or `#id` without digits that contains all `examples`."""
        names_by_example = [self.facts.get_facts("within", *node) for node in examples]
        for name in names_by_example[0]:
            if not re.search(r"\d", name) and all(name in names for names in names_by_example):
                return name
        return None


def _generalise_tag(rules: tuple[DomRule, ...], unlabelled: list[Region]) -> tuple[DomRule, ...]:
    """Return the first rule without its tag literal, if that fills the slot in most `unlabelled` regions.

    A featured example may have `strong.price` where the other records have one `span.price`.
    """
    body = tuple(literal for literal in rules[0].body if literal.predicate != "tag" or literal.level)
    if not any(literal.predicate in ("class", "role") and not (literal.level or literal.negated) for literal in body):
        return ()
    general_rule, slot = replace(rules[0], body=body), DomSlot("", rules)
    gained_count = 0
    for region in unlabelled:
        has_one_match = len(list(general_rule.find_nodes(region))) == 1
        if not slot.extract_spans(region):
            gained_count += has_one_match
        elif not has_one_match:
            return ()
    return (general_rule,) if 2 * gained_count > len(unlabelled) else ()


def _make_plural_optional(literal: Literal) -> Literal:
    match = re.fullmatch(r"(.*[a-z]{2}[a-rt-z])s?:", literal.value) if literal.predicate in LABEL_PREDICATES else None
    return replace(literal, value=match[1] + OPTIONAL_PLURAL) if match and not literal.negated else literal


def _has_rowspan(region: Region, slot: str) -> bool:
    spans = region.spans.get(slot)
    return bool(spans and len(region.elements) == 1 and find_rows_sharing_value(spans[0].element, region.elements[0]))


def _get_forbidden_heads(page: TrainingPage) -> set[Element]:
    """Return the rejected rows, and the ancestors of the list, each of which would duplicate its first record."""
    return {*page.rejected, *(ancestor for head in page.heads[:1] for ancestor in head.iterancestors())}


def _get_paths(clause: Clause) -> tuple[str, ...]:
    """Return the XPaths of the examples of `clause` below the root; none if they are too many or have unusual tags."""
    paths = {"/".join(get_tag_path(example.node.element)[-2::-1]) for example in clause.examples}
    is_usable = len(paths) <= _MAX_PATHS and all(re.match(PATH_PATTERN, path) for path in paths)
    return tuple(sorted(paths)) if is_usable else ()


def _has_duplicates(values: list[str]) -> bool:
    return len(set(values)) < len(values)


def _create_node_getter(regions: Sequence[Region]) -> Callable[[str | None], Sequence[RecordNode]]:
    """Return a cached function from a tag, or None for any tag, to the nodes of `regions`."""
    return cache(lambda tag: [RecordNode(element, region) for region in regions for element in region.iter_nodes(tag)])


def _is_not_after(element: Element, other: Element, record: LabelledRecord) -> bool:
    """Whether `element` would be matched no later than `other`, judged by their text extents."""
    start, end = record.finder.extents[element]
    other_start, other_end = record.finder.extents[other]
    return (start, -end) <= (other_start, -other_end)


def _precedes(element: Element, other: Element, record: LabelledRecord) -> bool:
    return record.finder.extents[element][1] <= record.finder.extents[other][0]


def _classify_blank(record: LabelledRecord, slot: str, has_slot_markup: bool, extracted: set[str]) -> _MatchClass:
    """Classify a match in a record without an example of `slot`. In a partial example, a blank may be an omission."""
    filler = record.row.get(slot)
    if record.complete or isinstance(filler, LocatedValue):
        return _MatchClass.DOUBTFUL if get_values(filler) else _MatchClass.WRONG
    is_other_value = any(strip_whitespace(value) in extracted for _, value in get_slot_values(record.row))
    return _MatchClass.CORRECT if has_slot_markup and not is_other_value else _MatchClass.DOUBTFUL


def _get_markup(element: Element) -> tuple[object, str]:
    return element.tag, get_primary_class(element)


def _find_typed_separator(assignment: list[SlotCandidate]) -> str:
    """Return the decimal separator that a label has where the page has only markup, or "" if there is none."""
    for candidate in assignment:
        occurrence = candidate.occurrence
        lacks_one_character = occurrence.end - occurrence.start == len(strip_whitespace(candidate.value)) - 1
        if (
            lacks_one_character
            and not occurrence.attribute
            and (match := re.search(r"\d([.,])\d\d(?!\d)", candidate.value))
        ):
            return match[1]
    return ""
