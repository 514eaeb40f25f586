"""Reads the timetables of one page: a record for each stop, line, direction, kind of day and validity period."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from ...knowledge.compiler.patterns import KnowledgeBase
from ..kinds.extractor import RuleExtractor
from ..kinds.outline import is_sentence
from ..meta.record_lists import RecordList
from ..page import Page
from ..page.parser import Element
from ..page.regions import iter_lines
from ..page.text import Span
from ..records import Record, Row
from .cell_parser import CellParser
from .grids import Grid, iter_element_grids, iter_text_grids
from .models import Departure, StopTime, TransitService, Validity
from .table_parser import parse_table

_LINES_ABOVE = 6
_LEGEND_LINES = 12
_MAX_LINE_LENGTH = 240
_MAX_MARK_LENGTH = 4
_MIN_STOP_TIMES = 3
_MIN_MARKED_STOP_TIMES = 2  # where the table itself says "dep" or "arr"


@dataclass
class _Schedule:
    departures: list[Departure] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)
    stop_cell: Element | None = None


class TimetableExtractor(RuleExtractor):
    def __init__(self, page: Page, knowledge: KnowledgeBase) -> None:
        super().__init__(page, knowledge)
        self._parser = CellParser(knowledge)

    def find_record_lists(self) -> list[RecordList]:
        """A table's own rows and columns say more than a wrapper could."""
        return []

    def build_records(self) -> list[Record]:
        schedules: dict[TransitService, _Schedule] = {}
        tables = self._parse_tables()
        min_offset, inherited = 0, list[str]()
        for table_index, (grid, stop_times) in enumerate(tables):
            above = self._list_preceding_lines(grid.span, min_offset)
            if not self._is_about_transport(grid, [*above, *inherited]):
                continue
            next_start = tables[table_index + 1][0].span.start if table_index + 1 < len(tables) else len(self.page.text)
            legend = self._read_legend(grid.span, above, next_start)
            for stop_time in self._fill_services(stop_times, above, inherited, set(schedules)):
                schedule = schedules.setdefault(stop_time.service, _Schedule(stop_cell=stop_time.stop_cell))
                marks = self._list_marks(stop_time, legend)
                schedule.departures.append(stop_time.departure._replace(footnote=" ".join(marks)))
                schedule.legend |= {mark: legend[mark.strip("()")] for mark in marks if mark.strip("()") in legend}
            min_offset, inherited = grid.span.end, [*above, *inherited][: 4 * _LINES_ABOVE]
        return [self._build_service_record(service, schedule) for service, schedule in schedules.items()]

    def _parse_tables(self) -> list[tuple[Grid, list[StopTime]]]:
        """The grids with enough times, in document order. Text is read only outside the tables that gave times."""
        tables = list(self._iter_parsed(iter_element_grids(self.page, self._parser)))
        tables += self._iter_parsed(iter_text_grids(self.page, self._parser, sorted(grid.span for grid, _ in tables)))
        return sorted(tables, key=lambda table: table[0].span)

    def _iter_parsed(self, grids: Iterator[Grid]) -> Iterator[tuple[Grid, list[StopTime]]]:
        for grid in grids:
            stop_times = parse_table(grid.rows, self._parser)
            if len(stop_times) >= (_MIN_MARKED_STOP_TIMES if self._has_marker(grid) else _MIN_STOP_TIMES):
                yield grid, stop_times

    def _has_marker(self, grid: Grid) -> bool:
        return self.knowledge.get_token_class("certain_marker").search(self.page.text, *grid.span) is not None

    def _list_preceding_lines(self, span: Span, min_offset: int) -> list[str]:
        """The short lines and the headings since the last timetable, the nearest first."""
        text = self.page.text[max(min_offset, span.start - _LINES_ABOVE * _MAX_LINE_LENGTH) : span.start]
        lines = [line for line in text.split("\n")[::-1] if 0 < len(line) <= _MAX_LINE_LENGTH][:_LINES_ABOVE]
        headings = [each for each in self.outline.find_section_headings(span.start) if each.start >= min_offset]
        return list(dict.fromkeys([*lines, *map(self.outline.get_text, headings)]))

    def _is_about_transport(self, grid: Grid, above: list[str]) -> bool:
        parser = self._parser
        edges = {cell.text for cell in (*grid.rows[0], *(row[0] for row in grid.rows))}
        labels = [
            text
            for text in edges
            if parser.get_header_role(text) or parser.is_label(text) or self._get_station_town(text)
        ]
        has_lines = any(parser.get_header_role(text) == "line" for text in labels)
        return (
            has_lines
            or self._has_marker(grid)
            or parser.is_about_transport("\n".join([*above, *labels, *self._titles]))
        )

    @cached_property
    def _titles(self) -> list[str]:
        return [self.locations.site.heading, self.locations.site.title]

    def _read_legend(self, span: Span, above: list[str], next_start: int) -> dict[str, str]:
        """Map each footnote mark to its text. A legend below the table takes precedence over one elsewhere."""
        text = self.page.text
        below = [text[slice(*line)] for line in islice(iter_lines(text, Span(span.end, next_start)), _LEGEND_LINES)]
        return self._page_legend | self._parse_legend(
            [*above, *self.outline.get_text(span).split("\n")[-_LEGEND_LINES:], *below]
        )

    @cached_property
    def _page_legend(self) -> dict[str, str]:
        return self._parse_legend(self.page.text.split("\n"))

    def _parse_legend(self, lines: Sequence[str]) -> dict[str, str]:
        entry = self.knowledge.get_token_class("legend_entry")
        matches = (entry.match(part) for line in lines if len(line) <= _MAX_LINE_LENGTH for part in line.split(" | "))
        return {match["mark"].strip("()"): match["meaning"].strip() for match in matches if match}

    def _list_marks(self, stop_time: StopTime, legend: dict[str, str]) -> list[str]:
        """A time's own mark, and those that restrict the days of its whole trip."""
        trip_marks = (
            mark
            for mark in sorted(stop_time.trip_footnotes)
            if self._parse_restriction(legend.get(mark.strip("()"), ""))
        )
        return list(dict.fromkeys(filter(None, (stop_time.departure.footnote, *trip_marks))))

    def _parse_restriction(self, footnote_text: str) -> Row:
        service = self._parser.parse_service(footnote_text)
        values = {"days": service.days} | (service.validity._asdict() if service.validity else {})
        return {name: value for name, value in values.items() if value}

    def _fill_services(
        self,
        stop_times: Sequence[StopTime],
        above: list[str],
        inherited: list[str],
        known_services: set[TransitService],
    ) -> Iterator[StopTime]:
        """A direction is the table's own or its last stop. The other fields may be named further up the page."""
        parser, wider = self._parser, [*above, *inherited, *self._titles]
        days, validity = self._find_days(wider), self._find_validity(above) or self._find_validity(wider)
        described_stop = parser.find_described_stop(wider)
        above, wider = (
            [line for line in lines if line in self._headings or not is_sentence(line)] for lines in (above, wider)
        )
        own_stop, own_direction = self._find_stop_and_direction(above)
        page_stop, page_direction = self._find_stop_and_direction(wider)
        defaults = TransitService(
            own_stop or page_stop or described_stop, parser.find_slot_value("line", wider), None, days, validity
        )
        has_stops = any(stop_time.service.stop for stop_time in stop_times)
        if has_stops:
            own_direction, page_direction = (parser.find_slot_value("direction", lines) for lines in (above, wider))
        fallback_direction = parser.find_compass_direction(above) or page_direction
        has_line_heading = bool(parser.find_slot_value("line", [line for line in wider if line in self._headings]))
        for stop_time in stop_times:
            terminus = stop_time.terminus
            direction = stop_time.service.direction or own_direction or terminus or fallback_direction
            if direction and terminus and (direction in terminus or direction == stop_time.service.stop):
                direction = terminus
            service = stop_time.service.fill_from(defaults)._replace(direction=direction)
            # A further table for the same service, without a heading of its own, is probably the way back.
            is_unattributed = not (stop_time.service.stop or own_stop) and service in known_services
            if not is_unattributed and (service.stop or stop_time.service.line or direction or has_line_heading):
                yield stop_time._replace(service=service)

    def _find_stop_and_direction(self, lines: Sequence[str]) -> tuple[str | None, str | None]:
        parser = self._parser
        stop, direction = parser.find_slot_value("stop", lines), parser.find_slot_value("direction", lines)
        if not stop and (
            route := next(filter(None, map(parser.find_route, filter(self._headings.__contains__, lines))), None)
        ):
            return route
        return stop, direction

    @cached_property
    def _headings(self) -> set[str]:
        return {*map(self.outline.get_text, self.outline.find_headings(0, len(self.page.text))), *self._titles}

    def _find_days(self, lines: Sequence[str]) -> str | None:
        """A line such as "Saturday only" that is no heading explains a mark or a colour, and applies to some trips."""
        legend_entry, restriction = map(self.knowledge.get_token_class, ("legend_entry", "restriction"))
        labels = [line for line in lines if not legend_entry.match(line)]
        ranked = sorted(labels, key=lambda line: line not in self._headings and restriction.search(line) is not None)
        return next(filter(None, (self._parser.parse_service(line).days for line in ranked)), None)

    def _find_validity(self, lines: Sequence[str]) -> Validity | None:
        """Notices have periods too. Among several, only one in a heading or after a word such as "valid" counts."""
        legend_entry, valid_word = map(self.knowledge.get_token_class, ("legend_entry", "valid_word"))
        periods = {
            line: period
            for line in lines
            if not legend_entry.match(line) and (period := self._parser.parse_service(line).validity)
        }
        for line, period in periods.items():
            is_only_period = len(set(periods.values())) == 1 and not is_sentence(line)
            if valid_word.search(line) or (
                is_only_period and (line in self._headings or self._parser.is_about_transport(line))
            ):
                return period
        return None

    def _build_service_record(self, service: TransitService, schedule: _Schedule) -> Record:
        locations, stop = self.locations, service.stop or ""
        town_name = stop.partition(",")[0] if "," in stop else self._get_station_town(stop)
        place = locations.find_place_by_name(stop) or locations.find_town_in(town_name) or locations.page_town
        if schedule.stop_cell is not None:
            place = locations.add_map_position(place, schedule.stop_cell)
        inline_notes = {
            each.footnote: each.footnote for each in schedule.departures if len(each.footnote) > _MAX_MARK_LENGTH
        }
        restrictions = {mark: self._parse_restriction(text) for mark, text in (inline_notes | schedule.legend).items()}
        slots = {slot: getattr(service, slot) for slot in ("stop", "line", "direction", "days")} | {
            "times": list(dict.fromkeys(map(str, schedule.departures))),
            **(service.validity or Validity(None, None))._asdict(),
            "footnotes": [f"{mark} {text}" for mark, text in schedule.legend.items()],
            "restrictions": {mark: restriction for mark, restriction in restrictions.items() if restriction},
        }
        return Record(
            locations.add_provenance(place, "pattern"), self.kind, slots, " ".join(filter(None, (stop, service.line)))
        )

    def _get_station_town(self, stop: str) -> str | None:
        """The town before a word for a station, as in "Trier Hbf" or "Leeds Bus Station"."""
        match = self.knowledge.get_token_class("in_town").fullmatch(stop)
        return match["town"] if match else None
