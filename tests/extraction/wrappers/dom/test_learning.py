"""Failures that users of other scrapers report, and the claims of the paper."""

from unicodedata import normalize

import pytest

import mia
from mia.config.errors import UsageError
from mia.extraction.page import Page
from mia.extraction.wrappers.dom import bfoil
from mia.extraction.wrappers.dom.placing import locate
from mia.extraction.wrappers.example import Task
from tests.extraction.wrappers.dom.templates import TEMPLATES, make_shops, render_page


def render_list(*rows):
    return render_page("<ul class='hits'>" + "".join(f"<li class='hit'>{row}</li>" for row in rows) + "</ul>")


def extract_from_partial_labels(html, *records, url=None, **options):
    return mia.learn([mia.Example(html, records, complete=False, url=url)], **options).extract(html, url)


def test_duplicate_values_and_records_are_kept():
    rows = [("Tea", "1"), ("Tea", "1"), ("Jam", "1"), ("Tea", "1")]
    html = render_list(*(f"<h3>{item}</h3><i>{count}</i>" for item, count in rows))
    records = [{"item": item, "count": count} for item, count in rows]
    assert (
        mia.learn([mia.Example(html, records)]).extract(html)
        == records
        == extract_from_partial_labels(html, *records[:2])
    )


def test_same_string_fills_two_slots():
    html = render_list(
        *(f"<b>{a}</b><span class='from'>{b}</span><span class='to'>{c}</span>" for a, b, c in ("X11", "Y23"))
    )
    assert extract_from_partial_labels(html, {"bus": "X", "from": "1", "to": "1"})[1] == {
        "bus": "Y",
        "from": "2",
        "to": "3",
    }


def test_value_is_aligned_with_record_and_not_menu():
    html = "<nav><a>Dayton</a><a>Oak Park</a></nav>" + render_list(
        "<b>Fern</b><a>Oak Park</a>", "<b>Kite</b><a>Dayton</a>"
    )
    [spans] = locate(html, [{"city": "Dayton", "name": "Kite"}])
    assert spans["city"][0].element.getprevious() is spans["name"][0].element


@pytest.mark.parametrize("typed", ["  O’Neil\n Books ", "O'Neil Books", "O’NEIL BOOKS", "O’NeilBooks"])
def test_labels_match_ignoring_whitespace_case_and_quotes(typed):
    html = render_list("<b>\n O’Neil&nbsp;Books</b><i>a</i>", "<b>Kite \t Cycles </b><i>b</i>")
    assert [row["name"] for row in extract_from_partial_labels(html, {"name": typed, "x": "a"})] == [
        "O’Neil Books",
        "Kite Cycles",
    ]


def test_missing_value_error_names_slot_and_nearest_text():
    with pytest.raises(UsageError, match=r"slot 'street'.*'3 Mian St'.*nearest text is '3 Main St'"):
        extract_from_partial_labels(
            TEMPLATES["cards"](make_shops())[0], {"name": "Amber Bakery", "street": "3 Mian St"}
        )
    with pytest.raises(UsageError, match="may need scripts"):
        extract_from_partial_labels("<script>show('Amber')</script>", {"name": "Amber"})


def test_blocks_are_separated_and_inline_markup_is_not():
    html = render_list(
        *(f"<h3>{x}</h3><div><p>Un<b>bak</b>ed</p><p>{x}s<script>1</script></p></div>" for x in ("Pie", "Bun"))
    )
    assert extract_from_partial_labels(html, {"name": "Pie", "text": "Unbaked Pies"})[1] == {
        "name": "Bun",
        "text": "Unbaked Buns",
    }


def test_slot_is_part_of_text_node_or_run_of_nodes():
    html = render_list("By <a>Ann</a> and <a>Bo</a> | 12 votes so far", "By <a>Cy</a> | 1,300 votes so far")
    assert extract_from_partial_labels(html, {"by": "Ann and Bo", "votes": "12"})[1] == {"by": "Cy", "votes": "1,300"}


def test_text_without_spaces_is_cut():
    html = render_list("<b>甲</b><p>电话：123，地址：北京路</p>", "<b>乙</b><p>电话：45，地址：南京西路</p>")
    assert extract_from_partial_labels(html, {"name": "甲", "at": "北京路"})[1] == {"name": "乙", "at": "南京西路"}


@pytest.mark.parametrize("link", ["/shop/1", "https://example.org/shop/1"])
def test_attributes_fill_slots_and_links_are_absolute(link):
    html = render_list(*(f"<a href='/shop/{n}'>Shop {n}</a><img src='{n}.png' data-stars='{n}.5'>" for n in (1, 2)))
    example = {"name": "Shop 1", "link": link, "picture": "1.png", "stars": "1.5"}
    assert extract_from_partial_labels(html, example, url="https://example.org/all/")[1] == {
        "name": "Shop 2",
        "link": "https://example.org/shop/2",
        "picture": "https://example.org/all/2.png",
        "stars": "2.5",
    }


@pytest.mark.parametrize("markup", [lambda tags: "".join(f"<a>{t}</a>" for t in tags), ", ".join, "<br>".join])
def test_list_slot_returns_list(markup):
    tags = [["red", "dark blue"], ["green"], ["red", "red", "tan"], []]
    html = render_list(*(f"<h3>Item {n}</h3><p>{markup(item)}</p>" for n, item in enumerate(tags)))
    assert [
        row.get("tags", []) for row in extract_from_partial_labels(html, {"name": "Item 0", "tags": tags[0]})
    ] == tags


def test_slots_may_be_nested():
    html = render_list("<p>3 Main St, <b>Dayton</b></p>", "<p>9 Lake Ave, <b>Oak Park</b></p>")
    rows = extract_from_partial_labels(html, {"address": "3 Main St, Dayton", "city": "Dayton"})
    assert rows[1] == {"address": "9 Lake Ave, Oak Park", "city": "Oak Park"}


@pytest.mark.parametrize(
    ("typed", "types", "prices"),
    [
        ("$39.88", {}, ["$39.88", "$1,205.00", "$7"]),
        ("$39.88", {"price": "money"}, [39.88, 1205, 7]),
        ("$39 88", {"price": "money"}, [39.88, 1205, 7]),
        (39.88, {"price": "money"}, [39.88, 1205, 7]),
    ],
)
def test_cents_in_separate_element(typed, types, prices):
    amounts = {"Saw": "39<sup>88</sup>", "Lathe": "1,205<sup>00</sup>", "Nail": "7"}
    html = render_list(
        *(f"<h3>{name}</h3><div class='price'><i>$</i>{amount}</div>" for name, amount in amounts.items())
    )
    assert [
        row["price"] for row in extract_from_partial_labels(html, {"name": "Saw", "price": typed}, types=types)
    ] == prices


def test_numeric_labels_match_formatted_numbers():
    html = render_list("<b>Saw</b><i>$1,299.50</i>", "<b>Nail</b><i>$0.05</i>")
    assert (
        extract_from_partial_labels(html, {"name": "Saw", "price": 1299.5}, types={"price": "money"})[1]["price"]
        == 0.05
    )


@pytest.mark.parametrize("selector", ["h3 a::attr(href)", ".//h3/a/@href", "//h3/a/@href"])
def test_slot_is_pinned_to_selector(selector):
    html, records = TEMPLATES["cards"](make_shops())
    rows = extract_from_partial_labels(
        html, records[0] | {"link": "stale"}, url="https://example.org", selectors={"link": selector}
    )
    assert rows == [record | {"link": f"https://example.org/shop/{n}"} for n, record in enumerate(records)]


@pytest.mark.parametrize("selector", ["span.city", ".city::text", "span[@class='city']", "string(span[last()])"])
def test_pinned_slot_needs_no_example(selector):
    html, records = TEMPLATES["cards"](make_shops())
    rows = extract_from_partial_labels(html, {"name": "Amber Bakery"}, selectors={"city": selector})
    assert rows == [{"name": record["name"], "city": record["city"]} for record in records]


@pytest.mark.parametrize("learner", ["t-wrapper", "bfoil"])
def test_rejected_row_and_similar_rows_are_excluded(learner):
    html, records = TEMPLATES["advertisements"](make_shops())
    example = mia.Example(html, records[:2], complete=False, rejected=[{"name": "Cheap loans"}])
    assert mia.learn([example], learner).extract(html) == records


@pytest.mark.parametrize("template", TEMPLATES)
def test_matches_give_value_offsets(template):
    html, records = TEMPLATES[template](make_shops())
    for match in mia.learn([mia.Example(html, records)]).program.matches(Page(html)):
        for slot, [span] in match.spans.items():
            following_text = "".join("".join(span.element.xpath("descendant::text() | following::text()")).split())
            assert following_text[span.start : span.end] == "".join(match.row[slot].split())
            assert {span.element, *span.element.iterancestors()} & set(match.containers)


def render_detail_page(name, **facts):
    rows = "".join(f"<tr><td>{label}</td><td>{value}</td></tr>" for label, value in facts.items())
    return render_page(f"<h2>{name}</h2><table>{rows}</table>")


def test_detail_page_is_extracted_by_labels_and_not_positions():
    wrapper = mia.learn(
        [mia.Example(render_detail_page("Saw", Maker="Acme", Weight="2 kg"), [{"name": "Saw", "weight": "2 kg"}])]
    )
    assert wrapper.extract(render_detail_page("Axe", Weight="3 kg", Maker="Apex")) == [
        {"name": "Axe", "weight": "3 kg"}
    ]
    assert wrapper.extract(render_detail_page("Awl", Maker="Apex", Colour="red")) == [{"name": "Awl"}]


def test_data_shared_by_examples_is_not_used_as_label():
    def render_book(title, binding, author):
        return render_page(f"<div><a>{title}</a> <span>{binding}</span> <a>{author}</a></div>")

    examples = [
        mia.Example(render_book(f"Book {n}", "Hardcover", f"Writer {n}"), [{"by": f"Writer {n}"}]) for n in range(2)
    ]
    assert mia.learn(examples).extract(render_book("Other", "Paperback", "Someone")) == [{"by": "Someone"}]


def test_single_record_learns_contact_page():
    def render_contact(name, street, postcode, city):
        return render_page(f"<div id='contact'><p><strong>{name}</strong><br>{street}<br>{postcode} {city}</p></div>")

    first = {"name": "Amsel Apotheke", "street": "Lindenweg 4", "postcode": "56068", "city": "Koblenz"}
    other = {"name": "Birke Rad", "street": "Am Alten Markt 12a", "postcode": "56130", "city": "Bad Ems"}
    wrapper = mia.learn([mia.Example(render_contact(**first), [first], complete=False)], "t-wrapper")
    assert wrapper.extract(render_contact(**other)) == [other]


def test_rule_does_not_require_town_shared_by_examples():
    towns = ["Dayton", "Dayton", "Dayton", "Oak Park", "Dayton"]
    html = render_list(*(f"<p>Shop {n}</p><p>{n} Main St, {town}</p>" for n, town in enumerate(towns)))
    records = [{"address": f"{n} Main St, {town}"} for n, town in enumerate(towns)]
    assert extract_from_partial_labels(html, *records[:3], learner="t-wrapper") == records


def test_heading_may_have_badge_or_no_link():
    rows = ["<a>Fern</a>", "<a>Kite</a> <small>new</small>", "Dune"]
    html = render_list(*(f"<h3>{row}</h3><p>No. {n}</p>" for n, row in enumerate(rows)))
    assert [row["name"] for row in extract_from_partial_labels(html, {"name": "Fern", "n": "No. 0"})] == [
        "Fern",
        "Kite",
        "Dune",
    ]


def test_teasers_outside_list_are_not_records():
    html, records = TEMPLATES["cards"](make_shops())
    teaser = "<div class='carousel'><div class='card'><h3><a>Teaser</a></h3></div></div></body>"
    assert mia.learn([mia.Example(html, records)]).extract(html.replace("</body>", teaser)) == records


def test_threshold_tolerates_unlabelled_row():
    html, records = TEMPLATES["cards"](make_shops(0, 50))
    labelled = records[:20] + records[21:]
    task = Task((mia.Example(html, labelled),))
    assert bfoil.learn(task).extract_rows(Page(html)) == records
    assert bfoil.learn(task, threshold=0).extract_rows(Page(html)) == labelled


def test_basic_bfoil_extracts_regular_list():
    html, records = TEMPLATES["lines"](make_shops())
    assert bfoil.learn(Task((mia.Example(html, records),)), consistent=False).extract_rows(Page(html)) == records


def test_sample_of_long_list_keeps_irregular_row():
    html, records = TEMPLATES["cards"](make_shops(0, 250))
    html = html.replace(f'<span class="street">{records[151]["street"]}</span>', f"<em>{records[151]['street']}</em>")
    assert mia.learn([mia.Example(html, records)]).extract(html) == records


def test_page_without_records_is_negative_example():
    html, records = TEMPLATES["bare_table"](make_shops())
    empty = render_page("<table><tr><td>Try<td>another<td>search<td>term</table>")
    wrapper = mia.learn([mia.Example(html, records), mia.Example(empty, [])])
    assert (wrapper.extract(html), wrapper.extract(empty)) == (records, [])


@pytest.mark.parametrize("example_count", [1, 2, 3])
def test_records_in_table_columns(example_count):
    def render_comparison(*plans):
        lines = [("Plan", "name"), ("Price", "price"), ("Support", "help")]
        rows = (f"<tr><th>{head}" + "".join(f"<td>{plan[slot]}" for plan in plans) for head, slot in lines)
        return render_page(f"<table>{''.join(rows)}</table>")

    names = ("Fern", "Kite", "Dune", "Heron", "Larch")
    plans = [{"name": name, "price": f"${12 * n}", "help": "Yes" if n % 3 else "No"} for n, name in enumerate(names, 1)]
    wrapper = mia.learn(
        [mia.Example(render_comparison(*plans[:3]), plans[:example_count], complete=example_count == 3)]
    )
    assert mia.Wrapper.from_json(wrapper.to_json()).extract(render_comparison(*plans[1:])) == plans[1:]
    assert wrapper.check(render_comparison(*plans[1:])).ok


@pytest.mark.parametrize(("page_form", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_labels_match_across_unicode_normal_forms(page_form, typed):
    html = normalize(page_form, render_list("<b>Café Müller</b>", "<b>Crêpe</b>"))
    assert extract_from_partial_labels(html, {"a": normalize(typed, "Café Müller")}) == [
        {"a": normalize(page_form, name)} for name in ("Café Müller", "Crêpe")
    ]


def test_link_is_aligned_with_its_own_text():
    rows = [
        f"<li><a href='/jobs/{n}'>Baker {n}</a> <b>1{n} EUR</b> <a href='/votes/{n}'>{n}</a></li>" for n in range(4)
    ]
    html = render_page(f"<ul>{rows[0]}{rows[1]}</ul><ul>{rows[2]}{rows[3]}</ul>")
    jobs = [{"title": f"Baker {n}", "link": f"/jobs/{n}"} for n in range(4)]
    assert extract_from_partial_labels(html, *jobs[:2]) == jobs


def test_container_of_long_list_is_not_record():
    records = [{"name": f"Shop {n}", "price": f"${n}"} for n in range(40)]
    html = render_page(
        "<div>" + "".join("<div><a>{name}</a><b>{price}</b></div>".format(**item) for item in records) + "</div>"
    )
    assert mia.learn([mia.Example(html, records)]).extract(html) == records


def test_main_heading_is_preferred_to_teaser():
    def render_book(title, teaser):
        return f"<h1>{title} [Hardcover]</h1><p>Often bought: <a class='with'>{teaser}</a></p>"

    wrapper = mia.learn(
        [mia.Example(render_book(item, item), [{"title": item}]) for item in ("Low Tide", "Elm", "Far Off")]
    )
    assert wrapper.extract(render_book("Night Ferry", "Elm")) == [{"title": "Night Ferry"}]
