import json

import pytest
from distributed import LocalCluster

from mia.frontends.batch.cluster import ClusterPool
from mia.frontends.batch.pipeline import CHUNK_PAGES, process_pages
from mia.frontends.cli.main import main
from tests.frontends.batch.pages import ScriptedTask, build_positioned_pages, write_contact_pages


@pytest.fixture(scope="module")
def scheduler_address(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path_factory.mktemp("dask"))}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **options) as cluster:
        yield cluster.scheduler_address


def test_a_worker_killed_midway_loses_and_repeats_nothing(scheduler_address, tmp_path):
    bodies = ["fine"] * (6 * CHUNK_PAGES)
    bodies[3 * CHUNK_PAGES + 7] = f"die {tmp_path / 'once'}"
    chunks = process_pages(build_positioned_pages(bodies), ScriptedTask(), lambda: ClusterPool(scheduler_address))
    rows = [row for chunk in chunks for outcome in chunk.outcomes for row in outcome.rows]
    assert (tmp_path / "once").exists()
    assert rows == [{"url": f"https://example.org/{n}", "known": n % CHUNK_PAGES} for n in range(len(bodies))]


def test_the_command_reads_places_on_the_cluster(scheduler_address, tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["extract", str(write_contact_pages(tmp_path / "pages", 3)), "--scheduler", scheduler_address])
    get_streets = [json.loads(line)["street"] for line in capsys.readouterr().out.splitlines()]
    assert get_streets == ["1 Elm Street", "2 Elm Street", "3 Elm Street"]
