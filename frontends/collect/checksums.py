"""Distinguishes a user's correction from a cell that MIA wrote, even after a spreadsheet has reformatted it.

A row's checksum is a version and a short hash of each cell's text and column name. It is stored in the row, so the
table can be sorted, have its columns moved, and be refreshed on another machine.
"""

import hashlib
import re
import string
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import permutations
from typing import Self

VERSION = "v1"

_BASE62_DIGITS = string.digits + string.ascii_letters
_HASH_LENGTH = 4
_CHECKSUM = re.compile(rf"{VERSION}((?:[0-9a-zA-Z]{{{_HASH_LENGTH}}})*)")
_NUMBER = re.compile(r"([+-]?)(\d[\d.,' \xa0]{0,24})")
_EXPONENT = re.compile(r"-?\d([.,]\d+)?E[+-]0\d", re.IGNORECASE)
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+[1-9]\d", re.IGNORECASE)
_ERROR_CODE = re.compile(r"#(N/A|DIV/0!|[A-ZÜ]{3,8}[!?])|Err:5\d\d")
_ACCOUNTING_NEGATIVE = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")
_DATE = re.compile(r"(\d{1,4})[./-](\d{1,2})[./-](\d{1,4})(?:[ T]00:00(?::00)?)?")
_SERIAL_DATE_EPOCH = date(1899, 12, 30)


@dataclass(frozen=True)
class RowChecksum:
    cell_hashes: frozenset[str]

    @classmethod
    def from_cells(cls, cells: Mapping[str, str]) -> Self:
        return cls(frozenset(hash_cell(column, text) for column, text in cells.items() if text))

    @classmethod
    def parse(cls, text: str) -> Self | None:
        match = _CHECKSUM.fullmatch(text)
        return cls(frozenset(re.findall("." * _HASH_LENGTH, match[1]))) if match else None

    def __str__(self) -> str:
        return VERSION + "".join(sorted(self.cell_hashes))

    def contains(self, column: str, text: str) -> bool:
        return hash_cell(column, text) in self.cell_hashes

    def find_original_text(self, column: str, text: str) -> str | None:
        """Return the hashed text that a spreadsheet reformatted to `text`, or None if the user typed `text`."""
        return next(
            (candidate for candidate in _generate_original_texts(text) if self.contains(column, candidate)), None
        )


def hash_cell(column: str, text: str) -> str:
    plain = f"{column.casefold()}\n{text}"
    number = int.from_bytes(hashlib.blake2b(plain.encode(errors="replace"), digest_size=8).digest())
    return "".join(
        _BASE62_DIGITS[number // len(_BASE62_DIGITS) ** position % len(_BASE62_DIGITS)]
        for position in range(_HASH_LENGTH)
    )


def is_lost_value(text: str) -> bool:
    """Whether a spreadsheet has irreversibly replaced the value, with a rounded "4.92611E+11" or an error code."""
    return bool(_ROUNDED.fullmatch(text) or _ERROR_CODE.fullmatch(text))


def _generate_original_texts(text: str) -> Iterator[str]:
    """Yield the texts that a spreadsheet may have reformatted to `text`."""
    plain = unicodedata.normalize("NFC", " ".join(text.split()))
    yield from (text, plain, plain.removeprefix("'"), plain.removeprefix("="))
    if match := _DATE.fullmatch(text):
        yield from _generate_original_dates([int(part) for part in match.groups()])
    if _EXPONENT.fullmatch(text):
        yield str(float(text.replace(",", ".")))
    if match := _ACCOUNTING_NEGATIVE.fullmatch(text):
        text = f"-{match[1] or match[2]}"
    if match := _NUMBER.fullmatch(text.replace("−", "-")):
        yield from _generate_original_numbers(match[1].strip("+"), re.sub(r"\D", "", match[2]), match[2])


def _generate_original_numbers(sign: str, digits: str, displayed_text: str) -> Iterator[str]:
    """A spreadsheet drops leading zeros and plus signs, pads decimals, and may take a point for a digit separator."""
    integer_part = re.sub(r"\D", "", re.sub(r"[.,]0{1,2}$", "", displayed_text))
    yield from (f"{sign}{prefix}{integer_part}" for prefix in ("", "0", "00", "000", "0000", "+"))
    for padded in (digits, f"0{digits}"):
        for point in (1, 2, 3):
            yield f"{sign}{padded[:point]}.{padded[point:].rstrip('0') or '0'}"
    if len(digits) == 5:
        yield (_SERIAL_DATE_EPOCH + timedelta(int(digits))).isoformat()


def _generate_original_dates(parts: list[int]) -> Iterator[str]:
    for year, month, day in permutations(parts):
        with suppress(ValueError):
            yield date(year if year > 99 else 2000 + year, month, day).isoformat()
