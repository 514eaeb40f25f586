import re

from hypothesis import given, settings
from hypothesis import strategies as st

import mia
from mia.config.errors import UsageError
from mia.extraction.page import Page
from mia.extraction.wrappers.text.document import DocumentTokenizer, TokenizedDocument
from mia.extraction.wrappers.text.index import TokenIndex, iter_bits, list_spans, to_bitset
from mia.extraction.wrappers.text.patterns import PatternElement
from tests.extraction.wrappers.text.shortcomings import TEXT_LEARNERS

TEXTS = st.text("abAB12 .,:$⟨⟩<\t\né字", max_size=60)
WORDS = st.from_regex(r"[A-Z][a-z]{2,6}", fullmatch=True)
TABLES = st.lists(st.tuples(WORDS, st.integers(0, 9999).map(str)), min_size=2, max_size=5, unique_by=lambda r: r[0])


@given(st.sets(st.integers(0, 5_000)))
def test_bitset_round_trip(positions):
    assert list(iter_bits(to_bitset(positions))) == sorted(positions)


@given(st.text(max_size=80) | TEXTS)
def test_tokenizer_removes_only_whitespace(text):
    page = Page.from_source(text, None)
    document = DocumentTokenizer(plain_text=True).tokenize_page(page)
    assert document.get_value(0, len(document.tokens)) == " ".join(page.html.removeprefix("\ufeff").split())
    assert "".join("".join(document.tokens).split()) == "".join(document.text.split())


@given(
    st.text("abc", max_size=12),
    st.lists(
        st.tuples(st.sets(st.sampled_from("abc"), min_size=1), st.integers(0, 2), st.integers(0, 2)),
        min_size=1,
        max_size=3,
    ),
)
def test_match_pattern_agrees_with_regex(letters, elements):
    pattern = tuple(
        PatternElement((), tuple(map(repr, sorted(alternatives))), min_count, min_count + extra_count)
        for alternatives, min_count, extra_count in elements
    )
    regex = re.compile(
        "".join(
            f"[{''.join(alternatives)}]{{{min_count},{min_count + extra_count}}}"
            for alternatives, min_count, extra_count in elements
        )
    )
    boundaries = range(len(letters) + 1)
    expected = [
        (start, end)
        for start in boundaries
        for end in boundaries
        if start <= end and regex.fullmatch(letters, start, end)
    ]
    assert list_spans(TokenIndex([TokenizedDocument(" ".join(letters))]).match_pattern(pattern)) == expected


def render_table(rows):
    return "".join(f"[{name}] <{code}>\n" for name, code in rows), [{"name": n, "code": c} for n, c in rows]


@given(TABLES, TABLES, st.sampled_from(["lr", "oclr", "nlr", "lines", "auto"]))
def test_learns_template_from_any_table(training_rows, test_rows, learner):
    text, records = render_table(test_rows)
    assert mia.learn([mia.Example(*render_table(training_rows))], learner, plain_text=True).extract(text) == records


@settings(max_examples=80)
@given(st.sampled_from(TEXT_LEARNERS), TEXTS, TEXTS, st.booleans(), st.data())
def test_arbitrary_labels_give_usage_error_or_working_wrapper(learner, text, other_text, complete, data):
    words = st.sampled_from([*text.split(), "end"])
    records = data.draw(
        st.lists(st.fixed_dictionaries({"one": words}, optional={"two": words}), min_size=1, max_size=3)
    )
    try:
        wrapper = mia.learn([mia.Example(f"{text} end", records, complete)], learner, plain_text=True)
    except UsageError as error:
        assert "cannot express" in str(error)
        return
    rows = mia.Wrapper.from_json(wrapper.to_json()).extract(other_text)
    assert rows == wrapper.extract(other_text)
    assert all(value in " ".join(other_text.split()) for row in rows for value in row.values())
