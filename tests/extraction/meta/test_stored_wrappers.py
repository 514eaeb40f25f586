"""The extraction agent looks after a site's wrappers, and the store keeps their versions."""

import pytest

import mia
from mia.agents.query.store_access import build_status, save_wrappers
from mia.extraction.engine import read_page
from mia.extraction.meta import pipeline
from mia.extraction.page import Page
from mia.extraction.results import SiteWrapper
from mia.store import Store, wrappers

HOST = "optik.example"
OLD = "<li class=shop><b>{name}</b><p class=at>{street}</p><p class=in>{city}</p><i>{phone}</i></li>"
NEW = "<li class=tile><u>{phone}</u><h3>{name}</h3><div>{street}</div><div>{city}</div></li>"
WORDS = ("Falken", "Lerchen", "Birken", "Erlen", "Linden", "Buchen", "Eichen", "Tannen", "Rosen", "Ulmen", "Finken")


def make_shops(first):
    return [
        {
            "name": f"{WORDS[n]} Optik",
            "street": f"{WORDS[-n]}weg {n + 1}",
            "city": "53111 Bonn",
            "phone": f"0228 55501{n}7",
        }
        for n in range(first, first + 5)
    ]


def render_page(design, rows):
    return Page(
        f"<h1>Filialen</h1><ul>{''.join(design.format(**row) for row in rows)}</ul>", f"https://{HOST}/filialen"
    )


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store.db") as store:
        source = mia.learn([mia.Example(render_page(OLD, make_shops(0)), make_shops(0))]).to_json()
        store.wrappers.add_wrapper(SiteWrapper(HOST, "*", source, "user"))
        yield store


def extract_and_store(store, page):
    result = read_page(page, store.wrappers.get_host_wrappers(HOST))
    store.wrappers.record_verdicts(HOST, result.verdicts)
    save_wrappers(store, result.learned)
    return result


def get_wrapper_status(store):
    return next(each for each in build_status(store, []).wrappers if each.origin == "user")


def test_a_users_wrapper_is_repaired_and_its_old_version_kept(store):
    (old,) = store.wrappers.get_host_wrappers(HOST)
    assert [verdict.repaired for verdict in extract_and_store(store, render_page(NEW, make_shops(5))).verdicts] == [
        True
    ]
    assert (get_wrapper_status(store).version, get_wrapper_status(store).ok) == (2, True)
    assert get_wrapper_status(store).reasons[0].startswith("repaired because it found no records")
    assert store.wrappers.get_versions(HOST, "*")[1] == old
    places = [record.place for record in extract_and_store(store, render_page(NEW, make_shops(2))).records]
    assert [(place.name, place.method) for place in places] == [(row["name"], "wrapper") for row in make_shops(2)]


def test_a_spoiled_slot_is_never_served(store):
    spoiled = OLD.replace("<b>{name}</b>", "<b>★ 4,5 (120)</b>")
    places = [record.place for record in extract_and_store(store, render_page(spoiled, make_shops(5))).records]
    assert [place.street for place in places] == [row["street"] for row in make_shops(5)]
    assert "wrapper" not in {place.method for place in places}
    assert (get_wrapper_status(store).version, get_wrapper_status(store).ok) == (1, False)
    assert get_wrapper_status(store).reasons[0].startswith("slot 'name'")


def test_use_updates_the_profile_without_a_new_version(store):
    extract_and_store(store, render_page(OLD, make_shops(5)))
    (current,) = store.wrappers.get_versions(HOST, "*")
    assert mia.Wrapper.from_json(current.source).profile.page_count == 2


def test_a_late_repair_does_not_replace_what_the_user_added_since(store):
    result = read_page(render_page(NEW, make_shops(5)), store.wrappers.get_host_wrappers(HOST))
    store.wrappers.add_wrapper(newer := SiteWrapper(HOST, "*", "{}", "user"))
    save_wrappers(store, result.learned)
    assert store.wrappers.get_versions(HOST, "*")[0] == newer


def test_other_pages_of_the_site_count_only_after_a_day_without_records(store, monkeypatch):
    about = Page("<h1>Über uns</h1><p>Seit 1950</p>", f"https://{HOST}/")
    assert (extract_and_store(store, about).learned, get_wrapper_status(store).ok) == ((), True)
    monkeypatch.setattr(wrappers, "MAX_IDLE_SECONDS", 0)
    assert (extract_and_store(store, about).learned, get_wrapper_status(store).ok) == ((), False)


def test_nothing_is_learned_ahead_where_a_stored_wrapper_works(store, monkeypatch):
    monkeypatch.setattr(pipeline, "learn_list_wrapper", lambda *_: pytest.fail("learned"))
    assert len(extract_and_store(store, render_page(OLD, make_shops(5))).records) == 5
