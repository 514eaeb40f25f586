"""Reads a grid of cells. Its rows and columns are typed from all their cells, in both orientations."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from .cell_parser import CellParser, CellTimes, Marker, Stop
from .clock import apply_meridiem, expand_interval, infer_half_day, is_chronological, list_steps
from .models import CellRows, Departure, StopTime, TimetableCell, TransitService

_MIN_HOUR_ROWS = 3
_MIN_STOP_RATIO = 0.6
_NON_TIME_ROLES = ("line", "measure")
_TRIP_MARK = re.compile(r"[*†‡¹²³]{1,2}$|(?<=\d) ?\([A-Za-z0-9]\)$")


def parse_table(table: CellRows, parser: CellParser) -> list[StopTime]:
    orientations = table, list(zip(*table, strict=True))
    for rows in orientations:
        if stop_times := list(_parse_hour_rows(rows, parser)):
            return stop_times
    if not any(parser.parse_times(cell.text).departures for row in table for cell in row):
        return list(_OrientedTable(table, parser).iter_itinerary_times())
    best = max((_OrientedTable(rows, parser) for rows in orientations), key=_OrientedTable.rank_orientation)
    return [*best.list_stop_times(), *best.iter_itinerary_times()]


def _parse_hour_rows(table: CellRows, parser: CellParser) -> Iterator[StopTime]:
    """The sheet at a stop: an hour a row, and its minutes in a column for each kind of day."""
    hours = [parser.parse_hour(row[0].text) for row in table]
    counted = [hour for hour in hours if hour is not None]
    steps = [(later - hour) % 12 for hour, later in pairwise(counted)]
    if len(counted) < _MIN_HOUR_ROWS or 2 * steps.count(1) < len(steps):
        return
    if any(":" in cell.text for row, hour in zip(table, hours, strict=True) if hour is not None for cell in row[1:]):
        return  # the first column numbers stops or trips
    services = [TransitService()] * len(table[0])
    previous: Departure | None = None
    for row, hour in zip(table, hours, strict=True):
        if hour is None:
            services = [
                parser.parse_service(cell.text).fill_from(each) for cell, each in zip(row, services, strict=True)
            ]
            previous = None
            continue
        previous = infer_half_day(Departure(60 * hour, is_unambiguous=not 0 < hour <= 12), None, previous)
        for cell, service in list(zip(row, services, strict=True))[1:]:
            yield from (StopTime(service, each) for each in parser.parse_minutes(cell.text, previous.minute // 60))


@dataclass(frozen=True)
class _ColumnHeader:
    """What the rows without times say about the cells below them."""

    service: TransitService = field(default_factory=TransitService)
    role: str | None = None
    marker: Marker | None = None
    has_both_markers: bool = False
    """Each cell has an arrival and a departure."""
    meridiem: str | None = None
    footnote: str = ""


@dataclass
class _TimeRow:
    cells: Sequence[TimetableCell]
    times: list[CellTimes]
    headers: list[_ColumnHeader]
    section: int
    """Incremented by each header row that changes the service."""
    stop: Stop | None = None
    marker: Marker | None = None
    service: TransitService = field(default_factory=TransitService)
    meridiem: str | None = None


def _split_at_turnarounds(rows: list[_TimeRow]) -> list[list[_TimeRow]]:
    """Separate the way out from the way back, where a trip arrives at a stop and then departs for the previous one."""
    names = [row.stop and row.stop.name for row in rows]
    turns = [
        index
        for index in range(2, len(rows) - 1)
        if names[index] and names[index - 1] == names[index] != names[index + 1] and names[index + 1] in names[:index]
    ]
    return [rows[start:end] for start, end in pairwise([0, *turns, len(rows)])]


class _OrientedTable:
    """A table read with at most one stop in each row. Without a stop column, the stop is in a heading."""

    def __init__(self, table: CellRows, parser: CellParser) -> None:
        self._parser = parser
        self._banner_indices: set[int] = set()
        self._itinerary_rows: list[_TimeRow] = []
        self._rows = list(self._iter_time_rows(table))
        self._stop_column = self._select_stop_column()
        previous: _TimeRow | None = None
        for row in (*self._rows, *self._itinerary_rows):
            self._apply_row_labels(row, previous)
            previous = row

    def _iter_time_rows(self, table: CellRows) -> Iterator[_TimeRow]:
        parser = self._parser
        parsed = [[parser.parse_times(cell.text) for cell in row] for row in table]
        separator_counts = Counter(times.has_separator for row in parsed for times in row if times.departures)
        needs_separator = separator_counts[True] > 1
        headers, section, has_times = self._build_initial_headers(table, parsed), 0, False
        for cells, row_times in zip(table, parsed, strict=True):
            labels = (cell.text for cell, each in zip(cells[:2], row_times, strict=False) if not each.departures)
            row_role = next((role for role in map(parser.get_header_role, labels) if role not in (None, "other")), None)
            times = [
                CellTimes() if header.role in _NON_TIME_ROLES or (needs_separator and not each.has_separator) else each
                for header, each in zip(headers, row_times, strict=True)
            ]
            is_time_row = row_role != "measure" and any(
                each.departures and (each.has_separator or row_role != "line") for each in times
            )
            if is_time_row:
                has_times = True
                yield _TimeRow(cells, times, headers, section)
            elif any(map(self._parse_cell_itineraries, cells)):
                self._itinerary_rows.append(_TimeRow(cells, times, headers, section))
            elif (updated := self._apply_header_row(headers, cells, row_role, is_in_body=has_times)) != headers:
                section += [each.service for each in updated] != [each.service for each in headers]
                headers = updated

    def _build_initial_headers(self, table: CellRows, parsed: list[list[CellTimes]]) -> list[_ColumnHeader]:
        """A column with a single label, such as "Saturday" or "Afternoon", heads the columns after it."""
        time_indices = {index for row in parsed for index, times in enumerate(row) if times.departures}
        headers, current = [], _ColumnHeader()
        for index, column in enumerate(zip(*table, strict=True)):
            texts = {cell.text for cell in column} - {""}
            if len(texts) == 1 and index not in time_indices and index < max(time_indices, default=0):
                text = texts.pop()
                service = self._parser.parse_service(text).fill_from(current.service)
                meridiem = self._parser.parse_meridiem(text) or (
                    current.meridiem if service == current.service else None
                )
                if (header := _ColumnHeader(service, meridiem=meridiem)) != current:
                    self._banner_indices.add(index)
                    current = header
            headers.append(current)
        return headers

    def _apply_header_row(
        self, headers: list[_ColumnHeader], cells: Sequence[TimetableCell], row_role: str | None, *, is_in_body: bool
    ) -> list[_ColumnHeader]:
        """A single cell at the start of a row applies to all columns."""
        parser, texts = self._parser, [cell.text for cell in cells]
        is_banner = len(set(texts) - {""}) == 1 and bool(texts[0])
        if is_banner:
            texts = [texts[0]] * len(texts)
        roles = [None if is_banner else parser.get_header_role(text) for text in texts]
        if roles[0] in ("other", "days") and not any(roles[1:]):
            roles[0] = None  # a corner cell such as "Trip" may head its row as well as its column
        is_value_row = row_role in ("line", "direction") and len(set(roles) - {None, "other"}) == 1
        if is_in_body and not is_banner and not is_value_row and parser.parse_stop(texts[0]) and not any(roles):
            return headers  # a stop that no trip serves, or one of several stops in another orientation
        updated = []
        for header, text, role in zip(headers, texts, roles, strict=True):
            service, mark = parser.parse_service(text), _TRIP_MARK.search(text)
            if is_value_row and row_role and not role and text:
                service = service._replace(**{row_role: " ".join(_TRIP_MARK.sub("", text).split())})  # type: ignore[arg-type]
            markers = {parser.parse_marker(word) for word in re.split(r"[\s/]+", text)}
            updated.append(
                _ColumnHeader(
                    service.fill_from(header.service),
                    header.role if is_value_row else role or header.role,
                    parser.parse_marker(text) or ("arrives" if role == "arrival" else header.marker),
                    markers >= {"arrives", "departs"} or header.has_both_markers,
                    parser.parse_meridiem(text) or header.meridiem,
                    mark[0].strip() if mark and not is_banner else header.footnote,
                )
            )
        return updated

    def _select_stop_column(self) -> int | None:
        """The column in which most rows have a name. A header that says "Stop" decides, and any other excludes."""
        scores = {}
        for index in range(len(self._rows[0].cells) if self._rows else 0):
            role = self._rows[0].headers[index].role
            stops = [self._parse_row_stop(row, index) for row in self._rows if role in (None, "stop")]
            names = [stop.name for stop in stops if stop]
            texts = (row.cells[index].text for row in self._rows)
            named_row_count = sum(
                not (self._parser.parse_marker(text) or self._parser.is_label(text)) for text in texts
            )
            is_constant = len(set(names)) == 1 < len(names) and not any(stop and stop.marker for stop in stops)
            if names and len(names) >= _MIN_STOP_RATIO * named_row_count and (role or not is_constant):
                scores[index] = role == "stop", len(set(names)), -index
        return max(scores, key=scores.__getitem__, default=None)

    def _parse_row_stop(self, row: _TimeRow, index: int) -> Stop | None:
        """A cell that spans the times is a banner, and no stop."""
        cell = row.cells[index]
        is_banner = (
            len(row.cells) > 2
            and cell.element is not None
            and sum(each.element is cell.element for each in row.cells) > 2
        )
        return None if is_banner or row.times[index].departures else self._parser.parse_stop(cell.text)

    def _apply_row_labels(self, row: _TimeRow, previous: _TimeRow | None) -> None:
        parser = self._parser
        for index, (cell, times, header) in enumerate(zip(row.cells, row.times, row.headers, strict=True)):
            if times.departures or not cell.text or index in self._banner_indices:
                continue
            row.marker = row.marker or parser.parse_marker(cell.text)
            row.meridiem = row.meridiem or parser.parse_meridiem(cell.text)
            if header.role in ("line", "direction") and not parser.parse_service(cell.text).stop:
                value = " ".join(cell.text.partition("\n")[0].split())
                value = (header.role == "line" and parser.parse_service(value).line) or value
                row.service = row.service.fill_from(TransitService(**{header.role: value}))  # type: ignore[arg-type]
            elif header.role != "measure" and (index != self._stop_column or parser.is_label(cell.text)):
                label = "" if self._parse_cell_itineraries(cell) else cell.text
                row.service = row.service.fill_from(parser.parse_service(label))
        if self._stop_column is not None:
            row.stop = self._parse_row_stop(row, self._stop_column)
            text = row.cells[self._stop_column].text
            if previous and previous.stop and row.marker and (not text or parser.parse_marker(text)):
                row.stop = previous.stop._replace(marker=None)
            row.marker = row.marker or (row.stop.marker if row.stop else None)
        if previous and previous.meridiem and not row.meridiem and previous.section == row.section:
            row.meridiem = previous.meridiem

    def rank_orientation(self) -> tuple[object, ...]:
        """If both orientations have stops, less time passes between two stops than between two trips."""
        if self._stop_column is None:
            return False, sum(header.role is not None for row in self._rows[:1] for header in row.headers)
        is_labelled = self._rows[0].headers[self._stop_column].role == "stop" or any(row.marker for row in self._rows)
        trips = zip(*(row.times for row in self._rows), strict=True)
        steps = list_steps([[times.departures[0] for times in trip if times.departures] for trip in trips])
        has_several_stops = len({row.stop for row in self._rows if row.stop}) > 1
        return True, has_several_stops, is_labelled, -median(steps or [0])

    def list_stop_times(self) -> list[StopTime]:
        sections: dict[int, list[_TimeRow]] = {}
        for row in self._rows:
            if row.stop or row.service.stop or self._stop_column is None:
                sections.setdefault(row.section, []).append(row)
        return [
            stop_time
            for rows in sections.values()
            for leg in _split_at_turnarounds(rows)
            for stop_time in self._iter_section_times(leg)
        ]

    def _iter_section_times(self, rows: list[_TimeRow]) -> Iterator[StopTime]:
        """Arrivals count only at a stop that has no departures. An interval printed once holds for its whole column."""
        resolved = self._resolve_times(rows)
        along_rows = list_steps([[each for cell in row for each in cell] for row in resolved])
        along_columns = list_steps([[cell[0] for cell in column if cell] for column in zip(*resolved, strict=True)])
        if not (
            is_chronological([*along_rows, *along_columns]) or self._has_ordered_axis(rows, along_rows, along_columns)
        ):
            return
        markers = [
            [times.marker or row.marker or header.marker for times, header in zip(row.times, row.headers, strict=True)]
            for row in rows
        ]
        departing = {
            row.stop and row.stop.name
            for row, row_markers in zip(rows, markers, strict=True)
            if any(
                times.departures and marker != "arrives" for times, marker in zip(row.times, row_markers, strict=True)
            )
        }
        intervals = [
            self._parser.parse_interval(" ".join(cell.text for cell in column))
            for column in zip(*(row.cells for row in rows), strict=True)
        ]
        first_marks = [
            next((cell[0].footnote for cell in column if cell), "") for column in zip(*resolved, strict=True)
        ]
        for row, row_departures, row_markers in zip(rows, resolved, markers, strict=True):
            name = row.stop and row.stop.name
            stop_cell = None if self._stop_column is None else row.cells[self._stop_column].element
            terminus = self._find_terminus(rows, name)
            last, interval = None, None
            for index, departures in enumerate(row_departures):
                interval = interval if departures else intervals[index] or interval
                if row_markers[index] == "arrives" and (name is None or name in departing):
                    continue
                service = TransitService(name).fill_from(row.service).fill_from(row.headers[index].service)
                marks = frozenset(filter(None, (row.headers[index].footnote, first_marks[index] if name else "")))
                for departure in departures:
                    for each in (*(expand_interval(last, departure, interval) if last and interval else ()), departure):
                        yield StopTime(service, each, terminus, stop_cell, marks)
                    last, interval = departure, None

    def _has_ordered_axis(self, rows: list[_TimeRow], *axes: list[int]) -> bool:
        """Clock times need one ordered axis only: a table may list both directions, or several lines."""
        has_colons = all(
            ":" in cell.text
            for row in rows
            for cell, times in zip(row.cells, row.times, strict=True)
            if times.departures
        )
        return (has_colons or any(row.marker for row in rows)) and any(
            len(steps) > 1 and is_chronological(steps) for steps in axes
        )

    def _resolve_times(self, rows: list[_TimeRow]) -> list[list[list[Departure]]]:
        """The departures of each cell on the 24-hour clock."""
        uses_24_hours = any(
            departure.is_unambiguous
            and "m" not in cell.text.lower()
            and cell.text[-1].isdigit()
            and departure.minute >= 13 * 60
            for row in rows
            for cell, times in zip(row.cells, row.times, strict=True)
            for departure in times.departures
        )
        above: list[Departure | None] = [None] * len(rows[0].cells)
        resolved = []
        for row in rows:
            left: Departure | None = None
            resolved_row: list[list[Departure]] = []
            for index, (times, header) in enumerate(zip(row.times, row.headers, strict=True)):
                if index and header.service.days != row.headers[index - 1].service.days:
                    left = None
                resolved_row.append([])
                for position, departure in enumerate(
                    times.departures[-1:] if header.has_both_markers else times.departures
                ):
                    if not uses_24_hours:
                        departure = apply_meridiem(departure, row.meridiem or header.meridiem)
                        if row.stop:
                            departure = infer_half_day(departure, None if position else above[index], left)
                        else:
                            departure = infer_half_day(
                                departure, None, left or (None if row.service.days else above[index])
                            )
                    resolved_row[-1].append(left := departure)
                above[index] = next(iter(resolved_row[-1]), above[index])
            resolved.append(resolved_row)
        return resolved

    def _find_terminus(self, rows: list[_TimeRow], name: str | None) -> str | None:
        """A round trip has none. Of two stops that both have departures, each is the other's."""
        first, last = (row.stop and row.stop.name for row in (rows[0], rows[-1]))
        if len(rows) == 2 and name == last and all(row.marker == "departs" for row in rows):
            return first
        return last if last != first else None

    def _parse_cell_itineraries(self, cell: TimetableCell) -> list[list[tuple[Stop, Departure]]]:
        if self._parser.parse_times(cell.text).departures:
            return []
        return list(filter(None, map(self._parser.parse_itinerary, cell.text.split("\n"))))

    def iter_itinerary_times(self) -> Iterator[StopTime]:
        """Yield the times that stand beside their stops. Single calls in one row form one trip."""
        for row in (*self._rows, *self._itinerary_rows):
            itineraries = [each for cell in dict.fromkeys(row.cells) for each in self._parse_cell_itineraries(cell)]
            single_calls = [calls[0] for calls in itineraries if len(calls) == 1]
            for calls in filter(None, [single_calls, *(calls for calls in itineraries if len(calls) > 1)]):
                terminus = calls[-1][0].name if len(calls) > 1 else None
                if is_chronological(list_steps([[departure for _, departure in calls]])):
                    yield from (
                        StopTime(row.service._replace(stop=stop.name), departure, terminus) for stop, departure in calls
                    )
