"""Tree transforms that turn dates and times implied by markup into text that the event rules match."""

import re
from collections.abc import Iterator
from copy import deepcopy

from ...knowledge.compiler.patterns import KnowledgeBase
from ..page.parser import Element
from ..page.tables import TableGrid, get_spanned_rows
from ..page.transforms import Transform

_DOTTED_TIME = re.compile(r"\b([01]?\d|2[0-3])\.([0-5]\d)\b(?![.\d])")
_LOCAL_DATETIME = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::[\d.]+)?(?:[+-](?!00:?00)[\d:]+)?)?")
"""Excludes UTC, in which the day may differ from the displayed one."""
_MAX_DATE_FRAGMENT_LENGTH = 4  # a `time` element around only the day, month or year


def build_event_transforms(knowledge: KnowledgeBase) -> list[Transform]:
    transformer = _EventTransformer(knowledge)
    return [
        Transform(transformer.find_time_expansions, transformer.expand_time_elements),
        Transform(transformer.find_dotted_time_cells, transformer.normalize_dotted_times),
        Transform(transformer.find_spanning_date_cells, transformer.copy_spanning_dates),
    ]


class _EventTransformer:
    def __init__(self, knowledge: KnowledgeBase) -> None:
        self._date, self._time, self._time_label = map(knowledge.get_token_class, ("date", "time", "time_label"))

    def expand_time_elements(self, root: Element) -> None:
        """Rewrite `<time datetime="2027-06-05">Next Saturday</time>` to show its full date."""
        for element, text in self.find_time_expansions(root).items():
            element[:], element.text = [], text

    def find_time_expansions(self, root: Element) -> dict[Element, str]:
        return {element: text for element in root.iter("time") if (text := self._get_expanded_text(element))}

    def _get_expanded_text(self, element: Element) -> str | None:
        """Return None if the text is only a time of day, a date range or a complete date."""
        attribute_match = _LOCAL_DATETIME.fullmatch(element.get("datetime", "").strip())
        if not attribute_match:
            return None
        text = _join_text_nodes(element)
        date_match = self._date.search(text)
        if date_match is None:
            if len(text) <= _MAX_DATE_FRAGMENT_LENGTH or self._time.fullmatch(text):
                return None
            return " ".join(filter(None, attribute_match.groups()))
        if date_match["last_day"] or (date_match["year"] and not date_match["mark"]):
            return None
        return text[: date_match.start()] + attribute_match[1] + text[date_match.end() :]

    def normalize_dotted_times(self, root: Element) -> None:
        """Rewrite "9.30" as "9:30" in a column headed "Time"."""
        for cell in self.find_dotted_time_cells(root):
            for element in cell.iter("td", "th", "b", "strong", "span", "p", "div"):
                element.text = _DOTTED_TIME.sub(r"\1:\2", element.text or "")

    def find_dotted_time_cells(self, root: Element) -> list[Element]:
        cells = (cell for table in root.iter("table") for cell in self._iter_time_column_cells(table))
        return [cell for cell in cells if _DOTTED_TIME.match(_join_text_nodes(cell))]

    def _iter_time_column_cells(self, table: Element) -> Iterator[Element]:
        grid = TableGrid(table)
        if not grid.row_elements or table.find(".//table") is not None:
            return
        header_row = grid.row_elements[grid.header_index]
        time_headers = {cell for cell in header_row if self._time_label.fullmatch(_join_text_nodes(cell))}
        if not time_headers:
            return
        for column in grid.columns:
            if column[grid.header_index] in time_headers:
                yield from (cell for cell in column if cell is not None)

    def copy_spanning_dates(self, root: Element) -> None:
        """Give each row that a date cell spans its own copy of the cell."""
        for cell in self.find_spanning_date_cells(root):
            rows = get_spanned_rows(cell)
            cell.set("rowspan", "1")
            for row in rows:
                row.insert(0, deepcopy(cell))

    def find_spanning_date_cells(self, root: Element) -> list[Element]:
        """Return the date cells that start their row and span rows that each have a time of day."""
        cells = []
        for row in root.iter("tr"):
            spanned_rows = get_spanned_rows(row[0]) if len(row) else []
            is_spanning_date = spanned_rows and self._date.fullmatch(_join_text_nodes(row[0]))
            if is_spanning_date and all(self._time.search(_join_text_nodes(each)) for each in spanned_rows):
                cells.append(row[0])
        return cells


def _join_text_nodes(element: Element) -> str:
    return " ".join(" ".join(map(str, element.itertext())).split())
