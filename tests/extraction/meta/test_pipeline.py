"""Learning from meta-examples, and the site's wrappers."""

import itertools

import pytest

import mia
from benchmarks import hard_lists
from benchmarks.hard_lists import (
    TEMPLATES,
    count_complete_rows,
    generate_american_entry,
    generate_entries,
    generate_german_entry,
    render_cards,
    render_table,
)
from mia.extraction.engine import read_page
from mia.extraction.meta import pipeline
from mia.extraction.meta.induction import learn_wrapper
from mia.extraction.page import Page
from mia.extraction.places.extractor import PlaceExtractor
from mia.extraction.results import SiteWrapper

URL = "https://guide.example/shops?page=1"


def build_list_page(template, rows, url=URL):
    return Page(hard_lists.render_page(template, rows), url)


def get_places(result):
    return [record.place for record in result.records]


@pytest.fixture(scope="module")
def learned():
    return read_page(build_list_page(render_cards, generate_entries(20))).learned


@pytest.mark.parametrize(
    ("template", "country"), list(zip(TEMPLATES, itertools.cycle([generate_german_entry, generate_american_entry])))
)
def test_learning_recovers_the_rows_that_patterns_miss_and_reads_the_next_page(template, country):
    rows, more = generate_entries(30, country), generate_entries(30, country, seed=1)
    missed = len(rows) - len(PlaceExtractor(build_list_page(template, rows)).build_records())
    result = read_page(build_list_page(template, rows))
    assert len(rows) - count_complete_rows(get_places(result), rows) <= missed // 10
    assert len(result.records) <= len(rows)
    assert {place.method for place in get_places(result)} == ({"pattern", "learned"} if missed else {"pattern"})

    following = read_page(build_list_page(template, more), result.learned)
    assert count_complete_rows(get_places(following), more) >= 29
    assert {place.method for place in get_places(following)} == {"wrapper"}
    assert [verdict.ok for verdict in following.verdicts] == [True]
    assert not following.learned


@pytest.mark.parametrize("template", [render_table, hard_lists.render_phone_first])
def test_a_thousand_rows(template):
    rows = generate_entries(1000)
    assert count_complete_rows(mia.extract(hard_lists.render_page(template, rows)), rows) >= 990


@pytest.mark.parametrize("template", TEMPLATES)
def test_without_learning_no_row_takes_from_a_missed_neighbour(template):
    rows = generate_entries(30)
    found = [record.place for record in PlaceExtractor(build_list_page(template, rows)).build_records()]
    assert count_complete_rows(found, rows) == len(found)


@pytest.mark.parametrize("wrapper_class", ["no-html", "look-ahead"])
def test_weak_supervision_accepts_what_semi_does_not(wrapper_class):
    extractor = PlaceExtractor(build_list_page(render_cards, generate_entries(20)))
    examples = extractor.derive_meta_examples(extractor.find_record_lists()[0], wrapper_class)
    semi, weak = (learn_wrapper(examples, extractor, supervision).output for supervision in ("semi", "weak"))
    assert ("address_2" in examples[0]) == (wrapper_class == "no-html")
    assert len(extractor.mentions) <= len(semi.accepted_rows) < len(weak.accepted_rows) == 20


def test_a_wrapper_is_keyed_by_host_and_template(learned):
    assert [(each.host, each.template, each.origin) for each in learned] == [
        ("guide.example", "html>body>main>ul>li.shop>p.at", "learned")
    ]


def test_a_page_without_a_host_is_learned_from_but_keeps_no_wrapper():
    result = read_page(build_list_page(render_cards, generate_entries(20), url=None))
    assert (len(result.records), result.learned) == (20, ())


def test_extract_does_not_learn_where_the_patterns_read_every_row(monkeypatch):
    monkeypatch.setattr(pipeline, "learn_list_wrapper", lambda *_: pytest.fail("learned"))
    rows = [row for row in generate_entries(20) if not row.odd]
    assert len(mia.extract(hard_lists.render_page(render_cards, rows), URL)) == len(rows)


def test_a_wrapper_learned_in_one_town_reads_another():
    rows = generate_entries(20)
    stored = read_page(build_list_page(hard_lists.render_definition_list, rows)).learned
    moved = [row._replace(town="Bonn" if row.odd else "53111 Bonn") for row in rows]
    result = read_page(build_list_page(hard_lists.render_definition_list, moved), stored)
    assert [place.method for place in get_places(result)] == ["wrapper"] * 20


def test_a_wrapper_for_another_template_or_host_is_not_applied(learned):
    assert read_page(build_list_page(render_table, generate_entries(10)), learned).verdicts == ()
    assert (
        read_page(build_list_page(render_cards, generate_entries(10), "https://other.example/"), learned).verdicts == ()
    )


def test_output_that_the_knowledge_base_rejects_is_never_served(learned):
    products = [row._replace(street="In stock", town="Ships tomorrow") for row in generate_entries(10)]
    result = read_page(build_list_page(render_cards, products), learned)
    assert result.records == ()
    assert [(verdict.ok, "rejects" in verdict.reasons[0]) for verdict in result.verdicts] == [(False, True)]


def test_a_damaged_wrapper_is_reported_and_learned_again(learned):
    damaged = SiteWrapper(learned[0].host, learned[0].template, "{")
    result = read_page(build_list_page(render_cards, generate_entries(20)), [damaged])
    assert [verdict.ok for verdict in result.verdicts] == [False]
    assert [each.template for each in result.learned] == [damaged.template]
    assert len(result.records) == 20


SHOPS = """<table>
    <tr class=s><td>Koblenz</td><td>Falken Optik</td><td>50.35694</td><td>7.58899</td><td>Lindenstraße 5</td></tr>
    <tr class=s><td>Bonn</td><td>Lerchen Optik</td><td>50.73743</td><td>7.09821</td><td>Birkenweg 2</td></tr>
    </table><footer>Optikverbund GmbH, Erlenallee 9, 55116 Mainz</footer>"""


def learn_user_wrapper(html, rows, pattern="*"):
    return SiteWrapper("guide.example", pattern, mia.learn([mia.Example(html, rows)]).to_json(), origin="user")


def learn_shops_wrapper(pattern="*"):
    slots = ("city", "name", "lat", "lon", "street")
    rows = [
        ("Koblenz", "Falken Optik", "50.35694", "7.58899", "Lindenstraße 5"),
        ("Bonn", "Lerchen Optik", "50.73743", "7.09821", "Birkenweg 2"),
    ]
    return learn_user_wrapper(SHOPS, [dict(zip(slots, row, strict=True)) for row in rows], pattern)


def test_a_users_wrapper_adds_to_the_patterns():
    found = get_places(read_page(Page(SHOPS, URL), [learn_shops_wrapper()]))
    assert [(place.name, place.street, place.city, place.lat, place.method) for place in found] == [
        ("Falken Optik", "Lindenstraße 5", "Koblenz", 50.35694, "wrapper"),
        ("Lerchen Optik", "Birkenweg 2", "Bonn", 50.73743, "wrapper"),
        ("Optikverbund GmbH", "Erlenallee 9", "Mainz", None, "pattern"),
    ]


@pytest.mark.parametrize(
    ("pattern", "applied"),
    [("https://guide.example/shops*", True), ("guide.example/shops*", True), ("/shops*", True), ("/news/*", False)],
)
def test_a_users_wrapper_is_for_the_urls_of_its_pattern(pattern, applied):
    assert bool(read_page(Page(SHOPS, URL), [learn_shops_wrapper(pattern)]).verdicts) == applied


def test_a_users_wrapper_may_have_one_slot_for_the_address():
    html = "<h1>Falken Optik</h1><p>Seit 1950</p><div id=where>Lindenstraße 5, 56068 Koblenz</div>"
    wrapper = learn_user_wrapper(html, [{"name": "Falken Optik", "address": "Lindenstraße 5, 56068 Koblenz"}])
    other = html.replace("Falken", "Lerchen").replace("Lindenstraße 5, 56068", "Am Markt,")
    (place,) = get_places(read_page(Page(other, URL), [wrapper]))
    assert (place.name, place.street, place.city) == ("Lerchen Optik", "Am Markt", "Koblenz")


@pytest.mark.parametrize(("link", "kept"), [("/about", 0), ("/shops?page=2", 1), ("/shops/page/2/", 1)])
def test_a_large_page_whose_rows_the_patterns_read_is_learned_only_if_its_list_goes_on(link, kept):
    page = hard_lists.render_page(render_cards, [row for row in generate_entries(20) if not row.odd])
    menu = f"<nav><a href='{link}'>More</a>{'<i></i>' * 500}</nav>"
    assert len(read_page(Page(page + menu, "https://guide.example/shops")).learned) == kept
