"""Scoring value candidates against the profile of one slot."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from math import fsum
from statistics import fmean

from ...page.tokens import strip_whitespace
from .candidates import ValueCandidate
from .context_features import (
    FEATURE_PENALTIES,
    MARKUP_FEATURE_WEIGHTS,
    STRUCK_OUT_FEATURE,
    TEXT_FEATURE_WEIGHTS,
    get_name_features,
)
from .profile import Profile
from .value_statistics import ValueStatistics, get_value_shape
from .wrapper_output import collect_slot_values, count_filled_rows

_FIELD_SEPARATOR = re.compile(r"\s[-–—/=]\s|\s?[|·•]\s?|:\s|(?<=\D),\s|[()\[\]]|\s?\.{3,}\s?|^[-*]\s")
_SHAPE_REGEXES = dict.fromkeys("94", r"\d++") | dict.fromkeys("aAU", r"[^\W\d]++")
_PROPER_NAME = r"[A-ZÀ-Þ][^\W\d]++(?: [A-ZÀ-Þ][^\W\d]++)*+"
_AMOUNT = re.compile(r"\d++(?:[.,]\d++)*+")
_STRUCK_OUT_MARKUP = re.compile(r"^in=(?:del|s|strike)$|^has=style .*line-thr|^(?:class|style)=(?:strike|struck)")
_SUBSTRING_PENALTY = 0.25
_CACHE_SIZE = 8192
_MIN_MEAN_SIMILARITY = 0.55
_MIN_REQUIRED_FILL_RATE = 0.7
_MAX_SUBSTRINGS = 6  # from the separators, and from each pattern
_MAX_SPLIT_LENGTH = 300  # of a text from which substrings are taken


class CandidateScorer:
    """A candidate's score is the sum of `score_value` and `score_context`."""

    def __init__(self, name: str, profile: Profile, uses_content: bool = True) -> None:
        """Without `uses_content`, a known value scores no higher than a new one with the same format."""
        self._uses_content = uses_content
        slot_profile = profile.slots[name]
        self.name, self.is_shared, self.filled_count = name, slot_profile.is_shared, slot_profile.filled_count
        self.values = collect_slot_values(profile.samples, name)
        self.statistics = ValueStatistics(self.values)
        self.fill_rate = slot_profile.filled_count / max(profile.row_count, 1)
        self.is_required = self.fill_rate >= _MIN_REQUIRED_FILL_RATE
        self.values_per_row = len(self.values) / max(count_filled_rows(profile.samples, name), 1)
        self.is_multi_valued = self.values_per_row >= 1.2
        self.distinct_ratio = len(self.statistics.distinct_values) / max(len(self.values), 1)
        self._feature_frequencies = {
            feature: count / max(slot_profile.sampled_count, 1)
            for feature, count in slot_profile.feature_counts.items()
        }
        self.is_struck_out = any(map(_STRUCK_OUT_MARKUP.search, self._feature_frequencies))
        known_features = {*self._feature_frequencies, *([STRUCK_OUT_FEATURE] if self.is_struck_out else [])}
        self._penalties = {name: penalty for name, penalty in FEATURE_PENALTIES.items() if name not in known_features}
        self.substring_rate = self._feature_frequencies.get("form=cut", 0)
        self.substring_penalty = _SUBSTRING_PENALTY * (1 - self.substring_rate)
        lengths = [len(value) for value in self.values] or [0]
        self.length_range = range(min(lengths) // 4, 4 * max(lengths) + 10)
        self.label_features = frozenset(f"label={label}" for label in self._get_frequent_values("label"))
        self.name_features = frozenset(get_name_features(name))
        self.score_value = lru_cache(_CACHE_SIZE)(self._score_value)
        self.score_best_substring = lru_cache(_CACHE_SIZE)(self._score_best_substring)
        self._text_weights = self._normalize_weights(TEXT_FEATURE_WEIGHTS)
        self._markup_weights = self._normalize_weights(MARKUP_FEATURE_WEIGHTS)

    def _normalize_weights(self, weights_by_type: Mapping[str, float]) -> dict[str, float]:
        """Divide by 1 plus a typical value's total weight, so that a slot without frequent features scores low."""
        weights = {
            feature: frequency * weights_by_type[feature_type]
            for feature, frequency in self._feature_frequencies.items()
            if (feature_type := feature.partition("=")[0]) in weights_by_type
        }
        total = 1 + sum(weight * self._feature_frequencies[feature] for feature, weight in weights.items())
        return {feature: weight / total for feature, weight in weights.items()}

    def _score_value(self, value: str) -> float:
        statistics = self.statistics
        score = 2 * statistics.compute_format_similarity(value)
        if self.is_multi_valued and statistics.has_unexpected_number(value):
            score -= 0.6
        if not self._uses_content:
            return score
        return score + 0.6 * statistics.compute_vocabulary_overlap(value) + self.score_known_content(value)

    def score_known_content(self, value: str) -> float:
        """Return the part of `score_value` that new content lacks."""
        return 1.2 * self.statistics.compute_content_similarity(value) if self._uses_content else 0

    def _score_best_substring(self, text: str) -> float:
        """Return the best value score of `text` and its substrings."""
        substrings = (text[start:end].strip() for start, end in self._find_substring_ranges(text).values())
        return max([self.score_value(text), *(self.score_value(part) - self.substring_penalty for part in substrings)])

    def score_context(self, features: frozenset[str]) -> float:
        """Score the text and markup around a candidate, with a bonus if they contain the slot's name."""
        has_slot_name = not self.name_features.isdisjoint(features)
        penalty = sum(penalty for feature, penalty in self._penalties.items() if feature in features)
        markup_score = _sum_weights(self._markup_weights, features)
        return 1.5 * self.score_text_context(features) + markup_score + 0.3 * has_slot_name - penalty

    def score_text_context(self, features: frozenset[str]) -> float:
        return _sum_weights(self._text_weights, features)

    @cached_property
    def typical_score(self) -> float:
        """The expected score of a new value in the known context. Known values recur as often as in the samples."""
        value_score = fmean(
            self.score_value(value) - self.distinct_ratio * self.score_known_content(value) for value in self.values[:8]
        )
        return value_score + self.score_context(self.typical_features)

    @cached_property
    def typical_features(self) -> frozenset[str]:
        return frozenset(feature for feature, frequency in self._feature_frequencies.items() if frequency > 0.5)

    def accepts_values(self, values: Sequence[str]) -> bool:
        """Return whether `values` may belong to the slot. Fewer than 3 known or new values cannot rule that out."""
        statistics = self.statistics
        if min(len(values), len(statistics.distinct_values)) < 3:
            return bool(values)
        similarities = (
            max(statistics.compute_format_similarity(value), statistics.compute_content_similarity(value))
            for value in values
        )
        return fmean(similarities) >= _MIN_MEAN_SIMILARITY

    def has_same_domain(self, other: CandidateScorer) -> bool:
        """Return whether the two slots have many values in common, as a home team and an away team do."""
        values, other_values = set(self.values), set(other.values)
        return 4 * len(values & other_values) >= min(len(values), len(other_values))

    def _get_frequent_values(self, feature_type: str, min_frequency: float = 0.8) -> list[str]:
        """Return the values of the frequent features of `feature_type`."""
        prefix = f"{feature_type}="
        return [
            feature.removeprefix(prefix)
            for feature, frequency in self._feature_frequencies.items()
            if frequency >= min_frequency and feature.startswith(prefix)
        ]

    @cached_property
    def attribute(self) -> str | None:
        """The attribute that contained most of the slot's values."""
        return next((form[1:] for form in self._get_frequent_values("form", 0.5) if form.startswith("@")), None)

    def iter_substrings(self, candidate: ValueCandidate) -> Iterator[tuple[Hashable, ValueCandidate]]:
        """Yield the substrings that may be the value, each with a key that identifies how it was split off."""
        for split_key, (start, end) in self._find_substring_ranges(candidate.text).items():
            yield split_key, candidate.get_substring(start, end)

    def _find_substring_ranges(self, text: str) -> dict[Hashable, tuple[int, int]]:
        if len(text) > _MAX_SPLIT_LENGTH and self.substring_rate < 0.5:
            return {}
        offsets = [0, *(offset for match in _FIELD_SEPARATOR.finditer(text) for offset in match.span()), len(text)]
        fields = list(zip(offsets[::2], offsets[1::2], strict=True))
        ranges: dict[Hashable, tuple[int, int]] = dict(enumerate(fields[:_MAX_SUBSTRINGS]))
        if len(fields) > 1:
            ranges["rest"], ranges["last"] = (fields[1][0], len(text)), fields[-1]
        for name, pattern in self._substring_patterns.items():
            for match_index, match in enumerate(islice(pattern.finditer(text), _MAX_SUBSTRINGS)):
                ranges[name, match_index] = match.span(1)
        return {
            key: (start, end)
            for key, (start, end) in ranges.items()
            if end - start < len(text) and text[start:end].strip()
        }

    @cached_property
    def _substring_patterns(self) -> dict[str, re.Pattern[str]]:
        """Patterns whose first group captures a value: by its adjacent words, its shape, or as a known value."""
        patterns = {"after first word": r"^[^\W\d]{1,12} (?=[^a-z])(.+)"}
        if all(set(get_value_shape(value)) <= {"A"} for value in self.values):
            patterns["name"] = rf"(?<!\w)({_PROPER_NAME})"
            patterns["name after word"] = rf"\w\.? ({_PROPER_NAME})"
        words = self._get_frequent_values("word")
        prefix = "|".join(_to_word_regex(word[:-2]) for word in words if word.endswith(" _") and "…" not in word)
        suffix = "|".join(_to_word_regex(word[2:]) for word in words if word.startswith("_ "))
        if prefix:
            patterns["prefix"] = rf"(?i)(?<!\w)(?:{prefix})[:\s]+(.+)"
        if suffix:
            patterns["suffix"] = rf"(?i)^(.+?)\s*(?:{suffix})(?!\w)"
        if prefix and suffix:
            patterns["prefix and suffix"] = rf"(?i)(?:{prefix})[:\s]*(.+?)\s*(?:{suffix})"
        if shape_regex := _build_shape_regex(self.values):
            patterns["shape"] = shape_regex
        known_values = [
            re.escape(value) for value in self.statistics.distinct_values if 4 <= len(strip_whitespace(value)) <= 80
        ]
        if known_values:
            patterns["known"] = rf"(?i)(?<!\w)({'|'.join(sorted(known_values, key=len, reverse=True))})(?!\w)"
        return {name: re.compile(pattern) for name, pattern in patterns.items()}


def _build_shape_regex(values: Sequence[str]) -> str | None:
    """Return a regex for the most frequent shapes of `values`, if each of those has a number."""
    if all(map(_AMOUNT.fullmatch, values)):
        return rf"(?<![\d.,])({_AMOUNT.pattern})"
    shapes = [shape for shape, _ in Counter(map(get_value_shape, values)).most_common(4) if len(shape) <= 16]
    if not shapes or not all("9" in shape or "4" in shape for shape in shapes):
        return None
    alternatives = (
        " ?".join(_SHAPE_REGEXES.get(token, re.escape(token)) for token in shape)
        for shape in sorted(shapes, key=len, reverse=True)
    )
    return rf"(?<!\w)({'|'.join(alternatives)})(?!\w)"


def _sum_weights(weights: Mapping[str, float], features: frozenset[str]) -> float:
    return min(1.0, fsum(map(weights.__getitem__, features.intersection(weights))))


def _to_word_regex(word: str) -> str:
    """In a feature value, `0` represents any number."""
    return re.escape(word).replace("0", r"\d[\d.,]*+")


def create_scorers(profile: Profile) -> list[CandidateScorer]:
    """Return a scorer for each slot with sample values, in the order of `profile.slots`."""
    scorers = (CandidateScorer(name, profile) for name in profile.slots)
    return [scorer for scorer in scorers if scorer.values]
