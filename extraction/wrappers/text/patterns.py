"""Token patterns: the context of a boundary, and a sequence of elements."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Annotated

import msgspec

from ....config import limits
from .features import ANY, is_literal_feature

TokenCount = Annotated[int, msgspec.Meta(ge=0, le=2 * limits.MAX_VALUE_TOKENS + 10)]
Condition = tuple[Annotated[int, msgspec.Meta(ge=-50, le=50)], str]
"""A token offset and a feature of that token. Offset -1 is the token before a boundary, 0 the token after it."""
Context = tuple[Condition, ...]


class PatternElement(msgspec.Struct, frozen=True, omit_defaults=True):
    """`min_count` to `max_count` tokens, each with all of `all_of` and, unless it is empty, one of `one_of`."""

    all_of: tuple[str, ...] = ()
    one_of: tuple[str, ...] = ()
    min_count: TokenCount = msgspec.field(default=1, name="least")
    max_count: TokenCount = msgspec.field(default=1, name="most")

    def __str__(self) -> str:
        conjuncts = list(self.all_of)
        if self.one_of:
            conjuncts.append(f"({'|'.join(self.one_of)})")
        test = "&".join(conjuncts) or ANY
        return test if self.min_count == self.max_count == 1 else f"{test}{{{self.min_count},{self.max_count}}}"


TokenPattern = tuple[PatternElement, ...]


def find_common_prefix(sequences: Iterable[Sequence[str]]) -> tuple[str, ...]:
    columns = zip(*sequences, strict=False)
    return tuple(column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns))


def format_terms(context: Context, offsets: Iterable[int]) -> str:
    """Format the conditions of `context` at each of `offsets`."""
    return " ".join(
        "&".join(feature for feature_offset, feature in context if feature_offset == offset) or ANY
        for offset in offsets
    )


def format_sides(context: Context) -> tuple[str, str]:
    """Format the conditions before the boundary and those after it."""
    offsets = [offset for offset, _ in context]
    left_offsets, right_offsets = range(min(offsets, default=0), 0), range(max(offsets, default=-1) + 1)
    return format_terms(context, left_offsets), format_terms(context, right_offsets)


def format_context(context: Context) -> str:
    """Format `context` as `'time' ':' ^ <Number>`, where `^` is the boundary."""
    return " ^ ".join(format_sides(context)).strip()


def compute_condition_cost(condition: Condition, is_start: bool) -> float:
    """Return the cost that breaks ties between equally accurate conditions on a value's start or end.

    A literal delimiter adjacent to the value costs least. Numbers cost more, since they are seldom part of a template.
    """
    offset, feature = condition
    distance = offset if offset >= 0 else -offset - 1
    is_inside_value = (offset >= 0) == is_start
    number_penalty = 4 if feature[1:2].isdigit() else 0.3 * feature.startswith("<Digit")
    if is_inside_value:
        return 2.5 + distance + 2 * is_literal_feature(feature) + number_penalty
    return 1 + distance + 0.8 * (not is_literal_feature(feature)) + number_penalty
