import html
import re
from collections import Counter
from pathlib import Path

import pytest

from mia.extraction.addresses.finder import find_addresses
from mia.extraction.page import Page

MARKS = {"street": "[]", "postcode": "{}", "city": "<>", "unit": "‹›", "po_box": "«»", "region": "^^"}


def read_cases():
    country = None
    for line in Path(__file__).with_name("cases.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("= "):
            country = line[2:]
        elif line and not line.startswith("#"):
            yield country, line


CASES = list(read_cases())


@pytest.fixture(autouse=True)
def home():
    """All cases share one data folder, so the knowledge base is opened once."""


@pytest.mark.parametrize(("country", "case"), CASES)
def test_an_address_is_read_amid_other_text(country, case):
    expected = {
        field: ", ".join(re.findall(f"{re.escape(left)}(.+?){re.escape(right)}", case)) or None
        for field, (left, right) in MARKS.items()
    }
    printed = html.escape(re.sub(f"[{re.escape(''.join(MARKS.values()))}]", "", case)).replace("¶", "<br>")
    found = find_addresses(Page(f"<h1>Welcome</h1><p>Since 1987 we serve you.<p>{printed}<p>Open Daily 9-18"))
    assert [{field: getattr(address, field) for field in MARKS} for address in found] == [expected]
    assert found[0].country == country


def test_fifteen_countries_have_twenty_cases_each():
    counts = Counter(country for country, _ in CASES)
    assert sum(count >= 20 for count in counts.values()) == 15
