"""Finds opening hours with the page model: struck-out text is ignored, and tables are read on their grid."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from ...knowledge.resources import load_lexicon
from ..page import Page
from .finder import HoursSpan, find_hours
from .grids import linearize_table

_MAX_COUNTRY_LANGUAGES = 3
_LANGUAGE_ALIASES = {"no": "nb", "nn": "nb", "bs": "hr"}
_DAY_HEADER_LINES = re.compile(r"(?:[^\d\n]{1,16}\n){3}")
_HEADER_LENGTH = 80


def get_language_hints(page: Page, country: str | None) -> tuple[str, ...]:
    """Return the language that `page` declares, and the main languages of `country`."""
    return _list_languages(page.root.get("lang", "")[:20], country)


@lru_cache(maxsize=256)
def _list_languages(language_tag: str, country: str | None) -> tuple[str, ...]:
    declared = re.split("[-_]", language_tag.strip().lower())[0]
    spoken = load_lexicon("country_languages").get((country or "").lower(), "").split()[:_MAX_COUNTRY_LANGUAGES]
    return tuple(dict.fromkeys(_LANGUAGE_ALIASES.get(code, code) for code in (declared, *spoken) if code))


def find_page_hours(page: Page, start: int, end: int, language_hints: Sequence[str]) -> list[HoursSpan]:
    """Return the statements of hours in `page.text[start:end]`, in order."""
    text = page.text
    spans = find_hours(text, start, end, language_hints)
    if struck_ranges := [node for span in spans for node in _find_struck_ranges(page, span)]:
        for node_start, node_end in struck_ranges:
            text = f"{text[:node_start]}{' ' * (node_end - node_start)}{text[node_end:]}"
        return find_hours(text, start, end, language_hints)
    return [_read_table(page, span, language_hints) if _may_be_table(text, span) else span for span in spans]


def _find_struck_ranges(page: Page, span: HoursSpan) -> list[tuple[int, int]]:
    if not page.get_derived(has_struck_out_markup):
        return []
    index = page.text_index
    return [node for node, _ in index.iter_nodes(span.start, span.end) if index.is_struck_out(node.start)]


def has_struck_out_markup(page: Page) -> bool:
    return next(page.root.iter("del", "s", "strike"), None) is not None or page.contains("line-through")


def _may_be_table(text: str, span: HoursSpan) -> bool:
    """Text order reads a plain table correctly. It loses spanning and empty cells, and the headers of columns."""
    if text.count("\n", span.start, span.end) < 3:
        return False
    return (
        not span.understood
        or _DAY_HEADER_LINES.match(text, span.start) is not None
        or span.subject != "place"
        or (
            "," in span.value
            and _DAY_HEADER_LINES.search(text, max(0, span.start - _HEADER_LENGTH), span.start) is not None
        )
    )


def _read_table(page: Page, span: HoursSpan, language_hints: Sequence[str]) -> HoursSpan:
    table = linearize_table(page.text_index, span.start, language_hints)
    if table is None:
        return span
    lines = "\n".join([table.text, page.text[table.span.end : span.end].strip()])
    match find_hours(f"Opening hours\n{lines}", language_hints=language_hints):
        case [parsed] if parsed.understood and (not span.is_conditional or span.understood):
            subject = "place" if table.span.start < span.start else span.subject  # a column's header is no label
            return replace(parsed, start=span.start, end=span.end, subject=subject, has_heading=span.has_heading)
    return span
