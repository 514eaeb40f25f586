"""Content Security Policy and the other security headers."""

from urllib.parse import urlsplit

from aiohttp import web

from ..app_keys import CLIENT

CSP_HEADER = "Content-Security-Policy"
NO_SCRIPT_CSP = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


async def set_security_headers(request: web.Request, response: web.StreamResponse) -> None:
    """Forbid caching, since results reveal the user's position. Tile servers get only the origin as Referer."""
    response.headers.setdefault(CSP_HEADER, _build_app_csp(request.app[CLIENT].settings.web.tiles))
    response.headers["Cache-Control"] = "no-cache" if request.path.startswith("/static/") else "no-store"
    response.headers["Referrer-Policy"] = "strict-origin"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cross-Origin-Opener-Policy"] = "same-origin"
    response.headers["Permissions-Policy"] = "geolocation=(self)"
    response.headers["Server"] = "MIA"


def _build_app_csp(tile_url: str) -> str:
    tile_server = urlsplit(tile_url)
    image_source = f" {tile_server.scheme}://{tile_server.netloc.replace('{s}', '*')}" if tile_server.netloc else ""
    return (
        f"default-src 'self'; img-src 'self' data:{image_source}; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    )
