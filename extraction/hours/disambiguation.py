"""Resolves the tokens whose meaning depends on their neighbours."""

from collections.abc import Sequence

from .intervals import NOON, TimeOfDay
from .lexer import HoursToken, tokenize
from .lexicon import DAY, NEWLINE, NUMBER, OTHER, TIME
from .week import expand_day_range

_KINDS_AFTER_DAY = frozenset(
    {DAY, TIME, NEWLINE, "to", "and", "from", "between", "closed", "appointment", "all_day", "always", "open"}
    | {"day_part", "afternoon", "today", "left_bracket", "right_bracket", "except"}
)
_SCHEDULE_KINDS = frozenset(
    {DAY, "daily", "closed", "break", "meal", "condition", "month", "except", "day_part", "afternoon"}
)
_REMARK_KINDS = frozenset({"department", "service", "channel", "today"})
_CONNECTING_KINDS = frozenset({DAY, OTHER, "and", "filler"})
_MAX_BRACKET_TOKENS = 24
_PADDING = HoursToken(NEWLINE, 0, 0)


def read_tokens(text: str, start: int, end: int, language_hints: Sequence[str] = ()) -> list[HoursToken]:
    """Return the tokens of `text[start:end]` with their final kinds, without brackets and bracketed remarks."""
    tokens = [_PADDING] * 3 + tokenize(text, start, end, language_hints) + [_PADDING] * 4
    for index in range(len(tokens) - 5, 2, -1):
        if not tokens[index].days:
            continue
        is_phone_label = tokens[index].days == ("PH",) and tokens[index + 1].kind == NUMBER  # "PH: 555-0100"
        if is_phone_label or (tokens[index].is_ambiguous and not _is_weekday_in_context(tokens, index, text)):
            tokens[index] = HoursToken(OTHER, tokens[index].start, tokens[index].end)
    tokens = _attach_time_words(_remove_remarks(tokens))
    for index in range(3, len(tokens) - 4):
        resolve = _RESOLVERS.get(kind := tokens[index].kind)
        if resolve and (resolved_kind := resolve(tokens, index)) != kind:
            tokens[index] = HoursToken(resolved_kind, tokens[index].start, tokens[index].end)
    return tokens[3:-4]


def _is_weekday_in_context(tokens: list[HoursToken], index: int, text: str) -> bool:
    """`We` in "Mo-We" and in "We 9-5", but not in "We open at 9" or in "so Monday"."""
    token, following = tokens[index], tokens[index + 1]
    if tokens[index - 1].kind == TIME and token.end - token.start == 1 and text[token.start].islower():  # "12:00 m."
        return False
    if tokens[index - 1].kind in ("to", "and") and tokens[index - 2].kind == DAY:
        return following.kind != OTHER or tokens[index - 1].kind == "to" or token.end - token.start > 2
    if following.kind == DAY and (tokens[index - 1].kind == DAY or text.startswith(".", token.end)):
        return True
    if following.kind == DAY:
        return following.end - following.start <= token.end - token.start + 1 or following.days == ("PH",)
    if text[token.start : token.end].lower() == "we" and following.kind in ("filler", "open", "closed", "today", OTHER):
        return text.startswith((":", "."), token.end)
    if following.kind == "filler":
        return tokens[index + 2].kind in (TIME, "appointment", "from", "to") or tokens[index - 1].kind == NEWLINE
    if following.kind == "appointment":  # "nur mit Termin"
        return tokens[index - 1].kind not in (OTHER, "filler")
    if following.kind == NEWLINE:
        return tokens[index - 1].kind != OTHER or token.end - token.start > 2
    if following.kind == OTHER and tokens[index - 1].kind == NEWLINE:
        return text.startswith((".", ":"), token.end) or (tokens[index + 2].kind == DAY and token.end - token.start > 2)
    return following.kind in _KINDS_AFTER_DAY or text.startswith(":", token.end)


def _remove_remarks(tokens: list[HoursToken]) -> list[HoursToken]:
    """Remove all brackets, and the content of those that do not change the hours: "(kitchen until 21:00)"."""
    kept: list[HoursToken] = []
    opening_index = None
    for token in tokens:
        if token.kind == "left_bracket":
            opening_index = len(kept)
        elif token.kind == "right_bracket":
            if opening_index is not None and _is_remark(kept[opening_index:]):
                del kept[opening_index:]
            opening_index = None
        else:
            kept.append(token)
            opening_index = None if token.kind == NEWLINE else opening_index
    return kept


def _is_remark(content: list[HoursToken]) -> bool:
    kinds = {token.kind for token in content}
    if len(content) > _MAX_BRACKET_TOKENS or kinds <= {TIME, NUMBER}:  # an area code
        return False
    if not kinds.isdisjoint(_REMARK_KINDS):
        return True
    return kinds.isdisjoint(_SCHEDULE_KINDS) and TIME not in kinds and kinds != {"appointment"}


def _attach_time_words(tokens: list[HoursToken]) -> list[HoursToken]:
    """Merge "Uhr" and "de la tarde" into the preceding time, and apply "afternoon" to the following one."""
    merged: list[HoursToken] = []
    for token in tokens:
        time_of_day = merged[-1].time_of_day if merged else None
        is_morning_suffix = token.kind == "day_part" and time_of_day and merged[-2].kind != "to"  # "9 de la mañana"
        if time_of_day and (token.kind in ("clock", "pm_suffix") or is_morning_suffix):
            time_of_day = _move_to_afternoon(time_of_day) if token.kind == "pm_suffix" else time_of_day
            merged[-1] = merged[-1]._replace(end=token.end, time_of_day=time_of_day._replace(has_time_marker=True))
        elif token.kind == "all_day" and merged[-1].kind == "to" and merged[-2].kind == TIME:  # "10h-24h"
            merged.append(token._replace(kind=TIME, time_of_day=TimeOfDay.from_named_time("24:00")))
        elif token.time_of_day and _follows_afternoon(merged):
            merged.append(token._replace(time_of_day=_move_to_afternoon(token.time_of_day, latest_hour=9)))
        else:
            merged.append(token)
    return merged


def _follows_afternoon(tokens: list[HoursToken]) -> bool:
    kinds = [token.kind for token in tokens[-3:]]
    return kinds[2] == "afternoon" or (kinds[1] == "afternoon" and kinds[0] == DAY and kinds[2] in (NEWLINE, "from"))


def _move_to_afternoon(time_of_day: TimeOfDay, latest_hour: int = 11) -> TimeOfDay:
    if time_of_day.has_meridiem or not 1 <= time_of_day.minutes // 60 <= latest_hour:
        return time_of_day
    return time_of_day._replace(minutes=time_of_day.minutes + NOON, is_unambiguous=True, has_meridiem=True)


def _resolve_dash(tokens: list[HoursToken], index: int) -> str:
    """A dash that is the whole value of a day or a table cell means closed."""
    if tokens[index + 1].kind != NEWLINE:
        return "to"
    is_alone = tokens[index - 1].kind == NEWLINE
    previous, following = tokens[index - 1 - is_alone], tokens[index + 2]
    if previous.kind == DAY and following.kind == DAY:
        return "to" if len(expand_day_range(previous.days[-1], following.days[0])) > 2 else "closed"
    if previous.kind == DAY:
        return "to" if following.kind == TIME and not is_alone else "closed"
    if previous.kind == TIME and following.kind == TIME and tokens[index - 2 - is_alone].kind != "to":
        return "to"
    return "closed" if is_alone and previous.kind in (TIME, "closed") else "to"


def _resolve_heading(tokens: list[HoursToken], index: int) -> str:
    """The word is no heading in "Saturday hours" and "9-17 hours", unless it starts another statement."""
    previous = tokens[index - 1]
    ends_line = tokens[index + 1].kind in (NEWLINE, "and")
    return "filler" if previous.kind == DAY or (previous.kind == TIME and ends_line) else "heading"


def _resolve_today(tokens: list[HoursToken], index: int) -> str:
    """A table marks the current day: "Monday (today) 9-17"."""
    previous = tokens[index - 1 - (tokens[index - 1].kind in (NEWLINE, "and", "to"))]
    return "filler" if DAY in (previous.kind, tokens[index + 1].kind) else "today"


def _resolve_day_part(tokens: list[HoursToken], index: int) -> str:
    """ "Afternoon" says nothing new before a time, but "Wednesday afternoon closed" limits a day's hours."""
    before = [token.kind for token in tokens[index - 3 : index] if token.kind != "filler"]
    after = [token.kind for token in tokens[index + 1 : index + 4] if token.kind not in ("filler", "and", DAY)]
    if after[:1] == ["closed"]:
        is_limit = DAY in before[-2:] or tokens[index + 1].kind == DAY
    else:
        is_limit = before[-2:] in (["closed", DAY], ["except", DAY], [DAY, "closed"]) and after[:1] != [TIME]
    if not is_limit:
        return "day_part"
    return "closed_afternoon" if tokens[index].kind == "afternoon" else "condition"


def _resolve_service(tokens: list[HoursToken], index: int) -> str:
    """As the value of a day, "emergencies only" or "please call" means that it is not open to walk-in visitors."""
    before = [token.kind for token in tokens[index - 3 : index] if token.kind not in (OTHER, "filler", NEWLINE, "to")]
    after = [token.kind for token in tokens[index + 1 : index + 5]]
    ends_line = NEWLINE in after and {TIME, NUMBER, "all_day", "always"}.isdisjoint(after[: after.index(NEWLINE)])
    return "appointment" if before[-1:] == [DAY] and ends_line else tokens[index].kind


def _resolve_open_end(tokens: list[HoursToken], index: int) -> str:
    if tokens[index - 1].kind == "to" and TIME in (tokens[index - 2].kind, tokens[index - 3].kind):
        return "open_end"
    is_value = DAY in (tokens[index - 1].kind, tokens[index - 2].kind) and tokens[index + 1].kind == NEWLINE
    return "closed" if is_value else OTHER  # "Sunday: Close"


def _resolve_noon(tokens: list[HoursToken], index: int) -> str:
    """In "midi : 12h-14h", the word names a part of the day."""
    is_label = tokens[index + 1].kind in (TIME, "from") or (tokens[index - 1].kind == tokens[index + 1].kind == NEWLINE)
    return "day_part" if tokens[index].is_ambiguous and is_label and tokens[index - 1].kind != "to" else TIME


def _resolve_day(tokens: list[HoursToken], index: int) -> str:
    return "filler" if _is_included_in_daily(tokens, index) else _resolve_weekend(tokens, index)


def _is_included_in_daily(tokens: list[HoursToken], index: int) -> bool:
    """In "daily, including weekends and holidays", the named days only repeat "daily"."""
    if tokens[index].days not in (("Sa", "Su"), ("PH",)):
        return False
    preceding, following = (
        next((token.kind for token in side if token.kind not in _CONNECTING_KINDS), None)
        for side in (reversed(tokens[max(0, index - 6) : index]), tokens[index + 1 : index + 7])
    )
    return preceding == "daily" and following in (TIME, NEWLINE, "from")


def _resolve_weekend(tokens: list[HoursToken], index: int) -> str:
    """Beside Saturday and Sunday and without times, the Slavic word for "weekend" means "days off"."""
    if tokens[index].days != ("Sa", "Su"):
        return DAY
    following = [token for token in tokens[index + 1 : index + 7] if token.kind not in ("and", "to", NEWLINE)]
    preceding = [token for token in tokens[index - 2 : index] if token.kind not in ("and", "to")]
    is_beside_days = any(token.days in (("Sa",), ("Su",)) for token in (*preceding[-1:], *following[:1]))
    has_value = any(token.kind in (TIME, "closed", "appointment", "all_day") for token in following)
    return "closed" if is_beside_days and not has_value else DAY


def _resolve_other(tokens: list[HoursToken], index: int) -> str:
    """In a language without a word list, the word between two times means "to"."""
    previous, following = tokens[index - 1].time_of_day, tokens[index + 1].time_of_day
    is_between_times = previous and following and previous.has_time_marker and following.has_time_marker
    return "to" if is_between_times and "to" not in (tokens[index - 2].kind, tokens[index + 2].kind) else OTHER


_RESOLVERS = {
    "to": _resolve_dash,
    "heading": _resolve_heading,
    "today": _resolve_today,
    "service": _resolve_service,
    "channel": _resolve_service,
    "open_end": _resolve_open_end,
    OTHER: _resolve_other,
    TIME: _resolve_noon,
    DAY: _resolve_day,
    "clock": lambda tokens, index: "filler",
    "pm_suffix": lambda tokens, index: OTHER,
    "afternoon": _resolve_day_part,
    "day_part": _resolve_day_part,
}
