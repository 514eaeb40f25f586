"""Blocking: the keys under which a record is indexed, so that only a few candidates need to be compared with it."""

from collections import defaultdict
from collections.abc import Iterable

from .abbreviations import load_abbreviations
from .keys import MatchKey

MAX_BLOCK_CANDIDATES = 200
"""Of the entries under one blocking key, only the most recent are candidates. This bounds the cost of a long list."""

_KEY_FORMAT_VERSION = 2
"""Increment this when `compute_index_keys` or `parse_street` changes its output."""
_NAME_PREFIX_LENGTH = 8


def get_blocking_version() -> str:
    """Return a string that changes whenever persisted blocking keys become invalid."""
    return f"{_KEY_FORMAT_VERSION}-{load_abbreviations().checksum:08x}"


def compute_index_keys(key: MatchKey) -> set[str]:
    """Return the blocking keys under which the record is indexed."""
    if not key.subject.is_place:
        return {str(key.subject)}
    return _compute_place_keys(key, (key.has_address,))


def compute_query_keys(key: MatchKey) -> set[str]:
    """Return the blocking keys under which to look for matches.

    For two records with addresses, no match is missed. A record without one is found by the start of its name, its
    phone, its site or its street name.
    """
    if not key.subject.is_place:
        return {str(key.subject)}
    return _compute_place_keys(key, (False,) if key.has_address else (False, True))


def _compute_place_keys(key: MatchKey, address_flags: tuple[bool, ...]) -> set[str]:
    """Contact keys are partitioned by `has_address`, so that two records with addresses meet only by their streets."""
    keys = {f"{number}|{stem}" for number in key.street.numbers or ("",) for stem in key.street.stems}
    for value in ("".join(key.name)[:_NAME_PREFIX_LENGTH], key.phone, key.website.partition("/")[0] or key.publisher):
        if value:
            for has_address in address_flags:
                keys.add(f"{has_address}|{value}")
    return keys


class BlockingIndex:
    """An in-memory index from blocking keys to the ids of records."""

    def __init__(self, entries: Iterable[tuple[int, MatchKey]] = ()) -> None:
        self._blocks: defaultdict[str, list[int]] = defaultdict(list)
        self._ids_by_key: defaultdict[MatchKey, list[int]] = defaultdict(list)
        for entry_id, key in entries:
            self.add_entry(entry_id, key)

    def add_entry(self, entry_id: int, key: MatchKey) -> None:
        self._ids_by_key[key].append(entry_id)
        for blocking_key in compute_index_keys(key):
            self._blocks[blocking_key].append(entry_id)

    def find_identical(self, key: MatchKey) -> list[int]:
        return self._ids_by_key.get(key, [])

    def find_candidates(self, key: MatchKey) -> list[int]:
        """Return the ids of the entries that may match `key`, in ascending order."""
        entry_ids: set[int] = set()
        for blocking_key in compute_query_keys(key):
            entry_ids.update(self._blocks.get(blocking_key, ())[-MAX_BLOCK_CANDIDATES:])
        return sorted(entry_ids)
