"""The process of the embedded XMPP server: pyjabber, hardened for local use. All patches of it are in this module.

Arguments: domain, port, and a PEM file with the certificate and its key. It prints its port when it listens, and
exits when its standard input closes, so it does not outlive a killed parent.
"""

import asyncio
import os
import shutil
import sys
import tempfile
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyjabber.server
from loguru import logger
from pyjabber.features.SASL.SASL import SASL
from pyjabber.network.parsers.XMLParser import XMLParser
from pyjabber.plugins import PluginManager
from pyjabber.queues.QueueManager import QueueName, get_queue
from pyjabber.server_parameters import Parameters
from pyjabber.stream.handlers.StanzaHandler import StanzaHandler

_PLUGINS = ["http://jabber.org/protocol/disco#info", "jabber:iq:register", "jabber:x:data", "urn:xmpp:ping"]
_IDLE_TIMEOUT_SECONDS = 24 * 3600  # its default of a minute would drop chat clients


def _harden_server(domain: str) -> None:
    feed, hash_password = StanzaHandler.feed, SASL._hash_scram_async

    async def feed_locally(handler: Any, stanza: Any) -> None:
        """Drop stanzas to other domains, and overwrite `from` with the authenticated JID."""
        if stanza.get("to", domain).partition("/")[0].rpartition("@")[2] != domain:
            return
        if stanza.tag.endswith("}message"):
            stanza.set("from", str(handler._jid))
        await feed(handler, stanza)

    async def hash_once(sasl: Any, password: str, salt: bytes, iterations: int) -> Any:
        """Accounts exist only in memory, so key stretching would only slow the start-up."""
        return await hash_password(sasl, password, salt, 1)

    async def drop_federation_requests() -> None:
        while True:
            await get_queue(QueueName.SERVERS).get()

    StanzaHandler.feed = feed_locally
    SASL._hash_scram_async = hash_once
    PluginManager.HTTPFieldUpload = lambda: PluginManager.Ping  # pyjabber instantiates it even when disabled
    pyjabber.server.server_connection_worker = drop_federation_requests
    pyjabber.server.setup_query_local_ip = lambda: None  # it would bind the LAN address too
    pyjabber.server.setup_ip_by_host = lambda host: "127.0.0.1"
    pyjabber.server.ProcessPoolExecutor = ThreadPoolExecutor  # pool children would outlive it and keep the port


def _patch_stream_restarts() -> None:
    """pyjabber resets its parser only after the TLS handshake, when a fast client has already opened a new stream."""
    start_element = XMLParser.startElementNS

    def start_or_restart(parser: Any, name: tuple[str, str], qname: str, attributes: Any) -> None:
        if name == ("http://etherx.jabber.org/streams", "stream"):
            parser._stack.clear()
        start_element(parser, name, qname, attributes)

    XMLParser.startElementNS = start_or_restart
    XMLParser.reset_stack = lambda parser: None


def _create_server(domain: str, port: int, pem_path: Path) -> Any:
    with tempfile.TemporaryDirectory() as directory:
        for name in ("cert", "key"):
            shutil.copy(pem_path, Path(directory, f"{domain}_{name}.pem"))
        server = pyjabber.server.Server(
            Parameters(
                host=domain,
                client_port=port,
                server_port=0,
                connection_timeout=_IDLE_TIMEOUT_SECONDS,
                database_in_memory=True,
                message_persistence=False,
                cert_path=directory,
                plugins=_PLUGINS,  # without the upload plugin it starts no admin page
            )
        )
    server._host = "127.0.0.1"  # the bind address; the domain is already recorded elsewhere
    return server


async def _run_server(domain: str, port: int, pem_path: Path) -> None:
    server = _create_server(domain, port, pem_path)
    port_task = asyncio.create_task(_print_port(server))
    await server.start()
    port_task.cancel()


async def _print_port(server: Any) -> None:
    await server.ready.wait()
    server._server_listener.close()
    print(server._client_listener.sockets[0].getsockname()[1], flush=True)


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    logger.remove()
    _harden_server(sys.argv[1])
    _patch_stream_restarts()
    try:
        asyncio.run(_run_server(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])))
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)  # its database thread would keep the process alive
