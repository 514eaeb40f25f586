"""Starts and stops the server, agents and client that a front-end needs."""

import tempfile
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager, closing
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..agents.xmpp.network import ASK_ACCOUNT, CHAT_ACCOUNT, ROLES, Network
from ..agents.xmpp.server_manager import EmbeddedServer, find_running_server
from ..config.errors import UsageError
from ..config.settings import Settings
from ..extraction.results import SiteWrapper
from ..search.sources.source_urls import canonicalize_source

if TYPE_CHECKING:
    from ..agents.client import Client


@asynccontextmanager
async def run_agents(
    settings: Settings, demo: bool = False, lasting: bool = True, roles: Collection[str] = ROLES
) -> AsyncIterator[Client]:
    """Start the embedded XMPP server if it is used and the agents of `roles`; yield a client that also answers chat.

    `lasting=False` is for one command: a private server on a free port, without a port file for other agents.
    """
    async with AsyncExitStack() as stack:
        settings = replace(settings, search=replace(settings.search, sources=_validate_sources(settings, demo)))
        if not lasting:
            settings = replace(settings, xmpp=replace(settings.xmpp, server="", port=0))
        if demo:
            settings = replace(settings, home=stack.enter_context(tempfile.TemporaryDirectory(prefix="mia-demo-")))
        server = None if settings.xmpp.server else stack.enter_context(closing(EmbeddedServer(settings)))

        from ..agents import runtime  # imports for a second, while the server process starts
        from .chat.agent import ChatClient

        settings, wrappers = await _start_demo_web(settings, stack) if demo else (settings, [])
        network = await server.wait_until_ready() if server else Network.from_settings(settings)
        if server and lasting:
            server.write_port_file(network)
        await stack.enter_async_context(runtime.run_role_agents(network, settings, roles))
        client = ChatClient(network, CHAT_ACCOUNT, settings, demo)
        await stack.enter_async_context(runtime.connect_agents(client))
        for wrapper in wrappers:
            await client.add_wrapper(wrapper)
        yield client


@asynccontextmanager
async def connect_to_agents(settings: Settings) -> AsyncIterator[Client]:
    """Yield a client of agents that are already running."""
    from ..agents.client import Client
    from ..agents.runtime import connect_agents

    client = Client(find_running_server(settings), ASK_ACCOUNT, settings)
    async with connect_agents(client):
        yield client


def _validate_sources(settings: Settings, demo: bool) -> tuple[str, ...]:
    if demo and settings.search.sources:
        raise UsageError("--demo searches only its invented web; leave out either --demo or the sources")
    return tuple(map(canonicalize_source, settings.search.sources))


async def _start_demo_web(settings: Settings, stack: AsyncExitStack) -> tuple[Settings, list[SiteWrapper]]:
    from .demo.server import serve_demo_sites

    web = await stack.enter_async_context(serve_demo_sites())
    search = replace(settings.search, sources=tuple(web.sources), host_delay_s=0.0)
    return replace(settings, search=search), web.wrappers
