"""The HTTP API, except the event streams in `sse`."""

import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

import msgspec
from aiohttp import web
from msgspec.structs import replace

from ...agents.client import Client
from ...agents.protocol import Extract, Update
from ...agents.query.question_parser import parse_question
from ...config import limits
from ...config.errors import UsageError
from ...extraction.records import Row
from ...extraction.results import EmptyReason
from ...knowledge.topics import Topic, find_topic_by_name
from ..io.formats import FORMATS, STREAMED_FORMATS, render_rows
from .app_keys import CLIENT, TOPICS_LOCK
from .bodies import build_download_response, build_json_response, read_json
from .schemas import PlacesParams, build_places_response, parse_query_params

routes = web.RouteTableDef()


class ExtractResponse(msgspec.Struct, frozen=True):
    places: list[Row]
    why_empty: EmptyReason | None


class QuestionResponse(msgspec.Struct, frozen=True):
    """If `location` is null, a search for the question needs `near`, or `lat` and `lon`."""

    location: str | None


class TopicsResponse(msgspec.Struct, frozen=True):
    """`etags` maps each topic's name to the value for `If-Match`."""

    topics: list[Topic]
    etags: dict[str, str]


class HealthResponse(msgspec.Struct, frozen=True):
    """`down` names the roles that have no live agent."""

    status: Literal["ok", "degraded"]
    down: list[str]


@routes.get("/api/places")
async def search_places(request: web.Request) -> web.Response:
    params = parse_query_params(request, PlacesParams)
    if params.format not in ("json", *STREAMED_FORMATS):
        raise UsageError(f"there is no format {params.format!r}; choose from json, {', '.join(STREAMED_FORMATS)}")
    answer = await _load_answer(request.app[CLIENT], params)
    next_url = request.rel_url.update_query(offset=params.offset + len(answer.hits), search="false")
    if params.format == "json":
        response = build_json_response(build_places_response(answer, str(next_url) if answer.more else None))
    else:
        text = "".join(render_rows([hit.to_row() for hit in answer.hits], params.format, as_file=True))
        file_format = FORMATS[params.format]
        response = build_download_response(text, file_format.media_type, f"{answer.kind}s{file_format.suffix}")
    if answer.more:
        response.headers["Link"] = f'<{next_url}>; rel="next"'
    return response


async def _load_answer(client: Client, params: PlacesParams) -> Update:
    query = params.to_query()
    if params.id is None:
        return await client.ask(query)
    answer = await client.ask(replace(query, offset=0, limit=limits.MAX_QUERY_HITS))
    hits = tuple(hit for hit in answer.hits if hit.id == params.id)
    if not hits:
        raise web.HTTPNotFound(text=f"no result of this query has the id {params.id!r}; search again")
    return replace(answer, hits=hits, more=False)


@routes.get("/api/question")
async def get_question_location(request: web.Request) -> web.Response:
    question = parse_question(request.query.get("q", ""), request.app[CLIENT].settings.data_directory)
    return build_json_response(QuestionResponse(question.location))


@routes.post("/api/extract")
async def extract_records(request: web.Request) -> web.Response:
    job = await read_json(request, Extract, limits.MAX_PAGE_BYTES)
    if job.url is None and job.html is None:
        raise UsageError("give the page's `url`, its `html`, or both")
    result = await request.app[CLIENT].extract_records(job)
    return build_json_response(ExtractResponse([record.to_row() for record in result.records], result.why_empty))


@routes.get("/api/topics")
async def list_topics(request: web.Request) -> web.Response:
    all_topics = await request.app[CLIENT].list_topics()
    return build_json_response(
        TopicsResponse(all_topics, {topic.name: f'"{_hash_topic(topic)}"' for topic in all_topics})
    )


@routes.post("/api/topics")
async def save_topic(request: web.Request) -> web.Response:
    topic = await read_json(request, Topic)
    async with _lock_topic(request, topic.name):
        await request.app[CLIENT].save_topic(topic)
    return web.Response(status=204)


@routes.delete("/api/topics/{name:.+}")
async def remove_topic(request: web.Request) -> web.Response:
    name = request.match_info["name"]
    async with _lock_topic(request, name):
        await request.app[CLIENT].remove_topic(name)
    return web.Response(status=204)


@asynccontextmanager
async def _lock_topic(request: web.Request, name: str) -> AsyncIterator[None]:
    """Exclude other changes to topics, and check `If-Match` and `If-None-Match` against the topic `name`."""
    async with request.app[TOPICS_LOCK]:
        current = find_topic_by_name(name, await request.app[CLIENT].list_topics())
        matching_etags = {"*", _hash_topic(current)} if current else set()
        if current and any(etag.value in matching_etags for etag in request.if_none_match or ()):
            raise web.HTTPPreconditionFailed(text=f"the topic {current.name!r} already exists; edit that one")
        if request.if_match is not None and not any(etag.value in matching_etags for etag in request.if_match):
            change = "changed" if current else "removed"
            raise web.HTTPPreconditionFailed(text=f"the topic {name!r} was {change} after you loaded it")
        yield


def _hash_topic(topic: Topic) -> str:
    return hashlib.blake2b(msgspec.json.encode(topic, order="sorted"), digest_size=8).hexdigest()


@routes.get("/api/status")
async def get_status(request: web.Request) -> web.Response:
    return build_json_response(await request.app[CLIENT].get_status())


@routes.get("/health")
async def get_health(request: web.Request) -> web.Response:
    agents = (await request.app[CLIENT].get_status()).agents
    down: list[str] = sorted({agent.role for agent in agents} - {agent.role for agent in agents if agent.alive})
    return build_json_response(HealthResponse("degraded" if down else "ok", down), 503 if down else 200)
