"""A wrapper's rows as addresses on the page, and mentions as rows to learn from."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from ..addresses.finder import Address, get_country_code, parse_address
from ..meta.base import WrapperClass
from ..page.text import Span
from ..records import Row
from .mention import Mention
from .names.shapes import is_name

ADDRESS_PARTS = ("street", "unit", "po_box", "postcode", "city", "region")
PLACE_SLOTS = frozenset({"name", "phone", "email", "website", "opening_hours", "lat", "lon"})
_LINES = ("address", "address_2", "address_3", "address_4")
_MAX_PART_GAP = 200  # characters between two parts of one address


def build_example_row(mention: Mention, text: str, wrapper_class: WrapperClass, whole: bool) -> Row:
    """A no-HTML wrapper has a slot for each line of the address, and a look-ahead wrapper one for all of it."""
    printed = text[mention.address.start : mention.address.end]
    lines = printed.split("\n", len(_LINES) - 1) if wrapper_class == "no-html" else [printed]
    name = {"name": mention.name.text} if whole and mention.name else {}
    phone = {"phone": mention.phone.printed} if whole and mention.phone else {}
    return name | dict(zip(_LINES, lines, strict=False)) | phone


def flatten_row(row: Row) -> dict[str, str]:
    """Each slot as one string. Of a list, the address takes all values and any other slot the first."""
    values = {slot.lower(): value if isinstance(value, list) else [value] for slot, value in row.items()}
    joined = {
        slot: " ".join(map(str, value if slot in (*_LINES, "opening_hours") else value[:1]))
        for slot, value in values.items()
    }
    return {slot: " ".join(value.split()) for slot, value in joined.items() if value.strip()}


class RowLocator:
    """Finds rows in the page's text. They come in page order, so each search goes on from the last."""

    def __init__(self, text: str) -> None:
        self._text, self._flat, self._cursor = text, text.replace("\n", " "), 0

    def find_span(self, row: dict[str, str]) -> Span | None:
        first, *others = [row[slot] for slot in (*_LINES, *ADDRESS_PARTS) if slot in row] or [""]
        span = self._find_value(first, self._cursor, len(self._flat)) or self._find_value(first, 0, len(self._flat))
        if span is None:
            return None
        for value in others:
            if more := self._find_value(value, span.end, span.end + _MAX_PART_GAP + len(value)):
                span = Span(span.start, more.end)
        self._cursor = span.end
        return span

    def _find_value(self, value: str, start: int, end: int) -> Span | None:
        at = self._flat.find(value, start, min(end, start + 5000)) if value else -1
        while at >= 0 and self._flat[at + len(value) : at + len(value) + 1].islower():  # the start of a longer word
            at = self._flat.find(value, at + 1, min(end, start + 5000))
        if at >= 0 or not value:
            return Span(at, at + len(value)) if value else None
        match = re.compile(" ?".join(map(re.escape, value.replace(" ", "")[:300]))).search(self._flat, start, end)
        return Span(*match.span()) if match else None


def has_valid_names(rows: Sequence[Row]) -> bool:
    """Whether a learned wrapper's `name` slot still does: after a redesign it may read a button or a phone."""
    names = [row["name"] for row in rows if "name" in row]
    return 2 * sum(map(is_name, names)) > len(names) and (len(set(names)) > 1 or len(names) == 1)


def parse_row_address(row: dict[str, str], text: str, span: Span, country: str | None, weak: bool) -> Address | None:
    """What the knowledge base makes of the row. Parts that have their own slots are kept as the wrapper read them."""
    country = get_country_code(row.get("country", "")) or country
    parts = {part: row[part] for part in ADDRESS_PARTS if part in row}
    forms = (
        [text[slice(*span)]] if span.end and not parts else _iter_address_formats(row)
    )  # the page has the line breaks
    parsed = next(filter(None, (_parse_address_text(form, country, weak) for form in forms)), None)
    if parsed is None or (parsed.street and parsed.street == row.get("name")) or is_label_address(parsed):
        return None
    if not parts.keys() & {"city", "postcode"}:
        parts.pop("street", None)  # it holds the whole address
    return replace(parsed, start=span.start, end=span.end, country=parsed.country or country, **parts)


def is_label_address(address: Address) -> bool:
    """A generalised pattern takes any words for a street, also those of "Our Location" above a town."""
    return not address.postcode and not is_name(address.street or "")


@lru_cache(maxsize=1024)
def _parse_address_text(printed: str, country: str | None, weak: bool) -> Address | None:
    """A generalised pattern ends the street at a comma, so "Market Hall, Stall 4" is also tried without its own."""
    if (parsed := parse_address(printed, country, weak)) or not weak:
        return parsed
    joined = parse_address(printed.replace(", ", " ", 1), country, weak) if ", " in printed else None
    if joined and joined.street and joined.start == 0 and len(joined.street) > printed.index(", "):
        return replace(joined, street=printed[: len(joined.street) + 1])
    return None


def _iter_address_formats(row: dict[str, str]) -> Iterator[str]:
    street = "\n".join(row[slot] for slot in (*_LINES, "street", "po_box") if slot in row)
    city, region, postcode = (row.get(part, "") for part in ("city", "region", "postcode"))
    towns = (f"{postcode} {city}", f"{city}, {region} {postcode}")
    for town in dict.fromkeys(" ".join(town.split()).strip(",") for town in towns):
        yield f"{street}\n{town}".strip()
