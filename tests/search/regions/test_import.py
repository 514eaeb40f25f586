import asyncio
import json
import random

import pytest
from aiohttp import web
from filelock import FileLock
from hypothesis import given, settings
from hypothesis import strategies as st

from mia.config import limits
from mia.config.errors import MiaError, UsageError
from mia.config.settings import load_settings
from mia.extraction.map_index.catalog import load_regions, remove_region
from mia.extraction.map_index.region import SubstringFilter
from mia.extraction.map_index.schema import CellBox
from mia.frontends.cli.main import main
from mia.search.regions import index_writer, opl, pbf_chunks
from mia.search.regions.importer import add_region, derive_region_name
from tests.search.extracts import KOBLENZ, Extract, format_tags, move_point
from tests.search.servers import make_redirect_route, make_status_route, never_respond


def make_extract(*names):
    extract = Extract()
    for name in names:
        extract.add_node(KOBLENZ, amenity="pharmacy", name=name)
    return extract


def read_places():
    [region], _ = load_regions()
    rows = region.iter_places(CellBox.around_point(KOBLENZ, 3), [SubstringFilter()])
    return {json.loads(row.tags_json)["name"]: row for row in rows}


def import_source(source, **keywords):
    return add_region(str(source), "test", load_settings().search, **keywords)


def list_files(home):
    return sorted(path.name for path in (home / "regions").iterdir() if path.suffix != ".lock")


def test_nodes_ways_and_relations_get_their_centres(tmp_path, monkeypatch):
    monkeypatch.setattr(pbf_chunks, "_CHUNK_BYTES", 1)
    monkeypatch.setattr(index_writer, "_MAX_BUFFERED_PLACES", 2)
    extract, name = Extract(), "Café 20%, a=b @ 東京\n20"
    extract.add_node(KOBLENZ, amenity="cafe", name=name)
    extract.add_way([move_point(KOBLENZ, -10), None, move_point(KOBLENZ, 10)], leisure="park", name="Clipped")
    extract.add_way([None, None], leisure="park", name="Outside")
    extract.add_building(KOBLENZ, name="House")
    members = [f"{extract.add_building(move_point(KOBLENZ, north_m))}@outer" for north_m in (-100, 100)]
    extract.add_relation([*members, "w999@outer"], type="multipolygon", amenity="hospital", name="Hospital")
    extract.add_relation([f"{extract.add_node(KOBLENZ)}@"], type="site", amenity="school", name="School")
    extract.add_relation(members, type="route", sport="running", name="Route")
    extract.add_relation([], type="site", amenity="school", name="Empty")
    info, places = extract.import_region(tmp_path), read_places()
    assert {name: row.type for name, row in places.items()} == {
        name: "node",
        "Clipped": "way",
        "Hospital": "relation",
        "School": "relation",
    }
    assert {(round(row.lat, 5), round(row.lon, 5)) for row in places.values()} == {(KOBLENZ.lat, KOBLENZ.lon)}
    assert (info.place_count, info.data_timestamp) == (4, 1772323200)


@settings(max_examples=30, derandomize=True)
@given(st.dictionaries(st.text(" %20,=a@ä", min_size=1), st.text(" %20,=a\n東"), max_size=4))
def test_tags_survive_opl(tags):
    parsed = opl.parse_tags(format_tags(tags))
    assert {opl.unescape_text(key): opl.unescape_text(value) for key, value in parsed.items()} == tags


def test_adding_again_updates_the_region(tmp_path):
    make_extract("Old").import_region(tmp_path)
    assert list(read_places()) == ["Old"]
    make_extract("New").import_region(tmp_path)
    assert list(read_places()) == ["New"]
    remove_region("TEST")
    assert load_regions() == ([], [])


def test_interrupted_import_keeps_old_index(tmp_path, home):
    def interrupt(*_):
        assert list(read_places()) == ["Old"]
        raise KeyboardInterrupt

    make_extract("Old").import_region(tmp_path)
    (home / "regions/.test.import").mkdir()
    (home / "regions/.test.import/index.sqlite").write_text("left by a killed import")
    with pytest.raises(KeyboardInterrupt):
        import_source(make_extract("New").write_file(tmp_path / "new.pbf"), report_progress=interrupt)
    assert (list(read_places()), list_files(home)) == (["Old"], ["test.sqlite"])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "not an OpenStreetMap extract"),
        (lambda data: b"<?xml version='1.0'?><osm/>", "not an OpenStreetMap extract"),
        (lambda data: data[:-5], "truncated"),
        (lambda data: data + b"\xff" * 8, "damaged at byte"),
        (lambda data: data[:-20] + b"\0" * 20, "pyosmium reports"),
    ],
)
def test_invalid_file_keeps_old_index(tmp_path, home, damage, cause):
    make_extract("Old").import_region(tmp_path)
    (path := tmp_path / "test.osm.pbf").write_bytes(damage(path.read_bytes()))
    with pytest.raises(UsageError, match=cause):
        import_source(path)
    assert (list(read_places()), list_files(home)) == (["Old"], ["test.sqlite"])


def test_corrupt_byte_gives_usage_error_or_index(tmp_path):
    path, generator = make_extract("A", "B").write_file(tmp_path / "a.osm.pbf"), random.Random(1)
    data, outcomes = path.read_bytes(), set()
    for index in generator.sample(range(len(data)), 12):
        path.write_bytes(data[:index] + generator.randbytes(1) + data[index + 1 :])
        try:
            outcomes.add(import_source(path).place_count)
        except UsageError:
            outcomes.add("refused")
    assert {"refused"} <= outcomes <= {"refused", 2}


def test_empty_extract_is_refused(tmp_path):
    with pytest.raises(UsageError, match="no places and no addresses"):
        Extract().import_region(tmp_path)


def test_concurrent_import_is_refused(tmp_path, home):
    with FileLock(home / "regions/.test.lock"), pytest.raises(MiaError, match="another process"):
        make_extract("A").import_region(tmp_path)


@pytest.mark.parametrize(
    ("source", "expected_name"),
    [
        ("https://example.org/europe/rheinland-pfalz-latest.osm.pbf?token=1", "rheinland-pfalz"),
        ("maps/Hessen-260301.osm.pbf", "hessen"),
        ("hessen-latest.osm (1).pbf", "hessen"),
        ("hessen-latest.osm.pbf.1", "hessen"),
        ("Köln Süd.pbf", "köln-süd"),
        ("https://example.org/", "region"),
    ],
)
def test_name_is_derived_from_file_name(source, expected_name):
    assert derive_region_name(source) == expected_name


async def test_url_is_downloaded_through_redirect(serve, tmp_path, home):
    data, steps = make_extract("A").write_file(tmp_path / "a.pbf").read_bytes(), []
    server = await serve({"/latest": make_redirect_route("/a.pbf"), "/a.pbf": lambda _: web.Response(body=data)})
    url = f"{server.url}/latest"
    info = await asyncio.to_thread(import_source, f"{url}?token=1", report_progress=lambda *step: steps.append(step))
    assert (list(read_places()), list_files(home), info.source) == (["A"], ["test.sqlite"], url)
    assert steps == [(step, len(data), len(data)) for step in ("downloading", "reading", "sorting")]


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        (make_status_route(404), "HTTP 404"),
        ("<html>Downloads", "is a web page"),
        (lambda _: web.Response(body=b"0" * 101), "larger than the limit"),
        (never_respond, "did not answer in time"),
    ],
)
async def test_failed_download_names_cause(serve, monkeypatch, home, route, cause):
    monkeypatch.setattr(limits, "MAX_EXTRACT_BYTES", 100)
    if route is never_respond:
        monkeypatch.setattr(limits, "DOWNLOAD_STALL_SECONDS", 0.05)
    with pytest.raises(MiaError, match=cause):
        await asyncio.to_thread(import_source, (await serve({"*": route})).url)
    assert not list_files(home)


async def test_download_is_not_redirected_to_other_private_origin(serve):
    private_server = await serve({})
    with pytest.raises(MiaError, match="private address"):
        await asyncio.to_thread(import_source, (await serve({"*": make_redirect_route(private_server.url)})).url)
    assert not private_server.requests


def test_commands_add_list_and_remove(tmp_path, home, capsys):
    def run_command(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main(["region", *map(str, arguments)])
        return exit_info.value.code, "".join(capsys.readouterr())

    path = make_extract("A").write_file(tmp_path / "koblenz-latest.osm.pbf")
    assert run_command("add", path) == (0, "koblenz added: 1 place, 0 addresses\n")
    assert "koblenz updated" in run_command("add", path)[1]
    assert json.loads(run_command("list")[1])["data_date"] == "2026-03-01"
    assert run_command("add", "missing.osm.pbf") == (
        2,
        "mia: no such file: missing.osm.pbf; give an .osm.pbf file or its URL\n",
    )
    assert run_command("remove", "../pages")[0] == 2
    assert run_command("remove", "trier") == (2, "mia: no region 'trier'; there are: koblenz\n")
    (home / "regions/koblenz.sqlite").write_text("damaged")
    assert run_command("list")[0] == 1
    assert run_command("remove", "koblenz")[0] == 0
    assert "No regions" in run_command("list")[1]
