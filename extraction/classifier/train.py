"""Trains the classifier with scikit-learn and cross-validates it, with folds grouped by site."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from ...config.errors import UsageError
from .features import FEATURE_NAMES
from .model import FORMAT_VERSION, ClassifierModel

TARGET_RECALL = 0.99
FOLD_COUNT = 5
MIN_SITES = 5
_MIN_THRESHOLD_MARGIN = 0.001


@dataclass(frozen=True)
class TrainingSample:
    features: list[float]
    has_address: bool
    site: str


@dataclass(frozen=True)
class ClassifierMetrics:
    recall: float
    """The fraction of pages with an address that are classified as positive."""
    specificity: float
    """The fraction of pages without an address that are classified as negative."""


def train_model(samples: Sequence[TrainingSample]) -> ClassifierModel:
    """Fit a model to `samples`, with a threshold that reaches `TARGET_RECALL` on out-of-fold predictions."""
    _require_both_classes(samples)
    return _fit_with_threshold(samples)


def cross_validate(samples: Sequence[TrainingSample]) -> ClassifierMetrics:
    """Evaluate on held-out sites. Each fold's threshold is selected from its own training samples."""
    _require_both_classes(samples)
    is_correct_by_label: dict[bool, list[bool]] = {True: [], False: []}
    for training_samples, test_samples in _iter_folds(samples):
        model = _fit_with_threshold(training_samples)
        for sample in test_samples:
            is_correct_by_label[sample.has_address].append(model.predict_label(sample.features) == sample.has_address)
    return ClassifierMetrics(recall=fmean(is_correct_by_label[True]), specificity=fmean(is_correct_by_label[False]))


def _require_both_classes(samples: Sequence[TrainingSample]) -> None:
    for label, description in ((True, "with an address"), (False, "without an address")):
        site_count = len({sample.site for sample in samples if sample.has_address == label})
        if site_count < MIN_SITES:
            raise UsageError(
                f"training needs pages {description} from at least {MIN_SITES} sites, and has {site_count}"
            )


def _fit_with_threshold(samples: Sequence[TrainingSample]) -> ClassifierModel:
    """Set the threshold midway between the lowest score that must be positive and the next lower score."""
    scores = list(_iter_out_of_fold_scores(samples))
    positive_scores = sorted(score for score, has_address in scores if has_address)
    allowed_miss_count = int(len(positive_scores) * (1 - TARGET_RECALL) / 2)  # the other half is a safety margin
    min_positive_score = min(0.5, positive_scores[allowed_miss_count])
    next_lower_score = max((score for score, _ in scores if score < min_positive_score), default=0.0)
    model = _fit_weights(samples)
    empty_page_score = model.predict_probability([0.0] * len(FEATURE_NAMES))  # a lower threshold accepts every page
    threshold = max((min_positive_score + next_lower_score) / 2, empty_page_score + _MIN_THRESHOLD_MARGIN)
    return replace(model, threshold=round(threshold, 4))


def _iter_out_of_fold_scores(samples: Sequence[TrainingSample]) -> Iterator[tuple[float, bool]]:
    """Yield each sample's score and label. A sample with a decisive feature scores 1."""
    for training_samples, test_samples in _iter_folds(samples):
        model = _fit_weights(training_samples)
        for sample in test_samples:
            score = 1.0 if model.predict_label(sample.features) else model.predict_probability(sample.features)
            yield score, sample.has_address


def _fit_weights(samples: Sequence[TrainingSample]) -> ClassifierModel:
    """Return a model with non-negative weights and the threshold 1, so that only decisive features are positive."""
    rows = [sample.features for sample in samples] + [[0.0] * len(FEATURE_NAMES), [1.0] * len(FEATURE_NAMES)]
    labels = [sample.has_address for sample in samples] + [False, True]  # so that a small fold has both classes
    regression = LogisticRegression(max_iter=1000).fit(rows, labels)
    weights = tuple(round(max(0.0, float(weight)), 4) for weight in regression.coef_[0])
    intercept = round(float(regression.intercept_[0]), 4)
    return ClassifierModel(FORMAT_VERSION, FEATURE_NAMES, weights, intercept, threshold=1.0, pages=len(samples))


def _iter_folds(samples: Sequence[TrainingSample]) -> Iterator[tuple[list[TrainingSample], list[TrainingSample]]]:
    sites = [sample.site for sample in samples]
    for training_indexes, test_indexes in GroupKFold(min(FOLD_COUNT, len(set(sites)))).split(sites, groups=sites):
        yield [samples[index] for index in training_indexes], [samples[index] for index in test_indexes]
