"""Decides whether a block is opening hours rather than a meeting, a date or a timetable, and whose hours they are."""

import re
from itertools import chain, pairwise
from typing import Literal

from .blocks import Block
from .clauses import DATE_KINDS, SECONDARY_KINDS, get_token_kinds
from .intervals import HOUR, NOON, TimeOfDay
from .lexer import HoursToken
from .lexicon import DATE, NUMBER, TIME
from .parser import encode_tokens

type Subject = Literal["place", "service", "department"]
"""`service` covers phone, e-mail, booking and emergency hours."""

_RANGE_AFTER_DAYS = re.compile("[dy][-n,f]*t-t")
_RANGE_BEFORE_DAYS = re.compile("t-t,?[dy]")


def is_opening_hours(block: Block) -> bool:
    """Opening hours have a heading, or hold on several days, or last most of a day. Events have a date or a name."""
    tokens, first, last = block.tokens, block.clauses[0], block.clauses[-1]
    kinds = get_token_kinds(tokens)
    around = get_token_kinds([*chain(*first.lines_above[-1:]), *first.lead, *last.trail[:4]]) | kinds
    has_cue = block.has_heading or ("open" in around and "event" not in around)
    times = [token.time_of_day for token in tokens if token.time_of_day]
    day_count = 7 if "daily" in kinds else len(block.days)
    if not times:
        near = get_token_kinds([*first.lead[-4:], *last.trail[:3]])
        return day_count > 1 or is_announced(block) or bool(near & {"service", "available"})
    named = get_token_kinds([*first.lead, *last.trail[:2]]) if day_count > 3 else around
    if not _has_interval(encode_tokens(tokens), times, has_cue) or ("event" in named and not has_cue):
        return False
    if not times[-1].has_time_marker and get_token_kinds(last.trail[:1]) & DATE_KINDS:  # "Fri-Sun 12-14 June"
        return False
    if day_count > 1:
        return has_cue or day_count > 2 or _estimate_max_duration(times) > 2 * HOUR
    if around & {DATE, "month"} and not (block.has_heading and not kinds & DATE_KINDS):
        return False
    return has_cue or (_estimate_max_duration(times) >= 4 * HOUR and bool(around & {"zone", "service", "available"}))


def is_announced(block: Block) -> bool:
    """Whether "open" or a heading such as "Opening hours" is directly beside the block."""
    before = get_token_kinds(block.label[-3:])
    inside = get_token_kinds([*block.tokens, *block.clauses[-1].trail[:1]])
    return "heading" in before or "open" in before | inside


def classify_subject(block: Block) -> Subject:
    label, first = block.label, block.clauses[0]
    kinds = get_token_kinds(label)
    if len(block.clauses) == 1 and get_token_kinds(first.trail).isdisjoint((NUMBER, TIME)) and "heading" not in kinds:
        kinds |= get_token_kinds(first.trail[:1])
    if kinds.isdisjoint(SECONDARY_KINDS) or _is_joint_heading(label) or _is_separate_statement(label):
        return "place"
    if "department" in kinds:
        return "department"
    is_button = not first.lead and kinds.isdisjoint(("service", "heading", "available"))  # "Call us" above the hours
    return "place" if is_button and not get_token_kinds(first.trail[:1]) & SECONDARY_KINDS else "service"


def _is_separate_statement(label: list[HoursToken]) -> bool:
    """Whether punctuation separates "open" from the rest of the label: "Book online – open daily"."""
    return [token.kind for token in label[-2:]] in (["to", "open"], ["and", "open"])


def _is_joint_heading(label: list[HoursToken]) -> bool:
    """Whether the heading is one of several, as in "Opening hours & phone", or follows a longer text."""
    kinds = [token.kind for token in label]
    if "heading" not in kinds:
        return False
    distance = min(
        (abs(index - kinds.index("heading")) for index, kind in enumerate(kinds) if kind in SECONDARY_KINDS), default=0
    )
    return "and" in kinds or distance > 3


def _has_interval(symbols: str, times: list[TimeOfDay], has_cue: bool) -> bool:
    """Times side by side, with no "to" between them, are departures unless something says otherwise."""
    if not any(time_of_day.has_time_marker for time_of_day in times):
        return bool(_RANGE_AFTER_DAYS.search(symbols) or (has_cue and _RANGE_BEFORE_DAYS.search(symbols)))
    if has_cue and symbols.startswith("dndnd"):  # days as column headers, for which the grid decides
        return True
    symbols = symbols.replace("n", "")
    is_in_pairs = "tt" in symbols and "ttt" not in symbols and (has_cue or times[0].has_meridiem)
    return is_in_pairs or any(form in symbols for form in ("t-t", "t--t", "bt,t", "ft", "t-e"))


def _estimate_max_duration(times: list[TimeOfDay]) -> int:
    """In minutes. An open end counts as half a day."""
    lengths = (closes.minutes - opens.minutes for opens, closes in list(pairwise(times))[::2])
    return max((length if length > 0 else length % NOON or NOON for length in lengths), default=NOON)
