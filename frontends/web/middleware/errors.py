"""Errors as responses: JSON for the API, and HTML or WML for pages."""

import logging
from urllib.parse import urlencode

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from ....config.errors import BusyError, MiaError, PageError, UsageError
from ..bodies import build_json_response
from ..lite import prefers_wml, render_lite_page, render_wml_deck

RETRY_AFTER_SECONDS = 5

_STATUS_BY_ERROR_TYPE = ((BusyError, 503), (UsageError, 400), (PageError, 400))
_MAX_DECK_QUERY_BYTES = 500
_FORWARDED_HEADERS = ("Allow", "WWW-Authenticate")

log = logging.getLogger(__name__)


class ErrorResponse(msgspec.Struct, frozen=True):
    """`error` is a one-line message for the user."""

    error: str
    status: int


def to_error_response(error: MiaError) -> ErrorResponse:
    return ErrorResponse(
        str(error), next((status for error_type, status in _STATUS_BY_ERROR_TYPE if isinstance(error, error_type)), 502)
    )


@web.middleware
async def handle_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except MiaError as error:
        return _render_error(request, to_error_response(error))
    except web.HTTPError as error:
        response = _render_error(request, ErrorResponse(_get_error_message(request, error), error.status))
        response.headers.update({name: error.headers[name] for name in _FORWARDED_HEADERS if name in error.headers})
        return response
    except web.HTTPException, ConnectionError:
        raise
    except Exception:
        log.exception("%s %s failed", request.method, request.path)  # omits the query string, which has a position
        return _render_error(request, ErrorResponse("internal error; the server's output has the details", 500))


def _get_error_message(request: web.Request, error: web.HTTPError) -> str:
    if error is not request.match_info.http_exception:
        return error.text or error.reason
    return "there is nothing at this address" if error.status == 404 else f"{request.method} is not allowed here"


def _get_deck_params(request: web.Request) -> list[tuple[str, str]]:
    """Return the query to repeat after signing in, or nothing if it does not fit into a deck."""
    params = [(name, value) for name, value in request.query.items() if name != "token"]
    return params if len(urlencode(params)) <= _MAX_DECK_QUERY_BYTES else []


def _render_error(request: web.Request, failure: ErrorResponse) -> web.Response:
    if request.path.startswith(("/api/", "/health")):
        response = build_json_response(failure)
    elif prefers_wml(request):
        response = render_wml_deck(request, "error.wml", failure=failure, kept_params=_get_deck_params(request))
    else:
        response = render_lite_page(request, "error.html", failure=failure)
    response.set_status(failure.status)
    if failure.status == 503:
        response.headers["Retry-After"] = str(RETRY_AFTER_SECONDS)
    return response
