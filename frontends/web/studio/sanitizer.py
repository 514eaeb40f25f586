"""Sanitise an untrusted page so that it runs no script and loads no resource.

There are three independent defences against scripts: the output has only allowlisted tags and attributes, it is
served under `SANDBOX_CSP`, and the studio shows it in a sandboxed frame.
"""

import re
from collections.abc import Iterator
from html import escape

from ....extraction.page import Page
from ....extraction.page.elements import BLOCK_TAGS, NON_RENDERED_TAGS, compute_document_order, is_hidden
from ....extraction.page.parser import Element

SANDBOX_CSP = (
    "sandbox allow-same-origin; default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'self'"
)

_INLINE_TAGS = frozenset(
    "a abbr b bdi cite code del em font i img ins kbd label mark q s small span strong sub sup time u".split()  # noqa: SIM905
)
_INTERACTIVE_BLOCK_TAGS = frozenset({"body", "button", "dialog", "form", "option", "select"})
_VOID_TAGS = frozenset({"br", "hr", "img"})
_STRUCTURAL_ATTRIBUTES = frozenset({"alt", "class", "colspan", "dir", "itemprop", "lang", "rowspan", "start"})
_STYLE_ATTRIBUTES = frozenset(
    {"align", "bgcolor", "border", "cellpadding", "color", "hidden", "id", "style", "valign", "width"}
)
_LINK_ATTRIBUTE_BY_TAG = {"a": "href", "img": "src"}
_STYLE_END = re.compile("</style", re.IGNORECASE)
_DEFAULT_STYLE = (
    "html{background:#fff;color:#1b1b1b;font:15px/1.45 sans-serif}body{margin:1rem}"
    "td,th{padding:.15em .5em}img{min-width:1.5em;min-height:1.5em;max-width:12em;background:#eee}"
)


def index_elements(page: Page) -> dict[Element, int]:
    """Map each element to its `data-node` index, by which the studio's script refers to it."""
    return compute_document_order(page.root)


def sanitize_html(page: Page, styled: bool = True) -> str:
    """Return safe HTML for `page`. `styled=False` omits its styles, which may hide text that scripts would reveal."""
    styles = [_DEFAULT_STYLE, *(style.text or "" for style in page.root.iter("style") if styled)]
    head = "".join(f"<style>{_STYLE_END.sub('', style)}</style>" for style in styles)
    allowed_attributes = _STRUCTURAL_ATTRIBUTES | _STYLE_ATTRIBUTES if styled else _STRUCTURAL_ATTRIBUTES
    body = "".join(_serialize_element(page.root, page, index_elements(page), allowed_attributes))
    return f'<!doctype html><meta charset="utf-8"><title>The page</title>{head}<body>{body}'


def _serialize_element(
    element: Element, page: Page, element_indexes: dict[Element, int], allowed_attributes: frozenset[str]
) -> Iterator[str]:
    tag = _get_safe_tag(str(element.tag))
    attributes = {name: value for name, value in element.items() if name in allowed_attributes} | _get_link_attributes(
        element, page
    )
    if "hidden" in allowed_attributes and not len(element) and is_hidden(element):
        attributes["hidden"] = ""  # the class that hides it is usually defined in a linked style sheet
    attribute_text = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
    yield f'<{tag} data-node="{element_indexes[element]}"{attribute_text}{" open" if tag == "details" else ""}>'
    yield escape(element.text or "")
    for child in element:
        if child.tag not in NON_RENDERED_TAGS:
            yield "".join(_serialize_element(child, page, element_indexes, allowed_attributes))
        yield escape(child.tail or "")
    if tag not in _VOID_TAGS:
        yield f"</{tag}>"


def _get_safe_tag(tag: str) -> str:
    if tag in _INTERACTIVE_BLOCK_TAGS or tag == "html":
        return "div"
    return tag if tag in BLOCK_TAGS or tag in _INLINE_TAGS else "span"


def _get_link_attributes(element: Element, page: Page) -> dict[str, str]:
    """Move a link's target to `data-link`, where it can be selected as a value but is never followed."""
    target = element.get(_LINK_ATTRIBUTE_BY_TAG.get(str(element.tag), "href"))
    if element.tag not in _LINK_ATTRIBUTE_BY_TAG or not target:
        return {}
    return {"data-link": page.resolve_url(target)} | ({"href": "#"} if element.tag == "a" else {})
