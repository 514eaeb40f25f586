"""Repairs that must not take the wrong values, and rows that must not be left out without a report."""

import pytest

from mia import Example, learn
from mia.extraction.wrappers.maintenance.verifier import RepairError
from tests.extraction.wrappers.books import make_books

OLD_ROW = '<li class="book"><h3>{title}</h3><span class="author">{author}</span><b class="price">{price}</b></li>'
NEW_ROW = "<article><h2>{title}</h2><p>{author}</p><div>{price}</div></article>"
BOOKS, NEW_BOOKS = make_books(12), make_books(5, seed=3)


def render_rows(row, books):
    return "".join(row.format(**book) for book in books)


@pytest.fixture(scope="module")
def wrapper():
    return learn([Example(f"<div class=results><ul>{render_rows(OLD_ROW, BOOKS)}</ul></div>", BOOKS[:2], False)])


@pytest.mark.parametrize(
    "price",
    [
        '<del class="price">$99.99</del> <ins>{price}</ins>',
        '<del><b class="price">$99.{price[2]}9</b></del> {price}',
        '<b class="price" style="text-decoration:line-through">$7{price[2]}.50</b> <i>{price}</i>',
    ],
)
def test_repair_skips_struck_out_price(wrapper, price):
    page = f"<main>{render_rows(NEW_ROW.replace('{price}', price), NEW_BOOKS)}</main>"
    assert wrapper.repair([page]).extract(page) == NEW_BOOKS


@pytest.mark.parametrize("side_row", [OLD_ROW, NEW_ROW])
@pytest.mark.parametrize(
    "side",
    ["<aside><h2>Also bought</h2>{}</aside>", "<div class=related-products>{}</div>", "<div class=carousel>{}</div>"],
)
def test_repair_prefers_main_list(wrapper, side_row, side):
    side_list = side.format(f"<ul>{render_rows(side_row, BOOKS)}</ul>")
    page = f"<main>{render_rows(NEW_ROW, NEW_BOOKS)}</main>{side_list}"
    assert not wrapper.check(page).ok
    assert wrapper.repair([page]).extract(page) == NEW_BOOKS
    with pytest.raises(RepairError):
        wrapper.repair([f"<main><p>We have moved.</p></main>{side_list}"])


@pytest.mark.parametrize("known_tags", [["wood"], ["wood", "steel"]])
@pytest.mark.parametrize(("item", "separator"), [("<a>{}</a>", " "), ("{}", ", "), ("<li><a>{}</a></li>", "")])
def test_repair_keeps_all_values_of_a_list(known_tags, item, separator):
    names = ["oak", "tin", "brass", "iron", "lead", "ash"]
    old = [book | {"tags": [name, *known_tags[1:]]} for book, name in zip(BOOKS, names, strict=False)]
    rows = (OLD_ROW.format(**book)[:-5] + "".join(f"<i>{tag}</i> " for tag in book["tags"]) for book in old)
    wrapper = learn([Example(f"<ul>{''.join(rows)}</ul>", old)])
    tag_lists = [["glass", "clay", "wool"], ["silk"], ["felt", "cork"], ["slate", "jute"], ["reed"]]
    page = "".join(
        NEW_ROW.replace("</article>", "<ul>{tags}</ul></article>").format(
            **book, tags=separator.join(map(item.format, tags))
        )
        for book, tags in zip(NEW_BOOKS, tag_lists, strict=True)
    )
    assert [row.get("tags") for row in wrapper.repair([page]).extract(page)] == tag_lists


@pytest.mark.parametrize("title", ["Book List\n", "Title\tAuthor\tPrice\n"])
def test_repair_of_text_skips_title_line(title):
    wrapper = learn([Example(render_rows("{title} | {author} | {price}\n", BOOKS), BOOKS)], plain_text=True)
    page = title + render_rows("{title}\t{author}\t{price}\n", NEW_BOOKS)
    assert wrapper.repair([page]).extract(page) == NEW_BOOKS


def test_repair_ignores_link_to_the_known_record():
    old, new = BOOKS[0], NEW_BOOKS[0]
    wrapper = learn([Example("<h1>{title}</h1><p>By: <i>{author}</i><p>Price: <b>{price}</b>".format(**old), [old])])
    page = "<h2>{title}</h2><div>By: <u>{author}</u></div><div>Price: <u>{price}</u></div>".format(**new)
    page += f"<div>See also <a href=/1>{old['title']}</a></div>"
    assert wrapper.repair([page]).extract(page) == [new]


@pytest.mark.parametrize(
    "variant",
    [
        OLD_ROW.replace("book", "sold-out").replace('<b class="price">{price}</b>', ""),
        OLD_ROW.replace("book", "featured").replace("</li>", f"<p>{'A long review. ' * 60}</p></li>"),
        f"</ul></div><div class=more><ul>{OLD_ROW}</ul></div><div class=results><ul>",
    ],
)
def test_left_out_rows_are_reported(wrapper, variant):
    books = make_books(50, seed=2)
    rows = "".join((variant if index in (7, 30) else OLD_ROW).format(**book) for index, book in enumerate(books))
    verdict = wrapper.check(f"<div class=results><ul>{rows}</ul></div>")
    assert len(verdict.rows) == 48
    assert [books[index]["title"] in text for index, text in zip((7, 30), verdict.left_out, strict=True)] == [True] * 2


def test_rejected_row_with_link_is_not_reported():
    row = '<li class="{kind}"><a href="/{number}">{title}</a><b>{price}</b></li>'

    def render_page(books):
        kinds = ["ad", "ad", *["result"] * 10]
        rows = (row.format(kind=kinds[number], number=number, **book) for number, book in enumerate(books))
        return f"<ul>{''.join(rows)}</ul>"

    records = [{"title": book["title"], "link": f"/{number}"} for number, book in enumerate(BOOKS)]
    wrapper = learn([Example(render_page(BOOKS), records[2:3], complete=False, rejected=records[:2])])
    verdict = wrapper.check(render_page(make_books(12, seed=4)))
    assert (verdict.ok, len(verdict.rows), verdict.left_out) == (True, 10, ())
