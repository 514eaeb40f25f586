"""Records the finished sites, so that an interrupted run can resume."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec
from filelock import FileLock, Timeout

from ...agents.jobs import Collected
from ...config.errors import MiaError

JOURNAL_VERSION = 1
MAX_RESUME_AGE_SECONDS = 7 * 24 * 3600


class _JournalHeader(msgspec.Struct, frozen=True):
    version: int
    time: float


class JournalEntry(msgspec.Struct, frozen=True):
    site: str
    date: str
    collected: Collected


class Journal:
    """JSON Lines: a header, then one entry per site. A line that a crash has truncated is skipped."""

    def __init__(self, file: BinaryIO, resume: bool) -> None:
        self._file = file
        self.entries: dict[str, JournalEntry] = {}
        previous_start_time = self._load_entries() if resume else None
        self.is_resumed = previous_start_time is not None
        self.start_time = previous_start_time or time.time()
        """Pages that were fetched since then are in the cache."""
        if not self.is_resumed:
            file.truncate(0)
            self._append_line(_JournalHeader(JOURNAL_VERSION, self.start_time))

    def add_entry(self, entry: JournalEntry) -> None:
        self._append_line(entry)

    def _load_entries(self) -> float | None:
        """Return the start time of the journalled run, or None if it cannot be resumed."""
        self._file.seek(0)
        lines = filter(bytes.strip, self._file)
        try:
            header = msgspec.json.decode(next(lines, b""), type=_JournalHeader)
        except msgspec.DecodeError:
            return None
        if header.version != JOURNAL_VERSION or not 0 <= time.time() - header.time < MAX_RESUME_AGE_SECONDS:
            return None
        for line in lines:
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                entry = msgspec.json.decode(line, type=JournalEntry)
                self.entries[entry.site] = entry
        return header.time

    def _append_line(self, line: _JournalHeader | JournalEntry) -> None:
        self._file.write(b"\n" + msgspec.json.encode(line))
        self._file.flush()


@contextmanager
def open_journal(sites_path: Path, data_directory: Path, resume: bool) -> Iterator[Journal]:
    """Yield the journal for `sites_path`. It is deleted when the block ends without an error."""
    name = hashlib.blake2b(bytes(sites_path.resolve()), digest_size=8).hexdigest()
    path = data_directory / "collect" / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(path.with_suffix(".lock"), timeout=0):
            with path.open("a+b") as file:
                yield Journal(file, resume)
            path.unlink()
    except Timeout as error:
        raise MiaError(f"another run is collecting {sites_path}") from error
