"""Splits tokens into clauses: the parts of a line that state days, times or both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .lexer import HoursToken
from .lexicon import DATE, DAY, NEWLINE, NUMBER, OTHER, TIME
from .parser import get_weekdays

WHOLE_DAY_KINDS = frozenset({"all_day", "always"})
VALUE_KINDS = WHOLE_DAY_KINDS | {TIME, "closed", "appointment"}
SECONDARY_KINDS = frozenset({"service", "channel", "department"})
DATE_KINDS = frozenset({DATE, "month", "special_day"})
UNKNOWN_KINDS = frozenset({OTHER, "available"})

_CORE_KINDS = VALUE_KINDS | {DAY, "daily", "open_end", "break", "meal", "closed_afternoon"}
_SEPARATING_KINDS = SECONDARY_KINDS | {"heading", "event", "today", NUMBER, TIME}
_OPENING_KINDS = frozenset({"from", "between", "except"})
_MAX_INNER_WORDS = 5


@dataclass(slots=True)
class Clause:
    body: list[HoursToken]
    lead: list[HoursToken]
    """The tokens between the previous clause or the start of the line, and `body`."""
    trail: list[HoursToken]
    """The tokens between `body` and the next clause or the end of the line."""
    line_number: int
    lines_above: list[list[HoursToken]]
    """The lines since the previous clause."""
    kinds: set[str] = field(init=False)
    days: set[str] = field(init=False)

    def __post_init__(self) -> None:
        self.kinds = get_token_kinds(self.body)
        self.days = get_weekdays(self.body) if DAY in self.kinds else set()

    @property
    def has_days(self) -> bool:
        return DAY in self.kinds or "daily" in self.kinds

    @property
    def has_value(self) -> bool:
        return not self.kinds.isdisjoint(VALUE_KINDS)

    @property
    def has_marked_time(self) -> bool:
        return any(token.time_of_day and token.time_of_day.has_time_marker for token in self.body)


def get_token_kinds(tokens: Sequence[HoursToken]) -> set[str]:
    return {token.kind for token in tokens}


def count_unknown_words(tokens: Sequence[HoursToken]) -> int:
    return sum(token.kind in UNKNOWN_KINDS for token in tokens)


def iter_clauses(tokens: Sequence[HoursToken]) -> Iterator[Clause]:
    lines_above: list[list[HoursToken]] = []
    for line_number, line in enumerate(_split_lines(tokens)):
        ranges = _find_clause_ranges(line)
        for index, (start, end) in enumerate(ranges):
            lead = line[ranges[index - 1][1] if index else 0 : start]
            trail = line[end : ranges[index + 1][0] if index + 1 < len(ranges) else len(line)]
            yield Clause(line[start:end], lead, trail, line_number, lines_above)
            lines_above = []
        if line and not ranges:
            lines_above.append(line)


def _split_lines(tokens: Sequence[HoursToken]) -> list[list[HoursToken]]:
    """A range that is split across lines or cells, such as "9:00", "-", "18:00", stays in one line."""
    lines: list[list[HoursToken]] = [[]]
    for index, token in enumerate(tokens):
        if token.kind != NEWLINE:
            lines[-1].append(token)
        elif not _is_inside_range([other.kind for other in tokens[max(0, index - 2) : index + 3]]):
            lines.append([])
    return lines


def _is_inside_range(kinds: list[str]) -> bool:
    """`kinds` are those of a line break and two tokens on each side."""
    if len(kinds) < 5:
        return False
    is_before_dash = (
        kinds[3] == "to" and kinds[0] != "to" and kinds[1] in (TIME, DAY) and kinds[4] in (NEWLINE, kinds[1])
    )
    return is_before_dash or (kinds[1] == "to" and kinds[3] in (TIME, DAY) and kinds[0] in (NEWLINE, kinds[3]))


def _find_clause_ranges(line: list[HoursToken]) -> list[tuple[int, int]]:
    ranges: list[tuple[int, int]] = []
    for index, token in enumerate(line):
        if token.kind not in _CORE_KINDS or not _is_core_token(line, index):
            continue
        if ranges and _continues_clause(line[ranges[-1][1] - 1], line[ranges[-1][1] : index], token):
            ranges[-1] = ranges[-1][0], index + 1
        else:
            ranges.append((index - (index > 0 and line[index - 1].kind in _OPENING_KINDS), index + 1))
    return ranges


def _is_core_token(line: list[HoursToken], index: int) -> bool:
    """A number outside a range is a house number or a count, and "24/7 support" is a slogan."""
    token = line[index]
    if token.kind not in WHOLE_DAY_KINDS and (token.time_of_day is None or token.time_of_day.has_time_marker):
        return True
    padded = [NEWLINE, NEWLINE, NEWLINE][index:] + [other.kind for other in line[max(0, index - 3) : index + 4]]
    kinds = padded + [NEWLINE] * (7 - len(padded))  # the token is at index 3
    if token.time_of_day and not token.time_of_day.has_time_marker:
        if kinds[1:3] in ([TIME, "to"], ["between", TIME]) or kinds[:3] == ["between", TIME, "and"]:
            return True
        return kinds[4:6] in (["to", TIME], ["to", "open_end"]) or kinds[2:6] == ["between", TIME, "and", TIME]
    if token.kind in WHOLE_DAY_KINDS and TIME in kinds[:3]:
        return DAY in kinds[1:3]
    return True


def _continues_clause(previous: HoursToken, gap: list[HoursToken], token: HoursToken) -> bool:
    kinds = get_token_kinds(gap)
    if kinds <= {"to"}:
        return True
    if not kinds.isdisjoint(DATE_KINDS) and previous.kind not in VALUE_KINDS:  # "Saturday, March 14, 10:00"
        return True
    if not kinds.isdisjoint(_SEPARATING_KINDS) or count_unknown_words(gap) > _MAX_INNER_WORDS:
        return False
    if previous.kind == TIME and token.kind != TIME:
        return kinds.isdisjoint(UNKNOWN_KINDS | DATE_KINDS)
    return True
