"""The time zone at a position."""

from functools import lru_cache
from zoneinfo import ZoneInfo

from ...knowledge.geo import Point


@lru_cache(maxsize=4096)
def get_time_zone(lat: float, lon: float) -> ZoneInfo:
    from ...knowledge.gazetteer import find_time_zone  # only what has a position needs the gazetteer

    return ZoneInfo(find_time_zone(Point(lat, lon)))
