"""Builds the context of a place's record: the text that its topic is matched against."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property

from ..page.elements import HEADING_TAGS
from ..page.text import Span
from ..page.text_index import TextIndex
from .keywords import classify_text
from .mention import Mention
from .site_profile import SiteProfile

MAX_CONTEXT_CHARACTERS = 500

_MAX_ROW_LENGTH, _MAX_LINE_LENGTH = 300, 100
_SECTION_HEADING_TAGS = (*HEADING_TAGS, "caption")


class ContextBuilder:
    def __init__(self, site: SiteProfile, layout: TextIndex | None, mentions: Sequence[Mention]) -> None:
        self._site, self._layout, self._mentions = site, layout, mentions
        self._text = site.page.text

    def build_site_context(self) -> str:
        site = self._site
        return _join_parts(site.title[:150], site.heading[:100], site.description)

    def build_block_context(self, mention: Mention) -> str:
        """The mention's caption and the text before the address on its line."""
        lead = mention.get_text_before(self._text, _MAX_LINE_LENGTH).rpartition("\n")[2]
        return _join_parts(mention.name.text if mention.name else "", lead)

    def build_row_context(self, mention: Mention, is_titled: bool) -> str:
        """The row's text and headings. `is_titled` says that the page's title describes the list.

        The address is left out, because "Church Road" would match the topic of churches.
        """
        address, block = mention.address, mention.block
        start, end = block.start, min(block.end, address.end + _MAX_ROW_LENGTH)
        if block.element is None:
            start = mention.name.start if mention.name else address.start
            next_heading_index = bisect_left(self._headings, (address.end,))
            if next_heading_index < len(self._headings):
                end = min(end, self._headings[next_heading_index].start)
        row = f"{self._text[start : address.start][:_MAX_ROW_LENGTH]} {self._text[address.end : end]}"
        return _join_parts(self._get_section_heading(mention), self._list_title if is_titled else "", row)

    def _get_section_heading(self, mention: Mention) -> str:
        section_count = bisect_left(self._sections, (mention.address.start,))
        return self._text[slice(*self._sections[section_count - 1])][:_MAX_LINE_LENGTH] if section_count else ""

    @cached_property
    def _list_title(self) -> str:
        """The list's title, unless it enumerates several topics."""
        title = self._site.heading or re.split(r"\s[-–—|]\s", self._site.title)[0]
        return "" if re.search("[,&/+]", title) or "conjunction" in classify_text(title) else title[:_MAX_LINE_LENGTH]

    @cached_property
    def _headings(self) -> list[Span]:
        spans = map(self._layout.get_span, self._site.page.root.iter(*_SECTION_HEADING_TAGS)) if self._layout else ()
        return sorted(filter(None, spans))

    @cached_property
    def _sections(self) -> list[Span]:
        """The headings that are neither the page's title nor at the same path as a row's heading."""
        layout = self._layout
        if layout is None:
            return []
        rows = [mention.own_span for mention in self._mentions]
        paths = [layout.get_path(layout.get_block_at(span.start)) for span in self._headings]
        row_heading_paths = {
            path
            for span, path in zip(self._headings, paths, strict=True)
            if (row_count := bisect_right(rows, (span.start + 1,))) and span.start < rows[row_count - 1].end
        }
        return [
            span
            for span, path in zip(self._headings, paths, strict=True)
            if path not in row_heading_paths and self._text[slice(*span)] != self._site.heading
        ]


def _join_parts(*parts: str) -> str:
    return " ".join(" ".join(dict.fromkeys(parts)).split())[:MAX_CONTEXT_CHARACTERS]
