"""Reads the JSON files that users supply: JSON Lines, an array, or indented objects."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...config.errors import UsageError
from .table_reader import is_workbook, read_unfenced_text

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json", ".geojson")
_JSON_START = re.compile(r"[\s\[]*\{")
_VALUE_START = re.compile(r"\S")


def read_json_items(path: Path, *, numbers_as_text: bool = True) -> list[tuple[int, Any]] | None:
    """Return each top-level value or array item with the line on which its value starts; None if `path` is no JSON.

    With `numbers_as_text`, a number keeps its spelling, as in "12.50".
    """
    if is_workbook(path):
        return None
    text = read_unfenced_text(path)
    if path.suffix.lower() not in _JSON_SUFFIXES and not _JSON_START.match(text):
        return None
    decoder = json.JSONDecoder(parse_float=str, parse_int=str) if numbers_as_text else json.JSONDecoder()
    values = _decode_values(path, text, decoder)
    return [(line, item) for line, value in values for item in (value if isinstance(value, list) else [value])]


def _decode_values(path: Path, text: str, decoder: json.JSONDecoder) -> Iterator[tuple[int, Any]]:
    line, start, end = 1, 0, 0
    while match := _VALUE_START.search(text, end):
        line += text.count("\n", start, match.start())
        start = match.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise UsageError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from error
        except ValueError as error:
            raise UsageError(f"{path}, line {line}: a number has too many digits") from error
        except RecursionError as error:
            raise UsageError(f"{path}, line {line}: the JSON is nested too deeply") from error
        yield line, value
