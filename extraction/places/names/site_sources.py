"""Collects the strings by which a page may name its site: title, meta tags, JSON-LD, logo, heading and copyright."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from ....knowledge.normalize import make_match_key
from ...page import Page
from ...page.parser import Element
from ...page.text import get_visible_text
from ...structured.json_ld import extract_json_ld_items
from ..keywords import classify_text, get_keywords
from .shapes import find_capitalised_phrases, is_label_phrase, is_name, starts_with_legal_form, strip_punctuation

MAX_FOOTER_LENGTH = 3000

_TITLE_SEPARATOR = re.compile(r"\s+[-–—:/\\>]+\s+|\s*(?:[|•·»›~｜：—－【】★]|::)+\s*|:\s")
_WEAK_SEPARATOR = re.compile(r",\s|(?<=\w{4})[.!]\s")
_QUALIFIER = re.compile(r"\sby\s.*|\s\([^()]*\)?$")
_COPYRIGHT_MARK = re.compile(
    r"(?i)(?:©|ⓒ|\(c\)|copyright\b)(?:©|ⓒ|\(c\)|copyright|by\b|present\b|[\s,.–|-]|(?:19|20)\d\d(?:[-–]\d\d\b)?)*"
)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_LOGO_WORD = re.compile(r"(?i)\b(?:logo(?:tipo|type|typ)?|логотип)\b(?: (?:de|di|of|von|van|da|do)\b)?|ロゴ|로고")
_LOGO_CLASS = re.compile(r"(?i)logo|brand|site-?(?:title|name)")
_HOME_LINK = re.compile(r"(?:https?://(?P<host>[^/]+)|\.{1,2})?/?(?:index\.\w+|#top|#home)?")
_NON_SITE_TYPE = re.compile(r"Event$|Posting$|Article$|Page$|List$|Object$|^(?:Product|Offer|Review|Recipe|Person)$")
_MAX_IMAGE_COUNT, _MAX_ELEMENT_COUNT, _MAX_LOGO_SIZE = 4, 40, 12
_MAX_NOTICE_LENGTH = 120


def split_title(title: str) -> list[str]:
    """The parts of `title` between separators, without a greeting such as "Welcome to"."""
    parts = _TITLE_SEPARATOR.split(" ".join(title[:300].split())) if title else ()
    return list(filter(None, (strip_punctuation(_compile_greeting_pattern().sub("", part)) for part in parts)))


def split_clauses(text: str) -> list[str]:
    """`text` without a trailing "by …" or parenthesis, or else its parts between commas and full stops, if any."""
    clauses, start = [], 0
    if qualifier := _QUALIFIER.search(text):
        return [strip_punctuation(text[: qualifier.start()])]
    for separator in _WEAK_SEPARATOR.finditer(text):
        if not starts_with_legal_form(text[separator.end() :]):
            clauses.append(text[start : separator.start()])
            start = separator.end()
    return list(map(strip_punctuation, [*clauses, text[start:]])) if clauses else []


def iter_json_ld_names(page: Page) -> Iterator[str]:
    """The names of the organisations, sites and publishers at the top level of the page's JSON-LD."""
    for item in extract_json_ld_items(page)[:10] if page.contains("ld+json") else ():
        if not any(map(_NON_SITE_TYPE.search, item.types)):
            yield from item.get_texts("name")[:1]
        yield from item.get_texts("publisher")[:1]


def iter_logo_alt_texts(page: Page, host_key: str) -> Iterator[str]:
    for image in islice(page.root.iter("img"), _MAX_IMAGE_COUNT):
        alt_text, parent = image.get("alt", "")[:150], image.getparent()
        is_logo = "logo" in f"{alt_text} {image.get('class')} {image.get('src', '')[-80:]}".lower()
        if alt_text and (is_logo or (parent is not None and _is_logo_element(parent, host_key))):
            yield from split_title(_LOGO_WORD.sub("", alt_text))[:2]
            return


def iter_logo_texts(page: Page, host_key: str) -> Iterator[str]:
    """The text of the first element that has a logo's class or links to the home page: its first line, and both."""
    for element in islice(page.root.iter("a", "div", "span"), _MAX_ELEMENT_COUNT):
        if not _is_logo_element(element, host_key) or list(islice(element.iter(), _MAX_LOGO_SIZE, _MAX_LOGO_SIZE + 1)):
            continue
        lines = get_visible_text(element).splitlines()
        if lines and is_name(lines[0]) and not is_label_phrase(lines[0]):
            yield from split_title(lines[0])[:1]
            if len(lines) == 2:
                yield " ".join(lines)
            return


def _is_logo_element(element: Element, host_key: str) -> bool:
    if _LOGO_CLASS.search(f"{element.get('class')} {element.get('id')}"):
        return True
    link = _HOME_LINK.fullmatch(element.get("href") or "#")
    return link is not None and (not link["host"] or (bool(host_key) and host_key in make_match_key(link["host"])))


def iter_copyright_holders(text: str) -> Iterator[str]:
    """The text after the last copyright mark or, failing that, before it."""
    footer_start = max(0, len(text) - max(MAX_FOOTER_LENGTH, len(text) // 4))
    offset = max(text.rfind(mark, footer_start) for mark in ("©", "ⓒ", "Copyright", "COPYRIGHT"))
    if offset < 0:
        return
    line_start = max(text.rfind("\n", 0, offset) + 1, offset - _MAX_NOTICE_LENGTH)
    line = text[line_start : offset + _MAX_NOTICE_LENGTH].partition("\n")[0]
    if not ("©" in line or "ⓒ" in line or _YEAR.search(line)):
        return
    before, *after = _COPYRIGHT_MARK.split(line)
    for notice in (*after, before):
        fragments = _compile_rights_pattern().split(_YEAR.sub("|", notice))
        parts = split_title(" | ".join(fragments))
        if parts and "software" not in classify_text(parts[0]):
            yield parts[0]
            yield from (parts[0][start:end] for start, end in find_capitalised_phrases(parts[0])[:1])
            return


def find_host_phrase(text: str, host_key: str) -> str | None:
    """The words of `text` that spell `host_key`: "Heron Cycles" in "Heron Cycles fixes bikes in Denver"."""
    tokens = text.split()
    for start, token in enumerate(tokens):
        if token[0].islower() or not host_key.startswith(make_match_key(token[0]) or " "):
            continue
        for end in range(start + 1, min(start + 6, len(tokens) + 1)):
            phrase = " ".join(tokens[start:end])
            if (key := make_match_key(phrase)) == host_key:
                return strip_punctuation(phrase)
            if not host_key.startswith(key):
                break
    return None


@cache
def _compile_greeting_pattern() -> re.Pattern[str]:
    return re.compile(rf"(?i)^(?:{'|'.join(map(re.escape, get_keywords('greeting')))}) (?!us$|uns$)")


@cache
def _compile_rights_pattern() -> re.Pattern[str]:
    phrases = sorted(set(get_keywords("rights")), key=len, reverse=True)
    return re.compile(f"(?i){'|'.join(map(re.escape, phrases))}")
