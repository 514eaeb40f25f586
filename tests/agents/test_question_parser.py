from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from question_parsing import score_questions

from mia.agents.protocol import Query
from mia.agents.query.interpretation import build_interpretation
from mia.agents.query.notices import describe_ineffective_settings
from mia.agents.query.question_parser import parse_question
from mia.agents.query.resolver import resolve_query
from mia.config.errors import UsageError
from mia.config.settings import load_settings


def get_summary(text, **fields):
    resolved = resolve_query(Query(text, near="Koblenz", **fields), load_settings())
    return build_interpretation(resolved).summary.removesuffix(", within 5 km of Koblenz, Rheinland-Pfalz, DE")


@pytest.mark.parametrize(("name", "max_error_count"), [("development", 0), ("held_out", 1)])
def test_natural_questions(name, max_error_count):
    errors_by_line = score_questions(name)[1]
    assert len(errors_by_line) <= max_error_count, errors_by_line


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pizzeria Roma", "pizza, matching “Roma”"),
        ('"Café Berlin"', "cafe, matching “Café Berlin”"),
        ('"Today 5 km"', "places, matching “Today 5 km”"),
        ("Thai massage", "massage, thai"),
        ("Bäckerei in der Altstadt", "bakery, matching “Altstadt”"),
        ("Stadtapotheke", "pharmacy, matching “Stadtapotheke”"),
        ("Restaurant Zur Post", "places, matching “Restaurant Post”"),
        ("Open Air Kino", "cinema, matching “Open Air”"),
        ("Sunday roast", "places, matching “Sunday roast”"),
        ("museum open on Sunday", "museum"),
        ("The Good Place", "places, matching “The Good Place”"),
        ("sushi bar", "sushi"),
        ("pizza takeaway", "pizza, takeaway"),
        ("next bus from Bahnhof", "departures, matching “Bahnhof”"),
        ("open now", "anything, open now"),
        ("apteki w Krakowie", "pharmacy, within 5 km of Kraków, PL"),
    ],
)
def test_interpretation(text, expected):
    assert get_summary(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [("pharmacy near Qqzzxx", "unknown place 'Qqzzxx'"), ("?!", "say what"), ("bar within 900 km", "at most 500 km")],
)
def test_unanswerable_question_is_refused(text, message):
    with pytest.raises(UsageError, match=message):
        get_summary(text)


def test_file_with_an_ineffective_setting_opens_and_the_answer_says_so(home):
    home.mkdir(exist_ok=True)
    (home / "topics.toml").write_text('[kite]\nunless = ["balloon"]\n')
    [notice] = describe_ineffective_settings(resolve_query(Query("kites", near="Koblenz"), load_settings()))
    assert "`unless` 'balloon' has no effect" in notice


WORDS = [
    "near",
    "in",
    "open",
    "bar",
    "vegan",
    "Bonn",
    "56068",
    "5 km",
    "of",
    '"',
    ",",
    "&",
    "l'",
    "today",
    "Aldi",
    "auf",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=5), max_size=8).map(" ".join))
def test_any_text_is_parsed_or_refused(tmp_path_factory, text):
    with suppress(UsageError):
        question = parse_question(text, tmp_path_factory.getbasetemp())
        assert (question.topic is None) == (question.subject is None)
        assert question.topic is None or all(question.topic.index_keys)
