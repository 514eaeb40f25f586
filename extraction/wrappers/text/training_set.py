"""The input of every text learner: indexed documents, and the fragments that are their labelled values."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from textwrap import shorten
from typing import NamedTuple

from ....config import limits
from ....config.errors import UsageError
from ...page import Page
from ...records import Row
from ..dom.placing import align_records
from ..dom.value_search import LINK_ATTRIBUTES, ValueFinder
from ..example import Example, Task, get_slot_values, get_values
from .alignment import Fragment, FragmentRecord, RecordAligner, SpanFinder, merge_fragments
from .document import DocumentTokenizer, TokenizedDocument, is_plain_text, is_value_token
from .features import get_literal_feature, get_shape_feature
from .index import SpanSet, TokenIndex, to_bitset

MAX_RECORDS_PER_DOCUMENT = 300
_TRAILING_RECORD_COUNT = 50
_MAX_PREFIX_TOKENS = 3
_MAX_UNLABELLED_CHARACTERS = 8_000
_COLUMN_GAP = re.compile(r"\t|  +\S")


class InexpressibleError(UsageError):
    """No wrapper in the learner's wrapper class is consistent with the examples."""

    def __init__(self, learner: str, reason: str) -> None:
        super().__init__(f"{learner} cannot express these examples: {reason}; try the learner auto")
        self.reason = reason


class PartlyLabelledText(NamedTuple):
    """The text of a document with unlabelled records, split after the line on which the last labelled record ends."""

    reviewed: str
    unlabelled: str


@dataclass(frozen=True)
class TrainingSet:
    """Positions refer to `index.tokens`. Each fragment that is neither labelled nor neutral is a negative example."""

    tokenizer: DocumentTokenizer
    slots: Mapping[str, bool]
    link_slots: tuple[str, ...]
    is_multi_record: bool
    """A document may contain more than one record."""
    index: TokenIndex
    records_by_document: Sequence[Sequence[FragmentRecord]]
    neutral_fragments: Sequence[Fragment]
    """Further occurrences of the values of a document's only record."""
    partly_labelled_texts: Sequence[PartlyLabelledText]

    @cached_property
    def records(self) -> list[FragmentRecord]:
        return [record for records in self.records_by_document for record in records]

    @cached_property
    def labelled_slots(self) -> list[str]:
        return [slot for slot in self.slots if self.get_positives(slot)]

    def get_positives(self, slot: str) -> list[Fragment]:
        return sorted({fragment for record in self.records for fragment in record if fragment.slot == slot})

    def get_non_negatives(self, slot: str) -> list[Fragment]:
        """Return the positive and neutral fragments of `slot`: those whose extraction is no error."""
        return self.get_positives(slot) + [fragment for fragment in self.neutral_fragments if fragment.slot == slot]

    def count_records_with_slot(self, slot: str) -> int:
        return sum(any(fragment.slot == slot for fragment in record) for record in self.records)

    def get_max_length(self, slot: str) -> int:
        """Return the maximum token count of an extracted value of `slot`."""
        return 2 + 3 * max(fragment.length for fragment in self.get_positives(slot)) // 2

    def get_min_support(self, slot: str) -> int:
        """Return the number of positives that a rule must cover. With many positives, a rule for one overfits."""
        return 1 if len(self.get_positives(slot)) < 30 else 2

    def estimate_length_probabilities(self, slot: str) -> tuple[float, ...]:
        """Return the smoothed probability that a value of `slot` has 1, 2, … tokens."""
        positives, max_length = self.get_positives(slot), self.get_max_length(slot)
        counts = Counter(fragment.length for fragment in positives)
        return tuple(
            round((counts[length] + 2 / max_length) / (len(positives) + 2), 6) for length in range(1, max_length + 1)
        )


def to_span_set(fragments: Iterable[Fragment]) -> SpanSet:
    starts_by_length = defaultdict(list)
    for fragment in fragments:
        starts_by_length[fragment.length].append(fragment.start)
    return {length: to_bitset(starts) for length, starts in starts_by_length.items()}


def truncate_example(example: Example) -> Example:
    """Keep at most `MAX_RECORDS_PER_DOCUMENT` records: the first and the last."""
    if len(example.records) <= MAX_RECORDS_PER_DOCUMENT:
        return example
    leading = example.records[: MAX_RECORDS_PER_DOCUMENT - _TRAILING_RECORD_COUNT]
    trailing = example.records[-_TRAILING_RECORD_COUNT:]
    return Example(example.page, leading + trailing, complete=False, rejected=example.rejected)


def build_training_set(task: Task) -> TrainingSet:
    """Tokenize the examples and align their values. Raise `UsageError` if a value is missing or exceeds a limit."""
    if task.selectors:
        raise UsageError("only t-wrapper and bfoil read pinned slots; choose one of them, or leave the pins out")
    task = Task(tuple(map(truncate_example, task.examples)), task.plain_text)
    is_multi_record = any(
        len(example.records) > 1 or not example.complete or example.rejected for example in task.examples
    )
    tokenizer, finders, rows_by_example, link_slots = _configure_tokenizer(task)
    aligner = RecordAligner(zip(finders, rows_by_example, strict=True))
    _check_whole_tokens(task, finders)
    documents: list[TokenizedDocument] = []
    records_by_document: list[list[FragmentRecord]] = []
    neutral_fragments: list[Fragment] = []
    partly_labelled_texts: list[PartlyLabelledText] = []
    offset = 0
    for example, finder, rows in zip(task.examples, finders, rows_by_example, strict=True):
        document = finder.document
        if is_multi_record:
            aligned = aligner.align_records(finder, rows)
            records, rejected = sorted(aligned[: len(example.records)]), aligned[len(example.records) :]
            if not example.complete:
                partly_labelled_texts.append(_split_after_labels(document, records))
                document, records = _build_excerpt(document, records, rejected, tokenizer.keep_tabs)
        else:
            records = [aligner.align_single_record(finder, row) for row in rows]
            for row, record in zip(rows, records, strict=True):
                neutral_fragments += _shift_fragments(_iter_other_occurrences(finder, row, record), offset)
        documents.append(document)
        records_by_document.append([_shift_fragments(record, offset) for record in records])
        offset += len(document.tokens) + 1
    fragments = [fragment for records in records_by_document for record in records for fragment in record]
    _check_value_lengths(fragments)
    return TrainingSet(
        tokenizer,
        task.slots,
        link_slots,
        is_multi_record,
        TokenIndex(documents, (fragment.positions for fragment in fragments)),
        records_by_document,
        neutral_fragments,
        partly_labelled_texts,
    )


def _configure_tokenizer(task: Task) -> tuple[DocumentTokenizer, list[SpanFinder], list[list[Row]], tuple[str, ...]]:
    """Return the tokenizer that the values need, each example's finder and normalized rows, and the link slots."""
    plain_text = task.plain_text or all(is_plain_text(example.page) for example in task.examples)
    default_tokenizer = DocumentTokenizer(plain_text)
    finders = _tokenize_examples(default_tokenizer, task)
    attributes_by_slot: dict[str, str] = {}
    rows_by_example = [
        _normalize_rows(example, finder, plain_text, attributes_by_slot)
        for example, finder in zip(task.examples, finders, strict=True)
    ]
    attributes = tuple(sorted(set(attributes_by_slot.values())))
    tokenizer = DocumentTokenizer(plain_text, _has_aligned_columns(finders, rows_by_example), attributes)
    if tokenizer != default_tokenizer:
        finders = _tokenize_examples(tokenizer, task)
    link_slots = tuple(slot for slot, attribute in attributes_by_slot.items() if attribute in LINK_ATTRIBUTES)
    return tokenizer, finders, rows_by_example, link_slots


def _tokenize_examples(tokenizer: DocumentTokenizer, task: Task) -> list[SpanFinder]:
    finders, token_count = [], 0
    for example in task.examples:
        document = tokenizer.tokenize_page(example.page)
        token_count += len(document.tokens)
        if token_count > limits.MAX_TRAINING_TOKENS:
            raise UsageError(
                f"the examples exceed the limit of {limits.MAX_TRAINING_TOKENS:,} tokens; give fewer examples"
            )
        finders.append(SpanFinder(document))
    return finders


def _check_value_lengths(fragments: Iterable[Fragment]) -> None:
    for fragment in fragments:
        if fragment.length > limits.MAX_VALUE_TOKENS:
            raise UsageError(f"slot {fragment.slot!r}: a value exceeds the limit of {limits.MAX_VALUE_TOKENS:,} tokens")


def _normalize_rows(
    example: Example, finder: SpanFinder, plain_text: bool, attributes_by_slot: dict[str, str]
) -> list[Row]:
    """Return the records and then the rejected rows, with each value as the page prints it.

    A slot whose value is found in an attribute is added to `attributes_by_slot`.
    """
    page = example.page

    @cache
    def get_value_finder() -> ValueFinder:
        return ValueFinder(Page(f"<pre>{html.escape(page.html)}", page.url) if plain_text else page)

    def normalize_value(slot: str, value: str) -> str:
        if finder.find_spans(value) and value not in finder.partial_token_values:
            return value
        value_finder = get_value_finder()
        _, occurrence = align_records(value_finder, [{slot: value}])[0].occurrences[0]
        span = value_finder.get_span(occurrence)
        if span.attribute:
            attributes_by_slot[slot] = span.attribute
        elif not finder.find_spans(span.text):
            raise UsageError(f"slot {slot!r}: {shorten(value, 120)!r} is not in {page.url or 'the document'}")
        return span.text

    return [
        {slot: [normalize_value(slot, value) for value in get_values(filler)] for slot, filler in row.items()}
        for row in (*example.records, *example.rejected)
    ]


def _has_aligned_columns(finders: Sequence[SpanFinder], rows_by_example: Sequence[Sequence[Row]]) -> bool:
    """Return whether a tab or a run of spaces follows most values of some slot."""
    gap_flags_by_slot: dict[str, list[bool]] = defaultdict(list)
    for finder, rows in zip(finders, rows_by_example, strict=True):
        text, ends = finder.document.text, finder.document.ends
        for row in rows:
            for slot, value in get_slot_values(row):
                has_gap = any(_COLUMN_GAP.match(text, ends[end - 1]) for _, end in finder.find_spans(value)[:3])
                gap_flags_by_slot[slot].append(has_gap)
    return any(2 * sum(flags) > len(flags) for flags in gap_flags_by_slot.values())


def _check_whole_tokens(task: Task, finders: Sequence[SpanFinder]) -> None:
    """Raise `UsageError` if more than a quarter of a slot's values start or end inside a token."""
    partial_values = set().union(*(finder.partial_token_values for finder in finders))
    for slot in task.slots:
        values = task.get_values(slot)
        invalid_values = [value for value in values if value in partial_values]
        if 4 * len(invalid_values) > len(values):
            raise UsageError(
                f"slot {slot!r}: {shorten(invalid_values[0], 120)!r} starts or ends inside a word; give whole words"
            )


def _iter_other_occurrences(finder: SpanFinder, row: Row, record: FragmentRecord) -> Iterator[Fragment]:
    used_positions = {position for fragment in record for position in fragment.positions}
    for slot, value in dict.fromkeys(get_slot_values(row)):
        for span in finder.find_spans(value):
            if used_positions.isdisjoint(range(*span)):
                yield Fragment(*span, slot)


def _shift_fragments(fragments: Iterable[Fragment], offset: int) -> FragmentRecord:
    return [Fragment(fragment.start + offset, fragment.end + offset, fragment.slot) for fragment in fragments]


def _split_after_labels(document: TokenizedDocument, records: Sequence[FragmentRecord]) -> PartlyLabelledText:
    text = document.text
    last_end = max((fragment.end for record in records for fragment in record), default=1)
    line_end = text.index("\n", document.ends[last_end - 1])
    return PartlyLabelledText(
        text[max(line_end - _MAX_UNLABELLED_CHARACTERS, 0) : line_end + 1],
        text[line_end : line_end + _MAX_UNLABELLED_CHARACTERS],
    )


def _build_excerpt(
    document: TokenizedDocument,
    records: Sequence[FragmentRecord],
    rejected: Sequence[FragmentRecord],
    keep_tabs: bool,
) -> tuple[TokenizedDocument, list[FragmentRecord]]:
    """Remove the parts of `document` that may contain unlabelled records, so that the rest is negative examples.

    Return the excerpt, and `records` with their positions in it.
    """
    positions = _select_positions(document.tokens, sorted([*records, *rejected]))
    new_positions = {old: new for new, old in enumerate(positions)}
    text = "".join(_get_spaced_token(document, position, position - 1 in new_positions) for position in positions)

    def move_fragment(fragment: Fragment) -> Fragment:
        return Fragment(new_positions[fragment.start], new_positions[fragment.end - 1] + 1, fragment.slot)

    return TokenizedDocument(text, keep_tabs), [list(map(move_fragment, record)) for record in records]


def _get_spaced_token(document: TokenizedDocument, position: int, is_contiguous: bool) -> str:
    """Return a token with its leading whitespace. After an omission, a space keeps it apart from the previous one."""
    text = document.text[document.ends[position - 1] if position else 0 : document.ends[position]]
    return f" {text}" if not is_contiguous and text[0].isalnum() else text


def _select_positions(tokens: Sequence[str], records: Sequence[FragmentRecord]) -> list[int]:
    """Select the tokens of `records`, and those after each record up to the next possible record start."""
    extents = list(_iter_record_extents(records))
    fragments = merge_fragments(records)
    starts_by_slot = {
        slot: sorted({fragment.start for fragment in fragments if fragment.slot == slot})
        for slot in {extent.slot for extent in extents}
    }
    prefix_lengths = {slot: _count_common_prefix_tokens(tokens, starts) for slot, starts in starts_by_slot.items()}
    signatures = {
        _get_start_signature(tokens, start, prefix_lengths[slot])
        for slot, starts in starts_by_slot.items()
        for start in starts
    }
    distinct_lengths = sorted(set(prefix_lengths.values()), reverse=True)

    def find_record_start(start: int, limit: int) -> tuple[int, int]:
        """Return the first position before `limit` with a known signature and its prefix length, or `(limit, 0)`."""
        for position in range(start, limit):
            for length in distinct_lengths:
                if _get_start_signature(tokens, position, length) in signatures:
                    return position, length
        return limit, 0

    selected, cursor = {0}, 1
    for extent in extents:
        next_start, prefix_length = find_record_start(cursor, extent.start)
        min_end = min(cursor if prefix_length else cursor + 1, extent.start)
        selected.update(range(cursor, max(next_start - prefix_length, min_end)))
        selected.update(range(extent.start - prefix_lengths[extent.slot], extent.end))
        cursor = max(cursor, extent.end)
    next_start, prefix_length = find_record_start(cursor, len(tokens))
    end = max(next_start if prefix_length else next_start + 1, cursor + prefix_length + 1)
    selected.update(range(cursor, min(end, len(tokens))))
    return sorted(selected)


def _iter_record_extents(records: Sequence[FragmentRecord]) -> Iterator[Fragment]:
    """Yield each record's first fragment, extended to its last. Fragments shared with an earlier record are skipped."""
    seen: set[Fragment] = set()
    for record in records:
        if unshared := [fragment for fragment in record if fragment not in seen]:
            yield unshared[0]._replace(end=max(fragment.end for fragment in unshared))
        seen.update(record)


def _count_common_prefix_tokens(tokens: Sequence[str], starts: Sequence[int]) -> int:
    """Count the tokens that precede all `starts`, back to a line break. A single start gives at most 1."""
    max_length = min(_MAX_PREFIX_TOKENS if len(starts) > 1 else 1, *starts)
    for length in range(1, max_length + 1):
        if len({get_literal_feature(tokens[start - length]) for start in starts}) > 1:
            return length - 1
        if tokens[starts[0] - length] == "\n":
            return length
    return max_length


def _get_start_signature(tokens: Sequence[str], start: int, prefix_length: int) -> tuple[object, ...]:
    token = tokens[start]
    if not is_value_token(token):
        return ()
    if not prefix_length:
        return (get_shape_feature(token),)
    return *map(get_literal_feature, tokens[max(start - prefix_length, 0) : start]), token[0].isalnum()
