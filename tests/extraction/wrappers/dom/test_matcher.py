import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mia
from mia.extraction.page import Page
from mia.extraction.page.tokens import clean_text
from mia.extraction.wrappers.dom.clauses import Clause, FactCache, PositiveExample, RecordNode, clause_lgg
from mia.extraction.wrappers.dom.delimiters import ValuePart
from mia.extraction.wrappers.dom.predicates import Literal
from mia.extraction.wrappers.dom.rules import DomRule
from mia.extraction.wrappers.dom.tdom import Region, get_marked_content, get_text
from tests.extraction.wrappers.dom import reference
from tests.extraction.wrappers.dom.templates import TEMPLATES, make_shops

PAGES = {name: Page(render(make_shops(30, 5))[0]) for name, render in TEMPLATES.items()}


@pytest.mark.parametrize("template", TEMPLATES)
def test_compiled_program_agrees_with_reference_interpreter(template):
    program = mia.learn([mia.Example(*TEMPLATES[template](make_shops()))], "bfoil").program
    assert program.extract_rows(PAGES[template])
    for page in PAGES.values():
        assert program.extract_rows(page) == reference.extract_rows(program, page)


@pytest.mark.parametrize("template", TEMPLATES)
def test_subset_of_description_agrees_with_reference_interpreter(template):
    rng, region = random.Random(template), Region((PAGES[template].root,))
    for element in rng.sample(list(PAGES[template].root.iterfind("body//*")), 10):
        literals = [
            literal
            for literal in FactCache().describe_node(RecordNode(element, region), True)
            if literal.predicate in reference.PREDICATE_SEMANTICS
        ]
        for size in (1, 2, 4):
            rule = DomRule(tuple(rng.sample(literals, size)))
            assert list(rule.find_nodes(region)) == reference.find_nodes(rule, region.elements)
            assert element in list(rule.find_nodes(region))


def test_two_positions_generalise_to_range():
    root = Page("<ul>" + "<li>x</li>" * 6).root
    facts, region = FactCache(), Region((root,))
    nodes = [RecordNode(element, region) for element in root.iter("li")]
    clause = clause_lgg(
        Clause.from_example(PositiveExample(nodes[1]), facts.describe_node(nodes[1], True)),
        PositiveExample(nodes[3]),
        facts,
    )
    assert Literal("member", "2..4") in clause.body
    rule = DomRule((Literal("tag", "li"), Literal("member", "2..4")))
    assert list(rule.find_nodes(region)) == [node.element for node in nodes[1:4]]


def test_only_consistent_lgg_covers_earlier_examples():
    root = Page("<p>").root
    node, facts = RecordNode(root, Region((root,))), FactCache()
    texts = [("Fern", 4), ("Kite; Dune", 10), ("Iris; closed", 4)]
    first, second, third = (
        PositiveExample(node, part=ValuePart(text, 0, end, {}), value=text[:end]) for text, end in texts
    )
    clause = clause_lgg(Clause.from_example(first, {}), second, facts)
    basic, consistent = (clause_lgg(clause, third, facts, consistent) for consistent in (False, True))
    assert basic.cuts[0].find_parts("Kite; Dune") == [(0, 4)]
    assert consistent.cuts[0].find_parts("Kite; Dune") == [(0, 10)]


def test_span_relations_are_described():
    html, records = TEMPLATES["cards"](make_shops())
    match = mia.learn([mia.Example(html, records)]).program.matches(Page(html))[0]
    region = Region(match.containers, spans=match.spans)
    relations = FactCache().get_facts("relation", match.spans["street"][0].element, region)
    assert {"after name", "next_after phone", "same_node street", "before city"} <= set(relations)


MARKUP = st.lists(
    st.sampled_from(["<p>", "</p>", "<b class='x'>", "</b>", "<br>", "<script>s</script>", "a", "é 1", " "])
)


@given(MARKUP)
def test_get_text_equals_cleaned_marked_content(parts):
    for element in Page("".join(parts)).root.iter():
        assert get_text(element) == clean_text(get_marked_content(element))


WORDS = st.text("abcé 12,.:-$", min_size=1, max_size=8).map(lambda text: " ".join(text.split())).filter(bool)


@given(st.lists(st.tuples(WORDS, WORDS), min_size=2, max_size=5), st.sampled_from(["t-wrapper", "bfoil"]))
def test_wrapper_extracts_its_examples(rows, learner):
    html = "<ul>" + "".join(f"<li><h3>N{n} {a}</h3><p>{b}</p></li>" for n, (a, b) in enumerate(rows))
    records = [{"a": f"N{n} {a}", "b": b} for n, (a, b) in enumerate(rows)]
    assert mia.learn([mia.Example(html, records)], learner).extract(html) == records


@given(MARKUP, st.lists(st.sampled_from(["a", "é", "1", "é 1", "aa"]), min_size=1, max_size=3), st.booleans())
def test_random_labels_give_wrapper_or_single_line_error(parts, values, complete):
    html = "".join(parts) + "a é 1"
    try:
        wrapper = mia.learn([mia.Example(html, [{"x": value} for value in values], complete)], "bfoil")
    except mia.MiaError as error:
        assert "\n" not in str(error)
    else:
        assert all(row["x"] for row in wrapper.extract(html))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("<tr><th>Name<th>Price<tr><td>Saw<td>$5", ["$5"]),
        ("<tr><th>Room<th>Price<tr><td rowspan=2>Hall<td>$5<tr><td>$7", ["$5", "$7"]),
        ("<tr><th colspan=2>Price<tr><td colspan=2>$5<tr><td>Net<td>$4", ["$5"]),
        ("<tr><th>Name<th>Price<th>Unit<tr><td>Saw<td colspan=2>$5", []),
    ],
)
def test_column_literal_refers_to_first_row(rows, expected):
    region = Region((Page(f"<table>{rows}</table>").root,))
    assert [node.text for node in DomRule((Literal("column", "Price"),)).find_nodes(region)] == expected
