import doctest

from tests.manual import DOCS_DIRECTORY


def test_hours_examples_run():
    result = doctest.testfile(str(DOCS_DIRECTORY / "hours.md"), module_relative=False, encoding="utf-8")
    assert result.attempted
    assert not result.failed
