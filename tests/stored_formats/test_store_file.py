"""`store.sqlite`: places from three sites and OpenStreetMap, events, departures, and wrappers with their versions."""

import pytest

from tests.stored_formats.fixtures import (
    assert_contains,
    copy_fixture,
    load_expected,
    parse_json_lines,
)

EXPECTED = load_expected("store")
QUERIES = {
    "koblenz": ("anything", "Koblenz"),
    "springfield": ("anything", "Springfield, IL"),
    "events": ("events 2026-06-01..2026-06-30", "Koblenz"),  # explicit dates also match past events
    "departures": ("next departures", "Koblenz"),
}


@pytest.fixture(autouse=True)
def stored_file(home):
    return copy_fixture("store.sqlite", home)


@pytest.fixture
def run_query(get_output):
    def run(topic, near, option="--stored"):
        return parse_json_lines(get_output("ask", topic, "--near", near, "--radius", 20, "--format", "jsonl", option))

    return run


def get_ids(rows):
    return sorted(row["id"] for row in rows)


@pytest.mark.parametrize("name", QUERIES)
def test_query_returns_same_records(run_query, name):
    assert_contains(run_query(*QUERIES[name]), EXPECTED[name])


@pytest.mark.parametrize(("topic", "name"), [("pharmacy", "Linden-Apotheke"), ("bakery", "Bäckerei Mühlstein")])
def test_topic_query_uses_stored_terms(run_query, topic, name):
    assert [row["name"] for row in run_query(topic, "Koblenz")] == [name]


@pytest.mark.parametrize(
    ("name", "page"), [("koblenz", "directory.html"), ("springfield", "branches.html"), ("events", "events.html")]
)
def test_saving_same_records_from_new_source_keeps_ids(run_query, tmp_path, name, page):
    source = copy_fixture(f"pages/{page}", tmp_path / "pages").parent
    assert get_ids(run_query(*QUERIES[name], f"--source={source}")) == get_ids(EXPECTED[name])
    assert get_ids(run_query(*QUERIES[name])) == get_ids(EXPECTED[name])


def test_wrapper_list_has_versions_and_states(get_output):
    assert_contains(parse_json_lines(get_output("wrapper", "list", "--format", "jsonl")), EXPECTED["wrappers"])


@pytest.mark.parametrize("host", EXPECTED["shown"])
def test_wrapper_show_prints_current_versions(get_output, host):
    assert get_output("wrapper", "show", host).splitlines() == EXPECTED["shown"][host]


def test_wrapper_restore_uses_stored_history(get_output):
    get_output("wrapper", "restore", "crust.example")
    assert get_output("wrapper", "show", "crust.example").splitlines() == EXPECTED["restored"]
