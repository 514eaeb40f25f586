"""Where a phone number starts and ends in a run of digits, and its E.164 form."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import phonenumbers

_E164_DIGITS = 15
MAX_DIGITS = _E164_DIGITS + 2  # after the international prefix 00

_DASHES = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u30fc\uff0d"
_ASCII_PUNCTUATION = str.maketrans("\uff0b\uff08\uff09\u00ad\u200b" + _DASHES, "+()--" + "-" * len(_DASHES))
DIGIT_RUN = re.compile(
    rf"""[+(\uff0b\uff08\d](?:
        (?:(?<=1)[-.\ ]\(?\d|(?<=\()\d)?\d\d\)?[-.\ ](?:\d{{3}}[-.\ ][A-Z]{{4}}|(?:\d{{0,3}}-?[A-Z]-?){{4,8}}[A-Z])\b
        (?:\ ?\([\d-]{{4,8}}\))?  # 1-800-FLOWERS (356-9377)
        | [\d\ ()./+\uff0b\uff08\uff09\u00ad\u200b{_DASHES}-]{{2,40}}\d(?!:\d\d|(?<!\d{{3}})\d:\d\d)  # not into "9:00"
    )""",
    re.VERBOSE,
)
NORTH_AMERICAN_FORMAT = re.compile(r"(?:1\W{0,2})?\(?\d{3}(?! \d{3} )\W{1,3}\w{3}\W{1,3}\w{4}")

_OTHER_NUMBER = re.compile(
    r"""\d\d?([./-])\ ?\d\d?\1\ ?(?:19|20)\d\d\b(?![./-]\d)  # dates
    | (?:19|20)\d\d([./-])[01]\d\2[0-3]\d\b
    | (?:19|20)\d\d\W+(?:19|20)\d\d\b  # a range of years
    | \d\d?\.\d\d\ ?-\ ?\d\d?\.\d\d\b  # a range of times
    | [1-9]\d{0,2}\.\d{5,}$  # a coordinate
    | \d{5}-\d{4}$(?<!0\d{4}-\d{4})  # ZIP+4
    | \d{2,3}\.\d{3}\.\d{3}(?:/\d{4})?-\d\d?$  # Brazilian and Chilean tax numbers
    """,
    re.VERBOSE,
)
_NUMBER_BOUNDARY = re.compile(
    r"""\ ?/ | \ ?-?\ ?\+
    | \ (?:-\ )?(?=\(?0(?:\W{0,3}\d){7})  # a second number with its trunk prefix
    | (?<![.]\d\d)\ \(?(?=[012]?\d\.[0-5]\d\ ?- | 24/7)  # opening hours
    """,
    re.VERBOSE,
)
_GROUP_END = re.compile(r"\d(?=[ /(]|-\d{1,2}$|-(?:\W{0,2}\d){7})")
_RANGE_SUFFIX = re.compile(r"\d{4}-\d\d?$")  # consecutive lines: "2345-6789-90"
_DIALLING_PREFIX = re.compile(r"\(?(?:(?:\+|00)\W{0,2}\d{1,3})?[\W0]*")
_INTERNATIONAL_PREFIX = re.compile(r"\(?(?:\+|00(?= ?[1-9]))")
_FORMER_TRUNK_PREFIX = re.compile(r"8[ -]?(?=\(0\d)")  # still printed in Ukraine and Belarus
_NORTH_AMERICAN_PARTS = re.compile(r"(?:\+?1\W{0,2})?\(?([2-9]\d\d)\W{0,3}(\d{3})\W{0,3}(\d{4})")
_VANITY_DIGITS = re.compile(r"(?<=[A-Z]) ?\(.*")
_NON_ALPHANUMERIC = re.compile(r"[^\dA-Z]+")
_MIN_NATIONAL_DIGITS = 7


class ParsedNumber(NamedTuple):
    text: str
    """The start of the run in ASCII, with one character for each printed character."""
    number: phonenumbers.PhoneNumber | None
    """None unless it has the length of a complete number of its country."""

    @property
    def e164(self) -> str | None:
        if self.number is None:
            return None
        return f"+{self.number.country_code}{phonenumbers.national_significant_number(self.number)}"


@lru_cache(maxsize=2048)
def parse_leading_number(run: str, country: str | None) -> ParsedNumber | None:
    """Parse the number at the start of `run`, in which another number, an extension or a time may follow.

    Return None if `run` starts with a date, a time or another number that is not a phone number.
    """
    run = convert_to_ascii(run)
    if _OTHER_NUMBER.match(run):
        return None
    run = _truncate_at_boundary(run)
    if parsed := _find_complete_prefix(run, country):
        return parsed
    if run.count("(") > run.count(")"):
        run = run[: run.rindex("(")].rstrip() or run
    return ParsedNumber(run, None)


def convert_to_ascii(run: str) -> str:
    """Replace the digits and punctuation of other scripts in `run`. The length does not change."""
    if run.isascii():
        return run
    return "".join(str(unicodedata.decimal(character, character)) for character in run.translate(_ASCII_PUNCTUATION))


def get_digits(printed: str) -> str:
    """Return the digits of `printed` in ASCII, and the letters of a vanity number."""
    return _NON_ALPHANUMERIC.sub("", convert_to_ascii(printed))


def is_valid_as_printed(parsed: ParsedNumber, country: str | None) -> bool:
    """Return whether the number is assigned in `country`, and has the trunk prefix with which it is dialled there."""
    if parsed.number is None:
        return False
    if _INTERNATIONAL_PREFIX.match(parsed.text):
        return phonenumbers.is_valid_number(parsed.number)
    if not phonenumbers.is_valid_number_for_region(parsed.number, country or "ZZ"):
        return False
    if parsed.text.lstrip("(").startswith("0") or _FORMER_TRUNK_PREFIX.match(parsed.text):
        return True
    if get_digits(parsed.text) == (parsed.e164 or "")[1:] and not parsed.text.isdigit():  # only the "+" is omitted
        return True
    national = phonenumbers.format_number(parsed.number, phonenumbers.PhoneNumberFormat.NATIONAL)
    return not national.lstrip("(").startswith("0")


def _truncate_at_boundary(run: str) -> str:
    """Where numbers vary in length, as in Germany, only punctuation shows that "0261 99901/-12" has ended."""
    prefix = _DIALLING_PREFIX.match(run)
    national_start = prefix.end() if prefix else 0
    for boundary in _NUMBER_BOUNDARY.finditer(run, national_start):
        if sum(map(str.isdigit, run[national_start : boundary.start()])) >= _MIN_NATIONAL_DIGITS:
            return run[: boundary.start()].rstrip(" -.(")
    return run


def _find_complete_prefix(run: str, country: str | None) -> ParsedNumber | None:
    """Return all of `run` if it is a complete number. Of its complete prefixes, prefer the longest valid one."""
    longest = None
    if number := _parse_number(run, country):
        longest = ParsedNumber(run, number)
        if not _RANGE_SUFFIX.search(run) or phonenumbers.is_valid_number(number):
            return longest
    for group in reversed(list(_GROUP_END.finditer(run))):
        prefix = run[: group.end()]
        if number := _parse_number(prefix, country):
            if phonenumbers.is_valid_number(number):
                return ParsedNumber(prefix, number)
            longest = longest or ParsedNumber(prefix, number)
    return longest


def _parse_number(text: str, country: str | None) -> phonenumbers.PhoneNumber | None:
    if country in ("US", "CA") and (parts := _NORTH_AMERICAN_PARTS.fullmatch(text)):  # ten times as fast as `parse`
        return phonenumbers.PhoneNumber(1, int("".join(parts.groups())))
    if text.count("(") > text.count(")") + text.startswith("("):
        return None
    if text.endswith(")"):
        text = _VANITY_DIGITS.sub("", text)
    if prefix := _INTERNATIONAL_PREFIX.match(text):
        digits = "+" + get_digits(text[prefix.end() :].replace("(0)", ""))
    elif country is None:
        return None
    else:
        digits = get_digits(text[1:] if _FORMER_TRUNK_PREFIX.match(text) else text)
    if not _MIN_NATIONAL_DIGITS <= len(digits) <= MAX_DIGITS:
        return None
    try:
        number = phonenumbers.parse(digits, country)
    except phonenumbers.NumberParseException:
        return None
    is_complete = phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
    return number if is_complete and len(f"{number.country_code}{number.national_number}") <= _E164_DIGITS else None
