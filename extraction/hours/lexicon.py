"""The words of opening hours: `knowledge/lexicon/hours/`, and the CLDR's day and month names for all languages."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

from ...knowledge.calendar_names import WEEKDAY_CODES, WEEKDAY_FORMS, NameForm, iter_calendar_names
from ...knowledge.cldr_calendar import get_cldr_names, list_cldr_languages
from ...knowledge.normalize import strip_accents
from ...knowledge.resources import load_lexicon_directory

TIME, DAY, DATE, OTHER, NUMBER, NEWLINE = "time", "day", "date", "other", "number", "newline"

UNSPACED_CHARACTERS = "\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
"""Thai, kana, Han and Hangul. Each character is one lexeme, so that a phrase is found inside a run of them."""
_LETTER = rf"(?:[^\W\d_{UNSPACED_CHARACTERS}]|[\u0900-\u0963\u0981-\u09e3\u0a01-\u0dff\u064b-\u0652])"
WORD = re.compile(rf"[{UNSPACED_CHARACTERS}]|{_LETTER}+")
LEXEME = re.compile(
    rf"""(?=\d)(?:
      (?P<date>\d\d?[./]\d\d?[./]\d{{2,4}}\b(?![:.]\d)|[0-3]?\d\.(?:0?[1-9]|1[0-2])\.(?!\d)|\d{{4}}-\d\d-\d\d
        |\d+(?:st|nd|rd|th|er)\b|\d\d?[日일])
      |(?P<time>
        (?P<hour>(?:[01]\d|2[0-3])(?=[0-5][05]\b)|[6-9](?=[03]0\ ?[-–]\ ?[12]\d[0-5][05]\b)
          |\d(?=[0-5][05]\ ?[ap]m\b)|\d\d?(?!\d))
        (?:(?:[:.hu]|(?<=\d)|,(?=00|30|45)|\ :\ (?=[03]0\b)|:\ (?=[03]0\b))(?P<minute>[0-5]\d)(?::00)?(?!\d)
          |\ h\ (?P<spaced_minute>[0-5][05])(?!\d|\ ?h|[:.]\d)
          |(?P<unit>[時时点點시](?![間间간]))(?:(?P<half_hour>半|\ ?반)|\ ?(?P<unit_minute>[0-5]\d)[分분])?)?
        (?:\s?(?P<half>[ap])\.?\ ?m\b\.?|(?P<letter>[ap])\b)?)
      |\d+)
    |(?-i:[A-Z]?[a-z]{{3,}}+(?=[A-ZÂ]))|[{UNSPACED_CHARACTERS}]|{_LETTER}+(?:['’]{_LETTER}+)?|[^ \t]""",
    re.VERBOSE | re.IGNORECASE,
)

STEM_LENGTH = 5

_PREFERRED_LANGUAGES = ("de", "nl", "fr", "en", "es", "it", "pt")
_DAY_GROUPS = {"holiday": "PH", "working_days": "Mo Tu We Th Fr", "weekend": "Sa Su"}
_NAMED_TIMES = {"noon": "12:00", "midnight": "24:00"}
_CUE_KINDS = ("heading", "open", "daily", "always", "available", *_DAY_GROUPS)
_MAX_AMBIGUOUS_LENGTH = 3
_MIN_STEM_LENGTH = 4
_DAY_WEIGHT = 2
_MAX_WORD_WEIGHT = 6


class LexiconEntry(NamedTuple):
    kind: str
    value: str = ""
    is_ambiguous: bool = False
    """Whether a day or month name may be an ordinary word."""


@dataclass(frozen=True, eq=False)
class LanguageLexicon:
    is_twelve_hour: bool
    has_grammar: bool
    """False for a language of which only day and month names are known."""
    phrases: dict[str, dict[tuple[str, ...], LexiconEntry]]
    """By first lexeme."""
    day_stems: dict[str, str]
    """The start of an inflected weekday name -> its code."""
    stem_prefixes: frozenset[str]
    """The first three letters of each stem, for a quick test."""
    range_suffixes: tuple[str, ...]
    """Case endings that mean "until", as in the Hungarian "péntekig"."""


class Vocabulary(NamedTuple):
    """Single words of all languages."""

    weights: dict[str, dict[str, int]]
    """Word -> language -> the word's weight as evidence of that language."""
    weekdays: frozenset[str]
    cues: frozenset[str]
    """Words that suggest opening hours, without short weekday names."""
    weekday_stems: frozenset[str]
    """The first `STEM_LENGTH` letters of each long weekday name, which its inflected forms share."""
    start_words: frozenset[str]
    """Words that precede an opening time: "from"."""


@lru_cache(maxsize=16_384)
def normalize_lexeme(lexeme: str) -> str:
    if lexeme.isascii():
        return lexeme.lower()
    return unicodedata.normalize("NFC", strip_accents(lexeme)).replace("’", "'").replace("ʼ", "'").replace("ı", "i")


def split_lexicon_text(text: str) -> list[str]:
    return list(map(normalize_lexeme, WORD.findall(text)))


def get_phrases(language: str, section: str, kind: str) -> list[str]:
    """Return the list `kind` of the table `section` in the file of `language`, empty if there is none."""
    return _split_list(_load_files().get(language, {}).get(section, {}).get(kind, ""))


def list_grammar_languages() -> list[str]:
    return list(_load_files())


def rank_languages(words: Iterable[str], hints: Iterable[str] = ()) -> list[str]:
    """Return the languages that have any of `words`, likeliest first: `ma` is Monday in Dutch, Tuesday in French."""
    weights, priorities = load_vocabulary().weights, _get_language_priorities()
    scores = defaultdict(float, {language: 2.5 for language in hints if language in priorities})
    for word in weights.keys() & words:
        for language, weight in weights[word].items():
            scores[language] += weight
    return sorted(scores, key=lambda language: (-scores[language], priorities[language]))


@cache
def load_vocabulary() -> Vocabulary:
    weights: dict[str, dict[str, int]] = defaultdict(dict)
    weekdays, cues, start_words = set[str](), set[str](), set[str]()
    for language in _get_language_priorities():
        if file := _load_files().get(language):
            for word in split_lexicon_text(
                " ".join([*file["words"].values(), _get_shared_list(language, "hours_label")])
            ):
                weights[word][language] = min(len(word), _MAX_WORD_WEIGHT)
            cue_phrases = ",".join(
                [*(file["words"].get(kind, "") for kind in _CUE_KINDS), _get_shared_list(language, "hours_label")]
            )
            cues.update(max(split_lexicon_text(phrase), key=len, default="") for phrase in cue_phrases.split(","))
            start_words.update(split_lexicon_text(file["words"].get("from", "")))
        names = _iter_weekday_names(language) if file else _iter_cldr_names(language, ["weekdays"])
        for word in set(split_lexicon_text(" ".join(name for _, name in names))):
            if file or len(word) > _MAX_AMBIGUOUS_LENGTH:
                weights[word][language] = _DAY_WEIGHT * min(len(word), _MAX_WORD_WEIGHT)
                weekdays.add(word)
    cues = {word for word in cues | weekdays if len(word) > _MAX_AMBIGUOUS_LENGTH or not word.isascii()}
    stems = frozenset(word[:STEM_LENGTH] for word in weekdays if len(word) >= STEM_LENGTH)
    return Vocabulary(dict(weights), frozenset(weekdays), frozenset(cues), stems, frozenset(start_words))


@cache
def load_language_lexicon(language: str) -> LanguageLexicon:
    file = _load_files().get(language, {})
    phrases: dict[str, dict[tuple[str, ...], LexiconEntry]] = {}
    for phrase, entry in _iter_entries(language, file.get("words", {})):
        lexemes = tuple(normalize_lexeme(lexeme[0]) for lexeme in LEXEME.finditer(phrase))
        phrases.setdefault(lexemes[0], {}).setdefault(lexemes, entry)
    names = {normalize_lexeme(name): WEEKDAY_CODES[index] for index, name in _iter_cldr_names(language, ["weekdays"])}
    stems = {name[:-1] if len(name) > _MIN_STEM_LENGTH else name: code for name, code in names.items()}
    for name, code in names.items():  # any unique prefix is an abbreviation
        for prefix in (name[:length] for length in range(_MAX_AMBIGUOUS_LENGTH, len(name))):
            if prefix.isalpha() and all(names[other] == code for other in names if other.startswith(prefix)):
                phrases.setdefault(prefix, {}).setdefault((prefix,), LexiconEntry(DAY, code, is_ambiguous=True))
    prefixes = frozenset(stem[:3] for stem in stems)
    suffixes = tuple(get_phrases(language, "words", "to_suffix"))
    return LanguageLexicon(file.get("twelve_hour_clock", False), bool(file), phrases, stems, prefixes, suffixes)


def iter_month_names(language: str) -> Iterator[tuple[int, str]]:
    """Yield (index, spelling), where January has index 0."""
    return _iter_cldr_names(language, ["months", "month_abbreviations"])


def _iter_entries(language: str, word_lists: dict[str, str]) -> Iterator[tuple[str, LexiconEntry]]:
    """Of two entries for one phrase, the first applies."""
    for index, name in _iter_weekday_names(language):
        yield name, LexiconEntry(DAY, WEEKDAY_CODES[index], len(name) <= _MAX_AMBIGUOUS_LENGTH)
    for kind, word_list in (*word_lists.items(), ("heading", _get_shared_list(language, "hours_label"))):
        if kind in _DAY_GROUPS:
            entry = LexiconEntry(DAY, _DAY_GROUPS[kind])
        else:
            entry = LexiconEntry(TIME, _NAMED_TIMES[kind]) if kind in _NAMED_TIMES else LexiconEntry(kind)
        if kind != "to_suffix":
            yield from ((phrase, entry) for phrase in _split_list(word_list))
    for label in _split_list(_get_shared_list(language, "phone")):
        if len(label) > _MAX_AMBIGUOUS_LENGTH:
            yield label, LexiconEntry("channel")
    for _, name in iter_month_names(language):
        yield name, LexiconEntry("month", is_ambiguous=len(name) <= _MAX_AMBIGUOUS_LENGTH or name == "march")


def _iter_weekday_names(language: str) -> Iterator[tuple[int, str]]:
    yield from _iter_cldr_names(language, ["weekdays", "weekday_abbreviations", "weekday_short_forms"])
    yield from iter_calendar_names(WEEKDAY_FORMS, [language])
    for index, spellings in enumerate(_split_list(_load_files().get(language, {}).get("weekday_spellings", ""))):
        yield from ((index, spelling) for spelling in spellings.split())


def _iter_cldr_names(language: str, forms: Iterable[NameForm]) -> Iterator[tuple[int, str]]:
    for form in forms:
        for index, spellings in enumerate(get_cldr_names(language, form)):
            yield from ((index, spelling) for spelling in spellings)


def _split_list(word_list: str) -> list[str]:
    return list(filter(None, map(str.strip, word_list.split(","))))


@cache
def _load_files() -> dict[str, dict[str, Any]]:
    return load_lexicon_directory("hours")


@cache
def _load_language_files() -> dict[str, dict[str, Any]]:
    return load_lexicon_directory("languages")


def _get_shared_list(language: str, key: str) -> str:
    """Return a list of `knowledge/lexicon/languages/`."""
    return str(_load_language_files().get(language, {}).get(key, ""))


@cache
def _get_language_priorities() -> dict[str, int]:
    """The lower priority wins a tie."""
    languages = dict.fromkeys([*_PREFERRED_LANGUAGES, *_load_files(), *list_cldr_languages()])
    return {language: priority for priority, language in enumerate(languages)}
