"""The table of places, with typed cells."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...extraction.records import Row
from ..io.writers import Sheet
from .columns import NUMERIC_COLUMNS, get_builtin_column, get_table_columns
from .merge import merge_rows
from .previous_table import PreviousTable, has_user_content
from .report import SiteResult

_DECIMAL_NUMBER = re.compile(r"-?[0-9]{1,3}([.,][0-9]+)?")


@dataclass(frozen=True)
class PlaceSheet(Sheet):
    previous_lines: Sequence[int | None]
    """For each row, its line number in the `--since` table; None for a new row."""
    user_columns: Sequence[str]
    """The columns that the user added to the `--since` table."""
    has_user_content: bool


def build_place_sheet(
    results: Sequence[SiteResult], extra_columns: Sequence[str], previous_table: PreviousTable | None
) -> PlaceSheet:
    """`extra_columns` come from the site list. `previous_table` is None without `--since`."""
    previous = previous_table or PreviousTable()
    user_columns = [name for name in previous.columns if not get_builtin_column(name) and name not in extra_columns]
    columns = get_table_columns(extra_columns, user_columns, with_status=previous_table is not None)
    merged_rows = list(merge_rows(results, previous))
    return PlaceSheet(
        name="places",
        columns=columns,
        rows=[convert_cell_types(cells, columns) for cells, _ in merged_rows],
        previous_lines=[previous_row.line if previous_row else None for _, previous_row in merged_rows],
        user_columns=user_columns,
        has_user_content=any(has_user_content(cells) for cells, _ in merged_rows),
    )


def convert_cell_types(cells: Mapping[str, str], columns: Sequence[str]) -> Row:
    """Return a row with floats in the numeric columns, and None for empty cells."""
    return {column: _convert_cell(column, cells.get(column, "")) for column in columns}


def _convert_cell(column: str, text: str) -> str | float | None:
    if column in NUMERIC_COLUMNS and _DECIMAL_NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    return text or None
