"""One of a site's stored wrappers on a page: check it, apply it, and update or repair a user's wrapper."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec.structs import replace

from ...config.errors import MiaError
from ..page import Page
from ..results import SITE_WIDE_PATTERN, SiteVerdict, SiteWrapper, to_place_slot
from ..wrappers.maintenance.profile import get_url_section
from ..wrappers.maintenance.verifier import Verdict
from ..wrappers.wrapper import Wrapper
from .base import Extractor
from .induction import SupervisedOutput, covers_list, supervise_rows
from .record_lists import RecordList, select_template_elements

MAX_PROFILE_PAGES = 10
"""Further pages hardly change a profile."""

_load_wrapper = lru_cache(maxsize=64)(Wrapper.from_json)


class WrapperOutcome(NamedTuple):
    verdict: SiteVerdict
    successor: SiteWrapper | None = None


def applies_to_page(stored: SiteWrapper, page: Page) -> bool:
    if page.host not in (None, stored.host):
        return False
    if stored.origin == "learned":
        return bool(select_template_elements(stored.template, page.root))
    url = page.url or ""
    without_scheme = url.partition("://")[2]
    path = without_scheme[len(urlsplit(url).netloc) :] or "/" if page.host else url
    return any(fnmatchcase(form, stored.template) for form in (url, without_scheme, path))


def apply_stored_wrapper(
    stored: SiteWrapper, extractor: Extractor, record_lists: Sequence[RecordList]
) -> WrapperOutcome:
    """A failing wrapper adds no rows to `extractor`. A learned one is not repaired, since it is learned again."""
    try:
        wrapper = _load_wrapper(stored.source)
        verdict = wrapper.check(extractor.page)
    except MiaError as error:
        return WrapperOutcome(SiteVerdict(stored.template, False, (str(error),)))
    output, by_user = _supervise_verdict(verdict, extractor), stored.origin == "user"
    if not (reasons := _get_failure_reasons(stored, verdict, output, record_lists)):
        extractor.add_rows(output.accepted_rows, "wrapper", by_user)
        has_few_samples = by_user and verdict.rows and wrapper.profile.page_count < MAX_PROFILE_PAGES
        successor = _make_successor(stored, wrapper.sharpened([extractor.page])) if has_few_samples else None
        return WrapperOutcome(SiteVerdict(stored.template, True), successor)
    sections = wrapper.profile.url_sections
    is_other_section = bool(sections) and get_url_section(extractor.page) not in sections
    has_no_list = not verdict.rows and not (wrapper.profile.is_list and record_lists)
    may_be_elsewhere = stored.template == SITE_WIDE_PATTERN and (is_other_section or has_no_list)
    if by_user and extractor.page.host:
        reasons = (*reasons[:-1], f"{reasons[-1]} (on {extractor.page.url})")
    repaired = _repair_wrapper(wrapper, extractor) if by_user and not verdict.ok and not may_be_elsewhere else None
    failure = SiteVerdict(stored.template, False, reasons, maybe_elsewhere=may_be_elsewhere, repaired=bool(repaired))
    return WrapperOutcome(failure, _make_successor(stored, repaired) if repaired else None)


def _supervise_verdict(verdict: Verdict, extractor: Extractor) -> SupervisedOutput:
    return supervise_rows([{to_place_slot(slot): row[slot] for slot in row} for row in verdict.rows], extractor)


def _get_failure_reasons(
    stored: SiteWrapper, verdict: Verdict, output: SupervisedOutput, record_lists: Sequence[RecordList]
) -> tuple[str, ...]:
    if not output.extracted_count:
        return verdict.reasons
    if not output.ok:
        rejected_count = output.extracted_count - len(output.accepted_rows)
        return (f"the knowledge base rejects {rejected_count} of its {output.extracted_count} rows",)
    if stored.origin == "user" or verdict.spoiled:
        return verdict.reasons
    if any(
        record_list.matches_template(stored.template) and not covers_list(output, record_list)
        for record_list in record_lists
    ):
        return (f"it found {len(output.accepted_rows)} rows, where the patterns find more",)
    return ()


def _repair_wrapper(wrapper: Wrapper, extractor: Extractor) -> Wrapper | None:
    """No user reviews this repair, so the knowledge base must accept its rows before they are added to `extractor`."""
    try:
        repaired = wrapper.repair([extractor.page])
    except MiaError:
        return None
    verdict = repaired.check(extractor.page)
    output = _supervise_verdict(verdict, extractor)
    if not (verdict.ok and output.ok):
        return None
    extractor.add_rows(output.accepted_rows, "wrapper", by_user=True)
    return repaired


def _make_successor(stored: SiteWrapper, wrapper: Wrapper) -> SiteWrapper:
    return replace(stored, source=wrapper.to_json(), follows=stored.checksum)
