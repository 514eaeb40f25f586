"""Co-testing ranks the unlabelled pages."""

import mia
from mia.extraction.wrappers.cotesting import suggest
from tests.extraction.wrappers.books import make_books, wrap_in_site

BOOKS = make_books(8)


def render_product(book, price='<p>Price: <b class="price">{}</b></p>'):
    return wrap_in_site(f"<h1>{book['title']}</h1><p>Author: <i>{book['author']}</i></p>{price.format(book['price'])}")


def learn_and_suggest(examples, pages, **options):
    return suggest(mia.learn(examples, **options), examples, pages)


def test_misextracted_page_ranks_first_and_its_label_resolves_similar_pages():
    sale = '<p>Now only <strong class="sale">{}</strong></p>'
    pages = [
        render_product(BOOKS[2]),
        render_product(BOOKS[3], sale),
        render_product(BOOKS[4]),
        render_product(BOOKS[5], sale),
    ]
    examples = [mia.Example(render_product(book), [book]) for book in BOOKS[:2]]
    ranked = learn_and_suggest(examples, pages)
    assert [(suggestion.index, suggestion.reasons) for suggestion in ranked if suggestion.contention] == [
        (1, ("price: not found",)),
        (3, ("price: not found",)),
    ]
    reranked = learn_and_suggest([*examples, mia.Example(pages[1], [BOOKS[3]])], pages)
    assert {suggestion.index: suggestion.contention for suggestion in reranked} == {0: 0, 2: 0, 3: 0}


def test_views_disagree_on_wrong_value_with_plausible_format():
    examples = [mia.Example(render_product(book), [book]) for book in BOOKS[:2]]
    two_prices = '<p>Price: <b class="price">$45.10</b></p><p>Today: <b class="price">{}</b></p>'
    first = learn_and_suggest(examples, [render_product(BOOKS[2]), render_product(BOOKS[3], two_prices)])[0]
    assert (first.index, first.contention > 0, first.reasons[0].startswith("price: ")) == (1, True, True)


def test_duplicate_pages_are_not_suggested():
    examples = [mia.Example(render_product(BOOKS[0]), BOOKS[:1])]
    pages = [render_product(BOOKS[0]), render_product(BOOKS[1]), render_product(BOOKS[1])]
    assert [suggestion.index for suggestion in learn_and_suggest(examples, pages)] == [1]


def test_changed_landmark_in_text_document_ranks_first():
    template = "Title: {title}\nBy: {author}\nEnd\n"
    examples = [mia.Example(template.format(**book), [{"author": book["author"]}]) for book in BOOKS[:3]]
    pages = [template.format(**BOOKS[3]), template.replace("By:", "Written by").format(**BOOKS[4])]
    ranked = learn_and_suggest(examples, pages, learner="lr", plain_text=True)
    assert [(suggestion.index, suggestion.contention > 0) for suggestion in ranked] == [(1, True), (0, False)]
