"""Prints rows as a table that fits the terminal."""

import re
from collections.abc import Iterable, Sequence
from itertools import batched
from typing import Any

from rich import box
from rich.console import Console
from rich.control import Control
from rich.segment import ControlType
from rich.table import Table
from rich.text import Text

from ...extraction.records import Place, Row
from ...search.sources.source_urls import get_source_path
from ..display import UNNAMED, format_address, format_kilometres
from .cells import format_cell
from .formats import get_column_names

_ROWS_PER_TABLE = 500
_MIN_COLUMN_WIDTH = 9
_PLACE_FIELDS = frozenset(Place.__struct_fields__)
_ANSWER_FIELDS = frozenset({"distance_km", "id", "open_now", "opening", "field_sources"})
_FIELDS_SUMMARIZED_BY_WHEN = frozenset({"start", "end", "days", "times"})
_NO_WRAP_COLUMNS = ("Phone", "Distance", "Start", "End")
_NUMBER = re.compile(r"-?[\d.,]+")


def print_table(rows: Iterable[Row]) -> None:
    """A long stream becomes several tables, which bounds memory use."""
    console, formatted_rows = Console(highlight=False), map(_format_cells, rows)
    for batch in batched(formatted_rows, _ROWS_PER_TABLE, strict=False):
        columns = [name for name in get_column_names(batch) if any(row.get(name) for row in batch)]
        fits_width = len(columns) * (_MIN_COLUMN_WIDTH + 2) <= console.width
        console.control(Control(ControlType.CARRIAGE_RETURN, (ControlType.ERASE_IN_LINE, 2)))  # erases a progress bar
        console.print(_build_table(batch, columns) if fits_width else _build_key_value_table(batch))


def _format_cells(row: Row) -> dict[str, str]:
    cells = {format_cell(key): format_cell(value) for key, value in _summarize_place(row).items()}
    return cells | {
        key: format_cell(path.name) for key in ("page", "url") if (path := get_source_path(cells.get(key, "")))
    }


def _summarize_place(row: Row) -> dict[str, Any]:
    """Reduce the place fields of `row` to name, address, phone and distance, which follow its slots."""
    if not row.keys() >= {"lat", "lon", "precision"}:
        return row
    place, distance = Place(**{field: row[field] for field in _PLACE_FIELDS & row.keys()}), row.get("distance_km")
    hidden_fields = _PLACE_FIELDS | _ANSWER_FIELDS | (_FIELDS_SUMMARIZED_BY_WHEN if row.get("when") else frozenset())
    extra_fields = {key: value for key, value in row.items() if key not in hidden_fields and value is not False}
    slots = {
        key.replace("_", " ").capitalize(): "yes" if value is True else value for key, value in extra_fields.items()
    }
    return slots | {
        "Name": place.name or (None if extra_fields or format_address(place) else UNNAMED),
        "Address": format_address(place),
        "Phone": place.phone,
        "Distance": None if distance is None else format_kilometres(distance, place.precision),
        "Now": row.get("opening"),
    }


def _build_table(rows: Sequence[dict[str, str]], columns: list[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in columns:
        cells = [row[name] for row in rows if row.get(name)]
        no_wrap = name in _NO_WRAP_COLUMNS and max(map(len, cells)) <= 20
        is_numeric = name == "Distance" or (name != "Phone" and all(map(_NUMBER.fullmatch, cells)))
        table.add_column(Text(name), overflow="fold", no_wrap=no_wrap, justify="right" if is_numeric else "left")
    for row in rows:
        table.add_row(*(Text(row.get(name, "")) for name in columns))
    return table


def _build_key_value_table(rows: Sequence[dict[str, str]]) -> Table:
    """Used when the columns do not fit side by side: one line for each value."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", overflow="fold")
    table.add_column(overflow="fold")
    for row in rows:
        for name, text in row.items():
            if text:
                table.add_row(Text(name), Text(text))
        table.add_row()
    return table
