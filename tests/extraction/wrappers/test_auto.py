import re
from pathlib import Path

import pytest
import text_tasks

import mia
from mia.extraction.wrappers import dispatch, model_selection
from mia.extraction.wrappers.cross_validation import Trial
from mia.extraction.wrappers.evaluation import Score, evaluate
from mia.extraction.wrappers.example import Task

REGULAR_TASKS = [task for task in text_tasks.TASKS if task != "invitations"]


@pytest.mark.parametrize("record_count", [2, None])
@pytest.mark.parametrize("task", REGULAR_TASKS)
def test_regular_text_is_extracted_without_error(task, record_count):
    assert (
        evaluate(
            text_tasks.learn_task_wrapper(task, record_count=record_count), text_tasks.generate_test_examples(task)
        ).records.f1
        == 1
    )


def test_prose_selects_crf_and_reason_lists_other_learners():
    wrapper = text_tasks.learn_task_wrapper("invitations", seed=1, record_count=3)
    assert wrapper.learner == "crf"
    assert wrapper.why.startswith("the documents are plain text; on held-out examples crf has an F1 of")
    assert "hmm 0." in wrapper.why
    assert evaluate(wrapper, text_tasks.generate_test_examples("invitations")).records.f1 >= 0.9


def test_html_selects_bfoil_without_cross_validation(monkeypatch):
    monkeypatch.delattr(dispatch, "select_learner")
    wrapper = mia.learn([mia.Example("<ul><li>Saw</li><li>Awl</li></ul>", [{"tool": "Saw"}, {"tool": "Awl"}])])
    assert (wrapper.learner, wrapper.why) == (
        "bfoil",
        "the pages are HTML, and one rule for each slot fits the examples",
    )


def test_pre_block_selects_text_learner():
    assert text_tasks.learn_task_wrapper("preformatted").why.startswith("the values lie in <pre> blocks")


def test_plain_text_is_detected():
    wrapper = mia.learn(text_tasks.generate_examples("log", record_count=2))
    assert wrapper.why.startswith("the documents are plain text")
    assert evaluate(wrapper, text_tasks.generate_test_examples("log")).records.f1 == 1


def test_time_budget_excludes_expensive_learners(monkeypatch):
    monkeypatch.setattr(model_selection, "MAX_TRIAL_SECONDS", 0)
    wrapper = text_tasks.learn_task_wrapper("orders")
    assert wrapper.learner == "crf"
    assert "(" not in wrapper.why


def test_each_slot_gets_its_best_learner(monkeypatch):
    def fake_cross_validate(learner, _):
        correct_counts = {"hmm": (30, 30, 10), "srv": (10, 20, 30)}.get(learner, (10, 10, 10))
        return Trial(
            learner,
            {slot: Score(n, 30, 30) for slot, n in zip(("speaker", "time", "room"), correct_counts, strict=True)},
        )

    monkeypatch.setattr(model_selection, "cross_validate", fake_cross_validate)
    wrapper = mia.Wrapper.from_json(text_tasks.learn_task_wrapper("invitations", seed=1).to_json())
    assert wrapper.learner == "combined"
    assert "srv reads 'room' better" in wrapper.why
    assert "speaker: hidden Markov model" in wrapper.show()
    assert "room :- " in wrapper.show()
    assert evaluate(wrapper, text_tasks.generate_test_examples("invitations")).slots["room"].f1 == 1


def test_selection_is_deterministic():
    task = Task(tuple(text_tasks.generate_examples("invitations", record_count=2)), plain_text=True)
    assert model_selection.select_learner(task) == model_selection.select_learner(task)


def test_learn_command_accepts_learner_option(run_mia, tmp_path):
    (tmp_path / "codes.txt").write_text("[Congo] <242>\n[Egypt] <20>\n")
    (tmp_path / "labels.csv").write_text("page,country,code\ncodes.txt,Congo,242\ncodes.txt,Egypt,20\n")
    result = run_mia("learn", "labels.csv", "-o", "codes.json", "--learner", "lr", "--plain-text", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    wrapper = mia.Wrapper.load(tmp_path / "codes.json")
    assert (wrapper.learner, wrapper.extract("[Spain] <34>")) == ("lr", [{"country": "Spain", "code": "34"}])


def test_manual_example_runs(capsys):
    manual = (Path(__file__).parents[3] / "docs" / "learners.md").read_text(encoding="utf-8")
    exec(re.findall(r"```python\n(.*?)```", manual, re.S)[0], {})
    assert "{level:<*>}" in capsys.readouterr().out
