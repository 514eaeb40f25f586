"""`mia collect` as its own process, against loopback sites."""

import asyncio
import csv
import json
import random
import signal
import sys

import chains
import openpyxl
import pytest

from tests.search.search_helpers import wait_until
from tests.search.servers import ServerFactory, make_page, make_status_route, never_respond


@pytest.fixture
async def serve():
    async with ServerFactory() as servers:
        yield servers


@pytest.fixture
def start_collect(tmp_path):
    (tmp_path / "quick.toml").write_text("[search]\nhost_delay_s = 0.0")

    async def start_collect(*arguments):
        command = [sys.executable, "-m", "mia", "collect", "sites.csv", "--config", "quick.toml", *arguments]
        pipe = asyncio.subprocess.PIPE
        return await asyncio.create_subprocess_exec(*command, cwd=tmp_path, stdout=pipe, stderr=pipe)

    return start_collect


@pytest.fixture
def collect(start_collect):
    async def collect(*arguments):
        process = await start_collect(*arguments)
        output, errors = await process.communicate()
        assert b"Traceback" not in errors, errors.decode()
        return process.returncode, output.decode(), errors.decode()

    return collect


async def serve_chain(serve, structure, size=9, seed=0):
    server = await serve({})
    chain = chains.Chain(random.Random(seed), size, server.url)
    structure(chain)
    server.routes = chain.routes
    return server, chain


def write_site_list(directory, *servers):
    lines = [f"{number:03};{server.url.removeprefix('http://')}" for number, server in enumerate(servers)]
    (directory / "sites.csv").write_text("\n".join(["Our clients;", "", "No.;Homepage", *lines]))


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [{name: text.strip() for name, text in row.items()} for row in csv.DictReader(file)]


async def test_each_structure_is_read_to_its_end_and_each_failure_is_reported(serve, collect, tmp_path, chromium):
    structures = [*chains.STRUCTURES, chains.add_scripted_list]
    working_sites = [await serve_chain(serve, structure, seed=seed) for seed, structure in enumerate(structures)]
    broken, chain = await serve_chain(serve, chains.add_next_pages)
    broken.routes[f"{chain.path}?page=2"] = make_status_route(500)
    unnamed = await serve({"/": "[]"})
    script = f'fetch("{unnamed.url}/"); new WebSocket("ws{unnamed.url[4:]}/"); fetch("/q", {{method: "POST"}})'
    shell = f'<div id="root"></div><script>{script}</script>'
    others = {
        "cut short": broken,
        "blocked": await serve({"*": "<title>Just a moment...</title><p>Checking your browser"}),
        "failed": await serve({"*": make_status_route(503)}),
        "needs scripts": await serve({"/": shell}),
        "no address": await serve({"/": make_page("We are online only.")}),
    }
    write_site_list(tmp_path, *(server for server, _ in working_sites), *others.values())

    code, _, errors = await collect("-o", "places.csv")

    report, rows = read_rows(tmp_path / "places-report.csv"), read_rows(tmp_path / "places.csv")
    assert [row["outcome"] for row in report] == ["complete"] * len(working_sites) + list(others), errors
    assert code == 1 and not unnamed.requests
    for number, (server, chain) in enumerate(working_sites):
        found = [(row["postcode"], row["phone"]) for row in rows if row["No."] == f"{number:03}"]
        assert sorted(found) == sorted((branch.postcode, branch.phone) for branch in chain.branches), structures[number]
        assert sum("item-" in path for path in server.paths) < 10
    assert len({row["id"] for row in rows}) == len(rows)


async def test_a_refresh_marks_changes_and_keeps_corrections(serve, collect, tmp_path):
    (server, chain), (failing, _) = [await serve_chain(serve, chains.add_single_list, 5, seed) for seed in (1, 2)]
    write_site_list(tmp_path, server, failing)
    assert (await collect("-o", "places.xlsx"))[0] == 0
    _, corrected, closed, changed, same = chain.branches
    workbook = openpyxl.load_workbook(tmp_path / "places.xlsx")
    columns = [cell.value for cell in workbook["places"][1]]
    for row in workbook["places"].iter_rows(min_row=2):
        if row[columns.index("phone")].value == corrected.phone:
            row[columns.index("name")].value = "Flagship"
    workbook.save(tmp_path / "places.xlsx")
    code, _, errors = await collect("-o", "places.xlsx")
    assert code == 2 and "holds corrections" in errors

    opened = same._replace(street=same.street.replace(str(same.number + 1), "77").replace("104", "777"))
    chain.branches[2:] = [changed._replace(phone=changed.phone[:-1] + "9"), same, opened]
    chains.add_single_list(chain)
    failing.routes = {"*": make_status_route(500)}
    code, output, _ = await collect("--since", "places.xlsx")

    rows = [json.loads(line) for line in output.splitlines()]
    assert [row["status"] for row in rows if row["No."] == "001"] == ["unchecked"] * 5
    by_street = {row["street"]: row for row in rows if row["No."] == "000"}
    statuses = [by_street[branch.street]["status"] for branch in (corrected, closed, changed, same, opened)]
    assert statuses == ["unchanged", "gone", "changed", "unchanged", "added"]
    assert by_street[corrected.street]["name"] == "Flagship"
    assert by_street[changed.street]["changes"].startswith(f"phone: was {changed.phone}")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
async def test_interrupted_run_resumes_without_refetching(serve, start_collect, collect, tmp_path, home, stop):
    (quick, _), (slow, chain) = [await serve_chain(serve, chains.add_next_pages, 20, seed) for seed in (1, 2)]
    stuck = f"{chain.path}?page=3"
    last_page, slow.routes[stuck] = slow.routes[stuck], never_respond
    write_site_list(tmp_path, quick, slow)
    process = await start_collect("-o", "places.csv")
    await wait_until(
        lambda: stuck in slow.paths and any(b"complete" in branch.read_bytes() for branch in home.glob("collect/*"))
    )
    process.send_signal(stop)
    assert b"Traceback" not in (await process.communicate())[1]
    assert not (tmp_path / "places.csv").exists()

    slow.routes[stuck] = last_page
    _, _, errors = await collect("-o", "places.csv")

    assert "Resuming" in errors and len(read_rows(tmp_path / "places.csv")) == 40
    assert [path for server in (quick, slow) for path in set(server.paths) if server.paths.count(path) > 1] == [stuck]
    assert not list(home.glob("collect/*.jsonl"))


async def test_site_that_answers_503_leaves_previous_table_unchanged(serve, collect, tmp_path):
    server, _ = await serve_chain(serve, chains.add_single_list, 3)
    write_site_list(tmp_path, server)
    await collect("-o", "places.csv")
    server.routes = {"*": make_status_route(503)}
    code, _, _ = await collect("-o", "places.csv")
    assert (code, len(read_rows(tmp_path / "places.csv"))) == (1, 3)
    assert [row["outcome"] for row in read_rows(tmp_path / "places-report.csv")] == ["failed"]
