"""The site that a page belongs to: its name, and whether other names and addresses are the site's."""

from functools import cached_property

from ...knowledge.normalize import make_match_key, split_lexicon_words
from ..page import Page
from .keywords import classify_text, classify_word
from .links import LinkTargets
from .names.model import NameWeights, load_name_weights
from .names.site_name import is_name_variant, matches_host, select_site_name
from .page_metadata import PageMetadata

_COMMON_WORD_CATEGORIES = frozenset({"district", "landmark", "premises_name"})


class SiteProfile(PageMetadata):
    def __init__(self, page: Page, name_weights: NameWeights | None = None) -> None:
        super().__init__(page)
        self.links = LinkTargets(page)
        self.name_weights = name_weights or load_name_weights()
        self._site_name_cache: dict[str, bool] = {}

    @cached_property
    def name(self) -> str | None:
        return select_site_name(self, self.name_weights.site)

    def is_site_name(self, name: str) -> bool:
        """Whether `name` is a spelling of the site's name or host."""
        if name not in self._site_name_cache:
            key, site_key = make_match_key(name), make_match_key(self.name)
            is_variant = key == site_key or is_name_variant(key, site_key)
            self._site_name_cache[name] = is_variant or matches_host(name, self.host_key)
        return self._site_name_cache[name]

    def is_related_name(self, name: str, town: str | None) -> bool:
        """Whether `name` is the site's or shares a distinctive word with it: "Heron Outlet" and "Heron Cycles"."""
        shared_words = set(split_lexicon_words(name)).intersection(split_lexicon_words(self.name or ""))
        shared_words.difference_update(split_lexicon_words(town or ""))
        return self.is_site_name(name) or any(
            len(word) > 2 and classify_word(word) <= _COMMON_WORD_CATEGORIES for word in shared_words
        )

    @cached_property
    def lists_own_addresses(self) -> bool:
        """Whether the title is like "Contact", "Our shops" or a bare "Locations", but not "Filming locations"."""
        if "own_addresses" in self.title_categories:
            return True
        parts = [*self.title_parts, self.heading] if "branch_page" in self.title_categories else []
        return any(" " not in part and "branch_page" in classify_text(part) for part in parts)

    def has_site_email(self, text: str) -> bool:
        """Whether `text` contains an e-mail address at the site's domain."""
        domains = text.split("@")[1:] if self.host_key else ()
        return any(make_match_key(domain.partition(".")[0]).startswith(self.host_key) for domain in domains)
