"""Scores the lines of a page, so that only the blocks that may hold an address are parsed."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, combinations
from typing import cast

from lxml import etree

from ...knowledge.towns import find_toponym, make_town_key
from ..linear_model import Weights, compute_score
from ..page import Page
from ..page.parser import Element
from ..page.text import Span, get_visible_text
from .lexer import tokenize
from .vocabulary import find_word_senses, load_street_words

MIN_LINE_SCORE = -3.3
"""Log-odds. The tagger rejects most of what passes, so this favours recall."""
MIN_FURTHER_LINE_SCORE = -1.5
"""For a page on which a pattern explains an address. Its other addresses are mostly written in the same way."""

_MAX_LINE_LENGTH = 170
_PROSE_RADIUS = 45  # characters around a number in a longer line
_CONTEXT_LENGTH = 90
_MAX_ANNOUNCED_LENGTH = 300
_CUE_CLASSES = frozenset(
    {"street", "street*", "unit", "district", "district*", "building", "house_number", "po_box", "postcode_label"}
    | {"address_label", "phone", "rights", "hours_label", "landmark", "city_marker", "city_marker*"}
)
_ADDRESS_CUES = frozenset({"number", "street", "street*", "po_box", "address_label", "town"})
_PLAIN_WORD = frozenset({"word"})
_DIGIT = re.compile(r"\d")
_CONTACT = re.compile(r"\d[\d ()./-]{7}\d|\w@\w")
_NUMBER_IN_PROSE = re.compile(r"\d(?<![\d$€£.:/–-]\d)\d{0,4}+(?![%:]|[.,]\d)")
_POSTCODE_SHAPE = re.compile(r"\d{4}|\d\d-\d{3}|\d{3} \d\d|\d ?[A-Z]{2}\b|\d[A-Z]\d")
_NAME_DELIMITER = re.compile(r"[,|/()·•:]|\s[-–—]\s|\S*\d\S*")
_ANNOUNCING_ELEMENTS = etree.XPath(
    "//address | //a[contains(@href, 'maps') or contains(@href, 'goo.gl') or contains(@href, 'waze')]"
    " | //@class[contains(., 'addr') or contains(., 'adres') or contains(., 'map-') or contains(., 'location')"
    " or contains(., 'geo-')]/.."
)


def find_announced_lines(page: Page) -> set[str]:
    """The lines of an `address` element, a map link, an element whose class says so, or the one beside such an icon."""
    lines: set[str] = set()
    for element in cast(list[Element], _ANNOUNCING_ELEMENTS(page.root))[:200]:
        for candidate in (element, *element.iterancestors())[:3]:
            if len(candidate) > 12:
                break
            if text := get_visible_text(candidate):
                lines.update(text.split("\n") if len(text) <= _MAX_ANNOUNCED_LENGTH else ())
                break
    return lines


def iter_candidate_lines(
    text: str, announced_lines: Collection[str], parsed_spans: Sequence[Span] = ()
) -> Iterator[tuple[Span, frozenset[str]]]:
    """Each line that has a number or something that announces an address, with its features.

    Lines that touch `parsed_spans` are left out. A long line yields the text around each of its numbers.
    """
    lines = text.split("\n")
    starts = list(accumulate([len(line) + 1 for line in lines], initial=0))
    has_digit = list(map(_DIGIT.search, lines))
    contact_indices = {bisect_left(starts, match.end()) - 1 for match in _CONTACT.finditer(text)}
    near_contact = {index + offset for index in contact_indices for offset in (-3, -2, -1, 1, 2)}
    parsed_ends = [span.end for span in parsed_spans]
    for index, line in enumerate(lines):
        is_announced = line in announced_lines
        if not (has_digit[index] or is_announced or _has_street_word(line)) or len(line) < 4:
            continue
        for start, end in _split_line(line):
            span = Span(starts[index] + start, starts[index] + end)
            parsed_index = bisect_left(parsed_ends, span.start + 1)
            if parsed_index < len(parsed_spans) and parsed_spans[parsed_index].start < span.end:
                continue
            if features := _describe_line(lines, index, line[start:end]):
                context = [
                    name
                    for name, flag in (("announced", is_announced), ("near contact", index in near_contact))
                    if flag
                ]
                yield span, features.union(context)


def _describe_line(lines: Sequence[str], index: int, text: str) -> frozenset[str]:
    """The features of `text`, which is line `index` or a part of it. Empty if it cannot be an address."""
    is_prose = len(lines[index]) > _MAX_LINE_LENGTH
    if is_prose and not _has_street_word(text, _MAX_LINE_LENGTH):
        return frozenset()
    features = _describe_text(text)
    if "word" not in features or (_DIGIT.search(text) and features.isdisjoint(_ADDRESS_CUES)):
        return frozenset()
    if is_prose:
        return features | {"in prose"}
    return features if "mostly lower case" in features else features.union(_describe_neighbours(lines, index))


def find_windows(text: str, line_spans: Sequence[Span]) -> list[Span]:
    """`line_spans` with their context, merged where they overlap."""
    windows: list[Span] = []
    for span in line_spans:
        start, end = _extend_backward(text, span.start), _extend_forward(text, span.end)
        if windows and start <= windows[-1].end:
            start = windows.pop().start
        windows.append(Span(start, end))
    return windows


def score_line(weights: Weights, features: frozenset[str]) -> float:
    return compute_score(weights, expand_line_features(features))


@lru_cache(maxsize=10_000)
def expand_line_features(features: frozenset[str]) -> list[str]:
    """The features and their pairs."""
    names = sorted(features)
    return [*names, *(f"{first} & {second}" for first, second in combinations(names, 2))]


def _has_street_word(text: str, max_length: int = 80) -> bool:
    """A quick test, without compounds that start with the word."""
    if len(text) > max_length:
        return False
    street_words = load_street_words()
    words = text.lower().replace(",", " ").replace(".", " ").split()
    return not street_words.words.isdisjoint(words) or any(word.endswith(street_words.suffixes) for word in words[:1])


def _split_line(line: str) -> Iterator[tuple[int, int]]:
    if len(line) <= _MAX_LINE_LENGTH:
        yield 0, len(line)
        return
    end = 0
    for match in _NUMBER_IN_PROSE.finditer(line):
        if match.end() > end - _PROSE_RADIUS // 2:
            end = min(len(line), match.end() + _PROSE_RADIUS)
            yield max(0, match.start() - _PROSE_RADIUS), end


@lru_cache(maxsize=2048)
def _describe_text(text: str) -> frozenset[str]:
    chunks = text.split()
    features = set[str]().union(*map(_describe_chunk, chunks))
    lower_count = sum(map(str.islower, chunks))
    features.add(f"{min(len(chunks).bit_length(), 5)} length bits")
    if lower_count > 2 and 2 * lower_count > len(chunks):
        features.add("mostly lower case")
    elif "word" in features and _has_town(text):
        features.add("town")
    if "," in text:
        features.add("comma")
    if text[0].isdigit():
        features.add("number first")
    return frozenset(features)


@lru_cache(maxsize=50_000)
def _describe_chunk(chunk: str) -> frozenset[str]:
    word = chunk.rstrip(".,:;!?")
    if word.isascii() and word.isalpha():  # most chunks, for which the tokenizer is not needed
        senses = find_word_senses(word.lower()) if len(word) > 2 or not word.islower() or chunk[-1] == "." else ()
        return _CUE_CLASSES.intersection([sense.word_class for sense in senses]) | {"word"} if senses else _PLAIN_WORD
    features = {"currency"} if not {*"$€£%"}.isdisjoint(chunk) else set()
    for token in tokenize(chunk, 0, len(chunk)).words:
        if not token.is_number:
            features.add("word" if token.key else token.shape)
        elif token.shape == "year":
            features.add("year")
        else:
            features.add("long number" if token.shape.count("9") > 4 else "number")
        if len(token.key) > 2 or token.shape != "aa" or chunk[-1] == ".":  # a short word of another language
            features.update(_CUE_CLASSES.intersection(token.classes))
    return frozenset(features)


def _has_town(text: str) -> bool:
    for name in (*_NAME_DELIMITER.split(text), text.rpartition(" ")[2]):
        name = name.strip()
        if 2 < len(name) < 30 and not name.islower() and find_toponym(make_town_key(name)):
            return True
    return False


def _describe_neighbours(lines: Sequence[str], index: int) -> Iterator[str]:
    if index and len(previous_line := lines[index - 1]) < 40:
        yield from (f"{name} above" for name in _describe_text(previous_line) & {"address_label", "town"})
    if index + 1 < len(lines) and len(next_line := lines[index + 1]) < 70:
        yield from (f"{name} below" for name in _describe_text(next_line) & {"town", "district", "unit"})
        if _POSTCODE_SHAPE.search(next_line):
            yield "postcode below"


def _extend_backward(text: str, offset: int) -> int:
    """To the start of the second line above, or of a word in a long one."""
    limit = max(0, offset - _CONTEXT_LENGTH)
    start = offset
    for _ in range(2):
        start = text.rfind("\n", limit, max(limit, start - 1)) + 1
        if not start:
            return (limit and text.find(" ", limit, offset) + 1) or limit
    return start


def _extend_forward(text: str, offset: int) -> int:
    """To the end of the fifth line below, or of a word in a long one."""
    limit = min(len(text), offset + _CONTEXT_LENGTH)
    end = offset
    for _ in range(5):
        end = text.find("\n", end + 1, limit)
        if end < 0:
            return (
                limit
                if limit == len(text)
                else max(offset, text.rfind(" ", offset, limit), text.rfind("\n", offset, limit))
            )
    return end
