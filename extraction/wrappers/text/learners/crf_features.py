"""The CRF's features: of a token, its line, the adjacent lines, and other occurrences of the token in its document.

Feature and role names are keys in wrapper files.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import groupby, pairwise

import msgspec
import numpy as np
from numpy.typing import NDArray

from ....page.elements import BLOCK_TAGS
from ..document import TAG_PREFIX, TokenizedDocument, is_value_token
from ..features import ANY, get_features, get_literal_feature, get_shape_feature, get_token_class
from ..index import TokenIndex, TokenSpan

START_OFFSETS = {"third before": -3, "second before": -2, "before": -1, "first": 0, "second": 1}
END_OFFSETS = {"last but one": -2, "last": -1, "after": 0, "second after": 1, "third after": 2}
ROLES = (*START_OFFSETS, *END_OFFSETS, "inside", "setting")
LINE_FEATURE_PREFIX = "~"
"""Marks the features of a token's line. They count once for a fragment, in the role `setting` of its first token."""

_MIN_DOCUMENT_FREQUENCY = 3
_MIN_SCORE = -12.0
_MAX_COMPARED_OCCURRENCES = 20
_INSIDE_COMPOUND = re.compile(r"(?<=\w)[-'’]?\w|(?<=\w[-'’])\w")

Scores = NDArray[np.float64]


class WordVocabulary(msgspec.Struct, frozen=True, dict=True):
    """Distinguishes proper names from capitalised ordinary words."""

    frequent_words: tuple[str, ...] = msgspec.field(name="common")
    lowercase_words: tuple[str, ...] = msgspec.field(name="lower")

    @classmethod
    def from_index(cls, index: TokenIndex) -> WordVocabulary:
        document_counts, lowercase_counts = Counter[str](), Counter[str]()
        for document in index.documents:
            document_counts.update({token.lower() for token in document.tokens if token.isalpha()})
            lowercase_counts.update({token for token in document.tokens if token.islower()})
        return cls(
            tuple(sorted(word for word, count in document_counts.items() if count >= _MIN_DOCUMENT_FREQUENCY)),
            tuple(sorted(word for word in document_counts if lowercase_counts[word] >= 2)),
        )

    @cached_property
    def _classes_by_word(self) -> dict[str, str]:
        return dict.fromkeys(self.frequent_words, "known") | dict.fromkeys(self.lowercase_words, "ordinary")

    def get_frequency_class(self, word: str) -> str:
        return self._classes_by_word.get(word.lower(), "rare")


class CrfFeatures:
    """Token features in CSR layout: token `i` has `names[n]` for `n` in `feature_ids[offsets[i]:offsets[i + 1]]`."""

    def __init__(self, index: TokenIndex, vocabulary: WordVocabulary) -> None:
        self.index, self._vocabulary = index, vocabulary
        self._label_features: list[str] = []
        self._is_inside_compound: list[bool] = []
        rows: list[list[str]] = []
        for document in index.documents:  # each list also gets an entry for the empty token after the document
            lines = _split_lines(document.tokens)
            rows += *self._compute_token_features(document, lines), ["end"]
            self._label_features += _list_label_features(document.tokens, lines)
            self._is_inside_compound += (
                bool(_INSIDE_COMPOUND.match(document.text, start)) for start in document.starts
            )
            self._is_inside_compound.append(False)
        ids: dict[str, int] = defaultdict(lambda: len(ids))
        self.feature_ids = np.array([ids[name] for row in rows for name in row], dtype=np.int32)
        self.offsets = np.cumsum([0, *map(len, rows)])
        self.names = list(ids)
        self._value_mask = np.array(list(map(is_value_token, index.tokens)))
        self._document_indices = np.cumsum([0, *(not token for token in index.tokens)])
        # Repetitions are compared on the tokens without line breaks; an ordinal is an index into that sequence.
        self._positions = [position for position, token in enumerate(index.tokens) if token != "\n"]
        self._lowercase_tokens = [index.tokens[position].lower() for position in self._positions]
        self._ordinals_by_token: dict[tuple[int, str], list[int]] = defaultdict(list)
        for ordinal, position in enumerate(self._positions):
            self._ordinals_by_token[self._document_indices[position], self._lowercase_tokens[ordinal]].append(ordinal)

    def _compute_token_features(self, document: TokenizedDocument, lines: Sequence[range]) -> list[list[str]]:
        tokens = document.tokens
        classes = list(map(self._get_extended_class, tokens))
        rows = [[*_get_lexical_features(token), name] for token, name in zip(tokens, classes, strict=True)]
        for previous, position in pairwise(range(len(tokens))):
            space = " " if document.starts[position] > document.ends[previous] else ""
            rows[position].append(f"{get_literal_feature(tokens[previous])}+{get_literal_feature(tokens[position])}")
            rows[position].append(f"{classes[previous]}+{space}{classes[position]}")
        for line_index, line in enumerate(lines):
            line_features = [LINE_FEATURE_PREFIX + name for name in _iter_line_features(tokens, lines, line_index)]
            for position in line:
                rows[position] += line_features
        for position, occurrence_features in _iter_occurrence_features(tokens, lines):
            rows[position] += occurrence_features
        return rows

    def _get_extended_class(self, token: str) -> str:
        is_capitalised = len(token) > 1 and token[0].isupper()
        return f"{get_token_class(token)} {self._vocabulary.get_frequency_class(token) if is_capitalised else ''}"

    def get_fragment_features(self, start: int, end: int) -> list[str]:
        before, after = self.index.tokens[start - 1], self.index.tokens[end]
        inside = [token for token in self.index.tokens[start:end] if token != "\n"]
        outline = " ".join(shape for shape, _ in groupby(map(get_shape_feature, inside)))
        context = self._format_context_shapes(start, end)
        return [
            "bias",
            f"length {min(len(inside), 12)}",
            f"lines {end - start - len(inside) + 1}",
            f"is {' '.join(inside).lower()}",
            f"outline {outline}",
            f"kinds {' '.join(map(get_token_class, inside))}",
            f"between {context}",
            f"{outline} between {context}",
            f"cuts a word: {self._is_inside_compound[start]}, {self._is_inside_compound[end]}",
            f"{self._label_features[start]} after {get_literal_feature(before)}, before {get_shape_feature(after)}",
            *self._iter_repetition_features(start, end),
            f"open brackets {inside.count('(') - inside.count(')')}",
        ]

    def _format_context_shapes(self, start: int, end: int) -> str:
        return f"{get_shape_feature(self.index.tokens[start - 1])} … {get_shape_feature(self.index.tokens[end])}"

    def _iter_repetition_features(self, start: int, end: int) -> Iterator[str]:
        """Describe other occurrences of the fragment in its document, and whether they share its adjacent tokens."""
        tokens = self._lowercase_tokens
        first, stop = bisect_left(self._positions, start), bisect_left(self._positions, end)
        length = stop - first
        candidates = self._ordinals_by_token[self._document_indices[start], tokens[first]][:_MAX_COMPARED_OCCURRENCES]
        repeats = [
            other for other in candidates if other != first and tokens[other : other + length] == tokens[first:stop]
        ]
        sides = {(tokens[other - 1] == tokens[first - 1], tokens[other + length] == tokens[stop]) for other in repeats}
        for is_same_before, is_same_after in sorted(sides):
            yield f"repeated, {min(length, 3)} long; with the token before: {is_same_before}, after: {is_same_after}"
        for other in repeats[:3]:
            context = self._format_context_shapes(self._positions[other], self._positions[other + length - 1] + 1)
            yield f"repeated between {context}"

    def compute_token_scores(self, weights: Scores) -> Scores:
        """Sum `weights`, which has a row for each of `names`, to a row for each token."""
        return np.add.reduceat(weights.astype(np.float32)[self.feature_ids], self.offsets[:-1]).astype(np.float64)

    def find_top_spans(
        self, role_scores: Scores, max_length: int, max_count: int, bias: float
    ) -> list[tuple[TokenSpan, float]]:
        """Return up to `max_count` spans with the highest sums of `role_scores`, and those sums."""
        token_count, padded = len(role_scores), np.pad(role_scores, ((3, 3), (0, 0)))

        def sum_roles(offsets: dict[str, int]) -> Scores:
            columns = (padded[3 + offset :][:token_count, ROLES.index(role)] for role, offset in offsets.items())
            return sum(columns, np.zeros(token_count))

        inside_scores = role_scores[:, ROLES.index("inside")]
        prefix_sums = np.cumsum(inside_scores) - inside_scores
        start_scores = np.where(self._value_mask, sum_roles(START_OFFSETS | {"setting": 0}) - prefix_sums, -np.inf)
        end_scores = np.where(np.roll(self._value_mask, 1), sum_roles(END_OFFSETS) + prefix_sums, -np.inf)
        spans, scores, min_score = np.zeros((0, 2), dtype=np.int64), np.zeros(0), _MIN_SCORE - bias
        for length in range(1, min(max_length + 1, token_count)):
            sums = start_scores[:-length] + end_scores[length:]
            starts = np.flatnonzero(sums > min_score)
            starts = starts[self._document_indices[starts] == self._document_indices[starts + length]]
            spans, scores = np.vstack([spans, np.c_[starts, starts + length]]), np.r_[scores, sums[starts]]
            if len(scores) > max_count:
                best = np.argsort(-scores, kind="stable")[:max_count]
                spans, scores, min_score = spans[best], scores[best], scores[best[-1]]
        return [((start, end), score) for (start, end), score in zip(spans.tolist(), scores.tolist(), strict=True)]


@lru_cache(maxsize=1 << 16)
def _get_lexical_features(token: str) -> tuple[str, ...]:
    features = [feature for feature in get_features(token) if feature not in (ANY, "<Alnum>", "<Text>")]
    if len(token) > 4 and token.isalpha():
        features.append(f"-{token[-3:].lower()}")
    return tuple(features)


def _split_lines(tokens: Sequence[str]) -> list[range]:
    """Return the non-empty position ranges between line breaks and block tags."""
    breaks = [position for position, token in enumerate(tokens) if token == "\n" or _is_block_tag(token)]
    return [range(start + 1, end) for start, end in pairwise(breaks) if end > start + 1]


def _is_block_tag(token: str) -> bool:
    return token[0] == TAG_PREFIX and token[1:-1].lstrip("/").partition(" ")[0] in BLOCK_TAGS


def _find_line_label(tokens: Sequence[str], line: range) -> str:
    """Return the literal of the word before a colon near the start of `line`, or `none`."""
    for position in line[1:5]:
        if tokens[position] == ":" and tokens[position - 1].isalpha():
            return get_literal_feature(tokens[position - 1])
    return "none"


def _list_label_features(tokens: Sequence[str], lines: Sequence[range]) -> list[str]:
    features = ["label none"] * (len(tokens) + 1)
    for line in lines:
        features[line.start : line.stop] = [f"label {_find_line_label(tokens, line)}"] * len(line)
    return features


def _iter_line_features(tokens: Sequence[str], lines: Sequence[range], line_index: int) -> Iterator[str]:
    yield f"label {_find_line_label(tokens, lines[line_index])}"
    yield f"line number {line_index.bit_length()}"
    yield f"line length {len(lines[line_index]).bit_length()}"
    for name, other_index in (("previous", line_index - 1), ("this", line_index), ("next", line_index + 1)):
        if 0 <= other_index < len(lines):
            line_tokens = tokens[lines[other_index].start : lines[other_index].stop]
            capitalised = (token for token in line_tokens[:12] if token[0].isupper())
            word_classes = {feature for token in capitalised for feature in get_features(token) if feature[0] == "@"}
            yield from (f"{name} line has {word_class}" for word_class in sorted(word_classes))
            yield f"{name} line starts {get_literal_feature(line_tokens[0])}"
            yield f"{name} line has lower case {min(sum(map(str.islower, line_tokens)).bit_length(), 3)}"


def _iter_occurrence_features(tokens: Sequence[str], lines: Sequence[range]) -> Iterator[tuple[int, list[str]]]:
    """Yield the position of each capitalised word and number, and features of its other occurrences' contexts."""
    occurrences_by_key = defaultdict(list)
    for line in lines:
        label = _find_line_label(tokens, line)
        for position in line:
            token = tokens[position]
            if len(token) > 1 and token[0].isupper():
                occurrences_by_key[token.lower()].append((position, label))
            elif token.isdigit():
                occurrences_by_key["".join(tokens[position : position + 3])].append((position, label))
    for occurrences in occurrences_by_key.values():
        for rank, (position, _) in enumerate(occurrences):
            features = {f"occurs {min(len(occurrences), 3)} times, {'again' if rank else 'first'}"}
            for other, label in occurrences[:5]:
                if other != position:
                    preceding = other - 2 if tokens[other - 1] == "." and other > 1 else other - 1
                    features.add(f"also under {label}")
                    features.add(f"also after {get_token_class(tokens[preceding])}")
                    features.add(f"also before {get_token_class(tokens[other + 1])}")
            yield position, sorted(features)
