"""What joins a page to a place on another page: contact details without an address, and the links of list rows."""

from collections import Counter
from collections.abc import Sequence

from ..dedup.keys import is_front_page
from ..hours.osm_syntax import PERMANENT_CLOSURE_RULE, add_closures
from ..page import Page, get_site_host
from ..page.parser import Element
from ..records import Place
from ..results import format_row_key
from .closures import find_page_closures
from .links import find_emails
from .opening_hours import PlaceHours, select_page_hours
from .phones import find_phones
from .site_profile import SiteProfile

_MAX_SEARCH_LENGTH = 4000
"""In characters from the first heading. The rest of a long page is about other things."""
_MAX_ROW_LINKS = 4


def find_page_contacts(page: Page, country: str | None, own_place: Place | None, is_contact_page: bool) -> Place | None:
    """Return the phone, e-mail address and opening hours of `page` that `own_place`, its only record, lacks.

    Of several different values, the first is taken only if `is_contact_page`.
    """
    own_place = own_place or Place()
    start = _find_content_start(page)
    text = page.text[start : start + _MAX_SEARCH_LENGTH]
    phone = email = None
    hours = PlaceHours()
    if not own_place.phone:
        # Reading the labels in the markup costs a walk of the tree, which is too slow for every page of a crawl.
        phones = find_phones(page.text, start, start + len(text), country, page if is_contact_page else None)
        phone = _select_value({phone.key: phone for phone in phones if not phone.is_sideline}, is_contact_page)
    if not own_place.email:
        email = _select_value({email.lower(): email for email in find_emails(text)}, is_contact_page)
    if not own_place.opening_hours:
        hours = select_page_hours(page, start, start + len(text), country, is_contact_page)
    if own_place == Place():  # a record has its closures already
        hours = hours._replace(value=add_closures(hours.value, _find_site_closures(page, country, is_contact_page)))
    if not (phone or email or hours.value):
        return None
    return Place(
        phone=phone.printed if phone else None,
        phone_e164=phone.e164 if phone else None,
        email=email,
        opening_hours=hours.value,
        opening_hours_text=hours.text,
    )


def find_row_links(page: Page, places: Sequence[Place]) -> dict[str, str]:
    """Return the URL of each row's own page on the same site, by `format_row_key`. `places` are in page order.

    A row is the largest element that contains one street. Its own page is its first link that no other row has.
    """
    elements = _locate_streets(page, places)
    street_counts = Counter(
        ancestor for element in elements.values() for ancestor in (element, *element.iterancestors())
    )
    urls_by_key: dict[str, list[str]] = {}
    for key, row in elements.items():
        while (parent := row.getparent()) is not None and street_counts[parent] == 1:
            row = parent
        if street_counts[row] == 1 and row.getparent() is not None:
            links = (link.get("href", "").partition("#")[0] for link in row.iter("a"))
            urls = map(page.resolve_url, dict.fromkeys(filter(None, links)))
            urls_by_key[key] = [url for url in urls if get_site_host(url) == page.host and url != page.url]
    url_counts = Counter(url for urls in urls_by_key.values() for url in urls)
    own_urls = {key: [url for url in urls if url_counts[url] == 1] for key, urls in urls_by_key.items()}
    return {key: urls[0] for key, urls in own_urls.items() if 0 < len(urls) <= _MAX_ROW_LINKS}


def _find_site_closures(page: Page, country: str | None, is_contact_page: bool) -> list[str]:
    """Only the front page may declare the whole business closed. Another page may be a branch's, or old news."""
    if is_front_page(page.url):
        return find_page_closures(page, country, [SiteProfile(page).name])
    rules = find_page_closures(page, country, []) if is_contact_page else []
    return [rule for rule in rules if PERMANENT_CLOSURE_RULE not in rule]


def _locate_streets(page: Page, places: Sequence[Place]) -> dict[str, Element]:
    elements: dict[str, Element] = {}
    offset = 0
    for place in places:
        if place.street and (start := page.text.find(place.street, offset)) >= 0:
            elements[format_row_key(place)] = page.text_index.get_element_at(start)
            offset = start + len(place.street)
    return elements


def _find_content_start(page: Page) -> int:
    """Return the offset of the first heading on a long page, where the menus before it would fill the search range."""
    heading = next(page.root.iter("h1"), None) if len(page.text) > _MAX_SEARCH_LENGTH else None
    first_text = "" if heading is None else next(filter(None, map(str.strip, map(str, heading.itertext()))), "")
    return max(0, page.text.find(f"\n{' '.join(first_text.split())}")) if first_text else 0  # avoids `text_index`


def _select_value[T](values: dict[str, T], may_take_first: bool) -> T | None:
    return next(iter(values.values()), None) if may_take_first or len(values) == 1 else None
