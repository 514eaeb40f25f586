"""Expands the references in Nuxt payloads to ordinary object literals, without executing any script."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..page.parser import Element
from .items import MAX_ITEM_DEPTH
from .lenient_json import parse_json_values

MAX_SHARED_CHARACTERS = 300  # of a value that is copied to each of its references

_FUNCTION = re.compile(r"\s*+window\.__NUXT__\s*+=\s*+\(function\(([\w$,\s]*+)\)")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*+"?|(?<=[:,\[])[A-Za-z_$][\w$]*+(?=[,}\]])|[,(){}\[\]]""")
_SCALAR = re.compile(r'"|-?[\d.]+$')


def expand_script_source(script: Element) -> str:
    """Return the text of `script`. In a Nuxt payload, each reference is replaced by its value."""
    text = script.text or ""
    if script.get("id") == "__NUXT_DATA__" or script.get("data-nuxt-data"):
        return _expand_value_table(text)
    function = _FUNCTION.match(text)
    return _expand_function_call(text[function.end() :], function[1]) if function else text


def _expand_value_table(text: str) -> str:
    """Expand a Nuxt 3 array, whose objects and lists contain indexes into it. Each of them is expanded only once."""
    table = next((value for value in parse_json_values(text) if isinstance(value, list)), [])
    expanded_indexes: set[int] = set()

    def expand_value(index: Any, depth: int) -> Any:
        if type(index) is not int or not 0 <= index < len(table) or index in expanded_indexes or depth > MAX_ITEM_DEPTH:
            return None
        value = table[index]
        if not isinstance(value, dict | list):
            return None if isinstance(value, str) and len(value) > MAX_SHARED_CHARACTERS else value
        expanded_indexes.add(index)
        if isinstance(value, dict):
            return {key: expand_value(entry, depth + 1) for key, entry in value.items()}
        if len(value) == 2 and isinstance(value[0], str):  # ["Reactive", 5]
            return expand_value(value[1], depth + 1)
        return [expand_value(entry, depth + 1) for entry in value]

    return json.dumps(expand_value(0, 0), ensure_ascii=False)


def _expand_function_call(text: str, parameters: str) -> str:
    """Expand a Nuxt 2 call, `(function(a,b){return {city:a}}("Bonn",2))`. `text` starts at the function body."""
    body, *arguments = _split_function_call(text)
    values = {
        name.strip(): value if _SCALAR.match(value) and len(value) <= MAX_SHARED_CHARACTERS else "null"
        for name, value in zip(parameters.split(","), arguments, strict=False)
    }
    return _TOKEN.sub(lambda token: values.get(token[0], token[0]), body)


def _split_function_call(text: str) -> Iterator[str]:
    """Yield the function body in `text`, then each argument of the call."""
    depth = start = 0
    for token in _TOKEN.finditer(text):
        if token[0] in ("(", "{", "["):
            depth += 1
        elif token[0] in (")", "}", "]"):
            depth -= 1
        starts_arguments = (depth, token[0]) == (1, "(")
        ends_argument = start > 0 and (depth, token[0]) in ((1, ","), (0, ")"))
        if starts_arguments or ends_argument:
            yield text[start : token.start()].strip()
            start = token.end()
    yield text[start:]
