"""The agent through which front-ends call the user agent."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Self

from msgspec.structs import replace

from ..config import limits
from ..config.errors import BusyError
from ..config.settings import Settings
from ..extraction.results import ExtractionResult, SiteWrapper
from ..knowledge.topics import Topic
from ..search.finds import Document
from .base import MiaAgent, unwrap_reply
from .jobs import Collect, Collected, EditTopics, Fetch, GetStatus, GetWrappers, PagePayload, Topics, Wrappers
from .protocol import Done, Extract, Extracted, Progress, Query, Status, Update
from .xmpp.codec import Envelope
from .xmpp.network import Network

_DEMO_CREDIT = "Demo: all of these places are invented."
_LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")


class SubscriptionStream:
    """The updates of a subscription. A refused change raises from the iterator and leaves the query unchanged."""

    def __init__(self, add_credits: Callable[[Update], Update]) -> None:
        self._add_credits = add_credits
        self._inbox: asyncio.Queue[Envelope] = asyncio.Queue()
        self._has_overflowed = False
        self.send_query: Callable[[Query], None]

    def put_envelope(self, envelope: Envelope) -> None:
        if self._inbox.qsize() >= limits.MAX_UNREAD_UPDATES:
            self._has_overflowed = True
        if not self._has_overflowed:
            self._inbox.put_nowait(envelope)

    async def change_query(self, query: Query) -> None:
        """Replace the subscribed query, such as after the position, topic or radius has changed."""
        self.send_query(query)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Update:
        if self._has_overflowed:
            raise BusyError(f"more than {limits.MAX_UNREAD_UPDATES:,} updates were not read; subscribe again")
        return self._add_credits(unwrap_reply(await self._inbox.get(), Update))


class Client(MiaAgent):
    """Its methods raise `UsageError` for an invalid call, `BusyError` at a limit, and `MiaError` for other failures."""

    role = "client"

    def __init__(self, network: Network, account: str, settings: Settings, demo: bool = False) -> None:
        super().__init__(network, account)
        self.settings = settings
        self.demo = demo
        self._user_jid = network.get_jid("user")

    @property
    def pairing_instructions(self) -> str | None:
        """How to reach MIA from a chat client; None if this client does not handle chat."""
        return None

    async def ask(self, query: Query, on_progress: Callable[[Progress], None] = lambda _: None) -> Update:
        """Return the complete results once the search has ended."""
        update = await self.request(
            self._user_jid, query, Update, "query-ref", on_agree=lambda interim: on_progress(interim.progress)
        )
        return self._add_demo_credit(update)

    @asynccontextmanager
    async def subscribe(self, query: Query) -> AsyncIterator[SubscriptionStream]:
        stream = SubscriptionStream(self._add_demo_credit)
        with self.open_conversation(self._user_jid, stream.put_envelope) as thread:
            stream.send_query = lambda new_query: self.send(self._user_jid, "subscribe", new_query, thread)
            await stream.change_query(query)
            yield stream
            self.send(self._user_jid, "cancel", Done(), thread)

    async def fetch_page(self, url: str) -> Document:
        """Fetch a URL that the user typed. Its host may be private only if the web server listens on loopback."""
        request = Fetch(url, allow_private_host=self.settings.web.host in _LOOPBACK_HOSTS)
        return (await self.request(self._user_jid, request, PagePayload)).document

    async def collect_site(self, request: Collect, on_pages: Callable[[int], None] = lambda _: None) -> Collected:
        """Return all places of one site. Its host may be private, so never call this for a remote user."""
        return await self.request(self._user_jid, request, Collected, on_agree=lambda interim: on_pages(interim.pages))

    async def extract_records(self, request: Extract) -> ExtractionResult:
        return (await self.request(self._user_jid, request, Extracted)).result

    async def get_status(self) -> Status:
        return replace(await self.request(self._user_jid, GetStatus(), Status), demo=self.demo)

    async def list_topics(self) -> list[Topic]:
        return list((await self.request(self._user_jid, EditTopics(), Topics)).topics)

    async def save_topic(self, topic: Topic) -> None:
        await self.request(self._user_jid, EditTopics(save=topic), Topics)

    async def remove_topic(self, name: str) -> None:
        await self.request(self._user_jid, EditTopics(remove=name), Topics)

    async def get_wrappers(self, host: str, kind: str) -> tuple[SiteWrapper, ...]:
        return (await self.request(self._user_jid, GetWrappers(host, kind), Wrappers)).wrappers

    async def add_wrapper(self, wrapper: SiteWrapper) -> None:
        await self.request(self._user_jid, Wrappers((wrapper,)), Done)

    def _add_demo_credit(self, update: Update) -> Update:
        return replace(update, credits=(_DEMO_CREDIT, *update.credits)) if self.demo else update
