"""`mia agent`: one agent in a process of its own."""

import asyncio
import shlex
import signal
from contextlib import AsyncExitStack, closing, suppress
from typing import Annotated, Literal

import typer

from ....agents.xmpp.network import ASK_ACCOUNT, CHAT_ACCOUNT, ROLES, Network, get_worker_account
from ....config.errors import UsageError
from ....config.settings import Settings, load_settings
from ...io.console import print_message
from ..options import Config, Sources

app = typer.Typer(add_completion=False)


@app.command()
def agent(
    role: Annotated[
        Literal["user", "search", "classifier", "extraction", "accounts"],
        typer.Argument(metavar="ROLE", help="user, search, classifier or extraction; or `accounts`."),
    ],
    number: Annotated[
        int, typer.Option(metavar="N", min=1, help="Which worker of its role this is; for `accounts`, how many.")
    ] = 1,
    processes: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="A worker's processes. Without it, one for each core.")
    ] = None,
    source: Sources = None,
    config: Config = None,
) -> None:
    """Run one agent, on the XMPP server of the settings or that of a running `mia serve`.

    With neither, `mia agent user` starts the embedded server for the others.
    `mia agent accounts` prints the commands that register all agents on Prosody.

    \b
    mia agent extraction --number 2 --config cluster.toml
    mia agent accounts --number 8 --config cluster.toml | sudo sh
    """
    settings = load_settings(config, search={"sources": source})
    if role == "accounts":
        _print_accounts(settings, number)
    else:
        asyncio.run(_run_agent(settings, role, number, processes))


def _print_accounts(settings: Settings, worker_count: int) -> None:
    if not (settings.xmpp.server and settings.xmpp.secret):
        raise UsageError("set xmpp.server and xmpp.secret first; the embedded server needs no accounts")
    network = Network.from_settings(settings)
    worker_accounts = [
        get_worker_account(role, n) for role in ("classifier", "extraction") for n in range(1, worker_count + 1)
    ]
    for account in (*ROLES, CHAT_ACCOUNT, ASK_ACCOUNT, *worker_accounts):
        print(shlex.join(["prosodyctl", "register", account, network.domain, network.derive_password(account)]))


async def _run_agent(settings: Settings, role: str, number: int, processes: int | None) -> None:
    from ....agents.runtime import run_role_agents
    from ....agents.xmpp.server_manager import EmbeddedServer, find_running_server

    stop_event = asyncio.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        with suppress(NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(signal_number, stop_event.set)
    async with AsyncExitStack() as stack:
        if role == "user" and not settings.xmpp.server:
            server = stack.enter_context(closing(EmbeddedServer(settings)))
            server.write_port_file(network := await server.wait_until_ready())
        else:
            network = find_running_server(settings)
        (running_agent,) = await stack.enter_async_context(
            run_role_agents(network, settings, [role], number, processes)
        )
        print_message(f"{running_agent.bare_jid} is ready on {network.host}:{network.port}")
        await stop_event.wait()
