"""Typed slots: numbers, money and dates, parsed in the format that the examples use."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Literal, get_args

import msgspec

from ...config.errors import UsageError
from ..datetimes import expand_year, parse_month_name

SlotTypeName = Literal["number", "money", "date"]

_SEPARATED_CENTS = re.compile(
    "(?<![\\d.,])(\\d++|\\d{1,3}(?:[.,]\\d{3})++)[.,]?[\\s\U000f0000-\U0010ffff]++[.,]?(\\d\\d)(?![.,]?\\d)"
    "(?![\\s\U000f0000-\U0010ffff]*+%)"
)
_NUMBER = re.compile(
    r"(?P<minus>(?<!\w)[-−])?[$€£¥]?"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<!\w)\.\d+)"
)
_MAX_NUMBER_LENGTH = 40
_MULTIPLIER = re.compile(r"[kKM](?!\w)")
_CURRENCY = (
    r"[$€£¥₹₽₩₺₪฿₫₱]|(?<![^\W\d])"
    r"(?:USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|Rs|Fr|kr|zł|Kč|Ft|[Ee]uros?)"
    r"(?![^\W\d])\.?"
)
_CURRENCY_PREFIX = re.compile(rf"(?:{_CURRENCY}) ?$")
_CURRENCY_SUFFIX = re.compile(rf"(?:[.,]-+)? ?(?:{_CURRENCY})(?!\d| \d+[.,]\d\d\b)|[.,]-")
_MINOR_UNIT = re.compile(r"(?i) ?(?:[¢￠]|(?:cents?|pence)\b)|[cp]\b")
_PERCENT = re.compile(r" ?%")
_QUANTITY_SUFFIX = re.compile(r"(?i) ?(?:[x×/]|for|für|pour|voor|por|per) ?(?:\W ?)?\d")
_NON_PRICE_PREFIX = re.compile(
    r"(?i)\b(?:save|saving|was|rrp|msrp|list(?: price)?|reg(?:ular)?(?: price)?|statt|uvp|sparen?|au lieu de|antes)"
    r"(?: up to)?\W{0,4}$"
)
_NON_PRICE_SUFFIX = re.compile(r"(?i)\W{0,3}(?:off|discount|rabatt|sparen|gespart|shipping|delivery|versand)\b")
_MAX_AFFIX_LENGTH = 24
_DECIMAL_POINT_LANGUAGES = ("", "en", "ja", "zh", "ko", "hi", "he", "th")
_MONTH_FIRST_LANGUAGES = ("", "en", "en-us")
_NUMERIC_DATE = re.compile(
    r"(?<!\d)(?P<first>\d{4}|\d\d?)(?P<separator>[./-]) ?(?P<second>\d\d?)(?P=separator) ?(?P<third>\d{4}|\d\d?)(?!\d)"
)
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?", r"(?P<month>[^\W\d]{3,})\.?", r"(?P<year>\d{4})"
_NAMED_MONTH_DATES = rf"\b{_DAY}[ -]?(?:of |de )?{_MONTH},?[ -](?:de )?{_YEAR}", rf"{_MONTH} {_DAY},? {_YEAR}"


class SlotType(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: SlotTypeName
    decimal_comma: bool = False
    """`1.299` is 1299."""
    day_first: bool = False
    """`03/04/2021` is in April."""

    def parse_value(self, text: str) -> int | float | str | None:
        """Return the first number in `text`, its price, or its first date as `2021-04-03`; None if it has none."""
        if self.kind == "date":
            return _parse_date(text, self.day_first)
        if self.kind == "money":
            return _parse_money(text, self.decimal_comma)
        match = _NUMBER.search(text)
        return match and _parse_number(match, self.decimal_comma)


def infer_slot_type(slot: str, kind: str, examples: Sequence[str], language: str) -> SlotType:
    """Infer the format of `slot` from `examples`, or from the page's `language` where they are ambiguous."""
    if kind not in get_args(SlotTypeName):
        raise UsageError(f"slot {slot!r}: there is no type {kind!r}; choose from {', '.join(get_args(SlotTypeName))}")
    if kind == "date":
        slot_type = SlotType("date", day_first=_is_day_first(examples, language))
    else:
        is_money = kind == "money"
        decimal_comma = _uses_decimal_comma(examples, language, is_money)
        slot_type = SlotType("money" if is_money else "number", decimal_comma=decimal_comma)
    if examples and all(slot_type.parse_value(text) is None for text in examples):
        raise UsageError(f"slot {slot!r}: {examples[0]!r} cannot be read as {kind}")
    return slot_type


def join_cents(content: str, decimal_separator: str) -> str:
    """Insert `decimal_separator` where only markup or whitespace precedes the cents, as in `39<sup>88</sup>`."""
    return _SEPARATED_CENTS.sub(lambda match: match[1] + decimal_separator + match[2], content, count=1)


def _is_day_first(examples: Sequence[str], language: str) -> bool:
    for match in filter(None, map(_NUMERIC_DATE.search, examples)):
        if len(match["first"]) < 4 and max(int(match["first"]), int(match["second"])) > 12:
            return int(match["first"]) > 12
    return language not in _MONTH_FIRST_LANGUAGES


def _uses_decimal_comma(examples: Sequence[str], language: str, is_money: bool) -> bool:
    for match in filter(None, map(_find_price if is_money else _NUMBER.search, examples)):
        if separator := _detect_decimal_separator(match["digits"], is_money):
            return separator == ","
    return language[:2] not in _DECIMAL_POINT_LANGUAGES


def _detect_decimal_separator(digits: str, is_money: bool = False) -> str | None:
    """Return the decimal separator of the format of `digits`, or None if that is ambiguous, as in `1,250`."""
    separators: list[str] = re.findall("[.,]", digits)
    if not separators:
        return None
    if len(set(separators)) > 1:
        return separators[-1]
    separator = separators[0]
    other_separator = "," if separator == "." else "."
    if len(separators) > 1:
        return other_separator
    integer_part, _, last_group = digits.rpartition(separator)
    if len(last_group) != 3 or len(integer_part) > 3 or not integer_part.strip("0"):
        return separator
    return other_separator if is_money else None


def _find_price(text: str) -> re.Match[str] | None:
    """Return the number in `text` that is most likely its price. A percentage never is."""
    matches = [match for match in _NUMBER.finditer(text) if not _PERCENT.match(text, match.end())]
    return max(matches, key=_rank_price) if len(matches) > 1 else next(iter(matches), None)


def _rank_price(match: re.Match[str]) -> tuple[bool, ...]:
    """Prefer an amount with a currency, then one that is no former price, discount or quantity."""
    text, end = match.string, match.end()
    prefix = text[max(match.start("digits") - _MAX_AFFIX_LENGTH, 0) : match.start("digits")]
    has_currency = bool(
        _CURRENCY_PREFIX.search(prefix) or _CURRENCY_SUFFIX.match(text, end) or _MINOR_UNIT.match(text, end)
    )
    is_other_amount = _NON_PRICE_PREFIX.search(prefix) or _NON_PRICE_SUFFIX.match(text, end) or match["minus"]
    is_quantity = not has_currency and match["digits"].isdecimal() and _QUANTITY_SUFFIX.match(text, end)
    return has_currency, not is_other_amount, not is_quantity


def _parse_money(text: str, decimal_comma: bool) -> float | None:
    if not (match := _find_price(text)) or (amount := _parse_number(match, decimal_comma)) is None:
        return None
    is_minor_unit = _MINOR_UNIT.match(text, match.end()) and not _CURRENCY_PREFIX.search(text[: match.start("digits")])
    return round(amount / 100, 6) if is_minor_unit else float(amount)


def _parse_number(match: re.Match[str], decimal_comma: bool) -> int | float | None:
    if len(match["digits"]) > _MAX_NUMBER_LENGTH:
        return None
    separator = _detect_decimal_separator(match["digits"]) or ("," if decimal_comma else ".")
    integer_part, _, fraction = (re.sub(r"\D", "", part) for part in match["digits"].partition(separator))
    number = float(f"{integer_part}.{fraction}") if fraction else int(integer_part)
    if multiplier := _MULTIPLIER.match(match.string, match.end()):
        number = round(number * (1_000_000 if multiplier[0] == "M" else 1000))
    return -number if match["minus"] else number


def _parse_date(text: str, day_first: bool) -> str | None:
    if match := _NUMERIC_DATE.search(text):
        return _parse_numeric_date(match, day_first)
    for pattern in _NAMED_MONTH_DATES:
        for match in re.finditer(pattern, text.lower()):
            if month := parse_month_name(match["month"]):
                return _format_iso_date(int(match["year"]), month, int(match["day"]))
    return None


def _parse_numeric_date(match: re.Match[str], day_first: bool) -> str | None:
    """Parse in the preferred order of day and month, or in the other order if that gives no valid date."""
    first, second, third = int(match["first"]), int(match["second"]), int(match["third"])
    if len(match["first"]) == 4:
        return _format_iso_date(first, second, third)
    year = third if len(match["third"]) == 4 else expand_year(third)
    day_first_date, month_first_date = _format_iso_date(year, second, first), _format_iso_date(year, first, second)
    if day_first or match["separator"] == ".":
        return day_first_date or month_first_date
    return month_first_date or day_first_date


def _format_iso_date(year: int, month: int, day: int) -> str | None:
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return None
