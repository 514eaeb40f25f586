"""What speaks for a match being an address, and for its country."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ...knowledge.compiler.patterns import KnowledgeBase
from ..patterns.match import PatternMatch
from .models import CountryHints
from .towns import TownSpan


@dataclass(slots=True)
class AddressEvidence:
    """Countries are ISO codes in lower case."""

    match: PatternMatch
    town: TownSpan | None
    printed_country: str | None
    """The country that is printed, by name or as the postcode's prefix."""
    is_printed_country_consistent: bool
    """It is printed, and the postcode does not contradict it."""
    pattern_countries: list[str]
    """The countries that write addresses in this way."""
    region_countries: list[str]
    town_countries: list[str]
    """Those that have such a town, and such a postcode if there is one."""

    @classmethod
    def from_match(cls, match: PatternMatch, town: TownSpan | None, knowledge: KnowledgeBase) -> AddressEvidence:
        postcode, region = match.get_value("postcode"), match.get_value("region")
        of_pattern = [country for p in match.patterns if len(country := p.tags.get("country", "")) == 2]
        of_region = find_region_countries(region, knowledge) if region else []
        of_town = [
            c
            for c in (town.countries if town else ())
            if not postcode or matches_postcode_format(postcode, c, knowledge)
        ]
        named = _get_printed_country(match, knowledge)
        named_fits = named is not None and (not postcode or matches_postcode_format(postcode, named, knowledge))
        return cls(match, town, named, named_fits, of_pattern, of_region, of_town)

    @property
    def is_supported(self) -> bool:
        return bool(
            self.is_printed_country_consistent
            or self.town_countries
            or set(self.region_countries) & set(self.pattern_countries)
        )

    @property
    def is_town_in_pattern_country(self) -> bool:
        """The town is known in a country that writes addresses in this way."""
        return not set(self.town_countries).isdisjoint(self.pattern_countries)

    def resolve_country(self, hints: CountryHints) -> str | None:
        """Each piece of evidence narrows the choice. Where several countries remain, none is given."""
        if self.printed_country:
            return self.printed_country
        choice = self.pattern_countries or self.region_countries or self.town_countries
        for narrower in (self.region_countries, self.town_countries):
            choice = [country for country in narrower if country in choice] or choice
        if self.town_countries and not self.region_countries and not set(self.town_countries) & set(choice):
            choice = self._get_foreign_candidates(choice, hints)
        if len(set(choice)) == 1:
            return choice[0]
        hinted = next((country for country in hints.countries if country in choice), None)
        return hinted or self._select_by_town_size(choice) or self._select_by_language(choice)

    def _get_foreign_candidates(self, choice: Sequence[str], hints: CountryHints) -> list[str]:
        """The town is known only in a country that the pattern is not for. It may as well be a village at home."""
        marked = self.match.patterns[0].tags.get("street") == "typed" and self.match.get_value("postcode")
        return [*self.town_countries, *choice] if marked and set(hints.countries) & set(choice) else self.town_countries

    def _select_by_town_size(self, choice: Sequence[str]) -> str | None:
        """With a postcode that fits it, the largest town of the name is meant."""
        return choice[0] if choice and choice[0] in self.town_countries and self.match.get_value("postcode") else None

    def _select_by_language(self, choice: Sequence[str]) -> str | None:
        """The one country that is left without those where few speak the street's language."""
        left = {p.tags.get("country") for p in self.match.patterns if "minority" not in p.tags}.intersection(choice)
        return left.pop() if len(left) == 1 else None


@lru_cache(maxsize=1024)
def matches_postcode_format(postcode: str, country: str, knowledge: KnowledgeBase) -> bool:
    """Whether the postcode has the country's format."""
    shape = knowledge.tables["postcode_format"].get(country)
    spellings = (postcode.upper(), postcode.replace(" ", "").replace(".", ""))
    return bool(shape and any(re.fullmatch(shape, text) for text in spellings))


def _get_printed_country(match: PatternMatch, knowledge: KnowledgeBase) -> str | None:
    if name := match.get_value("country"):
        return knowledge.get_word_value("country_name", name)
    if prefix := match.get_value("prefix"):
        country = knowledge.get_word_value("country_prefix", prefix) or prefix.lower()
        return country if matches_postcode_format(match.get_value("postcode") or "", country, knowledge) else None
    return None


@lru_cache(maxsize=1024)
def find_region_countries(region: str, knowledge: KnowledgeBase) -> list[str]:
    meanings = (knowledge.get_word_value(table, region) for table in knowledge.tables if table.startswith("region("))
    return list(filter(None, meanings))
