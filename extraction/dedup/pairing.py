"""One-to-one assignment between the current and the previous records of a source."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .blocking import BlockingIndex
from .keys import MatchKey
from .matcher import MatchLevel, match_records


class CandidatePair(NamedTuple):
    current_index: int
    previous_id: int
    level: MatchLevel
    tie_breakers: tuple[bool, ...]
    """Orders the pairs of one level. Greater is better."""


def find_candidate_pairs(
    current: Sequence[MatchKey], previous: Mapping[int, MatchKey], min_level: MatchLevel
) -> Iterator[CandidatePair]:
    """Yield the pairs that match at `min_level` or above. Identical keys are CERTAIN and exclude other candidates."""
    index = BlockingIndex(previous.items())
    for current_index, key in enumerate(current):
        identical_ids = index.find_identical(key)
        for previous_id in identical_ids or index.find_candidates(key):
            level = MatchLevel.CERTAIN if identical_ids else match_records(key, previous[previous_id])
            if level >= min_level:
                yield CandidatePair(current_index, previous_id, level, compare_fields(key, previous[previous_id]))


def compare_fields(first: MatchKey, second: MatchKey) -> tuple[bool, ...]:
    """Return tie breakers: whether the phone, street, unit, name and website are known and identical."""
    return (
        bool(first.phone) and first.phone == second.phone,
        first.has_address and first.street[:3] == second.street[:3],
        bool(first.unit) and first.unit == second.unit,
        bool(first.name) and first.name == second.name,
        bool(first.website) and first.website == second.website,
    )


def select_pairs(candidates: Iterable[CandidatePair]) -> dict[int, int]:
    """Return a one-to-one mapping from `current_index` to `previous_id`, best pairs first.

    A pair below CERTAIN is not selected if either side has an equally good alternative.
    """
    pairs_by_rank: defaultdict[tuple[MatchLevel, tuple[bool, ...]], list[CandidatePair]] = defaultdict(list)
    for pair in candidates:
        pairs_by_rank[pair.level, pair.tie_breakers].append(pair)
    selected: dict[int, int] = {}
    used_ids: set[int] = set()

    def is_available(pair: CandidatePair) -> bool:
        return pair.current_index not in selected and pair.previous_id not in used_ids

    for (level, _), pairs in sorted(pairs_by_rank.items(), reverse=True):
        if level is not MatchLevel.CERTAIN:
            pairs = _drop_ambiguous_pairs(list(filter(is_available, pairs)))
        for pair in pairs:
            if is_available(pair):
                selected[pair.current_index] = pair.previous_id
                used_ids.add(pair.previous_id)
    return selected


def _drop_ambiguous_pairs(pairs: Sequence[CandidatePair]) -> list[CandidatePair]:
    current_counts = Counter(pair.current_index for pair in pairs)
    previous_counts = Counter(pair.previous_id for pair in pairs)
    return [pair for pair in pairs if current_counts[pair.current_index] == previous_counts[pair.previous_id] == 1]
