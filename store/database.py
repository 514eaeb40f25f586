"""The SQLite connection: schema versions, transactions, and translation of database errors."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock

from ..config.errors import MiaError
from ..extraction.page import get_site_host

_MIGRATIONS = {
    1: [
        # Without a `blocking_version` row, the next save rebuilds the blocking index.
        "CREATE TABLE metadata (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
        "ALTER TABLE pages ADD failed_since REAL",
        "ALTER TABLE pages ADD site TEXT",
        "ALTER TABLE pages ADD details BLOB",
        "ALTER TABLE pages ADD is_site_page INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE routes ADD seed TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE sightings ADD since REAL NOT NULL DEFAULT 0",
        "ALTER TABLE sightings ADD link TEXT",
        "ALTER TABLE sightings ADD is_joined INTEGER NOT NULL DEFAULT 0",
        "UPDATE pages SET site = get_site_host(url)",
        "UPDATE sightings SET since = (SELECT seen FROM pages WHERE number = page)",
        "CREATE INDEX pages_by_site ON pages (site, is_site_page) WHERE site IS NOT NULL",
        "CREATE INDEX sightings_by_link ON sightings (link) WHERE link IS NOT NULL",
    ],
}
"""The statements that upgrade each schema version to the next. schema.sql has the latest version."""
SCHEMA_VERSION = max(_MIGRATIONS) + 1
BUSY_TIMEOUT_SECONDS = 30
"""How long to wait for another process's write transaction."""
_APPLICATION_ID = int.from_bytes(b"MIAs")
_CONNECTION_PRAGMAS = """PRAGMA synchronous = FULL; PRAGMA cache_size = -65536; PRAGMA temp_store = 2;
    PRAGMA mmap_size = 2000000000"""  # a query's records are scattered, and each read would cost a system call
_CORRUPTION_MESSAGE = "is damaged or not a MIA store; move it away to start with an empty one"
_ERROR_MESSAGES = {
    sqlite3.SQLITE_CORRUPT: _CORRUPTION_MESSAGE,
    sqlite3.SQLITE_NOTADB: _CORRUPTION_MESSAGE,
    sqlite3.SQLITE_FULL: "cannot grow, as the disk is full; what was stored before is safe",
    sqlite3.SQLITE_BUSY: f"has been locked by another process for {BUSY_TIMEOUT_SECONDS} s",
    sqlite3.SQLITE_READONLY: "is read-only",
}


class Database:
    """Thread-safe: transactions are serialised by a lock."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.RLock()
        with self._translate_errors():
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(0o600)  # the records reveal the user's searches
            self._connection = sqlite3.connect(
                path, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                self._initialize()
            except BaseException:
                self._connection.close()
                raise

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Yield the connection within an atomic, isolated and durable transaction."""
        with self._lock, self._translate_errors(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield self._connection

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _initialize(self) -> None:
        if self._is_empty():
            with FileLock(f"{self._path}.lock"):  # the busy timeout does not apply to the switch to WAL
                if self._is_empty():
                    self._create_schema()
        version = self._read_pragma("user_version")
        if self._read_pragma("application_id") != _APPLICATION_ID or version < min(_MIGRATIONS):
            raise MiaError(f"the store {self._path} {_CORRUPTION_MESSAGE}")
        if version > SCHEMA_VERSION:
            raise MiaError(
                f"the store {self._path} is from a newer MIA (format {version}, not {SCHEMA_VERSION}); upgrade MIA"
            )
        self._connection.executescript(_CONNECTION_PRAGMAS)
        if version < SCHEMA_VERSION:
            self._migrate_schema()

    def _is_empty(self) -> bool:
        return self._read_pragma("schema_version") == 0

    def _read_pragma(self, name: str) -> int:
        return int(self._connection.execute(f"PRAGMA {name}").fetchone()[0])

    def _create_schema(self) -> None:
        schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
        header = f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {SCHEMA_VERSION};"
        self._connection.executescript(f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {schema} {header} COMMIT;")

    def _migrate_schema(self) -> None:
        """The version is read again under the write lock, as another process may have migrated the file."""
        self._connection.create_function("get_site_host", 1, get_site_host)
        with self.transaction(write=True) as connection:
            for version in range(self._read_pragma("user_version"), SCHEMA_VERSION):
                for statement in _MIGRATIONS[version]:
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {version + 1}")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except msgspec.DecodeError as error:
            raise MiaError(f"the store {self._path} {_CORRUPTION_MESSAGE}") from error
        except (sqlite3.DatabaseError, OSError) as error:
            primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            cause = _ERROR_MESSAGES.get(primary_code, f"cannot be used: {error}")
            raise MiaError(f"the store {self._path} {cause}") from error
