import socket
from contextlib import AsyncExitStack

import pytest

from mia.config.settings import load_settings
from mia.search.http import ssrf_guard
from mia.search.searcher import Searcher
from mia.search.services.base import Service
from tests.search.servers import ServerFactory, StubResolver


@pytest.fixture(autouse=True)
def _ignore_proxy_settings(monkeypatch):
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
async def serve():
    async with ServerFactory() as servers:
        yield servers


@pytest.fixture
async def start_searcher(home):
    """`await start_searcher(site.url, fetches=5, overpass=url)`: no host delay, and only the services given."""
    async with AsyncExitStack() as stack:

        async def start(*sources, **values):
            services = {
                name: values.pop(name, "") for name in ("overpass", "searxng", "brave_key", "nominatim", "photon")
            }
            search = {"sources": sources, "host_delay_s": 0} | values
            settings = load_settings(home=home, search=search, services=services)
            return await stack.enter_async_context(Searcher(settings, StubResolver()))

        yield start


@pytest.fixture
def public_loopback(monkeypatch):
    """Make the SSRF guard treat the test's loopback servers as public."""
    monkeypatch.setattr(ssrf_guard, "is_public_ip", lambda address: address == "127.0.0.1")


@pytest.fixture
def no_service_delay(monkeypatch):
    monkeypatch.setattr(Service, "get_delay_seconds", lambda _: 0.0)


@pytest.fixture
def closed_port():
    """The URL of a bound port on which no server listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture
def start_overpass(serve, start_searcher, no_service_delay):
    async def start(routes, **values):
        server = await serve(routes)
        return server, await start_searcher(overpass=f"{server.url}/api/interpreter", **values)

    return start
