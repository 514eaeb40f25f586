import pytest
from babel import Locale

from mia.knowledge.build_calendar import format_column
from mia.knowledge.cldr_calendar import CLDR_FORMS, get_cldr_names, list_cldr_languages


def test_names_start_with_january_and_monday():
    assert get_cldr_names("pl", "months")[0] == ("styczeń", "stycznia")
    assert get_cldr_names("it", "weekday_abbreviations")[0] == ("lun",)
    assert {"ponedeljak", "понедељак"} <= set(get_cldr_names("sr", "weekdays")[0])


def test_unknown_language_or_form_has_no_names():
    assert get_cldr_names("xx", "months") == get_cldr_names("en", "weekday_plurals") == ()


@pytest.mark.parametrize("form", CLDR_FORMS)
def test_every_language_has_all_names_or_none(form):
    lengths = {len(get_cldr_names(language, form)) for language in list_cldr_languages()}
    assert lengths - {0} == {12 if form.startswith("month") else 7}


def test_table_agrees_with_generator():
    column = ";".join("|".join(spellings) for spellings in get_cldr_names("cs", "months"))
    assert column == format_column([Locale("cs")], "months")
