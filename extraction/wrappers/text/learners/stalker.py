"""Stalker (Muslea et al. 1999; Kushmerick and Thomas 2003, 2.2): landmark rules over an embedded catalogue.

The catalogue is a tree of lists and values. Each node is located inside its parent, independently of its siblings.
A rule is a sequence of landmarks, each of which is searched from the match of the previous one.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ..alignment import Fragment, FragmentRecord, merge_fragments
from ..boundaries import run_sequential_covering
from ..document import TokenizedDocument
from ..features import ANY, get_literal_feature
from ..index import TokenIndex, TokenSpan
from ..patterns import Context, compute_condition_cost, format_sides
from ..program import SlotValues, TextProgram
from ..record_builder import find_separator, find_shared_slots, remove_slots
from ..training_set import InexpressibleError, TrainingSet

LandmarkRule = tuple[Context, ...]
Disjunction = tuple[LandmarkRule, ...]
"""An ordered disjunction: the first rule that matches is used."""

MAX_SKIP_EXAMPLES = 90
_MAX_DISJUNCTS = 10
_MAX_REFINEMENTS = 5
_BEAM_WIDTH = 3
_MAX_LOOKBEHIND_TOKENS = 40


def _apply_disjunction(index: TokenIndex, rules: Disjunction, start: int, limit: int) -> int | None:
    for rule in rules:
        if (boundary := _apply_rule(index, rule, start, limit)) is not None:
            return boundary
    return None


def _apply_rule(index: TokenIndex, rule: LandmarkRule, start: int, limit: int) -> int | None:
    boundary = start
    for count, landmark in enumerate(rule, 1):
        match = index.find_next_match(landmark, boundary + 1 if count < len(rule) else boundary, limit)
        if match is None:
            return None
        boundary = match
    return boundary


def _format_disjunction(rules: Disjunction) -> str:
    return " or ".join(" ".join(map(_format_landmark, rule)) for rule in rules) or "nowhere"


def _format_landmark(landmark: Context) -> str:
    before, after = format_sides(landmark)
    if before and after:
        return f"SkipTo({before}) NextLandmark({after})"
    return f"SkipTo({before})" if before else f"SkipUntil({after})"


class CatalogueNode(msgspec.Struct, frozen=True, omit_defaults=True):
    """The value or list of values of `slot`, or a list of tuples if `slot` is None."""

    first: Disjunction
    """Skips from the parent's start to the first item."""
    next: Disjunction = ()
    """Skips from an item to the next."""
    stop: Disjunction = ()
    """Skips from the first item to the end of the list."""
    end: Disjunction = ()
    """Skips from a value's start to its end. A tuple ends where the next starts."""
    slot: str | None = None
    children: tuple[CatalogueNode, ...] = ()

    def iter_items(self, index: TokenIndex, start: int, limit: int) -> Iterator[TokenSpan]:
        item_start = _apply_disjunction(index, self.first, start, limit - 1)
        if item_start is not None:
            limit = _apply_disjunction(index, self.stop, item_start + 1, limit) or limit
        while item_start is not None:
            item_end = _apply_disjunction(index, self.end, item_start + 1, limit)
            next_start = _apply_disjunction(index, self.next, item_end or item_start + 1, limit - 1)
            if item_end or not self.slot:
                yield item_start, item_end or next_start or limit
            item_start = next_start

    def iter_records(self, index: TokenIndex, start: int, limit: int) -> Iterator[FragmentRecord]:
        """Yield the values of one tuple, joined with each record of the tuple list that it embeds."""
        values: FragmentRecord = []
        embedded_records: list[FragmentRecord] = []
        for child in self.children:
            for span in child.iter_items(index, start, limit):
                if child.slot:
                    values.append(Fragment(*span, child.slot))
                else:
                    embedded_records += child.iter_records(index, *span)
        if embedded_records:
            yield from (values + record for record in embedded_records)
        elif values:
            yield values

    def format_lines(self, indent: str) -> Iterator[str]:
        yield f"{indent}{self.slot or 'list of tuples'}"
        for name, rules in (("start", self.first), ("end", self.end), ("next", self.next), ("end of list", self.stop)):
            if rules:
                yield f"{indent}  {name}: {_format_disjunction(rules)}"
        for child in self.children:
            yield from child.format_lines(indent + "    ")


class EmbeddedCatalogue(TextProgram, frozen=True):
    nodes: tuple[CatalogueNode, ...]

    def extract_records(self, document: TokenizedDocument) -> Iterator[SlotValues]:
        root = CatalogueNode((), children=self.nodes)
        for record in root.iter_records(TokenIndex([document]), 0, len(document.tokens)):
            yield [(fragment.slot, document.get_value(fragment.start, fragment.end)) for fragment in record]

    def format_lines(self) -> Iterator[str]:
        for node in self.nodes:
            yield from node.format_lines("")


PROGRAM = EmbeddedCatalogue


class _Parent(NamedTuple):
    """A labelled instance of a node's parent: its token range and the records in it."""

    start: int
    limit: int
    records: Sequence[FragmentRecord]


class _SkipExample(NamedTuple):
    """From `start`, a rule must reach `target`. If `target` is None, it must not match up to `limit`."""

    start: int
    limit: int
    target: int | None


def fit(training_set: TrainingSet) -> EmbeddedCatalogue:
    index, slots = training_set.index, training_set.labelled_slots
    documents = [
        _Parent(start, end - 1, records)
        for (start, end), records in zip(pairwise(index.offsets), training_set.records_by_document, strict=True)
    ]
    nodes: tuple[CatalogueNode, ...]
    if training_set.is_multi_record:
        nodes = (_learn_tuple_node(training_set, documents, find_shared_slots(training_set), slots),)
    else:
        nodes = tuple(_learn_leaf_node(training_set, documents, slot) for slot in slots)
    root = CatalogueNode((), children=nodes)
    extracted = set(
        merge_fragments(record for start, limit, _ in documents for record in root.iter_records(index, start, limit))
    )
    for slot in slots:
        if 2 * len(extracted.intersection(training_set.get_non_negatives(slot))) < len(
            training_set.get_positives(slot)
        ):
            raise InexpressibleError("stalker", f"no landmark rules locate most values of slot {slot!r}")
    return EmbeddedCatalogue(training_set.tokenizer, dict(training_set.slots), training_set.link_slots, nodes)


def _learn_leaf_node(training_set: TrainingSet, parents: Sequence[_Parent], slot: str) -> CatalogueNode:
    spans_by_parent = [
        [fragment.span for fragment in merge_fragments(parent.records) if fragment.slot == slot] for parent in parents
    ]
    end_examples = [
        _SkipExample(start + 1, parent.limit, end)
        for parent, spans in zip(parents, spans_by_parent, strict=True)
        for start, end in spans
    ]
    index = training_set.index
    node = _learn_iteration_rules(index, parents, spans_by_parent, is_list=training_set.slots[slot], has_tuples=False)
    return replace(node, slot=slot, end=_learn_disjunction(index, end_examples, is_start=False))


def _learn_tuple_node(
    training_set: TrainingSet, parents: Sequence[_Parent], shared_slots: Sequence[str], slots: Sequence[str]
) -> CatalogueNode:
    """Learn one list level for each of `shared_slots`, and the list of records as the innermost level."""
    index = training_set.index
    groups_by_parent = [_group_records(parent.records, shared_slots) for parent in parents]
    tuples_by_parent = [list(map(merge_fragments, groups)) for groups in groups_by_parent]
    spans_by_parent = _find_tuple_spans(index, parents, tuples_by_parent)
    node = _learn_iteration_rules(index, parents, spans_by_parent, is_list=True, has_tuples=True)
    extracted_limits = dict(span for parent in parents for span in node.iter_items(index, parent.start, parent.limit))
    tuples = []
    for parent, spans, groups in zip(parents, spans_by_parent, groups_by_parent, strict=True):
        boundaries = [*(start for start, _ in spans), parent.limit]
        for (start, limit), group in zip(pairwise(boundaries), groups, strict=True):
            tuples.append(_Parent(start, min(limit, extracted_limits.get(start, limit)), group))
    if not shared_slots:
        return replace(node, children=tuple(_learn_leaf_node(training_set, tuples, slot) for slot in slots))
    heading_slot, *inner_shared_slots = shared_slots
    inner_parents = [
        parent._replace(records=[remove_slots(record, [heading_slot]) for record in parent.records])
        for parent in tuples
    ]
    inner_slots = [slot for slot in slots if slot != heading_slot]
    children = (
        _learn_leaf_node(training_set, tuples, heading_slot),
        _learn_tuple_node(training_set, inner_parents, inner_shared_slots, inner_slots),
    )
    return replace(node, children=children)


def _group_records(records: Sequence[FragmentRecord], shared_slots: Sequence[str]) -> list[list[FragmentRecord]]:
    """Group consecutive records by their value of the first shared slot, if there is one."""

    def get_group_key(record: FragmentRecord) -> FragmentRecord:
        return [fragment for fragment in record if fragment.slot == shared_slots[0]] if shared_slots else record

    return [list(group) for _, group in groupby(filter(None, records), key=get_group_key)]


def _find_tuple_spans(
    index: TokenIndex, parents: Sequence[_Parent], tuples_by_parent: Sequence[Sequence[FragmentRecord]]
) -> list[list[TokenSpan]]:
    """A tuple starts after the separator if one precedes every tuple, and otherwise at its first value."""
    gaps = []
    for parent, tuples in zip(parents, tuples_by_parent, strict=True):
        previous_end = parent.start
        for fragments in tuples:
            gaps.append(range(previous_end, fragments[0].start))
            previous_end = fragments[-1].end
    separator = [feature for _, feature in find_separator(index, tuples_by_parent)]
    separator_ends = [end for gap in gaps if (end := _find_last_separator_end(index, separator, gap))]
    starts = iter(separator_ends if len(separator_ends) == len(gaps) else [gap.stop for gap in gaps])
    return [[(next(starts), fragments[-1].end) for fragments in tuples] for tuples in tuples_by_parent]


def _find_last_separator_end(index: TokenIndex, separator: list[str], gap: range) -> int | None:
    for end in range(gap.stop, gap.start + len(separator) - 1, -1):
        if list(map(get_literal_feature, index.tokens[end - len(separator) : end])) == separator:
            return end
    return None


def _learn_iteration_rules(
    index: TokenIndex,
    parents: Sequence[_Parent],
    spans_by_parent: Sequence[list[TokenSpan]],
    is_list: bool,
    has_tuples: bool,
) -> CatalogueNode:
    """Learn `first` and `next`, and `stop` only if `next` would match after the last item."""
    first_examples, next_examples, overrun_examples, stop_examples = [], [], [], []
    for parent, spans in zip(parents, spans_by_parent, strict=True):
        first_examples.append(_SkipExample(parent.start, parent.limit - 1, spans[0][0] if spans else None))
        if not spans:
            continue
        origins = [start + 1 if has_tuples else end for start, end in spans]
        for origin, (next_start, _) in zip(origins, spans[1:], strict=False):
            next_examples.append(_SkipExample(origin, parent.limit - 1, next_start))
        can_fit_another_item = parent.limit - spans[-1][1] > min(end - start for start, end in spans)
        if not has_tuples or can_fit_another_item:
            overrun_examples.append(_SkipExample(origins[-1], parent.limit - 1, None))
            stop_examples.append(_SkipExample(spans[0][0] + 1, parent.limit, spans[-1][1]))
    if not is_list:
        return CatalogueNode(_learn_disjunction(index, first_examples, is_start=True))
    iteration_examples = next_examples + overrun_examples
    common_rules = _learn_disjunction(index, first_examples + iteration_examples, is_start=True)
    if _is_consistent(index, common_rules, first_examples + iteration_examples) and (
        len(common_rules) == 1 or not next_examples
    ):
        return CatalogueNode(common_rules, common_rules)
    first_rules = _learn_disjunction(index, first_examples, is_start=True)
    next_rules = _learn_disjunction(index, iteration_examples, is_start=True)
    if not stop_examples or (_is_consistent(index, next_rules, iteration_examples) and len(next_rules) <= 1):
        return CatalogueNode(first_rules, next_rules)
    unbounded_next_rules = _learn_disjunction(index, next_examples, is_start=True)
    if stop_rules := _learn_stop_rule(index, unbounded_next_rules, stop_examples, overrun_examples):
        return CatalogueNode(first_rules, unbounded_next_rules, stop_rules)
    return CatalogueNode(first_rules, next_rules)


def _learn_stop_rule(
    index: TokenIndex,
    next_rules: Disjunction,
    stop_examples: Sequence[_SkipExample],
    overrun_examples: Sequence[_SkipExample],
) -> Disjunction:
    """Find a one-token landmark up to 3 tokens after the last item, before which `next_rules` do not match."""
    for distance in range(4):
        targets = [min((example.target or 0) + distance, example.limit) for example in stop_examples]
        shifted = [example._replace(target=target) for example, target in zip(stop_examples, targets, strict=True)]
        bounded = [
            example._replace(limit=target - 1) for example, target in zip(overrun_examples, targets, strict=True)
        ]
        rules = _learn_disjunction(index, shifted, is_start=False)
        is_simple = len(rules) == 1 and len(rules[0][-1]) == 1
        if is_simple and _is_consistent(index, rules, shifted) and _is_consistent(index, next_rules, bounded):
            return rules
    return ()


def _is_consistent(index: TokenIndex, rules: Disjunction, examples: Sequence[_SkipExample]) -> bool:
    return all(_apply_disjunction(index, rules, start, limit) == target for start, limit, target in examples)


class _RuleCandidate(NamedTuple):
    rule: LandmarkRule
    correct_count: int
    error_count: int
    cost: float


def _learn_disjunction(index: TokenIndex, examples: Sequence[_SkipExample], is_start: bool) -> Disjunction:
    """Learn disjuncts, each of which is correct or does not match on the examples that earlier ones leave."""
    sample = examples[:: len(examples) // MAX_SKIP_EXAMPLES + 1]
    positives = [example for example in sample if example.target is not None]
    positives.sort(key=lambda example: (example.target or 0) - example.start)
    negatives = [example for example in sample if example.target is None]
    negatives += [example for example in examples if example.target is None][:10]

    def learn_disjunct(seed: int, uncovered: int) -> Iterator[tuple[LandmarkRule, int]]:
        remaining = [example for example_index, example in enumerate(positives) if uncovered >> example_index & 1]
        best = _find_best_rule(index, positives[seed], remaining + negatives, is_start)
        if best.correct_count > best.error_count:
            covered = sum(
                1 << example_index
                for example_index, (start, limit, _) in enumerate(positives)
                if _apply_rule(index, best.rule, start, limit) is not None
            )
            yield best.rule, covered

    return tuple(run_sequential_covering(len(positives), learn_disjunct, _MAX_DISJUNCTS))


def _find_best_rule(
    index: TokenIndex, seed: _SkipExample, examples: Sequence[_SkipExample], is_start: bool
) -> _RuleCandidate:
    """Refine the rules with the most correct and early matches, until one is perfect."""
    tested_rules: set[LandmarkRule] = set()
    best, rules = _RuleCandidate((), 0, 0, 0), list(_iter_refinements(index, ((),), seed))
    for _ in range(_MAX_REFINEMENTS):
        refinable = []
        for rule in dict.fromkeys(rule for rule in rules if rule not in tested_rules):
            seed_match = _apply_rule(index, rule, seed.start, seed.limit)
            if seed_match is None or seed_match > (seed.target or 0):
                continue
            tested_rules.add(rule)
            matches = [
                (match, target)
                for start, limit, target in examples
                if (match := _apply_rule(index, rule, start, limit)) is not None
            ]
            correct_count = sum(match == target for match, target in matches)
            early_count = sum(match < (target or 0) for match, target in matches)
            cost = sum(compute_condition_cost(condition, is_start) for landmark in rule for condition in landmark)
            candidate = _RuleCandidate(rule, correct_count, len(matches) - correct_count, cost + len(rule))
            if seed_match == seed.target:
                best = max(best, candidate, key=_rank_candidate)
            if candidate.error_count:
                refinable.append((-2 * correct_count - early_count, candidate.cost, rule))
        can_improve = any(-negated_potential > 2 * best.correct_count for negated_potential, _, _ in refinable)
        if best.rule and not best.error_count and not can_improve:
            break
        beam = [rule for _, _, rule in sorted(refinable)[:_BEAM_WIDTH]]
        rules = [refinement for rule in beam for refinement in _iter_refinements(index, rule, seed)]
    return best


def _rank_candidate(candidate: _RuleCandidate) -> tuple[bool, float, float]:
    return bool(candidate.rule), candidate.correct_count / (1 + 4 * candidate.error_count), -candidate.cost


def _iter_refinements(index: TokenIndex, rule: LandmarkRule, seed: _SkipExample) -> Iterator[LandmarkRule]:
    """A landmark refinement lengthens the last landmark. A topology refinement inserts a token of the seed."""
    *earlier_landmarks, last_landmark = rule
    target, offsets = seed.target or 0, [offset for offset, _ in last_landmark]
    min_offset, max_offset = min([0, *offsets]), max([-1, *offsets])
    new_offsets = [min_offset - 1, max_offset + 1]
    if last_landmark:
        new_offsets += min_offset - 2, max_offset + 2
    for offset in new_offsets:
        for feature in index.get_testable_features(target + offset):
            if feature != ANY:
                yield *earlier_landmarks, tuple(sorted((*last_landmark, (offset, feature))))
    if not last_landmark:
        return
    skipped = range(seed.start, target)
    positions = (*skipped[-_MAX_LOOKBEHIND_TOKENS:], *skipped[:5])
    features = (feature for position in positions for feature in index.get_testable_features(position)[:1])
    for feature in dict.fromkeys(features):
        for insertion_index in range(len(rule)):
            yield *rule[:insertion_index], ((-1, feature),), *rule[insertion_index:]
