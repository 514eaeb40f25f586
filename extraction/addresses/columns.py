"""Addresses side by side in a table or grid, with streets in one row and towns in the next. They are read by column."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import islice, takewhile

from ..page import Page
from ..page.parser import Element
from ..page.tables import get_cells, iter_enclosing_cells, transpose_rows
from .finder import parse_address
from .models import Address

_MAX_ADDRESS_ROWS = 4


def transpose_address_grids(page: Page, addresses: Sequence[Address]) -> Page | None:
    """A copy of `page` in which each such column is a row. None if the page has no such grid.

    Read row by row, the last street runs into the first town, so `addresses` show where to look.
    """
    row_groups = list(_find_row_groups(page, addresses))
    if not row_groups:
        return None
    root = deepcopy(page.root)
    copies = dict(zip(page.root.iter(), root.iter(), strict=True))
    for rows in row_groups:
        first_row = copies[rows[0]]
        for new_row in transpose_rows([copies[row] for row in rows], first_row):
            first_row.addprevious(new_row)
            for cell in new_row:
                cell.tag = "h4" if cell.tag == "th" else "div"  # a column's header is now the title of its record
    return page.with_tree(root)


def _find_row_groups(page: Page, addresses: Sequence[Address]) -> Iterator[list[Element]]:
    """Each run of rows with equally many cells, whose columns are addresses."""
    checked_rows: set[Element] = set()
    for address in addresses:
        if "\n" not in page.text[address.start : address.end]:
            continue
        for _, cell in iter_enclosing_cells(page.text_index.get_element_at(address.start)):
            row, span = cell.getparent(), page.text_index.get_span(cell)
            if row is None or span is None or address.end <= span.end:
                break
            if row in checked_rows or cell.getnext() is not None:  # only a row's last cell runs into the next row
                continue
            if _has_vertical_addresses(page, [row, *_get_similar_rows(row, max_count=_MAX_ADDRESS_ROWS)]):
                rows = [*reversed(_get_similar_rows(row, preceding=True)), row, *_get_similar_rows(row)]
                checked_rows.update(rows)
                yield rows
                break


def _get_similar_rows(row: Element, preceding: bool = False, max_count: int | None = None) -> list[Element]:
    """The adjacent rows with the same tag and number of cells, nearest first."""
    cell_count = len(get_cells(row))
    siblings = islice(row.itersiblings(preceding=preceding), max_count)
    return list(takewhile(lambda other: other.tag == row.tag and len(get_cells(other)) == cell_count, siblings))


def _has_vertical_addresses(page: Page, rows: Sequence[Element]) -> bool:
    """Whether several cells of the first row contain no address alone, but do with the cells below them."""
    columns = zip(*map(get_cells, rows[:_MAX_ADDRESS_ROWS]), strict=True)
    texts = [list(map(page.text_index.get_text, column)) for column in columns]
    return sum(bool(parse_address("\n".join(cells))) and not parse_address(cells[0]) for cells in texts) > 1
