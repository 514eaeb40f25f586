"""Table rows with a `colspan`, or under a `rowspan`, rewritten with one cell for each column."""

from copy import deepcopy
from typing import NamedTuple

from lxml import etree

from ...page.parser import Element
from ...page.tables import get_cells, get_grid


class ExpandedRow(NamedTuple):
    row: Element
    """The copy, in a table of its own below a copy of the first row."""
    originals: dict[Element, Element]
    """The page's element for each element of `row`."""


def get_grid_cells(row: Element) -> list[Element]:
    """Return the cell at each column of the table row `row`. A spanning cell is repeated."""
    table = next(row.iterancestors("table"), None)
    if table is None:
        return get_cells(row)
    return [cell for cell in get_grid(table).get_row_cells(row) if cell is not None]


def expand_row(row: Element, column_count: int) -> ExpandedRow | None:
    """Return None unless spans give `row` exactly `column_count` columns. A single cell is a subheading."""
    cells = get_grid_cells(row)
    if len(cells) != column_count or len(set(cells)) < 2 or cells == get_cells(row):
        return None
    table = etree.Element("table")
    first_row = get_grid(next(row.iterancestors("table"))).row_elements[0]
    if first_row is not row:
        table.append(deepcopy(first_row))
    copy = etree.SubElement(table, "tr")
    originals = {copy: row}
    for cell in cells:
        cell_copy = deepcopy(cell)
        etree.strip_attributes(cell_copy, "colspan", "rowspan")
        copy.append(cell_copy)
        originals.update(zip(cell_copy.iter(), cell.iter(), strict=True))
    return ExpandedRow(copy, originals)
