"""The rules of a robots.txt file (RFC 9309)."""

from protego import Protego

from ...config import limits
from .client import USER_AGENT_PRODUCT, HttpResponse, RequestOptions
from .errors import FetchError

ROBOTS_REQUEST = RequestOptions("text/plain,*/*;q=0.5", max_bytes=limits.MAX_ROBOTS_BYTES, truncate=True)


class RobotsRules:
    def __init__(self, text: str = "") -> None:
        self._rules = Protego.parse(text)
        self.sitemaps = tuple(self._rules.sitemaps)
        self.delay_seconds = self._rules.crawl_delay(USER_AGENT_PRODUCT) or 0.0

    @classmethod
    def from_response(cls, response: HttpResponse) -> RobotsRules:
        """Parse `response`. By section 2.3.1, a missing file allows everything; 5xx, and here 429, raise FetchError."""
        if response.status == 429:
            raise FetchError("rate limited")
        if response.status >= 500:
            raise FetchError("robots.txt failed")
        body = response.body
        if len(body) >= limits.MAX_ROBOTS_BYTES:  # truncated, so the last line may be incomplete
            body = body.rpartition(b"\n")[0]
        return cls(body.decode("utf-8-sig", errors="replace"))  # section 2.3 requires UTF-8

    def is_allowed(self, url: str) -> bool:
        return self._rules.can_fetch(url, USER_AGENT_PRODUCT)
