"""No command destroys a file through `-o`. The rules of `mia collect` are in collect/test_outputs.py."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.frontends.cli.book_shop import write_pages
from tests.frontends.cli.job_board import serve_pages

COMMANDS = [
    "extract pages",
    "expand seeds.csv pages",
    "learn labels.csv --partial",
    "learn --unlabelled pages",
    "wrapper repair books.json pages/books-1.html",
    "classifier train pages",
    "harvest {url} --wrapper books.json",
]


@pytest.fixture(autouse=True)
def _write_files(mia, tmp_path):
    write_pages(tmp_path / "pages")
    Path("pages/labels.jsonl").write_text('{"page": "contact.html", "places": [1]}')
    Path("seeds.csv").write_text("title,price\nLow Tides,12.50\nDune Grass,9.00\n")
    Path("labels.csv").write_text("page,title\npages/books-1.html,Low Tides\npages/books-1.html,Dune Grass\n")
    Path("quick.toml").write_text("[search]\nhost_delay_s = 0.0\n")
    assert mia("learn", "labels.csv", "--partial", "-o", "books.json").code == 0


@pytest.fixture
def empty_site_url():
    with serve_pages({}) as (url, _):
        yield url


def assert_refused(mia, command, output, message):
    content = Path(output).read_bytes()
    result = mia(*command.split(), "-o", output)
    assert (result.code, Path(output).read_bytes()) == (2, content)
    assert message in result.err


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("extract pages --format csv", "pages/contact.html"),
        ("extract {url}/pages/contact.html --format csv", "pages/contact.html"),
        ("extract pages --kind seeds.csv", "seeds.csv"),
        ("extract pages --config quick.toml --format csv", "quick.toml"),
        ("expand seeds.csv --source pages --format csv", "pages/books-2.html"),
        ("learn labels.csv --partial", "pages/books-1.html"),
        ("learn --unlabelled pages", "pages/books-2.html"),
        ("wrapper repair books.json pages", "books.json"),
        ("classifier train pages", "pages/labels.jsonl"),
        ("classifier train pages", "pages/contact.html"),
    ],
)
def test_input_is_not_replaced(mia, tmp_path, command, output):
    assert_refused(mia, command.format(url=tmp_path.as_uri()), output, "is an input")


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_input_is_not_replaced_through_a_link(mia, link):
    link("seeds.csv", "other.csv")
    assert_refused(mia, "expand seeds.csv pages", "other.csv", "is an input")


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("output", "message"), [("mine.csv", "corrections"), ("mine-before-2.csv", "is a backup")])
def test_edited_table_and_backup_are_not_replaced(mia, empty_site_url, command, output, message):
    Path(output).write_text("id;site;name;MIA stamp\np1;baker.example;Flagship;v1\n", "utf-16")
    assert_refused(mia, command.format(url=empty_site_url), output, message)


def test_previous_result_in_input_directory_is_replaced(mia):
    for _ in range(2):
        assert mia("learn", "--unlabelled", "pages/", "-o", "pages/wrapper.json").code == 0
        assert mia("extract", "pages", "-o", "pages/places.geojson").code == 0


@pytest.mark.parametrize(
    "command",
    [
        "extract {url}/missing",
        "extract {url}/wall",
        "harvest {url}/missing --wrapper books.json",
        "expand seeds.csv {url}/missing {url}/wall",
    ],
)
def test_failed_run_keeps_previous_records(mia, command):
    Path("corrected.csv").write_text("name\nFlagship\n")
    with serve_pages({"/wall": "<title>Just a moment...</title><p>Checking your browser"}) as (url, _):
        result = mia(*command.format(url=url).split(), "--config", "quick.toml", "-o", "corrected.csv")
    assert (result.code, Path("corrected.csv").read_text()) == (1, "name\nFlagship\n")
    assert not list(Path().glob("corrected.csv.*"))


def test_successful_run_without_records_replaces_the_file(mia):
    Path("places.csv").write_text("name\nFlagship\n")
    assert mia("extract", "pages/books-1.html", "-o", "places.csv").code == 0
    assert "Flagship" not in Path("places.csv").read_text()


@pytest.mark.parametrize("command", COMMANDS[:5])
def test_output_gets_mode_of_umask_or_of_replaced_file(mia, command):
    output = Path("result.csv")
    previous_umask = os.umask(0o027)
    try:
        mia(*command.split(), "-o", output)
    finally:
        os.umask(previous_umask)
    assert stat.S_IMODE(output.stat().st_mode) == 0o640
    output.write_text("old")
    output.chmod(0o604)
    Path("link.csv").symlink_to(output)
    assert mia(*command.split(), "-o", "link.csv").code == 0
    assert stat.S_IMODE(output.stat().st_mode) == 0o604
    assert Path("link.csv").is_symlink() and output.read_text() != "old"


@pytest.mark.parametrize("command", COMMANDS)
def test_pipe_is_refused(mia, empty_site_url, command):
    os.mkfifo("pipe.csv")
    assert "not a regular file" in mia(*command.format(url=empty_site_url).split(), "-o", "pipe.csv").err


@pytest.mark.parametrize(("stream", "mode", "output"), [("stdout", "a", "/dev/stdout"), ("stdin", "r", "labels.csv")])
def test_redirected_stream_is_not_replaced(stream, mode, output):
    content = Path("labels.csv").read_text()
    with Path("labels.csv").open(mode) as file:
        command = [sys.executable, "-m", "mia", "extract", "-", "-o", output]
        process = subprocess.run(command, check=False, **{"stdin": subprocess.DEVNULL, stream: file})
    assert (process.returncode, Path("labels.csv").read_text()) == (2, content)
