"""Small pages, each of which stands for one kind of event list or timetable."""

import json
from pathlib import Path

import pytest

import mia

CASE_PATHS = sorted(Path(__file__).parent.glob("*/cases/*.json"))


@pytest.mark.parametrize(
    "path", [path for path in CASE_PATHS if path.name.startswith(("event_", "timetable_"))], ids=lambda path: path.stem
)
def test_case_gives_expected_records(path):
    expected = json.loads(path.read_text(encoding="utf-8"))["expected"]
    rows = mia.extract(path.with_suffix(".html").read_bytes(), kind=path.stem.partition("_")[0])
    actual = [{field: row[field] for field in expected[0]} for row in rows]
    assert sorted(actual, key=str) == sorted(expected, key=str)


@pytest.mark.parametrize(("task", "min_record_f1"), [("calendars", 0.95), ("timetables", 0.91)])
def test_open_web_scores_meet_minimums(score_open_web, task, min_record_f1):
    figures = score_open_web(task)
    assert figures["record_f1"] >= min_record_f1
    assert figures["zero_pages"] == 0
