"""Splits one line of text into the segments that could be a name."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ....knowledge.normalize import split_lexicon_words
from ..keywords import classify_text, classify_word, classify_words
from .shapes import count_lowercase_words, find_capitalised_phrases, is_name, starts_with_legal_form, trim_punctuation

MAX_LINE_LENGTH = 130

_TRUNCATION_MARGIN = 3  # a segment that starts this near to where a long line was truncated may be incomplete
_SEPARATOR = re.compile(
    r"""[|•·♦●►;｜：，【】] | \]\s | »(?<!\w») | \s[-–—/~@*]+\s | :(?!\d|/) | ,\s | \s\((?=[^()]*\)?$)
    | (?i:©|\(c\)|copyright)(?:\d++\b|[\s,©.–-])*
    | \s(?:[a-z]{2,3}\s)?\d{1,4}[./-]\d\d?[./-]\d{2,4}\b  # a date, with its preposition
    | \d(?<![\#\d]\d)(?: \d{3}\s(?![-–]) | \d?:\d\d(?:\ ?[AaPp]\.?[Mm]\b)? )  # a year or a time
    | ^\d{1,4}[.)]\s | \.\s(?<=[a-z]{5}\.\s) | ~(?=\d)
    """,
    re.VERBOSE,
)
_STRONG_SEPARATOR = re.compile(r"[|•·:｜：]|[a-z]{4}\. [A-Z]")
_LINE_CATEGORIES = (
    *("address_label", "room", "phone", "building", "branch", "boilerplate", "date", "person"),
    *("hours_label", "navigation"),
)
_PREFIX_CATEGORIES = frozenset({"link", "address_label", "boilerplate", "person"})


class LineSegment(NamedTuple):
    offset: int
    text: str
    features: list[str]


@lru_cache(maxsize=512)
def classify_line(line: str) -> str:
    """The line's most informative keyword category, or its type: "empty", "long", "name", "plain" or "data"."""
    if not line:
        return "empty"
    if len(line) >= MAX_LINE_LENGTH:
        return "long"
    categories = classify_text(line)
    if "credit" in categories:
        return "credit"
    if "legal_form" in categories:
        return "name"
    if "aside" in categories and "aside" in classify_word(split_lexicon_words(line)[0]):
        return "aside"
    if "establishment" in categories and len(line) < 70:
        return "name"
    for category in _LINE_CATEGORIES:
        if category in categories:
            return category
    return "plain" if is_name(line) else "data"


@lru_cache(maxsize=512)
def find_name_segments(line: str, line_distance: int, with_phrases: bool) -> list[LineSegment]:
    """`line_distance` is 0 for the text before an address on its own line. A long line is truncated to its end."""
    line_offset = line.find(" ", len(line) - MAX_LINE_LENGTH) + 1 if len(line) > MAX_LINE_LENGTH else 0
    line, segments = line[line_offset:], []
    for (start, end), kind in _find_spans(line, with_phrases).items():
        text = line[start:end]
        is_truncated = line_offset and start <= _TRUNCATION_MARGIN
        if is_name(text) and text.count(" ") < 13 and count_lowercase_words(text) < 4 and not is_truncated:
            context = _extract_context_features(line[:start], line[end:], kind, line_distance == 0)
            segments.append(LineSegment(line_offset + start, text, [kind, f"{kind} line={line_distance}", *context]))
    last_offset = max((segment.offset for segment in segments), default=0)
    return [each for each in segments if each.offset == last_offset or "followed by colon True" not in each.features]


def _extract_context_features(before: str, after: str, kind: str, is_address_line: bool) -> Iterator[str]:
    following_words = split_lexicon_words(after)
    if not following_words:
        yield f"ends line {kind} {is_address_line}"
    elif all("link" in classify_word(word) or len(word) == 1 for word in following_words):
        yield f"followed by preposition {is_address_line}"
    else:
        yield f"following words={min(len(following_words), 8) // 2} {is_address_line}"
        if is_address_line and "date" in classify_words(following_words):
            yield "followed by date"
    if after.lstrip().startswith((":", "：")):
        yield f"followed by colon {bool(following_words)}"
    if preceding_words := split_lexicon_words(before[-25:]):
        yield from (f"preceded by {category}" for category in classify_word(preceding_words[-1]) & _PREFIX_CATEGORIES)
        if "©" in before:
            yield "preceded by copyright"
        if before.rstrip().endswith(":"):
            yield "labelled as name" if "name_column" in classify_word(preceding_words[-1]) else "preceded by colon"
    else:
        yield f"starts line {kind}"


def _find_spans(line: str, with_phrases: bool) -> dict[tuple[int, int], str]:
    """The whole line, its parts between separators, and the capitalised phrases of a sentence, each with its kind."""
    parts = _split_at_separators(line)
    spans = {}
    if len(parts) <= 3 and len(line) < MAX_LINE_LENGTH and not _STRONG_SEPARATOR.search(line.strip(" |:：")):
        spans[trim_punctuation(line, 0, len(line))] = "whole"
    for span in parts[-4:]:
        spans.setdefault(span, "part")
    if with_phrases and (line.count(" ") > 5 or (line.count(" ") > 1 and count_lowercase_words(line))):
        for start, end in find_capitalised_phrases(line)[-3:]:
            if not _is_sentence_start(line, start, end) and not _introduces_parent_company(line[:start]):
                spans.setdefault((start, end), "phrase")
    return spans


def _split_at_separators(line: str) -> list[tuple[int, int]]:
    spans, start = [], 0
    for separator in _SEPARATOR.finditer(line):
        if separator[0] != ", " or not starts_with_legal_form(line[separator.end() :]):
            spans.append(trim_punctuation(line, start, separator.start()))
            start = separator.end()
    spans.append(trim_punctuation(line, start, len(line)))
    return [(start, end) for start, end in spans if start < end]


def _introduces_parent_company(before: str) -> bool:
    """The company after "a division of" has another address."""
    return "parent" in classify_words(split_lexicon_words(before)[-3:])


def _is_sentence_start(line: str, start: int, end: int) -> bool:
    """Whether the span is one word that is capitalised only because it starts a sentence."""
    is_word = line[start + 1 : end].islower() and line[start:end].isalpha()
    return is_word and (start == 0 or line[start - 2] in ".!?") and line[end + 1 : end + 2].islower()
