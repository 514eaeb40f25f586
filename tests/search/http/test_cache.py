import sqlite3
from contextlib import aclosing, closing

import pytest

from mia.config.errors import MiaError
from mia.search.http.cache import SCHEMA_VERSION, ResponseCache
from mia.search.http.client import HttpResponse


async def test_oldest_entries_are_evicted(tmp_path):
    async with aclosing(ResponseCache(tmp_path / "cache", max_bytes=300_000)) as cache:
        for index in range(100):
            await cache.put(str(index), HttpResponse(200, {}, bytes(30_000)))
        assert await cache.get("0") is None
        assert (await cache.get("99")).response.body == bytes(30_000)
    assert (tmp_path / "cache").stat().st_size < 400_000


async def test_cache_file_is_private_and_keys_are_hashed(tmp_path):
    async with aclosing(ResponseCache(tmp_path / "cache")) as cache:
        await cache.put("https://example.org/?q=secret", HttpResponse(200, {}))
    assert (tmp_path / "cache").stat().st_mode & 0o077 == 0
    assert b"secret" not in (tmp_path / "cache").read_bytes()


async def test_newer_or_corrupt_file_raises_error_with_path(tmp_path):
    with closing(sqlite3.connect(tmp_path / "newer")) as database:
        database.execute(f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    (tmp_path / "damaged").write_bytes(b"rubbish" * 1000)
    for name, cause in [("newer", "a newer version"), ("damaged", "not a database")]:
        async with aclosing(ResponseCache(tmp_path / name)) as cache:
            with pytest.raises(MiaError, match=f"{name} .*{cause}.*safe to delete"):
                await cache.get("key")
