"""Finds the town and the time zone at a point."""

from functools import lru_cache

from ...config.errors import UsageError
from ..geo import Location, Point
from .entries import Town
from .index import select_time_zones_near, select_towns_near

_SEARCH_RADII_KM = (30, 300)
_SEARCH_RADII_DEGREES = (0.04, 0.3, 3)
_TOWN_MARGIN_KM = 5
_CELLS_PER_DEGREE = 20
_CELL_DIAGONAL_KM = 8


def find_town_at(point: Point) -> Town | None:
    """Return the largest town that covers `point`, which prefers a city to its district, or else the nearest."""
    towns = _find_candidate_towns(round(point.lat * _CELLS_PER_DEGREE), round(point.lon * _CELLS_PER_DEGREE))
    if not towns:
        return None
    distances = {town: point.distance_km(town.point) for town in towns}
    nearest = min(towns, key=lambda town: distances[town])
    region_towns = [town for town in towns if (town.country, town.region) == (nearest.country, nearest.region)]
    covering_towns = [town for town in region_towns if distances[town] <= town.radius_km]
    if covering_towns:
        return max(covering_towns, key=lambda town: town.population)
    return min(region_towns, key=lambda town: distances[town] - town.radius_km)


@lru_cache(maxsize=4096)
def _find_candidate_towns(row: int, column: int) -> tuple[Town, ...]:
    """Return the towns that `find_town_at` can choose for any point of the grid cell at `row` and `column`."""
    centre = Point(row / _CELLS_PER_DEGREE, column / _CELLS_PER_DEGREE)
    for radius_km in _SEARCH_RADII_KM:
        if towns := select_towns_near(centre, radius_km):
            distances = {town: centre.distance_km(town.point) for town in towns}
            max_distance = min(distances.values()) + _CELL_DIAGONAL_KM
            return tuple(town for town in towns if distances[town] - town.radius_km <= max_distance)
    return ()


def reverse_geocode(point: Point) -> Location:
    """Return `point` with the nearest town and its country. Both are None far from any town."""
    if not (-90 <= point.lat <= 90 and -180 <= point.lon <= 180):
        raise UsageError("invalid coordinates: latitude comes first, from -90 to 90, then longitude, from -180 to 180")
    town = find_town_at(point)
    if town is None:
        return Location(point, "house", f"{point.lat:.2f},{point.lon:.2f}")
    is_outside = point.distance_km(town.point) > town.radius_km + _TOWN_MARGIN_KM
    return Location(point, "house", f"near {town.label}" if is_outside else town.label, town.name, town.country)


def find_time_zone(point: Point) -> str:
    """Return the IANA time zone of the town nearest to `point`, or the nautical time zone far from any town."""
    zones = _find_zones_near(Point(round(point.lat, 1), round(point.lon, 1)))
    if len(zones) == 1:
        return zones[0]
    for radius_degrees in _SEARCH_RADII_DEGREES:
        if zones := select_time_zones_near(point, radius_degrees):
            return zones[0]
    return f"Etc/GMT{-round(point.lon / 15):+d}"


@lru_cache(maxsize=16_384)
def _find_zones_near(grid_point: Point) -> list[str]:
    return select_time_zones_near(grid_point, 0.15)
