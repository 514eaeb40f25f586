"""The terms of a text that topics are matched against: word stems and OpenStreetMap tags.

The store persists terms and indexes their keys, so a change to stems or keys needs a new version of its schema.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import msgspec

from .normalize import split_words

MIN_HEAD_LENGTH = 4
"""The head of a German compound is its last part. Shorter stems are suffixes of too many unrelated words."""
_MIN_MODIFIER_LENGTH = 3
_LONG_KEY_LENGTH = 7

_NEXT_WORD = r"(?:\|\S*)? (?:\S*\|)?"
_TAG = re.compile(r"(?<!\S)([a-z][a-z_:]*)=(\S+)")
_GENERIC_HEAD = re.compile(
    "(?:praxis|praxen|filialen?|salon|studio|zentrum|laden|geschaeft|meister|betrieb|kanzlei|team|stube)$"
)
"""Heads of compounds whose modifier gives the business type: "Zahnarztpraxis"."""
_LANDMARK = re.compile(
    r"(?<![\d:] )\b(?:am|beim|an de[rm]|(?:neben|gegen(?:ü|ue)ber|hinter)(?: de[rm]| vom| von der)?"
    r"|(?:near|next to|opposite|behind|across from)(?: the)?) (?:alten |old )?[\w-]+",
    re.IGNORECASE,
)
"""A phrase that gives a location and not a business type: "an der Apotheke" in "Bäckerei an der Apotheke"."""


@lru_cache(maxsize=65536)
def stem_word(word: str) -> str:
    """Return the stem that the singular and plural of `word`, a folded English or German word, have in common."""
    if len(word) > 3 and word.endswith("s") and not word.endswith("ss"):
        word = word[:-1]
    if len(word) > 5 and word.endswith("en"):
        return word[:-2]
    if len(word) > 4 and word.endswith("e"):
        return word[:-1]
    if len(word) > 4 and word.endswith("y"):
        return word[:-1] + "i"
    return word


@lru_cache(maxsize=65536)
def _format_stems(word: str) -> str:
    modifier = _GENERIC_HEAD.sub("", word)
    if _MIN_MODIFIER_LENGTH <= len(modifier) < len(word):
        return f"{stem_word(word)}|{stem_word(modifier)}"
    return stem_word(word)


def _make_index_key(stem: str) -> str:
    return stem[-_LONG_KEY_LENGTH:] if len(stem) >= _LONG_KEY_LENGTH else stem[-MIN_HEAD_LENGTH:]


@dataclass(frozen=True)
class Phrase:
    """The stems of consecutive words to search for."""

    stems: tuple[str, ...]
    matches_compound_head: bool = False

    @classmethod
    def from_text(cls, text: str, matches_compound_head: bool = False) -> Phrase:
        stems = tuple(map(stem_word, split_words(text)))
        return cls(stems, matches_compound_head and len(stems) == 1 and len(stems[0]) >= MIN_HEAD_LENGTH)

    @property
    def index_keys(self) -> frozenset[str]:
        """A subset of the `TextTerms.index_keys` of every text that contains the phrase."""
        return frozenset(map(_make_index_key, self.stems))

    @property
    def pattern(self) -> str:
        """The regular expression for the phrase in `TextTerms.stems`. Its literal prefix lets `re` skip ahead."""
        first, *rest = map(re.escape, self.stems)
        lookbehind = f"(?<=[ |]{first})"
        if self.matches_compound_head:
            lookbehind = f"(?:{lookbehind}|(?<=[^ |]{{{_MIN_MODIFIER_LENGTH}}}{first}))"
        return _NEXT_WORD.join([first + lookbehind, *rest]) + "(?=[ |])"

    def occurs_in(self, stems: str) -> bool:
        """Return whether `stems`, a `TextTerms.stems`, contains the phrase."""
        return self._compiled_pattern.search(stems) is not None

    @cached_property
    def _compiled_pattern(self) -> re.Pattern[str]:
        return re.compile(self.pattern)


def build_phrase_regex(phrases: Iterable[Phrase]) -> str:
    """Return a regular expression that matches any of `phrases`, and nothing if there are none."""
    return "|".join(phrase.pattern for phrase in phrases) or "(?!)"


class TextTerms(msgspec.Struct, frozen=True, array_like=True):
    stems: str
    """A space surrounds each word, and "|" separates the two stems of a compound. Tag values count as words."""
    tags: tuple[str, ...]
    """`cuisine=pizza;pasta` gives `cuisine=pizza`, `cuisine=pasta` and `cuisine=*`."""

    @classmethod
    def from_text(cls, text: str) -> TextTerms:
        tags = [f"{key}={value}" for key, values in _TAG.findall(text) for value in (*values.split(";"), "*")]
        words = split_words(_LANDMARK.sub(" ", _TAG.sub(r"\2", text) if tags else text))
        return cls(f" {' '.join(map(_format_stems, words))} ", tuple(tags))

    @property
    def index_keys(self) -> set[str]:
        """The tags, and the suffixes of the stems, which a compound shares with its head."""
        stems = self.stems.replace("|", " ").split()
        return {*self.tags, *map(_make_index_key, stems), *(stem[-MIN_HEAD_LENGTH:] for stem in stems)}
