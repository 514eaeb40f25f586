"""Access to the manual, for tests that run its examples."""

import re
from pathlib import Path

DOCS_DIRECTORY = Path(__file__).parents[1] / "docs"


def read_section(page_name, heading):
    """Return the text under the second-level `heading`, including its subsections."""
    text = (DOCS_DIRECTORY / page_name).read_text(encoding="utf-8")
    return re.search(rf"(?ms)^## {re.escape(heading)}\n(.*?)(?=^## |\Z)", text)[1]
