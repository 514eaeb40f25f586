"""Access to `data/`: one file of each stored format, written by commit 6cc604a from invented data.

Never regenerate or edit these files. When a format changes, migrate the old one and add a fixture of the new one.
`data/expected/` has what that commit read from them, and `data/pages/` the pages that the tests apply them to.
"""

import json
import shutil
from pathlib import Path

DATA_DIRECTORY = Path(__file__).with_name("data")


def load_expected(name):
    return json.loads((DATA_DIRECTORY / "expected" / f"{name}.json").read_text("utf-8"))


def read_fixture_page(name):
    return (DATA_DIRECTORY / "pages" / name).read_text("utf-8")


def copy_fixture(name, directory):
    directory.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(DATA_DIRECTORY / name, directory))


def parse_json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def select_expected_keys(actual, expected):
    """Return `actual` without the keys that `expected` lacks, at any depth: a later version may add keys."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: select_expected_keys(actual[key], value) for key, value in expected.items() if key in actual}
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return list(map(select_expected_keys, actual, expected, strict=True))
    return actual


def assert_contains(actual, expected):
    assert select_expected_keys(actual, expected) == expected
