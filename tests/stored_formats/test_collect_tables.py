"""Tables of `mia collect` in each format, refreshed against the site that they were collected from."""

import tempfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import openpyxl
import pytest
from filelock import FileLock

from tests.stored_formats.fixtures import (
    DATA_DIRECTORY,
    assert_contains,
    copy_fixture,
    parse_json_lines,
    read_fixture_page,
)

SITE_PORT = 23817
"""Fixed, because row ids are derived from the site's host and port."""
STORED_ROWS = parse_json_lines((DATA_DIRECTORY / "collect" / "places.jsonl").read_text("utf-8"))
RUN_DEPENDENT_COLUMNS = ("date", "mia_stamp", "confidence")
CORRECTED_NAME = "Crust Downtown"


@pytest.fixture
def site_pages():
    """Serve the site, and return its pages by path. A lock keeps parallel test processes off the fixed port."""
    pages = {"/": read_fixture_page("collected_site.html")}

    class PageHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(pages.get(self.path, "").encode())

    lock = FileLock(Path(tempfile.gettempdir(), f"mia-test-port-{SITE_PORT}.lock"))
    with lock, ThreadingHTTPServer(("127.0.0.1", SITE_PORT), PageHandler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield pages
        server.shutdown()


@pytest.fixture
def run_collect(site_pages, get_output, tmp_path):
    sites = copy_fixture("collect/sites.csv", tmp_path)
    return lambda *options: parse_json_lines(get_output("collect", sites, "--format", "jsonl", *options))


def get_expected_rows():
    return [{key: value for key, value in row.items() if key not in RUN_DEPENDENT_COLUMNS} for row in STORED_ROWS]


def replace_cell_text(path, old_text, new_text):
    if path.suffix != ".xlsx":
        path.write_bytes(path.read_bytes().replace(old_text.encode(), new_text.encode()))
        return
    workbook = openpyxl.load_workbook(path)
    [cell] = (cell for row in workbook.worksheets[0] for cell in row if cell.value == old_text)
    cell.value = new_text
    workbook.save(path)


def test_new_run_derives_same_ids(run_collect):
    assert_contains(run_collect(), get_expected_rows())


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "geojson", "jsonl"])
def test_since_keeps_ids_and_corrections_and_takes_site_changes(run_collect, site_pages, tmp_path, suffix):
    """The changed name is taken only if the stored checksum shows that the user did not type the old one."""
    table = copy_fixture(f"collect/places.{suffix}", tmp_path)
    replace_cell_text(table, "Crust North", CORRECTED_NAME)
    site_pages["/"] = site_pages["/"].replace("Crust West", "Crust Oak Park")

    rows = run_collect("--since", table)

    updates = {
        "Crust North": {"name": CORRECTED_NAME},
        "Crust West": {"name": "Crust Oak Park", "status": "changed", "changes": "name: was Crust West"},
    }
    assert_contains(rows, [row | {"status": "unchanged"} | updates.get(row["name"], {}) for row in get_expected_rows()])
