"""The writers of the text formats. Each serialises one row at a time."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ...config.errors import UsageError
from ...extraction.records import Row
from .cells import encode_json, escape_formula, format_cell
from .vcard import format_vcard


@dataclass(frozen=True)
class RowWriter:
    """A document is `header`, the formatted rows joined by `separator`, and `footer`."""

    format_row: Callable[[Row], str]
    header: str = ""
    separator: str = ""
    footer: str = ""


@dataclass(frozen=True)
class Sheet:
    """A complete table. `name` is its title in a workbook."""

    name: str
    columns: Sequence[str]
    rows: Sequence[Row]


def create_jsonl_writer(_columns: Sequence[str]) -> RowWriter:
    return RowWriter(lambda row: encode_json(row) + "\n")


def create_csv_writer(columns: Sequence[str]) -> RowWriter:
    """RFC 4180 with plain values; only a formula is escaped. A row with a key outside `columns` raises ValueError."""

    def format_row(row: Row) -> str:
        if unknown_keys := row.keys() - columns:
            raise ValueError(f"the CSV header has no column for {', '.join(sorted(unknown_keys))}; pass `columns`")
        return _format_csv_line(map(row.get, columns))

    return RowWriter(format_row, header=_format_csv_line(columns) if columns else "")


def create_geojson_writer(_columns: Sequence[str]) -> RowWriter:
    return RowWriter(_format_feature, '{"type":"FeatureCollection","features":[\n', ",\n", "\n]}\n")


def create_vcard_writer(_columns: Sequence[str]) -> RowWriter:
    return RowWriter(lambda row: format_vcard(_format_non_empty_cells(row)))


def create_ical_writer(columns: Sequence[str]) -> RowWriter:
    if columns and "start" not in columns:
        raise UsageError("a calendar holds events, and these rows have no `start` column; add --kind event")
    from .ical import CALENDAR_FOOTER, CALENDAR_HEADER, format_vevent  # keeps icalendar out of start-up

    return RowWriter(lambda row: format_vevent(_format_non_empty_cells(row)), CALENDAR_HEADER, "", CALENDAR_FOOTER)


def _format_csv_line(values: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(escape_formula, values))
    return line.getvalue()


def _format_feature(row: Row) -> str:
    """RFC 7946: the longitude comes first, and a feature without a position has a null geometry."""
    coordinates = [row.get("lon"), row.get("lat")]
    has_position = all(isinstance(degrees, int | float) for degrees in coordinates)
    geometry = {"type": "Point", "coordinates": coordinates} if has_position else None
    return encode_json({"type": "Feature", "geometry": geometry, "properties": row})


def _format_non_empty_cells(row: Row) -> dict[str, str]:
    return {key: text for key, value in row.items() if (text := format_cell(value))}
