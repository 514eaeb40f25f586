"""Logic terms as plain Python values, independent of clingo."""

import json
from typing import NamedTuple

type Value = Term | str | int
type Facts = dict[tuple[str, int], list[tuple[Value, ...]]]
"""The arguments of each fact, keyed by predicate and arity."""


class Term(NamedTuple):
    """The term `name(arguments)`. A sequence has an empty `name`."""

    name: str
    arguments: tuple[Value, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(format_value, self.arguments))})" if self.arguments else self.name


def format_value(value: Value) -> str:
    """Return `value` in the syntax of a rule file."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else str(value)
