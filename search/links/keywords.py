"""Scores link texts and URL segments by the keyword groups in knowledge/lexicon/link_words.toml.

A parameter called `words` is an output of `normalize_link_text`.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from ...knowledge.normalize import collapse_umlauts, split_match_words
from ...knowledge.resources import load_lexicon

_EXTRA_WORD_FACTOR = 0.75
_DIGITS = re.compile(r"\d+")


class _KeywordGroup(NamedTuple):
    name: str
    rank: float
    pattern: re.Pattern[str]


@lru_cache(maxsize=8192)
def normalize_link_text(text: str) -> str:
    """Return the match words of `text` without digits, separated by spaces."""
    return " ".join(split_match_words(_DIGITS.sub(" ", text)))


@lru_cache(maxsize=8192)
def find_best_group(words: str) -> tuple[str, float]:
    """Return the best keyword group in `words` and its rank, reduced for each word that is not a keyword or filler.

    The words after a leading keyword are usually a name, as in "About Oak Tree Books", and count as one.
    """
    groups = _load_keyword_groups()
    matching_groups = [group for group in groups.values() if group.rank > 0 and group.pattern.search(words)]
    if not matching_groups:
        return "", 0.0
    best_group = matching_groups[0]
    extra_words = words
    for group in (*matching_groups, groups["fillers"]):
        extra_words = group.pattern.sub("", extra_words)
    extra_word_count = len(extra_words.split())
    if best_group.pattern.match(words):
        extra_word_count = min(extra_word_count, 1)
    return best_group.name, best_group.rank * _EXTRA_WORD_FACTOR**extra_word_count


def score_keywords(words: str) -> float:
    return find_best_group(words)[1]


@lru_cache(maxsize=8192)
def find_best_keyword(words: str) -> str:
    """Return the keyword that determines the score of `words`, or an empty string."""
    group_name, _ = find_best_group(words)
    match = _load_keyword_groups()[group_name].pattern.search(words) if group_name else None
    return match[0] if match else ""


def get_group_rank(group_name: str) -> float:
    return _load_keyword_groups()[group_name].rank


def has_keyword(group_name: str, words: str) -> bool:
    return _load_keyword_groups()[group_name].pattern.search(words) is not None


@lru_cache(maxsize=8192)
def has_only_keywords(group_name: str, words: str) -> bool:
    """Whether `words` has only the group's keywords and fillers: "Our partners", but not "Newport News"."""
    groups = _load_keyword_groups()
    other_words, keyword_count = groups[group_name].pattern.subn("", words)
    return keyword_count > 0 and not groups["fillers"].pattern.sub("", other_words).strip()


def is_action_link(words: str, url: str) -> bool:
    """Whether `words` or a whole segment of `url` is an action. "Print Shop" and /feed-store are not."""
    pattern = _load_keyword_groups()["actions"].pattern
    segments = re.split(r"[/?&=]", url.lower().removesuffix(".php"))[3:]
    return "add-to-cart" in segments or any(pattern.fullmatch(part.replace("-", " ")) for part in (words, *segments))


@cache
def _load_keyword_groups() -> dict[str, _KeywordGroup]:
    """Return the groups by name, highest rank first."""
    return {
        name: _KeywordGroup(name, group.get("rank", 0), _compile_keywords(group["words"]))
        for name, group in load_lexicon("link_words").items()
    }


def _compile_keywords(keyword_list: str) -> re.Pattern[str]:
    longest_first = sorted(keyword_list.split(","), key=len, reverse=True)
    alternatives = (collapse_umlauts(word.strip()).replace("*", r"\w*").replace(" ", " ?") for word in longest_first)
    return re.compile(rf"\b(?:{'|'.join(alternatives)})\b")
