"""Extracts the places that the structured data of a page describes."""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from ...knowledge.geo import Point
from ...knowledge.position_check import contradicts_address
from ..dedup.clustering import deduplicate_records
from ..dedup.matcher import MatchLevel
from ..page import Page
from ..records import Place, Record
from .address import clean_value, extract_address, is_field_label
from .array_rows import extract_array_row_items, has_array_rows
from .embedded_json import extract_embedded_items
from .h_card import extract_h_card_items
from .items import SchemaItem, get_local_name
from .opening_hours import extract_opening_hours
from .prefilter import find_address_key_offsets, find_address_markers
from .syntaxes import schema_items

MAX_CONTEXT_CHARACTERS = 400

_ADDRESS_PROPERTIES = ("address", "legalAddress")
_NON_PLACE_TYPE = re.compile(r"Event$|Festival|Posting$|Article$|Page$|^(?:Product|Offer|Review|Recipe|PostalAddress)$")
_GENERIC_TYPES = frozenset(
    {"Thing", "Place", "Organization", "LocalBusiness", "PostalAddress", "Corporation", "WPFooter"}
)
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
_DOMAIN = re.compile(r"[\w-]+\.[a-z]{2,4}")
_PHONE = re.compile(r"[+(\d][\d ()./+–-]{4,}(?:\d|(?<=-)[A-Z][A-Z-]{3,})")
_FAX_LABEL = re.compile(r"(?i)(?:tele)?fax\W*[+(\d]|[^a-z]+\(fax\)")
_SAMPLE_NUMBER_ENDINGS = ("1234567890", "0123456789", "00000000")
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")


def has_structured_places(page: Page) -> bool:
    """Return whether the source of `page` may contain structured places. The page is not parsed."""
    if page.is_json:
        has_markers = bool(find_address_key_offsets(page.html, is_json=True))
    else:
        has_markers = any(find_address_markers(page))
    return has_markers or has_array_rows(page.html)


def structured_places(page: Page) -> list[Record]:
    """Return the places in the structured data of `page`. A place that several syntaxes describe is returned once."""
    items = _extract_items(page)
    nested_addresses = {
        address
        for item in items
        if "PostalAddress" not in item.types
        for address in item.get_items(*_ADDRESS_PROPERTIES)
    }
    records = [record for item in items if item not in nested_addresses for record in _iter_records(item, page)]
    return deduplicate_records(records, MatchLevel.CERTAIN)


def _extract_items(page: Page) -> list[SchemaItem]:
    if page.is_json:
        items = schema_items(page) or extract_embedded_items(page)
        return items or list(extract_array_row_items(page.html, requires_coordinates=False))
    markers, items = find_address_markers(page), []
    if any(markers):
        items += schema_items(page, include_markup=markers.in_markup)
    if markers.in_markup and page.contains("street-address"):
        items += extract_h_card_items(page.root)
    if markers.in_keys:
        items += extract_embedded_items(page, include_attributes=markers.in_attributes)
    items += extract_array_row_items(page.html, requires_coordinates=True)
    return items


def _iter_records(item: SchemaItem, page: Page) -> Iterator[Record]:
    addresses = list(_iter_addresses(item))
    for address, address_item in addresses:
        # With several addresses, it is unknown which one the item's phone, hours and coordinates belong to.
        detail_items = [address_item, item] if len(addresses) == 1 else [address_item]
        place = _add_details(address, detail_items, page)
        place = replace(place, name=_extract_name(item, place))
        if _is_locatable(place):
            yield Record(place, context=_build_context(item))


def _iter_addresses(item: SchemaItem) -> Iterator[tuple[Place, SchemaItem]]:
    """Yield each address of `item`, with the item that has its properties."""
    for name in _ADDRESS_PROPERTIES:
        for value in item.get_values(name):
            address_item, line = (value, value.get_text("name")) if isinstance(value, SchemaItem) else (item, value)
            if address := extract_address(address_item, line, _extract_first(_extract_point, [address_item, item])):
                yield replace(address, role="registered_office" if name == "legalAddress" else None), address_item
    has_address_parts = item.get_values("streetAddress", "street-address", "postalCode", "latitude")
    if (
        has_address_parts
        and not item.get_values("address")
        and (address := extract_address(item, point=_extract_point(item)))
    ):
        yield address, item


def _add_details(address: Place, items: list[SchemaItem], page: Page) -> Place:
    contact_items = items + [contact for item in items for contact in item.get_items("contactPoint")]
    point = _extract_first(_extract_point, items)
    if point and contradicts_address(point, address.city, address.country):
        point = None
    return replace(
        address,
        phone=_extract_first(_extract_phone, contact_items),
        email=_extract_first(_extract_email, contact_items),
        website=_extract_first(lambda item: _extract_website(item, page), items),
        opening_hours=_extract_first(extract_opening_hours, items),
        lat=point.lat if point else None,
        lon=point.lon if point else None,
        precision="house" if point else None,
        method="structured",
        url=page.url,
    )


def _extract_first[T](extract_value: Callable[[SchemaItem], T | None], items: list[SchemaItem]) -> T | None:
    for item in items:
        if value := extract_value(item):
            return value
    return None


def _is_locatable(place: Place) -> bool:
    has_coordinates = place.lat is not None
    if street := place.street or place.po_box:
        has_number = any(map(str.isdigit, street))
        return bool(place.postcode or has_coordinates or (place.city and (has_number or place.phone)))
    return bool(place.name and has_coordinates and (place.postcode or place.phone or place.opening_hours))


def _get_clean_text(item: SchemaItem, *names: str) -> str:
    return clean_value(item.get_text(*names)) or ""


def _extract_name(item: SchemaItem, place: Place) -> str | None:
    """Return the name of `item` without the address of `place`, which some sites append to it."""
    if any(map(_NON_PLACE_TYPE.search, item.types)):
        return None
    name = item.get_text("name", "legalName", "alternateName") or ""
    if place.street and "," in name:
        name = name.partition(place.street)[0].rstrip(" ,-–|")
    if name in (place.city, place.street) or is_field_label(name):
        return None
    return name if _DOMAIN.fullmatch(name) else clean_value(name)


def _extract_phone(item: SchemaItem) -> str | None:
    """Return the phone number of `item` without the label that the marked-up element often includes."""
    for value in item.get_texts("telephone", "tel"):
        match = _PHONE.search(clean_value(value.replace("\n", " ")) or "")
        if match is None or _FAX_LABEL.match(value):
            continue
        digits = "".join(re.findall(r"\d", match[0]))
        if 6 <= len(digits) <= 30 and len(set(digits)) > 2 and not digits.endswith(_SAMPLE_NUMBER_ENDINGS):
            return match[0]
    return None


def _extract_email(item: SchemaItem) -> str | None:
    match = _EMAIL.search(_get_clean_text(item, "email"))
    return match[0] if match else None


def _extract_website(item: SchemaItem, page: Page) -> str | None:
    url = item.get_text("url") or ""
    if url.startswith("/") and page.url and not page.is_json:
        url = page.resolve_url(url)
    elif url.startswith("www."):
        url = f"https://{url}"
    return url if re.fullmatch(r"https?://[^\s{}]+", url) else None


def _extract_point(item: SchemaItem) -> Point | None:
    """Return the position of `item`. A pair of whole degrees, such as (0, 0), is a default value and is ignored."""
    geo_item = next(iter(item.get_items("geo")), item)
    try:
        lat, lon = (float(_get_clean_text(geo_item, name).replace(",", ".")) for name in ("latitude", "longitude"))
    except ValueError:
        return None
    is_default = lat.is_integer() and lon.is_integer()
    return Point(lat, lon) if abs(lat) <= 90 and abs(lon) <= 180 and not is_default else None


def _build_context(item: SchemaItem) -> str:
    types = [*item.types, *map(get_local_name, item.get_texts("additionalType"))]
    type_phrases = [_CAMEL_CASE_BOUNDARY.sub(" ", name) for name in types if name not in _GENERIC_TYPES]
    phrases = dict.fromkeys(type_phrases + item.get_texts("category", "servesCuisine", "keywords", "description"))
    return " ".join(" ".join(phrases).split())[:MAX_CONTEXT_CHARACTERS]
