"""Assigns the map points of a page to its places, and checks each position against the address."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...knowledge.geo import Point
from ...knowledge.normalize import make_match_key
from ...knowledge.position_check import contradicts_address
from ..page.text_index import TextIndex
from .clusters import MentionCluster
from .coordinates import MapPoint, PointSource, find_map_points, find_meta_position, select_unique_point
from .mention import Mention
from .site_profile import SiteProfile

_MAX_MAP_DISTANCE = 1500  # characters between an address and its map
_MAX_LINK_DISTANCE = 120
_MAX_MATCHED_PAIRS = 10_000

type _PointsByCluster = dict[MentionCluster, list[MapPoint]]


def assign_positions(
    clusters: Sequence[MentionCluster], main_cluster: MentionCluster | None, site: SiteProfile
) -> dict[MentionCluster, Point]:
    """Return the position of each cluster that has one. `main_cluster` may take a map from anywhere on the page."""
    map_points = site.page.get_derived(find_map_points)
    positions: dict[MentionCluster, Point] = {}
    if map_points:
        script_points = [map_point for map_point in map_points if map_point.source is PointSource.SCRIPT_MARKER]
        nearby_points = _assign_by_layout(map_points, clusters, site.page.text_index)
        for cluster in clusters:
            if point := _select_position(cluster, nearby_points.get(cluster, [])):
                positions[cluster] = point
        if len(clusters) > 1 and len(script_points) * len(clusters) <= _MAX_MATCHED_PAIRS:
            for cluster, points in _assign_by_content(script_points, clusters).items():
                if cluster not in positions and (point := _select_position(cluster, points)):
                    positions[cluster] = point
    if main_cluster and main_cluster not in positions:
        assigned_points = set(positions.values())
        free_points = [map_point for map_point in map_points if map_point.point not in assigned_points]
        point = _select_position(main_cluster, free_points) or find_meta_position(site.meta)
        if point and not _contradicts_cluster(point, main_cluster):
            positions[main_cluster] = point
    return positions


def _select_position(cluster: MentionCluster, map_points: list[MapPoint]) -> Point | None:
    """A template's default point is removed first, so that it does not make the right one ambiguous."""
    return select_unique_point([point for point in map_points if not _contradicts_cluster(point.point, cluster)])


def _contradicts_cluster(point: Point, cluster: MentionCluster) -> bool:
    address = max((mention.address for mention in cluster.mentions), key=lambda address: bool(address.city))
    return contradicts_address(point, address.city, address.country)


def _assign_by_layout(
    map_points: Sequence[MapPoint], clusters: Sequence[MentionCluster], index: TextIndex
) -> _PointsByCluster:
    """A point belongs to the only place in its smallest container that has an address, or else to an adjacent one."""
    owners = {mention: cluster for cluster in clusters for mention in cluster.mentions}
    mentions = sorted(owners, key=lambda mention: mention.address.start)
    starts, ends = [mention.address.start for mention in mentions], [mention.address.end for mention in mentions]
    points_by_cluster: _PointsByCluster = defaultdict(list)
    points_by_range: dict[tuple[int, int], list[MapPoint]] = defaultdict(list)
    for map_point in map_points:
        is_script = map_point.element.tag == "script"
        for span in filter(None, map(index.get_span, (map_point.element, *map_point.element.iterancestors()))):
            first, end = bisect_right(ends, span.start), bisect_left(starts, span.end)
            if first >= end:
                continue
            offset = index.get_offset(map_point.element)
            if any(owners[mentions[other]] is not owners[mentions[first]] for other in range(first + 1, end)):
                if not is_script:
                    points_by_range[first, end].append(map_point)
            elif any(abs(start - offset) <= _MAX_MAP_DISTANCE for start in starts[first:end]):
                points_by_cluster[owners[mentions[first]]].append(map_point)
            break
    contained = set(points_by_cluster)
    for (first, end), points in points_by_range.items():
        for mention, map_point in _pair_adjacent(points, mentions[first:end], index):
            if owners[mention] not in contained:
                points_by_cluster[owners[mention]].append(map_point)
    return points_by_cluster


def _pair_adjacent(
    map_points: Sequence[MapPoint], mentions: Sequence[Mention], index: TextIndex
) -> Iterator[tuple[Mention, MapPoint]]:
    """In a flat sequence, maps follow their addresses, unless the sequence starts with a map and ends without one."""
    offsets = [index.get_offset(map_point.element) for map_point in map_points]
    starts = [mention.address.start for mention in mentions]
    is_leading = min(offsets) < starts[0] and max(offsets) < starts[-1]
    is_repeated = len({bisect_left(starts, offset) for offset in offsets}) > 1
    for map_point, offset in zip(map_points, offsets, strict=True):
        mention_index = bisect_right(starts, offset) - (0 if is_leading else 1)
        is_link = map_point.element.tag == "a"
        if mention_index < 0 or not (is_repeated or (is_link and not is_leading)):
            continue  # one map for all of the places
        mention = mentions[mention_index]
        distance = max(mention.address.start - offset, offset - mention.address.end)
        is_in_block = is_leading or offset <= mention.block.end
        max_distance = _MAX_MAP_DISTANCE if is_repeated else _MAX_LINK_DISTANCE
        if is_in_block and distance <= max_distance and not (is_leading and mention.block.element is not None):
            yield mention, map_point


def _assign_by_content(map_points: Sequence[MapPoint], clusters: Sequence[MentionCluster]) -> _PointsByCluster:
    """A marker belongs to the only place whose street its popup has, or to the only one that it does not contradict."""
    points_by_cluster: _PointsByCluster = defaultdict(list)
    for map_point in map_points:
        statement = make_match_key(map_point.statement)
        candidates = [cluster for cluster in clusters if not _contradicts_cluster(map_point.point, cluster)]
        if len(candidates) > 1:
            streets = {cluster: make_match_key(cluster.mentions[0].address.street) for cluster in candidates}
            candidates = [cluster for cluster, street in streets.items() if street and street in statement]
        if len(candidates) == 1:
            points_by_cluster[candidates[0]].append(map_point)
    return points_by_cluster
