"""Geocodes extracted addresses. No user can resolve an ambiguity here, so an ambiguous address gives None."""

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache
from statistics import fmean

from ..geo import Location, Point
from . import index
from .entries import Postcode, Town, TownNameType, make_postcode_key
from .regions import find_country_code, find_scopes, is_country_or_region_name, make_name_key, matches_postcode_format
from .reverse_geocoder import find_town_at

_MAX_POSTCODE_DISTANCE_KM = 20
"""From the edge of a town to the centroid of one of its postcodes."""
_MIN_POPULATION_RATIO = 50
"""A city is unambiguous if it is this many times as large as every other town of its name."""
_MIN_CITY_POPULATION = 50_000
_DISTRICT_SEPARATOR = re.compile(r"\s*[-/(,–]\s*| (?:OT|Ortsteil|am|an der|a\. ?d\.|a\.|im|i\.|bei|b\.) ?")


def geocode_address(
    postcode: str | None = None, city: str | None = None, region: str | None = None, country: str | None = None
) -> Location | None:
    """Return the location of `postcode` if the other fields confirm it, else that of `city`, else None."""
    return _geocode_address(postcode, city, region, country, index.get_data_version())


@lru_cache(maxsize=4096)  # the pages of a query share a few towns
def _geocode_address(
    postcode: str | None, city: str | None, region: str | None, country: str | None, _data_version: Hashable
) -> Location | None:
    country = country and (find_country_code(country) or country)
    towns = find_towns_by_qualified_name(city or "")
    towns = [town for town in towns if _matches_region_and_country(town, region, country)]
    codes = [code for code in index.select_postcodes(postcode or "") if country in (None, "", code.country)]
    if confirmed_codes := [code for code in codes if is_postcode_of_city(code, city or "", towns)]:
        return build_postcode_location(confirmed_codes, towns) if _has_one_country(confirmed_codes) else None
    if codes and not towns:
        codes = [code for code in codes if _matches_region_and_country(code, region, country)]
        is_confirmed = _has_one_country(codes) and (country or (region and codes[0].region))
        return build_postcode_location(codes) if is_confirmed else None
    if postcode:
        towns = _filter_towns_by_postcode(towns, postcode.strip().upper(), codes)
    town = _select_unambiguous_town(towns)
    return town.to_location() if town else None


def _has_one_country(codes: Sequence[Postcode]) -> bool:
    return len({code.country for code in codes}) == 1


def is_town(name: str, country: str | None = None) -> bool:
    countries = find_town_countries(name)
    return country in countries if country else bool(countries)


def find_town_countries(name: str) -> tuple[str, ...]:
    """Return the countries that have a town called `name`, the most likely first."""
    return tuple(dict.fromkeys(town.country for town in find_towns_by_name(name)))


def find_towns_by_name(name: str) -> list[Town]:
    """Return the towns called `name`, then those that only the postcode table has."""
    towns = index.select_towns_by_name(name)
    postal_towns = index.select_postal_towns_by_name(name)
    return towns + [postal for postal in postal_towns if not any(_is_same_town(postal, town) for town in towns)]


def _is_same_town(postal_town: Town, town: Town) -> bool:
    is_same_region = (postal_town.country, postal_town.region) == (town.country, town.region)
    return is_same_region or postal_town.point.distance_km(town.point) < town.radius_km + _MAX_POSTCODE_DISTANCE_KM


def find_towns_by_qualified_name(name: str) -> list[Town]:
    """Find the towns for a `name` that may end in a district or river: "Koblenz-Ehrenbreitstein", "Frankfurt/Main"."""
    if towns := find_towns_by_name(name):
        return towns
    base_name, *qualifiers = _DISTRICT_SEPARATOR.split(name.strip(), maxsplit=1)
    if not qualifiers:
        return []
    towns = find_towns_by_name(base_name)
    return [town for town in towns if make_name_key(town.name).endswith(make_name_key(qualifiers[0]))] or towns


def is_postcode_of_city(code: Postcode, city: str, towns: Sequence[Town]) -> bool:
    """Return whether `code` is listed under `city` or lies near one of `towns`, the towns of that name."""
    if code.town and make_name_key(code.town) == make_name_key(city):
        return True
    return any(_is_postcode_near_town(town, code) for town in towns)


def _is_postcode_near_town(town: Town, code: Postcode) -> bool:
    max_distance_km = town.radius_km + _MAX_POSTCODE_DISTANCE_KM
    return town.country == code.country and town.point.distance_km(code.point) < max_distance_km


def build_postcode_location(codes: Sequence[Postcode], towns: Sequence[Town] = ()) -> Location:
    """Return the centroid of `codes`, the entries of one postcode, labelled with the first nearby one of `towns`."""
    code = codes[0]
    point = Point(round(fmean(entry.lat for entry in codes), 4), round(fmean(entry.lon for entry in codes), 4))
    nearby_towns = [town for town in towns if _is_postcode_near_town(town, code)]
    town = nearby_towns[0] if nearby_towns else _find_postcode_town(code)
    return Location(point, "postcode", f"{code.code} {town.label}", town.name, code.country)


def _find_postcode_town(code: Postcode) -> Town:
    town = None if code.town else find_town_at(code.point)
    if town and town.country == code.country:
        return town
    return Town(code.town, code.country, code.region, code.lat, code.lon)


def _matches_region_and_country(entry: Town | Postcode, region: str | None, country: str | None) -> bool:
    """A `region` that is unknown in `country`, such as a county, matches every entry."""
    if country and entry.country != country:
        return False
    if not region or not entry.region:
        return True
    is_known_region = any(
        scope_region and country in (None, "", scope_country) for scope_country, scope_region in find_scopes(region)
    )
    return not is_known_region or is_country_or_region_name(region, entry.country, entry.region)


def _filter_towns_by_postcode(towns: Sequence[Town], postcode: str, rejected_codes: Sequence[Postcode]) -> list[Town]:
    """Keep the `towns` that an unlisted `postcode`, such as a large company's, can belong to.

    It must have the country's format and lie near a postcode with the same two-character prefix, if any is listed.
    """
    key = make_postcode_key(postcode)
    countries = {
        country
        for country in {town.country for town in towns} - {code.country for code in rejected_codes}
        if matches_postcode_format(country, postcode) or matches_postcode_format(country, key)
    }
    similar_codes = index.select_postcodes_by_prefix(key[:2]) if countries and len(key) >= 2 else []
    countries_without_data = countries - {code.country for code in similar_codes}
    return [
        town
        for town in towns
        if town.country in countries_without_data
        or (town.country in countries and any(_is_postcode_near_town(town, code) for code in similar_codes))
    ]


def _select_unambiguous_town(towns: Sequence[Town]) -> Town | None:
    if not towns:
        return None
    best = towns[0]
    alternatives = [town for town in towns[1:] if town.point.distance_km(best.point) > best.radius_km + 2]
    if best.population < _MIN_CITY_POPULATION:
        is_unambiguous = all(town.name_type == TownNameType.ALTERNATE for town in alternatives)
    else:
        is_unambiguous = all(best.population >= _MIN_POPULATION_RATIO * town.weight for town in alternatives)
    return best if is_unambiguous else None
