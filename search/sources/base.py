"""The `Source` protocol and the sources that need no online service. A source yields pages, records or crawl seeds."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol
from urllib.parse import quote

from ...config.errors import UsageError
from ...knowledge.geo import Area
from ...knowledge.normalize import make_match_key
from ...knowledge.topics import Topic
from ..crawl import SourceStream
from ..finds import SourceDown
from ..policies import create_policy
from ..sites import Seed
from ..urls import parse_user_url
from .local_files import read_local_documents
from .source_urls import get_source_path

MAX_ENTRY_SITE_FETCHES = 60


class Source(Protocol):
    @property
    def name(self) -> str: ...

    def stream_items(self, topic: Topic, area: Area) -> SourceStream:
        """Yield the items for `topic` in `area`. May raise ServiceError."""


def create_source(url: str) -> Source:
    """Return the source for `url`, a result of `canonicalize_source`."""
    path = get_source_path(url)
    return LocalFileSource(url, path) if path else SiteSource(url)


class SiteSource:
    """A site that the user specified. Only the query's budget limits its crawl."""

    def __init__(self, name: str) -> None:
        self.name = name

    async def stream_items(self, topic: Topic, area: Area) -> SourceStream:
        yield Seed(self.name, self.name, create_policy(topic, area), named=True, essential=True)


class LocalFileSource:
    def __init__(self, name: str, path: Path) -> None:
        self.name, self._path = name, path

    async def stream_items(self, topic: Topic, area: Area) -> SourceStream:
        try:
            items = read_local_documents(self._path)
        except UsageError as error:
            yield SourceDown(self.name, str(error))
            return
        is_empty = True
        while item := await asyncio.to_thread(next, items, None):
            is_empty = False
            yield item
        if is_empty:
            yield SourceDown(self.name, f"{self._path} contains no saved pages")


class EntrySiteSource:
    """The sites that a topic lists for the region: the pre-selected sites of the MIA paper."""

    name = "entry sites"

    async def stream_items(self, topic: Topic, area: Area) -> SourceStream:
        policy = create_policy(topic, area)
        for site in iter_entry_sites(topic, area):
            if url := parse_user_url(site):
                yield Seed(url, self.name, policy, MAX_ENTRY_SITE_FETCHES, named=True, essential=True)
            else:
                yield SourceDown(self.name, f"the entry site {site} of the topic {topic.name} is not a valid URL", site)


def iter_entry_sites(topic: Topic, area: Area) -> Iterator[str]:
    """Yield the entry URLs of `topic` for the town and the country of `area` and for "*", with `{town}` filled in."""
    town = area.centre.town or ""
    region_keys = {make_match_key(name) for name in (town, area.centre.country) if name}
    for region, urls in topic.sites.items():
        if region == "*" or make_match_key(region) in region_keys:
            for url in urls:
                if town or "{town}" not in url:
                    yield url.replace("{town}", quote(town, safe=""))
