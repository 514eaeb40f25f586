"""Reads seed files: known records without pages, as JSON or a spreadsheet."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...config.errors import UsageError
from ...extraction.records import Row
from .json_reader import read_json_items
from .labels import parse_record
from .table_reader import HeaderSpec, Line, TableStart, read_table

_NOT_A_HEADING = re.compile(r"[;\t|]|^[\d.,]+$")  # a row that was split at the wrong delimiter, or a record


def read_seeds(path: Path) -> list[Row]:
    json_items = read_json_items(path)
    if json_items is not None:
        return [item for _, item in json_items]
    table = read_table(path, HeaderSpec(_find_fullest_row, "header above its records"))
    slot_names = [heading.lower() for heading in table.headings]
    if "" in slot_names or len(set(slot_names)) < len(slot_names):
        raise UsageError(f"{path}: each column needs a unique heading, which names the slot")
    return [parse_record(zip(slot_names, line.cells, strict=True)) for line in table.lines]


def _find_fullest_row(lines: Sequence[Line]) -> TableStart | None:
    """The header is the first row with the most non-empty cells. Title rows above it have fewer."""
    header = max(lines, key=lambda line: sum(map(bool, line.cells)), default=None)
    if header is None or any(_NOT_A_HEADING.search(cell) for cell in header.cells):
        return None
    return TableStart(header.cells, lines.index(header) + 1)
