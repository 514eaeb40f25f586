"""Splits text into the words and numbers of addresses, in any script. Punctuation is a property of the gaps."""

import re
from functools import lru_cache
from typing import NamedTuple

from ...knowledge.towns import make_town_key
from .vocabulary import find_word_senses

_IDEOGRAPH = "\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W\d_{_IDEOGRAPH}]|[\u0300-\u036f\u0900-\u0963\u0981-\u09e3\u0b82-\u0bd7\u0e31-\u0e4e])"
_CONTACT = r"(?P<email>[\w.+-]{1,40}@[\w.-]+\w)|(?P<url>(?:https?://|www\.)\S+)"
_PHONE = r"(?P<phone>\+[ (]*\d[\d ()./-]{7,18}\d|\(0?\d{2,4}\) ?\d[\d .-]{4,10}\d|\b\d{3}[.-]\d{3}[.-]\d{4}\b)"
_TIME = r"(?P<time>\d\d?[:h][0-5]\d(?!\d))"
_DOTTED_POSTCODE = r"\d\d\.\d{3}-\d{3}(?!\d)"  # Brazil
_NUMBER = (
    rf"{_DOTTED_POSTCODE}|[A-Za-z]{{1,2}}\d[A-Za-z\d]{{0,6}}(?!{_LETTER})"
    rf"|\d+(?:[-/–−－]\d+)*(?:{_LETTER}{{1,3}}\d{{0,3}}(?!{_LETTER}))?"
)
# Chinese and Japanese have no spaces, so a word ends at the suffix of an administrative division or a road.
_IDEOGRAPHIC_WORD = (
    rf"東京都|北海道|[{_IDEOGRAPH}]{{2,3}}[県省]|(?<=\d)(?:丁目|番地|[番号號楼樓階层層室巷弄段])|[{_IDEOGRAPH}]{{1,7}}?[府県省縣县市区區郡鄉乡鎮镇路街](?![市区區])"
    rf"|[{_IDEOGRAPH}]+"
)
_TOKEN = re.compile(
    rf"[A-Za-z]{{3,}}+(?=[\s,]|\Z)|{_CONTACT}|{_PHONE}|{_TIME}|{_NUMBER}|{_IDEOGRAPHIC_WORD}|{_LETTER}+"
)
_DIGIT = re.compile(r"\d")
_LETTER_RUN = re.compile(rf"{_LETTER}+")
_YEAR = re.compile(r"19[5-9]\d|20[0-3]\d")
_MAX_SHAPE_LENGTH = 9

SEGMENT_GAPS = frozenset({"\n", ",", "-", "|", ":", "(", ")", "/", "!"})
"""These gaps end a segment: a run of words that usually belongs to one field."""


class Word(NamedTuple):
    """The properties of a token that do not depend on its context."""

    key: str
    shape: str
    """Such as `Aa`, `a`, `AA`, `x` for a script without case, `99-999` for a number, or `phone`."""
    classes: tuple[str, ...]
    is_number: bool


class Tokens(NamedTuple):
    starts: list[int]
    ends: list[int]
    words: list[Word]
    gaps: list[str]
    """The type of the gap before each token, and of the one after the last."""


def tokenize(text: str, start: int, end: int) -> Tokens:
    """The tokens of `text[start:end]`, with offsets in `text`."""
    starts, ends, words, gaps = [], [], [], []
    previous_end = start
    for match in _TOKEN.finditer(text, start, end):
        token_start, token_end = match.span()
        gaps.append(classify_gap(text[previous_end:token_start]))
        starts.append(token_start)
        ends.append(token_end)
        words.append(Word("", match.lastgroup, (), False) if match.lastgroup else describe_word(match[0]))
        previous_end = token_end
    if gaps and (start == 0 or text[start - 1] == "\n") and gaps[0] != "#":
        gaps[0] = "\n"
    return Tokens(starts, ends, words, [*gaps, "\n"])


@lru_cache(maxsize=4096)
def classify_gap(gap: str) -> str:
    """One of `SEGMENT_GAPS`; a space, `.` or `#`; or `~` and `~-` where no space separates the tokens."""
    if "\n" in gap:
        return "\n"
    if gap in ("", "'", "’"):
        return "~"
    if gap in ("-", "‐", "‑", "–"):
        return "~-"
    for characters, gap_type in (
        (",，、،;", ","), (":：", ":"), ("|•·・■●\t", "|"), ("#№", "#"), ("(（[", "("), (")）]", ")"), ("/", "/"),
        ("-–—", "-"), ("!?%€$£©", "!"), (".", "."), ("&", "&"),
    ):  # fmt: skip
        if any(character in gap for character in characters):
            return gap_type
    return " " if not gap.strip(" \"'“”«»„°º〒") else "|"


@lru_cache(maxsize=50_000)
def describe_word(token: str) -> Word:
    token = token.replace(".", "")  # of a dotted postcode
    key = make_town_key.__wrapped__(token)
    if not _DIGIT.search(token):
        return Word(key, _get_letter_shape(token), _get_classes(key), False)
    shape = _LETTER_RUN.sub(lambda run: "A" * len(run[0]) if run[0].isupper() else "a", _DIGIT.sub("9", token))
    suffix = key.lstrip("0123456789 ")
    classes = _get_classes(suffix) if suffix > "\u0e00" else ()  # as in Korean, which joins a marker to the number
    return Word(key, "year" if _YEAR.fullmatch(token) else shape[:_MAX_SHAPE_LENGTH], classes, True)


def _get_classes(key: str) -> tuple[str, ...]:
    return tuple(sorted({sense.word_class for sense in find_word_senses(key)}))


def _get_letter_shape(token: str) -> str:
    if token.islower():
        return "a" if len(token) > 2 else "aa"
    if token.isupper():
        return "A" * min(len(token), 3)
    return "Aa" if token[0].isupper() or token[0].islower() else "x"
