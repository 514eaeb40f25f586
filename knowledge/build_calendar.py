"""Generates the table of month and weekday names from Babel's CLDR data: `python -m mia.knowledge.build_calendar`."""

import re
from collections.abc import Sequence
from itertools import groupby

from babel import Locale, localedata

from .cldr_calendar import CLDR_CALENDAR_PATH, CLDR_FORMS, NAME_SEPARATOR, SPELLING_SEPARATOR

CREDIT = "# From the Unicode CLDR (Unicode License v3), through Babel. Written by build_calendar.py."
_CLDR_KEYS_BY_FORM = {
    "months": ("months", "wide"),
    "month_abbreviations": ("months", "abbreviated"),
    "weekdays": ("days", "wide"),
    "weekday_abbreviations": ("days", "abbreviated"),
    "weekday_short_forms": ("days", "short"),
}
_PLACEHOLDER_MONTH = re.compile(r"m?\d+")
_PREPOSITION = re.compile(r"^(?:de |d’)")  # Catalan and Asturian have "de gener" as the format form


def format_column(locales: Sequence[Locale], form: str) -> str:
    """Return the names of `form` in all `locales` of one language. Names inherited from the root locale are omitted."""
    unit, width = _CLDR_KEYS_BY_FORM[form]
    root_names = dict(getattr(Locale("root"), unit)["format"][width])
    spellings: dict[int, dict[str, None]] = {}
    for locale in locales:
        for context in ("stand-alone", "format"):
            names = dict(getattr(locale, unit)[context][width])
            if names == root_names and locale.language != "en":
                continue
            for index, name in names.items():
                spelling = _PREPOSITION.sub("", " ".join(name.lower().split()).rstrip("."))
                if not _PLACEHOLDER_MONTH.fullmatch(spelling):
                    spellings.setdefault(index, {})[spelling] = None
    if len(spellings) != len(root_names):
        return ""
    return NAME_SEPARATOR.join(SPELLING_SEPARATOR.join(spellings[index]) for index in sorted(spellings))


def main() -> None:
    identifiers = sorted(
        set(localedata.locale_identifiers()) - {"root", "en_Dsrt", "en_Dsrt_US", "en_Shaw", "en_Shaw_GB"}
    )
    lines = [CREDIT]
    for language, group in groupby(identifiers, lambda identifier: identifier.partition("_")[0]):
        locales = [Locale.parse(identifier, resolve_likely_subtags=False) for identifier in group]
        columns = [format_column(locales, form) for form in CLDR_FORMS]
        if any(columns):
            lines.append("\t".join([language, *columns]))
    CLDR_CALENDAR_PATH.write_text("\n".join([*lines, ""]), encoding="utf-8")


if __name__ == "__main__":
    main()
