import pytest
from hypothesis import given
from hypothesis import strategies as st
from opening_hours import validate

from mia.extraction.hours.notices import find_closure_notices
from mia.extraction.hours.osm_syntax import add_closures, split_closures

WORDS = [
    "we are",
    "closed",
    "Betriebsferien",
    "permanently closed",
    "until",
    "from",
    "reopening",
    "-",
    "29.2.",
    "31.4.2027",
]
WORDS += ["1/13/27", "0.0.", "Jan 4", "15", "2027", "Feb 29, 2028", "\n", '"', "İ"]


def find_rules(text, language, is_month_first=False):
    return [rule for notice in find_closure_notices(text, (language, "en"), is_month_first) for rule in notice.rules]


@pytest.mark.parametrize(
    ("language", "text", "reason"),
    [
        ("fr", "Congés annuels du 4 au 15 janvier 2027", "Congés annuels"),
        ("es", "Cerrado por vacaciones del 4 al 15 de enero de 2027", "Cerrado por vacaciones"),
        ("it", "Chiuso per ferie dal 4 al 15 gennaio 2027", "Chiuso per ferie"),
        ("nl", "Wij zijn wegens vakantie gesloten van 4 t/m 15 januari 2027", "vakantie"),
        ("pl", "Urlop od 04.01.2027 do 15.01.2027", "Urlop"),
        ("ja", "冬季休業 2027年1月4日～1月15日", "冬季休業"),
        ("en", "Closed for renovation 2027-01-04 to 2027-01-15", "renovation"),
    ],
)
def test_period_is_read_in_each_language(language, text, reason):
    assert find_rules(text, language) == [f'2027 Jan 04-2027 Jan 15 off "{reason}"']


@pytest.mark.parametrize(("is_month_first", "expected"), [(True, "2027 Jan 04"), (False, "2027 Apr 01")])
def test_order_of_numeric_date_depends_on_country(is_month_first, expected):
    assert find_rules("We are closed on 1/4/2027", "en", is_month_first) == [f'{expected} off "closed"']


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join), min_size=15, max_size=15))
def test_rules_are_valid_and_can_be_split_off(texts):
    for text in texts:
        rules = list(dict.fromkeys(find_rules(text, "de")))
        value = add_closures("24/7", rules)
        assert validate(value)
        assert split_closures(value) == ("24/7", rules)
