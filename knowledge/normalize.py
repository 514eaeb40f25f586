"""Text normalisation: letter case, diacritics, umlaut digraphs and punctuation.

| Function               | "L'Hôtel Köln" gives   | Use                                                  |
|------------------------|------------------------|------------------------------------------------------|
| `make_match_key`       | `lhotelkoln`           | Equality and containment of two values               |
| `split_match_words`    | `lhotel`, `koln`       | The same, word by word                               |
| `split_words`          | `lhotel`, `koeln`      | Index terms, in which "oe" and "o" stay distinct     |
| `split_lexicon_words`  | `l`, `hotel`, `koln`   | Look-up in word lists, which hold unelided words     |

The outputs of `fold_text`, `split_words` and `split_match_words` are persisted in the store's indexes, the gazetteer
and the row ids of `mia collect`. A change to them needs a migration.
"""

import re
import unicodedata
from functools import lru_cache

_TRANSLITERATIONS = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "æ": "ae", "œ": "oe", "ø": "oe", "ł": "l", "đ": "d", "ı": "i"}
    | dict.fromkeys("’ʼ‘\u00ad\u200b", "")
)
_DIACRITICS = re.compile("[\u0300-\u036f]+")
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0dff\u0e31-\u0e4e\u3099\u309a])+")  # `\w` lacks Indic, Thai and kana marks
_ASCII_WORD_TABLE = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256)).lower()


def strip_accents(text: str) -> str:
    """Case-fold `text` and remove its diacritics: `"Köln"` gives `"koln"`."""
    return _DIACRITICS.sub("", unicodedata.normalize("NFKD", text.casefold()))


def fold_text(text: str) -> str:
    """Case-fold `text`, spell out umlauts, and remove diacritics and apostrophes.

    `"Müller's Café"` gives `"muellers cafe"`.
    """
    if not text.isascii():
        text = strip_accents(unicodedata.normalize("NFC", text).casefold().translate(_TRANSLITERATIONS))
    return text.lower().replace("'", "")


def collapse_umlauts(folded_text: str) -> str:
    """Replace the digraphs in `folded_text` with their base vowels, so that "koeln" equals "koln"."""
    return folded_text.replace("ae", "a").replace("oe", "o").replace("ue", "u")


def split_words(text: str) -> list[str]:
    """Return the words and numbers of `fold_text(text)`."""
    return _tokenize(fold_text(text))


@lru_cache(maxsize=4096)
def split_match_words(text: str | None) -> tuple[str, ...]:
    """Return the words and numbers of `text` in the form that "Köln", "Koeln" and "KOLN" share."""
    return tuple(_tokenize(collapse_umlauts(fold_text(text)))) if text else ()


@lru_cache(maxsize=4096)
def make_match_key(text: str | None) -> str:
    """Return a key that is equal for spellings of `text` that differ in case, accents, spacing or punctuation."""
    return "".join(split_match_words(text))


@lru_cache(maxsize=2048)
def split_lexicon_words(text: str) -> tuple[str, ...]:
    """Return the words and numbers of `strip_accents(text)`. An apostrophe separates words, as in "l'adresse"."""
    return tuple(_tokenize(text if text.isascii() else strip_accents(text)))


def _tokenize(text: str) -> list[str]:
    if text.isascii():  # several times faster than the regular expression
        return text.encode().translate(_ASCII_WORD_TABLE).decode().split()
    return _WORD.findall(text)
