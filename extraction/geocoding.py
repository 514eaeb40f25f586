"""Positions for records whose page gives none."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ..knowledge.gazetteer import geocode_address
from .map_index.catalog import load_regions
from .map_index.house_geocoder import geocode_street_line
from .map_index.locality import Locality
from .map_index.region import Region
from .records import Place, Record


def geocode_records(records: Iterable[Record]) -> tuple[Record, ...]:
    """Position each record offline: at its house or street if a region has it, else at its postcode or town.

    A record that cannot be positioned stays as it is.
    """
    records = tuple(records)
    regions = load_regions()[0] if records else []
    return tuple(
        record if record.place.lat is not None else replace(record, place=geocode_place(record.place, regions))
        for record in records
    )


def geocode_place(place: Place, regions: Sequence[Region]) -> Place:
    """Return `place` with the position of its address, or unchanged if that is unknown."""
    location = geocode_address(place.postcode, place.city, place.region, place.country)
    if location:
        lat, lon, country = location.point.lat, location.point.lon, place.country or location.country
        place = replace(place, lat=lat, lon=lon, precision=location.precision, country=country)
    if regions and place.street and (place.postcode or place.city):
        locality = Locality(place.postcode or "", place.city or "", location, place.country)
        if match := geocode_street_line(place.street, locality, regions):
            return replace(place, lat=match.point.lat, lon=match.point.lon, precision=match.precision)
    return place
