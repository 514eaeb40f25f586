import json

import pytest

from mia.extraction.classifier.dataset import find_examples
from mia.extraction.classifier.model import (
    BUILTIN_MODEL_PATH,
    ClassifierModel,
    get_active_model,
    get_user_model_path,
    holds_address,
)
from mia.extraction.classifier.train import cross_validate, train_model
from mia.extraction.page import Page
from mia.frontends.cli.main import main

STREET_ONLY_PAGE = "<p>Our new novel, 12 Mill Lane is out</p>"


def run_classifier_command(*arguments):
    with pytest.raises(SystemExit) as exit_info:
        main(["classifier", *map(str, arguments)])
    return exit_info.value.code


def write_training_pages(directory, site_count):
    for site in range(site_count):
        for label, html in (("with", f"<p>{site + 1} Oak Road, Leeds LS1 4AB</p>"), ("Without", STREET_ONLY_PAGE)):
            (directory / label / f"{site}.example.org").mkdir(parents=True)
            (directory / label / f"{site}.example.org" / "page.html").write_text(html)
    return directory


def test_training_on_corpus_meets_targets_and_reproduces_builtin_model(corpus):
    samples = [page.load_sample() for page in find_examples(corpus / "places")]
    metrics, trained, builtin = cross_validate(samples), train_model(samples), ClassifierModel.load(BUILTIN_MODEL_PATH)
    assert metrics.recall >= 0.99
    assert metrics.specificity >= 0.82
    assert trained.weights == pytest.approx(builtin.weights, abs=0.1)


def test_train_show_and_reset_commands(tmp_path, capsys):
    assert holds_address(Page(STREET_ONLY_PAGE))
    assert run_classifier_command("train", write_training_pages(tmp_path / "pages", 8)) == 0
    assert "kept 100.0% of the pages with an address and dropped 100.0%" in capsys.readouterr().out
    assert not holds_address(Page(STREET_ONLY_PAGE))
    assert holds_address(Page("<p>ul. Długa 5, Kraków</p>"))
    assert "Mill" not in get_user_model_path().read_text()
    assert run_classifier_command("show") == 0
    assert "trained on 16 pages" in capsys.readouterr().out
    assert run_classifier_command("reset") == 0
    assert get_active_model() == ClassifierModel.load(BUILTIN_MODEL_PATH)


def test_missing_page_is_reported_and_skipped(tmp_path, capsys):
    directory = write_training_pages(tmp_path / "pages", 5)
    (directory / "labels.jsonl").write_text(
        "\ufeff" + json.dumps({"page": "gone.html", "places": []}) + "\r\n\r\n", "utf-8"
    )
    assert run_classifier_command("train", directory, "-o", tmp_path / "model.json") == 0
    assert "Left out" in capsys.readouterr().err
    assert ClassifierModel.load(tmp_path / "model.json").pages == 10
    assert not get_user_model_path().exists()


def test_invalid_training_input_error_names_cause(tmp_path, capsys):
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad" / "labels.jsonl").write_text('\n{"page": "a.html"}')
    (tmp_path / "empty").mkdir()
    causes = {
        tmp_path / "none": "is not a directory",
        tmp_path / "empty": "has no pages",
        tmp_path / "bad": "line 2: Object missing required field `places`",
        write_training_pages(tmp_path / "few", 2): "at least 5 sites, and has 2",
    }
    for directory, cause in causes.items():
        assert run_classifier_command("train", directory) == 2
        assert cause in capsys.readouterr().err
