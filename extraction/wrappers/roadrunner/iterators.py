"""Tag mismatches that a repetition explains. Similar siblings form an iterator, unless labels distinguish them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from .items import TEXT_TAG, ContentItem, compute_similarity

type Square = tuple[ContentItem, ...]
"""The paper's term for one repetition of an iterator: an item, or a run such as a `dt` and its `dd`."""

_MIN_CLUSTER_SIMILARITY = 0.55
_MAX_COMPARED_CLUSTERS = 60  # for each item
_MIN_STRUCTURED_TEXT_COUNT = 3


@dataclass(eq=False)
class ItemCluster:
    """Similar items, and for each the index of the sequence that contains it."""

    members: list[ContentItem] = field(default_factory=list)
    sequence_indexes: list[int] = field(default_factory=list)

    def compute_similarity(self, item: ContentItem) -> float:
        """Compare `item` with the first member and, unless that is conclusive, with the last two."""
        similarity = compute_similarity(item, self.members[0])
        if similarity > 0.9 or len(self.members) < 2:
            return similarity
        return max(similarity, compute_similarity(item, self.members[-1]), compute_similarity(item, self.members[-2]))


def cluster_items(sequences: Sequence[Sequence[ContentItem]]) -> dict[ContentItem, ItemCluster]:
    """Assign each item to the most similar cluster with its tag and labels, or to a new cluster."""
    clusters_by_key: dict[tuple[str, str, str], list[ItemCluster]] = {}
    cluster_by_item = {}
    for sequence_index, sequence in enumerate(sequences):
        for item in sequence:
            clusters = clusters_by_key.setdefault((item.tag, item.label, item.section), [])
            similarities = {cluster: cluster.compute_similarity(item) for cluster in clusters[:_MAX_COMPARED_CLUSTERS]}
            cluster = max(similarities, key=similarities.__getitem__, default=None)
            if cluster is None or similarities[cluster] < _MIN_CLUSTER_SIMILARITY:
                cluster = ItemCluster()
                clusters.append(cluster)
            cluster.members.append(item)
            cluster.sequence_indexes.append(sequence_index)
            cluster_by_item[item] = cluster
    return cluster_by_item


def mark_labels(sequences: Sequence[Sequence[ContentItem]]) -> None:
    """Set `label` on the items whose cluster mostly begins with template text, and `section` on those that follow."""
    if candidates := _find_label_candidates(sequences):
        for cluster in set(cluster_items(sequences).values()):
            has_siblings = len(set(cluster.sequence_indexes)) < len(cluster.sequence_indexes)
            labelled = [
                item
                for item in cluster.members
                if item in candidates and (item.label_candidate.endswith(":") or has_siblings)
            ]
            if len(labelled) >= 0.6 * len(cluster.members):
                for item in labelled:
                    item.label = item.label_candidate
    for sequence in sequences:
        section = ""
        for item in sequence:
            if item.label:
                is_only_label = item.label == item.text and (item.label.endswith(":") or item.tag in ("dt", "th"))
                section = item.label if is_only_label else ""
            else:
                item.section = section


def _find_label_candidates(sequences: Sequence[Sequence[ContentItem]]) -> set[ContentItem]:
    """Return the items whose `label_candidate` occurs in many sequences, and rarely twice in one."""
    counts_by_sequence = [Counter(item.label_candidate for item in sequence) for sequence in sequences]
    sequence_counts = Counter(text for counts in counts_by_sequence for text in counts)
    duplicate_counts = Counter(text for counts in counts_by_sequence for text, count in counts.items() if count > 1)

    def is_label(item: ContentItem) -> bool:
        text = item.label_candidate
        if not text or not item.is_small or 4 * duplicate_counts[text] > sequence_counts[text]:
            return False
        if text.endswith(":"):
            return sequence_counts[text] >= 2 + len(sequences) // 10 or text == item.text or text in item.texts[:1]
        is_keyword = text == item.text and item.tag in ("a", "li")
        return sequence_counts[text] >= max(2, 0.6 * len(sequences)) and not is_keyword

    return {item for sequence in sequences for item in sequence if is_label(item)}


def is_iterator(cluster: ItemCluster) -> bool:
    """Whether `cluster` is a list. A small constant number of plain items are separate fields, like a row's cells."""
    counts, first = list(Counter(cluster.sequence_indexes).values()), cluster.members[0]
    max_count, has_children = max(counts), len(first.shape) >= 2
    if max_count < 2 or first.tag in (TEXT_TAG, "br", "hr"):
        return False
    is_structured = has_children and median(len(item.texts) for item in cluster.members) >= _MIN_STRUCTURED_TEXT_COUNT
    if first.tag in ("td", "th"):
        return is_structured and max_count >= 3
    if max(Counter(counts).values()) < 0.7 * len(counts):  # the count varies between sequences
        is_list_item = first.tag in ("a", "li") or (first.tag == "span" and bool(first.classes))
        return max_count >= 3 or is_structured or is_list_item
    has_row_markup = first.tag in ("li", "tr", "dt", "dd", "article") or bool(first.classes)
    if len(counts) < 5:  # too few sequences to tell whether the count is constant
        if has_row_markup and has_children:
            return True
        return max_count >= (3 if has_row_markup or is_structured else 5)
    median_count = median(counts)
    if median_count >= (3 if is_structured else 7) or max_count >= median_count + 3:
        return True
    return has_row_markup and _are_rows(cluster.members)


def _are_rows(items: Sequence[ContentItem]) -> bool:
    """Whether both the first and the last text vary. A field would have a constant label or unit beside its value."""
    text_lists = [item.texts for item in items if len(item.texts) > 1]
    return all(2 * len({texts[index] for texts in text_lists}) > len(items) for index in (0, -1))


def iter_squares(
    sequence: Sequence[ContentItem], clusters: dict[ContentItem, ItemCluster], iterators: set[ItemCluster]
) -> Iterator[Square]:
    """Split `sequence` into squares. An item of the first iterator includes the items that regularly follow it."""
    head_cluster = next((clusters[item] for item in sequence if clusters[item] in iterators), None)
    starts = [index for index, item in enumerate(sequence) if clusters[item] is head_cluster]
    gaps = [sequence[start + 1 : end] for start, end in pairwise(starts)]
    if not gaps or sum(map(_has_words, gaps)) < 0.7 * len(gaps):
        yield from ((item,) for item in sequence)
        return
    gap_clusters, end = {clusters[item] for gap in gaps for item in gap}, starts[-1] + 1
    while end < len(sequence) and clusters[sequence[end]] in gap_clusters:
        end += 1
    yield from ((item,) for item in sequence[: starts[0]])
    yield from (tuple(sequence[start:stop]) for start, stop in pairwise([*starts, end]))
    yield from ((item,) for item in sequence[end:])


def _has_words(items: Sequence[ContentItem]) -> bool:
    return any(character.isalnum() for item in items for character in item.text)
