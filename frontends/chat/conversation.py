"""One user's chat session: a subscription whose results are sent a few at a time."""

import asyncio
from collections.abc import Callable

from ...agents.client import Client, SubscriptionStream
from ...agents.protocol import Query, Result, Update
from ...agents.query.interpretation import describe_interpretation
from ...agents.query.notices import describe_fallback_link
from ...agents.query.subscription import apply_update
from ...config.errors import MiaError
from ...extraction.kinds.registry import get_kind
from ...knowledge.geo import Location, Point
from ..display import format_direction, format_distance
from ..io.formats import render_rows
from ..record_summary import summarize_record
from .request_parser import ChatRequest, Command

HELP = """Ask: pharmacy near Koblenz, events this weekend, next departures
Add "within 2 km" or "open now". Send your location and I follow you.
more: the next results. ical: the events as a calendar. stop: end the search and forget where you are."""
_PLACES_PER_MESSAGE = 3
_EVENTS_PER_CALENDAR = 50  # XMPP servers limit the size of a message
_PARTIAL_RESULTS_DELAY_S = 3


class Conversation:
    def __init__(self, client: Client, send_text: Callable[[str], None]) -> None:
        self._client, self._send_text = client, send_text
        self._request = ChatRequest()
        self._task: asyncio.Task[None] | None = None
        self._subscription: SubscriptionStream | None = None
        self._answer: Update | None = None
        self._sent_ids: list[str] | None = None
        """The ids of the results that were sent; None before the first reply."""

    @property
    def centre(self) -> Location | None:
        return self._answer.area.centre if self._answer else None

    def handle_request(self, request: Command | ChatRequest) -> None:
        if isinstance(request, ChatRequest):
            self._update_query(request)
        elif request == "more":
            self._send_next_page()
        elif request == "calendar":
            self._send_calendar()
        elif request == "stop":
            self.cancel_query()
            self._request = ChatRequest()
            self._send_text("Stopped.")
        else:
            self._send_text(HELP)

    def cancel_query(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = self._subscription = self._answer = self._sent_ids = None

    def _update_query(self, new: ChatRequest) -> None:
        old = self._request
        radius_km = old.radius_km if new.radius_km is None else new.radius_km
        open_now = new.open_now or (old.open_now and not new.topic)
        when = new.when or (None if new.topic else old.when)
        topic = new.topic or old.topic or (when and "events")
        self._request = merged = ChatRequest(topic, new.where or old.where, radius_km, open_now, when)
        if not merged.topic:
            if not old.where or not isinstance(new.where, Point):  # ask once, not for each published position
                self._send_text("What are you looking for? For example: pharmacy")
        elif not merged.where:
            self._send_text(f'Where? Say "{merged.topic} near Koblenz", or send your location.')
        elif self._subscription and isinstance(new.where, Point) and new == ChatRequest(where=new.where):
            self._subscription.send_query(_build_query(merged))
        else:
            self.cancel_query()
            self._task = self._client.spawn_task(self._run_subscription(_build_query(merged)))

    async def _run_subscription(self, query: Query) -> None:
        timer = asyncio.get_running_loop().call_later(_PARTIAL_RESULTS_DELAY_S, self._send_partial_results)
        try:
            async with self._client.subscribe(query) as self._subscription:
                async for update in self._subscription:
                    self._answer = apply_update(self._answer, update)
                    if update.done:
                        timer.cancel()
                        self._send_if_changed(self._answer)
        except MiaError as error:
            self._task, self._request = None, ChatRequest(self._request.topic, when=self._request.when)
            self.cancel_query()
            self._send_text(f"Sorry: {error}")
        finally:
            timer.cancel()

    def _send_partial_results(self) -> None:
        if self._answer and self._answer.hits:
            self._send_if_changed(self._answer)
        else:
            self._send_text("Searching…")

    def _send_if_changed(self, answer: Update) -> None:
        nearest_ids = [hit.id for hit in answer.hits[:_PLACES_PER_MESSAGE]]
        if self._sent_ids is None or self._sent_ids[:_PLACES_PER_MESSAGE] != nearest_ids:
            self._sent_ids = []
            notes = (*describe_interpretation(answer.interpretation), *answer.notices)
            self._send_results(answer, *notes, *describe_fallback_link(answer.link), *answer.failures[:1])

    def _send_next_page(self) -> None:
        if self._answer is None or self._sent_ids is None:
            self._send_text("Still searching." if self._task else HELP)
        elif all(hit.id in self._sent_ids for hit in self._answer.hits):
            self._send_text(f'No more within {self._answer.area.radius_km:g} km. To look further, say "within 50 km".')
        else:
            self._send_results(self._answer)

    def _send_calendar(self) -> None:
        if self._answer and get_kind(self._answer.kind).is_dated and self._answer.hits:
            self._send_text(
                "".join(render_rows([hit.to_row() for hit in self._answer.hits[:_EVENTS_PER_CALENDAR]], "ical"))
            )
        else:
            self._send_text("First ask for events, as in: events this weekend near Koblenz")

    def _send_results(self, answer: Update, *notes: str) -> None:
        sent_ids = self._sent_ids or []
        unsent = [hit for hit in answer.hits if hit.id not in sent_ids]
        page, remaining = unsent[:_PLACES_PER_MESSAGE], unsent[_PLACES_PER_MESSAGE:]
        lines = [f"{number}. {_format_result(hit)}" for number, hit in enumerate(page, len(sent_ids) + 1)]
        self._sent_ids = sent_ids + [hit.id for hit in page]
        if remaining:
            lines.append(f'Say "more" for {len(remaining)} more.')
        self._send_text("\n".join([*lines, *notes, *answer.credits]))


def _build_query(request: ChatRequest) -> Query:
    where = request.where
    near, lat, lon = (None, where.lat, where.lon) if isinstance(where, Point) else (where, None, None)
    return Query(request.topic or "", near, lat, lon, request.radius_km, open_now=request.open_now, when=request.when)


def _format_result(hit: Result) -> str:
    title, lines = summarize_record(hit.record)
    distance = f"{format_distance(hit)} {format_direction(hit)}".strip()
    parts = (title, hit.when, *lines, hit.record.place.phone, distance, hit.opening.label if hit.opening else None)
    return " ".join(" · ".join(filter(None, parts)).split())
