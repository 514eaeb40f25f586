"""Writes the tables of a region, in batches of bounded size."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from math import floor
from pathlib import Path

import msgspec

from ...extraction.map_index.schema import (
    CELLS_PER_DEGREE,
    CELLS_PER_TILE,
    INDEXES,
    SCHEMA,
    HouseRow,
    RegionInfo,
    get_cell_index,
)
from ...extraction.map_index.street_names import parse_street_name
from ...knowledge.gazetteer.entries import make_postcode_key
from ...knowledge.normalize import fold_text, make_match_key
from .opl import Coordinates, unescape_text

_MAX_BUFFERED_HOUSES = 200_000
_MAX_BUFFERED_PLACES = 20_000
_OSM_TYPES = {"n": "node", "w": "way", "r": "relation"}

_STAGING_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -65536;
PRAGMA staging.journal_mode = OFF;
PRAGMA staging.synchronous = OFF;
CREATE TABLE staging.unsorted_places AS SELECT * FROM places;
CREATE TABLE staging.spellings (spelling TEXT, street TEXT, tile_row INTEGER, tile_column INTEGER);
CREATE TABLE staging.stems AS SELECT * FROM street_names;
"""
# Places are stored in the order of their cells, so that an area is read from few pages.
_FINAL_STATEMENTS = f"""
INSERT INTO places SELECT * FROM unsorted_places ORDER BY cell_row, cell_column;
INSERT OR IGNORE INTO street_names SELECT * FROM stems ORDER BY 1, 2, 3, 4, 5;
INSERT INTO cells SELECT cell_row, cell_column FROM places UNION SELECT cell_row, cell_column FROM segments;
{INDEXES}
"""

type _SegmentKey = tuple[str, int, int, str, str]
"""The street, cell row, cell column, postcode and city."""


class IndexWriter:
    """All strings that it is given are escaped as in OPL. Those that many houses share are unescaped only once."""

    def __init__(self, database: sqlite3.Connection, staging_path: Path) -> None:
        database.execute("ATTACH ? AS staging", (str(staging_path),))
        database.executescript(f"BEGIN; {SCHEMA} COMMIT; {_STAGING_SCHEMA}")
        self._database = database
        self._segments: defaultdict[_SegmentKey, list[HouseRow]] = defaultdict(list)
        self._aliases: set[tuple[str, str, int, int]] = set()
        self._places: list[tuple[object, ...]] = []
        self._buffered_house_count = 0
        self.place_count = self.address_count = 0

    def add_place(self, reference: str, location: Coordinates, escaped_tags: Mapping[str, str]) -> None:
        """`reference` is the type letter and the id: "n12"."""
        tags = {unescape_text(key): unescape_text(value) for key, value in escaped_tags.items()}
        lat, lon = location
        identity = _OSM_TYPES[reference[0]], int(reference[1:])
        texts = msgspec.json.encode(tags).decode(), " ".join(map(fold_text, tags.values()))
        self._places.append((get_cell_index(lat), get_cell_index(lon), *identity, round(lat, 7), round(lon, 7), *texts))
        self.place_count += 1
        if len(self._places) >= _MAX_BUFFERED_PLACES:
            self._flush_places()

    def add_house(self, street: str, number: str, postcode: str, city: str, location: Coordinates) -> None:
        """An empty `number` adds a point of the street itself."""
        lat, lon = location
        key = (street, floor(lat * CELLS_PER_DEGREE), floor(lon * CELLS_PER_DEGREE), postcode, city)
        self._segments[key].append((unescape_text(number), lat, lon))
        self.address_count += number != ""
        self._buffered_house_count += 1
        if self._buffered_house_count >= _MAX_BUFFERED_HOUSES:
            self._flush_houses()

    def add_street_aliases(self, street: str, aliases: Iterable[str], location: Coordinates) -> None:
        tile_row, tile_column = (get_cell_index(degrees) // CELLS_PER_TILE for degrees in location)
        self._aliases.update((alias, street, tile_row, tile_column) for alias in aliases)

    def finish_index(self, info: RegionInfo) -> None:
        self._flush_places()
        self._flush_houses()
        self._database.executemany("INSERT INTO stems VALUES (?, ?, ?, ?, ?)", self._iter_stem_rows())
        self._database.execute("INSERT INTO info VALUES (?)", (msgspec.json.encode(info),))
        self._database.executescript(f"BEGIN; {_FINAL_STATEMENTS} COMMIT;")

    def _flush_places(self) -> None:
        self._database.executemany("INSERT INTO unsorted_places VALUES (?, ?, ?, ?, ?, ?, ?, ?)", self._places)
        self._places.clear()

    def _flush_houses(self) -> None:
        segment_rows, spellings, postcodes, cities = [], set(), set(), set()
        for (street, row, column, postcode, city), houses in self._segments.items():
            street, postcode, city = unescape_text(street), unescape_text(postcode), unescape_text(city)
            segment_rows.append((street, row, column, postcode, city, msgspec.msgpack.encode(houses)))
            tile = (row // CELLS_PER_TILE, column // CELLS_PER_TILE)
            spellings.add((street, street, *tile))
            postcodes.add((postcode, tile))
            cities.add((city, tile))
        for aliases, street, tile_row, tile_column in self._aliases:
            name = unescape_text(street)
            spellings.update((alias, name, tile_row, tile_column) for alias in unescape_text(aliases).split(";"))
        locality_rows = [(make_postcode_key(postcode), *tile) for postcode, tile in postcodes if postcode]
        locality_rows += [(make_match_key(city), *tile) for city, tile in cities if city]
        self._database.executemany("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)", segment_rows)
        self._database.executemany("INSERT INTO spellings VALUES (?, ?, ?, ?)", spellings)
        self._database.executemany("INSERT OR IGNORE INTO localities VALUES (?, ?, ?)", locality_rows)
        self._segments.clear()
        self._aliases.clear()
        self._buffered_house_count = 0

    def _iter_stem_rows(self) -> Iterator[tuple[str, int, int, str, str]]:
        """The order lets the cache of `parse_street_name` parse each spelling once."""
        for spelling, street, tile_row, tile_column in self._database.execute(
            "SELECT DISTINCT * FROM spellings ORDER BY 1, 2, 3, 4"
        ):
            for stem in parse_street_name(spelling).stems:
                yield stem, tile_row, tile_column, spelling, street
