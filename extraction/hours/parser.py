"""Tokens to rules. Anything that is left over, or could be read in two ways, makes the whole not understood."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...knowledge.calendar_names import WEEKDAY_CODES
from .breaks import Break, apply_break, remove_afternoons
from .intervals import DAY_END, HOUR, NOON, Interval, TimeOfDay, resolve_interval
from .lexer import HoursToken
from .lexicon import DAY, NEWLINE, TIME
from .week import BY_APPOINTMENT, WHOLE_DAY, Hours, HoursRule, expand_day_range, sort_disjoint_intervals, to_osm

TOKEN_SYMBOLS = {
    DAY: "d",
    "daily": "y",
    TIME: "t",
    NEWLINE: "n",
    "to": "-",
    "and": ",",
    "from": "f",
    "between": "b",
    "closed": "c",
    "except": "x",
    "appointment": "a",
    "all_day": "l",
    "always": "w",
    "open_end": "e",
    "closed_afternoon": "h",
}
"""The grammar is regular, so it is written as patterns over a letter for each token."""
IGNORED_KINDS = frozenset({"filler", "open", "zone", "day_part"})

_GROUP = re.compile(
    r"""(?P<days>(?:yn(?=d))?[dy](?:[-,f]*+[dy]|n-n?d|-nd|,?xd(?![-,d]*+$)(?=[-,dfn]*+[tb]))*+)
    |(?P<times>(?:bt,t|t[n,]?-[n-]?[te]|ft(?![n,]?-n?[te]|t)|tn?t(?!n?-)|l)(?:(?:,*+|-(?=f?t-))(?:bt,t|f?t-[te]|ft(?!n?-)))*+)
    |(?P<always>w)|(?P<closed>[cx])|(?P<appointment>a)|(?P<newline>n)|(?P<stray>t)""",
    re.VERBOSE,
)
_SYMBOLS_WITH_BREAKS = TOKEN_SYMBOLS | {"break": "p", "meal": "m"}
_EARLIEST_BREAK = 10 * HOUR
_BREAK = re.compile(
    r"""c?y?pc?n?(?:y|d(?:[-,]d)*)?(?:f?t-t|bt,t)c?
    |cy?(?:f?t-t|bt,t)m
    |(?<=[n,t])(?:f?t-t|bt,t)c?p
    |(?<=t),?(?:f?t-t|bt,t)c(?![-,]?[dy])|(?<=t)[,n]?cy?(?:f?t-t|bt,t)(?!m|[-,]?[dy]|n[dy]n)(?<!ncf.t)(?<!nct-t)""",
    re.VERBOSE,
)
_INTERVAL = re.compile(r"ft(?![n,]?-|t)|t[-n,]*+[te]|l")
_GROUP_SYMBOLS = {"days": "D", "times": "T", "closed": "C", "appointment": "A", "newline": "n", "always": "W"}
_RULE = re.compile(
    r"""(?P<columns>(?:Dn){2,}+(?:[TCA]n?)++)
    |DC|Dn?[TCAW](?:nT(?!D)|nC(?!D|nD(?!n?[TCA])))*+
    |(?:T(?:nT)*+|[CA])(?:D|nD(?![TCA]))
    |WD?""",
    re.VERBOSE,
)
_CLOSED_AFTERNOON = re.compile(r"(?:[cx]d(?:[-,]d|h,d)*h|(?<![d-])(?<!d,)d(?:[-,]d|h,d)*(?:hc|ch))")
_TRAILING_DAILY = re.compile(r"[dy].*t[-,]?y")
_CLOSED_RULE = r"(?:Dn?C|Cn?D)"
_WITHOUT_DAYS = re.compile(rf"(?:{_CLOSED_RULE}n?)*(?P<times>T(?:nT)*)(?:n?{_CLOSED_RULE})*n?")
_REDUNDANT_APPOINTMENT = re.compile(r"a+(?=[-,]*[ftb])|(?<=[ta])[-,]*a++(?![-,]*d+(?![-,d]*[ftbc]))|(?<=[tc]n)a(?=n)")


class _TokenGroup(NamedTuple):
    symbol: str
    tokens: Sequence[HoursToken]
    token_symbols: str


def normalize_tokens(
    tokens: Sequence[HoursToken], clock_24: bool = False, allow_missing_days: bool = False
) -> str | None:
    """Return the hours in OpenStreetMap's syntax, or None.

    With `allow_missing_days`, times without days apply to every day that is not stated as closed.
    """
    spoken = _drop_redundant_appointments(_drop_ignored_tokens(tokens))
    if encode_tokens(spoken).strip("n") == "l":  # "Open 24 hours" names no days because it means all
        return "24/7"
    clocks = [token.time_of_day for token in spoken if token.time_of_day]
    clock_24 = clock_24 or any(not c.has_meridiem and c.minutes >= NOON + 60 for c in clocks)
    if _TRAILING_DAILY.fullmatch(encode_tokens(spoken)):  # "Mon-Sun 9-5, open 7 days"
        spoken.pop()
    half_days: set[str] = set()
    for match in reversed(list(_CLOSED_AFTERNOON.finditer(encode_tokens(spoken)))):
        half_days |= get_weekdays(spoken[match.start() : match.end()])
        del spoken[match.start() : match.end()]
    rules = _parse_rules_with_breaks(spoken, clock_24)
    if not rules and allow_missing_days and (with_days := _insert_missing_days(spoken)):
        rules = _parse_rules_with_breaks(with_days, clock_24)
    rules = remove_afternoons(rules, half_days) if rules and half_days else rules
    return to_osm(rules) if rules else None


def _drop_redundant_appointments(tokens: list[HoursToken]) -> list[HoursToken]:
    """Beside times, "by appointment" takes nothing from them."""
    matches = _REDUNDANT_APPOINTMENT.finditer(encode_tokens(tokens))
    redundant = {index for match in matches for index in range(*match.span())}
    return [token for index, token in enumerate(tokens) if index not in redundant]


def _insert_missing_days(tokens: list[HoursToken]) -> list[HoursToken] | None:
    """Return `tokens` with "daily" before their times, if all their days are closed ones."""
    symbols = "".join(_SYMBOLS_WITH_BREAKS.get(token.kind, "?") for token in tokens)
    pause = _BREAK.search(symbols)
    groups = _group_tokens(tokens[: pause.start()] + tokens[pause.end() :] if pause else tokens)
    match = _WITHOUT_DAYS.fullmatch("".join(group.symbol for group in groups))
    if not match:
        return None
    first, last = groups[match.start("times")].tokens[0], groups[match.end("times") - 1].tokens[-1]
    start, end = tokens.index(first), tokens.index(last) + 1
    newline, daily = HoursToken(NEWLINE, 0, 0), HoursToken("daily", 0, 0)
    return [daily, *tokens[start:end], newline, *tokens[end:], newline, *tokens[:start]]


def _parse_rules_with_breaks(tokens: Sequence[HoursToken], clock_24: bool) -> list[HoursRule] | None:
    """A break goes with the rules since the last one; at the end of one of several lines, with that line's."""
    letters = "".join(_SYMBOLS_WITH_BREAKS.get(token.kind, "?") for token in tokens)
    rules: list[HoursRule] = []
    done = 0
    for found in _BREAK.finditer(letters):
        before, pause = _parse_rules(tokens[done : found.start()], clock_24), _parse_break(tokens, found, clock_24)
        if not before or not pause:
            return None
        lead = letters[done : found.start()].strip(",")
        in_a_row = pause.days is None and "n" in lead.lstrip("n") and not lead.endswith("n")
        is_for_all = lead.endswith("n") and not letters[found.end() :].strip("n,")
        cut = len(before) - 1 if in_a_row else 0
        if not (own := apply_break(before[cut:], pause, is_for_all)):
            return None
        rules, done = [*rules, *before[:cut], *own], found.end()
    rest = _parse_rules(tokens[done:], clock_24)
    return None if rest is None else rules + rest


def _parse_break(tokens: Sequence[HoursToken], found: re.Match[str], clock_24: bool) -> Break | None:
    own = tokens[found.start() : found.end()]
    opens, closes = (token.time_of_day for token in own if token.time_of_day)
    start, end = resolve_interval(opens, closes, _EARLIEST_BREAK, clock_24) or (0, None)
    days = get_weekdays(own)
    return Break(start, end, frozenset(days) or None) if end and (days or "d" not in found[0]) else None


def _parse_rules(tokens: Sequence[HoursToken], clock_24: bool) -> list[HoursRule] | None:
    if any(token.kind not in TOKEN_SYMBOLS or token.kind == "closed_afternoon" for token in tokens):
        return None
    rules = [_parse_rule(days, values, clock_24) for days, values in _pair_days_with_values(_group_tokens(tokens))]
    understood = [rule for rule in rules if rule]
    return understood if len(understood) == len(rules) else None


def encode_tokens(tokens: Sequence[HoursToken]) -> str:
    return "".join(TOKEN_SYMBOLS.get(token.kind, "?") for token in _drop_ignored_tokens(tokens))


def get_weekdays(tokens: Sequence[HoursToken]) -> set[str]:
    """Every day that the tokens name, alone or in a range."""
    return _expand_day_ranges(_drop_ignored_tokens(tokens), encode_tokens(tokens)) or set()


def get_closed_days(tokens: Sequence[HoursToken]) -> Iterator[str]:
    """Yield the days whose only value is "closed" or "by appointment", also if other rules cannot be parsed."""
    kinds = {token.kind for token in tokens}
    if kinds.isdisjoint(("closed", "appointment", "except")) or "closed_afternoon" in kinds:
        return
    for days, values in _pair_days_with_values(_group_tokens(_drop_ignored_tokens(tokens))):
        if days and all(value.symbol in "CA" for value in values):
            yield from _parse_days(days)


def _drop_ignored_tokens(tokens: Sequence[HoursToken]) -> list[HoursToken]:
    return [token for token in tokens if token.kind not in IGNORED_KINDS]


def _group_tokens(tokens: Sequence[HoursToken]) -> list[_TokenGroup]:
    letters = encode_tokens(tokens)
    groups: list[_TokenGroup] = []
    for found in _GROUP.finditer(letters):
        letter = _GROUP_SYMBOLS.get(found.lastgroup or "", "?")
        if letter != "n" or (groups and groups[-1].symbol != "n"):
            groups.append(_TokenGroup(letter, tokens[found.start() : found.end()], found[0]))
    return groups


def _pair_days_with_values(groups: list[_TokenGroup]) -> Iterator[tuple[_TokenGroup | None, list[_TokenGroup]]]:
    """Days and what holds on them. A pair without values stands for what fits no rule."""
    letters = "".join(group.symbol for group in groups)
    if re.sub("[nA]", "", _RULE.sub("", letters)):  # "and by appointment" takes nothing from the printed hours
        yield None, []
    for found in _RULE.finditer(letters):
        inside = groups[found.start() : found.end()]
        days = [group for group in inside if group.symbol == "D"]
        values = [group for group in inside if group.symbol not in "Dn"]
        if not found["columns"]:
            yield next(iter(days), None), values
        elif len(days) == len(values):
            yield from ((day, [value]) for day, value in zip(days, values, strict=True))
        else:
            yield None, []


def _parse_rule(days: _TokenGroup | None, values: list[_TokenGroup], clock_24: bool) -> HoursRule | None:
    on = _parse_days(days) if days else frozenset(WEEKDAY_CODES)
    hours = _parse_hours(values, clock_24) if values else None
    return HoursRule(on, hours) if on and hours else None


def _parse_days(group: _TokenGroup) -> frozenset[str]:
    if group.token_symbols == "dd" and len(expand_day_range(group.tokens[0].days[-1], group.tokens[1].days[0])) != 2:
        return frozenset()  # "Mon Fri" may have lost its dash
    cut = group.token_symbols.find("x") % (len(group.token_symbols) + 1)
    named = _expand_day_ranges(group.tokens[:cut], group.token_symbols[:cut])
    if "y" in group.token_symbols and named is not None and named <= {"PH"}:
        named |= set(WEEKDAY_CODES)
    excepted = _expand_day_ranges(group.tokens[cut:], group.token_symbols[cut:])
    return frozenset() if named is None or excepted is None or "PH" in excepted else frozenset(named - excepted)


def _expand_day_ranges(tokens: Sequence[HoursToken], letters: str) -> set[str] | None:
    """ "Mon-Wed-Fri" is a list, not a range."""
    days: set[str] = set()
    for found in re.finditer(r"d(?:n?-++n?d)*", letters):
        named = [day for token in tokens[found.start() : found.end()] for day in token.days]
        is_range = found[0].count("d") == 2
        if is_range and (len(named) != 2 or not expand_day_range(*named)):
            return None
        days.update(expand_day_range(*named) if is_range else named)
    return days


def _parse_hours(values: list[_TokenGroup], clock_24: bool) -> Hours | None:
    """In a table with a column for the afternoon, "closed" beside a time says nothing more."""
    if any(group.symbol == "W" for group in values):
        return (WHOLE_DAY,)
    intervals: list[Interval] = []
    for group in (group for group in values if group.symbol == "T"):
        for found in _INTERVAL.finditer(group.token_symbols):
            clocks = [token.time_of_day for token in group.tokens[found.start() : found.end()] if token.time_of_day]
            times = _parse_interval(clocks, (intervals[-1][1] or DAY_END) if intervals else 0, clock_24)
            if times is None:
                return None
            intervals.append(times)
    if intervals:
        return sort_disjoint_intervals(intervals)
    return "off" if values[0].symbol == "C" else BY_APPOINTMENT


def _parse_interval(clocks: list[TimeOfDay], not_before: int, clock_24: bool) -> Interval | None:
    if not clocks:
        return WHOLE_DAY
    if len(clocks) == 1:
        return (clocks[0].minutes, None) if clocks[0].is_unambiguous and clocks[0].minutes < DAY_END else None
    return resolve_interval(clocks[0], clocks[1], not_before, clock_24)
