"""The addresses that the knowledge base's patterns match in a text."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...knowledge.compiler.patterns import KnowledgeBase
from ..patterns.matcher import MAX_ANCHOR_DISTANCE, get_matcher
from .models import Address, CountryHints
from .validator import AddressValidator


def match_patterns(
    text: str, knowledge: KnowledgeBase, countries: Sequence[str], explicit_country: str | None
) -> list[Address]:
    """In text order. `countries` and `explicit_country` are those of `CountryHints`."""
    validator = AddressValidator(knowledge, CountryHints(countries, explicit_country))
    return list(_propagate_shared_towns(get_matcher(knowledge).find_records(text, validator, _replace_span)))[::-1]


def match_generalised_pattern(text: str, knowledge: KnowledgeBase, country: str | None) -> Address | None:
    """For a string that is believed to be one address."""
    validator = AddressValidator(knowledge, CountryHints([country] if country else [], country))
    matches = get_matcher(knowledge).match_generalised(text) if len(text) <= MAX_ANCHOR_DISTANCE else ()
    return next(filter(None, map(validator, matches)), None)


def collapse_whitespace(text: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def _replace_span(address: Address, span: tuple[int, int]) -> Address:
    return replace(address, start=span[0], end=span[1])


def _propagate_shared_towns(addresses: list[Address]) -> Iterator[Address]:
    """Last first. A street that ends in "and" takes the town of the address that follows it."""
    following = None
    for address in reversed(addresses):
        if address.city or address.postcode:
            following = address
            yield address
        elif following and following.start == address.end:
            own = {field: getattr(address, field) for field in ("start", "end", "street", "unit", "po_box", "pattern")}
            following = replace(following, **own, sure=False)
            yield following
