"""An output file that a run can resume after any interruption.

Rows go to FILE.part, which is renamed to FILE when it is complete. FILE.progress records how many of its bytes belong
to how many input pages. It is replaced atomically after those bytes are on disk; later bytes are discarded on resuming.
"""

import os
import shutil
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import msgspec

from ...config.errors import MiaError, UsageError
from ...config.files import sync_file, write_atomically
from ...extraction.records import Row
from ..io.output_path import check_failed_run
from ..io.writers import RowWriter
from .checkpoint import CHECKPOINT_VERSION, Checkpoint, InputPosition
from .run_statistics import RunStatistics

_CHECKPOINT_INTERVAL_SECONDS = 1.0


class ResumableOutput:
    """`options_digest` covers every option that affects the rows. `position` and `statistics` are the resumed state."""

    def __init__(self, path: Path, writer: RowWriter, options_digest: str) -> None:
        self._path, self._writer, self._options_digest = path, writer, options_digest
        self._part_path, self._checkpoint_path = get_work_paths(path)
        self._file = _open_exclusively(self._part_path)
        self._last_checkpoint_time = -_CHECKPOINT_INTERVAL_SECONDS
        try:
            checkpoint = self._load_checkpoint()
        except MiaError:
            self._file.close()
            raise
        self.position = checkpoint.position if checkpoint else InputPosition()
        self.statistics = checkpoint.statistics if checkpoint else RunStatistics()
        self._has_rows = self.statistics.row_count > 0
        self._file.truncate(checkpoint.output_size if checkpoint else 0)
        self._file.seek(0, os.SEEK_END)
        if not checkpoint:
            self._checkpoint_path.unlink(missing_ok=True)
            self._write_text(writer.header)

    @property
    def is_resumable(self) -> bool:
        return self._checkpoint_path.exists()

    def add_rows(self, rows: Iterable[Row], position: InputPosition) -> None:
        """Append the rows up to `position`. The caller has already counted them in `statistics`."""
        for row in rows:
            if self._has_rows:
                self._write_text(self._writer.separator)
            self._write_text(self._writer.format_row(row))
            self._has_rows = True
        if time.monotonic() - self._last_checkpoint_time >= _CHECKPOINT_INTERVAL_SECONDS:
            self._save_checkpoint(position)

    def commit(self) -> None:
        """Rename the part file to the output. Raise MiaError if a failed run without rows would replace content."""
        if not self._has_rows and self.statistics.has_unread_pages:
            self._checkpoint_path.unlink(missing_ok=True)  # the next run must read these pages again
            check_failed_run(self._path)
        self._write_text(self._writer.footer)
        sync_file(self._file)
        if sys.platform == "win32":  # cannot rename an open file
            self._file.close()
        if self._path.exists():
            shutil.copymode(self._path, self._part_path)
        self._part_path.replace(self._path)
        self._checkpoint_path.unlink(missing_ok=True)
        self._file.close()

    def close(self) -> None:
        """Delete the part file if there is no checkpoint to resume from."""
        if not self._file.closed and not self.is_resumable:
            self._part_path.unlink(missing_ok=True)
        self._file.close()

    def create_resume_error(self, cause: str) -> UsageError:
        return UsageError(f"cannot resume {self._path}: {cause}. Delete {self._part_path} to start over")

    def _save_checkpoint(self, position: InputPosition) -> None:
        sync_file(self._file)
        checkpoint = Checkpoint(CHECKPOINT_VERSION, self._options_digest, self._file.tell(), position, self.statistics)
        write_atomically(self._checkpoint_path, msgspec.json.encode(checkpoint))
        self._last_checkpoint_time = time.monotonic()

    def _load_checkpoint(self) -> Checkpoint | None:
        part_size = self._file.seek(0, os.SEEK_END)
        if not part_size or not self.is_resumable:
            return None
        try:
            checkpoint = msgspec.json.decode(self._checkpoint_path.read_bytes(), type=Checkpoint)
        except msgspec.DecodeError as error:
            cause = f"{self._checkpoint_path.name} is damaged or from another version of MIA"
            raise self.create_resume_error(cause) from error
        if checkpoint.version != CHECKPOINT_VERSION:
            raise self.create_resume_error("another version of MIA started it")
        if checkpoint.options_digest != self._options_digest:
            raise self.create_resume_error("it was started with other options")
        if part_size < checkpoint.output_size:
            raise self.create_resume_error(f"{self._part_path.name} is truncated")
        return checkpoint

    def _write_text(self, text: str) -> None:
        self._file.write(text.encode(errors="replace"))


def get_work_paths(path: Path) -> tuple[Path, Path]:
    """Return the part file and the checkpoint file of the output `path`."""
    return path.with_name(f"{path.name}.part"), path.with_name(f"{path.name}.progress")


def _open_exclusively(path: Path) -> BinaryIO:
    try:
        file = path.open("ab")
    except OSError as error:
        raise UsageError(f"cannot write to {path.parent}: {error.strerror}") from error
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            file.close()
            raise MiaError(f"another run is writing {path}") from error
    return file
