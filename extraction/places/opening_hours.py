"""Selects a place's opening hours from the statements of hours on its page."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ...knowledge.normalize import split_match_words
from ..hours.finder import HoursSpan, join_lines, normalize_hours
from ..hours.osm_syntax import repair_hours
from ..hours.page_hours import find_page_hours, get_language_hints
from ..page import Page
from .clusters import MentionCluster
from .keywords import classify_word
from .mention import Mention

# Distances in characters.
_MAX_DISTANCE = 320
_MAX_ROW_DISTANCE = 1200
_SEARCH_RADIUS = 1500
_MAX_HEADING_LENGTH = 60
MAX_SHORT_PAGE_LENGTH = 12_000
"""The middle of a longer page is about other things."""

_MAX_NAMED_PLACES = 5


class PlaceHours(NamedTuple):
    """The fields `opening_hours` and `opening_hours_text`."""

    value: str | None = None
    text: str | None = None

    @classmethod
    def from_span(cls, span: HoursSpan | None) -> PlaceHours:
        return cls(span.value if span.understood else None, span.text) if span else cls()


def parse_slot_hours(slot_text: str | None) -> PlaceHours | None:
    """Parse what a wrapper extracted as `opening_hours`. Return None if it has no time."""
    value = normalize_hours(slot_text) if slot_text else None
    return PlaceHours(repair_hours(value), join_lines(slot_text or "")) if value else None


def select_page_hours(page: Page, start: int, end: int, country: str | None, may_choose: bool) -> PlaceHours:
    """Return the hours in `page.text[start:end]`, for a page without an address.

    Of statements that differ, one is selected only if `may_choose`.
    """
    spans = find_page_hours(page, start, end, get_language_hints(page, country))
    values = {span.value for span in spans if span.subject == "place" and span.understood}
    return PlaceHours.from_span(select_hours(spans) if may_choose or len(values) == 1 else None)


def select_hours(spans: Sequence[HoursSpan], offsets: Sequence[int] = ()) -> HoursSpan | None:
    """Return the best statement of one place's own hours.

    A statement under a heading has priority, then the one that names most days, as a header often has a summary.
    Of equal ones, the nearest to any of `offsets`, the place's addresses, wins, or else the first.
    """
    own_spans = [span for span in spans if span.subject == "place"]
    regular_spans = [span for span in own_spans if not span.is_conditional or span.has_heading] or own_spans

    def rank_span(span: HoursSpan) -> tuple[bool, int, bool, int]:
        distance = min((max(span.start - offset, offset - span.end) for offset in offsets), default=0)
        return span.has_heading and bool(span.days), len(span.days), span.understood, -distance

    best = max(regular_spans, key=rank_span, default=None)
    if best is None:
        return None
    # A list without a heading may complete a summary that has one.
    fuller = [span for span in regular_spans if span.understood and _extends(span, best)]
    return max(fuller, key=rank_span, default=best)


def _extends(span: HoursSpan, other: HoursSpan) -> bool:
    if not other.understood:
        return span.has_heading and span.open_days >= other.days - other.closed_days and not other.is_conditional
    return span.open_days > other.open_days and span.open_days.isdisjoint(other.closed_days)


class HoursSelector:
    """Selects the hours of each place on one page."""

    def __init__(self, page: Page, clusters: Sequence[MentionCluster], site_clusters: Sequence[MentionCluster]) -> None:
        """`site_clusters` are the site's own locations. They share the hours that the page states once."""
        self._page, self._clusters, self._site_clusters = page, clusters, site_clusters
        self._spans_by_ranges: dict[tuple[tuple[int, int], ...], list[HoursSpan]] = {}

    def select_place_hours(self, cluster: MentionCluster, is_main_place: bool) -> PlaceHours:
        if cluster.role == "third_party":
            return PlaceHours()
        if is_main_place:
            return PlaceHours.from_span(self._find_page_span(cluster))
        if cluster in self._named_spans:
            return PlaceHours.from_span(self._named_spans[cluster])
        span = self._own_spans[cluster]
        if cluster in self._site_clusters and self._shared_span:
            span = self._shared_span
        elif span is None and self._is_only_location(cluster):
            span = self._find_page_span(cluster)
            span = span if span and span.has_heading else None
        is_of_another_place = span and any(span.start == named.start for named in self._named_spans.values())
        return PlaceHours.from_span(None if is_of_another_place else span)

    def _is_only_location(self, cluster: MentionCluster) -> bool:
        return cluster.role == "location" and self._location_count == 1

    @cached_property
    def _location_count(self) -> int:
        return sum(cluster.role == "location" for cluster in self._clusters)

    @cached_property
    def _own_spans(self) -> dict[MentionCluster, HoursSpan | None]:
        return {
            cluster: None if cluster.role == "third_party" else self._find_own_span(cluster.mentions)
            for cluster in self._clusters
        }

    @cached_property
    def _named_spans(self) -> dict[MentionCluster, HoursSpan]:
        """The statements whose heading names one of a few places by a word that no other has: "Hibbing store hours"."""
        locations = [cluster for cluster in self._clusters if cluster.role == "location"]
        if not 1 < len(locations) <= _MAX_NAMED_PLACES:
            return {}
        words = {cluster: _list_identifying_words(cluster) for cluster in locations}
        word_counts = Counter(word for own_words in words.values() for word in own_words)
        spans = defaultdict(list)
        for span in self._find_page_spans([cluster.mentions[0] for cluster in locations]):
            heading = self._get_heading(span)
            heading_words = {word for word in split_match_words(heading) if word_counts[word] == 1}
            named = [cluster for cluster in locations if heading_words & words[cluster]]
            if len(named) == 1 and span.has_heading and not any(map(str.isdigit, heading)):
                spans[named[0]].append(span)
        return {cluster: best for cluster in spans if (best := select_hours(spans[cluster]))}

    @cached_property
    def _shared_span(self) -> HoursSpan | None:
        """The hours for all locations of the site, if no place has hours of its own and the page states one value."""
        if own_spans := list(filter(None, self._own_spans.values())):
            return own_spans[0] if len(own_spans) == 1 and self._follows_all_addresses(own_spans[0]) else None
        mentions = [cluster.mentions[0] for cluster in (self._site_clusters[0], self._site_clusters[-1])]
        spans = self._find_page_spans(mentions)
        best = select_hours(spans)
        headed_values = {span.value for span in spans if span.subject == "place" and span.has_heading}
        is_disputed = len(headed_values or {span.value for span in spans if span.subject == "place"}) > 1
        return None if is_disputed and len(self._site_clusters) > 1 else best

    def _follows_all_addresses(self, span: HoursSpan) -> bool:
        """Whether `span` has its own heading, outside any row, directly after the addresses of all locations."""
        blocks = (mention.block for cluster in self._site_clusters for mention in cluster.mentions)
        is_in_row = any(block.element is not None and block.start <= span.start < block.end for block in blocks)
        if is_in_row or not span.has_heading:
            return False
        preceding = split_match_words(self._page.text[max(0, span.start - _MAX_DISTANCE) : span.start])
        streets = (split_match_words(cluster.mentions[0].address.street) for cluster in self._site_clusters)
        return all(set(street) <= set(preceding) for street in streets)

    def _find_own_span(self, mentions: Sequence[Mention]) -> HoursSpan | None:
        """Return the hours after the address in its block, or before it in its row."""
        for mention in mentions:
            if mention.in_sentence:
                continue
            address, block = mention.address, mention.block
            is_row = block.list_path is not None
            limit = address.end + (_MAX_ROW_DISTANCE if is_row else _MAX_DISTANCE)
            spans = self._find_spans(mention, address.end, min(block.end, limit + _MAX_DISTANCE))
            spans = [span for span in spans if span.start < limit and span.subject == "place"]
            if not spans and is_row:
                spans = self._find_spans(mention, max(block.start, address.start - _MAX_ROW_DISTANCE), address.start)
            if span := select_hours(spans if block.element is not None else spans[:1]):
                return span
        return None

    def _find_page_span(self, cluster: MentionCluster) -> HoursSpan | None:
        """A distant statement without a heading counts only if it is parsed and no other contradicts it."""
        mentions = cluster.mentions
        spans = [span for span in self._find_page_spans(mentions) if span.subject == "place"]
        offsets = [mention.address.start for mention in mentions]
        is_unanimous = len({span.value for span in spans if span.understood}) == 1
        trusted_spans = [
            span
            for span in spans
            if span.has_heading
            or (span.understood and is_unanimous)
            or any(span.start - 2 * _MAX_DISTANCE < offset < span.end + 2 * _MAX_DISTANCE for offset in offsets)
        ]
        return select_hours(self._filter_by_heading(trusted_spans, cluster), offsets)

    def _filter_by_heading(self, spans: list[HoursSpan], cluster: MentionCluster) -> list[HoursSpan]:
        """Of several statements with headings, keep those whose heading has most words of the place's name."""
        headed_spans = [span for span in spans if span.has_heading]
        if len(headed_spans) < 2:
            return spans
        own_words = _list_identifying_words(cluster)
        counts = [len(own_words.intersection(split_match_words(self._get_heading(span)))) for span in headed_spans]
        other_spans = [span for span, count in zip(headed_spans, counts, strict=True) if count < max(counts)]
        return [span for span in spans if span not in other_spans]

    def _get_heading(self, span: HoursSpan) -> str:
        preceding = self._page.text[max(0, span.start - _MAX_HEADING_LENGTH) : span.start]
        return preceding.rstrip().rpartition("\n")[2]

    def _find_page_spans(self, mentions: Sequence[Mention]) -> list[HoursSpan]:
        ranges = _compute_search_ranges(mentions, len(self._page.text))
        key = tuple(ranges)
        if key not in self._spans_by_ranges:
            spans = (span for start, end in ranges for span in self._find_spans(mentions[0], start, end))
            self._spans_by_ranges[key] = list(spans)
        return self._spans_by_ranges[key]

    def _find_spans(self, mention: Mention, start: int, end: int) -> list[HoursSpan]:
        return find_page_hours(self._page, start, end, get_language_hints(self._page, mention.address.country))


def _list_identifying_words(cluster: MentionCluster) -> set[str]:
    address = cluster.mentions[0].address
    words = split_match_words(f"{cluster.full_name or ''} {address.city or ''} {address.street or ''}")
    return {word for word in words if len(word) > 3 and not classify_word(word)}


def _compute_search_ranges(mentions: Sequence[Mention], text_length: int) -> list[tuple[int, int]]:
    """Return all of a short page, or else its header, its footer and the text around `mentions`."""
    if text_length <= MAX_SHORT_PAGE_LENGTH:
        return [(0, text_length)]
    ranges = [(0, _SEARCH_RADIUS)]
    for centre in (*sorted(mention.address.start for mention in mentions), text_length):
        start = centre - _SEARCH_RADIUS
        if start <= ranges[-1][1]:
            start = ranges.pop()[0]
        ranges.append((start, centre + _SEARCH_RADIUS))
    return ranges
