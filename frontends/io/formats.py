"""The table of output formats, and the serialisation of rows in any of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from ...config.errors import UsageError
from ...extraction.records import Row
from . import writers
from .writers import RowWriter, Sheet


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]
    media_type: str
    create_writer: Callable[[Sequence[str]], RowWriter] | None
    """Takes the column names. None if the format cannot be written row by row."""
    needs_columns: bool = False
    """The writer depends on the column names."""
    file_prefix: str = ""
    """Starts a file or a download, but not standard output."""

    @property
    def suffix(self) -> str:
        return self.suffixes[0]


_BYTE_ORDER_MARK = "\ufeff"  # without it, Excel reads CSV in the local code page

FORMATS = {
    "jsonl": Format((".jsonl", ".ndjson", ""), "application/x-ndjson", writers.create_jsonl_writer),
    "csv": Format((".csv",), "text/csv", writers.create_csv_writer, needs_columns=True, file_prefix=_BYTE_ORDER_MARK),
    "geojson": Format((".geojson",), "application/geo+json", writers.create_geojson_writer),
    "vcard": Format((".vcf",), "text/vcard", writers.create_vcard_writer),
    "ical": Format((".ics",), "text/calendar", writers.create_ical_writer, needs_columns=True),
    "xlsx": Format((".xlsx",), "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", None),
}
STREAMED_FORMATS = tuple(name for name, format in FORMATS.items() if format.create_writer)
PLAIN_FORMATS = ("csv", "jsonl")
"""For rows that are not places."""
COLLECT_FORMATS = ("csv", "xlsx", "geojson", "jsonl")
TERMINAL_TABLE = "table"
"""The `--format` value for aligned text, which is never written to a file."""


def resolve_file_format(path: Path, requested_format: str | None, allowed_formats: Sequence[str]) -> str:
    """Return `requested_format`, or else the format of the suffix of `path`. Raise UsageError if it is not allowed."""
    for name in allowed_formats:
        if name == requested_format or (not requested_format and path.suffix.lower() in FORMATS[name].suffixes):
            return name
    suffixes = ", ".join(FORMATS[name].suffix for name in allowed_formats)
    raise UsageError(
        f"{path} can be written as {format_choices(allowed_formats)}: end the name in {suffixes}, or use --format"
    )


def format_choices(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}"


def create_writer(format: str, columns: Sequence[str], *, as_file: bool = False) -> RowWriter:
    """With `as_file`, the header starts with the format's `file_prefix`."""
    if format not in FORMATS or (create := FORMATS[format].create_writer) is None:
        raise UsageError(f"there is no format {format!r}; choose from {', '.join(STREAMED_FORMATS)}")
    writer = create(columns)
    if as_file and writer.header:
        return replace(writer, header=FORMATS[format].file_prefix + writer.header)
    return writer


def render_rows(
    rows: Iterable[Row], format: str, columns: Sequence[str] | None = None, *, as_file: bool = False
) -> Iterator[str]:
    """Yield the text row by row. `columns` defaults to the keys of a sequence, or of an iterator's first row."""
    if columns is None and format in FORMATS and FORMATS[format].needs_columns:
        remaining_rows = iter(rows)
        first_rows = list(remaining_rows if isinstance(rows, Sequence) else islice(remaining_rows, 1))
        rows, columns = chain(first_rows, remaining_rows), get_column_names(first_rows)
    writer = create_writer(format, columns or (), as_file=as_file)
    yield writer.header
    separator = ""
    for row in rows:
        yield separator + writer.format_row(row)
        separator = writer.separator
    yield writer.footer


def encode_file(format: str, sheet: Sheet, *extra_sheets: Sheet) -> bytes:
    """Return the content of a file. Only a workbook includes `extra_sheets`."""
    if format not in STREAMED_FORMATS:
        from .workbook_writer import encode_workbook  # keeps openpyxl out of start-up

        return encode_workbook([sheet, *extra_sheets])
    return "".join(render_rows(sheet.rows, format, sheet.columns, as_file=True)).encode(errors="replace")


def get_column_names(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(rows)))
