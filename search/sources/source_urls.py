"""Converts the values of `--source` to canonical URLs."""

import os
import re
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from ...config.errors import UsageError
from ..urls import parse_user_url
from .local_files import is_page_file_name

_DOMAIN = re.compile(r"(localhost|\[[0-9a-f:]+\]|[\w-]+(\.[\w-]+)+)(:\d+)?([/?#].*)?", re.IGNORECASE)
_NON_PAGE_SUFFIXES = (".csv", ".jsonl", ".txt", ".toml", ".xlsx", ".tar", ".tgz", ".zip", ".xz")


def canonicalize_source(text: str) -> str:
    """Return a file: URL if `text` is an existing path, or else an http(s) URL for a URL or a bare domain."""
    text = text.strip()
    if not text:
        raise UsageError("a source is empty: give a site's URL, a directory of saved pages or a WARC file")
    file_url_path = get_source_path(text)
    path = file_url_path or Path(os.path.expanduser(text))  # noqa: PTH111 - Path.expanduser raises for an unknown user
    if os.path.exists(path):  # noqa: PTH110 - Path.exists raises for a long URL
        return path.resolve().as_uri()
    if file_url_path or not ("://" in text or _is_domain(text)):
        raise UsageError(f"no such file or directory: {path}")
    url = parse_user_url(text)
    if url is None:
        redacted_text = re.sub(r"(?<=//)[^/]*@", "…@", text)
        raise UsageError(
            f"{redacted_text} is not a usable web address: it needs http or https, a host, and no password"
        )
    return url


def get_source_path(source: str) -> Path | None:
    """Return the path if `source` is a file: URL, and otherwise None."""
    if not source.lower().startswith("file:"):
        return None
    path = os.fsdecode(unquote_to_bytes(urlsplit(source).path))
    return Path(path.removeprefix("/") if os.name == "nt" else path)


def _is_domain(text: str) -> bool:
    host = text.partition("/")[0]
    is_file_name = is_page_file_name(host) or host.lower().endswith(_NON_PAGE_SUFFIXES)
    return bool(_DOMAIN.fullmatch(text)) and not is_file_name
