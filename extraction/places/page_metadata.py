"""A page's title, main heading, meta tags, host and footer position."""

import re
from collections import defaultdict
from functools import cached_property

from lxml import etree

from ...knowledge.normalize import make_match_key
from ..page import Page
from ..page.parser import Element
from ..page.text import get_visible_text
from .keywords import classify_text
from .links import get_domain_label
from .names.site_sources import MAX_FOOTER_LENGTH, split_title

_ORIGIN = re.compile(r"https?://[^/?#@\s]+(?=[/?#]|$)")
_EMAIL_HOST = re.compile(r"@([\w-]+(?:\.[a-z-]+)+)")
_CANONICAL_URL = etree.XPath("string(*/link[@rel='canonical']/@href)")
_TAGS_WITH_OWN_FOOTER = ("article", "blockquote", "li", "footer")


class PageMetadata:
    def __init__(self, page: Page) -> None:
        self.page = page

    @cached_property
    def _elements_by_tag(self) -> dict[object, list[Element]]:
        elements_by_tag: dict[object, list[Element]] = defaultdict(list)
        for element in self.page.root.iter("title", "meta", "h1", "footer"):
            elements_by_tag[element.tag].append(element)
        return elements_by_tag

    @cached_property
    def meta(self) -> dict[str, str]:
        """The content of each `meta` element, by its lower-case property or name."""
        return {
            (element.get("property") or element.get("name") or "").lower(): element.get("content", "")
            for element in self._elements_by_tag["meta"]
        }

    @cached_property
    def title(self) -> str:
        elements = self._elements_by_tag["title"]
        return " ".join((elements[0].text or "").split())[:300] if elements else ""

    @cached_property
    def title_parts(self) -> list[str]:
        return split_title(self.title or self.meta.get("og:title", ""))

    @cached_property
    def title_categories(self) -> frozenset[str]:
        """The keyword categories of the title and the main heading."""
        return classify_text(f"{self.title} {self.heading}")

    @cached_property
    def heading(self) -> str:
        """The text of the first `h1`."""
        elements = self._elements_by_tag["h1"]
        return " ".join(get_visible_text(elements[0]).split())[:200] if elements else ""

    @cached_property
    def description(self) -> str:
        return " ".join((self.meta.get("description") or self.meta.get("og:description", "")).split())

    @cached_property
    def home_url(self) -> str | None:
        """The URL of the site's home page, from the page's URL or the one that it declares."""
        url = self.page.url if self.page.host else self.meta.get("og:url") or _CANONICAL_URL(self.page.root)
        origin = _ORIGIN.match(url or "")
        return f"{origin[0]}/" if origin else None

    @cached_property
    def host_key(self) -> str:
        """The match key of the domain label: "cornerpharmacy" for www.corner-pharmacy.co.uk.

        Without a URL, it is that of the first e-mail address that is not at a mail provider.
        """
        hosts = [self.home_url.split("/")[2]] if self.home_url else _EMAIL_HOST.findall(self.page.text)[:3]
        for label in map(get_domain_label, hosts):
            if "mail_provider" not in classify_text(label):
                return make_match_key(label)
        return ""

    def is_in_title(self, name: str) -> bool:
        return len(key := make_match_key(name)) > 3 and key in make_match_key(self.title)

    def is_in_footer(self, offset: int) -> bool:
        return len(self.page.text) - offset < MAX_FOOTER_LENGTH and offset >= self._footer_start

    @cached_property
    def _footer_start(self) -> int:
        """The offset of the last `footer` that does not belong to a card or a quotation, or the text's length."""
        text = self.page.text
        for footer in reversed(self._elements_by_tag["footer"]):
            if next(footer.iterancestors(*_TAGS_WITH_OWN_FOOTER), None) is None:
                start = text.rfind(get_visible_text(footer))
                return start if start >= 0 else len(text)
        return len(text)
