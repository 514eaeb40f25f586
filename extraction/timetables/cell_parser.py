"""What a timetable's cell or heading says, by the rules' classes."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

import regex

from ...knowledge.compiler.patterns import KnowledgeBase
from ..datetimes import to_24_hour
from .models import DAY_MINUTES, Departure, TransitService
from .service_days import ServiceDayParser

type Marker = Literal["arrives", "departs"]

_ROLES = ("stop", "line", "direction", "days", "times", "arrival", "hour", "measure", "other")
_TIME_FILLER = re.compile(r"[\s,;|/·•&→()\[\]*–—-]*")
_RANGE_SEPARATOR = re.compile(r" ?[-–—→] ?")
_MAX_TRIP_MINUTES = 4 * 60
_DIGIT = re.compile(r"\d")
_NOTE = re.compile(r" ?[-–]? ?\(?([^\d()]{4,40}?)\)?")
_TWO_LETTERS = re.compile(r"[^\W\d_]{2}|[\u3040-\u9fff]")
_SPACED_TIME = re.compile(r"^([0-2]?\d) ([0-5]\d)(?=\D{0,4}$)")
_MAX_NAME_LENGTH = 80
_MAX_NAME_WORDS = 10
_MAX_LOWER_CASE_WORDS = 3
_MAX_PLACEHOLDER_LENGTH = 5  # such as "SRC" or "--" in place of a first stop's arrival
_POINT_NUMBER = re.compile(
    r"^(?:(?:Stop )?\w\d?\n|[x*•] )"
)  # by which a route map names the stop, or the sign of a request stop
_STOP_CODE = re.compile(r"\n[A-Z0-9]{2,5}$")
_NAME_PUNCTUATION = " ,;:|·•-–—→➔⇒>"
_TRIP_LABEL = re.compile(r"^[^:]{1,20}: (?=\D)")


class CellTimes(NamedTuple):
    departures: tuple[Departure, ...] = ()
    marker: Marker | None = None
    has_separator: bool = False
    """False for "0610", which may be any number."""


class Stop(NamedTuple):
    name: str
    marker: Marker | None


class CellParser:
    """Results are cached by text, because tables repeat their cells and are read in both orientations."""

    def __init__(self, knowledge: KnowledgeBase) -> None:
        self._class, self._meaning = knowledge.get_token_class, knowledge.get_word_value
        self.service_days = ServiceDayParser(knowledge)
        self.parse_times = cache(self._parse_times)
        self.parse_stop = cache(self._parse_stop)
        self.parse_marker = cache(self._parse_marker)
        self.parse_service = cache(self._parse_service)
        self.parse_itinerary = cache(self._parse_itinerary)
        self.get_header_role = cache(self._get_header_role)

    def _parse_times(self, text: str) -> CellTimes:
        """Empty unless the text is nothing but times, and perhaps a marker such as "dep"."""
        if not _DIGIT.search(text):
            return CellTimes()
        lines = [
            line
            for line in text.split("\n")
            if len(line) > _MAX_PLACEHOLDER_LENGTH
            or not line.isupper()
            or self._class("times").search(line)
            or self.parse_meridiem(line)
        ]
        text, marker = self._split_marker(" ".join(lines))
        text = _SPACED_TIME.sub(r"\1:\2", text)
        matches = list(self._class("times").finditer(text)) if text.lstrip("([*")[:1].isdigit() else []
        if not matches:
            return CellTimes()
        departures = tuple(map(self._build_departure, matches))
        if not _TIME_FILLER.fullmatch(self._class("conjunction").sub("", self._class("times").sub("", text))):
            note = _NOTE.fullmatch(text, matches[0].end()) if matches[0]["separator"] else None
            if not note or not (note[1].islower() or self.is_label(note[1])):
                return CellTimes()
            departures = (departures[0]._replace(footnote=note[1]),)
        if len(matches) == 2 and _RANGE_SEPARATOR.fullmatch(text, matches[0].end(), matches[1].start()):
            is_trip = (departures[1].minute - departures[0].minute) % (DAY_MINUTES // 2) <= _MAX_TRIP_MINUTES
            departures = departures[:1] if is_trip else ()  # a departure and its arrival, or else operating hours
        return CellTimes(departures, marker, matches[0]["separator"] is not None)

    def parse_minutes(self, text: str, hour: int) -> list[Departure]:
        minute = self._class("minute")
        matches = minute.finditer(text) if text[:1].isdigit() and _TIME_FILLER.fullmatch(minute.sub("", text)) else ()
        return [
            Departure(60 * hour + int(match["minute"]), _get_footnote(match), is_unambiguous=True) for match in matches
        ]

    def parse_hour(self, text: str) -> int | None:
        match = self._class("hour_alone").fullmatch(text)
        return self._get_hour(match) if match else None

    def parse_interval(self, text: str) -> int | None:
        match = self._class("interval").search(text)
        return int(match["minutes"]) or None if match else None

    def parse_meridiem(self, text: str) -> str | None:
        """Return "am" or "pm" for a cell that heads the times of one half of the day."""
        match = self._class("day_part").fullmatch(text) if len(text) < _MAX_NAME_LENGTH else None
        return self._meaning("day_half", match["half"]) if match else None

    def _get_header_role(self, text: str) -> str | None:
        """What a row or column with this header holds. Of "Direction / Via", the first part decides."""
        for name in dict.fromkeys([text, re.split(r" ?[/(\n]", text)[0]]):
            name = " ".join(name.split()).strip(" :#")
            if role := next((role for role in _ROLES if self._class(f"heads({role})").fullmatch(name)), None):
                return role
        return None

    def _parse_marker(self, text: str) -> Marker | None:
        """The marker that is the whole of `text`. "Arr./Dep." counts as a departure."""
        match = self._class("marker").fullmatch(text.strip("() :"))
        return _get_marker(match) if match else None

    def _split_marker(self, text: str) -> tuple[str, Marker | None]:
        for class_name in ("leading_marker", "trailing_marker"):
            if match := self._class(class_name).search(text):
                return text[: match.start()] + text[match.end() :], _get_marker(match)
        return text, None

    def _parse_stop(self, text: str) -> Stop | None:
        """None for a header, a marker, a label or a sentence."""
        if not _TWO_LETTERS.search(text) or self.parse_marker(text):
            return None
        name, marker = self._split_marker(
            " ".join(_STOP_CODE.sub("", _POINT_NUMBER.sub("", text)).split()).rstrip(" :")
        )
        name = re.sub(r" ?\.{2,}$", "", name).strip(_NAME_PUNCTUATION)
        words = name.split()
        if len(name) > _MAX_NAME_LENGTH or len(words) > _MAX_NAME_WORDS or not _TWO_LETTERS.search(name):
            return None
        if name.islower() or sum(map(str.islower, words)) > _MAX_LOWER_CASE_WORDS or self._class("clock").search(name):
            return None
        is_header = self.get_header_role(name) and not self._class("stop_name").fullmatch(name)
        is_label = self.is_label(name) or self.parse_meridiem(name) or self._class("no_stop").fullmatch(name)
        return None if is_header or is_label or self.parse_interval(name) else Stop(name, marker)

    def _parse_itinerary(self, text: str) -> list[tuple[Stop, Departure]]:
        """Parse a line in which each time stands beside its stop: "Markt 10.05 – Hafen 10.08", "6.45am Mill Lane"."""
        matches = [match for match in self._class("times").finditer(text) if match["separator"]]
        if not matches:
            return []
        if calls := list(self._iter_call_clauses(text)):
            return calls
        # A capital after a space starts the next name, and is no footnote.
        ends = [
            match.start("footnote")
            if (match["footnote"] or "").startswith(" ") and match["footnote"].strip().isalpha()
            else match.end()
            for match in matches
        ]
        starts = [*(match.start() for match in matches), len(text)]
        gaps = [
            text[start:end].removeprefix(")").removesuffix("(").strip(_NAME_PUNCTUATION)
            for start, end in zip([0, *ends], starts, strict=True)
        ]
        is_time_first = not gaps[0] or bool(self.parse_marker(gaps[0]))
        names, remainder = (gaps[1:], "") if is_time_first else ([_TRIP_LABEL.sub("", gaps[0]), *gaps[1:-1]], gaps[-1])
        stops = [self.parse_stop(name) for name in names]
        if 2 * sum(stop is None for stop in stops) >= len(stops) + (len(stops) == 1) or (len(stops) == 1 and remainder):
            return []
        departures = [
            self._build_departure(match)._replace(footnote="") if end < match.end() else self._build_departure(match)
            for match, end in zip(matches, ends, strict=True)
        ]
        return [(stop, departure) for stop, departure in zip(stops, departures, strict=True) if stop]

    def _iter_call_clauses(self, text: str) -> Iterator[tuple[Stop, Departure]]:
        """Parse "departs Mill Lane at 7:40 and 8:10, arrives at Harbour at 8:25"."""
        for clause in self._class("call_clause").finditer(text):
            if stop := self.parse_stop(clause["stop"]):
                for match in self._class("times").finditer(text, *clause.span("call_times")):
                    yield Stop(stop.name, _get_marker(clause)), self._build_departure(match)._replace(footnote="")

    def _parse_service(self, text: str) -> TransitService:
        """The line, direction, days and period that a label names."""
        if not text:
            return TransitService()
        line, direction = (self.find_slot_value(slot, [text]) for slot in ("line", "direction"))
        days = self.service_days.parse_days(text)
        if not (days or line) and (journey := self._class("journey").match(text)):
            return TransitService(journey["origin"], line, journey["destination"])
        return TransitService(None, line, direction, days, self.service_days.parse_validity(text))

    def is_label(self, text: str) -> bool:
        """Whether it names days, a period, a line or a direction, and no stop."""
        service = self.parse_service(text)
        if service.days and not re.search(r"[^\W\d_]{4}", self._class("day_label_word").sub("", text)):
            return True
        return bool(
            service.stop
            or service.validity
            or self._class("named_line").match(text)
            or self._class("named_direction").match(text)
        )

    def find_slot_value(self, slot: str, lines: Sequence[str]) -> str | None:
        """The first line, stop or direction that the lines name."""
        matches = (self._class(f"named_{slot}").search(line) for line in lines)
        name = next((match[slot] for match in matches if match), None)
        if not name or slot == "line":
            return name
        name = self._trim_name(name)
        return None if name and self.get_header_role(name) and slot == "direction" else name

    def find_described_stop(self, lines: Sequence[str]) -> str | None:
        """The stop in a sentence such as "All buses leave from Mill Lane"."""
        return next((match["stop"] for line in lines if (match := self._class("described_stop").search(line))), None)

    def find_route(self, text: str) -> tuple[str, str] | None:
        """The origin and destination in a heading such as "Marlow to Gull Island"."""
        match = self._class("route").search(text)
        names = [self._trim_name(match[end]) for end in ("origin", "destination")] if match else []
        stops = [stop.name for name in names if name and (stop := self.parse_stop(name))]
        return (stops[0], stops[1]) if len(stops) == len(names) > 0 else None

    def _trim_name(self, name: str) -> str | None:
        cuts = (
            self._class("days").search(name),
            self._class("towards").search(name, 1),
            self._class("name_tail").search(name),
        )
        return name[: min((cut.start() for cut in cuts if cut), default=len(name))].strip(" ,-–") or None

    def find_compass_direction(self, lines: Sequence[str]) -> str | None:
        return next((match[0] for line in lines if (match := self._class("bound").search(line))), None)

    def is_about_transport(self, text: str) -> bool:
        return bool(self._class("transport").search(text))

    def _get_hour(self, match: regex.Match[str]) -> int:
        return to_24_hour(int(match["hour"]), match["half"] and self._meaning("half", match["half"]))

    def _build_departure(self, match: regex.Match[str]) -> Departure:
        hour = self._get_hour(match)
        is_unambiguous = bool(match["half"]) or hour > 12 or match["hour"].startswith("0")
        return Departure(60 * hour + int(match["minute"] or 0), _get_footnote(match), is_unambiguous)


def _get_marker(match: regex.Match[str]) -> Marker:
    return "departs" if match["departs"] else "arrives"


def _get_footnote(match: regex.Match[str]) -> str:
    return (match["footnote"] or "").strip()
