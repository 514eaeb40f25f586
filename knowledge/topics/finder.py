"""Turns the subject of a query into a topic."""

from difflib import get_close_matches
from pathlib import Path

from msgspec.structs import replace

from ...config import limits
from ...config.errors import UsageError
from .catalog import load_catalog
from .shipped import load_shipped_topics
from .subject import build_topic, trim_phrases
from .tagger import tag_phrases
from .topic import ANYTHING, Topic

_MIN_SIMILARITY = 0.85


def find_topic(text: str, data_directory: Path) -> Topic:
    """Return the topic for `text`, which names no location or period: a keyword, with filters, or free text."""
    if len(text) > limits.MAX_QUERY_CHARACTERS:
        raise UsageError(f"the topic is longer than the limit of {limits.MAX_QUERY_CHARACTERS} characters")
    catalog = load_catalog(data_directory)
    if topic := catalog.find_topic(" ".join(text.split())):
        return topic
    if phrases := trim_phrases(tag_phrases(text, catalog)):
        return build_topic(phrases, catalog)
    raise UsageError(f"say what to look for, such as pharmacy or {ANYTHING}")


def suggest_spelling(topic: Topic) -> str | None:
    """Return the shipped keyword of which the free-text `topic` may be a misspelling."""
    if not topic.is_free_text or topic.osm:
        return None
    shipped_topics = load_shipped_topics().topics.list_topics()
    keywords = {word.lower(): word for shipped in shipped_topics for word in shipped.name_phrases}
    matches = get_close_matches(topic.name.lower(), keywords, n=1, cutoff=_MIN_SIMILARITY)
    return keywords[matches[0]] if matches else None


def adapt_topic_to_kind(topic: Topic, kind: str, data_directory: Path) -> Topic:
    """Return `topic` for records of `kind`. Missing sources are taken from the catch-all topic of `kind`."""
    if topic.kind == kind:
        return topic
    catch_all = load_catalog(data_directory).find_catch_all(kind)
    if catch_all is None:
        return replace(topic, kind=kind)
    if topic.is_anything:
        return catch_all
    return replace(topic, kind=kind, osm=topic.osm or catch_all.osm, sites=topic.sites or catch_all.sites)


def matches_link_text(topic: Topic, link_text: str) -> bool:
    """Match `link_text` against `topic` and the catch-all topic of its kind: "Events" also leads to concerts."""
    shipped = load_shipped_topics()
    catch_alls = (other for other in map(shipped.topics.get_topic, shipped.catch_all_names) if other.kind == topic.kind)
    return any(candidate.matches(link_text) for candidate in (topic, *catch_alls))
