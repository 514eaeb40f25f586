"""House-level positions from an online geocoder. It is rate limited, so it runs after the results are shown."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable

from msgspec.structs import replace

from ...extraction.records import Place
from ...knowledge.geo import Area, Point
from ..jobs import PageResult

_MARGIN_KM = 3  # a postcode's centre may be outside the radius while the house is inside


def get_refinement_distance_km(place: Place, area: Area) -> float | None:
    """Return the distance of `place` from the centre of `area`, or None if its position is not worth refining."""
    if place.lat is None or place.lon is None or place.precision == "house" or not place.street:
        return None
    distance_km = area.centre.point.distance_km(Point(place.lat, place.lon))
    return distance_km if distance_km <= area.radius_km + _MARGIN_KM else None


async def refine_positions(
    pages: Iterable[PageResult], area: Area, refine_position: Callable[[Place], Awaitable[Place]]
) -> AsyncIterator[PageResult]:
    """Refine the places of `pages`, nearest first, and yield the updated page after each changed position."""
    current_pages = list(pages)
    pending = [
        (distance_km, page_index, record_index)
        for page_index, page in enumerate(current_pages)
        for record_index, record in enumerate(page.result.records)
        if (distance_km := get_refinement_distance_km(record.place, area)) is not None
    ]
    for _, page_index, record_index in sorted(pending):
        page = current_pages[page_index]
        records = list(page.result.records)
        place = await refine_position(records[record_index].place)
        if place != records[record_index].place:
            records[record_index] = replace(records[record_index], place=place)
            result = replace(page.result, records=tuple(records), learned=(), verdicts=())
            current_pages[page_index] = replace(page, result=result)
            yield current_pages[page_index]
