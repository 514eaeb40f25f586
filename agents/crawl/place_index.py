"""Collects the places of one site across its pages, and deduplicates them."""

from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import astuple, replace

from ...extraction.dedup.clustering import cluster_records
from ...extraction.dedup.keys import MatchKey, make_record_key
from ...extraction.dedup.merge import merge_records, rank_role
from ...extraction.places.phones import to_e164
from ...extraction.records import Place, Record
from ...extraction.results import ExtractionResult, format_row_key
from ...search.branches.policy import PageGain

_MIN_LIST_PLACE_COUNT = 4
_MAX_MERGED_OBSERVATIONS = 32  # a footer is observed on every page

type _AddressKey = tuple[str, tuple[int, ...], str, str]


class _SiteObservation(NamedTuple):
    place: Place
    key: MatchKey
    is_on_branch_page: bool
    is_on_site_page: bool
    link: str | None
    """The URL of a list row's own page."""


class SitePlaceIndex:
    def __init__(self) -> None:
        self._observations: list[_SiteObservation] = []
        self._addresses: set[_AddressKey] = set()
        self._occurrences: set[tuple[_AddressKey, bool]] = set()
        """Each address, with whether it was observed in a list or alone."""
        self._site_contacts: list[Place] = []
        self._contacts_by_url: dict[str, Place] = {}

    def add_page(self, url: str, result: ExtractionResult, among_branches: bool) -> PageGain:
        """`among_branches` is true for a page in the site's section on its branches."""
        details = result.details
        if details.contacts and details.is_site_page:
            self._site_contacts.append(details.contacts)
        if details.contacts and not result.records:
            self._contacts_by_url[url.rstrip("/")] = details.contacts
        addresses: set[_AddressKey] = set()
        for record in result.records:
            if record.place.street or record.place.po_box:
                key = make_record_key(record)
                link = details.row_links.get(format_row_key(record.place))
                self._observations.append(
                    _SiteObservation(record.place, key, among_branches, details.is_site_page, link)
                )
                if record.place.role != "third_party":
                    addresses.add(_get_address_key(key))
        occurrences = {(address, len(addresses) >= _MIN_LIST_PLACE_COUNT) for address in addresses}
        gain = PageGain(len(addresses - self._addresses), not occurrences <= self._occurrences)
        self._addresses |= addresses
        self._occurrences |= occurrences
        return gain

    def get_places(self) -> list[Place]:
        """Return each place once, without third parties. PO boxes are returned only if the site has no street."""
        clusters = cluster_records(self._observations, attrgetter("key"))
        clusters = [cluster for cluster in clusters if not _is_third_party(cluster)]
        clusters = [cluster for cluster in clusters if any(item.place.street for item in cluster)] or clusters
        return [_merge_observations(cluster, self._find_contacts(cluster, len(clusters) == 1)) for cluster in clusters]

    def _find_contacts(self, cluster: Sequence[_SiteObservation], is_only_place: bool) -> list[Place]:
        """Return the contact details on the place's own page and, for a site's only place, on pages about the site."""
        links = (observation.link.rstrip("/") for observation in cluster if observation.link)
        contacts = [self._contacts_by_url[link] for link in links if link in self._contacts_by_url]
        if is_only_place and any(observation.is_on_site_page for observation in cluster):
            contacts += sorted(self._site_contacts, key=attrgetter("confidence"), reverse=True)
        return contacts


def _get_address_key(key: MatchKey) -> _AddressKey:
    return "".join(key.street.words), key.street.numbers, key.street.addition, key.postcode or key.city


def _is_third_party(cluster: Sequence[_SiteObservation]) -> bool:
    return 2 * sum(observation.place.role == "third_party" for observation in cluster) > len(cluster)


def _merge_observations(cluster: Sequence[_SiteObservation], contacts: Sequence[Place]) -> Place:
    """Prefer a branch page, then the most complete record. `method` is ignored: it changes as wrappers are learned."""
    name_counts = Counter(observation.place.name for observation in cluster)

    def rank_observation(observation: _SiteObservation) -> tuple[int, ...]:
        place = observation.place
        field_count = sum(value is not None for value in astuple(replace(place, lat=None, lon=None, precision=None)))
        return rank_role(place), bool(place.name), observation.is_on_branch_page, field_count, name_counts[place.name]

    ranked = sorted(cluster, key=rank_observation, reverse=True)[:_MAX_MERGED_OBSERVATIONS]
    place = merge_records([*(Record(observation.place) for observation in ranked), *map(Record, contacts)]).place
    if place.phone and not place.phone_e164:  # the country may come from another page
        place = replace(place, phone_e164=to_e164(place.phone, place.country))
    return replace(place, confidence=max(observation.place.confidence or 0 for observation in cluster) or None)
