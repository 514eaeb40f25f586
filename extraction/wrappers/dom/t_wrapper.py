"""T-Wrappers (Kushmerick and Thomas 2003, 3.2.1 and 3.3.1): one anti-unification of the examples' paths and anchors."""

from ..example import Task
from .clauses import Clause, clause_lgg
from .induction import induce_program
from .program import DomProgram
from .reduction import LearningProblem

PROGRAM = DomProgram


def learn(task: Task) -> DomProgram:
    return induce_program(task, anti_unify)


def anti_unify(problem: LearningProblem) -> list[Clause]:
    """Generalise all examples without search. Only a different tag or incompatible anchors start a further clause."""
    clauses: list[Clause] = []
    for example in problem.positives:
        for index, clause in enumerate(clauses):
            has_same_tag = clause.examples[0].node.element.tag == example.node.element.tag
            if has_same_tag and (lgg := clause_lgg(clause, example, problem.facts)):
                clauses[index] = lgg
                break
        else:
            clauses.append(problem.describe_example(example))
    return clauses
