"""Slots that are pinned to a CSS or XPath selector, written as in Scrapy and relative to the record."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from lxml import etree

from ....config.errors import UsageError
from ...page.tokens import clean_text, strip_whitespace
from ..slot_types import join_cents
from .tdom import Region, Span, get_marked_content

_XPATH = re.compile(r"\(*(\.\.?/|\.\.?$|/|@|[a-z-]+\(|(ancestor|descendant|following|preceding|self|parent)[a-z-]*::)")
_PSEUDO_ELEMENT = re.compile(r"(.*?)(?:::(text)|::attr\(\s*([\w:-]+)\s*\))?", re.S)


@lru_cache(maxsize=256)
def compile_selector(selector: str) -> etree.XPath:
    """Compile `selector` as CSS, or else as XPath. Raise UsageError if it is neither."""
    from cssselect import SelectorError  # keeps cssselect out of `import mia`

    for to_xpath in (str,) if _XPATH.match(selector.strip()) else (_css_to_xpath, str):
        try:
            compiled = etree.XPath(re.sub(r"^(\(*)//", r"\1.//", to_xpath(selector).strip()), regexp=False)
            compiled(etree.Element("html"))  # unknown functions and variables only fail on evaluation
        except SelectorError, etree.XPathError, ValueError:
            continue
        return compiled
    raise UsageError(f"{selector!r} is neither a CSS selector nor an XPath expression")


def _css_to_xpath(selector: str) -> str:
    from cssselect import HTMLTranslator

    css, text, attribute = _PSEUDO_ELEMENT.fullmatch(selector.strip()).groups()  # type: ignore[union-attr]
    path = HTMLTranslator().css_to_xpath(css + "*" if not css or css.endswith(" ") else css)
    if text:
        return f"({path})/text()"
    return f"({path})/@{attribute}" if attribute else path


def select_spans(selector: str, region: Region, decimal_separator: str) -> Iterator[Span]:
    """Yield a span for each non-blank result of `selector` on the elements of `region`."""
    for element in region.elements:
        try:
            result: Any = compile_selector(selector)(element)
        except etree.XPathError as error:
            raise UsageError(f"the selector {selector!r} fails: {error}") from error
        for item in result if isinstance(result, list) else [result]:
            content, owner = _get_content_and_owner(item)
            if text := clean_text(join_cents(content, decimal_separator) if decimal_separator else content):
                is_tail = owner is not None and getattr(item, "is_tail", False)
                start = len(strip_whitespace(get_marked_content(owner))) if is_tail else 0
                end = start + len(strip_whitespace(content))
                yield Span(element if owner is None else owner, start, end, text, getattr(item, "attrname", None))


def _get_content_and_owner(item: Any) -> tuple[str, Any]:
    """Return the content of an XPath result, and its element if it has one."""
    if isinstance(item, etree._Element):
        return get_marked_content(item), item
    if isinstance(item, float):
        return f"{item:g}", None
    return str(item), item.getparent() if hasattr(item, "getparent") else None
