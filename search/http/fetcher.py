"""Cached, rate-limited requests, and page fetches that also obey robots.txt and follow redirects."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Iterable
from itertools import count

import msgspec

from ...config import limits
from ..finds import PAGE_TYPES, Document, Skipped
from ..urls import Origin, canonicalize_url, get_host, get_origin, get_root_url, is_on_hosts
from .cache import CacheEntry, ResponseCache
from .client import HttpClient, HttpResponse, RequestOptions
from .cookies import SiteCookies
from .errors import FetchError
from .rate_limiter import RateLimiter, parse_retry_after
from .request import Request, RequestPolicy
from .robots import ROBOTS_REQUEST, RobotsRules
from .single_flight import SingleFlight

MAX_FRESH_SECONDS = 24 * 3600
REUSE_SECONDS = 600
"""How long a process reuses a response that it fetched itself, if the server gives no longer `max-age`."""

PAGE_REQUEST = RequestOptions("text/html,application/xhtml+xml,application/json;q=0.8,*/*;q=0.5", PAGE_TYPES)

_PERMANENT_REDIRECT_STATUSES = (301, 308)
_REDIRECT_STATUSES = (302, 303, 307, *_PERMANENT_REDIRECT_STATUSES)
_CACHEABLE_STATUSES = (200, 203, 404, 410, *_REDIRECT_STATUSES)
_CONDITIONAL_HEADERS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_DEFAULT_429_BACKOFF_SECONDS = 5.0


class FetchOptions(msgspec.Struct, frozen=True):
    private_origins: frozenset[Origin] = frozenset()
    """The origins that the user specified. Only these may resolve to private IP addresses."""
    allowed_hosts: frozenset[str] | None = None
    """If set, requests and redirects are restricted to these hosts and their subdomains."""
    since: float | None = None
    """If set, exactly the cache entries stored after this Unix time are fresh.
    `no-store` responses are then cached too, so that an interrupted run can resume."""
    revalidate: bool = False
    """Use no cached page without asking the server. The request is conditional, so an unchanged page costs a 304."""
    cookies: SiteCookies | None = None
    """If None, cookies are kept only along the redirects of one fetch."""

    def restrict_to_hosts(self, hosts: Iterable[str]) -> FetchOptions:
        """Return a copy that allows only `hosts` and their subdomains."""
        return msgspec.structs.replace(self, allowed_hosts=frozenset(hosts))


class Fetcher:
    """Concurrent callers share the rate limits, the cache and the requests in flight."""

    def __init__(self, client: HttpClient, cache: ResponseCache, host_delay_seconds: float) -> None:
        self._client, self._cache, self._host_delay_seconds = client, cache, host_delay_seconds
        self._rate_limiter = RateLimiter()
        self._responses = SingleFlight[HttpResponse]()
        self._robots_rules = SingleFlight[RobotsRules](ttl_seconds=REUSE_SECONDS)
        self._start_time = time.time()

    async def aclose(self) -> None:
        await self._robots_rules.aclose()
        await self._responses.aclose()

    async def fetch(
        self, url: str, fetch_options: FetchOptions, request_options: RequestOptions = PAGE_REQUEST
    ) -> Document | Skipped:
        """Fetch the canonical `url`. The document has the URL of the last redirect target."""
        statuses: list[int] = []

        async def get_if_allowed(target_url: str, cookie: str) -> HttpResponse:
            if fetch_options.allowed_hosts is not None and not is_on_hosts(target_url, fetch_options.allowed_hosts):
                has_moved = bool(statuses) and all(status in _PERMANENT_REDIRECT_STATUSES for status in statuses)
                raise FetchError("other site", has_moved=has_moved)
            rules = await self.get_robots_rules(target_url, fetch_options)
            if not rules.is_allowed(target_url):
                raise FetchError("robots.txt")
            response = await self._get_response(target_url, cookie, fetch_options, request_options, rules.delay_seconds)
            statuses.append(response.status)
            return response

        try:
            final_url, response = await follow_redirects(url, get_if_allowed, fetch_options.cookies or SiteCookies())
        except FetchError as error:
            return error.to_skipped(url)
        if not response.ok:
            return FetchError(f"HTTP {response.status}").to_skipped(url)
        return Document(final_url, response.body, response.headers.get("content-type"), fetched_at=response.cached_at)

    async def get_robots_rules(self, url: str, fetch_options: FetchOptions) -> RobotsRules:
        """Return the rules for the site of `url`. Raise FetchError if they are unavailable, which forbids crawling."""
        robots_url = f"{get_root_url(url)}robots.txt"
        key = _make_cache_key(robots_url, fetch_options)
        return await self._robots_rules.get_result(key, lambda: self._fetch_robots_rules(robots_url, fetch_options))

    async def send_request[T](self, request: Request, policy: RequestPolicy[T]) -> T:
        """Return the result of `request` from the cache or the server. Raise FetchError if there is no response."""
        entry = await self._cache.get(request.cache_key) if request.cache_key else None
        if entry and not request.revalidate and policy.is_fresh(entry):
            return await policy.parse_response(entry.to_response())
        response = await self._revalidate(request, policy, entry.response if entry else None)
        result = await policy.parse_response(response)
        if request.cache_key and policy.is_cacheable(response):
            await self._cache.put(request.cache_key, response)
        return result

    async def get_cached_response(self, cache_key: str) -> HttpResponse | None:
        """Return the response that is stored under `cache_key`, however old it is."""
        entry = await self._cache.get(cache_key)
        return entry.to_response() if entry else None

    async def _fetch_robots_rules(self, robots_url: str, fetch_options: FetchOptions) -> RobotsRules:
        try:
            _, response = await follow_redirects(
                robots_url,
                lambda url, cookie: self._get_response(url, cookie, fetch_options, ROBOTS_REQUEST),
                SiteCookies(),
            )
        except FetchError as error:
            if error.reason != "bad redirect":
                raise
            return RobotsRules()
        if not response.body:
            return RobotsRules.from_response(response)
        return await asyncio.to_thread(RobotsRules.from_response, response)

    async def _get_response(
        self,
        url: str,
        cookie: str,
        fetch_options: FetchOptions,
        request_options: RequestOptions,
        crawl_delay_seconds: float = 0.0,
    ) -> HttpResponse:
        request = Request(
            url=url,
            options=request_options,
            headers={"Cookie": cookie} if cookie else {},
            revalidate=fetch_options.revalidate,
            allow_private_host=get_origin(url) in fetch_options.private_origins,
            cache_key=f"{request_options.accept} {_make_cache_key(url, fetch_options)}",
            rate_limit_key=get_host(url),
        )
        delay_seconds = max(self._host_delay_seconds, crawl_delay_seconds)
        policy = _PagePolicy(delay_seconds, fetch_options.since, self._start_time, has_cookie=bool(cookie))
        key = (request.cache_key, fetch_options.since, fetch_options.revalidate, cookie)
        return await self._responses.get_result(key, lambda: self.send_request(request, policy))

    async def _revalidate[T](
        self, request: Request, policy: RequestPolicy[T], cached: HttpResponse | None
    ) -> HttpResponse:
        """Send `request`, as a conditional request if the stale response `cached` has validators."""
        cached_headers = cached.headers if cached and cached.ok else {}
        conditions = {
            condition: cached_headers[name]
            for name, condition in _CONDITIONAL_HEADERS.items()
            if name in cached_headers
        }
        request = msgspec.structs.replace(request, headers={**request.headers, **conditions})
        for retry_count in count():
            response, should_retry = await self._send_rate_limited(request, policy, retry_count)
            if not should_retry:
                break
        if cached and response.status == 304:
            headers = response.headers | cached.headers
            return HttpResponse(cached.status, headers, cached.body, response.set_cookie_headers)
        return response

    async def _send_rate_limited[T](
        self, request: Request, policy: RequestPolicy[T], retry_count: int
    ) -> tuple[HttpResponse, bool]:
        """Return the response and whether to retry. The retry's delay also applies to other requests to the server."""
        await self._check_backoff(request, policy)
        limiter = self._rate_limiter[request.rate_limit_key]
        async with limiter.acquire_slot():
            await self._check_backoff(request, policy)  # a request ahead in the queue may have started one
            try:
                response = await self._client.get(
                    request.url, request.options, request.headers, allow_private_host=request.allow_private_host
                )
            finally:
                limiter.extend_backoff(policy.get_delay_seconds())
            retry_delay_seconds = policy.get_retry_delay_seconds(response, retry_count)
            if retry_delay_seconds is not None and retry_delay_seconds <= limits.MAX_RETRY_WAIT_SECONDS:
                limiter.extend_backoff(retry_delay_seconds)
                return response, True
            backoff_seconds = policy.get_backoff_seconds(response)
            if not policy.is_backoff_persistent:
                limiter.extend_backoff(backoff_seconds)
            elif backoff_seconds:
                marker = HttpResponse(429, {"retry-after": str(round(backoff_seconds))})
                await self._cache.put(_make_backoff_key(request), marker)
        return response, False

    async def _check_backoff[T](self, request: Request, policy: RequestPolicy[T]) -> None:
        policy.check_available()
        entry = await self._cache.get(_make_backoff_key(request)) if policy.is_backoff_persistent else None
        if entry and 0 <= entry.age_seconds < (parse_retry_after(entry.response) or 0):
            raise FetchError("rate limited")


class _PagePolicy(RequestPolicy[HttpResponse]):
    """HTTP caching (RFC 9111) and Retry-After, for crawled sites.

    A redirect may depend on a cookie, so the cache is bypassed for a redirect that sets one or was requested with one.
    """

    def __init__(self, delay_seconds: float, since: float | None, start_time: float, has_cookie: bool) -> None:
        self._has_cookie = has_cookie
        self._delay_seconds, self._since, self._start_time = delay_seconds, since, start_time

    def is_fresh(self, entry: CacheEntry) -> bool:
        if self._has_cookie and entry.response.status in _REDIRECT_STATUSES:
            return False
        if self._since is not None:
            return entry.stored_at >= self._since
        cache_control = _get_cache_control(entry.response)
        if "no-cache" in cache_control or "no-store" in cache_control:
            return False
        max_age = re.search(r"\bmax-age=(\d{1,10})", cache_control)
        lifetime_seconds = int(max_age[1]) if max_age else 0
        if entry.stored_at >= self._start_time:
            lifetime_seconds = max(lifetime_seconds, REUSE_SECONDS)
        return 0 <= entry.age_seconds < min(lifetime_seconds, MAX_FRESH_SECONDS)

    def is_cacheable(self, response: HttpResponse) -> bool:
        if response.status in _REDIRECT_STATUSES and (self._has_cookie or response.set_cookie_headers):
            return False
        may_store = self._since is not None or "no-store" not in _get_cache_control(response)
        return may_store and response.status in _CACHEABLE_STATUSES

    async def parse_response(self, response: HttpResponse) -> HttpResponse:
        return response

    def get_delay_seconds(self) -> float:
        return self._delay_seconds

    def get_retry_delay_seconds(self, response: HttpResponse, retry_count: int) -> float | None:
        return parse_retry_after(response) if retry_count < limits.MAX_RETRIES else None

    def get_backoff_seconds(self, response: HttpResponse) -> float:
        retry_after = parse_retry_after(response)
        if retry_after is None and response.status == 429:
            return _DEFAULT_429_BACKOFF_SECONDS
        return retry_after or 0.0


def _get_cache_control(response: HttpResponse) -> str:
    return response.headers.get("cache-control", "").lower()


def _make_cache_key(url: str, fetch_options: FetchOptions) -> str:
    """Responses that bypassed the SSRF guard get their own keys, so that a guarded request cannot read them."""
    return f"named {url}" if get_origin(url) in fetch_options.private_origins else url


def _make_backoff_key(request: Request) -> str:
    return f"pause {request.rate_limit_key}"


async def follow_redirects(
    url: str, get_response: Callable[[str, str], Awaitable[HttpResponse]], cookies: SiteCookies
) -> tuple[str, HttpResponse]:
    """Return the final URL and its response. Raise FetchError for a loop, an invalid target or too many redirects.

    `get_response` takes a URL and its Cookie header. A URL that is requested again with other cookies is not a loop.
    """
    sent_requests = set()
    for _ in range(1 + limits.MAX_REDIRECTS):
        cookie = cookies.build_header(url)
        if (url, cookie) in sent_requests:
            break
        sent_requests.add((url, cookie))
        response = await get_response(url, cookie)
        cookies.store_cookies(url, response.set_cookie_headers)
        if response.status not in _REDIRECT_STATUSES:
            return url, response
        target_url = canonicalize_url(response.headers.get("location", ""), url)
        if target_url is None:
            break
        url = target_url
    raise FetchError("bad redirect")
