"""Gives each mention of an address its name, the limits of its block and its phone."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ..page.text_index import TextIndex
from .contacts import find_nearest_phone
from .keywords import classify_text
from .mention import Mention
from .names.ranker import assign_names
from .names.shapes import is_name
from .phone_assignment import assign_phones
from .site_profile import SiteProfile

# Lengths in characters.
_MAX_PHONE_PARAGRAPH_LENGTH = 160
_MAX_ADJACENT_GAP = 400
_MAX_ROW_LENGTH = 1200

_MAX_OCCURRENCES = 3


def drop_repeated_mentions(mentions: Sequence[Mention], text: str) -> list[Mention]:
    """Keep the first three mentions of an address in a list, which may repeat a venue for each of a hundred events.

    A later mention is kept if it has a new phone number, as another tenant of the building would.
    """
    occurrence_counts: Counter[tuple[object, ...]] = Counter()
    printed_phones: set[str] = set()
    kept_mentions = []
    for mention in mentions:
        address = mention.address
        key = (address.street, address.unit, address.po_box, address.postcode, address.city, mention.block.list_path)
        occurrence_counts[key] += 1
        if occurrence_counts[key] > _MAX_OCCURRENCES and not mention.wrapper_slots:
            phone = find_nearest_phone(mention, text)
            if phone is None or phone.printed in printed_phones:
                continue
            printed_phones.add(phone.printed)
        kept_mentions.append(mention)
    return kept_mentions


def annotate_mentions(mentions: Sequence[Mention], site: SiteProfile, layout: TextIndex | None) -> None:
    text = site.page.text
    assign_names(mentions, site, layout)
    for mention in mentions:
        if layout and mention.block.row_count > 2 and mention.block.element is None:
            _restrict_to_heading(mention, text, layout)
    for previous, following in pairwise(mentions):
        _split_shared_text(previous, following, text)
        _extend_to_phone_paragraph(previous, following.block.start, text)
    assign_phones(mentions, site.page)


def _extend_to_phone_paragraph(mention: Mention, max_end: int, text: str) -> None:
    """Where the rows are paragraphs, the phone may be in a separate paragraph that is part of no row."""
    block = mention.block
    if block.element is not None and block.element.tag == "p" and block.end + 1 < max_end:
        line = text[block.end + 1 : block.end + 20].partition("\n")[0]
        if "phone" in classify_text(line):
            block.end = min(max_end, block.end + _MAX_PHONE_PARAGRAPH_LENGTH)


def _restrict_to_heading(mention: Mention, text: str, layout: TextIndex) -> None:
    """A row without an element extends from its name to the next name, even if that row's address was not found."""
    name, address, block = mention.name, mention.address, mention.block
    if name is None:
        return
    name_path, address_path = (layout.get_path(layout.get_element_at(start)) for start in (name.start, address.start))
    if name_path == address_path:
        return
    block.start = min(name.start, address.start)
    for run in layout.find_runs_with_same_path(name.start, address.end, min(block.end, address.end + _MAX_ROW_LENGTH)):
        if text[run.end - 1] != ":" and is_name(text[run.start : run.end]):
            block.end = run.start
            return


def _split_shared_text(previous: Mention, following: Mention, text: str) -> None:
    """The text between two adjacent addresses belongs to `previous`, up to the name or the line of `following`."""
    is_adjacent = following.address.start - previous.address.end < _MAX_ADJACENT_GAP
    name = following.name
    if name and name.start < following.address.start and (is_adjacent or following.block.list_path):
        boundary = max(name.start, previous.address.end)
        previous.block.end = min(previous.block.end, boundary)
    elif is_adjacent:
        line_start = text.rfind("\n", previous.address.end, following.address.start) + 1
        boundary = line_start or following.address.start
    else:
        return
    if previous.block.end > following.block.start:
        following.block.start = max(following.block.start, boundary)
