"""Ranks the candidates for a site's name by the sources that agree on them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import urlsplit

from ....knowledge.normalize import make_match_key, split_match_words
from ....knowledge.towns import find_countries_with_town, find_toponym, make_town_key
from ...linear_model import Weights
from ..keywords import classify_word
from ..page_metadata import PageMetadata
from .model import compute_probabilities, encode_thresholds, select_features
from .shapes import extract_shape_features, is_label_phrase, is_latin, is_name
from .site_sources import (
    find_host_phrase,
    iter_copyright_holders,
    iter_json_ld_names,
    iter_logo_alt_texts,
    iter_logo_texts,
    split_clauses,
    split_title,
)

NO_SITE_NAME_FEATURES = ["none"]

_SITE_NAME_META_TAGS = ("og:site_name", "application-name", "apple-mobile-web-app-title")
_DOMAIN_NAME = re.compile(r"(?:www\.)?([\w-]{3,})(?:\.[a-z]{2,4}){1,2}")
_SOURCES_WITH_CLAUSES = ("title", "heading", "copyright")
_MAX_MENU_LINK_COUNT, _MAX_OCCURRENCE_COUNT = 25, 20
_FOOTER_LENGTH, _UNTITLED_SEARCH_LENGTH = 600, 5000


class SiteNameCandidate(NamedTuple):
    text: str
    features: list[str]


def select_site_name(metadata: PageMetadata, weights: Weights) -> str | None:
    """The most probable candidate, unless it and its variants together are less probable than no name."""
    for part in metadata.title_parts:  # two sources agree exactly, so the others need not be read
        is_declared = part == metadata.meta.get("og:site_name") and "." not in part
        is_host = " " in part and make_match_key(part) == metadata.host_key
        if (is_declared or is_host) and part.count(" ") < 5 and is_name(part):
            return part
    candidates = find_site_name_candidates(metadata)
    if not candidates:
        return None
    options = [NO_SITE_NAME_FEATURES, *(candidate.features for candidate in candidates)]
    no_name_probability, *probabilities = compute_probabilities(options, weights)
    best = candidates[probabilities.index(max(probabilities))].text
    support = sum(
        probability
        for candidate, probability in zip(candidates, probabilities, strict=True)
        if is_name_variant(make_match_key(candidate.text), make_match_key(best))
    )
    return best if max(support, *probabilities) > no_name_probability else None


def find_site_name_candidates(metadata: PageMetadata) -> list[SiteNameCandidate]:
    spellings: dict[str, str] = {}
    sources_by_key: dict[str, set[str]] = defaultdict(set)
    for source, text in _iter_sourced_texts(metadata):
        clauses = split_clauses(text) if source in _SOURCES_WITH_CLAUSES else []
        if domain_name := _DOMAIN_NAME.fullmatch(text):
            clauses = [domain_name[1]]
        for index, clause in enumerate([text, *clauses]):
            if is_name(clause):
                key = make_match_key(clause)
                if key not in spellings or (spellings[key].isupper() and " " in clause):
                    spellings[key] = clause
                sources_by_key[key].add(f"{source} clause" if index else source)
    links = islice(metadata.page.root.iter("a"), _MAX_MENU_LINK_COUNT)
    menu_items = {link.text.strip() for link in links if link.text}
    return [
        SiteNameCandidate(
            text,
            [
                *extract_shape_features(text),
                *_extract_source_features(key, sources_by_key),
                *_extract_title_features(text, metadata, sources_by_key),
                *_extract_page_features(text, metadata, text in menu_items and "logo" not in sources_by_key[key]),
            ],
        )
        for key, text in spellings.items()
    ]


def is_name_variant(one_key: str, other_key: str) -> bool:
    """Whether one match key contains the other, and starts with it or is not much longer."""
    short, long = sorted((one_key, other_key), key=len)
    return len(short) > 2 and short in long and (len(short) * 2.5 >= len(long) or long.startswith(short))


def matches_host(name: str, host_key: str) -> bool:
    """Whether `host_key` spells `name`, its initials, or most of its words."""
    words = split_match_words(name)
    if len(host_key) < 3 or not words:
        return False
    if words[0][0] != host_key[0] and not any(word[:3] in host_key for word in words):
        return False
    key, initials = "".join(words), "".join(word[0] for word in words if "joiner" not in classify_word(word))
    shared_words = {word for word in words if len(word) > 2 and word in host_key}
    if len(shared_words) == 1 and all(map(classify_word, shared_words)):  # a trade alone does not identify a firm
        shared_words.clear()
    shared_length = sum(map(len, shared_words))
    return (
        (len(initials) > 2 and host_key.startswith(initials))
        or is_name_variant(key, host_key)
        or 2 * shared_length > max(len(host_key), 0.6 * len(key))
    )


def _iter_sourced_texts(metadata: PageMetadata) -> Iterator[tuple[str, str]]:
    page, meta = metadata.page, metadata.meta
    texts_by_source = {
        "declared": [part for tag in _SITE_NAME_META_TAGS for part in split_title(meta.get(tag, ""))[:2]],
        "title": metadata.title_parts,
        "json-ld": [part for name in iter_json_ld_names(page) for part in split_title(name)[:2]],
        "copyright": iter_copyright_holders(page.text),
        "logo": iter_logo_texts(page, metadata.host_key),
        "logo alt": iter_logo_alt_texts(page, metadata.host_key),
        "heading": split_title(metadata.heading)[:2],
    }
    for source, texts in texts_by_source.items():
        for text in texts:
            yield source, text
    if len(metadata.host_key) > 3:
        window = _FOOTER_LENGTH if metadata.title else _UNTITLED_SEARCH_LENGTH
        text = f"{metadata.title} {page.text[:window]} {page.text[-window:]}"
        if phrase := find_host_phrase(text, metadata.host_key):
            yield "host phrase", phrase


def _extract_source_features(key: str, sources_by_key: dict[str, set[str]]) -> list[str]:
    sources = sources_by_key[key]
    features = {f"is {source}" for source in sources}
    agreeing_sources = {source.removesuffix(" clause") for source in sources}
    exact_source_count = len(agreeing_sources & sources)
    for other_key, other_sources in sources_by_key.items():
        if other_key != key and is_name_variant(key, other_key):
            new_sources = {source.removesuffix(" clause") for source in other_sources} - sources
            agreeing_sources |= new_sources
            features.update(f"{'within' if key in other_key else 'contains'} {source}" for source in new_sources)
    return [
        *features,
        *encode_thresholds("exact sources", exact_source_count, (2, 3)),
        *encode_thresholds("agreeing sources", len(agreeing_sources - {"heading"}), (2, 3, 4)),
    ]


def _extract_title_features(name: str, metadata: PageMetadata, sources_by_key: dict[str, set[str]]) -> Iterator[str]:
    key, part_keys = make_match_key(name), list(map(make_match_key, metadata.title_parts))
    if key not in part_keys:
        if key in make_match_key(metadata.title):
            yield "substring of title"
        return
    if len(part_keys) == 1:
        position = "only"
    else:
        position = {0: "first", len(part_keys) - 1: "last"}.get(part_keys.index(key), "middle")
    yield f"{position} title part"
    yield f"{position} title part, occurrences={min(metadata.page.text.count(name), 2)}"
    if "heading" in sources_by_key[key]:
        yield f"{position} title part is heading"
    elif make_match_key(metadata.heading) in part_keys:
        yield f"{position} title part, other is heading"
    if len(part_keys) > 1 and sum(part_key in sources_by_key for part_key in part_keys) == 1:
        yield "other title parts are labels"


def _follows_number(word: str, text: str) -> bool:
    """Whether `word` is printed like the town after a postcode."""
    return any(part[-2:].isdigit() for part in text.split(f" {word}", _MAX_OCCURRENCE_COUNT)[:-1])


def _extract_page_features(name: str, metadata: PageMetadata, is_menu_item: bool) -> list[str]:
    page, key, tokens = metadata.page, make_match_key(name), name.split()
    conditions = {
        "equals host": key == metadata.host_key,
        "matches host": matches_host(name, metadata.host_key),
        "differs from host": metadata.host_key and is_latin(name) and not matches_host(name, metadata.host_key),
        "Latin on other script": is_latin(name) and not is_latin(metadata.title),
        "in path": page.host and page.url and key in make_match_key(urlsplit(page.url).path),
        "menu item": is_menu_item,
        "label phrase": is_label_phrase(name),
        "in description": key in make_match_key(metadata.description[:200]),
        "in footer": name in page.text[-_FOOTER_LENGTH:],
        "starts text": name.casefold() in page.text[:120].casefold(),
        "is toponym": find_toponym(make_town_key(name)),
        "is town": find_countries_with_town(name),
        f"last word follows number, single={len(tokens) == 1}": _follows_number(tokens[-1], page.text),
        "ends in town": len(tokens) > 1 and find_countries_with_town(tokens[-1]),
    }
    return [*select_features(conditions), *encode_thresholds("occurrences", page.text.count(name), (1, 2, 3, 5))]
