"""Adds postcodes to the user's postcode database."""

from collections import Counter

from filelock import FileLock

from .builder import build_postcode_database
from .entries import Postcode
from .index import get_user_postcodes_path, select_user_postcodes


def add_postcodes(new_postcodes: list[Postcode]) -> Counter[str]:
    """Replace earlier imports for the countries of `new_postcodes`. Return the postcode count per country."""
    counts = Counter(country for country, _ in {(postcode.country, postcode.code) for postcode in new_postcodes})
    database_path = get_user_postcodes_path()
    database_path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(database_path.with_suffix(".lock")):
        retained_postcodes = [postcode for postcode in select_user_postcodes() if postcode.country not in counts]
        build_postcode_database(database_path, retained_postcodes + new_postcodes)
    return counts
