"""External agents and chat users on the embedded server, with plain XMPP clients."""

import asyncio
import json
import sys
from itertools import count

import pytest
import pytest_asyncio
from spade.message import Message

from mia.agents.protocol import Query
from mia.frontends.startup import run_agents
from tests.agents.harness import (
    KOBLENZ,
    TRIER,
    build_settings,
    build_shop_page,
    connect_xmpp_client,
    wait_until,
    write_shop_pages,
)
from tests.conftest import ROOT

pytestmark = pytest.mark.asyncio(loop_scope="module")
NAMES = (f"guest{n}" for n in count())


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def mia(tmp_path_factory):
    pages = write_shop_pages(tmp_path_factory.mktemp("pages"), 5)
    (pages / "trier.html").write_text(build_shop_page("Mosel-Apotheke", "Uferstraße 2", "54290 Trier"))
    async with run_agents(build_settings(tmp_path_factory.mktemp("home"), pages)) as client:
        await client.ask(Query("pharmacy", **KOBLENZ))
        yield client


@pytest_asyncio.fixture(loop_scope="module")
async def guest(mia):
    async with connect_xmpp_client(mia.network, next(NAMES)) as client:
        yield client


def send_message(guest, performative, body, thread="t", to="user@localhost", **metadata):
    text = body if isinstance(body, str) else json.dumps(body)
    Message(to, str(guest.boundjid), text, thread, {"performative": performative, **metadata}).prepare(guest).send()


async def receive_reply(guest):
    while (message := Message.from_node(await guest.receive_stanza())).get_metadata("performative") == "agree":
        pass
    return message.get_metadata("performative"), json.loads(message.body)


async def send_request(guest, *arguments, **options):
    send_message(guest, *arguments, **options)
    return await receive_reply(guest)


async def pair_account(guest, mia):
    assert (await send_request(guest, "request", {"type": "pair", "token": mia.network.pairing_token}))[0] == "inform"


async def test_unpaired_agent_is_refused(guest, mia):
    query = {"type": "query", "topic": "pharmacy", **KOBLENZ}
    assert (await send_request(guest, "query-ref", query))[0] == "refuse"
    assert (await send_request(guest, "request", {"type": "pair", "token": "wrong"}))[0] == "refuse"
    await pair_account(guest, mia)
    performative, answer = await send_request(guest, "query-ref", query)
    assert (performative, len(answer["hits"]), answer["done"]) == ("inform", 5, True)


async def test_subscribe_change_and_cancel(guest, mia):
    await pair_account(guest, mia)
    query = {"type": "query", "topic": "pharmacy", "search": False}
    assert len((await send_request(guest, "subscribe", query | KOBLENZ))[1]["hits"]) == 5
    _, moved = await send_request(guest, "subscribe", query | TRIER)
    assert (len(moved["hits"]), len(moved["removed"])) == (1, 5)
    send_message(guest, "cancel", {"type": "done"})
    await wait_until(lambda: not mia.network.local_agents["user@localhost"].count_requests_from(guest.boundjid.bare))


async def test_extract_and_error_performatives(guest, mia):
    await pair_account(guest, mia)
    _, extracted = await send_request(
        guest, "request", {"type": "extract", "html": build_shop_page("Eck-Apotheke", "Ringstraße 9")}
    )
    assert extracted["reading"]["records"][0]["place"]["street"] == "Ringstraße 9"
    assert (await send_request(guest, "query-ref", {"type": "query", "topic": "x", "near": "Xqzzyville"}))[
        0
    ] == "refuse"
    performative, problem = await send_request(
        guest, "request", {"type": "extract", "url": f"http://127.0.0.1:{mia.network.port}/"}
    )
    assert performative == "failure" and "private" in problem["message"]
    for invalid_request in (("request", "{"), ("propose", {"type": "done"}), ("request", {"type": "getstatus"})):
        assert (await send_request(guest, *invalid_request))[0] == "not-understood"


async def test_forged_messages_are_ignored(guest, mia):
    await pair_account(guest, mia)
    record = {"place": {"name": "Forged Apotheke", "street": "Weg 1", "precision": "house", **KOBLENZ}}
    page = {"url": "u", "source": mia.settings.search.sources[0], "reading": {"records": [record]}}
    save_pages = {"type": "found", "search": "s", "kind": "place", "pages": [page], "report": {"type": "report"}}
    heartbeat = {"type": "heartbeat", "role": "extraction", "line": "x", "capacity": 99}
    send_message(guest, "inform", heartbeat, to="search@localhost", signature="0" * 64)
    assert (await send_request(guest, "request", save_pages, signature="0" * 64))[0] == "not-understood"
    assert len((await mia.ask(Query("pharmacy", search=False, **KOBLENZ))).hits) == 5
    assert not mia.network.local_agents["search@localhost"].peers.get_live_heartbeat(guest.boundjid.bare)


async def test_example_agent_prints_results(mia):
    arguments = (ROOT / "examples" / "outside_agent.py", str(mia.network.port), mia.network.pairing_token)
    process = await asyncio.create_subprocess_exec(sys.executable, *arguments, "pharmacy", "Trier", stdout=-1)
    assert "Mosel-Apotheke, Uferstraße 2" in (await process.communicate())[0].decode()


async def test_chat_session(guest, mia):
    assert "pair" in await guest.send_chat("pharmacy near Koblenz")
    assert (await guest.send_chat(f"pair {mia.network.pairing_token}")).startswith("Paired.")
    first = await guest.send_chat("Pharmacies near Koblenz")
    assert first.startswith("1. Apotheke") and "56068 Koblenz · 0261 55" in first and '"more" for 2 more' in first
    assert "Understood: pharmacy, within 5 km of Koblenz" in first
    assert [line[:2] for line in (await guest.send_chat("more")).splitlines()] == ["4.", "5."]
    assert (await guest.send_chat("more")).startswith("No more")
    assert (await guest.send_chat("geo:49.7557,6.6394;u=35")).startswith("1. Mosel-Apotheke")
    assert "Xqzzyville" in await guest.send_chat("pharmacy near Xqzzyville")
    assert await guest.send_chat("stop") == "Stopped."
    assert (await guest.send_chat("pharmacy near me")).startswith("Where?")
    guest.send_raw(
        "<message to='mia@localhost'><geoloc xmlns='http://jabber.org/protocol/geoloc'>"
        "<lat>49.7557</lat><lon>6.6394</lon></geoloc></message>"
    )
    assert (await guest.receive_reply()).startswith("1. Mosel-Apotheke")
    assert (await guest.send_chat("help")).startswith("Ask:")
