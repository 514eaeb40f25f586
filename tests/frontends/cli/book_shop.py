"""The pages that docs/cli.md speaks of."""

from tests.frontends.batch.pages import build_contact_page

BOOKS = {
    "books-1.html": [
        ("Low Tides", "12.50", ["A. Reed", "B. Moss"]),
        ("Dune Grass", "9.00", ["C. Fern"]),
        ("Salt Roads", "21.00", ["D. Birch"]),
    ],
    "books-2.html": [("Fog Bells", "7.25", ["E. Alder", "F. Sedge"]), ("Old Harbours", "30.00", ["G. Rowan"])],
}
BRANCHES = {
    "Crust North": "12 Elm Street, Springfield, IL 62701",
    "Crust South": "480 Oak Avenue, Springfield, IL 62703",
    "Crust East": "7 Mill Road, Springfield, IL 62702",
}


def _build_book_item(title, price, authors):
    names = " ".join(f'<span class="author">{name}</span>' for name in authors)
    link = f'<a href="/{title.split()[0].lower()}">{title}</a>'
    return f'<li class="book"><h2>{link}</h2><p class="by">{names}</p><b class="price">{price}</b></li>'


def write_pages(directory):
    directory.mkdir()
    for name, books in BOOKS.items():
        (directory / name).write_text(f"<h1>Books</h1><ul>{''.join(_build_book_item(*book) for book in books)}</ul>")
    rows = "".join(f'<div class="shop"><h3>{name}</h3><p>{address}</p></div>' for name, address in BRANCHES.items())
    (directory / "branches.html").write_text(f"<h1>Our bakeries</h1>{rows}")
    (directory / "contact.html").write_text(build_contact_page(12))
