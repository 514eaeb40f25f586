"""Splits a block of text into addresses and their parts with the tagger."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ...knowledge.compiler.patterns import KnowledgeBase
from ...knowledge.towns import find_toponym, make_town_key
from ..page.text import Span
from .features import TaggerContext, extract_feature_groups
from .field_groups import group_fields, is_delivery_field
from .lexer import Tokens, describe_word, tokenize
from .models import Address
from .tagger import TaggedField, Tagger

_CONJUNCTION = re.compile(r"(?:&|\b(?:and|und|et|en|y|e)) \Z")
_MAX_ABBREVIATION_LENGTH = 4
_LARGE_TOWN_SIZE_CLASS, _CITY_SIZE_CLASS = 6, 7
_MAX_POSTAL_DISTRICT_LENGTH = 2
_COUNTRY_PREFIX = re.compile(r"^[A-Z]{1,3} ?[-–] ?(?=\d{4})")
_LOWER_CASE_WORD = re.compile(r" [a-z]")
_NO_STREET = re.compile(r"\d:\d\d|@|\d\.\d\d[a-z]|(?:^| )[a-zäöüß]{7,}\. [A-Z][a-z]+ \w")
"""A time, an e-mail address, a version number, or the end of a sentence."""
_PERSONAL_NAME_HEAD = re.compile(r"(?:^|(?<=[\n,:] )|(?<=\n))[A-Z][a-zé]+ (?:de|von|van|van der|da|di|zu) \Z")
_NUMBERED_ROAD = re.compile(r"(?i)\b(?:county|state|farm|ranch) (?:road|rd|highway|route)$|\b(?:highway|hwy)$")
_ROAD_LETTERS = re.compile(r" [A-Z]{1,3},")
_NUMBER_PREFIX = re.compile(r"(?:[$€£]|\d,)\d\Z")
_DAY_AND_MONTH = re.compile(r"[0-3]?\d/[0-3]\d ")
_WEEKDAY_RANGE = re.compile(r"[^\W\d]{2,10}\.? ?[-–] ?[^\W\d]{2,10}\.?:? \d\d?(?:[:.]\d\d| ?[ap]m)")
_OPENING_SIGN = re.compile(r"(?:# ?|(?<!\S)['’])\Z")
_PATTERN_PARTS = ("street", "unit", "po_box", "postcode", "city", "region")


class ParsedAddress(NamedTuple):
    address: Address
    """Its `country` is that of an agreeing pattern, or None."""
    street_span: Span
    """That of the PO box where there is no street."""
    printed_country: str | None
    districts: tuple[str, ...]
    score: float | None
    """The tagger's log-odds, or None if only a pattern matched."""
    is_inherited: bool = False
    """Its town or postcode comes from another column or a heading."""
    row_count: int = 1
    """The number of addresses in its record region."""
    list_start: int = 0
    """The offset of its record region."""
    is_list_numbered: bool = False
    """Most streets of its record region have a house number."""


def parse_window(
    text: str, window: Span, context: TaggerContext, tagger: Tagger, knowledge: KnowledgeBase
) -> Iterator[ParsedAddress]:
    """The addresses in `text` within `window`. Each has a street or a PO box."""
    tokens = tokenize(text, *window)
    if tokens.words:
        fields = tagger.tag_fields(extract_feature_groups(text, tokens, context, knowledge))
        for group in group_fields(fields, tokens):
            addresses = _build_addresses(text, tokens, group)
            yield from (parsed for parsed in addresses if _is_plausible(parsed, text))


def find_part_spans(text: str, address: Address) -> dict[str, Span]:
    """Where each part of a pattern's `address` lies in `text`."""
    printed, spans = text[address.start : address.end].replace("\n", " "), {}
    for part in _PATTERN_PARTS:
        if value := getattr(address, part):
            offset = printed.find(value) if part in ("street", "unit", "po_box") else printed.rfind(value)
            if offset >= 0:
                spans[part] = Span(address.start + offset, address.start + offset + len(value))
    return spans


def build_marks(text: str, matches: Sequence[Address], announced_spans: Sequence[Span]) -> Mapping[int, str]:
    """The `marks` of a `TaggerContext`, from the patterns' `matches` and the lines that the markup announces."""
    marks = {}
    for span in announced_spans:
        marks.update(dict.fromkeys(range(*span), "announced"))
    for match in matches:
        strength = "sure" if match.sure else "weak"
        parts = dict.fromkeys(range(match.start, match.end), f"{strength}:other")
        for part, span in find_part_spans(text, match).items():
            parts.update(dict.fromkeys(range(*span), f"{strength}:{part}"))
            parts[span.start] += ":first"
        marks.update({offset: f"{part} {marks.get(offset, '')}" for offset, part in parts.items()})
    return marks


def _is_plausible(parsed: ParsedAddress, text: str) -> bool:
    street, start = parsed.address.street or "", parsed.street_span.start
    if _NO_STREET.search(street) or _NUMBER_PREFIX.search(text, max(0, start - 2), start + 1):
        return False
    follows_other_address = text.endswith(", ", 0, parsed.address.start) and "\n" in text[parsed.address.start : start]
    if follows_other_address and not parsed.address.postcode and not any(map(str.isdigit, street)):
        return False  # the town ends the previous line's address, and the "street" is the next record's name
    is_dated_title = _DAY_AND_MONTH.match(street) and not parsed.address.postcode
    return not is_dated_title or "street" in tokenize(street, 0, len(street)).words[-1].classes


def _build_addresses(text: str, tokens: Tokens, fields: Sequence[TaggedField]) -> Iterator[ParsedAddress]:
    """Streets that a conjunction joins share the town. Of others that stand apart, the most certain one counts."""
    streets = [field for field in fields if field.name == "street"]
    if len(streets) == 2 and streets[0].end_token < streets[1].first_token:
        boundary = streets[1].first_token
        preceding_text = text[tokens.ends[streets[0].end_token - 1] : tokens.starts[boundary]]
        if _CONJUNCTION.search(preceding_text):
            second = _build_address(text, tokens, [field for field in fields if field.first_token >= boundary])
            first = _build_address(text, tokens, [field for field in fields if field.first_token < boundary])
            locality = {part: getattr(second.address, part) for part in ("postcode", "city", "region")}
            yield first._replace(address=replace(first.address, **locality), printed_country=second.printed_country)
            yield second
            return
        weaker = min(streets, key=lambda field: field.score)
        fields = [field._replace(name="district") if field is weaker else field for field in fields]
    if any(map(is_delivery_field, fields)):
        yield _build_address(text, tokens, fields)


def _build_address(text: str, tokens: Tokens, fields: Sequence[TaggedField]) -> ParsedAddress:
    spans: dict[str, list[Span]] = {}
    for previous, field in zip([None, *fields], fields, strict=False):
        span = _get_field_span(text, tokens, field)
        if previous and previous.name == field.name == "street":
            span = Span(spans["street"].pop().start, span.end)
        name = field.name
        if name == "street" and (head := _PERSONAL_NAME_HEAD.search(text, max(0, span.start - 30), span.start)):
            span = Span(head.start(), span.end)
        if name == "street" and _ROAD_LETTERS.match(text, span.end) and _NUMBERED_ROAD.search(text, *span):
            span = Span(span.start, text.index(",", span.end))
        if name == "postcode" and span.end - span.start <= _MAX_POSTAL_DISTRICT_LENGTH:  # "Dublin 2"
            name = "city" if previous and previous.name == "city" and not text[span.end - 1].islower() else "district"
            span = Span(spans["city"].pop().start, span.end) if name == "city" else span
        if name == "city" and text[span.start - 1] == "\n" and _WEEKDAY_RANGE.match(text, span.start):
            continue
        spans.setdefault(name, []).append(span)
    values = {name: [text[start:end].replace("\n", " ") for start, end in each] for name, each in spans.items()}
    first_values = {name: each[0] for name, each in values.items()}
    city, region, districts = _select_town(values)
    all_spans = [span for each in spans.values() for span in each]
    address = Address(
        start=min(all_spans).start,
        end=max(all_spans).end,
        street=first_values.get("street"),
        unit=", ".join(values.get("unit", ())) or None,
        po_box=first_values.get("po_box"),
        postcode=_COUNTRY_PREFIX.sub("", first_values.get("postcode", "")) or None,
        city=city and _trim_trailing_words(city),
        region=region,
    )
    street_span = (spans.get("street") or spans["po_box"])[0]
    score = sum(field.score for field in fields)
    return ParsedAddress(address, street_span, first_values.get("country"), districts, score)


def _trim_trailing_words(city: str) -> str:
    """A sentence may go on after a known town: "Zürich zu Hause"."""
    match = _LOWER_CASE_WORD.search(city)
    if match and not find_toponym(make_town_key(city)) and city[0].isupper():
        return city[: match.start()] if find_toponym(make_town_key(city[: match.start()])) else city
    return city


def _select_town(values: Mapping[str, list[str]]) -> tuple[str | None, str | None, tuple[str, ...]]:
    """The town, region and districts. A much larger town among the other names displaces the tagged one."""
    cities, districts = values.get("city", []), values.get("district", [])
    region = next((name for name in values.get("region", ()) if not name.islower() or len(name) > 2), None)
    city = max(reversed(cities), key=_get_size_class, default=None)
    region_toponym = find_toponym(make_town_key(region)) if region and len(region) > 3 else None
    rivals = [*districts, *([region] if region and region_toponym and not region_toponym.region_countries else [])]
    own_size_class = _get_size_class(city) if city else 0
    if own_size_class:  # a district may share its name with a distant city, so only the region is a rival
        rivals = rivals[len(districts) :]
    rival = max(reversed(rivals), key=_get_size_class, default=None)
    min_size_class = _CITY_SIZE_CLASS if own_size_class else _LARGE_TOWN_SIZE_CLASS if city else 1
    if rival and own_size_class < min_size_class <= _get_size_class(rival) and not describe_word(rival).classes:
        city, region = rival, None if rival == region else region
    return city, region, tuple(name for name in (*districts, *cities) if name != city)


def _get_size_class(name: str) -> int:
    toponym = find_toponym(make_town_key(name))
    return max(toponym.town_sizes.values(), default=0) if toponym and not toponym.country else 0


def _get_field_span(text: str, tokens: Tokens, field: TaggedField) -> Span:
    """The field's tokens, with the signs that belong to them: "#", an abbreviation's full stop, a closing bracket."""
    start, end = tokens.starts[field.first_token], tokens.ends[field.end_token - 1]
    if sign := _OPENING_SIGN.search(text, max(0, start - 2), start):
        start -= len(sign[0])
    last_word = tokens.words[field.end_token - 1]
    is_abbreviation = last_word.classes and len(last_word.key) <= _MAX_ABBREVIATION_LENGTH and field.name != "city"
    if text.startswith(".", end) and (
        text[end - 2] == "." or (is_abbreviation and text[end + 1 : end + 2] in (",", "\n"))
    ):
        end += 1
    if text.startswith(")", end) and "(" in text[start:end]:
        end += 1
    return Span(start, end)
