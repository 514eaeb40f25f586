"""The pattern matcher. Sets of tokens and boundaries are bitsets, so a pattern is tested at all positions at once."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import accumulate
from operator import and_, or_

from .document import TokenizedDocument
from .features import ANY, get_features
from .patterns import Condition, Context, PatternElement, TokenPattern

TokenSpan = tuple[int, int]
"""The start and the exclusive end of a fragment."""
SpanSet = dict[int, int]
"""A set of token spans: for each length, the bitset of their starts."""

_CONTEXT_CACHE_SIZE = 128


def to_bitset(positions: Iterable[int]) -> int:
    positions = list(positions)
    packed = bytearray(max(positions, default=0) // 8 + 1)
    for position in positions:
        packed[position >> 3] |= 1 << (position & 7)
    return int.from_bytes(packed, "little")


def iter_bits(bitset: int) -> Iterator[int]:
    """Yield the positions of the set bits in ascending order."""
    digits = f"{bitset:b}"
    last_index, digit_index = len(digits) - 1, len(digits)
    while (digit_index := digits.rfind("1", 0, digit_index)) >= 0:
        yield last_index - digit_index


def count_spans(spans: SpanSet) -> int:
    return sum(starts.bit_count() for starts in spans.values())


def count_common_spans(spans: SpanSet, other_spans: SpanSet) -> int:
    return sum((starts & other_spans.get(length, 0)).bit_count() for length, starts in spans.items())


def list_spans(spans: SpanSet) -> list[TokenSpan]:
    return sorted((start, start + length) for length, starts in spans.items() for start in iter_bits(starts))


def filter_spans(spans: SpanSet, starts: int, ends: int) -> SpanSet:
    """Return the spans whose start is in the bitset `starts` and whose end is in the bitset `ends`."""
    return {length: retained for length, bitset in spans.items() if (retained := bitset & starts & ends >> length)}


class TokenIndex:
    """An inverted index of concatenated documents. Each is followed by an empty token, which no pattern matches."""

    def __init__(self, documents: Sequence[TokenizedDocument], value_ranges: Iterable[range] = ()) -> None:
        self.documents = documents
        self.tokens = [token for document in documents for token in (*document.tokens, "")]
        self.offsets = list(accumulate((len(document.tokens) + 1 for document in documents), initial=0))
        self.all_positions = (1 << len(self.tokens)) - 1
        self._positions_by_token: dict[str, list[int]] = defaultdict(list)
        for position, token in enumerate(self.tokens):
            self._positions_by_token[token].append(position)
        self._tokens_by_feature: dict[str, list[str]] = defaultdict(list)
        for token in self._positions_by_token:
            for feature in get_features(token):
                self._tokens_by_feature[feature].append(token)
        self._data_positions = {
            position for positions in value_ranges for position in positions if self._is_unique_word(position)
        }
        self._bitsets_by_feature: dict[str, int] = {}
        self._get_match_flags = lru_cache(_CONTEXT_CACHE_SIZE)(lambda context: f"{self.match_context(context):b}"[::-1])

    def _is_unique_word(self, position: int) -> bool:
        token = self.tokens[position]
        return len(self._positions_by_token[token]) == 1 and token.isalnum()

    def get_document_index(self, position: int) -> int:
        return bisect_left(self.offsets, position + 1) - 1

    def get_character_range(self, span: TokenSpan) -> tuple[int, int]:
        """Return the start and end of `span` in the text of its document."""
        start, end = span
        document_index = self.get_document_index(start)
        document, offset = self.documents[document_index], self.offsets[document_index]
        return document.starts[start - offset], document.ends[end - offset - 1]

    def get_testable_features(self, position: int) -> tuple[str, ...]:
        """Return the features that a rule may test: all but the literal of a word that occurs once, inside a value."""
        if not 0 <= position < len(self.tokens):
            return ()
        features = get_features(self.tokens[position])
        return features[1:] if position in self._data_positions else features

    def match_feature(self, feature: str) -> int:
        """Return the bitset of the tokens that have `feature`."""
        if feature not in self._tokens_by_feature:
            return 0
        if feature not in self._bitsets_by_feature:
            self._bitsets_by_feature[feature] = to_bitset(
                position for token in self._tokens_by_feature[feature] for position in self._positions_by_token[token]
            )
        return self._bitsets_by_feature[feature]

    def match_condition(self, condition: Condition) -> int:
        """Return the bitset of the boundaries that satisfy `condition`."""
        offset, feature = condition
        return self.match_feature(feature) >> offset if offset >= 0 else self.match_feature(feature) << -offset

    def match_context(self, context: Context) -> int:
        """Return the bitset of the boundaries that satisfy all conditions of `context`."""
        return reduce(and_, map(self.match_condition, context), self.all_positions)

    def find_next_match(self, context: Context, start: int, limit: int) -> int | None:
        """Return the first boundary from `start` to `limit`, inclusive, that matches `context`."""
        boundary = self._get_match_flags(context).find("1", start, limit + 1)
        return None if boundary < 0 else boundary

    def match_element(self, element: PatternElement) -> int:
        """Return the bitset of the tokens that pass the feature tests of `element`."""
        matches = reduce(and_, map(self.match_feature, element.all_of), self.match_feature(ANY))
        if element.one_of:
            matches &= reduce(or_, map(self.match_feature, element.one_of))
        return matches

    def match_pattern(self, pattern: TokenPattern) -> SpanSet:
        spans = {0: self.all_positions}
        for element in pattern:
            matches, extended_spans = self.match_element(element), defaultdict[int, int](int)
            for length, starts in spans.items():
                for count in range(element.max_count + 1):
                    if count >= element.min_count:
                        extended_spans[length + count] |= starts
                    if count == element.max_count or not (starts := starts & matches >> length + count):
                        break
            spans = extended_spans
        return spans

    def find_match_starts(self, pattern: TokenPattern) -> int:
        return reduce(or_, self.match_pattern(pattern).values(), 0)

    def find_match_ends(self, pattern: TokenPattern) -> int:
        return reduce(or_, (starts << length for length, starts in self.match_pattern(pattern).items()), 0)
