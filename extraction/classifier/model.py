"""Loads and applies the page classifier. Prediction needs neither scikit-learn nor numpy."""

from functools import lru_cache
from math import exp
from pathlib import Path

import msgspec

from ...config.directories import get_data_directory
from ...config.errors import UsageError
from ...config.files import read_bytes, write_atomically
from ...config.limits import MB
from ..page import Page
from .features import DECISIVE_FEATURES, FEATURE_NAMES, extract_features

MAX_MODEL_BYTES = 1 * MB
FORMAT_VERSION = 1
BUILTIN_MODEL_PATH = Path(__file__).with_name("model.json")

_RETRAIN_HINT = "train it again with `mia classifier train`, or remove it with `mia classifier reset`"


class _VersionHeader(msgspec.Struct, frozen=True):
    version: int


class ClassifierModel(_VersionHeader, frozen=True):
    """A logistic regression over `features`. A page is positive from the probability `threshold` on."""

    features: tuple[str, ...]
    weights: tuple[float, ...]
    intercept: float
    threshold: float
    pages: int
    """The number of training pages."""

    def predict_probability(self, values: list[float]) -> float:
        """Return 1 / (1 + e^-(w·x + b)) for the feature vector x = `values`."""
        score = self.intercept + sum(weight * value for weight, value in zip(self.weights, values, strict=True))
        return 1 / (1 + exp(min(-score, 700)))

    def predict_label(self, values: list[float]) -> bool:
        is_decisive = any(value for name, value in zip(FEATURE_NAMES, values, strict=True) if name in DECISIVE_FEATURES)
        return is_decisive or self.predict_probability(values) >= self.threshold

    def save(self, path: Path) -> None:
        write_atomically(path, msgspec.json.format(msgspec.json.encode(self)) + b"\n", private=False)

    @classmethod
    def load(cls, path: Path) -> ClassifierModel:
        data = read_bytes(path, MAX_MODEL_BYTES)
        try:
            version = msgspec.json.decode(data, type=_VersionHeader).version
            if version != FORMAT_VERSION:
                raise UsageError(
                    f"the classifier {path} has version {version}, and MIA reads {FORMAT_VERSION}; {_RETRAIN_HINT}"
                )
            model = msgspec.json.decode(data, type=cls)
        except msgspec.DecodeError as error:
            raise UsageError(f"the classifier {path} is damaged ({error}); {_RETRAIN_HINT}") from error
        if model.features != FEATURE_NAMES or len(model.weights) != len(FEATURE_NAMES):
            raise UsageError(f"the classifier {path} was trained on other features; {_RETRAIN_HINT}")
        return model


def holds_address(page: Page) -> bool:
    """Return whether `page` may contain an address. The threshold favours recall."""
    return get_active_model().predict_label(extract_features(page))


def address_probability(page: Page) -> float:
    return get_active_model().predict_probability(extract_features(page))


def get_user_model_path() -> Path:
    return get_data_directory() / "classifier.json"


def get_active_model_path() -> Path:
    """Return the path of the user's model if it exists, and otherwise that of the built-in model."""
    user_path = get_user_model_path()
    return user_path if user_path.exists() else BUILTIN_MODEL_PATH


def get_active_model() -> ClassifierModel:
    """Return the model at `get_active_model_path()`. It is reloaded when the file changes."""
    path = get_active_model_path()
    return _load_model(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _load_model(path: Path, _mtime_ns: int) -> ClassifierModel:
    return ClassifierModel.load(path)
