"""Sends single HTTP requests with a size limit and a timeout. Redirects are not followed."""

import asyncio
import re
import socket
import ssl
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version

import aiohttp
import msgspec
import truststore
from aiohttp.abc import AbstractResolver
from yarl import URL

from ...config import limits
from ...config.errors import MiaError
from ...config.settings import SearchSettings
from .errors import FetchError
from .proxy import ProxySettings
from .ssrf_guard import PrivateAddressError, PublicResolver, check_ip_literal

USER_AGENT_PRODUCT = "MIA"
_RETAINED_HEADERS = (
    *("content-type", "location", "etag", "last-modified", "cache-control"),
    *("retry-after", "x-ratelimit-remaining", "x-ratelimit-reset"),
)


class HttpResponse(msgspec.Struct, frozen=True, omit_defaults=True):
    status: int
    headers: dict[str, str]
    """Header names are in lower case."""
    body: bytes = b""
    """Empty unless `status` is 2xx."""
    set_cookie_headers: tuple[str, ...] = ()
    """Never cached."""
    cached_at: float | None = None
    """Only on a response from the cache: the Unix time at which the server last sent or revalidated it."""

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300


class RequestOptions(msgspec.Struct, frozen=True):
    """The Accept header of a request, and the limits on its response."""

    accept: str = "*/*"
    content_types: re.Pattern[str] = re.compile("")
    """Must match the start of the Content-Type header."""
    max_bytes: int = limits.MAX_PAGE_BYTES
    """Of the body after decompression."""
    truncate: bool = False
    """Truncate a body larger than `max_bytes` instead of raising FetchError."""
    timeout_seconds: float | None = None
    """The default is `limits.RESPONSE_TIMEOUT_SECONDS`."""


class HttpClient:
    """Unguarded requests have their own connection pool, so a guarded request never reuses an unchecked connection."""

    def __init__(self, settings: SearchSettings, resolver: AbstractResolver | None = None) -> None:
        # The operating system also knows VPN, mDNS and split-DNS names, which aiohttp's default, c-ares, does not.
        self._resolver = resolver or aiohttp.ThreadedResolver()
        self._public_resolver = PublicResolver(self._resolver)
        self._proxy_settings = ProxySettings()
        self._connection_semaphore = asyncio.Semaphore(settings.connections)
        self._unguarded_session = _create_session(self._resolver, settings.contact)
        self._guarded_session = _create_session(self._public_resolver, settings.contact)

    async def aclose(self) -> None:
        await self._unguarded_session.close()
        await self._guarded_session.close()
        await self._resolver.close()

    async def get(
        self, url: str, options: RequestOptions, headers: Mapping[str, str], *, allow_private_host: bool
    ) -> HttpResponse:
        """Send a GET request for `url`. Raise FetchError unless a complete response arrives."""
        timeout_seconds = options.timeout_seconds or limits.RESPONSE_TIMEOUT_SECONDS
        async with (
            self._connection_semaphore,
            self.open_stream(
                url, {"Accept": options.accept, **headers}, allow_private_host, timeout_seconds
            ) as response,
        ):
            retained_headers = {
                name: _escape_surrogates(response.headers[name])
                for name in _RETAINED_HEADERS
                if name in response.headers
            }
            body = await _read_body(response, options) if response.status < 300 else b""
            return HttpResponse(
                response.status, retained_headers, body, tuple(response.headers.getall("Set-Cookie", ()))
            )

    @asynccontextmanager
    async def open_stream(
        self, url: str, headers: Mapping[str, str], allow_private_host: bool, timeout_seconds: float | None = None
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Yield the response before its body is read. A network error or timeout in the block becomes FetchError."""
        try:
            async with (
                asyncio.timeout(timeout_seconds),
                await self._send_request(URL(url, encoded=True), headers, allow_private_host) as response,
            ):
                yield response
        except MiaError:  # from the caller's block; some are also a ValueError
            raise
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise FetchError(_classify_error(error)) from None  # the cause would leak the URL's query into a log

    async def _send_request(
        self, url: URL, headers: Mapping[str, str], allow_private_host: bool
    ) -> aiohttp.ClientResponse:
        if allow_private_host:
            proxy = self._proxy_settings.select_proxy(url)
            return await self._unguarded_session.get(url, headers=headers, proxy=proxy, allow_redirects=False)
        check_ip_literal(url.raw_host or "")
        # For plain HTTP a proxy resolves the name itself, so the address could not be checked.
        if url.scheme == "https" and (proxy := self._proxy_settings.select_proxy(url)):
            return await self._send_through_tunnel(url, headers, proxy)
        return await self._guarded_session.get(url, headers=headers, allow_redirects=False)

    async def _send_through_tunnel(self, url: URL, headers: Mapping[str, str], proxy: URL) -> aiohttp.ClientResponse:
        """Ask `proxy` for a tunnel to a checked public address of the host. TLS still verifies the host's name."""
        host = url.raw_host or ""
        try:
            addresses = await self._public_resolver.resolve(host, url.port or 0, socket.AF_UNSPEC)
        except PrivateAddressError:
            raise
        except OSError:
            raise FetchError("host not found") from None
        address = min(addresses, key=lambda address: address["family"] != socket.AF_INET)  # a proxy may lack IPv6
        return await self._unguarded_session.get(
            url.with_host(address["host"]),
            headers={**headers, "Host": url.host_port_subcomponent or host},
            proxy=proxy,
            server_hostname=host,
            allow_redirects=False,
        )


@cache
def create_ssl_context() -> ssl.SSLContext:
    """Return a context that trusts the certificates of the operating system."""
    if sys.platform == "linux" and ssl.get_default_verify_paths().cafile:
        context = ssl.create_default_context()  # truststore would parse the same file again for each connection
    else:
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["http/1.1"])
    return context


def _create_session(resolver: AbstractResolver, contact: str) -> aiohttp.ClientSession:
    comment = "; ".join(filter(None, ["crawler for addresses of places", " ".join(contact.split())]))
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(
            resolver=resolver, ssl=create_ssl_context(), limit=0, ttl_dns_cache=300, keepalive_timeout=4
        ),
        headers={"User-Agent": f"{USER_AGENT_PRODUCT}/{version('mia-agents')} ({comment})"},
        timeout=aiohttp.ClientTimeout(connect=limits.CONNECT_TIMEOUT_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        max_field_size=64 * 1024,  # real Content-Security-Policy headers exceed the default
        max_headers=limits.MAX_RESPONSE_HEADERS,
    )


async def _read_body(response: aiohttp.ClientResponse, options: RequestOptions) -> bytes:
    if not options.content_types.match(response.headers.get("Content-Type", "")):
        raise FetchError("not a page")
    if (response.content_length or 0) > options.max_bytes and not options.truncate:
        raise FetchError("too large")
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > options.max_bytes:
            if options.truncate:
                return bytes(body[: options.max_bytes])
            raise FetchError("too large")
    return bytes(body)


def _escape_surrogates(header: str) -> str:
    """Percent-encode the non-UTF-8 bytes of `header`. aiohttp returns them as surrogates, which cannot be stored."""
    return re.sub("[\udc80-\udcff]", lambda match: f"%{ord(match[0]) - 0xDC00:02X}", header)


def _classify_error(error: Exception) -> str:
    """Return the `FetchError.reason` for `error`."""
    if isinstance(getattr(error, "os_error", error), PrivateAddressError):
        return "private address"
    if isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
        return "proxy failed"
    if isinstance(error, aiohttp.ClientSSLError):
        return "bad certificate"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "host not found"
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError | aiohttp.InvalidURL):
        return "unreachable"
    return "timed out" if isinstance(error, TimeoutError) else "broken reply"
