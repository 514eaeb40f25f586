"""Lazy iteration over records in order of distance.

The indexes are searched in growing rings. They give lower bounds of distances, and a heap turns those into the
exact order: the incremental nearest-neighbour search of Hjaltason and Samet (1999).
"""

import heapq
import sqlite3
from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from ..knowledge.geo import Area, Point, Precision
from . import spatial_keys

_ROUNDING_STEP_KM = {"house": 0.01, "street": 0.1, "postcode": 0.5, "town": 1.0}
_COARSE_CENTRE_STEP_KM = 0.1


class _SpatialIndex(NamedTuple):
    query: str
    error_km: float
    first_ring_km: float
    growth_factor: float
    """The ratio of successive ring radii. A full-text query has a high fixed cost, so it uses fewer rings."""


def _build_ring_query(table: str, axes: list[str], condition: str) -> str:
    square = " + ".join(f"({axis} - :{name}) * ({axis} - :{name})" for axis, name in zip(axes, "xyz", strict=True))
    return f"""SELECT square, number, lat, lon, precision FROM (
            SELECT rowid AS found, {square} AS square FROM {table}
            WHERE {condition} AND square < :outer * :outer AND square >= :inner * :inner ORDER BY square LIMIT -1
        ) CROSS JOIN records INDEXED BY records_by_spot ON spot = found"""


_IN_BOX = " AND ".join(f"{axis} <= :{axis} + :outer AND {axis}_end >= :{axis} - :outer" for axis in "xyz")
_IN_SLICE = "words MATCH :expression AND rowid BETWEEN :first AND :last"
_RTREE_INDEX = _SpatialIndex(_build_ring_query("positions", ["x", "y", "z"], _IN_BOX), 0.01, 0.3, 1.4)
_FULL_TEXT_INDEX = _SpatialIndex(
    _build_ring_query("words", spatial_keys.build_axis_expressions("rowid"), _IN_SLICE),
    spatial_keys.CELL_ERROR_KM,
    3.0,
    1.7,
)


def iter_nearest(connection: sqlite3.Connection, area: Area, match_expression: str) -> Iterator[tuple[float, int]]:
    """Yield the rounded distance and the number of each record in `area` that matches the FTS5 `match_expression`.

    An empty `match_expression` matches every record.
    """
    heap: list[tuple[float, float, int]] = []
    for lower_bound_km, number, point, precision in _iter_by_lower_bound(connection, area, match_expression):
        while heap and heap[0][0] < lower_bound_km:
            yield heapq.heappop(heap)[::2]
        distance_km = area.centre.point.distance_km(point)
        if distance_km <= area.radius_km:
            heapq.heappush(heap, (round_distance(distance_km, precision, area), distance_km, number))
    yield from (entry[::2] for entry in sorted(heap))


def round_distance(distance_km: float, precision: Precision | None, area: Area) -> float:
    """Round `distance_km` up to a step that reflects the precision of both positions, at most to the radius."""
    step = _ROUNDING_STEP_KM[precision or "house"]
    if area.centre.precision != "house":
        step = max(step, _COARSE_CENTRE_STEP_KM)
    return min(round(max(1, ceil(distance_km / step)) * step, 2), area.radius_km)


def _iter_by_lower_bound(
    connection: sqlite3.Connection, area: Area, match_expression: str
) -> Iterator[tuple[float, int, Point, Precision | None]]:
    index = _FULL_TEXT_INDEX if match_expression else _RTREE_INDEX
    x, y, z = spatial_keys.to_vector(area.centre.point)
    inner, outer = 0.0, index.first_ring_km / spatial_keys.CELL_SIZE_KM
    end = (area.radius_km + index.error_km) / spatial_keys.CELL_SIZE_KM
    while inner < end:
        if outer * index.growth_factor**0.5 > end:  # avoids a thin last ring
            outer = end
        first, last = spatial_keys.compute_key_range(z - outer, z + outer)
        ring = {"x": x, "y": y, "z": z, "inner": inner, "outer": outer, "first": first, "last": last}
        ring_parameters = ring | {"expression": match_expression}
        for square, number, lat, lon, precision in connection.execute(index.query, ring_parameters):
            yield square**0.5 * spatial_keys.CELL_SIZE_KM - index.error_km, number, Point(lat, lon), precision
        inner, outer = outer, outer * index.growth_factor
