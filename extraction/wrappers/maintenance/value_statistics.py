"""Statistics of a slot's values: Kushmerick's (1999) numeric features, and Lerman and Minton's (2000) patterns."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from math import log, prod
from statistics import fmean

from rapidfuzz import fuzz, process

from ...page.tokens import get_text_shape

_MAX_SAMPLED_CHARACTERS = 240
_MAX_PATTERN_TOKENS = 3
_AFFIX_LENGTH = 6
_WORD = re.compile(r"\w+")
_ITEM_NUMBER = re.compile(r"(?:[^\W\d]{2,8} ?)?\d\d?[.):]? ?[A-ZÀ-Þ]")
_DIGIT, _PUNCTUATION = re.compile(r"\d"), re.compile(r"[^\w\s]")
_DEVIATIONS = ((0.6, 0.18), (0.6, 0.18), (0.15, 0.05), (0.15, 0.07), (0.1, 0.05))
"""The prior and the minimum standard deviation of each numeric feature."""
_PRIOR_SAMPLE_SIZE = 2


@lru_cache(maxsize=8192)
def get_value_shape(value: str) -> str:
    """Return the token shapes of `value`, or of its two ends if it is long."""
    if len(value) > _MAX_SAMPLED_CHARACTERS:
        value = value[: _MAX_SAMPLED_CHARACTERS // 2] + value[-_MAX_SAMPLED_CHARACTERS // 2 :]
    return get_text_shape(value)


def _get_coarse_shape(value: str) -> str:
    """Return the shape of `value` without the distinctions of number length and letter case."""
    return get_value_shape(value).replace("4", "9").replace("U", "a").replace("A", "a")


@lru_cache(maxsize=8192)
def _compute_numeric_features(value: str) -> tuple[float, ...]:
    """Return the log length, the log word count, and the densities of digits, capitals and punctuation."""
    sample = value[:_MAX_SAMPLED_CHARACTERS]
    counts = len(_DIGIT.findall(sample)), sum(map(str.isupper, sample)), len(_PUNCTUATION.findall(sample))
    return log(len(value) + 2), log(value.count(" ") + 2), *(count / (len(sample) or 1) for count in counts)


@lru_cache(maxsize=8192)
def _get_words(value: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(value[:2000].lower()))


class ValueStatistics:
    """A model of one slot's values. Its tolerance decreases with the number of `values`."""

    def __init__(self, values: Sequence[str]) -> None:
        self.distinct_values = list(dict.fromkeys(values))
        self._shapes = list(set(map(get_value_shape, self.distinct_values)))
        feature_columns = zip(*map(_compute_numeric_features, self.distinct_values), strict=True)
        self._distributions = [
            _estimate_distribution(column, *deviations)
            for column, deviations in zip(feature_columns, _DEVIATIONS, strict=False)
        ]
        coarse_shapes = list(map(_get_coarse_shape, self.distinct_values))
        self._start_pattern = _find_frequent_prefix(coarse_shapes)
        self._reversed_end_pattern = _find_frequent_prefix([shape[::-1] for shape in coarse_shapes])

    def compute_format_similarity(self, value: str) -> float:
        """Score the format of `value` from 0 to 1. A new value of the same format scores as high as a known one."""
        nearest = process.extractOne(get_value_shape(value), self._shapes, scorer=fuzz.ratio, processor=None)
        if nearest is None:
            return 0.0
        return 0.45 * self._compute_density(value) + 0.35 * nearest[1] / 100 + 0.2 * self._score_patterns(value)

    def _compute_density(self, value: str) -> float:
        """Return the product of the numeric features' Student's t densities, each scaled to 1 at its mean."""
        z_scores = (
            (feature - mean) / deviation
            for feature, (mean, deviation) in zip(_compute_numeric_features(value), self._distributions, strict=False)
        )
        return float(prod(1 + z_score * z_score / 6 for z_score in z_scores) ** -0.6)

    def _score_patterns(self, value: str) -> float:
        """Return the smoothed fraction of the start and end patterns' tokens that `value` matches."""
        shape = _get_coarse_shape(value)
        match_count = sum(map(str.__eq__, self._start_pattern, shape, strict=False))
        match_count += sum(map(str.__eq__, self._reversed_end_pattern, reversed(shape), strict=False))
        return (match_count + 0.5) / (len(self._start_pattern) + len(self._reversed_end_pattern) + 0.5)

    def has_unexpected_number(self, value: str) -> bool:
        """Return whether `value` starts like `Step 2 Mix` or `2. Mix`, unlike the known values."""
        return self._is_unnumbered and _ITEM_NUMBER.match(value) is not None

    @cached_property
    def _is_unnumbered(self) -> bool:
        values = self.distinct_values
        return 4 * sum(_ITEM_NUMBER.match(value) is not None or value[0].isdigit() for value in values) < len(values)

    def compute_vocabulary_overlap(self, value: str) -> float:
        """Score from 0 to 1 how many of the slot's frequent words, such as `votes` or `KB`, `value` contains."""
        frequencies = self._frequent_words
        expected_sum = sum(frequency * frequency for frequency in frequencies.values())
        return min(1.0, sum(frequencies.get(word, 0) for word in set(_get_words(value))) / (expected_sum + 0.3))

    def compute_content_similarity(self, value: str) -> float:
        """Score from 0 to 1 whether `value` is a known value, possibly edited or split."""
        words = _get_words(value)
        affix_score = sum(affix in self._known_affixes for affix in _get_affixes(value)) / 2
        if words in self._known_word_sequences:
            return min(1.0, sum(map(len, words)) / 8) * (0.6 + 0.4 * affix_score)
        if len(words) < 2:
            return 0.0
        bigram_overlap = sum(map(self._known_bigrams.__contains__, pairwise(words))) / (len(words) - 1)
        word_overlap = sum(map(self._word_counts.__contains__, words)) / len(words)
        return (bigram_overlap + word_overlap) / 2 * min(1, len(words) / 4) * (0.55 + 0.35 * affix_score)

    @cached_property
    def _known_affixes(self) -> set[str]:
        return {affix for value in self.distinct_values for affix in _get_affixes(value)}

    @cached_property
    def _known_word_sequences(self) -> set[tuple[str, ...]]:
        return set(map(_get_words, self.distinct_values))

    @cached_property
    def _known_bigrams(self) -> set[tuple[str, str]]:
        return {bigram for words in self._known_word_sequences for bigram in pairwise(words)}

    @cached_property
    def _word_counts(self) -> Counter[str]:
        return Counter(word for words in self._known_word_sequences for word in set(words))

    @cached_property
    def _frequent_words(self) -> dict[str, float]:
        value_count = len(self._known_word_sequences)
        return {
            word: count / value_count
            for word, count in self._word_counts.items()
            if 4 * count >= value_count and not word.isdigit()
        }


def _get_affixes(value: str) -> tuple[str, str]:
    """A known value with a bullet in front of it, or a half of one, matches only one of the two affixes."""
    return f"{value[:_AFFIX_LENGTH].lower()}…", f"…{value[-_AFFIX_LENGTH:].lower()}"


def _estimate_distribution(
    samples: Sequence[float], prior_deviation: float, min_deviation: float
) -> tuple[float, float]:
    """Return the mean of `samples`, and their standard deviation shrunk towards `prior_deviation`."""
    mean = fmean(samples)
    squared_sum = sum((sample - mean) ** 2 for sample in samples) + _PRIOR_SAMPLE_SIZE * prior_deviation**2
    variance = squared_sum / (len(samples) - 1 + _PRIOR_SAMPLE_SIZE)
    return mean, max(variance**0.5, min_deviation)


def _find_frequent_prefix(shapes: Sequence[str]) -> str:
    """Return the longest prefix, of up to `_MAX_PATTERN_TOKENS` tokens, that 85% of `shapes` have."""
    for length in range(_MAX_PATTERN_TOKENS, 0, -1):
        for prefix, count in Counter(shape[:length] for shape in shapes).most_common(1):
            if count >= 0.85 * len(shapes) and len(prefix) == length:
                return prefix
    return ""
