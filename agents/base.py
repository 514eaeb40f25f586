"""The base class of MIA's agents: messaging, requests and replies, and heartbeats."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar
from uuid import uuid4

from spade.behaviour import CyclicBehaviour
from spade.message import Message

from ..config.errors import MiaError
from .jobs import Heartbeat
from .protocol import Body, Done, Problem
from .xmpp import codec
from .xmpp.codec import Envelope, NotUnderstoodError, Performative
from .xmpp.connection import ConnectedAgent
from .xmpp.network import Network
from .xmpp.peers import HEARTBEAT_INTERVAL_SECONDS, MAX_MISSED_HEARTBEATS, PeerLostError, PeerRegistry

_HUB_ROLES = ("user", "search")
_log = logging.getLogger("mia")


class _Mailbox(CyclicBehaviour):  # type: ignore[misc]
    """Its queue holds XMPP messages from other processes and envelopes from local agents."""

    async def run(self) -> None:
        match await self.queue.get():
            case Envelope() as envelope:
                self.agent.receive_envelope(envelope)
            case Message() as message:
                self.agent.receive_message(message)

    def kill(self, exit_code: Any = None) -> None:
        super().kill(exit_code)
        self.queue.put_nowait(None)


class MiaAgent(ConnectedAgent):
    """A subclass implements `handle_request`. Each request runs as a task, whose exception is sent to the requester."""

    role: ClassVar[str]
    capacity = 0

    def __init__(self, network: Network, account: str | None = None) -> None:
        super().__init__(network, account or self.role)
        self.peers = PeerRegistry()
        self.mailbox = _Mailbox()
        self.completed_count = 0
        self._reassembler = codec.Reassembler()
        self._listeners: dict[tuple[str, str], Callable[[Envelope], None]] = {}
        self._active_requests: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def setup(self) -> None:
        self.add_behaviour(self.mailbox)
        self.spawn_task(self._send_heartbeats())

    async def disconnect(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await super().disconnect()

    def spawn_task(self, coroutine: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Start a task that is cancelled when the agent disconnects."""
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    # Sending

    def send(self, recipient: str, performative: Performative, body: Body, thread: str) -> None:
        """Send `body`: as an object to an agent in this process, and through XMPP to any other.

        An XMPP message is lost while the server is down; `request` resends it.
        """
        envelope = Envelope(self.bare_jid, performative, thread, body, is_trusted=True)
        if local_agent := self.network.local_agents.get(recipient):
            local_agent.mailbox.queue.put_nowait(envelope)
        elif self.session_id:
            for message in codec.encode_messages(self.network, recipient, envelope):
                stanza = message.prepare(self.client)
                del stanza["from"]
                stanza.send()

    @contextmanager
    def open_conversation(self, recipient: str, listener: Callable[[Envelope], None]) -> Iterator[str]:
        """Yield a new thread id whose replies go to `listener`. An exception in the block sends `cancel`."""
        thread = uuid4().hex
        self._listeners[recipient, thread] = listener
        try:
            yield thread
        except BaseException:
            self.send(recipient, "cancel", Done(), thread)
            raise
        finally:
            del self._listeners[recipient, thread]

    async def request[B: Body](
        self,
        recipient: str,
        body: Body,
        reply_type: type[B],
        performative: Performative = "request",
        on_agree: Callable[[B], None] | None = None,
    ) -> B:
        """Return the reply to `body`, or raise the recipient's error.

        The request is resent when either side starts a new session, so it may run twice.
        """
        reply: asyncio.Future[Envelope] = self.loop.create_future()

        def handle_reply(envelope: Envelope) -> None:
            if envelope.performative != "agree" and not reply.done():
                reply.set_result(envelope)
            elif on_agree:
                on_agree(unwrap_reply(envelope, reply_type))

        with self.open_conversation(recipient, handle_reply) as thread:
            start_tick = self.peers.tick_count
            used_route_id = None
            while not reply.done():
                route_id = self._get_route_id(recipient, start_tick)
                if route_id and route_id != used_route_id:
                    self.send(recipient, performative, body, thread)
                    used_route_id = route_id
                await asyncio.wait([reply], timeout=HEARTBEAT_INTERVAL_SECONDS / (4 if used_route_id else 50))
        return unwrap_reply(reply.result(), reply_type)

    def _get_route_id(self, jid: str, start_tick: int) -> str | None:
        """Return an id of the current sessions of both sides, or None while either is offline.

        Raise PeerLostError if `jid` has no live heartbeat and the grace period since `start_tick` is over.
        """
        if jid in self.network.local_agents:
            return "local"
        if heartbeat := self.peers.get_live_heartbeat(jid):
            return self.session_id + heartbeat.session_id if self.session_id else None
        if self.peers.tick_count - start_tick > MAX_MISSED_HEARTBEATS:
            raise PeerLostError(f"{jid} does not answer" if self.session_id else "the XMPP server does not answer")
        return None

    # Receiving

    async def handle_request(self, envelope: Envelope) -> Body:
        raise NotUnderstoodError(f"the {self.role} agent does not accept this {envelope.performative}")

    def accepts_unsigned(self, message: Message) -> bool:
        return False

    def handle_repeated_request(self, envelope: Envelope) -> None:
        """Called for a request on a thread that already has an active request."""

    def receive_message(self, message: Message) -> None:
        """Verify and decode an XMPP message."""
        is_trusted = codec.is_signed(self.network, message)
        try:
            if not is_trusted and not self.accepts_unsigned(message):
                return
            envelope = self._reassembler.add_message(message, is_trusted)
        except Exception as error:  # SPADE removes a behaviour that raises
            if message.get_metadata("performative") not in codec.REPLY_PERFORMATIVES:
                self._send_error(message.sender.bare, message.thread or "", error)
            return
        if envelope:
            self.receive_envelope(envelope)

    def receive_envelope(self, envelope: Envelope) -> None:
        try:
            self._route_envelope(envelope)
        except Exception as error:  # SPADE removes a behaviour that raises
            if envelope.performative not in codec.REPLY_PERFORMATIVES:
                self._send_error(envelope.sender, envelope.thread, error)

    def count_requests_from(self, sender: str) -> int:
        return sum(jid == sender for jid, _ in self._active_requests)

    def _route_envelope(self, envelope: Envelope) -> None:
        key = (envelope.sender, envelope.thread)
        if envelope.is_trusted and isinstance(envelope.body, Heartbeat):
            self._handle_heartbeat(envelope.sender, envelope.body)
        elif envelope.performative in codec.REPLY_PERFORMATIVES:
            if envelope.is_trusted and key in self._listeners:
                self._listeners[key](envelope)
        elif envelope.performative == "cancel":
            if task := self._active_requests.pop(key, None):
                task.cancel()
        elif key in self._active_requests:
            self.handle_repeated_request(envelope)
        else:
            self._active_requests[key] = self.spawn_task(self._process_request(envelope))

    async def _process_request(self, envelope: Envelope) -> None:
        key = (envelope.sender, envelope.thread)
        try:
            self.send(envelope.sender, "inform", await self.handle_request(envelope), envelope.thread)
            self.completed_count += 1
        except Exception as error:
            self._send_error(envelope.sender, envelope.thread, error)
        finally:
            if self._active_requests.get(key) is asyncio.current_task():
                del self._active_requests[key]

    def _send_error(self, recipient: str, thread: str, error: Exception) -> None:
        if not isinstance(error, MiaError):
            _log.error("unexpected error in the %s agent", self.role, exc_info=error)
        self.send(recipient, *codec.encode_error(error), thread)

    # Heartbeats: each agent sends them to the user and search agents, and to every live peer.

    def build_heartbeat(self) -> Heartbeat:
        return Heartbeat(self.role, self.session_id, self.capacity, len(self._active_requests), self.completed_count)

    def on_login(self) -> None:
        self._broadcast_heartbeat()

    async def _send_heartbeats(self) -> None:
        while True:
            self._broadcast_heartbeat()
            await asyncio.sleep(HEARTBEAT_INTERVAL_SECONDS)
            self.peers.advance_clock()

    def _broadcast_heartbeat(self) -> None:
        live_jids = {jid for jid, _ in self.peers if self.peers.get_live_heartbeat(jid)}
        hub_jids = set(map(self.network.get_jid, _HUB_ROLES))
        for jid in (live_jids | hub_jids) - {self.bare_jid}:
            self.send(jid, "inform", self.build_heartbeat(), "heartbeat")

    def _handle_heartbeat(self, jid: str, heartbeat: Heartbeat) -> None:
        previous = self.peers.get_live_heartbeat(jid)
        self.peers.record_heartbeat(jid, heartbeat)
        if not previous or previous.session_id != heartbeat.session_id:
            self.send(jid, "inform", self.build_heartbeat(), "heartbeat")


def unwrap_reply[B: Body](envelope: Envelope, reply_type: type[B]) -> B:
    """Return the body of a reply, or raise the error that it reports."""
    if isinstance(envelope.body, Problem):
        raise codec.decode_error(envelope.performative, envelope.body)
    if not isinstance(envelope.body, reply_type):
        raise MiaError(f"{envelope.sender} sent {type(envelope.body).__name__}; expected {reply_type.__name__}")
    return envelope.body
