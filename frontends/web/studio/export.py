"""The studio's table as a file or as text for the clipboard."""

from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec

from ....config import limits
from ....extraction.page import Page
from ....extraction.records import Row
from ....extraction.wrappers.joins.detail_join import make_unique_name
from ....extraction.wrappers.wrapper import Wrapper
from ...io.cells import escape_formula
from ...io.formats import FORMATS, encode_file
from ...io.writers import Sheet


class NamedPage(msgspec.Struct, frozen=True):
    key: str
    name: str


class ExportRequest(msgspec.Struct, frozen=True):
    wrapper: str
    format: Literal["csv", "xlsx", "tsv"]
    pages: Annotated[list[NamedPage], msgspec.Meta(max_length=limits.MAX_STUDIO_PAGES)] = []
    """Open pages, from which all rows are extracted."""
    rows: list[dict[str, str | list[str]]] = []
    """The rows of a harvest."""


def export_rows(request: ExportRequest, pages: Sequence[Page]) -> tuple[bytes, str]:
    """Return the table's content and media type. `pages` are those that `request.pages` names."""
    wrapper = Wrapper.from_json(request.wrapper)
    page_column = make_unique_name("page", list(wrapper.slots), "_")
    columns = [*wrapper.slots, page_column]
    rows: list[Row] = [{column: row[column] for column in columns if column in row} for row in request.rows]
    for named_page, page in zip(request.pages, pages, strict=True):
        rows += (row | {page_column: page.url or named_page.name} for row in wrapper.extract(page))
    if request.format == "tsv":
        lines = [columns, *(map(row.get, columns) for row in rows)]
        return "".join("\t".join(map(_format_tsv_cell, line)) + "\n" for line in lines).encode(), "text/plain"
    return encode_file(request.format, Sheet("Records", columns, rows)), FORMATS[request.format].media_type


def _format_tsv_cell(value: object) -> str:
    """A spreadsheet reads a leading quotation mark in pasted text as the start of a quoted cell."""
    text = " ".join(escape_formula(value).split())
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') else text
