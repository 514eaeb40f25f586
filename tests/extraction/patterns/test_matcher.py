import pytest

from mia.extraction.patterns.matcher import get_matcher, select_longest_match
from mia.knowledge.compiler.cache import get_knowledge_base

SHOW_RULES = """kind(show). slot(day; time; act).
words(day, "1 = monday, mon., Montag").
shape(time, "[0-9]{2}:[0-9]{2}").
form(act, capitalised).
"""


@pytest.fixture
def compile_rules(tmp_path, monkeypatch):
    monkeypatch.setenv("MIA_CACHE", str(tmp_path / "cache"))

    def compile_show_rules(rules):
        (tmp_path / "show.lp").write_text(SHOW_RULES + rules, encoding="utf-8")
        return get_knowledge_base("show", [tmp_path / "show.lp"])

    return compile_show_rules


def find_slot_values(knowledge, text):
    return [
        {slot: match.get_values(slot) for slot in match.spans}
        for match in get_matcher(knowledge).find_records(text, select_longest_match)
    ]


def test_slots_match_on_both_sides_of_anchor(compile_rules):
    knowledge = compile_rules("pattern(p, (optional(day), time, repeat(act, 1, 2))). anchor(p, time).")
    assert find_slot_values(knowledge, "MON. 20:00 | Duo, Trio; and 21:00 Solo, then 22:00 nothing") == [
        {"day": ["MON."], "time": ["20:00"], "act": ["Duo", "Trio"]},
        {"time": ["21:00"], "act": ["Solo"]},
    ]


def test_words_match_whole_and_case_sensitively_and_have_values(compile_rules):
    knowledge = compile_rules('pattern(p, (day, time)). export(time). entry(hall, a, "Main").')
    assert find_slot_values(knowledge, "salmon 10:00, montag 11:00, MONTAG 12:00") == [
        {"day": ["MONTAG"], "time": ["12:00"]}
    ]
    assert knowledge.get_word_value("day", "Mon") == "1"
    assert knowledge.get_token_class("time").fullmatch("09:30")
    assert knowledge.tables["hall"] == {"a": "Main"}


def test_lower_rank_takes_precedence_on_overlap(compile_rules):
    knowledge = compile_rules("pattern(a, (act, time)). rank(a, 2). pattern(b, (time, day)).")
    assert find_slot_values(knowledge, "Duo 20:00 Monday; Trio 21:00") == [
        {"time": ["20:00"], "day": ["Monday"]},
        {"act": ["Trio"], "time": ["21:00"]},
    ]


def test_match_does_not_cross_barrier(compile_rules):
    knowledge = compile_rules(
        'pattern(p, (repeat(act, 1, 3), time, optional(act))). anchor(p, time). barrier("Tickets").'
    )
    assert find_slot_values(knowledge, "Solo Tickets Duo 20:00 Tickets; Tickets 21:00") == [
        {"act": ["Duo"], "time": ["20:00"]}
    ]


def test_custom_separator_is_required(compile_rules):
    knowledge = compile_rules('pattern(p, (act, time)). anchor(p, time). separator(p, act, " at ").')
    assert find_slot_values(knowledge, "Duo 19:00, Trio at 20:00") == [{"act": ["Trio"], "time": ["20:00"]}]
