"""Finds phone numbers in text, and excludes fax, register and struck-out numbers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..page import Page
from .phone_labels import (
    MAX_LABEL_LENGTH,
    Label,
    classify_column_header,
    classify_leading_label,
    classify_markup,
    find_trailing_label,
    follows_register_name,
    follows_sideline_heading,
)
from .phone_syntax import (
    DIGIT_RUN,
    MAX_DIGITS,
    NORTH_AMERICAN_FORMAT,
    ParsedNumber,
    get_digits,
    is_valid_as_printed,
    parse_leading_number,
)

_TRUNK_PREFIX_FORMAT = re.compile(
    r"(?:8 ?)?\(0\d{1,4}\)[ -]?\d[\d -]{4,9}\d|0[1-9]\d{0,3}(?: ?[-/] ?|[ .])\d[\d .-]{4,9}\d"
)
_AREA_CODE_FORMAT = re.compile(r"(?:8 ?)?\(\d{2,4}\) ?\d{3,5}(?:[ -]\d{2,4}){1,2}")
_PRECEDING_NUMBER = re.compile(r"\d{2,5}(?:-\d{4})? (?:- )?(?=\+|\(\d{2,5}\)|\d{3}[-.]\d{3}[-.]\d{4})")
"""A postcode, a room number or the minutes of a time, in one run with a phone number."""
_BRAZILIAN_POSTCODE = re.compile(r"\d\d\.?\d{3}-\d{3}")
_ENUMERATION_SEPARATOR = re.compile(r" ?[,/;] ?")
_IDENTIFIER_PREFIX = re.compile(r"(?:[A-Za-z][/=_-]?|[#$€£¥₹] ?|\d[,:])\Z")
_ACRONYM = re.compile(r"\b[A-Z]{2,6}[.:]? \Z")  # of a register that the word lists lack
_SHORT_NUMBER_END = re.compile(r"\.?(?:\n|$| [|•·])")
_YEAR = re.compile(r"(?:19|20)\d\d")
_STRUCK_OUT_MARKERS = ("line-through", "strike", "struck")
_MIN_DIGITS = 6
_KEY_LENGTH = 7


class PhoneMatch(NamedTuple):
    start: int
    end: int
    printed: str
    e164: str | None
    is_sideline: bool
    """It is for emergencies or messages, so it is a place's phone only if there is no other."""
    is_labelled: bool = False

    @property
    def key(self) -> str:
        """The last digits, which are equal for the national and the international format."""
        return (self.e164 or get_digits(self.printed))[-_KEY_LENGTH:]


def find_phones(text: str, start: int, end: int, country: str | None, page: Page | None = None) -> Iterator[PhoneMatch]:
    """Yield the voice numbers between the offsets `start` and `end`, in order.

    If `text` is `page.text`, pass `page`, so that icons, column headers and struck-out text are considered.
    """
    offset, label_start = start, max(0, start - MAX_LABEL_LENGTH)
    previous_label: Label | None = None
    while match := DIGIT_RUN.search(text, offset, end):
        number_start, offset = match.span()
        if len(match[0]) < _MIN_DIGITS and not _is_short_number(text, match):
            continue
        parsed = parse_leading_number(match[0], country)
        if not (parsed and parsed.number) and (preceding := _PRECEDING_NUMBER.match(text, number_start, end)):
            offset = preceding.end()
            continue
        if parsed is None:
            label_start = offset
            continue
        offset = number_start + len(parsed.text)
        leading_text = text[max(label_start, number_start - MAX_LABEL_LENGTH) : number_start]
        trailing = find_trailing_label(text, offset, leading_text)
        if trailing:
            label: Label | None = trailing[0]
        elif _ENUMERATION_SEPARATOR.fullmatch(leading_text):
            label = previous_label
        else:
            label = _classify_number(text, number_start, leading_text, page)
        if label is None and parsed.text.isdigit() and follows_register_name(text, label_start, number_start):
            label = "register"
        label_start, previous_label = (trailing[1], None) if trailing else (offset, label)
        if label in ("fax", "register") or not _is_phone(parsed, label is not None, leading_text, country):
            continue
        if page and page.get_derived(_has_struck_out_markup) and page.text_index.is_struck_out(offset - 1):
            continue
        is_sideline = label == "sideline" or follows_sideline_heading(text, number_start)
        yield PhoneMatch(number_start, offset, text[number_start:offset], parsed.e164, is_sideline, label is not None)


def parse_phone(value: str, country: str | None) -> PhoneMatch | None:
    """Parse a `value` that is known to be a phone number, such as the target of a `tel:` link."""
    match = DIGIT_RUN.search(value)
    parsed = parse_leading_number(match[0], country) if match else None
    if match is None or parsed is None or not _MIN_DIGITS <= len(get_digits(parsed.text)) <= MAX_DIGITS:
        return None
    end = match.start() + len(parsed.text)
    return PhoneMatch(match.start(), end, value[match.start() : end], parsed.e164, False, True)


def to_e164(printed: str, country: str | None) -> str | None:
    """Return `printed` in E.164 format, or None if it is not a complete number."""
    phone = parse_phone(printed, country)
    return phone.e164 if phone else None


def _classify_number(text: str, offset: int, leading_text: str, page: Page | None) -> Label | None:
    """A label on the line of the number has precedence over markup, which has precedence over the line above."""
    label = classify_leading_label(leading_text)
    starts_line = offset == 0 or text[offset - 1] == "\n"
    if page is None or (label and not starts_line):
        return label
    index = page.text_index
    if starts_line and (column_label := classify_column_header(index, offset)):
        is_label_in_cell = label and index.get_column_header(offset - 2) == index.get_column_header(offset)
        return label if is_label_in_cell else column_label
    return label or classify_markup(index, offset)


def _is_short_number(text: str, match: re.Match[str]) -> bool:
    """A number of 4 or 5 digits must fill the rest of its line after a label with punctuation: "Hotline: 16123"."""
    start, end = match.span()
    if text[start - 2 : start] not in (": ", ". ") or not match[0].isdigit() or _YEAR.fullmatch(match[0]):
        return False
    label = classify_leading_label(text[max(0, start - MAX_LABEL_LENGTH) : start])
    return label == "phone" and _SHORT_NUMBER_END.match(text, end) is not None


def _is_phone(parsed: ParsedNumber, is_labelled: bool, leading_text: str, country: str | None) -> bool:
    """Without a label, a number needs a format that only phone numbers have, or must be valid in `country`."""
    text = parsed.text
    digit_count = len(get_digits(text))
    if digit_count < _MIN_DIGITS:
        return is_labelled and text.isdigit()
    if parsed.number is None and digit_count > MAX_DIGITS:
        return False
    if _BRAZILIAN_POSTCODE.fullmatch(text) and (country == "BR" or "." in text):
        return False  # its label "CEP" is also a Turkish label for a mobile number
    if is_labelled or "+" in text[:2] or NORTH_AMERICAN_FORMAT.fullmatch(text):
        return True
    if text[0] != "(" and _IDENTIFIER_PREFIX.search(leading_text[-2:]):
        return False
    if digit_count >= 9 and _AREA_CODE_FORMAT.fullmatch(text):
        return True
    if text.isdigit() and text[0] != "0" and _ACRONYM.search(leading_text):
        return False
    if is_valid_as_printed(parsed, country):
        return True
    is_unverifiable = country is None or text[0] == "("
    return is_unverifiable and digit_count >= 9 and _TRUNK_PREFIX_FORMAT.fullmatch(text) is not None


def _has_struck_out_markup(page: Page) -> bool:
    """A prefilter, which spares most pages the index of their elements."""
    if next(page.root.iter("s", "del", "strike"), None) is not None:
        return True
    source = page.utf8
    return any(
        source.rfind(b"<", 0, offset) > source.rfind(b">", 0, offset)
        for marker in _STRUCK_OUT_MARKERS
        for offset in page.find_offsets(marker)
    )
