"""Classifies an address as a location, a registered office or a third party's."""

from ...knowledge.normalize import split_lexicon_words
from ..records import Role
from .keywords import classify_text, classify_word, classify_words
from .mention import Mention
from .site_profile import SiteProfile

_MIN_DIRECTORY_ROWS = 3
_OWNER_SECTION_LENGTH = 5000  # the characters at the start of a legal page in which it names its owner


def classify_role(mention: Mention, site: SiteProfile) -> Role:
    if _is_third_party(mention, site):
        return "third_party"
    categories = _classify_preceding_lines(mention, site.page.text, max_length=110, line_count=3)
    return "registered_office" if "registered_office" in categories else "location"


def _classify_preceding_lines(mention: Mention, text: str, max_length: int, line_count: int) -> set[str]:
    """The lines may start before the mention's block, because a role's keyword precedes the name."""
    start = max(mention.block.previous_end, mention.address.start - max_length)
    lines = text[start : mention.address.start].split("\n")[-line_count:]
    return set[str]().union(*map(classify_text, lines))


def _is_unrelated_company(mention: Mention, name: str, site: SiteProfile) -> bool:
    """A legal page names its owner first and in its footer. A company between them with another name is not it."""
    text, words = site.page.text, split_lexicon_words(name)
    distinctive_words = {word for word in words if len(word) > 2 and not classify_word(word)}
    return (
        "legal_form" in classify_words(words)
        and distinctive_words.isdisjoint(split_lexicon_words(f"{site.name} {site.title}"))
        and mention.block.previous_end > 0
        and text.find(name, 0, min(mention.block.previous_end, _OWNER_SECTION_LENGTH)) < 0
        and "©" not in mention.get_text_before(text, 150)
        and not site.has_site_email(mention.get_text_after(text, 200))
    )


def _is_third_party(mention: Mention, site: SiteProfile) -> bool:
    """A directory of web agencies or lawyers lists locations, so rows are third parties only on a legal page."""
    name, is_legal_page = mention.name, "legal_page" in site.title_categories
    if (mention.block.row_count >= _MIN_DIRECTORY_ROWS and not is_legal_page) or (
        name and site.is_site_name(name.text)
    ):
        return False
    if is_legal_page and name and _is_unrelated_company(mention, name.text, site):
        return True
    if name and "supplier" in classify_text(name.text) and (is_legal_page or mention.in_sentence):
        return True
    if not (is_legal_page or name or mention.in_sentence):
        return False  # a footer's "web design by" often directly precedes the site's own address
    is_first_address = mention.block.previous_end == 0
    line_count = 3 if name else 1
    if is_legal_page:
        line_count = 4 if is_first_address and name else 7
    categories = _classify_preceding_lines(mention, site.page.text, max_length=300, line_count=line_count)
    if is_legal_page and not is_first_address and "outsider" in categories:
        return True
    return not categories.isdisjoint({"third_party", "credit"})
