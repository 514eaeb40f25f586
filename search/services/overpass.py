"""Queries OpenStreetMap through the Overpass API."""

import asyncio
import re
from collections.abc import Mapping
from math import cos, degrees, floor, radians
from typing import ClassVar, NamedTuple

import msgspec
from msgspec.structs import replace

from ...config import limits
from ...knowledge.geo import EARTH_RADIUS_KM, Area, Point
from ...knowledge.osm_tags import TYPE_KEYS, TagCondition
from ...knowledge.topics import Topic
from ..http.client import HttpResponse
from ..http.errors import describe_error
from ..http.rate_limiter import parse_retry_after
from .base import DAY_SECONDS, Service, ServiceError
from .osm import OsmElement
from .osm_selection import OsmSelection, select_nearest_matches

_SINGLE_VALUE_KEYS = TYPE_KEYS - {"sport"}  # other keys often have lists, such as "pizza;pasta"
_NAME_KEYS = ("name", "brand", "operator", "amenity", "shop", "craft", "cuisine")
_MAX_NAME_PHRASES = 30  # the query must fit in a URL
_QUERY_TIMEOUT_SECONDS = 60  # a request may also wait 15 s in the server's queue
_MAX_QUERY_MEMORY_BYTES = 256 * limits.MB

_BUSY_STATUSES = (502, 503, 504)
_RETRY_DELAY_FACTORS = (5, 10, 20)
"""The delays before the retries, as multiples of the usual delay between requests."""

_HTML_ERROR = re.compile(rb"<strong[^<>]*>Error</strong>:([^<]{0,500})")
_STATUSES_BY_ERROR_TEXT = {b"::rate_limited": 429, b"::timeout": 504, b"too busy": 504}
"""The status that a failure has when the server does not report it with status 200."""
_MAX_ERROR_PAGE_BYTES = 16 * 1024


class _GridLevel(NamedTuple):
    radius_km: int
    cell_degrees: float


_GRID_LEVELS = (
    _GridLevel(2, 0.05),
    _GridLevel(5, 0.05),
    _GridLevel(10, 0.1),
    _GridLevel(25, 0.25),
    _GridLevel(50, 0.5),
)


class _OverpassResponse(msgspec.Struct, frozen=True):
    elements: list[OsmElement]
    remark: str | None = None


class _OverpassResult(msgspec.Struct, frozen=True):
    elements: list[OsmElement]
    cached_at: float | None = None


class Overpass(Service[_OverpassResult]):
    name = "OpenStreetMap"
    cache_ttl_seconds = 7 * DAY_SECONDS
    timeout_seconds = limits.OVERPASS_TIMEOUT_SECONDS
    status_hints: ClassVar[Mapping[int, str]] = {
        400: "it does not accept the topic's tags",
        406: "it refuses this client",
        429: "too many requests from your IP address",
        **dict.fromkeys(_BUSY_STATUSES, "it is too busy"),
    }

    async def select_elements(self, topic: Topic, area: Area, revalidate: bool = False) -> OsmSelection:
        """Raise ServiceError unless a response arrives within `OVERPASS_TIMEOUT_SECONDS`, including retries."""
        try:
            async with asyncio.timeout(limits.OVERPASS_TIMEOUT_SECONDS):
                result = await self.send_query(_build_parameters(topic, area), revalidate=revalidate)
        except TimeoutError:
            raise ServiceError(describe_error("timed out")) from None
        return await asyncio.to_thread(_select_from_result, result, topic, area)

    async def select_cached_elements(self, topic: Topic, area: Area) -> OsmSelection | None:
        """Use the cached response, however old it is. The selection is therefore not complete anywhere."""
        result = await self.read_cached_result(_build_parameters(topic, area))
        if result is None:
            return None
        return replace(await asyncio.to_thread(_select_from_result, result, topic, area), complete_radius_km=0.0)

    async def parse_response(self, response: HttpResponse) -> _OverpassResult:
        return replace(await super().parse_response(_correct_status(response)), cached_at=response.cached_at)

    def parse_body(self, body: bytes) -> _OverpassResult:
        if error_text := _find_html_error(body):
            if b"duplicate_query" in error_text:
                raise ServiceError("it is still running the same query; try again in a minute")
            raise ServiceError(f"it reports: {' '.join(error_text.decode(errors='replace').split())[:200]}")
        response = msgspec.json.decode(body, type=_OverpassResponse)
        if response.remark is not None:
            raise ServiceError("it aborted the query; try later, or with a smaller radius")
        return _OverpassResult(response.elements)

    def get_retry_delay_seconds(self, response: HttpResponse, retry_count: int) -> float | None:
        if _correct_status(response).status not in _BUSY_STATUSES or retry_count >= len(_RETRY_DELAY_FACTORS):
            return None
        return max(parse_retry_after(response) or 0.0, _RETRY_DELAY_FACTORS[retry_count] * self.get_delay_seconds())

    def get_backoff_seconds(self, response: HttpResponse) -> float:
        return super().get_backoff_seconds(_correct_status(response))


def _find_html_error(body: bytes) -> bytes | None:
    match = _HTML_ERROR.search(body, 0, _MAX_ERROR_PAGE_BYTES) if body[:64].lstrip().startswith(b"<") else None
    return match[1] if match else None


def _correct_status(response: HttpResponse) -> HttpResponse:
    """Give an HTML error page with status 200 the status that its message stands for, if there is one."""
    error_text = _find_html_error(response.body) or b""
    statuses = (status for text, status in _STATUSES_BY_ERROR_TEXT.items() if text in error_text)
    return replace(response, status=next(statuses, response.status))


def _select_from_result(result: _OverpassResult, topic: Topic, area: Area) -> OsmSelection:
    radius_km = _select_grid_level(topic, area.radius_km).radius_km
    return OsmSelection(
        elements=select_nearest_matches(result.elements, topic, area),
        fetched_at=result.cached_at,
        complete_radius_km=radius_km if topic.osm else 0.0,  # a query without tags asks for a subset of the matches
        boundary=f"{radius_km} km" if area.radius_km > radius_km else None,
    )


def _select_grid_level(topic: Topic, radius_km: float) -> _GridLevel:
    """Return the smallest level that covers `radius_km`. Queries without tags are costly, so their radius is capped."""
    if topic.is_anything:
        return _GRID_LEVELS[0]
    levels = _GRID_LEVELS if topic.osm else _GRID_LEVELS[:3]
    return next((level for level in levels if level.radius_km >= radius_km), levels[-1])


def compute_bounding_box(point: Point, radius_km: float, cell_degrees: float) -> tuple[float, float, float, float]:
    """Return south, west, north and east of the grid cell of `point`, enlarged by `radius_km`.

    All points of a cell get the same box, so the query is cacheable and does not reveal `point`.
    """
    cell_south = floor(point.lat / cell_degrees) * cell_degrees
    cell_west = floor(point.lon / cell_degrees) * cell_degrees
    lat_margin = degrees(radius_km / EARTH_RADIUS_KM)
    south, north = max(-90.0, cell_south - lat_margin), min(90.0, cell_south + cell_degrees + lat_margin)
    lon_margin = lat_margin / max(cos(radians(max(-south, north))), 1e-9)
    if lon_margin >= 90:
        return south, -180.0, north, 180.0
    return south, _wrap_longitude(cell_west - lon_margin), north, _wrap_longitude(cell_west + cell_degrees + lon_margin)


def _wrap_longitude(lon: float) -> float:
    return (lon + 180) % 360 - 180


def _build_parameters(topic: Topic, area: Area) -> dict[str, str]:
    level = _select_grid_level(topic, area.radius_km)
    box = compute_bounding_box(area.centre.point, level.radius_km, level.cell_degrees)
    corners = ",".join(f"{value:.3f}" for value in box)
    statements = "".join(f"nwr{tag_filter}({corners});" for tag_filter in dict.fromkeys(_build_filters(topic)))
    settings = f"[out:json][timeout:{_QUERY_TIMEOUT_SECONDS}][maxsize:{_MAX_QUERY_MEMORY_BYTES}]"
    return {"data": f"{settings};({statements});out center;"}


def _build_filters(topic: Topic) -> list[str]:
    """Exclusions and `topic.filters` are applied to the response, so "thai restaurant" shares that of "restaurant"."""
    if topic.osm_selectors:
        return [
            "".join(_build_tag_filter(condition) for condition in selector if not condition.is_negated)
            for selector in topic.osm_selectors
        ]
    if topic.is_anything:
        return ['["name"]["website"]', '["name"]["contact:website"]']
    patterns = (".".join(re.findall(r"\w+", phrase)) for phrase in topic.name_phrases[:_MAX_NAME_PHRASES])
    pattern = "|".join(filter(None, patterns)) or "^$"
    return [f'["{key}"~"{pattern}",i]' for key in _NAME_KEYS]


def _build_tag_filter(condition: TagCondition) -> str:
    key, values = _quote_string(condition.key), condition.values
    if not values:
        return f"[{key}]"
    if len(values) == 1 and condition.key in _SINGLE_VALUE_KEYS:
        return f"[{key}={_quote_string(values[0])}]"
    pattern = f"(^|;) *({'|'.join(values)}) *(;|$)"
    return f"[{key}~{_quote_string(pattern)}]"


def _quote_string(text: str) -> str:
    return msgspec.json.encode(text).decode()  # Overpass QL uses the escapes of JSON
