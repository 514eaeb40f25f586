"""Tokens and their shapes. Wrapper files store these strings, so their definitions are part of that format.

DOM wrappers write tags into text as private-use characters, called marks, so that one regular expression can match a
sequence of words and tags.
"""

import re

INLINE_MARK = "\U000f0000"
"""Stands for inline markup that lies deeper than an element's children."""
OPENING_MARKS, CLOSING_MARKS = "\U000f0001-\U000f7fff", "\U000f8000-\U000fffff"
ALL_MARKS = "\U000f0000-\U0010ffff"
LETTER = "[^\\W\\d_\u2e80-\U0003ffff]"
"""Excludes the scripts that are written without spaces, which have one token for each character."""

TOKEN = re.compile(rf"[{OPENING_MARKS}{CLOSING_MARKS}].|\d+|{LETTER}+|[^\s{INLINE_MARK}]")
"""A tag with its class mark, a number, a word or one other character."""

DOCUMENT_TOKEN = re.compile(rf"⟨[^⟩]*⟩|\d+|{LETTER}(?:{LETTER}|[\u0300-\u036f])*|\S|\n")
"""For text wrappers: a tag in ⟨⟩, a number, a word with its combining marks, a line break or one other character."""

_MARKS = re.compile(f"[{ALL_MARKS}]+")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def clean_text(text: str) -> str:
    """`text` without marks, trimmed, and with its white space collapsed."""
    return " ".join((text if text.isascii() else _MARKS.sub("", text)).split())


def strip_whitespace(text: str) -> str:
    """The compact form of `text`: no marks and no white space."""
    return "".join((text if text.isascii() else _MARKS.sub("", text)).split())


def get_char_range(text: str, start: int, end: int) -> tuple[int, int]:
    """The indices in `text` of `strip_whitespace(text)[start:end]`."""
    first_index = _skip_compact_characters(text, 0, start + 1) - 1
    return first_index, _skip_compact_characters(text, first_index, end - start)


def _skip_compact_characters(text: str, index: int, count: int) -> int:
    while count > 0 and index < len(text):
        index, count = index + count, count - len(strip_whitespace(text[index : index + count]))
    return index


def mask_numbers(text: str) -> str:
    """`text` with `N` in place of each number."""
    return _NUMBER.sub("N", text)


def get_token_type(token: str) -> str:
    """`number`, `word`, or the token itself."""
    if token[0].isdigit():
        return "number"
    return "word" if token[0].isalpha() else token


def get_token_shape(token: str) -> str:
    """`9` or, from four digits, `4` for a number; `a`, `A` or `U` for a lower-case, capitalised or upper-case word."""
    if token[0].isdigit():
        return "4" if len(token) >= 4 else "9"
    if not token[0].isalpha():
        return token
    if not token[0].isupper():
        return "a"
    return "U" if len(token) > 1 and token.isupper() else "A"


def get_text_shape(text: str) -> str:
    """One character for each token: `Mar 8, 2016` is `A9,4`."""
    return "".join(map(get_token_shape, TOKEN.findall(text)))
