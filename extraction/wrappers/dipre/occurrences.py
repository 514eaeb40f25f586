"""Finds the occurrences of known records in a set of pages."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ....config.errors import UsageError
from ....knowledge.normalize import make_match_key
from ...page import Page
from ...page.elements import get_classes, get_tag_path
from ...page.tokens import TOKEN, mask_numbers
from ...records import Row
from ..dom.placing import RecordAlignment, align_records
from ..dom.value_search import ValueFinder
from ..example import get_slot_values, get_values
from ..template_similarity import compute_template_signature

type RecordKey = tuple[tuple[str, str], ...]


def make_value_key(filler: str | Sequence[str] | None) -> str:
    """Return the values of a slot without case, accents, whitespace and punctuation."""
    return "".join(map(make_match_key, get_values(filler)))


def make_record_key(row: Row) -> RecordKey:
    return tuple(sorted((slot, make_value_key(filler)) for slot, filler in row.items()))


class RecordOccurrence(NamedTuple):
    row: Row
    page_index: int
    context: Hashable
    """Brin's `order` and `middle`: the order of the values, and the markup that contains them."""


class PageIndex:
    """The pages, their template signatures, and an inverted index from words to page indexes."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self.pages = pages
        self.signatures = list(map(compute_template_signature, pages))
        self._pages_by_word: dict[str, set[int]] = defaultdict(set)
        for page_index, page in enumerate(pages):
            for word in _get_words(" ".join(page.text_index.node_texts)):
                self._pages_by_word[word].add(page_index)

    def find_pages(self, row: Row) -> set[int]:
        """Return the indexes of the pages that contain all words of `row`."""
        words = {word for _, value in get_slot_values(row) for word in _get_words(value)}
        postings = sorted((self._pages_by_word.get(word, set()) for word in words), key=len)
        return set.intersection(*postings) if postings else set()

    def find_occurrences(self, rows: Sequence[Row], page_index: int) -> Iterator[RecordOccurrence]:
        finder = ValueFinder(self.pages[page_index])
        for row in rows:
            try:
                [alignment] = align_records(finder, [row])
            except UsageError:  # the page has the words of `row`, but not its values
                continue
            if all(occurrence.fit for _, occurrence in alignment.occurrences):
                yield RecordOccurrence(row, page_index, (self.pages[page_index].host, _get_context(alignment)))


def _get_words(text: str) -> set[str]:
    return set(filter(str.isalnum, set(TOKEN.findall(text.casefold()))))


def _get_context(alignment: RecordAlignment) -> Hashable:
    locations = (
        (slot, get_tag_path(occurrence.element), *map(mask_numbers, get_classes(occurrence.element)[:1]))
        for slot, occurrence in alignment.occurrences_in_order
    )
    return get_tag_path(alignment.element), *dict.fromkeys(locations)
