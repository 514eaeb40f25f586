"""The shipped topics, attributes and brands. Their files are indexed once, and the index is cached on disk."""

import re
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from ...config.directories import get_cache_directory
from ..cache_file import read_cache_file, write_cache_file
from ..normalize import collapse_umlauts
from ..resources import LEXICON_DIRECTORY, load_lexicon, load_lexicon_directory
from ..text_terms import stem_word
from .topic import Topic, make_topic_key

_KNOWLEDGE_DIRECTORY = Path(__file__).parents[1]
_BUCKET_COUNT = 128
_INFLECTION = re.compile(r"(?<=\w{4})(?:[aeiouy]+|i?ego|i?ej|ow)$|(?<=isch)e[rm]$")


class TopicIndex(msgspec.Struct, frozen=True):
    """A topic is decoded when it is used, so that a query's start-up does not grow with the number of topics."""

    encoded_topics: dict[str, msgspec.Raw]
    keyword_buckets: list[str]
    """A hash table of lines "key<tab>name", for the keys of `make_keyword_keys`. It decodes faster than a dict."""

    def get_topic(self, name: str) -> Topic:
        return _decode_topic(bytes(self.encoded_topics[name]))

    def find_by_keyword(self, key: str) -> Topic | None:
        bucket = self.keyword_buckets[_compute_bucket_index(key)]
        name = bucket.partition(f"\n{key}\t")[2].partition("\n")[0]
        return self.get_topic(name) if name else None

    def list_topics(self) -> list[Topic]:
        return list(map(self.get_topic, self.encoded_topics))


class Brand(msgspec.Struct, frozen=True, array_like=True):
    name: str
    topic_name: str


class ShippedTopics(msgspec.Struct, frozen=True):
    topics: TopicIndex
    attributes: TopicIndex
    brands: dict[str, Brand]
    """By `make_topic_key`."""
    catch_all_names: tuple[str, ...]
    """The topics that select every record of their kind."""


def make_keyword_keys(text: str) -> tuple[str, str, str]:
    """Return three keys of decreasing strictness.

    The first ignores case and accents, the second also English and German plurals, and the third also umlauts and the
    endings of Romance and Polish words: "apteki", "farmacie".
    """
    key = make_topic_key(text)
    stems = list(map(stem_word, key.split()))
    roots = (_INFLECTION.sub("", collapse_umlauts(stem)) for stem in stems)
    return key, f"+{' '.join(stems)}", f"~{' '.join(roots)}"


@cache
def load_shipped_topics() -> ShippedTopics:
    path = get_cache_directory() / "topics" / f"{_compute_cache_key():08x}.msgpack"
    shipped = read_cache_file(path, ShippedTopics)
    if shipped is None:
        shipped = _build_shipped_topics()
        write_cache_file(path, shipped)
    return shipped


@cache
def _decode_topic(data: bytes) -> Topic:
    return msgspec.msgpack.decode(data, type=Topic)


def _compute_cache_key() -> int:
    """Return a checksum of the data and of the code that indexes it."""
    paths = [
        *sorted(LEXICON_DIRECTORY.glob("topics/*.toml")),
        *(LEXICON_DIRECTORY / name for name in ("topic_attributes.toml", "brands.toml")),
        *(_KNOWLEDGE_DIRECTORY / name for name in ("normalize.py", "text_terms.py", "topics/topic.py")),
        Path(__file__),
    ]
    return zlib.crc32(b"".join(path.read_bytes() for path in paths))


def _build_shipped_topics() -> ShippedTopics:
    topics = [topic for tables in load_lexicon_directory("topics").values() for topic in _convert_tables(tables)]
    brands = {
        make_topic_key(name): Brand(name, topic_name)
        for topic_name, names in load_lexicon("brands").items()
        for name in names
    }
    attribute_index = _build_index(_convert_tables(load_lexicon("topic_attributes")))
    return ShippedTopics(
        _build_index(topics), attribute_index, brands, tuple(topic.name for topic in topics if topic.all)
    )


def _convert_tables(tables: dict[str, Any]) -> list[Topic]:
    return [msgspec.convert(table | {"name": name, "is_shipped": True}, Topic) for name, table in tables.items()]


def _build_index(topics: list[Topic]) -> TopicIndex:
    encoded_topics = {topic.name: msgspec.Raw(msgspec.msgpack.encode(topic)) for topic in topics}
    keyword_buckets = [""] * _BUCKET_COUNT
    for key, name in index_keywords(topics).items():
        keyword_buckets[_compute_bucket_index(key)] += f"\n{key}\t{name}"
    return TopicIndex(encoded_topics, keyword_buckets)


def _compute_bucket_index(key: str) -> int:
    return zlib.crc32(key.encode(errors="replace")) % _BUCKET_COUNT


def index_keywords(topics: Iterable[Topic]) -> dict[str, str]:
    """Map the keys of names, aliases and words to the name of their topic.

    A name takes precedence, then the topic that lists the word earliest in its language, then the most specific topic.
    """
    entries = []
    for topic in topics:
        tag_count = sum(len(selector[0].values) for selector in topic.osm_selectors)
        entries.append((-1, tag_count, topic.name, topic.name))
        for words in (*topic.words.values(), topic.aliases):
            entries.extend((position, tag_count, word, topic.name) for position, word in enumerate(words))
    names_by_keyword: dict[str, str] = {}
    for *_, word, name in sorted(entries, key=lambda entry: entry[:2]):
        for key in make_keyword_keys(word):
            names_by_keyword.setdefault(key, name)
    return names_by_keyword
