"""Which pages may add contact details to a site's only location."""

import pytest

from mia.agents.workers.page_details import compute_page_details
from mia.extraction.page import Page


@pytest.mark.parametrize(
    ("path", "heading", "is_site_page"),
    [
        ("", "", True),
        ("de/kontakt.html", "", True),
        ("pages/opening-hours", "", True),
        ("ueber-uns/%C3%B6ffnungszeiten/", "", True),
        ("index.php?id=7", "Contact us", True),
        ("index.php?id=8", "Summer party", False),
        ("freibad/oeffnungszeiten", "Öffnungszeiten", False),
        ("company/4711", "Contact", False),
        ("blog/summer-party", "", False),
    ],
)
def test_site_page_is_recognised(path, heading, is_site_page):
    details = compute_page_details(
        Page(f"<h1>{heading}</h1><p>Tel. 0261 5550111", f"https://a.example/{path}"), (), "place"
    )
    assert (details.is_site_page, details.contacts.phone) == (is_site_page, "0261 5550111")


@pytest.mark.parametrize(("path", "expected_phone"), [("kontakt", "0261 5550111"), ("team", None)])
def test_first_of_several_phones_is_taken_only_on_contact_page(path, expected_phone):
    page = Page("<p>Tel. 0261 5550111<p>Tel. 0261 5550222<p>info@a.example", f"https://a.example/{path}")
    assert compute_page_details(page, (), "place").contacts.phone == expected_phone
