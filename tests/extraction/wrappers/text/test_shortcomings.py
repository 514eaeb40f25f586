import re
from pathlib import Path

import pytest

from tests.extraction.wrappers.text.shortcomings import SHORTCOMINGS, TEXT_LEARNERS, evaluate_learner

MANUAL = (Path(__file__).parents[4] / "docs" / "learners.md").read_text(encoding="utf-8")
TABLE = MANUAL[MANUAL.index(f"| Learner | {' | '.join(SHORTCOMINGS)} |") :].partition("\n\n")[0]
DOCUMENTED_RESULTS = {
    learner: dict(zip(SHORTCOMINGS, cells.split(" | "), strict=True))
    for learner, cells in re.findall(r"\| `(.+)` \| (.+) \|", TABLE)
}


@pytest.mark.parametrize("shortcoming", SHORTCOMINGS)
def test_results_match_documented_table(shortcoming):
    actual = {learner: evaluate_learner(learner, shortcoming) for learner in [*TEXT_LEARNERS, "auto"]}
    assert actual == {learner: row[shortcoming] for learner, row in DOCUMENTED_RESULTS.items()}


def test_documented_table_matches_survey():
    assert "yes" not in DOCUMENTED_RESULTS["lr"].values()
    assert list(DOCUMENTED_RESULTS["softmealy"].values())[:6] == ["yes"] * 6
    assert set(DOCUMENTED_RESULTS["stalker"].values()) == set(DOCUMENTED_RESULTS["auto"].values()) == {"yes"}
