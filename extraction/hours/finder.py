"""Finds opening hours in text."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...knowledge.calendar_names import WEEKDAY_CODES
from .blocks import Block, find_blocks
from .disambiguation import read_tokens
from .lexer import normalize_digits
from .osm_syntax import repair_hours
from .parser import get_closed_days, normalize_tokens
from .prefilter import find_candidate_ranges
from .validator import Subject, classify_subject, is_announced, is_opening_hours

MAX_HOURS_CHARACTERS = 1000


@dataclass(frozen=True)
class HoursSpan:
    start: int
    end: int
    value: str
    """In OpenStreetMap's `opening_hours` syntax if understood, else as printed."""
    understood: bool
    text: str = ""
    """As printed, on one line."""
    subject: Subject = "place"
    has_heading: bool = False
    days: frozenset[str] = frozenset()
    """The weekdays that the statement names."""
    closed_days: frozenset[str] = frozenset()
    is_conditional: bool = False
    """Whether a season or another condition limits the statement."""

    @property
    def open_days(self) -> frozenset[str]:
        return self.days - self.closed_days


def find_hours(
    text: str, start: int = 0, end: int | None = None, language_hints: Sequence[str] = ()
) -> list[HoursSpan]:
    """Return the statements of hours in `text[start:end]`, in order. `text` has a line for each block.

    `language_hints` are ISO 639 codes, which decide where the words fit several languages.
    """
    offset, text = start, text[start:end]
    normalized = normalize_digits(text)
    return [
        _build_span(text, offset, block)
        for range_start, range_end in find_candidate_ranges(normalized, language_hints)
        for block in find_blocks(read_tokens(normalized, range_start, range_end, language_hints))
        if is_opening_hours(block)
    ]


def normalize_hours(text: str, *, clock_24: bool = False) -> str | None:
    """Parse a `text` that is only opening hours. Return it as printed if that fails, and None if it has no time."""
    text = text[:MAX_HOURS_CHARACTERS]
    tokens = [token for token in read_tokens(normalize_digits(text), 0, len(text)) if token.kind != "heading"]
    if value := normalize_tokens(tokens, clock_24, allow_missing_days=True):
        return value
    if not any(token.time_of_day for token in tokens):
        return None
    if any(token.days for token in tokens) and (value := repair_hours(text)):
        return value
    spans = [] if clock_24 else find_hours(text)
    return spans[0].value if len(spans) == 1 and spans[0].understood else _quote_if_valid(join_lines(text))


def join_lines(text: str) -> str:
    return " ".join(text[:MAX_HOURS_CHARACTERS].split())


def _build_span(text: str, offset: int, block: Block) -> HoursSpan:
    tokens, subject, start = block.tokens, classify_subject(block), block.start
    # A bare "24/7" is more often about a hotline or a web shop than about a door.
    is_about_opening = bool(block.days) or any(token.time_of_day for token in tokens) or is_announced(block)
    value = None
    if is_about_opening and not block.is_incomplete:
        value = normalize_tokens(tokens, allow_missing_days=is_announced(block))
    if not is_about_opening:
        subject = "service"
        block.end = max([block.end, *(token.end for token in block.clauses[-1].trail[:2])])
    printed = join_lines(text[start : block.end])
    return HoursSpan(
        offset + start,
        offset + block.end,
        value or _quote_if_valid(printed),
        understood=value is not None,
        text=printed,
        subject=subject,
        has_heading=block.has_heading,
        days=frozenset(
            WEEKDAY_CODES if any("daily" in clause.kinds for clause in block.clauses) else block.days - {"PH"}
        ),
        closed_days=frozenset(get_closed_days(tokens)),
        is_conditional=block.is_incomplete,
    )


def _quote_if_valid(line: str) -> str:
    """Quote text that could pass for OpenStreetMap's syntax, which makes it a comment there."""
    return '"{}"'.format(line.replace('"', "")) if repair_hours(line) else line
