import pytest

from mia.knowledge.compiler.cache import get_knowledge_base
from mia.knowledge.compiler.rule_files import RuleError

VALID_RULES = 'kind(price).\nslot(amount).\npattern(p, (amount, optional(unit))). words(unit, "kg").\n'


@pytest.mark.parametrize(
    ("invalid_rule", "cause"),
    [
        ("form(amount, number) form(amount, letter).", "syntax error.*end with a full stop"),
        ("form(amount, number", "syntax error"),
        ("form(amount, (numbr, letter)).", "no rule says what numbr is"),
        ("form(amount, repeat(number, 3)).", r"write repeat\(FORM, MIN, MAX\)"),
        ('shape(amount, "[0-9").', "is not a valid regular expression: unterminated character set"),
        ('shape(amount, "\\d+").', "write each backslash in a string twice"),
        ("words(amount, “one”).", "straight quotes"),
        ('shaep(amount, "1").', "nothing reads shaep with 2 arguments"),
        ('words(amount, "one", "two").', "nothing reads words with 3 arguments"),
        ("form(amount, Number).", "unsafe variables.*'Number' is unsafe"),
        ("form(amount, X) :- curency(X).", "does not occur in any rule head: curency"),
        ('form(amount, ("x", amount)).', "amount is defined recursively"),
        ('word_list(amount, "none.txt").', "there is no word list none.txt"),
        ("form(amount, number). anchor(p, unit).", "must be a part of its order that is not optional"),
        ("form(amount, number). anchor(q, amount).", "there is no pattern q"),
        ("rank(p, 1). rank(p, N + 1) :- rank(p, N).", "more than the limit of 50,000 facts"),
        ('#include "other.lp".', "#include"),
        ("#show slot/1.", "only facts and rules"),
    ],
)
def test_rule_error_has_file_line_and_cause(tmp_path, invalid_rule, cause):
    path = tmp_path / "price.lp"
    path.write_text(VALID_RULES + invalid_rule + "\n", encoding="utf-8")
    with pytest.raises(RuleError, match=rf"price\.lp:4: .*{cause}") as error:
        get_knowledge_base("price", [path])
    assert "\n" not in str(error.value)


def test_error_in_user_address_rules_names_the_user_file(home):
    (home / "knowledge").mkdir(parents=True)
    (home / "knowledge" / "mine.lp").write_text("% mine\npostcode_frist(hu).\n")
    with pytest.raises(RuleError, match=r"mine\.lp:2: nothing reads postcode_frist"):
        get_knowledge_base("address")


def test_kind_without_pattern_is_rejected(tmp_path):
    (tmp_path / "empty.lp").write_text("kind(empty).")
    with pytest.raises(RuleError, match=r"empty\.lp:1: a kind needs at least one slot"):
        get_knowledge_base("empty", [tmp_path / "empty.lp"])
