"""Resolves the location text of a query to its most likely match and the alternatives."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace
from rapidfuzz import fuzz

from ...config import limits
from ...config.errors import UsageError
from ..geo import Location
from . import index
from .coordinates import parse_point
from .entries import Postcode, Town
from .geocoder import build_postcode_location, find_towns_by_name, find_towns_by_qualified_name, is_postcode_of_city
from .regions import find_scopes, get_region_label, is_country_or_region_name, make_name_key, matches_postcode_format
from .reverse_geocoder import find_town_at, reverse_geocode

MAX_ALTERNATIVES = 8
_MAX_NAME_WORDS = 6
_MAX_SCOPE_WORDS = 4
_MIN_SIMILARITY = 75

_LABEL_WITH_COORDINATES = re.compile(r"(.+) \((-?\d+\.\d+,-?\d+\.\d+)\)")
POSTCODE_PATTERN = re.compile(
    r"\b(?:(?:D|DE|A|CH)-)?(?:\d{5}-\d{3,4}|\d{4} ?(?-i:[A-Z]{2})\b(?=.*\w)|\d{2,4}-\d{3,4}|\d{3} \d{2}|\d{4,6}"
    r"|[A-Z]\d[A-Z] ?\d[A-Z]\d|[A-Z]{1,2}\d[A-Z\d]?(?: ?\d[A-Z]{2})?)\b",
    re.IGNORECASE,
)


def resolve_location(text: str) -> Location:
    """Resolve `text`: coordinates, or a town, postcode or address with optional region and country.

    Raise UsageError if nothing matches.
    """
    if len(text) > limits.MAX_QUERY_CHARACTERS:
        raise UsageError(f"the place is longer than the limit of {limits.MAX_QUERY_CHARACTERS} characters")
    text = " ".join(text.split())
    if point := parse_point(text):
        return reverse_geocode(point)
    if not make_name_key(text):
        raise UsageError("say where: a town, a postcode or LAT,LON")
    if (label := _LABEL_WITH_COORDINATES.fullmatch(text)) and (point := parse_point(label[2])):
        return replace(reverse_geocode(point), precision="town", label=text, town=label[1].split(",")[0])
    locations = find_locations(text)
    if not locations:
        raise UsageError(f"unknown place {text!r}; {_make_error_hint(text)}")
    return replace(locations[0], others=tuple(location.label for location in locations[1:]))


def find_locations(text: str) -> list[Location]:
    """Return the postcodes or towns that `text` may refer to, the most likely first."""
    return _resolve_by_postcode(text) or _resolve_by_name(text)


def _resolve_by_postcode(text: str) -> list[Location]:
    """Try the numbers in `text` from last to first: in "12345 Main St, Chicago 60601" the first is a house number."""
    for match in reversed(list(POSTCODE_PATTERN.finditer(text))):
        codes = index.select_postcodes(match[0])
        if not codes:
            continue
        following_text = text[match.end() :]
        remainder = f"{text[: match.start()]},{following_text}"
        if towns := _find_towns_in_text(remainder):
            codes = [code for code in codes if is_postcode_of_city(code, towns[0].name, towns)]
        else:
            words = _split_query_words(remainder)
            codes = [code for code in codes if _is_postcode_consistent(code, words, following_text)]
        country_groups = groupby(codes, lambda code: code.country)
        locations = [build_postcode_location(list(group), towns) for _, group in country_groups]
        if len(locations) > 1:
            locations.sort(key=_get_population, reverse=True)
        if locations:
            return locations
    return []


def _is_postcode_consistent(code: Postcode, words: list[str], following_text: str) -> bool:
    """Check `code` against the query's other `words`, which are a region, a country, a street or an unknown village."""
    scope_names = [suffix for suffix, _ in _iter_suffixes(words) if find_scopes(suffix)]
    if not scope_names:
        return not (words and following_text.strip(" ,.") and code.town)
    region = code.region
    if not region and (town := find_town_at(code.point)):
        region = town.region
    return is_country_or_region_name(scope_names[0], code.country, region)


def _get_population(location: Location) -> int:
    town = find_town_at(location.point)
    return town.population if town else 0


def _resolve_by_name(text: str) -> list[Location]:
    towns = _find_towns_in_text(text)
    if _is_region(text, towns):
        return []
    if codes := POSTCODE_PATTERN.findall(text):  # the format of an unlisted postcode still indicates the country
        towns.sort(key=lambda town: not matches_postcode_format(town.country, codes[-1].upper()))
    return [replace(town.to_location(), label=_make_unique_label(town)) for town in towns[: MAX_ALTERNATIVES + 1]]


def _is_region(text: str, towns: list[Town]) -> bool:
    """Prefer a region to small `towns` of its name: "Texas" is the state, but "Berlin" is the city."""
    return bool(find_scopes(text)) and all(town.population < 20_000 for town in towns)


def _make_unique_label(town: Town) -> str:
    """Return the label of `town`, with coordinates if the label alone resolves to another town."""
    matches = _find_towns_in_text(town.label)
    if matches and matches[0].point == town.point:
        return town.label
    return f"{town.label} ({town.lat:.4f},{town.lon:.4f})"


def _find_towns_in_text(text: str) -> list[Town]:
    """Return the towns that `text` refers to, ignoring numbers and a leading street."""
    fragments = re.split(r"\S*\d[^\s,]*", text)
    has_street = any(map(make_name_key, fragments[1:]))
    text_without_numbers = " ".join(fragments)
    words = _split_query_words(text_without_numbers)
    starts = range(len(words)) if has_street else _find_segment_starts(text_without_numbers)
    for start in starts:
        suffix = words[start:]
        if start and find_scopes(" ".join(suffix)) and not _is_city_state(suffix):
            break  # "Atlantis, Oregon" is not the town of Oregon
        if towns := _find_scoped_towns(suffix, is_exact=True) or _find_scoped_towns(suffix, is_exact=False):
            return towns
    return []


def _is_city_state(words: list[str]) -> bool:
    return any(town.population > 500_000 and len(words[0]) > 3 for town in find_towns_by_name(" ".join(words)))


def _find_segment_starts(text: str) -> list[int]:
    """Return the word index at which each comma-separated segment of `text` starts."""
    return [0, *(len(_split_query_words(text[: comma.start()])) for comma in re.finditer(",", text))]


def _find_scoped_towns(words: list[str], is_exact: bool, scope_names: Sequence[str] = ()) -> list[Town]:
    """Parse `words` as a town name with an optional region and country. The longest name wins: "Port Washington"."""
    if 0 < len(words) <= _MAX_NAME_WORDS:
        find_towns = find_towns_by_name if is_exact else find_towns_by_qualified_name
        towns = [
            town
            for town in find_towns(" ".join(words))
            if all(is_country_or_region_name(name, town.country, town.region) for name in scope_names)
        ]
        if towns:
            return towns
    if len(scope_names) < 2:
        for suffix, leading_words in _iter_suffixes(words):
            may_be_scope = leading_words and (find_scopes(suffix) or len(suffix) <= 3)
            if may_be_scope and (towns := _find_scoped_towns(leading_words, is_exact, [suffix, *scope_names])):
                return towns
    return []


def _iter_suffixes(words: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield each suffix of `words` that can name a scope, longest first, with the words before it."""
    for start in range(max(0, len(words) - _MAX_SCOPE_WORDS), len(words)):
        yield " ".join(words[start:]), words[:start]


def _split_query_words(text: str) -> list[str]:
    return [word for word in re.split(r"[\s,;]+", text) if make_name_key(word)]


def _make_error_hint(text: str) -> str:
    if any(region is None or get_region_label(country, region) for country, region in find_scopes(text)):
        return "name a town in it"
    name = re.sub(r"\S*\d\S*", "", text).strip(" ,").split(",")[0]
    if not make_name_key(name):
        return "name the town too, or add its country's postcodes with `mia postcodes add`"
    labels = list(dict.fromkeys(town.label for town in find_towns_by_name(name) or _find_similar_towns(name)))[:3]
    return f"did you mean {' or '.join(map(repr, labels))}?" if labels else "give a town, a postcode or LAT,LON"


def _find_similar_towns(name: str) -> list[Town]:
    """Return the towns with a name similar to `name`, ranked by similarity and by the magnitude of their population."""
    key = make_name_key(name)
    scored_towns = []
    for town in index.select_spelling_candidates(name):
        similarity = fuzz.ratio(key, make_name_key(town.name))
        if similarity >= _MIN_SIMILARITY:
            scored_towns.append((similarity + 2 * len(str(town.population)), town))
    return [town for _, town in sorted(scored_towns, reverse=True)]
