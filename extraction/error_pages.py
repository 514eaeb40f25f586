"""Recognises error, maintenance and login pages that a server sends with status 200."""

import re
from functools import cache

from ..knowledge.normalize import strip_accents
from ..knowledge.resources import load_lexicon
from .page import Page

_MAX_NOTICE_LENGTH = 600
_MAX_TEMPLATE_LENGTH = 2000  # longer pages often contain error messages that only a script shows
_MAX_HEADLINE_LENGTH = 120
_TITLE_SEPARATOR = re.compile(r" [-–—] |[|•·»›:!.]")


def is_error_page(page: Page, has_records: bool) -> bool:
    """A page with records, such as the address in a template's footer, must announce the error in a headline."""
    if page.is_json:
        return not has_records and _compile_pattern("words").search(page.html[:_MAX_NOTICE_LENGTH].lower()) is not None
    elements = (page.root.find("head/title"), next(page.root.iter("h1"), None))
    texts = ("".join(map(str, element.itertext())) for element in elements if element is not None)
    headlines = [strip_accents(" ".join(text.split())[:_MAX_HEADLINE_LENGTH]) for text in texts]
    parts = (part.strip() for headline in headlines for part in _TITLE_SEPARATOR.split(headline))
    if any(map(_compile_pattern("titles").fullmatch, parts)) or any(map(_compile_pattern("phrases").search, headlines)):
        return True
    if has_records or len(page.text) > _MAX_TEMPLATE_LENGTH:
        return False
    text = strip_accents(page.text)
    if not text or _compile_pattern("phrases").search(text):
        return True
    is_short = len(text) <= _MAX_NOTICE_LENGTH
    return is_short and _compile_pattern("words").search(" ".join([*headlines, text])) is not None


@cache
def _compile_pattern(list_name: str) -> re.Pattern[str]:
    entries = (strip_accents(entry.strip()) for entry in load_lexicon("error_pages")[list_name].split(","))
    return re.compile("|".join(re.escape(entry).replace("'", "['’]") for entry in entries))
