"""Maps the JSON keys that sites use to schema.org properties, by knowledge/lexicon/structured.toml."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

import msgspec

from ...knowledge.normalize import split_words
from ...knowledge.resources import load_lexicon

_GENERIC_KEY_SUFFIX = re.compile("(?:address|addresses|location|info|data|details|profile)$")


class KeyVocabulary(msgspec.Struct, frozen=True):
    """The content of structured.toml, which documents each field."""

    prefixes: tuple[str, ...]
    groups: frozenset[str]
    private: tuple[str, ...]
    event_keys: frozenset[str]
    placeholders: frozenset[str]
    keys: dict[str, list[str]]


class KeyMapping(NamedTuple):
    rank: int
    """Among several keys for one property, the lowest rank takes precedence."""
    property_name: str


@cache
def load_vocabulary() -> KeyVocabulary:
    return msgspec.convert(load_lexicon("structured"), KeyVocabulary)


def normalize_key(key: str) -> str:
    """Return the spelling of `key` in the vocabulary. `make_match_key` would confuse "rue" with the locale "ru"."""
    return "".join(split_words(key))


def is_private_key(key: str) -> bool:
    """Return whether `key` holds the visitor's own data: "customer", "currentUser", "billing_address"."""
    return _GENERIC_KEY_SUFFIX.sub("", normalize_key(key)).endswith(load_vocabulary().private)


@lru_cache(maxsize=4096)
def is_group_key(key: str) -> bool:
    """Return whether an object under `key` holds properties of its parent object."""
    return normalize_key(key) in load_vocabulary().groups or ("address" in key.lower() and not is_private_key(key))


@lru_cache(maxsize=4096)
def is_event_key(key: str) -> bool:
    """Return whether an object with `key` is an event."""
    return normalize_key(key) in load_vocabulary().event_keys


@lru_cache(maxsize=4096)
def find_property(key: str) -> KeyMapping | None:
    """Return the schema.org property for `key`, which may have a prefix, as "storeName" does."""
    mappings, normalized_key = _build_key_index(), normalize_key(key)
    for prefix in ("", *load_vocabulary().prefixes):
        if mapping := mappings.get(normalized_key.removeprefix(prefix)):
            return mapping
    return None


@cache
def _build_key_index() -> dict[str, KeyMapping]:
    return {
        key: KeyMapping(rank, property_name)
        for property_name, keys in load_vocabulary().keys.items()
        for rank, key in enumerate(keys)
    }
