"""Extracts store lists that are arrays of arrays: `[["Oak Tools", "12 Oak St, …", 46.78, -92.1], …]`."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from ..addresses.finder import parse_address
from .items import SchemaItem, strip_markup
from .lenient_json import format_scalar, parse_json_values

MAX_ROW_CHARACTERS = 3000
MAX_ROWS_WITHOUT_ADDRESS = 20  # an array is abandoned if this many leading rows have no address

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_NESTED_ARRAY_START = re.compile(r"""\[(?=\s{0,200}+\[\s{0,200}+(?:-?[\d.]{1,20}+\s?,\s{0,40}+){0,3}["'][^"'\n]{2})""")
_ROW = re.compile(rf"""[\s,]*+(\[(?:{_STRING}|[^\[\]{{}}"'])*+\])""")
_DEGREES = re.compile(r"-?\d{1,3}\.\d{3,}")
_PHONE = re.compile(r"(?mi)^(?:(?:tel|phone)\w*\W{1,3}?)?(?!\d+\.\d+$)([+(\d][\d ()./+-]{6,22}\d)$")
_NAME = re.compile(r"(?m)^(?!.*(?:://|@|\.\w{3}$))(?=.*[^\W\d]{2})[^\n]{2,100}$")


def has_array_rows(text: str) -> bool:
    """Return whether `text` has an array of arrays whose first row contains a coordinate."""
    first_rows = (next(_iter_rows(text, array.end()), "") for array in _NESTED_ARRAY_START.finditer(text))
    return any(map(_DEGREES.search, first_rows))


def extract_array_row_items(text: str, *, requires_coordinates: bool) -> Iterator[SchemaItem]:
    """Yield an item for each row in `text` that contains an address."""
    for array in _NESTED_ARRAY_START.finditer(text):
        has_address = False
        for row_index, row in enumerate(_iter_rows(text, array.end())):
            if not has_address and row_index >= MAX_ROWS_WITHOUT_ADDRESS:
                break
            if requires_coordinates and not _DEGREES.search(row):
                continue
            if item := _parse_row(row):
                has_address = True
                yield item


def _iter_rows(text: str, start: int) -> Iterator[str]:
    while row := _ROW.match(text, start, start + MAX_ROW_CHARACTERS):
        start = row.end()
        yield row[1]


def _parse_row(source: str) -> SchemaItem | None:
    """Parse the array literal `source`. The name is expected before the address, and latitude before longitude."""
    row: list[Any] = next(iter(parse_json_values(source)), [])
    cells = [strip_markup(format_scalar(value)) for value in row]
    text = "\n".join(cell for cell in cells if cell and not _DEGREES.fullmatch(cell))
    address = parse_address(text)
    if address is None:
        return None
    text_before, text_after = text[: address.start], text[address.end :]
    item = SchemaItem()
    item.add_value("address", text[address.start : address.end].replace("\n", ", "))
    if name := _NAME.search(text_before):
        item.add_value("name", name[0].strip(" ,-–|"))
    if phone := _PHONE.search(f"{text_after}\n{text_before}"):
        item.add_value("telephone", phone[1])
    for lat, lon in pairwise(cells):
        if _DEGREES.fullmatch(lat) and _DEGREES.fullmatch(lon):
            item.add_value("latitude", lat)
            item.add_value("longitude", lon)
            break
    return item
