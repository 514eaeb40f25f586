import asyncio
import gzip
import time
import tracemalloc
from email.utils import formatdate
from itertools import pairwise

import pytest
from aiohttp import web

from mia.config import limits
from mia.search.finds import Document, Skipped
from mia.search.http.client import HttpResponse
from mia.search.http.rate_limiter import parse_retry_after
from tests.search.servers import make_page, make_redirect_route, make_status_route, never_respond


@pytest.fixture
async def fetch_page(start_searcher):
    searcher = await start_searcher(contact="owner@example.org")
    return lambda url: searcher.fetch(url, named=True)


async def test_document_has_final_url_and_request_has_user_agent(serve, fetch_page):
    site = await serve({"/": make_redirect_route("/de/?utm_source=x#top"), "/de/": "Hallo"})
    assert await fetch_page(site.url) == Document(f"{site.url}/de/", b"Hallo", "text/html", f"{site.url}/")
    [user_agent] = {request.headers["User-Agent"] for request in site.requests}
    assert user_agent.startswith("MIA/") and "owner@example.org" in user_agent


@pytest.mark.parametrize(
    ("robots", "reason"),
    [
        ("User-agent: *\nDisallow: /", "robots.txt"),
        ("\ufeffUser-agent: mia\r\nDisallow: /shop\r\n\r\nUser-agent: *\r\nAllow: /", "robots.txt"),
        ("User-agent: *\nDisallow: /*.html$", "robots.txt"),
        ("#" * 500_000 + "\nUser-agent: *\nDisallow: /\n" + "#" * 500_000, "robots.txt"),
        ("User-agent: *\nDisallow: /\nAllow: /shop", None),
        ("User-agent: other\nDisallow: /", None),
        (make_redirect_route("/rules.txt"), "robots.txt"),
        (make_redirect_route("/robots.txt"), None),
        (make_status_route(403), None),
        (make_status_route(500), "robots.txt failed"),
        (make_status_route(429), "rate limited"),
    ],
    ids=range(11),
)
async def test_robots_txt_is_obeyed(serve, fetch_page, robots, reason):
    site = await serve({"/robots.txt": robots, "/rules.txt": "User-agent: *\nDisallow: /", "/shop.html": "Shop"})
    assert getattr(await fetch_page(f"{site.url}/shop.html"), "reason", None) == reason
    assert ("/shop.html" in site.paths) == (reason is None)


async def test_redirect_target_is_checked_against_robots_txt(serve, fetch_page):
    site = await serve(
        {"/robots.txt": "User-agent: *\nDisallow: /secret", "/": make_redirect_route("/secret"), "*": "x"}
    )
    assert (await fetch_page(site.url)).reason == "robots.txt"
    assert site.paths == ["/"]


@pytest.mark.parametrize(
    ("route", "reason", "gone"),
    [
        (make_status_route(404), "HTTP 404", True),
        (make_status_route(410), "HTTP 410", True),
        (make_status_route(403), "HTTP 403", False),
        (make_status_route(500), "HTTP 500", False),
        (make_status_route(304), "HTTP 304", False),
        (make_status_route(302), "bad redirect", False),
        (make_redirect_route("file:///etc/hostname"), "bad redirect", False),
        (lambda request: make_redirect_route(request.path + "x")(request), "bad redirect", False),
        (lambda _: web.Response(body=b"PK", content_type="application/zip"), "not a page", False),
        (lambda _: web.Response(text="not zipped", headers={"Content-Encoding": "gzip"}), "broken reply", False),
        (lambda request: request.transport.abort(), "broken reply", False),
    ],
)
async def test_failure_has_reason_and_only_404_and_410_are_gone(serve, fetch_page, route, reason, gone):
    site = await serve({"*": route})
    assert await fetch_page(f"{site.url}/a") == Skipped(f"{site.url}/a", reason, gone)


async def test_connection_errors_have_reasons(serve, fetch_page, closed_port):
    http_site = await serve({})
    assert (await fetch_page(closed_port)).reason == "unreachable"
    assert (await fetch_page("http://nowhere.invalid/")).reason == "host not found"
    assert (await fetch_page(http_site.url.replace("http", "https"))).reason == "bad certificate"
    assert (await fetch_page("ftp://files.test/")).reason == "not a web address"


def make_streaming_route(chunks, delay_seconds=0.0, **headers):
    async def handler(request):
        response = web.StreamResponse(headers={"Content-Type": "text/html", **headers})
        await response.prepare(request)
        for chunk in chunks:
            await response.write(chunk)
            await asyncio.sleep(delay_seconds)
        return response

    return handler


@pytest.mark.parametrize("kind", ["stated", "streamed", "bomb"])
async def test_oversized_body_is_rejected_with_bounded_memory(serve, fetch_page, kind):
    chunk = b" " * limits.MB
    routes = {
        "stated": make_streaming_route([chunk] * 200, **{"Content-Length": str(200 * limits.MB)}),
        "streamed": make_streaming_route([chunk] * 200),
        "bomb": make_streaming_route([gzip.compress(chunk * 10) * 20], **{"Content-Encoding": "gzip"}),
    }
    site = await serve({"/": routes[kind]})
    tracemalloc.start()
    result = await fetch_page(site.url)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.reason == "too large"
    assert peak < 2 * limits.MAX_PAGE_BYTES


@pytest.mark.parametrize(
    "route", [never_respond, make_streaming_route([b"x"] * 100_000, delay_seconds=0.01)], ids=["silent", "dripping"]
)
async def test_slow_response_times_out(serve, fetch_page, monkeypatch, route):
    monkeypatch.setattr(limits, "RESPONSE_TIMEOUT_SECONDS", 0.3)
    assert (await fetch_page((await serve({"/": route})).url)).reason == "timed out"


@pytest.mark.parametrize(("robots", "delay"), [("", 0.1), ("User-agent: *\nCrawl-delay: 0.1", 0)])
async def test_concurrent_requests_share_host_rate_limit(serve, start_searcher, robots, delay):
    site = await serve({"/robots.txt": robots, "*": "x"}, latency=0.01)
    searcher = await start_searcher(host_delay_s=delay)
    await asyncio.gather(*(searcher.fetch(f"{site.url}/{number}", named=True) for number in range(4)))
    assert site.max_concurrent_requests == 1 and len(site.times) == 5
    assert all(later - earlier >= 0.1 for earlier, later in pairwise(site.times[1:]))


async def test_short_retry_after_is_retried(serve, fetch_page):
    responses = iter([make_status_route(503, retry_after=1)(None), "Open again"])
    site = await serve({"/": lambda _: next(responses)})
    assert (await fetch_page(site.url)).body == b"Open again"
    assert site.times[-1] - site.times[-2] >= 1


async def test_long_retry_after_blocks_the_host(serve, fetch_page):
    site = await serve({"*": make_status_route(429, retry_after=formatdate(time.time() + 3600, usegmt=True))})
    assert [(await fetch_page(f"{site.url}/{path}")).reason for path in "ab"] == ["HTTP 429", "rate limited"]
    assert site.paths == ["/a"]


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("7", 7), ("-3", 0), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("soon", None), ("9" * 400, 86400)],
)
def test_parse_retry_after_accepts_seconds_and_dates(value, seconds):
    assert parse_retry_after(HttpResponse(429, {"retry-after": value})) == seconds


async def test_shared_request_survives_cancellation_of_first_caller(serve, fetch_page):
    request_received, release = asyncio.Event(), asyncio.Event()

    async def respond_when_released(_):
        request_received.set()
        await release.wait()
        return make_page("Here")

    site = await serve({"/": respond_when_released})
    first, second = (asyncio.create_task(fetch_page(site.url)) for _ in range(2))
    await request_received.wait()
    first.cancel()
    await asyncio.wait([first])
    release.set()
    assert (await second).body == (await fetch_page(site.url)).body
    assert site.paths == ["/"]


@pytest.mark.parametrize(
    ("validator", "condition", "value"),
    [("ETag", "If-None-Match", '"v1"'), ("Last-Modified", "If-Modified-Since", "Wed, 21 Oct 2015 07:28:00 GMT")],
)
async def test_next_run_sends_conditional_request(serve, start_searcher, validator, condition, value):
    def route(request):
        is_same = request.headers.get(condition) == value
        return web.Response(status=304) if is_same else web.Response(text="First", headers={validator: value})

    site = await serve({"/": route})
    documents = [await (await start_searcher()).fetch(site.url, named=True) for _ in range(3)]
    assert {(result.body, result.content_type) for result in documents} == {(b"First", "text/plain; charset=utf-8")}
    assert [request.headers.get(condition) for request in site.requests if request.path == "/"] == [None, value, value]


@pytest.mark.parametrize(("control", "requests"), [("max-age=600", 1), ("", 2), ("no-cache", 3), ("no-store", 3)])
async def test_cache_control_is_obeyed(serve, start_searcher, control, requests):
    site = await serve({"/": lambda _: web.Response(text="x", headers={"Cache-Control": control})})
    first = await start_searcher()
    await first.fetch(site.url, named=True)
    await first.fetch(site.url, named=True)
    await (await start_searcher()).fetch(site.url, named=True)
    assert len(site.paths) == requests
