"""The user agent: answers queries and subscriptions from the store. No other agent writes to the store."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from datetime import UTC, datetime

import msgspec
from spade.message import Message

from ..config import limits
from ..config.errors import BusyError, MiaError, UsageError
from ..config.settings import Settings
from ..knowledge.geo import Point
from ..search.sources.source_urls import canonicalize_source
from .access import AccessControl
from .base import MiaAgent
from .jobs import (
    Collect,
    Collected,
    EditTopics,
    Fetch,
    GetSourcePages,
    GetStatus,
    GetWrappers,
    PagePayload,
    SavePages,
    Search,
    SearchReport,
    Wrappers,
)
from .protocol import Body, Done, Extract, Extracted, Pair, Query, Update
from .query import store_access
from .query.resolver import ResolvedQuery, resolve_query
from .query.results import QueryResults, get_query_results
from .query.search_registry import SearchRegistry
from .query.store_access import AgentState
from .query.store_thread import StoreThread
from .query.subscription import Subscription, compute_update
from .xmpp.codec import REPLY_PERFORMATIVES, Envelope, NotUnderstoodError, encode_error
from .xmpp.network import Network

_MAX_PAIR_BODY_LENGTH = 200


class UserAgent(MiaAgent):
    """`reader` and `writer` are two connections to one store, so that writes never delay a query."""

    role = "user"

    def __init__(self, network: Network, settings: Settings, reader: StoreThread, writer: StoreThread) -> None:
        super().__init__(network)
        self._settings = settings
        self._reader = reader
        self._writer = writer
        self._sources = tuple(map(canonicalize_source, settings.search.sources))
        self._access = AccessControl(self, settings.xmpp.allow)
        self._search_registry = SearchRegistry(self._request_search, settings.query.move_km)
        self._subscriptions: set[Subscription] = set()
        self._change_queues: dict[tuple[str, str], asyncio.Queue[Query]] = {}

    def accepts_unsigned(self, message: Message) -> bool:
        sender = message.sender.bare
        if self._access.is_allowed(sender):
            return True
        if self._access.pair_account(sender, _parse_pairing_token(message.body or "")):
            return True
        performative = message.get_metadata("performative")
        if self.network.embedded and performative and performative not in REPLY_PERFORMATIVES:
            raise UsageError('pair first: request {"type": "pair", "token": …} with the token that `mia serve` prints')
        return False

    def handle_repeated_request(self, envelope: Envelope) -> None:
        """`subscribe` on the thread of a subscription replaces its query. Only the latest pending change is kept."""
        change_queue = self._change_queues.get((envelope.sender, envelope.thread))
        if change_queue and envelope.performative == "subscribe" and isinstance(envelope.body, Query):
            while not change_queue.empty():
                change_queue.get_nowait()
            change_queue.put_nowait(envelope.body)

    async def handle_request(self, envelope: Envelope) -> Body:
        max_request_count = limits.MAX_OPEN_QUERIES_PER_EXTERNAL_ACCOUNT
        if not envelope.is_trusted and self.count_requests_from(envelope.sender) > max_request_count:
            raise BusyError(f"one account may have {max_request_count} conversations open")
        match envelope.performative, envelope.body:
            case "query-ref", Query() as query:
                return await self._handle_query(envelope, query)
            case "subscribe", Query() as query:
                return await self._handle_subscription(envelope, query)
            case "request", Extract() as request:
                return await self.request(self.network.get_jid("search"), request, Extracted)
            case "request", Pair():
                return Done()
            case "request", Collect() if envelope.is_trusted:
                return await self._forward_collect(envelope)
            case "request", body if envelope.is_trusted:
                return await self._handle_internal_request(body)
        raise NotUnderstoodError("send `query-ref` or `subscribe` with a query, `request` with extract, or `cancel`")

    async def _handle_internal_request(self, body: Body) -> Body:
        match body:
            case SavePages():
                await self._save_pages(body)
                return Done()
            case GetSourcePages():
                await self._remove_replaced_entry_sites()
                return await self._reader.run(store_access.load_source_pages, body, self._sources)
            case GetWrappers():
                return await self._reader.run(store_access.load_site_wrappers, body)
            case Wrappers():
                await self._writer.run(store_access.save_wrappers, body.wrappers)
                self._search_registry.evict_ended_searches()
                return Done()
            case Fetch():
                return await self.request(self.network.get_jid("search"), body, PagePayload)
            case EditTopics():
                topics = await self._writer.run(lambda _: store_access.edit_topics(self._settings.data_directory, body))
                if body.save or body.remove:
                    await self._remove_replaced_entry_sites()
                    self._search_registry.evict_ended_searches()
                return topics
            case GetStatus():
                states = [AgentState(self.bare_jid, self.build_heartbeat(), is_alive=True)]
                for jid, heartbeat in self.peers:
                    states.append(AgentState(jid, heartbeat, is_alive=self.peers.get_live_heartbeat(jid) is not None))
                return await self._reader.run(store_access.build_status, states)
        raise NotUnderstoodError(f"the user agent does not accept {type(body).__name__}")

    async def _forward_collect(self, envelope: Envelope) -> Collected:
        def forward_progress(progress: Collected) -> None:
            self.send(envelope.sender, "agree", progress, envelope.thread)

        return await self.request(self.network.get_jid("search"), envelope.body, Collected, on_agree=forward_progress)

    async def _handle_query(self, envelope: Envelope, query: Query) -> Update:
        """Return the complete results once the search has ended. Until then, send the progress with `agree`."""
        with self._open_subscription(await self._resolve_query(query)) as subscription:
            async with aclosing(subscription.iter_snapshots()) as snapshots:
                while not (snapshot := await anext(snapshots)).done:
                    self.send(
                        envelope.sender, "agree", Update(snapshot.area, progress=snapshot.progress), envelope.thread
                    )
                return snapshot

    async def _handle_subscription(self, envelope: Envelope, query: Query) -> Body:
        async with (
            self._open_changeable_subscription(envelope, query) as subscription,
            aclosing(subscription.iter_snapshots()) as snapshots,
        ):
            previous = None
            async for snapshot in snapshots:
                if snapshot != previous:
                    self.send(envelope.sender, "inform", compute_update(previous, snapshot), envelope.thread)
                previous = snapshot
        return Done()

    @asynccontextmanager
    async def _open_changeable_subscription(self, envelope: Envelope, query: Query) -> AsyncIterator[Subscription]:
        """Open a subscription that its sender can change, and that expires if it does not."""
        key = (envelope.sender, envelope.thread)
        change_queue = self._change_queues[key] = asyncio.Queue()

        async def apply_changes() -> None:
            while True:
                new_query = await change_queue.get()
                expiry.reschedule(self.loop.time() + limits.SUBSCRIPTION_TTL_SECONDS)
                try:
                    subscription.change_query(await self._resolve_query(new_query))
                except (UsageError, BusyError) as error:  # the previous query remains
                    self.send(envelope.sender, *encode_error(error), envelope.thread)

        try:
            with self._open_subscription(await self._resolve_query(query)) as subscription:
                async with asyncio.timeout(limits.SUBSCRIPTION_TTL_SECONDS) as expiry:
                    change_task = self.spawn_task(apply_changes())
                    try:
                        yield subscription
                    finally:
                        change_task.cancel()
        except TimeoutError as error:
            ttl_hours = limits.SUBSCRIPTION_TTL_SECONDS // 3600
            raise MiaError(f"the subscription expired after {ttl_hours} hours without a change") from error
        finally:
            if self._change_queues.get(key) is change_queue:
                del self._change_queues[key]

    @contextmanager
    def _open_subscription(self, resolved: ResolvedQuery) -> Iterator[Subscription]:
        if len(self._subscriptions) >= limits.MAX_OPEN_QUERIES:
            raise BusyError(f"{limits.MAX_OPEN_QUERIES:,} queries are open; try again shortly")
        subscription = Subscription(resolved, self._search_registry, self._load_results)
        self._subscriptions.add(subscription)
        try:
            yield subscription
        finally:
            self._subscriptions.discard(subscription)
            subscription.close()

    async def _resolve_query(self, query: Query) -> ResolvedQuery:
        return await self._reader.run(lambda _: resolve_query(query, self._settings))

    async def _load_results(self, resolved: ResolvedQuery) -> QueryResults:
        return await self._reader.run(get_query_results, resolved, self._sources, datetime.now(UTC))

    async def _request_search(self, request: Search) -> SearchReport:
        return await self.request(self.network.get_jid("search"), request, SearchReport)

    async def _remove_replaced_entry_sites(self) -> None:
        """Subscriptions reload their results when their search ends, and every minute."""
        await self._writer.run(store_access.remove_replaced_entry_sites, self._settings.data_directory)

    async def _save_pages(self, request: SavePages) -> None:
        has_changed = False
        if request.pages or request.failed_urls or request.unlisted_pages:
            has_changed = await self._writer.run(store_access.save_pages, request, time.time())
        if has_changed:
            places = [record.place for page in request.pages for record in page.result.records]
            points = {
                Point(place.lat, place.lon) for place in places if place.lat is not None and place.lon is not None
            }
            urls = {page.url for page in request.pages}
            for subscription in self._subscriptions:
                subscription.on_store_change(points, urls)
        self._search_registry.report_progress(request.search_id, request.report)


def _parse_pairing_token(body: str) -> str:
    try:
        return msgspec.json.decode(body[:_MAX_PAIR_BODY_LENGTH], type=Pair).token
    except msgspec.DecodeError:
        return ""
