"""Finds the sentences in which a page announces a permanent or temporary closure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from ..page.text import Span
from .clauses import DATE_KINDS, SECONDARY_KINDS, get_token_kinds
from .closure_dates import parse_closure_dates, parse_selector_date
from .disambiguation import read_tokens
from .lexer import HoursToken, normalize_digits
from .lexicon import DAY, OTHER, TIME, UNSPACED_CHARACTERS, get_phrases
from .osm_syntax import PERMANENT_CLOSURE_RULE

_MAX_SENTENCE_LENGTH = 300
_MAX_HEADING_LENGTH = 40
_MAX_NAME_WORDS = 5
_MAX_NOTICES = 100
_SPACED_LETTER = rf"[^\W\d_{UNSPACED_CHARACTERS}]"
_SENTENCE_END = re.compile(r"(?:(?<=[^\W\d]{3})|(?<=\d{4})|(?<=\d\.\d\d))\.\s(?=[A-ZÀ-ÞА-Я])|[!?。|]")
_TIME_OF_DAY = re.compile(r"\d:\d\d|\d ?(?:[ap]\.?m|uhr|uur|h)\b")
_DIGIT = re.compile(r"\d")
_SET_OFF = re.compile(r"(?:^|[-–—(\[:,*] ?)$")
_TRIGGER_KINDS = ("temporary", "permanent", "vacation", "closed")


@dataclass(frozen=True)
class ClosureNotice:
    span: Span
    rules: tuple[str, ...]
    """In OpenStreetMap's syntax: `2027 Jan 04-2027 Jan 15 off "Betriebsferien"`."""
    proper_nouns: tuple[str, ...]
    """Capitalised unknown words. They may name what is closed."""
    is_label: bool
    """Whether the phrase stands apart after a name, as in "Hilltop (permanently closed)"."""
    has_subject: bool
    """Whether the sentence has dates, and says "we" or "our shop", or is a holiday notice."""

    @property
    def is_dated(self) -> bool:
        return not self.rules[0].startswith("off")

    @property
    def is_permanent(self) -> bool:
        return PERMANENT_CLOSURE_RULE in self.rules


def find_closure_notices(text: str, languages: tuple[str, ...], is_month_first: bool) -> list[ClosureNotice]:
    """Return the notices in `text` that are in one of `languages`, in order."""
    lowered = text.replace("İ", "I").lower()  # the only letter whose lower case is longer
    triggers: dict[Span, tuple[str, Span]] = {}
    for kind in _TRIGGER_KINDS:
        for phrase_span in _find_phrases(lowered, languages, kind):
            if len(triggers) < _MAX_NOTICES:
                triggers.setdefault(_find_sentence(text, phrase_span, kind), (kind, phrase_span))
    notices = (
        _NoticeReader(text, lowered, sentence, languages, is_month_first).read_notice(*trigger)
        for sentence, trigger in sorted(triggers.items())
        if trigger[0] in ("temporary", "permanent") or _DIGIT.search(text, *sentence)
    )
    return [notice for notice in notices if notice]


@lru_cache(maxsize=256)
def compile_phrase_pattern(languages: tuple[str, ...], kind: str) -> re.Pattern[str]:
    """Matches the phrases of the closure list `kind` as whole words, in lower-case text."""
    alternatives = "|".join(map(re.escape, _list_phrases(languages, kind))) or "(?!)"
    return re.compile(f"(?<!{_SPACED_LETTER})(?:{alternatives})(?!{_SPACED_LETTER})")


@lru_cache(maxsize=256)
def _list_phrases(languages: tuple[str, ...], kind: str) -> list[str]:
    section = "words" if kind == "closed" else "closures"
    phrases = {phrase for language in languages for phrase in get_phrases(language, section, kind)}
    return sorted(
        phrases - {"off", "holiday"} if kind == "closed" else phrases, key=lambda phrase: (-len(phrase), phrase)
    )


@lru_cache(maxsize=256)
def _list_search_words(languages: tuple[str, ...], kind: str) -> dict[str, list[str]]:
    """Group the phrases by their longest word, so that one search of the page serves several."""
    groups: dict[str, list[str]] = {}
    for phrase in _list_phrases(languages, kind):
        groups.setdefault(max(phrase.split(), key=len), []).append(phrase)
    return groups


def _find_phrases(lowered: str, languages: tuple[str, ...], kind: str) -> Iterator[Span]:
    """`str.find` is much faster than one pattern with many alternatives."""
    for word, phrases in _list_search_words(languages, kind).items():
        for phrase in phrases if word in lowered else ():
            offset = -1
            while (offset := lowered.find(phrase, offset + 1)) >= 0:
                end = offset + len(phrase)
                if not _is_spaced_letter(lowered[offset - 1 : offset]) and not _is_spaced_letter(
                    lowered[end : end + 1]
                ):
                    yield Span(offset, end)


@lru_cache(maxsize=512)
def _is_spaced_letter(character: str) -> bool:
    return re.match(_SPACED_LETTER, character) is not None


def _find_sentence(text: str, phrase: Span, kind: str) -> Span:
    """A short heading such as "Betriebsferien" includes the next line, which has its dates."""
    floor = max(0, phrase.start - _MAX_SENTENCE_LENGTH)
    start = text.rfind("\n", floor, phrase.start) + 1 or floor
    end = _find_line_end(text, phrase.end)
    if kind in ("vacation", "temporary") and end - start <= _MAX_HEADING_LENGTH and not _DIGIT.search(text, start, end):
        next_end = _find_line_end(text, end + 1)
        first_stop = _SENTENCE_END.search(text, end + 1, next_end)
        return Span(start, first_stop.start() if first_stop else next_end)
    for stop in _SENTENCE_END.finditer(text, start, end):
        if stop.end() <= phrase.start:
            start = stop.end()
        elif stop.start() >= phrase.end:
            return Span(start, stop.start() + 1)
    return Span(start, end)


def _find_line_end(text: str, offset: int) -> int:
    end = text.find("\n", offset, offset + _MAX_SENTENCE_LENGTH)
    return end if end >= 0 else min(len(text), offset + _MAX_SENTENCE_LENGTH)


def _has_recurring_weekday(tokens: list[HoursToken]) -> bool:
    """Whether a weekday is not part of a date, as in "closed on Mondays until April"."""
    return any(
        token.kind == DAY and get_token_kinds(tokens[index + 1 : index + 4]).isdisjoint(DATE_KINDS | {TIME})
        for index, token in enumerate(tokens)
        if token.days != ("PH",)
    )


class _NoticeReader:
    def __init__(self, text: str, lowered: str, span: Span, languages: tuple[str, ...], is_month_first: bool) -> None:
        self._text, self._lowered, self._span = text, lowered, span
        self._languages, self._is_month_first = languages, is_month_first

    def read_notice(self, kind: str, phrase: Span) -> ClosureNotice | None:
        start, end = self._span
        selectors = parse_closure_dates(
            normalize_digits(self._lowered[start:end]), self._languages, self._is_month_first
        )
        if not selectors:
            if kind in ("vacation", "closed"):
                return None
            self._span = start, end = Span(start, min(end, _find_line_end(self._text, phrase.end)))
        if self._search("other_subject") or self._text[end - 1 : end] == "?":
            return None
        tokens = read_tokens(normalize_digits(self._text[start:end]), 0, end - start, self._languages)
        tokens = [token for token in tokens if not phrase.start <= start + token.start < phrase.end]
        kinds = get_token_kinds(tokens)
        if kinds & (SECONDARY_KINDS - {"channel"}) or _has_recurring_weekday(tokens):
            return None
        unknown_words = [Span(start + token.start, start + token.end) for token in tokens if token.kind == OTHER]
        unknown_words = [word for word in unknown_words if not self._is_closure_word(word)]
        rules = self._format_rules(kind, phrase, selectors, len(unknown_words))
        first_offset = start + 1 if self._search("subject") else start  # a sentence starts with a capital
        proper_nouns = (self._text[slice(*word)] for word in unknown_words if word.start >= first_offset)
        is_label = _SET_OFF.search(self._text, start, phrase.start) or phrase.start == start
        has_subject = bool(selectors) and bool(self._search("subject") or self._search("vacation"))
        nouns = tuple(filter(str.istitle, proper_nouns))
        return ClosureNotice(self._span, rules, nouns, bool(is_label), has_subject) if rules else None

    def _format_rules(self, kind: str, phrase: Span, selectors: list[str], unknown_count: int) -> tuple[str, ...]:
        reason = self._search("vacation") or self._search("reason")
        if kind == "permanent" and not self._search("reopen"):
            is_statement = self._search("subject") or unknown_count <= _MAX_NAME_WORDS
            return self._format_permanent_rule(selectors) if is_statement else ()
        if kind in ("vacation", "closed"):
            has_context = self._search("subject") or (reason and kind == "closed") or unknown_count == 0
            is_part_of_day = _TIME_OF_DAY.search(self._lowered, *self._span) and "-" not in selectors[0]
            if is_part_of_day or not (has_context or (kind == "vacation" and unknown_count <= 3)):
                return ()
        comment = self._text[slice(*(reason.span() if reason else phrase))].replace('"', "")
        return tuple(f'{selector} off "{comment}"'.lstrip() for selector in selectors or [""])

    def _format_permanent_rule(self, selectors: list[str]) -> tuple[str, ...]:
        """A closure that is announced for a later date keeps the place until then."""
        closing_date = selectors[0].rpartition("-")[2].rstrip("+") if selectors else ""
        if closing_date[:1].isdigit() and parse_selector_date(closing_date) > date.today():
            return (f"{closing_date}+ {PERMANENT_CLOSURE_RULE}",)
        return (PERMANENT_CLOSURE_RULE,)

    def _search(self, kind: str) -> re.Match[str] | None:
        return compile_phrase_pattern(self._languages, kind).search(self._lowered, *self._span)

    def _is_closure_word(self, word: Span) -> bool:
        patterns = (
            compile_phrase_pattern(self._languages, kind) for kind in ("subject", "reason", "vacation", "neutral")
        )
        return any(pattern.fullmatch(self._lowered, *word) for pattern in patterns)
