"""Reads the `--since` table, and finds the user's corrections in it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...config.errors import UsageError
from ..io.cells import format_cell
from ..io.json_reader import read_json_items
from ..io.output_path import CHECKSUM_COLUMN
from ..io.table_reader import HeaderSpec, read_table
from .checksums import RowChecksum, is_lost_value
from .columns import ADDRESS_COLUMNS, PROVENANCE_COLUMNS, STATUS_COLUMNS, get_builtin_column
from .rows import Cells
from .site_list import make_site_key

_UNHASHED_COLUMNS = ("id", *STATUS_COLUMNS, CHECKSUM_COLUMN)
_EMPTY_CHECKSUM = RowChecksum(frozenset())
_TOTAL_LABEL = re.compile(r"((grand |sub)?total|summe?|gesamt(summe)?):?", re.IGNORECASE)
_HEADER_SPEC = HeaderSpec(
    HeaderSpec.with_heading(CHECKSUM_COLUMN).find_start,
    f"column headed {CHECKSUM_COLUMN!r}, which identifies corrections; give a table that `mia collect` wrote",
)


@dataclass(frozen=True, eq=False)
class PreviousRow:
    cells: Cells
    """Values that a spreadsheet has reformatted are restored."""
    checksum: RowChecksum
    corrected_columns: frozenset[str]
    """The columns in which the user has typed a value."""
    line: int
    """The row number in a spreadsheet, or the record number in JSON."""

    @property
    def id(self) -> str:
        return self.cells.get("id", "").lower()

    @property
    def site_key(self) -> str:
        return make_site_key(self.cells.get("site", ""))

    @property
    def is_user_added(self) -> bool:
        """Whether the user added the row, and no site has shown it since."""
        return not self.checksum.cell_hashes

    @property
    def is_gone(self) -> bool:
        return self.cells.get("status", "").casefold() == "gone"


@dataclass(frozen=True)
class PreviousTable:
    rows: tuple[PreviousRow, ...] = ()
    columns: tuple[str, ...] = ()


def read_previous_table(path: Path, extra_columns: Iterable[str] = ()) -> PreviousTable:
    """The headings of built-in columns and of `extra_columns` match in any letter case."""
    spellings = {name.casefold(): name for name in extra_columns}
    json_items = read_json_items(path, numbers_as_text=False)
    raw_rows = _read_table_rows(path) if json_items is None else _parse_json_rows(path, json_items)
    line_noun = "line" if json_items is None else "place"
    rows, columns = [], dict[str, None]()
    for line, raw in raw_rows:
        cells = {get_builtin_column(name) or spellings.get(name.casefold(), name): text for name, text in raw.items()}
        columns.update(dict.fromkeys(cells))
        if _is_total_row(cells):
            continue
        checksum = _parse_checksum(cells, f"{path}, {line_noun} {line}")
        rows.append(_build_row(cells, checksum, line))
    if rows and (missing := [name for name in ("id", "site", CHECKSUM_COLUMN) if name not in columns]):
        raise UsageError(f"{path} has no column headed {missing[0]!r}; give a table that `mia collect` wrote")
    return PreviousTable(tuple(_resolve_copied_rows(rows)), tuple(columns))


def has_user_content(cells: Cells) -> bool:
    """Whether a cell was corrected, emptied or added since the row's checksum was computed."""
    hashed_cells = {column: text for column, text in cells.items() if column not in _UNHASHED_COLUMNS}
    return RowChecksum.from_cells(hashed_cells) != RowChecksum.parse(cells.get(CHECKSUM_COLUMN, ""))


def _read_table_rows(path: Path) -> Iterator[tuple[int, Cells]]:
    table = read_table(path, _HEADER_SPEC)
    columns = table.columns
    return ((line.number, dict(zip(columns, line.cells, strict=True))) for line in table.lines)


def _parse_json_rows(path: Path, items: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Cells]]:
    """`items` are rows, or GeoJSON feature collections."""
    rows = (row for _, item in items for row in _unwrap_features(item))
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise UsageError(f"{path} is not a table of places in JSON Lines or GeoJSON: place {number} is no object")
        yield number, {name: format_cell(value).strip() for name, value in row.items()}


def _unwrap_features(item: Any) -> Iterable[Any]:
    match item:
        case {"features": list(features)}:
            return map(_get_feature_properties, features)
    return [item]


def _get_feature_properties(feature: Any) -> Any:
    """A geometry that was moved on a map overrides `lat` and `lon`."""
    match feature:
        case {"properties": dict(row), "geometry": {"type": "Point", "coordinates": [float(lon), float(lat), *_]}}:
            checksum = RowChecksum.parse(str(row.get(CHECKSUM_COLUMN))) or _EMPTY_CHECKSUM
            position = {"lat": round(lat, 6), "lon": round(lon, 6)}
            return row | {name: value for name, value in position.items() if not checksum.contains(name, str(value))}
        case {"properties": row}:
            return row
    return feature


def _is_total_row(cells: Mapping[str, str]) -> bool:
    """Whether the user added the row to sum up columns. A place that is named "Total" has an address."""
    if any(cells.get(column) for column in (CHECKSUM_COLUMN, *ADDRESS_COLUMNS)):
        return False
    return any(_TOTAL_LABEL.fullmatch(text) for text in cells.values())


def _parse_checksum(cells: Mapping[str, str], location: str) -> RowChecksum:
    checksum = RowChecksum.parse(cells[CHECKSUM_COLUMN]) if cells.get(CHECKSUM_COLUMN) else _EMPTY_CHECKSUM
    if checksum is None:
        raise UsageError(
            f"{location}: its {CHECKSUM_COLUMN} was altered, or a newer version of MIA wrote it; restore or empty it"
        )
    return checksum


def _build_row(raw_cells: Mapping[str, str], checksum: RowChecksum, line: int) -> PreviousRow:
    cells, corrected_columns = dict(raw_cells), set()
    for column, text in raw_cells.items():
        if not text or column in _UNHASHED_COLUMNS:
            continue
        if original_text := checksum.find_original_text(column, text):
            cells[column] = original_text
        elif is_lost_value(text) and checksum.cell_hashes:
            del cells[column]
        elif column not in PROVENANCE_COLUMNS:
            corrected_columns.add(column)
    return PreviousRow(cells, checksum, frozenset(corrected_columns), line)


def _resolve_copied_rows(rows: list[PreviousRow]) -> Iterator[PreviousRow]:
    """Users add a place by copying a row. Of the rows with one id, that with the fewest corrections keeps it."""
    originals: dict[str, PreviousRow] = {}
    for row in sorted(rows, key=lambda row: len(row.corrected_columns)):
        originals.setdefault(row.id, row)
    for row in rows:
        if not row.id or originals[row.id] is row:
            yield row
        elif row.cells != originals[row.id].cells:
            yield _build_row(row.cells | {"id": "", CHECKSUM_COLUMN: ""}, _EMPTY_CHECKSUM, row.line)
