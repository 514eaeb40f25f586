"""The priority queue of one site's pending links (Cho, Garcia-Molina and Page, 1998)."""

import heapq
from collections import Counter
from itertools import count
from math import log2

import msgspec

from ..config import limits
from .links.extractor import Link
from .traps import TrapDetector, mask_digits

_SAME_PREFIX_PENALTY = 1.0
_SAME_TEXT_PENALTY = 40.0


class FrontierEntry(msgspec.Struct, frozen=True):
    link: Link
    rank: float
    depth: int = 0
    """The number of links from the seed, not counting pagination."""


class Frontier:
    """Returns each URL once. Links with a common URL group or text are penalised, so no catalogue starves the rest."""

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, FrontierEntry]] = []
        self._pending: dict[str, FrontierEntry] = {}
        self._penalties: dict[str, float] = {}
        """Has a key for every URL that was seen."""
        self._group_counts = Counter[str]()
        self._text_counts = Counter[str]()
        self._trap_detector = TrapDetector()
        self._sequence_numbers = count()
        self.has_overflowed = False

    def __bool__(self) -> bool:
        return bool(self._pending)

    def add_entry(self, entry: FrontierEntry) -> None:
        """Enqueue `entry`. A URL that is already pending keeps the higher of its ranks."""
        url = entry.link.url
        has_higher_rank = url in self._pending and entry.rank > self._pending[url].rank
        if has_higher_rank or (url not in self._penalties and self._admit_entry(entry)):
            self._pending[url] = entry
            heapq.heappush(self._heap, (self._penalties[url] - entry.rank, next(self._sequence_numbers), entry))

    def mark_visited(self, url: str) -> None:
        self._pending.pop(url, None)
        self._penalties.setdefault(url, 0.0)

    def discard_url(self, url: str) -> None:
        """Remove a pending URL. Unlike a visited one, it can be added again."""
        del self._pending[url], self._penalties[url]

    def has_opaque_urls(self) -> bool:
        """Whether most pending URLs differ only in digits, so that a sitemap's URLs could not be ranked."""
        return 2 * len(set(map(mask_digits, self._pending))) < len(self._pending)

    def peek_best(self) -> FrontierEntry:
        while True:
            _, _, entry = self._heap[0]
            if self._pending.get(entry.link.url) is entry:
                return entry
            heapq.heappop(self._heap)  # visited, discarded or superseded

    def _admit_entry(self, entry: FrontierEntry) -> bool:
        link = entry.link
        if len(self._penalties) >= limits.MAX_SITE_LINKS or entry.depth > limits.MAX_CRAWL_DEPTH:
            self.has_overflowed = True
            return False
        url_group = _get_url_group(link.url)
        self._group_counts[url_group] += 1
        self._text_counts[link.text] += 1
        penalty = _SAME_PREFIX_PENALTY * log2(self._group_counts[url_group])
        if link.kind == "link" and link.text and self._text_counts[link.text] > 1:
            penalty += _SAME_TEXT_PENALTY
        self._penalties[link.url] = penalty
        return entry.depth == 0 or not self._trap_detector.is_trap(link.url)


def _get_url_group(url: str) -> str:
    """Return the parent path of `url`, or `url` itself at the top level, with digits masked."""
    parent_url = url.partition("?")[0].rstrip("/").rpartition("/")[0]
    return mask_digits(parent_url if parent_url.count("/") > 2 else url)
