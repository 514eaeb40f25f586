"""Reads the postcode files that GeoNames publishes for about a hundred countries."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...config import limits
from ...config.errors import UsageError
from ...config.files import decode_text, read_text
from ...knowledge.gazetteer.entries import Postcode
from ...knowledge.gazetteer.regions import matches_postcode_format
from .table_reader import HeaderSpec, Line, TableStart, detect_delimiter

_COLUMN_COUNT = 11  # up to the longitude; the accuracy column is optional
_COUNTRY = re.compile("[A-Za-z]{2}")
_DATA_MEMBER = re.compile(r"(?!readme)\w+\.txt")
_GROUPED_DIGITS = re.compile(r"^(\d{1,3})[\xa0\u202f,.'’](\d{3})$")  # with a spreadsheet's thousands separator
_COUNTRIES_WITH_TOWN_REGION_CODES = ("US", "CH", "GB")
"""The postcode files of other countries use region codes that differ from those of the town table."""


def read_postcodes(path: Path) -> list[Postcode]:
    """Read a text file or a zip archive. Raise UsageError, with the line number, for an invalid row."""
    return _parse_postcodes(_read_archive(path) if zipfile.is_zipfile(path) else read_text(path), path)


def _read_archive(path: Path) -> str:
    max_bytes = limits.MAX_INPUT_FILE_BYTES
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if _DATA_MEMBER.fullmatch(member.filename)]
            if sum(member.file_size for member in members) > max_bytes:
                raise UsageError(f"{path} decompresses to more than the limit of {max_bytes // limits.MB} MB")
            return "\n".join(decode_text(archive.read(member), path / member.filename) for member in members)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is damaged: {error}") from error


def _parse_postcodes(text: str, path: Path) -> list[Postcode]:
    """Parse `text`, skipping title and header rows. `path` is for error messages."""
    delimiter = detect_delimiter(path, text, HeaderSpec(_find_first_data_row, "postcodes"))
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter)
    try:
        postcodes = [_parse_row(row) for row in rows if _is_data_row(row)]
    except (ValueError, csv.Error) as error:
        raise UsageError(f"{path}, line {rows.line_num}: not a row of a GeoNames postcode file ({error})") from error
    if not postcodes:
        raise UsageError(f"{path} contains no postcodes; expected a GeoNames postcode file such as CH.zip or CH.txt")
    return postcodes


def _find_first_data_row(lines: Sequence[Line]) -> TableStart | None:
    return next((TableStart((), index) for index, line in enumerate(lines) if _is_data_row(line.cells)), None)


def _is_data_row(row: Sequence[str]) -> bool:
    return bool(row and (_COUNTRY.fullmatch(row[0].strip()) or re.search(r"\d[.,]\d", "".join(row[9:11]))))


def _parse_row(row: list[str]) -> Postcode:
    if len(row) < _COLUMN_COUNT:
        raise ValueError(f"expected at least {_COLUMN_COUNT} columns, got {len(row)}")
    country, code, town, _, region, _, _, _, _, lat, lon = (cell.strip() for cell in row[:_COLUMN_COUNT])
    if not _COUNTRY.fullmatch(country):
        raise ValueError(f"the country code {country!r} is not two letters")
    if not code:
        raise ValueError("the postcode is empty")
    country = country.upper()
    return Postcode(
        code=_restore_postcode(code, country),
        country=country,
        region=region if country in _COUNTRIES_WITH_TOWN_REGION_CODES else "",
        town=town,
        lat=_parse_coordinate(lat, "latitude", max_degrees=90),
        lon=_parse_coordinate(lon, "longitude", max_degrees=180),
    )


def _restore_postcode(code: str, country: str) -> str:
    """Undo a spreadsheet's conversion of `code` to a number, which adds separators and drops leading zeros."""
    code = _GROUPED_DIGITS.sub(r"\1\2", code.removesuffix(".0"))
    if code.isdigit():
        for candidate in (code, f"0{code}", f"00{code}"):
            if matches_postcode_format(country, candidate):
                return candidate
    return code


def _parse_coordinate(text: str, name: str, max_degrees: int) -> float:
    """Accept the decimal comma and the Unicode minus sign, which spreadsheets write in some locales."""
    with suppress(ValueError):
        degrees = float(text.replace(",", ".").replace("−", "-"))
        if abs(degrees) <= max_degrees:
            return degrees
    raise ValueError(f"the {name} {text!r} is not a number from -{max_degrees} to {max_degrees}")
