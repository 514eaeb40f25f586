"""PDF text layers in the page model."""

import pytest

import mia
from mia.config import limits
from mia.config.errors import PageError
from mia.extraction.page import Page
from mia.frontends.io.page_loader import list_inputs
from mia.search.links.extractor import extract_feed_links, extract_links

ENCRYPTION = f"/Encrypt <</Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}>>> /ID [<00> <00>]"


def build_pdf(texts, *, is_sideways=False, trailer=""):
    """`texts` are (x, y from the top, font size, text)."""
    matrix = "0 1 -1 0 {y} {x}" if is_sideways else "1 0 0 1 {x} {inverted_y}"
    content = "\n".join(
        f"BT /F {size} Tf {matrix.format(x=x, y=y, inverted_y=800 - y)} Tm ({text}) Tj ET" for x, y, size, text in texts
    )
    font = "<</Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding>>"
    objects = [
        "<</Type /Catalog /Pages 2 0 R>>",
        "<</Type /Pages /Kids [3 0 R] /Count 1>>",
        f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 800 800] /Contents 4 0 R /Resources <</Font <</F {font}>>>>>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R {trailer}>>\n%%EOF".encode("cp1252")


def lay_out(heading, rows, column_width):
    cells = [(50 + column_width * x, 90 + 14 * y, 10, text) for y, row in enumerate(rows) for x, text in enumerate(row)]
    return [(50, 50, 18, heading), *cells]


@pytest.mark.parametrize("is_sideways", [False, True])
def test_timetable_keeps_its_columns(is_sideways):
    rows = [["Market Square", "06:10", "06:40"], ["Mill Lane", "", "06:44"], ["Harbour", "06:25", "06:55"]]
    pdf = build_pdf(lay_out("Bus 5, Monday to Friday", rows, 90), is_sideways=is_sideways)
    assert [(row["stop"], row["days"], row["times"]) for row in mia.extract(pdf, kind="timetable")] == [
        ("Market Square", "Mo-Fr", ["06:10", "06:40"]),
        ("Mill Lane", "Mo-Fr", ["06:44"]),
        ("Harbour", "Mo-Fr", ["06:25", "06:55"]),
    ]


def test_text_columns_are_read_one_after_the_other():
    rows = [["Bäckerei Nord", "Bäckerei Süd"], ["Werftweg 3", "Hafenstraße 12"], ["53111 Bonn", "54290 Trier"]]
    assert [
        (place.name, place.street, place.city) for place in mia.extract(build_pdf(lay_out("Filialen", rows, 250)))
    ] == [
        ("Bäckerei Nord", "Werftweg 3", "Bonn"),
        ("Bäckerei Süd", "Hafenstraße 12", "Trier"),
    ]


def test_programme_gives_events_and_markup_stays_text():
    rows = [["5 June 2031", "7pm", "Print <b> Fair"], ["8 June 2031", "8pm", "Kite Day"]]
    assert [
        (row["title"], row["start"]) for row in mia.extract(build_pdf(lay_out("Events", rows, 120)), kind="event")
    ] == [
        ("Print <b> Fair", "2031-06-05T19:00"),
        ("Kite Day", "2031-06-08T20:00"),
    ]


@pytest.mark.parametrize(
    ("pdf", "message"),
    [
        (build_pdf([]), "no text layer"),
        (build_pdf([(50, 50, 10, "Text")], trailer=ENCRYPTION), "encrypted"),
        (b"%PDF-1.4\ntruncated", "damaged"),
    ],
    ids=["scanned", "encrypted", "damaged"],
)
def test_unreadable_pdf_names_the_cause(pdf, message):
    with pytest.raises(PageError, match=message):
        mia.extract(pdf)


@pytest.mark.parametrize("limit", ["MAX_PDF_BYTES", "MAX_PDF_PAGES", "MAX_PDF_CHARACTERS"])
def test_pdf_over_a_limit_is_rejected(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 0)
    with pytest.raises(PageError, match="limit"):
        mia.extract(build_pdf([(50, 50, 10, "Text")]))


def test_directory_includes_pdf_files(tmp_path):
    (tmp_path / "list.pdf").write_bytes(build_pdf([(50, 50, 10, "Text")]))
    assert [document.to_page().text for document in list_inputs([str(tmp_path)])] == ["Text"]


def test_crawl_follows_pdf_lists_and_calendar_feeds():
    html = """<a href=a.pdf>Summer timetable</a><a href=Filialliste.PDF>Download</a><a href=terms.pdf>Terms</a>
    <a href=webcal://example.org/all.ics>Subscribe</a>"""
    page = Page(html, "https://example.org/")
    assert [link.url for link in extract_links(page)] == [
        "https://example.org/a.pdf",
        "https://example.org/Filialliste.PDF",
    ]
    assert [link.url for link in extract_feed_links(page)] == ["https://example.org/all.ics"]
