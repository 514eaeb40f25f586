"""The address strings from which public ids are hashed.

They are a stored format: the same address must give the same id in every release. They are therefore independent of
`parse_street`, and must not be used to decide whether two records match.
"""

import re

from ...knowledge.normalize import make_match_key, split_match_words
from ..records import Place
from .abbreviations import load_abbreviations
from .keys import split_unit

_HOUSE_NUMBER = re.compile(r"\d+(?:[a-z]\b| [a-z]$)?")
_STREET_SUFFIX = re.compile(r"(?:strasse|str)\b")


def format_address_id(place: Place) -> tuple[str, str, str]:
    """Return the street, the locality and the unit of `place`."""
    street = format_street_id(place) or (place.street or place.po_box or "").casefold()
    return street, format_locality_id(place), "".join(split_unit(place.unit))


def format_street_id(place: Place) -> str:
    """Return the letters of the street followed by its numbers, or an empty string if it has no number."""
    if not place.street:
        return "box" + re.sub(r"\D", "", place.po_box) if place.po_box else ""
    forms = load_abbreviations().stable_id_forms
    text = " ".join(forms.get(word, word) for word in split_match_words(place.street))
    text = _STREET_SUFFIX.sub("st", text).replace("platz", "pl")
    numbers = "-".join(_HOUSE_NUMBER.findall(text)).replace(" ", "")
    letters = _HOUSE_NUMBER.sub("", text).replace(" ", "")
    return f"{letters} {numbers}" if numbers else ""


def format_locality_id(place: Place) -> str:
    return make_match_key(place.postcode)[:5] or make_match_key(place.city)
