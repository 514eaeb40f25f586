"""Grouping of the records of one page or site that describe the same entity."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter

from ..records import Record
from .blocking import BlockingIndex
from .keys import MatchKey, make_record_key
from .matcher import MatchLevel, match_addresses, match_records
from .merge import merge_records

MAX_CLUSTER_REPRESENTATIVES = 8
"""A record is compared with this many members of a cluster, the most complete ones."""

type _Matcher = Callable[[MatchKey, MatchKey], MatchLevel]


def cluster_records[T](
    items: Iterable[T],
    get_key: Callable[[T], MatchKey],
    min_level: MatchLevel = MatchLevel.POSSIBLE,
    *,
    assign_ambiguous: bool = True,
) -> list[list[T]]:
    """Partition `items` into one cluster for each entity. The partition does not depend on the order of `items`.

    Clusters, and the items in each, are in input order. An item joins the cluster that it matches best, at
    `min_level` or above, provided that it is not DIFFERENT from a member. With `assign_ambiguous`, an item without a
    name that matches several clusters equally joins one of them; otherwise it forms its own cluster.
    """
    return _cluster_items(items, get_key, _ClusterBuilder(match_records, min_level, assign_ambiguous))


def cluster_by_address[T](items: Iterable[T], get_key: Callable[[T], MatchKey]) -> list[list[T]]:
    """Like `cluster_records`, with one cluster for each address, however many tenants it has."""
    return _cluster_items(items, get_key, _ClusterBuilder(match_addresses, MatchLevel.POSSIBLE, True))


def deduplicate_records(records: Iterable[Record], min_level: MatchLevel) -> list[Record]:
    """Replace each cluster of `records` with its merged record, in which earlier records have priority."""
    return [record for record, _ in deduplicate_with_keys(records, min_level, merge_records)]


def deduplicate_with_keys(
    records: Iterable[Record],
    min_level: MatchLevel,
    merge: Callable[[Sequence[Record]], Record],
    *,
    assign_ambiguous: bool = True,
) -> list[tuple[Record, MatchKey]]:
    """Return the deduplicated records with their keys. Merging is repeated, as a merged record may match another."""
    entries = [(record, make_record_key(record)) for record in records]
    if _have_distinct_addresses([key for _, key in entries]):
        return entries
    while True:
        clusters = cluster_records(entries, itemgetter(1), min_level, assign_ambiguous=assign_ambiguous)
        if len(clusters) == len(entries):
            return entries
        entries = []
        for cluster in clusters:
            if len(cluster) == 1:
                entries.append(cluster[0])
            else:
                merged_record = merge([record for record, _ in cluster])
                entries.append((merged_record, make_record_key(merged_record)))


def _have_distinct_addresses(keys: Sequence[MatchKey]) -> bool:
    """Whether all `keys` are places with addresses that share no blocking key, as in most lists."""
    if not all(key.has_address and key.subject.is_place for key in keys):
        return False
    blocks = [(number, stem) for key in keys for number in key.street.numbers for stem in key.street.stems]
    return len(set(blocks)) == len(blocks)


class _ClusterBuilder:
    """Greedy clustering of distinct keys."""

    def __init__(self, match: _Matcher, min_level: MatchLevel, assign_ambiguous: bool) -> None:
        self._match = match
        self._min_level = min_level
        self._assign_ambiguous = assign_ambiguous
        self._representatives: list[list[MatchKey]] = []
        self._index = BlockingIndex()

    def add_key(self, key: MatchKey) -> int:
        """Assign `key` to a cluster, and return the id of that cluster."""
        cluster_id = self._select_cluster(key)
        if cluster_id is None:
            cluster_id = len(self._representatives)
            self._representatives.append([])
        if len(self._representatives[cluster_id]) < MAX_CLUSTER_REPRESENTATIVES:
            self._representatives[cluster_id].append(key)
            self._index.add_entry(cluster_id, key)
        return cluster_id

    def _select_cluster(self, key: MatchKey) -> int | None:
        levels = {cluster_id: self._match_cluster(key, cluster_id) for cluster_id in self._index.find_candidates(key)}
        if not levels:
            return None
        best_level = max(levels.values())
        # Without a name, a record cannot claim to be a further tenant, so LIKELY is always sufficient.
        if best_level < (self._min_level if key.name else min(self._min_level, MatchLevel.LIKELY)):
            return None
        best_ids = [cluster_id for cluster_id, level in levels.items() if level == best_level]
        if len(best_ids) == 1 or best_level is MatchLevel.CERTAIN:
            return best_ids[0]
        is_further_tenant = bool(key.name) and best_level is MatchLevel.POSSIBLE
        return best_ids[0] if self._assign_ambiguous and not is_further_tenant else None

    def _match_cluster(self, key: MatchKey, cluster_id: int) -> MatchLevel:
        best_level = MatchLevel.DIFFERENT
        for member in self._representatives[cluster_id]:
            level = self._match(key, member)
            if level is MatchLevel.DIFFERENT:
                return level
            # A source that lists two nearby records without a street means two, even if their names are equal.
            if level is MatchLevel.CERTAIN or (key.street.words and member.street.words):
                best_level = max(best_level, level)
        return best_level


def _cluster_items[T](items: Iterable[T], get_key: Callable[[T], MatchKey], builder: _ClusterBuilder) -> list[list[T]]:
    items = list(items)
    if len(items) < 2:
        return [items] if items else []
    keys = [get_key(item) for item in items]
    cluster_ids = {key: builder.add_key(key) for key in sorted(set(keys), key=_get_processing_order)}
    clusters: defaultdict[int, list[T]] = defaultdict(list)
    for item, key in zip(items, keys, strict=True):
        clusters[cluster_ids[key]].append(item)
    return list(clusters.values())


def _get_processing_order(key: MatchKey) -> tuple[object, ...]:
    """A total order in which the most complete keys come first, so that they found the clusters."""
    coordinates = (key.point.lat, key.point.lon) if key.point else ()
    missing_fields = (not key.name, not key.unit, not key.phone, not key.postcode, not key.city)
    return missing_fields, key._replace(point=None), coordinates
