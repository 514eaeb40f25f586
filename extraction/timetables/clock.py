"""Resolves the times of a table: their half of the day, and the departures that an interval stands for."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..datetimes import to_24_hour
from .models import DAY_MINUTES, Departure

_HALF_DAY_MINUTES = DAY_MINUTES // 2
_MAX_HEADWAY_MINUTES = 9 * 60
_MIN_ORDERED_RATIO = 0.8


def apply_meridiem(departure: Departure, meridiem: str | None) -> Departure:
    """`meridiem` is that of the time's row group or column."""
    if not meridiem or departure.minute >= _HALF_DAY_MINUTES + 60:
        return departure
    if departure.is_unambiguous and (meridiem == "am" or departure.minute < 60):
        return departure
    hour, minute = divmod(departure.minute, 60)
    is_noon = meridiem == "am" and hour == 12  # a morning group may end with 12:05
    return Departure(
        departure.minute if is_noon else 60 * to_24_hour(hour, meridiem) + minute, departure.footnote, True
    )


def infer_half_day(departure: Departure, previous_stop: Departure | None, previous_trip: Departure | None) -> Departure:
    """Put a time of the twelve-hour clock nearest to the same trip's previous stop, or else after the previous trip."""
    if departure.is_unambiguous:
        return departure
    candidates = (departure.minute, (departure.minute + _HALF_DAY_MINUTES) % DAY_MINUTES)
    if previous_stop:
        distances = [
            abs((each - previous_stop.minute + _HALF_DAY_MINUTES) % DAY_MINUTES - _HALF_DAY_MINUTES)
            for each in candidates
        ]
        return departure._replace(minute=candidates[distances[1] < distances[0]])
    if previous_trip and (candidates[1] - previous_trip.minute) % DAY_MINUTES <= _MAX_HEADWAY_MINUTES:
        return departure._replace(minute=candidates[1])
    return departure


def expand_interval(first: Departure, last: Departure, interval_minutes: int) -> Iterator[Departure]:
    """Yield the departures strictly between `first` and `last`."""
    for offset in range(interval_minutes, (last.minute - first.minute) % DAY_MINUTES, interval_minutes):
        yield Departure(first.minute + offset, is_unambiguous=True)


def list_steps(sequences: Sequence[Sequence[Departure]]) -> list[int]:
    """The minutes from each time to the next in its sequence."""
    return [(later.minute - earlier.minute) % DAY_MINUTES for each in sequences for earlier, later in pairwise(each)]


def is_chronological(steps: Sequence[int]) -> bool:
    """Time passes along a trip or from one trip to the next, as it does not among prices or other figures."""
    return sum(step <= _HALF_DAY_MINUTES for step in steps) >= _MIN_ORDERED_RATIO * len(steps)
