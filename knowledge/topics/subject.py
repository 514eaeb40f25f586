"""Builds one topic from the phrases that say what the user looks for."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..osm_tags import TYPE_KEYS
from ..text_terms import MIN_HEAD_LENGTH, TextTerms
from .catalog import TopicCatalog
from .tagger import QUOTATION_MARKS, Role, TaggedPhrase
from .topic import FREE_TEXT, PLACE_KIND, Topic

SUBJECT_ROLES = frozenset({Role.TOPIC, Role.ATTRIBUTE, Role.NAME})

_FOOD = "food"
_FOOD_KEY_PREFIXES = ("cuisine", "diet:")
_FOOD_OUTLETS = (_FOOD, "restaurant", "fast food", "bar")


def trim_phrases(phrases: Sequence[TaggedPhrase]) -> Sequence[TaggedPhrase]:
    """Remove the leading and trailing phrases that are not part of the subject."""
    indexes = [index for index, phrase in enumerate(phrases) if phrase.role in SUBJECT_ROLES]
    return phrases[indexes[0] : indexes[-1] + 1] if indexes else ()


def join_phrases(phrases: Sequence[TaggedPhrase]) -> str:
    return " ".join(phrase.text for phrase in phrases).replace("' ", "'").replace("’ ", "’")


def build_topic(phrases: Sequence[TaggedPhrase], catalog: TopicCatalog) -> Topic:
    """Return the main topic of the trimmed `phrases`, with attributes and all other words as filters."""
    main_phrase = _select_main_phrase(phrases)
    topic = main_phrase.topic if main_phrase else None
    if topic is None:
        return _build_topic_without_keyword(phrases, catalog)
    others = [phrase for phrase in phrases if phrase.role in SUBJECT_ROLES and not _is_implied(phrase, topic)]
    attributes = [phrase.attribute for phrase in others if phrase.attribute and topic.kind == PLACE_KIND]
    name_phrases = [phrase for phrase in others if phrase.attribute not in attributes]
    if not others:
        return topic
    if topic.is_anything:
        return _build_topic_without_keyword(others, catalog)
    if topic.all:  # "jazz events" are the events that mention jazz
        return replace(_build_free_text_topic(others), osm=topic.osm, sites=topic.sites, kind=topic.kind)
    named_topics = [phrase.topic for phrase in name_phrases if phrase.topic and not phrase.topic.is_free_text]
    if named_topics and topic.kind == PLACE_KIND:  # either keyword of "Hotel Post" may state the type
        free_text = _build_free_text_topic([phrase for phrase in phrases if phrase in (main_phrase, *name_phrases)])
        selectors = dict.fromkeys(selector for named in (topic, *named_topics) for selector in named.osm)
        return replace(free_text, osm=tuple(selectors), sites=topic.sites, link=topic.link, filters=tuple(attributes))
    filters = [*attributes, _build_free_text_topic(name_phrases)] if name_phrases else attributes
    return replace(topic, filters=tuple(filters))


def _select_main_phrase(phrases: Sequence[TaggedPhrase]) -> TaggedPhrase | None:
    """Prefer schedules, then specific topics to generic ones, then dishes, then topics to brands, then the last."""
    ranked = [
        (
            (topic.kind != PLACE_KIND and not topic.all, topic.all, not topic.is_anything, topic.name != _FOOD),
            (phrase.attribute is None, _is_dish(topic), not topic.is_free_text, index),
            phrase,
        )
        for index, phrase in enumerate(phrases)
        if (topic := phrase.topic)
    ]
    return max(ranked, key=lambda entry: entry[:2])[2] if ranked else None


def _is_dish(topic: Topic) -> bool:
    return bool(topic.osm) and all(selector[0].key not in TYPE_KEYS for selector in topic.osm_selectors)


def _is_implied(phrase: TaggedPhrase, main_topic: Topic) -> bool:
    """Whether `phrase` adds nothing to `main_topic`, as "restaurant" in "sushi restaurant"."""
    topic = phrase.topic
    if topic is None:
        return False
    if topic == main_topic or topic.name == _FOOD or (topic.matches_all_records and topic.kind == main_topic.kind):
        return True
    return phrase.attribute is None and _is_dish(main_topic) and topic.name in _FOOD_OUTLETS


def _build_topic_without_keyword(phrases: Sequence[TaggedPhrase], catalog: TopicCatalog) -> Topic:
    attributes = [phrase.attribute for phrase in phrases if phrase.attribute]
    if attributes and not any(phrase.role is Role.NAME for phrase in phrases):
        if any(attribute.osm_selectors[0][0].key.startswith(_FOOD_KEY_PREFIXES) for attribute in attributes):
            return replace(catalog.get_topic(_FOOD), filters=tuple(attributes))
        return replace(attributes[0], filters=tuple(attributes[1:]))
    free_text = _build_free_text_topic(phrases)
    parent = _find_compound_topic(free_text.name, catalog)
    if parent is None:
        return free_text
    if parent.all:
        return replace(free_text, osm=parent.osm, sites=parent.sites, kind=parent.kind)
    return replace(parent, filters=(free_text,))


def _build_free_text_topic(phrases: Sequence[TaggedPhrase]) -> Topic:
    text = " ".join(join_phrases(phrases).translate(dict.fromkeys(map(ord, QUOTATION_MARKS), " ")).split())
    return Topic(text, {FREE_TEXT: (text,)})


def _find_compound_topic(text: str, catalog: TopicCatalog) -> Topic | None:
    """Return the topic that a part of a word in `text` names: "Stadtapotheke" is a pharmacy."""
    for stem in TextTerms.from_text(text).stems.replace("|", " ").split():
        for start in range(len(stem) - MIN_HEAD_LENGTH + 1):
            topic = catalog.find_topic(stem[start:])
            if topic and not topic.is_anything and not topic.is_free_text and topic.matches(text):
                return topic
    return None
