"""Extracts the places of one page."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from ..addresses.columns import transpose_address_grids
from ..addresses.finder import Address, find_addresses, parse_address
from ..meta.base import Supervision, WrapperClass
from ..meta.record_lists import MIN_LIST_ROWS, RecordList, group_record_lists
from ..page import Page
from ..page.segmentation import Segment, segment_matches
from ..page.text import Span
from ..page.text_index import TextIndex
from ..records import Method, Record, Row
from ..structured.places import structured_places
from .annotation import annotate_mentions, drop_repeated_mentions
from .builder import PlaceBuilder
from .closures import complete_structured_record, drop_closed_records
from .context import ContextBuilder
from .mention import Mention
from .site_profile import SiteProfile
from .structured_data import add_structured_records
from .wrapper_rows import (
    PLACE_SLOTS,
    RowLocator,
    build_example_row,
    flatten_row,
    has_valid_names,
    is_label_address,
    parse_row_address,
)

_MAX_ROW_GAP = 1000  # characters between two addresses that may be rows of one list
_MAX_REPRINT_GAP = 25
_MAX_PO_BOX_GAP = 40
_SENTENCE_LEAD_LENGTH = 70
_EXAMPLE_COUNT = 4


class _AddressMatch(NamedTuple):
    address: Address
    method: Method
    wrapper_slots: Row


class _AlignedRow(NamedTuple):
    slots: dict[str, str]
    span: Span
    """That of its address; empty if it is not in the page's text."""
    match_index: int | None
    """The index of the `_AddressMatch` that overlaps `span`."""


class PlaceExtractor:
    kind = "place"

    def __init__(self, page: Page, contexts: bool = True) -> None:
        """Without `contexts`, the records lack the words by which topics are matched."""
        self.page = page
        self.site = SiteProfile(page)
        self.addresses = page.get_derived(find_addresses)
        self._contexts = contexts
        self._matches = [_AddressMatch(address, "pattern", {}) for address in _drop_adjacent_po_boxes(self.addresses)]
        self._occurrences: list[Mention] = []
        self._mentions: list[Mention] | None = None
        countries = Counter(address.country for address in self.addresses if address.country)
        self._country = max(countries, key=countries.__getitem__, default=page.country)

    @property
    def layout(self) -> TextIndex | None:
        """The page's text index, but only where there are many addresses or two are near each other."""
        gaps = [right.address.start - left.address.end for left, right in pairwise(self._matches)]
        street_count = len({match.address.street for match in self._matches})
        return self.page.text_index if street_count > 3 or any(gap < _MAX_ROW_GAP for gap in gaps) else None

    @property
    def mentions(self) -> list[Mention]:
        """`build_mentions`, with their names and phones."""
        if self._mentions is None:
            self._mentions = self.build_mentions()
            annotate_mentions(self._mentions, self.site, self.layout)
        return self._mentions

    def build_mentions(self) -> list[Mention]:
        """The occurrences of addresses with their segments, without those that only repeat others."""
        text, spans = self.page.text, [_get_span(match.address) for match in self._matches]
        regions = self.page.regions.find_regions(_select_anchors(self._matches)) if self.layout else []
        segments = segment_matches(spans, self.page.text_index, regions)
        self._occurrences = [
            Mention(address, method, segment, wrapper_slots, _is_in_sentence(text, address, segment))
            for (address, method, wrapper_slots), segment in zip(self._matches, segments, strict=True)
        ]
        return drop_repeated_mentions(self._occurrences, text)

    def find_record_lists(self) -> list[RecordList]:
        """One hall that is printed under each of its events is no list of places."""
        rows = [each for each in self.mentions if each.block.row_count >= MIN_LIST_ROWS and not each.in_sentence]
        if len({row.address.street for row in rows}) < MIN_LIST_ROWS:
            return []
        spans, segments = [_get_span(row.address) for row in rows], [row.block for row in rows]
        return group_record_lists(spans, segments, self.page.text_index)

    def derive_meta_examples(
        self, record_list: RecordList, wrapper_class: WrapperClass, whole: bool = True
    ) -> list[Row]:
        """Rows of the usual shape from several towns and all along the list, and one without a phone."""
        members = [mention for mention in self.mentions if mention.block.list_path == record_list.path]
        confident = [mention for mention in members if mention.address.sure]
        confident = confident or [mention for mention in members if mention.address.confidence >= 0.9]
        rows = {mention: build_example_row(mention, self.page.text, wrapper_class, whole) for mention in confident}
        shape_counts = Counter(map(tuple, rows.values()))
        usual_shape = max(shape_counts, key=lambda slots: shape_counts[slots] * len(slots), default=())
        usual = [mention for mention in confident if tuple(rows[mention]) == usual_shape]
        from_other_towns = list({mention.address.city: mention for mention in usual}.values())[:2]
        without_phone = [mention for mention in confident if (*rows[mention], "phone") == usual_shape][:1]
        sample = usual[:: max(1, len(usual) // _EXAMPLE_COUNT)][:_EXAMPLE_COUNT]
        selected = {*from_other_towns, *without_phone, *sample}
        return [rows[mention] for mention in confident if mention in selected]

    def filter_valid_rows(self, rows: Sequence[Row], supervision: Supervision) -> list[Row]:
        text, is_weak = self.page.text, supervision == "weak"
        return [
            row
            for row, (slots, span, match_index) in zip(rows, self._align_rows(rows), strict=True)
            if match_index is not None or parse_row_address(slots, text, span, self._country, is_weak)
        ]

    def has_unmatched_rows(self, record_list: RecordList) -> bool:
        streets = {mention.address.street for mention in self.mentions}
        texts = set(record_list.iter_unmatched_texts(self.page, [mention.own_span for mention in self._occurrences]))
        addresses = (parse_address(text, self._country, weak=True) for text in texts)
        return any(address and address.street not in streets and not is_label_address(address) for address in addresses)

    def add_rows(self, rows: Sequence[Row], method: Method, by_user: bool = False) -> None:
        """Where an address was found without the wrapper too, its parts stand, unless the wrapper is a user's."""
        matches = dict(enumerate(self._matches))
        trusted_slots = PLACE_SLOTS if by_user else {"phone"}
        if has_valid_names(rows) and "legal_page" not in self.site.title_categories:  # whose parties differ in markup
            trusted_slots |= {"name"}
        for slots, span, match_index in self._align_rows(rows):
            wrapper_slots = {slot: value for slot, value in slots.items() if slot in trusted_slots}
            parsed = None
            if by_user or match_index is None:
                parsed = parse_row_address(slots, self.page.text, span, self._country, weak=True)
            if match_index is not None:
                address, earlier_method, earlier_slots = matches[match_index]
                if parsed:
                    address = replace(parsed, start=address.start, end=address.end, confidence=address.confidence)
                new_method = method if method == "wrapper" else earlier_method
                matches[match_index] = _AddressMatch(address, new_method, wrapper_slots | earlier_slots)
            elif parsed:
                matches[len(matches)] = _AddressMatch(parsed, method, wrapper_slots)
        self._matches, self._mentions = sorted(matches.values(), key=lambda match: match.address.start), None

    def _align_rows(self, rows: Sequence[Row]) -> Iterator[_AlignedRow]:
        locator, ends = RowLocator(self.page.text), [match.address.end for match in self._matches]
        for slots in map(flatten_row, rows):
            span = locator.find_span(slots) or Span(0, 0)
            index = bisect_left(ends, span.start + 1)
            overlaps = index < len(ends) and self._matches[index].address.start < span.end
            yield _AlignedRow(slots, span, index if overlaps else None)

    def build_records(self) -> list[Record]:
        if all(match.method != "wrapper" for match in self._matches):
            transposed_page = transpose_address_grids(self.page, self.addresses)
            if transposed_page:
                return PlaceExtractor(transposed_page, self._contexts).build_records()
        printed_records, structured_records = [], structured_places(self.page)
        if self._matches and self.mentions:
            contexts = ContextBuilder(self.site, self.layout, self._occurrences) if self._contexts else None
            builder = PlaceBuilder(self.mentions, self.site)
            printed_records = builder.build_records(contexts)
            structured_records = drop_closed_records(structured_records, builder.closed_places)
        elif len(structured_records) == 1:
            structured_records = complete_structured_record(structured_records[0], self.site)
        return add_structured_records(printed_records, structured_records)


def _select_anchors(matches: Sequence[_AddressMatch]) -> list[Span]:
    """One span for each record. A card may print its address several times, once for each screen size."""
    addresses = [match.address for match in matches]
    return [
        _get_span(address)
        for previous, address in zip([None, *addresses], addresses, strict=False)
        if not (previous and previous.street == address.street and address.start - previous.end < _MAX_REPRINT_GAP)
    ]


def _get_span(address: Address) -> Span:
    return Span(address.start, address.end)


def _is_in_sentence(text: str, address: Address, segment: Segment) -> bool:
    leading_text = text[max(segment.start, address.start - _SENTENCE_LEAD_LENGTH) : address.start].rpartition("\n")[2]
    return sum(map(str.islower, leading_text.split()[1:])) >= 3


def _drop_adjacent_po_boxes(addresses: list[Address]) -> list[Address]:
    """A PO box right after a street address is that place's postal address, and no place of its own."""
    return [
        address
        for previous, address in zip([None, *addresses], addresses, strict=False)
        if address.street or not (previous and previous.street and address.start - previous.end < _MAX_PO_BOX_GAP)
    ]
