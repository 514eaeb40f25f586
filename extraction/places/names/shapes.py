"""Tests and features of a name's own text, independent of its context."""

import re
from functools import cache, lru_cache
from itertools import filterfalse

from ....knowledge.normalize import split_lexicon_words
from ..keywords import (
    classify_text,
    classify_whole_text,
    classify_word,
    classify_words,
    get_keywords,
    split_at_keywords,
)
from .model import encode_thresholds, select_features

MAX_NAME_CHARACTERS = 100

_TRAILING_YEAR = re.compile(r"(?<=[a-z.]) (?:19|20)\d\d$")
_DEFINED_TERM = re.compile(r' \((?:[\w ]{0,25} )?["„“«][^()]*\)?$')
_OPENING_QUOTE = re.compile(' ["„“«]\\w')
_THREE_LETTER_WORD = re.compile(r"[A-Za-z][aeiou][a-z]\.")
_NON_LATIN_LETTER = re.compile("[\u0370-\u1cff\u3040-\ud7ff]")
_TOKEN = re.compile(r"\S+")
_STORE_NUMBER = re.compile(r"#\s?\d{1,6}\b|^\d{1,5} [-–] ")
_NON_NAME_TEXT = re.compile(  # starts with a character class, so that `re` skips all other characters quickly
    r"[@?？{}<>=$€£©*_\[\d:.](?:(?<![\d:.])|(?<=www\.)|(?<=:)//|(?<=\d)(?:(?!\d?\d?\. )[\d ()./-]{6}|:\d\d|\d{4}))"
)
_LEADING_SYMBOLS = re.compile(r"(?:(?!['’][st] )[^\w#&@])*")
_TRAILING_PUNCTUATION = " \x96\u200b\u200c\u200d\ufeff*★(,;:|/•·<>-–—®™：，、。"
_LABEL_WORD_CATEGORIES = frozenset(
    {"boilerplate", "address_label", "legal_form", "date", "phone", "fax", "register", "room", "joiner", "link"}
    | {"ourselves"}
)
_LABEL_CATEGORIES = frozenset({"address_label", "hours_label", "navigation", "phone", "fax", "rights", "section"})
_PAGE_CATEGORIES = _LABEL_CATEGORIES | {"boilerplate", "branch_page", "contact_page", "joiner", "legal_page"}
_GENERIC_CATEGORIES = frozenset({"boilerplate", "qualifier", "establishment", "legal_form", "joiner", "room", "person"})
_FEATURE_CATEGORIES = frozenset(
    {"address_label", "aside", "boilerplate", "branch", "branch_page", "building", "contact_page", "date", "district"}
    | {"establishment", "hours_label", "landmark", "legal_form", "legal_page", "meeting_room", "navigation", "occasion"}
    | {"ourselves", "outlet", "person", "premises", "premises_name", "proceedings", "qualifier", "register"}
    | {"registered_office", "room", "section", "software", "supplier", "third_party", "your"}
)


@lru_cache(maxsize=2048)
def is_name(text: str) -> bool:
    """Whether `text` could be a name: it is short, has a word that is no label, and has no number, URL or price."""
    if not _has_name_characters(text) or _is_label(text):
        return False
    if any(map(_is_distinctive_word, split_at_keywords(text))):
        return True
    return classify_text(text) >= {"supplier", "legal_form"}


def is_possible_row_heading(heading: str) -> bool:
    """A weaker test than `is_name`, which accepts "Le 14" and "Home & More"."""
    return (
        _has_name_characters(heading)
        and "\n" not in heading
        and heading.count(" ") < 10
        and any(map(str.isalpha, heading))
        and classify_text(heading).isdisjoint({"address_label", "date", "phone", "section"})
    )


def _has_name_characters(text: str) -> bool:
    if not 2 <= len(text) <= MAX_NAME_CHARACTERS:
        return False
    return not _NON_NAME_TEXT.search(_STORE_NUMBER.sub("", text))


def _is_label(text: str) -> bool:
    categories = classify_whole_text(text)
    return "branch" not in categories and not categories.isdisjoint(_LABEL_CATEGORIES)


@lru_cache(maxsize=8192)
def _is_distinctive_word(word: str) -> bool:
    return word[0].isalpha() and len(word) > 1 and _LABEL_WORD_CATEGORIES.isdisjoint(classify_word(word))


def is_label_phrase(name: str) -> bool:
    """Whether `name` is a heading ("Come Say Hello"), a menu item ("Company News") or a remark ("Attn Sales")."""
    words, categories = split_lexicon_words(name), classify_text(name)
    last_categories = classify_word(_get_last_word(words))
    if "ends_name" not in last_categories and not last_categories.isdisjoint({"boilerplate", "address_label", "date"}):
        return True
    if all("name_column" in classify_word(word) for word in words):
        return True
    if len(words) == 1:
        return "third_party" in categories and "establishment" not in categories
    if (
        not classify_word(words[0]).isdisjoint({"aside", "address_word"})
        or "proceedings" in categories
        or name.endswith((" No.", " Fax"))
    ):
        return True
    if words[1].isdigit() and "room" in classify_word(words[0]):
        return True
    return "section" in classify_words(words[-3:]) and categories.isdisjoint({"legal_form", "establishment"})


def _get_last_word(words: tuple[str, ...]) -> str:
    return next(filterfalse(str.isdigit, reversed(words)), "")


def ends_in_legal_form(name: str) -> bool:
    """A word that is also a trade, such as "Spa", does not count."""
    features = extract_shape_features(name)
    return "last legal_form" in features and ("last establishment" not in features or name.endswith("SpA"))


def is_room_or_event_name(name: str) -> bool:
    """Whether `name` ends like "Large Conference Room" or "Land Use Committee"."""
    words = split_lexicon_words(name)
    return "meeting_room" in classify_words(words[-2:]) or "occasion" in classify_words(words[-1:])


@lru_cache(maxsize=1024)
def extract_shape_features(name: str) -> list[str]:
    """The length, letter case, punctuation and keyword categories of `name`. Callers must not modify the list."""
    words, tokens = split_at_keywords(name) or ("",), name.split()
    categories = classify_text(name) & _FEATURE_CATEGORIES
    last_categories = classify_word(_get_last_word(words))
    last_categories |= classify_words(words[-2:]) - classify_words(words[-2:-1])
    if "ends_name" in last_categories:
        last_categories = frozenset()
    conditions = {
        "upper case": name.isupper(),
        "starts lower": name[0].islower(),
        "ends lower": len(tokens) > 1 and tokens[-1].islower() and "legal_form" not in last_categories,
        "no letter case": name.lower() == name.upper(),
        "digit": any(map(str.isdigit, name)),
        "ends in number": words[-1].isdigit(),
        "store number": _STORE_NUMBER.search(name),
        "comma": "," in name and "legal_form" not in categories,
        "dash": " - " in name or " – " in name,
        "ampersand": "&" in name,
        "possessive": "'s" in name or "’s" in name,
        "parenthesis": "(" in name,
        "exclamation": name[-1] in "!…",
        "domain name": len(tokens) == 1 and "." in name[2:-2] and name[-2:].islower(),
        "only generic words": not any(map(_GENERIC_CATEGORIES.isdisjoint, map(classify_word, words))),
        "no keyword": not categories,
        "legal form after verb": "legal_form" in categories and count_lowercase_words(name) > 0,
        "only page words": all(not _PAGE_CATEGORIES.isdisjoint(classify_word(word)) for word in words),
    }
    return [
        f"words={min(len(words), 8)}",
        *encode_thresholds("lower-case words", count_lowercase_words(name), (1, 2, 3)),
        *(f"has {category}" for category in categories),
        *(f"first {category}" for category in classify_word(words[0]) & _FEATURE_CATEGORIES),
        *(f"last {category}" for category in last_categories & _FEATURE_CATEGORIES),
        *select_features(conditions),
    ]


def is_latin(text: str) -> bool:
    """Whether at most a quarter of the characters of `text` are letters of other scripts."""
    return text.isascii() or len(_NON_LATIN_LETTER.findall(text)) * 4 <= len(text)


def count_lowercase_words(text: str) -> int:
    """Words such as "of" and "und" are not counted."""
    return sum("joiner" not in classify_text(token) for token in filter(str.islower, text.split()))


def strip_name_affixes(name: str, town: str | None, region: str | None, *, keep_year: bool) -> str:
    """Return "Acme" for "Acme – Denver, CO", "3. Acme", "c/o Acme" and "Acme 2019", but keep "Acme – Denver"."""
    name = _compile_prefix_pattern().sub("", name if keep_year else _TRAILING_YEAR.sub("", name))
    if "(" in name:
        name = _DEFINED_TERM.sub("", name)
    if "meeting_room" in classify_text(name) and "establishment" in classify_text(owner := name.rsplit(" ", 2)[0]):
        name = owner.rstrip(" ,-–")
    head, _, tail = name.rpartition(town or "\n")
    if printed_region := tail.strip(", "):
        has_town_suffix = head.endswith((" - ", " – ", ", ")) and printed_region == region
    else:
        has_town_suffix = head.endswith(", ")
    return head.rstrip(" -–,") if has_town_suffix and is_name(head) else name


@cache
def _compile_prefix_pattern() -> re.Pattern[str]:
    words = "|".join(map(re.escape, get_keywords("introduction")))
    return re.compile(rf"^(?:#?\d{{1,3}}[.)]|#\d{{1,3}}|\d\d?(?:st|nd|rd|th) Floor,?|(?i:{words}):?) (?=\w)")


def find_capitalised_phrases(text: str) -> list[tuple[int, int]]:
    """The spans of the runs of capitalised words in `text`, including words such as "of" inside a run."""
    phrases: list[tuple[int, int]] = []
    in_phrase = False
    for token in _TOKEN.finditer(text):
        word = token[0]
        if word in ("AM", "PM") or (word == "Floor" and text[max(0, token.start() - 4)].isdigit()):
            in_phrase = False
        elif word.lstrip("(\"'“„«")[:1].isupper() or (in_phrase and _is_legal_form(word)) or word[1:2].isupper():
            start = phrases.pop()[0] if in_phrase else token.start()
            phrases.append((start, token.end()))
            in_phrase = not _ends_phrase(word, text[token.end() : token.end() + 12])
        elif not _is_joiner(word):
            in_phrase = False
    return [trim_punctuation(text, start, end) for start, end in phrases]


def trim_punctuation(text: str, start: int, end: int) -> tuple[int, int]:
    """The span without leading symbols and trailing punctuation. An abbreviation keeps its full stop."""
    value = text[start:end]
    if value[:1].isalnum() and value[-1].isalnum():
        return start, start + len(value)
    stripped = _LEADING_SYMBOLS.sub("", value, count=1)
    start += len(value) - len(stripped)
    value = stripped.rstrip(_TRAILING_PUNCTUATION + ("" if _OPENING_QUOTE.search(stripped) else '"”“»'))
    has_stray_parenthesis = value.endswith(")") and "(" not in value
    if has_stray_parenthesis or value.endswith("..") or (value.endswith(".") and not _keeps_trailing_period(value)):
        value = value[:-1]
    return start, start + len(value)


def strip_punctuation(text: str) -> str:
    return text[slice(*trim_punctuation(text, 0, len(text)))]


def starts_with_legal_form(text: str) -> bool:
    return _is_legal_form(text.lstrip().partition(" ")[0])


def _is_joiner(word: str) -> bool:
    return word in ("&", "+") or "joiner" in classify_word(word) or word.startswith(("d'", "l'", "d’", "l’"))


def _is_legal_form(word: str) -> bool:
    return len(word) < 12 and (not word.islower() or "." in word[:-1]) and "legal_form" in classify_text(word)


def _is_abbreviation(word: str) -> bool:
    return len(word) <= 4 or "." in word[:-1] or _is_legal_form(word)


def _keeps_trailing_period(name: str) -> bool:
    """True for a `name` that ends in "Inc." or "St.", but not in "Wok."."""
    word = name.rpartition(" ")[2]
    return _is_abbreviation(word) and (not _THREE_LETTER_WORD.fullmatch(word) or _is_legal_form(word))


def _ends_phrase(word: str, following_text: str) -> bool:
    has_next_legal_form = starts_with_legal_form(following_text)
    starts_next_phrase = following_text[1:2].isupper() and not has_next_legal_form
    if word[-1].isalpha():
        is_legal_form = len(word) > 2 and _is_legal_form(word)
        return is_legal_form and starts_next_phrase and "establishment" not in classify_text(following_text)
    if word[-1] == ".":
        return not _is_abbreviation(word) or (_is_legal_form(word) and starts_next_phrase)
    return word[-1] in ":;!?" or (word[-1] in ",)" and not has_next_legal_form)
