"""The classes of the words that occur in addresses, from the word lists in `knowledge/lexicon/languages/`."""

from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

from ...knowledge.resources import load_lexicon_directory
from ...knowledge.towns import make_town_key

WORD_CLASSES = (
    "street", "house_number", "unit", "building", "district", "landmark", "po_box", "postcode_label", "city_marker",
    "region_marker", "direction", "address_label", "city_label", "phone", "fax", "hours_label", "link", "section",
    "branch", "legal_form", "establishment", "rights",
)  # fmt: skip
_MIN_STEM_LENGTH = 2  # of a compound, in an alphabetic script


class WordSense(NamedTuple):
    word_class: str
    """One of `WORD_CLASSES`; with `*` if only an affix of the word is listed."""
    language: str


class StreetWords(NamedTuple):
    """In lower case and with their accents, for a test that does not normalise the text."""

    words: frozenset[str]
    suffixes: tuple[str, ...]


class _Vocabulary(NamedTuple):
    words: dict[str, list[WordSense]]
    """Keys are those of `make_town_key`, and may have several words."""
    phrase_prefixes: set[str]
    prefixes: dict[str, list[WordSense]]
    suffixes: dict[str, list[WordSense]]
    max_affix_length: int
    prefix_keys: tuple[str, ...]
    suffix_keys: tuple[str, ...]


@lru_cache(maxsize=50_000)
def find_word_senses(key: str) -> tuple[WordSense, ...]:
    """The senses of the word with this `make_town_key`, or else those of its longest listed suffix and prefix."""
    vocabulary = _load_vocabulary()
    if senses := vocabulary.words.get(key):
        return tuple(senses)
    min_stem_length = _MIN_STEM_LENGTH if key < "\u0e00" else 0
    if not key.endswith(vocabulary.suffix_keys) and not key.startswith(vocabulary.prefix_keys):
        return ()
    lengths = range(min(len(key) - min_stem_length, vocabulary.max_affix_length), 0, -1)
    suffix_senses = next(filter(None, (vocabulary.suffixes.get(key[-length:]) for length in lengths)), [])
    prefix_senses = next(filter(None, (vocabulary.prefixes.get(key[:length]) for length in lengths)), [])
    return (*suffix_senses, *prefix_senses)


def find_phrase_senses(key: str) -> list[WordSense]:
    return _load_vocabulary().words.get(key, [])


def is_phrase_prefix(key: str) -> bool:
    return key in _load_vocabulary().phrase_prefixes


@cache
def load_street_words() -> StreetWords:
    word_lists = load_lexicon_directory("languages").values()
    entries = {entry.strip(" .").lower() for lists in word_lists for entry in lists.get("street", "").split(",")}
    words = frozenset(entry.strip("*") for entry in entries if len(entry) > 1)
    return StreetWords(words, tuple(entry[1:] for entry in entries if entry.startswith("*")))


@cache
def _load_vocabulary() -> _Vocabulary:
    words, prefixes, suffixes = (defaultdict[str, list[WordSense]](list) for _ in range(3))
    for file_stem, word_lists in load_lexicon_directory("languages").items():
        language = file_stem.partition("-")[0]
        for word_class in WORD_CLASSES:
            whole_sense, affix_sense = WordSense(word_class, language), WordSense(f"{word_class}*", language)
            for entry in word_lists.get(word_class, "").split(","):
                entry = entry.strip()
                if not (key := make_town_key.__wrapped__(entry)):
                    continue
                if entry[0] == "*":
                    suffixes[key].append(affix_sense)
                elif entry[-1] == "*":
                    prefixes[key].append(affix_sense)
                words[key].append(whole_sense)
    phrase_prefixes = {key[:offset] for key in words if " " in key for offset, char in enumerate(key) if char == " "}
    return _Vocabulary(
        dict(words),
        phrase_prefixes,
        prefixes,
        suffixes,
        max(map(len, [*prefixes, *suffixes])),
        (*prefixes,),
        (*suffixes,),
    )
