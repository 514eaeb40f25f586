"""The addresses in a page's text: locate blocks, parse them, align them with records, and judge each address."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from ...knowledge.compiler.cache import get_knowledge_base
from ...knowledge.towns import find_toponym, make_town_key
from ..linear_model import Weights, compute_probability
from ..page import Page
from ..page.text import Span
from .confidence import describe_candidates, extract_confidence_features, is_corroborated, is_street_line
from .country import (
    CountryChoice,
    CountrySignals,
    choose_country,
    collect_country_signals,
    extract_country_features,
    find_town_name,
    rank_page_countries,
)
from .features import TaggerContext
from .lists import align_with_records
from .locator import (
    MIN_FURTHER_LINE_SCORE,
    MIN_LINE_SCORE,
    find_announced_lines,
    find_windows,
    iter_candidate_lines,
    score_line,
)
from .models import Address
from .parser import ParsedAddress, build_marks, parse_window
from .pattern_finder import collapse_whitespace, match_generalised_pattern, match_patterns
from .reconciliation import (
    add_disjoint,
    drop_central_district,
    drop_phone_digits,
    is_complete_match,
    reconcile_with_matches,
    wrap_match,
)
from .town_context import add_missing_towns
from .trained_models import AddressModels, load_models

__all__ = [
    "Address",
    "AddressFinder",
    "find_addresses",
    "get_country_code",
    "has_address_line",
    "infer_page_country",
    "parse_address",
]

MIN_ADDRESS_PROBABILITY = 0.4
MIN_MATCH_PROBABILITY = 0.15
"""For a match of a pattern, which may come from a user's rules that the models have never seen."""
MIN_COUNTRY_PROBABILITY = 0.6
_LIKELY_LINE_SCORE = 0.5
_MAX_STRING_LENGTH = 400


class JudgedAddress(NamedTuple):
    address: Address
    confidence_features: list[str]
    list_start: int | None
    """The offset of its record region, if that has several addresses."""


def find_addresses(page: Page) -> list[Address]:
    """Every occurrence, in the order of `page.text`, to which the offsets refer."""
    return AddressFinder(page).find_addresses()


def parse_address(text: str, country: str | None = None, weak: bool = False) -> Address | None:
    """The address in a short string; its offsets refer to the string with its white space collapsed.

    By default a derived pattern must match. With `weak`, for a string that is believed to be an address, a generalised
    pattern or the tagger will do (Kushmerick and Thomas 2003, Figure 11: semi and weak self-supervision). `country`
    settles which one it is where several fit.
    """
    text, knowledge = collapse_whitespace(text), get_knowledge_base()
    signals = {country.lower(): ["hint"]} if country else {}
    matches = match_patterns(text, knowledge, list(signals), country and country.lower())
    if not weak or len(text) > _MAX_STRING_LENGTH or (matches and is_complete_match(text, matches[0])):
        return matches[0] if matches else None
    models = load_models()
    context = TaggerContext(list(signals), build_marks(text, matches, [Span(0, len(text))]))
    for parsed in parse_window(text, Span(0, len(text)), context, models.tagger, knowledge):
        overlapping = [
            match for match in matches if match.start < parsed.street_span.end and parsed.street_span.start < match.end
        ]
        parsed = reconcile_with_matches(text, parsed, overlapping)[0]
        if parsed.address.postcode or find_town_name(parsed.address.city):
            choice = choose_country(extract_country_features(parsed, text, signals, knowledge), models.country)
            return replace(parsed.address, country=_get_certain_country(choice, parsed))
    return matches[0] if matches else match_generalised_pattern(text, knowledge, country and country.lower())


def has_address_line(page: Page) -> bool:
    """Whether the locator alone takes a line of `page` for an address. It costs a third of `find_addresses`."""
    weights = load_models().locator
    return any(
        score_line(weights, features) >= _LIKELY_LINE_SCORE for _, features in iter_candidate_lines(page.text, ())
    )


def infer_page_country(page: Page) -> str | None:
    """The ISO 3166 code that the hint, the phone numbers, the host or the language of `page` suggest."""
    return next(map(str.upper, rank_page_countries(page.get_derived(collect_country_signals))), None)


def get_country_code(text: str) -> str | None:
    """The ISO 3166 code for "Deutschland", "USA" or "de"."""
    knowledge, name = get_knowledge_base(), " ".join(text.split()).lower()
    is_code = len(name) == 2 and name in knowledge.tables["country_name"].values()
    code = knowledge.get_word_value("country_name", name) or (name if is_code else None)
    if code is None and (toponym := find_toponym(make_town_key(name))):
        code = toponym.country
    return code and code.upper()


class AddressFinder:
    """`models` replaces the shipped ones, for cross-validation."""

    def __init__(self, page: Page, models: AddressModels | None = None) -> None:
        self._page, self._text, self._knowledge = page, page.text, get_knowledge_base()
        self._models = models
        self.signals = page.get_derived(collect_country_signals)
        self.countries = rank_page_countries(self.signals)
        hint = page.country and page.country.lower()
        pattern_countries = [each for each in self.countries if self.signals[each] != ["language"]] or self.countries[
            :1
        ]
        self.matches = match_patterns(self._text, self._knowledge, pattern_countries, hint)

    @cached_property
    def models(self) -> AddressModels:
        return self._models or load_models()

    @cached_property
    def announced_lines(self) -> set[str]:
        """Not searched for where a pattern explains an address, since that costs as much as the parse."""
        return set() if self._complete_matches else find_announced_lines(self._page)

    @cached_property
    def _complete_matches(self) -> list[Address]:
        return [match for match in self.matches if is_complete_match(self._text, match)]

    def find_addresses(self) -> list[Address]:
        return [judged.address for judged in select_accepted(list(self.judge_addresses()), self.models.acceptance)]

    def judge_addresses(self) -> Iterator[JudgedAddress]:
        """Each candidate with its country and confidence, and the features that gave them."""
        candidates = [drop_central_district(drop_phone_digits(self._text, each)) for each in self._parse_blocks()]
        countries = self.countries or self._vote_for_countries(candidates, self.signals)
        candidates = align_with_records(self._page, candidates, self._parse_span, countries)
        candidates = add_missing_towns(self._page, candidates, countries)
        signals = {country: list(names) for country, names in self.signals.items()}
        if len({each.address.street for each in candidates}) > 1:
            for country in self._vote_for_countries(candidates, self.signals):
                signals.setdefault(country, []).append("other addresses")
        page_features = describe_candidates(candidates)
        for parsed in candidates:
            country_features = extract_country_features(parsed, self._text, signals, self._knowledge)
            choice = choose_country(country_features, self.models.country)
            features = extract_confidence_features(
                parsed, choice, self._text, self.announced_lines, page_features, self._knowledge
            )
            confidence = compute_probability(self.models.confidence, features)
            address = replace(parsed.address, country=_get_certain_country(choice, parsed), confidence=confidence)
            yield JudgedAddress(address, features, parsed.list_start if parsed.row_count > 2 else None)

    def _parse_blocks(self) -> list[ParsedAddress]:
        """A complete match of a pattern stands. Elsewhere the tagger decides, with the matches as features."""
        if self._page.is_json:  # its structure is read as data, and its text is no prose
            return [wrap_match(self._text, match) for match in self.matches]
        complete = self._complete_matches
        complete_spans = [Span(match.start, match.end) for match in complete]
        lines = iter_candidate_lines(self._text, self.announced_lines, complete_spans)
        min_score = MIN_FURTHER_LINE_SCORE if complete else MIN_LINE_SCORE
        spans = [span for span, features in lines if score_line(self.models.locator, features) >= min_score]
        incomplete = sorted(set(self.matches).difference(complete), key=attrgetter("start"))
        spans += [Span(match.start, match.end) for match in incomplete]
        tagged = [each for window in find_windows(self._text, sorted(spans)) for each in self._parse_span(window)]
        candidates = add_disjoint([wrap_match(self._text, match) for match in complete], tagged)
        return add_disjoint(candidates, [wrap_match(self._text, match) for match in incomplete])

    def build_context(self, window: Span) -> TaggerContext:
        matches = self._find_matches(window, window)
        return TaggerContext(self.countries, build_marks(self._text, matches, list(self._iter_announced_spans(window))))

    def _parse_span(self, window: Span) -> list[ParsedAddress]:
        addresses = parse_window(self._text, window, self.build_context(window), self.models.tagger, self._knowledge)
        return [
            each
            for parsed in addresses
            for each in reconcile_with_matches(
                self._text, parsed, self._find_matches(Span(parsed.address.start, parsed.address.end), window)
            )
        ]

    def _find_matches(self, span: Span, window: Span) -> list[Address]:
        """The matches that overlap `span` and lie within `window`."""
        first = bisect_right(self.matches, span.start, key=attrgetter("end"))
        matches = self.matches[first : bisect_left(self.matches, span.end, key=attrgetter("start"))]
        return [match for match in matches if window.start <= match.start and match.end <= window.end]

    def _iter_announced_spans(self, window: Span) -> Iterator[Span]:
        start = window.start
        for line in self._text[window.start : window.end].split("\n"):
            if line in self.announced_lines:
                yield Span(start, start + len(line))
            start += len(line) + 1

    def _vote_for_countries(self, candidates: Sequence[ParsedAddress], signals: CountrySignals) -> list[str]:
        """The country that most of a sample of `candidates` are in, if there is one."""
        votes: Counter[str] = Counter()
        sample = candidates[:: len(candidates) // 12 + 1]
        for parsed in sample:
            features = extract_country_features(parsed, self._text, signals, self._knowledge)
            if country := _get_certain_country(choose_country(features, self.models.country), parsed):
                votes[country.lower()] += 1
        return [country for country, count in votes.items() if 2 * count > votes.total()]


def select_accepted(candidates: Sequence[JudgedAddress], weights: Weights) -> list[JudgedAddress]:
    """The likely addresses. The rows of a list support each other, if most are likely or are numbered street lines."""
    probabilities = [compute_probability(weights, judged.confidence_features) for judged in candidates]
    likely_margins, street_line_margins = Counter[int | None](), Counter[int | None]()
    for judged, probability in zip(candidates, probabilities, strict=True):
        if judged.list_start is not None:
            likely_margins[judged.list_start] += 1 if probability >= MIN_ADDRESS_PROBABILITY else -1
            street_line_margins[judged.list_start] += 1 if is_street_line(judged.confidence_features) else -1
    accepted = []
    for judged, probability in zip(candidates, probabilities, strict=True):
        is_supported = judged.address.pattern or likely_margins[judged.list_start] > 0
        is_listed_street = street_line_margins[judged.list_start] > 0 and is_street_line(judged.confidence_features)
        threshold = MIN_MATCH_PROBABILITY if is_supported else MIN_ADDRESS_PROBABILITY
        if is_listed_street or (probability >= threshold and is_corroborated(judged.confidence_features)):
            accepted.append(judged)
    return accepted


def _get_certain_country(choice: CountryChoice, parsed: ParsedAddress) -> str | None:
    """The likeliest country, if it is likely enough or is that of the matching pattern."""
    country = choice.country and choice.country.upper()
    return country if choice.probability >= MIN_COUNTRY_PROBABILITY or country == parsed.address.country else None
