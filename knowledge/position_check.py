"""Checks a position against an address by the town list, which needs no gazetteer index."""

from .geo import Point
from .towns import find_toponym, find_towns, has_town_near, make_town_key

_TOWN_RADIUS_KM = 100
"""Includes the rounding of a town's position to half a degree, and rural addresses that name a distant post town."""
_MIN_DISTINCTIVE_SIZE_CLASS = 5
_DISTRICT_SUFFIXES = ("区", "區", "町", "구", "동")  # many cities have districts of the same name


def find_country_by_position(city: str, point: Point) -> str | None:
    """Return the ISO 3166 code of the only country that has a town called `city` near `point`."""
    countries = {town.country for town in find_towns(city) if town.point.distance_km(point) <= _TOWN_RADIUS_KM}
    return countries.pop().upper() if len(countries) == 1 else None


def contradicts_address(point: Point, city: str | None, country: str | None) -> bool:
    """Return whether `point` is outside `country`, or far from every town called `city`.

    The town list lacks most villages, so only the name of a large town is evidence within the right country.
    """
    code = country and country.lower()
    namesakes = [town for town in find_towns(city or "") if code in (None, town.country)]
    if any(town.point.distance_km(point) <= _TOWN_RADIUS_KM for town in namesakes):
        return False
    if (
        city
        and not city.endswith(_DISTRICT_SUFFIXES)
        and namesakes
        and namesakes[0].size_class >= _MIN_DISTINCTIVE_SIZE_CLASS
    ):
        toponym = find_toponym(make_town_key(city))
        if not (toponym and namesakes[0].country in toponym.region_countries):  # `city` may be the region
            return True
    return code is not None and not has_town_near(code, point)
