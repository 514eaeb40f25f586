"""Recognises a redesigned page that shows one of the profile's records, whose values then need no search by score."""

from ...page import Page
from ...page.tokens import strip_whitespace
from ...records import Row
from ..dom.value_search import ValueFinder
from ..example import get_slot_values, get_values
from .candidates import CandidateFinder, ValueCandidate
from .profile import Profile

_MIN_KNOWN_TEXT_SHARE = 0.6
_MIN_KNOWN_VALUE_SHARE = 0.9
_COMPARED_LENGTH = 40  # of each value, since a redesign may split or shorten a long one


def find_known_record(page: Page, profile: Profile) -> Row | None:
    """Return the sample of `profile` most of whose text is on `page`."""
    text = page.text_index.compact_text

    def compute_share(record: Row) -> float:
        values = [strip_whitespace(value)[:_COMPARED_LENGTH] for _, value in get_slot_values(record)]
        return sum(len(value) for value in values if value in text) / max(sum(map(len, values)), 1)

    record = max(profile.samples, key=compute_share, default=None)
    return record if record and compute_share(record) >= _MIN_KNOWN_TEXT_SHARE else None


def restore_known_lists(row: Row, known_record: Row, finder: CandidateFinder) -> Row:
    """Replace each list of `row` that lacks most of the known values, if the page still has those."""
    value_finder, restored = ValueFinder(finder.page), dict(row)
    for slot, filler in known_record.items():
        if not isinstance(filler, list) or slot not in row:
            continue
        labelled_text = strip_whitespace("".join(get_values(row[slot])))
        if 2 * sum(strip_whitespace(value)[:_COMPARED_LENGTH] in labelled_text for value in filler) > len(filler):
            continue
        found = [value for value in filler if value_finder.find_in_text(value)]
        if len(filler) > 1 and len(found) >= _MIN_KNOWN_VALUE_SHARE * len(filler):
            restored[slot] = found
        elif len(filler) == 1 and (items := _find_items_of(filler[0], value_finder, finder)):
            restored[slot] = items
    return restored


def _find_items_of(value: str, value_finder: ValueFinder, finder: CandidateFinder) -> list[str]:
    """Return the items of the list into which the page has split the known `value`."""
    compact_value = strip_whitespace(value)
    for occurrence in value_finder.find_in_text(compact_value[:_COMPARED_LENGTH]):
        for element in occurrence.element.iterancestors():
            items = finder.split_list_items(ValueCandidate(finder.get_text(element), element))
            known_count = sum(strip_whitespace(item.text)[:_COMPARED_LENGTH] in compact_value for item in items)
            if len(items) > 1 and 2 * known_count > len(items):
                return [item.text for item in items]
    return []
