"""Sitemaps (sitemaps.org, protocol 0.9): XML or plain text, optionally gzipped."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import islice

from ...config import limits
from ..compression import read_decompressed_prefix
from ..http.client import RequestOptions
from ..urls import canonicalize_url
from .extractor import Link, LinkKind, may_be_page

SITEMAP_REQUEST = RequestOptions("application/xml,text/xml,*/*;q=0.5", re.compile("(?!text/html)", re.IGNORECASE))

# Regular expressions accept the malformed and truncated files that an XML parser rejects, and expand no entities.
_LOCATION = re.compile(rb"<(?:(?!image|video)\w{1,20}:)?loc>\s*(?:<!\[CDATA\[)?([^<\]]+)")
_LINE = re.compile(rb"^(?:\xef\xbb\xbf)?(https?://\S+)", re.MULTILINE)
_ENTITY = re.compile(r"&#?\w{1,8};")


def extract_sitemap_links(body: bytes, base_url: str) -> Iterator[Link]:
    """Yield the pages of a sitemap, or the sitemaps of a sitemap index."""
    body = read_decompressed_prefix(body, limits.MAX_PAGE_BYTES)
    kind: LinkKind = "sitemap" if b"sitemapindex" in body[:2048] else "listed"
    pattern = _LOCATION if b"loc>" in body else _LINE
    for match in islice(pattern.finditer(body), limits.MAX_SITEMAP_LINKS):
        location = _ENTITY.sub(lambda entity: unescape(entity[0]), match[1].decode(errors="replace"))
        url = canonicalize_url(location, base_url)
        if url and (kind == "sitemap" or may_be_page(url)):
            yield Link(url, kind=kind)
