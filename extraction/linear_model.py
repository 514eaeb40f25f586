"""Linear models over named binary features. They are fitted by `benchmarks/train_places.py` and ship as JSON."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import repeat
from math import exp
from pathlib import Path

type Weights = Mapping[str, float]


@cache
def load_weights(path: Path) -> Weights:
    weights: Weights = json.loads(path.read_bytes())
    return weights


def compute_score(weights: Weights, features: Iterable[str]) -> float:
    return sum(map(weights.get, features, repeat(0.0)))


def compute_probability(weights: Weights, features: Iterable[str]) -> float:
    """Logistic regression: 1 / (1 + exp(-w·f))."""
    return 1 / (1 + exp(-compute_score(weights, features)))
