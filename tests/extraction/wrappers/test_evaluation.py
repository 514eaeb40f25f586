from dataclasses import dataclass

from hypothesis import given
from hypothesis import strategies as st

from mia.extraction.wrappers.evaluation import Disagreement, Score, evaluate
from mia.extraction.wrappers.example import Example

TIDES, DUNES = {"title": "Tides", "price": "12"}, {"title": "Dunes", "price": "9"}
RECORDS = st.lists(st.dictionaries(st.sampled_from("abc"), st.sampled_from(["1", "2", ["1", "2"]]), min_size=1))


@dataclass
class FakeWrapper:
    """A wrapper that extracts `records` from any page."""

    records: list
    slots = types = ()

    def extract(self, page):
        return self.records


def evaluate_rows(found, labels, complete=True, url=None):
    return evaluate(FakeWrapper(found), [Example("<p>", labels, complete, url)])


def test_whitespace_order_and_empty_slots_are_ignored():
    result = evaluate_rows(
        [DUNES, {"title": "Low Tides", "tags": ["b", "a"]}],
        [{"title": " Low\nTides", "tags": ["a", "b"], "price": ""}, DUNES],
    )
    assert (result.records, result.slots["tags"], result.disagreements) == (Score(2, 2, 2), Score(2, 2, 2), ())


def test_wrong_value_is_reported_with_its_label():
    result = evaluate_rows([TIDES | {"price": "1200"}, DUNES], [TIDES, DUNES])
    assert result.disagreements == (Disagreement(0, "price", "12", "1200"),)
    assert (result.records.f1, result.slots["title"].f1, result.slots["price"].f1) == (0.5, 1, 0.5)


def test_value_in_wrong_record_is_incorrect():
    assert evaluate_rows([TIDES | {"price": "9"}, DUNES | {"price": "12"}], [TIDES, DUNES]).slots["price"].correct == 0


def test_missing_and_duplicate_records_are_counted():
    result = evaluate_rows([TIDES, TIDES, TIDES], [TIDES, DUNES])
    assert (result.records.precision, result.records.recall, result.records.f1) == (1 / 3, 0.5, 0.4)
    assert result.disagreements[:2] == (Disagreement(0, None, DUNES, None), Disagreement(0, None, None, TIDES))


def test_extra_records_are_not_scored_with_partial_labels():
    result = evaluate_rows([TIDES, DUNES], [TIDES], complete=False)
    assert (result.records, result.unlabelled, result.disagreements) == (Score(1, 1, 1), 1, ())


@given(RECORDS, RECORDS)
def test_every_record_is_counted_once(found, labels):
    result = evaluate_rows(found, labels)
    correct_count = sum(min(found.count(row), labels.count(row)) for i, row in enumerate(found) if row not in found[:i])
    assert result.records == Score(correct_count, len(found), len(labels))
    assert (result.records.f1 == 1) == (not result.disagreements)
