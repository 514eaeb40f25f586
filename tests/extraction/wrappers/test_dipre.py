"""DIPRE finds records from seeds."""

import pytest

from mia.config.errors import UsageError
from mia.extraction.page import Page
from mia.extraction.wrappers.dipre.expansion import expand
from tests.extraction.wrappers.books import make_books, wrap_in_site

BOOKS = [{"title": book["title"], "author": book["author"]} for book in make_books(40)]
BULLETS = "<ul>{}</ul>", "<li><i>{title}</i> by {author}</li>"
TABLE = "<table><tr><th>Who<th>What</tr>{}</table>", "<tr><td>{author}</td><td>{title}</td></tr>"
CARDS = "<div>{}</div>", '<div class="book"><h3>{title}</h3><p>{author}</p></div>'


def render_page(url, layout, records):
    return Page(wrap_in_site(layout[0].format("".join(layout[1].format(**item) for item in records))), f"https://{url}")


def run_expansion(seeds, pages, **options):
    rounds = list(expand(seeds, pages, **options))
    return [[record.row for record in item.records] for item in rounds], [
        rejection for item in rounds for rejection in item.rejections
    ]


def test_each_round_reaches_site_with_another_layout():
    pages = [
        render_page("a.test/1", BULLETS, BOOKS[:6]),
        render_page("a.test/2", BULLETS, BOOKS[6:10]),
        render_page("b.test/", TABLE, BOOKS[7:15]),
        render_page("c.test/", CARDS, BOOKS[12:20]),
        render_page("d.test/", CARDS, BOOKS[30:]),
    ]
    seeds = [{slot: value.upper() for slot, value in book.items()} for book in BOOKS[:3]]
    assert run_expansion(seeds, pages) == ([BOOKS[3:10], BOOKS[10:15], BOOKS[15:20], []], [])
    assert len(run_expansion(seeds, pages, rounds=1)[0]) == 1


def test_expansion_over_single_record_pages():
    layout = "{}", "<h1>{title}</h1><p>Paperback</p><p>Written by <b>{author}</b></p>"
    pages = [render_page(f"a.test/book/{n}", layout, [book]) for n, book in enumerate(BOOKS[:6])]
    assert run_expansion(BOOKS[:2], pages)[0][0] == BOOKS[2:6]


def test_single_known_record_gives_no_pattern():
    assert run_expansion(BOOKS[:2], [render_page("a.test/", BULLETS, BOOKS[1:9])])[0] == [[]]


def test_list_of_another_relation_is_rejected():
    reviewers = [
        *BOOKS[:2],
        *(book | {"author": f"Z. Critic{'abcdefghijkl'[n]}"} for n, book in enumerate(BOOKS[2:14])),
    ]
    rows, rejections = run_expansion(BOOKS[:5], [render_page("reviews.test/", TABLE, reviewers)])
    assert (rows, rejections) == ([[]], [(0, "its rows contradict known records")])


def test_page_with_same_template_and_dissimilar_values_is_rejected():
    fees = [{"title": f"Parcel Size {size}", "author": f"{n + 3}.50 EUR"} for n, size in enumerate("SML")]
    rows, rejections = run_expansion(
        BOOKS[:2], [render_page("a.test/1", CARDS, BOOKS[:4]), render_page("a.test/fees", CARDS, fees)]
    )
    assert (rows[0], rejections) == (BOOKS[2:4], [(1, "its values for author do not look like the known ones")])


def test_confidence_decays_over_rounds_with_low_support():
    pages = [render_page(f"site{n}.test/", BULLETS, BOOKS[3 * n : 3 * n + 5]) for n in range(8)]
    rows, rejections = run_expansion(BOOKS[:2], pages, rounds=10)
    assert list(map(len, rows)) == [3, 3, 3, 3, 0]
    assert rejections == [(4, "too few sure records speak for its pattern")]


@pytest.mark.parametrize(
    ("seeds", "message"), [(BOOKS[:1] * 2, "at least 2"), ([BOOKS[0], {"title": "X"}], "no 'author'")]
)
def test_invalid_seeds_raise_usage_error(seeds, message):
    with pytest.raises(UsageError, match=message):
        expand(seeds, [])


def test_spelling_variant_of_known_record_is_not_new():
    seeds = [{"title": "Low Tides", "author": "A. Müller"}, *BOOKS[:2]]
    variant = {"title": "Low Tides", "author": "A. Mueller"}
    rows, rejections = run_expansion(seeds, [render_page("a.test/", BULLETS, [*BOOKS[:3], variant])])
    assert (rows[0], rejections) == ([BOOKS[2]], [])
