"""Parses coordinates in decimal, degree-minute-second and geo URI notation."""

import re

from ..geo import Point

_GEO_URI = re.compile(r"geo:([-+]?[\d.]+,[-+]?[\d.]+)(?:[,;?].*)?", re.IGNORECASE)  # RFC 5870
_NUMBER = r"\d+(?:[.,]\d+)?"
_ANGLE = rf"""([-+]?{_NUMBER})(?: ?°(?: ?({_NUMBER}) ?['′’](?: ?({_NUMBER}) ?(?:["″”]|''))?)?)?"""
_HEMISPHERE_LAST = re.compile(rf"(){_ANGLE} ?([NS]?)(?: ?[,;/] ?| )(){_ANGLE} ?([EOW]?)", re.IGNORECASE)
_HEMISPHERE_FIRST = re.compile(rf"([NS]) ?{_ANGLE}()(?: ?[,;/] ?| )([EOW]) ?{_ANGLE}()", re.IGNORECASE)
_POSTCODE = re.compile(r"\d{3} \d{2}|\d{5} \d{4}")


def parse_point(text: str) -> Point | None:
    """Parse `50.36,7.59`, `50,36 7,59`, `41.88° N, 87.63° W`, `50°21'36"N 7°35'24"E` or `geo:50.36,7.59`."""
    text = text.replace("−", "-").strip("()[] ")
    if uri := _GEO_URI.fullmatch(text):
        text = uri[1]
    match = _HEMISPHERE_LAST.fullmatch(text) or _HEMISPHERE_FIRST.fullmatch(text)
    if match is None or _POSTCODE.fullmatch(text):
        return None
    groups = match.groups("")
    return Point(_parse_degrees(*groups[:5]), _parse_degrees(*groups[5:]))


def _parse_degrees(prefix: str, degrees: str, minutes: str, seconds: str, suffix: str) -> float:
    """Return a signed angle. `prefix` or `suffix` may be the letter of a hemisphere."""
    parts = (abs(float(part.replace(",", ".") or 0)) for part in (degrees, minutes, seconds))
    magnitude = sum(part / 60**exponent for exponent, part in enumerate(parts))
    is_negative = degrees.startswith("-") or (prefix + suffix).upper() in ("S", "W")
    return -magnitude if is_negative else magnitude
