"""The destination of a command's rows: standard output, or a file that is written when all rows are known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ...extraction.records import Row
from .console import print_rows
from .formats import PLAIN_FORMATS, encode_file, resolve_file_format
from .output_path import InputName, check_output_path, write_output
from .writers import Sheet


@dataclass(frozen=True)
class OutputTarget:
    path: Path | None
    format: str | None

    @classmethod
    def from_options(
        cls, path: Path | None, format: str | None, inputs: Iterable[InputName], config: Path | None
    ) -> Self:
        """Validate `-o` and `--format` before any work is done."""
        if path is None:
            return cls(path, format)
        check_output_path(path, inputs, config)
        return cls(path, resolve_file_format(path, format, PLAIN_FORMATS))

    def write_rows(self, rows: Iterable[Row], columns: Sequence[str]) -> None:
        """If `rows` is empty, no file is written."""
        if self.path is None or self.format is None:
            print_rows(rows, self.format, columns)
        elif all_rows := list(rows):
            write_output(self.path, encode_file(self.format, Sheet("records", columns, all_rows)))
