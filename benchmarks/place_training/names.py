"""Fits the three models for names, and cross-validates them by site.

Each model's training examples are built with the out-of-fold predictions of the models before it. The labels give only
the final name, so every option that leads to it counts as right.
"""

import re
import zlib
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import compress
from operator import is_
from pathlib import Path
from typing import NamedTuple

from score import fold, nearly, same_address

from mia.extraction.page import Page
from mia.extraction.places.annotation import annotate_mentions
from mia.extraction.places.clusters import cluster_mentions
from mia.extraction.places.extractor import PlaceExtractor
from mia.extraction.places.keywords import classify_word
from mia.extraction.places.links import get_domain_label
from mia.extraction.places.names.candidates import extract_no_caption_features
from mia.extraction.places.names.forms import NameForm, format_name
from mia.extraction.places.names.model import WEIGHTS_DIRECTORY, NameWeights, compute_probabilities
from mia.extraction.places.names.ranker import detach_store_numbers, find_row_candidates, group_list_rows
from mia.extraction.places.names.site_name import NO_SITE_NAME_FEATURES, find_site_name_candidates
from mia.extraction.places.site_profile import SiteProfile
from mia.knowledge.normalize import split_lexicon_words

from .linear import fit_conditional_logit, write_weights
from .pages import generate_pages

FOLD_COUNT = 5
GENERATED_PAGE_COUNT = 1600
BOOSTING_ROUND_COUNT, BOOSTING_FACTOR = 3, 2.5
PENALTIES = {"site": 0.8, "caption": 0.6, "form": 0.6}
CORPUS_WEIGHTS = {"corpus": 2, "businesses": 4, "directories": 3, "examples": 2, "generated": 0.3}

_EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "tests" / "extraction" / "places"
_EXACT_CORPORA = ("examples", "generated")
"""Their labels are exact, and a missing name means that there is none. Elsewhere it may be the site's."""
_MIN_WEIGHT = 0.03
_HOST_LABEL_WEIGHT, _UNNAMED_PLACE_WEIGHT = 0.25, 0.5
_MIN_EXAMPLE_PROBABILITY = 0.6
_BRANCH_SEPARATOR = " – "


class Sample:
    """A labelled page with its mentions, which have no name yet."""

    def __init__(self, html, label, corpus):
        self.page, self.label, self.corpus = Page(html, label.get("url")), label, corpus
        self.fold = FOLD_COUNT if corpus == "examples" else zlib.crc32(label["site"].encode()) % FOLD_COUNT
        self.is_exact = corpus in _EXACT_CORPORA
        self.site = SiteProfile(self.page)
        extractor = PlaceExtractor(self.page)
        self.mentions, self.layout = extractor.build_mentions(), extractor.layout
        detach_store_numbers(self.mentions, self.page.text)
        self.weight = CORPUS_WEIGHTS[corpus]

    def find_labels(self, mention):
        fields = {field: getattr(mention.address, field) for field in ("street", "postcode", "city")}
        return [place for place in self.label["places"] if same_address(fields, place)]

    def get_place_weight(self, place):
        """The rows of one list are not independent, so a page's total weight grows only with their square root."""
        weight = self.weight / len(self.label["places"]) ** 0.5
        return weight if self.is_exact or get_names(place) else weight * _UNNAMED_PLACE_WEIGHT


class Choice(NamedTuple):
    sample: Sample
    weight: float
    options: list
    """(features, is_right) pairs."""
    names: tuple = ()
    """The name that each option gives."""
    place: dict | None = None


def train_name_models(pages, write, verbose):
    """`pages` are (html, label, corpus name). Return the cross-validated share of right names in each corpus."""
    generated = [(*page, "generated") for page in generate_pages(GENERATED_PAGE_COUNT)]
    return fit_name_models([Sample(*page) for page in [*pages, *load_examples(), *generated]], write, verbose)


def fit_name_models(samples, write, verbose):
    """The last of `fold_weights` is trained on all samples, and each other on all but one fold."""
    fold_weights = [NameWeights({}, {}, {})] * (FOLD_COUNT + 1)
    builders = {"site": build_site_choices, "caption": build_caption_choices, "form": build_form_choices}
    for model, build_choices in builders.items():
        choices = []
        for sample in samples:
            sample.site = SiteProfile(sample.page, fold_weights[sample.fold])
            choices += build_choices(sample)
        weighted_choices, final_weights = fit_with_boosted_examples(model, choices)
        fitted = [
            fit_model(model, [choice for choice in weighted_choices if choice.sample.fold != fold_index])
            for fold_index in range(FOLD_COUNT)
        ]
        pairs = zip(fold_weights, [*fitted, final_weights], strict=True)
        fold_weights = [weights._replace(**{model: model_weights}) for weights, model_weights in pairs]
        if write:
            write_weights(WEIGHTS_DIRECTORY / f"{model}.json", final_weights)
    return evaluate_names(choices, fold_weights, verbose)


def fit_with_boosted_examples(model, choices):
    """The examples specify behaviour, so the weight of each that the model gets wrong is raised before a refit."""
    choices = [choice for choice in choices if len({is_right for _, is_right in choice.options}) > 1]
    weights = fit_model(model, choices)
    for _ in range(BOOSTING_ROUND_COUNT):
        boosted = [
            choice._replace(weight=BOOSTING_FACTOR * choice.weight) if is_failed_example(choice, weights) else choice
            for choice in choices
        ]
        if all(map(is_, boosted, choices, strict=True)):
            break
        choices, weights = boosted, fit_model(model, boosted)
    return choices, weights


def is_failed_example(choice, weights):
    if choice.sample.corpus != "examples":
        return False
    probabilities = compute_probabilities([features for features, _ in choice.options], weights)
    return sum(compress(probabilities, [is_right for _, is_right in choice.options])) < _MIN_EXAMPLE_PROBABILITY


def fit_model(model, choices):
    return fit_conditional_logit([(choice.weight, choice.options) for choice in choices], PENALTIES[model], _MIN_WEIGHT)


def evaluate_names(form_choices, fold_weights, verbose):
    counts = defaultdict(Counter)
    for sample, _, options, names, place in form_choices:
        if expected_names := get_names(place):
            weights = fold_weights[sample.fold].form
            probabilities = compute_probabilities([features for features, _ in options], weights)
            name = names[probabilities.index(max(probabilities))]
            is_right = is_accepted_name(name, place, sample)
            counts[sample.corpus].update(right=is_right, total=1)
            if verbose and not is_right and sample.corpus != "generated":
                print(f"name {sample.corpus} {sample.label['page']}: {name!r}, expected {expected_names} in {names}")
    return {
        f"{corpus}_name_right": round(count["right"] / count["total"], 3)
        for corpus, count in counts.items()
        if corpus != "examples"
    }


def load_examples():
    """The invented pages of the tests, as (html, label, corpus name)."""
    for path in sorted(_EXAMPLES_DIRECTORY.glob("*.txt")):
        for case in path.read_text(encoding="utf-8").split("\n=== ")[1:]:
            page, *rows = case.rstrip("\n").split("\n> ")
            url, _, html = page.partition("\n")
            places = [dict(zip(("name", "street", "postcode", "city"), row.split(" | "), strict=False)) for row in rows]
            yield html, {"page": url, "site": url.split("/")[2], "url": url, "places": places}, "examples"


# Comparing names


def get_names(place):
    return [name for name in (place.get("name"), *place.get("other_names", []), *place.get("name_any", [])) if name]


def is_accepted_name(name, place, sample):
    """The test of the benchmark for the sample's corpus."""
    if sample.corpus == "corpus" or sample.is_exact:
        return nearly(name, place.get("name"), 0.5)
    return any(nearly(name, expected, 0.5) or has_same_words(name, expected) for expected in get_names(place))


def has_same_words(one, other):
    """Whether all words of one name are in the other, and make up a third of its words."""
    word_sets = ({fold(word) for word in re.findall(r"\w+", name or "")} for name in (one, other))
    shorter, longer = sorted(word_sets, key=len)
    return bool(shorter) and shorter <= longer and 3 * len(shorter) >= len(longer)


def compute_similarity(text, names):
    """2 if `text` is one of `names`, 1 if it is close to one, and otherwise 0."""
    if any(nearly(text, name, 1) for name in names):
        return 2
    return int(any(nearly(text, name, 0.5) for name in names))


def select_most_similar(texts, names):
    similarities = [compute_similarity(text, names) for text in texts]
    return [0 < similarity == max(similarities) for similarity in similarities]


# Training examples


def build_site_choices(sample):
    candidates = find_site_name_candidates(sample.site)
    texts = [candidate.text for candidate in candidates]
    options = [candidate.features for candidate in candidates]
    firm, weight = get_labelled_firm(sample, texts), sample.weight
    if not firm and sample.corpus == "corpus":  # distant supervision by the host, which then must not be a feature
        firm, weight = get_domain_label(sample.label["site"]), weight * _HOST_LABEL_WEIGHT
        options = [[feature for feature in features if "host" not in feature] for features in options]
    if not firm:
        return
    if sample.is_exact:
        is_right = select_most_similar(texts, [firm])
    else:
        is_right = [nearly(text, firm, 0.4) or has_same_words(text, firm) for text in texts]
    if any(is_right) or sample.is_exact:
        yield Choice(sample, weight, [*zip(options, is_right, strict=True), (NO_SITE_NAME_FEATURES, not any(is_right))])


def get_labelled_firm(sample, candidate_texts):
    """The site's name according to the label, or None if the label does not determine it."""
    names = [place["name"] for place in sample.label["places"] if place.get("name")]
    if sample.corpus == "businesses" and names:
        return names[0]
    if sample.corpus == "examples":
        firms = [name.partition(_BRANCH_SEPARATOR)[0] for name in names]
        return next((firm for firm in firms if firm in candidate_texts), None)
    if sample.corpus == "corpus" and len(names) == 1:
        return names[0] if compute_similarity(names[0], candidate_texts) == 2 else None
    return sample.label.get("firm")


def build_caption_choices(sample):
    choices_by_place = defaultdict(list)
    for rows in group_list_rows(sample.mentions):
        for mention, candidates in zip(rows, find_row_candidates(rows, sample.site, sample.layout), strict=True):
            if places := sample.find_labels(mention):
                is_right, allows_none = label_captions(candidates, places, sample)
                options = [(candidate.features, right) for candidate, right in zip(candidates, is_right, strict=True)]
                if any(is_right) or allows_none:
                    no_caption = extract_no_caption_features(mention, sample.site), allows_none
                    choices_by_place[id(places[0])].append([*options, no_caption])
    for place in sample.label["places"]:
        choices = choices_by_place[id(place)]
        yield from (Choice(sample, sample.get_place_weight(place) / len(choices), options) for options in choices)


def label_captions(candidates, places, sample):
    """Whether each of `candidates` is right, and whether no caption is."""
    texts, site = [candidate.text for candidate in candidates], sample.site
    if sample.corpus == "generated":
        is_right = select_most_similar(texts, [place["caption"] or place["name"] for place in places])
        return is_right, not any(is_right)
    names = [name for place in places for name in get_names(place)]
    is_right = select_most_similar(texts, names)
    if not any(is_right) and names:
        branch_names = [format_name(NameForm.BRANCH, text, site.name) for text in texts]
        is_right = [nearly(name, names[0], 0.9) for name in branch_names]
    if any(is_right):
        return is_right, False
    if names and not any(map(site.is_site_name, names)):
        return is_right, len(sample.mentions) == 1
    towns = [text for place in places for text in texts if nearly(text, place.get("city"), 0.9)]
    return [text in towns or site.is_site_name(text) for text in texts], not (towns and len(sample.mentions) > 1)


def build_form_choices(sample):
    mentions = [replace(mention, block=replace(mention.block)) for mention in sample.mentions]
    annotate_mentions(mentions, sample.site, sample.layout)
    used_ids = set()
    for cluster in cluster_mentions(mentions, sample.site):
        places = [place for mention in cluster.mentions for place in sample.find_labels(mention)]
        places = [place for place in places if id(place) not in used_ids]
        if not places:
            continue
        place = max(places, key=lambda each: compute_similarity(cluster.caption, get_names(each)))
        used_ids.add(id(place))
        options = cluster.classifier.build_options(cluster.mentions, cluster.captioned_mention)
        names = [format_name(form, cluster.caption, sample.site.name) for form in options]
        is_right = label_forms(list(options), names, place, sample)
        yield Choice(
            sample, sample.get_place_weight(place), list(zip(options.values(), is_right, strict=True)), names, place
        )


def label_forms(forms, names, place, sample):
    if not get_names(place):
        if sample.is_exact:
            return [name is None for name in names]
        return [form in (NameForm.SITE, NameForm.NONE) for form in forms]
    if place.get("name_any"):
        return [fold(place["name_any"][0]) in fold(name) for name in names]
    is_right = select_most_similar(names, get_names(place))
    if not sample.is_exact and NameForm.BRANCH in forms:  # the corpora leave the firm out of a branch's name
        if is_right[forms.index(NameForm.CAPTION)] and is_branch_label(place, sample):
            return [form is NameForm.BRANCH for form in forms]
        if sample.corpus == "businesses" and is_right[forms.index(NameForm.SITE)] and len(sample.label["places"]) > 1:
            is_right[forms.index(NameForm.BRANCH)] = True
    return is_right


def is_branch_label(place, sample):
    """Whether the label's name is like "Denver Office", or is in a list of one firm's branches without the firm."""
    words = [
        word for word in split_lexicon_words(place["name"]) if word not in split_lexicon_words(place.get("city") or "")
    ]
    if sample.label.get("firm") and fold(sample.label["firm"]) not in fold(place["name"]):
        other_names = [other.get("name") or "" for other in sample.label["places"]]
        if not any(fold(sample.label["firm"]) in fold(name) for name in other_names):
            return "resellers" not in sample.site.title_categories
    return all(classify_word(word) & {"branch", "qualifier"} for word in words)
