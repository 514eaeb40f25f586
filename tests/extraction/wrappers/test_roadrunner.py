"""RoadRunner learns wrappers from unlabelled pages."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mia import Wrapper
from mia.config.errors import UsageError
from mia.extraction.wrappers.roadrunner.learner import infer_records, learn_unlabelled
from tests.extraction.wrappers.books import make_books, wrap_in_site

LAYOUTS = {
    "cards": ("<div>{}</div>", '<div class="card"><h3>{title}</h3><p class="by">{author}</p><b>{price}</b></div>'),
    "table": (
        "<table><tr><th>Title<th>Author<th>Price</tr>{}</table>",
        "<tr><td>{title}</td><td>{author}</td><td>{price}</td></tr>",
    ),
    "definitions": ("<dl>{}</dl>", "<dt>{title}</dt><dd><i>{author}</i> <span>{price}</span></dd>"),
    "flat": ("<div>{}</div>", "<h3>{title}</h3><p>{author}<br>{price}</p><hr>"),
    "labelled": ("<ul>{}</ul>", "<li><h4>{title}</h4><p>Author: {author}</p><p><b>Price:</b> {price}</p></li>"),
}


def render_list(layout, records):
    outer, row = LAYOUTS[layout]
    return wrap_in_site(outer.format("".join(row.format(**record) for record in records)))


def get_row_values(rows):
    return [list(row.values()) for row in rows]


@pytest.mark.parametrize("sizes", [(6,), (5, 5), (4, 7, 3)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_inferred_list_wrapper_extracts_new_page(layout, sizes):
    pages = [render_list(layout, make_books(size, seed)) for seed, size in enumerate(sizes)]
    wrapper = Wrapper.from_json(learn_unlabelled(pages).to_json())
    new_books = make_books(8, 99)
    assert get_row_values(wrapper.extract(render_list(layout, new_books))) == get_row_values(new_books)
    assert wrapper.check(render_list(layout, new_books)).ok


def test_fields_are_named_from_page_labels():
    for layout in ("table", "labelled"):
        assert list(infer_records(render_list(layout, make_books(5))).fields) == ["title", "author", "price"]


def test_optional_and_repeated_fields_in_grid():
    def render_card(number, book):
        tags = "".join(
            f'<a class="tag">{tag}</a> ' for tag in ("sea", "maps", "birds", "salt")[number % 2 : number % 3 + 2]
        )
        old = f'<s class="old">${number + 50}</s>' * (number % 3 == 0)
        title = f'<h3><a href="/{number}">{book["title"]}</a></h3>'
        return f'<div class="card">{title}{old}<b>{book["price"]}</b><p>{tags}</p></div>'

    books = make_books(9)
    cards = list(map(render_card, range(9), books, strict=False))
    page = wrap_in_site("".join(f'<div class="row">{"".join(cards[start : start + 3])}</div>' for start in (0, 3, 6)))
    rows = learn_unlabelled([page]).extract(page)
    assert len(rows) == 9
    assert rows[3] == {
        "title": books[3]["title"],
        "link": "/3",
        "old": "$53",
        "price": books[3]["price"],
        "tag": ["maps"],
    }
    assert (rows[2].get("old"), rows[2]["tag"]) == (None, ["sea", "maps", "birds", "salt"])


@pytest.mark.parametrize("group", ["<h2>{}</h2><ul>{}</ul>", "<section><h2>{}</h2><ul>{}</ul></section>"])
def test_grouped_rows_get_their_heading(group):
    towns, books = ("Koblenz", "Mainz", "Trier", "Worms", "Bonn", "Ems"), make_books(18)
    rows = ["<li><b>{title}</b> <i>{price}</i></li>".format(**book) for book in books]
    page = wrap_in_site("".join(group.format(town, "".join(rows[3 * n : 3 * n + 3])) for n, town in enumerate(towns)))
    expected = [[towns[n // 3], book["title"], book["price"]] for n, book in enumerate(books)]
    assert get_row_values(learn_unlabelled([page]).extract(page)) == expected


def test_highlighted_words_do_not_split_field():
    books = [
        book | {"title": f"{book['title']} <em>sea</em>" if n % 2 else f"<em>Sea</em> {book['title']}"}
        for n, book in enumerate(make_books(6))
    ]
    [rows] = infer_records(render_list("cards", books)).rows.values()
    assert rows[1]["title"] == f"{make_books(6)[1]['title']} sea"


def render_product(number, book):
    facts = [
        ("Author", book["author"]),
        ("Pages", 100 + 7 * number),
        *[("Series", f"Part {number}")] * bool(number % 4),
    ]
    random.Random(number).shuffle(facts)
    rows = "".join(f"<tr><th>{label}</th><td>{value}</td></tr>" for label, value in facts)
    sale = '<div class="banner">Sale</div>' * (number % 2)
    return wrap_in_site(
        f'{sale}<h1>{book["title"]}</h1><span class="price">{book["price"]}</span><table>{rows}</table>'
    )


def test_single_record_pages_ignore_page_of_other_template():
    books = make_books(7)
    pages = list(map(render_product, range(7), books, strict=False))
    wrapper = learn_unlabelled(["<pre>An index of all our books</pre>", *pages[:5]])
    assert wrapper.extract(pages[6]) == [books[6] | {"pages": "142", "series": "Part 6"}]


@pytest.mark.parametrize(
    ("pages", "options", "message"),
    [
        ([], {}, "no text"),
        (["<p>One page</p>"], {}, "no list was found"),
        (["<p>Twice</p>"] * 2, {"records": "page"}, "one page cannot show"),
        (["<p>A</p>", "<p>B</p>"], {"records": "rows"}, "records is"),
        (["<p>A</p>", "<p>B</p>"], {"fields": 0}, "fields must be at least 1, not 0"),
    ],
)
def test_invalid_input_error_names_cause(pages, options, message):
    with pytest.raises(UsageError, match=message):
        learn_unlabelled(pages, **options)


PIECES = "<ul>|<li>|</ul>|<p>|<b>|</b>|<br>|<table><tr><td>|<tr><td>|<td>|<dt>|<dd>|<a href=/x>|</a>|Name:|Ada|Bo|12|,"


@given(st.lists(st.lists(st.sampled_from(PIECES.split("|")), max_size=40).map(" ".join), min_size=1, max_size=3))
def test_random_pages_give_working_wrapper_or_usage_error(pages):
    try:
        wrapper = learn_unlabelled(pages)
    except UsageError:
        return
    assert any(wrapper.extract(page) for page in pages)
