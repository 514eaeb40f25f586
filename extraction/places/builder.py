"""One record for each place, from all of its mentions."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ...knowledge.geo import Point
from ..addresses.finder import Address
from ..hours.osm_syntax import add_closures
from ..records import Method, Place, Record
from .closures import PlaceClosures
from .clusters import MentionCluster, cluster_mentions
from .confidence import compute_confidence
from .contacts import find_email, find_website
from .context import ContextBuilder
from .coordinates import parse_slot_position
from .links import LinkTargets, find_emails
from .mention import Mention
from .opening_hours import HoursSelector, parse_slot_hours
from .phone_assignment import find_central_phone, find_linked_phone, find_site_phone
from .phones import PhoneMatch
from .positions import assign_positions
from .site_profile import SiteProfile
from .wrapper_rows import ADDRESS_PARTS

_PARTS = (*ADDRESS_PARTS, "country")
_METHODS: tuple[Method, ...] = ("wrapper", "pattern", "learned")


def _merge_address_parts(addresses: list[Address]) -> dict[str, Any]:
    """Take each part from the most complete of `addresses` that has it."""
    addresses.sort(key=lambda address: (not address.postcode, -len(address.street or "")))
    return {part: value for address in reversed(addresses) for part in _PARTS if (value := getattr(address, part))}


def _get_country(cluster: MentionCluster) -> str | None:
    return next((mention.address.country for mention in cluster.mentions if mention.address.country), None)


class PlaceBuilder:
    def __init__(self, mentions: Sequence[Mention], site: SiteProfile) -> None:
        self._site, self._text = site, site.page.text
        clusters = cluster_mentions(mentions, site)
        self._closures = PlaceClosures(clusters, site)
        self._clusters = [cluster for cluster in clusters if not self._closures.is_gone(cluster)]
        self.closed_places = [
            Place(name=cluster.name, **_merge_address_parts([mention.address for mention in cluster.mentions]))
            for cluster in clusters
            if self._closures.is_gone(cluster)
        ]
        """The former addresses and permanently closed places, which get no record."""

    def build_records(self, contexts: ContextBuilder | None) -> list[Record]:
        return [
            Record(self._build_place(cluster), context=self._build_context(cluster, contexts) if contexts else "")
            for cluster in self._clusters
        ]

    @cached_property
    def _main_cluster(self) -> MentionCluster | None:
        """The one place that the page is about. What the page gives anywhere, such as a map, is this place's."""
        locations = [cluster for cluster in self._clusters if cluster.role == "location"]
        candidates = locations or [cluster for cluster in self._clusters if cluster.is_site_address]
        if len(candidates) != 1:
            return None
        cluster = candidates[0]
        is_page_subject = cluster.name and (self._site.is_in_title(cluster.name) or cluster.name == self._site.heading)
        return cluster if cluster.is_site_address or is_page_subject else None

    @cached_property
    def _positions(self) -> dict[MentionCluster, Point]:
        return assign_positions(self._clusters, self._main_cluster, self._site)

    @cached_property
    def _hours_selector(self) -> HoursSelector:
        return HoursSelector(self._site.page, self._clusters, self._site_clusters)

    @cached_property
    def _own_phones(self) -> dict[MentionCluster, PhoneMatch]:
        """The number of each cluster that has one beside its address or among the links of its row."""
        phones = {}
        for cluster in self._clusters:
            phone = cluster.phone
            if phone is None and (row_links := self._get_row_links(cluster)):
                phone = find_linked_phone(row_links, _get_country(cluster))
            if phone:
                phones[cluster] = phone
        return phones

    @cached_property
    def _site_clusters(self) -> list[MentionCluster]:
        """The locations of the site, or else its registered office. A site without a name is its main place."""
        if self._main_cluster and self._site.name is None:
            return [self._main_cluster]
        clusters = [cluster for cluster in self._clusters if cluster.is_site_address]
        if self._has_directory and 2 * len(clusters) < len(self._clusters):
            # In a directory of other businesses, a row has the site's name only because its own was missed.
            clusters = [cluster for cluster in clusters if any(each.block.row_count < 3 for each in cluster.mentions)]
        return [cluster for cluster in clusters if cluster.role == "location"] or clusters

    @cached_property
    def _shared_phone(self) -> PhoneMatch | None:
        """The number for the site's locations that have none of their own.

        It is the site's main number if no location has another. Otherwise its label must say that it is for all.
        """
        clusters = self._site_clusters
        country = _get_country(clusters[0])
        foreign_keys = {phone.key for cluster, phone in self._own_phones.items() if not cluster.is_site_address}
        if any(cluster in self._own_phones for cluster in clusters):
            return find_central_phone(self._site, country, foreign_keys)
        return find_site_phone(self._site, country, foreign_keys, requires_unique=len(clusters) > 1)

    def _get_row_links(self, cluster: MentionCluster) -> LinkTargets | None:
        for mention in cluster.mentions:
            if mention.block.element is not None:
                return LinkTargets(self._site.page, mention.block.element)
        return None

    def _select_phone(self, cluster: MentionCluster) -> PhoneMatch | None:
        if cluster in self._own_phones:
            return self._own_phones[cluster]
        return self._shared_phone if cluster in self._site_clusters else None

    def _build_place(self, cluster: MentionCluster) -> Place:
        mentions, site, text = cluster.mentions, self._site, self._text
        row_links = self._get_row_links(cluster)
        is_main_place = cluster is self._main_cluster
        slots = {slot: value for mention in reversed(mentions) for slot, value in mention.wrapper_slots.items()}
        phone = self._select_phone(cluster)
        point = parse_slot_position(slots) or self._positions.get(cluster)
        email = next(iter(find_emails(slots.get("email", ""))), None)
        email_links = site.links if is_main_place and cluster.is_site_address else row_links
        website = slots.get("website") or (site.home_url if cluster.is_site_address else None)
        hours = parse_slot_hours(slots.get("opening_hours")) or self._hours_selector.select_place_hours(
            cluster, is_main_place
        )
        return Place(
            name=cluster.full_name,
            phone=phone.printed if phone else None,
            phone_e164=phone.e164 if phone else None,
            email=email or find_email(mentions, text, email_links),
            website=website or find_website(mentions, text, row_links),
            opening_hours=add_closures(hours.value, self._closures.get_rules(cluster)),
            opening_hours_text=hours.text,
            lat=point.lat if point else None,
            lon=point.lon if point else None,
            precision="house" if point else None,
            role=cluster.role,
            confidence=compute_confidence(mentions),
            method=min((mention.method for mention in mentions), key=_METHODS.index),
            url=site.page.url,
            **_merge_address_parts([mention.address for mention in mentions]),
        )

    def _build_context(self, cluster: MentionCluster, contexts: ContextBuilder) -> str:
        row = max(cluster.mentions, key=lambda mention: mention.block.row_count)
        if cluster.role == "third_party":
            return contexts.build_block_context(cluster.mentions[0])
        if self._has_directory and row.block.list_path is None:
            return contexts.build_block_context(row)  # the title is about the rows, not about their publisher
        is_headline = row.block.row_count < 3 and cluster.name == self._site.heading
        if cluster.is_site_address or is_headline or cluster is self._main_cluster:
            return contexts.build_site_context()
        first_cluster = self._clusters[0]
        uses_page_title = not (first_cluster.is_site_address and self._site.is_site_name(self._site.heading))
        return (
            contexts.build_row_context(row, uses_page_title)
            if row.block.list_path
            else contexts.build_block_context(row)
        )

    @cached_property
    def _has_directory(self) -> bool:
        if "legal_page" in self._site.title_categories:
            return False
        row_count = sum(
            not cluster.is_site_address and cluster.role == "location" and cluster.mentions[0].block.row_count > 1
            for cluster in self._clusters
        )
        return row_count > 1
