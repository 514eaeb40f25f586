"""An in-memory cache of the pages that are open in the studio."""

from hashlib import sha256

from aiohttp import web
from cachetools import LRUCache

from ....config import limits
from ....extraction.page import Page


class StudioPageCache:
    """Evicts the least recently used page above `MAX_STUDIO_PAGES` pages or `MAX_STUDIO_BYTES` in total."""

    def __init__(self) -> None:
        self._pages: LRUCache[str, Page] = LRUCache(limits.MAX_STUDIO_BYTES, lambda page: len(page.source))

    def add(self, page: Page) -> str:
        """Store `page` and return its key. It is a hash, so a page that is sent again after a restart keeps it."""
        key = sha256(f"{page.url}\n".encode(errors="replace") + page.utf8).hexdigest()[:32]
        self._pages[key] = page
        if len(self._pages) > limits.MAX_STUDIO_PAGES:
            self._pages.popitem()
        return key

    def __getitem__(self, key: str) -> Page:
        if key not in self._pages:
            raise web.HTTPGone(text="the server no longer holds that page; open it again")
        return self._pages[key]
