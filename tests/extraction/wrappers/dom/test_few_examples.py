"""With one or two examples, the unlabelled rows must resolve what the examples leave ambiguous."""

import pytest

import mia

NAMES = ["Oak Desk", "Tin Jug", "Wool Rug", "Pine Bench", "Slate Tray", "Brass Lamp", "Linen Shade", "Elm Stool"]


def learn_and_extract(html, records, example_count):
    return mia.learn([mia.Example(html, records[:example_count], complete=False)]).extract(html)


def make_products():
    return [{"name": name, "price": f"${number + 3}.50"} for number, name in enumerate(NAMES)]


@pytest.mark.parametrize("example_count", [1, 2])
def test_utility_classes_match_neither_badge_nor_advertisement(example_count):
    rows = [row | {"image": f"/{number}.jpg"} for number, row in enumerate(make_products())]
    badge = '<span class="text-xs font-bold">Sale</span>'
    cards = [
        f'<div class="group flex border">{badge * (number in (3, 5))}<img class="w-full" src="{row["image"]}">'
        f'<h3>{row["name"]}</h3><div><span class="font-bold text-sm">{row["price"]}</span></div></div>'
        for number, row in enumerate(rows)
    ]
    cards.insert(4, '<div class="flex bg-yellow"><p>Advertisement</p><img class="w-full" src="/ad.png"></div>')
    assert learn_and_extract(f"<main>{''.join(cards)}</main>", rows, example_count) == rows


def test_featured_first_row_with_other_tags_suffices_as_example():
    row = '<li class="item"><h3 class="name">{name}</h3><span class="price">{price}</span></li>'
    featured = row.replace("h3", "h2").replace("span", "strong").replace('"item"', '"item top"')
    html = (
        "<ul>"
        + featured.format(**make_products()[0])
        + "".join(row.format(**item) for item in make_products()[1:])
        + "</ul>"
    )
    assert learn_and_extract(html, make_products(), 1) == make_products()


@pytest.mark.parametrize("example_count", [1, 2])
def test_next_field_does_not_fill_missing_slot(example_count):
    rows = make_products()
    del rows[3]["price"], rows[6]["price"]
    spans = ("".join(f"<span>{text}</span> " for text in (*row.values(), "In stock")) for row in rows)
    assert learn_and_extract("".join(f"<p class=row>{item}</p>" for item in spans), rows, example_count) == rows


@pytest.mark.parametrize("example_count", [1, 2])
def test_icon_classes_distinguish_similar_lines(example_count):
    rows = [
        {"name": name, "phone": f"030 55{n}", "mail": f"{'abcdefgh'[n]}@example.org"} for n, name in enumerate(NAMES)
    ]
    del rows[2]["phone"], rows[5]["phone"], rows[6]["mail"]
    cards = ("".join(f'<p><i class="icon-{slot}"></i> {text}</p>' for slot, text in row.items()) for row in rows)
    assert learn_and_extract("".join(f"<div class=card>{card}</div>" for card in cards), rows, example_count) == rows


def test_row_position_is_not_used_as_cell_position():
    rows = [{"topic": name, "last": name.split()[0].lower() + "7"} for name in NAMES]
    row = "<tr><td><a href=/t>{topic}</a><td>0<td><small>by <a href=/t>{last}</a></small>"
    assert learn_and_extract("<table>" + "".join(row.format(**item) for item in rows) + "</table>", rows, 2) == rows


@pytest.mark.parametrize("slots", [("room", "name", "price"), ("name", "price")])
def test_rowspan_cell_keeps_columns_and_applies_to_all_its_rows(slots):
    rows = [{"room": ("Hall", "Study")[number // 4]} | row for number, row in enumerate(make_products())]
    html = "<table><tr><th>Room<th>Name<th>Price" + "".join(
        "<tr>" + f"<td rowspan=4>{row['room']}" * (number % 4 == 0) + f"<td>{row['name']}<td>{row['price']}"
        for number, row in enumerate(rows)
    )
    expected = [{slot: row[slot] for slot in slots} for row in rows]
    assert learn_and_extract(html, expected, 1) == expected


def test_value_is_not_cut_from_longer_number():
    rows = [{"price": f"£{1 + n % 2},{n}50,000", "beds": str(1 + n % 3), "baths": str(1 + n % 4)} for n in range(6)]
    row = "<div class=home><p>{price}</p><ul><li>{beds} bed<li>{baths} bath</ul></div>"
    assert learn_and_extract("".join(row.format(**item) for item in rows), rows, 1) == rows


def test_optional_section_is_identified_by_heading():
    def render_page(name, *sections):
        lists = (f"<section><h2>{head}</h2><ul><li>{one}<li>{two}</ul></section>" for head, one, two in sections)
        return f"<div class=top><h1>{name}</h1></div>{''.join(lists)}"

    box = ("In the box", "Screws", "Manual")
    record = {"name": "Oak Desk", "features": ["Folds flat", "Oiled"]}
    wrapper = mia.learn([mia.Example(render_page("Oak Desk", ("Features", "Folds flat", "Oiled"), box), [record])])
    assert wrapper.extract(render_page("Tin Jug", box)) == [{"name": "Tin Jug"}]
