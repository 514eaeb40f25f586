"""The town of an address that prints none, from the text around it or from the page as a whole."""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from ...knowledge.towns import make_town_key
from ..page import Page
from .features import match_toponym
from .lexer import tokenize
from .parser import ParsedAddress

_MIN_LOCAL_RANK = 5
_MAX_ADJACENT_LENGTH = 40
_SEGMENT_BOUNDARY = re.compile(r"\n|,|[|·•:]|\s[-–—]\s")


def add_missing_towns(page: Page, addresses: Sequence[ParsedAddress], countries: Sequence[str]) -> list[ParsedAddress]:
    """Take a town that stands right beside the address, or else the one town that the page is about."""
    if all(each.address.city for each in addresses):
        return list(addresses)
    page_town = _find_page_town(page, addresses, countries)
    completed = []
    for parsed in addresses:
        if not parsed.address.city and (town := _find_adjacent_town(page.text, parsed, countries) or page_town):
            parsed = parsed._replace(address=replace(parsed.address, city=town), is_inherited=True)
        completed.append(parsed)
    return completed


def find_town_in_text(text: str, countries: Sequence[str], min_rank: int = 7) -> str | None:
    """The town that a heading or label names, as in "Our shops in Denver, Colorado".

    A name ranks by the town's size class, and higher if it is the whole text, has several words or precedes its region.
    `min_rank` applies without `countries`, where a common word is more often some town's name.
    """
    tokens = tokenize(text, 0, len(text))
    best_rank, best_name = _MIN_LOCAL_RANK - 1 if countries else min_rank - 1, None
    for first, word in enumerate(tokens.words):
        is_name = not word.is_number and (word.shape not in ("a", "aa") or text.islower())
        toponym, end = match_toponym(tokens, first) if is_name else (None, first)
        if toponym is None or toponym.country or (word.classes and end == first + 1):
            continue
        sizes = {country: size for country, size in toponym.town_sizes.items() if country in countries or not countries}
        following = match_toponym(tokens, end)[0] if end < len(tokens.words) else None
        has_region = following is not None and not sizes.keys().isdisjoint(following.region_countries)
        is_region = not sizes.keys().isdisjoint(toponym.region_countries)
        bonus = 2 * (end - first == len(tokens.words)) + 3 * has_region + (end - first > 1) - is_region
        if sizes and (rank := max(sizes.values()) + bonus) > best_rank:
            best_rank, best_name = rank, text[tokens.starts[first] : tokens.ends[end - 1]]
    return best_name


def _find_adjacent_town(text: str, parsed: ParsedAddress, countries: Sequence[str]) -> str | None:
    start, end = parsed.address.start, parsed.address.end
    preceding = _SEGMENT_BOUNDARY.split(text[max(0, start - _MAX_ADJACENT_LENGTH) : start])
    following = _SEGMENT_BOUNDARY.split(text[end : end + _MAX_ADJACENT_LENGTH])
    for segments in (reversed(preceding), following):
        segment = next(filter(None, map(str.strip, segments)), "")
        if parsed.row_count == 1 and segment and find_town_in_text(segment, countries) == segment:
            return segment
    return None


def _find_page_town(page: Page, addresses: Sequence[ParsedAddress], countries: Sequence[str]) -> str | None:
    """The town that all other addresses are in; without any, the one that the title or the main heading names."""
    towns = Counter(each.address.city for each in addresses if each.address.city and not each.is_inherited)
    if towns:
        return next(iter(towns)) if len(set(map(make_town_key, towns))) == 1 else None
    description = page.root.find("head/meta[@name='description']")
    texts = [" ".join(map(str, element.itertext())) for element in page.root.iter("title", "h1")][:3]
    texts.append("" if description is None else description.get("content", ""))
    return next(filter(None, (find_town_in_text(text[:200], countries) for text in texts)), None)
