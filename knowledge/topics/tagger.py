"""Splits a question into phrases, and tags each with its role."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cache

from ..resources import load_lexicon
from .catalog import TopicCatalog
from .topic import Topic, make_topic_key

_MAX_PHRASE_WORDS = 5
_WORD = re.compile(r"""["“„«][^"“”„«»]+["”“»]|(?:[ldj]|qu|un)['’](?=\w{3})|[^\s,;?!¿¡"“”„«»]+""", re.IGNORECASE)
"""A quotation, an elided article as in "l'hôpital", or a word."""
QUOTATION_MARKS = '"“”„«»'


class Role(StrEnum):
    """Each role but `TOPIC` and `ATTRIBUTE` has a table in `lexicon/questions.toml`."""

    TOPIC = auto()
    ATTRIBUTE = auto()
    OPEN_NOW = auto()
    OPEN = auto()
    HERE = auto()
    NEAR = auto()
    PREPOSITION = auto()
    NAME = auto()
    FILLER = auto()


@dataclass(frozen=True)
class TaggedPhrase:
    text: str
    start: int
    end: int
    role: Role
    topic: Topic | None = None
    attribute: Topic | None = None
    """A phrase such as "takeaway" has both a `topic` and an `attribute`."""

    @property
    def is_quoted(self) -> bool:
        return self.text[0] in QUOTATION_MARKS


def tag_phrases(text: str, catalog: TopicCatalog) -> list[TaggedPhrase]:
    """Take the longest known phrase at each position. Unknown words and quotations have the role `NAME`."""
    words = [word for word in _WORD.finditer(text) if make_topic_key(word[0]) or word[0] == "&"]
    phrases = []
    index = 0
    while index < len(words):
        phrase = next(_iter_known_phrases(text, words[index : index + _MAX_PHRASE_WORDS], catalog), None)
        phrases.append(phrase or TaggedPhrase(words[index][0], *words[index].span(), Role.NAME))
        while index < len(words) and words[index].start() < phrases[-1].end:
            index += 1
    return [phrase for phrase in phrases if phrase.text != "&"]


def _iter_known_phrases(text: str, words: list[re.Match[str]], catalog: TopicCatalog) -> Iterator[TaggedPhrase]:
    """Yield the known phrases that start with the first of `words`, longest first."""
    start = words[0].start()
    for last_word in reversed(words):
        end = last_word.end()
        phrase = text[start:end]
        if any(mark in phrase for mark in QUOTATION_MARKS) or "&" in (words[0][0], last_word[0]):
            continue
        role = _load_roles().get(make_topic_key(phrase))
        topic = catalog.find_topic(phrase, is_exact=role is not None)
        attribute = catalog.find_attribute(phrase, is_exact=role is not None)
        if topic and not (role and topic.is_anything):  # "any" and "all" are determiners in a longer question
            yield TaggedPhrase(phrase, start, end, Role.TOPIC, topic, attribute)
        elif attribute:
            yield TaggedPhrase(phrase, start, end, Role.ATTRIBUTE, attribute=attribute)
        elif role:
            yield TaggedPhrase(phrase, start, end, role)


def split_phrase_list(text: str) -> list[str]:
    """Split a value of `lexicon/questions.toml`."""
    return [" ".join(phrase.split()) for phrase in text.split(",")]


@cache
def _load_roles() -> dict[str, Role]:
    """Map the key of each phrase to its role. Earlier roles take precedence."""
    lexicon = load_lexicon("questions")
    return {
        make_topic_key(phrase): role
        for role in reversed(Role)
        for phrases in lexicon.get(role, {}).values()
        for phrase in split_phrase_list(phrases)
    }
