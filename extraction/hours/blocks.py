"""Groups clauses into blocks, each of which is one statement of a week's hours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from .clauses import (
    DATE_KINDS,
    SECONDARY_KINDS,
    UNKNOWN_KINDS,
    WHOLE_DAY_KINDS,
    Clause,
    count_unknown_words,
    get_token_kinds,
    iter_clauses,
)
from .lexer import HoursToken
from .lexicon import DAY, NEWLINE, NUMBER, OTHER, TIME

_MAX_GAP_LINES = 2
_MAX_GAP_WORDS = 6
_MAX_LABEL_TOKENS = 8
_HEADING_SEARCH_LINES = 3


@dataclass
class Block:
    clauses: list[Clause]
    days: set[str] = field(default_factory=set)
    is_incomplete: bool = False
    """Whether words that change the meaning of the clauses were not parsed."""
    end: int = 0

    @cached_property
    def tokens(self) -> list[HoursToken]:
        """The bodies of the clauses, separated by line breaks. Use it only when the block is closed."""
        tokens: list[HoursToken] = []
        for index, clause in enumerate(self.clauses):
            if index:
                is_same_line = clause.line_number == self.clauses[index - 1].line_number
                tokens.append(HoursToken("and" if is_same_line and not clause.has_value else NEWLINE, 0, 0))
            tokens += _drop_inner_words(clause.body)
        return tokens

    @property
    def label(self) -> list[HoursToken]:
        """The words that introduce the block: on its first line after any number, or else a short line above."""
        first = self.clauses[0]
        if get_token_kinds(first.lead) - {"and", "to", "filler", "open", "day_part", "zone"}:
            numbers = [index for index, token in enumerate(first.lead) if token.kind in (NUMBER, TIME)]
            return first.lead[numbers[-1] + 1 :] if numbers else first.lead
        above = first.lines_above[-1] if first.lines_above else []
        is_label = len(above) <= _MAX_LABEL_TOKENS and get_token_kinds(above).isdisjoint((NUMBER, TIME))
        return (
            [*above, *first.lead] if is_label or "month" in get_token_kinds(above[:_MAX_LABEL_TOKENS]) else first.lead
        )

    @property
    def has_heading(self) -> bool:
        first = self.clauses[0]
        lines = [first.lead, *first.lines_above[-1:]]
        lines += [line for line in first.lines_above[-_HEADING_SEARCH_LINES:] if len(line) <= _MAX_LABEL_TOKENS]
        return any(token.kind == "heading" for token in chain(*lines))

    @property
    def start(self) -> int:
        """Includes a season in the label."""
        is_conditional = not get_token_kinds(self.label).isdisjoint(DATE_KINDS | {"condition"})
        return (self.label if is_conditional else self.clauses[0].body)[0].start

    def add_clause(self, clause: Clause) -> None:
        self.clauses.append(clause)
        self.days |= clause.days
        self.end = clause.body[-1].end
        if _has_trailing_condition(clause):
            self.is_incomplete, self.end = True, clause.trail[-1].end


def find_blocks(tokens: Sequence[HoursToken]) -> Iterator[Block]:
    block: Block | None = None
    skipped: list[Clause] = []
    for clause in iter_clauses(tokens):
        if _is_irrelevant(clause, block if not skipped else None):
            clause.lines_above.append([*clause.lead, *clause.body, *clause.trail])
            skipped.append(clause)
            continue
        clause.lines_above[:0] = chain.from_iterable(other.lines_above for other in skipped)
        skipped = []
        if block and _continues_block(block, clause):
            block.is_incomplete |= _has_leading_condition(clause)
        elif block and _has_unknown_day(clause):
            block.is_incomplete = True
        else:
            if block:
                yield from _close_block(block, clause.lines_above)
            block = Block([])
        block.add_clause(clause)
    if block:
        yield from _close_block(block, [])


def _is_irrelevant(clause: Clause, block: Block | None) -> bool:
    """Whether `clause` is a remark or prose that neither starts nor continues a statement."""
    lead_kinds = get_token_kinds(clause.lead)
    word_count = count_unknown_words([*clause.lead, *clause.body, *clause.trail])
    if clause.has_days:
        is_prose = not clause.has_value and (word_count > _MAX_GAP_WORDS or "daily" in clause.kinds)
        return is_prose and word_count > 1
    if "today" in lead_kinds | get_token_kinds(clause.trail[:1]):
        return True
    if block and _lacks_value(block):
        return False
    if clause.kinds == {"appointment"}:
        return True
    if clause.kinds & {"break", "meal"}:
        return block is None
    if TIME in clause.kinds:
        time_count = sum(token.kind == TIME for token in clause.body)
        is_remark = not lead_kinds.isdisjoint(SECONDARY_KINDS) or (word_count > 0 and time_count == 1)
        return block is not None and is_remark
    if clause.kinds & WHOLE_DAY_KINDS:
        return False
    return word_count > 0 or bool(get_token_kinds([*clause.lead, *clause.trail]) & (DATE_KINDS | SECONDARY_KINDS))


def _has_unknown_day(clause: Clause) -> bool:
    """Whether `clause` is a time range after one unknown word, directly below a statement."""
    is_adjacent = not clause.lines_above and [token.kind for token in clause.lead] == [OTHER]
    return is_adjacent and not clause.has_days and clause.has_marked_time


def _lacks_value(block: Block) -> bool:
    return not block.clauses[-1].has_value


def _continues_block(block: Block, clause: Clause) -> bool:
    gap_lines = [line for line in clause.lines_above if get_token_kinds(line) - {"day_part", "filler", "open", "to"}]
    gap = [*chain(*(line for line in gap_lines if not _is_remark(line))), *clause.lead]
    kinds, word_count = get_token_kinds(gap), count_unknown_words(gap)
    if len(gap_lines) > _MAX_GAP_LINES or word_count > _MAX_GAP_WORDS or _is_dated(clause):
        return False
    if kinds & (SECONDARY_KINDS | {"event", NUMBER}) or (TIME in kinds and DAY not in kinds):
        return False
    is_adjacent = word_count == 0 and kinds.isdisjoint(DATE_KINDS | {"heading", "condition"})
    if not any(other.has_value for other in block.clauses):
        return is_adjacent or not (clause.has_days and ("heading" in kinds or _is_prose(block.clauses[-1])))
    if not clause.has_days:
        return _continues_with_value(block, clause, is_adjacent)
    if not block.days and not any(other.has_days for other in block.clauses):  # times first, then their days
        return TIME not in clause.kinds and "heading" not in kinds and not _is_stray_range(block.clauses[0])
    if clause.days and clause.days.isdisjoint(block.days) and block.days:
        return not ("heading" in kinds and word_count) and (clause.has_value or count_unknown_words(clause.lead) == 0)
    return is_adjacent or ("closed" in clause.kinds and TIME not in clause.kinds and "heading" not in kinds)


def _continues_with_value(block: Block, clause: Clause, is_adjacent: bool) -> bool:
    """`clause` has no days."""
    if _lacks_value(block) or clause.kinds & {"break", "meal"}:
        return True
    if clause.kinds & WHOLE_DAY_KINDS:
        return is_adjacent and not clause.trail
    return is_adjacent and not _is_stray_range(clause)


def _is_remark(line: list[HoursToken]) -> bool:
    """A line between two days, such as "Kitchen until 22:00"."""
    kinds = get_token_kinds(line)
    return "department" in kinds and TIME in kinds


def _is_prose(clause: Clause) -> bool:
    return count_unknown_words(clause.lead) > 0 or count_unknown_words(clause.trail) > 3 or DAY not in clause.kinds


def _is_stray_range(clause: Clause) -> bool:
    """The house numbers in "12-14 Mill Lane"."""
    has_words = count_unknown_words([*clause.lead, *clause.trail]) > 0 or NUMBER in get_token_kinds(clause.trail)
    return TIME in clause.kinds and has_words and not clause.has_marked_time


def _is_dated(clause: Clause) -> bool:
    """Whether `clause` is about particular dates, and thus no part of the weekly hours."""
    kinds = get_token_kinds([*clause.lead, *clause.body])
    if TIME in clause.kinds:
        return not kinds.isdisjoint(DATE_KINDS - {"month"})
    trail_kinds = get_token_kinds(clause.trail[:3]) - {"special_day"}  # "closed Sundays and Christmas Day"
    return not (kinds | trail_kinds).isdisjoint(DATE_KINDS)


def _has_leading_condition(clause: Clause) -> bool:
    return any(token.kind in ("condition", "month") for token in chain(*clause.lines_above, clause.lead))


def _has_trailing_condition(clause: Clause) -> bool:
    kinds = get_token_kinds(clause.trail[:_MAX_GAP_WORDS])
    if "closed" in clause.kinds and TIME not in clause.kinds:
        return not kinds.isdisjoint(("condition", "day_part")) and DAY in clause.kinds
    return not kinds.isdisjoint(("condition", "month")) and kinds.isdisjoint((NUMBER, "heading"))


def _close_block(block: Block, lines_below: list[list[HoursToken]]) -> Iterator[Block]:
    """Yield `block` without leading prose and redundant trailing clauses, unless it has no time."""
    clauses = block.clauses
    while len(clauses) > 1 and not clauses[0].has_value and _is_prose(clauses[0]) and clauses[1].has_days:
        prose = clauses.pop(0)
        clauses[0].lines_above[:0] = [*prose.lines_above, [*prose.lead, *prose.body, *prose.trail]]
        block.days = set().union(*(clause.days for clause in clauses))
    while len(clauses) > 1 and _is_redundant(clauses[-1], clauses[:-1]):
        clauses.pop()
        block.end = clauses[-1].body[-1].end
    if not any(TIME in clause.kinds or clause.kinds & WHOLE_DAY_KINDS for clause in clauses):
        return
    if _lacks_value(block) and not _starts_with_value(block):  # the value of the last day is unknown words
        value = clauses[-1].trail or (lines_below[0] if lines_below else [])
        block.end = value[:_MAX_LABEL_TOKENS][-1].end if value else block.end
    label_kinds = get_token_kinds(block.label[-_MAX_LABEL_TOKENS:])
    block.is_incomplete |= not label_kinds.isdisjoint(DATE_KINDS | {"condition"})
    yield block


def _starts_with_value(block: Block) -> bool:
    return not block.clauses[0].has_days


def _is_redundant(clause: Clause, previous_clauses: list[Clause]) -> bool:
    """Whether `clause` has days without a value, which are holidays or were already stated."""
    if not previous_clauses[0].has_days or not previous_clauses[-1].has_days:
        return False
    stated_days = {"PH"}.union(*(other.days for other in previous_clauses))
    return not clause.has_value and not clause.kinds & {"break", "meal"} and clause.days <= stated_days


def _drop_inner_words(body: list[HoursToken]) -> Iterator[HoursToken]:
    """Omit unknown words, except between two days, where they may mean either "to" or "and"."""
    core_kinds = [token.kind for token in body if token.kind == DAY or token.kind == TIME]
    position = 0
    for token in body:
        position += token.kind in (DAY, TIME)
        if token.kind not in UNKNOWN_KINDS or (position and core_kinds[position - 1 : position + 1] == [DAY, DAY]):
            yield token
