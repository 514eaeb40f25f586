"""SQL queries on one region."""

import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...config.errors import MiaError
from ...knowledge.geo import Point
from .schema import CELLS_PER_TILE, SCHEMA_VERSION, CellBox, HouseRow, RegionInfo, get_cell_index

_MAX_GAP_CELLS = 5
"""A point this far from all data is still inside the region if data surrounds it, as in a lake or a forest."""
_IN_CELL_BOX = "cell_row BETWEEN ? AND ? AND cell_column BETWEEN ? AND ?"
_HOUSES_DECODER = msgspec.msgpack.Decoder(list[HouseRow])


class RegionError(MiaError):
    """A region's file cannot be read."""


class Segment(NamedTuple):
    """Houses of one street that lie in one cell. `postcode` and `city` are empty if they are not tagged."""

    street: str
    postcode: str
    city: str
    houses: list[HouseRow]

    @property
    def point(self) -> Point:
        return Point(*self.houses[0][1:])


class PlaceRow(NamedTuple):
    type: str
    id: int
    lat: float
    lon: float
    tags_json: str


class SubstringFilter(NamedTuple):
    """A cheap pre-selection of places: each string must occur in its column."""

    in_tags_json: tuple[str, ...] = ()
    in_search_text: tuple[str, ...] = ()


class Region:
    """Thread-safe. Every method raises RegionError if the file is damaged."""

    def __init__(self, path: Path) -> None:
        self.name, self.path = path.stem, path
        self._lock = threading.Lock()
        try:
            uri = f"{path.absolute().as_uri()}?immutable=1"
            self._database = sqlite3.connect(uri, uri=True, check_same_thread=False)
            if self._database.execute("PRAGMA user_version").fetchone()[0] != SCHEMA_VERSION:
                raise sqlite3.DatabaseError("it is damaged, or from another version of MIA")
            self.info = msgspec.json.decode(self._execute_query("SELECT json FROM info")[0][0], type=RegionInfo)
        except (sqlite3.Error, msgspec.DecodeError, IndexError) as error:
            raise self._make_error(error) from error

    def __del__(self) -> None:
        if database := getattr(self, "_database", None):
            database.close()

    def contains_point(self, point: Point) -> bool:
        """Return whether `point` is inside the extract's boundary, to about a kilometre."""
        if self.info.bounds:
            south, west, north, east = self.info.bounds
            if not (south <= point.lat <= north and west <= point.lon <= east):
                return False
        row, column, gap = get_cell_index(point.lat), get_cell_index(point.lon), _MAX_GAP_CELLS
        if self._has_data(CellBox(row - 1, row + 1, column - 1, column + 1)):
            return True
        return all(
            self._has_data(CellBox(*rows, *columns))
            for rows in ((row - gap, row - 1), (row + 1, row + gap))
            for columns in ((column - gap, column - 1), (column + 1, column + gap))
        )

    def iter_places(self, box: CellBox, alternatives: Sequence[SubstringFilter]) -> Iterator[PlaceRow]:
        """Yield the places in `box` that pass any of `alternatives`."""
        conditions = [
            " AND ".join(["1", *["instr(tags, ?)"] * len(in_tags), *["instr(search_text, ?)"] * len(in_text)])
            for in_tags, in_text in alternatives
        ]
        substrings = [text for alternative in alternatives for column in alternative for text in column]
        query = f"""SELECT type, id, lat, lon, tags FROM places
            WHERE cell_row = ? AND cell_column BETWEEN ? AND ? AND ({" OR ".join(conditions)})"""
        for part in box.split_at_date_line():
            for row in range(part.min_row, part.max_row + 1):
                yield from map(PlaceRow._make, self._execute_query(query, row, *part[2:], *substrings))

    def find_locality_box(self, key: str) -> CellBox | None:
        """Return the box around the addresses that are tagged with the postcode or city `key`."""
        query = "SELECT min(tile_row), max(tile_row), min(tile_column), max(tile_column) FROM localities WHERE key = ?"
        [(min_row, max_row, min_column, max_column)] = self._execute_query(query, key)
        if min_row is None:
            return None
        return CellBox(*(tile * CELLS_PER_TILE for tile in (min_row, max_row + 1, min_column, max_column + 1)))

    def select_street_names(self, stems: Iterable[str], box: CellBox) -> set[tuple[str, str]]:
        """Return the spelling and the street's own name for each name in `box` that has one of `stems`."""
        query = """SELECT DISTINCT spelling, street FROM street_names
            WHERE stem = ? AND tile_row BETWEEN ? AND ? AND tile_column BETWEEN ? AND ?"""
        return {row for stem in stems for row in self._execute_query(query, stem, *box.to_tiles())}

    def select_segments(self, streets: Collection[str], box: CellBox) -> list[Segment]:
        query = f"SELECT postcode, city, houses FROM segments WHERE street = ? AND {_IN_CELL_BOX}"
        try:
            return [
                Segment(street, postcode, city, _HOUSES_DECODER.decode(houses))
                for street in sorted(streets)
                for postcode, city, houses in self._execute_query(query, street, *box)
            ]
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise self._make_error(error) from error

    def _has_data(self, box: CellBox) -> bool:
        return bool(self._execute_query(f"SELECT 1 FROM cells WHERE {_IN_CELL_BOX} LIMIT 1", *box))

    def _execute_query(self, query: str, *parameters: object) -> list[Any]:
        try:
            with self._lock:
                return self._database.execute(query, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._make_error(error) from error

    def _make_error(self, error: Exception) -> RegionError:
        return RegionError(f"the region {self.name} cannot be read ({error}); add it again with `mia region add`")
