import itertools
import multiprocessing

import pytest

from mia.agents.workers.process_pool import ProcessPool
from mia.frontends.batch.pipeline import CHUNK_PAGES, process_pages
from tests.frontends.batch.pages import ScriptedTask, build_positioned_pages

COUNT = 3 * CHUNK_PAGES + 5
ROWS = [({"url": f"https://example.org/{n}", "known": n % CHUNK_PAGES},) for n in range(COUNT)]


def run_pipeline(bodies, jobs):
    return [
        outcome
        for chunk in process_pages(build_positioned_pages(bodies), ScriptedTask(), lambda: ProcessPool(jobs, 60))
        for outcome in chunk.outcomes
    ]


@pytest.mark.parametrize("jobs", [1, 2])
def test_result_is_independent_of_worker_count_and_crashes(jobs, tmp_path):
    bodies = ["fine"] * COUNT
    bodies[CHUNK_PAGES + 7] = f"die {tmp_path / 'once'}"
    assert [outcome.rows for outcome in run_pipeline(bodies, jobs)] == ROWS
    assert (tmp_path / "once").exists()
    assert not multiprocessing.active_children()


def test_only_the_bad_pages_fail():
    fine, raised, died, last = (outcome.failure for outcome in run_pipeline(["fine", "raise", "die", "fine"], 1))
    assert (fine, raised, last) == (None, "RuntimeError('odd page')", None)
    assert "worker died" in died


def test_frozen_worker_times_out():
    pages = build_positioned_pages(["freeze"])
    [chunk] = process_pages(pages, ScriptedTask(), lambda: ProcessPool(1, 0.2), always_use_pool=True)
    assert "0.2 s" in chunk.outcomes[0].failure
    assert not multiprocessing.active_children()


def test_one_page_starts_no_worker():
    [chunk] = process_pages(build_positioned_pages(["fine"]), ScriptedTask(), create_pool=None)
    assert chunk.outcomes[0].rows == ROWS[0]


def test_read_ahead_is_bounded():
    read_counter = itertools.count()
    chunks = process_pages(
        build_positioned_pages("fine" for _ in read_counter), ScriptedTask(), lambda: ProcessPool(1, 60)
    )
    assert [chunk.position.page_count for chunk in itertools.islice(chunks, 2)] == [CHUNK_PAGES, 2 * CHUNK_PAGES]
    assert next(read_counter) <= 5 * CHUNK_PAGES
    chunks.close()
    assert not multiprocessing.active_children()
