"""The country of a page and of each address on it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from math import exp
from typing import NamedTuple

from ...knowledge.compiler.patterns import KnowledgeBase
from ...knowledge.resources import load_lexicon
from ...knowledge.towns import Toponym, find_toponym, make_town_key
from ..linear_model import Weights, compute_score
from ..page import Page
from .evidence import matches_postcode_format
from .lexer import tokenize
from .parser import ParsedAddress
from .vocabulary import find_word_senses

type CountrySignals = Mapping[str, Sequence[str]]
"""For each country that something on a page points to, the names of those signals. Codes are in lower case."""

_CALLING_CODE = re.compile(r"\+[ (]*([1-9]\d{0,2})[\d ()./-]{7}")
_NATIONAL_NUMBER = re.compile(r"(?<![\d+])(?<!\d )\(?\d[\d ()./-]{7,14}\d")
_MAX_PHONE_COUNTRIES = 4
_EMAIL_DOMAIN = re.compile(r"@[\w.-]+\.([a-z]{2})\b")
_GENERIC_DOMAINS = frozenset({"ai", "cc", "co", "eu", "fm", "io", "me", "tv", "ws"})
_SHARED_CALLING_CODES = {"1": ("us", "ca"), "7": ("ru", "kz")}
_MAX_LANGUAGE_COUNTRIES = 4
_MAX_PAGE_COUNTRIES = 4
_PHONE_DISTANCE = 160
_SIGNAL_ORDER = ("hint", "main calling code", "host", "language region", "e-mail", "calling code", "language")


class CountryChoice(NamedTuple):
    country: str | None
    probability: float


def collect_country_signals(page: Page) -> CountrySignals:
    """From the caller's hint, the host, phone numbers, e-mail addresses and the declared language."""
    signals: dict[str, list[str]] = defaultdict(list)
    if page.country:
        signals[page.country.lower()].append("hint")
    if country := _get_domain_country((page.host or "").partition(":")[0].rpartition(".")[2]):
        signals[country].append("host")
    code_counts = Counter(map(get_calling_code_countries, _CALLING_CODE.findall(page.text)))
    for countries, count in code_counts.most_common(3):
        for country in countries:
            signals[country].append("main calling code" if 2 * count > code_counts.total() else "calling code")
    for domain, _ in Counter(_EMAIL_DOMAIN.findall(page.text)).most_common(1):
        if country := _get_domain_country(domain):
            signals[country].append("e-mail")
    add_language_signals(page.root.get("lang", ""), signals)
    return signals


def add_language_signals(language_tag: str, signals: dict[str, list[str]]) -> None:
    """English and "en-US" say little, since they are the default of most site builders."""
    language, _, region = language_tag.lower().replace("_", "-").partition("-")
    if region != "us" and region in _get_country_languages():
        signals[region].append("language region")
    if language and language != "en":
        countries = _get_language_countries().get({"nb": "no"}.get(language, language), [])
        for country in sorted(countries, key=language.__ne__):  # Germany before Austria for "de"
            signals[country].append("language" if len(countries) <= _MAX_LANGUAGE_COUNTRIES else "world language")


def rank_page_countries(signals: CountrySignals) -> list[str]:
    """The countries of the strongest kind of signal that the page has, then those of the next."""
    ranked = [country for name in _SIGNAL_ORDER for country, names in signals.items() if name in names]
    return list(dict.fromkeys(ranked))[:_MAX_PAGE_COUNTRIES]


def get_calling_code_countries(digits: str) -> tuple[str, ...]:
    """The countries of the calling code with which `digits` start."""
    import phonenumbers  # only pages with an international number pay for the import

    for length in (1, 2, 3):
        if countries := phonenumbers.COUNTRY_CODE_TO_REGION_CODE.get(int(digits[:length])):
            return _SHARED_CALLING_CODES.get(digits[:length], (countries[0].lower(),))
    return ()


def extract_country_features(
    parsed: ParsedAddress, text: str, signals: CountrySignals, knowledge: KnowledgeBase
) -> dict[str | None, list[str]]:
    """The features of each country that `parsed` may be in. None stands for any other."""
    address, town = parsed.address, find_town_name(parsed.address.city)
    features: dict[str, list[str]] = defaultdict(list, {country: list(names) for country, names in signals.items()})
    for country, name in chain(
        _iter_name_evidence(parsed, town), _iter_marker_evidence(parsed), _iter_other_evidence(parsed, text)
    ):
        features[country].append(name)
    languages = _get_street_languages(address.street or "")
    for country in [country for country, names in features.items() if names == ["world language"]]:
        del features[country]  # the language alone leaves too many countries, which "other country" stands for
    for country, names in features.items():
        names += _describe_fit(country, address.postcode, languages, knowledge)
        if town and country not in town.town_sizes:
            names.append("town elsewhere")
    _add_phone_evidence(features, text[address.end : address.end + _PHONE_DISTANCE])
    return {None: ["other country"], **features}  # type: ignore[dict-item]


def choose_country(features: Mapping[str | None, Sequence[str]], weights: Weights) -> CountryChoice:
    """Conditional logit: P(c) = exp(w·f(c)) / Σ exp(w·f(c'))."""
    odds = {country: exp(compute_score(weights, names)) for country, names in features.items()}
    best = max(odds, key=odds.__getitem__)
    return CountryChoice(best, odds[best] / sum(odds.values()))


def find_town_name(city: str | None) -> Toponym | None:
    """What `city` denotes, if need be without a postal district or a suburb: "Aarhus C", "Berlin-Mitte"."""
    words = make_town_key(city).split() if city else []
    return next(filter(None, (find_toponym(" ".join(words[:count])) for count in range(len(words), 0, -1))), None)


def _iter_name_evidence(parsed: ParsedAddress, town: Toponym | None) -> Iterator[tuple[str, str]]:
    """The countries that the address's place names point to, each with a feature name."""
    if (printed := _find_name(parsed.printed_country)) and printed.country:
        yield printed.country, "printed"
    if town:
        for rank, (country, size) in enumerate(town.town_sizes.items()):
            yield from (
                (country, f"town of size {max(size, 4)}"),
                (country, "smaller town" if rank else "largest town"),
            )
        yield from ((country, "town is region") for country in town.region_countries)
    if region := _find_name(parsed.address.region):
        yield from ((country, "region") for country in region.region_countries)
        if len(parsed.address.region or "") > 3:
            yield from (
                (country, "region is town") for country in region.town_sizes if country not in region.region_countries
            )
    districts = filter(None, map(_find_name, parsed.districts))
    yield from (
        (country, "district is town") for country in {country for each in districts for country in each.town_sizes}
    )


def _iter_marker_evidence(parsed: ParsedAddress) -> Iterator[tuple[str, str]]:
    """Countries are listed with the markers that only they use, such as "Col." for a Mexican district."""
    markers = load_lexicon("country_markers")
    first_words = {make_town_key(district).partition(" ")[0] for district in parsed.districts}
    yield from ((country, "marker") for country, words in markers.items() if not first_words.isdisjoint(words.split()))


def _iter_other_evidence(parsed: ParsedAddress, text: str) -> Iterator[tuple[str, str]]:
    address = parsed.address
    if address.country:
        yield address.country.lower(), "sure pattern" if address.sure else "pattern"
    if phone := _CALLING_CODE.search(text, address.end, address.end + _PHONE_DISTANCE):
        yield from ((country, "own calling code") for country in get_calling_code_countries(phone[1]))


def _add_phone_evidence(features: Mapping[str, list[str]], following_text: str) -> None:
    """Where the town and postcode fit several countries, a phone number in national format may fit only one."""
    rivals = [
        country for country, names in features.items() if {"postcode does not fit", "town elsewhere"}.isdisjoint(names)
    ][:_MAX_PHONE_COUNTRIES]
    if len(rivals) > 1 and (phone := _NATIONAL_NUMBER.search(following_text)):
        for country in rivals:
            features[country].append("phone fits" if _is_valid_phone(phone[0], country) else "phone does not fit")


def _is_valid_phone(number: str, country: str) -> bool:
    import phonenumbers

    try:
        return phonenumbers.is_valid_number_for_region(phonenumbers.parse(number, country.upper()), country.upper())
    except phonenumbers.NumberParseException:
        return False


def _describe_fit(
    country: str, postcode: str | None, street_languages: set[str], knowledge: KnowledgeBase
) -> Iterator[str]:
    if postcode and not matches_postcode_format(postcode, country, knowledge):
        yield "postcode does not fit"
    elif postcode:
        yield "digits fit" if postcode.isdigit() else "postcode fits"
    languages = _get_country_languages().get(country, [])
    if street_languages.intersection(languages[:1]):
        yield "street in main language"
    elif street_languages:
        yield "street in other language" if street_languages.intersection(languages) else "street in foreign language"


def _get_street_languages(street: str) -> set[str]:
    return {
        {"nb": "no"}.get(sense.language, sense.language)
        for word in tokenize(street, 0, len(street)).words
        if not word.is_number
        for sense in find_word_senses(word.key)
        if sense.word_class.startswith("street")
    }


def _find_name(name: str | None) -> Toponym | None:
    return find_toponym(make_town_key(name)) if name else None


def _get_domain_country(domain: str) -> str | None:
    country = {"uk": "gb"}.get(domain, domain)
    return country if country in _get_country_languages() and domain not in _GENERIC_DOMAINS else None


@cache
def _get_country_languages() -> dict[str, list[str]]:
    return {country: languages.split() for country, languages in load_lexicon("country_languages").items()}


@cache
def _get_language_countries() -> dict[str, list[str]]:
    """For each language, the countries in which it is the main one."""
    countries = defaultdict(list)
    for country, languages in _get_country_languages().items():
        if languages:
            countries[languages[0]].append(country)
    return countries
