"""The XMPP server of the agents, their accounts and their shared secret."""

import hashlib
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ...config.errors import UsageError
from ...config.files import read_text
from ...config.settings import Settings

ROLES = ("user", "search", "classifier", "extraction")
CHAT_ACCOUNT = "mia"
ASK_ACCOUNT = "ask"
_MIN_SECRET_LENGTH = 16


@dataclass(frozen=True)
class Network:
    host: str
    port: int
    domain: str
    secret: str = field(repr=False)
    embedded: bool
    ca_certificate: str = ""
    """An additional ca_certificate certificate, in PEM format."""
    local_agents: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)
    """The agents in this process, by JID. As in SPADE, messages between them bypass the server."""

    @classmethod
    def from_settings(cls, settings: Settings) -> Network:
        """Return the network of the external server in `xmpp.server`."""
        xmpp = settings.xmpp
        try:
            server_url = urlsplit(f"//{xmpp.server}")
            host, port = server_url.hostname or "", server_url.port or 5222
        except ValueError as error:
            raise UsageError(f"xmpp.server is HOST or HOST:PORT, not {xmpp.server!r}") from error
        ca_certificate = read_text(Path(xmpp.ca_file).expanduser()) if xmpp.ca_file else ""
        return cls(host, port, xmpp.domain, load_shared_secret(settings), embedded=False, ca_certificate=ca_certificate)

    def get_jid(self, account: str) -> str:
        return f"{account}@{self.domain}".lower()

    def derive_password(self, account: str) -> str:
        return self.compute_signature("password", account)[:32]

    @property
    def pairing_token(self) -> str:
        return self.compute_signature("pairing")[:20]

    def compute_signature(self, *fields: str) -> str:
        """HMAC-SHA256. Each field is prefixed with its length, so the field boundaries are signed too."""
        mac = hmac.new(self.secret.encode(), digestmod=hashlib.sha256)
        for text in fields:
            mac.update(f"{len(text)}:".encode())
            mac.update(text.encode())
        return mac.hexdigest()


def load_shared_secret(settings: Settings) -> str:
    if not settings.xmpp.secret:
        return read_or_create_file(settings.data_directory / "xmpp" / "secret", secrets.token_hex(32))
    if len(settings.xmpp.secret) < _MIN_SECRET_LENGTH:
        raise UsageError(f"xmpp.secret needs at least {_MIN_SECRET_LENGTH} characters")
    return settings.xmpp.secret


def read_or_create_file(path: Path, initial_text: str) -> str:
    """Return the text of `path`, atomically creating it with `initial_text` and mode 0600 if it is missing."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as file:
            file.write(initial_text)
            file.flush()
            os.fsync(file.fileno())
            with suppress(FileExistsError):
                path.hardlink_to(file.name)
    return read_text(path)


def get_worker_account(role: str, number: int | None) -> str:
    """`number` is None for the workers inside `mia serve`."""
    return role if number is None else f"{role}-{number}"
