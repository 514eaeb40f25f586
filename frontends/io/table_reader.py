"""Reads spreadsheets as people save them: CSV with any delimiter, or xlsx, with title rows and empty rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from ...config import limits
from ...config.errors import UsageError
from ...config.files import read_text

_DELIMITERS = ",;\t|"
_DELIMITER_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_CODE_FENCE = re.compile(r"\A\s*```\w*[ \t]*(?=[\r\n])|(?<=[\r\n])```\s*\Z")
_ZIP_SIGNATURE, _OLE_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SINGLE_COLUMN_SCORE = 0.51  # an absent delimiter fits any text, so it loses to one that splits most rows


class Line(NamedTuple):
    number: int
    """Counted from 1, as in an editor or spreadsheet."""
    cells: tuple[str, ...]


class TableStart(NamedTuple):
    headings: tuple[str, ...]
    """Empty if the table has no header."""
    body_index: int
    """The index of the first line of data."""


@dataclass(frozen=True)
class HeaderSpec:
    """How to find the start of a table."""

    find_start: Callable[[Sequence[Line]], TableStart | None]
    description: str
    """Completes the error message "FILE has no …"."""

    @classmethod
    def with_heading(cls, heading: str) -> Self:
        """The header is the first row with `heading`, in any letter case, and with spaces for underscores."""

        def find_start(lines: Sequence[Line]) -> TableStart | None:
            position = _find_cell(lines, lambda cell: normalize_heading(cell) == normalize_heading(heading))
            return TableStart(lines[position[0]].cells, position[0] + 1) if position else None

        return cls(find_start, f"column headed {heading!r}")

    @classmethod
    def above_value(
        cls, is_value: Callable[[str], bool], description: str, is_placeholder: Callable[[str], bool]
    ) -> Self:
        """The header is the nearest row with text above the first cell that passes `is_value`. It may be absent.

        `is_placeholder` recognises text that stands for a missing value, such as "n/a".
        """

        def find_start(lines: Sequence[Line]) -> TableStart | None:
            position = _find_cell(lines, is_value)
            if position is None:
                return None
            value_index, column = position
            filled_indexes = [index for index in range(value_index) if any(lines[index].cells[column : column + 1])]
            if not filled_indexes:
                return TableStart((), value_index)
            heading_indexes = [index for index in filled_indexes if not is_placeholder(lines[index].cells[column])]
            header_index = heading_indexes[-1] if heading_indexes else filled_indexes[0]
            return TableStart(lines[header_index].cells, header_index + 1)

        return cls(find_start, description)


@dataclass(frozen=True)
class Table:
    headings: tuple[str, ...]
    """As typed, without padding. A heading may be empty or repeated."""
    lines: tuple[Line, ...]
    """The non-empty lines, each with one trimmed cell for each heading."""

    @property
    def columns(self) -> tuple[str, ...]:
        """A unique name for each column: "Note", "Note (2)", "column 3"."""
        counts: Counter[str] = Counter()
        names = []
        for number, heading in enumerate(self.headings, 1):
            name = heading or f"column {number}"
            counts[name] += 1
            names.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
        return tuple(names)


def read_table(path: Path, header_spec: HeaderSpec) -> Table:
    """Read the table in `path`. In a workbook, it is that of the first sheet that matches `header_spec`."""
    if is_workbook(path):
        from .workbook_reader import read_sheets  # keeps openpyxl out of start-up

        sheets: Iterable[list[Line]] = (_to_lines(enumerate(sheet, 1)) for sheet in read_sheets(path))
    else:
        sheets = [_read_csv_lines(path, header_spec)]
    for lines in sheets:
        if start := header_spec.find_start(lines[: limits.MAX_TITLE_ROWS]):
            return _build_table(path, start.headings, lines[start.body_index :])
    raise UsageError(f"{path} has no {header_spec.description}")


def is_workbook(path: Path) -> bool:
    """Whether `path` is an xlsx file. Raise UsageError for an xls or encrypted file."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        signature = file.read(len(_ZIP_SIGNATURE))
    if signature == _OLE_SIGNATURE:
        raise UsageError(f"{path} is an old or password-protected Excel file; save it as xlsx or CSV")
    return signature == _ZIP_SIGNATURE


def read_unfenced_text(path: Path) -> str:
    """Read a text file, without the Markdown code fence that pasted data may have around it."""
    text = read_text(path)
    return _CODE_FENCE.sub("", text) if text.lstrip().startswith("```") else text


def normalize_heading(heading: str) -> str:
    return "_".join(heading.casefold().split())


def _find_cell(lines: Sequence[Line], predicate: Callable[[str], bool]) -> tuple[int, int] | None:
    """Return the line index and the column index of the first cell that passes `predicate`."""
    for index, line in enumerate(lines):
        for column, cell in enumerate(line.cells):
            if predicate(cell):
                return index, column
    return None


def _to_lines(rows: Iterable[tuple[int, list[str]]]) -> list[Line]:
    lines = (Line(number, tuple(cell.strip() for cell in cells)) for number, cells in rows)
    return [line for line in lines if any(line.cells)]


def _read_csv_lines(path: Path, header_spec: HeaderSpec) -> list[Line]:
    text = read_unfenced_text(path)
    if declaration := _DELIMITER_DECLARATION.match(text):
        text, delimiter = text[declaration.end() :], declaration[1]
    else:
        delimiter = detect_delimiter(path, text, header_spec)
    return _to_lines(_parse_csv(path, text, delimiter, strict=True))


def detect_delimiter(path: Path, text: str, header_spec: HeaderSpec) -> str:
    """Return the delimiter that splits the first rows of `text`, the content of `path`, most consistently."""
    return max(_DELIMITERS, key=lambda candidate: _score_delimiter(path, text, candidate, header_spec))


def _parse_csv(path: Path, text: str, delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with its first line number. A syntax error raises UsageError only if `strict`."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=strict)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise UsageError(f"{path}, line {number}: check the quotation marks ({error})") from error


def _score_delimiter(path: Path, text: str, delimiter: str, header_spec: HeaderSpec) -> tuple[float, int]:
    """Return the fraction of the first rows that `delimiter` splits consistently with the header, and the width.

    A generic dialect sniffer does not know the header, and splits a one-column list at a comma inside a URL.
    """
    lines = _to_lines(islice(_parse_csv(path, text, delimiter, strict=False), 2 * limits.MAX_TITLE_ROWS))
    start = header_spec.find_start(lines[: limits.MAX_TITLE_ROWS])
    if start is None:
        return -1, 0
    row_widths = [len(line.cells) for line in lines[start.body_index :]]
    width = len(start.headings) or max(row_widths)
    if width == 1:
        return _SINGLE_COLUMN_SCORE if max(row_widths, default=1) == 1 else 0, 1
    if start.headings:
        row_widths.append(width)
    return sum(1 < row_width <= width for row_width in row_widths) / len(row_widths), width


def _build_table(path: Path, header_cells: tuple[str, ...], body: Sequence[Line]) -> Table:
    """Drop repeated headers, and columns that have neither a heading nor a value."""
    width = len(header_cells) or max(len(line.cells) for line in body)
    for line in body:
        if any(line.cells[width:]):
            raise UsageError(
                f"{path}, line {line.number}: more cells than the header's {width}; "
                "add a heading, or put a value that contains the delimiter in quotation marks"
            )
    headings = [" ".join(heading.split()) for heading in _pad_cells(header_cells, width)]
    lines = [Line(line.number, _pad_cells(line.cells, width)) for line in body if line.cells != header_cells]
    used_columns = [column for column in range(width) if headings[column] or any(line.cells[column] for line in lines)]
    return Table(
        tuple(headings[column] for column in used_columns),
        tuple(Line(number, tuple(cells[column] for column in used_columns)) for number, cells in lines),
    )


def _pad_cells(cells: tuple[str, ...], width: int) -> tuple[str, ...]:
    return cells[:width] + ("",) * (width - len(cells))
