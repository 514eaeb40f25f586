"""The pages of the browser app."""

from typing import Any

from aiohttp import web

from ...extraction.kinds.registry import EVENT, PLACE, TIMETABLE
from . import lite
from .app_keys import CLIENT
from .jinja import HTML
from .lite import is_feature_phone, prefers_wml

_KIND_PROPERTIES = {
    kind.name: {"noun": kind.noun, "isDated": kind.is_dated, "hasSlots": kind.has_slots}
    for kind in (PLACE, EVENT, TIMETABLE)
}

routes = web.RouteTableDef()


@routes.get("/")
async def show_search_page(request: web.Request) -> web.StreamResponse:
    if is_feature_phone(request):
        response = await (lite.show_wml_deck if prefers_wml(request) else lite.show_lite_page)(request)
    else:
        client = request.app[CLIENT]
        response = _render_page("search", settings=client.settings, demo=client.demo, kinds=_KIND_PROPERTIES)
    response.headers["Vary"] = "Accept"
    return response


@routes.get("/status")
async def show_status_page(request: web.Request) -> web.Response:
    return _render_page("status", status=await request.app[CLIENT].get_status())


@routes.get("/{name:topics|studio}")
async def show_editor_page(request: web.Request) -> web.Response:
    return _render_page(request.match_info["name"])


def _render_page(name: str, **values: Any) -> web.Response:
    return web.Response(text=HTML.get_template(f"{name}.html").render(values, page=name), content_type="text/html")
