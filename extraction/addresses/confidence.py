"""The features by which the confidence model judges whether an address, its town and its country are right."""

import re
from bisect import bisect
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

from ...knowledge.compiler.patterns import KnowledgeBase
from .country import CountryChoice, find_town_name
from .evidence import matches_postcode_format
from .lexer import tokenize
from .parser import ParsedAddress

_CORROBORATING_FEATURES = frozenset(
    {
        "announced",
        "labelled",
        "near contact",
        "in list",
        "unit",
        "region",
        "district",
        "printed country",
        "score 4",
        "score 5",
    }
)
_SCORE_LIMITS = (1, 3, 6, 10, 15)
_CONTACT = re.compile(r"\d[\d ()./-]{7}\d|\w@\w")
_CONTACT_DISTANCE = 150


def describe_candidates(candidates: Sequence[ParsedAddress]) -> list[str]:
    """The features of a page's candidates as a whole. Beside full addresses, a partial one is mostly a mention."""
    if any(each.address.postcode for each in candidates):
        return ["postcodes on page"]
    return ["one street on page"] if len({each.address.street for each in candidates}) == 1 else []


def extract_confidence_features(
    parsed: ParsedAddress,
    choice: CountryChoice,
    text: str,
    announced_lines: Collection[str],
    page_features: Sequence[str],
    knowledge: KnowledgeBase,
) -> list[str]:
    address = parsed.address
    source = "no pattern" if not address.pattern else "sure pattern" if address.sure else "pattern"
    main_features = [
        source,
        "not tagged" if parsed.score is None else f"score {bisect(_SCORE_LIMITS, parsed.score)}",
        _describe_street(address.street),
        _describe_town(parsed, choice.country),
        _describe_postcode(address.postcode, choice.country, knowledge),
    ]
    pairs = (f"{first} & {second}" for first, second in combinations(main_features[2:], 2))
    context = [*page_features, *_describe_context(parsed, choice, text, announced_lines)]
    if not address.postcode:  # then the context decides
        context += [f"no postcode & {name}" for name in context]
    return ["any", *main_features, *pairs, *context]


def is_corroborated(features: Collection[str]) -> bool:
    """Whether more than a street and a town speaks for an address. "Catering 24, Hamburg" has the same form."""
    return (
        "no postcode" not in features
        or "no pattern" not in features
        or not _CORROBORATING_FEATURES.isdisjoint(features)
    )


def is_street_line(features: Collection[str]) -> bool:
    """Whether a line starts with a street and its number, and a street word or a known town confirms it."""
    is_confirmed = "typed street with number" in features or {"plain street with number", "known town"}.issubset(
        features
    )
    return is_confirmed and ("starts line" in features or "labelled" in features) and "long street" not in features


def _describe_street(street: str | None) -> str:
    if not street:
        return "no street"
    words = tokenize(street, 0, len(street)).words
    has_type = any("street" in word.classes or "street*" in word.classes for word in words)
    has_number = any(word.is_number for word in words)
    return f"{'typed' if has_type else 'plain'} street {'with' if has_number else 'without'} number"


def _describe_town(parsed: ParsedAddress, country: str | None) -> str:
    if not parsed.address.city:
        return "no town"
    toponym = find_town_name(parsed.address.city)
    if toponym is None:
        return "unknown town"
    return (
        "known town"
        if country is None or country in toponym.town_sizes or country in toponym.region_countries
        else "foreign town"
    )


def _describe_postcode(postcode: str | None, country: str | None, knowledge: KnowledgeBase) -> str:
    if not postcode:
        return "no postcode"
    return "valid postcode" if country and matches_postcode_format(postcode, country, knowledge) else "other postcode"


def _describe_context(
    parsed: ParsedAddress, choice: CountryChoice, text: str, announced_lines: Collection[str]
) -> Iterator[str]:
    address = parsed.address
    line_start = text.rfind("\n", 0, address.start) + 1
    leading_text = text[max(line_start, address.start - 60) : address.start]
    line_end = text.find("\n", address.start)
    label = text[max(0, address.start - 25) : address.start]
    street_words = (address.street or "").split()
    signs = {
        "region": address.region,
        "unit": address.unit,
        "printed country": parsed.printed_country,
        "district": parsed.districts,
        "inherited": parsed.is_inherited,
        "in list": parsed.row_count > 2,
        "list without numbers": parsed.row_count > 2 and not parsed.is_list_numbered,
        "unparsed row": parsed.score == 0,
        "doubtful country": choice.probability < 0.9 or choice.country is None,
        "starts line": not leading_text,
        "ends line": text[address.end : address.end + 1] in ("\n", ""),
        "in sentence": sum(map(str.islower, leading_text.split())) > 2,
        "announced": text[line_start : line_end if line_end >= 0 else None] in announced_lines,
        "labelled": any("address_label" in word.classes for word in tokenize(label, 0, len(label)).words),
        "near contact": _CONTACT.search(text, address.end, address.end + _CONTACT_DISTANCE)
        or _CONTACT.search(text, max(0, address.start - _CONTACT_DISTANCE), address.start),
        "long street": len(street_words) > 7,
        "lower-case street": 2 * sum(map(str.islower, street_words)) > len(street_words),
        "street over lines": "\n" in text[slice(*parsed.street_span)],
        "many lines": text.count("\n", address.start, address.end) > 3,
    }
    return (name for name, is_present in signs.items() if is_present)
