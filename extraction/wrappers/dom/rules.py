"""The parts of a learned program. Rules are compiled to tree matching, in place of the paper's SLD resolution."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, takewhile
from typing import Annotated

import msgspec
from lxml import etree

from ...page.parser import Element
from ...page.tokens import clean_text, strip_whitespace
from ..slot_types import join_cents
from .delimiters import Cut, TokenPattern
from .predicates import PREDICATES, Literal, get_ancestor, get_literal_values
from .selectors import compile_selector, select_spans
from .tdom import RECORD_TEXT, Region, Span, get_marked_content, get_text
from .visibility import SkippedRanges, SkippedStyles, find_skipped_ranges, is_skipped, remove_ranges, to_page_offsets

type NodeTest = Callable[[Element, Region], bool]

WHOLE_NODE = Cut()
PATH_PATTERN = r"^[a-z][a-z0-9-]*(/[a-z][a-z0-9-]*){0,250}$"


def compile_literal(literal: Literal) -> NodeTest:
    get_facts, values = PREDICATES[literal.predicate].get_facts, get_literal_values(literal)
    level, negated = literal.level, literal.negated

    def test_node(node: Element, region: Region) -> bool:
        subject = get_ancestor(node, level, region.elements) if level else node
        return (subject is None or values.isdisjoint(get_facts(subject, region))) == negated

    return test_node


class RuleMatcher:
    """Finds nodes by path or tag with lxml, filters them by class, and tests the other literals, fastest first."""

    def __init__(self, body: Sequence[Literal], paths: Sequence[str]) -> None:
        node_literals = {literal.predicate: literal for literal in body if not literal.level and not literal.negated}
        tag_literal, class_literal = node_literals.get("tag"), node_literals.get("class")
        others = [literal for literal in body if literal is not tag_literal and literal is not class_literal]
        self._tag = tag_literal.value if tag_literal else None
        self._class_name = class_literal.value if class_literal else ""
        self._tests = list(map(compile_literal, sorted(others, key=Literal.get_evaluation_order)))
        paths = [path for path in paths if self._tag in (None, path.rpartition("/")[2])]
        self._xpath = etree.XPath("|".join(paths), regexp=False, smart_strings=False) if paths else None

    def find_nodes(self, region: Region) -> Iterable[Element]:
        if self._xpath is not None:
            nodes = self._filter_nodes(self._xpath(region.elements[0]), region)
            if (first := next(nodes, None)) is not None:
                return chain((first,), nodes)
        return self._filter_nodes(region.iter_nodes(self._tag), region)

    def _filter_nodes(self, nodes: Iterable[Element], region: Region) -> Iterator[Element]:
        class_name, tests = self._class_name, self._tests
        for node in nodes:
            if class_name:
                classes = node.get(b"class", "")  # a bytes key saves lxml one encoding for each node
                if classes != class_name and (class_name not in classes or class_name not in classes.split()):
                    continue
            for test_node in tests:
                if not test_node(node, region):
                    break
            else:
                yield node


class DomRule(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    """A Horn clause: it matches the nodes that satisfy all of `body`, and extracts the part that `cut` delimits."""

    body: tuple[Literal, ...]
    source: str | None = None
    """The name of the attribute that holds the value, `RECORD_TEXT`, or None for the node's text."""
    cut: Cut = WHOLE_NODE
    paths: tuple[Annotated[str, msgspec.Meta(pattern=PATH_PATTERN)], ...] = ()
    """The XPaths of the examples within the record. If nodes there match, the rest of the record is not searched."""
    skips: SkippedStyles = ()
    """Text with one of these styles is no part of a value."""

    def __post_init__(self) -> None:
        for literal in self.body:
            has_valid_value = literal.predicate != "tag" or re.fullmatch(r"[^{}*]+", literal.value)
            if literal.predicate not in PREDICATES or not 0 <= literal.level < 1000 or not has_valid_value:
                raise ValueError(f"unknown literal {literal.predicate}(N{literal.level}, {literal.value!r})")
            get_literal_values(literal)  # raises ValueError for a malformed range

    @cached_property
    def matcher(self) -> RuleMatcher:
        return RuleMatcher(self.body, self.paths)

    @cached_property
    def _takes_whole_leaf(self) -> bool:
        return self.source is None and self.cut.cuts_only_at_tags

    @cached_property
    def _takes_whole_subtree(self) -> bool:
        return self.source is None and self.cut == WHOLE_NODE

    def find_nodes(self, region: Region) -> Iterable[Element]:
        """Return the nodes of `region` that satisfy the body, in document order."""
        return region.elements[:1] if self.source == RECORD_TEXT else self.matcher.find_nodes(region)

    def extract_spans(self, node: Element, region: Region, decimal_separator: str = "") -> list[Span]:
        has_children = len(node) > 0
        skipped: SkippedRanges = ()
        if self.skips:
            if is_skipped(node, region.elements, self.skips):
                return []
            if has_children or self.source:
                skipped = find_skipped_ranges(node, region, self.source, self.skips)
        if not (decimal_separator or skipped) and (
            self._takes_whole_subtree if has_children else self._takes_whole_leaf
        ):
            text = get_text(node)
            return [Span(node, 0, len(text) - text.count(" "), text)] if text else []
        return self._cut_spans(node, region, decimal_separator, skipped)

    def _cut_spans(self, node: Element, region: Region, decimal_separator: str, skipped: SkippedRanges) -> list[Span]:
        content, spans = remove_ranges(region.get_content(node, self.source), skipped), []
        attribute = None if self.source == RECORD_TEXT else self.source
        offset, previous_start = 0, 0
        for start, end in self.cut.find_parts(content):
            if value := clean_text(content[start:end]):
                if start:
                    offset += len(strip_whitespace(content[previous_start:start]))
                    previous_start = start
                first, last = to_page_offsets(offset, offset + len(value) - value.count(" "), skipped)
                if decimal_separator:
                    value = clean_text(join_cents(content[start:end], decimal_separator))
                spans.append(Span(node, region.offset + first, region.offset + last, value, attribute))
        return spans


class DomSlot(msgspec.Struct, frozen=True, omit_defaults=True):
    """The rules of one slot. A single-valued slot takes the first value of the first rule that matches."""

    name: str
    rules: tuple[DomRule, ...] = ()
    is_list: bool = msgspec.field(default=False, name="many")
    distinct: bool = False
    """Duplicates are removed from the list."""
    selector: str | None = None
    decimal_separator: str = msgspec.field(default="", name="cents")
    """Inserted before cents that only markup separates from the whole amount."""
    spans_rows: bool = msgspec.field(default=False, name="tall")
    """A value in a cell with a `rowspan` also belongs to the other rows that the cell spans."""

    def __post_init__(self) -> None:
        if self.selector is not None:
            compile_selector(self.selector)  # raises UsageError for an invalid selector

    def extract_spans(self, region: Region) -> list[Span]:
        if self.selector is not None:
            spans = select_spans(self.selector, region, self.decimal_separator)
            return list(spans if self.is_list else islice(spans, 1))
        if self.is_list:
            return self._extract_all_spans(region)
        for rule in self.rules:
            for node in rule.find_nodes(region):
                if node_spans := rule.extract_spans(node, region, self.decimal_separator):
                    return node_spans[:1]
        return []

    def _extract_all_spans(self, region: Region) -> list[Span]:
        spans = [
            span
            for rule in self.rules
            for node in rule.find_nodes(region)
            for span in rule.extract_spans(node, region, self.decimal_separator)
        ]
        if len(self.rules) > 1:
            spans = sorted(set(spans), key=lambda span: (_get_node_identifier(span.element), span.start))
        return list({span.text: span for span in spans}.values()) if self.distinct else spans


class ContainerSpec(msgspec.Struct, frozen=True, omit_defaults=True):
    """How the nodes that the record rules match map to records. By default each node is one record."""

    max_siblings: Annotated[int, msgspec.Meta(ge=0, le=10_000)] = msgspec.field(default=0, name="siblings")
    """A record includes up to this many following siblings, until the next record starts."""
    separator: TokenPattern = ()
    """The node's content is split into records at these tokens."""

    def iter_regions(self, heads: list[Element]) -> Iterator[Region]:
        head_set = set(heads)
        for head in heads:
            if self.separator:
                yield from self._split_content(head)
            elif self.max_siblings:
                siblings = islice(head.itersiblings(), self.max_siblings)
                yield Region((head, *takewhile(lambda sibling: sibling not in head_set, siblings)))
            else:
                yield Region((head,))

    def _split_content(self, element: Element) -> Iterator[Region]:
        content, offset, previous_start = get_marked_content(element), 0, 0
        for start, end in Cut(separator=self.separator).find_parts(content):
            offset += len(strip_whitespace(content[previous_start:start]))
            previous_start = start
            yield Region((element,), content[start:end], offset)


def _get_node_identifier(element: Element) -> list[int]:
    """Return the paper's node identifier: the child indexes on the path from the root."""
    parent = element.getparent()
    return [] if parent is None else [*_get_node_identifier(parent), parent.index(element)]
