"""Month and weekday names from `lexicon/calendar.toml` and CLDR, and the word lists that rules derive from them."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal

from .cldr_calendar import get_cldr_names
from .resources import load_lexicon

type NameForm = Literal[
    "months", "month_abbreviations", "weekdays", "weekday_abbreviations", "weekday_plurals", "weekday_short_forms"
]

WEEKDAY_CODES = ("Mo", "Tu", "We", "Th", "Fr", "Sa", "Su")
"""As in OpenStreetMap's `opening_hours`, indexed by `date.weekday()`."""
MONTH_FORMS: tuple[NameForm, ...] = ("months", "month_abbreviations")
WEEKDAY_FORMS: tuple[NameForm, ...] = ("weekdays", "weekday_abbreviations", "weekday_plurals", "weekday_short_forms")
WORD_LIST_NAMES = (
    "calendar:months",
    "calendar:weekdays",
    "calendar:service_days",
    "calendar:weekday_plurals",
    "cldr:service_days",
    "cldr:months",
    "cldr:month_abbreviations",
    "cldr:weekdays",
    "cldr:weekday_abbreviations",
)
"""Accepted by `word_list` in rules. Months have the values 1 to 12, weekdays 0 to 6, service days `WEEKDAY_CODES`.

The other CLDR lists have no values, because these depend on the language: use `find_cldr_index`.
"""

_CLDR_RULE_LANGUAGES = tuple("en es it pt ca gl ro pl cs sk sl hr hu sv da no fi et lv lt tr el ru uk bg id".split())  # noqa: SIM905
_RULE_LANGUAGES = ("en", "de", "fr", "nl")
_SERVICE_DAY_ABBREVIATION_LANGUAGES = ("en", "de")  # French and Dutch ones occur in stop names: "Mer", "Ven"


def iter_calendar_names(forms: Iterable[NameForm], languages: Iterable[str] | None = None) -> Iterator[tuple[int, str]]:
    """Yield (index, spelling) for each of `forms`. January and Monday have index 0. `languages` defaults to all."""
    table = load_lexicon("calendar")
    for language in table if languages is None else languages:
        for form in forms:
            for index, spellings in enumerate(table.get(language, {}).get(form, ())):
                for spelling in spellings.split():
                    yield index, spelling


def format_word_list(name: str) -> str:
    """Return the text of the word list `name`, one of `WORD_LIST_NAMES`, as `value = word` lines."""
    source, _, form = name.partition(":")
    if name == "cldr:service_days":
        names = sorted({word for language in _CLDR_RULE_LANGUAGES for word in _index_cldr_names(language, "weekdays")})
        indices = ((word, find_cldr_index(word, "weekdays")) for word in names)
        return "\n".join(f"{WEEKDAY_CODES[index]} = {word}" for word, index in indices if index is not None)
    if source == "cldr":
        suffix = "." if form.endswith("abbreviations") else ""
        spellings = {word for language in _CLDR_RULE_LANGUAGES for word in _index_cldr_names(language, form)}
        return "\n".join(f"{word}{suffix}" for word in sorted(spellings) if word.isalpha() and len(word) > 1)
    if name == "calendar:weekday_plurals":
        return "\n".join(f"{index} = {word}" for index, word in iter_calendar_names(["weekday_plurals"]))
    if name == "calendar:months":
        words = _list_words(["months"], "month_abbreviations", _RULE_LANGUAGES)
        return "\n".join(f"{index + 1} = {word}" for index, word in words)
    if name == "calendar:weekdays":
        words = _list_words(["weekdays"], "weekday_abbreviations", _RULE_LANGUAGES)
        return "\n".join(f"{index} = {word}" for index, word in words)
    words = _list_words(["weekdays", "weekday_plurals"], "weekday_abbreviations", _SERVICE_DAY_ABBREVIATION_LANGUAGES)
    return "\n".join(f"{WEEKDAY_CODES[index]} = {word}" for index, word in words)


def find_cldr_index(word: str, form: NameForm, language: str | None = None) -> int | None:
    """Return the index of `word`, from January or Monday. Without `language`, all that have the word must agree."""
    key = word.lower().rstrip(".")
    languages = [language] if language else _CLDR_RULE_LANGUAGES
    indices = {_index_cldr_names(each, form).get(key) for each in languages} - {None}
    return indices.pop() if len(indices) == 1 else None


@cache
def _index_cldr_names(language: str, form: NameForm) -> dict[str, int]:
    return {word: index for index, words in enumerate(get_cldr_names(language, form)) for word in words}


def _list_words(
    full_forms: list[NameForm], abbreviated_form: NameForm, abbreviation_languages: Iterable[str]
) -> list[tuple[int, str]]:
    """Abbreviations get a full stop, which is optional in a word list."""
    abbreviations = iter_calendar_names([abbreviated_form], abbreviation_languages)
    return [*iter_calendar_names(full_forms, _RULE_LANGUAGES), *((index, f"{word}.") for index, word in abbreviations)]
