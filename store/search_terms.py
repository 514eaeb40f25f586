"""The terms of the full-text index, and queries on them. Terms are hashes, so text never becomes query syntax."""

import sqlite3
from collections.abc import Iterable, Sequence
from zlib import crc32

from cachetools import LRUCache

from ..extraction.kinds.registry import get_kind
from ..knowledge.topics import Topic
from .stored_record import StoredRecord

_MAX_CACHED_TOPICS = 256


def compute_terms(stored: StoredRecord) -> str:
    keys = {key for description in stored.descriptions for key in description.index_keys}
    keys |= {f"source {source}" for source in stored.sources}
    if get_kind(stored.record.kind).has_slots:
        keys.add(f"kind {stored.record.kind}")
    return " ".join(sorted(map(_hash_term, keys)))


class IndexedKeyCache:
    """The alternatives of a topic that occur in the index, cached for one connection until the store changes.

    A topic has words in eight languages, and each alternative costs a look-up in every ring of a search.
    """

    def __init__(self) -> None:
        self._version: tuple[int, int] | None = None
        self._alternatives: LRUCache[frozenset[frozenset[str]], list[frozenset[str]]] = LRUCache(_MAX_CACHED_TOPICS)

    def get_indexed_keys(self, connection: sqlite3.Connection, topic: Topic) -> list[frozenset[str]]:
        version = (connection.execute("PRAGMA data_version").fetchone()[0], connection.total_changes)
        if version != self._version:
            self._version = version
            self._alternatives.clear()
        if topic.index_keys not in self._alternatives:
            query = "SELECT 1 FROM words WHERE words MATCH ? LIMIT 1"
            self._alternatives[topic.index_keys] = [
                keys for keys in topic.index_keys if connection.execute(query, (_build_disjunction([keys]),)).fetchone()
            ]
        return self._alternatives[topic.index_keys]


def build_match_expression(
    connection: sqlite3.Connection, key_cache: IndexedKeyCache, topic: Topic, kind: str, sources: Sequence[str]
) -> str:
    """Return an FTS5 expression for a superset of the matching records, or "" if no term restricts the query."""
    conditions = []
    if not topic.matches_all_records:
        for part in (topic, *topic.filters):
            conditions.append(_build_disjunction(key_cache.get_indexed_keys(connection, part)) or _hash_term(""))
    if sources:
        conditions.append(_build_disjunction([f"source {source}"] for source in sources))
    if get_kind(kind).has_slots:
        conditions.append(_hash_term(f"kind {kind}"))
    return " AND ".join(f"({condition})" for condition in conditions)


def _build_disjunction(alternatives: Iterable[Iterable[str]]) -> str:
    return " OR ".join(f"({' AND '.join(map(_hash_term, keys))})" for keys in alternatives)


def _hash_term(key: str) -> str:
    return f"{crc32(key.encode(errors='replace')):x}"
