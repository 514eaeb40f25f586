"""Verification and re-induction, through the public interface."""

import random
import shutil
from itertools import groupby

import pytest
import score
import systems
from hypothesis import given
from hypothesis import strategies as st

import mia
from mia.config.errors import UsageError
from mia.extraction.wrappers.maintenance.coverage import describe_coverage
from mia.extraction.wrappers.maintenance.verifier import RepairError
from tests.extraction.wrappers.maintenance.shop_pages import (
    DESIGNS,
    MAKERS,
    TABLE,
    generate_products,
    learn_shop_wrapper,
    render_list_page,
    render_page,
)

CARDS = DESIGNS["cards"]
BOT_CHALLENGE = "<title>Just a moment...</title><p>Checking your browser before accessing the site.</p>"
DETAIL = "<h1>{title}</h1><dl><dt>Maker<dd>{maker}<dt>Price<dd class=cost>{price}<dt>Added<dd>{added}</dl>"


@pytest.fixture(scope="module")
def table_wrapper():
    return mia.Wrapper.from_json(learn_shop_wrapper().to_json())


@pytest.fixture(scope="module")
def card_wrapper():
    return learn_shop_wrapper(CARDS)


def remove_links(rows):
    return [{slot: value for slot, value in row.items() if slot != "link"} for row in rows]


@given(seed=st.integers(1, 50), count=st.integers(1, 30))
def test_check_passes_new_content(table_wrapper, seed, count):
    verdict = table_wrapper.check(render_list_page(generate_products(seed, count)))
    assert (verdict.ok, verdict.rows) == (True, generate_products(seed, count))


def test_repair_returns_working_wrapper_unchanged(table_wrapper):
    assert table_wrapper.repair([render_list_page(generate_products(1))]) is table_wrapper


@pytest.mark.parametrize("design", DESIGNS)
def test_detects_and_repairs_redesign_with_new_values(table_wrapper, design):
    page = render_list_page(generate_products(1), DESIGNS[design])
    assert not table_wrapper.check(page).ok
    repaired, next_page = table_wrapper.repair([page]), render_list_page(generate_products(2), DESIGNS[design])
    assert repaired.extract(next_page) == generate_products(2)
    assert repaired.check(next_page).ok
    assert repaired.repaired == "it found no records"


def test_repair_from_cards_to_table(card_wrapper):
    assert card_wrapper.repair([render_list_page(generate_products(1))]).extract(
        render_list_page(generate_products(2))
    ) == generate_products(2)


@pytest.mark.parametrize(
    ("old", "new", "slot"),
    [
        ("<b>{price}</b>", "<em>{price}</em>", "price"),
        ("<b>{price}</b>", "<b>Sale!</b> <em>{price}</em>", "price"),
        ("<p class=by>{maker}</p>", "<p class=by>4.5 stars (12)</p><div>{maker}</div>", "maker"),
        ("<b>{price}</b> <time>{added}", "<b>{added}</b> <time>{price}", "added"),
    ],
)
def test_detects_and_repairs_single_broken_slot(card_wrapper, old, new, slot):
    design = CARDS.replace(old, new)
    verdict = card_wrapper.check(render_list_page(generate_products(1), design))
    assert slot in verdict.spoiled
    assert "title" not in verdict.spoiled
    assert any(reason.startswith(f"slot {slot!r}") for reason in verdict.reasons)
    assert card_wrapper.repair([render_list_page(generate_products(1), design)]).extract(
        render_list_page(generate_products(2), design)
    ) == generate_products(2)


@pytest.mark.parametrize("unchanged_count", [1, 33])
def test_detects_and_repairs_missed_rows(card_wrapper, unchanged_count):
    designs = [CARDS] * unchanged_count + [CARDS.replace("class=card", "class=tile")] * (36 - unchanged_count)
    page = render_list_page(generate_products(1, 36), designs)
    verdict = card_wrapper.check(page)
    assert (verdict.ok, len(verdict.rows), len(verdict.left_out)) == (False, unchanged_count, 36 - unchanged_count)
    assert card_wrapper.repair([page]).extract(
        render_list_page(generate_products(2, 36), designs)
    ) == generate_products(2, 36)


def test_check_detects_rows_moved_to_other_container(card_wrapper):
    first, *rest = generate_products(1)
    others = "".join(DESIGNS["reordered"].format(**row) for row in rest)
    verdict = card_wrapper.check(render_page(f"<div>{CARDS.format(**first)}</div><section>{others}</section>"))
    assert (verdict.ok, len(verdict.left_out)) == (False, 11)


def test_check_passes_partly_filled_slot(card_wrapper):
    designs = [CARDS, CARDS.replace("<b>{price}</b>", "")] * 6
    verdict = card_wrapper.check(render_list_page(generate_products(1), designs))
    assert (verdict.ok, verdict.fill["price"], verdict.fill["title"]) == (True, 0.5, 1)


@pytest.mark.parametrize("message", ["No results for “lathe”.", "Sorry, no products found.", "Keine Treffer"])
def test_check_passes_page_with_no_results_message(table_wrapper, message):
    assert table_wrapper.check(render_page(f"<p>{message}</p>")).ok


def test_learns_no_results_message_from_empty_example():
    empty = render_page("<p>Tumbleweed.</p>")
    assert not learn_shop_wrapper().check(empty).ok
    assert (
        mia.learn([mia.Example(render_list_page(generate_products(0)), generate_products(0)), mia.Example(empty, [])])
        .check(empty)
        .ok
    )


def test_check_fails_on_changed_template_with_no_results_text(table_wrapper):
    assert not table_wrapper.check(
        render_list_page(generate_products(1), CARDS) + "<p hidden>No results</p><p>Your cart is empty</p>"
    ).ok


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (BOT_CHALLENGE, "bot wall"),
        ("<div id='root'></div><script src='app.js'></script>", "needs scripts"),
        (render_page("<p>No results</p>"), "says that it has no records"),
        (render_page("<h1>Our story</h1><p>We began in a shed.</p><p>We still like wood.</p>"), "nothing on the pages"),
        ("", "nothing on the pages"),
    ],
)
def test_repair_error_names_cause(table_wrapper, page, cause):
    with pytest.raises(RepairError, match=cause):
        table_wrapper.repair([page])


def test_check_reports_bot_challenge(table_wrapper):
    assert table_wrapper.check(BOT_CHALLENGE).reasons == ("the page is a bot wall",)


@pytest.mark.parametrize("slot", ["price", "maker", "added"])
def test_repair_refuses_removed_slot_unless_excluded(table_wrapper, slot):
    page = render_list_page(generate_products(1), CARDS.replace(f"{{{slot}}}", ""))
    with pytest.raises(RepairError, match=f"slot '{slot}'"):
        table_wrapper.repair([page])
    assert table_wrapper.repair([page], without=[slot]).extract(page) == [
        {name: value for name, value in row.items() if name != slot} for row in generate_products(1)
    ]


def test_repair_rejects_invalid_arguments(table_wrapper):
    with pytest.raises(UsageError, match="at least one page"):
        table_wrapper.repair([])
    with pytest.raises(UsageError, match="no slot 'cost'"):
        table_wrapper.repair([BOT_CHALLENGE], without=["cost"])


def test_repair_keeps_types_and_pinned_slots():
    wrapper = learn_shop_wrapper(types={"price": "money"}, selectors={"maker": "td.m"})
    row, expected = (
        wrapper.repair([render_list_page(generate_products(1), CARDS)]).extract(
            render_list_page(generate_products(2), CARDS)
        )[0],
        generate_products(2)[0],
    )
    assert row == expected | {"price": float(expected["price"][1:])}


def test_repair_finds_shared_heading():
    def render_grouped_page(seed, heading, design):
        rows = sorted(generate_products(seed), key=lambda row: row["maker"])
        groups = ((maker, list(group)) for maker, group in groupby(rows, lambda row: row["maker"]))
        blocks = (heading.format(maker) + "".join(design.format(**row) for row in group) for maker, group in groups)
        return render_page("".join(blocks)), rows

    old, new = (
        ("<h2>{}</h2>", CARDS.replace("{maker}", "")),
        ("<p class=brand>{}</p>", DESIGNS["reordered"].replace("{maker}", "")),
    )
    wrapper = mia.learn([mia.Example(*render_grouped_page(0, *old))])
    assert wrapper.check(render_grouped_page(1, *old)[0]).ok
    page, rows = render_grouped_page(2, *new)
    assert wrapper.repair([render_grouped_page(1, *new)[0]]).extract(page) == rows


def test_checks_and_repairs_detail_page():
    rows = remove_links(generate_products(0, 1) + generate_products(1, 3))
    wrapper = mia.learn([mia.Example(render_page(DETAIL.format(**rows[0])), rows[:1])])
    assert wrapper.check(render_page(DETAIL.format(**rows[1]))).ok
    assert wrapper.check(render_page(DETAIL.replace("<dt>Added<dd>{added}", "").format(**rows[1]))).ok
    moved = "<h1>{title}</h1><p>Price: <b>{price}</b></p><dl><dt>Maker<dd>{maker}<dt>Added<dd>{added}</dl>"
    assert wrapper.check(render_page(moved.format(**rows[2]))).spoiled == ("price",)
    assert (
        wrapper.repair([render_page(moved.format(**rows[2]))]).extract(render_page(moved.format(**rows[3]))) == rows[3:]
    )


def test_updated_profile_detects_missing_slot():
    rows = remove_links(generate_products(1))
    pages = [render_page(DETAIL.format(**row)) for row in rows]
    initial, page_without_price = (
        mia.learn([mia.Example(pages[0], rows[:1])]),
        pages[0]
        .replace("<dd class=cost>", "<dd hidden><!--")
        .replace("<dt>Added", "--><dt>Added")
        .replace("<dt>Price<dd hidden>", ""),
    )
    updated = initial.sharpened([*pages[1:], BOT_CHALLENGE])
    assert (initial.profile.page_count, updated.profile.page_count) == (1, 12)
    assert (initial.check(page_without_price).ok, updated.check(page_without_price).spoiled) == (True, ("price",))


@pytest.mark.parametrize("learner", ["t-wrapper", "hlrt", "stalker"])
def test_checks_and_repairs_wrapper_of_other_learner(learner):
    wrapper = mia.learn(
        [mia.Example(render_list_page(generate_products(0)), remove_links(generate_products(0)))], learner
    )
    assert wrapper.check(render_list_page(generate_products(1))).ok
    assert not wrapper.check(render_list_page(generate_products(1), CARDS)).ok
    assert wrapper.repair([render_list_page(generate_products(1), CARDS)]).extract(
        render_list_page(generate_products(2), CARDS)
    ) == remove_links(generate_products(2))


@pytest.mark.parametrize(
    "new",
    [
        "{price}; {title}; {added}; {maker}\n",
        "{title} | {maker} | {price} | {added}\n",
        "Item {title}\nCost: {price}\nMaker: {maker}\nDate: {added}\n\n",
    ],
)
def test_checks_and_repairs_plain_text(new):
    def render_report(seed, line="Name: {title}\nMade by: {maker}\nPrice: {price}\nAdded: {added}\n\n"):
        return "STOCK REPORT\n\n" + "".join(line.format(**row) for row in generate_products(seed)) + "\nEnd of report\n"

    wrapper = mia.learn([mia.Example(render_report(0), remove_links(generate_products(0)))], plain_text=True)
    assert wrapper.check(render_report(1)).ok
    assert not wrapper.check(render_report(1, new)).ok
    assert wrapper.repair([render_report(1, new)]).extract(render_report(2, new)) == remove_links(generate_products(2))


def test_describe_coverage_reports_fill_rates_and_missed_rows():
    rows = generate_products(0, 36)
    page = render_list_page(rows, [CARDS] * 33 + [CARDS.replace("class=card", "class=tile")] * 3)
    examples = [mia.Example(page, rows[:33])]
    filled, missed = describe_coverage(mia.learn(examples), examples)
    assert filled == "Filled: title 100%, link 100%, maker 100%, price 100%, added 100%."
    assert missed.startswith("3 more rows look like records")


@given(
    st.lists(
        st.sampled_from([*TABLE.format(**generate_products(1)[0]).split("<"), "table>", "/td>", "br>", "p>…", "li>"])
    )
)
def test_arbitrary_markup_gives_verdict_and_repair_or_repair_error(table_wrapper, parts):
    page = "<".join(parts)
    assert table_wrapper.check(page).rows == table_wrapper.extract(page)
    try:
        assert table_wrapper.repair([page]).extract(page)
    except RepairError as error:
        assert str(error).startswith("cannot repair")


def test_corpus_scores_meet_thresholds(corpus, tmp_path, monkeypatch):
    """Uses a sample of the sites, because the whole corpus takes minutes."""
    for kind, step in (("redesigns", 3), ("lists", 7), ("details", 7)):
        for directory in score.labelled_folders(corpus / kind)[1::step]:
            shutil.copytree(directory, tmp_path / kind / directory.name)
    monkeypatch.setattr(score, "LIMIT_S", 3600)  # of wall time, which a busy machine stretches
    figures = score.score_repair(systems.Mia(), tmp_path, verbose=False)
    assert figures["real_value_f1"] >= 0.95
    assert figures["made_value_f1"] >= 0.88
    assert figures["breaks_noticed"] >= 0.98
    assert figures["false_alarms"] <= 0.02
    assert figures["healthy_pages"] >= 15


def generate_match_page(seed, row):
    generator = random.Random(seed)
    rows = [
        dict(zip(("home", "away"), generator.sample(MAKERS, 2), strict=True), day=each["added"])
        for each in generate_products(seed)
    ]
    return render_page("<div>" + "".join(row.format(**each) for each in rows) + "</div>"), rows


MATCH_ROW = "<p class=match><i>{day}</i> <b>{home}</b> <u>{away}</u></p>"


def test_check_reports_no_swap_for_slots_with_same_domain():
    _, rows = generate_match_page(0, MATCH_ROW)
    rows[0] |= {"home": "Aa 1", "away": "Bb 2 United"}
    wrapper = mia.learn([mia.Example(render_page("".join(MATCH_ROW.format(**row) for row in rows)), rows)])
    assert wrapper.check(render_page(MATCH_ROW.format(day="Jan 2, 2021", home="Bb 2 United", away="Aa 1") * 2)).ok


def test_repair_refuses_ambiguous_reordered_slots():
    wrapper = mia.learn([mia.Example(*generate_match_page(0, MATCH_ROW))])
    page, rows = generate_match_page(1, "<section><div>{day}</div><div>{home}</div><div>{away}</div></section>")
    assert wrapper.repair([page]).extract(page) == rows
    with pytest.raises(mia.MiaError, match="slots 'home' and 'away': their values are alike"):
        wrapper.repair(
            [generate_match_page(1, "<section><div>{away}</div><div>{home}</div><div>{day}</div></section>")[0]]
        )


def test_repaired_value_excludes_adjacent_button():
    def render_shop(seed, row):
        rows = [{"title": each["title"], "price": each["price"][1:]} for each in generate_products(seed)]
        return render_list_page(rows, row), rows

    wrapper = mia.learn([mia.Example(*render_shop(0, "<tr><td>{title}<td>{price}"))])
    page, rows = render_shop(1, "<section><div>{price}</div><div>{title}</div><button>Open</button></section>")
    assert wrapper.repair([page]).extract(page) == rows
