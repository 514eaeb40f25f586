"""Extracts the address of an item from separate properties, from one line of text, or from a mix of both."""

import re
from functools import lru_cache

from msgspec.structs import replace

from ...knowledge.compiler.cache import get_knowledge_base
from ...knowledge.geo import Point
from ...knowledge.normalize import make_match_key
from ...knowledge.position_check import find_country_by_position
from ...knowledge.towns import find_countries_with_town
from ..addresses.evidence import find_region_countries, matches_postcode_format
from ..addresses.finder import get_country_code
from ..records import Place
from .items import SchemaItem
from .street_line import select_town, split_street_line
from .vocabulary import find_property, load_vocabulary, normalize_key

MAX_FIELD_CHARACTERS = 300

_TEMPLATE_SYNTAX = re.compile(r"\{\{|\$\{|<%|%%|^[{\[%#].*[}\]%#]$|^\w+(?:_\w+)+$|^[a-z]+(?:\.[a-zA-Z]+)+$|^\W*$")
_NON_POSTAL_ADDRESS = re.compile(r"\w@\w|://|^[\d\W]*$|^(?:0x)?[\da-fA-F:]{16,}$")  # e-mail, URL, IP, hash
_POSTCODE = re.compile(r"(?:[A-Z]{1,2}-)?((?=.*[1-9])[A-Za-z\d][A-Za-z\d -]{2,9})")
_POSTCODE_AND_TOWN = re.compile(r"((?:[A-Z]{1,2}-)?\d[\d-]{3,7}(?: ?[A-Z]{2})?) (\D{3,})")
_NUMBER_FIRST_COUNTRIES = frozenset(
    {"US", "CA", "GB", "IE", "AU", "NZ", "FR", "LU", "ZA", "IN", "SG", "MY", "PH", "HK"}
)


def clean_value(text: str | None) -> str | None:
    """Return `text` without surrounding separators, or None if it is template syntax or a placeholder."""
    if not text or len(text) > MAX_FIELD_CHARACTERS or _TEMPLATE_SYNTAX.search(text):
        return None
    return None if make_match_key(text) in load_vocabulary().placeholders else text.strip(" ,;")


def extract_address(item: SchemaItem, address_line: str | None = None, point: Point | None = None) -> Place | None:
    """Return the address of `item`, or None for a placeholder.

    `address_line` is used if `item` has no street. `point` decides between towns of one name in several countries.
    """
    street = "\n".join(dict.fromkeys(item.get_texts("streetAddress", "street-address"))) or address_line
    city = item.get_text("addressLocality", "locality")
    if any(text and (not clean_value(text) or is_field_label(text)) for text in (street, city)):
        return None
    if street and _NON_POSTAL_ADDRESS.search(street):
        return None
    postcode = clean_value(item.get_text("postalCode", "postal-code"))
    postcode, city = _split_postcode_and_town(postcode, clean_value(city))
    region = clean_value(item.get_text("addressRegion", "region"))
    country = get_country_code(item.get_text("addressCountry", "country-name") or "")
    if country is None and city and point:
        country = find_country_by_position(city, point)
    town = select_town(city, region, country) if city else None
    address = Place(
        street=join_street_and_number(clean_value(street), clean_value(item.get_text("houseNumber")), country),
        unit=clean_value(item.get_text("extendedAddress")),
        po_box=clean_value(item.get_text("postOfficeBoxNumber")),
        postcode=postcode,
        city=town,
        region=None if region == country or region == town != city else region,
        country=country,
    )
    return _infer_country(split_street_line(address, clean_value(item.get_text("address"))))


@lru_cache(maxsize=256)
def _infer_country(address: Place) -> Place:
    """Fill in a missing country, which store lists rarely state and phone numbers need, if it is unambiguous."""
    if address.country or not address.city:
        return address
    countries = list(find_countries_with_town(address.city))
    if postcode := address.postcode:
        countries = [code for code in countries if matches_postcode_format(postcode, code, get_knowledge_base())]
    if address.region:
        region_countries = find_region_countries(address.region, get_knowledge_base())
        countries = [code for code in region_countries if not countries or code in countries]
    if len(countries) == 1 or (countries and postcode):
        return replace(address, country=countries[0].upper())
    return address


def _split_postcode_and_town(postcode: str | None, town: str | None) -> tuple[str | None, str | None]:
    """Separate the two if one field contains both, and validate `postcode`."""
    if not (postcode and town) and (combined := _POSTCODE_AND_TOWN.fullmatch(postcode or town or "")):
        postcode, town = combined.groups()
    postcode_match = _POSTCODE.fullmatch(postcode or "")
    return postcode_match[1] if postcode_match else None, town


def is_field_label(text: str) -> bool:
    """Return whether `text` is the name of a field, as in a form's translations: `"address": "Address"`."""
    return find_property(text) is not None and normalize_key(text) not in ("rue", "cap", "ort")


def join_street_and_number(street: str | None, number: str | None, country: str | None) -> str | None:
    """Add the house `number` to `street` in the order of `country`, unless `street` already contains it."""
    if not street or not number or number in street.split():
        return street and street.replace("\n", ", ")
    return f"{number} {street}" if country in _NUMBER_FIRST_COUNTRIES else f"{street} {number}"
