"""Extracts microdata and RDFa Lite items. The two syntaxes differ only in their attribute names."""

from collections.abc import Iterator
from dataclasses import dataclass

from lxml import etree

from ..page.parser import Element
from ..page.text import get_visible_text
from .items import SchemaItem, get_local_name

_VALUE_ATTRIBUTES = {"link": "href", "img": "src", "time": "datetime", "data": "value", "abbr": "title"}
_LINK_PROPERTIES = frozenset({"url", "sameas", "hasmap", "image", "dayofweek"})


@dataclass(frozen=True)
class _Syntax:
    select_elements: etree.XPath
    """Goes through the attribute axis, which libxml2 evaluates several times as fast as an element predicate."""
    scope_attribute: str
    type_attribute: str
    property_attribute: str


_MICRODATA = _Syntax(etree.XPath("//@itemprop/.. | //@itemscope/.."), "itemscope", "itemtype", "itemprop")
_RDFA = _Syntax(etree.XPath("//@property/.. | //@typeof/.."), "typeof", "typeof", "property")


def extract_microdata_items(root: Element) -> list[SchemaItem]:
    return _extract_items(root, _MICRODATA)


def extract_rdfa_items(root: Element) -> list[SchemaItem]:
    return _extract_items(root, _RDFA)


def _extract_items(root: Element, syntax: _Syntax) -> list[SchemaItem]:
    """Return all items below `root`, in document order."""
    elements: list[Element] = syntax.select_elements(root)
    items = {element: _create_item(element, syntax) for element in elements if _is_item_scope(element, syntax)}
    items_by_itemref = {name: item for element, item in items.items() for name in element.get("itemref", "").split()}
    for element in elements:
        for name in element.get(syntax.property_attribute, "").split():
            if owner := next(_iter_owner_items(element, items, items_by_itemref), None):
                owner.add_value(name, items.get(element) or _extract_property_value(element, name))
    return list(items.values())


def _is_item_scope(element: Element, syntax: _Syntax) -> bool:
    return element.get(syntax.scope_attribute) is not None or element.get(syntax.type_attribute) is not None


def _create_item(element: Element, syntax: _Syntax) -> SchemaItem:
    return SchemaItem([get_local_name(term) for term in element.get(syntax.type_attribute, "").split()])


def _iter_owner_items(
    element: Element, items: dict[Element, SchemaItem], items_by_itemref: dict[str, SchemaItem]
) -> Iterator[SchemaItem]:
    """Yield the items that can own the property `element`, nearest first."""
    node: Element | None = element
    while node is not None:
        if node is not element and node in items:
            yield items[node]
        if referring_item := items_by_itemref.get(node.get("id", "")):
            yield referring_item
        node = node.getparent()


def _extract_property_value(element: Element, name: str) -> str:
    """`href` is preferred only if `name` is a URL property, since sites also mark up names and phones as links."""
    attribute = "href" if get_local_name(name).lower() in _LINK_PROPERTIES else _VALUE_ATTRIBUTES.get(str(element.tag))
    return (
        element.get("content")
        or element.get(attribute or "content")
        or get_element_text(element)
        or element.get("href", "")
    )


def get_element_text(element: Element) -> str:
    return get_visible_text(element) if len(element) else " ".join((element.text or "").split())
