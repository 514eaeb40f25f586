"""Checks of a user's topic."""

import re
from collections.abc import Iterator

from ...config import limits
from ...config.errors import UsageError
from ..compiler.rule_files import list_rule_kinds
from ..normalize import split_words
from ..osm_tags import NON_DESCRIPTIVE_KEY_PREFIXES, parse_selector
from ..towns import find_towns
from .topic import PLACE_KIND, Topic


def validate_topic(topic: Topic) -> Topic:
    """Raise UsageError if `topic` cannot be used."""
    if message := next(_iter_errors(topic), None):
        raise UsageError(f"topic {topic.name!r}: {message}")
    return topic


def _iter_errors(topic: Topic) -> Iterator[str]:
    for word in (topic.name, *topic.unless, *topic.aliases, *topic.name_phrases):
        if not split_words(word) or len(word) > limits.MAX_QUERY_CHARACTERS:
            yield f"a name or word needs 1 to {limits.MAX_QUERY_CHARACTERS} letters or digits, unlike {word[:40]!r}"
    if topic.is_free_text:
        yield "words are listed under the code of their language, such as en or de"
    if topic.filters:
        yield "`filters` is set by a query; to require two tags, join them with + in `osm`"
    for text in topic.osm:
        if text.count("+") + text.count("|") >= limits.MAX_SELECTOR_TERMS:
            yield f"a selector in `osm` may have up to {limits.MAX_SELECTOR_TERMS} tags and alternative values"
        try:
            parse_selector(text)
        except ValueError as error:
            yield str(error)
    for url in (*topic.link.values(), *(url for urls in topic.sites.values() for url in urls)):
        if not re.fullmatch(r"https?://[^\s/]\S*", url, re.IGNORECASE):
            yield f"{url!r} is not an http or https URL"


def iter_ineffective_settings(topic: Topic) -> Iterator[str]:
    """Yield a reason for each setting of the valid `topic` that can have no effect."""
    if topic.kind != PLACE_KIND and topic.kind not in list_rule_kinds():
        yield f"`kind` {topic.kind!r} selects nothing, since there are no rules for that kind"
    yield from _iter_ineffective_exclusions(topic)
    yield from _iter_ineffective_selectors(topic)
    for key, regions in (("sites", topic.sites), ("link", topic.link)):
        for region in regions:
            if not re.fullmatch(r"\*|[A-Za-z]{2}", region) and not find_towns(region):
                yield f"`{key}` for {region!r} has no effect, since that is not *, a country code or a known town"
    if topic.link and topic.kind in ("event", "timetable"):
        yield f"`link` has no effect for the kind {topic.kind!r}, since it is shown only when no place is open"


def _iter_ineffective_exclusions(topic: Topic) -> Iterator[str]:
    if topic.unless and topic.is_anything:
        yield "`unless` has no effect, since this topic matches every place"
    without_exclusions = Topic(topic.name, topic.words)
    for phrase in topic.unless:
        if not without_exclusions.matches(phrase):
            yield f"`unless` {phrase!r} has no effect, since it contains none of the topic's words"
    for word in topic.name_phrases:
        if without_exclusions.matches(word) and not Topic(topic.name, topic.words, unless=topic.unless).matches(word):
            yield f"the word {word!r} has no effect, since `unless` excludes it"


def _iter_ineffective_selectors(topic: Topic) -> Iterator[str]:
    for text, selector in zip(topic.osm, topic.osm_selectors, strict=True):
        for condition in selector:
            if condition.key.startswith(NON_DESCRIPTIVE_KEY_PREFIXES) and topic.kind == PLACE_KIND:
                yield f"`osm` {text!r} has no effect, since `{condition.key}` is not matched as a tag; use `words`"
            excluded_values = [other.values for other in selector if other.is_negated and other.key == condition.key]
            if not condition.is_negated and any(
                not values or (condition.values and set(condition.values) <= set(values)) for values in excluded_values
            ):
                yield f"`osm` {text!r} has no effect, since it both requires and excludes `{condition.key}`"
