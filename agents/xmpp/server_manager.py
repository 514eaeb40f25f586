"""Starts, monitors and stops the embedded XMPP server's process."""

import asyncio
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from ...config.certificates import create_self_signed_certificate
from ...config.errors import MiaError, UsageError
from ...config.files import read_text, write_atomically
from ...config.settings import Settings
from .network import Network, load_shared_secret, read_or_create_file

_CERTIFICATE_DAYS = 36_500  # only this machine trusts it, and nothing would renew it


class EmbeddedServer:
    """The process starts immediately and loads in parallel with the caller. Call `wait_until_ready`, then `close`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        _load_certificate(settings)
        _check_port_is_free(settings.xmpp.port)
        self.process = self._start_process(settings.xmpp.port)
        self._monitor_task: asyncio.Task[None] | None = None

    async def wait_until_ready(self) -> Network:
        port = await self._read_port()
        self._monitor_task = asyncio.create_task(self._restart_on_exit(port))
        return _build_network(self._settings, port)

    def write_port_file(self, network: Network) -> None:
        """Let `mia agent` find this server through the data directory."""
        write_atomically(_get_port_file_path(self._settings), str(network.port).encode())

    def close(self) -> None:
        if self._monitor_task:
            self._monitor_task.cancel()
        with self.process:
            self.process.kill()

    def _start_process(self, port: int) -> subprocess.Popen[bytes]:
        script = Path(__file__).with_name("server_process.py")
        arguments = (script, self._settings.xmpp.domain.lower(), port, _get_pem_path(self._settings))
        command = [sys.executable, "-P", *map(str, arguments)]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True)

    async def _read_port(self) -> int:
        assert self.process.stdout
        line = await asyncio.to_thread(self.process.stdout.readline)
        if not line:
            raise MiaError(f"the embedded XMPP server exited during start-up; to see why, run {self.process.args!r}")
        return int(line)

    async def _restart_on_exit(self, port: int) -> None:
        while True:
            await asyncio.sleep(0.25)
            if self.process.poll() is not None:
                with self.process, suppress(MiaError):  # `port` may still be in use; the loop retries
                    self.process = self._start_process(port)
                    await self._read_port()


def find_running_server(settings: Settings) -> Network:
    """Return the network of `xmpp.server`, or else of the embedded server of a running `mia serve`."""
    if settings.xmpp.server:
        return Network.from_settings(settings)
    if not settings.xmpp.port and not _get_port_file_path(settings).exists():
        raise UsageError("no XMPP server to join: start `mia serve` or `mia agent user` first, or set xmpp.server")
    return _build_network(settings, settings.xmpp.port or int(read_text(_get_port_file_path(settings))))


def _build_network(settings: Settings, port: int) -> Network:
    return Network(
        "127.0.0.1", port, settings.xmpp.domain, load_shared_secret(settings), True, _load_certificate(settings)
    )


def _load_certificate(settings: Settings) -> str:
    return read_or_create_file(
        _get_pem_path(settings),
        b"".join(create_self_signed_certificate([settings.xmpp.domain], _CERTIFICATE_DAYS)).decode(),
    )


def _get_pem_path(settings: Settings) -> Path:
    return settings.data_directory / "xmpp" / f"{settings.xmpp.domain}.pem"


def _get_port_file_path(settings: Settings) -> Path:
    return settings.data_directory / "xmpp" / "port"


def _check_port_is_free(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise MiaError(f"port {port} is busy; choose another xmpp.port, or 0 for a free one") from error
