"""The public interface of the store."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from ..config.settings import Settings
from ..extraction.dedup.keys import get_point
from ..extraction.records import Record
from ..knowledge.geo import Area, Point
from ..knowledge.topics import Topic
from .database import Database
from .hits import Hit, Observation, SourcePage
from .nearest import iter_nearest
from .page_writer import PageSnapshot, PageWriter
from .record_table import decode_record, decode_stored_record
from .search_terms import IndexedKeyCache, build_match_expression
from .stored_record import OSM_TRUST, StoredRecord
from .wrappers import WrapperRepository

MAX_LISTED_OBSERVATIONS = 20
_BATCH_SIZE = 1000


class Route(NamedTuple):
    """The fact that `source` has led to the page at `url`."""

    url: str
    kind: str
    source: str


class _Match(NamedTuple):
    number: int
    public_id: str
    stored: StoredRecord
    distance_km: float


def get_store_path(settings: Settings) -> Path:
    return settings.data_directory / "store.sqlite"


class Store:
    def __init__(self, path: Path) -> None:
        self._database = Database(path)
        self._key_cache = IndexedKeyCache()
        self.wrappers = WrapperRepository(self._database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def save_pages(self, pages: Sequence[PageSnapshot], observed_at: float) -> bool:
        """Save `pages` in one transaction, and return whether anything but observation times changed.

        `observed_at` is the start of the search that found them. A page whose stored snapshot is newer is ignored.
        """
        with self._database.transaction(write=True) as connection:
            writer = PageWriter(connection, observed_at)
            for page in pages:
                writer.save_page(page)
            return writer.finish()

    def record_failures(self, urls: Iterable[str], kind: str, failed_at: float) -> bool:
        """Mark the pages at `urls` as unconfirmed, and delete the expired ones. Return whether any record changed."""
        with self._database.transaction(write=True) as connection:
            writer = PageWriter(connection, failed_at)
            for url in urls:
                writer.record_failure(url, kind)
            return writer.finish()

    def remove_routes(self, routes: Sequence[Route]) -> bool:
        """Delete `routes`, and the pages to which no other source leads. Return whether any record changed."""
        if not routes:
            return False
        with self._database.transaction(write=True) as connection:
            writer = PageWriter(connection, time.time())
            for route in routes:
                writer.remove_route(*route)
            return writer.finish()

    def list_routes(self, source: str) -> list[tuple[Route, str]]:
        """Return each route from `source` with its seed URL, which is empty if unknown."""
        query = "SELECT url, kind, seed FROM routes JOIN pages ON number = page WHERE routes.source = ?"
        with self._database.transaction() as connection:
            return [(Route(url, kind, source), seed) for url, kind, seed in connection.execute(query, (source,))]

    def find_nearby(
        self,
        area: Area,
        topic: Topic,
        kind: str = "place",
        sources: Sequence[str] = (),
        offset: int = 0,
        limit: int = 200,
    ) -> list[Hit]:
        """Return the matching records in `area`, nearest first. `sources`, if given, restricts their sources."""
        with self._database.transaction() as connection:
            matches = islice(
                _iter_matches(connection, self._key_cache, area, topic, kind, sources), offset, offset + limit
            )
            return [
                _build_hit(match, area.centre.point, _read_observations(connection, match.number)) for match in matches
            ]

    def find_source_pages(
        self, area: Area, topic: Topic, kind: str, sources: Sequence[str], limit: int, confirmed_before: float
    ) -> list[SourcePage]:
        """Return the pages of the first `limit` hits that were last confirmed before the given time, oldest first."""
        query = """SELECT pages.url, routes.source, seed, iif(trust % 100 BETWEEN :osm AND :osm + 1, data, NULL)
            FROM sightings JOIN pages ON number = sightings.page JOIN routes ON routes.page = number
            WHERE record IN (SELECT value FROM json_each(:numbers)) AND seen < :time AND routes.source != ''
            GROUP BY number, routes.source ORDER BY coalesce(failed_since, seen), number"""
        with self._database.transaction() as connection:
            numbers = [
                match.number
                for match in islice(_iter_matches(connection, self._key_cache, area, topic, kind, sources), limit)
            ]
            rows = connection.execute(query, {"numbers": str(numbers), "time": confirmed_before, "osm": OSM_TRUST})
            return [
                SourcePage(url, source, seed_url, data and decode_record(data))
                for url, source, seed_url, data in rows
                if not sources or source in sources
            ]

    def count_records(self) -> int:
        with self._database.transaction() as connection:
            return int(connection.execute("SELECT count(*) FROM records").fetchone()[0])

    def iter_records(self, source: str | None = None) -> Iterator[tuple[str, Record]]:
        """Yield each record with its id, or only those from `source`. No transaction stays open between items."""
        last_number = 0
        while batch := self._read_batch(last_number):
            last_number = batch[-1][0]
            for _, public_id, stored in batch:
                if source is None or source in stored.sources:
                    yield public_id, stored.record

    def _read_batch(self, after_number: int) -> list[tuple[int, str, StoredRecord]]:
        query = "SELECT number, id, merged FROM records WHERE number > ? ORDER BY number LIMIT ?"
        with self._database.transaction() as connection:
            rows = connection.execute(query, (after_number, _BATCH_SIZE))
            return [(number, public_id, decode_stored_record(data)) for number, public_id, data in rows]


def _iter_matches(
    connection: sqlite3.Connection,
    key_cache: IndexedKeyCache,
    area: Area,
    topic: Topic,
    kind: str,
    sources: Sequence[str],
) -> Iterator[_Match]:
    match_expression = build_match_expression(connection, key_cache, topic, kind, sources)
    for distance_km, number in iter_nearest(connection, area, match_expression):
        public_id, data = connection.execute("SELECT id, merged FROM records WHERE number = ?", (number,)).fetchone()
        stored = decode_stored_record(data)
        if _matches_query(stored, topic, kind, sources):
            yield _Match(number, public_id, stored, distance_km)


def _matches_query(stored: StoredRecord, topic: Topic, kind: str, sources: Sequence[str]) -> bool:
    if stored.record.kind != kind or (sources and not any(source in sources for source in stored.sources)):
        return False
    return topic.matches_all_records or any(map(topic.matches_terms, stored.descriptions))


def _read_observations(connection: sqlite3.Connection, number: int) -> tuple[Observation, ...]:
    """Return the most trusted observations of a record, one for each URL, in the order of `Hit.sources`."""
    query = """SELECT is_joined, sightings.url, seen, source FROM sightings JOIN pages ON pages.number = page
        WHERE record = ? ORDER BY trust DESC, sightings.url, page LIMIT ?"""
    rows = connection.execute(query, (number, MAX_LISTED_OBSERVATIONS)).fetchall()
    observations: dict[str, Observation] = {}
    for _, url, seen, source in sorted(rows, key=lambda row: (row[0], -row[2])):
        observations.setdefault(url, Observation(url, seen, source))
    return tuple(observations.values())


def _build_hit(match: _Match, centre: Point, observations: tuple[Observation, ...]) -> Hit:
    record = match.stored.record
    bearing = round(centre.compute_bearing(get_point(record.place) or centre), 1) % 360
    return Hit(match.public_id, record, match.distance_km, bearing, observations, match.stored.field_sources)
