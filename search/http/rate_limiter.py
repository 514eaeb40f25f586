"""Per-host rate limiting: one request at a time, with a delay or backoff between requests."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from email.utils import mktime_tz, parsedate_tz

from ...config import limits
from .client import HttpResponse
from .errors import FetchError

_MAX_IDLE_HOSTS = 4096


class HostLimiter:
    """Serialises the requests to one host."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._backoff_until = 0.0
        self._active_requests = 0

    @property
    def is_idle(self) -> bool:
        return not self._active_requests and self._backoff_until <= time.monotonic()

    @asynccontextmanager
    async def acquire_slot(self) -> AsyncIterator[None]:
        """Wait for earlier requests and the backoff. Raise FetchError if it exceeds `MAX_RETRY_WAIT_SECONDS`."""
        self._active_requests += 1
        try:
            async with self._lock:
                await self._wait_for_backoff()
                yield
        finally:
            self._active_requests -= 1

    def extend_backoff(self, seconds: float) -> None:
        """Delay the next request until at least `seconds` from now."""
        deadline = time.monotonic() + min(seconds, limits.MAX_HOST_BACKOFF_SECONDS)
        self._backoff_until = max(self._backoff_until, deadline)

    async def _wait_for_backoff(self) -> None:
        remaining_seconds = self._backoff_until - time.monotonic()
        if remaining_seconds > limits.MAX_RETRY_WAIT_SECONDS:
            raise FetchError("rate limited")
        if remaining_seconds > 0:
            await asyncio.sleep(remaining_seconds)


class RateLimiter:
    """Maps each host to its `HostLimiter`, and discards idle limiters when there are many."""

    def __init__(self) -> None:
        self._limiters: dict[str, HostLimiter] = {}
        self._sweep_threshold = _MAX_IDLE_HOSTS

    def __getitem__(self, host: str) -> HostLimiter:
        if len(self._limiters) >= self._sweep_threshold:
            self._limiters = {key: limiter for key, limiter in self._limiters.items() if not limiter.is_idle}
            self._sweep_threshold = len(self._limiters) + _MAX_IDLE_HOSTS
        if host not in self._limiters:
            self._limiters[host] = HostLimiter()
        return self._limiters[host]


def parse_retry_after(response: HttpResponse) -> float | None:
    """Return the Retry-After header of a 429 or 503 `response` in seconds (RFC 9110, section 10.2.3), or None."""
    if response.status not in (429, 503):
        return None
    value = response.headers.get("retry-after", "").strip()
    try:
        date = parsedate_tz(value)
        seconds = mktime_tz(date) - time.time() if date else int(value)
    except ValueError, OverflowError:
        return None
    return max(0.0, min(seconds, limits.MAX_HOST_BACKOFF_SECONDS))
