import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mia.extraction.page import Page
from mia.extraction.page.text import get_visible_text
from mia.extraction.page.tokens import strip_whitespace

TAGS = ["<p>", "</p>", "<b>", "</b>", "<br>", "<div>", "</div>", "<span>", "</span>", "<pre>", "</pre>", "<svg></svg>"]
TEXTS = ["<script>x</script>", "a", "b c", "Word", "1234", " ", "\n", "&nbsp;", "&shy;", "\u200b", "\ufdd0"]
HTML = st.lists(st.sampled_from(TAGS + TEXTS), max_size=40).map("".join)


@settings(max_examples=300)
@given(HTML)
def test_tree_walk_agrees_with_the_visible_text(html):
    page = Page(f"<title>Title</title><body>{html}")
    for element in page.root.iter("body", "p", "b", "div", "span"):
        indexed_text = page.text_index.get_text(element)
        assert indexed_text == indexed_text.strip()
        assert strip_whitespace(indexed_text) == strip_whitespace(get_visible_text(element))


@given(HTML)
def test_compact_ranges_cover_each_elements_text(html):
    index = Page(f"<title>Title</title><body>{html.replace('<script>x</script>', '')}").text_index
    for element, (start, end) in index.compact_ranges.items():
        assert index.compact_text[start:end] == strip_whitespace("".join(element.itertext()))


def test_finds_the_element_at_an_offset():
    page = Page("<ul><li>one <b>two</b> three</li></ul>")
    index = page.text_index
    assert [index.get_element_at(page.text.index(word)).tag for word in ("one", "two", "three")] == ["li", "b", "li"]
    assert index.get_path(index.get_block_at(page.text.index("two"))) == "/html/body/ul/li"


@pytest.mark.parametrize(
    ("attributes", "is_hidden", "is_struck_out"),
    [
        ("hidden", True, False),
        ('style="display: none"', True, False),
        ('class="sr-only"', True, False),
        ('class="hidden md:block"', False, False),
        ('class="d-none d-lg-flex"', False, False),
        ('style="text-decoration:line-through"', False, True),
        ('class="strikeforce"', False, False),
    ],
)
def test_hidden_and_struck_out_text_is_marked(attributes, is_hidden, is_struck_out):
    page = Page(f"<p>before <span {attributes}><b>value</b></span> <del>old</del>")
    index, offset = page.text_index, page.text.index("value")
    assert (index.is_hidden(offset), index.is_struck_out(offset)) == (is_hidden, is_struck_out)
    assert not index.is_hidden(0)
    assert index.is_struck_out(page.text.index("old"))
