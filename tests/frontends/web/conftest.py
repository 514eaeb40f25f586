import pytest
import pytest_asyncio
from aiohttp.test_utils import TestClient, TestServer
from playwright.async_api import async_playwright, expect

from mia.frontends.web.app import create_app
from tests.frontends.web.fixture_site import serve_site
from tests.frontends.web.server_process import start_server


@pytest.fixture(scope="session")
def site():
    with serve_site() as address_and_requests:
        yield address_and_requests


@pytest.fixture(scope="session")
def mia(site, tmp_path_factory):
    """The real agents and server. The fixture site is their source and their tile server."""
    with start_server(
        tmp_path_factory.mktemp("serve"), "--source", site[0], tiles=site[0] + "/tiles/{z}/{x}/{y}"
    ) as served:
        yield served


@pytest.fixture
async def start_app():
    """`await start_app(client)` runs the app in this process, for answers that the real agents cannot produce."""
    clients = []

    async def start_client(client, token=None):
        clients.append(TestClient(TestServer(create_app(client, token))))
        await clients[-1].start_server()
        return clients[-1]

    yield start_client
    for http in clients:
        await http.close()


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser(chromium):
    expect.set_options(timeout=60_000)
    async with async_playwright() as playwright:
        arguments = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield await playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest_asyncio.fixture(loop_scope="session")
async def page(browser, mia):
    """A browser tab on the server. A script error fails the test."""
    async with await browser.new_context(base_url=mia.url, reduced_motion="reduce") as context:
        context.set_default_timeout(60_000)
        tab, errors = await context.new_page(), []
        tab.on("pageerror", lambda error: errors.append(error))
        yield tab
        assert errors == []
