"""What a few examples teach about the rows and pages that they do not show."""

from mia import Example, learn
from mia.extraction.wrappers.row_suggestion import suggest_row
from mia.frontends.batch.tasks import ApplyWrapper
from mia.search.finds import Document
from tests.extraction.wrappers.books import make_books

BOOKS = make_books(30)
ROW = '<li class="book"><h3>{title}</h3><span class="author">{author}</span><b class="price">{price}</b></li>'


def create_example(variant, variant_indexes, records=BOOKS[:2]):
    rows = ((variant if index in variant_indexes else ROW).format(**book) for index, book in enumerate(BOOKS))
    return Example(f"<ul>{''.join(rows)}</ul>", records, complete=False)


def test_no_row_is_suggested_for_a_regular_list():
    example = create_example(ROW, ())
    assert suggest_row(learn([example]), [example]) is None


def test_label_of_suggested_row_corrects_its_variant():
    variant = ROW.replace('<b class="price">{price}</b>', "<em>{price}</em>")
    example = create_example(variant, (5, 9, 20))
    suggestion = suggest_row(learn([example]), [example])
    assert (suggestion.row, "'price' is empty" in suggestion.reason) == (5, True)
    assert learn([create_example(variant, (5, 9, 20), [*BOOKS[:2], BOOKS[5]])]).extract(example.page) == BOOKS


def test_left_out_row_is_suggested_and_reported_in_a_batch():
    example = create_example(ROW.replace("<li class", "<div id").replace("</li>", "</div>"), (7,))
    wrapper = learn([example])
    assert suggest_row(wrapper, [example]).text.startswith(BOOKS[7]["title"])
    outcome = ApplyWrapper(wrapper.to_json()).process_page(Document("", example.page.utf8, "text/html"), ())
    assert (len(outcome.rows), BOOKS[7]["title"] in outcome.warning) == (29, True)


def test_label_matches_its_plural():
    def render_page(label, names):
        return f"<h1>A film</h1><p><b>Studio:</b> <a>North</a></p><p><b>{label}:</b> <a>{'</a>, <a>'.join(names)}</a>"

    wrapper = learn([Example(render_page("Director", [name]), [{"directors": [name]}]) for name in ("Reed", "Moss")])
    assert wrapper.extract(render_page("Directors", ["Ash", "Elm"])) == [{"directors": ["Ash", "Elm"]}]


def test_value_of_a_detail_page_need_not_be_a_link():
    page = "<h1>A film</h1><table><tr><th>Director:<td>{}<tr><th>Studio:<td><a>North</a></table>"
    wrapper = learn([Example(page.format(f"<a>{name}</a>"), [{"director": name}]) for name in ("Reed", "Moss")])
    assert wrapper.extract(page.format("Ash")) == [{"director": "Ash"}]
