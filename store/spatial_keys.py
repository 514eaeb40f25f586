"""Positions as three-dimensional vectors, so that the poles and the date line need no special cases.

A spatial key is an integer that encodes a small cubic cell and a serial number within it. Spatial keys are the row ids
of the full-text index, so a query can be restricted to a range of z and sorted by distance without reading records.
"""

from math import cos, radians, sin, sqrt

from ..knowledge.geo import EARTH_RADIUS_KM, Point

_AXIS_BITS = 15
_SERIAL_BITS = 18
_CELLS_PER_AXIS = 1 << _AXIS_BITS

MAX_RECORDS_PER_CELL = 1 << _SERIAL_BITS
CELL_SIZE_KM = 2 * EARTH_RADIUS_KM / (_CELLS_PER_AXIS - 1)
CELL_ERROR_KM = CELL_SIZE_KM * sqrt(3) / 2
"""The maximum distance between a point and the centre of its cell."""

type Vector = tuple[float, float, float]


def to_vector(point: Point) -> Vector:
    """Return non-negative coordinates in units of `CELL_SIZE_KM`."""
    lat, lon, half = radians(point.lat), radians(point.lon), (_CELLS_PER_AXIS - 1) / 2
    return half * (1 + cos(lat) * cos(lon)), half * (1 + cos(lat) * sin(lon)), half * (1 + sin(lat))


def compute_first_key(x: float, y: float, z: float) -> int:
    """Return the first spatial key of the cell that contains the vector."""
    return ((round(z) << _AXIS_BITS | round(y)) << _AXIS_BITS | round(x)) << _SERIAL_BITS


def compute_key_range(low_z: float, high_z: float) -> tuple[int, int]:
    """Return the first and the last spatial key of the cells between `low_z` and `high_z`."""
    return compute_first_key(0, 0, max(low_z, 0)), compute_first_key(0, 0, min(high_z, _CELLS_PER_AXIS - 1) + 1) - 1


def build_axis_expressions(key_column: str) -> list[str]:
    """Return SQL expressions for the x, y and z of the cell that `key_column` encodes."""
    return [f"({key_column} >> {_SERIAL_BITS + axis * _AXIS_BITS} & {_CELLS_PER_AXIS - 1})" for axis in range(3)]
