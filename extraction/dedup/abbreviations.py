"""The tables of knowledge/lexicon/street_abbreviations.toml."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from zlib import crc32

from ...knowledge.normalize import make_match_key, split_match_words
from ...knowledge.resources import load_lexicon


@dataclass(frozen=True)
class StreetAbbreviations:
    canonical_forms: Mapping[str, str]
    """From each known spelling to its canonical form, which is empty for a number sign."""
    generic_words: frozenset[str]
    compound_pattern: re.Pattern[str]
    """Splits a compound into its stem and its ending."""
    po_box_labels: frozenset[str]
    stable_id_forms: Mapping[str, str]
    checksum: int


@cache
def load_abbreviations() -> StreetAbbreviations:
    tables = load_lexicon("street_abbreviations")
    generic_words = {make_match_key(word): spellings for word, spellings in tables["generic_words"].items()}
    canonical_forms = {word: word for word in generic_words}
    canonical_forms |= _invert_table(generic_words | tables["ordinals"] | {"": tables["number_signs"]})
    endings = "|".join(split_match_words(tables["compound_endings"]))
    return StreetAbbreviations(
        canonical_forms=canonical_forms,
        generic_words=frozenset(generic_words),
        compound_pattern=re.compile(rf"(\D{{3,}}?)({endings})"),
        po_box_labels=frozenset(map(make_match_key, tables["po_box_labels"].split(","))),
        stable_id_forms=_invert_table(tables["stable_ids"]),
        checksum=crc32(repr(tables).encode()),
    )


def _invert_table(table: Mapping[str, str]) -> dict[str, str]:
    return {spelling: form for form, spellings in table.items() for spelling in split_match_words(spellings)}
