"""Splits a `streetAddress` that holds more than a street, and an `addressLocality` that holds more than a town."""

import re
from functools import lru_cache

from msgspec.structs import replace

from ...knowledge.normalize import make_match_key, split_lexicon_words
from ...knowledge.towns import find_toponym, make_town_key
from ..addresses.finder import Address, get_country_code, parse_address
from ..records import Place

_SEGMENT_SEPARATOR = re.compile(
    r"\s*[,，،、|·](?!\s*(?i:n[º°o.r]{0,2}\s*)?\d{1,4}\w?(?:$|\s*[,–-]))\s*|\s+[-–]\s+(?=\D)"
)
"""A comma or a dash, except before a house number: "Rua Augusta, 12"."""
_COMPOSITE_LINE = re.compile(
    r"[,，،|#]|\s[-–]\s|\d\D+\d|[^\x00-\u024f].{12}|(?i:\b(?:box|postfach|postbus|suite|ste|unit|floor)\b)"
)
_POSTCODE_AFTER_NUMBER = re.compile(r"\d.*\s(?:\d{4,6}|\d{2,3}[- ]\d{2,4}|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z][A-Z\d]\d?)\b")
_UNSPACED_LOCALITY = re.compile(r"[都道府県省].*[市区區町郡]|[市縣].*[区區]|[시도] \w+[시군구] ")
_NON_LATIN_LETTER = re.compile(r"[^\W\x00-\u024f\u1e00-\u1eff]")
_NUMBER_LABEL = re.compile(r"(?i)(?:\bn[or]?[.:º°]*|#)\s*$")  # the house number of the street before it
_LETTER = re.compile(r"[^\W\d]")
_DIGIT = re.compile(r"\d")
_MAX_STREET_WORDS = 7
_CITY_SIZE_CLASS = 6  # 100,000 inhabitants
_COUNTRIES_WITH_PRINTED_REGION = frozenset({"US", "CA", "AU"})


@lru_cache(maxsize=256)  # a calendar repeats its venue in each event
def split_street_line(address: Place, full_address: str | None) -> Place:
    """Move the unit, postcode and town out of `address.street`. Fields that `address` has take precedence.

    The street is None if it is a whole address that cannot be split.
    """
    street = address.street
    if street is None or (address.city and not _is_composite(street, address.city)):
        return address
    for line in _build_candidate_lines(address, street, full_address):
        parsed = parse_address(line, address.country, weak=True)
        if parsed and _is_consistent_split(parsed, address, street):
            return replace(
                address,
                street=parsed.street,
                unit=parsed.unit or (address.unit if address.city else None),
                po_box=address.po_box or parsed.po_box,
                postcode=address.postcode or parsed.postcode,
                city=_select_city(address, parsed),
                region=address.region or parsed.region,
                country=address.country or parsed.country,
            )
    return replace(address, street=_strip_locality(address, street))


def select_town(locality: str, region: str | None, country: str | None) -> str:
    """Return the town in `locality`, which may have a district before it or a region after it.

    Some sites put the district in `locality` and the town in `region`.
    """
    first, *others = _SEGMENT_SEPARATOR.split(locality)
    first_size = _get_town_size(first, country)
    if first_size >= _CITY_SIZE_CLASS:
        return first
    for name in others:
        may_be_region = _is_region(name, country) and not region
        is_excluded = may_be_region and (first_size or country is None or country in _COUNTRIES_WITH_PRINTED_REGION)
        if _get_town_size(name, country) >= _CITY_SIZE_CLASS and not is_excluded:
            return name
    if region and country and not first_size and country not in _COUNTRIES_WITH_PRINTED_REGION:
        is_city = _get_town_size(region, country) >= _CITY_SIZE_CLASS
        return region if is_city and not _is_region(region, country) else first
    return first


def _get_town_size(name: str, country: str | None) -> int:
    """Return the size class of the largest town called `name`, or 0 if there is none."""
    toponym = find_toponym(make_town_key(name))
    if toponym is None:
        return 0
    return toponym.town_sizes.get(country.lower(), 0) if country else max(toponym.town_sizes.values(), default=0)


def _is_region(name: str, country: str | None) -> bool:
    toponym = find_toponym(make_town_key(name))
    if toponym is None:
        return False
    return country.lower() in toponym.region_countries if country else bool(toponym.region_countries or toponym.country)


def _is_composite(street: str, city: str) -> bool:
    return _COMPOSITE_LINE.search(street) is not None or street.endswith(f" {city}")


def _build_candidate_lines(address: Place, street: str, full_address: str | None) -> list[str]:
    """Return the one-line forms of `address` to parse, the most likely first."""
    city, region, postcode = address.city, address.region or "", address.postcode or ""
    if not city:
        lines = [", ".join(filter(None, [street, address.unit, postcode if postcode not in street else None]))]
        return [*lines, full_address] if full_address else lines
    localities = [f"{city}, {region} {postcode}", f"{postcode} {city}"]
    if not street[0].isdigit():  # where the house number follows the street, the postcode usually precedes the city
        localities.reverse()
    lines = [f"{street}, {locality.strip(' ,')}" for locality in localities]
    has_city = re.search(rf"(?:\d|, )[^,]*{re.escape(city)}\b", street) or (not city.isascii() and city in street)
    return [street, *lines] if has_city or (postcode and postcode in street) else lines


def _is_consistent_split(parsed: Address, address: Place, line: str) -> bool:
    """Return whether `parsed` cuts the street `line` only where a separator or a known part shows a boundary."""
    if parsed.street is None:
        return parsed.po_box is not None
    if not _LETTER.search(parsed.street):
        return False
    segments = _SEGMENT_SEPARATOR.split(line)
    if parsed.street in segments:
        return bool(_DIGIT.search(parsed.street)) or not _has_numbered_street(segments, parsed, address)
    if not _DIGIT.search(parsed.street):
        return False
    if parsed.street not in line or _NON_LATIN_LETTER.search(parsed.street):  # these scripts may have no separators
        return True
    before, _, after = line.partition(parsed.street)
    head, tail = _SEGMENT_SEPARATOR.split(before)[-1], _SEGMENT_SEPARATOR.split(after)[0]
    if _NUMBER_LABEL.search(head):
        return False
    is_whole_address = not (address.city or address.postcode or address.region) or (parsed.postcode or "\n") in line
    parts = [parsed.unit, parsed.po_box, parsed.postcode, address.city, address.region]
    if is_whole_address:
        parts += [parsed.city, parsed.region]
    known_words = set(split_lexicon_words(" ".join(filter(None, parts))))
    starts_with_number = parsed.street[0].isdigit()
    ends_with_number = not starts_with_number and _DIGIT.search(parsed.street[-2:]) is not None
    has_town_segment = not address.city and parsed.city is not None and parsed.city in after.removeprefix(tail)
    has_complete_head = starts_with_number or has_town_segment or known_words.issuperset(split_lexicon_words(head))
    has_complete_tail = ends_with_number or known_words.issuperset(split_lexicon_words(tail))
    return has_complete_head and (has_complete_tail or (parsed.postcode or "\n") in tail)


def _has_numbered_street(segments: list[str], parsed: Address, address: Place) -> bool:
    """Return whether a segment with a number is none of the parsed parts, so that it may be the real street."""
    parts = list(filter(None, (parsed.unit, parsed.po_box, parsed.postcode, address.postcode)))
    return any(
        _DIGIT.search(segment) and not any(part in segment or segment in part for part in parts) for segment in segments
    )


def _select_city(address: Place, parsed: Address) -> str | None:
    """The stated locality is a district if it is no known town, and the street line ends in a city."""
    if not (address.city and parsed.city):
        return address.city or parsed.city
    is_district = not _get_town_size(address.city, address.country)
    is_in_line = parsed.city in (address.street or "") and parsed.city != address.region
    is_city = is_in_line and _get_town_size(parsed.city, address.country) >= _CITY_SIZE_CLASS
    return parsed.city if is_district and is_city else address.city


def _strip_locality(address: Place, line: str) -> str | None:
    """Remove the stated postcode, town, region and country from the end of a street `line` that was not parsed."""
    stated_parts = " ".join(filter(None, (address.postcode, address.city, address.region)))
    stated_words = set(split_lexicon_words(stated_parts))
    separators = list(_SEGMENT_SEPARATOR.finditer(line))
    while separators:
        segment = line[separators[-1].end() :]
        if not stated_words.issuperset(split_lexicon_words(segment)) and not get_country_code(segment):
            break
        line = line[: separators.pop().start()]
    if address.city:
        has_postcode = address.postcode and len(address.postcode) > 3 and f" {address.postcode}" in line
        has_locality = has_postcode and make_match_key(address.city) in make_match_key(line)
        return None if has_locality or (_UNSPACED_LOCALITY.search(line) and address.city in line) else line
    is_whole_address = (
        (separators and not (address.postcode and len(separators) == 1))
        or len(line.split()) > _MAX_STREET_WORDS
        or (_POSTCODE_AFTER_NUMBER.search(line) and not address.postcode)
        or _UNSPACED_LOCALITY.search(line)
    )
    return None if is_whole_address else line
