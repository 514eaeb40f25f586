"""Joins the pages of a site: adds the contact details on a page without an address to the record that they are about.

A join is stored as an observation with `is_joined`, so it is merged, listed and revalidated like any other. It never
keeps a record alive.
"""

import sqlite3

import msgspec
from msgspec.structs import replace

from ..extraction.dedup.matcher import MatchLevel, match_records
from ..extraction.places.phones import to_e164
from ..extraction.records import Place, Record
from .record_table import RecordTable
from .stored_record import LOCATION_TRUST, REGISTERED_OFFICE_TRUST

MAX_JOINED_SITE_PAGES = 12
_JOINED_TRUST = 1000  # only so that they are among the observations that are read; they are merged last
_PLACE_PAGES = "pages JOIN sightings ON page = number AND NOT is_joined AND kind = 'place'"


class SiteJoiner:
    """Valid for one write transaction."""

    def __init__(self, connection: sqlite3.Connection, records: RecordTable) -> None:
        self._execute = connection.execute
        self._records = records
        self._sites: set[str] = set()
        self._links: set[str] = set()

    def invalidate_page(self, page_number: int) -> None:
        """Call it before the page's observations are replaced."""
        url, site = self._execute("SELECT url, site FROM pages WHERE number = ?", (page_number,)).fetchone()
        if site is not None:
            self._sites.add(site)
        self.invalidate_link(url.rstrip("/"))
        for (link,) in self._execute("SELECT link FROM sightings WHERE page = ? AND link NOT NULL", (page_number,)):
            self.invalidate_link(link)

    def invalidate_link(self, link: str | None) -> None:
        if link:
            self._links.add(link)

    def update_joins(self) -> None:
        """Recompute the joins of the invalidated pages, of the pages that they link to, and of their sites."""
        targets: dict[int, int | None] = {}
        for link in sorted(self._links):
            query = "SELECT number FROM pages WHERE url IN (?1, ?1 || '/') AND kind = 'place'"
            for (page_number,) in self._execute(query, (link,)).fetchall():
                self._merge_with_branch_page(page_number)
                targets[page_number] = None
        for site in sorted(self._sites):
            query = """SELECT number FROM pages WHERE site = ? AND is_site_page = 1 AND details NOT NULL
                ORDER BY length(url), url"""
            if page_numbers := [row[0] for row in self._execute(query, (site,))]:
                targets |= dict.fromkeys(page_numbers)
                targets |= dict.fromkeys(page_numbers[:MAX_JOINED_SITE_PAGES], self._find_only_location(site))
        for page_number, location_number in targets.items():
            self._write_join(page_number, location_number)

    def _find_linking_record(self, page_number: int) -> int | None:
        """Return the record whose own page this is, if exactly one links to it."""
        query = (
            "SELECT DISTINCT record FROM sightings WHERE link = (SELECT rtrim(url, '/') FROM pages WHERE number = ?)"
        )
        rows = self._execute(f"{query} LIMIT 2", (page_number,)).fetchall()
        return int(rows[0][0]) if len(rows) == 1 else None

    def _read_page_records(self, page_number: int) -> list[int]:
        query = "SELECT record FROM sightings WHERE page = ? AND NOT is_joined"
        return [row[0] for row in self._execute(query, (page_number,))]

    def _merge_with_branch_page(self, page_number: int) -> None:
        """The link confirms a weak match, as between a row "Old Town" and its page, which has the chain's name."""
        row_number = self._find_linking_record(page_number)
        if row_number is None or row_number in (numbers := self._read_page_records(page_number)):
            return
        key = self._records.read_match_key(row_number)
        matches = [number for number in numbers if match_records(key, self._records.read_match_key(number))]
        if len(matches) == 1:
            self._records.merge_records(row_number, matches[0], MatchLevel.POSSIBLE)

    def _find_only_location(self, site: str) -> int | None:
        """Return the site's only location, or else its only registered office, if a page about the site states it.

        The one address that is known so far from a directory or a chain is on a page about something else.
        """
        for min_trust in (LOCATION_TRUST, REGISTERED_OFFICE_TRUST):
            query = f"SELECT DISTINCT record FROM {_PLACE_PAGES} WHERE site = ? AND trust >= ? LIMIT 2"
            if rows := self._execute(query, (site, min_trust)).fetchall():
                query = f"SELECT 1 FROM {_PLACE_PAGES} WHERE site = ? AND is_site_page = 1 AND record = ?"
                is_joinable = len(rows) == 1 and self._execute(query, (site, rows[0][0])).fetchone()
                return int(rows[0][0]) if is_joinable else None
        return None

    def _write_join(self, page_number: int, location_number: int | None) -> None:
        """Join the page's details to the record that links to it, or else to `location_number`."""
        url, details = self._execute("SELECT url, details FROM pages WHERE number = ?", (page_number,)).fetchone()
        number = None
        if details is not None:
            has_own_records = bool(self._read_page_records(page_number))
            number = (None if has_own_records else self._find_linking_record(page_number)) or location_number
        query = "SELECT record, data FROM sightings WHERE page = ? AND is_joined"
        previous = self._execute(query, (page_number,)).fetchone()
        current = None if number is None else (number, self._encode_details(details, url, number))
        if current == previous:
            return
        self._execute("DELETE FROM sightings WHERE page = ? AND is_joined", (page_number,))
        if current:
            query = "INSERT INTO sightings (record, data, page, trust, url, is_joined) VALUES (?, ?, ?, ?, ?, 1)"
            self._execute(query, (*current, page_number, _JOINED_TRUST, url))
        for record_number in {join[0] for join in (previous, current) if join}:
            self._records.rebuild_record(record_number, added_sources=())

    def _encode_details(self, details: bytes, url: str, number: int) -> bytes:
        """A page without an address may not show its country, so the record's is used for the phone number."""
        place = msgspec.json.decode(details, type=Place)
        country = self._records.read_record(number).record.place.country
        phone_e164 = (place.phone and country and to_e164(place.phone, country)) or place.phone_e164
        return msgspec.json.encode(Record(replace(place, phone_e164=phone_e164, url=url)))
