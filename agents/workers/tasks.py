"""The functions that worker processes run. Each decodes and parses its page at most once."""

from msgspec.structs import replace

from ...extraction.addresses.finder import has_address_line
from ...extraction.classifier.model import holds_address
from ...extraction.diagnostics import diagnose_empty_page
from ...extraction.engine import read_page
from ...extraction.geocoding import geocode_records
from ...extraction.kinds.registry import PLACE
from ...extraction.page import Page
from ...extraction.results import ExtractionResult
from ...extraction.structured.places import has_structured_places
from ...search.finds import Document
from ...search.page_scan import PageScan, ScanOptions, scan_page
from ..jobs import Classified, Classify, ExtractPage, PagePayload, Scanned, ScanPage
from ..protocol import Extracted
from .page_details import compute_page_details


def warm_up_worker() -> None:
    """Extract a small list, so that the first real page does not wait for rules, word lists and the gazetteer."""
    row = "<li><b>{0} Books</b><p>12 {0} Street, Springfield, IL 62701<p>Phone (217) 555-0100<p>Mon-Fri 9am-5pm"
    html = "<ul>" + "".join(map(row.format, ("Elm", "Oak", "Ash")))
    payload = PagePayload(Document("https://example.org/", html.encode()))
    run_extraction_task(ExtractPage(payload, (), PLACE.name, classify=True))


def run_classifier_task(job: Classify) -> Classified:
    """Classify `job.page`. Only a rejected page is scanned here: the extraction agent parses an accepted one."""
    page = job.page.document.to_page()
    if _may_contain_place(page):
        return Classified(None)
    details = compute_page_details(page, (), PLACE.name)
    return Classified(diagnose_empty_page(page), _scan_if_requested(page, job.scan_options), details)


def run_extraction_task(job: ExtractPage) -> Extracted:
    page = job.page.document.to_page()
    scan = _scan_if_requested(page, job.scan_options)
    if job.classify and not _may_contain_place(page):
        result = ExtractionResult(why_empty=diagnose_empty_page(page))
    else:
        result = read_page(page, job.wrappers, job.kind)
    records = geocode_records(result.records)
    return Extracted(replace(result, records=records, details=compute_page_details(page, records, job.kind)), scan)


def run_scan_task(job: ScanPage) -> Scanned:
    return Scanned(scan_page(job.page.document.to_page(), job.scan_options))


def _may_contain_place(page: Page) -> bool:
    return has_structured_places(page) or holds_address(page) or has_address_line(page)


def _scan_if_requested(page: Page, options: ScanOptions | None) -> PageScan | None:
    return None if options is None else scan_page(page, options)
