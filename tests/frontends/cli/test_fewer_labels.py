"""`mia learn --unlabelled`, `mia suggest` and `mia expand`, on the files that docs/fewer-labels.md shows."""

import re
import shlex
from pathlib import Path

import pytest

from tests.frontends.cli.book_shop import BOOKS, write_pages

DOCS = Path(__file__).parents[3] / "docs"
MANUAL = (DOCS / "fewer-labels.md").read_text(encoding="utf-8")
TITLES = [book[0] for books in BOOKS.values() for book in books]


@pytest.fixture(autouse=True)
def _write_files(tmp_path):
    write_pages(tmp_path / "pages")
    for name in ("branches.html", "contact.html"):
        (tmp_path / "pages" / name).unlink()
    for text in (MANUAL, (DOCS / "cli.md").read_text(encoding="utf-8")):
        for name, content in re.findall(r"This is `([\w.]+)`[^`]*```\w+\n(.*?)```", text, re.DOTALL):
            (tmp_path / name).write_text(content)


def test_the_manuals_commands_run(mia):
    for line in "".join(re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)).splitlines():
        result = mia(*shlex.split(line)[1:])
        assert result.code == 0, (line, result.err)
    assert [row["title"] for row in mia("extract", "pages", "--wrapper", "books.json").rows] == TITLES
    assert [line.split(",")[0] for line in Path("books.csv").read_text("utf-8-sig").splitlines()] == ["title", *TITLES]


def test_the_manuals_python_runs(mia):
    exec(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[0], names := {})
    assert len(names["found"]) == 3


def test_learning_without_labels_shows_the_fields(mia):
    messages = mia("learn", "--unlabelled", "pages", "-o", "w.json").err
    assert all(part in messages for part in ("5 records on 2 of 2 pages", "- author: A. Reed | B. Moss", "price 100%"))


def test_suggest_names_the_page_with_new_markup(mia):
    Path("pages/sale.html").write_text(Path("pages/books-2.html").read_text().replace('<b class="price">', "<u>Now "))
    result = mia("suggest", "labels.csv", "pages", "--partial")
    assert (result.rows[0]["page"], result.rows[0]["why"][0]) == ("pages/sale.html", "price: not found")
    assert "labelled already" in mia("suggest", "labels.csv", "pages/books-1.html", "--partial").err


@pytest.mark.parametrize(
    "seeds",
    [
        "My books\n\nTitle;Price\nLow Tides;12.50\n\ndune grass;9.00\n",
        '[{"title": "Low Tides", "price": 12.50}, {"title": "Dune Grass", "price": 9}]',
    ],
)
def test_seed_file_variants_are_read(mia, seeds):
    Path("seeds").write_text(seeds)
    assert [row["title"] for row in mia("expand", "seeds", "pages").rows if row["round"]] == TITLES[2:]


def test_a_seed_that_no_page_has_is_named(mia):
    Path("seeds.csv").write_text("title;price\nLow Tides;12,50\nDune Grass;9,00\nSea Fog;1,20")
    result = mia("expand", "seeds.csv", "pages")
    assert "no page shows all of: Sea Fog | 1,20" in result.err
    assert list(result.rows[0])[:2] == ["title", "price"]


@pytest.mark.parametrize("learner", ["auto", "LR", "stalker"])
def test_text_documents_are_known_by_their_names(mia, learner):
    for number, title in enumerate(TITLES):
        Path(f"{number}.txt").write_text(f"From: <desk@example.org>\nTitle: {title}\nShelf: {number + 3}\n")
    Path("notes.csv").write_text("page,title\n" + "".join(f"{n}.txt,{title}\n" for n, title in enumerate(TITLES[:4])))
    messages = mia("learn", "notes.csv", "--learner", learner, "-o", "w.json").err
    assert ("the documents are plain text" in messages) == (learner == "auto")
    assert mia("extract", "4.txt", "--wrapper", "w.json").rows[0]["title"] == TITLES[4]
    Path("5.txt").write_text("Subject: The Long Winter Of The Bells")
    assert mia("suggest", "notes.csv", ".", "--learner", learner.lower()).rows[0]["page"] == "5.txt"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("learn pages -o w.json", "add --unlabelled"),
        ("learn --unlabelled pages --partial -o w.json", "need labels"),
        ("learn --unlabelled pages/books-1.html -o pages/books-1.html", "overwrite"),
        ("expand seeds.csv", "give pages"),
        ("expand seeds.csv pages -o seeds.csv", "overwrite"),
        ("expand seeds.csv pages -o books.doc", "csv or jsonl"),
        ("harvest pages --wrapper w.json", "no web address"),
    ],
)
def test_wrong_calls(mia, call, message):
    result = mia(*call.split())
    assert (result.code, message in result.err) == (2, True)
