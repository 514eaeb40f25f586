"""Classifies text by the word lists in `knowledge/lexicon/places/` and `knowledge/lexicon/languages/`.

All languages share one index, because a page may mix languages or declare the wrong one.
"""

import re
from collections import defaultdict
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from ...knowledge.compiler.word_lists import parse_word_list
from ...knowledge.normalize import split_lexicon_words
from ...knowledge.resources import load_lexicon_directory

_NO_CATEGORIES: frozenset[str] = frozenset()
_CATEGORY_BY_LANGUAGE_KEY = {
    "address_label": "address_label",
    "branch": "branch",
    "building": "premises_name",
    "district": "district",
    "establishment": "establishment",
    "fax": "fax",
    "hours_label": "hours_label",
    "landmark": "landmark",
    "legal_form": "legal_form",
    "link": "navigation",
    "phone": "phone",
    "rights": "rights",
    "section": "navigation",
}
_SHORT_WORD_CATEGORIES = frozenset({"phone", "fax", "legal_form"})
_MIN_LATIN_WORD_LENGTH = 4
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u1000-\u11ff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
"""Thai, Lao, Burmese, Khmer, kana and Han, which have no spaces, and Hangul, which forms compounds."""
_HANGUL_FINAL_CONSONANTS = "\u11a8-\u11ff"


class _KeywordIndex(NamedTuple):
    words: dict[str, set[str]]
    suffixes: dict[str, set[str]]
    phrases: dict[tuple[str, ...], list[tuple[str, str]]]
    """The first two words -> each phrase, padded with spaces, and its category."""


@lru_cache(maxsize=2048)
def classify_text(text: str) -> frozenset[str]:
    """The categories of all keywords in `text`."""
    return classify_words(split_lexicon_words(text))


def classify_words(words: tuple[str, ...]) -> frozenset[str]:
    categories, phrases = _NO_CATEGORIES.union(*map(classify_word, words)), _build_index().phrases
    for pair in phrases.keys() & pairwise(words):
        padded_text = f" {' '.join(words)} "
        categories = categories.union(category for phrase, category in phrases[pair] if phrase in padded_text)
    return categories


@lru_cache(maxsize=20_000)
def classify_word(word: str) -> frozenset[str]:
    """`word` is an item of `split_lexicon_words`. In a script without spaces, it may contain several keywords."""
    index = _build_index()
    categories = frozenset(index.words.get(word, _NO_CATEGORIES))
    if not word.isascii() and _UNSPACED_SCRIPT.search(word):
        return categories.union(*(index.words[keyword] for keyword in _compile_unspaced_pattern().findall(word)))
    if word.endswith(_get_suffixes()):
        return categories.union(*(index.suffixes.get(word[start:], ()) for start in range(len(word))))
    return categories


def classify_whole_text(text: str) -> frozenset[str]:
    """The categories that list `text` as a whole: "Contact us" has some, "Contact Lens Studio" has none."""
    words, index = split_lexicon_words(text), _build_index()
    if len(words) == 1:
        return frozenset(index.words.get(words[0], _NO_CATEGORIES))
    padded_text = f" {' '.join(words)} "
    return frozenset(category for phrase, category in index.phrases.get(words[:2], ()) if phrase == padded_text)


@lru_cache(maxsize=2048)
def split_at_keywords(text: str) -> tuple[str, ...]:
    """`split_lexicon_words(text)`, with text in a script without spaces also split before and after each keyword."""
    words = split_lexicon_words(text)
    if text.isascii() or not _UNSPACED_SCRIPT.search("".join(words)):
        return words
    return tuple(part for word in words for part in _compile_unspaced_pattern().split(word) if part)


def get_keywords(category: str) -> list[str]:
    """The entries of one category, as they are written."""
    return _load_keywords()[category]


@cache
def _load_keywords() -> dict[str, list[str]]:
    keywords: dict[str, list[str]] = defaultdict(list)
    for word_lists in load_lexicon_directory("places").values():
        for category, word_list in word_lists.items():
            keywords[category] += [entry for entry, _ in parse_word_list(word_list)]
    homographs = set(keywords.pop("homograph"))
    for word_lists in load_lexicon_directory("languages").values():
        for key, category in _CATEGORY_BY_LANGUAGE_KEY.items():
            entries = (entry for entry, _ in parse_word_list(word_lists.get(key, "")))
            keywords[category] += [entry for entry in entries if _is_unambiguous(entry, category, homographs)]
    return dict(keywords)


def _is_unambiguous(entry: str, category: str, homographs: set[str]) -> bool:
    """Whether an entry of one language's list can be applied to text in any language."""
    words = split_lexicon_words(entry)
    if len(words) != 1:
        return bool(words)
    if words[0] in homographs:
        return False
    if not words[0].isascii():
        return len(words[0]) > 1
    return len(words[0]) >= (3 if category in _SHORT_WORD_CATEGORIES else _MIN_LATIN_WORD_LENGTH)


@cache
def _get_suffixes() -> tuple[str, ...]:
    return tuple(_build_index().suffixes)


@cache
def _compile_unspaced_pattern() -> re.Pattern[str]:
    """Matches the longest keyword. Hangul is decomposed, so a match must not end inside a syllable."""
    keywords = sorted(filter(_UNSPACED_SCRIPT.search, _build_index().words), key=len, reverse=True)
    return re.compile(f"({'|'.join(keywords) or '(?!)'})(?![{_HANGUL_FINAL_CONSONANTS}])")


@cache
def _build_index() -> _KeywordIndex:
    index = _KeywordIndex(defaultdict(set), defaultdict(set), defaultdict(list))
    for category, entries in _load_keywords().items():
        for entry in dict.fromkeys(entries):
            words = split_lexicon_words(entry)
            if len(words) > 1:
                index.phrases[words[:2]].append((f" {' '.join(words)} ", category))
            elif entry.startswith("*") and not _UNSPACED_SCRIPT.search(words[0]):
                index.suffixes[words[0]].add(category)
            else:
                index.words[words[0]].add(category)
    return index
