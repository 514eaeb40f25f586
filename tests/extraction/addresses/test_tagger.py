from itertools import pairwise, product

from hypothesis import given
from hypothesis import strategies as st

from mia.extraction.addresses.finder import find_addresses
from mia.extraction.addresses.lexer import tokenize
from mia.extraction.addresses.tagger import FIELDS, FORBIDDEN, STATE_COUNT, Tagger
from mia.extraction.page import Page

PIECES = [
    "12",
    "Main St",
    "Rua",
    "56068",
    "Koblenz",
    ", ",
    " ",
    "<br>",
    "<li>",
    "<td>",
    "<h3>",
    "-",
    "/",
    "#",
    "東京都",
    "로",
    "м.",
]
STATE_WEIGHTS = st.lists(st.integers(-12, 12), min_size=STATE_COUNT, max_size=STATE_COUNT)


def is_allowed(previous_state, state):
    return state % 2 or state == 0 or previous_state in (state - 1, state)


@given(st.text(max_size=60))
def test_tokens_are_ordered_and_have_a_gap_on_each_side(text):
    tokens = tokenize(text, 0, len(text))
    assert len(tokens.gaps) == len(tokens.words) + 1
    assert all(left_end <= right_start for left_end, right_start in zip(tokens.ends, tokens.starts[1:], strict=False))


def test_ideographic_text_is_split_at_administrative_suffixes():
    text = "千葉県市川市八幡2丁目5番"
    tokens = tokenize(text, 0, len(text))
    assert [text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)] == [
        "千葉県",
        "市川市",
        "八幡",
        "2",
        "丁目",
        "5",
        "番",
    ]


@given(st.lists(STATE_WEIGHTS, min_size=3, max_size=3))
def test_viterbi_finds_the_best_state_sequence(emissions):
    weights = {repr(("token", index)): " ".join(map(str, row)) for index, row in enumerate(emissions)}
    for previous_state in range(STATE_COUNT):
        row = [0 if is_allowed(previous_state, state) else FORBIDDEN for state in range(STATE_COUNT)]
        weights[f"from={previous_state}"] = " ".join(map(str, row))
    states = [0, 0, 0]
    for field in Tagger(weights).tag_fields([[("token", index)] for index in range(3)]):
        for index in range(field.first_token, field.end_token):
            states[index] = 2 * FIELDS.index(field.name) + 1 + (index > field.first_token)

    def score_path(path):
        return sum(row[state] for row, state in zip(emissions, path, strict=True))

    paths = (
        path
        for path in product(range(STATE_COUNT), repeat=3)
        if all(is_allowed(*pair) for pair in pairwise((0, *path)))
    )
    assert score_path(states) == max(map(score_path, paths))


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_addresses_are_ordered_and_printed_on_the_page(html):
    page = Page(html)
    addresses = find_addresses(page)
    assert all(left.start <= right.start for left, right in pairwise(addresses))
    for address in addresses:
        assert (address.street or address.po_box) in page.text.replace("\n", " ")
        assert 0 <= address.confidence <= 1
