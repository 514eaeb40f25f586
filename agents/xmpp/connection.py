"""A SPADE agent that verifies the server's certificate, reports why a login fails, and reconnects."""

import asyncio
import logging
import ssl
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import uuid4

from spade.agent import Agent
from spade.container import Container
from spade.trace import TraceStore

from ...config.errors import MiaError
from .network import Network

_LOGIN_TIMEOUT_SECONDS = 20
_RECONNECT_DELAY_SECONDS = 0.5


class ConnectedAgent(Agent):  # type: ignore[misc]
    def __init__(self, network: Network, account: str) -> None:
        policy = asyncio.get_event_loop_policy()
        container = Container()  # a singleton, which would route messages between two networks
        asyncio.set_event_loop_policy(policy)  # Container sets uvloop's policy, which breaks subprocesses here
        container.loop = asyncio.get_running_loop()
        super().__init__(network.get_jid(account), network.derive_password(account), network.port, verify_security=True)
        container.unregister(self.jid)
        self.network = network
        self.bare_jid = network.get_jid(account)
        self.traces = TraceStore(size=0)  # messages contain users' positions
        self.session_id = ""
        """Identifies the current login; empty while disconnected."""
        self._login_result: asyncio.Future[str] = self.loop.create_future()
        self._reconnect_task: asyncio.Task[None] | None = None
        logging.getLogger("slixmpp").setLevel(logging.CRITICAL)  # its errors are raised here as MiaError

    async def connect(self) -> None:
        try:
            await self.start(auto_register=self.network.embedded)
        except BaseException:
            await self.disconnect()
            raise
        self.network.local_agents[self.bare_jid] = self

    async def disconnect(self) -> None:
        self.network.local_agents.pop(self.bare_jid, None)
        if self._reconnect_task:
            self._reconnect_task.cancel()
        if self.client:
            self.client.cancel_connection_attempt()
            await self.client.disconnect(wait=0.1)
        await self.stop()

    def on_login(self) -> None:
        """Called after each login."""

    async def _async_connect(self) -> None:
        """Replaces SPADE's, which connects only to the JID's domain and has no timeout."""
        self._configure_client()
        if error_message := await self._log_in():
            server = f"{self.network.host}:{self.network.port}"
            raise MiaError(f"{self.bare_jid} cannot log in to the XMPP server at {server}: {error_message}")
        self._reconnect_task = asyncio.create_task(self._reconnect_forever())

    def _configure_client(self) -> None:
        if self.network.ca_certificate:
            try:
                self.client.ssl_context.load_verify_locations(cadata=self.network.ca_certificate)
            except ssl.SSLError as error:
                raise MiaError("xmpp.ca_file holds no certificate in PEM format") from error
        error_messages = {
            "session_start": "",
            "connection_failed": "nothing answers there",
            "ssl_invalid_chain": f"its certificate is not trusted for {self.network.domain}; see xmpp.ca_file",
            "failed_all_auth": "the account is missing or has another password; see `mia agent accounts`",
            "disconnected": "it closed the connection",
        }
        for event, error_message in error_messages.items():
            self.client.add_event_handler(event, partial(self._set_login_result, error_message))
        self.client.add_event_handler("message", self._receive_stanza)
        self.client.auto_authorize = None
        self.client.enable_direct_tls = False  # the port speaks STARTTLS; SPADE 4.1.2 would try direct TLS first

    def _set_login_result(self, error_message: str, detail: Any) -> None:
        if isinstance(detail, ssl.SSLCertVerificationError):
            error_message = f"its certificate is not trusted ({detail.verify_message}); see xmpp.ca_file"
        if not self._login_result.done():
            self._login_result.set_result(error_message)

    def _receive_stanza(self, stanza: Any) -> None:
        if stanza["type"] != "error" and self.is_alive():  # an error stanza echoes the sent message
            self._message_received(stanza)

    async def _log_in(self) -> str:
        """Return the error message, or an empty string on success."""
        self._login_result = self.loop.create_future()
        self.client.connect(host=self.network.host, port=self.network.port)
        error_message = "it does not answer"
        with suppress(TimeoutError):
            error_message = await asyncio.wait_for(self._login_result, _LOGIN_TIMEOUT_SECONDS)
        if error_message:
            self.client.cancel_connection_attempt()
            self.client.abort()
        else:
            self.session_id = uuid4().hex
        return error_message

    async def _reconnect_forever(self) -> None:
        while True:
            await asyncio.shield(self.client.disconnected)
            self.session_id = ""
            await asyncio.sleep(_RECONNECT_DELAY_SECONDS)
            while await self._log_in():  # noqa: ASYNC110
                await asyncio.sleep(_RECONNECT_DELAY_SECONDS)
            self.on_login()
