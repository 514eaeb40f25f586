"""Search for feature phones: `/lite` in HTML without scripts, and `/wml`. Both paginate by response size."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urlencode

import msgspec
from aiohttp import web
from msgspec.structs import replace

from ...agents.protocol import Update
from ...agents.query.question_parser import parse_question
from ...config.errors import UsageError
from ...extraction.kinds.registry import get_kind
from .app_keys import CLIENT
from .jinja import HTML, WML
from .lite_search import LiteSearches
from .middleware.security_headers import CSP_HEADER, NO_SCRIPT_CSP
from .schemas import QueryParams, parse_query_params
from .view_models import build_card, sanitize_web_url

MAX_LITE_BYTES = 9_900
MAX_DECK_BYTES = 1_390  # of WML source; the Nokia 7110 accepts 1,397 bytes after gateway compilation
SEARCH_TIMEOUT_SECONDS = 12  # shorter than the timeout of WAP gateways

WML_TYPE = "text/vnd.wap.wml"
_WAP_TYPES = ("application/vnd.wap.xhtml+xml", WML_TYPE)

SEARCHES: web.AppKey[LiteSearches] = web.AppKey("searches")

_FIELD_BYTE_LIMITS = (160, 90, 48, 24)  # texts are truncated to the first limit at which one card fits

routes = web.RouteTableDef()


class _LiteParams(QueryParams, frozen=True):
    sid: str | None = None
    """The id of the `LiteSearch` to continue."""


@dataclass(frozen=True)
class _DeviceProfile:
    render: Callable[..., web.Response]
    form_template: str
    results_template: str
    max_cards: int
    max_bytes: int


@routes.get("/lite")
async def show_lite_page(request: web.Request) -> web.Response:
    device = _DeviceProfile(render_lite_page, "lite.html", "lite-results.html", 10, MAX_LITE_BYTES)
    return await _handle_search(request, device)


@routes.get("/wml")
async def show_wml_deck(request: web.Request) -> web.Response:
    device = _DeviceProfile(render_wml_deck, "form.wml", "results.wml", 6, MAX_DECK_BYTES)
    return await _handle_search(request, device)


async def cancel_searches(app: web.Application) -> None:
    app[SEARCHES].cancel_all()


async def _handle_search(request: web.Request, device: _DeviceProfile) -> web.Response:
    """A search that exceeds `SEARCH_TIMEOUT_SECONDS` continues, and the links of the page name it in `sid`."""
    if not request.query.keys() - {"token"}:
        return device.render(request, device.form_template, radius_km=request.app[CLIENT].settings.query.radius_km)
    _require_filled_form(request)
    params = parse_query_params(request, _LiteParams)
    query = params.to_query()
    search = request.app[SEARCHES].get_or_start(request.app[CLIENT], query, params.sid)
    if query.search or search.id != params.sid:  # "More" does not wait for a running search
        await asyncio.wait([search.task], timeout=SEARCH_TIMEOUT_SECONDS)
    answer = await search.load_page(params.offset, min(params.limit, device.max_cards))
    values: dict[str, Any] = {
        "answer": answer,
        "kind": get_kind(answer.kind),
        "topic_link": sanitize_web_url(answer.link),
        "radius_km": answer.area.radius_km,
        "params": msgspec.to_builtins(replace(params, sid=None, refresh=False, search=True, offset=0)),
        "search_id": search.id,
        "offset": params.offset,
    }
    render = partial(device.render, request, device.results_template, **values)
    page, card_count = _render_largest_page(render, answer, device)
    search.record_page(params.offset, answer.hits[:card_count])
    return page


def _require_filled_form(request: web.Request) -> None:
    """Raise UsageError for an empty form field, with a message that does not name API parameters."""
    filled_names = {name for name, value in request.query.items() if value.strip()}
    if "q" not in filled_names:
        raise UsageError("type what to look for, such as pharmacy")
    data_directory = request.app[CLIENT].settings.data_directory
    if not filled_names & {"near", "lat", "lon"} and not parse_question(request.query["q"], data_directory).location:
        raise UsageError("type a town or postcode")


def _render_largest_page(
    render: Callable[..., web.Response], answer: Update, device: _DeviceProfile
) -> tuple[web.Response, int]:
    """Return the page with the longest texts and the most cards that fit, and the number of its cards."""
    cards = [build_card(hit) for hit in answer.hits]
    card_counts = range(len(cards), 0, -1) if cards else [0]
    for field_bytes in _FIELD_BYTE_LIMITS:
        for count in card_counts:
            page = render(cards=cards[:count], more=answer.more or count < len(cards), field_bytes=field_bytes)
            if len((page.text or "").encode()) <= device.max_bytes:
                return page, count
    raise UsageError("the query is too long for a page of this size; use fewer words")


def render_lite_page(request: web.Request, template: str, **values: Any) -> web.Response:
    text = HTML.get_template(template).render(
        values, query_params=request.query, build_link=_make_link_builder(request, "/lite")
    )
    return web.Response(text=text, content_type="text/html", headers={CSP_HEADER: NO_SCRIPT_CSP})


def render_wml_deck(request: web.Request, template: str, **values: Any) -> web.Response:
    text = WML.get_template(template).render(
        values, query_params=request.query, build_link=_make_link_builder(request, "/wml")
    )
    return web.Response(text=text, content_type=WML_TYPE)


def prefers_wml(request: web.Request) -> bool:
    """Return True at `/wml`, or if Accept ranks WML above HTML. `*/*` is ignored because gateways add it."""
    if request.path in ("/wml", "/lite"):
        return request.path == "/wml"
    quality_by_type = _parse_accept_header(request)
    html_quality = max(
        quality_by_type.get(media_type, 0) for media_type in ("text/html", "application/xhtml+xml", _WAP_TYPES[0])
    )
    return quality_by_type.get(WML_TYPE, 0) > html_quality


def is_feature_phone(request: web.Request) -> bool:
    """Return True if Accept lists a WAP media type, which only feature phones do."""
    return any(_parse_accept_header(request).get(media_type) for media_type in _WAP_TYPES)


def _parse_accept_header(request: web.Request) -> dict[str, float]:
    ranges = [part.lower().replace(" ", "").split(";") for part in request.headers.get("Accept", "").split(",")]
    return {media_type: _parse_quality(options) for media_type, *options in ranges}


def _parse_quality(options: list[str]) -> float:
    try:
        return next((float(option[2:]) for option in options if option.startswith("q=")), 1.0)
    except ValueError:
        return 0.0


def _make_link_builder(request: web.Request, default_path: str) -> Callable[..., str]:
    """Return a URL builder that copies the request's `token` parameter, for phones without cookies."""

    def build_link(path: str = default_path, /, **parameters: Any) -> str:
        query_params = parameters | {"token": request.query.get("token")}
        query = urlencode({name: value for name, value in query_params.items() if value not in (None, "")})
        return f"{path}?{query}" if query else path

    return build_link
