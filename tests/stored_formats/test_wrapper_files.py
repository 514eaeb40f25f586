"""Wrapper files of every learner and program form."""

import json

import pytest

import mia
from tests.stored_formats.fixtures import DATA_DIRECTORY, assert_contains, load_expected, read_fixture_page

EXPECTED = load_expected("wrappers")


@pytest.fixture(params=sorted((DATA_DIRECTORY / "wrappers").iterdir()), ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture
def wrapper(path):
    return mia.Wrapper.load(path)


@pytest.fixture
def expected(path):
    return EXPECTED[path.stem]


def test_extract_returns_same_rows(wrapper, expected):
    assert wrapper.learner == expected["learner"]
    assert wrapper.extract(read_fixture_page(expected["page"])) == expected["rows"]


def test_check_passes_template_and_fails_redesign(wrapper, expected):
    assert wrapper.check(read_fixture_page(expected["page"])).ok
    assert not wrapper.check(read_fixture_page(expected["redesigned_page"])).ok


def test_repair_uses_stored_profile(wrapper, expected):
    page = read_fixture_page(expected["redesigned_page"])
    assert_contains(wrapper.repair([page]).extract(page), expected["repaired_rows"])


def test_show_prints_same_program(wrapper, expected):
    assert wrapper.show().splitlines() == expected["show"]


def test_save_keeps_every_stored_key(wrapper, path, tmp_path):
    wrapper.save(tmp_path / "saved.json")
    assert_contains(json.loads((tmp_path / "saved.json").read_bytes()), json.loads(path.read_bytes()))
