import re
from types import SimpleNamespace

import pytest

from tests.manual import DOCS_DIRECTORY


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(name):
        names = {}
        for block in re.findall(r"```python\n(.*?)```", (DOCS_DIRECTORY / name).read_text(encoding="utf-8"), re.S):
            exec(block, names)
        return names

    return run


def test_wrapper_examples_run(run_page, capsys):
    run_page("wrappers.md")
    assert 'record(R) :-\n    tag(N, "li"),\n    class(N, "item"),\n    R = N.' in capsys.readouterr().out


def test_maintenance_examples_run(run_page):
    assert run_page("maintenance.md")["repaired"].repaired.startswith("it found no records")


def test_scrapy_examples_run(run_page):
    names, url = run_page("scrapy.md"), "https://example.org/2"
    response = SimpleNamespace(text=names["pages"][url], url=url, follow_all=lambda css: [])
    assert list(names["parse"](None, response)) == [
        {"title": "Flint and Steel", "price": 1020.0, "url": "https://example.org/b/13", "code": "13"},
        {"title": "Rain", "price": 5.25, "url": "https://example.org/b/14", "code": "14"},
    ]
