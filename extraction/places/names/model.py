"""The three conditional logits for names, whose weights `benchmarks/place_training/names.py` fits."""

from collections.abc import Iterable, Mapping
from functools import cache
from math import exp
from pathlib import Path
from typing import NamedTuple

from ...linear_model import Weights, compute_score, load_weights

WEIGHTS_DIRECTORY = Path(__file__).with_name("weights")


class NameWeights(NamedTuple):
    site: Weights
    """Ranks the candidates for the site's name."""
    caption: Weights
    """Ranks the candidates for an address's caption: the name or branch label that is printed with it."""
    form: Weights
    """Ranks the ways to form a place's name from its caption and the site's name."""


@cache
def load_name_weights() -> NameWeights:
    return NameWeights(*(load_weights(WEIGHTS_DIRECTORY / f"{model}.json") for model in NameWeights._fields))


def compute_probabilities(options: Iterable[Iterable[str]], weights: Weights) -> list[float]:
    """The softmax over `options`, each of which is a list of binary features."""
    odds = [exp(compute_score(weights, features)) for features in options]
    total = sum(odds)
    return [option_odds / total for option_odds in odds]


def select_features(conditions: Mapping[str, object]) -> list[str]:
    """The keys of `conditions` whose values are true."""
    return [feature for feature, condition in conditions.items() if condition]


def encode_thresholds(name: str, value: float, thresholds: Iterable[float]) -> list[str]:
    """A feature for each of `thresholds` that `value` reaches."""
    return [f"{name}>={threshold}" for threshold in thresholds if value >= threshold]
