"""Writes a row as a vCard 3.0 contact (RFC 2426), the version that phones import."""

import re
from collections.abc import Iterator, Mapping

from ...extraction.page import get_site_host
from ...extraction.records import Place
from .cells import encode_uri

_ADDRESS_FIELDS = ("po_box", "unit", "street", "city", "region", "postcode", "country")
_QUERY_FIELDS = ("distance_km", "id", "open_now", "opening", "when", "field_sources")
"""These describe an answer, and most of them are wrong an hour later."""
_EXCLUDED_FROM_NOTE = {*Place.__struct_fields__, *_QUERY_FIELDS} - {"opening_hours", "opening_hours_text"}
_MAX_LINE_OCTETS = 75


def format_vcard(cells: Mapping[str, str]) -> str:
    """`cells` are non-empty. Those without a vCard property, such as opening hours or slots, go into NOTE."""
    properties = [*_format_names(cells), *_format_contact_details(cells), *_format_links(cells)]
    return "".join(map(_fold_line, ["BEGIN:VCARD", "VERSION:3.0", *properties, "END:VCARD"]))


def _format_names(cells: Mapping[str, str]) -> Iterator[str]:
    name = _escape_text(cells.get("name") or cells.get("title") or next(iter(cells.values()), ""))
    yield from (f"FN:{name}", "N:;;;;", f"ORG:{name}")
    excluded_keys = _EXCLUDED_FROM_NOTE | ({"opening_hours_text"} if "opening_hours" in cells else set())
    note_lines = [f"{key.replace('_', ' ')}: {text}" for key, text in cells.items() if key not in excluded_keys]
    if note_lines:
        yield "NOTE:" + _escape_text("\n".join(note_lines))


def _format_contact_details(cells: Mapping[str, str]) -> Iterator[str]:
    if cells.keys() & _ADDRESS_FIELDS:
        yield "ADR;TYPE=WORK:" + ";".join(_escape_text(cells.get(field, "")) for field in _ADDRESS_FIELDS)
    if phone := cells.get("phone_e164") or cells.get("phone"):
        yield f"TEL;TYPE=WORK,VOICE:{_escape_text(phone)}"
    if "email" in cells:
        yield f"EMAIL;TYPE=INTERNET:{_escape_text(cells['email'])}"
    if "lat" in cells and "lon" in cells:
        yield f"GEO:{_escape_text(cells['lat'])};{_escape_text(cells['lon'])}"


def _format_links(cells: Mapping[str, str]) -> Iterator[str]:
    for property_name, key in (("URL", "website"), ("SOURCE", "url")):
        if get_site_host(cells.get(key)):
            yield f"{property_name}:{encode_uri(cells[key])}"


def _escape_text(text: str) -> str:
    return "\\n".join(re.sub(r"[\\,;]", r"\\\g<0>", text).splitlines())


def _fold_line(line: str) -> str:
    """RFC 2425, 5.8.1: a long line continues after CRLF and a space, and is never split within a character."""
    segments, max_octets = [], _MAX_LINE_OCTETS
    while line:
        segments.append(line[:max_octets].encode()[:max_octets].decode(errors="ignore"))
        line, max_octets = line[len(segments[-1]) :], _MAX_LINE_OCTETS - 1
    return "\r\n ".join(segments) + "\r\n"
