"""The postal formats of google-i18n-address, exposed to the rules as `@postal_…` functions."""

from functools import cache
from typing import Any

from clingo import Function, String, Symbol
from i18naddress import load_validation_data


class PostalFormats:
    """A clingo grounding context: rule files call its methods by name.

    `country` is an ISO 3166 code in lower case. An unknown one gives an empty list.
    """

    def postal_countries(self) -> list[Symbol]:
        return [Function(code) for code in _load_formats()]

    def postal_name(self, country: Symbol) -> list[Symbol]:
        return [String(name.lower()) for name in _get_field_values(country, "name")]

    def postal_code(self, country: Symbol) -> list[Symbol]:
        """Return the regular expression for the postcodes of `country`."""
        return [String(source) for source in _get_field_values(country, "zip")]

    def postal_regions(self, country: Symbol) -> list[Symbol]:
        """Return the abbreviations and names of the states or provinces of `country`."""
        names = _get_field_values(country, "sub_keys") + _get_field_values(country, "sub_names")
        return [String(name.lower()) for name in names]


def _get_field_values(country: Symbol, field: str) -> list[str]:
    values = _load_formats().get(str(country), {}).get(field, "").split("~")
    return [value for value in values if value]


@cache
def _load_formats() -> dict[str, dict[str, Any]]:
    formats = load_validation_data("all")
    return {code.lower(): data for code, data in formats.items() if len(code) == 2 and code != "ZZ"}
