"""The knowledge base's check of the tagger: where a pattern matches too, which of the two parses stands."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from ...knowledge.towns import find_toponym, make_town_key
from ..page.text import Span
from .country import find_town_name
from .models import Address
from .parser import ParsedAddress, find_part_spans

_DIGIT = re.compile(r"\d")
_CENTRAL_DISTRICT = re.compile(r"(?i)centr(?:o|e|um)|zentrum")
_PHONE_END = re.compile(r"(?<=\d )\d{6,8} (?=\D)")
_UNEXPLAINED_WORD = re.compile(r" [A-Za-z]{1,4}[,\n]")
_MAX_SEPARATOR_LENGTH = 10  # of all separators in a complete match


def is_complete_match(text: str, match: Address) -> bool:
    """Whether a match starts its line or follows a label, holds no unexplained words, and has a known town."""
    if not match.sure or not match.street or not text.startswith(match.street, match.start):
        return False
    starts_line = match.start == 0 or text.endswith(("\n", ": "), 0, match.start)
    explained_length = sum(map(len, filter(None, (match.street, match.unit, match.postcode, match.city, match.region))))
    if not starts_line or match.end - match.start - explained_length > _MAX_SEPARATOR_LENGTH:
        return False
    if _UNEXPLAINED_WORD.match(text, match.start + len(match.street)):
        return False
    toponym = find_toponym(make_town_key(match.city or ""))
    return toponym is not None and (match.country or "").lower() in toponym.town_sizes


def wrap_match(text: str, match: Address) -> ParsedAddress:
    spans = find_part_spans(text, match)
    street_span = spans.get("street") or spans.get("po_box") or Span(match.start, match.end)
    return ParsedAddress(match, street_span, None, (), None)


def reconcile_with_matches(text: str, parsed: ParsedAddress, matches: Sequence[Address]) -> list[ParsedAddress]:
    """`parsed`, or the `matches` that overlap it if they are better supported."""
    if not matches:
        return [parsed]
    address, match = parsed.address, matches[0]
    if len(matches) > 1 and all(each.start < parsed.street_span.end for each in matches):  # it joined several streets
        return [wrap_match(text, each)._replace(score=parsed.score) for each in matches]
    is_same_locality = (match.postcode, match.city) == (address.postcode, address.city)
    if _is_match_preferred(address, match):
        return [parsed._replace(address=match, street_span=wrap_match(text, match).street_span)]
    if is_same_locality:
        return [
            parsed._replace(address=replace(address, pattern=match.pattern, sure=match.sure, country=match.country))
        ]
    return [parsed]


def drop_phone_digits(text: str, parsed: ParsedAddress) -> ParsedAddress:
    """A long number after an area code ends a phone number, and is no house number: "01632 960458 Mill Road"."""
    start, end = parsed.street_span
    digits = _PHONE_END.match(text, start, end)
    if not digits or not parsed.address.street or parsed.address.start != start:
        return parsed
    address = replace(parsed.address, start=digits.end(), street=parsed.address.street.removeprefix(digits[0]))
    return parsed._replace(address=address, street_span=Span(digits.end(), end))


def drop_central_district(parsed: ParsedAddress) -> ParsedAddress:
    """A few towns are named "Centro" or "Centre". Without a postcode or region, the word is a district."""
    address = parsed.address
    if address.postcode or address.region or not _CENTRAL_DISTRICT.fullmatch(address.city or ""):
        return parsed
    return parsed._replace(address=replace(address, city=None, country=None))


def add_disjoint(preferred: Sequence[ParsedAddress], others: Sequence[ParsedAddress]) -> list[ParsedAddress]:
    """`preferred` and those of `others` that overlap no earlier one, in text order."""
    selected = list(preferred)
    covered = {offset for each in preferred for offset in range(each.address.start, each.address.end)}
    for parsed in others:
        offsets = range(parsed.address.start, parsed.address.end)
        if covered.isdisjoint(offsets):
            selected.append(parsed)
            covered.update(offsets)
    return sorted(selected, key=lambda each: each.address.start)


def _is_match_preferred(tagged: Address, match: Address) -> bool:
    """The parse with a postcode and a known town wins. In a tie the tagger does, if it found more of the street."""
    if not match.postcode and match.end < tagged.end and not match.sure and tagged.city not in (None, match.city):
        return False  # the match ends at a district, and the tagger read on
    support, match_support = _measure_support(tagged, match.country), _measure_support(match, match.country)
    if support != match_support:
        return match_support > support
    if (
        match.postcode == tagged.postcode
        and _DIGIT.search(match.street or "")
        and not _DIGIT.search(tagged.street or "0")
    ):
        return True
    extends_street = (match.street or "").startswith((tagged.street or "").strip("#. "))
    if (
        match.postcode == tagged.postcode
        and (match.city or "").startswith(tagged.city or "")
        and (match.end >= tagged.end or match.city == tagged.city)
    ):
        return extends_street and (bool(match.unit or not tagged.unit) or match.street != tagged.street)
    return match.sure and f"{match.street} {match.city}" == f"{tagged.street} {tagged.city}"


def _measure_support(address: Address, country: str | None) -> int:
    toponym = find_town_name(address.city)
    is_known = toponym is not None and (country is None or country.lower() in toponym.town_sizes)
    return bool(address.postcode) + bool(address.city) + is_known
