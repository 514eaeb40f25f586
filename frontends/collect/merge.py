"""Merges the places that the sites show now with the previous table and its corrections."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...extraction.geocoding import geocode_records
from ...extraction.places.phones import to_e164
from ...extraction.records import Record
from ..io.output_path import CHECKSUM_COLUMN
from .checksums import RowChecksum
from .columns import PLACE_COLUMNS, POSITION_COLUMNS, PROVENANCE_COLUMNS
from .pairing import pair_rows
from .previous_table import PreviousRow, PreviousTable
from .report import SiteResult
from .rows import (
    Cells,
    CurrentRow,
    allocate_row_id,
    build_current_rows,
    compute_place_id,
    format_place_field,
    parse_address,
)

# A site that loses more places than both limits was probably redesigned.
_MAX_MISSING_COUNT, _MAX_MISSING_FRACTION = 4, 0.75
_GEOCODED_COLUMNS = frozenset(["street", "postcode", "city"])

type MergedRow = tuple[Cells, PreviousRow | None]
"""The cells of an output row, and the previous row that it replaces."""


def merge_rows(results: Sequence[SiteResult], previous_table: PreviousTable) -> Iterator[MergedRow]:
    """Yield the rows site by site. Those of sites that are no longer listed come last."""
    site_rows = [(result, list(build_current_rows(result))) for result in results]
    site_key_by_id = {row.id: result.site.key for result, rows in site_rows for row in rows}
    previous_by_site = defaultdict(list)
    for previous in previous_table.rows:
        previous_by_site[site_key_by_id.get(previous.id) or previous.site_key].append(previous)
    for result, current_rows in site_rows:
        previous_rows = previous_by_site.pop(result.site.key, []) if result.site.key else []
        yield from _merge_site_rows(result, current_rows, previous_rows)
    for previous_rows in previous_by_site.values():
        yield from ((_retain_row(row, "unchecked", "its site was not asked for"), row) for row in previous_rows)


def _merge_site_rows(
    result: SiteResult, current_rows: Sequence[CurrentRow], previous_rows: Sequence[PreviousRow]
) -> Iterator[MergedRow]:
    pairs = pair_rows(current_rows, previous_rows)
    previous_ids = {row.id for row in previous_rows}
    used_ids = previous_ids | {row.id for row in current_rows}
    for current in current_rows:
        previous = pairs.get(current)
        if current.id in previous_ids and not (previous and previous.id):  # another shop at the address has that id
            current = CurrentRow(allocate_row_id(current.id, parse_address(current.cells), used_ids), current.cells)
        yield _update_row(current, previous) if previous else _create_row(current), previous
    paired_rows = set(pairs.values())
    expected_rows = [row for row in previous_rows if not (row.is_gone or row.is_user_added)]
    missing_count = sum(row not in paired_rows for row in expected_rows)
    reason = _get_unchecked_reason(result, missing_count, len(expected_rows))
    status = "unchecked" if reason else "gone"
    yield from ((_retain_row(row, status, reason), row) for row in previous_rows if row not in paired_rows)


def _get_unchecked_reason(result: SiteResult, missing_count: int, expected_count: int) -> str:
    """Return why the missing places may still exist, or "" if they are gone."""
    if not result.is_complete:
        return f"its site: {result.collected.outcome}"
    if missing_count > max(_MAX_MISSING_COUNT, _MAX_MISSING_FRACTION * expected_count):
        return "most places of its site vanished at once, as after a redesign"
    return ""


def _retain_row(row: PreviousRow, status: str, reason: str) -> Cells:
    """For a row that no site showed in this run. A gone row stays gone, and a row that the user added never goes."""
    if row.is_user_added:
        status, reason = "unchecked", "added by you"
    elif row.is_gone:
        status, reason = "gone", ""
    row_id = row.id or compute_place_id(f"{row.site_key} {row.cells.get('name', '')}", parse_address(row.cells))
    return row.cells | {"id": row_id, "status": status, "changes": reason}


def _create_row(current: CurrentRow) -> Cells:
    checksum = RowChecksum.from_cells(current.cells)
    return current.cells | {"id": current.id, "status": "added", CHECKSUM_COLUMN: str(checksum)}


def _update_row(current: CurrentRow, previous: PreviousRow) -> Cells:
    site_cells = current.cells
    user_cells = {
        column: text for column, text in previous.cells.items() if _is_user_cell(column, site_cells, previous)
    }
    overridden_columns = {column for column, text in user_cells.items() if text != site_cells.get(column)}
    derived_cells = _derive_cells(site_cells | user_cells, overridden_columns)
    compared_cells = {column: site_cells[column] for column in PLACE_COLUMNS if column not in derived_cells}
    if site_cells["opening_hours"]:  # a change of wording alone is not a change of hours
        del compared_cells["opening_hours_text"]
    elif previous.checksum.contains("opening_hours", site_cells["opening_hours_text"]):  # as 0.1.0 wrote unparsed hours
        del compared_cells["opening_hours"], compared_cells["opening_hours_text"]
    changes = "; ".join(_describe_changes(compared_cells, previous, user_cells))
    status = "added" if previous.is_gone else "changed" if changes else "unchanged"
    hashes = RowChecksum.from_cells(site_cells).cell_hashes | RowChecksum.from_cells(derived_cells).cell_hashes
    metadata = {"id": previous.id or current.id, "status": status, "changes": changes}
    return site_cells | user_cells | derived_cells | metadata | {CHECKSUM_COLUMN: str(RowChecksum(hashes))}


def _is_user_cell(column: str, site_cells: Cells, previous: PreviousRow) -> bool:
    """Whether the user typed the cell, emptied it, or added its column."""
    if column in previous.corrected_columns or column not in site_cells:
        return True
    if previous.cells[column] or column in PROVENANCE_COLUMNS:
        return False
    return previous.checksum.contains(column, site_cells[column])


def _describe_changes(site_cells: Cells, previous: PreviousRow, user_cells: Cells) -> Iterator[str]:
    """Yield a note for each value that the site has changed since the previous run."""
    for column, new_text in site_cells.items():
        old_text = previous.cells.get(column, "")
        if old_text == new_text or previous.checksum.contains(column, new_text):
            continue
        if column not in user_cells:
            yield f"{column}: was {old_text or 'empty'}"
        elif new_text:
            yield f"{column}: kept yours, the site now has {new_text}"


def _derive_cells(cells: Cells, corrected_columns: set[str]) -> Cells:
    """Recompute `phone_e164` after a corrected phone, and the position after a corrected address."""
    derived_cells = {}
    if "phone" in corrected_columns and "phone_e164" not in corrected_columns:
        derived_cells["phone_e164"] = (cells["phone"] and to_e164(cells["phone"], cells["country"] or None)) or ""
    if corrected_columns & _GEOCODED_COLUMNS and corrected_columns.isdisjoint(POSITION_COLUMNS):
        [record] = geocode_records([Record(parse_address(cells))])
        if cells["precision"] != "house" or record.place.precision == "house":
            derived_cells |= {column: format_place_field(record.place, column) for column in POSITION_COLUMNS}
    return derived_cells
