"""Learning with no labelled page: the patterns give the examples, and the knowledge base checks the result."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple, get_args

from msgspec.structs import replace

from ...config.errors import UsageError
from ..page import Page
from ..page.tokens import TOKEN, strip_whitespace
from ..records import Row
from ..wrappers.dom import t_wrapper
from ..wrappers.dom.program import DomProgram
from ..wrappers.dom.rules import DomRule
from ..wrappers.example import Example, Task
from ..wrappers.wrapper import Wrapper
from .base import Extractor, Supervision, WrapperClass
from .record_lists import RecordList

_MIN_ACCEPTED_SHARE = 0.5


class SupervisedOutput(NamedTuple):
    """A wrapper's output on a page, after self-supervision."""

    accepted_rows: list[Row]
    extracted_count: int

    @property
    def ok(self) -> bool:
        return bool(self.accepted_rows) and len(self.accepted_rows) >= _MIN_ACCEPTED_SHARE * self.extracted_count


class InductionResult(NamedTuple):
    wrapper: Wrapper
    output: SupervisedOutput
    is_general: bool
    """No rule requires a word of the examples' values."""


def supervise_rows(rows: Sequence[Row], extractor: Extractor, supervision: Supervision = "weak") -> SupervisedOutput:
    return SupervisedOutput(extractor.filter_valid_rows(rows, supervision), len(rows))


def learn_wrapper(
    examples: Sequence[Row], extractor: Extractor, supervision: Supervision = "weak"
) -> InductionResult | None:
    """None where the examples have no common generalisation."""
    try:
        task = Task((Example(extractor.page, examples, complete=False),))
        learned = Wrapper("t-wrapper", t_wrapper.learn(task), task.slots)
    except UsageError:
        return None
    general, rows = _remove_content_literals(learned, examples, extractor.page)
    output = supervise_rows(rows, extractor, supervision)
    if output.ok:
        return InductionResult(general, output, is_general=True)
    return InductionResult(
        learned, supervise_rows(learned.extract(extractor.page), extractor, supervision), is_general=False
    )


def _select_best_result(results: Sequence[InductionResult]) -> InductionResult | None:
    return max(results, key=lambda result: (len(result.output.accepted_rows), result.is_general), default=None)


def _remove_content_literals(wrapper: Wrapper, examples: Sequence[Row], page: Page) -> tuple[Wrapper, list[Row]]:
    """The generalised wrapper and its rows. All examples may share a town, so no rule may require a word of theirs.

    A slot that no longer extracts its example values is removed.
    """
    program = wrapper.program
    assert isinstance(program, DomProgram)
    words = {word for row in examples for value in row.values() for word in TOKEN.findall(str(value))}
    slots = tuple(
        replace(slot, rules=tuple(_remove_word_literals(words, rule) for rule in slot.rules)) for slot in program.slots
    )
    rows = replace(program, slots=slots).extract_rows(page)
    valid_slots = tuple(
        slot for slot in slots if _get_slot_values(slot.name, examples) <= _get_slot_values(slot.name, rows)
    )
    names = {slot.name: slot.is_list for slot in valid_slots}
    general = dataclasses.replace(wrapper, program=replace(program, slots=valid_slots), slots=names)
    return general, rows if valid_slots == slots else general.extract(page)


def _remove_word_literals(words: set[str], rule: DomRule) -> DomRule:
    return replace(rule, body=tuple(each for each in rule.body if each.predicate != "word" or each.value not in words))


def _get_slot_values(slot: str, rows: Sequence[Row]) -> set[str]:
    return {strip_whitespace(str(row[slot])) for row in rows if slot in row}


def learn_list_wrapper(record_list: RecordList, extractor: Extractor) -> InductionResult | None:
    """The wrapper that gives the most rows which the knowledge base accepts. One for whole records is tried first."""
    results: list[InductionResult] = []
    tried_examples: list[list[Row]] = [[]]
    for whole_records in (True, False):
        for wrapper_class in get_args(WrapperClass):
            examples = extractor.derive_meta_examples(record_list, wrapper_class, whole_records)
            if examples in tried_examples:
                continue
            tried_examples.append(examples)
            result = learn_wrapper(examples, extractor)
            if result and result.output.ok and covers_list(result.output, record_list):
                if _is_complete_result(result, record_list):
                    return result
                results.append(result)
        best = _select_best_result(results)
        if best and best.is_general:
            break
    return best


def _is_complete_result(result: InductionResult, record_list: RecordList) -> bool:
    """Whether another class of wrapper would hardly do better: this one adds rows, and none of its rows is rejected."""
    return result.is_general and len(result.output.accepted_rows) == result.output.extracted_count > len(
        record_list.spans
    )


def covers_list(output: SupervisedOutput, record_list: RecordList) -> bool:
    """Whether a wrapper reads about as many rows as the patterns do."""
    return len(output.accepted_rows) >= 0.8 * len(record_list.spans)
