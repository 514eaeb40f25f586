"""The entry around each pattern match: its record in a record region, or else its section or its line of prose."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ..page.elements import find_common_ancestor
from ..page.outline import TITLE_RANK, Emphasis
from ..page.parser import Element
from ..page.region_finder import RegionFinder
from ..page.regions import RecordRegion, RegionRecord
from ..page.text import Span
from .outline import KindOutline

_MAX_ANCHOR_DISTANCE = 1500  # characters from the anchor to either end of its entry
_MAX_MAIN_HEADING_RANK = 3
_MIN_CARD_COUNT = 3
_MAX_CLUSTER_SIZE = 16
_MAX_CLUSTER_GAP = 80  # characters between two anchors of one record


@dataclass(frozen=True)
class Entry:
    start: int
    end: int
    anchor: Span
    """The pattern match."""
    element: Element
    """The largest element that contains this anchor and no other, or else the block that it shares with others."""
    path: str | None = None
    """For an entry in a list: the tag path that the list's anchors share."""
    heading: Emphasis | None = None
    """For an entry outside a list: the heading above it."""
    other_anchors: Span | None = None
    """In a record with several anchors, such as a play with three dates: the text from the first to the last."""
    own_part: Span | None = None
    """The part of `other_anchors` that belongs to this anchor."""

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def owns(self, span: Span) -> bool:
        """False for text of the record that belongs to another of its anchors."""
        if self.other_anchors is None or self.own_part is None:
            return True
        is_shared = not self.other_anchors.start <= span.start < self.other_anchors.end
        return is_shared or self.own_part.start <= span.start < self.own_part.end


def segment_entries(anchors: Sequence[Span], outline: KindOutline, within: Span | None = None) -> dict[Span, Entry]:
    """Return the entry of each of `anchors`, which are in document order. No entry reaches outside `within`.

    An anchor in another column of a list's record, or in one of its sentences, only describes it and gets no entry.
    """
    if not anchors:
        return {}
    within = within or Span(0, len(outline.text))
    region_finder = RegionFinder(outline, anchors_lead=True)
    paths = {anchor: outline.index.get_path(outline.index.get_block_at(anchor.start)) for anchor in anchors}
    prose_anchors = set(filter(outline.is_in_sentence, anchors))
    list_paths = {path for anchor, path in paths.items() if anchor not in prose_anchors}
    prose_anchors -= {
        anchor
        for anchor in prose_anchors
        if paths[anchor] in list_paths and outline.get_line(anchor).start == anchor.start
    }
    anchors_by_path: dict[str, list[Span]] = defaultdict(list)
    for anchor in anchors:
        if anchor not in prose_anchors:
            anchors_by_path[paths[anchor]].append(anchor)
    clusters = {
        Span(cluster[0].start, cluster[-1].end): cluster
        for column in _drop_nested_anchors(list(anchors_by_path.values()), region_finder, outline, within)
        for cluster in _cluster_anchors(column, outline)
    }
    free_spans = _compute_free_spans(sorted(clusters), within)
    entries: dict[Span, Entry] = {}
    for region in region_finder.find_regions(list(free_spans), within):
        entries.update((entry.anchor, entry) for entry in _iter_list_entries(region, free_spans, outline))
    for anchor, free_span in free_spans.items():
        if anchor not in entries:
            ancestors = region_finder.get_exclusive_ancestors(anchor, free_span)
            entries[anchor] = _build_standalone_entry(anchor, free_span, ancestors, outline)
    entries = {
        each.anchor: each for span, entry in entries.items() for each in _split_cluster(entry, clusters[span], outline)
    }
    list_spans = sorted(entry.span for entry in entries.values() if entry.path)
    previous_end = 0
    for anchor in anchors:
        if anchor in prose_anchors and not is_covered(anchor.start, list_spans):
            entries[anchor] = _build_prose_entry(anchor, previous_end, outline)
        previous_end = anchor.end
    return entries


def is_covered(offset: int, sorted_spans: Sequence[Span]) -> bool:
    """Whether one of `sorted_spans`, which do not overlap, contains `offset`."""
    index = bisect_right(sorted_spans, offset, key=lambda span: span.start) - 1
    return index >= 0 and offset < sorted_spans[index].end


def _drop_nested_anchors(
    columns: list[list[Span]], region_finder: RegionFinder, outline: KindOutline, within: Span
) -> Iterator[list[Span]]:
    """Yield `columns`, largest first, without the anchors that lie inside the record elements of a larger one."""
    cards: list[Span] = []
    for column in sorted(columns, key=len, reverse=True):
        remaining = [anchor for anchor in column if not is_covered(anchor.start, cards)]
        yield remaining
        if len(columns) > 1 and len(remaining) >= _MIN_CARD_COUNT:
            free_spans = _compute_free_spans(remaining, within)
            chains = [region_finder.get_exclusive_ancestors(*item) for item in free_spans.items()]
            height = Counter(sorted(map(len, chains))).most_common(1)[0][0]
            spans = (outline.index.get_span(chain[:height][-1]) for chain in chains if chain and height)
            cards = sorted([*cards, *filter(None, spans)])


def _cluster_anchors(column: list[Span], outline: KindOutline) -> Iterator[list[Span]]:
    """Group the adjacent anchors that share one record, because no title stands between or beside them."""
    runs = [column[:1]] if column else []
    for previous, anchor in pairwise(column):
        if anchor.start - previous.end > _MAX_CLUSTER_GAP or outline.is_informative(
            outline.text[previous.end : anchor.start]
        ):
            runs.append([])
        runs[-1].append(anchor)
    for index, run in enumerate(runs):
        if len(runs) > 1 and 1 < len(run) <= _MAX_CLUSTER_SIZE:
            neighbours = [
                anchor for other in runs[max(0, index - 1) : index + 2] if other is not run for anchor in other
            ]
            if _is_one_record(run, neighbours, outline):
                yield run
                continue
        yield from ([anchor] for anchor in run)


def _is_one_record(run: list[Span], neighbours: list[Span], outline: KindOutline) -> bool:
    """Whether an element encloses `run` without any of `neighbours`, and its outer lines hold no title."""
    lines = outline.get_line(Span(run[0].start, run[-1].end))
    if "\n" in outline.text[run[0].end : run[-1].start] and outline.is_informative(
        outline.text[run[-1].end : lines.end]
    ):
        return False
    container = find_common_ancestor(outline.index.get_element_at(anchor.start) for anchor in (run[0], run[-1]))
    span = outline.index.get_span(container) or lines
    return not any(span.start <= anchor.start < span.end for anchor in neighbours)


def _split_cluster(entry: Entry, anchors: list[Span], outline: KindOutline) -> Iterator[Entry]:
    if len(anchors) == 1:
        yield entry
        return
    last_end = min(entry.end, outline.get_line(anchors[-1]).end)
    is_single_line = "\n" not in outline.get_text(entry.anchor)
    for anchor, end in zip(anchors, [*(anchor.start for anchor in anchors[1:]), last_end], strict=True):
        shared = Span(entry.anchor.start, entry.anchor.end if is_single_line else last_end)
        yield replace(entry, anchor=anchor, other_anchors=shared, own_part=Span(anchor.start, end))


def _compute_free_spans(anchors: Sequence[Span], within: Span) -> dict[Span, Span]:
    """Map each anchor to the text between its two neighbours."""
    bounds = [Span(0, within.start), *anchors, Span(within.end, 0)]
    return {
        anchor: Span(previous.end, following.start)
        for previous, anchor, following in zip(bounds, anchors, bounds[2:], strict=False)
    }


def _iter_list_entries(region: RecordRegion, free_spans: dict[Span, Span], outline: KindOutline) -> Iterator[Entry]:
    index = outline.index
    for anchor, free_span in free_spans.items():
        record_index = region.find_record_index(anchor.start)
        if record_index is None:
            continue
        record, block = region.records[record_index], index.get_block_at(anchor.start)
        start = max(record.span.start, free_span.start, anchor.start - _MAX_ANCHOR_DISTANCE)
        end = min(max(record.span.end, anchor.end), free_span.end, anchor.end + _MAX_ANCHOR_DISTANCE)
        yield Entry(start, end, anchor, _get_anchor_element(record, block), index.get_path(block))


def _get_anchor_element(record: RegionRecord, block: Element) -> Element:
    """Return the element of `record` that is or contains `block`, or else `block`."""
    return next((element for element in block.iterancestors() if element in record.elements), block)


def _build_prose_entry(anchor: Span, previous_end: int, outline: KindOutline) -> Entry:
    """The entry is the anchor's line, and starts at its heading unless an earlier anchor lies under that."""
    line, block = outline.get_line(anchor), outline.index.get_block_at(anchor.start)
    for heading in outline.find_preceding_headings(anchor.start, max_count=1):
        if heading.start >= max(previous_end, anchor.start - _MAX_ANCHOR_DISTANCE):
            return Entry(heading.start, line.end, anchor, block, heading=heading)
    return Entry(line.start, line.end, anchor, block)


def _build_standalone_entry(anchor: Span, free_span: Span, ancestors: list[Element], outline: KindOutline) -> Entry:
    """The entry runs from its heading to the next heading of the same or a higher level."""
    min_start = max(free_span.start, anchor.start - _MAX_ANCHOR_DISTANCE)
    max_end = min(free_span.end, anchor.end + _MAX_ANCHOR_DISTANCE)
    ancestors = ancestors or [outline.index.get_block_at(anchor.start)]
    ancestor_spans = [outline.index.get_span(element) or anchor for element in ancestors]
    headings = [each for each in outline.find_headings(min_start, max_end) if not _is_field_label(each, outline)]
    heading = _select_heading(anchor, headings, ancestor_spans)
    start, end = max(min_start, ancestor_spans[-1].start), max_end
    if heading:
        if heading.start < anchor.start:
            start = heading.start
        later_headings = (each for each in headings if each.start > max(anchor.end, heading.end))
        end = next((each.start for each in later_headings if each.rank <= heading.rank), max_end)
    return Entry(start, end, anchor, ancestors[-1], heading=heading)


def _is_field_label(heading: Emphasis, outline: KindOutline) -> bool:
    """Outside a list of records, a plain `dt` names one field, as in `<dt>Salary<dd>…`."""
    return heading.rank > TITLE_RANK and outline.index.get_block_at(heading.start).tag == "dt"


def _select_heading(anchor: Span, headings: list[Emphasis], ancestor_spans: list[Span]) -> Emphasis | None:
    """Within the smallest ancestor that has a heading, return the last one before `anchor`, or else the first."""
    titles = [heading for heading in headings if heading.start < anchor.start or heading.rank <= TITLE_RANK]
    candidates = [heading for heading in headings if heading.start < anchor.start]
    for span in ancestor_spans:
        if enclosed := [heading for heading in titles if span.start <= heading.start < span.end]:
            candidates = enclosed
            break
    preceding = [heading for heading in candidates if heading.start < anchor.start]
    if not preceding:
        return next(iter(candidates), None)
    if len(preceding) > 1 and _is_subtitle(preceding[-1], preceding[-2]):
        return preceding[-2]
    return preceding[-1]


def _is_subtitle(heading: Emphasis, previous: Emphasis) -> bool:
    return previous.end + 1 == heading.start and heading.rank > max(previous.rank, _MAX_MAIN_HEADING_RANK)
