"""Finds the grids of cells that may be timetables: tables, grids of other elements, and lines of text."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..kinds.entries import is_covered
from ..page import Page
from ..page.parser import Element
from ..page.regions import iter_lines
from ..page.tables import TableGrid, iter_enclosing_cells
from ..page.text import Span
from ..page.text_index import TextIndex
from .cell_parser import CellParser
from .models import CellRows, TimetableCell

_LINE_WITH_TIME = re.compile(r"(?m)^.*?\d(?:[:.h][0-5]\d|\d[0-5]\d,? [0-2]\d[0-5]\d\b).*$")
_FIRST_TIME = re.compile(r"(?<![\d:.])(?:\d\d?[:.h]|[0-2]\d)[0-5]\d(?!\d)")
_DIGIT = re.compile(r"\d")
_MAX_TEXT_LINE_LENGTH = 2000
_MIN_GRID_ROWS = 2


class Grid(NamedTuple):
    span: Span
    rows: CellRows


def iter_element_grids(page: Page, parser: CellParser) -> Iterator[Grid]:
    """Yield the innermost tables, and the grids of other elements in which a time fills a cell."""
    index = page.text_index
    grids: dict[Element, TableGrid] = {
        table: TableGrid(table)
        for table in page.root.iter("table")
        if table.find(".//table") is None and _DIGIT.search(index.get_text(table))
    }
    table_spans = sorted(filter(None, map(index.get_span, grids)))
    for line in _LINE_WITH_TIME.finditer(page.text):
        if is_covered(line.start(), table_spans) or not (time := _FIRST_TIME.search(line[0])):
            continue
        for grid, cell in iter_enclosing_cells(index.get_element_at(line.start() + time.start())):
            if grid.container.tag != "table" and parser.parse_times(index.get_text(cell)).departures:
                if len(grid.row_elements) >= _MIN_GRID_ROWS:
                    grids.setdefault(grid.container, grid)
                break
    yield from filter(None, (_read_grid(grid, index) for grid in grids.values()))


def _read_grid(grid: TableGrid, index: TextIndex) -> Grid | None:
    """The span leaves out a caption, which therefore counts among the lines above."""
    spans = {cell: span for row in grid.rows for cell in row if cell is not None and (span := index.get_span(cell))}
    cells: dict[Element | None, TimetableCell] = {
        cell: TimetableCell(index.text[slice(*span)], cell) for cell, span in spans.items()
    }
    rows = [[cells.get(cell, TimetableCell()) for cell in row] for row in grid.rows]
    return Grid(Span(min(spans.values()).start, max(spans.values()).end), rows) if spans else None


def iter_text_grids(page: Page, parser: CellParser, consumed_spans: Sequence[Span]) -> Iterator[Grid]:
    """Yield each run of lines with times outside the sorted `consumed_spans`, as rows of a label and its times."""
    text = page.text
    rows: list[list[str]] = []
    start = end = 0
    for line in _LINE_WITH_TIME.finditer(text):
        if (
            len(line[0]) > _MAX_TEXT_LINE_LENGTH
            or is_covered(line.start(), consumed_spans)
            or not (row := _split_line(line[0], parser))
        ):
            continue
        gap = [
            text[slice(*each)]
            for each in iter_lines(text, Span(max(end, line.start() - _MAX_TEXT_LINE_LENGTH), line.start()))
        ]
        has_label_line = bool(not row[0] and gap and (parser.parse_stop(gap[-1]) or parser.is_label(gap[-1])))
        if has_label_line:
            row[0] = gap.pop()
        if gap or not rows:
            yield from _build_text_grid(rows, Span(start, end))
            rows, start = [], line.start() - (len(row[0]) + 1 if has_label_line else 0)
        if rows and not row[0] and row[1]:
            rows[-1][1] += f" {row[1]}"
        else:
            rows.append(row)
        end = line.end()
    yield from _build_text_grid(rows, Span(start, end))


def _split_line(line: str, parser: CellParser) -> list[str] | None:
    """Return a label and its times, or an itinerary and an empty string. None for any other line."""
    if parser.parse_times(line).departures:
        return ["", line]
    first_time = _FIRST_TIME.search(line)
    if first_time and parser.parse_times(line[first_time.start() :]).departures:
        label = line[: first_time.start()].rstrip(" :.|·–-,;")
        return (
            [label, line[first_time.start() :]]
            if parser.parse_stop(label) or parser.is_label(label) or parser.parse_marker(label)
            else None
        )
    return [line, ""] if parser.parse_itinerary(line) else None


def _build_text_grid(rows: list[list[str]], span: Span) -> Iterator[Grid]:
    if rows:
        yield Grid(span, [list(map(TimetableCell, row)) for row in rows])
