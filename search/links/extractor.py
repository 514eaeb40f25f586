"""Extracts the links of a page."""

import re
from collections.abc import Iterator
from itertools import islice, repeat
from typing import Literal
from urllib.parse import unquote

import msgspec
from lxml import etree

from ...config import limits
from ...extraction.page import Page
from ...extraction.page.pagination import parse_page_number
from ...extraction.page.parser import Element
from ..urls import canonicalize_url
from .position_score import compute_position_scores

LinkKind = Literal["link", "next", "frame", "sitemap", "listed", "data", "feed"]

_NON_PAGE_SUFFIX = re.compile(
    r"jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|css|js|pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|zip|rar|7z|tar|t?gz|exe|dmg"
    r"|apk|mp[34]|m4[av]|avi|mov|wmv|wav|ogg|webm|woff2?|ttf|ics|vcf|rss|atom|xml|csv"
)
_PDF_LINK = re.compile(r"(?i)[^?#]*\.pdf(?:[?#]|$)")
_RECORD_LIST_WORD = re.compile(
    r"(?i)time-?table|schedule|fahrplan|horaire|horario|orari|dienstregeling|programm?e?(?![a-z])|spielplan|events"
    r"|veranstaltung|termine|calendar|kalender|branch|filial|standort|locations|dealer|h(?:ä|ae)ndler|stockist"
)
_FEED_LINK = re.compile(r"(?i)^webcal:|\.ics(?:[?#]|$)|[?&]ical=1")
_MAX_FEED_LINKS = 3  # a page with more has one for each event that it already lists
_NEXT_PAGE_TEXT = re.compile(
    r"[›»>→ ]+|\W*(next|more results|(load|show) more|weiter|vor|nächste|mehr (laden|anzeigen)|(page )?suivante?"
    r"|siguiente|successiv[ao]|volgende|próxim[ao]|następna|nästa)( (page|seite|results|pagina|\d+))?\W*",
    re.IGNORECASE,
)
_VISIBLE_TEXT_NODES = etree.XPath(".//text()[not(parent::style or parent::script)]", smart_strings=False)
_REFRESH_URL = re.compile(r"url\s*=\s*['\"]?([^'\"]+)", re.IGNORECASE)


class Link(msgspec.Struct, frozen=True, omit_defaults=True):
    url: str
    """Canonical."""
    text: str = ""
    kind: LinkKind = "link"
    """next: another page of the same list. frame: an embedded page or a meta refresh. listed: a sitemap's entry.
    data: JSON that a script may load. feed: an iCalendar file."""
    position_score: float = 0.0
    """The log-odds, from its position on the page, that it leads to an about or contact page."""


def extract_links(page: Page, score_positions: bool = False) -> Iterator[Link]:
    """Yield the links that may lead to pages, or none if `page` has a nofollow directive."""
    if forbids_following(page):
        return
    link_elements = list(_find_link_elements(page))
    scores = compute_position_scores(link_elements) if score_positions else repeat(0.0)
    for (element, url), position_score in zip(link_elements, scores, strict=False):
        text = _get_link_text(element)
        yield Link(url, text, _get_link_kind(element, text), position_score)


def extract_feed_links(page: Page) -> list[Link]:
    """Return the links to the page's iCalendar feeds. A `webcal:` URL gets the scheme of the page."""
    targets = (
        element.get("href", "").strip() for element in islice(page.root.iter("a", "link"), limits.MAX_PAGE_LINKS)
    )
    feeds = (page.resolve_url(re.sub("(?i)^webcal:", "", target)) for target in targets if _FEED_LINK.search(target))
    urls = dict.fromkeys(filter(None, map(canonicalize_url, feeds)))
    return (
        [Link(url, kind="feed") for url in urls] if len(urls) <= _MAX_FEED_LINKS and not forbids_following(page) else []
    )


def _is_pdf_list_link(element: Element, target: str) -> bool:
    """Most PDF files are forms and brochures, so one is fetched only if its name or link text suggests records."""
    return bool(_PDF_LINK.match(target) and _RECORD_LIST_WORD.search(f"{unquote(target)} {_get_link_text(element)}"))


def may_be_page(link: str) -> bool:
    """Return False if the suffix of `link` indicates an image, a download or another asset."""
    path = link.partition("?")[0].partition("#")[0]
    if "//" in path:
        path = path.split("/", 3)[3] if path.count("/") > 2 else ""
    return "." not in path or not _NON_PAGE_SUFFIX.fullmatch(path.rpartition(".")[2].lower())


def forbids_following(page: Page) -> bool:
    return any(map(_is_nofollow_meta, page.root.iter("meta")))


def _find_link_elements(page: Page) -> Iterator[tuple[Element, str]]:
    """Yield each element that links to a page, with the canonical URL."""
    base_url = canonicalize_url(page.resolve_url("")) or canonicalize_url(page.url or "")
    url_by_target: dict[str, str | None] = {}
    for element in islice(page.root.iter("a", "area", "link", "frame", "iframe", "meta"), limits.MAX_PAGE_LINKS):
        target = _get_link_target(element).strip()
        if _is_pdf_list_link(element, target):
            url_by_target[target] = canonicalize_url(target, base_url)
        elif target not in url_by_target:
            is_page_link = target[:1] not in ("", "#") and may_be_page(target)
            url_by_target[target] = canonicalize_url(target, base_url) if is_page_link else None
        if url := url_by_target[target]:
            yield element, url


def _is_nofollow_meta(meta: Element) -> bool:
    applies_to_crawler = meta.get("name", "").lower() in ("robots", "mia")
    return applies_to_crawler and bool(re.search(r"\b(nofollow|none)\b(?<!:none)", meta.get("content", "").lower()))


def _get_link_target(element: Element) -> str:
    match element.tag:
        case "a" | "area":
            return element.get("href", "")
        case "link":
            return element.get("href", "") if _has_rel_next(element) else ""
        case "meta":
            is_refresh = element.get("http-equiv", "").lower() == "refresh"
            return match[1] if is_refresh and (match := _REFRESH_URL.search(element.get("content", ""))) else ""
    return element.get("src", "")


def _get_link_text(element: Element) -> str:
    """Return the visible text, or else the accessible name."""
    text = " ".join(_VISIBLE_TEXT_NODES(element)[:50]) if len(element) else element.text or ""
    if not text.strip():
        labels = (part.get(name) for part in element.iter() for name in ("aria-label", "title", "alt"))
        text = next(filter(None, labels), "")
    return " ".join(text[:400].split())


def _get_link_kind(element: Element, text: str) -> LinkKind:
    if element.tag in ("frame", "iframe", "meta"):
        return "frame"
    is_next = _has_rel_next(element) or _NEXT_PAGE_TEXT.fullmatch(text) or parse_page_number(text) is not None
    return "next" if is_next else "link"


def _has_rel_next(element: Element) -> bool:
    return "next" in element.get("rel", "").lower().split()
