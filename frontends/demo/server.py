"""Serve each demo site on its own free loopback port."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from aiohttp import web

from ...extraction.page import Page
from ...extraction.results import SiteWrapper
from .sites import DemoSite, load_sites

_ROBOTS = "User-agent: *\nDisallow: /private/\n"


@dataclass(frozen=True)
class DemoServers:
    sources: list[str]
    wrappers: list[SiteWrapper]


@asynccontextmanager
async def serve_demo_sites() -> AsyncIterator[DemoServers]:
    async with AsyncExitStack() as servers:
        sites = {await servers.enter_async_context(_serve_site(site)): site for site in load_sites()}
        yield DemoServers(
            list(sites), [_build_site_wrapper(url, site) for url, site in sites.items() if site.template == "chain"]
        )


def _build_site_wrapper(url: str, site: DemoSite) -> SiteWrapper:
    return SiteWrapper(Page("", url).host or "", "*", site.learn_wrapper().to_json(), "user")


@asynccontextmanager
async def _serve_site(site: DemoSite) -> AsyncIterator[str]:
    pages = site.render_pages()

    async def handle_request(request: web.Request) -> web.Response:
        if request.path == "/robots.txt":
            return web.Response(text=_ROBOTS)
        if request.path not in pages:
            raise web.HTTPNotFound
        return web.Response(text=pages[request.path], content_type="text/html")

    app = web.Application()
    app.router.add_get("/{path:.*}", handle_request)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()
