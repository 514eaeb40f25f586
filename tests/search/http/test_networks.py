"""Cookies, headers, name resolution, trust and proxies. Every server and the proxy listen on loopback."""

import asyncio
import ssl
import sys
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field

import aiohttp
import pytest
import truststore
from aiohttp import web

from mia.config.certificates import create_self_signed_certificate
from mia.config.settings import load_settings
from mia.search.finds import Document, Skipped
from mia.search.http import client
from mia.search.http.browser_paths import find_browser_executable
from mia.search.http.fetcher import FetchOptions
from mia.search.urls import get_host, get_origin
from tests.search.search_helpers import filter_by_type, run_search
from tests.search.servers import make_page, make_status_route


def require_cookie(body):
    def respond(request):
        if request.cookies.get("session") == "secret-token":
            return body
        return web.Response(status=302, headers={"Location": f"/enter?next={request.path}"})

    return respond


def set_cookie_and_return(request):
    headers = {"Location": request.query.get("next", request.path), "Set-Cookie": "session=secret-token; Path=/"}
    return web.Response(status=302, headers=headers)


async def test_cookie_lasts_for_one_crawl_and_is_not_stored(serve, start_searcher, home):
    routes = {"/": require_cookie(make_page("Home", Kontakt="/k")), "/k": require_cookie(make_page("Address"))}
    site = await serve(routes | {"/enter": set_cookie_and_return})
    searcher = await start_searcher(site.url)
    assert [item.url for item in filter_by_type(Document, await run_search(searcher))] == [
        f"{site.url}/",
        f"{site.url}/k",
    ]
    assert site.paths[:4] == ["/", "/enter?next=/", "/", "/k"]
    await searcher.fetch(f"{site.url}/other", named=True)
    assert not site.requests[-1].cookies
    assert not any(b"secret-token" in path.read_bytes() for path in home.glob("pages.*"))


async def test_redirect_to_same_url_with_cookie_is_followed(serve, start_searcher):
    site = await serve({"/": lambda request: "Home" if request.cookies else set_cookie_and_return(request)})
    assert (await (await start_searcher()).fetch(site.url, named=True)).body == b"Home"


async def test_redirect_loop_with_cookie_ends(serve, start_searcher):
    site = await serve({"/": set_cookie_and_return})
    assert (await (await start_searcher()).fetch(site.url, named=True)).reason == "bad redirect"
    assert site.paths == ["/", "/"]


async def test_cookie_is_not_sent_to_another_host(serve, start_searcher, public_loopback):
    site = await serve({"/": "Other", "/enter": set_cookie_and_return})
    await (await start_searcher()).fetch(f"http://a.test:{site.port}/enter?next=http://b.test:{site.port}/")
    assert (site.requests[-1].host, dict(site.requests[-1].cookies)) == (f"b.test:{site.port}", {})


async def test_response_with_many_headers_is_accepted(serve, start_searcher):
    headers = {f"X-Header-{index}": "1" for index in range(600)}
    site = await serve({"/": lambda _: web.Response(text="Home", content_type="text/html", headers=headers)})
    assert (await (await start_searcher()).fetch(site.url, named=True)).body == b"Home"


async def test_revalidate_sends_conditional_request_for_fresh_page(serve, start_searcher):
    def respond(request):
        if request.headers.get("If-None-Match") == '"1"':
            return web.Response(status=304)
        return web.Response(text="Home", content_type="text/html", headers={"ETag": '"1"'})

    site = await serve({"/": respond})
    fetch, origins = (await start_searcher()).fetcher.fetch, frozenset([get_origin(site.url)])
    documents = [await fetch(f"{site.url}/", FetchOptions(origins, revalidate=flag)) for flag in (False, False, True)]
    assert [(item.body, item.fetched_at is not None) for item in documents] == [
        (b"Home", False),
        (b"Home", True),
        (b"Home", False),
    ]
    assert site.paths == ["/", "/"]


@pytest.mark.parametrize(("status", "is_gone"), [(301, True), (308, True), (302, False)])
async def test_only_permanent_redirect_to_other_site_marks_page_gone(serve, start_searcher, status, is_gone):
    site = await serve({"/": make_status_route(status, location="http://other.test/")})
    options = FetchOptions(frozenset([get_origin(site.url)])).restrict_to_hosts([get_host(f"{site.url}/")])
    url = f"{site.url}/"
    assert await (await start_searcher()).fetcher.fetch(url, options) == Skipped(url, "other site", is_gone)


async def test_names_are_resolved_by_the_operating_system(serve, monkeypatch):
    site, loop, resolved_hosts = await serve({"/": "Home"}), asyncio.get_running_loop(), []
    getaddrinfo = loop.getaddrinfo

    def resolve_to_loopback(host, *arguments, **keywords):
        resolved_hosts.append(host)
        return getaddrinfo("127.0.0.1", *arguments, **keywords)

    monkeypatch.setattr(loop, "getaddrinfo", resolve_to_loopback)
    monkeypatch.setattr(aiohttp, "DefaultResolver", None)
    http_client = client.HttpClient(load_settings().search)
    response = await http_client.get(
        f"http://localhost:{site.port}/", client.RequestOptions(), {}, allow_private_host=True
    )
    await http_client.aclose()
    assert (response.body, resolved_hosts) == (b"Home", ["localhost"])


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_truststore_verifies_certificates_outside_linux(monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    context = client.create_ssl_context.__wrapped__()
    assert isinstance(context, truststore.SSLContext) and context.check_hostname


@dataclass
class TunnelProxy:
    """Connects every CONNECT request to the test's own TLS site."""

    site_port: int
    request_heads: list = field(default_factory=list)
    site_hosts: list = field(default_factory=list)

    async def handle_connection(self, reader, writer):
        self.request_heads.append((await reader.readuntil(b"\r\n\r\n")).decode())
        site_reader, site_writer = await asyncio.open_connection("127.0.0.1", self.site_port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(copy_stream(reader, site_writer), copy_stream(site_reader, writer))

    @property
    def targets(self):
        return {head.split()[1] for head in self.request_heads}


async def copy_stream(reader, writer):
    with suppress(ConnectionError):
        while data := await reader.read(65536):
            writer.write(data)
    writer.close()


@pytest.fixture
async def proxy(tmp_path, monkeypatch):
    """A proxy in `HTTPS_PROXY`, in front of the site shop.test, whose certificate is in the system's trust store."""
    certificate, key = create_self_signed_certificate(["shop.test"], 1)
    (tmp_path / "site.pem").write_bytes(certificate + key)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "site.pem"))
    monkeypatch.setattr(client, "create_ssl_context", client.create_ssl_context.__wrapped__)
    server_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server_context.load_cert_chain(tmp_path / "site.pem")

    async def respond(request):
        tunnel_proxy.site_hosts.append(request.host)
        return web.json_response({"elements": []})

    async with AsyncExitStack() as stack:
        runner = web.ServerRunner(web.Server(respond), shutdown_timeout=0.05)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=server_context).start()
        tunnel_proxy = TunnelProxy(runner.addresses[0][1])
        server = await asyncio.start_server(tunnel_proxy.handle_connection, "127.0.0.1", 0)
        stack.callback(server.close)
        monkeypatch.setenv("HTTPS_PROXY", f"user:password@127.0.0.1:{server.sockets[0].getsockname()[1]}")
        yield tunnel_proxy


async def test_service_uses_proxy_with_its_credentials(proxy, start_searcher):
    [result] = await run_search(await start_searcher(overpass=f"https://shop.test:{proxy.site_port}/api"))
    assert (result.records, proxy.targets) == ((), {f"shop.test:{proxy.site_port}"})
    assert "Proxy-Authorization: Basic dXNlcjpwYXNzd29yZA==" in proxy.request_heads[0]


async def test_crawler_tunnels_to_checked_address_and_verifies_name(proxy, start_searcher, public_loopback):
    searcher = await start_searcher()
    assert isinstance(await searcher.fetch(f"https://shop.test:{proxy.site_port}/"), Document)
    assert (await searcher.fetch(f"https://other.test:{proxy.site_port}/")).reason == "bad certificate"
    assert proxy.targets == {f"127.0.0.1:{proxy.site_port}"}
    assert set(proxy.site_hosts) == {f"shop.test:{proxy.site_port}"}


async def test_private_address_is_refused_before_proxy_is_asked(proxy, start_searcher):
    skipped = await (await start_searcher()).fetch(f"https://shop.test:{proxy.site_port}/")
    assert (skipped.reason, proxy.targets) == ("private address", set())


async def test_no_proxy_selects_direct_connection(proxy, start_searcher, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "shop.test")
    document = await (await start_searcher()).fetch(f"https://shop.test:{proxy.site_port}/", named=True)
    assert isinstance(document, Document) and not proxy.targets


@pytest.mark.parametrize(("scheme", "expected_text"), [("http", "proxy is unreachable"), ("socks5", "not an http")])
async def test_unusable_proxy_is_named(start_searcher, monkeypatch, closed_port, scheme, expected_text):
    monkeypatch.setenv("HTTPS_PROXY", closed_port.replace("http", scheme))
    [failure] = await run_search(await start_searcher(searxng="https://search.test/"))
    assert expected_text in failure.message


@pytest.mark.parametrize(
    ("variable", "relative_path"),
    [
        ("HOME", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
        ("LOCALAPPDATA", "Google/Chrome/Application/chrome.exe"),
        ("PROGRAMFILES(X86)", "Microsoft/Edge/Application/msedge.exe"),
    ],
)
def test_browser_is_found_in_installation_directory(tmp_path, monkeypatch, variable, relative_path):
    (executable := tmp_path / relative_path).parent.mkdir(parents=True)
    executable.touch(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv(variable, str(tmp_path))
    assert find_browser_executable() == str(executable)
