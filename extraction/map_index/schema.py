"""The stored format of a region: one SQLite file that is written once and then only read."""

from math import cos, floor, radians
from typing import NamedTuple, Self

import msgspec

from ...knowledge.geo import Point

SCHEMA_VERSION = 1
CELLS_PER_DEGREE = 100
CELLS_PER_TILE = 10
"""Names are indexed by tile, a square of cells, since a town spans hundreds of cells."""

SCHEMA = f"""
PRAGMA user_version = {SCHEMA_VERSION};
CREATE TABLE info (json BLOB NOT NULL);
-- The cells that have data. They approximate the extract's boundary, which its header gives only as a box.
CREATE TABLE cells (cell_row INTEGER, cell_column INTEGER, PRIMARY KEY (cell_row, cell_column)) WITHOUT ROWID;
-- `tags` is JSON. `search_text` has the tag values, as `fold_text` returns them.
CREATE TABLE places (
    cell_row INTEGER, cell_column INTEGER, type TEXT, id INTEGER, lat REAL, lon REAL, tags TEXT, search_text TEXT
);
-- The houses of one street that share a cell, postcode and city, as a MessagePack list of `HouseRow`.
CREATE TABLE segments (street TEXT, cell_row INTEGER, cell_column INTEGER, postcode TEXT, city TEXT, houses BLOB);
-- `spelling` is `street` or another name of it, and `stem` is one of the `Street.stems` of `spelling`.
CREATE TABLE street_names (
    stem TEXT, tile_row INTEGER, tile_column INTEGER, spelling TEXT, street TEXT,
    PRIMARY KEY (stem, tile_row, tile_column, spelling, street)
) WITHOUT ROWID;
-- `key` is the `make_postcode_key` of a postcode or the `make_match_key` of a city.
CREATE TABLE localities (
    key TEXT, tile_row INTEGER, tile_column INTEGER, PRIMARY KEY (key, tile_row, tile_column)
) WITHOUT ROWID;
"""
INDEXES = """
CREATE INDEX places_by_cell ON places (cell_row, cell_column);
CREATE INDEX segments_by_street ON segments (street, cell_row, cell_column);
"""

_KM_PER_DEGREE = 111.0

type HouseRow = tuple[str, float, float]
"""The house number, latitude and longitude. A point on the street itself has an empty number."""


class RegionInfo(msgspec.Struct, frozen=True):
    source: str
    """The path or URL of the extract."""
    data_timestamp: float
    """The Unix time of the map data: that of the extract's header, or else of its file."""
    bounds: tuple[float, float, float, float] | None
    """South, west, north and east, if the extract's header has them."""
    place_count: int
    address_count: int


class CellBox(NamedTuple):
    """The inclusive ranges of rows and columns. Columns may extend beyond the date line."""

    min_row: int
    max_row: int
    min_column: int
    max_column: int

    @classmethod
    def around_point(cls, point: Point, radius_km: float) -> Self:
        delta_lat = radius_km / _KM_PER_DEGREE
        delta_lon = min(180, delta_lat / max(cos(radians(min(90, abs(point.lat) + delta_lat))), 1e-9))
        edges = (point.lat - delta_lat, point.lat + delta_lat, point.lon - delta_lon, point.lon + delta_lon)
        return cls(*map(get_cell_index, edges))

    def split_at_date_line(self) -> list[CellBox]:
        limit = 180 * CELLS_PER_DEGREE
        if self.max_column - self.min_column >= 2 * limit:
            return [self._replace(min_column=-limit, max_column=limit)]
        shifts = (0, *([2 * limit] if self.min_column < -limit else [-2 * limit] if self.max_column > limit else []))
        return [
            self._replace(min_column=self.min_column + shift, max_column=self.max_column + shift) for shift in shifts
        ]

    def to_tiles(self) -> tuple[int, ...]:
        return tuple(index // CELLS_PER_TILE for index in self)


WORLD = CellBox(*(degrees * CELLS_PER_DEGREE for degrees in (-90, 90, -180, 180)))


def get_cell_index(degrees: float) -> int:
    return floor(degrees * CELLS_PER_DEGREE)
