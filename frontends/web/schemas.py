"""The query parameters and response types of the HTTP API. The OpenAPI document is generated from them."""

from typing import Annotated, Any

import msgspec
from aiohttp import web
from msgspec import Meta

from ...agents.protocol import Interpretation, Progress, Query, Update
from ...config import limits
from ...config.errors import UsageError
from ...extraction.records import Row
from ...knowledge.geo import Area
from ...store.hits import Hit
from .bodies import format_validation_error
from .view_models import Card, build_card, sanitize_web_url


class QueryParams(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A topic and a location: either `near`, or `lat` and `lon`, unless `q` names one."""

    q: Annotated[str, Meta(max_length=limits.MAX_QUERY_CHARACTERS, description="A question, a topic or a name.")]
    near: Annotated[str, Meta(max_length=limits.MAX_QUERY_CHARACTERS, description="A town or postcode.")] | None = None
    lat: Annotated[float, Meta(ge=-90, le=90, description="With `lon`, instead of `near`.")] | None = None
    lon: Annotated[float, Meta(ge=-180, le=180, description="With `lat`, instead of `near`.")] | None = None
    radius_km: (
        Annotated[float, Meta(gt=0, le=limits.MAX_RADIUS_KM, description="Default: from the settings.")] | None
    ) = None
    kind: Annotated[
        str, Meta(max_length=limits.MAX_QUERY_CHARACTERS, description="`place`, `event`, `timetable` or your own.")
    ] = "place"
    when: (
        Annotated[str, Meta(max_length=limits.MAX_QUERY_CHARACTERS, description="`today`, `weekend`, `2027-06-05`.")]
        | None
    ) = None
    open_now: Annotated[bool, Meta(description="Omit places that are known to be closed.")] = False
    search: Annotated[bool, Meta(description="`false`: answer at once, from the store alone.")] = True
    refresh: Annotated[bool, Meta(description="Bypass all caches, and fetch every page again.")] = False
    offset: Annotated[int, Meta(ge=0, lt=limits.MAX_QUERY_HITS, description="Skip this many of the nearest.")] = 0
    limit: Annotated[int, Meta(ge=1, le=limits.MAX_PLACES_PER_RESPONSE, description="Return at most this many.")] = 200

    def __post_init__(self) -> None:
        if (self.near is not None, self.lat is not None, self.lon is not None) not in _VALID_LOCATION_COMBINATIONS:
            raise ValueError("say where to look: either `near`, or both `lat` and `lon`")

    def to_query(self) -> Query:
        return Query(self.q, **{name: getattr(self, name) for name in QueryParams.__struct_fields__ if name != "q"})


_VALID_LOCATION_COMBINATIONS = ((True, False, False), (False, True, True), (False, False, False))


class PlacesParams(QueryParams, frozen=True):
    format: Annotated[str, Meta(description="`json`, or a file: `jsonl`, `csv`, `geojson`, `vcard`, `ical`.")] = "json"
    id: Annotated[str, Meta(description="Return only the place with this `id`.")] | None = None


class StreamParams(QueryParams, frozen=True):
    follow: Annotated[bool, Meta(description="Stay open after `done`, for changes of the query.")] = False
    cards: Annotated[bool, Meta(description="Add the display text and links of each place.")] = False


def parse_query_params[P: QueryParams](request: web.Request, params_type: type[P]) -> P:
    """Validate the URL's query string as `params_type`. Empty values count as missing."""
    values = {name: value.strip() for name, value in request.query.items() if value.strip() and name != "token"}
    if unknown_names := sorted(values.keys() - params_type.__struct_fields__):
        raise UsageError(
            f"there is no parameter `{unknown_names[0]}`; there are {', '.join(params_type.__struct_fields__)}"
        )
    try:
        return msgspec.convert(values, params_type, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(format_validation_error(error)) from error


class QueryResponse(msgspec.Struct, frozen=True):
    places: Annotated[list[Row], Meta(description="Records of any kind. Nearest first; events soonest first.")]
    kind: Annotated[str, Meta(description="The kind of the records. The words of `q` may have chosen it.")]
    interpretation: Annotated[Interpretation | None, Meta(description="How `q` was understood.")]
    area: Area
    progress: Progress
    notices: Annotated[
        tuple[str, ...], Meta(description="Messages for the user: which town was chosen, why nothing was found.")
    ]
    failures: Annotated[tuple[str, ...], Meta(description="Errors; the answer may be incomplete.")]
    credits: Annotated[tuple[str, ...], Meta(description="Attribution to show with the places.")]
    link: Annotated[str | None, Meta(description="The topic's own link, when nothing is open.")]


class PlacesResponse(QueryResponse, frozen=True):
    """One page of an answer."""

    next: Annotated[str | None, Meta(description="The path and query of the next page.")]


class StreamEvent(QueryResponse, frozen=True, omit_defaults=True):
    """The delta to the previous event: `places` are new or changed."""

    removed: Annotated[tuple[str, ...], Meta(description="The ids of places that are no longer in the answer.")]
    more: Annotated[bool, Meta(description="There are places beyond `limit`.")]
    done: Annotated[bool, Meta(description="The search of this area has ended.")]
    cards: Annotated[list[Card] | None, Meta(description="With `cards=true`: one for each of `places`.")] = None


def build_places_response(update: Update, next_page: str | None) -> PlacesResponse:
    return PlacesResponse(**_get_common_fields(update), next=next_page)


def build_stream_event(update: Update, with_cards: bool) -> StreamEvent:
    cards = [build_card(hit) for hit in update.hits] if with_cards else None
    return StreamEvent(
        **_get_common_fields(update), removed=update.removed, more=update.more, done=update.done, cards=cards
    )


def _get_common_fields(update: Update) -> dict[str, Any]:
    copied_fields = {
        name: getattr(update, name)
        for name in ("kind", "interpretation", "area", "progress", "notices", "failures", "credits")
    }
    return copied_fields | {"places": [_to_row(hit) for hit in update.hits], "link": sanitize_web_url(update.link)}


def _to_row(hit: Hit) -> Row:
    return hit.to_row() | {"bearing": hit.bearing}
