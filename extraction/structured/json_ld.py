"""Extracts JSON-LD items. All terms are interpreted as schema.org terms; no context is fetched."""

import re
from collections.abc import Iterator
from html import unescape
from typing import Any

from ..page import Page
from ..page.parser import Element
from .items import MAX_ITEM_DEPTH, SchemaItem, get_local_name
from .lenient_json import format_scalar, parse_templated_json

_COMMENT_DELIMITERS = re.compile(r"<!\[CDATA\[|\]\]>|<!--|-->")


def extract_json_ld_items(page: Page) -> list[SchemaItem]:
    """Return the top-level nodes. Nodes with the same `@id` become one item, across all scripts of `page`."""
    graph = _Graph()
    blocks = map(parse_templated_json, _get_json_ld_blocks(page))
    values = (value for block in blocks for value in graph.iter_values(block, 0))
    return [value for value in values if isinstance(value, SchemaItem)]


def is_json_ld(script: Element) -> bool:
    return "ld+json" in script.get("type", "").lower()


def _get_json_ld_blocks(page: Page) -> list[str]:
    if page.is_json:
        return [page.html] if '"@context"' in page.html else []
    blocks = (
        _COMMENT_DELIMITERS.sub("", script.text or "") for script in page.root.iter("script") if is_json_ld(script)
    )
    return [block if '"' in block else unescape(block) for block in blocks]


class _Graph:
    def __init__(self) -> None:
        self._items_by_id: dict[str, SchemaItem] = {}

    def iter_values(self, data: Any, depth: int) -> Iterator[SchemaItem | str]:
        if depth > MAX_ITEM_DEPTH:
            return
        if isinstance(data, list):
            for element in data:
                yield from self.iter_values(element, depth + 1)
        elif not isinstance(data, dict):
            yield format_scalar(data)
        elif container_keys := [key for key in ("@value", "@list", "@set") if key in data]:
            yield from self.iter_values(data[container_keys[0]], depth + 1)
        else:
            yield self._convert_node(data, depth)

    def _convert_node(self, data: dict[str, Any], depth: int) -> SchemaItem:
        item = self._get_or_create_item(data)
        for key, content in data.items():
            if key == "@context":
                continue
            for value in self.iter_values(content, depth + 1):
                if key in ("@type", "type") and isinstance(value, str):
                    item.types.append(get_local_name(value))
                else:
                    item.add_value(key, value)
        return item

    def _get_or_create_item(self, data: dict[str, Any]) -> SchemaItem:
        """Templates give every branch the same `@id`, so a node with a second address becomes a separate item."""
        identifier = format_scalar(data.get("@id"))
        if not identifier:
            return SchemaItem()
        item = self._items_by_id.setdefault(identifier, SchemaItem())
        has_second_address = any(key in data and item.get_values(key) for key in ("address", "streetAddress"))
        return SchemaItem() if has_second_address else item
