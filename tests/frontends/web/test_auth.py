import socket
import ssl
import stat
from urllib.parse import urlsplit

import aiohttp
import pytest

from mia.config.errors import MiaError, UsageError
from mia.config.settings import load_settings
from mia.frontends.web.lan import load_or_create_certificate
from mia.frontends.web.server import open_listener, run_server
from tests.frontends.web.scripted_client import ScriptedClient, make_result

TOKEN = "a-token-for-the-test"
CROSS_SITE_NAVIGATION = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}


@pytest.mark.parametrize(
    ("method", "headers", "status"),
    [
        ("GET", {}, 200),
        ("GET", {"Host": "localhost:1"}, 200),
        ("GET", {"Host": "[::1]:1"}, 200),
        ("GET", {"Host": "[::1]"}, 200),
        ("GET", {"Host": "example.org"}, 403),
        ("GET", {"Host": "localhost.example.org:80"}, 403),
        ("GET", {"X-Forwarded-For": "192.0.2.1"}, 403),
        ("GET", {"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ("GET", {"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ("POST", {"Origin": "https://example.org"}, 403),
        ("POST", {"Origin": "null"}, 403),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
        ("GET", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ("GET", CROSS_SITE_NAVIGATION, 200),
        ("POST", CROSS_SITE_NAVIGATION, 403),
    ],
)
async def test_only_loopback_and_same_origin_requests_are_accepted(start_app, method, headers, status):
    assert (await (await start_app(ScriptedClient())).request(method, "/api/topics", headers=headers)).status == status


@pytest.mark.parametrize(
    "path", ["/", "/lite", "/wml", "/studio", "/studio/pages/x", "/api/topics", "/health", "/nothing"]
)
async def test_missing_or_wrong_token_returns_401(start_app, path):
    http = await start_app(ScriptedClient(), TOKEN)
    for credentials in ({}, {"params": {"token": "wröng"}}, {"headers": {"Authorization": "Bearer wrong"}}):
        response = await http.get(path, **credentials)
        assert (response.status, "Set-Cookie" in response.headers) == (401, False)


async def test_bearer_token_is_accepted_for_any_host(start_app):
    headers = {"Authorization": f"Bearer {TOKEN}", "Host": "mia.example.org"}
    http = await start_app(ScriptedClient(), TOKEN)
    assert (await http.get("/api/topics", headers=headers)).status == 200
    assert (await http.get("/api/topics", headers=headers | {"Origin": "https://example.org"})).status == 403


async def test_token_parameter_sets_cookie_and_redirects(start_app):
    http = await start_app(ScriptedClient(), TOKEN)
    response = await http.get("/", params={"q": "cafe", "token": TOKEN}, headers={"Sec-Fetch-Mode": "navigate"})
    assert (response.status, response.url.query_string) == (200, "q=cafe")
    assert "HttpOnly; SameSite=Lax" in response.history[0].headers["Set-Cookie"]
    assert (await http.get("/api/topics")).status == 200


@pytest.mark.parametrize("path", ["/lite", "/wml"])
async def test_lite_links_include_the_token(start_app, path):
    http = await start_app(ScriptedClient(map(make_result, range(20))), TOKEN)
    text = await (await http.get(path, params={"q": "cafe", "near": "Koblenz", "token": TOKEN})).text()
    assert text.count(f'href="{path}?') == text.count(f'token={TOKEN}"') == {"/lite": 3, "/wml": 2}[path]


def test_security_headers_are_set(mia, site):
    headers = mia.get("/").headers
    assert headers["Content-Security-Policy"].startswith(f"default-src 'self'; img-src 'self' data: {site[0]};")
    assert (headers["Cache-Control"], headers["Referrer-Policy"]) == ("no-store", "strict-origin")
    assert mia.get("/lite").headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_position_is_not_logged_for_malformed_request(mia):
    assert mia.get("/api/places", q="pharmacy", lat=50.34567, lon=7.59).status == 200
    with socket.create_connection(("127.0.0.1", urlsplit(mia.url).port)) as connection:
        connection.sendall(b"GET /api/places?lat=50.34567&q=two words HTTP/1.1\r\n\r\n")
        assert b" 400 " in connection.recv(100)
    assert "50.34567" not in mia.errors


def test_non_loopback_host_gets_persistent_private_token(home):
    with open_listener(load_settings(web={"port": 0})) as listener:
        assert (listener.token, listener.is_remotely_reachable) == (None, False)
    with open_listener(load_settings(web={"port": 0, "host": "0.0.0.0"})) as listener:
        assert listener.urls[-1].endswith(f"/?token={listener.token}")
    with open_listener(load_settings(web={"port": 0}), token=True) as second_listener:
        assert second_listener.token == listener.token == (home / "web-token").read_text()
    assert stat.S_IMODE((home / "web-token").stat().st_mode) == 0o600


async def test_tls_with_generated_certificate():
    with open_listener(load_settings(web={"port": 0}), token=True, tls=True) as listener:
        tls_context = ssl.create_default_context(cafile=listener.certificate)
        async with run_server(ScriptedClient(), listener), aiohttp.ClientSession() as session:
            response = await session.get(listener.urls[0], ssl=tls_context)
    assert (response.status, response.url.scheme) == (200, "https")
    assert response.headers["Set-Cookie"].endswith("; Secure")


def test_certificate_is_reused_until_ip_address_changes(home):
    first, second, third = (load_or_create_certificate(home, [f"192.0.2.{last}"]).read_bytes() for last in (1, 1, 2))
    assert first == second != third
    (home / "web-certificate.pem").write_text("damaged")
    with pytest.raises(MiaError, match="delete it"):
        load_or_create_certificate(home, [])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"certificate": __file__}, "needs both"),
        ({"certificate": __file__, "private_key": __file__}, "not a PEM certificate"),
        ({"certificate": "missing.pem", "private_key": "missing.pem"}, "No such file"),
    ],
)
def test_invalid_tls_settings_are_rejected(files, message):
    with pytest.raises(UsageError, match=message), open_listener(load_settings(web={"port": 0} | files)):
        pass
