"""The features by which the tagger labels each token.

A token's features come in groups. A group is a hashable tuple that recurs often, so that the tagger can cache the sum
of its weights; `expand_group` gives the names of the features in it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from ...knowledge.compiler.patterns import KnowledgeBase
from ...knowledge.towns import Toponym, find_toponym, is_toponym_prefix
from .evidence import matches_postcode_format
from .lexer import SEGMENT_GAPS, Tokens, Word
from .vocabulary import find_phrase_senses, is_phrase_prefix

type FeatureGroup = tuple[Any, ...]

_MAX_NAME_TOKENS = 6
_MAX_TOWN_COUNTRIES = 3
_NAME_GAPS = frozenset({" ", "~", "~-", "."})
_SEGMENT_CLASSES = frozenset(
    {"street", "unit", "building", "district", "landmark", "po_box", "address_label", "phone", "fax", "link"}
    | {"legal_form", "establishment", "postcode_label", "house_number", "city_label", "rights", "hours_label", "branch"}
)
_CONTACT_SHAPES = frozenset({"phone", "email", "url", "time"})
_LETTER_SHAPES = frozenset({"a", "aa", "A", "AA", "AAA", "Aa", "x"})
_LONG_NUMBER = re.compile(r"9{5}|9{2,}-9{3}")


class TaggerContext(NamedTuple):
    """What is known about the text beyond its words."""

    countries: Sequence[str]
    """The page's likely countries, as lower-case ISO codes."""
    marks: Mapping[int, str]
    """By a token's start offset, what the knowledge base's patterns or the markup say about it."""


def extract_feature_groups(
    text: str, tokens: Tokens, context: TaggerContext, knowledge: KnowledgeBase
) -> list[list[FeatureGroup]]:
    """The feature groups of each token."""
    words, gaps, token_count = tokens.words, tokens.gaps, len(tokens.words)
    tags = _tag_phrases(tokens)
    town_countries = _tag_toponyms(tokens, context.countries, tags)
    _tag_postcodes(text, tokens, context.countries[:2], town_countries, tags, knowledge)
    types = ["^", "^", *map(_get_token_type, words, tags, strict=True), "$", "$"]
    descriptions = [
        ("^", ()),
        *((word.shape, word_tags) for word, word_tags in zip(words, tags, strict=True)),
        ("$", ()),
    ]
    bounds = [*(index for index in range(token_count) if not index or gaps[index] in SEGMENT_GAPS), token_count]
    summaries = [(), (), *(_summarize_segment(tokens, tags, *bound) for bound in pairwise(bounds)), (), ()]
    groups = []
    for segment_index, (first, end) in enumerate(pairwise(bounds), 2):
        before_2, before, summary, after, after_2 = summaries[segment_index - 2 : segment_index + 3]
        for index in range(first, end):
            position = ("first" if index == first else "") + ("last" if index == end - 1 else "")
            left_2, left, own, right, right_2 = types[index : index + 5]
            left_gap, right_gap = gaps[index], gaps[index + 1]
            kind = "9" if words[index].is_number else "w"
            groups.append([
                ("word", words[index].key if kind == "w" else "", left_gap),
                ("own", descriptions[index + 1], left_gap, right_gap),
                ("left", descriptions[index], left_gap, kind),
                ("right", descriptions[index + 2], right_gap, kind),
                ("pair-", left, left_gap, own),
                ("pair+", own, right_gap, right),
                ("skip", left_2, right_2, left, right, kind),
                ("segment", summary, position + kind, own),
                ("before", before, gaps[first], position + kind, summary[:1]),
                ("after", after, gaps[end], position + kind, summary[:1]),
                ("far", before_2[:1], after_2[:1], before[:1], after[:1], summary[:1]),
                ("mark", context.marks.get(tokens.starts[index], ""), left_gap in SEGMENT_GAPS, own),
            ])  # fmt: skip
    return groups


def expand_group(group: FeatureGroup) -> Iterator[str]:  # noqa: C901
    """The names of the features in `group`."""
    match group:
        case "word", key, gap:
            yield f"gap={gap!r}"
            yield from (f"word={key}", f"suffix={key[-3:]}", f"length={min(len(key), 9)}")
        case "own", (shape, tags), left_gap, right_gap:
            for name in (shape, *tags):
                yield from (f"own={name}", f"own={name}<{left_gap!r}", f"own={name}>{right_gap!r}")
            yield from (f"own={tag}&{shape}" for tag in tags)
        case ("left" | "right") as side, (shape, tags), gap, kind:
            yield from (f"{side}={name} {gap!r}{kind}" for name in (shape, *tags))
        case "skip", left_2, right_2, left, right, kind:
            yield from (
                f"-2={left_2}",
                f"+2={right_2}",
                f"-2-1={left_2} {left} {kind}",
                f"+1+2={right} {right_2} {kind}",
            )
        case "segment", summary, position, own:
            yield from (f"segment={name} {position}" for name in summary)
            yield f"segment={summary[0]} {own}"
        case ("before" | "after") as side, summary, gap, position, (own_type,):
            yield from (f"{side}={name} {own_type}" for name in summary)
            yield f"{side}={summary[:1]} {gap!r} {own_type}"
            yield f"{side}={summary[:1]} {gap!r} {position}"
        case "far", before_2, after_2, before, after, own_type:
            yield from (f"far-={before_2}{before}{own_type}", f"far+={own_type}{after}{after_2}")
            yield f"around={before}{own_type}{after}"
        case "mark", marks, starts_segment, own:
            for mark in marks.split() or [""]:
                yield from (f"mark={mark}", f"mark={mark} {starts_segment}", f"mark={mark} {own}")
        case _:
            yield repr(group)


def _tag_phrases(tokens: Tokens) -> list[tuple[str, ...]]:
    """Each token's word classes, with those of the listed phrases that it is part of."""
    tags = [word.classes for word in tokens.words]
    for first, word in enumerate(tokens.words):
        key, last = word.key, first
        while is_phrase_prefix(key) and last + 1 < len(tags) and tokens.gaps[last + 1] != "\n":
            last += 1
            key = f"{key} {tokens.words[last].key}"
            if senses := find_phrase_senses(key):
                tags[first : last + 1] = [tuple(sorted({sense.word_class for sense in senses}))] * (last + 1 - first)
    return tags


def _tag_toponyms(tokens: Tokens, countries: Sequence[str], tags: list[tuple[str, ...]]) -> list[str]:
    """Add the longest known name at each token to `tags`. Return the countries of the towns that end a segment."""
    town_countries: list[str] = []
    covered_end = 0
    for first, word in enumerate(tokens.words):
        if word.is_number or not word.key:
            continue
        toponym, end = match_toponym(tokens, first)
        if toponym is None or end <= covered_end:
            continue
        covered_end = end
        ends_segment = tokens.gaps[end] in SEGMENT_GAPS or tokens.words[end].is_number
        names = _describe_toponym(toponym, countries)
        extent = ("whole" if tokens.gaps[first] in SEGMENT_GAPS else "tail") if ends_segment else "inner"
        for index in range(first, end):
            part = "I" if index > first else "B"
            tags[index] += (*(f"{name}:{part}" for name in names), f"{names[0]}:{extent}")
        if ends_segment and word.shape not in ("a", "aa"):
            town_countries += [*toponym.town_sizes][:_MAX_TOWN_COUNTRIES]
    return town_countries


def match_toponym(tokens: Tokens, first: int) -> tuple[Toponym | None, int]:
    """The longest known name that starts at token `first`, and the index of the token after it."""
    key, last = tokens.words[first].key, first
    longest = find_toponym(key), first + 1
    while tokens.gaps[last + 1] in _NAME_GAPS and last + 1 - first < _MAX_NAME_TOKENS:
        is_joined = tokens.gaps[last + 1] == "~"
        if not is_joined and not is_toponym_prefix(key):
            break
        last += 1
        key += tokens.words[last].key if is_joined else f" {tokens.words[last].key}"
        if toponym := find_toponym(key):
            longest = toponym, last + 1
    return longest


def _describe_toponym(toponym: Toponym, countries: Sequence[str]) -> list[str]:
    """`@` marks a name in one of `countries`, and `?` any name where no country is known."""
    names = []
    if toponym.country:
        names.append("country")
    scope = "" if countries else "?"
    if size := max((toponym.town_sizes.get(country, 0) for country in countries), default=0):
        names += ["town@", f"town@{max(size, 4)}"]
    elif toponym.town_sizes:
        names += [f"town{scope}", f"town{scope}{max(*toponym.town_sizes.values(), 4)}"]
    if toponym.region_countries:
        is_local = any(country in countries for country in toponym.region_countries)
        names.insert(len(names) if size or not is_local else 0, "region@" if is_local else f"region{scope}")
    return names


def _tag_postcodes(
    text: str,
    tokens: Tokens,
    page_countries: Sequence[str],
    town_countries: Sequence[str],
    tags: list[tuple[str, ...]],
    knowledge: KnowledgeBase,
) -> None:
    """Mark one or two tokens that have the postcode format of the page's country or of a town in the text."""
    other_countries = tuple(dict.fromkeys(town_countries))[:8]
    countries = tuple(page_countries)
    for first, word in enumerate(tokens.words):
        if not word.is_number or "code:I" in tags[first]:
            continue
        for last in (first + 1, first) if tokens.gaps[first + 1] in (" ", "~-") else (first,):
            if tokens.ends[last] - tokens.starts[last] > 4 and last > first:
                continue
            if name := _classify_postcode(
                text[tokens.starts[first] : tokens.ends[last]], countries, other_countries, knowledge
            ):
                tags[first] += (name,)
                if last > first:
                    tags[last] += ("code:I",)
                break


@lru_cache(maxsize=4096)
def _classify_postcode(
    text: str, page_countries: tuple[str, ...], other_countries: tuple[str, ...], knowledge: KnowledgeBase
) -> str | None:
    if len(text) < 3:
        return None
    if any(matches_postcode_format(text, country, knowledge) for country in page_countries):
        return "code@"
    return "code" if any(matches_postcode_format(text, country, knowledge) for country in other_countries) else None


@lru_cache(maxsize=20_000)
def _get_token_type(word: Word, tags: tuple[str, ...]) -> str:
    """One coarse symbol for a token, from which the features over several tokens are made."""
    if word.shape in _CONTACT_SHAPES:
        return word.shape
    if word.is_number:
        if "code@" in tags or "code" in tags or "code:I" in tags:
            return "code"
        return "year" if word.shape == "year" else "long" if _LONG_NUMBER.search(word.shape) else "9"
    case = "a" if word.shape in ("a", "aa") else "A"
    if word.shape in ("A", "AA") and any(tag.startswith("region") for tag in tags):
        return "XX"
    for word_class in ("street", "street*", "house_number", "unit", "district", "address_label", "phone"):
        if word_class in tags:
            return f"{word_class}{case}"
    toponym = next((tag.partition(":")[0] for tag in tags if tag.endswith(("whole", "tail"))), None)
    return f"{toponym}{case}" if toponym else "1" + case if len(word.key) == 1 else case


def _summarize_segment(tokens: Tokens, tags: Sequence[tuple[str, ...]], first: int, end: int) -> tuple[str, ...]:
    """The segment's type, then what it contains."""
    names, lower_count = set[str](), 0
    for word, word_tags in zip(tokens.words[first:end], tags[first:end], strict=True):
        names.update(_get_segment_features(word.shape, word.is_number, word_tags))
        lower_count += word.shape == "a"
    if lower_count > 2:
        names.add("prose")
    if tokens.words[first].is_number:
        names.add("number first")
    if tokens.words[end - 1].is_number:
        names.add("number last")
    return _order_summary(frozenset(names), min((end - first).bit_length(), 4))


@lru_cache(maxsize=20_000)
def _get_segment_features(shape: str, is_number: bool, tags: tuple[str, ...]) -> tuple[str, ...]:
    names = [tag.rstrip("*") for tag in tags if tag.rstrip("*") in _SEGMENT_CLASSES or tag.endswith(("whole", "tail"))]
    if is_number:
        is_code = any(tag.startswith("code") for tag in tags)
        names.append(
            "code" if is_code else "year" if shape == "year" else "long" if _LONG_NUMBER.search(shape) else "number"
        )
    else:
        names.append("word" if shape in _LETTER_SHAPES else shape)
    return tuple(names)


@lru_cache(maxsize=20_000)
def _order_summary(names: frozenset[str], length_class: int) -> tuple[str, ...]:
    toponym = next((name.partition(":")[0] for name in sorted(names) if name.endswith(("whole", "tail"))), "")
    if not names.isdisjoint(_CONTACT_SHAPES) or "prose" in names:
        segment_type = "prose" if "prose" in names else "contact"
        segment_type += "+street" if {"street", "number"} <= names else ""
    elif "code" in names:
        segment_type = "code" + (
            "+street" if "street" in names else "+town" if toponym else "+word" if "word" in names else ""
        )
    elif "street" in names:
        segment_type = "street+number" if "number" in names or "year" in names else "street"
    elif "number" in names:
        segment_type = "unit+number" if "unit" in names else "word+number" if "word" in names else "number"
    else:
        label = next((name for name in ("address_label", "phone", "district", "long") if name in names), "word")
        segment_type = toponym or label
    return (f"<{segment_type}>", f"length{length_class}", *sorted(names))
