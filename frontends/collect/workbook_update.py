"""Refreshes a workbook in place, by writing only the cells that change.

Rows and columns keep their positions and new ones are appended, so references in formulas stay valid.
"""

import io
import warnings
import zipfile
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import MergedCell
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.table import TableColumn

from ..io.cells import format_cell
from ..io.output_path import CHECKSUM_COLUMN
from ..io.workbook_reader import format_cell_value
from ..io.workbook_writer import save_workbook, set_cell_value, set_heading
from ..io.writers import Sheet
from .columns import get_builtin_column
from .table import PlaceSheet

_UNSUPPORTED_PARTS = ("xl/media/", "xl/drawings/drawing", "xl/slicers/", "xl/threadedComments/")


def update_workbook(path: Path, places: PlaceSheet, report: Sheet) -> bytes:
    """Return the workbook at `path` with `places` merged into its table, and with `report` as its report sheet."""
    with warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), rich_text=True)
    _update_table(*_find_header(workbook), places)
    _replace_report(workbook, report)
    return save_workbook(workbook)


def has_unsupported_parts(path: Path) -> bool:
    """Whether the workbook has images, charts or other parts that openpyxl drops or simplifies."""
    with zipfile.ZipFile(path) as archive:
        return any(name.startswith(_UNSUPPORTED_PARTS) for name in archive.namelist())


def _find_header(workbook: Any) -> tuple[Any, int]:
    """The worksheet and the row number of the header that `read_previous_table` has read."""
    return next(
        (worksheet, number)
        for worksheet in workbook.worksheets
        if worksheet.sheet_state == "visible"
        for number, values in enumerate(worksheet.iter_rows(values_only=True), 1)
        if any(get_builtin_column(_normalize_heading(value)) == CHECKSUM_COLUMN for value in values)
    )


def _update_table(worksheet: Any, header_number: int, places: PlaceSheet) -> None:
    last_row, last_column = _measure_used_range(worksheet)
    headings = [_normalize_heading(cell.value) for cell in worksheet[header_number]]
    keys = [get_builtin_column(heading) or heading.casefold() for heading in headings]
    column_numbers = {}
    for column in places.columns:
        if column in places.user_columns:
            continue
        if column.casefold() in keys:
            column_numbers[column] = keys.index(column.casefold()) + 1
        else:
            last_column += 1
            column_numbers[column] = last_column
            set_heading(worksheet.cell(header_number, last_column), column)
    for row, row_number in zip(places.rows, places.previous_lines, strict=True):
        if row_number is None:
            last_row += 1
        for column, column_number in column_numbers.items():
            _update_cell(worksheet.cell(row_number or last_row, column_number), row[column])
    _extend_ranges(worksheet, header_number, last_row, last_column)


def _update_cell(cell: Any, value: Any) -> None:
    if cell.data_type == "f" or isinstance(cell, MergedCell):
        return
    current_text = "" if cell.value is None else format_cell_value(cell.value, cell.number_format).strip()
    if current_text != format_cell(value):
        set_cell_value(cell, value)


def _extend_ranges(worksheet: Any, header_number: int, last_row: int, last_column: int) -> None:
    """Sorting by a filter that ends before the appended columns would separate them from their rows."""
    if worksheet.auto_filter.ref:
        worksheet.auto_filter.ref = _extend_range(worksheet.auto_filter.ref, last_row, last_column)
    for table in worksheet.tables.values():
        if CellRange(table.ref).min_row == header_number and not table.totalsRowCount:
            table.ref = _extend_range(table.ref, last_row, last_column)
            _add_table_columns(worksheet, table, header_number)
            if table.autoFilter:
                table.autoFilter.ref = table.ref


def _add_table_columns(worksheet: Any, table: Any, header_number: int) -> None:
    cell_range = CellRange(table.ref)
    for number in range(cell_range.min_col + len(table.tableColumns), cell_range.max_col + 1):
        heading = worksheet.cell(header_number, number)
        set_cell_value(heading, str(heading.value or f"column {number}"))
        column_id = max((column.id for column in table.tableColumns), default=0) + 1
        table.tableColumns.append(TableColumn(id=column_id, name=heading.value))


def _extend_range(reference: str, last_row: int, last_column: int) -> str:
    cell_range = CellRange(reference)
    cell_range.max_row = max(cell_range.max_row, last_row)
    cell_range.max_col = max(cell_range.max_col, last_column)
    return cell_range.coord


def _replace_report(workbook: Any, report: Sheet) -> None:
    """A sheet with the report's name but other columns is the user's; the report then gets a numbered name."""
    sheets_by_title = {worksheet.title.casefold(): worksheet for worksheet in workbook}
    for number in count(1):
        title = report.name if number == 1 else f"{report.name} ({number})"
        worksheet = sheets_by_title.get(title) or workbook.create_sheet(title)
        if title not in sheets_by_title or _has_columns(worksheet, report.columns):
            break
    worksheet.delete_rows(2, worksheet.max_row)
    for column_number, column in enumerate(report.columns, 1):
        set_heading(worksheet.cell(1, column_number), column)
        for row_number, row in enumerate(report.rows, 2):
            set_cell_value(worksheet.cell(row_number, column_number), row[column])
    _extend_ranges(worksheet, 1, len(report.rows) + 1, len(report.columns))


def _has_columns(worksheet: Any, columns: Sequence[str]) -> bool:
    _, last_column = _measure_used_range(worksheet)
    return [cell.value for cell in worksheet[1][:last_column]] == list(columns)


def _measure_used_range(worksheet: Any) -> tuple[int, int]:
    """The last row and column with a value. `max_row` and `max_column` also count cells that only have a style."""
    cells = [cell for row in worksheet.iter_rows() for cell in row if cell.value is not None]
    return max((cell.row for cell in cells), default=0), max((cell.column for cell in cells), default=0)


def _normalize_heading(value: Any) -> str:
    return "" if value is None else " ".join(str(value).split())
