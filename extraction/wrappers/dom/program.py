"""A learned logic program: rules for the record predicate and for each slot."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ...page import Page
from ...page.parser import Element
from ...page.tables import CELL_TAGS, get_spanned_rows, transpose_tables
from ...records import Row
from .predicates import Literal
from .prolog_printer import format_record_clauses, format_scope_clause, format_slot_clauses
from .rules import ContainerSpec, DomRule, DomSlot, compile_literal
from .spanned_rows import expand_row
from .tdom import Region, Span
from .value_search import LINK_ATTRIBUTES


class DomMatch(NamedTuple):
    """A record, its container elements, and the spans of its values."""

    row: Row
    containers: tuple[Element, ...]
    spans: dict[str, list[Span]]


class DomProgram(msgspec.Struct, frozen=True, omit_defaults=True):
    """Matches each record's container first and its slots within it, so a missing value cannot misalign columns."""

    slots: tuple[DomSlot, ...]
    records: tuple[DomRule, ...] = ()
    """The rules for the containers. If there are none, the page is one record."""
    container_spec: ContainerSpec = msgspec.field(default=ContainerSpec(), name="layout")
    scope: str | None = None
    """The `.class` or `#id` around the examples. If it contains some containers, those outside it are ignored."""
    min_filled_slots: int = msgspec.field(default=1, name="least")
    by_column: bool = False
    """The rules apply to a copy of the page whose tables are transposed."""
    column_count: int = msgspec.field(default=0, name="columns")
    """The cells in each example, if those are table rows. In a row with fewer, spanning cells fill their columns."""

    def matches(self, page: Page) -> list[DomMatch]:
        """Return the records of `page` in document order."""
        root, originals = transpose_tables(page.root) if self.by_column else (page.root, None)
        matches = []
        for region in self.container_spec.iter_regions(self._find_heads(root)):
            if spans := self.fill_slots(region):
                matches.append(DomMatch(self._build_row(spans, page), region.elements, spans))
        for slot in self.slots:
            if slot.spans_rows:
                _copy_to_spanned_rows(slot.name, matches)
        return matches if originals is None else [_map_elements(match, originals) for match in matches]

    def extract_rows(self, page: Page) -> list[Row]:
        return [match.row for match in self.matches(page)]

    def format_rules(self) -> str:
        clauses = []
        if self.by_column:
            clauses.append("% The columns of each table are read as its rows.")
        if self.column_count:
            clauses.append(f"% In a row of {self.column_count} columns, a spanning cell stands in each that it covers.")
        if self.scope:
            clauses.append(format_scope_clause(self.scope))
        clauses += format_record_clauses(self.records, self.container_spec, self.min_filled_slots)
        for slot in self.slots:
            clauses += format_slot_clauses(slot)
        return "\n\n".join(clauses) + "\n"

    def fill_slots(self, region: Region) -> dict[str, list[Span]]:
        """Fill and return `region.spans`. Return an empty dict if fewer than `min_filled_slots` have a value."""
        head = region.elements[0]
        if self.column_count and len(head) < self.column_count and (expanded := expand_row(head, self.column_count)):
            region.spans = _map_spans(self._extract_spans(Region((expanded.row,))), expanded.originals)
        else:
            self._extract_spans(region)
        return region.spans if len(region.spans) >= self.min_filled_slots else {}

    def _extract_spans(self, region: Region) -> dict[str, list[Span]]:
        for slot in self.slots:
            if spans := slot.extract_spans(region):
                region.spans[slot.name] = spans
        return region.spans

    def _find_heads(self, root: Element) -> list[Element]:
        """Return the first element of each container, in document order."""
        if not self.records:
            return [root]
        region = Region((root,))
        heads = [node for rule in self.records for node in rule.find_nodes(region)]
        if heads and len(self.records) > 1:
            head_set = set(heads)
            heads = [node for node in root.iter(*{str(head.tag) for head in heads}) if node in head_set]
        head_by_parent = {head.getparent(): head for head in heads}
        if self.scope is None or len(head_by_parent) <= 1:
            return heads
        is_in_scope = compile_literal(Literal("within", self.scope))
        parents_in_scope = {parent for parent, head in head_by_parent.items() if is_in_scope(head, region)}
        if 0 < len(parents_in_scope) < len(head_by_parent):
            return [head for head in heads if head.getparent() in parents_in_scope]
        return heads

    def _build_row(self, spans_by_slot: dict[str, list[Span]], page: Page) -> Row:
        row: Row = {}
        for slot in self.slots:
            if spans := spans_by_slot.get(slot.name):
                row[slot.name] = (
                    [_get_value(span, page) for span in spans] if slot.is_list else _get_value(spans[0], page)
                )
        return row


def find_rows_sharing_value(element: Element, row: Element) -> list[Element]:
    """Return the further table rows that the cell of `row` around `element` spans."""
    for cell in (element, *element.iterancestors(*CELL_TAGS)):
        if cell.getparent() is row:
            return get_spanned_rows(cell)
    return []


def _copy_to_spanned_rows(slot: str, matches: list[DomMatch]) -> None:
    matches_by_row = {match.containers[0]: match for match in matches}
    for row, match in matches_by_row.items():
        if slot not in match.spans:
            continue
        for spanned_row in find_rows_sharing_value(match.spans[slot][0].element, row):
            if target := matches_by_row.get(spanned_row):
                target.row[slot], target.spans[slot] = match.row[slot], match.spans[slot]


def _map_spans(spans_by_slot: dict[str, list[Span]], originals: Mapping[Element, Element]) -> dict[str, list[Span]]:
    """A selector may leave the copy of a row, and its span is then kept."""
    return {
        slot: [replace(span, element=originals.get(span.element, span.element)) for span in spans]
        for slot, spans in spans_by_slot.items()
    }


def _map_elements(match: DomMatch, originals: Mapping[Element, Element]) -> DomMatch:
    containers = tuple(originals[container] for container in match.containers)
    return DomMatch(match.row, containers, _map_spans(match.spans, originals))


def _get_value(span: Span, page: Page) -> str:
    return page.resolve_url(span.text) if span.attribute in LINK_ATTRIBUTES else span.text
