"""Parses JSON with comments, trailing commas or raw line breaks, and JavaScript literals."""

import json
import re
from contextlib import suppress
from typing import Any

import chompjs

_DECODER = json.JSONDecoder(strict=False)
_NEXT_KEY = r"""\s*+"[\w@:-]{1,60}"\s*+:"""
_STRING_VALUE = re.compile(
    rf"""(?P<start>"\s*+:\s*+")
    (?P<content>(?:[^"\\]|\\.|"(?!\s*+,?\s*+(?:[}}\]]|/[/*]|\w+\s*+:\s*+["{{\[]|{_NEXT_KEY})))*+)
    "(?P<missing_comma>(?={_NEXT_KEY}))?""",
    re.VERBOSE | re.DOTALL,
)
"""The value of a key. It ends at the first quote that the next key or the end of the object follows."""
_ESCAPE_OR_QUOTE = re.compile(r"""(\\(?:["\\/bfnrt]|u[\da-fA-F]{4}))|\\'|["\\]""")


def parse_json_values(text: str) -> list[Any]:
    """Return the top-level objects and arrays in `text`, or an empty list if it cannot be parsed."""
    with suppress(ValueError, RecursionError):
        return [_DECODER.decode(text)]
    with suppress(ValueError, RecursionError):
        return list(chompjs.parse_js_objects(text, loader=_DECODER.decode))
    return []


def parse_templated_json(text: str) -> list[Any]:
    """Like `parse_json_values`, for JSON into which a template has inserted text without escaping it."""
    with suppress(ValueError, RecursionError):
        return [_DECODER.decode(text)]
    return parse_json_values(_STRING_VALUE.sub(_repair_string_value, text))


def _repair_string_value(match: re.Match[str]) -> str:
    content = _ESCAPE_OR_QUOTE.sub(_repair_escape, match["content"])
    comma = "" if match["missing_comma"] is None else ","
    return f'{match["start"]}{content}"{comma}'


def _repair_escape(match: re.Match[str]) -> str:
    if match[1]:
        return match[1]
    return "'" if match[0] == "\\'" else f"\\{match[0]}"


def format_scalar(value: Any) -> str:
    """Return a string or number `value` as a string, and an empty string for any other type."""
    return str(value) if type(value) in (str, int, float) else ""
