"""Query results as server-sent events, and changes to the query of an open stream."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import msgspec
from aiohttp import web

from ...agents.client import SubscriptionStream
from ...agents.protocol import Update
from ...config import limits
from ...config.errors import BusyError, MiaError
from .app_keys import CLIENT
from .bodies import read_json
from .middleware.errors import to_error_response
from .schemas import QueryParams, StreamParams, build_stream_event, parse_query_params

HEARTBEAT_SECONDS = 15

STREAMS: web.AppKey[dict[str, SubscriptionStream | None]] = web.AppKey("streams")
"""Keyed by a random id that only the stream's client knows. The value is None until the subscription is open."""

routes = web.RouteTableDef()


@routes.get("/api/events", allow_head=False)
async def open_stream(request: web.Request) -> web.StreamResponse:
    params, streams, stream_id = (
        parse_query_params(request, StreamParams),
        request.app[STREAMS],
        secrets.token_urlsafe(16),
    )
    if len(streams) >= limits.MAX_OPEN_QUERIES:
        raise BusyError(f"the limit of {limits.MAX_OPEN_QUERIES} open streams is reached; try again shortly")
    streams[stream_id] = None
    try:
        async with request.app[CLIENT].subscribe(params.to_query()) as subscription:
            streams[stream_id] = subscription
            return await _send_updates(request, params, aiter(subscription), f"/api/events/{stream_id}")
    finally:
        del streams[stream_id]


@routes.put("/api/events/{key}")
async def change_stream_query(request: web.Request) -> web.Response:
    params = await read_json(request, QueryParams)
    subscription = request.app[STREAMS].get(request.match_info["key"])
    if subscription is None:
        raise web.HTTPNotFound(text="that stream is closed; open a new one")
    await subscription.change_query(params.to_query())
    return web.Response(status=204)


async def _send_updates(
    request: web.Request, params: StreamParams, updates: AsyncIterator[Update], location: str
) -> web.StreamResponse:
    """Send the headers only after the first update, so that a rejected query gets an HTTP error status."""
    update: Update | None = await anext(updates)
    headers = {"Content-Type": "text/event-stream", "Location": location, "X-Accel-Buffering": "no"}
    response = web.StreamResponse(headers=headers)
    with suppress(ConnectionResetError):  # the client has disconnected
        await response.prepare(request)
        try:
            while update:
                await response.write(_encode_event(build_stream_event(update, params.cards)))
                update = await _wait_for_update(updates, response) if params.follow or not update.done else None
        except MiaError as error:
            await response.write(b"event: failure\n" + _encode_event(to_error_response(error)))
    return response


async def _wait_for_update(updates: AsyncIterator[Update], response: web.StreamResponse) -> Update | None:
    """Return the next update. Heartbeat comments keep proxies from closing an idle stream and detect disconnects."""
    next_update = asyncio.ensure_future(anext(updates, None))
    try:
        while not (await asyncio.wait([next_update], timeout=HEARTBEAT_SECONDS))[0]:
            await response.write(b":\n\n")
        return next_update.result()
    finally:
        next_update.cancel()


def _encode_event(value: Any) -> bytes:
    return b"data: " + msgspec.json.encode(value) + b"\n\n"
