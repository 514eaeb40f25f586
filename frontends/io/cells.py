"""Converts values to cell text that no terminal or spreadsheet executes."""

import re
from typing import Any
from urllib.parse import quote

import msgspec

LIST_SEPARATOR = " | "

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_UNSAFE_IN_JSON = re.compile(r"[\x7f-\x9f\u2028\u2029]")  # valid JSON, but control codes or line breaks to some readers
_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]")
_NUMBER_OR_PHONE = re.compile(r"[+-]\d+([.,]\d+)*|\+\d[\d ()./-]{6,}")


def format_cell(value: Any) -> str:
    """Return `value` as text without control characters. None gives "", and a list is joined with LIST_SEPARATOR."""
    if value is None:
        return ""
    if isinstance(value, list | tuple):
        return LIST_SEPARATOR.join(map(format_cell, value))
    return _CONTROL_CHARACTER.sub("\ufffd", encode_json(value) if isinstance(value, dict) else str(value))


def truncate_text(text: str, max_length: int) -> str:
    return f"{text[:max_length]}…" if len(text) > max_length else text


def encode_json(value: Any) -> str:
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", msgspec.json.encode(value).decode())


def encode_uri(url: str) -> str:
    return quote(url, safe="%/:?#[]@!$&'()*+,;=")


def escape_formula(value: Any) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `value`. A number or phone calls no function, and stays."""
    text = format_cell(value)
    if isinstance(value, int | float) or not _FORMULA_START.match(text) or _NUMBER_OR_PHONE.fullmatch(text):
        return text
    return f"'{text}"


def unescape_formula(text: str) -> str:
    """Remove the apostrophe that `escape_formula` added."""
    return text[1:] if text.startswith("'") and _FORMULA_START.match(text, 1) else text
