"""`mia wrapper check`, `repair` and `restore`."""

import json

import pytest

import mia
from mia.config.settings import load_settings
from mia.extraction.results import SiteWrapper
from mia.store import Store, get_store_path
from tests.extraction.wrappers.maintenance.shop_pages import (
    DESIGNS,
    generate_products,
    learn_shop_wrapper,
    render_list_page,
)


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    learn_shop_wrapper().save("shop.json")
    (tmp_path / "old.html").write_text(render_list_page(generate_products(1)), "utf-8")
    (tmp_path / "new.html").write_text(render_list_page(generate_products(2), DESIGNS["cards"]), "utf-8")
    (tmp_path / "wall.html").write_text("<title>Just a moment...</title>")
    return tmp_path


def test_check_lists_each_page_and_updates_profile_from_passing_pages(run_mia):
    process = run_mia("wrapper", "check", "shop.json", "old.html", "new.html", "--update")
    rows = list(map(json.loads, process.stdout.splitlines()))
    assert [(row["page"], row["state"], row["rows"]) for row in rows] == [
        ("old.html", "ok", 12),
        ("new.html", "failing", 0),
    ]
    assert (process.returncode, mia.Wrapper.load("shop.json").profile.page_count) == (1, 2)


def test_repair_writes_a_wrapper_that_passes(run_mia):
    process = run_mia("wrapper", "repair", "shop.json", "new.html", "-o", "new.json")
    assert (process.returncode, generate_products(2)[0]["title"] in process.stderr) == (0, True)
    assert run_mia("wrapper", "check", "new.json", "new.html").returncode == 0


def test_a_repair_that_fails_writes_nothing(run_mia, directory):
    process = run_mia("wrapper", "repair", "shop.json", "wall.html", "-o", "new.json")
    assert (process.returncode, "bot wall" in process.stderr, (directory / "new.json").exists()) == (1, True, False)


def test_restore_undoes_a_repair(run_mia, directory):
    original = learn_shop_wrapper()
    with Store(get_store_path(load_settings(None))) as store:
        for wrapper in (original, original.repair([(directory / "new.html").read_bytes()])):
            store.wrappers.add_wrapper(SiteWrapper("shop.example", "*", wrapper.to_json(), "user"))
        assert run_mia("wrapper", "restore", "shop.example").returncode == 0
        assert store.wrappers.get_host_wrappers("shop.example")[0].source == original.to_json()


def test_restore_brings_back_a_replaced_wrapper(run_mia, directory):
    def get_current_source():
        with Store(get_store_path(load_settings(None))) as store:
            return store.wrappers.get_host_wrappers("replaced.example")[0].source

    page, sources = "<ul><li><b>Elm Street 1</b> <i>Ash</i><li><b>Oak Street 2</b> <i>Fir</i></ul>", []
    for record in ({}, {"name": "Ash"}, {"city": "Ash"}):
        wrapper = mia.learn([mia.Example(page, [{"street": "Elm Street 1"} | record], complete=False)])
        wrapper.save("own.json")
        sources.append(wrapper.to_json())
        message = run_mia("wrapper", "add", "own.json", "replaced.example").stderr
    assert "replaces version 2" in message
    assert run_mia("wrapper", "restore", "replaced.example").returncode == 0
    assert get_current_source() == sources[1]
    assert run_mia("wrapper", "restore", "replaced.example", "--version", "1").returncode == 0
    assert get_current_source() == sources[0]
    assert "no version 9" in run_mia("wrapper", "restore", "replaced.example", "--version", "9").stderr
    rows = map(json.loads, run_mia("wrapper", "list", "--versions").stdout.splitlines())
    assert [row["version"] for row in rows if row["site"] == "replaced.example/*"] == [5, 4, 3, 2, 1]
