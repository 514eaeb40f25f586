import socket
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from mia.agents.protocol import Query
from mia.agents.xmpp.server_manager import EmbeddedServer
from mia.config.errors import MiaError
from mia.config.settings import load_settings
from mia.frontends.startup import connect_to_agents
from tests.agents.harness import (
    KOBLENZ,
    build_settings,
    connect_xmpp_client,
    get_streets,
    start_agent_processes,
    wait_until,
    write_config,
    write_shop_pages,
)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_server_listens_on_one_loopback_port_and_overwrites_sender(home):
    with closing(EmbeddedServer(build_settings(home))) as server:
        network = await server.wait_until_ready()
        listening = [c.laddr for c in psutil.Process(server.process.pid).net_connections() if c.status == "LISTEN"]
        assert listening == [("127.0.0.1", network.port)]
        async with connect_xmpp_client(network, "a") as sender, connect_xmpp_client(network, "b") as receiver:
            sender.send_message("b@localhost", "hello", mfrom="search@localhost")
            assert (await receiver.receive_stanza())["from"].bare == "a@localhost"


async def test_server_restarts_on_same_port(home):
    with closing(EmbeddedServer(build_settings(home))) as server:
        network, first = await server.wait_until_ready(), server.process
        first.kill()
        await wait_until(lambda: server.process is not first)
        ports = psutil.Process(server.process.pid).net_connections
        await wait_until(lambda: network.port in [c.laddr.port for c in ports()])


def test_busy_port_is_reported(home):
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(MiaError, match="is busy"):
        EmbeddedServer(build_settings(home, xmpp={"port": listener.getsockname()[1]}))


async def test_query_runs_across_four_processes_and_children_exit_after_kill(home, tmp_path):
    config = write_config(
        tmp_path / "mia.toml", home, search={"sources": [str(write_shop_pages(tmp_path / "pages", 3))]}
    )
    with (
        start_agent_processes(config, "user") as first,
        start_agent_processes(config, "search", "classifier", "extraction") as other_processes,
    ):
        async with connect_to_agents(load_settings(config)) as client:
            update = await client.ask(Query("pharmacy", **KOBLENZ))
            assert list(client.network.local_agents) == ["ask@localhost"]
        children = [
            child
            for agent in (*first, *other_processes)
            for child in psutil.Process(agent.pid).children(recursive=True)
        ]
    assert get_streets(update) == ["Gartenstraße 1", "Gartenstraße 2", "Gartenstraße 3"]
    assert len(children) >= 3
    await wait_until(lambda: all(map(has_ended, children)))


async def test_acknowledged_records_survive_kill_during_writes(home, tmp_path):
    pages = write_shop_pages(tmp_path / "pages", 600)
    script = f"""
import asyncio
from mia.agents.protocol import Query
from mia.config.settings import load_settings
from mia.frontends.startup import run_agents
async def main():
    async with run_agents(load_settings(search={{"sources": [{str(pages)!r}]}})) as client:
        async with client.subscribe(Query("pharmacy", "56068 Koblenz")) as stream:
            async for update in stream:
                if update.hits:
                    print(*(hit.id for hit in update.hits), flush=True)
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as process:  # noqa: ASYNC220
        acknowledged = set(process.stdout.readline().split())
        process.kill()
    config = write_config(tmp_path / "mia.toml", home)
    with start_agent_processes(config, "user"):
        async with connect_to_agents(load_settings(config)) as client:
            update = await client.ask(Query("pharmacy", search=False, limit=1000, **KOBLENZ))
    assert acknowledged and acknowledged <= {hit.id for hit in update.hits}
