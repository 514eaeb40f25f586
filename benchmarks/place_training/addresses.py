"""Trains the four address models, and cross-validates them by site."""

import zlib
from collections import Counter, defaultdict
from itertools import pairwise
from random import Random

import numpy as np
from score import SAME_FIELD, outside_the_labels, prf, same_address

from mia.extraction.addresses import trained_models
from mia.extraction.addresses.country import extract_country_features, rank_page_countries
from mia.extraction.addresses.features import TaggerContext, extract_feature_groups
from mia.extraction.addresses.finder import AddressFinder, select_accepted
from mia.extraction.addresses.lexer import tokenize
from mia.extraction.addresses.locator import (
    MIN_LINE_SCORE,
    expand_line_features,
    find_windows,
    iter_candidate_lines,
    score_line,
)
from mia.extraction.addresses.models import Address
from mia.extraction.addresses.parser import ParsedAddress, build_marks
from mia.extraction.addresses.pattern_finder import match_patterns
from mia.extraction.addresses.tagger import FIELDS, Tagger
from mia.extraction.dedup.keys import make_place_key
from mia.extraction.dedup.matcher import MatchLevel, match_addresses
from mia.extraction.linear_model import compute_probability
from mia.extraction.page import Page
from mia.extraction.page.text import Span
from mia.extraction.records import Place
from mia.knowledge.compiler.cache import get_knowledge_base

from .address_examples import OUTSIDE, LabelledSpan, align_labels, generate_texts
from .crf import FeatureIndex, fit_tagger
from .linear import fit_conditional_logit, fit_logistic, write_weights
from .pages import generate_pages

FOLD_COUNT = 3
GENERATED_TEXT_COUNT = 24_000
GENERATED_PAGE_COUNT = 500
CONFIDENCE_BANDS = (0.0, 0.4, 0.7, 0.9, 0.97, 1.01)

_REAL_WEIGHT = 3.0
_CORPUS_WEIGHTS = {"corpus": 1.0, "businesses": 2.0, "directories": 2.0, "generated": 0.6}
_MAX_WINDOW_LENGTH = 700
_MAX_WINDOWS_PER_PAGE = 25
_UNLABELLED = frozenset([OUTSIDE, *FIELDS])


class LabelledPage:
    def __init__(self, html, label, corpus_name):
        self.page, self.label, self.corpus_name = Page(html), label, corpus_name
        self.fold = zlib.crc32(label["site"].encode()) % FOLD_COUNT
        self.finder = AddressFinder(self.page)
        self.spans = align_labels(self.page.text, label["places"], self.finder.matches)
        self.lines = list(iter_candidate_lines(self.page.text, self.finder.announced_lines))


def train_address_models(pages, write=False, verbose=False):
    """`pages` are (html, label, corpus name). Return the cross-validated figures of each corpus."""
    real_pages = [LabelledPage(*each) for each in pages]
    generated_texts = list(generate_texts(GENERATED_TEXT_COUNT))
    country = fit_conditional_logit(list(_iter_country_choices(generated_texts)), penalty=0.3)
    generated_lines = [
        example
        for each in generated_texts[: GENERATED_TEXT_COUNT // 3]
        for example in _iter_line_examples(iter_candidate_lines(each.text, each.announced_lines), each.labels)
    ]
    locators = [_fit_locator(generated_lines, real_pages, fold) for fold in (*range(FOLD_COUNT), None)]
    index, random = FeatureIndex(), Random(0)
    generated = [_encode_generated_text(each, index, number, random) for number, each in enumerate(generated_texts)]
    real = [(page.fold, sequence) for page in real_pages for sequence in _encode_page(page, locators[-1], index)]
    sequences = [each for each in (*generated, *(sequence for _, sequence in real)) if each]
    names, group_matrix = index.build_group_matrix(sequences)
    generated_pages = [
        LabelledPage(html.encode(), label, "generated") for html, label in generate_pages(GENERATED_PAGE_COUNT, 1)
    ]
    outcomes = []
    for fold, locator in zip((*range(FOLD_COUNT), None), locators, strict=True):
        training_sequences = [*filter(None, generated), *(each for own_fold, each in real if own_fold != fold and each)]
        tagger_weights = fit_tagger(training_sequences, names, group_matrix)
        models = trained_models.AddressModels(locator, Tagger(tagger_weights), country, {}, {})
        outcomes += [
            (page, list(_judge_page(page, models))) for page in (*real_pages, *generated_pages) if page.fold == fold
        ]
    acceptance, confidence = _fit_judges(outcomes, None)
    if write:
        directory = trained_models.WEIGHTS_DIRECTORY
        lines = "".join(f"{name}\t{row}\n" for name, row in tagger_weights.items())
        (directory / "tagger.tsv").write_text(lines, encoding="utf-8")
        for name, weights in (
            ("locator", locator),
            ("country", country),
            ("acceptance", acceptance),
            ("confidence", confidence),
        ):
            write_weights(directory / f"{name}.json", weights)
    return _cross_validate(outcomes, verbose)


def _iter_line_examples(lines, labels):
    streets = [
        label.span for label in labels if label.fields <= {"street", "unit", "po_box"} and label.fields != {"unit"}
    ]
    for span, features in lines:
        if any(span.start < street.end and street.start < span.end for street in streets):
            yield features, True
        elif not any(
            span.start < label.span.end and label.span.start < span.end and OUTSIDE not in label.fields
            for label in labels
        ):
            yield features, False


def _fit_locator(generated_lines, real_pages, held_out_fold):
    """Most real pages of the corpora write addresses that patterns find, so generated lines weigh as much."""
    counts = Counter(generated_lines)
    for page in real_pages:
        if page.fold != held_out_fold:
            counts.update(_iter_line_examples(page.lines, page.spans))
    examples = [(expand_line_features(features), label, count) for (features, label), count in counts.items()]
    return fit_logistic(examples, 0.2, min_weight=0.03)


def _iter_country_choices(generated_texts):
    knowledge, random = get_knowledge_base(), Random(0)
    for generated in generated_texts[: GENERATED_TEXT_COUNT // 2]:
        text, values = generated.text, defaultdict(list)
        for label in generated.labels:
            values[min(label.fields)].append(text[slice(*label.span)])
        if len(values["street"]) != 1:
            continue
        span = Span(generated.labels[0].span.start, generated.labels[-1].span.end)
        parts = {part: values[part][0] for part in ("street", "postcode", "city", "region") if values[part]}
        matches = match_patterns(text, knowledge, rank_page_countries(generated.signals), None)
        match = next((each for each in matches if each.city == parts.get("city")), Address(start=0, end=0))
        address = Address(start=span.start, end=span.end, country=match.country, sure=match.sure, **parts)
        parsed = ParsedAddress(address, span, next(iter(values["country"]), None), tuple(values["district"]), 0.0)
        signals = defaultdict(list, {country: list(names) for country, names in generated.signals.items()})
        if random.random() < 0.3:
            signals[generated.country if random.random() < 0.92 else random.choice(generated_texts).country].append(
                "other addresses"
            )
        features = extract_country_features(parsed, text, signals, knowledge)
        right_country = generated.country if generated.country in features else None
        yield 1.0, [(names, country == right_country) for country, names in features.items()]


def _encode_window(text, window, context, labels, index, source, weight):
    tokens = tokenize(text, *window)
    if not tokens.words:
        return None
    groups = extract_feature_groups(text, tokens, context, get_knowledge_base())
    return index.encode_sequence(tokens, groups, labels, source, weight)


def _encode_generated_text(generated, index, number, random):
    """Some texts hide the patterns' matches, since real addresses stray from them more often than generated ones."""
    text, countries = generated.text, rank_page_countries(generated.signals)
    matches = match_patterns(text, get_knowledge_base(), countries, None) if random.random() < 0.75 else []
    announced = [Span(start := text.find(line), start + len(line)) for line in generated.announced_lines]
    context = TaggerContext(countries, build_marks(text, matches, announced))
    return _encode_window(text, Span(0, len(text)), context, generated.labels, index, number, 1.0)


def _encode_page(page, locator, index):
    """The windows that the locator passes and those around the labels. A long window is cut."""
    text = page.page.text
    spans = [span for span, features in page.lines if score_line(locator, features) >= MIN_LINE_SCORE - 1]
    spans += [label.span for label in page.spans if label.is_exact]
    spans += [Span(match.start, match.end) for match in page.finder.matches]
    seen_texts = set()
    for window in find_windows(text, sorted(spans))[:_MAX_WINDOWS_PER_PAGE]:
        labels = page.spans
        if window.end - window.start > _MAX_WINDOW_LENGTH:
            window = Span(window.start, window.start + _MAX_WINDOW_LENGTH)
            labels = [*labels, LabelledSpan(Span(window.end - 100, window.end), _UNLABELLED, False)]
        if (window_text := text[slice(*window)]) not in seen_texts:
            seen_texts.add(window_text)
            context = page.finder.build_context(window)
            yield _encode_window(text, window, context, labels, index, page.label["site"], _REAL_WEIGHT)


def _judge_page(page, models):
    """Each candidate with the index of its label or None, and whether all is right; None if labels do not cover it."""
    places = page.label["places"]
    for judged in AddressFinder(page.page, models).judge_addresses():
        address = judged.address
        fields = {"street": address.street, "postcode": address.postcode, "city": address.city}
        place_index = next((index for index, place in enumerate(places) if same_address(fields, place)), None)
        if place_index is not None:
            place = places[place_index]
            is_town_right = not place.get("city") or SAME_FIELD["city"](address.city, place["city"])
            country = place.get(
                "country", page.label.get("country") if page.corpus_name != "corpus" else address.country
            )
            yield judged, place_index, is_town_right and address.country in (None, country)
        elif not address.street or outside_the_labels(fields, page.page.source) or _is_repeated_street(fields, places):
            yield judged, None, None
        else:
            yield judged, None, False


def _is_repeated_street(fields, places):
    """A labelled address that is printed again with fewer parts or in another spelling joins its other occurrence."""
    streets = [{"street": place["street"]} for place in places]
    key = make_place_key(Place(street=fields["street"], city="town"))
    return any(
        same_address(fields, each)
        or match_addresses(key, make_place_key(Place(**each, city="town"))) >= MatchLevel.LIKELY
        for each in streets
    )


def _fit_judges(outcomes, held_out_fold):
    """The acceptance and confidence weights. A long list weighs as much as four addresses."""
    acceptance_examples, confidence_examples = [], []
    for page, candidates in outcomes:
        weight = min(1, 4 / max(len(candidates), 1)) * _CORPUS_WEIGHTS[page.corpus_name]
        for judged, place_index, is_right in candidates if page.fold != held_out_fold else ():
            if is_right is not None:
                acceptance_examples.append((judged.confidence_features, place_index is not None, weight))
                confidence_examples.append((judged.confidence_features, is_right, weight))
    return fit_logistic(acceptance_examples), fit_logistic(confidence_examples)


def _cross_validate(outcomes, verbose):
    counts, rated = defaultdict(Counter), []
    for fold in range(FOLD_COUNT):
        judges = _fit_judges(outcomes, fold)
        for page, candidates in outcomes:
            if page.fold == fold:
                rated += _count_page(page, candidates, judges, counts[page.corpus_name], verbose)
    for low, high in pairwise(CONFIDENCE_BANDS):
        if band := [pair for pair in rated if low <= pair[0] < high]:
            predicted, observed = np.mean(band, axis=0)
            print(f"confidence from {low:.2f}: {len(band):4} addresses, mean {predicted:.2f}, right {observed:.2f}")
    return {
        f"{name}_address_f1": round(prf(count["right"], count["right"] + count["wrong"], count["expected"])[2], 3)
        for name, count in counts.items()
    }


def _count_page(page, candidates, judges, counts, verbose):
    """Add to `counts`, and yield each distinct candidate of a real page as (confidence, is_right)."""
    accepted = {judged.address for judged in select_accepted([each[0] for each in candidates], judges[0])}
    found, wrong, is_real = set(), {}, page.corpus_name != "generated"
    for judged, place_index, is_right in {
        (each[0].address.street, each[0].address.city): each for each in candidates
    }.values():
        if judged.address not in accepted:
            continue
        confidence = compute_probability(judges[1], judged.confidence_features)
        if is_right is not None and is_real:
            yield confidence, is_right
        if place_index is not None:
            found.add(page.label["places"][place_index]["street"])
        elif is_right is False:
            wrong[judged.address.street] = judged.address
    expected = {place["street"] for place in page.label["places"]}
    counts.update(right=len(found), wrong=len(wrong), expected=len(expected))
    if verbose and is_real:
        for address in wrong.values():
            print(f"wrong  {page.label['page']} {address.street!r} {address.postcode} {address.city}")
        for street in expected - found:
            print(f"missed {page.label['page']} {street!r}")
