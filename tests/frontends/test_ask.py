"""`mia ask` as a process."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.chicago import compute_recall
from mia.knowledge.gazetteer import resolve_location
from mia.knowledge.geo import Point
from tests.agents.harness import find_free_port, write_shop_pages


def parse_rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_the_demo_is_marked_and_stays_out_of_the_users_store(run_mia, home):
    result = run_mia("ask", "where is the nearest pharmacy in Koblenz?", "--demo")
    rows = parse_rows(result)
    assert result.returncode == 0 and len(rows) >= 5
    assert all("apotheke" in row["name"].lower() and row["phone"] for row in rows)
    assert {"wrapper", "pattern"} <= {row["method"] for row in rows}
    assert "invented" in result.stderr and " fetched, " in result.stderr
    assert "Understood: pharmacy, within 5 km of Koblenz" in result.stderr
    assert not home.exists()


def test_only_the_named_sources_answer_and_the_store_keeps_them_all(run_mia, tmp_path):
    first, second = write_shop_pages(tmp_path / "one", 2), tmp_path / "other"
    second.mkdir()
    (first / "0002.html").rename(second / "0002.html")
    ask = ("ask", "pharmacy", "--near", "56068 Koblenz")
    assert [row["url"] for row in parse_rows(run_mia(*ask, "--source", first))] == [(first / "0001.html").as_uri()]
    assert [row["street"] for row in parse_rows(run_mia(*ask, "--source", second))] == ["Gartenstraße 2"]
    assert len(parse_rows(run_mia(*ask, "--stored"))) == 2


@pytest.mark.parametrize(
    ("near", "source", "code", "cause"),
    [
        ("Xqzzyville", ".", 2, "Xqzzyville"),
        ("Trier, DE", "no/such/folder", 2, "no such file or directory"),
        ("Trier, DE", f"http://127.0.0.1:{find_free_port()}/", 1, "127.0.0.1"),
    ],
    ids=["unknown place", "missing folder", "unreachable site"],
)
def test_a_failure_is_one_line(run_mia, tmp_path, near, source, code, cause):
    result = run_mia("ask", "pharmacy", "--near", near, "--source", source, cwd=tmp_path)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (code, "", 1)
    assert cause in result.stderr


def test_chicago_from_real_pages(run_mia, corpus, tmp_path):
    """Reads only the pages that mention Illinois; benchmarks/chicago.py reads all."""
    source = tmp_path / "pages"
    source.mkdir()
    for path in corpus.glob("places/**/*.html"):
        if re.search(rb"Chicago|\bIL\b|Illinois", html := path.read_bytes()):
            (source / f"{path.parent.name}-{path.name}").write_bytes(html)
    ask = ("ask", "anything", "--near", "Chicago, IL", "--source", source)
    wide, narrow = parse_rows(run_mia(*ask, "--radius", 40)), parse_rows(run_mia(*ask, "--radius", 5, "--stored"))
    assert compute_recall(wide, corpus) >= 0.8
    assert [row["distance_km"] for row in wide] == sorted(row["distance_km"] for row in wide)
    centre = resolve_location("Chicago, IL").point
    assert all(centre.distance_km(Point(row["lat"], row["lon"])) <= 40 and row["url"] for row in wide)
    assert len({(row["lat"], row["lon"]) for row in wide}) >= 25
    assert set() < {row["id"] for row in narrow} < {row["id"] for row in wide}


def test_two_instances_share_one_data_directory(run_mia, tmp_path):
    ask = ("ask", "pharmacy", "--near", "56068 Koblenz", "--source", write_shop_pages(tmp_path / "pages", 100))
    with ThreadPoolExecutor() as threads:
        first, second = threads.map(lambda _: run_mia(*ask), range(2))
    assert (first.returncode, second.returncode) == (0, 0)
    assert len(parse_rows(first)) == 100 and {row["id"] for row in parse_rows(first)} == {
        row["id"] for row in parse_rows(second)
    }
