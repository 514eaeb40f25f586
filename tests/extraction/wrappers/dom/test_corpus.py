import pytest


@pytest.mark.parametrize(
    ("task", "learner", "min_f1"),
    [("lists", "bfoil", 0.98), ("two-examples", "auto", 0.95), ("details", "auto", 0.93)],
)
def test_record_f1_is_above_minimum(score, task, learner, min_f1):
    metrics = score(task, "--learner", learner)
    assert metrics["record_f1"] >= min_f1
    assert metrics["failed_sites"] == 0
