"""Parses the coordinates in map URLs, data attributes, map scripts and geo tags."""

import re
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from ...knowledge.geo import Point
from ..page import Page
from ..page.parser import Element
from .links import LinkTargets

_MAX_SPREAD_KM = 0.3
_MIN_STREET_ZOOM = 14
_MAX_SCRIPT_LENGTH = 200_000
_CONTEXT_LENGTH = 100
_MAX_STATEMENT_LENGTH = 400

_LAT, _LON = r"(?P<lat>-?\d\d?\.\d{3,})", r"(?P<lon>-?\d{1,3}\.\d{3,})"  # fewer decimals give a town, not a house
_PAIR = re.compile(rf"[\s(\[]*{_LAT}\s*[,;]\s*{_LON}")
_DECIMALS = re.compile(r"\d\.\d{3}")
_ZOOM = re.compile(
    r"""(?i)(?:(?<!max)(?<!min)zoom["']?\s*[:=(]|[?&;]z=|setView\([^;]{1,80}?,(?=\s*\d\d?\s*[,)]))\s*["']?(\d\d?)\b"""
)


class PointSource(IntEnum):
    """In descending order of precision. The centre of a view need not be the place."""

    URL_MARKER = 0
    ATTRIBUTE = 1
    SCRIPT_MARKER = 2
    URL_CENTRE = 3
    SCRIPT_CENTRE = 4


class MapPoint(NamedTuple):
    point: Point
    source: PointSource
    element: Element
    statement: str = ""
    """For a point in a script, the code around it, which may include the text of its popup."""


def _compile_url_patterns(markers: Iterable[str], centres: Iterable[str]) -> list[tuple[re.Pattern[str], PointSource]]:
    marker_patterns = [(re.compile(pattern), PointSource.URL_MARKER) for pattern in markers]
    return marker_patterns + [(re.compile(pattern), PointSource.URL_CENTRE) for pattern in centres]


_MAP_URL_PARTS = (
    "maps.",
    "/maps",
    "/map.",
    "mapy.",
    "mapbox.",
    "mapquest",
    "staticmap",
    "streetmap.",
    "geo:",
    "waze.",
    "2gis.",
    "here.com",
)
_LONGITUDE_FIRST_URL = re.compile(r"yandex\.|2gis\.")
_LONGITUDE_FIRST_PATTERNS = _compile_url_patterns(
    [rf"(?:[?&;]pt=|\[point\]=|/geo/(?:\d+/)?){_LON},{_LAT}", rf"rtext=~{_LAT},{_LON}"],
    [rf"[?&;](?:ll|m)={_LON},{_LAT}"],
)
_URL_PATTERNS = _compile_url_patterns(
    [
        rf"!3d{_LAT}!4d{_LON}",
        rf"[?&;]m?lat(?:itude)?={_LAT}&(?:m?lon|lng|longitude)={_LON}",
        rf"(?:\bpin-[sml][^(/]{{0,30}}\(|marker=lonlat:){_LON},{_LAT}",  # Mapbox, Geoapify
        rf"(?:^geo:|[?&;](?:q|query|daddr|destination|markers?|to|coordinate)=(?:loc:|ll\.|[^&@]*@)?|\|)"
        rf"[ +]?{_LAT},[ +]?{_LON}",
        rf"(?:/(?:place|search|dir/[^/]*|l)/|/link/(?:map|to)/[^/]*,){_LAT},[ +]?{_LON}",
        rf"=point\.{_LAT}_{_LON}",
    ],
    [
        rf"!1d\d{{1,4}}(?:\.\d*)?!2d{_LON}!3d{_LAT}",  # an embedded map that shows less than 10 km
        rf"/@{_LAT},{_LON},(?:1[5-9]|2\d)[.\d]*z",
        rf"center=lonlat:{_LON},{_LAT}",
        rf"[?&;](?:ll|cp|center)={_LAT}[,~][ +]?{_LON}",
        rf"#map=1[5-9]/{_LAT}/{_LON}",
        rf"/static/{_LON},{_LAT},(?:1[4-9]|2\d)",  # Mapbox
        rf"[?&;]x={_LON}&y={_LAT}",  # Mapy.com
    ],
)
_URL_ATTRIBUTES = {"a": ("href",), "area": ("href",), "img": ("src", "data-src")}
_DEFERRED_EMBEDS = etree.XPath("descendant::*[not(self::iframe)]/@*[contains(., 'maps/embed')]")

_LATITUDE_ATTRIBUTES = ("data-lat", "data-latitude")
_LONGITUDE_ATTRIBUTES = ("data-lng", "data-lon", "data-long", "data-longitude")
_LATITUDE_ELEMENTS = etree.XPath(
    "(//@data-lat | //@data-latitude | //@data-latlng | //gmp-advanced-marker/@position)/.."
)
_META_NAME_PAIRS = (("place:location:latitude", "place:location:longitude"), ("og:latitude", "og:longitude"))

_MAP_API_NAMES = ("atLng", "LngLat", "LonLat", "L.map(", "L.marker(", "maps.Ma", "Maps.Map", "Placemark", "gl.Map")
_LONGITUDE_FIRST_LIBRARY = re.compile(r"mapboxgl|maplibregl|maptilersdk|LngLat|LonLat|ymaps3")
_SEPARATOR = r"""["']?\s*,\s*["']?"""
_ASSIGNMENT = r"""["']?\s*[:=]\s*(?:parseFloat\()?["']?"""
_NEXT_KEY = r"""["']?\)?\s*[,;\n]\s*(?:(?:var|let|const)\s+)?["']?\w{0,12}?"""
_LAT_KEY, _LON_KEY = "(?i:lat(?:itude)?)", "(?i:lng|lon|long|longitude)"
_SCRIPT_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"""(?:[Ll]atLng|Maps\.Location)\(\s*["']?{_LAT}{_SEPARATOR}{_LON}""",
        rf"""(?:LngLat|LonLat)\(\s*["']?{_LON}{_SEPARATOR}{_LAT}""",
        rf"{_LAT_KEY}{_ASSIGNMENT}{_LAT}{_NEXT_KEY}{_LON_KEY}{_ASSIGNMENT}{_LON}",
        rf"""\{{\s*["']?{_LON_KEY}{_ASSIGNMENT}{_LON}{_NEXT_KEY}{_LAT_KEY}{_ASSIGNMENT}{_LAT}""",
    )
]
_LATITUDE_FIRST_ARRAY = re.compile(rf"""\[\s*["']?{_LAT}{_SEPARATOR}{_LON}["']?\s*\]""")
_LONGITUDE_FIRST_ARRAY = re.compile(rf"""\[\s*["']?{_LON}{_SEPARATOR}{_LAT}["']?\s*\]""")
_ROLE_WORD = re.compile(r"(?i)(?P<marker>marker|position|placemark|setLngLat)|center|setView|(?P<bounds>bounds)")
_VARIABLE = re.compile(r"(\w+)\s*=\s*(?:new\s+)?[\w.]*\{?\s*$")


def find_map_points(page: Page) -> list[MapPoint]:
    """Return all points that the maps and map links of `page` show. Call it through `Page.get_derived`."""
    points = list(_iter_url_points(page)) if any(map(page.contains, _MAP_URL_PARTS)) else []
    if page.contains("data-lat") or page.contains("<gmp-"):
        points += _iter_attribute_points(page)
    if api_names := list(filter(page.contains, _MAP_API_NAMES)):
        for script in page.root.iter("script"):
            code = script.text or ""
            if len(code) < _MAX_SCRIPT_LENGTH and any(name in code for name in api_names):
                points += _iter_script_points(script, code)
    return points


def find_map_position(links: LinkTargets) -> Point | None:
    """Return the one position that the maps and map links in `links.element` show."""
    return select_unique_point(links.page.get_derived(_index_points_by_ancestor).get(links.element, []))


def select_unique_point(map_points: list[MapPoint]) -> Point | None:
    """Return the first point of the most precise source, if all points of that source are within 300 m of it."""
    best_source = min((map_point.source for map_point in map_points), default=None)
    return _get_unique_point([map_point.point for map_point in map_points if map_point.source is best_source])


def find_meta_position(meta: Mapping[str, str]) -> Point | None:
    pairs = [f"{meta[lat]},{meta.get(lon)}" for lat, lon in _META_NAME_PAIRS if lat in meta]
    points = map(parse_point, [*pairs, meta.get("geo.position", ""), meta.get("icbm", "")])
    return _get_unique_point(list(filter(None, points)))


def parse_slot_position(slots: Mapping[str, str]) -> Point | None:
    return parse_point(f"{slots['lat']},{slots.get('lon')}") if "lat" in slots else None


def parse_point(text: str) -> Point | None:
    """Parse "latitude, longitude" at the start of `text`."""
    match = _PAIR.match(text)
    return _convert_match(match) if match else None


def _index_points_by_ancestor(page: Page) -> dict[Element, list[MapPoint]]:
    points_by_ancestor: dict[Element, list[MapPoint]] = {}
    for map_point in page.get_derived(find_map_points):
        for element in (map_point.element, *map_point.element.iterancestors()):
            points_by_ancestor.setdefault(element, []).append(map_point)
    return points_by_ancestor


def _iter_url_points(page: Page) -> Iterator[MapPoint]:
    """Lazy loading and consent dialogs move the URL of a frame to another attribute, or to another element."""
    has_points = False
    for element in page.root.iter("iframe", *_URL_ATTRIBUTES):
        for name in _URL_ATTRIBUTES.get(str(element.tag)) or element.keys():
            for map_point in _parse_map_url(element.get(name, ""), element):
                has_points = True
                yield map_point
    if not has_points and page.contains("maps/embed"):
        for url in _DEFERRED_EMBEDS(page.root):
            yield from _parse_map_url(url, url.getparent())


def _parse_map_url(url: str, element: Element) -> list[MapPoint]:
    """Return the markers in `url`, or else the centre of its view."""
    if not _DECIMALS.search(url) or not any(part in url for part in _MAP_URL_PARTS):
        return []
    url = unquote(url)
    for pattern, source in _LONGITUDE_FIRST_PATTERNS if _LONGITUDE_FIRST_URL.search(url) else _URL_PATTERNS:
        if points := list(filter(None, map(_convert_match, pattern.finditer(url)))):
            is_precise = source is PointSource.URL_MARKER or _has_street_zoom(url)
            return [MapPoint(point, source, element) for point in points if is_precise]
    return []


def _iter_attribute_points(page: Page) -> Iterator[MapPoint]:
    for element in _LATITUDE_ELEMENTS(page.root):
        lat, lon = (_get_first_attribute(element, names) for names in (_LATITUDE_ATTRIBUTES, _LONGITUDE_ATTRIBUTES))
        pair = f"{lat},{lon}" if lat else _get_first_attribute(element, ("data-latlng", "position"))
        if point := parse_point(pair):
            yield MapPoint(point, PointSource.ATTRIBUTE, element)


def _get_first_attribute(element: Element, names: Iterable[str]) -> str:
    return next(filter(None, map(element.get, names)), "")


def _iter_script_points(script: Element, code: str) -> Iterator[MapPoint]:
    """The order of the coordinates in an array depends on the library."""
    array_pattern = _LONGITUDE_FIRST_ARRAY if _LONGITUDE_FIRST_LIBRARY.search(code) else _LATITUDE_FIRST_ARRAY
    has_street_zoom = _has_street_zoom(code)
    for pattern in (*_SCRIPT_PATTERNS, array_pattern):
        for match in pattern.finditer(code):
            point, source = _convert_match(match), _classify_script_point(code, match.start())
            if point and source is not None and (source is PointSource.SCRIPT_MARKER or has_street_zoom):
                before = code[max(0, match.start() - _MAX_STATEMENT_LENGTH) : match.start()].rpartition(";")[2]
                after = code[match.end() : match.end() + _MAX_STATEMENT_LENGTH].partition(";")[0]
                yield MapPoint(point, source, script, f"{before} {after}")


def _classify_script_point(code: str, offset: int) -> PointSource | None:
    """Classify by the nearest keyword, or by the use of the variable. Return None for bounds and comments."""
    context = code[max(0, offset - _CONTEXT_LENGTH) : offset]
    if context.rpartition("\n")[2].lstrip().startswith("//"):
        return None
    context = context.rpartition(";")[2]
    if variable := _VARIABLE.search(context):
        marker_use = rf"(?:[Mm]arker\(|Placemark\(|setLngLat\(|position\s*:)\s*\[?{variable[1]}\b"
        if re.search(marker_use, code):
            return PointSource.SCRIPT_MARKER
    keywords = list(_ROLE_WORD.finditer(context))
    if keywords and keywords[-1]["bounds"]:
        return None
    return PointSource.SCRIPT_MARKER if keywords and keywords[-1]["marker"] else PointSource.SCRIPT_CENTRE


def _has_street_zoom(text: str) -> bool:
    """The centre of a map of a whole town or region is not an address. An unknown zoom level is accepted."""
    levels = _ZOOM.findall(text)
    return not levels or max(map(int, levels)) >= _MIN_STREET_ZOOM


def _convert_match(match: re.Match[str]) -> Point | None:
    """A pair of whole degrees, such as (0, 0), is a default value."""
    lat, lon = float(match["lat"]), float(match["lon"])
    return Point(lat, lon) if abs(lat) <= 90 and abs(lon) <= 180 and (lat % 1 or lon % 1) else None


def _get_unique_point(points: list[Point]) -> Point | None:
    if points and all(points[0].distance_km(point) < _MAX_SPREAD_KM for point in points[1:]):
        return points[0]
    return None
