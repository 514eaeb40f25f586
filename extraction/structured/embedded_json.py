"""Extracts store lists from site-specific JSON and GeoJSON: in scripts, in attributes, or served as the page."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml import etree

from ..page import Page
from .items import MAX_ITEM_DEPTH, SchemaItem
from .json_ld import is_json_ld
from .lenient_json import format_scalar, parse_json_values
from .nuxt import expand_script_source
from .prefilter import find_address_key_offsets
from .vocabulary import find_property, is_event_key, is_group_key, is_private_key

MAX_STORE_CHARACTERS = 20_000
_MAX_GROUP_DEPTH = 3
_MAX_VALUE_DEPTH = 4
_LOOKBEHIND_CHARACTERS = 60

_SCALAR_PROPERTIES = frozenset({"streetAddress", "postalCode", "email"})  # objects here are form rules
_PHONE_DIGITS = re.compile(r"\d(?:\W{0,3}\d){5}")
_FAX_TYPE = re.compile(r"(?i)\D*fax\D*")
_FAX_PREFIX = re.compile(r"(?i)(?:tele)?fax")
_NON_PHONE_KEY = re.compile(r"(?i:fax|pattern|mask|placeholder|example|created|updated)|(?:^|_)id$|Id$")
_BRACE = re.compile(r"[{}]")
_KEY_BEFORE = re.compile(r"""\b(\w++)\\?["']?\s*+[:=]\s*+\[?\s*+$""")
_ESCAPED_JSON = re.compile(r'\{(?:\s|\\n)*+\\"')
_MARKER_SUBSTRINGS = ('dress="', "dress='", "data-street=")
_MARKER_ELEMENTS = etree.XPath("(//@data-address | //@data-street | //@address)/..")
_JSON_ATTRIBUTES = etree.XPath("//@*[contains(., '{')]", smart_strings=False)


class _Property(NamedTuple):
    depth: int
    """The number of group objects between the store object and the property."""
    rank: int
    name: str
    value: Any


def extract_embedded_items(page: Page, *, include_attributes: bool = True) -> list[SchemaItem]:
    """Return an item for each object that has an address key. Only these objects are parsed.

    `include_attributes=False` reads only scripts, which is much faster.
    """
    if page.is_json:
        objects = _find_address_objects([page.html], is_json=True)
    else:
        objects = _find_address_objects(_get_script_sources(page))
        if include_attributes:
            objects += _find_address_objects(_JSON_ATTRIBUTES(page.root))
            objects += _iter_marker_attributes(page)
    return [_convert_object(data) for data in objects]


def _find_address_objects(texts: list[str], *, is_json: bool = False) -> list[dict[str, Any]]:
    objects: list[dict[str, Any]] = []
    for text in texts:
        if key_offsets := find_address_key_offsets(text, is_json=is_json):
            for source in _iter_enclosing_objects(text, key_offsets):
                objects.extend(data for data in _parse_object(source) if isinstance(data, dict))
    return objects


def _iter_marker_attributes(page: Page) -> Iterator[dict[str, Any]]:
    """Yield the attributes of each map marker: `<div data-address="…">`, or `<marker address="…">` in XML."""
    if not any(map(page.contains, _MARKER_SUBSTRINGS)):
        return
    for element in dict.fromkeys(_MARKER_ELEMENTS(page.root)):
        prefix = "data-" if element.get("address") is None else ""
        if element.tag not in ("input", "form"):
            yield {name.removeprefix("data-"): value for name, value in element.items() if name.startswith(prefix)}


def _get_script_sources(page: Page) -> list[str]:
    return [expand_script_source(script) for script in page.root.iter("script") if not is_json_ld(script)]


def _iter_enclosing_objects(text: str, key_offsets: list[int]) -> Iterator[str]:
    """Yield the source of the object around each of `key_offsets`, or of its parent for a group such as `address`."""
    pending_offsets = key_offsets[::-1]
    open_starts: list[int] = []
    groups_by_start: dict[int, slice | None] = {}  # the open objects to yield, with the group that has the key
    for brace in _BRACE.finditer(text):
        while pending_offsets and pending_offsets[-1] < brace.start():
            pending_offsets.pop()
            if 0 < len(open_starts) < MAX_ITEM_DEPTH:
                groups_by_start[open_starts[-1]] = None
        if not pending_offsets and not groups_by_start:
            return
        if brace[0] == "{":
            open_starts.append(brace.start())
        elif open_starts and (start := open_starts.pop()) in groups_by_start:
            group, is_small = groups_by_start.pop(start), brace.end() - start <= MAX_STORE_CHARACTERS
            if open_starts and is_small and _is_group_object(text, start):
                groups_by_start[open_starts[-1]] = slice(start, brace.end())
            elif not any(is_private_key(_find_preceding_key(text, offset)) for offset in (start, *open_starts[-1:])):
                yield text[group] if group and not is_small else text[start : brace.end()]


def _find_preceding_key(text: str, start: int) -> str:
    match = _KEY_BEFORE.search(text, max(0, start - _LOOKBEHIND_CHARACTERS), start)
    return match[1] if match else ""


def _is_group_object(text: str, start: int) -> bool:
    """Return whether the object at `start` is the value of a group key. An array element is a store of its own."""
    is_array_element = text[max(0, start - _LOOKBEHIND_CHARACTERS) : start].rstrip().endswith("[")
    return not is_array_element and is_group_key(_find_preceding_key(text, start))


def _parse_object(source: str) -> list[Any]:
    """`source` may have escaped quotes, since frameworks often embed JSON in a string literal."""
    if _ESCAPED_JSON.match(source):
        source = "".join(map(format_scalar, parse_json_values(f'"{source}"')))
    return parse_json_values(source)


def _convert_object(data: dict[str, Any]) -> SchemaItem:
    item = SchemaItem([format_scalar(data["@type"])] if "@type" in data else [])
    properties = list(_iter_properties(data, 0))
    for _, _, name, value in sorted(properties, key=lambda entry: (entry.depth, entry.rank)):
        if not item.get_values(name) or name == "category":
            item.add_value(name, _format_value(value))
    if any(map(is_event_key, data)):  # the top-level name is the event's title; only a group can name the venue
        venue_names = (entry.value for entry in properties if entry.name == "name" and entry.depth)
        item.properties["name"] = [_format_value(name) for name in venue_names]
    return item


def _iter_properties(data: dict[str, Any], depth: int) -> Iterator[_Property]:
    """Yield the schema.org properties of `data` and of its group objects."""
    if data.get("type") == "Point" and isinstance(point := data.get("coordinates"), list) and len(point) > 1:
        yield _Property(depth, 0, "longitude", point[0])  # RFC 7946, section 3.1.1
        yield _Property(depth, 0, "latitude", point[1])
    for key, value in data.items():
        is_object = isinstance(value, dict)
        if is_object and is_group_key(key) and depth < _MAX_GROUP_DEPTH:
            yield from _iter_properties(value, depth + 1)
        elif (mapping := find_property(key)) is None:
            continue
        elif mapping.property_name == "telephone":
            yield _Property(depth, mapping.rank, "telephone", next(_iter_phone_values(value, 0), ""))
        elif not (is_object and mapping.property_name in _SCALAR_PROPERTIES):
            yield _Property(depth, mapping.rank, mapping.property_name, value)


def _iter_phone_values(value: Any, depth: int) -> Iterator[str]:
    """Yield the numbers in a string, a list or an object such as `{"type": "main", "number": "…"}`, except faxes."""
    if depth > _MAX_VALUE_DEPTH:
        return
    if isinstance(value, list):
        for element in value:
            yield from _iter_phone_values(element, depth + 1)
    elif isinstance(value, dict):
        if not any(isinstance(entry, str) and _FAX_TYPE.fullmatch(entry) for entry in value.values()):
            entries = [entry for key, entry in value.items() if not _NON_PHONE_KEY.search(key)]
            yield from _iter_phone_values(entries, depth)
    elif _PHONE_DIGITS.search(text := format_scalar(value)) and not (depth and _FAX_PREFIX.match(text)):
        yield text


def _format_value(value: Any, depth: int = 0) -> str:
    """Convert `value` to text. A list gives one line per element; an object its hours, its name, or its entries."""
    if depth > _MAX_VALUE_DEPTH or not isinstance(value, list | dict):
        return format_scalar(value)
    if isinstance(value, list):
        return "\n".join(_format_value(element, depth + 1) for element in value)
    properties = {
        mapping.property_name: format_scalar(entry) for key, entry in value.items() if (mapping := find_property(key))
    }
    if "opens" in properties and "closes" in properties:
        times = f"{properties['opens']}-{properties['closes']}" if properties["opens"] else "closed"
        return f"{properties.get('dayOfWeek', '')} {times}"
    name = next((value[key] for key in ("name", "rendered", "value", "text") if key in value), None)
    return format_scalar(name) or "\n".join(f"{key}: {_format_value(entry, depth + 1)}" for key, entry in value.items())
