"""An address as it stands in a text."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec


class Address(msgspec.Struct, frozen=True, kw_only=True):
    """The parts are as printed, and None where they are not. `country` is an ISO 3166 code."""

    start: int
    end: int
    street: str | None = None
    unit: str | None = None
    po_box: str | None = None
    postcode: str | None = None
    city: str | None = None
    region: str | None = None
    country: str | None = None
    pattern: str = ""
    """The name of the pattern that matches it, if one does."""
    sure: bool = False
    """A street with its number, a postcode and a town, and something more that speaks for them."""
    confidence: float = 0.0
    """The probability that the street, town and country are right. Only `find_addresses` sets it."""


class CountryHints(NamedTuple):
    """Codes are in lower case."""

    countries: Sequence[str] = ()
    """The countries that the page points to, likeliest first."""
    explicit_country: str | None = None
    """The country that the caller gave."""
