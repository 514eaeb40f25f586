"""Why a string is or is not an address, in words."""

from collections.abc import Iterator, Sequence

from ...knowledge.compiler.cache import get_knowledge_base
from ...knowledge.compiler.patterns import KnowledgeBase
from ..patterns.explain import explain_partial_matches, format_slot_lines
from ..patterns.match import PatternMatch, merge_equal_matches
from ..patterns.matcher import get_matcher
from .evidence import AddressEvidence
from .models import Address, CountryHints
from .pattern_finder import collapse_whitespace, match_generalised_pattern
from .validator import AddressValidator

_PARTS = ("street", "unit", "po_box", "postcode", "city", "region", "country")


def explain_address(text: str, knowledge: KnowledgeBase) -> Iterator[str]:
    text, judge = collapse_whitespace(text), _RecordingValidator(knowledge, CountryHints())
    addresses = [
        address for address in get_matcher(knowledge).find_records(text, judge) if address.city or address.postcode
    ]
    for address in addresses:
        yield f"An address{'' if address.sure else ', though not a sure one'}: {text[address.start : address.end]!r}"
        yield from _format_parts(address, knowledge)
        yield from (f"  because   {reason}" for reason in dict.fromkeys(_describe_evidence(judge.accepted[address])))
    if not addresses:
        yield "Not an address."
        yield from judge.rejection_reasons or explain_partial_matches(
            text, knowledge, "a postcode, or a street with its number"
        )
        if knowledge is get_knowledge_base() and (weak := match_generalised_pattern(text, knowledge, None)):
            yield "Where an address is expected, as in a wrapper's output, a generalised pattern accepts it:"
            yield from _format_parts(weak, knowledge)


class _RecordingValidator(AddressValidator):
    def __init__(self, knowledge: KnowledgeBase, hints: CountryHints) -> None:
        super().__init__(knowledge, hints)
        self.accepted: dict[Address, AddressEvidence] = {}
        self.rejection_reasons: list[str] = []

    def __call__(self, matches: Sequence[PatternMatch]) -> Address | None:
        for evidence in map(self.compute_evidence, merge_equal_matches(matches)):
            match = evidence.match
            if objection := self.get_rejection_reason(evidence):
                printed = match.text[match.start : match.end]
                self.rejection_reasons.append(f"  {match.patterns[0].name} matches {printed!r}, but {objection}.")
            else:
                self.accepted[self.build_address(evidence)] = evidence
        return super().__call__(matches)


def _format_parts(address: Address, knowledge: KnowledgeBase) -> Iterator[str]:
    pattern = next(pattern for pattern in knowledge.patterns if pattern.name == address.pattern)
    return format_slot_lines(pattern, {part: getattr(address, part) for part in _PARTS})


def _describe_evidence(evidence: AddressEvidence) -> Iterator[str]:
    if evidence.match.patterns[0].tags.get("street") == "typed":
        yield "a word marks the street as one"
    for what, countries in (
        (
            "the order and the postcode's shape are those of",
            evidence.pattern_countries if "postcode" in evidence.match.spans else [],
        ),
        ("the town is known in", evidence.town_countries),
        ("the region is one of", evidence.region_countries),
        ("the text names the country", [evidence.printed_country] if evidence.printed_country else []),
    ):
        if countries:
            yield f"{what} {', '.join(dict.fromkeys(countries)).upper()}"
