"""A test double for `Client` with predefined answers."""

import asyncio
from contextlib import asynccontextmanager

from msgspec.structs import replace

from mia.agents.protocol import Result, Update
from mia.config.settings import load_settings
from mia.extraction.records import Place, Record
from mia.knowledge.geo import Area, Location, Point
from mia.store.hits import Observation

AREA = Area(Location(Point(50.35, 7.59), "town", "Koblenz, Rheinland-Pfalz, DE"), 5.0)


def make_result(index=0, **fields):
    defaults = {"name": f"Place {index}", "street": "Weg 1", "city": "Koblenz", "lat": 50.3, "lon": 7.5}
    place = Place(**defaults | {"precision": "house", "url": "https://example.org/"} | fields)
    return Result(str(index), Record(place), 1.0 + index, 90.0, (Observation(place.url, 0.0),))


class ScriptedClient:
    demo = False

    def __init__(self, hits=(), error=None, **answer):
        self.settings = load_settings(web={"tiles": ""})
        self.answer, self.error = Update(AREA, tuple(hits), done=True, **answer), error
        self.search_count, self.subscriber_count = 0, 0
        self.queries = []
        self.search_ended = asyncio.Event()
        self.search_ended.set()
        self.pending_errors = asyncio.Queue()

    async def ask(self, query):
        if self.error:
            raise self.error
        if query.search:
            self.search_count += 1
            await self.search_ended.wait()
        end = query.offset + query.limit
        return replace(self.answer, hits=self.answer.hits[query.offset : end], more=end < len(self.answer.hits))

    @asynccontextmanager
    async def subscribe(self, query):
        self.queries.append(query)
        self.subscriber_count += 1
        try:
            yield self._generate_updates()
        finally:
            self.subscriber_count -= 1

    async def _generate_updates(self):
        yield self.answer
        raise await self.pending_errors.get()

    async def list_topics(self):
        return []
