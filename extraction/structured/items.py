"""The common data model of all syntaxes: items with schema.org types and properties."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from html import unescape

MAX_ITEM_DEPTH = 100

_LINE_BREAK = re.compile(r"<(?:br|/p|/div|/li|/tr)\b[^<>]*>", re.IGNORECASE)
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\ud800-\udfff]")  # a lone surrogate cannot be stored
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


@dataclass(eq=False)
class SchemaItem:
    """Property names are case-insensitive. References between items may form cycles."""

    types: list[str] = field(default_factory=list)
    properties: dict[str, list[SchemaItem | str]] = field(default_factory=dict)

    def add_value(self, name: str, value: SchemaItem | str) -> None:
        """Append `value` to the property `name`. Markup is stripped from a string, and an empty string is ignored."""
        if isinstance(value, str):
            value = strip_markup(value)
        if value:
            self.properties.setdefault(get_local_name(name).lower(), []).append(value)

    def get_values(self, *names: str) -> list[SchemaItem | str]:
        return [value for name in names for value in self.properties.get(name.lower(), ())]

    def get_items(self, *names: str) -> list[SchemaItem]:
        return [value for value in self.get_values(*names) if isinstance(value, SchemaItem)]

    def get_texts(self, *names: str) -> list[str]:
        """Return the string values of `names`. A nested item, such as a Country, contributes its first name."""
        values: list[SchemaItem | str] = []
        for value in self.get_values(*names):
            if isinstance(value, SchemaItem):
                values.extend(value.get_values("name")[:1])
            else:
                values.append(value)
        return [value for value in values if isinstance(value, str)]

    def get_text(self, *names: str) -> str | None:
        """Return the first of `get_texts(*names)`, joined into one line."""
        texts = self.get_texts(*names)
        return texts[0].replace("\n", " ") if texts else None


def get_local_name(term: str) -> str:
    """Return `Pharmacy` for the `term` `https://schema.org/Pharmacy` or `schema:Pharmacy`."""
    return term.rstrip("/").rpartition("/")[2].rpartition("#")[2].rpartition(":")[2].strip()


def walk_items(items: Iterable[SchemaItem]) -> Iterator[SchemaItem]:
    """Yield `items` and all items nested in them, in pre-order and each once."""
    visited: set[SchemaItem] = set()
    stack = list(items)[::-1]
    while stack:
        item = stack.pop()
        if item not in visited:
            visited.add(item)
            yield item
            stack.extend(reversed(item.get_items(*item.properties)))


def strip_markup(text: str) -> str:
    """Remove tags and control characters from `text`, decode entities, and collapse white space within each line."""
    if "<" in text or "&" in text:
        text = _TAG.sub(" ", _LINE_BREAK.sub("\n", unescape(text)))
    lines = (" ".join(line.split()) for line in _UNPRINTABLE.sub("", text).splitlines())
    return "\n".join(filter(None, lines))
