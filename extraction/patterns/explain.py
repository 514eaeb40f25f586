"""Explains why a string does or does not match the patterns of a record kind."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from ...knowledge.compiler.patterns import KnowledgeBase, SlotPattern
from .matcher import get_matcher, select_longest_match

MAX_LISTED_PATTERNS = 3


def explain_matches(text: str, knowledge: KnowledgeBase) -> Iterator[str]:
    """Yield output lines that describe each match in `text`, or the partial matches if there is none."""
    matches = get_matcher(knowledge).find_records(text, select_longest_match)
    for match in matches:
        yield f"A record of the kind {knowledge.kind}: {text[match.start : match.end]!r}"
        slot_values = {slot: ", ".join(match.get_values(slot)) for slot in knowledge.slots}
        yield from format_slot_lines(match.patterns[0], slot_values)
    if not matches:
        yield f"Not a record of the kind {knowledge.kind}."
        yield from explain_partial_matches(text, knowledge, "the anchor of any pattern")


def format_slot_lines(pattern: SlotPattern, slot_values: Mapping[str, str | None]) -> Iterator[str]:
    rows = {**slot_values, "pattern": pattern.name, "order": pattern.order}
    return (f"  {name:9} {value}" for name, value in rows.items() if value)


def explain_partial_matches(text: str, knowledge: KnowledgeBase, anchor_description: str) -> Iterator[str]:
    """Yield output lines on which side of each anchor failed. `anchor_description` is used if `text` has no anchor."""
    names_by_failure: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for match in get_matcher(knowledge).find_partial_matches(text):
        names_by_failure[match.anchor, match.side].setdefault(match.pattern.order, match.pattern.name)
    for (anchor, side), name_by_order in names_by_failure.items():
        yield f"  {anchor!r} is an anchor, but what stands {side} it fits no order, such as:"
        for order, name in list(name_by_order.items())[:MAX_LISTED_PATTERNS]:
            yield f"    {name}: {order}"
    if not names_by_failure:
        yield f"  Nothing in it is {anchor_description}."
