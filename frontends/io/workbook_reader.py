"""Reads the cells of an xlsx file as text."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from pathlib import Path
from typing import Any

import openpyxl

from ...config import limits
from ...config.errors import UsageError
from ...config.files import read_bytes

_FIXED_DIGITS = re.compile(r"(0+)(?:\.(0+))?")


def read_sheets(path: Path) -> Iterator[list[list[str]]]:
    """Yield the rows of each visible sheet, padded to equal length. A formula gives its cached value."""
    data = io.BytesIO(read_bytes(path, limits.MAX_INPUT_FILE_BYTES))
    try:
        if sum(member.file_size for member in zipfile.ZipFile(data).infolist()) > limits.MAX_INPUT_FILE_BYTES:
            raise UsageError(f"{path} unpacks to more than the limit of {limits.MAX_INPUT_FILE_BYTES // limits.MB} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not read
            workbook = openpyxl.load_workbook(data, read_only=True, data_only=True)
        yield from (_read_rows(path, sheet) for sheet in workbook.worksheets if sheet.sheet_state == "visible")
    except UsageError:
        raise
    except Exception as error:  # openpyxl passes on whatever zipfile, zlib and the XML parser raise
        cause = str(error).partition("\n")[0]
        raise UsageError(f"{path} is damaged or no xlsx file; save it as xlsx or CSV ({cause})") from error


def _read_rows(path: Path, sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs declare a smaller range than they fill
    rows: list[list[str]] = []
    width = 0
    with warnings.catch_warnings(action="ignore"):
        for cells in sheet.iter_rows():
            rows.append(_format_row(cells))
            width = max(width, len(rows[-1]))
            if len(rows) * max(width, 1) > limits.MAX_WORKBOOK_CELLS:
                raise UsageError(f"{path} has a sheet with more than the limit of {limits.MAX_WORKBOOK_CELLS:,} cells")
    return [row + [""] * (width - len(row)) if row else row for row in rows]


def _format_row(cells: Iterable[Any]) -> list[str]:
    texts = ["" if cell.value is None else format_cell_value(cell.value, cell.number_format) for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def format_cell_value(value: Any, number_format: str) -> str:
    """Apply a fixed-digit `number_format`, which keeps the zeros of a postcode or price. Dates use ISO 8601."""
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if fixed_format := _FIXED_DIGITS.fullmatch(number_format):
        return f"{value:0{len(number_format)}.{len(fixed_format[2] or '')}f}"
    return f"{value:.15g}"
