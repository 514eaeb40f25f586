"""A topic, and how it matches texts and OpenStreetMap objects."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import product

import msgspec

from ..normalize import collapse_umlauts, fold_text, split_words
from ..osm_tags import (
    RESTRICTED_ACCESS_TAGS,
    TYPE_KEYS,
    Selector,
    describe_osm_tags,
    is_point_of_interest,
    parse_selector,
)
from ..text_terms import Phrase, TextTerms, build_phrase_regex

ANYTHING = "anything"
PLACE_KIND = "place"
FREE_TEXT = "*"
"""The key in `Topic.words` of a free-text query. A text matches if it contains all of its words, in any order."""

_COMPOUNDING_LANGUAGES = frozenset({"de", "nl", "da", "no", "sv", "fi"})
_TYPE_TAGS = frozenset(f"{key}=*" for key in TYPE_KEYS - {"building"})


class Topic(msgspec.Struct, frozen=True, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """A table of `topics.toml`. A region is "*", a country code or a town. URLs may contain `{town}`."""

    name: str
    words: dict[str, tuple[str, ...]] = {}
    """Keywords by language code, the most common first."""
    osm: tuple[str, ...] = ()
    """OpenStreetMap selectors, such as "amenity=place_of_worship + religion=muslim". Any of them selects a place."""
    sites: dict[str, tuple[str, ...]] = {}
    """Entry sites, by region."""
    link: dict[str, str] = {}
    """By region, the URL to show when no place is open."""
    unless: tuple[str, ...] = ()
    """Excluded compounds and phrases that contain a keyword: "Datenbank", "food bank"."""
    kind: str = PLACE_KIND
    """The record kind that the topic selects."""
    all: bool = False
    """Whether every record of `kind` matches. `words` are then only aliases of `name`."""
    aliases: tuple[str, ...] = ()
    """Words that select the topic in a query, but are too ambiguous to match in a text: "cash", "station"."""
    filters: tuple[Topic, ...] = ()
    """Set by a query, not in a file: attributes and free text that must match too, as in "vegan restaurant"."""
    is_shipped: bool = False
    """Set by MIA, not in a file."""

    @property
    def is_anything(self) -> bool:
        return self.name == ANYTHING

    @property
    def is_free_text(self) -> bool:
        return FREE_TEXT in self.words

    @property
    def matches_all_records(self) -> bool:
        return self.all or self.is_anything

    @cached_property
    def osm_selectors(self) -> tuple[Selector, ...]:
        """If there are any, every object that `matches_osm_tags` accepts satisfies one of them."""
        return tuple(map(parse_selector, self.osm))

    @property
    def name_phrases(self) -> tuple[str, ...]:
        """All keywords. A source looks for them in the names of objects if there are no `osm_selectors`."""
        return tuple(dict.fromkeys(word for words in self.words.values() for word in words)) or (self.name,)

    def list_search_phrases(self, language: str) -> tuple[str, ...]:
        """Return the alternative phrases for a web search: one for a shipped topic, all words of a user's topic."""
        if self.is_anything:
            return ()
        phrases = self.words.get(language) or self.words.get("en") or self.name_phrases
        phrases = phrases[:1] if self.is_shipped else tuple(dict.fromkeys((*phrases, *self.name_phrases)))
        qualifiers = [topic.list_search_phrases(language)[0] for topic in self.filters]
        return tuple(" ".join([*qualifiers, phrase]) for phrase in phrases)

    def matches(self, text: str) -> bool:
        """Return whether `text` mentions the topic."""
        return self.is_anything or self.matches_terms(TextTerms.from_text(text))

    def matches_osm_tags(self, tags: Mapping[str, str]) -> bool:
        """Return whether the object with `tags` is a result or, for a kind other than places, a venue to crawl."""
        if self.osm:
            if not any(all(condition.matches_tags(tags) for condition in selector) for selector in self.osm_selectors):
                return False
        elif not is_point_of_interest(tags) or (self.is_anything and "name" not in tags):
            return False
        if self._is_access_restricted([f"access={tags.get('access')}"]):
            return False
        if self.osm and (self.kind != PLACE_KIND or not (self.filters or self.is_free_text)):
            return True
        return self.matches(describe_osm_tags(tags))

    def matches_terms(self, terms: TextTerms) -> bool:
        """Match `terms`. Tags that state a type override words, since a café may be called "Alte Apotheke"."""
        if self.is_anything:
            return True
        if self.filters and not all(topic.matches_terms(terms) for topic in self.filters):
            return False
        if terms.tags:
            if self._is_access_restricted(terms.tags):
                return False
            if self._matches_tag_terms(terms.tags):
                if not self.is_free_text:
                    return True
            elif self._requires_type_tag and not _TYPE_TAGS.isdisjoint(terms.tags):
                return False
        return self._matches_stems(terms.stems)

    @cached_property
    def index_keys(self) -> frozenset[frozenset[str]]:
        """The `TextTerms.index_keys` of every matching text are a superset of one of these sets."""
        if self.is_free_text:
            return frozenset({frozenset(key for phrase in self.phrases for key in phrase.index_keys)})
        key_sets = {phrase.index_keys for phrase in self.phrases}
        for selector in self.osm_selectors:
            alternatives = (condition.tag_terms for condition in selector if not condition.is_negated)
            key_sets.update(map(frozenset, product(*alternatives)))
        return frozenset(keys for keys in key_sets if not any(other < keys for other in key_sets))

    @cached_property
    def phrases(self) -> tuple[Phrase, ...]:
        if self.is_free_text:
            words = split_words(" ".join(self.words[FREE_TEXT]))
            return tuple(Phrase.from_text(word, matches_compound_head=len(word) > 5) for word in words)
        phrases = (
            Phrase.from_text(spelling, language in _COMPOUNDING_LANGUAGES)
            for language, words in (self.words or {"": (self.name,)}).items()
            for word in words
            for spelling in _iter_spellings(word)
        )
        return tuple(dict.fromkeys(phrases))

    def _matches_stems(self, stems: str) -> bool:
        if self.unless and any(phrase.stems[0] in stems for phrase in self._excluded_phrases):
            stems = self._exclusion_pattern.sub(" -", stems)
        if self.is_free_text:
            return all(phrase.occurs_in(stems) for phrase in self.phrases)
        for first_stem, phrase in self._phrases_with_first_stem:
            if first_stem in stems and phrase.occurs_in(stems):  # most phrases are never compiled
                return True
        return False

    def _matches_tag_terms(self, tag_terms: tuple[str, ...]) -> bool:
        if not self._single_tag_terms.isdisjoint(tag_terms):
            return True
        return any(
            all(condition.matches_tag_terms(tag_terms) for condition in selector)
            for selector in self.osm_selectors
            if len(selector) > 1
        )

    def _is_access_restricted(self, tag_terms: Iterable[str]) -> bool:
        return not self._excluded_access_tags.isdisjoint(tag_terms)

    @cached_property
    def _phrases_with_first_stem(self) -> list[tuple[str, Phrase]]:
        return [(phrase.stems[0], phrase) for phrase in self.phrases]

    @cached_property
    def _single_tag_terms(self) -> frozenset[str]:
        return frozenset(term for first, *rest in self.osm_selectors if not rest for term in first.tag_terms)

    @cached_property
    def _excluded_access_tags(self) -> frozenset[str]:
        """Empty if a selector has its own condition on `access`."""
        has_condition = any(condition.key == "access" for selector in self.osm_selectors for condition in selector)
        return frozenset(() if has_condition else RESTRICTED_ACCESS_TAGS)

    @cached_property
    def _requires_type_tag(self) -> bool:
        """False for an attribute such as `cuisine`, and for a query with a name: "Alte Apotheke" finds the café."""
        has_name = any(topic.is_free_text for topic in self.filters)
        return not has_name and any(selector[0].key in TYPE_KEYS for selector in self.osm_selectors)

    @cached_property
    def _exclusion_pattern(self) -> re.Pattern[str]:
        """Matches whole words of `TextTerms.stems`, including both stems of a compound."""
        return re.compile(rf" \S*?(?:{build_phrase_regex(self._excluded_phrases)})\S*")

    @cached_property
    def _excluded_phrases(self) -> list[Phrase]:
        return [Phrase.from_text(spelling, True) for word in self.unless for spelling in _iter_spellings(word)]


def _iter_spellings(word: str) -> Iterator[str]:
    yield word
    if len(word) > 6 and not word.isascii():  # "Backerei" is "Bäckerei", but "Bar" is not "Bär"
        yield collapse_umlauts(fold_text(word))


def find_topic_by_name(name: str, topics: Iterable[Topic]) -> Topic | None:
    """Return the topic named `name`, ignoring case unless several names differ only in case."""
    matches = [topic for topic in topics if topic.name.lower() == name.lower()]
    return min(matches, key=lambda topic: topic.name != name, default=None)


def make_topic_key(name: str) -> str:
    """Return a key that is equal for names that differ only in case, accents or punctuation."""
    return " ".join(split_words(name))
