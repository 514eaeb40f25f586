"""Reads the pages in a WARC archive (ISO 28500)."""

from collections.abc import Iterator
from io import BufferedIOBase
from typing import Any

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParserException

from ...config import limits
from ..compression import CorruptBodyError, decode_content
from ..finds import PAGE_TYPES, Document, Skipped

_MAX_TRAILER_BYTES = 4096  # after the last chunk of a chunked body


def read_warc_documents(stream: BufferedIOBase, url: str, source: str) -> Iterator[Document | Skipped]:
    """Yield the pages in the decompressed `stream`, ignoring requests, redirects and media. `url` is the archive's."""
    record = item = None
    try:
        for record in ArchiveIterator(_StrictReader(stream)):
            if item := _convert_record(record, source):
                yield item
        if record and not item and record.length and record.raw_stream.limit > 0:  # truncated in an ignored record
            yield Skipped(url, "damaged")
    except ArchiveLoadFailed, StatusAndHeadersParserException, OverflowError, _TruncatedArchiveError:
        yield Skipped(url, "damaged")
    except AttributeError:  # warcio raises it for a record that is truncated before its target URI
        yield Skipped(url, "damaged")


def _convert_record(record: Any, source: str) -> Document | Skipped | None:
    """Return None if `record` is not a page."""
    url = record.rec_headers.get_header("WARC-Target-URI") or ""
    is_page_url = url.startswith(("http:", "https:")) and not url.endswith("/robots.txt")
    if not is_page_url or record.rec_type not in ("response", "resource"):
        return None
    headers = record.http_headers
    content_type = headers.get_header("Content-Type") if headers else record.content_type
    status = headers.get_statuscode() if headers else "200"
    if status.startswith(("1", "3")) or not PAGE_TYPES.match(content_type or ""):
        return None
    if not status.startswith("2"):
        return Skipped(url, f"HTTP {status[:3]}")
    body = record.content_stream().read(limits.MAX_PAGE_BYTES + 1)
    if headers and len(body) <= limits.MAX_PAGE_BYTES:  # warcio decodes only gzip and deflate
        try:
            body = decode_content(body, headers.get_header("Content-Encoding") or "", limits.MAX_PAGE_BYTES + 1)
        except CorruptBodyError:
            return Skipped(url, "damaged")
    if len(body) > limits.MAX_PAGE_BYTES:
        return Skipped(url, "too large")
    record.raw_stream.read(_MAX_TRAILER_BYTES)
    if record.length is None or record.raw_stream.limit > 0:
        return Skipped(url, "damaged")
    return Document(url, body, content_type, source)


class _TruncatedArchiveError(Exception):
    """The gzip stream ends before its trailer."""


class _StrictReader:
    """Translates gzip's EOFError, which warcio would treat as the normal end of the archive."""

    def __init__(self, stream: BufferedIOBase) -> None:
        self._stream = stream

    def read(self, size: int) -> bytes:
        try:
            return self._stream.read1(size)
        except EOFError as error:
            raise _TruncatedArchiveError from error
