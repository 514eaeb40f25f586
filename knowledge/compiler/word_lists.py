"""Parses word lists and builds the regular expression that matches their words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import regex

_PUNCTUATION_VARIANTS = {".": r"\.?", "'": "['’]", "-": "[- ]"}


def parse_word_list(text: str) -> Iterator[tuple[str, str | None]]:
    """Yield each word in `text` with its value. Commas and newlines separate words; `DE = Germany` sets a value."""
    for line in text.splitlines():
        if not line.lstrip().startswith("#"):
            value, _, words = line.rpartition(" = ")
            for word in filter(None, map(str.strip, words.split(","))):
                yield word, value.strip() or None


def build_word_regex(words: Iterable[str], backwards: bool) -> str:
    """Return a regular expression that matches any of `words`, with or without its full stops.

    A lower-case word matches case-insensitively. Any other matches as written or in upper case.
    """
    words = set(words)
    case_insensitive = {word for word in words if word == word.lower()}
    case_sensitive = {spelling for word in words - case_insensitive for spelling in (word, word.upper())}
    tries = []
    if case_sensitive:
        tries.append(_build_trie_regex(case_sensitive, backwards))
    if case_insensitive:
        spellings = case_insensitive | {word.replace("ß", "ss") for word in case_insensitive}
        tries.append(f"(?i:{_build_trie_regex(spellings, backwards)})")
    return "|".join(tries)


def _build_trie_regex(words: set[str], backwards: bool) -> str:
    """Factor out common prefixes (suffixes if `backwards`), so match time barely grows with `words`. Longest first."""
    remainders_by_character = defaultdict(set)
    for word in words - {""}:
        character, remainder = (word[-1], word[:-1]) if backwards else (word[0], word[1:])
        remainders_by_character[character].add(remainder)
    branches = []
    for character, remainders in sorted(remainders_by_character.items()):
        edge = _PUNCTUATION_VARIANTS.get(character) or regex.escape(character, literal_spaces=True)
        subtree = _build_trie_regex(remainders, backwards)
        branches.append(subtree + edge if backwards else edge + subtree)
    if "" in words:
        branches.append("")
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"
