"""Detects structured addresses in a page's source without parsing it. Patterns are tried only at a few stems."""

import re
from bisect import bisect
from typing import NamedTuple

from ..page import Page

_QUOTE = r"""(?:\\?["']|&quot;|&\#0?34;)"""
_INDEX = r'(?<=":)[1-9]\d{0,5}[,}]'  # into Nuxt's table of values
_KEY_END = rf"""{_QUOTE}?\s{{0,3}}:\s{{0,40}}(?:[{{\[]|{_INDEX}|{_QUOTE}[^"'\\&])"""
_KEY_SUFFIX = rf"""[_ ]?(?:[Ll]ines?|[Nn]ame)?[_ ]?1?(?:{_KEY_END}|=["'][^"'{{]{{5}})"""
_MARKUP_SUFFIX = r"""(?:(?<=street[Aa]ddress)|(?<=street-address)|(?<=prop=.address)|(?<=property=.address))[\s"'>]"""

_ADDRESS = re.compile(rf"dres(?:s?e?{_KEY_SUFFIX}|s(?P<markup>{_MARKUP_SUFFIX}))")
_STREET = re.compile(rf"tr(?:eet|asse|aße){_KEY_SUFFIX}")
_STEMS = ("dres", "treet", "trasse", "traße")
_ADDRESS_MARKER = re.compile(f"{_ADDRESS.pattern}|{_STREET.pattern}".encode())
_JSON_ADDRESS_KEY = re.compile(
    r'(?i)"(?:coordinates|address|street|line1|anschrift|straat|rue|calle|direcci[oó]n|domicilio|indirizzo|ulica|rua'
    r'|morada|endere[cç]o)"\s*:'
)


class AddressMarkers(NamedTuple):
    in_markup: bool
    """An attribute value is the name of an address property."""
    in_keys: bool
    """A JSON key or an attribute name is the name of an address property."""
    in_attributes: bool
    """Such a key occurs outside the script elements."""


def find_address_markers(page: Page) -> AddressMarkers:
    stem_offsets = (offset for stem in _STEMS for offset in page.find_offsets(stem))
    markers = [marker for offset in stem_offsets if (marker := _ADDRESS_MARKER.match(page.utf8, offset))]
    key_offsets = [marker.start() for marker in markers if not marker["markup"]]
    return AddressMarkers(
        in_markup=len(key_offsets) < len(markers),
        in_keys=bool(key_offsets),
        in_attributes=bool(key_offsets) and not _are_all_in_scripts(key_offsets, page),
    )


def _are_all_in_scripts(offsets: list[int], page: Page) -> bool:
    starts, ends = [-1, *page.find_offsets("<script")], [-1, *page.find_offsets("</script")]
    return all(starts[bisect(starts, offset) - 1] > ends[bisect(ends, offset) - 1] for offset in offsets)


def find_address_key_offsets(text: str, *, is_json: bool = False) -> list[int]:
    """Return the sorted offsets of the address keys in `text`. `is_json` adds a slower search for more key names."""
    patterns = (_ADDRESS, _STREET, _JSON_ADDRESS_KEY) if is_json else (_ADDRESS, _STREET)
    return sorted(match.start() for pattern in patterns for match in pattern.finditer(text) if not match.lastgroup)
