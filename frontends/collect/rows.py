"""Converts a site's places to rows of text, independently of the previous table."""

import hashlib
from base64 import b32encode
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ...extraction.dedup.stable_ids import format_address_id
from ...extraction.records import Place
from ...knowledge.normalize import fold_text
from ..io.cells import format_cell
from .columns import ADDRESS_COLUMNS, PLACE_COLUMNS
from .report import SiteResult

Cells = dict[str, str]

_DECIMALS = {"lat": 6, "lon": 6, "confidence": 2}


@dataclass(frozen=True, eq=False)
class CurrentRow:
    id: str
    cells: Cells


def build_current_rows(result: SiteResult) -> Iterator[CurrentRow]:
    """Yield the rows sorted by country, city and street."""
    site_cells = {
        column: format_cell(text) for column, text in ({"site": result.site.raw_url} | result.site.extra_cells).items()
    }
    used_ids: set[str] = set()
    for place in sorted(result.collected.places, key=_get_sort_key):
        place_cells = {column: format_place_field(place, column) for column in (*PLACE_COLUMNS, "confidence")}
        place_cells |= {"source": place.url or "", "date": result.date}
        row_id = allocate_row_id(compute_place_id(result.site.key, place), place, used_ids)
        yield CurrentRow(row_id, site_cells | place_cells)


def compute_place_id(site_key: str, place: Place) -> str:
    """The id is stored in tables, and is equal for all spellings of the address. Its prefix keeps it non-numeric."""
    identity = "\n".join((site_key, *format_address_id(place)))
    return "p" + b32encode(hashlib.blake2b(identity.encode(), digest_size=10).digest()).decode().lower()[:11]


def allocate_row_id(row_id: str, place: Place, used_ids: set[str]) -> str:
    """Return `row_id`, rehashed until it is not in `used_ids`, and add it to them."""
    while row_id in used_ids:
        row_id = compute_place_id(row_id, place)
    used_ids.add(row_id)
    return row_id


def parse_address(cells: Mapping[str, str]) -> Place:
    street, unit, po_box, postcode, city, region, country = (cells.get(column) or None for column in ADDRESS_COLUMNS)
    return Place(street=street, unit=unit, po_box=po_box, postcode=postcode, city=city, region=region, country=country)


def format_place_field(place: Place, column: str) -> str:
    value = getattr(place, column)
    if isinstance(value, float | int):
        return str(round(float(value), _DECIMALS[column]))
    return " ".join(format_cell(value).split())


def _get_sort_key(place: Place) -> tuple[str, ...]:
    fields = place.country, place.city, place.street, place.unit, place.postcode, place.name
    return tuple(fold_text(field or "") for field in fields)
