import pytest

from mia.extraction.error_pages import is_error_page
from mia.extraction.page import Page

LONG_TEXT = "<p>" + "Unsere Filialen backen täglich frisch. " * 60


@pytest.mark.parametrize(
    ("html", "has_records", "expected"),
    [
        ("", False, True),
        ("<p>Fehler beim Aufbau einer Datenbankverbindung", False, True),
        ("<p>We’ll be right back.", False, True),
        ("<p>Сайт временно недоступен", False, True),
        ('{"error": "upstream timeout"}', False, True),
        (f"<title>404 | Bäckerei Korn</title>{LONG_TEXT}", True, True),
        (f"<h1>Page <b>not</b> found</h1>{LONG_TEXT}", True, True),
        ("<h1>Filialen</h1><p>Diese Filiale ist geschlossen.", False, False),
        ("<title>Wartung und Reparatur</title><p>Werftweg 3, 56068 Koblenz", True, False),
        (f"{LONG_TEXT}<p hidden>Something went wrong", False, False),
        ('{"stores": []}', False, False),
    ],
)
def test_error_page_is_recognised(html, has_records, expected):
    assert is_error_page(Page(html), has_records) is expected
