"""Assigns a page's closure notices to its places, and recognises former addresses."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec.structs import replace

from ...knowledge.normalize import split_match_words
from ..dedup.keys import make_record_key
from ..dedup.matcher import MatchLevel, match_records
from ..hours.notices import ClosureNotice, compile_phrase_pattern, find_closure_notices
from ..hours.osm_syntax import PERMANENT_CLOSURE_RULE, add_closures
from ..hours.page_hours import get_language_hints, has_struck_out_markup
from ..page import Page
from ..records import Place, Record
from .clusters import MentionCluster
from .mention import Mention
from .opening_hours import MAX_SHORT_PAGE_LENGTH, select_page_hours
from .site_profile import SiteProfile

# Distances in characters.
_MAX_LABEL_LENGTH = 70
_MAX_NOTICE_DISTANCE = 200

_MONTH_FIRST_COUNTRIES = frozenset({"US", "CA", "PH"})
_HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_FILLER_AFTER_LABEL = re.compile(r"(?:\W*+[a-zà-ÿ]{1,3}\b){0,2}\W*")
"""What may stand between "formerly" and the address: "in der", but no name."""


def find_page_closures(page: Page, country: str | None, names: Iterable[str | None]) -> list[str]:
    """Return the closure rules of a page about one place. A notice that names anything but `names` is ignored."""
    own_words = _split_all(names)
    notices = _find_notices(page, country)
    return [rule for notice in notices if _is_about(notice, own_words) for rule in notice.rules]


def drop_closed_records(records: Sequence[Record], closed_places: Sequence[Place]) -> list[Record]:
    """Omit those of `records`, the page's structured data, that the page's text lists as closed or former."""
    closed_keys = [make_record_key(Record(place)) for place in closed_places]
    return [
        record
        for record in records
        if not any(match_records(key, make_record_key(record)) >= MatchLevel.POSSIBLE for key in closed_keys)
    ]


def complete_structured_record(record: Record, site: SiteProfile) -> list[Record]:
    """Return the only `record` of a page whose text has no address, with the hours and closures in that text.

    The result is empty if the place has closed permanently.
    """
    place = record.place
    rules = find_page_closures(site.page, place.country, [place.name, place.city, site.name])
    if PERMANENT_CLOSURE_RULE in rules:
        return []
    if not place.opening_hours and not place.opening_hours_text:
        hours = select_page_hours(site.page, 0, MAX_SHORT_PAGE_LENGTH, place.country, may_choose=False)
        place = replace(place, opening_hours=hours.value, opening_hours_text=hours.text)
    return [replace(record, place=replace(place, opening_hours=add_closures(place.opening_hours, rules)))]


class PlaceClosures:
    """The closures of the places on one page."""

    def __init__(self, clusters: Sequence[MentionCluster], site: SiteProfile) -> None:
        self._clusters, self._site, self._page = clusters, site, site.page
        self._country = next((mention.address.country for cluster in clusters for mention in cluster.mentions), None)
        self._languages = _get_languages(self._page, self._country)
        self._mentions = sorted(
            ((mention, cluster) for cluster in clusters for mention in cluster.mentions),
            key=lambda pair: pair[0].address.start,
        )
        self._former_clusters = set(filter(self._is_former_address, clusters))
        self._rules: dict[MentionCluster, list[str]] = defaultdict(list)
        for notice in _find_notices(self._page, self._country) if clusters else ():
            for cluster in self._select_clusters(notice):
                self._rules[cluster] += notice.rules

    def is_gone(self, cluster: MentionCluster) -> bool:
        """Whether `cluster` is a former address or has closed permanently."""
        return cluster in self._former_clusters or PERMANENT_CLOSURE_RULE in self.get_rules(cluster)

    def get_rules(self, cluster: MentionCluster) -> list[str]:
        return self._rules.get(cluster, [])

    def _is_former_address(self, cluster: MentionCluster) -> bool:
        if any(map(self._has_former_label, cluster.mentions)):
            return not any(self._has_label(mention, "current") for mention in cluster.mentions)
        if not self._page.get_derived(has_struck_out_markup):
            return False
        return all(self._page.text_index.is_struck_out(mention.address.start) for mention in cluster.mentions)

    def _has_former_label(self, mention: Mention) -> bool:
        following = mention.get_text_after(self._page.text, _MAX_LABEL_LENGTH).partition("\n")[0].lower()
        label, bracket, _ = following.strip().removeprefix("(").partition(")")
        is_in_brackets = bracket and compile_phrase_pattern(self._languages, "former").fullmatch(label)
        is_closed = compile_phrase_pattern(self._languages, "closed_address").fullmatch(
            following.partition(".")[0].strip(" ,")
        )
        return bool(is_in_brackets or is_closed) or self._has_label(mention, "former")

    def _has_label(self, mention: Mention, kind: str) -> bool:
        """Whether a phrase of the list `kind` directly precedes the address, or the name on its first line."""
        start, text = mention.address.start, self._page.text
        preceding = text[max(mention.block.previous_end, start - _MAX_LABEL_LENGTH) : start].replace("İ", "I")
        name = mention.name.text if mention.name else ""
        for match in compile_phrase_pattern(self._languages, kind).finditer(preceding.lower()):
            gap = preceding[match.end() :]
            if _FILLER_AFTER_LABEL.fullmatch(gap.replace(name, "") if gap.startswith((":", "\n")) else gap):
                return True
        return False

    def _select_clusters(self, notice: ClosureNotice) -> list[MentionCluster]:
        """Return the places that `notice` is about."""
        current = [cluster for cluster in self._clusters if cluster not in self._former_clusters]
        locations = [cluster for cluster in current if cluster.role == "location"] or current
        if len(locations) == 1:
            is_own = _is_about(notice, self._get_own_words(locations[0])) or self._is_label_of(notice, locations[0])
            return locations if is_own and not self._is_replacement(notice, locations[0]) else []
        if section := self._find_section_clusters(notice):
            return section
        if cluster := self._find_nearest_cluster(notice):
            is_own = notice.is_label or _is_about(notice, self._get_own_words(cluster))
            return [cluster] if is_own and not self._is_replacement(notice, cluster) else []
        if notice.is_permanent or not _is_about(notice, _split_all([self._site.name])):
            return []
        return [cluster for cluster in locations if cluster.is_site_address]

    def _is_label_of(self, notice: ClosureNotice, cluster: MentionCluster) -> bool:
        starts = (mention.own_span.start for mention in cluster.mentions)
        return notice.is_label and any(notice.span.start <= start <= notice.span.end for start in starts)

    def _is_replacement(self, notice: ClosureNotice, cluster: MentionCluster) -> bool:
        """Whether the address follows the notice as the one to visit instead."""
        pattern, text = compile_phrase_pattern(self._languages, "current"), self._page.text
        gaps = (text[notice.span.start : mention.address.start] for mention in cluster.mentions)
        leads = (gap.rpartition(".\n")[2] for gap in gaps if len(gap) < 2 * _MAX_NOTICE_DISTANCE)
        return notice.is_permanent and any(pattern.search(lead.lower()) for lead in leads)

    def _find_nearest_cluster(self, notice: ClosureNotice) -> MentionCluster | None:
        """Return the place whose row contains `notice`. Outside rows, the last place that starts before its end."""
        offset = notice.span.start
        index = bisect_right(self._mentions, notice.span.end, key=lambda pair: pair[0].address.start)
        candidates = [pair for pair in self._mentions[max(0, index - 1) : index + 1] if _contains(pair[0], offset)]
        for mention, cluster in reversed(candidates):
            is_delimited = mention.block.element is not None or mention.block.start > mention.block.previous_end
            has_started = mention.own_span.start <= notice.span.end
            if is_delimited or (has_started and offset - mention.address.end < _MAX_NOTICE_DISTANCE):
                return cluster
        return None

    def _find_section_clusters(self, notice: ClosureNotice) -> list[MentionCluster]:
        """Return the places below a heading such as "Permanently closed", up to the next heading of its rank."""
        index = self._page.text_index
        heading = index.get_block_at(notice.span.start)
        if heading.tag not in _HEADING_TAGS[1:] or notice.proper_nouns:
            return []
        row = self._find_nearest_cluster(notice)
        if row and any(mention.block.element in list(heading.iterancestors()) for mention in row.mentions):
            return []
        peers = self._page.root.iter(*_HEADING_TAGS[: _HEADING_TAGS.index(str(heading.tag)) + 1])
        starts = [span.start for span in map(index.get_span, peers) if span and span.start > notice.span.start]
        container = index.get_span(next(heading.iterancestors("section", "article", "main", "body"), heading))
        end = min([*starts, container.end if container else 0])
        inside = (pair for pair in self._mentions if notice.span.start < pair[0].address.start < end)
        return list(
            dict.fromkeys(cluster for _, cluster in inside if not cluster.mentions[0].address.start < notice.span.start)
        )

    def _get_own_words(self, cluster: MentionCluster) -> set[str]:
        values = [self._site.name]
        for mention in cluster.mentions:
            values += [mention.name and mention.name.text, self._page.text[mention.address.start : mention.address.end]]
        return _split_all(values)


def _contains(mention: Mention, offset: int) -> bool:
    return mention.block.start <= offset < max(mention.block.end, mention.address.end)


def _is_about(notice: ClosureNotice, own_words: set[str]) -> bool:
    """Whether `notice` names nothing else. A dated closure may have a few nouns, as German capitalises all."""
    foreign_count = len(_split_all(notice.proper_nouns) - own_words)
    return foreign_count == 0 or (notice.has_subject and not notice.is_permanent)


def _split_all(values: Iterable[str | None]) -> set[str]:
    return {word for value in values for word in split_match_words(value)}


def _get_languages(page: Page, country: str | None) -> tuple[str, ...]:
    return _add_english(get_language_hints(page, country))


@lru_cache(maxsize=256)
def _add_english(languages: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*languages, "en")))


def _find_notices(page: Page, country: str | None) -> list[ClosureNotice]:
    notices = find_closure_notices(page.text, _get_languages(page, country), country in _MONTH_FIRST_COUNTRIES)
    index = page.text_index
    return [
        notice
        for notice in notices
        if not index.is_struck_out(notice.span.start)
        and not (index.is_hidden(notice.span.start) and not notice.is_dated)
    ]
