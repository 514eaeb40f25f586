"""BFOIL (Thomas 2003, section 5): partition the examples so that the lgg of each part has no false positives."""

from functools import partial

from ..example import Task
from .clauses import Clause, clause_lgg
from .induction import induce_program
from .program import DomProgram
from .reduction import RULE_COST, LearningProblem, ReducedRule, reduce_clause
from .rules import DomRule

PROGRAM = DomProgram
THRESHOLD = 0.03
"""The false positives that a rule may have, as a share of the examples (section 6), since labels contain errors."""
MAX_RULES = 10
"""For one predicate. Examples that remain uncovered are treated as labelling errors."""
MAX_REJECTIONS = 12
"""After this many rejected lggs, a clause only absorbs examples that its rule covers: each rejection costs a search."""


def learn(task: Task, consistent: bool = True, threshold: float = THRESHOLD) -> DomProgram:
    """Learn a program by algorithm 5.3, or by the basic algorithm 5.1 if `consistent` is False."""
    return induce_program(task, partial(partition_examples, consistent=consistent), threshold)


def partition_examples(problem: LearningProblem, consistent: bool) -> list[Clause]:
    """Return one clause for each part of `problem.positives`. `problem_set` is the paper's name for the remainder."""
    learned_rules, examples = list[Clause](), list(problem.positives)
    while examples and len(learned_rules) < MAX_RULES:
        clause = problem.describe_example(examples[0])
        reduced = reduce_clause(clause, problem)
        problem_set, rejection_count = [], 0
        for example in examples[1:]:
            lgg = clause_lgg(clause, example, problem.facts, consistent)
            if lgg is None:
                problem_set.append(example)
            elif _covers_last_example(reduced.rule, lgg, problem):
                clause = lgg
            elif rejection_count < MAX_REJECTIONS and (accepted := _try_generalisation(lgg, reduced, problem)):
                clause, reduced = lgg, accepted
            else:
                rejection_count += 1
                problem_set.append(example)
        learned_rules.append(clause)
        examples = problem_set
    return learned_rules


def _covers_last_example(rule: DomRule, lgg: Clause, problem: LearningProblem) -> bool:
    node = lgg.examples[-1].node
    return rule.cut in lgg.cuts and all(problem.facts.is_satisfied(literal, node) for literal in rule.body)


def _try_generalisation(lgg: Clause, previous: ReducedRule, problem: LearningProblem) -> ReducedRule | None:
    """Return the rule of `lgg`, or None if it adds false positives or costs more than two separate rules."""
    reduced = reduce_clause(lgg, problem)
    if len(reduced.false_positives) > max(problem.max_false_positives, len(previous.false_positives)):
        return None
    if not problem.rejected.isdisjoint(reduced.false_positives):
        return None
    base_cost = previous.cost + RULE_COST
    if reduced.cost > base_cost:
        separate_rule = reduce_clause(problem.describe_example(lgg.examples[-1]), problem)
        if reduced.cost > base_cost + separate_rule.cost:
            return None
    return reduced
