import csv
import io
import json
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mia.store import Store
from tests.frontends.batch.pages import build_contact_page, write_contact_pages

BOT_WALL = "<title>Just a moment...</title><p>Checking your browser before accessing the site.</p>"


def get_streets(rows):
    return [row["street"] for row in rows]


def build_streets(count):
    return [f"{number} Elm Street" for number in range(1, count + 1)]


def test_page_is_read_from_standard_input(run_mia):
    result = run_mia("extract", "-", "--url", "https://example.org/contact", input=build_contact_page(12))
    place = json.loads(result.stdout)
    assert (place["street"], place["url"], result.stderr) == ("12 Elm Street", "https://example.org/contact", "")


def test_single_page_imports_no_heavy_library(tmp_path):
    page = write_contact_pages(tmp_path, 1) / "0001.html"
    command = [sys.executable, "-X", "importtime", "-m", "mia", "extract", page]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "lxml" in loaded
    assert not loaded & {"rich", "aiohttp", "spade", "sklearn", "distributed", "openpyxl", "warcio"}


@pytest.mark.parametrize(("page", "reason"), [("<p>We bake bread.", "no address"), (BOT_WALL, "bot wall")])
def test_empty_page_reports_reason(mia, tmp_path, page, reason):
    (tmp_path / "page.html").write_text(page)
    code, out, err = mia("extract", "page.html")
    assert (code, out) == (0, "")
    assert err.startswith("mia: page.html: ")
    assert reason in err


def test_damaged_page_does_not_affect_others(mia, tmp_path):
    (write_contact_pages(tmp_path / "pages", 3) / "0002.warc").write_text("no archive")
    code, _, err = mia("extract", "pages", "-o", "places.csv")
    assert get_streets(csv.DictReader(io.StringIO((tmp_path / "places.csv").read_text("utf-8-sig")))) == build_streets(
        3
    )
    assert (code, err) == (1, "mia: pages/0002.warc: failed: damaged\n4 pages: 3 places, 1 failed\n")


def test_urls_are_fetched(mia, tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=write_contact_pages(tmp_path / "site", 2))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        result = mia("extract", f"{site}/0001.html", f"{site}/gone.html", "site/0002.html")
        server.shutdown()
    assert (result.code, get_streets(result.rows)) == (1, build_streets(2))
    assert f"{site}/gone.html: failed: HTTP 404" in result.err


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_interrupted_run_resumes_without_lost_or_duplicate_rows(mia, tmp_path, stop, code):
    """The first run waits on its open standard input, so it is sure to be stopped midway."""
    write_contact_pages(tmp_path / "pages", 140)
    command = [sys.executable, "-m", "mia", "extract", "pages", "-", "-o", "places.geojson", "--jobs", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as first:
        while not (tmp_path / "places.geojson.progress").exists():
            assert first.poll() is None
            time.sleep(0.01)
        first.send_signal(stop)
        assert first.wait() == code
    assert not (tmp_path / "places.geojson").exists()

    (tmp_path / "pages" / "0001.html").write_text("changed")
    assert "its input has changed" in mia("extract", "pages", "-o", "places.geojson").err
    write_contact_pages(tmp_path / "pages", 140)
    result = mia("extract", "pages", "-o", "places.geojson")
    assert "resuming after" in result.err
    assert "140 pages: 140 places" in result.err
    features = json.loads((tmp_path / "places.geojson").read_text())["features"]
    assert get_streets(feature["properties"] for feature in features) == build_streets(140)


def test_store_has_no_duplicates_and_bot_wall_expires_no_record(mia, tmp_path, home):
    page = write_contact_pages(tmp_path / "pages", 1) / "0001.html"
    for content in (page.read_text(), page.read_text(), BOT_WALL):
        page.write_text(content)
        assert mia("extract", "pages", "--store").code == 0
    with Store(home / "store.sqlite") as store:
        [(_, record)] = store.iter_records()
    assert (record.place.street, round(record.place.lat), round(record.place.lon)) == ("1 Elm Street", 40, -90)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("pages missing.html", "no such file"),
        ("empty", "no page in empty"),
        ("pages --url https://example.org/", "exactly one file"),
        ("pages/0001.html --url contact", "starts with http"),
        ("pages/0001.html -o pages/0001.html --format csv", "would overwrite"),
        ("pages -o empty", "not a regular file"),
        ("pages -o places.xlsx", "end the name in .jsonl"),
        ("pages -o missing/places.csv", "cannot write"),
        ("pages --wrapper pages/0001.html", "wrapper"),
        ("pages --wrapper w.json --store", "mia wrapper add"),
        ("- --store", "add --url"),
    ],
)
def test_usage_error_is_one_line(mia, tmp_path, arguments, cause):
    write_contact_pages(tmp_path / "pages", 2)
    (tmp_path / "empty").mkdir()
    code, out, err = mia("extract", *arguments.split())
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_previous_output_in_input_directory_is_skipped(mia, tmp_path):
    write_contact_pages(tmp_path / "pages", 2)
    assert [mia("extract", "pages", "-o", "pages/all.geojson").err for _ in range(2)] == ["2 pages: 2 places\n"] * 2
