"""Extraction from one page: apply the site's wrappers, learn the missing ones, and keep the validated rows."""

import dataclasses
from collections.abc import Iterator, Sequence
from itertools import islice

from ..page import Page
from ..page.pagination import is_paginated
from ..results import ExtractionResult, SiteWrapper
from ..wrappers.example import Example
from ..wrappers.maintenance.profile import build_profile
from .base import Extractor
from .induction import InductionResult, learn_list_wrapper
from .record_lists import RecordList
from .stored_wrappers import applies_to_page, apply_stored_wrapper

MAX_LISTS_LEARNED_PER_PAGE = 4
_MAX_SMALL_PAGE_ELEMENTS = 400


def run_extraction(
    extractor: Extractor, wrappers: Sequence[SiteWrapper] = (), store_wrappers: bool = True
) -> ExtractionResult:
    """With `store_wrappers`, a wrapper may be learned for the site's next pages although it adds no row to this one."""
    page, record_lists = extractor.page, extractor.find_record_lists()
    applicable = {
        wrapper.template: wrapper
        for wrapper in wrappers
        if wrapper.kind == extractor.kind and applies_to_page(wrapper, page)
    }
    outcomes = {wrapper: apply_stored_wrapper(wrapper, extractor, record_lists) for wrapper in applicable.values()}
    working_wrappers = [wrapper for wrapper, outcome in outcomes.items() if outcome.verdict.ok]
    covered_templates = [wrapper.template for wrapper in working_wrappers if wrapper.origin == "learned"]
    uncovered_lists = [each for each in record_lists if not any(map(each.matches_template, covered_templates))]
    host = page.host if store_wrappers else None
    new_wrappers = [outcome.successor for outcome in outcomes.values() if outcome.successor]
    prelearn = bool(host) and not working_wrappers
    for record_list, induced in _induce_wrappers(uncovered_lists, extractor, prelearn):
        extractor.add_rows(induced.output.accepted_rows, "learned")
        if host:
            source = _serialize_wrapper(induced, page)
            new_wrappers.append(SiteWrapper(host, record_list.template, source, kind=extractor.kind))
    verdicts = tuple(outcome.verdict for outcome in outcomes.values())
    return ExtractionResult(tuple(extractor.build_records()), tuple(new_wrappers), verdicts)


def _induce_wrappers(
    record_lists: Sequence[RecordList], extractor: Extractor, prelearn: bool
) -> Iterator[tuple[RecordList, InductionResult]]:
    """A wrapper for each list in which the patterns may have missed a row; with `prelearn`, also for the longest."""
    longest_first = sorted(record_lists, key=lambda each: len(each.spans), reverse=True)
    for rank, record_list in enumerate(longest_first[:MAX_LISTS_LEARNED_PER_PAGE]):
        is_prelearned = prelearn and rank == 0 and _is_worth_prelearning(extractor.page)
        if is_prelearned or extractor.has_unmatched_rows(record_list):
            induced = learn_list_wrapper(record_list, extractor)
            if induced:
                yield record_list, induced


def _is_worth_prelearning(page: Page) -> bool:
    """Learning time is proportional to the page's size, so a large page must show that its list continues."""
    is_small = next(islice(page.root.iter(), _MAX_SMALL_PAGE_ELEMENTS, None), None) is None
    return is_small or is_paginated(page.root, page.url)


def _serialize_wrapper(induced: InductionResult, page: Page) -> str:
    example = Example(page, induced.output.accepted_rows[:1], complete=False)
    profile = build_profile(induced.wrapper.program, [example], False)
    return dataclasses.replace(induced.wrapper, profile=profile).to_json()
