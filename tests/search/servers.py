"""Loopback servers for tests and benchmarks: websites, and stubs of the service APIs."""

import asyncio
import inspect
import re
import socket
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.abc import AbstractResolver


def make_page(text="", **links):
    """`page("Welcome", Contact="/c")`: each keyword is the text of a link."""
    anchors = "".join(f'<a href="{url}">{link_text}</a> ' for link_text, url in links.items())
    return f"<html><body><p>{text}</p>{anchors}</body></html>"


def make_status_route(code, **headers):
    """Return a route that responds with the status `code`. `retry_after` becomes Retry-After."""
    return lambda _: web.Response(status=code, headers={k.replace("_", "-"): str(v) for k, v in headers.items()})


def make_redirect_route(url):
    return make_status_route(302, location=url)


async def never_respond(_):
    await asyncio.Event().wait()


@dataclass
class StubServer:
    """`routes` maps a path, with or without its query, or "*" to a body or to a function of the request."""

    routes: dict
    latency: float = 0.0
    url: str = ""
    """Without a trailing slash."""
    requests: list = field(default_factory=list)
    times: list = field(default_factory=list)
    max_concurrent_requests: int = 0
    active_requests: int = 0

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])

    @property
    def paths(self):
        """The requested paths with their queries, except robots.txt."""
        return [request.path_qs for request in self.requests if request.path != "/robots.txt"]

    async def handle_request(self, request):
        self.requests.append(request)
        self.times.append(time.monotonic())
        self.active_requests += 1
        self.max_concurrent_requests = max(self.max_concurrent_requests, self.active_requests)
        try:
            await asyncio.sleep(self.latency)
            return await self._build_response(request)
        finally:
            self.active_requests -= 1

    async def _build_response(self, request):
        fallback = None if request.path in ("/robots.txt", "/sitemap.xml") else self.routes.get("*")
        response = self.routes.get(request.path_qs, self.routes.get(request.path, fallback))
        response = response(request) if callable(response) else response
        response = await response if inspect.isawaitable(response) else response
        if isinstance(response, str | bytes):
            content_types = {
                "txt": "text/plain",
                "xml": "text/xml",
                "gz": "application/gzip",
                "json": "application/json",
            }
            body = response.encode() if isinstance(response, str) else response
            return web.Response(body=body, content_type=content_types.get(request.path.rpartition(".")[2], "text/html"))
        return web.Response(status=404) if response is None else response


class ServerFactory(AsyncExitStack):
    """`async with Servers() as serve: site = await serve({"/": page("Hello")})`."""

    async def __call__(self, routes, latency=0.0):
        server = StubServer(routes, latency)
        handler = web.Server(server.handle_request, handler_cancellation=True, access_log=None)
        runner = web.ServerRunner(handler, shutdown_timeout=0.05)
        await runner.setup()
        self.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        server.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        return server


class StubResolver(AbstractResolver):
    """Resolves names under .test to 127.0.0.1, and fails for all others."""

    async def resolve(self, host, port=0, family=socket.AF_INET):
        if not host.endswith(".test"):
            raise OSError(None, "no such name")
        return [{"hostname": host, "host": "127.0.0.1", "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}]

    async def close(self):
        pass


def make_node(number, km_north=0.0, **tags):
    tags = {"amenity": "pharmacy", "name": f"Apotheke {number}"} | {k.replace("__", ":"): v for k, v in tags.items()}
    return {"type": "node", "id": number, "lat": 50.357 + km_north / 111.2, "lon": 7.594, "tags": tags}


def make_overpass_routes(elements):
    """Return the routes of an Overpass stub, which filters `elements` by bounding box and ignores tag filters."""

    def handle_query(request):
        if re.search("aiohttp|python", request.headers["User-Agent"], re.IGNORECASE):
            return web.Response(status=406)
        box = re.fullmatch(r"\[out:json\].*;\((?:nwr\[.*\]\(([-\d.,]+)\);)+\);out center;", request.query["data"])
        if not box:
            return web.Response(status=400, text="<html>parse error</html>")
        south, west, north, east = map(float, box[1].split(","))
        points = ((element, element.get("center", element)) for element in elements)
        matches = [
            element for element, point in points if south <= point["lat"] <= north and west <= point["lon"] <= east
        ]
        return web.json_response({"version": 0.6, "elements": matches})

    return {"/api/interpreter": handle_query}


def make_searxng_routes(*pages):
    """Return the routes of a SearXNG stub. Each of `pages` is a list of result URLs."""

    def handle_search(request):
        if request.query.get("format") != "json" or not request.query.get("q"):
            return web.json_response({"error": "No query"}, status=400)
        urls = pages[min(int(request.query.get("pageno", 1)), len(pages)) - 1]
        results = [{"url": url, "title": "A result", "content": ""} for url in urls]
        return web.json_response({"query": request.query["q"], "results": results, "unresponsive_engines": []})

    return {"/search": handle_search}
