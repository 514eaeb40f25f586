"""The left and right delimiters of a value that is part of a node (T-Wrappers' anchors; Thomas 2003, section 4.1)."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import batched, islice, pairwise, product, takewhile
from typing import NamedTuple, cast

import msgspec

from ...page.parser import Element
from ...page.tokens import ALL_MARKS, CLOSING_MARKS, INLINE_MARK, LETTER, OPENING_MARKS, TOKEN
from .predicates import CONTEXT_DISTANCE
from .tdom import encode_classes, encode_tag

type TokenPattern = tuple[str, ...]
"""Each item is a word, a symbol, a tag (`<br>`, `</b>`, `<i.icon phone>`) or a type (`<*>`, `<word>`, `<5>`)."""
type TagTokens = Mapping[str, TokenPattern]
"""A tag's mark in a node's content -> the tokens that match it, most specific first."""

_MAX_COUNT = 12
_TOKEN_GAP = f"[\\s{INLINE_MARK}]*"
_WHITESPACE_AND_MARKS = re.compile(f"[\\s{ALL_MARKS}]*")
_TAG_TOKEN = re.compile(r"<(?P<slash>/?)(?P<name>[^.>]+)(?:\.(?P<classes>.*))?>", re.S)
_TYPE_PATTERNS = {
    "<*>": f"[{OPENING_MARKS}{CLOSING_MARKS}].",
    "<word>": f"(?<!{LETTER}){LETTER}++",
    "<number>": r"(?<!\d)\d++",
    "<amount>": r"(?<![\d.,])\d++(?:[.,]\d++)*+",
}
_AMOUNT = ("<amount>",)
_OPTIONAL_COSTS = {(True, True): 1.0, (False, False): 0.05}  # by (is_left, optional)


class Edge(msgspec.Struct, frozen=True, omit_defaults=True, order=True):
    """One end of a value: the `count`th occurrence of `tokens`. A negative `count` counts from the end."""

    tokens: TokenPattern
    count: int = 1
    inside: bool = False
    """The tokens are part of the value."""
    optional: bool = False
    """If the tokens do not occur, the value extends to the node's boundary."""

    def __post_init__(self) -> None:
        if not self.tokens or not 0 < abs(self.count) <= _MAX_COUNT:
            raise ValueError(f"an edge needs tokens and a count from 1 to {_MAX_COUNT}")

    def find_start(self, text: str) -> int | None:
        if (match := self._find_occurrence(text, 0)) is None:
            return 0 if self.optional else None
        return match.start() if self.inside else match.end()

    def find_end(self, text: str, start: int) -> int | None:
        if (match := self._find_occurrence(text, start if self.inside else _skip_whitespace(text, start))) is None:
            return len(text) if self.optional else None
        return match.end() if self.inside else match.start()

    def _find_occurrence(self, text: str, start: int) -> re.Match[str] | None:
        matches = compile_tokens(self.tokens).finditer(text, start)
        if self.count > 0:
            return next(islice(matches, self.count - 1, None), None)
        all_matches = list(matches)
        return all_matches[self.count] if len(all_matches) >= -self.count else None


class Cut(msgspec.Struct, frozen=True, omit_defaults=True):
    """The part of a node's content between two edges; None is the node's boundary. `separator` splits it to a list."""

    left: Edge | None = None
    right: Edge | None = None
    separator: TokenPattern = ()

    @property
    def cuts_only_at_tags(self) -> bool:
        """Whether it returns a content without tags unchanged."""
        edges = filter(None, (self.left, self.right))
        return not self.separator and all(edge.optional and _is_tag_token(edge.tokens[0]) for edge in edges)

    def find_parts(self, text: str) -> list[tuple[int, int]]:
        """Return the (start, end) indexes of the values in `text`."""
        start = self.left.find_start(text) if self.left else 0
        end = self.right.find_end(text, start) if self.right and start is not None else len(text)
        if start is None or end is None:
            return []
        if not self.separator:
            return [(start, end)]
        separators = compile_tokens(self.separator).finditer(text, start, end)
        boundaries = [start, *(index for separator in separators for index in separator.span()), end]
        return [(part_start, part_end) for part_start, part_end in batched(boundaries, 2, strict=True)]


class ValuePart(NamedTuple):
    """An example value as `text[start:end]`, where `text` is a node's marked content."""

    text: str
    start: int
    end: int
    tag_tokens: TagTokens

    def starts_at(self, edge: Edge | None) -> bool:
        index = edge.find_start(self.text) if edge else 0
        return index is not None and _skip_whitespace(self.text, index) == self.start

    def ends_at(self, edge: Edge | None) -> bool:
        index = edge.find_end(self.text, self.start) if edge else len(self.text)
        return index is not None and index >= self.end and _skip_whitespace(self.text, self.end) >= index


def _is_tag_token(token: str) -> bool:
    if token in _TYPE_PATTERNS:
        return token == "<*>"
    tag = _TAG_TOKEN.fullmatch(token)
    return tag is not None and not tag["name"].isdecimal()


def _skip_whitespace(text: str, start: int) -> int:
    """Return the first index from `start` at which `text` has neither whitespace nor a mark."""
    return cast(re.Match[str], _WHITESPACE_AND_MARKS.match(text, start)).end()


@lru_cache(maxsize=4096)
def compile_tokens(tokens: TokenPattern) -> re.Pattern[str]:
    return re.compile(_TOKEN_GAP.join(map(_token_to_regex, tokens)))


def _token_to_regex(token: str) -> str:
    if token in _TYPE_PATTERNS:
        return _TYPE_PATTERNS[token]
    if not (tag := _TAG_TOKEN.fullmatch(token)):
        return rf"(?<![^\W\d_]){token}(?![^\W\d_])" if re.fullmatch(f"{LETTER}+", token) else re.escape(token)
    if tag["name"].isdecimal():  # a number with this many digits
        return rf"(?<!\d)\d{{{min(int(tag['name'][:3]), 99)}}}(?!\d)"
    class_regex = "." if tag["classes"] is None else encode_classes(tag["classes"])
    return encode_tag(tag["name"], closing=bool(tag["slash"])) + class_regex


def get_tag_tokens(elements: Iterable[Element]) -> TagTokens:
    """Return the tokens that match the opening and closing marks of `elements`."""
    tag_tokens: dict[str, TokenPattern] = {}
    for tag, classes in {(str(element.tag), " ".join(element.get("class", "").split())) for element in elements}:
        for slash in ("", "/"):
            tokens: TokenPattern = (f"<{slash}{tag}>", "<*>")
            if classes:
                tokens = (f"<{slash}{tag}.{classes}>", *tokens)
            tag_tokens[encode_tag(tag, closing=bool(slash)) + encode_classes(classes)] = tokens
    return tag_tokens


def _generalise_token(token: str, tag_tokens: TagTokens) -> TokenPattern:
    """Return the pattern tokens that match the content token `token`, most specific first."""
    if token in tag_tokens:
        return tag_tokens[token]
    if token.isdecimal():
        return (f"<{len(token)}>", "<number>") if len(token) > 3 else ("<number>",)
    return (token, "<word>") if token.isalpha() else (token,)


def _iter_context_patterns(tokens: list[str], tag_tokens: TagTokens, backwards: bool) -> Iterator[TokenPattern]:
    """Yield patterns for each prefix of `tokens`, which are ordered from an edge outwards."""
    alternatives = [_generalise_token(token, tag_tokens) for token in tokens[:CONTEXT_DISTANCE]]
    general: TokenPattern = ()  # tags without classes, and number types
    with_numbers: TokenPattern = ()  # the same, but with literal numbers in labels and literal zeros
    for token, token_alternatives in zip(tokens, alternatives, strict=False):
        general += (token_alternatives[-2] if token in tag_tokens else token_alternatives[0],)
        is_literal_number = token.isdecimal() and (tokens[0] == ":" or not token.strip("0"))
        with_numbers += (token if is_literal_number else general[-1],)
        for pattern in product(token_alternatives) if len(general) == 1 else {general, with_numbers}:
            yield pattern[::-1] if backwards else pattern


def _iter_counted_edges(tokens: TokenPattern, inside: bool, before: str, after: str) -> Iterator[Edge]:
    """Yield the edges for the occurrence of `tokens` between the texts `before` and `after`."""
    regex = compile_tokens(tokens)
    for count in (len(regex.findall(before)) + 1, -len(regex.findall(after)) - 1):
        if abs(count) <= _MAX_COUNT:
            yield Edge(tokens, count, inside)
            if not inside and abs(count) == 1:
                yield Edge(tokens, count, optional=True)


def _iter_edges(text: str, index: int, tag_tokens: TagTokens, is_left: bool) -> Iterator[Edge]:
    """Yield candidate edges from the tokens of `text` that end or start at `index`."""
    preceding = list(TOKEN.finditer(text, max(index - 200, 0), index))[::-1][:CONTEXT_DISTANCE]
    following = list(islice(TOKEN.finditer(text, index), CONTEXT_DISTANCE))
    for matches, backwards in ((preceding, True), (following, False)):
        inside = backwards != is_left
        if inside:
            contexts = [matches[:1]]
        else:  # a context may skip the tags that adjoin the value
            tag_count = len(list(takewhile(lambda match: match[0] in tag_tokens, matches)))
            contexts = [matches[skipped:] for skipped in range(tag_count + 1)]
        for context in contexts:
            for tokens in _iter_context_patterns([match[0] for match in context], tag_tokens, backwards):
                boundaries = context[0].span() + context[len(tokens) - 1].span()
                yield from _iter_counted_edges(tokens, inside, text[: min(boundaries)], text[max(boundaries) :])
    for amount in compile_tokens(_AMOUNT).finditer(text):
        if index == (amount.start() if is_left else amount.end()):
            yield from _iter_counted_edges(_AMOUNT, True, text[: amount.start()], text[amount.end() :])
            break


def find_left_edges(part: ValuePart) -> set[Edge | None]:
    """Return every left edge in the hypothesis language that delimits `part`."""
    if part.starts_at(None) and not part.tag_tokens:
        return {None}
    candidates = _iter_edges(part.text, part.start, part.tag_tokens, is_left=True)
    return set(filter(part.starts_at, {None, *candidates}))


def find_right_edges(part: ValuePart) -> set[Edge | None]:
    """Return every right edge in the hypothesis language that delimits `part`."""
    if part.ends_at(None) and not part.tag_tokens:
        return {None}
    candidates = _iter_edges(part.text[part.start :], part.end - part.start, part.tag_tokens, is_left=False)
    return set(filter(part.ends_at, {None, *candidates}))


def find_separators(text: str, parts: list[tuple[int, int]], tag_tokens: TagTokens) -> list[TokenPattern]:
    """Return the patterns that occur in each gap between `parts` and in none of the parts, cheapest first."""
    gaps = [text[left[1] : right[0]] for left, right in pairwise(parts)]
    tokens = TOKEN.findall(min(gaps, key=len))
    if len(tokens) > 20:
        tokens = tokens[:10] + tokens[-10:]
    candidates = {
        pattern
        for start in range(len(tokens))
        for pattern in _iter_context_patterns(tokens[start:], tag_tokens, backwards=False)
    }
    separators = []
    for pattern in sorted(candidates, key=lambda pattern: (compute_edge_cost(Edge(pattern)), pattern)):
        regex = compile_tokens(pattern)
        if all(map(regex.search, gaps)) and not any(regex.search(text, *part) for part in parts):
            separators.append(pattern)
    return separators


def compute_cut_cost(cut: Cut) -> float:
    return compute_edge_cost(cut.left, is_left=True) + compute_edge_cost(cut.right)


def compute_edge_cost(edge: Edge | None, is_left: bool = False) -> float:
    """Return a lower cost for an edge that generalises better: labels, then tags, punctuation and counted words."""
    if edge is None:
        return 0
    optional_cost = _OPTIONAL_COSTS.get((is_left, edge.optional), 0.0)
    if is_left and edge.count == 1 and edge.tokens[-1] == ":" and edge.tokens[0].isalpha():
        return 0.5 + 0.01 * len(edge.tokens) + optional_cost
    token_cost = max(_compute_token_cost(token, edge.inside) for token in edge.tokens)
    count_cost = 0.6 * (abs(edge.count) - 1) + (0.2 if edge.count < 0 else 0.0)
    return token_cost + 0.3 * (len(edge.tokens) - 1) + count_cost + optional_cost


def _compute_token_cost(token: str, inside: bool) -> float:
    if tag := _TAG_TOKEN.fullmatch(token):
        if tag["name"].isdecimal():
            return 1.4 if inside else 2.2
        type_costs = {"<*>": 1.3, "<amount>": 1.9 if inside else 3, "<number>": 2 if inside else 3.1, "<word>": 4}
        return type_costs.get(token, 1.1 if tag["classes"] is None else 1.0)
    if token.isalnum():
        return 6 if inside else 3.5
    return 2.1 if inside else 1.5
