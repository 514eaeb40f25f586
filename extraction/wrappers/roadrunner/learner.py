"""Infers the records of unlabelled pages, and learns an ordinary wrapper from them."""

from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import get_args

from ....config.errors import UsageError
from ...page import Page, PageSource
from ...records import Row
from ..evaluation import evaluate
from ..example import Example, remove_slots
from ..learn import learn
from ..template_similarity import compute_template_signature, is_same_template
from ..wrapper import Wrapper
from .fields import TemplateField, build_records, name_fields
from .record_selector import RecordMode, select_fields, select_record_node

MAX_TEMPLATE_PAGES = 8
"""The number of pages that are aligned."""
DEFAULT_MAX_FIELDS = 40

_MAX_EXAMPLE_PAGES = 4
_MAX_EXAMPLE_VALUES = 1500
_MIN_SLOT_F1 = 0.6  # against the inferred field; a slot below it is dropped


@dataclass(frozen=True)
class InferredRecords:
    fields: Mapping[str, TemplateField]
    rows: Mapping[Page, Sequence[Row]]
    """Only the pages that have rows."""
    is_list: bool

    def create_examples(self) -> list[Example]:
        """Return complete examples for the pages with the most slots. Long lists give fewer pages."""
        pages = sorted(self.rows, key=lambda page: -len({slot for row in self.rows[page] for slot in row}))
        value_totals = list(accumulate(sum(map(len, self.rows[page])) for page in pages[:_MAX_EXAMPLE_PAGES]))
        page_count = max(1, bisect(value_totals, _MAX_EXAMPLE_VALUES))
        return [Example(page, self.rows[page]) for page in pages[:page_count]]

    def create_partial_examples(self) -> list[Example]:
        return select_covering_examples(self.rows, self.fields) if self.is_list else self.create_examples()

    def remove_slots(self, slots: set[str]) -> InferredRecords:
        fields = {name: field for name, field in self.fields.items() if name not in slots}
        rows_by_page = {page: [remove_slots(row, slots) for row in rows] for page, rows in self.rows.items()}
        return InferredRecords(fields, rows_by_page, self.is_list)

    def learn_wrapper(self) -> Wrapper:
        """Learn a wrapper whose slots are in the order of `fields`."""
        wrapper = self._learn_with_fallbacks()
        return replace(wrapper, slots={name: wrapper.slots[name] for name in self.fields if name in wrapper.slots})

    def _learn_with_fallbacks(self) -> Wrapper:
        """If records with equal values cannot be aligned, retry without headings, then with partial examples."""
        heading_slots = {name for name, field in self.fields.items() if field.is_heading}
        try:
            return learn(self.create_examples(), "headings" if heading_slots else "bfoil")
        except UsageError:
            if heading_slots:
                return self.remove_slots(heading_slots)._learn_with_fallbacks()
            return learn(self.create_partial_examples(), "bfoil")


def select_covering_examples(rows_by_page: Mapping[Page, Sequence[Row]], slots: Iterable[str]) -> list[Example]:
    """Return the two rows with the most slots, and further rows until all `slots` are covered, as partial examples."""
    selected: dict[Page, list[Row]] = {}
    uncovered_slots, row_count = set(slots), 0
    for page, rows in rows_by_page.items():
        for row in sorted(rows, key=len, reverse=True):
            if row not in selected.get(page, ()) and (uncovered_slots & row.keys() or row_count < 2):
                selected.setdefault(page, []).append(row)
                uncovered_slots -= row.keys()
                row_count += 1
    return [Example(page, rows, complete=False) for page, rows in selected.items()]


def learn_unlabelled(
    pages: Iterable[PageSource], records: RecordMode = "auto", fields: int = DEFAULT_MAX_FIELDS
) -> Wrapper:
    """Learn a wrapper from `pages` of one template, without labels.

    `records` is "list" if a page holds a list, and "page" if it is one record. `fields` is the maximum number of slots.
    """
    inferred = infer_records(pages, records, fields)
    wrapper = inferred.learn_wrapper()
    scores = evaluate(wrapper, [Example(page, rows) for page, rows in inferred.rows.items()]).slots
    if failed_slots := {slot for slot in wrapper.slots if scores[slot].f1 < _MIN_SLOT_F1}:
        if len(failed_slots) == len(wrapper.slots):
            raise UsageError("no field has a regular position in the pages; label one or two records instead")
        wrapper = inferred.remove_slots(failed_slots).learn_wrapper()
    return replace(wrapper, why=f"RoadRunner found {'a list' if inferred.is_list else 'one record a page'}")


def infer_records(
    pages: Iterable[PageSource], records: RecordMode = "auto", max_fields: int = DEFAULT_MAX_FIELDS
) -> InferredRecords:
    """Infer the template of `pages` and return its records. Raise UsageError if there are none."""
    if records not in get_args(RecordMode):
        raise UsageError(f'records is "auto", "list" or "page", not {records!r}')
    if max_fields < 1:
        raise UsageError(f"fields must be at least 1, not {max_fields}")
    template_pages = _select_template_pages(map(Page.from_source, [pages] if isinstance(pages, str | bytes) else pages))
    if records == "page" and len(template_pages) < 2:
        raise UsageError("one page cannot show what is template and what is data; give two or more that differ")
    record = select_record_node(template_pages, records)
    fields = name_fields(select_fields(record, template_pages, max_fields))
    rows_by_page: dict[Page, list[Row]] = {}
    for page_index, row in build_records(record, fields):
        rows_by_page.setdefault(template_pages[page_index], []).append(row)
    if not rows_by_page:
        raise UsageError("the pages hold no list and no field in common; give pages of one kind with different data")
    return InferredRecords(fields, rows_by_page, record.repeated)


def _select_template_pages(pages: Iterable[Page]) -> list[Page]:
    """Return the largest group of distinct pages with one template, such as a shop's products without its index."""
    pages_by_text = {page.text: page for page in pages if page.text}
    if not pages_by_text:
        raise UsageError("the pages have no text; if scripts build them, save them from your browser")
    signatures = {page: compute_template_signature(page) for page in pages_by_text.values()}
    groups = (
        [page for page, signature in signatures.items() if is_same_template(signature, reference)]
        for reference in signatures.values()
    )
    return max(groups, key=len)[:MAX_TEMPLATE_PAGES]
