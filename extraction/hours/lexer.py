"""Converts a range of text to the tokens of opening hours, in the language that most of its words are in."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from .intervals import TimeOfDay
from .lexicon import (
    DATE,
    DAY,
    LEXEME,
    NEWLINE,
    NUMBER,
    OTHER,
    TIME,
    UNSPACED_CHARACTERS,
    LanguageLexicon,
    LexiconEntry,
    load_language_lexicon,
    normalize_lexeme,
    rank_languages,
)

_PUNCTUATION_KINDS = (
    {"\n": NEWLINE}
    | dict.fromkeys("-‐‑‒–—―−~〜～－→\x96", "to")
    | dict.fromkeys(",&/+;|·•、・，／،", "and")
    | dict.fromkeys("(（[", "left_bracket")
    | dict.fromkeys(")）]", "right_bracket")
    | dict.fromkeys("$€£¥%@©", NUMBER)
)
_MOJIBAKE_LEXEMES = frozenset("Âïâ")  # what a wrongly decoded space leaves
_SPECIAL_DIGIT = re.compile("[\u0660-\u0669\u06f0-\u06f9\u0966-\u096f\u09e6-\u09ef\u0e50-\u0e59０-９：⁰¹²³⁴⁵]")
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED_CHARACTERS}]")
_UNSPACED_WORD_LENGTH = 3
_MAX_LANGUAGES = 3
_MIN_FOREIGN_WORD_LENGTH = 5
_MAX_INFLECTION_LENGTH = 4


class HoursToken(NamedTuple):
    kind: str
    start: int
    end: int
    days: tuple[str, ...] = ()
    time_of_day: TimeOfDay | None = None
    is_ambiguous: bool = False
    """Whether the name of a day, month or time may have another meaning."""


def normalize_digits(text: str) -> str:
    """Replace the digits of other scripts, and full-width and superscript ones, with ASCII. Offsets do not change."""
    if text.isascii():
        return text
    return _SPECIAL_DIGIT.sub(lambda match: str(unicodedata.digit(match[0], ":")), text)


def tokenize(text: str, start: int, end: int, language_hints: Sequence[str] = ()) -> list[HoursToken]:
    """`text` is a result of `normalize_digits`. Signs that mean nothing, such as bullets, are omitted."""
    matches = list(LEXEME.finditer(text, start, end))
    lexemes = [normalize_lexeme(match[0]) for match in matches]
    reader = _LexemeReader(matches, lexemes, rank_languages(lexemes, language_hints))
    if not _UNSPACED_CHARACTER.search(text, start, end):
        return list(reader.iter_tokens())
    tokens: list[HoursToken] = []
    for token in reader.iter_tokens():
        previous = tokens[-1] if tokens else None
        if previous and previous.kind == OTHER and previous.end == token.start and _is_inside_word(text, token):
            if token.end - previous.start <= _UNSPACED_WORD_LENGTH:
                tokens[-1] = previous._replace(end=token.end)
                continue
            token = HoursToken(OTHER, token.start, token.end)
        tokens.append(token)
    return tokens


def _is_inside_word(text: str, token: HoursToken) -> bool:
    """In a script without spaces, an unknown or ambiguous character after an unknown one continues its word."""
    return (token.kind == OTHER or token.is_ambiguous) and _UNSPACED_CHARACTER.match(text, token.start) is not None


class _LexiconChain(NamedTuple):
    lexicons: list[LanguageLexicon]
    """Likeliest first."""
    main_lexicons: list[LanguageLexicon]
    """The first of `lexicons`, of which even short words apply."""
    first_lexemes: frozenset[str]
    stem_prefixes: frozenset[str]
    is_twelve_hour: bool


class _LexemeReader:
    def __init__(self, matches: list[re.Match[str]], lexemes: list[str], languages: list[str]) -> None:
        self._matches, self._lexemes = matches, lexemes
        chain = _select_lexicons(tuple(languages[:_MAX_LANGUAGES]))
        self._lexicons, self._main_lexicons = chain.lexicons, chain.main_lexicons
        self._first_lexemes, self._stem_prefixes = chain.first_lexemes, chain.stem_prefixes
        self._is_twelve_hour = chain.is_twelve_hour or any(match["half"] for match in matches if match.lastgroup)

    def iter_tokens(self) -> Iterator[HoursToken]:
        end_index, matches = 0, self._matches
        for index, (match, lexeme) in enumerate(zip(matches, self._lexemes, strict=True)):
            if index < end_index:
                continue
            length, entry = self._find_phrase(index) if lexeme in self._first_lexemes else (1, None)
            if entry:
                end_index = index + length
                yield _build_word_token(entry, match, matches[end_index - 1].end())
            elif kind := _PUNCTUATION_KINDS.get(match[0]):
                yield HoursToken(kind, *match.span())
            elif lexeme[:1].isdigit():
                yield self._build_number_token(match)
            elif lexeme[:3] in self._stem_prefixes and (tokens := self._read_inflected_day(lexeme, match)):
                yield from tokens
            elif match[0][0].isalpha() and match[0] not in _MOJIBAKE_LEXEMES:
                yield HoursToken(OTHER, *match.span())

    def _find_phrase(self, index: int) -> tuple[int, LexiconEntry | None]:
        """Return the length and meaning of the longest phrase at `index`. Of equally long ones, the likeliest."""
        lexeme, best_length, best_entry = self._lexemes[index], 0, None
        for rank, lexicon in enumerate(self._lexicons):
            if lexeme not in lexicon.phrases:
                continue
            for phrase, entry in lexicon.phrases[lexeme].items():
                length = len(phrase)
                if best_entry and best_entry.kind == "month" and self._starts_day_range(index, lexicon):
                    return length, entry  # "Mar-Ven" on a page that is also in English
                if length <= best_length or (length > 1 and tuple(self._lexemes[index : index + length]) != phrase):
                    continue
                if rank < len(self._main_lexicons) or _is_distinctive(phrase, entry):
                    best_length, best_entry = length, entry
        return best_length or 1, best_entry

    def _starts_day_range(self, index: int, lexicon: LanguageLexicon) -> bool:
        lexemes = self._lexemes[index : index + 3 : 2]
        entries = [lexicon.phrases.get(lexeme, {}).get((lexeme,)) for lexeme in lexemes]
        return len(entries) == 2 and all(entry and entry.kind == DAY for entry in entries)

    def _read_inflected_day(self, word: str, match: re.Match[str]) -> list[HoursToken]:
        """Return the tokens of "subotom", "péntekig" or "Mittwochnachmittag", and none for any other word."""
        for lexicon in self._main_lexicons:
            if not word.startswith(tuple(lexicon.day_stems)):
                continue
            stem = max(filter(word.startswith, lexicon.day_stems), key=len)
            day = HoursToken(DAY, *match.span(), days=(lexicon.day_stems[stem],))
            for ending in (word[len(stem) :], word[len(stem) + 1 :]):
                entry = lexicon.phrases.get(ending, {}).get((ending,))
                if entry and entry.kind in ("day_part", "afternoon", "closed"):
                    return [day, HoursToken(entry.kind, match.end(), match.end())]
            if word.endswith(lexicon.range_suffixes):
                return [HoursToken("to", match.start(), match.start()), day]
            if len(word) - len(stem) <= _MAX_INFLECTION_LENGTH:
                return [day._replace(is_ambiguous=True)]
        return []

    def _build_number_token(self, match: re.Match[str]) -> HoursToken:
        if match["time"] and (time_of_day := TimeOfDay.from_match(match, self._is_twelve_hour)):
            return HoursToken(TIME, *match.span(), time_of_day=time_of_day)
        return HoursToken(DATE if match["date"] else NUMBER, *match.span())


@lru_cache(maxsize=256)
def _select_lexicons(languages: tuple[str, ...]) -> _LexiconChain:
    ranked = list(map(load_language_lexicon, languages))
    english = load_language_lexicon("en")
    grammar = next((lexicon for lexicon in ranked if lexicon.has_grammar), english)
    main = list(dict.fromkeys([*ranked[:1], grammar, english]))
    lexicons = list(dict.fromkeys([*main, *ranked]))
    first_lexemes = frozenset().union(*(lexicon.phrases for lexicon in lexicons))
    stem_prefixes = frozenset().union(*(lexicon.stem_prefixes for lexicon in main))
    return _LexiconChain(lexicons, main, first_lexemes, stem_prefixes, grammar.is_twelve_hour)


def _is_distinctive(phrase: tuple[str, ...], entry: LexiconEntry) -> bool:
    """Whether a phrase of a less likely language applies. A short weekday name is checked by its context later."""
    if entry.kind == "month":
        return not entry.is_ambiguous
    if _UNSPACED_CHARACTER.match(phrase[0]):
        return True
    return sum(map(len, phrase)) >= (2 if entry.kind == DAY else _MIN_FOREIGN_WORD_LENGTH)


def _build_word_token(entry: LexiconEntry, match: re.Match[str], end: int) -> HoursToken:
    if entry.kind == TIME:
        return HoursToken(TIME, match.start(), end, (), TimeOfDay.from_named_time(entry.value), match[0].isalpha())
    if entry.kind == "month" and entry.is_ambiguous and match[0].islower():
        return HoursToken(OTHER, match.start(), end)
    return HoursToken(entry.kind, match.start(), end, tuple(entry.value.split()), None, entry.is_ambiguous)
