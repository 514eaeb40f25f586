"""Rewrites a table of hours as text with one line for each day, so that the parser can read any orientation."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..page.parser import Element
from ..page.tables import TableGrid, iter_enclosing_cells
from ..page.text import Span
from ..page.text_index import TextIndex
from .clauses import SECONDARY_KINDS, get_token_kinds
from .disambiguation import read_tokens
from .lexer import normalize_digits
from .lexicon import DAY, TIME

_MAX_CELLS = 120
_MIN_DAY_CELLS = 2
_OPEN_MARKS = frozenset("●○◯〇◎⚫⚪✓✔✅■□◆")
_CLOSED_MARKS = frozenset(["", "/", "／", "×", "✕", "✖", "❌", "ー", "―", "－", "-", "–", "—"])


class LinearTable(NamedTuple):
    span: Span
    text: str


class _Cell(NamedTuple):
    text: str
    kinds: set[str]


def linearize_table(index: TextIndex, offset: int, language_hints: Sequence[str]) -> LinearTable | None:
    """Return the innermost grid at `offset` that has a row or a column of days, or None."""
    for grid, _ in iter_enclosing_cells(index.get_element_at(offset)):
        span = index.get_span(grid.container)
        if span is None or len(grid.row_elements) > _MAX_CELLS or sum(map(len, grid.rows)) > _MAX_CELLS:
            return None
        rows = _read_cells(grid, index, span, language_hints)
        for lines in (rows, [list(column) for column in zip(*rows, strict=True)]):
            if day_lines := list(_iter_day_lines(lines)):
                return None if None in day_lines else LinearTable(span, "\n".join(filter(None, day_lines)))
    return None


def _read_cells(grid: TableGrid, index: TextIndex, span: Span, language_hints: Sequence[str]) -> list[list[_Cell]]:
    """The table is tokenised as a whole, so that all cells decide its language."""
    tokens = read_tokens(normalize_digits(index.text[span.start : span.end]), 0, span.end - span.start, language_hints)

    def read_cell(element: Element | None) -> _Cell:
        start, end = (None if element is None else index.get_span(element)) or (0, 0)
        kinds = get_token_kinds([token for token in tokens if start <= span.start + token.start < end])
        return _Cell(index.text[start:end].replace("\n", " "), kinds)

    return [list(map(read_cell, row)) for row in grid.rows]


def _iter_day_lines(rows: list[list[_Cell]]) -> Iterator[str | None]:
    """Yield a line for each row that starts with a day. The rows above the first are the headers of the columns.

    The line is None if a cell cannot be read.
    """
    day_rows = [row for row in rows if row and DAY in row[0].kinds and TIME not in row[0].kinds]
    if len(day_rows) < _MIN_DAY_CELLS:
        return
    header_rows = rows[: rows.index(day_rows[0])]
    headers = [[row[column] for row in header_rows] for column in range(1, len(day_rows[0]))]
    for day, *cells in day_rows:
        values = [
            _format_value(cell, header)
            for cell, header in zip(cells, headers, strict=True)
            if all(label.kinds.isdisjoint(SECONDARY_KINDS) for label in header)
        ]
        times = " ".join(dict.fromkeys(filter(None, values)))
        yield None if None in values else f"{day.text}: {times or 'closed'}"


def _format_value(cell: _Cell, header: list[_Cell]) -> str | None:
    """A mark stands for the times in its header. Return None for a footnote mark or a seasonal column."""
    if cell.text in _CLOSED_MARKS or cell.kinds == {"closed"}:
        return ""
    if any(label.kinds & {"condition", "month"} for label in header):
        return None
    times = [label.text for label in header if TIME in label.kinds]
    if times and not cell.kinds:
        return " ".join(times) if cell.text.rstrip("\ufe0f\ufe0e") in _OPEN_MARKS else None
    return cell.text
