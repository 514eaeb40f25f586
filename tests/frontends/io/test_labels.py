import json

import pytest

from mia.config.errors import UsageError
from mia.frontends.io import url_fetcher
from mia.frontends.io.labels import read_labels
from mia.frontends.io.page_loader import PageLoader
from mia.search.searcher import Searcher
from tests.frontends.cli.job_board import serve_pages

TIDES, DUNES = {"title": "Tides", "price": "12.50", "authors": ["Reed", "Moss"]}, {"title": "=Dunes"}
LINES = [{"page": "1.html", "records": [TIDES, DUNES]}, {"page": "2.html", "records": []}]


@pytest.fixture
def read_examples(tmp_path):
    for name in ("1.html", "2.html"):
        (tmp_path / name).write_text(f"<p>{name}")

    def read_examples(content, slots=None, partial=False):
        (tmp_path / "labels").write_text(content, encoding="utf-8")
        return list(read_labels(tmp_path / "labels", slots).load_examples(PageLoader(), partial))

    return read_examples


@pytest.mark.parametrize(
    "content",
    [
        "\n\n".join(map(json.dumps, LINES)),
        f"```json\n{json.dumps(LINES)}\n```\n",
        "```csv\npage,title,price,authors[]\n1.html,Tides,12.50,Reed | Moss\n1.html,'=Dunes\n2.html\n```",
        "\ufeff" + json.dumps(LINES, indent=2).replace('"12.50"', "12.50"),
        "\n".join(map(json.dumps, [TIDES | {"page": "1.html"}, DUNES | {"page": "1.html"}, {"page": "2.html"}])),
        "page,title,price,authors[]\n1.html,Tides,12.50,Reed | Moss\n1.html,'=Dunes\n2.html\n",
        'Books\nPage;Title;Price;Authors []\n1.html;Tides;12.50;"Reed\nMoss"\n;=Dunes;;\n2.html;;;\n',
        "page,title,price,authors,authors\n1.html,Tides,12.50,Reed,Moss\n.\\2.html\n1.html,=Dunes\n",
    ],
)
def test_every_form_gives_the_same_examples(read_examples, content):
    assert [(example.page.text, example.records, example.complete) for example in read_examples(content)] == [
        ("1.html", (TIDES, DUNES), True),
        ("2.html", (), True),
    ]


def test_headings_adopt_wrapper_slots(read_examples):
    [example] = read_examples("page,itemid,tags\n1.html,7,a | b\n", {"itemId": False, "tags": True})
    assert example.records == ({"itemId": "7", "tags": ["a", "b"]},)


def test_page_url_and_partial_labels_are_read(read_examples):
    [example] = read_examples(
        '{"page": "1.html", "page_url": "https://example.org/", "complete": false, "records": []}'
    )
    assert (example.page.url, example.complete) == ("https://example.org/", False)
    [example] = read_examples("page,page_url,url\n1.html,https://example.org/,/tides\n", partial=True)
    assert (example.page.url, example.complete, example.records) == (
        "https://example.org/",
        False,
        ({"url": "/tides"},),
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"page": "1.html", "records": []}\n{"page": ', "line 2: not valid JSON"),
        ('\n{"records": []}', 'line 2: each line needs a "page"'),
        ('{"page": "1.html", "records": {"a": "b"}}', "must be a list"),
        ('{"page": "1.html", "records": [{"a": {"b": "c"}}]}', "slot 'a' must be a string"),
        ('{"page": ' + "[" * 100_000, "nested too deeply"),
        ("page,title\n1.html,a\n3.html,b\n", r"line 3: cannot read .*3\.html"),
        ("page,title\n,a\n", "line 2: the page is missing"),
        ("page,\n1.html,a\n", "no heading"),
        ("page,title\n", "names no page"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_the_line_and_the_cause(read_examples, content, cause):
    with pytest.raises(UsageError, match=cause):
        read_examples(content)


def test_label_urls_share_one_fetcher(tmp_path, monkeypatch):
    searchers = []
    monkeypatch.setattr(url_fetcher, "Searcher", lambda settings: searchers.append(Searcher(settings)) or searchers[-1])
    with serve_pages({"/1": "<p>Tides", "/2": "<p>Dunes"}) as (url, _), PageLoader() as loader:
        (tmp_path / "labels.csv").write_text(f"page,title\n{url}/1,Tides\n{url}/2,Dunes")
        texts = [example.page.text for example in read_labels(tmp_path / "labels.csv").load_examples(loader)]
    assert (texts, len(searchers)) == (["Tides", "Dunes"], 1)
