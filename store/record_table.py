"""The `records` table and its blocking, spatial and full-text indexes."""

import sqlite3
from collections.abc import Iterable
from hashlib import blake2b
from math import cos, radians
from zlib import crc32

import msgspec

from ..config.errors import MiaError
from ..extraction.dedup.blocking import compute_index_keys, compute_query_keys, get_blocking_version
from ..extraction.dedup.keys import POSITION_ERROR_KM, MatchKey, make_record_key
from ..extraction.dedup.matcher import MatchLevel, match_records
from ..extraction.dedup.stable_ids import format_locality_id, format_street_id
from ..extraction.records import Record
from ..knowledge.geo import Point
from . import spatial_keys
from .search_terms import compute_terms
from .stored_record import StoredObservation, StoredRecord, build_stored_record

MAX_MERGED_OBSERVATIONS = 32
"""An address in a footer is observed on every page of a site. Only the most trusted observations are merged."""
MAX_CANDIDATES = 500
_UNLOCATED = Point(1000, 1000)
_MAX_MATCH_DEGREES = max(POSITION_ERROR_KM.values()) / 110
_INSERT_BLOCKING_ROW = "INSERT INTO handles VALUES (?, ?, ?, ?)"
_SELECT_BLOCK = "SELECT record FROM json_each(?1) CROSS JOIN handles WHERE handle = value"
_SELECT_NEARBY_BLOCK = f"""{_SELECT_BLOCK} AND lat BETWEEN ?2 - {_MAX_MATCH_DEGREES} AND ?2 + {_MAX_MATCH_DEGREES}
    AND abs(lon - ?3) <= ?4 UNION ALL {_SELECT_BLOCK} AND lat = {_UNLOCATED.lat} LIMIT {MAX_CANDIDATES}"""

decode_stored_record = msgspec.json.Decoder(StoredRecord).decode
decode_record = msgspec.json.Decoder(Record).decode


class RecordTable:
    """Valid for one write transaction, which must end with `flush_terms`. A record's `number` is its row id."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute
        self._executemany = connection.executemany
        self._deleted_terms: dict[int, str] = {}
        self._inserted_terms: dict[int, str] = {}
        self._pending_blocking_rows: list[tuple[int, float, float, int]] = []
        self._pending_positions: list[tuple[int, float, float, float]] = []
        self._last_number: int = self._execute("SELECT coalesce(max(number), 0) FROM records").fetchone()[0]
        self._update_blocking_index()

    def find_candidates(self, key: MatchKey) -> set[int]:
        """Return the numbers of the records that share a blocking key with `key` and are near it or unlocated."""
        self._flush_index_rows()
        hashes = str(list(_hash_blocking_keys(compute_query_keys(key))))
        if key.point is None:
            return {row[0] for row in self._execute(f"{_SELECT_BLOCK} LIMIT {MAX_CANDIDATES}", (hashes,))}
        max_lon_degrees = _MAX_MATCH_DEGREES / max(cos(radians(key.point.lat)), 1e-6)
        rows = self._execute(_SELECT_NEARBY_BLOCK, (hashes, key.point.lat, key.point.lon, max_lon_degrees))
        return {row[0] for row in rows}

    def read_record(self, number: int) -> StoredRecord:
        [data] = self._execute("SELECT merged FROM records WHERE number = ?", (number,)).fetchone()
        return decode_stored_record(data)

    def read_match_key(self, number: int) -> MatchKey:
        return make_record_key(self.read_record(number).record)

    def merge_records(self, first_number: int, second_number: int, min_level: MatchLevel) -> None:
        """Merge two records into the older one if they match at `min_level`. They stay apart if a page lists both."""
        older_number, newer_number = sorted((first_number, second_number))
        older_pages, newer_pages = self._read_page_numbers(older_number), self._read_page_numbers(newer_number)
        if not (older_pages and newer_pages and older_pages.isdisjoint(newer_pages)):
            return
        if match_records(self.read_match_key(older_number), self.read_match_key(newer_number)) >= min_level:
            self._execute("UPDATE sightings SET record = ? WHERE record = ?", (older_number, newer_number))
            self.rebuild_record(newer_number)
            self.rebuild_record(older_number)

    def create_record(self, stored: StoredRecord, key: MatchKey) -> int:
        """Insert a new record, and return its number."""
        self._last_number += 1
        self._insert_record(self._last_number, self._generate_id(stored.record, key), stored, key)
        return self._last_number

    def rebuild_record(self, number: int, added_sources: Iterable[str] | None = None) -> None:
        """Merge the record's observations again, or delete it if only joined contact details remain.

        Without `added_sources`, its sources are recomputed from the observations.
        """
        if (row := self._execute("SELECT merged FROM records WHERE number = ?", (number,)).fetchone()) is None:
            return
        previous = decode_stored_record(row[0])
        observations = self._read_observations(number)
        if all(observation.is_joined for observation in observations):
            self._execute("DELETE FROM sightings WHERE record = ?", (number,))
            observations = []
        sources = self._read_sources(number) if added_sources is None else {*previous.sources, *added_sources}
        current = build_stored_record(observations, sources) if observations else None
        if current != previous:
            public_id = self._delete_record(number, previous)
            if current:
                self._insert_record(number, public_id, current, make_record_key(current.record))

    def flush_terms(self) -> None:
        """Update the full-text index in row id order: FTS5 writes a new segment whenever a row id decreases."""
        self._flush_index_rows()
        unchanged = self._deleted_terms.items() & self._inserted_terms.items()
        deleted = sorted(self._deleted_terms.items() - unchanged)
        inserted = sorted(self._inserted_terms.items() - unchanged)
        self._executemany("INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)", deleted)
        self._executemany("INSERT INTO words (rowid, terms) VALUES (?, ?)", inserted)

    def _flush_index_rows(self) -> None:
        """The index rows of a page's new records are inserted together, before the indexes are next used."""
        if self._pending_blocking_rows or self._pending_positions:
            self._executemany(_INSERT_BLOCKING_ROW, self._pending_blocking_rows)
            self._executemany("INSERT INTO positions VALUES (?1, ?2, ?2, ?3, ?3, ?4, ?4)", self._pending_positions)
            self._pending_blocking_rows.clear()
            self._pending_positions.clear()

    def _update_blocking_index(self) -> None:
        """Rebuild the blocking index if another version of the matcher or of its abbreviations wrote it."""
        version = get_blocking_version()
        if self._execute("SELECT value FROM metadata WHERE name = 'blocking_version'").fetchone() == (version,):
            return
        self._execute("DELETE FROM handles")
        for number, data in self._execute("SELECT number, merged FROM records"):
            key = make_record_key(decode_stored_record(data).record)
            self._executemany(_INSERT_BLOCKING_ROW, _build_blocking_rows(number, key))
        self._execute("INSERT OR REPLACE INTO metadata VALUES ('blocking_version', ?)", (version,))

    def _read_observations(self, number: int) -> list[StoredObservation]:
        query = """SELECT data, since, failed_since IS NOT NULL, is_joined FROM sightings JOIN pages ON number = page
            WHERE record = ? ORDER BY trust DESC, sightings.url, page LIMIT ?"""
        rows = self._execute(query, (number, MAX_MERGED_OBSERVATIONS))
        return [StoredObservation(decode_record(data), *columns) for data, *columns in rows]

    def _read_page_numbers(self, number: int) -> set[int]:
        query = "SELECT page FROM sightings WHERE record = ? AND NOT is_joined"
        return {row[0] for row in self._execute(query, (number,))}

    def _read_sources(self, number: int) -> set[str]:
        query = "SELECT DISTINCT source FROM sightings JOIN routes USING (page) WHERE record = ? AND NOT is_joined"
        return {row[0] for row in self._execute(query, (number,))}

    def _generate_id(self, record: Record, key: MatchKey) -> str:
        """Hash the first observation, so that a rebuilt store gives most records the same ids."""
        street = format_street_id(record.place)
        location = (street, format_locality_id(record.place)) if street else key.point
        seed = f"{key.subject}|{key.name}|{location}"
        public_id, attempt = _hash_id(f"{seed}|0"), 0
        while self._execute("SELECT 1 FROM records WHERE id = ?", (public_id,)).fetchone():
            attempt += 1
            public_id = _hash_id(f"{seed}|{attempt}{key}")
        return public_id

    def _insert_record(self, number: int, public_id: str, stored: StoredRecord, key: MatchKey) -> None:
        point, terms = key.point, compute_terms(stored)
        spatial_key = self._insert_position(point) if point else None
        position = (point.lat, point.lon, stored.record.place.precision) if point else (None, None, None)
        row = (number, public_id, spatial_key, *position, msgspec.json.encode(stored), terms)
        self._execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._pending_blocking_rows += _build_blocking_rows(number, key)
        if spatial_key is not None:
            self._inserted_terms[spatial_key] = terms

    def _insert_position(self, point: Point) -> int:
        """Allocate and return the next spatial key in the cell of `point`."""
        x, y, z = spatial_keys.to_vector(point)
        first_key = spatial_keys.compute_first_key(x, y, z)
        last_key = first_key + spatial_keys.MAX_RECORDS_PER_CELL - 1
        query = "SELECT coalesce(max(spot) + 1, ?1) FROM records WHERE spot BETWEEN ?1 AND ?2"
        [spatial_key] = self._execute(query, (first_key, last_key)).fetchone()
        if spatial_key > last_key:
            limit = spatial_keys.MAX_RECORDS_PER_CELL
            raise MiaError(f"the store has reached its limit of {limit} records at {point.lat}, {point.lon}")
        self._pending_positions.append((spatial_key, x, y, z))
        return int(spatial_key)

    def _delete_record(self, number: int, stored: StoredRecord) -> str:
        """Delete the record from the table and the indexes, and return its public id."""
        self._flush_index_rows()
        query = "SELECT id, spot, terms FROM records WHERE number = ?"
        public_id, spatial_key, terms = self._execute(query, (number,)).fetchone()
        self._execute("DELETE FROM records WHERE number = ?", (number,))
        blocking_rows = _build_blocking_rows(number, make_record_key(stored.record))
        self._executemany("DELETE FROM handles WHERE (handle, lat, lon, record) = (?, ?, ?, ?)", blocking_rows)
        if spatial_key is not None:
            self._execute("DELETE FROM positions WHERE spot = ?", (spatial_key,))
            if self._inserted_terms.pop(spatial_key, None) is None:
                self._deleted_terms[spatial_key] = terms
        return str(public_id)


def _hash_id(seed: str) -> str:
    return blake2b(seed.encode(), digest_size=8).hexdigest()


def _hash_blocking_keys(blocking_keys: set[str]) -> set[int]:
    return {crc32(blocking_key.encode()) for blocking_key in blocking_keys}


def _build_blocking_rows(number: int, key: MatchKey) -> list[tuple[int, float, float, int]]:
    point = key.point or _UNLOCATED
    return [(key_hash, point.lat, point.lon, number) for key_hash in _hash_blocking_keys(compute_index_keys(key))]
