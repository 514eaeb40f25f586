"""WIEN's six wrapper classes (Kushmerick and Thomas 2003, 2.1): delimiter strings around values, tuples and table.

Learning enumerates candidate delimiters and returns the first combination that is consistent with all examples.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice, product
from typing import Annotated, NamedTuple

import msgspec
from msgspec.structs import replace

from ..alignment import merge_fragments
from ..document import TokenizedDocument, decode_value, is_layout_token
from ..patterns import find_common_prefix
from ..program import SlotValues, TextProgram
from ..training_set import InexpressibleError, TrainingSet

MAX_COMBINATIONS = 20_000
"""The number of delimiter combinations that are tested."""
MAX_HEAD_TAIL_SEARCHES = 64
"""The number of consistent combinations for which a head and a tail are searched."""
_MAX_DELIMITER_CHARACTERS = 300
_MAX_CANDIDATES = 8  # for one left delimiter, closing delimiter or tail

Delimiter = Annotated[str, msgspec.Meta(min_length=1)]


class DelimitedColumn(msgspec.Struct, frozen=True):
    slot: str
    left: Delimiter
    right: Delimiter


class Delimiters(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    """An empty `head`, `opening`, `closing` or `tail` is ignored."""

    columns: Annotated[tuple[DelimitedColumn, ...], msgspec.Meta(min_length=1)]
    nested: bool = False
    head: str = ""
    opening: str = ""
    closing: str = ""
    tail: str = ""

    @cached_property
    def _next_left_patterns(self) -> list[re.Pattern[str]]:
        """After level k, a nested wrapper may descend to k + 1, stay, or return to any outer level."""
        lefts = [column.left for column in self.columns]
        return [
            re.compile("|".join(map(re.escape, sorted(lefts[: level + 2], key=len, reverse=True))))
            for level in range(len(lefts))
        ]

    def find_next_value(self, text: str, offset: int, previous_column: int | None) -> tuple[int, int] | None:
        """Return the column and start of the value that follows one of `previous_column` ending at `offset`."""
        if previous_column is None:
            offset = text.find(self.head, offset)
        elif self.nested:
            return self._find_next_nested_value(text, offset, previous_column)
        elif previous_column + 1 < len(self.columns):
            return self._skip_left_delimiter(text, offset, previous_column + 1)
        else:
            offset = text.find(self.closing, offset)
        if offset < 0:
            return None
        tuple_start = text.find(self.opening or self.columns[0].left, offset)
        if tuple_start < 0 or self._has_tail_between(text, offset, tuple_start):
            return None
        return self._skip_left_delimiter(text, tuple_start, 0)

    def _find_next_nested_value(self, text: str, offset: int, previous_column: int) -> tuple[int, int] | None:
        match = self._next_left_patterns[previous_column].search(text, offset)
        if not match or self._has_tail_between(text, offset, match.start()):
            return None
        reachable_columns = self.columns[: previous_column + 2]
        return max(level for level, column in enumerate(reachable_columns) if column.left == match[0]), match.end()

    def _skip_left_delimiter(self, text: str, offset: int, column: int) -> tuple[int, int] | None:
        left = self.columns[column].left
        left_start = text.find(left, offset)
        return None if left_start < 0 else (column, left_start + len(left))

    def _has_tail_between(self, text: str, start: int, end: int) -> bool:
        return bool(self.tail) and text.find(self.tail, start, end + len(self.tail)) >= 0

    def scan_values(self, text: str) -> Iterator[tuple[int, str]]:
        """Yield `(column, value)` pairs: the survey's exec procedure."""
        offset, column = 0, None
        while next_value := self.find_next_value(text, offset, column):
            column, start = next_value
            offset = text.find(self.columns[column].right, start)
            if offset < 0:
                return
            yield column, decode_value(text[start:offset])


class DelimiterProgram(TextProgram, frozen=True):
    delimiters: Delimiters

    def extract_records(self, document: TokenizedDocument) -> Iterator[SlotValues]:
        slots = [column.slot for column in self.delimiters.columns]
        record: list[tuple[int, str]] = []
        for next_column, next_value in self.delimiters.scan_values(document.text):
            continues_list = self.slots.get(slots[next_column]) and (next_column > 0 or len(slots) == 1)
            if record and next_column <= record[-1][0] and not continues_list:
                yield [(slots[column], value) for column, value in record]
                record = [(column, value) for column, value in record if column < next_column]
            record.append((next_column, next_value))
        if self.delimiters.nested or len(record) >= len(slots):
            yield [(slots[column], value) for column, value in record]

    def format_lines(self) -> Iterator[str]:
        delimiters = self.delimiters
        yield from _format_optional_delimiters(head=delimiters.head, open=delimiters.opening)
        for level, column in enumerate(delimiters.columns):
            indent = "  " * level if delimiters.nested else ""
            yield f"{indent}{column.slot}: left {column.left!r}, right {column.right!r}"
        yield from _format_optional_delimiters(close=delimiters.closing, tail=delimiters.tail)


def _format_optional_delimiters(**delimiters: str) -> list[str]:
    return [f"{name} {delimiter!r}" for name, delimiter in delimiters.items() if delimiter]


class _Gap(NamedTuple):
    """The text between two values. `previous_column` is None at a document's start, `next_column` at its end."""

    document_text: str
    start: int
    end: int
    previous_column: int | None
    next_column: int | None

    @property
    def text(self) -> str:
        return self.document_text[self.start : self.end]

    def is_skipped_by(self, delimiters: Delimiters) -> bool:
        expected = None if self.next_column is None else (self.next_column, self.end)
        return delimiters.find_next_value(self.document_text, self.start, self.previous_column) == expected


@dataclass(frozen=True)
class WrapperClass:
    name: str
    has_head_and_tail: bool = False
    has_open_and_close: bool = False
    is_nested: bool = False

    PROGRAM = DelimiterProgram

    def fit(self, training_set: TrainingSet) -> DelimiterProgram:
        slots = self._get_slot_order(training_set)
        gaps, values_by_column = _split_documents(training_set, slots)
        rights = [self._find_right(slot, column, values_by_column[column], gaps) for column, slot in enumerate(slots)]
        lefts = [self._list_left_candidates(slot, column, gaps) for column, slot in enumerate(slots)]
        inner_gaps = [gap for gap in gaps if gap.previous_column is not None and gap.next_column is not None]
        candidates = islice(self._iter_candidates(slots, lefts, rights, gaps), MAX_COMBINATIONS)
        consistent = (candidate for candidate in candidates if _is_consistent(candidate, inner_gaps))
        for candidate in islice(consistent, MAX_HEAD_TAIL_SEARCHES if self.has_head_and_tail else None):
            if delimiters := self._complete_candidate(candidate, gaps):
                return DelimiterProgram(
                    training_set.tokenizer, dict(training_set.slots), training_set.link_slots, delimiters
                )
        raise InexpressibleError(self.name, "no delimiters distinguish the start of a record from the other text")

    def _get_slot_order(self, training_set: TrainingSet) -> list[str]:
        orders = [[fragment.slot for fragment in record] for record in training_set.records]
        slots = list(dict.fromkeys(max(orders, key=lambda order: len(set(order)))))
        for order in orders:
            if len(order) > len(set(order)) and not self.is_nested:
                raise InexpressibleError(self.name, "a slot has several values in one record")
            collapsed_order = [slot for slot, _ in groupby(order)]
            if collapsed_order != (slots[: len(collapsed_order)] if self.is_nested else slots):
                raise InexpressibleError(self.name, "the records do not all have the same slots in the same order")
        return slots

    def _find_right(self, slot: str, column: int, values: Sequence[str], gaps: Sequence[_Gap]) -> str:
        """Return the shortest common prefix of the gaps after `values` that occurs in none of `values`."""
        following_texts = [gap.text[:_MAX_DELIMITER_CHARACTERS] for gap in gaps if gap.previous_column == column]
        prefix = "".join(find_common_prefix(following_texts))
        token_prefixes = (prefix[:end] for end in TokenizedDocument(prefix, keep_tabs=True).ends)
        for right in _rank_delimiters(token_prefixes, (prefix[:end] for end in range(len(prefix) + 1))):
            if all((value + right).find(right) == len(value) for value in values):
                return right
        raise InexpressibleError(self.name, f"the values of slot {slot!r} have no common right delimiter")

    def _list_left_candidates(self, slot: str, column: int, gaps: Sequence[_Gap]) -> list[str]:
        """Return common suffixes of the gaps before the column. Inside a tuple, the first valid one is sufficient."""
        preceding_texts = [gap.text for gap in gaps if gap.next_column == column]
        suffix = "".join(find_common_prefix(text[-_MAX_DELIMITER_CHARACTERS:][::-1] for text in preceding_texts))[::-1]
        token_suffixes = (suffix[start:] for start in TokenizedDocument(suffix, keep_tabs=True).starts)
        lefts = _rank_delimiters(token_suffixes, (suffix[start:] for start in range(len(suffix))))
        if column:
            lefts = [
                left for left in lefts if all(text.find(left) + len(left) == len(text) for text in preceding_texts)
            ]
        if not lefts:
            raise InexpressibleError(self.name, f"the values of slot {slot!r} have no common left delimiter")
        if column and not self.is_nested:
            return lefts[:1]
        return [*lefts[:_MAX_CANDIDATES], *lefts[_MAX_CANDIDATES:][-1:]]

    def _iter_candidates(
        self, slots: list[str], lefts: list[list[str]], rights: list[str], gaps: Sequence[_Gap]
    ) -> Iterator[Delimiters]:
        """Yield all combinations of delimiters, without head and tail."""
        openings, closings = [""], [""]
        if self.has_open_and_close:
            openings = _list_common_ngrams([gap for gap in gaps if gap.next_column == 0], from_end=True)
            closing_gaps = [gap for gap in gaps if gap.previous_column == len(slots) - 1]
            closings = _list_common_ngrams(closing_gaps, from_end=False)[-_MAX_CANDIDATES:]
        for *selected_lefts, opening, closing in product(*lefts, openings, closings):
            columns = tuple(map(DelimitedColumn, slots, selected_lefts, rights, strict=True))
            yield Delimiters(columns, self.is_nested, opening=opening, closing=closing)

    def _complete_candidate(self, candidate: Delimiters, gaps: Sequence[_Gap]) -> Delimiters | None:
        """Add a head and a tail if the class has them. Return None unless the result is consistent with `gaps`."""
        if not self.has_head_and_tail:
            return candidate if _is_consistent(candidate, gaps) else None
        head_gaps = [gap for gap in gaps if gap.previous_column is None]
        other_gaps = [gap for gap in gaps if gap.previous_column is not None]
        heads = _list_common_ngrams([gap for gap in head_gaps if gap.next_column is not None], from_end=True)
        tails = _list_common_ngrams([gap for gap in other_gaps if gap.next_column is None], from_end=False)
        valid_tails = (tail for tail in tails if _is_consistent(replace(candidate, tail=tail), other_gaps))
        for tail in islice(valid_tails, _MAX_CANDIDATES):
            for head in heads:
                if _is_consistent(delimiters := replace(candidate, head=head, tail=tail), head_gaps):
                    return delimiters
        return None


def _is_consistent(delimiters: Delimiters, gaps: Sequence[_Gap]) -> bool:
    return all(gap.is_skipped_by(delimiters) for gap in gaps)


def _split_documents(training_set: TrainingSet, slots: list[str]) -> tuple[list[_Gap], list[list[str]]]:
    """Return the gaps of all documents, and the values of each column."""
    gaps: list[_Gap] = []
    values_by_column: list[list[str]] = [[] for _ in slots]
    index = training_set.index
    for document, records in zip(index.documents, training_set.records_by_document, strict=True):
        gap_start, previous_column = 0, None
        for fragment in merge_fragments(records):
            (start, end), column = index.get_character_range(fragment.span), slots.index(fragment.slot)
            gaps.append(_Gap(document.text, gap_start, start, previous_column, column))
            values_by_column[column].append(document.text[start:end])
            gap_start, previous_column = end, column
        gaps.append(_Gap(document.text, gap_start, len(document.text), previous_column, None))
    return gaps, values_by_column


def _rank_delimiters(token_affixes: Iterable[str], character_affixes: Iterable[str]) -> list[str]:
    """Order delimiters: whole tokens before other substrings, and shorter before longer."""
    by_tokens = sorted(token_affixes, key=lambda affix: (affix.count("⟨") != affix.count("⟩"), len(affix)))
    return list(dict.fromkeys(filter(None, by_tokens + sorted(character_affixes, key=len))))


def _list_common_ngrams(gaps: Sequence[_Gap], from_end: bool) -> list[str]:
    """Return the runs of 1 to 3 tokens near one end of `gaps` that all contain: tags first, the empty string last."""
    texts = [gap.text for gap in gaps]
    shortest = min(texts, key=len, default="")
    window_size = 4 * _MAX_DELIMITER_CHARACTERS
    window = TokenizedDocument(shortest[-window_size:] if from_end else shortest[:window_size])
    nearest_positions = range(len(window.tokens))[:: -1 if from_end else 1][:40]
    positions = sorted(nearest_positions, key=lambda position: not is_layout_token(window.tokens[position]))
    ngrams = [
        window.text[window.starts[position] : window.ends[position + length - 1]]
        for length in (1, 2, 3)
        for position in positions
        if position + length <= len(window.tokens)
    ]
    return [ngram for ngram in dict.fromkeys([*ngrams, ""]) if all(ngram in text for text in texts)]


LR = WrapperClass("lr")
HLRT = WrapperClass("hlrt", has_head_and_tail=True)
OCLR = WrapperClass("oclr", has_open_and_close=True)
HOCLRT = WrapperClass("hoclrt", has_head_and_tail=True, has_open_and_close=True)
NLR = WrapperClass("nlr", is_nested=True)
NHLRT = WrapperClass("nhlrt", has_head_and_tail=True, is_nested=True)
