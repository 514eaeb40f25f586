"""Selects each address's caption: a conditional logit over its candidates, combined with a vote in each list."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from ....knowledge.normalize import make_match_key
from ...page.text_index import TextIndex
from ..mention import Mention, NameMatch
from ..site_profile import SiteProfile
from .candidates import MIN_LIST_ROWS, CaptionCandidate, extract_no_caption_features, find_caption_candidates
from .model import compute_probabilities, encode_thresholds

_MIN_PROBABILITY = 0.22
_MAX_SEPARATOR_LENGTH = 3
_MIN_COLUMN_SHARE = 0.45
_STORE_NUMBER_AT_LINE_END = re.compile(r"(?<=\w )(#\d+)\n")
_NO_CAPTION_COLUMN = "no caption"
_AGGREGATED_FEATURES = ("has establishment", "has legal_form", "has branch", "is town", "site name", "ends lower")


def assign_names(mentions: Sequence[Mention], site: SiteProfile, layout: TextIndex | None) -> None:
    """Set each mention's `name` to its caption. A wrapper's `name` slot takes precedence.

    `layout` is None where the page's text has not been indexed.
    """
    detach_store_numbers(mentions, site.page.text)
    for rows in group_list_rows(mentions):
        unnamed_rows = [mention for mention in rows if not _apply_wrapper_name(mention, site.page.text)]
        candidate_lists = find_row_candidates(unnamed_rows, site, layout)
        distributions = [
            _compute_distribution(mention, candidates, site)
            for mention, candidates in zip(unnamed_rows, candidate_lists, strict=True)
        ]
        if len(unnamed_rows) >= MIN_LIST_ROWS:
            distributions = _weight_by_column(candidate_lists, distributions)
        for mention, candidates, distribution in zip(unnamed_rows, candidate_lists, distributions, strict=True):
            mention.name = _select_caption(candidates, distribution[1:])
    for previous, mention in pairwise(mentions):
        _share_caption(previous, mention)


def _share_caption(previous: Mention, mention: Mention) -> None:
    """In a list, one caption may head several addresses that follow one another directly."""
    is_adjacent = mention.address.start - previous.address.end <= _MAX_SEPARATOR_LENGTH
    is_listed = max(previous.block.row_count, mention.block.row_count) >= MIN_LIST_ROWS
    if previous.name and not mention.name and is_adjacent and is_listed:
        mention.name = previous.name._replace(start=mention.address.start)


def detach_store_numbers(mentions: Sequence[Mention], text: str) -> None:
    """Where "Wren Drug #214" is the line above the street, remove the number from the address: it is not a unit."""
    for mention in mentions:
        address = mention.address
        number = _STORE_NUMBER_AT_LINE_END.match(text, address.start, address.end)
        if number and address.unit == number[1]:
            mention.address = replace(address, start=number.end(), unit=None)


def group_list_rows(mentions: Sequence[Mention]) -> list[list[Mention]]:
    """The rows of each list. A mention outside any list is a group of one."""
    groups: dict[object, list[Mention]] = defaultdict(list)
    for mention in mentions:
        groups[mention if mention.in_sentence else mention.block.list_path or mention].append(mention)
    return list(groups.values())


def find_row_candidates(
    rows: Sequence[Mention], site: SiteProfile, layout: TextIndex | None
) -> list[list[CaptionCandidate]]:
    """The candidates of each of `rows`, with the statistics of their columns among the features."""
    candidate_lists = [find_caption_candidates(mention, site, layout) for mention in rows]
    if len({mention.address.street for mention in rows}) < 2:
        return candidate_lists
    columns: dict[object, dict[int, CaptionCandidate]] = defaultdict(dict)
    for row_index, candidates in enumerate(candidate_lists):
        for candidate in candidates:
            columns[candidate.column].setdefault(row_index, candidate)
    features = {key: _extract_column_features(list(cells.values()), len(rows)) for key, cells in columns.items()}
    for candidates in candidate_lists:
        for candidate in candidates:
            candidate.features += features[candidate.column]
    return candidate_lists


def _extract_column_features(cells: Sequence[CaptionCandidate], row_count: int) -> list[str]:
    features = ["column", *encode_thresholds("column coverage", len(cells) / row_count, (0.55, 0.9))]
    if len(cells) > 1:
        distinct_count = len({make_match_key(cell.text) for cell in cells})
        features += encode_thresholds("column repetition", 1 - (distinct_count - 1) / (len(cells) - 1), (0.2, 0.6, 1))
        for feature in _AGGREGATED_FEATURES:
            share = sum(feature in cell.features for cell in cells) / len(cells)
            features += encode_thresholds(f"column {feature}", share, (0.25, 0.7))
    return features


def _apply_wrapper_name(mention: Mention, text: str) -> bool:
    if name := mention.wrapper_slots.get("name"):
        start = text.rfind(name, mention.block.start, mention.address.start)
        mention.name = NameMatch(name, start if start >= 0 else mention.address.start, 1.0)
    return bool(name)


def _compute_distribution(mention: Mention, candidates: Sequence[CaptionCandidate], site: SiteProfile) -> list[float]:
    """The probability of no caption, followed by that of each of `candidates`."""
    if not candidates:
        return [1.0]
    options = [extract_no_caption_features(mention, site), *(candidate.features for candidate in candidates)]
    return compute_probabilities(options, site.name_weights.caption)


def _weight_by_column(
    candidate_lists: Sequence[Sequence[CaptionCandidate]], distributions: Sequence[list[float]]
) -> list[list[float]]:
    """Multiply each probability by the square of its column's total, so that a list's captions share a column."""
    column_lists = [
        [_NO_CAPTION_COLUMN, *(candidate.column for candidate in candidates)] for candidates in candidate_lists
    ]
    totals: dict[object, float] = defaultdict(float)
    for columns, distribution in zip(column_lists, distributions, strict=True):
        for column, probability in zip(columns, distribution, strict=True):
            totals[column] += probability
    if max(totals.values()) < _MIN_COLUMN_SHARE * len(distributions):  # the rows have no common layout
        return list(distributions)
    weighted_distributions = []
    for columns, distribution in zip(column_lists, distributions, strict=True):
        scores = [probability * totals[column] ** 2 for column, probability in zip(columns, distribution, strict=True)]
        weighted_distributions.append([score / sum(scores) for score in scores])
    return weighted_distributions


def _select_caption(candidates: Sequence[CaptionCandidate], probabilities: Sequence[float]) -> NameMatch | None:
    """Candidates that contain one another are variants of one name, so their probabilities are added."""
    if not candidates:
        return None
    totals: dict[str, float] = defaultdict(float)
    for candidate, probability in zip(candidates, probabilities, strict=True):
        totals[candidate.text] += probability
    best = max(candidates, key=lambda candidate: totals[candidate.text])
    support = sum(total for text, total in totals.items() if text in best.text or best.text in text)
    return NameMatch(best.text, best.start, support) if support >= _MIN_PROBABILITY else None
