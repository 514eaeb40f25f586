"""Grouping the fragments of single slots into records."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, pairwise

import msgspec

from .alignment import Fragment, FragmentRecord
from .document import is_layout_token
from .features import get_literal_feature
from .index import TokenIndex
from .patterns import Context, format_context
from .training_set import TrainingSet


class RecordBuilder(msgspec.Struct, frozen=True, omit_defaults=True):
    is_multi_record: bool = msgspec.field(default=False, name="several")
    """A document may contain more than one record."""
    separator: Context = ()
    """Occurs between any two records and inside none."""
    restart_pairs: tuple[tuple[str, str], ...] = msgspec.field(default=(), name="restarts")
    """Pairs of slots that occur in the examples only in the reverse order."""
    shared_slots: tuple[str, ...] = msgspec.field(default=(), name="shared")
    """The slots whose value, like a heading, applies to the records that follow it. The outermost is first."""
    alias_slots: tuple[str, ...] = msgspec.field(default=(), name="restated")
    """The list slots whose values are mentions of one entity. They are ordered by confidence, not by position."""
    allow_overlap: bool = msgspec.field(default=False, name="overlapping")
    """A token may belong to values of two slots."""
    min_slot_count: int = msgspec.field(default=1, name="least")
    """A group with fewer filled slots is discarded."""

    def build_records(
        self, index: TokenIndex, fragments: Iterable[Fragment], slots: Mapping[str, bool]
    ) -> Iterator[FragmentRecord]:
        disjoint = remove_overlaps(fragments, per_slot=self.allow_overlap)
        groups = self._group_fragments(index, disjoint, slots) if self.is_multi_record else [disjoint]
        for group in groups:
            if len({fragment.slot for fragment in group}) >= self.min_slot_count:
                yield [value for slot in slots for value in self._select_values(index, group, slot, slots[slot])]

    def _group_fragments(
        self, index: TokenIndex, fragments: Sequence[Fragment], slots: Mapping[str, bool]
    ) -> Iterator[FragmentRecord]:
        headings: FragmentRecord = []
        group: FragmentRecord = []
        for fragment in fragments:
            is_heading = fragment.slot in self.shared_slots
            if group and (is_heading or self._is_record_start(index, group, fragment, slots)):
                yield headings + group
                group = []
            if is_heading:
                outer_slots = self.shared_slots[: self.shared_slots.index(fragment.slot)]
                headings = [*(heading for heading in headings if heading.slot in outer_slots), fragment]
            else:
                group.append(fragment)
        if group:
            yield headings + group

    def _is_record_start(
        self, index: TokenIndex, group: FragmentRecord, fragment: Fragment, slots: Mapping[str, bool]
    ) -> bool:
        previous = group[-1]
        is_repeat = not slots.get(fragment.slot) and any(other.slot == fragment.slot for other in group)
        is_restart = (previous.slot, fragment.slot) in self.restart_pairs
        if not self.separator:
            return is_repeat or is_restart
        if index.find_next_match(self.separator, previous.end, fragment.start - 1) is not None:
            return True
        return is_repeat and (len(slots) == 1 or (is_restart and fragment.slot == group[0].slot))

    def _select_values(self, index: TokenIndex, group: FragmentRecord, slot: str, is_list: bool) -> list[Fragment]:
        values = [fragment for fragment in group if fragment.slot == slot]
        if is_list and slot not in self.alias_slots:
            return values
        confidence_by_key: dict[str, float] = defaultdict(float)
        for value in values:
            confidence_by_key[get_fragment_key(index, value)] += value.confidence
        values.sort(key=lambda value: -value.confidence - 0.2 * confidence_by_key[get_fragment_key(index, value)])
        return values if is_list else values[:1]

    def format_lines(self) -> Iterator[str]:
        if not self.is_multi_record:
            yield "A document is one record."
        elif self.separator:
            yield f"Records are parted at {format_context(self.separator)}"
        else:
            yield "A record ends where its slots start over."
        if self.shared_slots:
            yield f"Shared by the records that follow: {', '.join(self.shared_slots)}"


def get_fragment_key(index: TokenIndex, fragment: Fragment) -> str:
    """Return the text of `fragment` in lower case, without whitespace and markup."""
    tokens = index.tokens[fragment.start : fragment.end]
    return "".join(token for token in tokens if not is_layout_token(token)).lower()


def remove_overlaps(fragments: Iterable[Fragment], per_slot: bool = False) -> list[Fragment]:
    """Keep the most confident of overlapping fragments, in document order. `per_slot` compares only within a slot."""
    used_positions_by_slot: dict[str, set[int]] = defaultdict(set)
    retained = []
    for fragment in sorted(fragments, key=lambda fragment: (-fragment.confidence, fragment)):
        used_positions = used_positions_by_slot[fragment.slot if per_slot else ""]
        positions = range(fragment.start, fragment.end)
        if used_positions.isdisjoint(positions):
            used_positions.update(positions)
            retained.append(fragment)
    return sorted(retained)


def fit_record_builder(training_set: TrainingSet) -> RecordBuilder:
    records = training_set.records
    overlap_count = sum(any(left.end > right.start for left, right in pairwise(record)) for record in records)
    allow_overlap = 10 * overlap_count > len(records)
    if not training_set.is_multi_record:
        alias_slots = tuple(slot for slot in training_set.labelled_slots if _is_alias_slot(training_set, slot))
        return RecordBuilder(alias_slots=alias_slots, allow_overlap=allow_overlap)
    shared_slots = find_shared_slots(training_set)
    unshared_records = [
        [unshared for record in document_records if (unshared := remove_slots(record, shared_slots))]
        for document_records in training_set.records_by_document
    ]
    slot_orders = [dict.fromkeys(fragment.slot for fragment in record) for record in records]
    ordered_pairs = {pair for slot_order in slot_orders for pair in combinations(slot_order, 2)}
    return RecordBuilder(
        is_multi_record=True,
        separator=find_separator(training_set.index, unshared_records),
        restart_pairs=tuple(sorted({(second, first) for first, second in ordered_pairs} - ordered_pairs)),
        shared_slots=shared_slots,
        allow_overlap=allow_overlap,
        min_slot_count=(min(map(len, slot_orders)) + 1) // 2,
    )


def remove_slots(record: FragmentRecord, slots: Sequence[str]) -> FragmentRecord:
    return [fragment for fragment in record if fragment.slot not in slots]


def find_shared_slots(training_set: TrainingSet) -> tuple[str, ...]:
    """Return the slots in which one fragment belongs to several records, the outermost first."""
    reuse_counts = Counter[str]()
    for fragment, count in Counter(fragment for record in training_set.records for fragment in record).items():
        reuse_counts[fragment.slot] += count - 1
    slots = training_set.labelled_slots
    shared_slots = [slot for slot in slots if 5 * reuse_counts[slot] >= len(training_set.get_positives(slot))]
    if len(shared_slots) == len(slots):
        return ()
    return tuple(sorted(shared_slots, key=lambda slot: training_set.get_positives(slot)[0]))


def find_separator(index: TokenIndex, record_lists: Sequence[Sequence[FragmentRecord]]) -> Context:
    """Return one or two tokens that occur between all adjacent records and inside none. Layout tokens are preferred."""
    gaps = [
        index.tokens[left[-1].end : right[0].start] for records in record_lists for left, right in pairwise(records)
    ]
    if not gaps:
        return ()
    common_ngrams = set.intersection(*(set(_list_ngrams(gap)) for gap in gaps))
    for records in record_lists:
        for record in records:
            common_ngrams.difference_update(_list_ngrams(index.tokens[record[0].start : record[-1].end]))
    layout_literals = {get_literal_feature(token) for token in gaps[0] if is_layout_token(token)}
    candidates = [
        ngram
        for ngram in _list_ngrams(gaps[0])
        if ngram in common_ngrams and (len(gaps) > 2 or layout_literals.issuperset(ngram))
    ]

    def rank_ngram(ngram: tuple[str, ...]) -> tuple[bool, int, bool]:
        is_closing_tag = ngram[0][1] == "/"
        return not layout_literals.issuperset(ngram), len(ngram), is_closing_tag

    return tuple(enumerate(min(candidates, key=rank_ngram, default=())))


def _list_ngrams(tokens: Sequence[str]) -> list[tuple[str, ...]]:
    """Return the unigrams and bigrams of the tokens' literals."""
    literals = list(map(get_literal_feature, tokens))
    return [*zip(literals), *pairwise(literals)]


def _is_alias_slot(training_set: TrainingSet, slot: str) -> bool:
    """Return whether at least a fifth of the records with several values of `slot` have two similar values."""
    has_similar_pair = []
    for record in training_set.records:
        keys = [get_fragment_key(training_set.index, fragment) for fragment in record if fragment.slot == slot]
        if len(keys) > 1:
            has_similar_pair.append(any(_are_similar(*pair) for pair in combinations(keys[:10], 2)))
    return len(has_similar_pair) >= 5 and 5 * sum(has_similar_pair) >= len(has_similar_pair)


def _are_similar(key: str, other_key: str) -> bool:
    return (key[:4] == other_key[:4] and key[-4:] == other_key[-4:]) or key in other_key or other_key in key
