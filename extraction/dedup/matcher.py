"""The decision whether two records describe the same entity. Every function here is symmetric."""

from enum import Enum, IntEnum, auto
from math import inf

from .keys import MatchKey, Subject
from .streets import Similarity, compare_street_names, compare_streets

_SAME_ENTRANCE_KM = 0.04
_SAME_STREET_KM = 1.0


class MatchLevel(IntEnum):
    DIFFERENT = 0
    POSSIBLE = 1
    """One field conflicts or cannot be compared. Sufficient within one site, where names are inferred from text."""
    LIKELY = 2
    """The same, unless another record matches equally well, as a chain's branch or a building's tenant can."""
    CERTAIN = 3


class _Agreement(Enum):
    UNKNOWN = auto()
    EQUAL = auto()
    CONTAINED = auto()
    CONFLICT = auto()


def match_records(first: MatchKey, second: MatchKey) -> MatchLevel:
    """Grade the evidence that `first` and `second` are the same place, event or other entity."""
    level = _match_locations(first, second) if first.subject == second.subject else MatchLevel.DIFFERENT
    if level or first.subject.is_place:
        return level
    is_compatible = _are_subjects_compatible(first.subject, second.subject)
    if is_compatible and _compare_cities(first, second) is not _Agreement.CONFLICT:
        return MatchLevel.POSSIBLE
    return MatchLevel.DIFFERENT


def match_addresses(first: MatchKey, second: MatchKey) -> MatchLevel:
    """Like `match_records`, but the tenants of one building match each other."""
    if not (first.street.words and second.street.words):
        return MatchLevel.DIFFERENT
    similarity = compare_streets(first.street, second.street)
    if similarity is Similarity.VARIANT:
        return match_records(first, second)
    if similarity is Similarity.DIFFERENT or (similarity is Similarity.PARTIAL and not first.has_address):
        return MatchLevel.DIFFERENT
    locality = _compare_localities(first, second)
    if locality is _Agreement.CONFLICT:
        return MatchLevel.DIFFERENT
    is_exact = similarity is Similarity.EQUAL and locality is _Agreement.EQUAL
    return MatchLevel.CERTAIN if is_exact else MatchLevel.POSSIBLE


def _are_subjects_compatible(first: Subject, second: Subject) -> bool:
    """One title may be part of the other, and one start may lack its time."""
    has_same_title = first.title in second.title or second.title in first.title
    shorter_start, longer_start = sorted((first.start, second.start), key=len)
    has_same_start = longer_start.startswith(shorter_start) if shorter_start else not longer_start
    return first.kind == second.kind and first.slots == second.slots and has_same_title and has_same_start


def _match_locations(first: MatchKey, second: MatchKey) -> MatchLevel:
    locality = _compare_localities(first, second)
    if locality is _Agreement.CONFLICT:
        return MatchLevel.DIFFERENT
    if first.has_address and second.has_address:
        level = _match_with_addresses(first, second)
    else:
        level = _match_without_address(first, second, locality)
    return min(level, MatchLevel.POSSIBLE) if locality is _Agreement.UNKNOWN else level


def _match_with_addresses(first: MatchKey, second: MatchKey) -> MatchLevel:
    similarity = compare_streets(first.street, second.street)
    if similarity is Similarity.DIFFERENT:
        return MatchLevel.DIFFERENT
    name, phone = _compare_names(first, second), _compare_values(first.phone, second.phone)
    if _compare_token_sets(first.unit, second.unit) is _Agreement.CONFLICT:
        # One publisher that states two units means two places. Two publishers may describe one unit differently.
        is_confirmed = _Agreement.EQUAL in (name, phone) and _Agreement.CONFLICT not in (name, phone)
        return MatchLevel.LIKELY if is_confirmed and first.publisher != second.publisher else MatchLevel.DIFFERENT
    if similarity is Similarity.VARIANT:
        return _match_number_variants(first, second, name, phone)
    level = _match_tenants(first, second, name, phone)
    has_same_identity = name is _Agreement.EQUAL or (phone is _Agreement.EQUAL and name is not _Agreement.CONFLICT)
    is_confirmed = has_same_identity or _is_own_website(first, second)
    return level if similarity is Similarity.EQUAL or is_confirmed else min(level, MatchLevel.POSSIBLE)


def _match_tenants(first: MatchKey, second: MatchKey, name: _Agreement, phone: _Agreement) -> MatchLevel:
    """Match two records at one address, given the agreement of their names and phones."""
    if phone is _Agreement.EQUAL:
        return MatchLevel.LIKELY if name is _Agreement.CONFLICT else MatchLevel.CERTAIN
    if name is _Agreement.EQUAL:
        return MatchLevel.CERTAIN
    if _Agreement.CONFLICT not in (name, phone) and not _is_named_after_neighbour(first, second):
        return MatchLevel.LIKELY
    if _is_own_website(first, second):  # an imprint names the owner, and a map may have an outdated phone
        return MatchLevel.LIKELY
    if name is phone and not (first.is_registered_office or second.is_registered_office):
        return MatchLevel.DIFFERENT
    return MatchLevel.POSSIBLE


def _is_named_after_neighbour(first: MatchKey, second: MatchKey) -> bool:
    """Whether one name extends the other at its start and each has its own site: "Casino" and "Sports Bar Casino"."""
    hosts = (key.website.partition("/")[0] for key in (first, second))
    has_other_start = bool(first.name and second.name) and first.name[0] != second.name[0]
    return has_other_start and _compare_values(*hosts) is _Agreement.CONFLICT


def _match_number_variants(first: MatchKey, second: MatchKey, name: _Agreement, phone: _Agreement) -> MatchLevel:
    """17 and 17a are neighbours, unless the phone, the website or the exact position shows otherwise."""
    if name is _Agreement.CONFLICT:
        return MatchLevel.DIFFERENT
    if name is _Agreement.EQUAL and (phone is _Agreement.EQUAL or _have_same_entrance(first, second)):
        return MatchLevel.CERTAIN
    if phone is _Agreement.EQUAL or _is_own_website(first, second):
        return MatchLevel.LIKELY
    return MatchLevel.DIFFERENT


def _match_without_address(first: MatchKey, second: MatchKey, locality: _Agreement) -> MatchLevel:
    """Match two records of which at least one lacks a street or a house number."""
    distance_km = _compute_distance_km(first, second)
    if max(first.position_error_km, second.position_error_km) < distance_km < inf:
        return MatchLevel.DIFFERENT
    name, phone = _compare_names(first, second), _compare_values(first.phone, second.phone)
    has_same_entrance = _have_same_entrance(first, second)
    if has_same_entrance and name is _Agreement.EQUAL:
        return MatchLevel.CERTAIN
    has_streets = bool(first.street.words and second.street.words)
    # A corner shop, or one in a named shopping centre, may be on different streets in two sources.
    may_differ_in_street = has_same_entrance or (phone is _Agreement.EQUAL and first.publisher != second.publisher)
    if has_streets and not may_differ_in_street and not compare_street_names(first.street, second.street):
        return MatchLevel.DIFFERENT
    has_same_website = _compare_values(first.website, second.website) is _Agreement.EQUAL
    is_confirmed = (
        _Agreement.EQUAL in (name, phone)
        or (has_same_entrance and name is _Agreement.CONTAINED)
        or _is_own_website(first, second)
        or (name is not _Agreement.CONFLICT and (has_same_website or not first.subject.is_place))
    )
    if is_confirmed and phone is not _Agreement.CONFLICT and locality is not _Agreement.UNKNOWN:
        return MatchLevel.LIKELY
    is_same_street = has_streets and compare_streets(first.street, second.street) is Similarity.EQUAL
    is_two_tenants = name is phone is _Agreement.CONFLICT
    return MatchLevel.POSSIBLE if is_same_street and not is_two_tenants else MatchLevel.DIFFERENT


def _compare_localities(first: MatchKey, second: MatchKey) -> _Agreement:
    """Compare postcodes, positions and cities. The country, which is often inferred, is the weakest evidence."""
    has_postcodes = bool(first.postcode and second.postcode)
    if has_postcodes and (first.postcode.startswith(second.postcode) or second.postcode.startswith(first.postcode)):
        return _Agreement.EQUAL
    city, distance_km = _compare_cities(first, second), _compute_distance_km(first, second)
    if city is not _Agreement.EQUAL and _compare_values(first.country, second.country) is _Agreement.CONFLICT:
        return _Agreement.CONFLICT
    exact_position_count = first.has_exact_position + second.has_exact_position
    if has_postcodes:
        is_adjacent = city is _Agreement.EQUAL and first.postcode[:-1] == second.postcode[:-1]
        is_same = distance_km <= _SAME_STREET_KM or (is_adjacent and exact_position_count < 2)
    elif distance_km == inf:
        return city
    elif city is _Agreement.CONFLICT and not exact_position_count:  # the positions are those of two towns
        is_same = distance_km <= _SAME_STREET_KM
    else:
        is_same = distance_km <= max(first.position_error_km, second.position_error_km, _SAME_STREET_KM)
    return _Agreement.EQUAL if is_same else _Agreement.CONFLICT


def _compare_cities(first: MatchKey, second: MatchKey) -> _Agreement:
    """One may add a district or a river: "Frankfurt" equals "Frankfurt am Main"."""
    if not (first.city and second.city):
        return _Agreement.UNKNOWN
    return _Agreement.EQUAL if first.city in second.city or second.city in first.city else _Agreement.CONFLICT


def _compare_names(first: MatchKey, second: MatchKey) -> _Agreement:
    """Spacing and word order are ignored, and either name may add the city."""
    if not (first.name and second.name):
        return _Agreement.UNKNOWN
    cities = (first.city, second.city)
    first_name, second_name = ("".join(word for word in key.name if word not in cities) for key in (first, second))
    if first_name and first_name == second_name:
        return _Agreement.EQUAL
    return _compare_token_sets(first.name, second.name)


def _compare_token_sets(first: tuple[str, ...], second: tuple[str, ...]) -> _Agreement:
    if not (first and second):
        return _Agreement.UNKNOWN
    first_set, second_set = set(first), set(second)
    if first_set == second_set:
        return _Agreement.EQUAL
    return _Agreement.CONTAINED if first_set < second_set or second_set < first_set else _Agreement.CONFLICT


def _compare_values(first: str, second: str) -> _Agreement:
    if not (first and second):
        return _Agreement.UNKNOWN
    return _Agreement.EQUAL if first == second else _Agreement.CONFLICT


def _is_own_website(first: MatchKey, second: MatchKey) -> bool:
    """Whether one record was extracted from the site that the other, from another source, gives as its website."""
    return first.publisher != second.publisher and (_is_published_by(first, second) or _is_published_by(second, first))


def _is_published_by(key: MatchKey, owner: MatchKey) -> bool:
    """A record with a website elsewhere is not the owner's, as with the tenants on a shopping centre's site."""
    return (
        bool(key.publisher) and key.publisher == owner.website and key.website.partition("/")[0] in ("", key.publisher)
    )


def _have_same_entrance(first: MatchKey, second: MatchKey) -> bool:
    are_exact = first.has_exact_position and second.has_exact_position
    return are_exact and _compute_distance_km(first, second) <= _SAME_ENTRANCE_KM


def _compute_distance_km(first: MatchKey, second: MatchKey) -> float:
    """Return infinity if a position is unknown."""
    return first.point.distance_km(second.point) if first.point and second.point else inf
