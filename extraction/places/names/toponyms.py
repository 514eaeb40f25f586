"""Features that relate a caption to its address and to the names of towns, regions and countries."""

from itertools import filterfalse

from ....knowledge.normalize import make_match_key, split_lexicon_words
from ....knowledge.towns import find_toponym, make_town_key
from ...addresses.finder import Address
from ..keywords import classify_word, split_at_keywords
from .model import select_features

_BRANCH_CATEGORIES = frozenset({"branch", "outlet", "qualifier", "joiner", "ourselves"})


def extract_toponym_features(caption: str, address: Address) -> list[str]:
    key, town_key = make_match_key(caption), make_match_key(address.city)
    words, street_words = split_at_keywords(caption), split_lexicon_words(address.street or "")
    specific_words = [word for word in words if _BRANCH_CATEGORIES.isdisjoint(classify_word(word))]
    specific_words = list(filterfalse(str.isdigit, specific_words))
    address_words = {*street_words, *split_lexicon_words(f"{address.city or ''} {address.region or ''}")}
    is_qualified = len(specific_words) < len(words)
    is_town = bool(town_key) and (key in town_key or (key.startswith(town_key) and len(key) <= len(town_key) + 3))
    toponym = None if is_town or len(specific_words) > 3 else find_toponym(make_town_key(" ".join(specific_words)))
    country = (address.country or "").lower()
    conditions = {
        "is town": is_town or key == make_match_key(address.region),
        "contains town": town_key and not is_town and town_key in key,
        "only branch words": not specific_words,
        f"words of address, qualified={is_qualified}": specific_words and address_words.issuperset(specific_words),
        f"other town, qualified={is_qualified}": toponym and country in toponym.town_sizes,
        "is region": toponym and country in toponym.region_countries,
        "is country": toponym and toponym.country,
        "is street": len(words) > 1 and words == tuple(filterfalse(str.isdigit, street_words)),
        "ends in house number": words and words[-1].isdigit() and words[-1:] == street_words[-1:],
    }
    return select_features(conditions)
