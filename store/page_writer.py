"""Saves page snapshots: pairs their records with stored ones, and removes the observations that have disappeared."""

import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ..config import limits
from ..extraction.dedup.clustering import deduplicate_with_keys
from ..extraction.dedup.keys import MatchKey, is_front_page, make_record_key
from ..extraction.dedup.matcher import MatchLevel, match_records
from ..extraction.dedup.pairing import CandidatePair, compare_fields, find_candidate_pairs, select_pairs
from ..extraction.page import get_site_host
from ..extraction.records import Place, Record
from ..extraction.results import PageDetails, format_row_key
from .record_table import RecordTable, decode_record
from .site_joiner import SiteJoiner
from .stored_record import CONTACT_FIELDS, StoredObservation, build_stored_record, compute_trust, merge_observations

_BRAND_TAG = re.compile(r"(?:^| )brand(?::wikidata)?=")


class PageSnapshot(msgspec.Struct, frozen=True):
    url: str
    source: str
    records: Sequence[Record]
    """All current records of the page, with their positions. Empty if the page no longer exists."""
    kind: str = "place"
    """The kind that was extracted. The page's stored records of other kinds are not affected."""
    fetched_at: float | None = None
    """When its server last sent or confirmed the page. The default is the time of the save."""
    seed_url: str = ""
    """The start URL of the crawl that found the page."""
    details: PageDetails = PageDetails()


class _StoredPage(NamedTuple):
    number: int
    seen: float
    digest: bytes
    failed_since: float | None


class _PreviousObservation(NamedTuple):
    record: Record
    since: float


class PageWriter:
    """Valid for one write transaction, which must end with `finish`. `observed_at` is in seconds since the epoch."""

    def __init__(self, connection: sqlite3.Connection, observed_at: float) -> None:
        self._execute = connection.execute
        self._executemany = connection.executemany
        self._records = RecordTable(connection)
        self._joiner = SiteJoiner(connection, self._records)
        self._observed_at = observed_at
        self._has_changed = False
        self._outdated_numbers: set[int] = set()
        """The records that have lost an observation, or one of whose pages has changed its state."""
        self._merge_candidates: list[tuple[int, int]] = []
        """Pairs of records that one observation matches."""

    def finish(self) -> bool:
        """Return whether any record changed. Records expire last, so one that moves to another page keeps its id."""
        for number in sorted(self._outdated_numbers):
            self._records.rebuild_record(number)
        for numbers in self._merge_candidates:
            self._records.merge_records(*numbers, MatchLevel.CERTAIN)
        self._joiner.update_joins()
        self._records.flush_terms()
        return self._has_changed

    def save_page(self, page: PageSnapshot) -> None:
        """Replace the stored observations of `page`, unless they are newer or `page` is an error page."""
        page = _filter_by_kind(page)
        stored = self._read_page(page.url, page.kind)
        if stored is None and not page.records and page.details.contacts is None:
            return
        fetched_at = self._observed_at if page.fetched_at is None else page.fetched_at
        content = msgspec.json.encode((page.records, page.details), order="deterministic")
        digest = blake2b(content, digest_size=16).digest()
        is_unchanged = stored is not None and stored.digest == digest
        if stored and page.details.is_error_page and not is_unchanged and self._read_record_numbers(stored.number):
            return
        is_outdated = stored is not None and stored.seen > fetched_at
        if stored and not is_unchanged:
            self._joiner.invalidate_page(stored.number)  # under its previous site
        page_number = stored.number if stored and is_outdated else self._write_page(page, fetched_at, digest)
        has_new_route = bool(page.source) and self._add_route(page_number, page)
        if not (is_unchanged or is_outdated):
            self._replace_observations(page, page_number)
        elif stored and (has_new_route or stored.failed_since is not None):
            self._invalidate_records(page_number)

    def record_failure(self, url: str, kind: str) -> None:
        """Record that the page could not be confirmed, and delete it if it has expired."""
        stored = self._read_page(url, kind)
        if stored is None or stored.seen >= self._observed_at:
            return
        failed_since = self._observed_at if stored.failed_since is None else stored.failed_since
        if _has_expired(self._observed_at - stored.seen, self._observed_at - failed_since):
            self._delete_page(stored.number)
        elif stored.failed_since is None:
            self._execute("UPDATE pages SET failed_since = ? WHERE number = ?", (failed_since, stored.number))
            self._invalidate_records(stored.number)

    def remove_route(self, url: str, kind: str, source: str) -> None:
        """Record that `source` no longer leads to the page. A page to which no source leads is deleted."""
        if (stored := self._read_page(url, kind)) is None:
            return
        self._execute("DELETE FROM routes WHERE page = ? AND source = ?", (stored.number, source))
        if self._execute("SELECT 1 FROM routes WHERE page = ? AND source != ''", (stored.number,)).fetchone():
            self._invalidate_records(stored.number)
        else:
            self._delete_page(stored.number)

    def _read_page(self, url: str, kind: str) -> _StoredPage | None:
        query = "SELECT number, seen, digest, failed_since FROM pages WHERE url = ? AND kind = ?"
        row = self._execute(query, (url, kind)).fetchone()
        return _StoredPage(*row) if row else None

    def _write_page(self, page: PageSnapshot, fetched_at: float, digest: bytes) -> int:
        contacts = page.details.contacts and msgspec.json.encode(page.details.contacts)
        [(page_number,)] = self._execute(
            """INSERT INTO pages (url, kind, source, seen, digest, site, details, is_site_page)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (url, kind) DO UPDATE SET source = ?3, seen = ?4,
                digest = ?5, site = coalesce(?6, site), details = ?7, is_site_page = ?8, failed_since = NULL
            RETURNING number""",
            (page.url, page.kind, page.source, fetched_at, digest, _get_site(page), contacts, _is_site_page(page)),
        )
        return int(page_number)

    def _add_route(self, page_number: int, page: PageSnapshot) -> bool:
        """Return whether the route is new."""
        row = (page_number, page.source, page.seed_url)
        if self._execute("INSERT OR IGNORE INTO routes VALUES (?, ?, ?)", row).rowcount:
            return True
        self._execute("UPDATE routes SET seed = ?3 WHERE page = ?1 AND source = ?2 AND ?3 NOT IN ('', seed)", row)
        return False

    def _read_record_numbers(self, page_number: int) -> set[int]:
        return {row[0] for row in self._execute("SELECT record FROM sightings WHERE page = ?", (page_number,))}

    def _invalidate_records(self, page_number: int) -> None:
        if numbers := self._read_record_numbers(page_number):
            self._outdated_numbers |= numbers
            self._has_changed = True

    def _delete_page(self, page_number: int) -> None:
        self._invalidate_records(page_number)
        self._joiner.invalidate_page(page_number)
        self._execute("DELETE FROM sightings WHERE page = ?", (page_number,))
        self._execute("DELETE FROM routes WHERE page = ?", (page_number,))
        self._execute("DELETE FROM pages WHERE number = ?", (page_number,))

    def _replace_observations(self, page: PageSnapshot, page_number: int) -> None:
        self._has_changed = True
        self._joiner.invalidate_page(page_number)
        query = "DELETE FROM sightings WHERE page = ? AND NOT is_joined RETURNING record, data, since"
        rows = self._execute(query, (page_number,)).fetchall()
        previous = {number: _PreviousObservation(decode_record(data), since) for number, data, since in rows}
        previous_keys = {number: make_record_key(observation.record) for number, observation in previous.items()}
        sources = [row[0] for row in self._execute("SELECT source FROM routes WHERE page = ?", (page_number,))]
        records = [_set_default_url(record, page.url) for record in page.records]
        # Two names on one page are two records.
        entries = deduplicate_with_keys(records, MatchLevel.CERTAIN, merge_observations, assign_ambiguous=False)
        keys = [key for _, key in entries]
        candidates = [self._find_candidates(key) for key in keys]
        numbers_by_index = select_pairs(_iter_candidate_pairs(keys, candidates, previous_keys))
        observation_rows = []
        for index, (record, key) in enumerate(entries):
            number = numbers_by_index.get(index)
            if number is None:
                number = self._records.create_record(build_stored_record([StoredObservation(record)], sources), key)
            link = _get_link(record, page.details)
            self._joiner.invalidate_link(link)
            since = self._get_first_observation_time(record, previous.get(number))
            data = msgspec.json.encode(record)
            observation_rows.append(
                (number, page_number, compute_trust(record.place), record.place.url, data, since, link)
            )
        self._executemany("INSERT INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?, 0)", observation_rows)
        for index, number in numbers_by_index.items():
            self._records.rebuild_record(number, sources)
            self._merge_candidates += [(number, other) for other in candidates[index] if other != number]
        self._outdated_numbers |= previous.keys() - numbers_by_index.values()

    def _get_first_observation_time(self, record: Record, previous: _PreviousObservation | None) -> float:
        """A new extraction method or position does not make the page's statement any newer."""
        if previous and _get_stated_values(previous.record) == _get_stated_values(record):
            return previous.since
        return self._observed_at

    def _find_candidates(self, key: MatchKey) -> dict[int, MatchKey]:
        """Return the keys of the stored records that match `key` at LIKELY or above, by record number."""
        stored_keys = {
            number: self._records.read_match_key(number) for number in sorted(self._records.find_candidates(key))
        }
        return {
            number: other for number, other in stored_keys.items() if match_records(key, other) >= MatchLevel.LIKELY
        }


def _has_expired(age_seconds: float, failure_seconds: float) -> bool:
    """The grace period keeps one search without a network connection from emptying an old store."""
    has_grace = failure_seconds < limits.EXPIRY_GRACE_SECONDS and age_seconds < limits.MAX_UNCONFIRMED_SECONDS
    return age_seconds >= limits.EXPIRY_SECONDS and not has_grace


def _get_stated_values(record: Record) -> tuple[object, ...]:
    return record.place.street, record.slots, *(getattr(record.place, field) for field in CONTACT_FIELDS)


def _get_map_place(page: PageSnapshot) -> Place | None:
    return page.records[0].place if len(page.records) == 1 and page.records[0].place.method == "osm" else None


def _get_site(page: PageSnapshot) -> str | None:
    """Return None for an empty page too, which keeps its stored site."""
    if map_place := _get_map_place(page):
        return get_site_host(map_place.website)
    return get_site_host(page.url) if page.records or page.details.contacts else None


def _is_site_page(page: PageSnapshot) -> bool:
    """A map entry stands for the whole site at its `website`, unless that is a subpage or it is a chain's branch."""
    if map_place := _get_map_place(page):
        return is_front_page(map_place.website) and not _BRAND_TAG.search(page.records[0].context)
    return page.details.is_site_page


def _get_link(record: Record, details: PageDetails) -> str | None:
    """Return the URL of the record's own page: the link of its row, or a map entry's `website` below the front page."""
    place = record.place
    if place.method == "osm":
        link = None if is_front_page(place.website) else place.website
    else:
        link = details.row_links.get(format_row_key(place)) if details.row_links else None
    return link and link.rstrip("/")


def _iter_candidate_pairs(
    keys: Sequence[MatchKey], candidates: Sequence[Mapping[int, MatchKey]], previous_keys: Mapping[int, MatchKey]
) -> Iterator[CandidatePair]:
    """Pair `keys` with the page's own previous observations, which win ties, and with their stored `candidates`."""
    previous_pairs: set[tuple[int, int]] = set()
    if previous_keys:
        for pair in find_candidate_pairs(keys, previous_keys, MatchLevel.LIKELY):
            previous_pairs.add((pair.current_index, pair.previous_id))
            yield pair._replace(tie_breakers=(True, *pair.tie_breakers))
    for index, key in enumerate(keys):
        for number, other in candidates[index].items():
            if (index, number) not in previous_pairs:
                yield CandidatePair(index, number, match_records(key, other), (False, *compare_fields(key, other)))


def _filter_by_kind(page: PageSnapshot) -> PageSnapshot:
    """A map service returns places, whatever kind the search is for."""
    return replace(page, records=[record for record in page.records if record.kind == page.kind])


def _set_default_url(record: Record, url: str) -> Record:
    return record if record.place.url else replace(record, place=replace(record.place, url=url))
