"""Finds the links to the next page of a list."""

from collections.abc import Collection, Iterator, Sequence
from statistics import mode
from typing import NamedTuple

from ...extraction.page import Page
from ...extraction.page.pagination import parse_page_number
from ...extraction.page.parser import Element
from ...extraction.wrappers.dom.selectors import compile_selector
from ...search.links.extractor import extract_links
from ...search.traps import mask_digits
from ...search.urls import canonicalize_url, get_host

_NEXT_LINK_XPATH = (
    "//a[contains(@class, 'next') or contains(@id, 'next') or contains(../@class, 'next')"
    " or starts-with(@aria-label, 'Next') or starts-with(@title, 'Next') or starts-with(normalize-space(), 'Older')]"
)
_DOUBLE_ARROWS = ("»", ">>", "››", "»»")  # these often lead to the last page


class PageLink(NamedTuple):
    url: str
    number: int | None


def find_next_pages(page: Page, page_number: int | None, row_urls: Collection[str]) -> list[PageLink]:
    """Return the candidates on the host of `page`, the most likely first. `row_urls` are excluded."""
    numbered_links, text_urls, arrow_urls = [], [], []
    for link in extract_links(page):
        if link.kind != "next" or link.url in row_urls:
            continue
        if (number := parse_page_number(link.text)) is not None:
            numbered_links.append((link.url, number))
        elif link.text.replace(" ", "") in _DOUBLE_ARROWS:
            arrow_urls.append(link.url)
        else:
            text_urls.append(link.url)
    page_number = page_number or _infer_page_number(page, numbered_links)
    next_number = None if page_number is None else page_number + 1
    urls = [
        *text_urls,
        *(url for url in select_urls(page, _NEXT_LINK_XPATH) if url not in row_urls),
        *(url for url, number in numbered_links if number == next_number),
        *arrow_urls,
    ]
    numbers = dict(numbered_links)
    return [PageLink(url, numbers.get(url, next_number)) for url in dict.fromkeys(urls) if get_host(url) == page.host]


def select_urls(page: Page, selector: str) -> Iterator[str]:
    """Yield the URLs of the links that the CSS or XPath `selector` matches."""
    result = compile_selector(selector)(page.root)
    for node in result if isinstance(result, list) else [result]:
        href = next(node.iter("a", "link"), node).get("href", "") if isinstance(node, Element) else str(node)
        if href.strip()[:1] not in ("", "#") and (url := canonicalize_url(page.resolve_url(href))):
            yield url


def _infer_page_number(page: Page, numbered_links: Sequence[tuple[str, int]]) -> int | None:
    """Return the number of the link to `page` itself, or else the number that the pager omits."""
    if not numbered_links:
        return None
    for url, number in numbered_links:
        if url == page.url:
            return number
    pager_pattern = mode(mask_digits(url) for url, _ in numbered_links)
    numbers = {number for url, number in numbered_links if number == 1 or mask_digits(url) == pager_pattern}
    if 2 in numbers and 1 not in numbers:
        return 1
    return min((number + 1 for number in numbers if number + 1 not in numbers and number + 2 in numbers), default=None)
