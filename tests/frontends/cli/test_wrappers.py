"""`mia learn`, `mia evaluate` and `mia wrapper`, on the files that docs/cli.md shows."""

import io
import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.frontends.cli.book_shop import BOOKS, BRANCHES, write_pages

MANUAL = (Path(__file__).parents[3] / "docs" / "cli.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def _write_files(tmp_path):
    write_pages(tmp_path / "pages")
    for name, content in re.findall(r"`([\w.]+)`:\n\n```\w+\n(.*?)```", MANUAL, re.DOTALL):
        (tmp_path / name).write_text(content)


@pytest.fixture
def books(mia):
    return mia("learn", "labels.csv", "--partial", "-o", "books.json")


def test_the_manuals_commands_run(mia, monkeypatch):
    lines = "".join(re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)).splitlines()
    assert len(lines) > 10
    for line in lines:
        command, _, piped = line.partition(" < ")
        if piped:
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(piped).read_bytes())))
        result = mia(*shlex.split(command)[1:])
        assert result.code == 0, (line, result.err)


def test_learning_reports_and_the_wrapper_reads_another_page(mia, books):
    assert re.match(r"Learned books.json with \S+ from 2 records on 1 page", books.err)
    assert "gets 2 of 2 records right, and finds 1 more" in books.err
    rows = mia("extract", "pages/books-2.html", "--wrapper", "books.json").rows
    assert [(row["title"], row["price"], row["authors"]) for row in rows] == BOOKS["books-2.html"]
    other_page = ("extract", "pages/contact.html", "--wrapper", "books.json")
    checked, unchecked = mia(*other_page), mia(*other_page, "--no-check")
    assert (checked.code, unchecked.code) == (1, 0)
    assert "fails its check" in checked.err and "no match for the wrapper" in unchecked.err


def test_typed_and_pinned_slots_agree_with_their_labels(mia):
    learned = mia(
        "learn", "labels.csv", "--partial", "--type", "Price=money", "--pin", "title=h2 a[href^='/']", "-o", "w.json"
    )
    assert "gets 2 of 2 records right" in learned.err
    last = mia("extract", "pages/books-2.html", "--wrapper", "w.json").rows[-1]
    assert (last["title"], last["price"]) == ("Old Harbours", 30)


def test_links_stay_relative_without_page_url(mia):
    Path("links.csv").write_text("page,page_url,title,link\npages/books-1.html,https://example.org/,Low Tides,/low")
    assert "gets 1 of 1 record right" in mia("learn", "links.csv", "--partial", "-o", "w.json").err
    call = "extract", "pages/books-2.html", "--wrapper", "w.json"
    assert mia(*call).rows[0]["link"] == "/fog"
    assert mia(*call, "--url", "https://example.org/2").rows[0]["link"] == "https://example.org/fog"


@pytest.mark.usefixtures("books")
@pytest.mark.parametrize("name", ["found.csv", "found.jsonl"])
def test_corrected_output_is_a_label_file(mia, name):
    mia("extract", "pages/books-2.html", "--wrapper", "books.json", "-o", name)
    Path(name).write_text(Path(name).read_text().replace("7.25", "7.95"))
    call = "evaluate", name, "--wrapper", "books.json"
    scores = mia(*call)
    assert {row["slot"]: row["f1"] for row in scores.rows} == {
        "title": 1,
        "price": 0.5,
        "authors": 1,
        "(whole records)": 0.5,
    }
    assert 'price: expected "7.95", found "7.25"' in scores.err
    [row] = mia(*call, "--disagreements").rows
    assert (row["slot"], row["expected"], row["found"]) == ("price", "7.95", "7.25")
    assert (scores.code, mia(*call, "--min-f1", "0.9").code) == (0, 1)


def test_an_added_wrapper_reads_its_pages_until_it_is_removed(mia):
    def read(url):
        return mia("extract", "pages/branches.html", "--url", url, "--store").rows

    mia("learn", "branches.csv", "--partial", "-o", "branches.json")
    mia("wrapper", "add", "branches.json", "https://WWW.Example.org/branches/*")
    assert [(row["site"], row["origin"]) for row in mia("wrapper", "list").rows] == [("example.org/branches/*", "user")]
    assert mia("wrapper", "show", "example.org").out == mia("wrapper", "show", "branches.json").out != ""
    found = [(row["name"], row["method"]) for row in read("https://example.org/branches/il")]
    assert found == [(name, "wrapper") for name in BRANCHES]
    assert "wrapper" not in {row["method"] for row in read("https://example.org/about")}
    assert mia("wrapper", "remove", "example.org/branches/*").err == "Removed 1 wrapper.\n"
    assert "user" not in {row["origin"] for row in mia("wrapper", "list").rows}


@pytest.mark.usefixtures("books")
@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("learn labels.csv -o labels.csv", "would overwrite"),
        ("learn missing.csv -o w.json", "cannot read missing.csv"),
        ("learn labels.csv -o w.json --type money", "--type takes a slot"),
        ("learn labels.csv -o w.json --learner guess", "no learner 'guess'"),
        ("wrapper add books.json example.org", "a slot named address or street"),
        ("wrapper add books.json *.example.org", "give one host"),
        ("wrapper remove example.org", "no wrapper for example.org"),
        ("wrapper show missing.json", "cannot read missing.json"),
    ],
)
def test_usage_error_is_one_line(mia, call, cause):
    code, out, err = mia(*call.split())
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err
