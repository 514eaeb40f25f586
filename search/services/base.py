"""The base class of service clients: JSON queries, with their caching and rate-limiting policy."""

import asyncio
import time
from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

import msgspec
from yarl import URL

from ...config.errors import MiaError, UsageError
from ..http.cache import CacheEntry
from ..http.client import HttpResponse, RequestOptions
from ..http.errors import FetchError, describe_error
from ..http.fetcher import REUSE_SECONDS, Fetcher
from ..http.rate_limiter import parse_retry_after
from ..http.request import Request, RequestPolicy
from ..http.single_flight import SingleFlight
from ..urls import parse_user_url

DAY_SECONDS = 24 * 3600.0

_MIN_429_BACKOFF_SECONDS = 30.0
_LINGER_SECONDS = 2.0  # when its user moves, a query cancels its search and repeats the same request


class ServiceError(MiaError):
    """A service failed or rejected a query. The message is a clause about it: "it answers with HTTP 500"."""


class Service[T](RequestPolicy[T]):
    """`endpoint` comes from the settings, so it may be private. Redirects are not followed, which protects API keys."""

    is_backoff_persistent = True

    name: ClassVar[str]
    cache_ttl_seconds: ClassVar[float] = 0.0
    """In the disk cache. With 0, results are cached only in memory, for `REUSE_SECONDS`."""
    timeout_seconds: ClassVar[float] = 10.0
    failure_backoff_seconds: ClassVar[float] = 0.0
    """For this long after a failure, uncached queries fail with the same error and send no request."""
    status_hints: ClassVar[Mapping[int, str]] = {}
    """The hint in the error message for each HTTP status."""

    def __init__(self, endpoint: str, fetcher: Fetcher, headers: Mapping[str, str] | None = None) -> None:
        url = parse_user_url(endpoint)
        if url is None:
            raise UsageError(f"bad setting: the URL of {self.name} needs http or https, a host, and no password")
        self.endpoint = URL(url, encoded=True)
        self._fetcher, self._headers = fetcher, headers or {}
        self._backoff_until, self._failure_message = 0.0, ""
        memory_ttl_seconds = 0 if self.cache_ttl_seconds else REUSE_SECONDS
        self._results = SingleFlight[T](linger_seconds=_LINGER_SECONDS, ttl_seconds=memory_ttl_seconds)

    async def aclose(self) -> None:
        await self._results.aclose()

    @abstractmethod
    def parse_body(self, body: bytes) -> T:
        """Decode a successful response. Raise ServiceError if `body` reports a failure."""

    async def send_query(self, parameters: Mapping[str, str | int], path: str = "", revalidate: bool = False) -> T:
        """Request the endpoint with the query `parameters`. `path` is appended unless the endpoint ends with it.

        With `revalidate`, a fresh response in the disk cache is not used.
        """
        url = self._build_url(parameters, path)
        return await self._results.get_result((url, revalidate), lambda: self._fetch_result(url, revalidate))

    async def read_cached_result(self, parameters: Mapping[str, str | int]) -> T | None:
        """Return the cached result of `send_query(parameters)`, even if it has expired."""
        response = await self._fetcher.get_cached_response(self._build_url(parameters))
        return await self.parse_response(response) if response else None

    def is_fresh(self, entry: CacheEntry) -> bool:
        return entry.age_seconds < self.cache_ttl_seconds

    def is_cacheable(self, response: HttpResponse) -> bool:
        return response.ok

    async def parse_response(self, response: HttpResponse) -> T:
        if not response.ok:
            raise self._record_failure(self._describe_status(response.status))
        try:
            return await asyncio.to_thread(self.parse_body, response.body)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise ServiceError(f"its response is not in the format of {self.name}: check its URL") from error

    def get_delay_seconds(self) -> float:
        return 1.0

    def get_backoff_seconds(self, response: HttpResponse) -> float:
        retry_after = parse_retry_after(response) or 0.0
        return max(retry_after, _MIN_429_BACKOFF_SECONDS) if response.status == 429 else retry_after

    def check_available(self) -> None:
        if time.monotonic() < self._backoff_until:
            raise ServiceError(self._failure_message)

    def _build_url(self, parameters: Mapping[str, str | int], path: str = "") -> str:
        base_url = self.endpoint if self.endpoint.path.rstrip("/").endswith(path) else self.endpoint / path
        return str(base_url.with_query({**self.endpoint.query, **parameters}))

    async def _fetch_result(self, url: str, revalidate: bool) -> T:
        request = Request(
            url=url,
            options=RequestOptions("application/json", timeout_seconds=self.timeout_seconds),
            headers=self._headers,
            allow_private_host=True,
            cache_key=url if self.cache_ttl_seconds else None,
            revalidate=revalidate,
            rate_limit_key=str(self.endpoint),
        )
        try:
            return await self._fetcher.send_request(request, self)
        except FetchError as error:
            raise self._record_failure(describe_error(error.reason)) from error

    def _describe_status(self, status: int) -> str:
        description = describe_error(f"HTTP {status}")
        hint = "its URL has changed" if status < 400 else self.status_hints.get(status)
        return f"{description} ({hint})" if hint else description

    def _record_failure(self, message: str) -> ServiceError:
        self._backoff_until, self._failure_message = time.monotonic() + self.failure_backoff_seconds, message
        return ServiceError(message)
