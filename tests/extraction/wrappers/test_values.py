"""Values that used to be wrong without an error: skipped styles, spanning cells, prices and incomplete labels."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mia import Example, Wrapper, learn
from mia.config.errors import UsageError
from mia.extraction.page import Page
from mia.extraction.wrappers.evaluation import evaluate
from mia.extraction.wrappers.example import LocatedValue
from mia.extraction.wrappers.slot_types import SlotType
from mia.frontends.io.labels import read_labels
from mia.frontends.io.page_loader import PageLoader


def learn_partial(page, *records, **options):
    return Wrapper.from_json(learn([Example(page, records, complete=False)], **options).to_json())


def get_tuples(wrapper, page):
    return [tuple(row.get(slot) for slot in wrapper.slots) for row in wrapper.extract(page)]


def render_tools(price):
    prices = {"Oak Plane": "<b>$27.50</b>", "Tin Snips": price, "Wide Chisel": "<b>$19.99</b>"}
    return f"<ul>{''.join(f'<li><a>{tool}</a> {markup}</li>' for tool, markup in prices.items())}</ul>"


@pytest.mark.parametrize(
    "price",
    [
        "<b><s>$9.00</s> $7.00</b>",
        "<b>$7.00 <del>$9.00</del></b>",
        "<del><b>$9.00</b></del> <ins><b>$7.00</b></ins>",
        '<b style="text-decoration: line-through">$9.00</b> <b>$7.00</b>',
        '<b><span><strike>$9<sup>00</sup></strike></span>$7.00<i class="sr-only">on sale</i></b>',
        "<b hidden>$0.00</b><b>$7.00</b>",
        '<b>$7<span style="display:none">99</span>.00</b>',
    ],
)
@pytest.mark.parametrize("example", [("Oak Plane", "$27.50"), ("Tin Snips", "$7.00")])
def test_struck_out_and_hidden_text_is_skipped(price, example):
    page = render_tools(price)
    wrapper = learn_partial(page, dict(zip(("tool", "price"), example, strict=True)))
    assert ("Tin Snips", "$7.00") in get_tuples(wrapper, page)
    assert get_tuples(wrapper, render_tools("<b>$5.00</b>"))[1] == ("Tin Snips", "$5.00")
    assert wrapper.check(page).ok


def test_example_may_show_struck_out_or_hidden_text():
    row = "<li><a>{}</a><i hidden>{}</i> <del>{}</del> <b>{}</b></li>"
    rows = [("Saw", "S1", "$9", "$7"), ("Awl", "A2", "$5", "$4")]
    page = f"<ul>{''.join(row.format(*values) for values in rows)}</ul>"
    assert get_tuples(learn_partial(page, {"tool": "Saw", "code": "S1", "was": "$9", "now": "$7"}), page) == rows


def test_symbol_in_s_element_is_kept():
    wrapper = learn_partial(render_tools("<b>$7</b>"), {"tool": "Oak Plane", "price": "$27.50"})
    assert wrapper.extract(render_tools("<b><s>$</s>7.00</b>"))[1]["price"] == "$7.00"


def test_hidden_rows_are_records():
    page = render_tools("<b>$7.00</b>").replace("<li><a>Wide", "<li hidden><a>Wide")
    assert len(learn_partial(page, {"tool": "Oak Plane", "price": "$27.50"}).extract(page)) == 3


@settings(max_examples=30, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(["i", "s", "i hidden"]), st.text("ab ", max_size=3)), max_size=5))
def test_spans_locate_the_value_among_skipped_text(parts):
    markup = "".join(f"<{tag}>{text}</{tag[0]}>" for tag, text in parts)
    wrapper = learn_partial(render_tools("<b>$7</b>"), {"tool": "Oak Plane", "price": "$27.50"})
    match = wrapper.program.matches(Page(render_tools(f"<b><s>q</s>x{markup}y<s>q</s></b>")))[1]
    [span] = match.spans["price"]
    assert span.text.replace(" ", "") == f"x{''.join(text for tag, text in parts if tag == 'i')}y".replace(" ", "")
    assert (span.start, span.end) == (1, 3 + sum(len(text.replace(" ", "")) for _, text in parts))


def test_hidden_sort_keys_are_skipped():
    page = """<table><tr><th>Runner<th>Points<tr><td>Ida Marsh<td>14
        <tr><td><span style="display:none">Birch, Sam</span>Sam Birch<td><span style="display:none">0009</span>9
        <tr><td>Nora Vale<td>21</table>"""
    expected = [("Ida Marsh", "14"), ("Sam Birch", "9"), ("Nora Vale", "21")]
    for runner, points in expected:
        assert get_tuples(learn_partial(page, {"runner": runner, "points": points}), page) == expected


@pytest.mark.parametrize("header", ["", "<tr><th>District<th>Seat<th>Largest town<th>People"])
def test_spanning_cells_fill_their_columns_on_a_later_page(header):
    first, last = "<tr><td>Alder<td>Marlow<td>Elm Park<td>4100", "<tr><td>Cedar<td>Gullby<td>Wrenton<td>7300"
    record = {"district": "Alder", "seat": "Marlow", "largest": "Elm Park", "people": "4100"}
    wrapper = learn_partial(f"<table>{header}{first}{last}</table>", record)
    page = f"""<table>{header}{first}<tr><td>Birch<td colspan="2">Tern Point<td>2900<tr><td colspan=4>East
        <tr><td rowspan="2;">Dale<td>Holm<td rowspan=" 2px">Ness<td>50<tr><td>Wick<td>60{last}</table>"""
    assert get_tuples(wrapper, page)[1:4] == [
        ("Birch", "Tern Point", "Tern Point", "2900"),
        ("Dale", "Holm", "Ness", "50"),
        ("Dale", "Wick", "Ness", "60"),
    ]


def test_malformed_rowspan_shifts_no_column():
    page = """<table><tr><td>Cedar<td>Ridge Loop<td>12<tr><td rowspan="2;">Alder<td>Lake Path<td>5
        <tr><td>Mill Walk<td>8</table>"""
    wrapper = learn_partial(page, {"park": "Cedar", "trail": "Ridge Loop", "km": "12"})
    assert get_tuples(wrapper, page)[1:] == [("Alder", "Lake Path", "5"), ("Alder", "Mill Walk", "8")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Save 20% $8.00", 8),
        ("-20 % 8,00 €", 8),
        ("99¢", 0.99),
        ("45p", 0.45),
        ("2 for $6.10", 6.1),
        ("2 for 6.10", 6.1),
        ("3 x 2,50 EUR", 2.5),
        ("Pack of 12 $8", 8),
        ("Was $9.00 Now $7.00", 7),
        ("Save $2 $8.00", 8),
        ("$5 off $20.00", 20),
        ("500 g CHF 4.20", 4.2),
        ("$5 - $10", 5),
        ("12 € 3 Stück", 12),
        ("Save $2", 2),
        ("20% off", None),
    ],
)
def test_money_is_the_price_among_the_numbers(text, expected):
    assert SlotType("money").parse_value(text) == expected


@pytest.mark.parametrize("price", ["Save 20% $8.00", "$8 20% off", "<s>$9.00</s> $8<sup>00</sup>"])
def test_money_slot_reads_sale_rows(price):
    page = render_tools(f"<b>{price}</b>")
    wrapper = learn_partial(page, {"tool": "Oak Plane", "price": "$27.50"}, types={"price": "money"})
    assert [row["price"] for row in wrapper.extract(page)] == [27.5, 8, 19.99]


def test_blank_in_partial_example_is_unknown():
    page = render_tools("<b>$7.00</b>").replace("<b>$7", '<b class="x">$7')
    page = page.replace("<b>", '<b class="x y">')
    example = Example(page, [{"tool": "Oak Plane", "price": "$27.50"}, {"tool": "Tin Snips", "price": ""}], False)
    wrapper = learn([example])
    assert [row["price"] for row in wrapper.extract(page)] == ["$27.50", "$7.00", "$19.99"]
    assert not evaluate(wrapper, [example]).disagreements
    cleared = learn_partial(page, example.records[0], {"tool": "Tin Snips", "price": LocatedValue("")})
    assert [row.get("price") for row in cleared.extract(page)] == ["$27.50", None, "$19.99"]


def test_located_value_selects_one_of_equal_texts():
    row = "<li><p class=votes><b>{}</b></p><p class=answers><b>{}</b></p><h3>{}</h3></li>"
    page = Page(f"<ul>{row.format(0, 0, 'Why?')}{row.format(3, 1, 'How?')}{row.format(5, 2, 'When?')}</ul>")
    for index, expected in enumerate((["0", "3", "5"], ["0", "1", "2"])):
        wrapper = learn_partial(page, {"title": "Why?", "count": LocatedValue("0", page.root.findall(".//b")[index])})
        assert [row["count"] for row in wrapper.extract(page)] == expected


def learn_dates(directory, dates, label):
    rows = (f"<li><a>{title}</a> <i>{date}</i></li>" for title, date in zip(("Fair", "Gala"), dates, strict=True))
    (directory / "1.html").write_text(f"<ul>{''.join(rows)}</ul>")
    (directory / "labels.csv").write_text(f"page,title,date\n1.html,Gala,{label}\n")
    with PageLoader(None) as loader:
        [example] = read_labels(directory / "labels.csv").load_examples(loader, partial=True)
    return [row["date"] for row in learn([example]).extract(example.page)]


@pytest.mark.parametrize(
    ("dates", "label"),
    [
        (["March 4, 2026", "April 3, 2026"], "2026-04-03"),
        (["4 March 2026", "3 April 2026"], "4/3/2026"),
        (["04.03.2026", "03.04.2026"], "03-Apr-26"),
        (["Mar 4", "Apr 3"], "2027-04-03 00:00:00"),
        (["6pm", "7:30 pm"], "19:30:00"),
        (["4 March 2026, 18:00", "3 April 2026, 19:30"], "2026-04-03 19:30:00"),
    ],
)
def test_date_that_a_spreadsheet_reformatted_is_accepted(tmp_path, dates, label):
    assert learn_dates(tmp_path, dates, label) == dates


def test_error_names_the_spreadsheet_as_the_cause(tmp_path):
    with pytest.raises(UsageError, match="spreadsheet may have reformatted"):
        learn_dates(tmp_path, ["2-2", "3-1"], "2027-03-01")
