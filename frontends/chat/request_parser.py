"""Parses a chat message: a command, a position or a question."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ...agents.query.question_parser import Question, parse_question
from ...config.errors import UsageError
from ...knowledge.geo import Location, Point

Command = Literal["help", "more", "stop", "calendar"]

_COMMANDS: dict[str, Command] = {
    **dict.fromkeys(("help", "hilfe", "hi", "hello", "hallo", ""), "help"),
    **dict.fromkeys(("more", "next", "mehr", "weiter"), "more"),
    **dict.fromkeys(("stop", "stopp", "cancel", "quit"), "stop"),
    **dict.fromkeys(("ical", "ics", "icalendar", "export"), "calendar"),
}
_GEO_URI = re.compile(r"\bgeo:(-?\d+(?:\.\d+)?),\s*(-?\d+(?:\.\d+)?)\S*", re.IGNORECASE)


@dataclass(frozen=True)
class ChatRequest:
    """The query fields that one message sets. Unset fields keep their previous values."""

    topic: str | None = None
    where: str | Point | None = None
    radius_km: float | None = None
    open_now: bool = False
    when: str | None = None


def parse_request(text: str, data_directory: Path, centre: Location | None = None) -> Command | ChatRequest:
    """`centre` is the location of the previous answer, if there is one."""
    text = " ".join(text.split()).strip(" .!?/")
    if text.lower() in _COMMANDS:
        return _COMMANDS[text.lower()]
    geo_match = _GEO_URI.search(text)
    text = _GEO_URI.sub("", text).strip()
    question = parse_question(text, data_directory, centre) if text else Question()
    where = parse_position(geo_match[1], geo_match[2]) if geo_match else question.location
    return ChatRequest(question.subject, where, question.radius_km, question.open_now, question.when)


def parse_position(lat: str, lon: str) -> Point:
    try:
        return Point(float(lat), float(lon))
    except ValueError as error:
        raise UsageError("that position's latitude and longitude are not numbers") from error
