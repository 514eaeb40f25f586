"""Positions from map links, embeds, static maps and scripts."""

from html import escape

import pytest

import mia
from mia.knowledge.geo import Point
from mia.knowledge.position_check import contradicts_address

TITLE = "<title>Contact | Plover Hardware</title>"
BODY = "<h1>Plover Hardware</h1><p>214 Alder Street<br>Duluth, MN 55802</p>"
LAT, LON = 46.7812, -92.1013
BRANCHES = [
    ("Canal Side", "214 Alder Street, Duluth, MN 55802", LAT, LON),
    ("Hilltop", "90 Larch Avenue, Chicago, IL 60614", 41.9227, -87.6533),
    ("Riverside", "7 Sumac Road, Denver, CO 80202", 39.7525, -104.9995),
]
BRANCH_POSITIONS = [(lat, lon) for *_, lat, lon in BRANCHES]
FRAME = "<iframe src='https://maps.google.com/maps?q={lat},{lon}&output=embed'></iframe>"
LINK = "<a href='https://www.google.com/maps/dir//{lat},{lon}'>Directions</a>"


@pytest.fixture(autouse=True)
def home():
    """All cases share one data directory, so the knowledge base is opened once."""


def extract_positions(html):
    return [(place.lat, place.lon) for place in mia.extract(html)]


def insert_coordinates(template):
    return template.replace("LAT", str(LAT)).replace("LON", str(LON))


def render_branches(row, branches=BRANCHES):
    return "".join(row.format(name=name, address=address, lat=lat, lon=lon) for name, address, lat, lon in branches)


@pytest.mark.parametrize("title", [TITLE, ""])
@pytest.mark.parametrize(
    ("tag", "attribute", "url"),
    [
        ("a", "href", "https://www.google.com/maps/search/?api=1&query=LAT,LON"),
        ("a", "href", "https://www.google.com/maps/place/Plover/@46.7,-92.2,12z/data=!3dLAT!4dLON"),
        ("a", "href", "https://maps.apple.com/?ll=LAT,LON"),
        ("a", "href", "https://waze.com/ul?ll=LAT%2CLON&navigate=yes"),
        ("a", "href", "https://yandex.com/maps/?ll=-92.2001,46.7001&pt=LON,LAT&z=12"),
        ("a", "href", "https://mapy.com/en/zakladni?x=LON&y=LAT&z=17"),
        ("a", "href", "https://map.kakao.com/link/to/Plover,LAT,LON"),
        ("a", "href", "geo:LAT,LON"),
        ("iframe", "src", "https://www.openstreetmap.org/export/embed.html?bbox=-92.2,46.7,-92.0,46.8&marker=LAT,LON"),
        ("iframe", "data-src", "https://www.google.com/maps/embed?pb=!1m18!1m12!1m3!1d2732.1!2dLON!3dLAT!2m3"),
        ("div", "data-map-src", "https://www.google.com/maps/embed?pb=!1m18!1m12!1m3!1d2732.1!2dLON!3dLAT!2m3"),
        ("img", "src", "https://maps.googleapis.com/maps/api/staticmap?center=LAT,LON&zoom=15&markers=LAT,LON"),
        ("img", "src", "https://maps.googleapis.com/maps/api/staticmap?zoom=9&markers=color:red%7CLAT,LON"),
        ("img", "src", "https://maps.googleapis.com/maps/api/staticmap?center=LAT,LON&zoom=16"),
        ("img", "src", "https://api.mapbox.com/styles/v1/mapbox/streets-v12/static/pin-s+f00(LON,LAT)/auto/400x300"),
    ],
)
def test_position_in_a_url(tag, attribute, url, title):
    element = f'<{tag} {attribute}="{escape(insert_coordinates(url))}"></{tag}>'
    assert extract_positions(title + BODY + element) == [(LAT, LON)]


@pytest.mark.parametrize(
    "code",
    [
        "new google.maps.Marker({map: map, position: new google.maps.LatLng(LAT, LON)});",
        "const shop = {lat: LAT, lng: LON}; map = new google.maps.Map(div, {zoom: 4, center: shop});"
        "new google.maps.Marker({position: shop, map});",
        "new google.maps.Map(div, {center: {lng: LON, lat: LAT}, zoom: 16});",
        "var lat = 'LAT';\nvar lng = 'LON';\nnew google.maps.Map(div, {center: new google.maps.LatLng(lat, lng)});",
        "// new google.maps.Marker({position: {lat: 46.7001, lng: -92.2001}});\n"
        "new google.maps.Marker({position: {lat: LAT, lng: LON}});",
        "var map = L.map('map').setView([46.7001, -92.2001], 11); L.marker([LAT, LON]).addTo(map);",
        "L.map('map').setView([LAT, LON], 17); L.tileLayer(url, {maxZoom: 19});",
        "L.marker([51.505, -0.091]); L.marker([LAT, LON]);",
        "new mapboxgl.Map({container: 'map', center: [LON, LAT], zoom: 15});",
        "new maplibregl.Marker().setLngLat([LON, LAT]).addTo(map);",
        "new ol.View({center: ol.proj.fromLonLat([LON, LAT]), zoom: 16});",
        "map.geoObjects.add(new ymaps.Placemark([LAT, LON]));",
    ],
)
def test_position_in_a_map_script(code):
    assert extract_positions(f"{TITLE}{BODY}<script>{insert_coordinates(code)}</script>") == [(LAT, LON)]


@pytest.mark.parametrize(
    "markup",
    [
        "<script>L.map('map').setView([LAT, LON], 9); L.tileLayer(url, {maxZoom: 19});</script>",
        "<script>L.marker([LAT, LON]); L.marker([46.7001, -92.2001]);</script>",
        "<script>L.marker([40.7128, -74.0061]);</script>",
        "<script>visitor = {lat: LAT, lng: LON};</script>",
        "<img src='https://maps.googleapis.com/maps/api/staticmap?center=LAT,LON&zoom=8'>",
        "<a href='https://maps.google.com/?q=LAT,92.1013'>Map</a>",
        "<meta name='geo.position' content='50.3569;7.5889'>",
    ],
)
def test_imprecise_ambiguous_or_contradictory_position_is_dropped(markup):
    assert extract_positions(TITLE + BODY + insert_coordinates(markup)) == [(None, None)]


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(
    "row",
    [
        "<div><h3>{name}</h3><p>{address}</p>" + LINK + "</div>",
        "<div>" + FRAME + "<h3>{name}</h3><p>{address}</p></div>",
        "<div data-lat='{lat}' data-lng='{lon}'><h3>{name}</h3><p>{address}</p></div>",
        "<h3>{name}</h3><p>{address}</p>" + FRAME,
        "<h3>{name}</h3>" + FRAME + "<p>{address}</p>",
        "<p>{name}<br>{address}</p><p>" + LINK + "</p>",
        "<h3>{name}</h3><p>{address}</p><script>L.marker([{lat}, {lon}]).addTo(map);</script>",
    ],
)
def test_each_branch_gets_its_own_position(row, count):
    assert extract_positions(TITLE + render_branches(row, BRANCHES[:count])) == BRANCH_POSITIONS[:count]


def test_markers_in_one_town_are_assigned_by_their_popups():
    branches = [BRANCHES[0], ("Hilltop", "90 Larch Avenue, Duluth, MN 55811", 46.8101, -92.1602)]
    script = render_branches("L.marker([{lat}, {lon}]).bindPopup('{address}');", branches[::-1])
    html = f"{TITLE}{render_branches('<h3>{name}</h3><p>{address}</p>', branches)}<script>{script}</script>"
    assert extract_positions(html) == [(LAT, LON), (46.8101, -92.1602)]


def test_one_map_for_several_branches_in_a_town_is_not_assigned():
    branches = [BRANCHES[0], ("Hilltop", "90 Larch Avenue, Duluth, MN 55811", 0, 0)]
    html = TITLE + render_branches("<h3>{name}</h3><p>{address}</p>", branches) + FRAME.format(lat=LAT, lon=LON)
    assert extract_positions(html) == [(None, None)] * 2


@pytest.mark.parametrize(
    ("lat", "lon", "city", "country", "expected"),
    [
        (LAT, LON, "Duluth", "US", False),
        (34.0029, -84.1446, "Duluth", "US", False),  # the namesake in Georgia
        (LAT, LAT, "Duluth", "US", True),
        (39.7525, -104.9995, "Duluth", None, True),
        (50.3569, 7.5889, "Unlistedhausen", "DE", False),
        (7.5889, 50.3569, "Unlistedhausen", "DE", True),
        (7.5889, 50.3569, "Unlistedhausen", None, False),
        (-25.3444, 131.0369, None, "AU", False),  # far from any large town
        (35.6341, 139.7156, "品川区", "JP", False),
    ],
)
def test_contradicts_address(lat, lon, city, country, expected):
    assert contradicts_address(Point(lat, lon), city, country) is expected
