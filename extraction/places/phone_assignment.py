"""Decides which phone number of a page belongs to which address."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise

from ...knowledge.normalize import make_match_key
from ..page import Page
from ..page.elements import find_common_ancestor
from .contacts import compute_phone_distance, find_nearest_phone, get_wrapper_phone, select_first_of_group
from .keywords import classify_text
from .links import LinkTargets
from .mention import Mention
from .phones import PhoneMatch, find_phones, parse_phone
from .site_profile import SiteProfile

# Distances in characters.
_MAX_LIST_GAP = 400
_MAX_LEADING_DISTANCE = 160
_MAX_TRAILING_DISTANCE = 60
_MAX_ALTERNATIVE_DISTANCE = 200
_HEADER_LENGTH = 600
_SCANNED_EDGE_LENGTH = 10_000
_CONTEXT_LENGTH = 80

_MIN_HOTLINE_ADDRESSES = 3
_MAX_SITE_NUMBERS = 5
"""A page with more distinct numbers is a directory, in which only the header and the footer are the site's."""


def assign_phones(mentions: Sequence[Mention], page: Page) -> None:
    """Set the `phone` of each of `mentions`, which are in document order."""
    for mention in mentions:
        mention.phone = get_wrapper_phone(mention, page) or find_nearest_phone(mention, page.text, page)
    for run in _iter_undelimited_runs(mentions):
        _assign_leading_phones(run, page)
    for previous, mention in pairwise(mentions):
        if mention.phone is None and mention.block.element is None and not mention.in_sentence:
            _claim_enclosed_phone(previous, mention, page)
    _replace_hotlines(mentions, page)


def find_linked_phone(links: LinkTargets, country: str | None) -> PhoneMatch | None:
    """Return the number of the first `tel:` link, or else of the first WhatsApp link."""
    return next(_iter_linked_phones(links, country), None)


def find_site_phone(
    site: SiteProfile, country: str | None, excluded_keys: Container[str], *, requires_unique: bool
) -> PhoneMatch | None:
    """Return the site's main number: the one that the page repeats and links most, or else its first.

    `excluded_keys` has the `PhoneMatch.key` of each number that belongs to another place. With `requires_unique`,
    a page that has several numbers has no main number.
    """
    text = site.page.text
    printed = [phone for phone in _iter_page_phones(site.page, country) if phone.key not in excluded_keys]
    linked = [phone for phone in _iter_linked_phones(site.links, country) if phone.key not in excluded_keys]
    foreign_keys = {phone.key for phone in printed if _is_third_party_phone(phone, site)}
    is_directory = len({phone.key for phone in (*printed, *linked)}) > _MAX_SITE_NUMBERS
    scores: Counter[str] = Counter()
    for phone in printed:
        if phone.start < _HEADER_LENGTH or len(text) - phone.end < _HEADER_LENGTH or site.is_in_footer(phone.start):
            scores[phone.key] += 2
        elif not is_directory and (phone.is_labelled or text[phone.start - 1] == "\n"):
            scores[phone.key] += 1
    for key in dict.fromkeys(phone.key for phone in linked):
        if key in scores or not is_directory:
            scores[key] += 2
    candidates = [phone for phone in (*printed, *linked) if phone.key in scores and phone.key not in foreign_keys]
    best = max(candidates, key=lambda phone: (not phone.is_sideline, scores[phone.key]), default=None)
    if best is None or (
        requires_unique and any(phone.key != best.key and not phone.is_sideline for phone in candidates)
    ):
        return None
    same_numbers = [phone for phone in candidates if phone.key == best.key]
    e164 = next((phone.e164 for phone in same_numbers if phone.e164), None)
    return same_numbers[0]._replace(e164=e164)


def find_central_phone(site: SiteProfile, country: str | None, excluded_keys: Container[str]) -> PhoneMatch | None:
    """Return the number whose label says that it serves all branches."""
    text = site.page.text
    for phone in _iter_page_phones(site.page, country):
        if phone.key not in excluded_keys and "all_branches" in classify_text(_get_leading_text(phone, text)):
            return phone
    return None


def _iter_page_phones(page: Page, country: str | None) -> Iterator[PhoneMatch]:
    """The middle of a long page is its content, and is skipped."""
    length = len(page.text)
    if length <= 2 * _SCANNED_EDGE_LENGTH:
        yield from find_phones(page.text, 0, length, country, page)
    else:
        yield from find_phones(page.text, 0, page.text.rfind("\n", 0, _SCANNED_EDGE_LENGTH) + 1, country, page)
        yield from find_phones(
            page.text, page.text.find("\n", length - _SCANNED_EDGE_LENGTH) + 1, length, country, page
        )


def _iter_linked_phones(links: LinkTargets, country: str | None) -> Iterator[PhoneMatch]:
    """A link's text may show that its number is a fax or is struck out."""
    for value, link in links.iter_phone_links():
        phone, span = parse_phone(value, country), links.page.text_index.get_span(link)
        if phone is None:
            continue
        text = links.page.text
        shown = parse_phone(text[span.start : span.end], country) if span else None
        if span and shown and shown.key == phone.key:
            if printed := next(find_phones(text, span.start, span.end, country, links.page), None):
                yield printed._replace(e164=printed.e164 or phone.e164)
        elif not (span and "fax" in classify_text(text[span.start : span.end][:_CONTEXT_LENGTH])):
            yield phone._replace(is_sideline=not link.get("href", "").lower().startswith(("tel:", "callto:")))


def _get_leading_text(phone: PhoneMatch, text: str) -> str:
    """Return the line of `phone` up to the number, or the line above if the number starts its line."""
    return text[max(0, phone.start - _CONTEXT_LENGTH) : phone.start].rstrip("\n").rpartition("\n")[2]


def _is_third_party_phone(phone: PhoneMatch, site: SiteProfile) -> bool:
    """On a legal page, the heading of an authority or insurer stands some lines above its number."""
    text = site.page.text
    if "legal_page" in site.title_categories:
        lines = text[max(0, phone.start - _MAX_ALTERNATIVE_DISTANCE) : phone.start].split("\n")[-4:]
    else:
        lines = [_get_leading_text(phone, text)]
    return any(classify_text(line) & {"credit", "third_party"} for line in lines)


def _iter_undelimited_runs(mentions: Sequence[Mention]) -> Iterator[list[Mention]]:
    """Yield each sequence of at least two adjacent addresses that have no element of their own."""
    runs = [list(mentions[:1])]
    for previous, mention in pairwise(mentions):
        is_adjacent = mention.address.start - previous.address.end < _MAX_LIST_GAP
        if is_adjacent and previous.block.element is None and mention.block.element is None:
            runs[-1].append(mention)
        else:
            runs.append([mention])
    return (run for run in runs if len(run) > 1)


def _assign_leading_phones(run: Sequence[Mention], page: Page) -> None:
    """Phones precede their addresses if one precedes the first in the usual layout, and none follows the last."""
    first, last = run[0], run[-1]
    if last.phone and 0 <= last.phone.start - last.address.end < _MAX_TRAILING_DISTANCE:
        return
    if (first_phone := _find_leading_phone(first, page)) is None:
        return
    layout = _describe_layout(first, first_phone, page)
    leading_phones = {
        mention: phone
        for mention in run
        if (phone := _find_leading_phone(mention, page)) and _describe_layout(mention, phone, page) == layout
    }
    if 2 * len(leading_phones) <= len(run):
        return
    for mention in run:
        has_following_phone = mention.phone is not None and mention.phone.start >= mention.address.end
        if mention.method != "wrapper" and (mention in leading_phones or has_following_phone):
            mention.phone = leading_phones.get(mention)


def _claim_enclosed_phone(previous: Mention, mention: Mention, page: Page) -> None:
    """A number above an address is its own if one element holds both, but not `previous`, as a footer does."""
    index, enclosed_phones = page.text_index, []
    for phone in _find_preceding_phones(mention, page):
        span = index.get_span(find_common_ancestor(map(index.get_element_at, (phone.start, mention.address.start))))
        if span and span.start >= previous.address.end:
            enclosed_phones.append(phone)
    mention.phone = select_first_of_group(enclosed_phones)
    if previous.phone in enclosed_phones:
        previous.phone = None


def _find_leading_phone(mention: Mention, page: Page) -> PhoneMatch | None:
    return select_first_of_group(_find_preceding_phones(mention, page))


def _find_preceding_phones(mention: Mention, page: Page) -> list[PhoneMatch]:
    """Return the numbers shortly before the address, regardless of the limits of its block."""
    address = mention.address
    start = max(mention.block.previous_end, address.start - _MAX_LEADING_DISTANCE)
    return list(find_phones(page.text, start, address.start, address.country, page))


def _describe_layout(mention: Mention, phone: PhoneMatch, page: Page) -> tuple[str, str, int]:
    """Return the markup path and the label of `phone`, and the number of lines from it to the address."""
    text, index = page.text, page.text_index
    label = text[max(mention.block.previous_end, phone.start - _CONTEXT_LENGTH) : phone.start].rpartition("\n")[2]
    line_count = text.count("\n", phone.end, mention.address.start)
    return index.get_path(index.get_element_at(phone.start)), label.strip()[-4:], line_count


def _replace_hotlines(mentions: Sequence[Mention], page: Page) -> None:
    """Where several addresses share a number, prefer each address's own number."""
    mentions_by_number: dict[str, list[Mention]] = defaultdict(list)
    for mention in mentions:
        if mention.phone and mention.method != "wrapper":
            mentions_by_number[mention.phone.key].append(mention)
    for key, sharing in mentions_by_number.items():
        address_count = len({make_match_key(mention.address.street) for mention in sharing})
        if address_count < 2:
            continue
        own_phones = _find_own_phones(sharing, page, {key})
        if address_count >= _MIN_HOTLINE_ADDRESSES or len(own_phones) == len(sharing):
            for mention, phone in own_phones.items():
                mention.phone = phone


def _find_own_phones(mentions: Sequence[Mention], page: Page, shared_keys: set[str]) -> dict[Mention, PhoneMatch]:
    """Return the nearest number of each mention that no other street has. `shared_keys` grows by further hotlines."""
    while True:
        phones: dict[Mention, PhoneMatch] = {}
        streets_by_number: dict[str, set[str]] = defaultdict(set)
        for mention in mentions:
            phone = find_nearest_phone(mention, page.text, page, shared_keys)
            if phone is None or phone.is_sideline:
                continue
            if mention.block.element is not None or compute_phone_distance(mention, phone) < _MAX_ALTERNATIVE_DISTANCE:
                phones[mention] = phone
                streets_by_number[phone.key].add(make_match_key(mention.address.street))
        further_keys = {key for key, streets in streets_by_number.items() if 2 * len(streets) > max(2, len(mentions))}
        if not further_keys:
            return phones
        shared_keys |= further_keys
