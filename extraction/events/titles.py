"""What an event is called: by its own entry if that names it, and else by its list or page."""

import re

from ...knowledge.compiler.patterns import KnowledgeBase
from ..kinds.entries import Entry
from ..kinds.outline import KindOutline
from ..page.text import Span
from ..places.site_profile import SiteProfile

_MAX_HEADING_DISTANCE = 200  # characters
_MAX_CAPTION_LENGTH = 40
_SITE_NAME = re.compile(r" [|–—·>»-] .*")
_REPEATED_TITLE = re.compile(r"(.+) [–—-] \1")
_FRAGMENT = re.compile(r"[a-z]+(?: .*)?")


class TitleResolver:
    def __init__(self, outline: KindOutline, knowledge: KnowledgeBase, site: SiteProfile) -> None:
        self._outline, self._class, self._site = outline, knowledge.get_token_class, site
        self._sections: dict[Span, str | None] = {}

    def clean_title(self, printed: str | None, entry: Entry) -> str | None:
        """None for what a date left over of its sentence, such as "changed from"."""
        title = " ".join((printed or "").split())
        is_on_date_line = title in self._outline.get_text(self._outline.get_line(entry.anchor))
        if _FRAGMENT.fullmatch(title) and is_on_date_line and not self._is_emphasized(title, entry):
            return None
        title = self._class("title_tail").sub("", title)
        twice = _REPEATED_TITLE.fullmatch(title)
        return (twice[1] if twice else title) or None

    def _is_emphasized(self, title: str, entry: Entry) -> bool:
        return any(
            self._outline.get_text(mark) == title for mark in self._outline.find_emphases(entry.start, entry.end)
        )

    def get_section_title(self, entry: Entry) -> str | None:
        """The heading right above, one further up that speaks of events, or the page's."""
        if entry.anchor not in self._sections:
            self._sections[entry.anchor] = self._find_section_title(entry)
        return self._sections[entry.anchor]

    def _find_section_title(self, entry: Entry) -> str | None:
        outline, sign, site = self._outline, self._class("event_sign"), self._site
        marks = outline.find_preceding_headings(entry.start, max_count=3)
        near = [outline.get_text(mark) for mark in marks[:1] if entry.start - mark.end <= _MAX_HEADING_DISTANCE]
        line_above = outline.get_text(outline.get_line(Span(max(entry.start - 1, 0), max(entry.start - 1, 0))))
        if entry.path and len(line_above) <= _MAX_CAPTION_LENGTH and sign.search(line_above):
            near.insert(0, line_above)
        headings = [*near, *filter(sign.search, map(outline.get_text, marks))]
        of_page = sorted((site.heading, site.title), key=lambda name: not sign.search(strip_site_name(name)))
        names = (*(text for text in headings if not text.endswith(".")), *of_page)
        named = filter(outline.is_informative, map(strip_site_name, names))
        return next((" ".join(name.split()).rstrip(":") for name in named), site.title or site.heading or None)


def strip_site_name(title: str) -> str:
    return _SITE_NAME.sub("", title)
