"""HTML to an lxml tree that holds all of the page's text."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from lxml import etree

from ...config import limits
from ...config.errors import PageError

Element = etree._Element

_MAX_TREE_DEPTH = 250  # libxml2 stops building at 256; staying below it also keeps recursion over a tree safe
_REOPEN_DEPTH = 200
_BODY_START_TAGS = ("header", "nav", "main", "section", "article", "aside", "footer", "figure", "details", "label")
INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def parse_html(html: str | bytes) -> Element:
    """The root element, without comments. Any text parses; an empty page gives an empty root. Bytes are UTF-8."""
    data = html.encode(errors="replace") if isinstance(html, str) else html
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False)
    root: Element | None = etree.fromstring(data, parser)
    if root is None:
        return etree.Element("html")
    if parser.error_log.filter_from_fatals():
        builder: Any = _DepthLimitedBuilder()
        shallow: Element = etree.fromstring(data, etree.HTMLParser(encoding="utf-8", huge_tree=True, target=builder))
        return _move_content_to_body(shallow)
    root.extend(list(root.itersiblings()))  # what follows </html>, which browsers show
    return _move_content_to_body(root)


def _move_content_to_body(root: Element) -> Element:
    """Where `<body>` is left out, libxml2 keeps `<header>`, `<main>` and the like in the head, and browsers do not."""
    head = next(root.iterchildren("head"), None)
    first = None if head is None else next(head.iterchildren(*_BODY_START_TAGS), None)
    if head is not None and first is not None:
        body = root.find("body")
        if body is None:
            body = etree.SubElement(root, "body")
        moved = [first, *first.itersiblings()]
        moved[-1].tail, body.text = (moved[-1].tail or "") + (body.text or ""), None
        body[:0] = moved
    return root


class _DepthLimitedBuilder:
    """A parser target for pages that are too deep for libxml2's own builder, mostly through unclosed tags.

    At the depth limit it closes the innermost elements, so later rows keep their own inner structure.
    """

    def __init__(self) -> None:
        self._builder: Any = etree.TreeBuilder()
        self._builder.start("html", {})
        self._depth = 0
        self._open_elements: list[tuple[int, str]] = []  # the depth in the source, and the tag

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.MAX_PAGE_DEPTH:
            raise PageError(f"the page nests tags deeper than the limit of {limits.MAX_PAGE_DEPTH:,}")
        if len(self._open_elements) >= _MAX_TREE_DEPTH:
            self._close_to_depth(_REOPEN_DEPTH)
        if tag == "html":
            return
        with suppress(ValueError):  # a name that XML forbids: the element's content is kept
            element = self._builder.start(tag, {})
            self._open_elements.append((self._depth, tag))
            for name, value in attributes.items():
                with suppress(ValueError):
                    element.set(name, value)

    def end(self, tag: str) -> None:
        if self._open_elements and self._open_elements[-1][0] == self._depth:
            self._close_to_depth(len(self._open_elements) - 1)
        self._depth -= 1

    def data(self, text: str) -> None:
        self._builder.data(INVALID_XML_CHARACTER.sub(" ", text))

    def close(self) -> Element:
        self._close_to_depth(0)
        self._builder.end("html")
        root: Element = self._builder.close()
        return root

    def _close_to_depth(self, depth: int) -> None:
        while len(self._open_elements) > depth:
            self._builder.end(self._open_elements.pop()[1])
