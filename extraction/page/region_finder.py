"""Finds record regions, either all that a page's structure allows or those around given text."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median_low

from .elements import get_primary_class
from .outline import LINK_RANK, Emphasis, Outline
from .parser import Element
from .regions import RecordRegion, RegionRecord, get_markup_key, iter_lines
from .siblings import SiblingRun, extend_to_runs, find_peer_elements, group_similar_elements
from .tables import get_grid
from .text import Span

_MAX_GAP_LENGTH = 1500  # characters of a record before or after its anchor, where no element encloses the record
_MAX_SAMPLED_RECORDS = 8
_LAST_HEADING_RANK = 6


class RegionFinder:
    """Use `Page.regions`. `anchors_lead` says that an anchor usually begins its record, as a date does."""

    def __init__(self, outline: Outline, *, anchors_lead: bool = False) -> None:
        self._outline, self._index, self._anchors_lead = outline, outline.index, anchors_lead

    def iter_divisions(self) -> Iterator[list[SiblingRun]]:
        """Each way to divide a part of the page into records, for callers that score them all.

        These are the sets of similar elements and, where other siblings lie between them, the runs that they begin.
        """
        for heads in group_similar_elements(self._index.root, self._index.has_text):
            yield [(head,) for head in heads]
            runs = extend_to_runs(heads)
            if 2 * sum(len(run) > 1 for run in runs) > len(runs):
                yield runs

    def build_region(self, runs: Sequence[SiblingRun]) -> RecordRegion:
        """The region of one of `iter_divisions`."""
        records = []
        for run in runs:
            if spans := list(filter(None, map(self._index.get_span, run))):
                records.append(RegionRecord(Span(spans[0].start, spans[-1].end), run))
        return RecordRegion(records, self._outline)

    def find_regions(self, anchors: Sequence[Span], within: Span | None = None) -> list[RecordRegion]:
        """The regions in which each of `anchors` has a record of its own, largest first.

        `anchors` are in document order, and are what each record has once, such as its address or date. Similar
        records without an anchor belong to the region too. An anchor with no similar one is in no region.
        """
        within = within or Span(0, len(self._index.text))
        limits = [Span(0, within.start), *anchors, Span(within.end, 0)]
        free_spans = {
            anchor: Span(before.end, after.start)
            for before, anchor, after in zip(limits, anchors, limits[2:], strict=False)
        }
        anchors_by_path: dict[str, list[Span]] = defaultdict(list)
        for anchor in anchors:
            anchors_by_path[self._index.get_path(self._index.get_block_at(anchor.start))].append(anchor)
        regions: list[RecordRegion] = []
        for group in sorted(anchors_by_path.values(), key=len, reverse=True):
            pending = [
                anchor for anchor in group if all(each.find_record_index(anchor.start) is None for each in regions)
            ]
            if len(pending) > 1:
                regions.append(RecordRegion(self._segment(pending, free_spans), self._outline))
        return regions

    def _segment(self, anchors: Sequence[Span], free_spans: dict[Span, Span]) -> list[RegionRecord]:
        chains = [self.get_exclusive_ancestors(anchor, free_spans[anchor]) for anchor in anchors]
        height = max(1, Counter(sorted(map(len, chains))).most_common(1)[0][0])
        cores = [
            self._build_core(anchor, chain[:height], free_spans[anchor])
            for anchor, chain in zip(anchors, chains, strict=True)
        ]
        records: list[RegionRecord] = []
        enclosed: list[RegionRecord] = []
        for parent, grouped in groupby(zip(anchors, cores, strict=True), key=lambda pair: self._get_parent(pair[1])):
            sibling_anchors, siblings = zip(*grouped, strict=True)
            if self._are_whole_records(siblings):
                enclosed += siblings
                continue
            extent = self._index.get_span(parent) or siblings[0].span
            start = max(extent.start, free_spans[sibling_anchors[0]].start, records[-1].span.end if records else 0)
            end = min(extent.end, free_spans[sibling_anchors[-1]].end)
            if end < extent.end:  # the line of the next anchor is not part of this region
                end = max(siblings[-1].span.end, self._index.text.rfind("\n", 0, end))
            has_leads = all(
                "\n" in self._index.text[core.span.start : anchor.start]
                for anchor, core in zip(sibling_anchors, siblings, strict=True)
            )
            records += self._extend_cores(siblings, Span(start, end), parent, has_leads)
        return _drop_overlaps([*records, *enclosed, *self._find_similar_records(enclosed)])

    def get_exclusive_ancestors(self, anchor: Span, free_span: Span) -> list[Element]:
        """From the lowest block that contains `anchor` upwards, while they contain no other anchor."""
        chain = []
        element: Element | None = self._index.get_block_at(anchor.start)
        while element is not None:
            span = self._index.get_span(element) or anchor
            if span.start < free_span.start or span.end > free_span.end:
                break
            if span.end >= anchor.end:
                chain.append(element)
            element = element.getparent()
        return chain

    def _build_core(self, anchor: Span, chain: Sequence[Element], free_span: Span) -> RegionRecord:
        """The part of a record that is certain: the highest element of `chain`, or else the anchor's lines."""
        if chain:
            return RegionRecord(self._index.get_span(chain[-1]) or anchor, (chain[-1],))
        line = self._outline.get_line(anchor)
        start = line.start if line.start >= free_span.start else anchor.start
        return RegionRecord(Span(start, min(line.end, free_span.end)), ())

    def _get_parent(self, core: RegionRecord) -> Element:
        element = core.elements[0] if core.elements else self._index.get_block_at(core.span.start)
        if core.elements and (parent := element.getparent()) is not None:
            return parent
        for ancestor in (element, *element.iterancestors()):
            span = self._index.get_span(ancestor)
            if span and span.end >= core.span.end and span != core.span:
                return ancestor
        return element

    def _are_whole_records(self, cores: Sequence[RegionRecord]) -> bool:
        """Whether the elements of `cores`, which are siblings, leave no part of their records between them."""
        if not all(core.elements for core in cores):
            return False
        gaps = [Span(left.span.end, right.span.start) for left, right in pairwise(cores)]
        if 3 * sum(gap.end - gap.start > 1 for gap in gaps) < 2 * len(gaps):
            return True
        if all(map(self._has_heading, cores)):
            if any(gap.end - gap.start <= 1 for gap in gaps):  # so the other gaps hold section headings
                return True
            if not self._find_titles(gaps):
                return all(core.elements[0].tag != "p" for core in cores)
        head = cores[0].elements[0]
        if not gaps:
            return head.tag in ("li", "tr", "article") or self._has_heading(cores[0])
        following = head.getnext()
        if head.tag == "tr":  # the further rows of one record have other cells
            return len(head) > 1 and following is not None and len(following) == len(head)
        return head.tag in ("li", "article")

    def _has_heading(self, core: RegionRecord) -> bool:
        return bool(self._outline.find_headings(*core.span))

    def _extend_cores(
        self, cores: Sequence[RegionRecord], extent: Span, parent: Element, has_leads: bool
    ) -> Iterator[RegionRecord]:
        """Divide the text between the cores, where no element encloses a record.

        With `has_leads`, each core has a line before its anchor.
        """
        gap_starts = [extent.start, *(core.span.end for core in cores[:-1])]
        gaps = [
            Span(max(gap_start, core.span.start - _MAX_GAP_LENGTH), core.span.start)
            for gap_start, core in zip(gap_starts, cores, strict=True)
        ]
        trailing_gap = Span(cores[-1].span.end, min(extent.end, cores[-1].span.end + _MAX_GAP_LENGTH))
        titles = self._find_titles(gaps)
        title_rank = max((title.rank for title in titles if title), default=LINK_RANK)
        inner_titles = self._find_titles([core.span for core in cores])
        is_delimited = True
        stop_rank = _LAST_HEADING_RANK
        following_rank = self._find_following_title_rank(gaps, trailing_gap) if self._anchors_lead else None
        if following_rank and not any(inner_titles):
            starts, titles, stop_rank = [core.span.start for core in cores], [], following_rank - 1
        elif any(title and title.rank <= title_rank for title in inner_titles) or (has_leads and not titles):
            starts, titles = [core.span.start for core in cores], []
        elif titles:
            starts = [title.start if title else gap.end for title, gap in zip(titles, gaps, strict=True)]
        else:
            starts = self._find_starts_by_line_count(gaps, trailing_gap)
            line_counts = Counter(self._index.text.count("\n", *gap) for gap in gaps[1:])
            is_delimited = 2 * max(line_counts.values(), default=0) > len(gaps) and line_counts.most_common(1)[0][0] > 0
        stop_rank = self._find_stop_rank(gaps[1:], title_rank) if titles else stop_rank
        children = {span.start: child for child in parent if (span := self._index.get_span(child))}
        for core, start, next_start in zip(cores, starts, [*starts[1:], trailing_gap.end + 1], strict=True):
            end = min(next_start - 1, core.span.end + _MAX_GAP_LENGTH)
            for heading in self._outline.find_headings(core.span.end, end):
                if heading.rank <= stop_rank and self._index.text[heading.end - 1] != ":":
                    end = min(end, heading.start - 1)
            span = Span(start, max(end, core.span.end))
            line_starts = (line.start for line in iter_lines(self._index.text, span)) if core.elements else ()
            yield RegionRecord(
                span, tuple(children[offset] for offset in line_starts if offset in children), is_delimited
            )

    def _find_following_title_rank(self, gaps: Sequence[Span], trailing_gap: Span) -> int | None:
        """The rank of the titles if the last anchor has one after it and the first has none before it."""
        titles = self._find_titles([*gaps[1:], trailing_gap]) if len(gaps) > 1 else []
        last_title = titles[-1] if titles else None
        if last_title is None or any(each.rank == last_title.rank for each in self._outline.find_headings(*gaps[0])):
            return None
        return last_title.rank

    def _find_stop_rank(self, gaps: Sequence[Span], title_rank: int) -> int:
        """A heading up to this rank ends a record. One like the titles does unless records have several."""
        counts = [sum(each.rank == title_rank for each in self._outline.find_headings(*gap)) for gap in gaps]
        return title_rank if len(counts) > 2 and median_low(counts) == 1 else title_rank - 1

    def _find_titles(self, gaps: Sequence[Span]) -> list[Emphasis | None]:
        """Each gap's last heading of the most prominent rank that most gaps have. Repeated bold text is a label."""
        text = self._index.text
        headings = [self._outline.find_headings(*gap) for gap in gaps]
        text_counts = Counter(text[each.start : each.end] for gap_headings in headings for each in gap_headings)
        max_repeat_count = max(1, len(gaps) // 2)

        def is_title(heading: Emphasis) -> bool:
            title = text[heading.start : heading.end]
            is_heading_tag = heading.rank <= _LAST_HEADING_RANK and not title.endswith(":")
            return is_heading_tag or text_counts[title] <= max_repeat_count

        titles_by_rank = [{each.rank: each for each in filter(is_title, gap_headings)} for gap_headings in headings]
        rank_counts = Counter(rank for titles in titles_by_rank for rank in titles)
        common_ranks = [rank for rank, count in rank_counts.items() if 3 * count > 2 * len(gaps)]
        return [titles.get(min(common_ranks)) for titles in titles_by_rank] if common_ranks else []

    def _find_starts_by_line_count(self, gaps: Sequence[Span], trailing_gap: Span) -> list[int]:
        """The lines after the last anchor show how many lines of each gap end a record. The rest begin the next."""
        text = self._index.text
        gap_lines = [list(iter_lines(text, gap)) for gap in gaps]
        usual_count = median_low([len(lines) for lines in gap_lines[1:]] or [1])
        trailing_count = len(list(iter_lines(text, trailing_gap)))
        if self._anchors_lead and (trailing_count or not all(gap_lines)):
            return [gap.end for gap in gaps]
        leading_count = min(len(gap_lines[0]), max(1, usual_count - trailing_count))
        return [
            lines[-leading_count:][0].start if lines and leading_count else gap.end
            for lines, gap in zip(gap_lines, gaps, strict=True)
        ]

    def _find_similar_records(self, records: Sequence[RegionRecord]) -> Iterator[RegionRecord]:
        """The peers of `records` that have the same tag and class, and most of their usual fields."""
        heads = dict.fromkeys(record.elements[0] for record in records)
        head_keys = {(head.tag, get_primary_class(head)) for head in heads}
        sample = records[:: len(records) // _MAX_SAMPLED_RECORDS + 1]
        key_counts = Counter(key for record in sample for key in self._get_field_keys(record.span))
        usual_keys = {key for key, count in key_counts.items() if 2 * count > len(sample)}
        for peer in find_peer_elements(heads):
            if peer in heads or (peer.tag, get_primary_class(peer)) not in head_keys or _is_header_row(peer):
                continue
            span = self._index.get_span(peer)
            if span and 2 * len(usual_keys & self._get_field_keys(span)) > len(usual_keys):
                yield RegionRecord(span, (peer,))

    def _get_field_keys(self, span: Span) -> set[Hashable]:
        return {get_markup_key(self._index, line) for line in iter_lines(self._index.text, span)}


def _is_header_row(row: Element) -> bool:
    container = next(row.iterancestors("table"), None) if row.tag == "tr" else row.getparent()
    if container is None:
        return False
    grid = get_grid(container)
    return row in grid.row_elements[grid.header_index : grid.header_index + 1] and len(row) > 1 and grid.has_header


def _drop_overlaps(records: Sequence[RegionRecord]) -> list[RegionRecord]:
    """In document order; of two records that overlap, the later one remains if it lies inside the other."""
    retained: list[RegionRecord] = []
    for record in sorted(records, key=lambda each: (each.span.start, -each.span.end)):
        if retained and record.span.start < retained[-1].span.end:
            previous = retained.pop()
            if record.span.end > previous.span.end and previous.span.start < record.span.start:
                retained.append(previous._replace(span=Span(previous.span.start, record.span.start - 1)))
        retained.append(record)
    return retained
