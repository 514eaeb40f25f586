"""Size-limited reads and atomic writes of user files."""

import codecs
import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from . import limits
from .errors import UsageError

_PRIVATE_MODE = 0o600
_TEMPORARY_PREFIX_LENGTH = 40  # keeps the temporary name within 255 bytes


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """Return the content of `path`. Raise UsageError if it is unreadable or larger than `max_bytes`."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > max_bytes:
        raise UsageError(f"{path} is larger than the limit of {max_bytes // limits.MB} MB")
    return data


def read_text(path: Path, max_bytes: int = limits.MAX_INPUT_FILE_BYTES) -> str:
    """Read a text file that the user supplies, and decode it with `decode_text`."""
    return decode_text(read_bytes(path, max_bytes), path)


def decode_text(data: bytes, source_name: Path | str) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252 `data` and remove its BOM. `source_name` is for the error message."""
    has_utf16_bom = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if has_utf16_bom else ("utf-8-sig", "cp1252"):
        with suppress(UnicodeDecodeError):
            return data.decode(encoding)
    raise UsageError(f"{source_name} is not a text file; save it as UTF-8")


def write_atomically(path: Path, data: bytes, private: bool = True) -> None:
    """Replace the content of `path` with `data`. Only the owner can read a `private` file."""
    with open_atomically(path, _PRIVATE_MODE if private else None) as file:
        file.write(data)


@contextmanager
def open_atomically(path: Path, mode: int | None = None) -> Iterator[BinaryIO]:
    """Yield a temporary file that is renamed to `path` if the block succeeds. Readers never see partial content.

    Without `mode`, the file gets the mode of the file that it replaces, or else that of the umask. A symbolic link is
    followed and kept. Other hard links keep the old content. An OSError names `path`, not the temporary file.
    """
    target = path.resolve()
    temporary = target.with_name(f".{target.name[:_TEMPORARY_PREFIX_LENGTH]}.{os.urandom(6).hex()}")
    try:
        if path.exists() and not path.is_file():
            raise OSError(errno.EINVAL, "Not a regular file")
        if mode is None and target.exists():
            mode = target.stat().st_mode & 0o777
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(0o666 if mode is None else _PRIVATE_MODE, exist_ok=False)
        try:
            with temporary.open("wb") as file:
                yield file
                sync_file(file)
            if mode is not None:
                temporary.chmod(mode)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def sync_file(file: BinaryIO) -> None:
    """Block until everything written to `file` is on disk."""
    file.flush()
    os.fsync(file.fileno())
