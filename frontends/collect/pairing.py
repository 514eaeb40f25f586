"""Pairs the rows of the current run with those of the previous table."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from ...extraction.dedup.keys import MatchKey, make_place_key
from ...extraction.dedup.matcher import MatchLevel
from ...extraction.dedup.pairing import find_candidate_pairs, select_pairs
from .checksums import hash_cell
from .previous_table import PreviousRow
from .rows import CurrentRow, parse_address

type _Pairs = Iterator[tuple[CurrentRow, PreviousRow]]


def pair_rows(
    current_rows: Sequence[CurrentRow], previous_rows: Sequence[PreviousRow]
) -> dict[CurrentRow, PreviousRow]:
    """Return a one-to-one mapping. The strategies are applied to the unpaired rows, the most reliable first.

    An equal id alone is not the most reliable: it is derived from the address, which two businesses may share.
    """
    strategies = (
        _pair_by_id_and_name,
        _pair_renumbered_tenants,
        _pair_by_id,
        _pair_by_checksum,
        partial(_pair_by_match, min_level=MatchLevel.POSSIBLE),
    )
    pairs: dict[CurrentRow, PreviousRow] = {}
    used_rows: set[PreviousRow] = set()
    for find_pairs in strategies:
        for current, previous in find_pairs(current_rows, previous_rows):
            if current not in pairs and previous not in used_rows:
                pairs[current] = previous
                used_rows.add(previous)
        current_rows = [row for row in current_rows if row not in pairs]
        previous_rows = [row for row in previous_rows if row not in used_rows]
    return pairs


def _pair_by_id(current_rows: Sequence[CurrentRow], previous_rows: Sequence[PreviousRow]) -> _Pairs:
    rows_by_id = {row.id: row for row in previous_rows}
    return ((row, rows_by_id[row.id]) for row in current_rows if row.id in rows_by_id)


def _pair_by_id_and_name(current_rows: Sequence[CurrentRow], previous_rows: Sequence[PreviousRow]) -> _Pairs:
    for current, previous in _pair_by_id(current_rows, previous_rows):
        if previous.checksum.contains("name", current.cells["name"]):
            yield current, previous


def _pair_renumbered_tenants(current_rows: Sequence[CurrentRow], previous_rows: Sequence[PreviousRow]) -> _Pairs:
    """A business's computed id changes when another at its address opens or closes."""
    collected_rows = [row for row in previous_rows if not row.is_user_added]
    return _pair_by_match(current_rows, collected_rows, MatchLevel.CERTAIN)


def _pair_by_checksum(current_rows: Sequence[CurrentRow], previous_rows: Sequence[PreviousRow]) -> _Pairs:
    """The site still shows the address that the user has corrected in the table."""
    rows_by_hash = defaultdict(list)
    for previous in previous_rows:
        for cell_hash in previous.checksum.cell_hashes:
            rows_by_hash[cell_hash].append(previous)
    for current in current_rows:
        columns = [column for column in ("street", "po_box", "unit", "city") if current.cells[column]]
        for previous in rows_by_hash[hash_cell(columns[0], current.cells[columns[0]])]:
            if all(previous.checksum.contains(column, current.cells[column]) for column in columns):
                yield current, previous


def _pair_by_match(
    current_rows: Sequence[CurrentRow], previous_rows: Sequence[PreviousRow], min_level: MatchLevel
) -> _Pairs:
    """The site has changed the spelling of the address, or has added or removed its unit."""
    current_keys = [_make_row_key(row.cells) for row in current_rows]
    previous_keys = {index: _make_row_key(row.cells) for index, row in enumerate(previous_rows)}
    pairs = select_pairs(find_candidate_pairs(current_keys, previous_keys, min_level))
    return ((current_rows[current], previous_rows[previous]) for current, previous in pairs.items())


def _make_row_key(cells: Mapping[str, str]) -> MatchKey:
    return make_place_key(replace(parse_address(cells), name=cells.get("name"), phone=cells.get("phone")))
