"""How pages number their continuation, in link texts and in URLs."""

import re

from .parser import Element

PAGE_PARAMETERS = ("page", "p", "paged", "pagenumber", "page_number", "seite", "pagina", "pg")
OFFSET_PARAMETERS = ("offset", "start", "skip", "from")
PAGE_SIZE_PARAMETERS = ("limit", "per_page", "perpage", "pagesize", "page_size", "size", "rows", "count", "per")

_PAGE_NUMBER_TEXT = re.compile(r"(?i)(?:(?:page|seite) )?(\d{1,4})")
_PAGE_NUMBER_IN_URL = re.compile(r"(?i)(?:(?:page|paged|seite|pagina|offset|\bstart|\bpg)[=/_-]?\d{1,4}|[?&]p=\d\d?)\b")


def parse_page_number(link_text: str) -> int | None:
    """The number in a pager's link text such as "3" or "Page 3"."""
    match = _PAGE_NUMBER_TEXT.fullmatch(link_text)
    return int(match[1]) if match else None


def has_page_number(url: str) -> bool:
    return _PAGE_NUMBER_IN_URL.search(url) is not None


def is_paginated(root: Element, url: str | None) -> bool:
    """Whether the page's own `url` or one of its links shows that its list continues on other pages."""
    if has_page_number(url or "") or root.find(".//a[@rel='next']") is not None:
        return True
    return any(has_page_number(link.get("href", "")) for link in root.iter("a", "link"))
