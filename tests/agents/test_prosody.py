"""Agents as separate processes on a real Prosody, and the faults that they survive."""

import asyncio
import random
import signal
import time
from contextlib import redirect_stdout, suppress
from io import StringIO
from types import SimpleNamespace

import pytest
import pytest_asyncio
from msgspec.structs import replace

from mia.agents.jobs import Collect
from mia.agents.protocol import Extract, Query
from mia.agents.runtime import connect_agents, run_role_agents
from mia.agents.xmpp.network import CHAT_ACCOUNT, Network
from mia.config.errors import MiaError
from mia.config.settings import load_settings
from mia.frontends.chat.agent import ChatClient
from mia.frontends.cli.main import main
from mia.frontends.startup import connect_to_agents
from tests.agents.harness import (
    KOBLENZ,
    Prosody,
    build_shop_page,
    connect_xmpp_client,
    disable_search_caches,
    find_free_port,
    serve_site,
    start_agent_processes,
    wait_until,
    write_config,
    write_shop_pages,
)

pytestmark = pytest.mark.asyncio(loop_scope="module")
SHOP_COUNT = 60
QUERY = Query("pharmacy", **KOBLENZ)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def cluster(prosody_program, tmp_path_factory):
    """The user, search and chat agents run in this process, the classifier and extraction agents in others."""
    directory = tmp_path_factory.mktemp("cluster")
    server = Prosody(prosody_program, tmp_path_factory.mktemp("prosody"))
    xmpp = {"server": f"127.0.0.1:{server.port}", "domain": server.domain, "secret": "a secret for this test"}
    xmpp |= {"ca_file": str(server.certificate), "allow": [f"friend@{server.domain}"]}
    search = {"sources": [str(write_shop_pages(directory / "pages", SHOP_COUNT))]}
    config = write_config(directory / "mia.toml", directory / "home", xmpp=xmpp, search=search)
    with redirect_stdout(StringIO()) as commands, suppress(SystemExit):
        main(["agent", "accounts", "--number", "2", "--config", str(config)])
    registrations = [f"prosodyctl register {name} {server.domain} 'a password'" for name in ("friend", "stranger")]
    server.run_prosodyctl(*commands.getvalue().splitlines(), *registrations)
    server.start()
    settings = load_settings(config)
    network = Network.from_settings(settings)
    client = ChatClient(network, CHAT_ACCOUNT, settings)
    try:
        async with run_role_agents(network, settings, ["user", "search"]), connect_agents(client):
            with start_agent_processes(config, "classifier", "extraction"):
                yield SimpleNamespace(server=server, config=config, client=client, network=network)
    finally:
        server.kill()


@pytest.fixture(autouse=True)
def _disable_search_caches(cluster, monkeypatch):
    disable_search_caches(monkeypatch, cluster.network)


def assert_complete(update):
    assert (len(update.hits), update.progress.extracted, update.failures) == (SHOP_COUNT, SHOP_COUNT, ())


async def test_remote_client_gets_results_through_server(cluster):
    async with connect_to_agents(cluster.client.settings) as remote_client:
        assert_complete(await remote_client.ask(QUERY))


async def test_page_larger_than_stanza_limit_is_extracted(cluster):
    noise = random.Random(1).randbytes(1_000_000).hex()
    result = await cluster.client.extract_records(
        Extract(html=f"<!-- {noise} -->" + build_shop_page("Eck-Apotheke", "Ringstraße 9"))
    )
    assert [record.place.street for record in result.records] == ["Ringstraße 9"]


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGSTOP])
async def test_jobs_of_lost_worker_are_retried(cluster, signal_number):
    search, jid = (
        cluster.network.local_agents[cluster.network.get_jid("search")],
        cluster.network.get_jid("extraction-2"),
    )
    with start_agent_processes(cluster.config, "extraction --number 2") as (second_worker,):
        await wait_until(lambda: search.peers.get_live_heartbeat(jid))
        query_task = asyncio.create_task(cluster.client.ask(QUERY))
        while not search._extractors._in_flight[jid]:
            assert not query_task.done()
            await asyncio.sleep(0)
        second_worker.send_signal(signal_number)
        assert_complete(await query_task)
    assert [agent.alive for agent in (await cluster.client.get_status()).agents if agent.jid == jid] == [False]


async def test_query_survives_server_restart(cluster):
    search = cluster.network.local_agents[cluster.network.get_jid("search")]
    query_task = asyncio.create_task(cluster.client.ask(QUERY))
    while not search._extractors._in_flight.total():  # noqa: ASYNC110
        await asyncio.sleep(0)
    cluster.server.kill()
    cluster.server.start()
    assert_complete(await query_task)


async def test_chat_answers_only_allowed_accounts_and_follows_published_positions(cluster):
    network, mia = cluster.network, cluster.client.bare_jid
    await cluster.client.ask(QUERY)
    async with (
        connect_xmpp_client(network, "stranger") as stranger,
        connect_xmpp_client(network, "friend", ["xep_0080"]) as friend,
    ):
        stranger.send_message(mia, "pharmacy near Koblenz", mtype="chat")
        stranger.send_message(mia, f"pair {network.pairing_token}", mtype="chat")
        assert (await friend.send_chat("pharmacy")).startswith("Where?")
        friend.send_presence(pto=mia, ptype="subscribe")
        await wait_until(lambda: friend.client_roster[mia]["subscription"] == "both")
        await friend["xep_0080"].publish_location(lat=str(KOBLENZ["lat"]), lon=str(KOBLENZ["lon"]))
        assert (await friend.receive_reply()).startswith("1. Apotheke")
        assert stranger.inbox.empty()
    assert not [f for f in cluster.server.directory.rglob("*") if f.is_file() and b"50.3569" in f.read_bytes()]


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"ca_file": ""}, "certificate is not trusted"),
        ({"secret": "some other secret here"}, "another password"),
        ({"server": f"127.0.0.1:{find_free_port()}"}, "nothing answers there"),
    ],
)
async def test_failed_login_reports_cause(cluster, overrides, expected_message):
    settings = cluster.client.settings
    with pytest.raises(MiaError, match=expected_message):
        async with connect_to_agents(replace(settings, xmpp=replace(settings.xmpp, **overrides))):
            pass


async def test_remote_workers_return_links(cluster):
    """The classifier rejects and scans /garden. The extraction agent scans the other pages."""
    pages = {
        "/": '<p>Willkommen <a href="/garden">Garten</a>',
        "/garden": '<p>Blumen <a href="/kontakt">Kontakt</a>',
        "/kontakt": build_shop_page("Tor-Apotheke", "Torstraße 4"),
    }
    async with serve_site(pages) as url:
        collected = await cluster.client.collect_site(Collect((url,), time.time(), 100))
    assert sorted(place.street for place in collected.places) == ["Torstraße 4"]
