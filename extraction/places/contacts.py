"""The phone number, e-mail address and website near an address."""

from collections.abc import Container, Sequence

from ..page import Page
from .keywords import classify_text
from .links import LinkTargets, find_emails, find_website_in_text
from .mention import Mention
from .phones import PhoneMatch, find_phones

# Distances in characters.
_MAX_DISTANCE_AFTER = 320
_MAX_DISTANCE_BEFORE = 160
_MAX_ROW_DISTANCE = 1200
_MAX_ROW_PHONE_DISTANCE = 3000
_ADJACENT_DISTANCE = 60
_MAX_GROUP_GAP = 30
_MIN_PROSE_LENGTH = 150

_NUMBER_CHARACTERS = frozenset("0123456789+()-./ ")


def get_wrapper_phone(mention: Mention, page: Page) -> PhoneMatch | None:
    """Return the wrapper's `phone` slot, if it is a phone number."""
    if not (value := mention.wrapper_slots.get("phone")):
        return None
    address, text = mention.address, page.text
    search_start = max(mention.block.start, address.start - _MAX_ROW_DISTANCE)
    start = text.find(value, search_start, address.end + _MAX_ROW_DISTANCE)
    if start < 0:
        return next(find_phones(value, 0, len(value), address.country), None)
    end = start + len(value)
    while start and text[start - 1] in "+(":  # the wrapper may have learned these as delimiters
        start -= 1
    return next(find_phones(text, start, end, address.country, page), None)


def find_nearest_phone(
    mention: Mention, text: str, page: Page | None = None, excluded_keys: Container[str] = ()
) -> PhoneMatch | None:
    """Return the first number after the address in its block, unless one before it is much nearer.

    `page` is as for `find_phones`. A number whose `key` is in `excluded_keys` is skipped.
    """
    address = mention.address
    start, end = _compute_phone_range(mention, text)
    following = (
        phone for phone in find_phones(text, address.end, end, address.country, page) if phone.key not in excluded_keys
    )
    after = next(following, None)
    if after and after.is_sideline:
        after = next((phone for phone in following if not phone.is_sideline), after)
    distance = after.start - address.end if after else 0
    if after and distance < _ADJACENT_DISTANCE and not after.is_sideline:
        return after
    if after and distance > _MAX_DISTANCE_AFTER and "\n" not in text[after.start - _MIN_PROSE_LENGTH : after.start]:
        after = None  # a number in the description of a row may be an organiser's
    preceding = find_phones(text, start, address.start, address.country, page)
    before = select_first_of_group([phone for phone in preceding if phone.key not in excluded_keys])
    return min(filter(None, (after, before)), key=lambda phone: compute_phone_distance(mention, phone), default=None)


def compute_phone_distance(mention: Mention, phone: PhoneMatch) -> int:
    """Return the distance in characters, with penalties for a preceding number, a sideline and running text."""
    address = mention.address
    distance = (
        phone.start - address.end if phone.start >= address.end else _ADJACENT_DISTANCE + address.start - phone.end
    )
    if phone.is_sideline:
        distance += _MAX_DISTANCE_BEFORE
    if mention.in_sentence:
        distance += _ADJACENT_DISTANCE
    return distance


def is_enquiry_phone(mention: Mention, phone: PhoneMatch, text: str) -> bool:
    """Return whether `phone` stands in a sentence other than that of the address, outside a list."""
    line_prefix = text[max(0, phone.start - 80) : phone.start].rpartition("\n")[2]
    is_separate = not mention.address.start <= phone.start <= mention.address.end + len(line_prefix)
    return mention.block.row_count < 3 and is_separate and sum(map(str.islower, line_prefix.split())) > 3


def select_first_of_group(phones: Sequence[PhoneMatch]) -> PhoneMatch | None:
    """Return the main number of the last group of adjacent numbers in `phones`: its first that is not a sideline."""
    group_start = len(phones) - 1
    while group_start > 0 and phones[group_start].start - phones[group_start - 1].end < _MAX_GROUP_GAP:
        group_start -= 1
    return min(phones[group_start:], key=lambda phone: phone.is_sideline, default=None)


def _compute_phone_range(mention: Mention, text: str) -> tuple[int, int]:
    address, block = mention.address, mention.block
    if mention.in_sentence:
        start = address.start - len(mention.get_text_before(text, 80).rpartition("\n")[2])
        end = min(block.end, address.end + 120)
    elif block.element is not None:
        start = max(block.start, address.start - _MAX_ROW_DISTANCE)
        end = min(block.end, address.end + _MAX_ROW_PHONE_DISTANCE)
    else:
        start = max(block.start, address.start - _MAX_DISTANCE_BEFORE)
        end = min(block.end, address.end + _MAX_DISTANCE_AFTER)
    following_text = mention.get_text_after(text, _ADJACENT_DISTANCE)
    if "dial_in" in classify_text(following_text):
        return start, address.end + len(following_text.partition(". ")[0].partition("\n")[0])
    while start > block.start and text[start - 1] in _NUMBER_CHARACTERS:  # a range must not cut a number
        start -= 1
    while end < block.end and text[end] in _NUMBER_CHARACTERS:
        end += 1
    return start, end


def find_email(mentions: Sequence[Mention], text: str, links: LinkTargets | None) -> str | None:
    """Return the e-mail address that is printed beside the address, or else the only one in `links`."""
    for mention in mentions:
        if mention.block.element is not None:
            distance = _MAX_ROW_DISTANCE
        else:
            distance = 100 if mention.in_sentence else _MAX_DISTANCE_AFTER
        if following := find_emails(mention.get_text_after(text, distance)):
            return following[0]
        if preceding := find_emails(mention.get_text_before(text, distance // 3)):
            return preceding[-1]
    values = links.get_scheme_values("mailto:") if links else ()
    linked = {email.lower(): email for value in values for email in find_emails(value)}
    return linked.popitem()[1] if len(linked) == 1 else None


def find_website(mentions: Sequence[Mention], text: str, row_links: LinkTargets | None) -> str | None:
    for mention in mentions:
        if url := find_website_in_text(mention.get_text_after(text, 200)):
            return url
    return next(row_links.iter_external_urls(), None) if row_links else None
