"""The listening socket, TLS and token. They are set up before the agents start, so that bad settings fail early."""

import errno
import logging
import os
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError
from yarl import URL

from ...agents.client import Client
from ...config.errors import MiaError, UsageError
from ...config.settings import Settings
from .app import create_app
from .lan import list_lan_addresses, load_or_create_certificate
from .middleware.auth import is_loopback, load_or_create_token

_WILDCARD_HOSTS = ("0.0.0.0", "::")


@dataclass(frozen=True)
class Listener:
    socket: socket.socket
    token: str | None
    certificate: Path | None
    tls: ssl.SSLContext | None

    @property
    def is_remotely_reachable(self) -> bool:
        """Whether other machines can reach it."""
        return not is_loopback(URL(self.urls[0]).host or "")

    @property
    def urls(self) -> list[str]:
        """The app's URLs, including the token, with the most likely reachable first."""
        host, port = self.socket.getsockname()[:2]
        hosts = [*list_lan_addresses(), "localhost"] if host in _WILDCARD_HOSTS else [host]
        scheme, query = "https" if self.tls else "http", {"token": self.token} if self.token else {}
        return [str(URL.build(scheme=scheme, host=name, port=port, path="/", query=query)) for name in hosts]


@contextmanager
def open_listener(settings: Settings, *, token: bool = False, tls: bool = False) -> Iterator[Listener]:
    """Bind the socket. `token` requires a token on loopback too; `tls` creates a certificate if none is set."""
    with _bind_socket(settings.web.host, settings.web.port) as server_socket:
        host = server_socket.getsockname()[0]
        access_token = load_or_create_token(settings.data_directory) if token or not is_loopback(host) else None
        certificate, key = _get_pem_paths(settings)
        if tls and not certificate:
            certificate = load_or_create_certificate(
                settings.data_directory, list_lan_addresses() if host in _WILDCARD_HOSTS else [host]
            )
        yield Listener(
            server_socket, access_token, certificate, _create_tls_context(certificate, key) if certificate else None
        )


@asynccontextmanager
async def run_server(client: Client, listener: Listener) -> AsyncIterator[None]:
    """Serve the app without an access log, since URLs contain positions. A disconnect cancels the handler."""
    log = logging.getLogger(__name__)
    log.addFilter(_should_log)
    app = create_app(client, listener.token)
    runner = web.AppRunner(app, access_log=None, logger=log, handler_cancellation=True, shutdown_timeout=0.2)
    await runner.setup()
    try:
        await web.SockSite(runner, listener.socket, ssl_context=listener.tls).start()
        yield
    finally:
        await runner.cleanup()


def _should_log(record: logging.LogRecord) -> bool:
    """Reject log records about malformed requests: they quote the URL, with its position and token."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | web.RequestPayloadError))


def _bind_socket(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise MiaError(f"port {port} is in use; choose another with --port") from error
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise MiaError(f"cannot listen on {host}, port {port}: {reason}") from error


def _get_pem_paths(settings: Settings) -> tuple[Path | None, Path | None]:
    certificate, key = settings.web.certificate, settings.web.private_key
    if bool(certificate) != bool(key):
        raise UsageError("TLS needs both web.certificate and web.private_key; they may name the same file")
    return (Path(certificate).expanduser(), Path(key).expanduser()) if certificate else (None, None)


def _create_tls_context(certificate: Path, key: Path | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        reason = "they are not a PEM certificate and its unencrypted key" if isinstance(error, ssl.SSLError) else None
        raise UsageError(
            f"cannot serve TLS from {certificate} and {key or 'its key'}: {reason or error.strerror}"
        ) from error
    return context
