"""Month and weekday names of all languages in the Unicode CLDR, from the table that `build_calendar.py` generates."""

from functools import cache

from .resources import LEXICON_DIRECTORY

CLDR_CALENDAR_PATH = LEXICON_DIRECTORY / "cldr_calendar.tsv"
CLDR_FORMS = ("months", "month_abbreviations", "weekdays", "weekday_abbreviations", "weekday_short_forms")
"""The columns of the table, after the language."""
NAME_SEPARATOR, SPELLING_SEPARATOR = ";", "|"


def list_cldr_languages() -> tuple[str, ...]:
    return tuple(_load_rows())


@cache
def get_cldr_names(language: str, form: str) -> tuple[tuple[str, ...], ...]:
    """Return the spellings of each name, from January or Monday: in lower case and without a final full stop.

    They include inflected forms ("styczeń", "stycznia") and the language's other scripts and regional variants. The
    result is empty if `language` is unknown or `form` is not in `CLDR_FORMS`.
    """
    row = _load_rows().get(language)
    column = row.split("\t")[CLDR_FORMS.index(form)] if row and form in CLDR_FORMS else ""
    return tuple(tuple(name.split(SPELLING_SEPARATOR)) for name in column.split(NAME_SEPARATOR)) if column else ()


@cache
def _load_rows() -> dict[str, str]:
    _credit, *lines = CLDR_CALENDAR_PATH.read_text(encoding="utf-8").splitlines()
    return {language: row for language, _, row in (line.partition("\t") for line in lines)}
