"""Sorts the names that follow a street into town and country, which takes lists too long for a pattern."""

import re
from itertools import pairwise, takewhile

from ...knowledge.compiler.patterns import KnowledgeBase
from ...knowledge.towns import find_countries_with_town
from ..patterns.match import PatternMatch, Span
from .towns import find_town_suffix, follows_capitalised_word, match_town_forward

MAX_LINES_OF_NAMES = 3

_MORE_WORDS = re.compile(r" [a-zà]{1,5}(?: [\w'’-]{1,30}){1,3}")
_WORD = re.compile(r"\S+")
_NAME_SLOTS = ("city", "region")
_TERMINAL_SLOTS = ("region", "postcode", "country")


def split_country(match: PatternMatch, knowledge: KnowledgeBase) -> PatternMatch:
    """A country's name that was read as the end of a town, or in brackets after it: "Baar Switzerland"."""
    if "country" in match.spans or _has_state_and_postcode(match):
        return match
    for slot in _NAME_SLOTS:
        spans = match.spans.get(slot, [])
        for at, (start, end) in enumerate(spans):
            for cut in _find_country_offsets(match, slot, at):
                if knowledge.get_word_value("country_name", match.text[cut:end]):
                    kept = [*spans[:at], *([(start, cut - 1)] if cut > start else [])]
                    return _replace_spans(match, {slot: kept, "country": [(cut, end)]})
    return match


def _has_state_and_postcode(match: PatternMatch) -> bool:
    """Then a country's name before them is part of the town's: "East China, MI 48054"."""
    city, region, postcode = (match.spans.get(slot) for slot in ("city", "region", "postcode"))
    return bool(city and region and postcode and len(city) == 1 and city[0] < region[0] < postcode[0])


def _find_country_offsets(match: PatternMatch, slot: str, at: int) -> list[int]:
    """The first name is the town even if a country is called so, and a state such as Georgia stays a state."""
    start, end = match.spans[slot][at]
    if slot == "region":
        return [start] if match.text[start - 1] == "(" and end - start > 2 else []
    whole = [start] if at else []
    if " " not in match.text[start:end] or find_countries_with_town(match.text[start:end]):
        return whole
    return whole + [cut + 1 for cut in range(start, end) if match.text[cut] == " "]


def join_bracketed_town(match: PatternMatch) -> PatternMatch:
    """What was read as a region in brackets may be part of the town's name: "Frankfurt (Oder)"."""
    town, region = match.spans.get("city"), match.spans.get("region")
    if not (town and region and match.text[town[0][1] : region[0][0]] == " ("):
        return match
    whole = town[0][0], region[0][1] + 1
    return (
        _replace_spans(match, {"city": [whole], "region": []})
        if find_countries_with_town(match.text[slice(*whole)])
        else match
    )


def extend_town(match: PatternMatch) -> PatternMatch:
    """A known town's name may go on with small words that join no others: "Weil der Stadt"."""
    town = match.spans.get("city", [(0, 0)])[-1]
    more = _MORE_WORDS.match(match.text, match.end) if town[1] == match.end else None
    ends = [word.end() for word in _WORD.finditer(match.text, *more.span())][1:] if more else []
    end = next((end for end in reversed(ends) if find_countries_with_town(match.text[town[0] : end])), None)
    return (
        _replace_spans(match, {"city": [*match.spans["city"][:-1], (town[0], end)]})._replace(end=end) if end else match
    )


def split_street_from_town(match: PatternMatch) -> PatternMatch:
    """Where only a space parts a plain street from its town, the town is the known one: "500 Van Dyke Detroit"."""
    street, town = match.spans.get("street"), match.spans.get("city")
    if not (street and town and match.text[street[0][1] : town[0][0]] == " "):
        return match
    start = find_town_suffix(match.text, town[0]).start
    return _replace_spans(match, {"street": [(street[0][0], start - 1)], "city": [(start, town[0][1])]})


def truncate_after_town(match: PatternMatch, knowledge: KnowledgeBase) -> PatternMatch:
    """Keeps one of the names as the town, and ends the match with the last part that belongs to the address."""
    names = match.spans.get("city", [])
    if not names:
        return match
    closer = min((match.spans[slot][0][0] for slot in _TERMINAL_SLOTS if slot in match.spans), default=0)
    leading = [name for name in names if name[0] < closer]
    if not leading or match.text.count("\n", leading[0][0], closer) > MAX_LINES_OF_NAMES:
        leading = _select_same_line_names(match.text, names)
    town = _select_town(match, leading, knowledge)
    limit = names[len(leading)][0] if len(names) > len(leading) else match.end
    kept = {slot: [span for span in spans if span[0] < limit][:1] for slot, spans in match.spans.items()}
    narrowed = _replace_spans(match, kept | {"city": [town], "unit": match.spans.get("unit", [])})
    return narrowed._replace(end=max(spans[-1][1] for spans in narrowed.spans.values()))


def _select_same_line_names(text: str, names: list[Span]) -> list[Span]:
    """The first name, and those that commas add to it."""
    if follows_capitalised_word(text, names[0][0]):
        return names[:1]
    commas = takewhile(lambda pair: text[pair[0][1] : pair[1][0]] == ", ", pairwise(names))
    return [names[0], *(name for _, name in commas)]


def _select_town(match: PatternMatch, names: list[Span], knowledge: KnowledgeBase) -> Span:
    """Before a region, the last name. Otherwise the first that is known in the printed country.

    Of unknown names the last but one is taken, since a district tends to come before the town and a province after it.
    """
    if "region" in match.spans and match.spans["region"][0] > names[-1]:
        return next((name for name in reversed(names) if match_town_forward(match.text, name).countries), names[-1])
    country = knowledge.get_word_value("country_name", match.get_value("country") or "")
    unknown = names[-2:][0]
    known = ((name, match_town_forward(match.text, name).countries) for name in names)
    return next((name for name, countries in known if country in countries or (countries and not country)), unknown)


def _replace_spans(match: PatternMatch, changes: dict[str, list[Span]]) -> PatternMatch:
    return match._replace(spans={slot: spans for slot, spans in (match.spans | changes).items() if spans})
