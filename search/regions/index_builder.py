"""Selects the places, addresses and streets of an extract, and gives each a position."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from osmium import BaseFilter
from osmium.filter import InvertFilter, KeyFilter, TagFilter

from ...extraction.map_index.schema import RegionInfo
from ...knowledge.osm_tags import POI_KEYS, POI_VALUES, is_point_of_interest
from . import opl
from .extract_reader import ExtractReader
from .index_writer import IndexWriter

_STREET_RELATION_TYPES = ("associatedStreet", "street")
_ROUTE_RELATION_TYPES = ("route", "superroute")
_NON_STREET_HIGHWAYS = frozenset({"platform", "bus_stop", "elevator", "proposed", "motorway", "motorway_link"})
_ALIAS_KEY_PREFIXES = ("alt_name", "old_name", "official_name", "short_name")
_MAX_LANGUAGE_KEY_LENGTH = len("name:zh-Hant")

# A relation comes after its members, so it and the houses that may be its members wait in these tables.
_RELATION_SCHEMA = """
CREATE TABLE staging.relations (reference TEXT PRIMARY KEY, tags TEXT) WITHOUT ROWID;
CREATE TABLE staging.members (relation TEXT, member TEXT);
CREATE TABLE staging.member_locations (member TEXT PRIMARY KEY, lat REAL, lon REAL) WITHOUT ROWID;
CREATE TABLE staging.houses_without_street (reference TEXT, number TEXT, postcode TEXT, city TEXT, lat REAL, lon REAL);
CREATE TABLE staging.street_members (member TEXT PRIMARY KEY, street TEXT) WITHOUT ROWID;
"""
_RELATION_CENTRES_QUERY = """
SELECT reference, tags, (min(lat) + max(lat)) / 2, (min(lon) + max(lon)) / 2
FROM members JOIN member_locations USING (member) JOIN relations ON reference = relation GROUP BY relation
"""
_ASSOCIATED_HOUSES_QUERY = """
SELECT street, number, postcode, city, lat, lon FROM houses_without_street JOIN street_members ON member = reference
"""


def build_index(reader: ExtractReader, index_path: Path, source: str) -> RegionInfo:
    """Write the index of `reader`'s extract to the new file `index_path`. Its directory also gets a staging file."""
    with closing(sqlite3.connect(index_path)) as database:
        writer = IndexWriter(database, index_path.with_suffix(".staging"))
        database.executescript(_RELATION_SCHEMA)
        _IndexBuilder(reader, writer, database).add_objects()
        bounds, timestamp = reader.get_bounds(), reader.get_data_timestamp()
        info = RegionInfo(source, timestamp, bounds, writer.place_count, writer.address_count)
        reader.report_progress("sorting", reader.size_bytes, reader.size_bytes)
        writer.finish_index(info)
    return info


def _build_object_filter() -> BaseFilter:
    """Pass places, addresses and streets. `InvertFilter(a, b)` is "not (a and b)", so nesting it gives "or"."""
    place_tags = [(key, value) for key, values in POI_VALUES.items() for value in values]
    is_not_route = InvertFilter(TagFilter(*(("type", value) for value in _ROUTE_RELATION_TYPES)))
    return InvertFilter(
        InvertFilter(KeyFilter("addr:housenumber", *POI_KEYS), is_not_route),
        InvertFilter(TagFilter(*place_tags, *(("type", value) for value in _STREET_RELATION_TYPES))),
        InvertFilter(KeyFilter("highway"), KeyFilter("name")),
    )


class _IndexBuilder:
    def __init__(self, reader: ExtractReader, writer: IndexWriter, database: sqlite3.Connection) -> None:
        self._reader, self._writer, self._database = reader, writer, database

    def add_objects(self) -> None:
        for line in self._reader.iter_lines(_build_object_filter()):
            reference, tag_field, geometry = line.split(" ", 2)
            tags = opl.parse_tags(tag_field)
            is_place = is_point_of_interest(tags)
            object_type = reference[0]
            if object_type == "r":
                self._stage_relation(reference, tag_field, tags, is_place, geometry)
            elif is_place or "addr:housenumber" in tags:
                location = opl.parse_node_location(geometry) if object_type == "n" else opl.parse_way_centre(geometry)
                if location:
                    self._add_object(reference, tags, is_place, location)
            if object_type == "w" and "highway" in tags and "name" in tags:
                self._add_street(tags, geometry)
        self._add_relations()

    def _add_object(self, reference: str, tags: dict[str, str], is_place: bool, location: opl.Coordinates) -> None:
        if is_place:
            self._writer.add_place(reference, location, tags)
        if number := tags.get("addr:housenumber"):
            postcode, city = tags.get("addr:postcode", ""), tags.get("addr:city", "")
            if street := tags.get("addr:street") or tags.get("addr:place"):
                self._writer.add_house(street, number, postcode, city, location)
            else:
                row = (reference, number, postcode, city, *location)
                self._database.execute("INSERT INTO houses_without_street VALUES (?, ?, ?, ?, ?, ?)", row)

    def _add_street(self, tags: dict[str, str], geometry: str) -> None:
        if tags["highway"] not in _NON_STREET_HIGHWAYS and (location := opl.parse_way_midpoint(geometry)):
            self._writer.add_house(tags["name"], "", "", "", location)
            if aliases := [value for key, value in tags.items() if "name" in key and _is_alias_key(key)]:
                self._writer.add_street_aliases(tags["name"], aliases, location)

    def _stage_relation(
        self, reference: str, tag_field: str, tags: dict[str, str], is_place: bool, members: str
    ) -> None:
        if tags.get("type") in _STREET_RELATION_TYPES and "name" in tags:
            rows = [(member, tags["name"]) for member, role in opl.parse_members(members) if role != "street"]
            self._database.executemany("INSERT OR IGNORE INTO street_members VALUES (?, ?)", rows)
        elif is_place or "addr:housenumber" in tags:
            rows = [(reference, member) for member, role in opl.parse_members(members) if role != "inner"]
            self._database.execute("INSERT OR IGNORE INTO relations VALUES (?, ?)", (reference, tag_field))
            self._database.executemany("INSERT INTO members VALUES (?, ?)", rows)

    def _add_relations(self) -> None:
        self._database.executemany("INSERT OR IGNORE INTO member_locations VALUES (?, ?, ?)", self._locate_members())
        for reference, tag_field, lat, lon in self._database.execute(_RELATION_CENTRES_QUERY):
            tags = opl.parse_tags(tag_field)
            self._add_object(reference, tags, is_point_of_interest(tags), (lat, lon))
        for street, number, postcode, city, lat, lon in self._database.execute(_ASSOCIATED_HOUSES_QUERY):
            self._writer.add_house(street, number, postcode, city, (lat, lon))

    def _locate_members(self) -> Iterator[tuple[str, float, float]]:
        for node_id in self._select_member_ids("n"):
            if location := self._reader.find_node_location(node_id):
                yield f"n{node_id}", *location
        if way_ids := self._select_member_ids("w"):
            for line in self._reader.iter_way_lines(way_ids):
                reference, _, geometry = line.split(" ", 2)
                if location := opl.parse_way_centre(geometry):
                    yield reference, *location

    def _select_member_ids(self, object_type: str) -> list[int]:
        """Negative ids, which editors give to new objects, are omitted."""
        query = "SELECT CAST(substr(member, 2) AS INTEGER) FROM members WHERE member GLOB ? || '[0-9]*'"
        return [member_id for (member_id,) in self._database.execute(query, (object_type,))]


def _is_alias_key(key: str) -> bool:
    """Accept `name:sv` and `old_name`, but not `name:etymology`."""
    return key.startswith(_ALIAS_KEY_PREFIXES) or (key.startswith("name:") and len(key) <= _MAX_LANGUAGE_KEY_LENGTH)
