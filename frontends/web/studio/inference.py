"""Infer the records of the open pages without labels, as the studio's first guess."""

from collections.abc import Mapping, Sequence
from itertools import islice

import msgspec

from ....config.errors import UsageError
from ....extraction.page import Page
from ....extraction.records import Row
from ....extraction.wrappers.dom.program import DomProgram
from ....extraction.wrappers.dom.value_search import LINK_ATTRIBUTES
from ....extraction.wrappers.evaluation import Evaluation, evaluate
from ....extraction.wrappers.example import Example
from ....extraction.wrappers.learn import learn
from ....extraction.wrappers.roadrunner.learner import infer_records, select_covering_examples
from ....extraction.wrappers.wrapper import Wrapper

_MAX_FIELDS = 10
_MAX_PREVIEW_ROWS = 30
_MAX_EXAMPLE_PAGES = 4
_MAX_REFINEMENTS = 4

type _Guess = tuple[list[InferredField], Mapping[Page, Sequence[Row]], list[Example]]
"""The fields, the rows of each page, and a few of those rows as examples."""


class InferredField(msgspec.Struct, frozen=True):
    name: str
    kind: str
    """text, list or link."""


class InferredRecords(msgspec.Struct, frozen=True):
    fields: Sequence[InferredField] = ()
    """Empty if the pages have no records."""
    single: bool = False
    """Each page is one record."""
    counts: Mapping[str, int] = {}
    rows: Mapping[str, Sequence[Row]] = {}
    examples: Mapping[str, Sequence[Row]] = {}
    """The initial labels of a session. Keyed by page, like `counts` and `rows`."""
    rejected: Mapping[str, Sequence[Row]] = {}


def infer_page_records(pages: Mapping[str, Page], wrapper: Wrapper | None = None) -> InferredRecords:
    """Guess without labels, or from the rows of `wrapper`. The preview is what the guess's examples will teach."""
    try:
        fields, target_rows, examples = _apply_wrapper(wrapper, pages) if wrapper else _infer_rows(pages)
        examples, learned = _refine_examples(examples, target_rows)
    except UsageError:
        return InferredRecords()
    key_by_page = {page: key for key, page in pages.items()}
    rows = {key: page_rows for key, page in pages.items() if (page_rows := learned.extract(page))}
    return InferredRecords(
        fields,
        examples[0].complete,
        {key: len(page_rows) for key, page_rows in rows.items()},
        {key: page_rows[:_MAX_PREVIEW_ROWS] for key, page_rows in rows.items()},
        {key_by_page[example.page]: example.records for example in examples},
        {key_by_page[example.page]: example.rejected for example in examples},
    )


def _infer_rows(pages: Mapping[str, Page]) -> _Guess:
    inferred = infer_records(pages.values(), "auto", _MAX_FIELDS)
    fields = [
        InferredField(name, _get_field_kind(field.is_list, field.attribute)) for name, field in inferred.fields.items()
    ]
    return fields, inferred.rows, inferred.create_partial_examples()


def _apply_wrapper(wrapper: Wrapper, pages: Mapping[str, Page]) -> _Guess:
    """The rows are not converted to their types, because examples have the page's spelling."""
    rows = {page: page_rows for page in pages.values() if (page_rows := wrapper.program.extract_rows(page))}
    if wrapper.profile.is_list:
        examples = select_covering_examples(rows, wrapper.slots)
    else:
        examples = [Example(page, page_rows) for page, page_rows in islice(rows.items(), _MAX_EXAMPLE_PAGES)]
    return get_wrapper_fields(wrapper), rows, examples


def _refine_examples(
    examples: list[Example], target_rows: Mapping[Page, Sequence[Row]]
) -> tuple[list[Example], Wrapper]:
    """Add a row that the wrapper misses, or reject one that it adds, while that brings it nearer to `target_rows`."""
    targets = [Example(page, rows) for page, rows in target_rows.items()]
    wrapper = learn(examples)
    evaluation = evaluate(wrapper, targets)
    for _ in range(0 if examples[0].complete else _MAX_REFINEMENTS):
        if not (refined_examples := _correct_one_row(examples, targets, evaluation)):
            break
        try:
            refined_wrapper = learn(refined_examples)
        except UsageError:
            break
        refined_evaluation = evaluate(refined_wrapper, targets)
        if refined_evaluation.records.f1 <= evaluation.records.f1:
            break
        examples, wrapper, evaluation = refined_examples, refined_wrapper, refined_evaluation
    return examples, wrapper


def _correct_one_row(examples: list[Example], targets: Sequence[Example], evaluation: Evaluation) -> list[Example]:
    """Return `examples` with the first missing or surplus row of `evaluation`, or an empty list if it has none."""
    difference = next((each for each in evaluation.disagreements if each.slot is None), None)
    if difference is None:
        return []
    page = targets[difference.example].page
    old = next((example for example in examples if example.page is page), Example(page, [], complete=False))
    records, rejected = [*old.records, difference.expected or {}], [*old.rejected, difference.found or {}]
    return [*(example for example in examples if example is not old), Example(page, records, False, rejected=rejected)]


def get_wrapper_fields(wrapper: Wrapper) -> list[InferredField]:
    attributes: Mapping[str, str | None] = {}
    if isinstance(wrapper.program, DomProgram):
        rules = ((slot.name, rule) for slot in wrapper.program.slots for rule in slot.rules)
        attributes = {name: rule.source for name, rule in rules if rule.source in LINK_ATTRIBUTES}
    return [InferredField(name, _get_field_kind(wrapper.slots[name], attributes.get(name))) for name in wrapper.slots]


def _get_field_kind(is_list: bool, attribute: str | None) -> str:
    if is_list:
        return "list"
    return "link" if attribute else "text"
