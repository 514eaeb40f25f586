"""Access control: accept loopback requests or the token, and reject cross-site requests."""

import ipaddress
import secrets
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from ....config.files import read_text, write_atomically

TOKEN: web.AppKey[str | None] = web.AppKey("token")
COOKIE = "mia_token"

_COOKIE_MAX_AGE_SECONDS = 365 * 24 * 3600
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")
_COOKIELESS_PATHS = ("/lite", "/wml", "/api/", "/health")  # the token stays in the URL for clients without cookies


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def load_or_create_token(data_directory: Path) -> str:
    """Return the access token. It is stored on first use, so that devices stay signed in after a restart."""
    path = data_directory / "web-token"
    token = read_text(path).strip() if path.exists() else ""
    if not token:
        token = secrets.token_urlsafe(16)
        write_atomically(path, token.encode())
    return token


@web.middleware
async def check_access(request: web.Request, handler: Handler) -> web.StreamResponse:
    token = request.app[TOKEN]
    if _is_cross_site(request):
        raise web.HTTPForbidden(text="requests from the pages of other sites are refused")
    if token is None:
        _require_loopback_host(request)
    elif not isinstance(request.match_info.route.resource, web.StaticResource):
        _require_token(request, token)
        if "token" in request.query and request.method == "GET" and _is_browser_page(request):
            raise web.HTTPSeeOther(request.rel_url.without_query_params("token"))
    return await handler(request)


async def set_token_cookie(request: web.Request, response: web.StreamResponse) -> None:
    """Turn a valid `token` parameter into a cookie. Sets the header, since `response.cookies` is already sent."""
    token = request.app[TOKEN]
    if token and _matches_token(request.query.get("token", ""), token):
        uses_tls = request.secure or request.headers.get("X-Forwarded-Proto") == "https"
        cookie = f"{COOKIE}={token}; Path=/; Max-Age={_COOKIE_MAX_AGE_SECONDS}; HttpOnly; SameSite=Lax"
        response.headers.add("Set-Cookie", cookie + ("; Secure" if uses_tls else ""))


def _is_browser_page(request: web.Request) -> bool:
    """Return True for a browser's request to a known route. Redirecting `//example.org` would leave the site."""
    is_known_route = request.match_info.http_exception is None
    return is_known_route and "Sec-Fetch-Mode" in request.headers and not request.path.startswith(_COOKIELESS_PATHS)


def _is_cross_site(request: web.Request) -> bool:
    """Decide by Fetch Metadata, or else by Origin. A top-level GET navigation is allowed from any site."""
    headers = request.headers
    if site := headers.get("Sec-Fetch-Site"):
        is_navigation = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
        return site not in ("same-origin", "none") and not is_navigation
    return "Origin" in headers and headers["Origin"].partition("://")[2].lower() != request.host.lower()


def _require_loopback_host(request: web.Request) -> None:
    """Reject other Host headers and forwarded requests, which indicate DNS rebinding or a proxy."""
    host_name = request.host if request.host.endswith("]") else request.host.rsplit(":", 1)[0]
    if not is_loopback(host_name.strip("[]")) or any(header in request.headers for header in _PROXY_HEADERS):
        raise web.HTTPForbidden(
            text="this server answers only at localhost; behind a proxy or tunnel, start it with --token"
        )


def _require_token(request: web.Request, token: str) -> None:
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    candidates = (
        request.query.get("token", ""),
        request.cookies.get(COOKIE, ""),
        bearer.strip() if scheme.lower() == "bearer" else "",
    )
    if not any(_matches_token(candidate, token) for candidate in candidates):
        problem = "that token is wrong; the right one" if any(candidates) else "a token is needed; it"
        raise web.HTTPUnauthorized(
            text=f"{problem} is in the address that `mia serve` printed",
            headers={"WWW-Authenticate": 'Bearer realm="MIA"'},
        )


def _matches_token(candidate: str, token: str) -> bool:
    return secrets.compare_digest(candidate.strip().encode(errors="replace"), token.encode())
