"""Runs the learner for a task. With "auto", ordinary HTML goes to BFOIL and all else to cross-validation."""

from dataclasses import replace

from ...config.errors import UsageError
from ..page.tokens import strip_whitespace
from .cross_validation import FOLD_COUNT
from .dom import bfoil
from .dom.program import DomProgram
from .dom.rules import WHOLE_NODE
from .evaluation import evaluate_program
from .example import Task
from .joins.heading_learner import learn_with_headings
from .joins.heading_slots import find_heading_slots
from .model_selection import LearnerSelection, select_learner, validate_learner
from .registry import get_dom_learner, is_text_learner
from .text.document import is_plain_text

_MIN_TRAINING_F1 = 0.9
_OVERFIT_RULE_COUNT = 4
_EVALUATED_EXAMPLE_COUNT = 3


def learn_program(task: Task, learner: str) -> LearnerSelection:
    """Fit `learner`, a name or "auto", to `task`. Raise UsageError if it cannot express the examples."""
    if learner == "auto":
        return _select_program(task)
    if is_text_learner(learner):
        return validate_learner(task, learner)
    return LearnerSelection(learner, get_dom_learner(learner).learn(task), "")


def _select_program(task: Task) -> LearnerSelection:
    if task.plain_text or all(is_plain_text(example.page) for example in task.examples):
        return _select_by_validation(replace(task, plain_text=True), "the documents are plain text")
    if not task.selectors and _has_preformatted_values(task):
        return _select_by_validation(task, "the values lie in <pre> blocks")
    try:
        if heading_slots := find_heading_slots(task):
            reason = f"rows take {', '.join(heading_slots)} from the headings above them"
            return LearnerSelection("headings", learn_with_headings(task, heading_slots), reason)
        program = bfoil.learn(task)
    except UsageError:
        if selection := _try_select_by_validation(task, "DOM paths cannot express the examples"):
            return selection
        raise
    if _has_mostly_partial_values(program) and _has_poor_fit(task, program):
        reason = "the values lie in running text, where DOM paths fit badly"
        if selection := _try_select_by_validation(task, reason):
            return selection
    return LearnerSelection("bfoil", program, _describe_dom_program(program))


def _describe_dom_program(program: DomProgram) -> str:
    max_rule_count = max(len(program.records), *(len(slot.rules) for slot in program.slots))
    if max_rule_count > 1:
        return f"the pages are HTML, and the examples need up to {max_rule_count} rules for a slot"
    return "the pages are HTML, and one rule for each slot fits the examples"


def _select_by_validation(task: Task, reason: str) -> LearnerSelection:
    selection = select_learner(task)
    return selection._replace(reason=f"{reason}; {selection.reason}")


def _try_select_by_validation(task: Task, reason: str) -> LearnerSelection | None:
    try:
        return _select_by_validation(task, reason)
    except UsageError:
        return None


def _has_preformatted_values(task: Task) -> bool:
    """Whether, in the first example with records, most slots' values are proper substrings of a `<pre>` text."""
    example = next(example for example in task.examples if example.records)
    texts = [
        strip_whitespace(text)
        for block in example.page.root.iter("pre")
        for text in block.itertext()
        if isinstance(text, str) and "\n" in text.lstrip()
    ]
    if not texts:
        return False
    first_task = Task((example,))
    values = [strip_whitespace(value) for slot in first_task.slots for value in first_task.get_values(slot)[:1]]
    return 2 * sum(any(value in text and value != text for text in texts) for value in values) > len(values)


def _has_mostly_partial_values(program: DomProgram) -> bool:
    """Whether most slots are cut out of longer texts."""
    partial_slots = [slot for slot in program.slots if any(rule.cut != WHOLE_NODE for rule in slot.rules)]
    return 2 * len(partial_slots) > len(program.slots)


def _has_poor_fit(task: Task, program: DomProgram) -> bool:
    """Whether `program` overfits, with about one rule for each example value, or fails on its own examples."""
    for slot in program.slots:
        if len(slot.rules) >= _OVERFIT_RULE_COUNT or len(slot.rules) >= len(task.get_values(slot.name)) > 2:
            return True
    evaluation = evaluate_program(program, task.slots, task.examples[:_EVALUATED_EXAMPLE_COUNT])
    poor_slot_count = sum(score.f1 < _MIN_TRAINING_F1 for score in evaluation.slots.values())
    if sum(len(example.records) for example in task.examples) < FOLD_COUNT:  # too few to validate another learner
        return 2 * poor_slot_count >= len(evaluation.slots)
    return poor_slot_count > 0
