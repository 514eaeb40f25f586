"""The eight shortcomings of simple wrappers (Kushmerick and Thomas 2003, 2.2): generators of rows with each."""

from random import Random

from text_tasks import generate_name, generate_word

import mia
from mia.config.errors import UsageError
from mia.extraction.wrappers.registry import LEARNERS, is_text_learner

TEXT_LEARNERS = list(filter(is_text_learner, LEARNERS))


def render_page(rows):
    return f"<html><body><h1>Guide</h1><ul>{''.join(rows)}</ul><p>The end</p></body></html>"


def generate_missing_attributes(random, row_index, _):
    record = {"shop": generate_name(random), "country": generate_word(random), "phone": str(random.randint(1000, 9999))}
    if row_index % 3 == 1:
        del record["country"]
    country = f"<u>{record['country']}</u> " if "country" in record else ""
    return f"<li><b>{record['shop']}</b> {country}<i>{record['phone']}</i></li>", [record]


def generate_multi_valued_attributes(random, row_index, _):
    chain, cities = generate_name(random), [generate_word(random) for _ in range(row_index % 3 + 1)]
    return f"<li><b>{chain}</b> {', '.join(f'<i>{city}</i>' for city in cities)}</li>", [
        {"chain": chain, "cities": cities}
    ]


def generate_multiple_attribute_orderings(random, _, __):
    title, year = generate_name(random), random.randint(1985, 2012)
    parts = [f"<b>{title}</b>", f"<i>{year}</i>"]
    return f"<li>{' '.join(parts[:: -1 if year < 1999 else 1])}</li>", [{"title": title, "year": str(year)}]


def generate_disjunctive_delimiters(random, row_index, _):
    item, price, stock = generate_name(random), str(random.randint(10, 99)), random.randint(10, 99)
    price_markup = f"<em>{price}</em>" if row_index % 3 == 1 else f"<b>{price}</b>"
    parts = random.sample([price_markup, f"<s>{stock}</s>"], 2)
    return f"<li><i>{item}</i> {' '.join(parts)}</li>", [{"item": item, "price": price}]


def generate_nonexistent_delimiters(random, _, __):
    department, course = generate_word(random)[:4].upper(), str(random.randint(1000, 4999))
    return f"<li>{department}{course}</li>", [{"department": department, "course": course}]


def generate_typographical_errors(random, row_index, is_test_page):
    """One row of the test page lacks the colon before its code. Only that row may be extracted wrongly."""
    country, code = generate_name(random), str(random.randint(20, 999))
    if is_test_page and row_index == 4:
        return f"<li>{country} {code};</li>", [{"country": country, "code": code, "damaged": True}]
    return f"<li>{country}: {code};</li>", [{"country": country, "code": code}]


def generate_sequential_delimiters(random, _, __):
    """The name is the first bold text after the `<hr>`, at any distance."""

    def generate_filler():
        return " ".join(generate_word(random).lower() for _ in range(random.randint(5, 9)))

    def generate_bold_text(count):
        return "".join(f"{generate_filler()} <b>{generate_name(random)}</b> " for _ in range(count))

    restaurant, before, after = (
        generate_name(random),
        generate_bold_text(random.randint(0, 2)),
        generate_bold_text(random.randint(0, 2)),
    )
    row = (
        f"<li>{before}{generate_filler()} <hr> {generate_filler()} <b>{restaurant}</b> {after}{generate_filler()}</li>"
    )
    return row, [{"restaurant": restaurant}]


def generate_hierarchical_data(random, row_index, _):
    chapter, sections = (
        generate_name(random),
        [(generate_name(random), str(random.randint(1, 400))) for _ in range(row_index % 3 + 1)],
    )
    rows = "".join(f"<dd><i>{section}</i> <tt>{page_number}</tt></dd>" for section, page_number in sections)
    records = [{"chapter": chapter, "section": section, "page": page_number} for section, page_number in sections]
    return f"<li><b>{chapter}</b><dl>{rows}</dl></li>", records


SHORTCOMINGS = {
    "Missing": generate_missing_attributes,
    "Multi-valued": generate_multi_valued_attributes,
    "Orderings": generate_multiple_attribute_orderings,
    "Disjunctive": generate_disjunctive_delimiters,
    "No delimiter": generate_nonexistent_delimiters,
    "Typos": generate_typographical_errors,
    "Sequential": generate_sequential_delimiters,
    "Hierarchy": generate_hierarchical_data,
}


def generate_document(generate_row, seed, is_test_page=False):
    random = Random(seed)
    rows, records = zip(*(generate_row(random, row_index, is_test_page) for row_index in range(12)), strict=True)
    return render_page(rows), [record for row_records in records for record in row_records]


def evaluate_learner(learner, shortcoming):
    """Return `yes` if all records of a test page are correct, `-` if `learner` refuses, and otherwise `no`."""
    generate_row = SHORTCOMINGS[shortcoming]
    try:
        wrapper = mia.learn([mia.Example(*generate_document(generate_row, 1))], learner)
    except UsageError as error:
        assert "cannot express" in str(error)
        return "-"
    test_page, records = generate_document(generate_row, 2, is_test_page=True)
    actual, expected = wrapper.extract(test_page), [record for record in records if "damaged" not in record]
    is_correct = [record for record in actual if record in expected] == expected and len(actual) <= len(records)
    return "yes" if is_correct else "no"
