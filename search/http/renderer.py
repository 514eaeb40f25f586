"""Renders pages that need JavaScript in the user's Chromium.

The browser has no network access. Each of its requests is intercepted, then served by the `Fetcher` or aborted.
"""

import asyncio
import os
from contextlib import AsyncExitStack, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from ...config import limits
from ..branches.script_features import LOAD_MORE_PATTERN
from ..finds import Document, Skipped
from ..urls import canonicalize_url, get_host, is_on_hosts
from .browser_paths import find_browser_executable
from .client import RequestOptions
from .errors import is_transient_error
from .fetcher import PAGE_REQUEST, Fetcher, FetchOptions

if TYPE_CHECKING:  # Playwright is an optional dependency
    from playwright.async_api import Browser, Page, Request, Route


_BROWSER_ARGUMENTS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",  # also applies to IP literals
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    "--js-flags=--max-old-space-size=512",
)
_OPTIONS_BY_RESOURCE_TYPE = {
    "script": RequestOptions(),
    "xhr": RequestOptions(PAGE_REQUEST.accept),
    "fetch": RequestOptions(PAGE_REQUEST.accept),
    "document": PAGE_REQUEST,
}
_POLL_INTERVAL_SECONDS = 0.25
_STABLE_POLL_COUNT = 3
_MAX_IDLE_POLLS = 20
_TEXT_LENGTH_SCRIPT = "document.body ? document.body.innerText.length : 0"
_LOAD_MORE_SCRIPT = """pattern => {
    window.scrollTo(0, document.documentElement.scrollHeight);
    const label = new RegExp(pattern, "i");
    const staysOnPage = control =>
        /^(#|javascript:)/.test(control.getAttribute("href") ?? "#") && !(control.form && control.type == "submit");
    const controls = [...document.querySelectorAll("button, a")];
    controls.find(control => control.offsetParent && staysOnPage(control) && label.test(control.innerText))?.click();
}"""
_ADD_LINKS_SCRIPT = """urls => urls.forEach(href =>
    document.head.append(Object.assign(document.createElement("link"), {href, type: "application/json"})))"""


class RenderError(Exception):
    """A page was not rendered. The message is a clause that gives the user the cause."""


class RenderResult(NamedTuple):
    document: Document
    missing_data_reason: str | None
    """The first failed request for data that the page needs, or None."""


class Renderer:
    """Launches the browser on first use."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._tab_semaphore = asyncio.Semaphore(limits.MAX_BROWSER_TABS)
        self._launch_lock = asyncio.Lock()
        self._exit_stack = AsyncExitStack()
        self._browser: Browser | None = None

    async def aclose(self) -> None:
        with suppress(Exception):  # after Ctrl-C, Playwright reports its terminated driver as a bare Exception
            await self._exit_stack.aclose()

    async def render_document(self, document: Document, fetch_options: FetchOptions) -> RenderResult:
        """Run the scripts of `document` and return the resulting HTML. Raise RenderError on failure."""
        if find_spec("playwright") is None:
            raise RenderError("install Chromium and the extra `browser`: pip install 'mia-agents[browser]'")
        from playwright.async_api import Error

        async with self._tab_semaphore:
            try:
                browser = await self._get_browser()
                context = await browser.new_context(offline=True, service_workers="block", accept_downloads=False)
                async with context, asyncio.timeout(limits.RENDER_TIMEOUT_SECONDS):
                    tab = _Tab(document, self._fetcher, fetch_options)
                    await context.route("**/*", tab.handle_route)
                    return await tab.render_page(await context.new_page())
            except TimeoutError as error:
                raise RenderError(
                    f"its scripts did not finish in {limits.RENDER_TIMEOUT_SECONDS:.0f} seconds"
                ) from error
            except Error as error:
                raise RenderError(f"the browser failed: {error.message.splitlines()[0]}") from error

    async def _get_browser(self) -> Browser:
        from playwright.async_api import async_playwright

        executable_path = find_browser_executable()
        if executable_path is None:
            raise RenderError("install Chromium, Chrome or Edge: there is none on PATH or in its usual directory")
        async with self._launch_lock:
            if self._browser is None or not self._browser.is_connected():
                await self.aclose()
                playwright = await self._exit_stack.enter_async_context(async_playwright())
                is_root = os.name == "posix" and os.geteuid() == 0  # Chromium's sandbox does not start as root
                self._browser = await playwright.chromium.launch(
                    executable_path=executable_path, args=_BROWSER_ARGUMENTS, chromium_sandbox=not is_root
                )
                self._exit_stack.push_async_callback(self._browser.close)
            return self._browser


class _Tab:
    def __init__(self, document: Document, fetcher: Fetcher, fetch_options: FetchOptions) -> None:
        self._document, self._fetcher, self._fetch_options = document, fetcher, fetch_options
        self._hosts = frozenset([get_host(document.url)])
        self._request_count = self._in_flight_count = 0
        self._json_urls: list[str] = []
        self._missing_data_reason: str | None = None

    async def render_page(self, page: Page) -> RenderResult:
        """Render the document in `page`, and add links to the JSON it loaded, which often has more records."""
        await page.goto(self._document.url, wait_until="commit", timeout=0)
        text_length = await self._wait_for_stable_length(page)
        for _ in range(limits.MAX_LOAD_MORE_STEPS):
            await page.evaluate(_LOAD_MORE_SCRIPT, LOAD_MORE_PATTERN)
            previous_length, text_length = text_length, await self._wait_for_stable_length(page)
            if text_length <= previous_length:
                break
        await page.evaluate(_ADD_LINKS_SCRIPT, self._json_urls)
        body = (await page.content()).encode(errors="replace")
        if len(body) > limits.MAX_PAGE_BYTES:
            raise RenderError(f"its scripts make it larger than {limits.MAX_PAGE_BYTES // limits.MB} MB")
        document = replace(self._document, body=body, content_type="text/html; charset=utf-8")
        return RenderResult(document, self._missing_data_reason)

    async def _wait_for_stable_length(self, page: Page) -> int:
        """Return the text length of `page` once the network is idle and the length is stable, or never settles."""
        idle_lengths: list[int] = []
        while True:
            previous_request_count = self._request_count
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)
            await page.wait_for_load_state(timeout=0)
            text_length: int = await page.evaluate(_TEXT_LENGTH_SCRIPT)
            if self._in_flight_count or self._request_count != previous_request_count:
                idle_lengths.clear()
                continue
            idle_lengths.append(text_length)
            is_stable = idle_lengths[-_STABLE_POLL_COUNT:].count(text_length) == _STABLE_POLL_COUNT
            if is_stable or len(idle_lengths) >= _MAX_IDLE_POLLS:
                return text_length

    async def handle_route(self, route: Route) -> None:
        """Serve or abort `route`. The fetcher follows redirects, since the browser would not intercept them."""
        from playwright.async_api import Error

        self._in_flight_count += 1
        try:
            resource = await self._get_resource(route.request)
            with suppress(Error):  # the tab was closed during the fetch
                if resource:
                    await route.fulfill(body=resource.body, content_type=resource.content_type or "text/html")
                else:
                    await route.abort("aborted")
        finally:
            self._in_flight_count -= 1

    async def _get_resource(self, request: Request) -> Document | None:
        url, resource_type = canonicalize_url(request.url), request.resource_type
        if resource_type == "stylesheet":  # some scripts wait until a stylesheet has loaded
            return Document(request.url, b"", "text/css")
        if url is None or resource_type not in _OPTIONS_BY_RESOURCE_TYPE:
            return None
        if self._request_count > limits.MAX_RENDER_REQUESTS:
            return None
        if resource_type == "document":
            return self._document if url == self._document.url else None
        self._request_count += 1
        result = await self._fetch_resource(url, request)
        is_same_site = is_on_hosts(url, self._hosts)
        if isinstance(result, Document):
            if is_same_site and "json" in (result.content_type or ""):
                self._json_urls.append(url)
            return result
        if (is_same_site and not result.gone) or is_transient_error(result.reason):
            self._missing_data_reason = self._missing_data_reason or f"{url}: {result.reason}"
        return None

    async def _fetch_resource(self, url: str, request: Request) -> Document | Skipped:
        if request.method != "GET":
            return Skipped(url, f"MIA sends no {request.method} requests")
        if self._request_count > limits.MAX_RENDER_REQUESTS:
            return Skipped(url, f"past the limit of {limits.MAX_RENDER_REQUESTS} requests")
        return await self._fetcher.fetch(url, self._fetch_options, _OPTIONS_BY_RESOURCE_TYPE[request.resource_type])
