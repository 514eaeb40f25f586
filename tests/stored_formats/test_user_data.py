"""The other files of the data directory: classifier, postcodes and topics."""

import tomllib

import msgspec
import pytest

from mia.extraction.classifier.model import address_probability, holds_address
from mia.extraction.page import Page
from mia.knowledge.topics import load_topics
from tests.stored_formats.fixtures import assert_contains, copy_fixture, parse_json_lines


@pytest.mark.parametrize(
    ("text", "expected_probability", "is_kept"),
    [
        ("Visit us at Via Roma 3, Torino", 0.563456, True),
        ("Lindenweg 4, 56068 Koblenz", 0.887125, True),
        ("We baked 300 loaves in 2024.", 0.107724, False),
    ],
)
def test_classifier_returns_same_probabilities(home, text, expected_probability, is_kept):
    copy_fixture("classifier.json", home)
    page = Page(f"<p>{text}</p>")
    assert address_probability(page) == pytest.approx(expected_probability, abs=1e-6)
    assert holds_address(page) is is_kept


def test_postcodes_list_has_added_countries(home, get_output):
    copy_fixture("postcodes.sqlite", home)
    rows = [line.split() for line in get_output("postcodes", "list").splitlines()]
    assert [row for row in rows if "added" in row] == [["AT", "1", "added"], ["CH", "2", "added"]]


def test_added_postcode_locates_query_and_address(home, get_output, tmp_path):
    copy_fixture("postcodes.sqlite", home)
    source = tmp_path / "pages"
    source.mkdir()
    (source / "contact.html").write_text("<meta charset=utf-8><p>Hofgasse 2, CH-9992 Mühlibrugg, Schweiz</p>", "utf-8")
    output = get_output("ask", "anything", "--near", "9992 Mühlibrugg", "--source", source, "--format", "jsonl")
    [place] = parse_json_lines(output)
    assert (place["lat"], place["lon"], place["precision"]) == (47.3, 9.2, "postcode")


@pytest.mark.parametrize(
    ("topic", "expected_names"),
    [
        ("cheesemonger", ["Käserei Sonnenhof"]),
        ("breadmaker", ["Bäckerei Mühlstein"]),
        ("happenings any time", ["Hafenlicht-Quartett", "Druckmesse"]),
    ],
)
def test_user_topic_selects_records(home, get_output, topic, expected_names):
    copy_fixture("topics.toml", home)
    copy_fixture("store.sqlite", home)
    output = get_output("ask", topic, "--near", "Koblenz", "--radius", 20, "--stored", "--format", "jsonl")
    assert [row.get("title") or row["name"] for row in parse_json_lines(output)] == expected_names


def test_topics_file_keeps_every_key(home):
    path = copy_fixture("topics.toml", home)
    topics = {topic.name: msgspec.json.decode(msgspec.json.encode(topic)) for topic in load_topics(home)}
    assert_contains(topics, tomllib.loads(path.read_text("utf-8")))
