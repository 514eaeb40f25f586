"""Edit one table of a TOML document, preserving its comments and the formatting of unchanged values."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

from ..config.errors import UsageError

_STRING_OR_COMMENT = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|(?P<comment>#[^\r\n]*)''', re.DOTALL
)


def replace_table(text: str, name: str, table: Mapping[str, Any] | None) -> str:
    """Return `text` with the top-level table `name` set to `table`, or removed if `table` is None."""
    expected = {key: value for key, value in (tomllib.loads(text) | {name: table}).items() if value is not None}
    for edited in _generate_edits(text, name, table):
        commented = _restore_comments(text, edited)
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(commented) == expected:
                return commented
    raise UsageError(f"cannot change table {name!r} without changing other content; edit the file directly")


def _generate_edits(text: str, name: str, table: Mapping[str, Any] | None) -> Iterator[str]:
    """Yield the edit in place, then with the table at the end: dotted keys cannot express every table."""
    if table is not None:
        document = tomlkit.parse(text)
        _set_value(document, (name,), table)
        yield tomlkit.dumps(document)
    document = tomlkit.parse(text)
    document.pop(name, None)
    yield tomlkit.dumps(document) + ("" if table is None else "\n" + tomlkit.dumps({name: table}))


def _set_value(document: Any, path: tuple[str, ...], value: Any) -> None:
    """Look `path` up for each change: tomlkit's proxy for a table in several parts is invalid after a deletion."""
    parent, key = reduce(getitem, path[:-1], document), path[-1]
    current = parent.get(key)
    if isinstance(current, Mapping) and isinstance(value, Mapping):
        for child_key, child_value in value.items():
            _set_value(document, (*path, child_key), child_value)
        for child_key in current.keys() - value.keys():
            del reduce(getitem, path, document)[child_key]
    elif current != value:
        parent[key] = value


def _restore_comments(original: str, edited: str) -> str:
    """Reinsert each comment that tomlkit dropped together with a value or table, as a line at the same position."""
    comments_by_line = _find_comments(original)
    missing = Counter(comments_by_line.values()) - Counter(_find_comments(edited).values())
    lines = edited.split("\n")
    insertions: defaultdict[int, list[str]] = defaultdict(list)
    for operation, start, end, index, _ in SequenceMatcher(None, original.split("\n"), lines, False).get_opcodes():
        if operation == "equal":
            continue
        for line_index in range(start, end):
            if (comment := comments_by_line.get(line_index)) and missing[comment]:
                missing[comment] -= 1
                insertions[index].append(comment)
    for index in sorted(insertions, reverse=True):
        lines[index:index] = insertions[index]
    return "\n".join(lines)


def _find_comments(text: str) -> dict[int, str]:
    """Map line indexes to comments. A `#` inside a string starts none."""
    matches = _STRING_OR_COMMENT.finditer(text)
    return {text.count("\n", 0, match.start()): match["comment"] for match in matches if match["comment"]}
