"""The arguments of `Fetcher.send_request`: what to request, and how to cache and rate-limit it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

import msgspec

from .cache import CacheEntry
from .client import HttpResponse, RequestOptions


class Request(msgspec.Struct, frozen=True, kw_only=True):
    url: str
    options: RequestOptions
    headers: Mapping[str, str] = {}
    allow_private_host: bool
    cache_key: str | None
    """None bypasses the disk cache."""
    revalidate: bool = False
    """Ask the server even if the cached response is fresh."""
    rate_limit_key: str
    """Requests with equal keys are sent one at a time and share a backoff."""


class RequestPolicy[T](ABC):
    """The caching and rate-limiting rules for one class of requests, whose result has the type `T`."""

    is_backoff_persistent: ClassVar[bool] = False
    """Store a backoff on disk, so that it also applies to later runs, and fail during it instead of waiting."""

    @abstractmethod
    def is_fresh(self, entry: CacheEntry) -> bool:
        """Return whether `entry` may be used without a request."""

    @abstractmethod
    def is_cacheable(self, response: HttpResponse) -> bool: ...

    @abstractmethod
    async def parse_response(self, response: HttpResponse) -> T:
        """Convert `response` to the result. If this raises, `response` is not cached."""

    @abstractmethod
    def get_delay_seconds(self) -> float:
        """Return the minimum interval before the next request. Called once after each request."""

    @abstractmethod
    def get_backoff_seconds(self, response: HttpResponse) -> float:
        """Return the backoff that `response` requires, or 0."""

    def get_retry_delay_seconds(self, response: HttpResponse, retry_count: int) -> float | None:
        """Return the delay before the next retry, or None if `response` is final after `retry_count` retries."""
        return None

    def check_available(self) -> None:  # noqa: B027 - an optional hook
        """Raise to abort a request that is about to be queued or sent."""
