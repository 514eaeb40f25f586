"""Behaviour that all text learners share."""

import json
from functools import cache
from random import Random

import pytest
import text_tasks

import mia
from mia.config import limits
from mia.config.errors import UsageError
from tests.extraction.wrappers.text.shortcomings import TEXT_LEARNERS

parametrize_learners = pytest.mark.parametrize("learner", TEXT_LEARNERS)


@cache
def learn_orders_wrapper(learner):
    return text_tasks.learn_task_wrapper("orders", learner)


@parametrize_learners
def test_wrapper_file_round_trip(learner, tmp_path):
    learn_orders_wrapper(learner).save(tmp_path / "orders.json")
    loaded = mia.Wrapper.load(tmp_path / "orders.json")
    assert (loaded.learner, loaded.show()) == (learner, learn_orders_wrapper(learner).show())
    assert all(slot in loaded.show() for slot in loaded.slots)
    examples = text_tasks.generate_test_examples("orders")[:5]
    assert [loaded.extract(example.page) for example in examples] == [list(example.records) for example in examples]


@parametrize_learners
def test_load_rejects_damaged_file(learner):
    content = json.loads(learn_orders_wrapper(learner).to_json())
    del content["program"]["view"]
    with pytest.raises(UsageError, match="damaged wrapper"):
        mia.Wrapper.from_json(json.dumps(content))


@parametrize_learners
def test_extract_returns_no_rows_for_unrelated_text(learner):
    assert [learn_orders_wrapper(learner).extract(text) for text in ("", "\n", "Lunch is late\n")] == [[], [], []]


@parametrize_learners
def test_check_passes_new_content_and_fails_changed_template(learner):
    text = text_tasks.generate_test_examples("orders")[0].page.html
    assert learn_orders_wrapper(learner).check(text).ok
    assert not learn_orders_wrapper(learner).check(text.partition("Total")[0].replace("Dear", "Hi")).ok


def generate_stock_report(seed, row):
    records = text_tasks.generate_report(Random(seed))[1]
    return "".join(row.format(**record) for record in records), records


@parametrize_learners
def test_repair_learns_changed_delimiters(learner):
    wrapper = mia.learn(
        [mia.Example(*generate_stock_report(1, "[{item}] ({stock}) <{price}>\n"))], learner, plain_text=True
    )
    text, records = generate_stock_report(2, "{item} | {stock} | {price}\n")
    assert not wrapper.check(text).ok
    assert wrapper.repair([text]).extract(text) == records


def generate_random_labels():
    """Label one random word in each document."""
    random = Random(0)
    documents = [text_tasks.generate_prose(random, 40, 40).split() for _ in range(9)]
    return [mia.Example(" ".join(words), [{"word": random.choice(words[3:-3])}]) for words in documents]


@pytest.mark.parametrize("learner", [*TEXT_LEARNERS, "auto"])
def test_learn_rejects_random_labels(learner):
    with pytest.raises(UsageError, match=r"cannot express|no learner"):
        mia.learn(generate_random_labels(), learner, plain_text=True)


@pytest.mark.parametrize(
    ("value", "message"), [("Awls", r"slot 'tool'.*'Awls'"), ("amme", "slot 'tool': 'amme' starts or ends inside")]
)
def test_error_names_slot_and_invalid_value(value, message):
    with pytest.raises(UsageError, match=message):
        mia.learn([mia.Example("Tool: Hammer\n", [{"tool": value}])], plain_text=True)


def test_learn_rejects_examples_over_token_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TRAINING_TOKENS", 100)
    with pytest.raises(UsageError, match="limit of 100 tokens"):
        text_tasks.learn_task_wrapper("log")


def test_extract_resolves_links_from_attributes():
    page = "".join(f'<li><a href="/{name.lower()}">{name}</a></li>' for name in ("Saw", "Awl", "Axe"))
    records = [{"name": name, "link": f"/{name.lower()}"} for name in ("Saw", "Awl", "Axe")]
    wrapper = mia.learn([mia.Example(page, records)], "stalker")
    actual = wrapper.extract('<li><a href="/file">File</a></li>', "https://example.org/")
    assert actual == [{"name": "File", "link": "https://example.org/file"}]
