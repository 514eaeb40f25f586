"""Why a page gave no records."""

import re

from ..knowledge.resources import load_lexicon
from .page import Page
from .page.text import Span
from .results import EmptyReason

_MAX_CHALLENGE_TEXT_LENGTH = 1500  # an article about bot challenges is longer
_MAX_PLACEHOLDER_TEXT_LENGTH = 200
_MAX_SCRIPT_NOTICE_TEXT_LENGTH = 600
_MIN_LIST_RECORDS = 5

_PHONE_LINE = re.compile(r"[+(0]\d?(?:[ ()./-]{0,2}\d){8,13}.*|\d{3}[.-]\d{3}[.-]\d{4}.*")
_APP_ROOT = re.compile(
    r"""<(?:div|main)\s[^<>]{0,200}?\bid=["']?(?:root|app|__next|__nuxt|___gatsby|svelte|q-app|react-root)["'\s>]"""
    r"""[^<]{0,200}</|<(?:app-root|flt-glass-pane)\b|\sng-(?:app|view)\b"""
)
_TEMPLATE_EXPRESSION = re.compile(r"\{\{[^{}\n]{1,80}\}\}")


def diagnose_empty_page(page: Page) -> EmptyReason:
    """For a page without records. Only a page with little text counts as a bot challenge or a script placeholder."""
    if len(page.text) > _MAX_CHALLENGE_TEXT_LENGTH:
        return "needs scripts" if _contains_marker("store_locators", page.html) else "no address"
    if _is_bot_challenge(page):
        return "bot wall"
    return "needs scripts" if _requires_javascript(page) else "no address"


def diagnose_page_without_places(page: Page) -> EmptyReason:
    """`diagnose_empty_page`, except that a list of records with phone numbers probably has addresses too."""
    reason = diagnose_empty_page(page)
    if reason != "no address":
        return reason
    phones = [Span(*match.span()) for match in _PHONE_LINE.finditer(page.text)]
    regions = page.regions.find_regions(phones) if len(phones) >= _MIN_LIST_RECORDS else []
    has_list = any(sum(len(fields) > 2 for fields in region.fields) >= _MIN_LIST_RECORDS for region in regions)
    return "unparsed list" if has_list else reason


def _is_bot_challenge(page: Page) -> bool:
    """Protection scripts and CAPTCHAs also sit on ordinary pages, so they count only where next to nothing shows."""
    title = " ".join((page.root.findtext(".//title") or "").lower().split()).rstrip(".…!")
    is_contact_form = page.root.find(".//textarea[@name]") is not None
    return (
        title in load_lexicon("empty_pages")["wall_titles"]
        or (not is_contact_form and _contains_marker("wall_phrases", f"{title}\n{page.text.lower()}"))
        or _contains_marker("wall_markup", page.html)
        or (len(page.text) < _MAX_PLACEHOLDER_TEXT_LENGTH and _contains_marker("guard_markup", page.html))
    )


def _requires_javascript(page: Page) -> bool:
    scripts = [script for script in page.root.iter("script") if "json" not in script.get("type", "")]
    if not scripts:
        return False
    if _contains_marker("store_locators", page.html) or len(_TEMPLATE_EXPRESSION.findall(page.text)) > 2:
        return True
    if len(page.text) > _MAX_SCRIPT_NOTICE_TEXT_LENGTH:
        return False
    notices = " ".join(text for notice in page.root.iter("noscript") for text in notice.itertext())
    if _contains_marker("script_phrases", f"{page.text} {notices}".lower()):
        return True
    is_loading_screen = (
        page.text.lower().rstrip(".… ") in load_lexicon("empty_pages")["loading"]
        and page.root.find("body//img") is None
    )
    return is_loading_screen or (
        len(page.text) < _MAX_PLACEHOLDER_TEXT_LENGTH and _APP_ROOT.search(page.html) is not None
    )


def _contains_marker(list_name: str, text: str) -> bool:
    return any(marker in text for marker in load_lexicon("empty_pages")[list_name])
