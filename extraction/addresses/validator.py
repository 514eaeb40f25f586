"""Which of the matches at one anchor is an address. Each pattern's `needs` tag says what must speak for it."""

import re
from collections.abc import Sequence

from ...knowledge.compiler.patterns import KnowledgeBase
from ..patterns.match import PatternMatch, Span, merge_equal_matches
from .evidence import AddressEvidence, matches_postcode_format
from .localities import extend_town, join_bracketed_town, split_country, split_street_from_town, truncate_after_town
from .models import Address, CountryHints
from .towns import find_town, follows_capitalised_word, is_at_line_end, precedes_capitalised_word

_YEAR = re.compile(r"\b(?:19[5-9]|20[0-3])\d\b(?![ -]?[A-Z]{2}\b|-\d)")
_LAST_LINE = re.compile(r"(?<=[\n -])\d+ ")
_ABBREVIATION = re.compile("[A-Z]{2,3}")
_DIGITS_BEFORE = re.compile(r"(?<=\d\d )\d")
_NUMBER_AFTER_WORD = re.compile(r"(?<=[^\W\d] )\d+[,\n]")
_STANDALONE_ADDRESS_LINES = re.compile(r"(?<![^\n])[^\n,]+(?:\n|, )\S+ [^\n,]+(?![^\n])")


class AddressValidator:
    def __init__(self, knowledge: KnowledgeBase, hints: CountryHints) -> None:
        self._knowledge, self._hints = knowledge, hints

    def __call__(self, matches: Sequence[PatternMatch]) -> Address | None:
        accepted = [
            evidence
            for evidence in map(self.compute_evidence, merge_equal_matches(matches))
            if not self.get_rejection_reason(evidence)
        ]
        return self.build_address(max(accepted, key=_rank_evidence)) if accepted else None

    def compute_evidence(self, match: PatternMatch) -> AddressEvidence:
        match = join_bracketed_town(split_country(extend_town(match), self._knowledge))
        if _get_pattern_tag(match, "needs") == "known_town":
            match = truncate_after_town(match, self._knowledge)
        elif _get_pattern_tag(match, "street") == "plain":
            match = split_street_from_town(match)
        return AddressEvidence.from_match(match, find_town(match), self._knowledge)

    def get_rejection_reason(self, evidence: AddressEvidence) -> str | None:
        """Why the match is no address; None if it is one."""
        match, needs = evidence.match, _get_pattern_tag(evidence.match, "needs")
        if _is_postcode_number_suffix(match):
            return "its postcode is the end of a longer number"
        if needs == "known_town":
            return None if self._is_town_confirmed(evidence) else "no known town stands apart after the street"
        if needs == "fitting_postcode":
            return None if self._is_plausible_postcode(evidence) else "the postcode is not of the country's format"
        if (
            _get_pattern_tag(match, "street") == "plain"
            and _contains_year(match)
            and not evidence.is_town_in_pattern_country
        ):
            return "it may hold a year, and the town is not known in such a country"
        if (needs == "support" or (needs == "nothing" and _is_ambiguous(evidence))) and not evidence.is_supported:
            return (
                None
                if self._is_plausible_unlisted_town(evidence)
                else "no known town, region or country goes with the postcode"
            )
        return None

    def _is_town_confirmed(self, evidence: AddressEvidence) -> bool:
        match, town = evidence.match, evidence.town
        if town is None:
            return False
        if postcode := match.get_value("postcode"):
            unmistakable = not postcode.isdigit() and any(
                matches_postcode_format(postcode, c, self._knowledge) for c in evidence.pattern_countries
            )
            return unmistakable or bool(
                evidence.printed_country or evidence.region_countries or evidence.town_countries
            )
        if evidence.printed_country or evidence.region_countries:
            return (
                bool(evidence.town_countries)
                or not follows_capitalised_word(match.text, town.start)
                or len(match.get_value("region") or "") == 2
            )
        at_home = evidence.is_town_in_pattern_country or any(
            c in self._hints.countries for c in evidence.town_countries
        )
        if (
            not evidence.pattern_countries and self._hints.explicit_country
        ):  # a row of a list lies in the list's country
            return self._hints.explicit_country in evidence.town_countries and town.end == match.spans["city"][0][1]
        apart = not precedes_capitalised_word(match.text, town.end) and not (
            _is_uppercase_street(match) and follows_capitalised_word(match.text, town.start)
        )
        return apart and (at_home or bool(evidence.town_countries and not evidence.pattern_countries))

    def _is_plausible_postcode(self, evidence: AddressEvidence) -> bool:
        """Four digits are too common to count without a known town or a country whose postcodes they fit.

        A town abroad does not vouch for a number that stands apart from it, with the word before: "Stall 1200, Linz".
        """
        postcode, country = (
            evidence.match.get_value("postcode") or "",
            evidence.printed_country or self._hints.explicit_country,
        )
        if country and matches_postcode_format(postcode, country, self._knowledge):
            return True
        if country and _NUMBER_AFTER_WORD.match(evidence.match.text, evidence.match.spans["postcode"][0][0]):
            return evidence.match.spans["city"] < evidence.match.spans["postcode"]
        return evidence.is_supported or (not country and len(postcode) > 4)

    def _is_plausible_unlisted_town(self, evidence: AddressEvidence) -> bool:
        """No list knows it, but the lines are laid out as an address's, on a page from the pattern's country."""
        match = evidence.match
        if _get_pattern_tag(match, "street") == "typed":
            laid_out = _LAST_LINE.match(match.text, match.spans["postcode"][0][0]) and is_at_line_end(
                match.text, match.end
            )
        elif _ABBREVIATION.fullmatch(match.get_value("city") or ""):
            return False
        else:
            laid_out = (lines := _STANDALONE_ADDRESS_LINES.match(match.text, match.start)) and lines.end() == match.end
        return bool(laid_out and set(self._hints.countries) & set(evidence.pattern_countries))

    def build_address(self, evidence: AddressEvidence) -> Address:
        match, town, country = evidence.match, evidence.town, evidence.resolve_country(self._hints)
        pattern = next((p for p in match.patterns if p.tags.get("country") == country), match.patterns[0])
        cut_short = town and town.end < match.spans["city"][-1][1] == match.end
        return Address(
            start=match.start,
            end=town.end if town and cut_short else match.end,
            street=_get_span_text(match.text, match.spans.get("street")),
            unit=", ".join(match.get_values("unit")) or None,
            po_box=_get_span_text(match.text, match.spans.get("po_box")),
            postcode=match.get_value("postcode"),
            city=_get_span_text(match.text, [town[:2]] if town else None),
            region=match.get_value("region")
            if evidence.region_countries or not _is_bracketed(match, "region")
            else None,
            country=country and country.upper(),
            pattern=pattern.name,
            sure=_is_confident(evidence),
        )


def _get_pattern_tag(match: PatternMatch, key: str) -> str | None:
    return match.patterns[0].tags.get(key)


def _is_ambiguous(evidence: AddressEvidence) -> bool:
    """Of no country's own pattern, or with unexplained words or a line break next to a postcode of digits alone."""
    match = evidence.match
    start, end = match.spans["postcode"][0]
    loose = "note" in match.spans or match.text.startswith("\n", end, match.spans.get("city", [(0, 0)])[0][0])
    return not evidence.pattern_countries or (loose and match.text[start:end].isdigit())


def _is_bracketed(match: PatternMatch, slot: str) -> bool:
    """Brackets after a town may as well hold its river or a remark."""
    return any(match.text[start - 1 : start] == "(" for start, _ in match.spans.get(slot, ()))


def _is_postcode_number_suffix(match: PatternMatch) -> bool:
    """As where a phone number stands above the next branch's town."""
    leads = match.spans.get("postcode", [(-1, 0)])[0][0] == match.start
    return leads and _DIGITS_BEFORE.match(match.text, match.start) is not None


def _contains_year(match: PatternMatch) -> bool:
    return bool(_YEAR.search(f"{match.get_value('street')} {match.get_value('postcode')}"))


def _is_uppercase_street(match: PatternMatch) -> bool:
    return (match.get_value("street") or "").isupper()


def _is_confident(evidence: AddressEvidence) -> bool:
    """Street, postcode and town, and two of: a word that marks the street, support, nothing unexplained between."""
    match = evidence.match
    street = _get_pattern_tag(match, "street")
    signs = (street == "typed") + evidence.is_supported + ("note" not in match.spans)
    return street in ("typed", "plain") and "postcode" in match.spans and evidence.town is not None and signs >= 2


def _rank_evidence(evidence: AddressEvidence) -> tuple[bool, bool, int, int]:
    """A reading that suits the town's own country wins, then one that explains more of the text."""
    match = evidence.match
    at_home = {evidence.printed_country, *evidence.town_countries, *evidence.region_countries} & set(
        evidence.pattern_countries
    )
    return evidence.is_supported, bool(at_home), -len(match.spans.get("note", ())), match.end - match.start


def _get_span_text(text: str, spans: Sequence[Span] | None) -> str | None:
    return text[spans[0][0] : spans[0][1]].replace("\n", " ") if spans else None
