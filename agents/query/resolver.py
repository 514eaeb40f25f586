"""Validates a query and resolves its topic, record kind, area and period."""

from dataclasses import dataclass
from datetime import datetime
from math import isfinite

from msgspec.structs import replace

from ...config import limits
from ...config.errors import UsageError
from ...config.settings import Settings
from ...extraction.events.periods import parse_period
from ...extraction.kinds.registry import EVENT, KindSpec, get_kind, parse_kind_name
from ...extraction.map_index.typed_address import resolve_typed_location
from ...knowledge.gazetteer import reverse_geocode
from ...knowledge.geo import Area, Location, Point
from ...knowledge.topics import ANYTHING, Topic, adapt_topic_to_kind, find_topic
from ...knowledge.topics.validation import iter_ineffective_settings
from ...knowledge.towns import make_town_key
from ..protocol import Query
from .question_parser import parse_question


@dataclass(frozen=True)
class ResolvedQuery:
    query: Query
    """With the `kind`, `when` and `open_now` that the text of `Query.topic` implies."""
    topic: Topic
    area: Area
    town_in_topic: bool = False
    """`Query.topic` named a town, which replaced `near` or the position."""
    ineffective_settings: tuple[str, ...] = ()
    """Why settings of the user's topic have no effect."""

    @property
    def kind(self) -> KindSpec:
        return get_kind(self.query.kind)


def resolve_query(query: Query, settings: Settings) -> ResolvedQuery:
    """Raise UsageError if `query` is invalid or its location is unknown."""
    _validate_query(query)
    data_directory = settings.data_directory
    requested_kind = parse_kind_name(query.kind)
    centre = _resolve_centre(query)
    question = parse_question(query.topic, data_directory, centre, requested_kind)
    town_in_topic = False
    if question.location and not _is_same_town(question.location, centre):
        town_in_topic = centre is not None
        centre = resolve_typed_location(question.location)
    if centre is None:
        raise UsageError("say where: name a town in the question, or give either `near`, or both `lat` and `lon`")
    radius_km = next(km for km in (question.radius_km, query.radius_km, settings.query.radius_km) if km is not None)
    _validate_radius(radius_km)
    when = query.when or question.when
    parse_period(when, datetime.now())  # raises for an invalid `when`
    topic = question.topic or find_topic(ANYTHING, data_directory)
    ineffective_settings = () if topic.is_shipped or topic.is_free_text else tuple(iter_ineffective_settings(topic))
    topic = adapt_topic_to_kind(topic, _select_kind(requested_kind, topic, when).name, data_directory)
    query = replace(query, kind=topic.kind, when=when, open_now=query.open_now or question.open_now)
    return ResolvedQuery(query, topic, Area(centre, radius_km), town_in_topic, ineffective_settings)


def _validate_radius(radius_km: float) -> None:
    if not 0 < radius_km <= limits.MAX_RADIUS_KM:
        raise UsageError(f"the radius must be above 0 and at most {limits.MAX_RADIUS_KM} km")


def _validate_query(query: Query) -> None:
    if not query.topic.strip():
        raise UsageError("say what to look for, such as `pharmacy` or `anything`")
    if max(map(len, (query.topic, query.near or "", query.kind, query.when or ""))) > limits.MAX_QUERY_CHARACTERS:
        raise UsageError(f"a topic or a place may have up to {limits.MAX_QUERY_CHARACTERS} characters")
    if query.offset < 0 or query.limit < 1 or query.offset + query.limit > limits.MAX_QUERY_HITS:
        raise UsageError(f"offset and limit must select from the first {limits.MAX_QUERY_HITS:,} hits")


def _select_kind(requested_kind: KindSpec, topic: Topic, when: str | None) -> KindSpec:
    """The topic may override the default kind. A period implies events, as in "jazz tonight", unless it has tags."""
    if not requested_kind.is_default:
        return requested_kind
    kind = get_kind(topic.kind)
    return EVENT if kind.is_default and when and not topic.osm else kind


def _is_same_town(name: str, centre: Location | None) -> bool:
    return centre is not None and make_town_key(name) == make_town_key(centre.town or "")


def _resolve_centre(query: Query) -> Location | None:
    if query.lat is not None and query.lon is not None:
        if not (isfinite(query.lat + query.lon) and abs(query.lat) <= 90 and abs(query.lon) <= 180):
            raise UsageError("lat must lie between -90 and 90, and lon between -180 and 180")
        return reverse_geocode(Point(query.lat, query.lon))
    if not query.near or not query.near.strip():
        return None
    return resolve_typed_location(query.near)
