"""Computes the `PageDetails` of a page, in the worker that has parsed it."""

from collections.abc import Sequence
from enum import Enum
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from ...extraction.addresses.finder import infer_page_country
from ...extraction.dedup.keys import is_front_page
from ...extraction.error_pages import is_error_page
from ...extraction.kinds.registry import get_kind
from ...extraction.page import Page
from ...extraction.places.keywords import classify_text
from ...extraction.places.page_contacts import find_page_contacts, find_row_links
from ...extraction.records import Record
from ...extraction.results import PageDetails
from ...search.links.keywords import find_best_group, get_group_rank, normalize_link_text
from ...search.urls import canonicalize_url


class _PageType(Enum):
    """The value ranks the contact details of the pages of one site."""

    HOURS = 0.9
    CONTACT = 0.8
    FRONT = 0.7
    ABOUT = 0.6
    OTHER = 0.5


def compute_page_details(page: Page, records: Sequence[Record], kind: str) -> PageDetails:
    """A page without a host has no details, as it belongs to no site."""
    if page.host is None:
        return PageDetails()
    if is_error_page(page, bool(records)):
        return PageDetails(is_error_page=True)
    if get_kind(kind).has_slots or page.is_json:
        return PageDetails()
    places = [record.place for record in records if record.place.role != "third_party"]
    page_type = _classify_page(page)
    is_site_page = page_type is not _PageType.OTHER
    if len(places) > 1:
        links = {key: url for key, link in find_row_links(page, places).items() if (url := canonicalize_url(link))}
        return PageDetails(is_site_page=is_site_page, row_links=links)
    if len(records) > len(places) or (places and not is_site_page):  # the details may be those of another business
        return PageDetails(is_site_page=is_site_page)
    own_place = places[0] if places else None
    country = own_place.country if own_place else infer_page_country(page)
    contacts = find_page_contacts(page, country, own_place, page_type in (_PageType.HOURS, _PageType.CONTACT))
    return PageDetails(contacts and replace(contacts, confidence=page_type.value), is_site_page)


def _classify_page(page: Page) -> _PageType:
    """Classify `page` by its URL or, at the top level of its site, by its heading.

    /pool/opening-hours is about the pool, so every parent directory must be a language or about the site too.
    """
    parts = urlsplit(page.url or "")
    if is_front_page(page.url) and not parts.query:
        return _PageType.FRONT
    segments = [segment for segment in unquote(parts.path).split("/") if len(segment) > 2 and segment != "pages"]
    types = [_classify_label(segment.rsplit(".", 1)[0]) for segment in segments if not segment.startswith("index.")]
    if _PageType.OTHER in types[:-1]:
        return _PageType.OTHER
    if types and types[-1] is not _PageType.OTHER:
        return types[-1]
    heading = next(page.root.iter("h1"), None) if len(types) < 2 else None
    return _PageType.OTHER if heading is None else _classify_label("".join(map(str, heading.itertext()))[:100])


def _classify_label(label: str) -> _PageType:
    words = normalize_link_text(label)
    group_name, rank = find_best_group(words)
    has_other_subject = rank < get_group_rank("about") and len(words.split()) > 1  # "pool hours"
    if "hours_label" in classify_text(label) | classify_text(words) and not has_other_subject:
        return _PageType.HOURS
    if group_name == "contact" and rank >= get_group_rank("about"):
        return _PageType.CONTACT
    return _PageType.ABOUT if rank >= get_group_rank("help") else _PageType.OTHER
