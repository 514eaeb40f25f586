import asyncio
import csv
import io
import json
import re

import pytest

from mia.config import limits
from mia.config.errors import BusyError, MiaError, UsageError
from mia.frontends.web import sse
from mia.frontends.web.app import create_app
from mia.frontends.web.openapi import build_openapi_document
from tests.frontends.web.fixture_site import (
    ALWAYS_OPEN,
    NAMES,
    NEVER_OPEN,
    NORTH,
    PAGES,
    SOUTH,
    SPECIAL_CHARACTERS_NAME,
)
from tests.frontends.web.scripted_client import ScriptedClient, make_result

QUERY_PARAMS = {"q": "pharmacy", "lat": NORTH[0], "lon": NORTH[1]}


def get_names(answer):
    return [place["name"] for place in answer["places"]]


def read_events(response):
    return (json.loads(line.removeprefix(b"data: ")) for line in response if line.startswith(b"data: "))


def test_places_are_complete_and_sorted_by_distance(mia):
    answer = mia.get("/api/places", **QUERY_PARAMS).json
    assert get_names(answer) == NAMES
    assert answer["next"] is None
    assert answer["places"][0]["phone_e164"] == "+49261555010"
    assert answer["places"][-1]["distance_km"] == pytest.approx(3.34, abs=0.01)


def test_near_and_radius_parameters(mia):
    wide, narrow = (mia.get("/api/places", q="pharmacy", near="Koblenz", radius_km=km).json for km in (10, 1.5))
    assert set() < set(get_names(narrow)) < set(get_names(wide))
    assert wide["area"]["centre"]["town"] == "Koblenz"


def test_pagination_returns_all_places(mia):
    reply, names = mia.get("/api/places", **QUERY_PARAMS, limit=5), []
    while next_url := reply.json["next"]:
        assert reply.headers["Link"] == f'<{next_url}>; rel="next"'
        names += get_names(reply.json)
        reply = mia.get(next_url)
    assert names + get_names(reply.json) == NAMES


def test_open_now_omits_only_closed_places(mia):
    places = {place["name"]: place for place in mia.get("/api/places", **QUERY_PARAMS, open_now="true").json["places"]}
    assert places.keys() == set(NAMES) - {NEVER_OPEN}
    assert (places[ALWAYS_OPEN]["open_now"], places[SPECIAL_CHARACTERS_NAME]["open_now"]) == (True, None)


def test_download_formats(mia):
    table, features, cards = (
        mia.get("/api/places", **QUERY_PARAMS, format=name) for name in ("csv", "geojson", "vcard")
    )
    assert next(csv.DictReader(io.StringIO(table.body.decode("utf-8-sig"))))["name"] == f"'{SPECIAL_CHARACTERS_NAME}"
    assert table.headers["Content-Disposition"] == 'attachment; filename="places.csv"'
    assert features.json["features"][0]["geometry"]["coordinates"] == [NORTH[1], NORTH[0]]
    assert cards.body.count(b"BEGIN:VCARD") == len(NAMES)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("near=Koblenz", "missing `q`"),
        ("q=cafe", "either `near`, or both `lat` and `lon`"),
        ("q=cafe&lat=50", "either `near`, or both"),
        ("q=cafe&near=Koblenz&lat=50&lon=7", "either `near`, or both"),
        ("q=cafe&lat=north&lon=7", "lat: expected a number"),
        ("q=cafe&lat=nan&lon=7", "lat: expected a number >= -90"),
        ("q=cafe&near=Koblenz&radius_km=9000", "radius_km: expected a number <= 500"),
        ("q=cafe&near=Koblenz&radius=2", "no parameter `radius`"),
        ("q=cafe&near=Koblenz&limit=0", "limit: expected a whole number >= 1"),
        (f"q={'x' * 201}&near=Koblenz", "q: expected text of length <= 200"),
        ("q=cafe&near=Qqzzxxyy", "Qqzzxxyy"),
    ],
)
@pytest.mark.parametrize("path", ["/api/places", "/api/events"])
def test_invalid_query_returns_json_error(mia, path, query, message):
    reply = mia.get(f"{path}?{query}")
    assert (reply.status, reply.json["status"]) == (400, 400)
    assert message in reply.json["error"]


def test_unknown_path_and_method_return_json_errors(mia):
    assert mia.get("/api/nothing").json == {"error": "there is nothing at this address", "status": 404}
    response = mia.send("POST", "/api/places")
    assert (response.json["status"], response.headers["Allow"]) == (405, "GET,HEAD")


@pytest.mark.parametrize(
    ("error", "status", "retry"),
    [(UsageError("why"), 400, None), (BusyError("why"), 503, "5"), (MiaError("why"), 502, None)],
)
async def test_agent_errors_map_to_http_statuses(start_app, error, status, retry):
    response = await (await start_app(ScriptedClient(error=error))).get("/api/places", params=QUERY_PARAMS)
    assert await response.json() == {"error": "why", "status": status}
    assert (response.status, response.headers.get("Retry-After")) == (status, retry)


async def test_internal_error_is_logged_without_position(start_app, caplog):
    response = await (await start_app(ScriptedClient(error=KeyError("oops")))).get("/api/places", params=QUERY_PARAMS)
    assert (await response.json())["status"] == 500
    assert "oops" in caplog.text
    assert str(NORTH[0]) not in caplog.text


def test_stream_ends_when_search_is_done(mia):
    with mia.open("GET", "/api/events", **QUERY_PARAMS) as response:
        received = list(read_events(response))
    assert received[-1]["done"]
    assert {name for event in received for name in get_names(event)} == set(NAMES)


def test_followed_stream_sends_delta_after_move(mia):
    with mia.open("GET", "/api/events", **QUERY_PARAMS, radius_km=0.3, follow="true") as response:
        stream, names_by_id, location = read_events(response), {}, response.headers["Location"]

        def read_until_done_at(latitude):
            for event in stream:
                names_by_id.update({place["id"]: place["name"] for place in event["places"]})
                for removed_id in event["removed"]:
                    del names_by_id[removed_id]
                if event["done"] and event["area"]["centre"]["point"]["lat"] == latitude:
                    return set(names_by_id.values())
            return None

        assert read_until_done_at(NORTH[0]) == set(NAMES[:2])
        assert mia.send("PUT", location, QUERY_PARAMS | {"lat": SOUTH[0], "radius_km": 0.3}).status == 204
        assert read_until_done_at(SOUTH[0]) == set(NAMES[-2:])
    assert mia.send("PUT", "/api/events/unknown", QUERY_PARAMS).status == 404


async def test_streams_are_limited_and_released_on_disconnect(start_app, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OPEN_QUERIES", 1)
    client = ScriptedClient([make_result()])
    http = await start_app(client)
    first = await http.get("/api/events", params=QUERY_PARAMS | {"follow": "true"})
    assert (await http.get("/api/events", params=QUERY_PARAMS)).status == 503
    first.close()
    while client.subscriber_count:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    assert (await http.get("/api/events", params=QUERY_PARAMS)).status == 200


async def test_idle_stream_sends_heartbeats_and_failure_event(start_app, monkeypatch):
    monkeypatch.setattr(sse, "HEARTBEAT_SECONDS", 0.01)
    client = ScriptedClient([make_result()])
    response = await (await start_app(client)).get("/api/events", params=QUERY_PARAMS | {"follow": "true"})
    await response.content.readuntil(b"\n:\n\n")
    client.pending_errors.put_nowait(MiaError("the agent is gone"))
    assert (await response.content.read()).endswith(
        b'event: failure\ndata: {"error":"the agent is gone","status":502}\n\n'
    )


def test_extract(mia):
    assert get_names(mia.send("POST", "/api/extract", {"html": PAGES["/"]}).json) == NAMES
    assert mia.send("POST", "/api/extract", {"html": "<p>Hello"}).json["places"] == []
    assert "`url`" in mia.send("POST", "/api/extract", {}).json["error"]


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'{"name": 3}', b'{"name": "\xff"}', b"[" * 100_000])
def test_invalid_body_is_rejected(mia, body):
    assert mia.send("POST", "/api/topics", body).json["error"].startswith("bad request body")


def test_wrong_content_encoding_is_rejected(mia):
    assert mia.send("POST", "/api/topics", b"{}", {"Content-Encoding": "gzip"}).status == 400


def test_oversized_body_is_rejected_before_reading(mia):
    reply = mia.send("POST", "/api/topics", headers={"Content-Length": str(2**30)})
    assert reply.json == {"error": "the limit for this request is 1 MB", "status": 413}


def test_health_and_status(mia):
    assert mia.get("/health").json == {"status": "ok", "down": []}
    assert {agent["role"] for agent in mia.get("/api/status").json["agents"]} == {
        "user",
        "search",
        "classifier",
        "extraction",
    }


def test_openapi_document_covers_every_route_and_field(mia):
    document = mia.get("/api/openapi.json").json
    described = {(method.upper(), path) for path, methods in document["paths"].items() for method in methods}
    routes = {(route.method, route.resource.canonical) for route in create_app(ScriptedClient()).router.routes()}
    public = {
        (method, path)
        for method, path in routes
        if method != "HEAD" and re.match("/health|/api/(?!studio|openapi)", path)
    }
    schemas = document["components"]["schemas"]
    assert described == public
    assert set(re.findall(r'#/components/schemas/([^"]+)', json.dumps(build_openapi_document()))) <= schemas.keys()
    answer = mia.get("/api/places", **QUERY_PARAMS).json
    assert answer.keys() == schemas["PlacesResponse"]["properties"].keys()
    assert answer["places"][0].keys() == schemas["Place"]["properties"].keys() - {"when", "field_sources"}


def test_answer_has_the_interpretation_of_the_question(mia):
    answer = mia.get("/api/places", q="which Linden pharmacies are open within 9 km of Koblenz?").json
    assert [place["name"] for place in answer["places"]] == ["Linden-Apotheke"]
    assert answer["interpretation"] == {
        "topic": "pharmacy",
        "attributes": [],
        "words": "Linden",
        "open_now": True,
        "when": None,
        "summary": "pharmacy, matching “Linden”, open now, within 9 km of Koblenz, Rheinland-Pfalz, DE",
    }
    assert [mia.get("/api/question", q=text).json["location"] for text in ("bar", "bar in Bonn")] == [None, "Bonn"]


def test_id_selects_one_place_and_its_vcard_has_no_opening_state(mia):
    query = {"q": "pharmacy", "near": "Koblenz"}
    open_place = next(place for place in mia.get("/api/places", **query).json["places"] if place["open_now"])
    vcard = mia.get("/api/places", id=open_place["id"], format="vcard", **query).body.decode()
    assert [line for line in vcard.splitlines() if line.startswith("NOTE")] == ["NOTE:opening hours: 24/7"]
    assert mia.get("/api/places", id="unknown", **query).status == 404
