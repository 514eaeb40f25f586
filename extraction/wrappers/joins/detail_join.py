"""Joins the rows of a list to the records of the detail pages that they link to."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ....config.errors import UsageError
from ...page import Page
from ...page.elements import get_ancestor_chain
from ...records import Row
from ..dom.program import DomMatch, DomProgram
from ..wrapper import Wrapper


@dataclass(frozen=True)
class DetailJoin:
    wrapper: Wrapper
    """The wrapper for the detail pages."""
    link: str | None
    """The slot that holds the URL, or None to use `find_row_link`."""
    columns: Mapping[str, str]
    """Slot of `wrapper` -> its column in the joined row."""

    def join_rows(self, row: Row, details: Sequence[Row]) -> list[Row]:
        """Left join: return one row for each of `details`, or `row` alone if there are none."""
        return [row | {self.columns[slot]: value for slot, value in detail.items()} for detail in details] or [row]


def create_joins(wrapper: Wrapper, details: Sequence[tuple[str | None, Wrapper]]) -> list[DetailJoin]:
    """Create a join for each (link slot, wrapper) of `details`. The slot may belong to an earlier detail wrapper."""
    all_columns, joins = list(wrapper.slots), []
    for link, detail_wrapper in details:
        link_slot = _find_link_slot(wrapper) if link is None else _resolve_column(link, all_columns)
        columns = {}
        for slot in detail_wrapper.slots:
            columns[slot] = make_unique_name(slot, all_columns, "detail_")
            all_columns.append(columns[slot])
        joins.append(DetailJoin(detail_wrapper, link_slot, columns))
    return joins


def make_unique_name(name: str, used_names: Collection[str], prefix: str) -> str:
    """Prepend `prefix` to `name` until it is not in `used_names`."""
    while name in used_names:
        name = prefix + name
    return name


def _resolve_column(name: str, columns: Sequence[str]) -> str:
    """Return the column `name`, ignoring case if there is no exact match."""
    if name in columns:
        return name
    if column := {column.lower(): column for column in columns}.get(name.lower()):
        return column
    raise UsageError(f"there is no slot {name!r} to take a link from; the slots are {', '.join(columns)}")


def _find_link_slot(wrapper: Wrapper) -> str | None:
    if not isinstance(wrapper.program, DomProgram):
        raise UsageError("say which slot holds the link to a row's page, as in --detail link=FILE")
    slots = [slot.name for slot in wrapper.program.slots if any(rule.source == "href" for rule in slot.rules)]
    if len(slots) > 1:
        raise UsageError(f"{', '.join(slots)} are all links; say which to follow, as in --detail {slots[0]}=FILE")
    return slots[0] if slots else None


def find_row_link(match: DomMatch, page: Page) -> str | None:
    """Return the URL of the link around the first linked value of `match`, or else of the first link in the row."""
    value_links = [
        element
        for spans in match.spans.values()
        for element in get_ancestor_chain(spans[0].element)[:4]
        if element.tag == "a"
    ]
    inner_links = [link for container in match.containers for link in container.iter("a")]
    row_links = {*inner_links, *(link for container in match.containers for link in container.iterancestors("a"))}
    for link in value_links + inner_links:
        href = link.get("href", "").strip()
        if link in row_links and href and not href.startswith(("#", "tel:", "mailto:")):
            return page.resolve_url(href)
    return None
