"""Files of the cache directory that hold one value as MessagePack, after a checksum."""

import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from ..config.files import write_atomically

_CHECKSUM_BYTES = 4


def read_cache_file[T](path: Path, value_type: type[T]) -> T | None:
    """Return the value in `path`, or None if the file is missing or corrupt."""
    with suppress(OSError, msgspec.DecodeError):
        data = path.read_bytes()
        checksum, payload = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if checksum == _compute_checksum(payload):
            return msgspec.msgpack.decode(payload, type=value_type)
    return None


def write_cache_file(path: Path, value: object) -> None:
    """Write `value` to `path`, unless the cache directory is read-only."""
    payload = msgspec.msgpack.encode(value)
    with suppress(OSError):
        write_atomically(path, _compute_checksum(payload) + payload)


def _compute_checksum(payload: bytes) -> bytes:
    return zlib.crc32(payload).to_bytes(_CHECKSUM_BYTES)
