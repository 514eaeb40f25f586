"""A value in a heading, shared by the rows below it."""

import pytest

import mia
from tests.extraction.wrappers.books import make_books, wrap_in_site

ITEM = '<li><a>{title}</a> <span class="price">{price}</span></li>'
CELLS = "<tr><td>{title}</td><td>{price}</td></tr>"
LAYOUTS = {
    "lists": ("{}", "<h2>{town}</h2><ul>{rows}</ul>", ITEM),
    "sections": ("{}", '<section id="{town}"><h2>Shops in {town} ({count})</h2><ul>{rows}</ul></section>', ITEM),
    "siblings": ("{}", "<h3>{town}</h3>{rows}", '<div class="book"><b>{title}</b> <i>{price}</i></div>'),
    "header rows": ("<table>{}</table>", '<tr><td colspan="2"><b>{town}</b></td></tr>{rows}', CELLS),
    "captions": ("{}", "<table><caption>{town}</caption>{rows}</table>", CELLS),
}


def render_grouped_page(layout, sizes, seed=0):
    outer, group, row = LAYOUTS[layout]
    books, parts, records = iter(make_books(sum(sizes.values()), seed)), [], []
    for town, count in sizes.items():
        group_records = [
            {"town": town, "title": book["title"], "price": book["price"]}
            for _, book in zip(range(count), books, strict=False)
        ]
        parts.append(
            group.format(town=town, count=count, rows="".join(row.format(**record) for record in group_records))
        )
        records += group_records
    index = "".join(f'<a href="#{town}">{town}</a> ' for town in sizes)
    return wrap_in_site(f"<p>{index}</p>{outer.format(''.join(parts))}"), records


@pytest.mark.parametrize("labelled", [[0, 1], [0, 3], [1], range(7)], ids=["one group", "two groups", "one row", "all"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_rows_take_preceding_heading(layout, labelled):
    page, records = render_grouped_page(layout, {"Koblenz": 3, "Mainz": 2, "Trier": 2})
    wrapper = mia.learn([mia.Example(page, [records[index] for index in labelled], complete=len(labelled) == 7)])
    other, expected = render_grouped_page(layout, {"Bonn": 1, "Bad Ems": 4, "Worms": 2}, seed=1)
    loaded = mia.Wrapper.from_json(wrapper.to_json())
    assert (loaded.learner, loaded.extract(other)) == ("headings", expected)
    assert loaded.check(other).reasons == ()
    assert 'slot(R, "town", Value) :-\n    last_node_before(R, N' in loaded.show()


def test_outer_heading_ends_inner_section():
    a, b, c, d = (ITEM.format(**book) for book in make_books(4))
    page = f"<h2>Germany</h2><h3>Mainz</h3><ul>{a}{b}</ul><h3>Trier</h3><ul>{c}</ul><h2>Malta</h2><ul>{d}</ul>"
    labels = [{"country": "Germany", "town": "Mainz", "title": book["title"]} for book in make_books(4)[:2]]
    rows = mia.learn([mia.Example(page, labels, complete=False)]).extract(page)
    assert [(row["country"], row.get("town")) for row in rows[2:]] == [("Germany", "Trier"), ("Malta", None)]


def test_section_without_heading_inherits_none():
    page, records = render_grouped_page("sections", {"Koblenz": 2, "Mainz": 2})
    wrapper = mia.learn([mia.Example(page, records)])
    rows = wrapper.extract(page.replace("<h2>Shops in Mainz (2)</h2>", ""))
    assert [row.get("town") for row in rows] == ["Koblenz", "Koblenz", None, None]


def test_rowspan_cell_applies_to_all_its_rows():
    books = make_books(5)
    cells = [f'<td class="title">{book["title"]}</td></tr>' for book in books]
    page = '<table><tr><td rowspan="3">Monday</td>{}<tr>{}<tr>{}<tr><td rowspan="2">Friday</td>{}<tr>{}</table>'.format(
        *cells
    )
    labels = [{"day": "Monday", "title": book["title"]} for book in books[:2]]
    rows = mia.learn([mia.Example(page, labels, complete=False)]).extract(page)
    assert [row["day"] for row in rows] == ["Monday"] * 3 + ["Friday"] * 2


def test_value_repeated_in_each_row_is_not_heading():
    records = [{"town": "Mainz", "title": book["title"]} for book in make_books(3)]
    page = "<h2>Mainz</h2>" + "".join("<p><i>{town}</i> <b>{title}</b></p>".format(**record) for record in records)
    assert mia.learn([mia.Example(page, records)]).learner == "bfoil"
