"""Value candidates and their context, as the page model provides them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mia.extraction.page import Page
from mia.extraction.page.tokens import strip_whitespace
from mia.extraction.wrappers.maintenance.candidates import CandidateFinder, ValueCandidate
from mia.extraction.wrappers.maintenance.context_features import compute_context_features

MARKUP = st.lists(
    st.sampled_from(
        ["<p>", "</p>", "<b>", "</b>", "<br>", "<li>", "<script>x</script>", " ", "Saw", "12 kg", "Price:"]
    ),
    max_size=12,
).map("".join)


@given(MARKUP)
def test_candidate_and_adjacent_texts_partition_page_text(markup):
    page = Page(f"<title>Tools</title><div>{markup}</div><footer>End</footer>")
    finder = CandidateFinder(page)
    for candidate in finder.iter_subtree_candidates(page.root):
        for part in (candidate, candidate.get_substring(1, 3)):
            before, after = part.get_adjacent_texts(20, backward=True), part.get_adjacent_texts(20, backward=False)
            assert strip_whitespace("".join([*reversed(before), part.text, *after])) == page.text_index.compact_text


def test_attribute_inside_svg_has_texts_around_svg():
    page = Page("<p>One</p><p>Two <svg><a href='/map'><text>Map</text></a></svg> Three</p>")
    candidate = ValueCandidate.from_attribute(page.root.find(".//a"), "href")
    assert candidate.get_adjacent_texts(1, backward=True) == ["Two"]
    assert candidate.get_adjacent_texts(1, backward=False) == ["Three"]


@pytest.mark.parametrize(
    "markup",
    [
        "<p>Price: <b>$4</b>",
        "<p><i>Price</i>: <b>$4</b>",
        "<dl><dt>Price<dd><b>$4</b></dl>",
        "<table><tr><th>Price<td><b>$4</b></table>",
        "<table><tr><th>Tool<th>Price<tr><td>Saw<td><b>$4</b></table>",
        "<table><tr><th colspan=2>Stock<tr><th>Tool<th>Price<tr><td>Saw<td><b>$4</b></table>",
        "<table><tr><th>Tool<th>Price<tr><td rowspan=2>Saw<td>$5<tr><td><b>$4</b></table>",
    ],
)
def test_context_features_contain_label(markup):
    finder = CandidateFinder(Page(markup))
    candidate = finder.find_candidate("$4", finder.page.root.find(".//b"))
    assert "label=price" in compute_context_features(candidate, finder)
