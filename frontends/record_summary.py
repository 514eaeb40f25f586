"""A record of any kind as a title and a few lines, the same in every front-end."""

from collections.abc import Callable

from ..extraction.kinds.registry import EVENT, TIMETABLE
from ..extraction.records import Place, Record
from .display import UNNAMED, format_address
from .io.cells import format_cell

type _Summary = tuple[str | None, list[str | None]]


def summarize_record(record: Record) -> tuple[str, list[str]]:
    """Return the title, and lines with the location followed by the slots that the record's kind shows."""
    slots = {slot: format_cell(value) for slot, value in record.slots.items() if value}
    title, lines = _SUMMARIZERS.get(record.kind, _summarize_slots)(record.place, slots)
    return title or UNNAMED, [line for line in lines if line and line != title]


def _summarize_event(place: Place, slots: dict[str, str]) -> _Summary:
    title = slots.get("title", "Event")
    if "cancelled" in slots:
        title = f"Cancelled: {title}"
    return title, [slots.get("venue"), place.name, format_address(place), slots.get("note")]


def _summarize_timetable(place: Place, slots: dict[str, str]) -> _Summary:
    route = " ".join(f"{word} {slots[slot]}" for word, slot in (("Line", "line"), ("to", "direction")) if slot in slots)
    title = route[0].upper() + route[1:] if route else "Departures"
    return title, [", ".join(filter(None, (slots.get("stop"), format_address(place))))]


def _summarize_slots(place: Place, slots: dict[str, str]) -> _Summary:
    """The title is the `title` slot, or else the first slot, the name or the address."""
    address = format_address(place)
    title_slot = "title" if "title" in slots else next(iter(slots), "")
    slot_lines = [f"{slot}: {text}" for slot, text in slots.items() if slot != title_slot and text != address]
    return slots.get(title_slot) or place.name or address, [place.name, address, *slot_lines]


_SUMMARIZERS: dict[str, Callable[[Place, dict[str, str]], _Summary]] = {
    EVENT.name: _summarize_event,
    TIMETABLE.name: _summarize_timetable,
}
