"""Finds the location in a question: "near 60602", "in Trier", or a town next to a keyword."""

import re
from collections.abc import Iterator

from ...knowledge.geo import Location
from ...knowledge.resources import load_lexicon
from ...knowledge.topics.subject import SUBJECT_ROLES
from ...knowledge.topics.tagger import Role, TaggedPhrase
from ...knowledge.towns import Town, find_countries_with_town, find_toponym, find_towns, make_town_key

_CITY_SIZE_CLASS = 6
"""100,000 inhabitants or more."""
_LOCAL_DISTANCE_KM = 100
_POSTCODE = re.compile(
    r"\d{5}(?:-\d{3,4})?|\d{2}-\d{3}|\d{4}-\d{3}|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d", re.IGNORECASE
)
_POSTCODE_BESIDE_TOWN = re.compile(r"^\d{4,5},? | \d{4,5}$")
_COORDINATES = re.compile(r"-?\d+\.\d+, ?-?\d+\.\d+")
_STREET_AND_NUMBER = re.compile(r"(?:\D+ \d+\w?|\d+\w? \D+), (?P<locality>.+)")
_MAX_REGION_WORDS = 3


def find_location(
    text: str, phrases: list[TaggedPhrase], centre: Location | None
) -> tuple[str | None, list[TaggedPhrase]]:
    """Return the location in `text`, if any, and the other `phrases`."""
    finder = _LocationFinder(text, phrases, centre)
    for matches in (finder.iter_after_near(), finder.iter_after_preposition(), finder.iter_beside_keyword()):
        for location, start, end in matches:
            return location, [*phrases[:start], *phrases[end:]]
    return None, phrases


type _Match = tuple[str, int, int]
"""A location, and the range of the phrases that it replaces."""


class _LocationFinder:
    def __init__(self, text: str, phrases: list[TaggedPhrase], centre: Location | None) -> None:
        self._text = text
        self._phrases = phrases
        self._centre = centre

    def iter_after_near(self) -> Iterator[_Match]:
        """Whatever follows "near" is the location, so that an unknown one is reported and not searched as a name."""
        for index in self._iter_indexes(Role.NEAR):
            yield from self._iter_known_locations(index)
            ends = [end for end in self._iter_ends(index + 1) if self._phrases[end - 1].role in SUBJECT_ROLES]
            if ends and (self._has_subject(self._phrases[:index]) or not self._has_keyword(self._phrases)):
                yield self._get_text(index + 1, ends[0]), index, ends[0]

    def iter_after_preposition(self) -> Iterator[_Match]:
        for index in self._iter_indexes(Role.PREPOSITION):
            for location, start, end in self._iter_known_locations(index):
                others = [*self._phrases[:start], *self._phrases[end:]]
                if (
                    self._has_keyword(others)
                    or start == 0
                    or (self._has_subject(others) and (not self._centre or self._is_likely_town(location)))
                ):
                    yield location, start, end

    def iter_beside_keyword(self) -> Iterator[_Match]:
        """Without a preposition a town must be the first or the last words of the subject."""
        indexes = [index for index, phrase in enumerate(self._phrases) if self._may_be_town(index)]
        if not indexes:
            return
        first, last = indexes[0], indexes[-1] + 1
        for length in range(last - first, 0, -1):
            for start, end in ((last - length, last), (first, first + length)):
                location = self._get_text(start, end)
                others = [*self._phrases[:start], *self._phrases[end:]]
                if (
                    _POSTCODE.fullmatch(location)
                    or _COORDINATES.fullmatch(location)
                    or (start in indexes and self._has_keyword(others) and self._is_bare_town(start, end, others))
                ):
                    yield location, start, end

    def _may_be_town(self, index: int) -> bool:
        """A capitalised filler may be a town, unless it starts the question: "hotel Nice", but "Nice hotel"."""
        phrase = self._phrases[index]
        is_title = index > 0 and len(phrase.text) > 3 and phrase.text.istitle() and not self._text.istitle()
        return phrase.role in SUBJECT_ROLES or (phrase.role is Role.FILLER and is_title)

    def _is_bare_town(self, start: int, end: int, others: list[TaggedPhrase]) -> bool:
        location = self._get_text(start, end)
        towns = _find_qualified_towns(location)
        if not towns or any(phrase.is_quoted for phrase in self._phrases[start:end]):
            return False
        if not find_towns(location) or self._is_centre(location):  # a postcode or a region confirms the town
            return True
        is_foreign = self._centre is None or all(town.country != (self._centre.country or "").lower() for town in towns)
        if start and self._phrases[start - 1].text.lower() in load_lexicon("questions")["articles"]:
            return False
        if not any(phrase.role is Role.NAME for phrase in self._phrases[start:end]):  # "Essen Kino", not "Thai massage"
            is_keyword = self._has_keyword(self._phrases[start:end])
            return location.istitle() and self._is_large_town(location) and not (is_keyword and is_foreign)
        if is_foreign and self._has_keyword(self._phrases[end:]):  # "Chicago pizza", but not "Löwen Apotheke"
            is_plural = self._phrases[-1].text.endswith("s")
            return towns[0].size_class > _CITY_SIZE_CLASS or (is_plural and self._is_likely_town(location))
        if self._centre is None:
            return bool(find_countries_with_town(location))
        if is_foreign and start and _starts_name(self._phrases[start - 1]):
            return False
        return self._is_likely_town(location)

    def _is_likely_town(self, location: str) -> bool:
        """True for a city, for a major town in the user's country, and for any qualified location."""
        towns = find_towns(location)
        if not towns or self._is_centre(location):
            return True
        countries = find_countries_with_town(location)
        if countries and towns[0].size_class >= _CITY_SIZE_CLASS:
            return True
        centre = self._centre
        return centre is not None and any(
            town.country in countries
            and town.country == (centre.country or "").lower()
            and (town.size_class >= _CITY_SIZE_CLASS - 1 or centre.point.distance_km(town.point) < _LOCAL_DISTANCE_KM)
            for town in towns
        )

    def _is_centre(self, location: str) -> bool:
        return self._centre is not None and make_town_key(location) == make_town_key(self._centre.town or "")

    def _iter_known_locations(self, index: int) -> Iterator[_Match]:
        """Yield the known locations that follow the preposition at `index`, longest first."""
        for end in self._iter_ends(index + 1):
            location_phrases = self._phrases[index + 1 : end]
            location = self._get_text(index + 1, end)
            others = [*self._phrases[:index], *self._phrases[end:]]
            if all(phrase.role is not Role.NAME for phrase in location_phrases) and not self._is_large_town(location):
                continue  # "a bar" is not the town of Bar
            if self._has_keyword(location_phrases) and not self._has_subject(others) and index > 0:
                continue
            if end < len(self._phrases) and self._phrases[end].role is Role.NAME and not self._has_keyword(others):
                continue
            if _is_known_location(location) or self._is_centre(location):
                yield location, index, end
            elif nominative := _find_nominative(location):
                yield nominative, index, end

    def _is_large_town(self, location: str) -> bool:
        return any(town.size_class >= _CITY_SIZE_CLASS for town in find_towns(location)) or self._is_centre(location)

    def _iter_indexes(self, role: Role) -> Iterator[int]:
        return (index for index, phrase in enumerate(self._phrases) if phrase.role is role)

    def _iter_ends(self, start: int) -> Iterator[int]:
        """Yield the possible ends of a location at `start` in descending order. It stops before "open now"."""
        end = start
        while end < len(self._phrases) and self._phrases[end].role not in (Role.OPEN_NOW, Role.OPEN, Role.HERE):
            end += 1
        return iter(range(end, start, -1))

    def _get_text(self, start: int, end: int) -> str:
        return self._text[self._phrases[start].start : self._phrases[end - 1].end]

    @staticmethod
    def _has_keyword(phrases: list[TaggedPhrase]) -> bool:
        return any(phrase.topic or phrase.attribute for phrase in phrases)

    @staticmethod
    def _has_subject(phrases: list[TaggedPhrase]) -> bool:
        return any(phrase.role in SUBJECT_ROLES for phrase in phrases)


def _starts_name(phrase: TaggedPhrase) -> bool:
    """Whether `phrase` is the capitalised singular of a topic whose places are often named after a town."""
    is_listed = phrase.topic and phrase.topic.name in load_lexicon("questions")["topics_named_after_towns"]
    return bool(is_listed) and phrase.text.istitle() and not phrase.text.endswith("s")


def _is_known_location(text: str) -> bool:
    if address := _STREET_AND_NUMBER.fullmatch(text):
        text = address["locality"]
    return bool(_POSTCODE.fullmatch(text) or _COORDINATES.fullmatch(text) or _find_qualified_towns(text))


def _find_qualified_towns(text: str) -> list[Town]:
    """Return the towns that `text` names, with an optional postcode and an optional region or country."""
    words = _POSTCODE_BESIDE_TOWN.sub("", text).replace(",", " ").split()
    if towns := find_towns(" ".join(words)):
        return towns
    for length in range(1, min(len(words), _MAX_REGION_WORDS + 1)):
        suffix = " ".join(words[-length:])
        toponym = find_toponym(make_town_key(suffix))
        countries = {*toponym.region_countries, toponym.country} if toponym else set()
        is_code = len(suffix) == 2 and suffix.isalpha() and (suffix.isupper() or "," in text)
        towns = find_towns(" ".join(words[:-length]))
        if towns := [town for town in towns if is_code or town.country in countries]:
            return towns
    return []


def _find_nominative(text: str) -> str | None:
    """Return the Polish town of which `text` is a declined form."""
    for ending, replacement in load_lexicon("questions")["town_endings"]:
        name = text.removesuffix(ending) + str(replacement)
        if text.endswith(ending) and "pl" in find_countries_with_town(name):
            return name
    return None
