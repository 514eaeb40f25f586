"""Parses a question as people type it. All front-ends use this parser, and it needs no gazetteer index."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ...config import limits
from ...config.errors import UsageError
from ...extraction.events.periods import may_be_part_of_name, split_period
from ...extraction.kinds.registry import PLACE, KindSpec, get_kind
from ...knowledge.geo import Location
from ...knowledge.resources import load_lexicon
from ...knowledge.topics import ANYTHING, FREE_TEXT, Topic, TopicCatalog, load_catalog
from ...knowledge.topics.subject import build_topic, join_phrases, trim_phrases
from ...knowledge.topics.tagger import QUOTATION_MARKS, Role, TaggedPhrase, split_phrase_list, tag_phrases
from .location_finder import find_location

_KM_PER_UNIT = {"k": 1.0, "mi": 1.609344, "m": 0.001}
"""By the first letters of a unit."""
_DISTANCE = (
    r"(?P<amount>\d{1,6}(?:[.,]\d+)?) ?(?P<unit>km|kilom[eè]t\w*|kil[oó]metr\w*|miles?|mi|m|m[eè]t(?:er|r[eoi])[sn]?)\b"
    r"(?: (?:radius|away|umkreis|entfernt)\b)?(?P<of> (?:of|from|von|um)\b(?! (?:me|here|mir|hier)\b))?"
)
_QUOTATION = re.compile(f"([{QUOTATION_MARKS}][^{QUOTATION_MARKS}]+[{QUOTATION_MARKS}])")


@dataclass(frozen=True)
class Question:
    """What a text asks for. A field that the text does not set is None or False."""

    topic: Topic | None = None
    subject: str | None = None
    """The words that gave `topic`."""
    location: str | None = None
    """For `resolve_location`."""
    radius_km: float | None = None
    open_now: bool = False
    when: str | None = None
    """For `parse_period`."""


def parse_question(text: str, data_directory: Path, centre: Location | None = None, kind: KindSpec = PLACE) -> Question:
    """Parse `text`. `centre`, the user's position if known, decides whether a word such as "Roma" is a town."""
    if len(text) > limits.MAX_QUERY_CHARACTERS:
        raise UsageError(f"a question may have up to {limits.MAX_QUERY_CHARACTERS} characters")
    text = " ".join(text.split()).strip(" .")
    catalog = load_catalog(data_directory)
    if not _QUOTATION.search(text) and (topic := catalog.find_topic(text)):
        return Question(topic, text)
    text_without_period, when = _split_outside_quotations(text, split_period)
    question = _parse_without_period(text_without_period, when, catalog, centre)
    if when and question.topic and not kind.schedule and _may_contain_period(question.topic, when):
        return _parse_without_period(text, None, catalog, centre)
    return question


def _may_contain_period(topic: Topic, when: str) -> bool:
    """Whether `when` is rather a part of the free text in `topic`, as in "Sunday roast"."""
    has_free_text = any(part.is_free_text for part in (topic, *topic.filters))
    return has_free_text and may_be_part_of_name(when) and not get_kind(topic.kind).schedule


def _split_outside_quotations[T](text: str, split: Callable[[str], tuple[str, T | None]]) -> tuple[str, T | None]:
    """Return `text` without the first value that `split` finds outside quotation marks, and that value."""
    parts = _QUOTATION.split(text)
    for index in range(0, len(parts), 2):
        remainder, value = split(parts[index])
        if value is not None:
            return " ".join([*parts[:index], remainder, *parts[index + 1 :]]), value
    return text, None


def _parse_without_period(text: str, when: str | None, catalog: TopicCatalog, centre: Location | None) -> Question:
    text, radius_km = _split_outside_quotations(text, _split_radius)
    phrases = tag_phrases(text, catalog)
    if phrases and phrases[-1].text in load_lexicon("questions")["final_open_words"]:
        phrases[-1] = replace(phrases[-1], role=Role.OPEN_NOW)
    location, remaining = find_location(text, phrases, centre)
    open_phrases = _select_open_phrases(remaining)
    subject = trim_phrases(
        [
            replace(phrase, role=Role.NAME) if phrase.role is Role.OPEN else phrase
            for phrase in remaining
            if phrase not in open_phrases and phrase.role is not Role.HERE
        ]
    )
    open_now = bool(open_phrases) and (when is None or when.lower() in ("today", "heute"))
    if subject:
        return Question(build_topic(subject, catalog), join_phrases(subject), location, radius_km, open_now, when)
    if not phrases and radius_km is None and not when:
        raise UsageError(f"say what to look for, such as pharmacy or {ANYTHING}")
    if not (location or when) and radius_km is None and all(phrase.role is Role.FILLER for phrase in phrases):
        return Question(Topic(text, {FREE_TEXT: (text,)}), text)  # a name such as "The Good Place"
    return Question(None, None, location, radius_km, open_now, when)


def _select_open_phrases(phrases: list[TaggedPhrase]) -> list[TaggedPhrase]:
    """A single "open" is part of a name if it is capitalised next to an unknown word and there is no keyword."""
    roles = {phrase.role for phrase in phrases}
    is_free_text = Role.NAME in roles and Role.TOPIC not in roles
    return [
        phrase
        for phrase in phrases
        if phrase.role is Role.OPEN_NOW or (phrase.role is Role.OPEN and not (is_free_text and phrase.text.istitle()))
    ]


def _split_radius(text: str) -> tuple[str, float | None]:
    """Remove a distance from `text`. "Within 3 miles of" leaves "near"."""
    match = _compile_radius_pattern().search(text)
    if not match:
        return text, None
    unit = match["unit"].lower()
    km_per_unit = next(km for prefix, km in _KM_PER_UNIT.items() if unit.startswith(prefix))
    remainder = f"{text[: match.start()]}{' near ' if match['of'] else ' '}{text[match.end() :]}"
    return remainder, round(float(match["amount"].replace(",", ".")) * km_per_unit, 3)


@cache
def _compile_radius_pattern() -> re.Pattern[str]:
    prefixes = "|".join(map(re.escape, split_phrase_list(load_lexicon("questions")["radius_prefixes"])))
    return re.compile(rf"(?<![\w.,-])(?:(?:{prefixes}) (?:an? )?)?{_DISTANCE}", re.IGNORECASE)
