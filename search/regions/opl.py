"""Parses OPL, the line format in which libosmium writes objects: https://osmcode.org/opl-file-format/.

Reading the tags of an object through pyosmium costs several times as much as writing and parsing its line.
"""

import re

FORMAT = "opl,add_metadata=false,locations_on_ways=true"
"""`n1 Tkey=value x7.5 y50.3`, `w2 Tkey=value Nn1x7.5y50.3,n2xy` and `r3 Tkey=value Mw2@outer,n1@label`."""

type Coordinates = tuple[float, float]
"""Latitude and longitude."""

_ESCAPE = re.compile("%([0-9a-f]+)%")
_LOCATION = re.compile(r"x([-\d.]+)y([-\d.]+)")


def parse_tags(field: str) -> dict[str, str]:
    """Parse the field that starts with "T". Keys and values remain escaped."""
    strings = iter(field[1:].replace("=", ",").split(","))
    return dict(zip(strings, strings, strict=False))


def unescape_text(text: str) -> str:
    return _ESCAPE.sub(_decode_escape, text) if "%" in text else text


def _decode_escape(match: re.Match[str]) -> str:
    code_point = int(match[1], 16)
    return chr(code_point) if code_point < 0xD800 or 0xE000 <= code_point < 0x110000 else "\ufffd"


def parse_node_location(fields: str) -> Coordinates | None:
    lon, _, lat = fields[1:].partition(" y")
    return (float(lat), float(lon)) if lon else None


def parse_way_centre(field: str) -> Coordinates | None:
    """Return the centre of the bounding box, as Overpass does. Nodes outside the extract have no location."""
    locations = _LOCATION.findall(field)
    if not locations:
        return None
    lons, lats = zip(*locations, strict=True)
    sorted_lats, sorted_lons = sorted(map(float, lats)), sorted(map(float, lons))
    return (sorted_lats[0] + sorted_lats[-1]) / 2, (sorted_lons[0] + sorted_lons[-1]) / 2


def parse_way_midpoint(field: str) -> Coordinates | None:
    """Return the location of the middle node, which is on the way."""
    match = _LOCATION.search(field, len(field) // 2) or _LOCATION.search(field)
    return (float(match[2]), float(match[1])) if match else None


def parse_members(field: str) -> list[tuple[str, str]]:
    """Return each member's type letter with its id, as in "w2", and its role."""
    return [
        (member[0], member[2])
        for text in field[1:].split()
        for member in (part.partition("@") for part in text.split(","))
    ]
