"""Looks up the names of towns, regions and countries in a sorted file that opens in milliseconds.

A line of the file is a key, a tab and its entries. An entry is a type letter and a country code; a town's entry goes on
with a size class and its latitude and longitude, each as two base-36 digits of half degrees from the south-west.
"""

import mmap
import re
from bisect import bisect_right
from functools import cache, lru_cache
from string import ascii_lowercase, digits
from typing import NamedTuple

from .compiler.rule_files import WORDS_DIRECTORY
from .geo import Point
from .normalize import strip_accents

TOWNS_PATH = WORDS_DIRECTORY / "address" / "towns.tsv"
MAJOR_TOWN, MINOR_TOWN, REGION, COUNTRY = "T", "t", "R", "C"
"""A minor town is a small one, or a foreign name of a town that is not large. Many such names are common words too."""

_BLOCK_BYTES = 4096
_KEY_TRANSLATION = str.maketrans(dict.fromkeys(".'’") | {"ı": "i", "ł": "l", "ø": "o", "đ": "d"})
_WORD = re.compile(r"\w+")
_ABBREVIATIONS = {"saint": "st", "sankt": "st", "sint": "st", "sainte": "ste", "mount": "mt", "fort": "ft"}


class Town(NamedTuple):
    country: str
    """An ISO 3166 code in lower case."""
    size_class: int
    """The number of digits of its population."""
    point: Point
    """To half a degree."""


class Toponym(NamedTuple):
    """What one name denotes. Countries are ISO 3166 codes in lower case."""

    town_sizes: dict[str, int]
    """For each country with such a town, the size class of the largest; in descending order of population."""
    region_countries: tuple[str, ...]
    country: str | None


@lru_cache(maxsize=20_000)
def make_town_key(name: str) -> str:
    """Return the key of `name` in `TOWNS_PATH`. It ignores case, accents, hyphens and "Saint" versus "St."."""
    words = _WORD.findall(strip_accents(name).translate(_KEY_TRANSLATION))
    return " ".join([_ABBREVIATIONS.get(word, word) for word in words])


@lru_cache(maxsize=4096)
def find_countries_with_town(name: str) -> tuple[str, ...]:
    """Return the lower-case ISO codes of the countries with a major town called `name`, by descending town size."""
    entries = _find_entries(make_town_key(name))
    return tuple(dict.fromkeys(entry[1:3] for entry in entries if entry[0] == MAJOR_TOWN))


def find_towns(name: str) -> list[Town]:
    """Return the major and minor towns called `name`, largest first."""
    return [
        Town(entry[1:3], int(entry[3]), Point(int(entry[4:6], 36) / 2 - 90, int(entry[6:8], 36) / 2 - 180))
        for entry in _find_entries(make_town_key(name))
        if entry[0] in (MAJOR_TOWN, MINOR_TOWN)
    ]


def has_town_near(country: str, point: Point) -> bool:
    """Return whether `country`, a lower-case ISO code, has a town within 3 degrees of `point`, or no listed town."""
    row, column = round(2 * (point.lat + 90)), round(2 * (point.lon + 180))
    code = (_encode_base_36(row) + _encode_base_36(column)).encode()
    content, offset = _open_file()[0], -1
    while (offset := content.find(code, offset + 1)) >= 0:  # a town in the same cell spares the scan of all entries
        if content[offset - 3 : offset - 1] == country.encode():
            return True
    cells, offsets = _find_town_cells(country), range(-6, 7)
    return not cells or any((row + north, (column + east) % 720) in cells for north in offsets for east in offsets)


def _encode_base_36(value: int) -> str:
    return "".join((digits + ascii_lowercase)[digit] for digit in divmod(value, 36))


@cache
def _find_town_cells(country: str) -> frozenset[tuple[int, int]]:
    """The positions of all towns of `country`, in half degrees from the south-west."""
    pattern = rf"{re.escape(country)}(?<=[\t ][{MAJOR_TOWN}{MINOR_TOWN}]..)\d(\w{{4}})\b".encode()
    return frozenset((int(code[:2], 36), int(code[2:], 36)) for code in set(re.findall(pattern, _open_file()[0])))


@lru_cache(maxsize=20_000)
def find_toponym(key: str) -> Toponym | None:
    """Return what the name with this `make_town_key` denotes, or None if it is unknown."""
    entries = _find_entries(key)
    if not entries:
        return None
    town_sizes: dict[str, int] = {}
    for entry in entries:
        if entry[0] in (MAJOR_TOWN, MINOR_TOWN):
            town_sizes.setdefault(entry[1:3], int(entry[3]))
    region_countries = tuple(entry[1:] for entry in entries if entry[0] == REGION)
    return Toponym(town_sizes, region_countries, next((entry[1:] for entry in entries if entry[0] == COUNTRY), None))


@lru_cache(maxsize=20_000)
def is_toponym_prefix(key: str) -> bool:
    """Return whether a longer name starts with the words of `key`."""
    return _find_line_start(f"{key} ".encode()) >= 0


def _find_entries(key: str) -> list[str]:
    prefix = f"{key}\t".encode(errors="replace")
    start = _find_line_start(prefix) if key else -1
    if start < 0:
        return []
    content = _open_file()[0]
    return content[start + len(prefix) : content.find(b"\n", start)].decode().split()


def _find_line_start(prefix: bytes) -> int:
    content, block_starts, first_lines = _open_file()
    block = max(0, bisect_right(first_lines, prefix) - 1)
    offset = content.find(b"\n" + prefix, block_starts[block], block_starts[block + 1] + len(prefix) + 1)
    return offset + 1 if offset >= 0 else -1


@cache
def _open_file() -> tuple[mmap.mmap, list[int], list[bytes]]:
    """The content, the offset of the line break before each block and of the end, and each block's first line."""
    with TOWNS_PATH.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    block_starts = [content.find(b"\n", offset) for offset in range(0, len(content) - _BLOCK_BYTES, _BLOCK_BYTES)]
    first_lines = [content[start + 1 : content.find(b"\n", start + 1)] for start in block_starts]
    return content, [*block_starts, len(content)], first_lines
