"""Addresses in record regions: each stays within its record, and a row that nothing parsed is still a row."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from ...knowledge.towns import find_toponym, make_town_key
from ..page import Page
from ..page.regions import Column, RecordRegion, RegionRecord
from ..page.text import Span
from .country import find_town_name
from .lexer import tokenize
from .models import Address
from .parser import ParsedAddress
from .town_context import find_town_in_text

type SpanParser = Callable[[Span], Iterable[ParsedAddress]]

_MIN_RECORDS = 2
_MIN_TYPED_ROWS = 3
_MAX_SAMPLED_TITLES = 40
_MIN_HEADING_RANK = 6
_MAX_RECORD_LENGTH = 1500
_MAX_STREET_LENGTH = 90
_MAX_HEADING_LENGTH = 70
_PREMISES_POSTCODE_TOWN = re.compile(r"([^\W\d].+), (\d{4,5}) ([^\d,]+)")
_TIME_OF_DAY = re.compile(r"\d(?::\d\d|[ap]m\b| (?:[ap]\.m\.|Uhr\b))")
_POSTCODE_CELL = re.compile(r"[A-Z\d]{2,7}(?:[ -][A-Z\d]{2,4})?")


def align_with_records(
    page: Page, addresses: Sequence[ParsedAddress], parse_span: SpanParser, countries: Sequence[str]
) -> list[ParsedAddress]:
    """`addresses` with those in lists parsed again within their own records and completed from columns and headings."""
    remaining = dict.fromkeys(addresses)
    anchors = [each.street_span for each in addresses]
    aligned: list[ParsedAddress] = []
    for region in page.regions.find_regions(anchors) if len(anchors) >= _MIN_RECORDS else ():
        rows: dict[int, ParsedAddress] = {}
        for parsed in list(remaining):
            record_index = region.find_record_index(parsed.street_span.start)
            if record_index is not None and record_index not in rows:
                rows[record_index] = parsed
                del remaining[parsed]
        _confine_to_records(page, region, rows, parse_span)
        _move_to_street_column(page.text, region, rows)
        taken_spans = [Span(each.address.start, each.address.end) for each in (*remaining, *aligned, *rows.values())]
        _add_unparsed_rows(page, region, rows, parse_span, taken_spans)
        _fill_from_columns(page, region, rows)
        _inherit_towns(page, region, rows, countries)
        is_numbered = 2 * sum(any(map(str.isdigit, each.address.street or "")) for each in rows.values()) >= len(rows)
        for record_index, parsed in rows.items():
            aligned.append(
                _inherit_country(page, parsed, region, record_index)._replace(
                    row_count=len(rows), list_start=region.records[0].span.start, is_list_numbered=is_numbered
                )
            )
    return sorted([*remaining, *aligned], key=lambda each: each.address.start)


def _confine_to_records(
    page: Page, region: RecordRegion, rows: dict[int, ParsedAddress], parse_span: SpanParser
) -> None:
    """Parse a record alone if its address reaches into another one, where markup shows the boundary."""
    for record_index, parsed in rows.items():
        reached = {region.find_record_index(offset) for offset in (parsed.address.start, parsed.address.end - 1)}
        postcode, end = parsed.address.postcode, parsed.address.end
        if postcode and not page.text.startswith(f"\n{postcode} ", end - len(postcode) - 1):  # unless a house number
            continue
        later_index = max(index for index in (*reached, record_index) if index is not None)
        span = region.records[record_index].span
        enters_record = reached - {None, record_index} and _has_marked_start(page, region.records[later_index])
        if enters_record or page.outline.find_headings(span.end, parsed.address.end):
            rows[record_index] = next(iter(parse_span(span)), _keep_street_only(parsed))


def _has_marked_start(page: Page, record: RegionRecord) -> bool:
    if len(record.elements) == 1 and page.text_index.get_span(record.elements[0]) == record.span:
        return True
    return bool(page.outline.find_headings(record.span.start, record.span.start + 1))


def _keep_street_only(parsed: ParsedAddress) -> ParsedAddress:
    start, end = parsed.street_span
    address = Address(start=start, end=end, street=parsed.address.street, po_box=parsed.address.po_box)
    return ParsedAddress(address, parsed.street_span, None, (), parsed.score)


def _move_to_street_column(text: str, region: RecordRegion, rows: dict[int, ParsedAddress]) -> None:
    """A street that starts in an earlier column than the others is cut to start in theirs."""
    column = _find_street_column(region, rows) if len(rows) >= _MIN_TYPED_ROWS else None
    for record_index, parsed in rows.items() if column else ():
        cell = column.cells[record_index] if column else None
        if cell and parsed.street_span.start < cell.start < parsed.street_span.end:
            street_span = Span(cell.start, parsed.street_span.end)
            address = replace(parsed.address, start=cell.start, street=text[slice(*street_span)].replace("\n", " "))
            rows[record_index] = parsed._replace(address=address, street_span=street_span)


def _add_unparsed_rows(
    page: Page,
    region: RecordRegion,
    rows: dict[int, ParsedAddress],
    parse_span: SpanParser,
    taken_spans: Sequence[Span],
) -> None:
    """A record without an address is parsed alone, and otherwise takes its cell of the streets' column."""
    occupied = {region.find_record_index(offset) for span in taken_spans for offset in (span.start, span.end - 1)}
    unparsed = [index for index in range(len(region.records)) if index not in occupied]
    if not unparsed or 3 * len(rows) < len(unparsed):
        return
    column = _find_street_column(region, rows)
    is_column_certain = len(rows) >= _MIN_TYPED_ROWS
    for record_index in unparsed:
        span = region.records[record_index].span
        parsed = next(iter(parse_span(span)), None) if span.end - span.start < _MAX_RECORD_LENGTH else None
        cell = column.cells[record_index] if column else None
        if parsed is None and cell and cell.end - cell.start < _MAX_STREET_LENGTH:
            parsed = _split_cell(page.text, cell, needs_street_word=not is_column_certain)
        if parsed:
            rows[record_index] = parsed


def _find_street_column(region: RecordRegion, rows: dict[int, ParsedAddress]) -> Column | None:
    """The column in which most addresses start, if there are several."""
    for column in region.columns:
        cells = ((column.cells[index], parsed) for index, parsed in rows.items())
        count = sum(cell is not None and cell.start == parsed.address.start for cell, parsed in cells)
        if count >= 2 and 3 * count >= 2 * len(rows):
            return column
    return None


def _split_cell(text: str, cell: Span, needs_street_word: bool) -> ParsedAddress | None:
    """A cell is a street with its number, or a name before a known town. A town alone is no address."""
    if _TIME_OF_DAY.search(text, *cell):
        return None
    if parts := _PREMISES_POSTCODE_TOWN.fullmatch(text, *cell):
        address = Address(start=cell.start, end=cell.end, street=parts[1], postcode=parts[2], city=parts[3])
        return ParsedAddress(address, Span(*parts.span(1)), None, (), 0.0)
    street, _, last_part = text[cell.start : cell.end].rpartition(", ")
    has_town = bool(street) and find_town_name(last_part) is not None
    if not has_town:
        street = text[cell.start : cell.end]
    words = tokenize(street, 0, len(street)).words
    if all(word.is_number or "unit" in word.classes for word in words):
        return None
    has_street_word = any("street" in word.classes or "street*" in word.classes for word in words)
    is_street = has_street_word or (not needs_street_word and any(word.is_number for word in words))
    if (
        not is_street
        or not any(word.key and not word.is_number for word in words)
        or any(not word.key for word in words)
    ):
        return None
    address = Address(start=cell.start, end=cell.end, street=street, city=last_part if has_town else None)
    return ParsedAddress(address, Span(cell.start, cell.start + len(street)), None, (), 0.0)


def _fill_from_columns(page: Page, region: RecordRegion, rows: dict[int, ParsedAddress]) -> None:
    """Take a missing town or postcode from a column that is typed so by its header or by most of its cells."""
    if len(rows) < _MIN_TYPED_ROWS or all(each.address.city and each.address.postcode for each in rows.values()):
        return
    for column in region.columns:
        cells = {index: cell for index in rows if (cell := column.cells[index]) and cell.end - cell.start < 40}
        if 2 * len(cells) <= len(rows):
            continue
        values = {index: page.text[cell.start : cell.end] for index, cell in cells.items()}
        part = _get_column_part(column.header, values, rows)
        for index, value in values.items() if part else ():
            parsed = rows[index]
            if part and not getattr(parsed.address, part) and value != parsed.address.street:
                rows[index] = parsed._replace(address=replace(parsed.address, **{part: value}), is_inherited=True)


def _get_column_part(header: str, values: dict[int, str], rows: dict[int, ParsedAddress]) -> str | None:
    header_classes = {word_class for word in tokenize(header, 0, len(header)).words for word_class in word.classes}
    votes = Counter(
        part
        for index, value in values.items()
        for part in ("city", "postcode")
        if getattr(rows[index].address, part) == value
    )
    if "postcode_label" in header_classes or 2 * votes["postcode"] > len(values):
        return "postcode" if all(map(_POSTCODE_CELL.fullmatch, values.values())) else None
    if "city_label" in header_classes or 2 * votes["city"] > len(values):
        return "city"
    return "city" if 3 * sum(map(_is_town, values.values())) >= 2 * len(values) else None


def _is_town(name: str) -> bool:
    toponym = find_toponym(make_town_key(name))
    return toponym is not None and bool(toponym.town_sizes) and not toponym.country and len(name) > 2


def _inherit_towns(page: Page, region: RecordRegion, rows: dict[int, ParsedAddress], countries: Sequence[str]) -> None:
    """A row without a known town takes that of its title or, if it has no town at all, of a heading above it.

    Titles count only if half of them name a town, since a single name that contains a town's is a coincidence.
    """
    incomplete = {index: parsed for index, parsed in rows.items() if not _is_local_town(parsed.address.city, countries)}
    if not incomplete:
        return
    title_towns = {
        index: _find_first_town(page, [Span(region.records[index].span.start, parsed.address.start)], countries)
        for index, parsed in (rows if len(rows) <= _MAX_SAMPLED_TITLES else incomplete).items()
    }
    are_titles_towns = 2 * sum(map(bool, title_towns.values())) >= len(title_towns)
    for index, parsed in incomplete.items():
        town = title_towns[index] if are_titles_towns and not parsed.address.postcode else None
        if not parsed.address.city:
            headings = (Span(*heading[:2]) for heading in region.get_headings(index))
            town = (are_titles_towns and title_towns[index]) or _find_first_town(page, headings, countries)
        if town:
            rows[index] = parsed._replace(address=replace(parsed.address, city=town), is_inherited=True)


def _find_first_town(page: Page, spans: Iterable[Span], countries: Sequence[str]) -> str | None:
    towns = (find_town_in_text(text, countries, _MIN_HEADING_RANK) for text in _iter_short_texts(page, spans))
    return next(filter(None, towns), None)


def _is_local_town(city: str | None, countries: Sequence[str]) -> bool:
    toponym = find_town_name(city)
    return toponym is not None and (not countries or any(country in toponym.town_sizes for country in countries))


def _inherit_country(page: Page, parsed: ParsedAddress, region: RecordRegion, record_index: int) -> ParsedAddress:
    """From the record's first line or a heading above it, where that is a country's name and nothing else."""
    if parsed.printed_country:
        return parsed
    spans = [region.fields[record_index][0], *(Span(*each[:2]) for each in region.get_headings(record_index))]
    for text in _iter_short_texts(page, spans):
        if (toponym := find_toponym(make_town_key(text))) and toponym.country and not toponym.region_countries:
            return parsed._replace(printed_country=text)
    return parsed


def _iter_short_texts(page: Page, spans: Iterable[Span]) -> Iterator[str]:
    return (page.text[start:end] for start, end in spans if end - start <= _MAX_HEADING_LENGTH)
