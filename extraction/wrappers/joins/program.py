"""A program whose rows take some of their values from the headings above them."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import Annotated, NamedTuple

import msgspec

from ...page import Page
from ...page.elements import compute_document_order, get_ancestor_chain
from ...page.parser import Element
from ..dom.predicates import get_ancestor
from ..dom.program import DomMatch, DomProgram
from ..dom.prolog_printer import format_slot_clauses
from ..dom.rules import DomRule, DomSlot
from ..dom.tdom import Region, Span


class HeadingMatch(NamedTuple):
    position: int
    """The index of the heading element in document order."""
    span: Span
    section: Element | None


class Heading(msgspec.Struct, frozen=True):
    slot: str
    rule: DomRule
    section_level: Annotated[int, msgspec.Meta(ge=0, le=1000)] = msgspec.field(name="reach")
    """The heading applies to the rows within its ancestor this many levels up."""

    def find_matches(self, root: Element, order: Mapping[Element, int]) -> list[HeadingMatch]:
        region = Region((root,))
        spans = (span for node in self.rule.find_nodes(region) for span in self.rule.extract_spans(node, region)[:1])
        return [
            HeadingMatch(order[span.element], span, get_ancestor(span.element, self.section_level)) for span in spans
        ]


class HeadingProgram(DomProgram, frozen=True, omit_defaults=True):
    headings: tuple[Heading, ...] = ()
    """Outermost first. A heading ends the sections of all inner headings."""

    def matches(self, page: Page) -> list[DomMatch]:
        order = compute_document_order(page.root)
        headings_by_slot = {heading.slot: heading.find_matches(page.root, order) for heading in self.headings}
        heading_elements = {heading.span.element for headings in headings_by_slot.values() for heading in headings}
        matches = []
        for match in super().matches(page):
            elements = [span.element for spans in match.spans.values() for span in spans]
            if all(_is_heading_part(element, heading_elements) for element in elements):
                continue
            heading_spans = _find_preceding_headings(min(elements, key=order.__getitem__), headings_by_slot, order)
            row = {slot: span.text for slot, span in heading_spans.items()} | match.row
            spans_by_slot = match.spans | {slot: [span] for slot, span in heading_spans.items()}
            matches.append(DomMatch(row, match.containers, spans_by_slot))
        return matches

    def format_rules(self) -> str:
        parts = [super().format_rules()]
        for heading in self.headings:
            node_goal = f"last_node_before(R, N, {heading.section_level})"
            parts += (
                f"{clause}\n" for clause in format_slot_clauses(DomSlot(heading.slot, (heading.rule,)), node_goal)
            )
        return "\n".join(parts)


def _is_heading_part(element: Element, headings: set[Element]) -> bool:
    """Whether `element` is one of `headings`, a child of one, or a parent that contains only one."""
    if element in headings or element.getparent() in headings:
        return True
    return len(element) == 1 and element[0] in headings and not element.text


def _find_preceding_headings(
    element: Element, headings_by_slot: Mapping[str, Sequence[HeadingMatch]], order: Mapping[Element, int]
) -> dict[str, Span]:
    """Return, for each slot, the last heading before `element` whose section contains it."""
    spans, outer_position, ancestors = {}, -1, get_ancestor_chain(element)
    for slot, headings in headings_by_slot.items():
        if index := bisect_right(headings, order[element], key=lambda heading: heading.position):
            heading = headings[index - 1]
            if heading.position >= outer_position and (heading.section is None or heading.section in ancestors):
                spans[slot], outer_position = heading.span, heading.position
    return spans
