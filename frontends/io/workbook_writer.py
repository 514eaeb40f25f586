"""Writes tables as xlsx, so that a spreadsheet changes no value when it opens them."""

import io
import re
from collections.abc import Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from .cells import format_cell
from .output_path import CHECKSUM_COLUMN
from .writers import Sheet

_MAX_COLUMN_WIDTH = 45
_CHECKSUM_COLUMN_WIDTH = 12
_WIDTH_SAMPLE_ROWS = 200
_INVALID_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def encode_workbook(sheets: Sequence[Sheet]) -> bytes:
    workbook = Workbook(write_only=True)
    for sheet in sheets:
        _write_sheet(workbook.create_sheet(sheet.name), sheet)
    return save_workbook(workbook)


def save_workbook(workbook: Workbook) -> bytes:
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def set_cell_value(cell: Any, value: Any) -> None:
    """Store `value` in an openpyxl cell. A string is never a formula, and is still text after it has been edited."""
    if isinstance(value, str):
        cell.value = _INVALID_IN_XML.sub("\ufffd", format_cell(value))
        cell.data_type, cell.number_format = "s", "@"
    else:
        cell.value = value


def set_heading(cell: Any, heading: str) -> None:
    set_cell_value(cell, heading)
    cell.font = Font(bold=True)


def _write_sheet(worksheet: Any, sheet: Sheet) -> None:
    header_cells = []
    for number, column in enumerate(sheet.columns, 1):
        worksheet.column_dimensions[get_column_letter(number)].width = _compute_column_width(sheet, column)
        header_cells.append(WriteOnlyCell(worksheet))
        set_heading(header_cells[-1], column)
    worksheet.freeze_panes = "A2"
    worksheet.auto_filter.ref = f"A1:{get_column_letter(len(sheet.columns))}{len(sheet.rows) + 1}"
    worksheet.append(header_cells)
    for row in sheet.rows:
        worksheet.append([_create_cell(worksheet, row[column]) for column in sheet.columns])


def _create_cell(worksheet: Any, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(worksheet)
    set_cell_value(cell, value)
    return cell


def _compute_column_width(sheet: Sheet, column: str) -> int:
    if column == CHECKSUM_COLUMN:
        return _CHECKSUM_COLUMN_WIDTH
    max_length = max((len(format_cell(row[column])) for row in sheet.rows[:_WIDTH_SAMPLE_ROWS]), default=0)
    return min(_MAX_COLUMN_WIDTH, max(max_length, len(column) + 2) + 2)
