"""Query builders and helpers for the search tests."""

import asyncio

from mia.config.directories import get_data_directory
from mia.knowledge.geo import Area, Location, Point
from mia.knowledge.topics import find_topic

QUERY_POINT = Point(50.356789, 7.594321)


def make_area(point=QUERY_POINT, radius_km=5.0, town="Koblenz", country="DE"):
    return Area(Location(point, "house", f"{point.lat},{point.lon}", town, country), radius_km)


def get_topic(text="pharmacy"):
    return find_topic(text, get_data_directory())


async def run_search(searcher, text="pharmacy", where=None):
    return [item async for item in searcher.search(get_topic(text), where or make_area())]


def filter_by_type(item_type, items):
    return [item for item in items if isinstance(item, item_type)]


async def wait_until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)
