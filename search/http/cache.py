"""The HTTP response cache: one SQLite file of bounded size."""

import asyncio
import hashlib
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...config import limits
from ...config.errors import MiaError
from .client import HttpResponse

SCHEMA_VERSION = 1

_SCHEMA = f"""
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS replies (key BLOB NOT NULL UNIQUE, entry BLOB NOT NULL);
PRAGMA user_version = {SCHEMA_VERSION};
"""
_USED_BYTES_QUERY = """
SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_TRANSIENT_ERROR_CODES = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL)


class CacheEntry(msgspec.Struct, frozen=True):
    response: HttpResponse = msgspec.field(name="reply")
    stored_at: float = msgspec.field(name="stored")
    """The Unix time at which the server last sent or revalidated the response."""

    @property
    def age_seconds(self) -> float:
        return time.time() - self.stored_at

    def to_response(self) -> HttpResponse:
        return replace(self.response, cached_at=self.stored_at)


class ResponseCache:
    """Stores keys as hashes and evicts the oldest writes beyond `max_bytes`. SQLite runs in one worker thread."""

    def __init__(self, path: Path, max_bytes: int = limits.MAX_CACHE_BYTES) -> None:
        self._path, self._max_bytes = path, max_bytes
        self._executor = ThreadPoolExecutor(1, "page-cache")
        self._database: sqlite3.Connection | None = None

    async def get(self, key: str) -> CacheEntry | None:
        def read_entry(database: sqlite3.Connection) -> CacheEntry | None:
            row = database.execute("SELECT entry FROM replies WHERE key = ?", (_hash_key(key),)).fetchone()
            return msgspec.msgpack.decode(row[0], type=CacheEntry) if row else None

        return await self._run_in_executor(read_entry)

    async def put(self, key: str, response: HttpResponse) -> None:
        def write_entry(database: sqlite3.Connection) -> None:
            entry = msgspec.msgpack.encode(CacheEntry(replace(response, set_cookie_headers=()), time.time()))
            with database:
                database.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", (_hash_key(key), entry))
                self._evict_oldest(database)

        await self._run_in_executor(write_entry)

    async def aclose(self) -> None:
        await asyncio.wrap_future(self._executor.submit(self._close_database))
        self._executor.shutdown()

    def _close_database(self) -> None:
        if self._database:
            self._database.close()

    def _evict_oldest(self, database: sqlite3.Connection) -> None:
        while database.execute(_USED_BYTES_QUERY).fetchone()[0] > self._max_bytes:
            if not database.execute("DELETE FROM replies WHERE rowid = (SELECT min(rowid) FROM replies)").rowcount:
                return

    async def _run_in_executor[T](self, operation: Callable[[sqlite3.Connection], T]) -> T | None:
        """Run `operation`. Return None if the disk is full or the file is locked, since the cache is optional."""
        try:
            future = self._executor.submit(lambda: operation(self._database or self._open_database()))
            return await asyncio.wrap_future(future)
        except (sqlite3.Error, msgspec.DecodeError, OSError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _TRANSIENT_ERROR_CODES:
                return None
            raise MiaError(f"the page cache {self._path} cannot be used ({error}); it is safe to delete") from error

    def _open_database(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        if not self._path.exists():  # closing any descriptor of a file that SQLite has open would drop its locks
            self._path.touch(0o600)
        database = sqlite3.connect(self._path, timeout=2)
        try:
            if database.execute("PRAGMA user_version").fetchone()[0] > SCHEMA_VERSION:
                raise sqlite3.DatabaseError("a newer version of MIA wrote it")
            database.executescript(_SCHEMA)
        except sqlite3.Error:
            database.close()
            raise
        self._database = database
        return database


def _hash_key(key: str) -> bytes:
    return hashlib.blake2b(key.encode(errors="replace"), digest_size=16).digest()
