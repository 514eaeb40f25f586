"""The aiohttp application: routes, middleware and shared state."""

import asyncio
from pathlib import Path

from aiohttp import web
from xstatic.pkg import leaflet

from ...agents.client import Client
from . import api, lite, openapi, pages, sse
from .app_keys import CLIENT, TOPICS_LOCK
from .lite_search import LiteSearches
from .middleware import auth
from .middleware.errors import handle_errors
from .middleware.security_headers import set_security_headers
from .studio import handlers as studio


def create_app(client: Client, token: str | None = None) -> web.Application:
    """Create the application. If `token` is None, only requests with a loopback Host header are accepted."""
    app = web.Application(middlewares=[handle_errors, auth.check_access])
    app[CLIENT], app[auth.TOKEN] = client, token
    app[sse.STREAMS], app[lite.SEARCHES] = {}, LiteSearches()
    app[TOPICS_LOCK] = asyncio.Lock()
    app[studio.STUDIO] = studio.Studio()
    for module in (pages, lite, api, sse, openapi, studio):
        app.add_routes(module.routes)
    app.router.add_static("/static/leaflet", leaflet.BASE_DIR)
    app.router.add_static("/static", Path(__file__).with_name("static"))
    app.on_response_prepare.extend([set_security_headers, auth.set_token_cookie])
    app.on_shutdown.extend([lite.cancel_searches, app[studio.STUDIO].close])
    return app
