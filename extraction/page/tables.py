"""Rows and columns, of a `table` or of a grid of other elements."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import cached_property, lru_cache
from itertools import islice

from lxml import etree

from ...config import limits
from .elements import BLOCK_TAGS, get_ancestor_chain
from .parser import Element

CELL_TAGS = ("td", "th")

_TABLE_PART_TAGS = frozenset({"table", "thead", "tbody", "tfoot"})
_HEADER_TAGS = ("th", "b", "strong", "h2", "h3", "h4", "h5", "h6")
_HEADER_ATTRIBUTE = re.compile(r"(?i)head")
_MAX_GRID_DEPTH = 4  # from a text's element up to its cell in a grid that is not a table
_MAX_GRID_COLUMNS = 40
_DIGIT = re.compile(r"\d")
_LEADING_INTEGER = re.compile(r"\s*\+?0*([1-9][0-9]{0,3})")  # browsers ignore what follows it


class TableGrid:
    """`container` is a `table`, or an element whose children are rows and whose grandchildren are cells."""

    def __init__(self, container: Element) -> None:
        self.container = container
        self.row_elements = get_row_elements(container)

    @cached_property
    def rows(self) -> list[list[Element | None]]:
        """All of equal length; a spanning cell stands at each position. Empty past `limits.MAX_TABLE_CELLS`."""
        cells_by_row: list[dict[int, Element]] = [{} for _ in self.row_elements]
        cell_count = 0
        for row_index, row in enumerate(self.row_elements):
            column_index = 0
            for cell in get_cells(row):
                while column_index in cells_by_row[row_index]:
                    column_index += 1
                column_indices = range(column_index, column_index + get_cell_span(cell, "colspan"))
                for covered_row in cells_by_row[row_index : row_index + get_cell_span(cell, "rowspan")]:
                    covered_row.update(dict.fromkeys(column_indices, cell))
                    cell_count += len(column_indices)
                if cell_count > limits.MAX_TABLE_CELLS:
                    return []
        width = max((max(cells) + 1 for cells in cells_by_row if cells), default=0)
        if width * len(cells_by_row) > limits.MAX_TABLE_CELLS:
            return []
        return [[cells.get(column_index) for column_index in range(width)] for cells in cells_by_row]

    @cached_property
    def columns(self) -> list[list[Element | None]]:
        return [list(column) for column in zip(*self.rows, strict=True)]

    @cached_property
    def header_index(self) -> int:
        """The index of the header row: the first with several cells, so that a title row above it is passed over."""
        return next((index for index, row in enumerate(self.row_elements) if len(get_cells(row)) > 1), 0)

    @cached_property
    def has_header(self) -> bool:
        """Whether the header row holds labels rather than data: it is set off from the next row, or has no digit.

        A grid that is not a table must set it off, since any list of cards is such a grid.
        """
        header, *body = self.row_elements[self.header_index : self.header_index + 2] or [self.container]
        if body and _is_styled_as_header(header) and not _is_styled_as_header(body[0]):
            return True
        return header.tag == "tr" and not any(_DIGIT.search(str(text)) for text in header.itertext())

    def get_header(self, cell: Element) -> Element | None:
        """The cell of the header row above `cell`. None for a cell in or above that row, or under several headers."""
        row = cell.getparent()
        if row is None or row not in self._body_rows:
            return None
        header_row = self.row_elements[self.header_index]
        if len(row) == len(header_row):  # the usual case needs no grid
            return header_row[row.index(cell)]
        return self._headers_by_cell.get(cell)

    def get_row_cells(self, row: Element) -> list[Element | None]:
        """The entry of `rows` for the element `row`; empty if it has none."""
        return self._cells_by_row.get(row, [])

    @cached_property
    def _cells_by_row(self) -> dict[Element, list[Element | None]]:
        return dict(zip(self.row_elements, self.rows, strict=False))

    @cached_property
    def _body_rows(self) -> frozenset[Element]:
        return frozenset(self.row_elements[self.header_index + 1 :])

    @cached_property
    def _headers_by_cell(self) -> dict[Element | None, Element | None]:
        headers: dict[Element | None, Element | None] = {}
        for row in self.rows[self.header_index + 1 :]:
            for cell, header in zip(row, self.rows[self.header_index], strict=True):
                if headers.setdefault(cell, header) is not header:
                    headers[cell] = None
        return headers


@lru_cache(maxsize=4)
def get_grid(container: Element) -> TableGrid:
    """The cached grid. Code that changes the tree constructs `TableGrid` itself."""
    return TableGrid(container)


def get_row_elements(container: Element) -> list[Element]:
    if container.tag not in _TABLE_PART_TAGS:
        return [child for child in container if len(child)]
    return list(_iter_table_rows(container))


def _iter_table_rows(element: Element) -> Iterator[Element]:
    """Pages also put a `form` or `div` around rows."""
    for child in element:
        if child.tag == "tr":
            yield child
        elif child.tag not in ("table", *CELL_TAGS):
            yield from _iter_table_rows(child)


def get_cells(row: Element) -> list[Element]:
    return list(row.iterchildren(*CELL_TAGS) if row.tag == "tr" else row)


def get_cell_span(cell: Element, attribute: str) -> int:
    """The value of `rowspan` or `colspan`, from 1 to `limits.MAX_CELL_SPAN`."""
    match = _LEADING_INTEGER.match(cell.get(attribute, ""))
    return min(int(match[1]), limits.MAX_CELL_SPAN) if match else 1


def get_spanned_rows(cell: Element) -> list[Element]:
    """The rows below its own that `cell` covers."""
    row = cell.getparent()
    return [] if row is None else list(islice(row.itersiblings("tr"), get_cell_span(cell, "rowspan") - 1))


def find_table_cell(element: Element) -> Element | None:
    """The innermost `td` or `th` that is or contains `element`."""
    return element if element.tag in CELL_TAGS else next(element.iterancestors(*CELL_TAGS), None)


def iter_enclosing_cells(element: Element) -> Iterator[tuple[TableGrid, Element]]:
    """Each grid with its cell that is or contains `element`, from the innermost to the nearest table."""
    for level, cell in enumerate(get_ancestor_chain(element)):
        if cell.tag in CELL_TAGS:
            if (table := next(cell.iterancestors("table"), None)) is not None:
                yield get_grid(table), cell
            return
        row = cell.getparent()
        container = None if row is None else row.getparent()
        if level < _MAX_GRID_DEPTH and row is not None and container is not None and is_grid_row(row):
            yield get_grid(container), cell


def is_grid_row(element: Element) -> bool:
    """Whether `element` has several cells, and a neighbour with the same tag and as many."""
    if next(islice(element, _MAX_GRID_COLUMNS, None), None) is not None:  # `len` is linear in the children
        return False
    if len(element) < 2 or element.tag not in BLOCK_TAGS or (element.text or "").strip():
        return False
    if any(child.tag in ("br", "hr") or (child.tail or "").strip() for child in element):
        return False
    neighbours = (element.getprevious(), element.getnext())
    return any(row is not None and row.tag == element.tag and len(row) == len(element) for row in neighbours)


def get_column_header(cell: Element) -> Element | None:
    """`TableGrid.get_header` for a `td` or `th`."""
    table = next(cell.iterancestors("table"), None)
    return None if table is None else get_grid(table).get_header(cell)


def find_column_label(element: Element) -> Element | None:
    """The header of the column that contains `element`, in the innermost grid that has a row of labels."""
    for grid, cell in iter_enclosing_cells(element):
        header = grid.get_header(cell)
        if header is not None and grid.has_header:
            return header
    return None


def transpose_rows(rows: Sequence[Element], parent: Element) -> list[Element]:
    """Move the cells of `rows`, which have equally many, into one new child of `parent` for each column."""
    row_tag = str(rows[0].tag)
    new_rows = []
    for column in list(zip(*map(get_cells, rows), strict=True)):
        new_row = etree.SubElement(parent, row_tag)
        new_row.extend(column)
        new_rows.append(new_row)
    return new_rows


def transpose_tables(root: Element) -> tuple[Element, dict[Element, Element]]:
    """A copy of `root` with each table transposed, and the original of each element of the copy.

    Rows with fewer cells than the widest, such as subheadings, are left out.
    """
    copy = deepcopy(root)
    originals = dict(zip(copy.iter(), root.iter(), strict=True))
    for table in list(copy.iter("table")):
        rows = get_row_elements(table)
        width = max((len(get_cells(row)) for row in rows), default=0)
        table[:] = []
        if width:
            for new_row in transpose_rows([row for row in rows if len(get_cells(row)) == width], table):
                originals[new_row] = originals[new_row[0]]
    return copy, originals


def _is_styled_as_header(row: Element) -> bool:
    parent = row.getparent()
    if parent is not None and parent.tag == "thead":
        return True
    if row.tag != "tr" and _HEADER_ATTRIBUTE.search(row.get("class", "")):
        return True
    return all(
        cell.get("role") == "columnheader" or next(cell.iter(*_HEADER_TAGS), None) is not None
        for cell in get_cells(row)
    )
