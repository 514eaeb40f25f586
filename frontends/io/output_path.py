"""The checks and the write that every command applies to a file named by `-o` or `--report`."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ...config import limits
from ...config.errors import MiaError, UsageError
from ...config.files import open_atomically, write_atomically
from ...search.sources.local_files import is_page_file_name
from ...search.sources.source_urls import get_source_path
from .page_loader import STANDARD_INPUT, TEXT_SUFFIXES

CHECKSUM_COLUMN = "mia_stamp"
"""The column that identifies a table of `mia collect`."""

_CHECKSUM_HEADING = re.compile(CHECKSUM_COLUMN.replace("_", "[_ ]"), re.IGNORECASE)
_BACKUP_STEM = re.compile(r".+-before(-\d+)?")
_HEAD_BYTES = 64 * 1024
_STDIN, _STDOUT, _STDERR = range(3)

type InputName = Path | str | None
"""A path, a URL, `-` for standard input, or None for an option that was not given."""


@dataclass(frozen=True)
class UneditedFiles:
    """The SHA-256 digests of the files that `mia collect` wrote and that hold nothing of the user's.

    Row checksums cannot show a deleted row, a comment or an added sheet. A digest of the whole file does.
    """

    data_directory: Path

    def __contains__(self, path: Path) -> bool:
        with path.open("rb") as file:
            return self._get_marker_path(hashlib.file_digest(file, "sha256").hexdigest()).exists()

    def add_content(self, content: bytes) -> None:
        write_atomically(self._get_marker_path(hashlib.sha256(content).hexdigest()), b"")

    def _get_marker_path(self, digest: str) -> Path:
        return self.data_directory / "unedited-tables" / digest


def check_output_path(
    path: Path, inputs: Iterable[InputName], config: Path | None = None, *, create_directory: bool = False
) -> None:
    """Raise UsageError unless `path` is writable and is no input, backup or edited table of `mia collect`."""
    check_writable(path, [*inputs, config], create_directory=create_directory)
    if is_collect_table(path):
        from ...config.settings import load_settings

        if path not in UneditedFiles(load_settings(config).data_directory):
            raise UsageError(f"{path} is a table of `mia collect` that may hold corrections; choose another file")


def check_writable(path: Path, inputs: Iterable[InputName], *, create_directory: bool = False) -> None:
    """Raise UsageError if `path` cannot be replaced by a rename, or is one of `inputs` or a backup."""
    if path.exists():
        if not path.is_file() or _is_stream(path, _STDOUT) or _is_stream(path, _STDERR):
            raise UsageError(
                f"cannot write {path}: it is not a regular file, or it is this command's standard output or error; "
                "omit -o to write to standard output"
            )
        if any(_is_read_through(path, str(name)) for name in inputs if name):
            raise UsageError(f"{path} is an input, and the output would overwrite it; choose another file")
        if not os.access(path, os.W_OK):
            raise UsageError(f"cannot write {path}: the file is read-only")
        if _BACKUP_STEM.fullmatch(path.resolve().stem) and is_collect_table(path):
            raise UsageError(f"{path} is a backup, and the output would overwrite it; choose another file")
    directory = path.resolve().parent
    while create_directory and not directory.exists():
        directory = directory.parent
    if not (directory.is_dir() and os.access(directory, os.W_OK)):
        raise UsageError(f"cannot write {path}: its directory is missing or read-only")


def check_failed_run(path: Path) -> None:
    """Call when a failed run has produced no records. Raise MiaError if its output would replace any content."""
    if has_content(path):
        raise MiaError(describe_unchanged(path))


def describe_unchanged(path: Path) -> str:
    return f"{path} is unchanged, because this run produced no records"


def write_output(path: Path, content: bytes) -> None:
    """Replace `path` atomically. A new file gets the umask's mode, and an existing one keeps its mode."""
    write_atomically(path, content, private=False)


def create_backup(path: Path) -> Path:
    """Copy `path` to the first unused name of NAME-before, NAME-before-2, …, and return that name."""
    backup_path = next(name for name in _generate_backup_paths(path) if not os.path.lexists(name))
    with path.open("rb") as original, open_atomically(backup_path, path.stat().st_mode & 0o777) as backup:
        shutil.copyfileobj(original, backup)
    return backup_path


def has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def is_same_file(path: Path, other: Path | None) -> bool:
    """Whether both names lead to one file, through symbolic or hard links. Neither has to exist."""
    if other is None:
        return False
    return path.samefile(other) if path.exists() and other.exists() else path.resolve() == other.resolve()


def is_collect_table(path: Path) -> bool:
    return bool(_CHECKSUM_HEADING.search(read_head(path)))


def read_head(path: Path) -> str:
    """The start of a text file or the first rows of each sheet, to search for ASCII headings. Empty if unreadable."""
    with suppress(OSError, UsageError):
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if not head.startswith(b"PK"):
            return head.replace(b"\0", b"").decode("latin-1")  # without NUL bytes, UTF-16 reads as ASCII
        from .workbook_reader import read_sheets  # keeps openpyxl out of start-up

        return "\n".join(",".join(row) for sheet in read_sheets(path) for row in sheet[: limits.MAX_TITLE_ROWS])
    return ""


def _generate_backup_paths(path: Path) -> Iterator[Path]:
    yield path.with_stem(f"{path.stem}-before")
    yield from (path.with_stem(f"{path.stem}-before-{number}") for number in count(2))


def _is_stream(path: Path, descriptor: int) -> bool:
    with suppress(OSError):  # the descriptor is closed
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    return False


def _is_read_through(path: Path, input_name: str) -> bool:
    """Whether the input `input_name` is the existing file `path`, or a directory that has it as a page."""
    if input_name == STANDARD_INPUT:
        return _is_stream(path, _STDIN)
    source = get_source_path(input_name) or Path(os.path.expanduser(input_name.strip()))  # noqa: PTH111 - unknown user
    if not os.path.exists(source):  # noqa: PTH110 - Path's raises for a long URL
        return False
    if source.is_dir():
        return path.resolve().is_relative_to(source.resolve()) and _is_page_file(path.resolve())
    return path.samefile(source)


def _is_page_file(path: Path) -> bool:
    """False for the result of an earlier run, which may be in the input directory: GeoJSON, a wrapper or a model."""
    suffix = path.suffix.lower()
    if suffix == ".json":
        return not re.search(r'"(learner|threshold)":', read_head(path))
    if suffix == ".geojson":
        return False
    return is_page_file_name(path.name) or suffix in TEXT_SUFFIXES or read_head(path).lstrip().startswith("<")
