"""The OpenAPI document, generated from the handlers' request and response types."""

from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec
from aiohttp import web

from ...agents.protocol import Extract, Status
from ...extraction.records import Place
from ...knowledge.topics import Topic
from ..io.formats import FORMATS, STREAMED_FORMATS
from .api import ExtractResponse, HealthResponse, QuestionResponse, TopicsResponse
from .bodies import build_json_response
from .middleware.errors import ErrorResponse
from .schemas import PlacesParams, PlacesResponse, QueryParams, StreamEvent, StreamParams

Json = dict[str, Any]

_TYPES = (
    QueryParams,
    PlacesParams,
    StreamParams,
    PlacesResponse,
    StreamEvent,
    Place,
    Extract,
    ExtractResponse,
    QuestionResponse,
    Topic,
    TopicsResponse,
    Status,
    HealthResponse,
    ErrorResponse,
)
_PRECONDITION_HEADERS = [
    {"name": name, "in": "header", "description": description, "required": False, "schema": {"type": "string"}}
    for name, description in (
        ("If-Match", "The topic's value in `etags`. Fails with 412 if the topic has changed."),
        ("If-None-Match", "`*` fails with 412 if the topic exists."),
    )
]
_REFERENCE = "#/components/schemas/{name}"
_RESULT_PROPERTIES = {
    "id": {"type": "string", "description": "Stays the same for as long as the place is stored."},
    "distance_km": {"type": "number", "description": "As exact as `precision` says."},
    "field_sources": {"type": "object", "description": "The page of each field that does not come from `url`, if any."},
    "bearing": {"type": "number", "description": "Degrees clockwise from north."},
    "open_now": {"type": ["boolean", "null"], "description": "Null where the hours are unknown or not parsed."},
    "when": {"type": ["string", "null"], "description": "Only for other kinds: an event's time, the next departures."},
    "opening": {
        "type": ["string", "null"],
        "description": "Display text: `open until 18:00`, or the hours as printed.",
    },
}

routes = web.RouteTableDef()


@routes.get("/api/openapi.json")
async def get_openapi_document(request: web.Request) -> web.Response:
    return build_json_response(build_openapi_document())


@cache
def build_openapi_document() -> Json:
    schemas = msgspec.json.schema_components(_TYPES, ref_template=_REFERENCE)[1]
    schemas["Place"]["properties"] |= _RESULT_PROPERTIES
    for response_type in (PlacesResponse, StreamEvent, ExtractResponse):
        schemas[response_type.__name__]["properties"]["places"]["items"] = _build_schema_reference(Place)
    return {
        "openapi": "3.1.0",
        "info": {"title": "MIA", "version": version("mia-agents"), "summary": "Places near you, read from web pages."},
        "paths": _build_paths(
            _build_query_parameters(schemas.pop("PlacesParams")), _build_query_parameters(schemas.pop("StreamParams"))
        ),
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{}, {"token": []}],
    }


def _build_paths(places_parameters: list[Json], events_parameters: list[Json]) -> Json:
    files: Json = {FORMATS[name].media_type: {} for name in STREAMED_FORMATS}
    events = {"text/event-stream": {"schema": _build_schema_reference(StreamEvent)}}
    return {
        "/api/places": {
            "get": _build_operation(
                "places", "Search, and return one page", _build_json_content(PlacesResponse) | files, places_parameters
            )
        },
        "/api/events": {
            "get": _build_operation("events", "Search, and stream the answer as it grows", events, events_parameters)
        },
        "/api/events/{key}": {
            "put": _build_operation(
                "change",
                "Change the query of the stream with this Location",
                None,
                _build_path_parameter("key"),
                QueryParams,
            )
        },
        "/api/question": {
            "get": _build_operation(
                "question",
                "The location that a question names",
                _build_json_content(QuestionResponse),
                [{"name": "q", "in": "query", "required": True, "schema": {"type": "string"}}],
            )
        },
        "/api/extract": {
            "post": _build_operation(
                "extract", "Extract the records of one page", _build_json_content(ExtractResponse), body=Extract
            )
        },
        "/api/topics": {
            "get": _build_operation("topics", "All topics", _build_json_content(TopicsResponse)),
            "post": _build_operation(
                "saveTopic", "Add a topic, or replace the one of its name", None, _PRECONDITION_HEADERS, Topic
            ),
        },
        "/api/topics/{name}": {
            "delete": _build_operation(
                "removeTopic", "Remove a topic", None, _build_path_parameter("name") + _PRECONDITION_HEADERS
            )
        },
        "/api/status": {
            "get": _build_operation("status", "Agents, sources and site wrappers", _build_json_content(Status))
        },
        "/health": {
            "get": _build_operation(
                "health", "200 while each role has a live agent, else 503", _build_json_content(HealthResponse)
            )
        },
    }


def _build_operation(
    name: str, summary: str, content: Json | None, parameters: list[Json] | None = None, body: type | None = None
) -> Json:
    success = (
        {"200": {"description": "The answer.", "content": content}} if content else {"204": {"description": "Done."}}
    )
    failure = {
        "default": {
            "description": "A failure. 503 comes with Retry-After.",
            "content": _build_json_content(ErrorResponse),
        }
    }
    request = {"requestBody": {"required": True, "content": _build_json_content(body)}} if body else {}
    return {
        "operationId": name,
        "summary": summary,
        "parameters": parameters or [],
        "responses": success | failure,
    } | request


def _build_query_parameters(schema: Json) -> list[Json]:
    """Convert a struct's schema to query parameters. A nullable field becomes an optional parameter."""
    parameters = []
    for name, field in schema["properties"].items():
        value = dict(field["anyOf"][0] if "anyOf" in field else field)
        attributes = {"description": value.pop("description"), "required": name in schema["required"]}
        parameters.append({"name": name, "in": "query", "schema": value} | attributes)
    return parameters


def _build_path_parameter(name: str) -> list[Json]:
    return [{"name": name, "in": "path", "required": True, "schema": {"type": "string"}}]


def _build_json_content(schema_type: type) -> Json:
    return {"application/json": {"schema": _build_schema_reference(schema_type)}}


def _build_schema_reference(schema_type: type) -> Json:
    return {"$ref": _REFERENCE.format(name=schema_type.__name__)}
