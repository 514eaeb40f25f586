"""Size-limited decompression of local files, sitemaps and archived bodies."""

import gzip
import io
import re
import zlib
from compression import zstd
from contextlib import suppress

import brotli

GZIP_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile)
"""Raised by reading a truncated or corrupt gzip stream."""

_GZIP_MAGIC = b"\x1f\x8b"
_DECODED_BODY_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*[<{\[]")


class CorruptBodyError(Exception):
    """A compressed body is truncated or invalid."""


def decompress_if_gzip(stream: io.BufferedReader) -> io.BufferedReader | gzip.GzipFile:
    """Return a decompressing reader if `stream` starts with the gzip magic number, and otherwise `stream`."""
    return gzip.GzipFile(fileobj=stream) if stream.peek(len(_GZIP_MAGIC)).startswith(_GZIP_MAGIC) else stream


def read_decompressed_prefix(data: bytes, max_bytes: int) -> bytes:
    """Return at most `max_bytes` of `data`, decompressed if it is gzip. A damaged stream is read up to the damage."""
    stream = decompress_if_gzip(io.BufferedReader(io.BytesIO(data)))
    content = bytearray()
    with suppress(*GZIP_ERRORS):
        while chunk := stream.read1(max_bytes - len(content)):
            content += chunk
    return bytes(content)


def decode_content(body: bytes, content_encoding: str, max_bytes: int) -> bytes:
    """Return at most `max_bytes` of the decoded `body` if `content_encoding` is br or zstd, and otherwise `body`.

    Some archivers store the decoded body under the original header. Raise CorruptBodyError for other invalid data.
    """
    try:
        match content_encoding.strip().lower():
            case "br" if body:
                return _decode_brotli(body, max_bytes)
            case "zstd" if body:
                return zstd.ZstdFile(io.BytesIO(body)).read(max_bytes)
    except (brotli.error, zstd.ZstdError, EOFError) as error:
        if not _DECODED_BODY_START.match(body):
            raise CorruptBodyError from error
    return body


def _decode_brotli(body: bytes, max_bytes: int) -> bytes:
    decompressor = brotli.Decompressor()
    content: bytes = decompressor.process(body, output_buffer_limit=max_bytes)
    if len(content) < max_bytes and not decompressor.is_finished():
        raise EOFError
    return content[:max_bytes]
