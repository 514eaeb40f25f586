"""Patterns for lines of generated text, and candidates for their parts. Unlike token patterns, they match spaces.

Each `list_*_candidates` function returns the candidate that a programmer would most likely write first.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Annotated, NamedTuple

import msgspec

from ..alignment import Fragment
from ..document import TAG_PREFIX, TokenizedDocument
from ..features import get_features
from ..index import TokenIndex
from ..patterns import find_common_prefix

MAX_WILDCARD_CHARACTERS = 5_000
_MAX_CONSTANT_GAP_WORDS = 6
_MAX_CONTEXT_TERMS = 80

WILDCARD, MULTILINE_WILDCARD, NON_SPACE, OPTIONAL_SPACE = "<*>", "<Lines>", "<Chunk>", "<Space?>"
AMOUNT, NUMBER, WORD, NAME = "<Amount>", "<Number>", "<Word>", "<Name>"

_LETTER = r"[^\W\d_]"
_CAPITALISED_WORD = rf"(?![a-zß-ÿ]){_LETTER}(?:[-'’]?{_LETTER})*+"
_CLASS_REGEXES = {
    WILDCARD: rf"[^\n]{{0,{MAX_WILDCARD_CHARACTERS}}}?",
    MULTILINE_WILDCARD: rf"(?s:.{{0,{MAX_WILDCARD_CHARACTERS}}}?)",
    NON_SPACE: r"[^\s⟨]{1,500}",
    AMOUNT: r"(?:(?<!\w)[-+])?(?<!\d)(?<!\d[.,'])\d++(?:[.,']\d++){0,9}",
    NUMBER: r"(?<!\d)\d++",
    WORD: rf"(?<!{_LETTER}){_LETTER}++",
    NAME: rf"(?<!{_LETTER})(?-i:{_CAPITALISED_WORD}(?: {_CAPITALISED_WORD}){{0,9}})",
    OPTIONAL_SPACE: r"[ \t]*+",
    " ": r"[ \t]++",
}

Terms = tuple[str, ...]
"""A term is a key of `_CLASS_REGEXES` or a literal token."""
ValueRange = tuple[int, int, str]
"""The start and end of a value in the text of its document, and its slot."""
LineMatch = list[ValueRange]


class LinePart(NamedTuple):
    terms: Terms
    slot: str = ""
    """Empty for a gap: the text before, between or after values."""

    def __str__(self) -> str:
        text = "".join(term.replace("\n", r"\n").replace("\t", r"\t") for term in self.terms)
        return f"{{{self.slot}:{text}}}" if self.slot else text


class LinePattern(msgspec.Struct, frozen=True, dict=True, array_like=True):
    parts: Annotated[tuple[LinePart, ...], msgspec.Meta(max_length=1_000)]

    @cached_property
    def slots(self) -> list[str]:
        return [part.slot for part in self.parts if part.slot]

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        """Each wildcard starts an atomic group, which prevents backtracking. Empty groups mark a value's ends."""
        pieces: list[str] = []
        for part in self.parts:
            marker = "()" if part.slot else ""
            pieces.append(marker)
            for term in part.terms:
                if term in (WILDCARD, MULTILINE_WILDCARD):
                    pieces.append(")(?>")
                pieces.append(_to_regex(term))
            pieces.append(marker)
        return re.compile(f"(?>{''.join(pieces)})", re.IGNORECASE)

    def iter_matches(self, text: str) -> Iterator[LineMatch]:
        offset = 0
        while self.slots and offset < len(text) and (match := self._regex.search(text, offset)):
            yield [
                (match.start(2 * slot_index + 1), match.start(2 * slot_index + 2), slot)
                for slot_index, slot in enumerate(self.slots)
            ]
            offset = max(match.start(2 * len(self.slots)), match.start() + 1)

    def __str__(self) -> str:
        return "".join(map(str, self.parts))


def _to_regex(term: str) -> str:
    if term in _CLASS_REGEXES:
        return _CLASS_REGEXES[term]
    if term.isalpha() and len(term) > 1:
        return rf"(?<!{_LETTER}){term}(?!{_LETTER})"
    return re.escape(term)


def _iter_disjoint_matches(patterns: Iterable[LinePattern], text: str) -> Iterator[LineMatch]:
    """Yield the matches of `patterns` in order, except those that overlap an earlier match."""
    is_matched = bytearray(len(text))
    for pattern in patterns:
        for match in pattern.iter_matches(text):
            start, end = match[0][0], match[-1][1]
            if is_matched.find(1, start, end) < 0:
                is_matched[start:end] = b"\1" * (end - start)
                yield match


class LineFinder(msgspec.Struct, frozen=True):
    patterns: tuple[LinePattern, ...]
    fallbacks: tuple[LinePattern, ...] = ()
    """Patterns for lines in which one value has another type or is missing."""
    separators: dict[str, str] = msgspec.field(default_factory=dict)
    """The token at which each list slot's text is split into items."""

    def find_fragments(self, index: TokenIndex) -> Iterator[Fragment]:
        for document, offset in zip(index.documents, index.offsets, strict=False):
            for rank, match in enumerate(_iter_disjoint_matches(self.patterns + self.fallbacks, document.text), 1):
                for text_start, text_end, slot in match:
                    start = offset + bisect_left(document.starts, text_start)
                    end = offset + bisect_right(document.ends, text_end)
                    separator = self.separators.get(slot)
                    splits = (position for position in range(start, end) if index.tokens[position] == separator)
                    for left, right in pairwise([start - 1, *splits, end]):
                        if left + 1 < right:
                            yield Fragment(left + 1, right, slot, 1 / rank)

    def format_lines(self) -> Iterator[str]:
        yield from map(str, self.patterns)
        yield from (f"else {pattern}" for pattern in self.fallbacks)
        yield from (f"{slot} is split at {separator!r}" for slot, separator in self.separators.items())


def to_terms(text: str) -> Terms:
    """Return the tokens and spaces of `text`. Numbers, months and weekdays are generalised to their class."""
    document, terms, previous_end = TokenizedDocument(text, keep_tabs=True), list[str](), 0
    for token, start, end in zip(document.tokens, document.starts, document.ends, strict=True):
        if start > previous_end:
            terms.append(" ")
        if token.isdigit():
            terms.append(NUMBER)
        elif not {"@month", "@day"}.isdisjoint(get_features(token)):
            terms.append(WORD)
        else:
            terms.append(token.lower())
        previous_end = end
    if previous_end < len(text):
        terms.append(" ")
    return tuple(terms)


def is_word(term: str) -> bool:
    return term[0].isalpha()


def list_value_candidates(values: Sequence[str], following_texts: Sequence[str]) -> list[Terms]:
    if any("\n" in value for value in values):
        return [(MULTILINE_WILDCARD,)]
    candidates: list[Terms] = []
    if all(re.fullmatch(_CLASS_REGEXES[AMOUNT], value) for value in values):
        candidates.append((AMOUNT,))
    shape, *other_shapes = {tuple(WORD if is_word(term) else term for term in to_terms(value)) for value in values}
    if not other_shapes and NUMBER in shape:
        candidates.append(shape)
    if all(re.fullmatch(r"\S*\d\S*", value) for value in values) and all(
        text[:1].isspace() for text in following_texts
    ):
        candidates.append((NON_SPACE,))
    return [*candidates, (WILDCARD,), (NON_SPACE,), (NAME,), (WORD,), (NUMBER, WILDCARD)]


def list_infix_candidates(gaps: Sequence[Terms], value: Terms) -> list[Terms]:
    """Return candidates that match `gaps`, the texts between `value` and the next value on its line."""
    is_constant = len(set(gaps)) == 1
    if is_constant and sum(map(is_word, gaps[0])) <= _MAX_CONSTANT_GAP_WORDS:
        return [gaps[0]]
    if not is_constant and len({tuple(term for term in gap if term not in " \t") for gap in gaps}) == 1:
        return [tuple(OPTIONAL_SPACE if term in " \t" else term for term in max(gaps, key=len))]
    prefix = find_common_prefix(gaps)
    reversed_suffix = find_common_prefix([gap[len(prefix) :][::-1] for gap in gaps])
    short_suffix = _take_words(reversed_suffix, 2)
    candidates: list[Terms] = []
    if not prefix:
        stripped_gaps = [gap[1:] if gap[:1] == (" ",) else gap for gap in gaps]
        if unit := _take_words(find_common_prefix(stripped_gaps), 1):
            candidates.append((OPTIONAL_SPACE, *_join_with_wildcard(unit, short_suffix)))
    if prefix[:1] != (" ",) and _is_redundant_terminator(_take_words(prefix, 1), value):
        candidates.append(_join_with_wildcard((), short_suffix))
    for prefix_words, suffix_words in ((1, 2), (9, 9), (1, 0)):
        candidates.append(
            _join_with_wildcard(_take_words(prefix, prefix_words), _take_words(reversed_suffix, suffix_words))
        )
    candidates += _list_field_skips(gaps)
    if is_constant:
        candidates.append(gaps[0])
    return [*candidates, (WILDCARD,)]


def list_prefix_candidates(gaps: Sequence[Terms]) -> list[Terms]:
    """Return candidates for the text before a line's first value: a label, a field count, or previous lines."""
    reversed_gaps = [gap[-_MAX_CONTEXT_TERMS:][::-1] for gap in gaps]
    reversed_suffix = find_common_prefix(reversed_gaps)
    label = _take_words(_take_line(reversed_suffix), 3)[::-1]
    candidates: list[Terms] = []
    if any(term not in (" ", "\t", ",", ";", "|") for term in label):
        candidates.append(label)
    line_starts = [_take_line(gap)[::-1] for gap in reversed_gaps]
    if all(terms[:1] == ("\n",) for terms in line_starts):
        candidates += [("\n", *skip) for skip in _list_field_skips([terms[1:] for terms in line_starts])]
    candidates += label, _take_words(reversed_suffix, 2)[::-1]
    longer_lengths = range(len(label) + 1, min(len(reversed_suffix), 24) + 1)
    return candidates + [reversed_suffix[:length][::-1] for length in longer_lengths]


def list_suffix_candidates(gaps: Sequence[Terms], value: Terms) -> list[Terms]:
    """Return candidates that match `gaps`, the texts after `value`, which is the last on its line."""
    prefix = find_common_prefix([gap[:_MAX_CONTEXT_TERMS] for gap in gaps])
    terms = _take_line(prefix[:3])
    end = 1 + next((term_index for term_index, term in enumerate(terms) if term != " "), len(terms))
    if terms[end : end + 1] in ((" ",), ("\n",)):
        end += 1
    terminator = terms[:end]
    candidates = [terminator, *(prefix[:length] for length in range(len(terminator) + 1, min(len(prefix), 12) + 1))]
    return [(), *candidates] if _is_redundant_terminator(terminator, value) else candidates


def _is_redundant_terminator(terminator: Terms, value: Terms) -> bool:
    """A number needs no full stop or comma as its right delimiter."""
    return value[-1] in (AMOUNT, NUMBER) and "".join(terminator).strip(" ") in (".", ",", "")


def iter_generalisations(terms: Terms) -> Iterator[Terms]:
    """Relax the whitespace of `terms`, or replace a short run, a prefix or a suffix by a wildcard, smallest first."""
    yield tuple(" " if term == "\t" else term for term in terms)
    yield tuple(OPTIONAL_SPACE if term == " " else term for term in terms)
    for length in range(1, len(terms) + 1):
        for start in range(len(terms) - length + 1) if length <= 3 else (0, len(terms) - length):
            if _is_inside_word(terms, start) or _is_inside_word(terms, start + length):
                continue
            before, after = terms[:start], terms[start + length :]
            has_adjacent_wildcard = WILDCARD in before[-1:] + after[:1]
            yield before + after if has_adjacent_wildcard else (*before, WILDCARD, *after)


def _is_inside_word(terms: Terms, boundary: int) -> bool:
    if not 0 < boundary < len(terms):
        return False
    return all(is_word(term) or term in (NUMBER, WORD) for term in terms[boundary - 1 : boundary + 1])


def _join_with_wildcard(prefix: Terms, reversed_suffix: Terms) -> Terms:
    """Return prefix, wildcard and suffix. The wildcard absorbs a space between itself and a word."""
    return *_strip_space_after_word(prefix), WILDCARD, *_strip_space_after_word(reversed_suffix)[::-1]


def _strip_space_after_word(terms: Terms) -> Terms:
    return terms[:-1] if len(terms) > 1 and terms[-1] == " " and is_word(terms[-2]) else terms


def _take_words(terms: Terms, max_count: int) -> Terms:
    """Return the longest prefix of `terms` with at most `max_count` words."""
    word_indices = [term_index for term_index, term in enumerate(terms) if is_word(term)]
    return terms[: word_indices[max_count]] if len(word_indices) > max_count else terms


def _take_line(terms: Terms) -> Terms:
    """Return `terms` up to and including the first line break or tag."""
    for length, term in enumerate(terms, 1):
        if term == "\n" or term[0] == TAG_PREFIX:
            return terms[:length]
    return terms


def _list_field_skips(gaps: Sequence[Terms]) -> list[Terms]:
    """Return a pattern that skips fields, if all `gaps` end with one separator and contain it equally often."""
    if not all(gaps):
        return []
    (separator, count), *others = {(gap[-1], gap.count(gap[-1])) for gap in gaps}
    if others:
        return []
    if all(gap[0] == separator for gap in gaps):
        return [(separator, *(WILDCARD, separator) * (count - 1))]
    return [(WILDCARD, separator) * count]
