"""The destinations of the table and the report, and the rules for replacing an existing file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ...config.errors import UsageError
from ..io.console import get_default_format, print_message, print_rows
from ..io.formats import COLLECT_FORMATS, TERMINAL_TABLE, encode_file, resolve_file_format
from ..io.output_path import (
    UneditedFiles,
    check_writable,
    create_backup,
    has_content,
    is_collect_table,
    is_same_file,
    read_head,
    write_output,
)
from ..io.table_reader import is_workbook
from ..io.writers import Sheet
from .report import is_report_text
from .table import PlaceSheet

_TERMINAL_COLUMNS = ("status", "site", "name", "street", "unit", "postcode", "city", "phone")


@dataclass(frozen=True)
class CollectOutputs:
    table: Path | None
    """None for standard output."""
    format: str | None
    """None for the default of standard output."""
    report: Path | None
    since: Path | None
    unedited: UneditedFiles
    force: bool

    @classmethod
    def from_options(
        cls,
        inputs: list[Path | None],
        since: Path | None,
        table: Path | None,
        format: str | None,
        report: Path | None,
        unedited: UneditedFiles,
        force: bool,
    ) -> Self:
        if table is None and format == "xlsx":
            raise UsageError("a workbook needs a file: add -o places.xlsx")
        if table:
            check_writable(table, inputs)
            format = resolve_file_format(table, format, COLLECT_FORMATS)
        if table and not report and format != "xlsx":
            report = table.with_name(f"{table.stem}-report.csv")
        if report:
            check_writable(report, [*inputs, since])
            _get_report_format(report)
            if is_same_file(report, table):
                raise UsageError(f"-o and --report both name {report}; choose another file for one of them")
        outputs = cls(table, format, report, since, unedited, force)
        outputs.check_replaceable()
        return outputs

    @property
    def is_in_place(self) -> bool:
        return self.table is not None and is_same_file(self.table, self.since)

    def check_replaceable(self) -> None:
        """Raise UsageError if the table or the report would replace a file that may hold the user's work."""
        if self.force:
            return
        if self.table and not self.is_in_place and self._is_edited(self.table):
            if is_collect_table(self.table):
                raise UsageError(
                    f"{self.table} holds corrections, or has been saved again or moved from another machine; "
                    f"keep them with --since {self.table} -o {self.table}, or replace the file with --force"
                )
            raise UsageError(f"{self.table} is not a table of `mia collect`; choose another file, or add --force")
        if self.report and self._is_edited(self.report) and not _is_report(self.report):
            raise UsageError(f"{self.report} is not a report of `mia collect`; use --report FILE, or add --force")

    def write_report(self, report: Sheet) -> None:
        if self.report:
            content = encode_file(_get_report_format(self.report), report)
            self._replace_file(self.report, content, needs_backup=self._is_edited(self.report), is_edited=False)

    def write_table(self, places: PlaceSheet, report: Sheet) -> None:
        if self.table is None or self.format is None:
            _print_places(places, self.format or get_default_format())
        elif self.is_in_place and self.format == "xlsx" and is_workbook(self.table):
            self._update_workbook(self.table, places, report)
        else:
            needs_backup = self.is_in_place or not places.rows or self._is_edited(self.table)
            self._replace_file(
                self.table, encode_file(self.format, places, report), needs_backup, places.has_user_content
            )

    def _update_workbook(self, path: Path, places: PlaceSheet, report: Sheet) -> None:
        from .workbook_update import has_unsupported_parts, update_workbook  # keeps openpyxl out of start-up

        if has_unsupported_parts(path):
            print_message(f"mia: {path} has images, charts or shapes; only the backup keeps them as they are")
        content = update_workbook(path, places, report)
        self._replace_file(path, content, needs_backup=True, is_edited=self._is_edited(path))

    def _replace_file(self, path: Path, content: bytes, needs_backup: bool, is_edited: bool) -> None:
        if needs_backup and has_content(path):
            print_message(f"The previous {path} is kept as {create_backup(path)}.")
        if not is_edited:
            self.unedited.add_content(content)
        write_output(path, content)

    def _is_edited(self, path: Path) -> bool:
        return has_content(path) and path not in self.unedited


def _print_places(places: PlaceSheet, format: str) -> None:
    if format == TERMINAL_TABLE:
        print_rows([{name: row[name] for name in _TERMINAL_COLUMNS if name in row} for row in places.rows], format)
    else:
        print_rows(places.rows, format, places.columns)


def _get_report_format(path: Path) -> str:
    return resolve_file_format(path, None, COLLECT_FORMATS)


def _is_report(path: Path) -> bool:
    return is_report_text(read_head(path)) and not is_collect_table(path)
