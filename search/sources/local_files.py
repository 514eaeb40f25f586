"""Reads pages from files, directories and WARC archives."""

import email
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...config import limits
from ...config.errors import UsageError
from ..compression import GZIP_ERRORS, decompress_if_gzip
from ..finds import Document, Skipped

_PAGE_NAME = re.compile(r"\.(html?|[sx]html|xht|json|jsonld|geojson|mht|mhtml|warc|pdf|ics)(\.gz)?$", re.IGNORECASE)
_NON_PAGE_NAME = re.compile(r"\.(md|jsonl|csv|css|js|py|txt|svg|png|jpe?g|gif|webp)(\.gz)?$", re.IGNORECASE)
_WARC_NAME = re.compile(r"\.warc(\.gz)?$", re.IGNORECASE)
_JSON_NAME = re.compile(r"json(ld)?(\.gz)?$", re.IGNORECASE)
_PAGE_SIGNATURE = re.compile(rb"WARC/|(\xef\xbb\xbf)?\s*(<[?!][^>]*>\s*)*<(!doctype\s+html|html|head|body)\b", re.I)
_WARC_SIGNATURE = re.compile(rb"WARC/[\d.]+ *\r?\n")
_MHTML_SIGNATURE = re.compile(rb"(From: <Saved by|MIME-Version:)")
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]+(?=\r?\n)")  # allowed by RFC 2045, section 6.7, but not parsed by `email`
_PEEK_BYTES = 1024


def read_local_documents(path: Path | str) -> Iterator[Document | Skipped]:
    """Stream the pages of `path`: a file, a WARC archive, or a directory tree in name order."""
    path = Path(path).expanduser()
    if not path.exists():
        raise UsageError(f"no such file or directory: {path}")
    path = path.resolve()
    if path.is_dir():
        return _read_directory(path, path.as_uri())
    return _read_file(path, path.as_uri(), requires_signature=False)


def is_page_file_name(name: str) -> bool:
    """Return whether `name` has the suffix of a page or of a page archive."""
    return bool(_PAGE_NAME.search(name))


def _read_directory(directory: Path, source: str) -> Iterator[Document | Skipped]:
    errors: list[OSError] = []
    for parent, directory_names, file_names in os.walk(directory, onerror=errors.append):
        directory_names[:] = sorted(name for name in directory_names if not name.startswith("."))
        for name in sorted(file_names):
            path = Path(parent, name)
            if not name.startswith(".") and not _NON_PAGE_NAME.search(name) and path.is_file():
                yield from _read_file(path, source, requires_signature=not is_page_file_name(name))
    for error in errors:
        yield Skipped(Path(error.filename).as_uri(), "unreadable")


def _read_file(path: Path, source: str, *, requires_signature: bool) -> Iterator[Document | Skipped]:
    """With `requires_signature`, skip `path` unless it starts as HTML does. wget saves pages without a suffix."""
    url = path.as_uri()
    try:
        with path.open("rb") as file:
            stream = decompress_if_gzip(file)
            prefix = stream.peek(_PEEK_BYTES)[:_PEEK_BYTES]
            if _WARC_SIGNATURE.match(prefix):
                from .warc import read_warc_documents  # warcio is slow to import

                yield from read_warc_documents(stream, url, source)
            elif _WARC_NAME.search(path.name):
                yield Skipped(url, "damaged")
            elif not requires_signature or _PAGE_SIGNATURE.match(prefix):
                yield _make_document(url, stream.read(limits.MAX_PAGE_BYTES + 1), source)
    except GZIP_ERRORS:
        yield Skipped(url, "damaged")
    except OSError:
        yield Skipped(url, "unreadable")


def _make_document(url: str, body: bytes, source: str) -> Document | Skipped:
    if len(body) > limits.MAX_PAGE_BYTES:
        return Skipped(url, "too large")
    if _MHTML_SIGNATURE.match(body):
        return _parse_mhtml(url, body, source)
    return Document(url, body, "application/json" if _JSON_NAME.search(url) else None, source)


def _parse_mhtml(url: str, mhtml: bytes, source: str) -> Document | Skipped:
    """Return the first HTML part of `mhtml` (RFC 2557), the format that browsers call "Web page, single file"."""
    for part in email.message_from_bytes(_PADDED_SOFT_BREAK.sub(b"=", mhtml)).walk():
        body = part.get_payload(decode=True)
        if part.get_content_type() == "text/html" and isinstance(body, bytes):
            return Document(url, body, str(part["Content-Type"]), source)
    return Skipped(url, "not a page")
