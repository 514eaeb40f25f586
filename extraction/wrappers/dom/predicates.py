"""The hypothesis language (Thomas 2003, section 4.1). A predicate returns the values for which it holds of a node.

The description of an example and the matching of a rule call the same functions. A lower cost marks a literal that is
more likely to hold on the other pages of the site. The names in `PREDICATES` are stored in wrapper files.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

import msgspec

from ...page.elements import NON_TEXT_TAGS, get_ancestor_chain, get_classes
from ...page.parser import Element
from ...page.tables import TableGrid, get_cell_span
from ...page.tokens import TOKEN, get_token_type, mask_numbers
from .tdom import Region, Span, get_text

type FactFunction = Callable[[Element, Region], Iterable[str]]

CONTEXT_DISTANCE = 7
"""The number of nodes or tokens on each side of a value that describe it, as in the paper's experiments."""
MAX_POSITION = 40
OPTIONAL_PLURAL = "(s):"
"""A label with this suffix also matches its singular and its plural."""
_MAX_LABEL_LENGTH = 40
_ROLE_ATTRIBUTES = frozenset(
    {"itemprop", "itemtype", "property", "name", "role", "data-testid", "data-test", "data-label", "data-th"}
)


class Literal(msgspec.Struct, frozen=True, array_like=True, order=True):
    """`predicate(ancestor(Node, level), value)`. Only equal levels generalise: the paper's prefix protection."""

    predicate: str
    value: str
    level: int = 0
    negated: bool = False

    def get_evaluation_order(self) -> tuple[int, int]:
        """Return a sort key that puts the literals first that are fastest to test."""
        return PREDICATES[self.predicate].effort, self.level


class Predicate(NamedTuple):
    get_facts: FactFunction
    cost: float
    level_count: int
    """The number of nodes that it describes: the value's own and its nearest ancestors."""
    effort: int
    """The relative time that it takes to evaluate."""


# Structural level: xpath, xspan, xleft_brother, xright_brother


def _iter_css_names(node: Element) -> Iterator[str]:
    """Yield `.class` for each class of `node`, and `#id`."""
    yield from (f".{name}" for name in get_classes(node))
    if node_id := node.get("id"):
        yield f"#{node_id}"


def _get_selectors(node: Element | None) -> list[str]:
    return ["none"] if node is None else [str(node.tag), *(str(node.tag) + name for name in _iter_css_names(node))]


def _get_id(node: Element, _: Region) -> list[str]:
    return [mask_numbers(node_id)] if (node_id := node.get("id")) else []


def _get_roles(node: Element, _: Region) -> list[str]:
    return [f"{name}={value}" for name, value in node.items() if name in _ROLE_ATTRIBUTES]


def _iter_attributes(node: Element, _: Region) -> Iterator[str]:
    for name, value in node.items():
        yield name
        if len(value) <= _MAX_LABEL_LENGTH:
            yield f"{name}={value}"


def _get_link_prefix(node: Element, _: Region) -> list[str]:
    """Return the scheme of a non-HTTP link, or the first segment of a root-relative one."""
    match = re.match(r"(?!https?:)\w+:|/[^\W\d]+[/?]", node.get("href", ""))
    return [match[0]] if match else []


def _iter_ancestor_names(node: Element, _: Region) -> Iterator[str]:
    return chain.from_iterable(map(_iter_css_names, node.iterancestors()))


def _iter_descendant_selectors(node: Element, _: Region) -> Iterator[str]:
    return chain.from_iterable(map(_get_selectors, islice(node.iterdescendants(), 100)))


def _get_position_after(siblings: Iterable[Element]) -> list[str]:
    """Return the 1-based position of a node that follows `siblings`, unless it exceeds `MAX_POSITION`."""
    sibling_count = len(list(islice(siblings, MAX_POSITION)))
    return [str(sibling_count + 1)] if sibling_count < MAX_POSITION else []


def _get_position(node: Element, region: Region) -> list[str]:
    """Return the position of `node` among the siblings with its tag, counted within the record."""
    if node in region.elements:
        preceding = region.elements[: region.elements.index(node)]
        return _get_position_after(sibling for sibling in preceding if sibling.tag == node.tag)
    return _get_position_after(node.itersiblings(str(node.tag), preceding=True))


def _get_position_from_end(node: Element, _: Region) -> list[str]:
    return _get_position_after(node.itersiblings(str(node.tag)))


def _get_depth(node: Element, region: Region) -> list[str]:
    depth = 0
    while node not in region.elements and (parent := node.getparent()) is not None:
        node, depth = parent, depth + 1
    return [str(depth)]


# Content level: span_text_and_tokens


def _get_tokens(node: Element) -> list[str]:
    """Return the tokens of the text of `node`; of a long text, only those near its ends."""
    text = get_text(node)
    return TOKEN.findall(text if len(text) < 200 else f"{text[:100]} {text[-100:]}")


def _get_first_token(node: Element, _: Region) -> list[str]:
    return [token for token in _get_tokens(node)[:1] if not token.isdigit()]


def _get_last_token(node: Element, _: Region) -> list[str]:
    return [token for token in _get_tokens(node)[-1:] if not token.isdigit()]


def _get_leading_words(node: Element, _: Region) -> list[str]:
    return [token for token in _get_tokens(node)[:CONTEXT_DISTANCE] if token.isalpha()]


def _get_token_types(node: Element, _: Region) -> list[str]:
    if not (types := list(map(get_token_type, _get_tokens(node)))):
        return []
    return [f"starts {types[0]}", f"ends {types[-1]}", *(f"has {token_type}" for token_type in dict.fromkeys(types))]


# Delimiter level: xpredecessor, xsuccessor


def _drop_blank(text: str | None) -> str | None:
    """Return `text`, or None if it is blank or only a colon."""
    return text if text and text.strip() not in ("", ":") else None


def _find_first_text(node: Element) -> str | None:
    if node.tag in NON_TEXT_TAGS:
        return None
    if text := _drop_blank(node.text):
        return text
    for child in node:
        if text := _find_first_text(child) or _drop_blank(child.tail):
            return text
    return None


def _find_last_text(node: Element) -> str | None:
    if node.tag in NON_TEXT_TAGS:
        return None
    if len(node):  # faster than creating an iterator for a leaf
        for child in reversed(node):
            if text := _drop_blank(child.tail) or _find_last_text(child):
                return text
    return _drop_blank(node.text)


def _to_label_fact(text: str | None) -> list[str]:
    """Return `text` with its numbers masked, unless it is blank or too long for a label."""
    label = " ".join(text.split()) if text else ""
    return [mask_numbers(label)] if 0 < len(label) <= _MAX_LABEL_LENGTH else []


def _get_predecessor(node: Element, _: Region) -> list[str]:
    for _step in range(CONTEXT_DISTANCE):
        if (neighbour := node.getprevious()) is not None:
            text = _drop_blank(neighbour.tail) or _find_last_text(neighbour)
        elif (neighbour := node.getparent()) is not None:
            text = _drop_blank(neighbour.text)
        else:
            break
        if text:
            return _to_label_fact(text)
        node = neighbour
    return []


def _get_successor(node: Element, _: Region) -> list[str]:
    for _step in range(CONTEXT_DISTANCE):
        neighbour = node.getnext()
        if text := _drop_blank(node.tail) or (None if neighbour is None else _find_first_text(neighbour)):
            return _to_label_fact(text)
        if neighbour is None and (neighbour := node.getparent()) is None:
            break
        node = neighbour
    return []


def _get_opening_text(node: Element, _: Region) -> list[str]:
    """Return the first text node within `node`, if another follows."""
    first_text = _find_first_text(node) if len(node) else None
    return _to_label_fact(first_text) if first_text and first_text != _find_last_text(node) else []


def _iter_inline_labels(node: Element, _: Region) -> Iterator[str]:
    """Yield the text up to the first colon for each text node of `node` and of its children."""
    for text in (node.text, *(text for child in islice(node, MAX_POSITION) for text in (child.text, child.tail))):
        if text and ":" in text:
            yield from _to_label_fact(text[: text.index(":") + 1])


def _get_heading(node: Element, _: Region) -> list[str]:
    """Return the text of the nearest preceding sibling with another tag, such as the `dt` of several `dd`."""
    for sibling in islice(node.itersiblings(preceding=True), MAX_POSITION):
        if sibling.tag != node.tag and (label := _to_label_fact(_find_first_text(sibling))):
            return label
    return []


@lru_cache(maxsize=4)
def _get_first_row_grid(table: Element) -> TableGrid:
    """Return a grid whose header is its first row, even if that is a title: stored `column` literals refer to it."""
    grid = TableGrid(table)
    grid.header_index = 0
    return grid


def _get_column_header(node: Element, _: Region) -> list[str]:
    """Return the text of the `th` above a `td`. In rows of unequal length, neither may span several columns."""
    if node.tag != "td" or (table := next(node.iterancestors("table"), None)) is None:
        return []
    header = _get_first_row_grid(table).get_header(node)
    if header is None or header.tag != "th":
        return []
    if (get_cell_span(header, "colspan") > 1 or get_cell_span(node, "colspan") > 1) and _count_cells_in_row(
        header
    ) != _count_cells_in_row(node):
        return []
    return _to_label_fact(_find_first_text(header))


def _count_cells_in_row(cell: Element) -> int:
    return 0 if (row := cell.getparent()) is None else len(row)


# Relational span level: xsame_span_node, xnode_less, xnode_greater, overlapping_span, span_in_span, xsub_related_span


def _iter_slot_relations(node: Element, region: Region) -> Iterator[str]:
    for slot, spans in region.spans.items():
        yield from (f"{relation} {slot}" for relation in _get_relations(node, spans[0]))


def _get_relations(node: Element, span: Span) -> list[str]:
    if node is span.element:
        return ["same_node"]
    node_path, span_path = get_ancestor_chain(node)[::-1], get_ancestor_chain(span.element)[::-1]
    for node_branch, span_branch in zip(node_path, span_path, strict=False):
        if node_branch is span_branch:
            continue
        if node_branch.getprevious() is span_branch:
            return ["after", "next_after"]
        if node_branch.getnext() is span_branch:
            return ["before", "next_before"]
        return ["after" if span_branch in islice(node_branch.itersiblings(preceding=True), MAX_POSITION) else "before"]
    return ["inside" if len(node_path) > len(span_path) else "around"]


PREDICATES = {
    "tag": Predicate(lambda node, _: (str(node.tag),), 4.0, 6, 0),
    "role": Predicate(_get_roles, 0.8, 3, 1),
    "class": Predicate(lambda node, _: node.get("class", "").split(), 1.0, 4, 0),
    "id": Predicate(_get_id, 1.1, 4, 1),
    "within": Predicate(_iter_ancestor_names, 3.0, 1, 5),
    "column": Predicate(_get_column_header, 2.0, 3, 4),
    "link": Predicate(_get_link_prefix, 4.2, 1, 1),
    "depth": Predicate(_get_depth, 4.4, 1, 2),
    "attribute": Predicate(_iter_attributes, 5.2, 3, 1),
    "holds": Predicate(_iter_descendant_selectors, 5.4, 1, 4),
    "left_brother": Predicate(lambda node, _: _get_selectors(node.getprevious()), 6.2, 3, 2),
    "right_brother": Predicate(lambda node, _: _get_selectors(node.getnext()), 6.8, 3, 2),
    "position": Predicate(_get_position, 6.0, 8, 2),
    "position_from_end": Predicate(_get_position_from_end, 7.0, 3, 2),
    "first_token": Predicate(_get_first_token, 4.6, 1, 5),
    "last_token": Predicate(_get_last_token, 4.8, 1, 5),
    "word": Predicate(_get_leading_words, 4.9, 1, 5),
    "tokens": Predicate(_get_token_types, 7.5, 1, 5),
    "predecessor": Predicate(_get_predecessor, 3.4, 3, 4),
    "successor": Predicate(_get_successor, 5.0, 1, 4),
    "opens_with": Predicate(_get_opening_text, 3.6, 3, 4),
    "label": Predicate(_iter_inline_labels, 3.7, 1, 4),
    "heading": Predicate(_get_heading, 3.8, 3, 4),
    "relation": Predicate(_iter_slot_relations, 8.0, 1, 5),
    "member": Predicate(_get_position, 9.0, 0, 2),
}
"""`member` comes only from the semantic lgg of two positions; its value is a range such as `2..4`."""
LABEL_PREDICATES = frozenset({"predecessor", "successor", "opens_with", "label", "heading"})
"""The predicates that quote the text around a value, which may be a label or data."""
CONTENT_PREDICATES = frozenset({"first_token", "last_token", "word"})
"""The predicates that quote the value."""


def get_ancestor(node: Element, level: int, containers: Sequence[Element] = ()) -> Element | None:
    """Return the ancestor `level` steps above `node`, or None if that is above the root or one of `containers`."""
    for _ in range(level):
        if node in containers or (parent := node.getparent()) is None:
            return None
        node = parent
    return node


def get_literal_values(literal: Literal) -> frozenset[str]:
    """Return the facts of which one must hold for `literal` to be satisfied."""
    if literal.predicate in LABEL_PREDICATES and literal.value.endswith(OPTIONAL_PLURAL):
        stem = literal.value.removesuffix(OPTIONAL_PLURAL)
        return frozenset({literal.value, f"{stem}:", f"{stem}s:"})
    if literal.predicate != "member":
        return frozenset({literal.value})
    low, high = literal.value.split("..")
    return frozenset(map(str, range(int(low), min(int(high), MAX_POSITION) + 1)))
