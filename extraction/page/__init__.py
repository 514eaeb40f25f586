"""A page and its views. Each view is computed when first asked for, and once."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Protocol
from urllib.parse import urljoin, urlsplit

import stringzilla
from lxml import etree
from w3lib.encoding import html_to_unicode

from ...config import limits
from ...config.errors import PageError
from .outline import Outline
from .parser import Element, parse_html
from .region_finder import RegionFinder
from .text_index import TextIndex

_MAX_PDF_HEADER_OFFSET = 1024
_STARTS_AS_JSON = re.compile(
    r"""[\s\ufeff]*+
    (?: (?:\[\s*+)?\{\s*+" | \[\s*+\[\s*+["'\d-]
      | (?:/\*\*/|\)\]\}',?)?\s*+(?:[\w$.]++\(|(?:var\ |let\ |const\ )?[\w$.]++\ ?=)?
        \s*+(?:\[\s*+){0,2}+(?:\{\s*+["']?\w++["']?\s*+:|(?<=\[)["'])
    )""",  # also in a callback (JSONP) or an assignment
    re.VERBOSE,
)


class Selector(Protocol):
    """parsel's and Scrapy's wrapper around an lxml tree."""

    root: Any


type PageSource = bytes | str | Element | etree._ElementTree | Selector | Page


class Page:
    """`source` is the page's content, never its path or URL. `content_type` is the HTTP header, if there was one."""

    def __init__(
        self,
        source: bytes | str,
        url: str | None = None,
        content_type: str | None = None,
        *,
        country: str | None = None,
    ) -> None:
        if len(source) > limits.MAX_PAGE_BYTES:
            raise PageError(f"the page is larger than the limit of {limits.MAX_PAGE_BYTES // limits.MB} MB")
        self.source, self.url, self.content_type = source, url, content_type
        self.country = country
        """The ISO 3166 code of the country that the caller expects its addresses to be in."""
        self._derived: dict[Callable[[Page], Any], Any] = {}

    @classmethod
    def from_source(cls, source: PageSource, url: str | None = None, country: str | None = None) -> Page:
        """The page for anything that users may pass as one. A tree is copied, never changed."""
        if isinstance(source, Page):
            if url in (None, source.url) and country in (None, source.country):
                return source
            return cls(source.source, url or source.url, source.content_type, country=country or source.country)
        if isinstance(source, bytes | str):
            return cls(source, url, country=country)
        tree = getattr(source, "root", source)
        if not isinstance(tree, etree._Element | etree._ElementTree):
            raise TypeError(f"a page is bytes, str, an lxml tree or a parsel selector, not {type(source).__name__}")
        return cls(etree.tostring(tree, encoding="unicode", method="html", with_tail=False), url, country=country)

    @cached_property
    def html(self) -> str:
        """The source as text. A PDF's text layer is converted to HTML."""
        if isinstance(self.source, str):
            return self.source
        if is_pdf(self.source):
            from .pdf import convert_pdf_to_html  # keeps PDFium out of runs without a PDF

            return convert_pdf_to_html(self.source)
        encoding, html = html_to_unicode(self.content_type, self.source, url=self.url)
        if encoding == "utf-8" and "\ufffd" not in html and not self.source.startswith(BOM_UTF8):
            self.utf8 = self.source
        return html

    @cached_property
    def utf8(self) -> bytes:
        """The source in UTF-8."""
        html = self.html  # sets `utf8` if the source is valid UTF-8
        return self.__dict__.get("utf8") or html.encode(errors="replace")

    def find_offsets(self, word: str) -> Iterator[int]:
        """The offsets of `word` in `utf8`. StringZilla is ten times as fast as `re` or `str.find` on `html`."""
        source, needle, offset = self.utf8, word.encode(), -1
        while (offset := stringzilla.find(source, needle, offset + 1)) >= 0:
            yield offset

    def contains(self, word: str) -> bool:
        """Whether `word` occurs in the source."""
        return next(self.find_offsets(word), None) is not None

    @cached_property
    def root(self) -> Element:
        return parse_html(self.utf8)

    @cached_property
    def text(self) -> str:
        """What a reader sees, a line for each block."""
        return self.text_index.text

    @cached_property
    def text_index(self) -> TextIndex:
        """The map between elements and offsets in `text`."""
        return TextIndex(self.root)

    @cached_property
    def outline(self) -> Outline:
        """The headings and emphasised text."""
        return Outline(self.text_index)

    @cached_property
    def regions(self) -> RegionFinder:
        """Finds repeated structures, with their fields aligned into columns."""
        return RegionFinder(self.outline)

    @cached_property
    def is_json(self) -> bool:
        """Whether the source is data rather than HTML."""
        return _STARTS_AS_JSON.match(self.html) is not None

    def get_derived[T](self, compute: Callable[[Page], T]) -> T:
        """`compute(self)`, computed once for this page. `compute` is the cache key, so it must be a plain function."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        result: T = self._derived[compute]
        return result

    def with_tree(self, root: Element) -> Page:
        """A page with the same source and URL whose views come from `root`, a rewritten copy of this page's tree."""
        page = Page(self.source, self.url, self.content_type, country=self.country)
        page.root, page.html, page.utf8 = root, self.html, self.utf8
        return page

    @cached_property
    def host(self) -> str | None:
        return get_site_host(self.url)

    def resolve_url(self, link: str) -> str:
        """The link as a browser would follow it; unchanged where that cannot be known."""
        try:
            return urljoin(self._base_url, link.strip())
        except ValueError:
            return link.strip()

    @cached_property
    def _base_url(self) -> str:
        base = self.root.find("head/base[@href]")
        return urljoin(self.url or "", "" if base is None else base.get("href", "").strip())


def is_pdf(source: bytes) -> bool:
    return source[:_MAX_PDF_HEADER_OFFSET].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"%PDF-")


def get_site_host(url: str | None) -> str | None:
    """The host of `url`, with its port and without `www.`; None for a file or a malformed URL."""
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return None
    return parts.netloc.rpartition("@")[2].lower().removeprefix("www.")
