"""The string mismatches of a template: its data fields, their names, and the records that they form.

RoadRunner leaves fields anonymous. Here they are named from the template's labels and markup.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from ...page.elements import get_classes
from ...page.parser import Element
from ...page.tokens import clean_text
from ...records import Row
from ..dom.predicates import PREDICATES
from ..dom.tdom import Region
from ..joins.heading_slots import TITLE_TAGS
from .items import TEXT_TAG
from .template import Instance, TemplateNode

_SOURCES_BY_TAG: dict[str, list[str | None]] = {TEXT_TAG: [None], "a": ["href"], "img": ["src"]}
_NON_URL = re.compile(r"\s*(#|javascript:|data:|$)", re.I)
_MAX_VALUE_LENGTH = 5_000

_RESERVED_NAMES = frozenset({"page", "page_url"})  # columns of label files
_PRESENTATION_WORD = re.compile(
    r"(col|row|cell|text|txt|font|pull|float|clear|hidden|visible|wrap|wrapper|inner|outer|content|container|item|value"
    r"|small|medium|large|left|right|top|middle|bottom|center|align|first|last|odd|even|bold|light|dark|muted|primary"
    r"|secondary|gr[ae]y|red|green|blue|black|white|color|size|block|inline|flex|grid|btn|link|has|span|div|main|body"
    r"|truncate|tooltip|tooltipped|nowrap|binding|scope|active|default|field|box)(fix|s)?"
)
_VALUE_PATTERNS = {
    "price": re.compile(r"[A-Z]{0,3} ?[$€£¥] ?\d[\d.,]*|\d[\d., ]*([$€£¥]|EUR|USD|CHF)"),
    "email": re.compile(r"[^\s@]+@\S+"),
    "date": re.compile(r"\d+[./-]\d+[./-]\d{4}|\d{4}-\d\d-\d\d|(\w+\.? \d\d?,|\d\d?\.? \w+,?) \d{4}"),
    "number": re.compile(r"[\d.,]+"),
    "phone": re.compile(r"[+(0][\d ()./-]{7,}"),
    "description": re.compile(r".{70,}"),
}
_NAME_HEADING_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5"})


@dataclass(frozen=True, eq=False)
class TemplateField:
    path: tuple[TemplateNode, ...]
    """From the record's node down to the field's node."""
    attribute: str | None
    values: dict[Instance, list[str]]
    """Record -> its values."""
    is_heading: bool = False

    @property
    def record(self) -> TemplateNode:
        return self.path[0]

    @cached_property
    def depth(self) -> int:
        """The number of iterators between the record and the field."""
        return sum(node.repeated for node in self.path[1:])

    @cached_property
    def is_list(self) -> bool:
        return any(len(values) > 1 for values in self.values.values())

    @cached_property
    def fill_rate(self) -> float:
        return len(self.values) / len(self.record.instances)

    @cached_property
    def variability(self) -> float:
        """0 if all records have the same values, and 1 if no two share a value."""
        if (record_count := len(self.values)) < 2:
            return 1
        record_counts = Counter(value for values in self.values.values() for value in set(values))
        return fmean((record_count - record_counts[value]) / (record_count - 1) for value in self.all_values)

    @cached_property
    def all_values(self) -> list[str]:
        return [value for values in self.values.values() for value in values]

    @cached_property
    def elements(self) -> list[Element]:
        """The elements around the first value, innermost first."""
        return [node.item.element for node in reversed(self.path) if node.item.element is not None]

    @cached_property
    def mean_value_count(self) -> float:
        """The mean over the records that have a value."""
        return len(self.all_values) / len(self.values)

    @cached_property
    def label(self) -> str:
        """The nearest label of the template, or ""."""
        for node in self.path[:0:-1][:4]:
            if label := node.item.section or node.item.label:
                return label
        return ""

    @property
    def is_data(self) -> bool:
        """Whether it differs between records, or is a flag such as "Sold out" that only some rows of a list have."""
        if self.variability > 0:
            return True
        text = self.path[-1].item.text
        is_optional = self.fill_rate < 0.9 and len(self.record.instances) > 5 and self.record.repeated
        return is_optional and not self.attribute and not text.endswith(":") and len(text) > 1


def find_fields(record: TemplateNode) -> list[TemplateField]:
    """Return the data fields below `record` in document order, without those that duplicate an earlier one."""
    fields_by_content: dict[object, TemplateField] = {}
    records = set(record.instances)
    for path in _iter_paths(record):
        for attribute in _SOURCES_BY_TAG.get(path[-1].item.tag, ()):
            values_by_record = defaultdict(list)
            for instance in path[-1].instances:
                if value := _get_value(instance, attribute):
                    values_by_record[_find_enclosing(instance, records)].append(value)
            if values_by_record and (field := TemplateField(path, attribute, dict(values_by_record))).is_data:
                content = tuple((instance, *values) for instance, values in values_by_record.items())
                fields_by_content.setdefault(content, field)
    return list(fields_by_content.values())


def find_heading_fields(record: TemplateNode) -> list[TemplateField]:
    """If the records are in groups with titles, return a field that gives each record the title of its group."""
    group = record.parent
    while group is not None and not group.repeated:
        group = group.parent
    title = None if group is None else next(filter(_is_group_title, find_fields(group)), None)
    if title is None:
        return []
    groups = set(title.record.instances)
    values_by_record = {
        instance: values
        for instance in record.instances
        if (values := title.values.get(_find_enclosing(instance, groups)))
    }
    return (
        [TemplateField((record, *title.path[1:]), None, values_by_record, is_heading=True)] if values_by_record else []
    )


def build_records(record: TemplateNode, fields: Mapping[str, TemplateField]) -> Iterator[tuple[int, Row]]:
    """Yield the page index and the row of each instance of `record` that has a value."""
    for instance in record.instances:
        row: Row = {}
        for name, field in fields.items():
            if values := field.values.get(instance):
                row[name] = values if field.is_list else values[0]
        if row:
            yield instance.page_index, row


def name_fields(fields: Sequence[TemplateField]) -> dict[str, TemplateField]:
    """Return `fields` by unique names. A name that is taken gets a number as suffix."""
    fields_by_name: dict[str, TemplateField] = {}
    for field in fields:
        name = base_name = next(filter(None, map(_to_identifier, _iter_name_candidates(field))))
        suffix = 1
        while name in fields_by_name or name in _RESERVED_NAMES:
            suffix += 1
            name = f"{base_name}{suffix}"
        fields_by_name[name] = field
    return fields_by_name


def _is_group_title(field: TemplateField) -> bool:
    is_varying_text = not field.depth and not field.attribute and field.variability > 0.5
    return is_varying_text and any(element.tag in TITLE_TAGS for element in field.elements[:2])


def _iter_paths(node: TemplateNode) -> Iterator[tuple[TemplateNode, ...]]:
    """Yield the path to each node of the subtree in post-order, so that a link follows its text."""
    for child in node.children:
        yield from ((node, *path) for path in _iter_paths(child))
    yield (node,)


def _get_value(instance: Instance, attribute: str | None) -> str:
    item = instance.square[0]
    if attribute:
        url = "" if len(instance.square) > 1 or item.element is None else item.element.get(attribute, "")
        return "" if _NON_URL.match(url) else clean_text(url)
    text = item.text.removeprefix(item.label if item.label.endswith(":") else "").lstrip(": ")
    return text if any(map(str.isalnum, text)) and len(text) <= _MAX_VALUE_LENGTH else ""


def _find_enclosing(instance: Instance, records: set[Instance]) -> Instance:
    while instance not in records and instance.parent is not None:
        instance = instance.parent
    return instance


def _iter_name_candidates(field: TemplateField) -> Iterator[str]:
    """Yield possible names for `field`, best first. Some may be empty; the last is not."""
    if field.is_heading:
        yield "group"
    if field.attribute:
        yield f"{_to_identifier(field.label)} {'link' if field.attribute == 'href' else 'image'}"
    elements = field.elements[:-1][:3] or field.elements
    yield from (element.get("itemprop", "") for element in elements[:2])
    yield field.label
    for element in elements:
        yield from PREDICATES["column"].get_facts(element, Region((element,)))
    if any(element.tag in _NAME_HEADING_TAGS for element in elements[:2]):
        yield "name" if "name" in elements[0].get("class", "") else "title"
    for element in elements[:2]:
        yield from (word for name in get_classes(element) for word in _get_semantic_words(name)[-1:])
    values = field.all_values[:20]
    for name, pattern in _VALUE_PATTERNS.items():
        if 2 * sum(bool(pattern.fullmatch(value)) for value in values) > len(values):
            yield name
    yield "date" if elements[0].tag == "time" else "text"


def _get_semantic_words(class_name: str) -> list[str]:
    """Return the words of `class_name` that do not describe presentation. A name with a digit has none."""
    if re.search(r"\d", class_name):
        return []
    words = map(str.lower, re.findall(r"[A-Z]?[a-z]+", class_name))
    return [word for word in words if len(word) > 2 and not _PRESENTATION_WORD.fullmatch(word)]


def _to_identifier(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", text.lower())[:4])
