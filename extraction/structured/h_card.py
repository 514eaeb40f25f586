"""Extracts the microformats h-card and hCard as schema.org items."""

from collections.abc import Iterator

from lxml import etree

from ..page.elements import get_classes
from ..page.parser import Element
from .items import SchemaItem
from .microdata import get_element_text

_CARD_CLASSES = frozenset({"vcard", "h-card"})
_ADDRESS_CLASSES = frozenset({"adr", "h-adr", "p-adr"})
_VALUE_CLASSES = frozenset({"value", "value-title"})
_PROPERTIES = {
    "org": "name",
    "organization-name": "name",
    "fn": "alternateName",
    "p-name": "alternateName",
    "street-address": "streetAddress",
    "extended-address": "extendedAddress",
    "post-office-box": "postOfficeBoxNumber",
    "locality": "addressLocality",
    "region": "addressRegion",
    "postal-code": "postalCode",
    "country-name": "addressCountry",
    "tel": "telephone",
    "note": "description",
} | {name: name for name in ("email", "url", "latitude", "longitude", "category")}

_STREET_ELEMENTS = etree.XPath("//@class[contains(., 'street-address')]/..")


def extract_h_card_items(root: Element) -> list[SchemaItem]:
    """Return the cards below `root` that have a street, and the addresses outside any card."""
    streets: list[Element] = _STREET_ELEMENTS(root)
    card_roots = dict.fromkeys(map(_find_card_root, streets))
    return [_create_item(card_root) for card_root in card_roots if card_root is not None]


def _find_card_root(street: Element) -> Element | None:
    for root_classes in (_CARD_CLASSES, _ADDRESS_CLASSES):
        for ancestor in street.iterancestors():
            if root_classes.intersection(get_classes(ancestor)):
                return ancestor
    return None


def _create_item(element: Element) -> SchemaItem:
    item = SchemaItem()
    for name, value in _iter_properties(element):
        item.add_value(name, value)
    return item


def _iter_properties(parent: Element) -> Iterator[tuple[str, SchemaItem | str]]:
    for element in parent:
        classes = get_classes(element)
        for class_name in classes:
            unprefixed_name = class_name[2:] if class_name.startswith(("p-", "u-")) else class_name
            if name := _PROPERTIES.get(class_name) or _PROPERTIES.get(unprefixed_name):
                yield name, _extract_property_value(element, name)
        if _ADDRESS_CLASSES.intersection(classes):
            yield "address", _create_item(element)
        elif _CARD_CLASSES.isdisjoint(classes):
            yield from _iter_properties(element)


def _extract_property_value(element: Element, name: str) -> str:
    """Supports the value class pattern: `<span class="tel"><span class="type">Fax</span> <span class="value">…`."""
    if name in ("url", "email") and element.get("href"):
        return element.get("href", "")
    if name == "telephone" and "fax" in get_element_text(element).lower():
        return ""
    value_element = next((child for child in element if _VALUE_CLASSES.intersection(get_classes(child))), element)
    is_in_title = value_element.tag == "abbr" or "value-title" in get_classes(value_element)
    if is_in_title and (title := value_element.get("title")):
        return title
    return value_element.get("value") or get_element_text(value_element)
