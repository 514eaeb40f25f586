"""Splits a `.osm.pbf` file into small valid files, so that an import can report progress and be interrupted.

The format is a sequence of blocks: the length of a BlobHeader, the BlobHeader, and a Blob of the size that it gives.
The first block has the file's header. See https://wiki.openstreetmap.org/wiki/PBF_Format.
"""

from collections.abc import Iterator
from typing import BinaryIO

_CHUNK_BYTES = 1024 * 1024
_MAX_BLOB_HEADER_BYTES = 64 * 1024  # both limits are those of the format
_MAX_BLOB_BYTES = 32 * 1024 * 1024
_HEADER_BLOCK_START = b"\x0a\x09OSMHeader"
_DATA_SIZE_KEY = 3 << 3
_LENGTH_DELIMITED = 2


class PbfError(Exception):
    """The message is a clause about the file: "it is truncated"."""


def read_header_block(file: BinaryIO) -> bytes:
    """Return the first block of `file`, and leave its position at the second."""
    file.seek(0)
    if not file.read(4 + len(_HEADER_BLOCK_START)).endswith(_HEADER_BLOCK_START):
        raise PbfError("it is not an OpenStreetMap extract in the format .osm.pbf")
    file.seek(0)
    return _read_block(file)


def iter_chunks(file: BinaryIO, header_block: bytes) -> Iterator[bytes]:
    """Yield `header_block` joined with the next blocks of `file`, from its current position to its end."""
    blocks, size = [], 0
    while block := _read_block(file):
        blocks.append(block)
        size += len(block)
        if size >= _CHUNK_BYTES:
            yield b"".join([header_block, *blocks])
            blocks, size = [], 0
    if blocks:
        yield b"".join([header_block, *blocks])


def _read_block(file: BinaryIO) -> bytes:
    """Return the next block, which is empty at the end of `file`."""
    first_byte = file.read(1)
    if not first_byte:
        return b""
    length = first_byte + _read_exactly(file, 3, 3)
    blob_header = _read_exactly(file, int.from_bytes(length), _MAX_BLOB_HEADER_BYTES)
    return length + blob_header + _read_exactly(file, _parse_data_size(blob_header), _MAX_BLOB_BYTES)


def _read_exactly(file: BinaryIO, size: int, max_size: int) -> bytes:
    if size > max_size:
        raise PbfError(f"it is damaged at byte {file.tell():,}")
    data = file.read(size)
    if len(data) < size:
        raise PbfError("it is truncated; download it again")
    return data


def _parse_data_size(blob_header: bytes) -> int:
    """Return the field `datasize` of the Protocol Buffers message `blob_header`."""
    position = 0
    while position < len(blob_header):
        key, position = _read_varint(blob_header, position)
        value, position = _read_varint(blob_header, position)
        if key == _DATA_SIZE_KEY:
            return value
        if key & 7 == _LENGTH_DELIMITED:
            position += value
    raise PbfError("it is damaged: a block has no size")


def _read_varint(data: bytes, position: int) -> tuple[int, int]:
    """Return the integer at `position`, and the position after it."""
    value = 0
    for index, byte in enumerate(data[position : position + 10]):
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value, position + index + 1
    raise PbfError("it is damaged: a block has an invalid header")
