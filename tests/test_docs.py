"""Checks of the whole manual. Most examples run with the tests of the code that they document."""

import doctest
import re

import pytest

from mia.config.settings import load_settings
from tests.conftest import ROOT

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]


def read_prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def find_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub("`[^`\n]*`", "", read_prose(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


def find_anchors(page):
    return {
        re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        for title in re.findall("(?m)^#+ (.*)", read_prose(page))
    }


def test_readme_examples_run():
    result = doctest.testfile(str(README), module_relative=False, encoding="utf-8")
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, anchor in find_links(page):
        assert path.exists()
        assert not anchor or anchor in find_anchors(path)


def test_readme_lists_every_page():
    assert set(PAGES[1:]) <= {target for target, _ in find_links(README)}


def test_settings_example_loads(tmp_path):
    example = re.search(r"(?s)```toml\n(.*?)```", (ROOT / "docs" / "settings.md").read_text(encoding="utf-8"))[1]
    (tmp_path / "settings.toml").write_text(example)
    assert load_settings(tmp_path / "settings.toml").query.radius_km == 2
