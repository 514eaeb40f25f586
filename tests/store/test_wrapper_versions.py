import json

import pytest

from mia.extraction.results import SiteWrapper
from mia.store import Store


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ("", None),
        ("a", None),
        ("a b", "a"),
        ("a b c", "b"),
        ("a b a", "b"),
        ("a a1 a2", "a"),
        ("a a1 b", "a1"),
        ("a a1 a", None),
        ("a b b1 b", "a"),
    ],
)
def test_restore_target_undoes_the_last_change(history, expected, tmp_path):
    """In `history`, a1 and a2 are repairs of a."""
    with Store(tmp_path / "store.sqlite") as store:
        for program in history.split():
            source = json.dumps({"program": program, "repaired": program[1:]})
            store.wrappers.add_wrapper(SiteWrapper("example.org", "*", source, "user"))
        target = store.wrappers.get_restore_target("example.org", "*")
    assert (target and json.loads(target.source)["program"]) == expected
